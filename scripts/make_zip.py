"""Builds the wheel and, from its files, the plugin's ZIP: python scripts/make_zip.py [FOLDER]."""

import subprocess
import sys
import zipfile
from pathlib import Path

from foreststock.common import ROOT
from foreststock.common.packages import plugin_version


def build(folder: Path) -> tuple[Path, Path]:
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, ROOT], check=True)
    wheel = folder / f"foreststock-{plugin_version()}-py3-none-any.whl"
    plugin = folder / f"foreststock-{plugin_version()}.zip"
    with zipfile.ZipFile(wheel) as source, zipfile.ZipFile(plugin, "w", zipfile.ZIP_DEFLATED) as target:
        for member in source.infolist():
            if member.filename.startswith("foreststock/"):
                target.writestr(member, source.read(member))
    return wheel, plugin


if __name__ == "__main__":
    print(*build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist"), sep="\n")
