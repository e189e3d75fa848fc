"""What QGIS's process and the worker agree on. Standard library only."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RESOURCES = ROOT / "resources"
