"""What QGIS's process and the worker agree on. Standard library only."""

from __future__ import annotations

import csv
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RESOURCES = ROOT / "resources"


def split_names(given: str | Iterable[object]) -> list[str]:
    """From a list, or from text with semicolons or commas."""
    items = given.split(";" if ";" in given else ",") if isinstance(given, str) else given
    return [text for item in items if (text := str(item).strip())]


def resource_table(name: str) -> list[dict[str, str]]:
    with (RESOURCES / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
