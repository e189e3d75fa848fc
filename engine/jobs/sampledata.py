from __future__ import annotations

from pathlib import Path
from typing import Any

from ...common.inputs import TableOutput
from ..raster.grid import Window
from ..runtime import staging
from ..runtime.job import job
from ..synthetic.cloud import write_scan
from ..synthetic.files import plot_table, write_forest
from ..synthetic.forest import Forest
from ..synthetic.logger import sensor_table
from ..synthetic.single_trees import tree_table
from ..tables.writing import write_table

_PLOTS = 200


@job()
def sampledata(output: str) -> dict[str, Any]:
    folder, forest = Path(output), Forest()
    write_forest(folder, forest, _PLOTS)
    for table in tree_table(forest, plot_table(forest, _PLOTS)), sensor_table():
        write_table(table, TableOutput(str(folder / f"{table.name}.csv"), "CSV"))
    write_scan(staging.stage(str(folder / "synthetic_scan.laz")), forest, Window(280, 280, 32, 32))
    return {}
