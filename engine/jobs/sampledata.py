from __future__ import annotations

from pathlib import Path
from typing import Any

from ...common.inputs import TableInput, TableOutput
from ..runtime import staging
from ..runtime.job import job
from ..synthetic.cloud import write_scan
from ..synthetic.estate import ESTATE, estate_tables
from ..synthetic.files import PLOT_COUNT, plot_table, write_forest
from ..synthetic.forest import Forest
from ..synthetic.logger import logger_table
from ..synthetic.single_trees import tree_table
from ..tables.reading import read_table
from ..tables.writing import write_table


@job()
def sampledata(output: str) -> dict[str, Any]:
    """Writes the synthetic forest's files into a folder."""
    folder, forest = Path(output), Forest()
    paths = write_forest(folder, forest)
    stands = read_table(TableInput(str(staging.stage(paths["stands"]))))
    for table in (
        tree_table(forest, plot_table(forest, PLOT_COUNT)),
        logger_table(),
        *estate_tables(forest, stands),
    ):
        suffix, driver = ("csv", "CSV") if table.wkb is None else ("gpkg", "GPKG")
        write_table(table, TableOutput(str(folder / f"{table.name}.{suffix}"), driver))
    write_scan(staging.stage(str(folder / "synthetic_scan.laz")), forest, ESTATE)
    return {}
