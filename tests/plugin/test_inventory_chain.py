"""The ready chain from trees and LiDAR to a stand table, on the sample's estate, whose every tree is known."""

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsApplication, QgsGeometry, QgsPointXY, QgsVectorLayer
from support.files import read_bands, report_text
from support.processing import frame_of, run

from foreststock.engine.report.document import figure_text
from foreststock.engine.synthetic.estate import ESTATE
from foreststock.engine.synthetic.forest import Forest
from foreststock.engine.synthetic.single_trees import trees_in

NAME = "Trees and LiDAR to a stand table"


@pytest.fixture
def chain():
    return QgsApplication.processingRegistry().algorithmById(f"foreststock:{NAME}")


def true_basal_areas(stands):
    trees = trees_in(Forest(), ESTATE)
    points = [QgsGeometry.fromPointXY(QgsPointXY(x, y)) for x, y in zip(trees.x, trees.y)]
    for stand in QgsVectorLayer(str(stands)).getFeatures():
        shape = stand.geometry()
        inside = QgsGeometry.createGeometryEngine(shape.constGet())
        inside.prepareGeometry()
        diameters = trees.dbh_cm[[inside.contains(point.constGet()) for point in points]]
        yield (np.pi * (diameters / 200) ** 2).sum() / (shape.area() / 1e4)


def test_the_walk_through_gives_the_stands_their_true_basal_area(chain, tmp_path):
    run("sampledata", OUTPUT=tmp_path)
    files = {"INPUT": "trees.csv", "PLOTS": "plots.gpkg", "STANDS": "stands.gpkg"}
    given = {name: str(tmp_path / f"synthetic_estate_{file}") for name, file in files.items()}
    given |= {
        "PLOT_FIELD": "plot_id",
        "SPECIES_FIELD": "species",
        "DBH_FIELD": "dbh_cm",
        "HEIGHT_FIELD": "height_m",
    }
    given |= {"RADIUS": 11.28, "DESIGN": 1, "GROUP_FIELD": "age_class"}
    given["POINT_CLOUDS"] = [str(tmp_path / "synthetic_scan.laz")]
    given["METHOD"] = chain.parameterDefinition("METHOD").options().index("Gaussian process")  # for speed
    outputs = {one.description(): one.name() for one in chain.destinationParameterDefinitions()}
    made = run(NAME, **given, **dict.fromkeys(outputs.values(), "TEMPORARY_OUTPUT"))
    made = {label: made[name] for label, name in outputs.items()}
    stands, truth = frame_of(made["Stands"]), np.array(list(true_basal_areas(given["STANDS"])))
    assert list(read_bands(made["Map"]))[:7:6] == ["volume_m3_ha", "lorey_height_m"]
    assert np.abs(stands.basal_area_m2_ha_mean - truth).mean() < 0.08 * truth.mean()
    assert (
        np.abs(stands.basal_area_m2_ha_mean_estimate - truth) < 3 * stands.basal_area_m2_ha_mean_se
    ).mean() > 0.8
    np.testing.assert_allclose(
        stands.stems_ha_mean * np.pi * (stands.qmd_cm_mean / 200) ** 2, stands.basal_area_m2_ha_mean
    )
    sheets = pd.read_excel(made["Workbook"], None)
    assert {"Volume equations", "Biomass equations"} <= set(sheets["Methods"].Subject)
    assert figure_text(sheets["Accuracy"].RMSE[0], 4) in report_text({"REPORT": made["Model report"]})
    assert "By age_class" in report_text({"REPORT": made["Report"]})


def test_the_chain_has_the_options_and_the_defaults_of_its_steps(chain):
    """Else scripts/make_models.py must write it again."""
    for step in chain.childAlgorithms().values():
        for name, (source, *_) in step.parameterSources().items():
            if source.parameterName() == name:
                own, theirs = chain.parameterDefinition(name), step.algorithm().parameterDefinition(name)
                assert own.defaultValue() == theirs.defaultValue(), name
                assert own.type() != "enum" or len(own.options()) == len(theirs.options()), name
