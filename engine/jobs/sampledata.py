from __future__ import annotations

from pathlib import Path
from typing import Any

from ...common.inputs import TableOutput
from ..raster.grid import Window
from ..runtime import staging
from ..runtime.job import job
from ..synthetic.cloud import write_scan
from ..synthetic.files import PLOT_COUNT, plot_table, write_forest
from ..synthetic.forest import Forest
from ..synthetic.logger import logger_table
from ..synthetic.single_trees import tree_table
from ..tables.writing import write_table

_SCANNED = Window(280, 280, 32, 32)  # cells near the middle


@job()
def sampledata(output: str) -> dict[str, Any]:
    """Writes the synthetic forest's files into a folder."""
    folder, forest = Path(output), Forest()
    write_forest(folder, forest)
    for table in tree_table(forest, plot_table(forest, PLOT_COUNT)), logger_table():
        write_table(table, TableOutput(str(folder / f"{table.name}.csv"), "CSV"))
    write_scan(staging.stage(str(folder / "synthetic_scan.laz")), forest, _SCANNED)
    return {}
