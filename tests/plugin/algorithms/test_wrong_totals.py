"""Inputs that invite a total, a mean or a standard error that is wrong and looks right."""

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException
from scipy.ndimage import gaussian_filter
from support.files import NORTH, WEST, box, first_band, make_raster, table_of
from support.processing import frame_of, make_layer, run
from support.quarter import GROUND, PLACED, VOLUME

PIXEL = 30
_WAVES = gaussian_filter(np.random.default_rng(0).normal(size=(60, 60)), 3)
STOCK = 200 + 40 * _WAVES / _WAVES.std()


def mapped(folder, target=VOLUME, factor=1, listings=1, **parameters):
    """A linear model of 70 plots, which measure `STOCK` times the factor to 3%."""
    random = np.random.default_rng(1)
    rows, cols = np.divmod(random.choice(STOCK.size, 70, replace=False), 60)
    measured = factor * STOCK[rows, cols] * random.normal(1, 0.03, 70)
    plots = pd.DataFrame(
        {"x": WEST + (cols + 0.5) * PIXEL, "y": NORTH - (rows + 0.5) * PIXEL, target: measured}
    )
    return run(
        "mapstock",
        PLOTS=table_of(folder / f"plots{listings}.csv", **pd.concat([plots] * listings, ignore_index=True)),
        **PLACED,
        TARGET=target,
        RASTERS=[make_raster(folder / "signal.tif", STOCK / 15, ["signal"], PIXEL)],
        METHOD="linear",
        KRIGING="no",
        REPORT=None,
        **parameters,
    )


def totals(path, shapes, **parameters):
    stands = make_layer(shapes, n=range(len(shapes)))
    return run("standtotals", INPUT=path, STANDS=stands, REPORT=None, **parameters)


def test_plots_that_are_listed_twice_count_once_in_the_standard_error(tmp_path):
    once, twice = (
        totals(made["OUTPUT"], [box(0, 0, 1800, 1800)], PLOTS=made["VALIDATED"], DESIGN="random")
        for made in (mapped(tmp_path), mapped(tmp_path, listings=2))
    )
    assert twice["STANDARD_ERROR"] == pytest.approx(once["STANDARD_ERROR"], rel=0.05)
    assert twice["ESTIMATE"] == pytest.approx(once["ESTIMATE"], rel=0.005)


def test_a_map_of_one_corner_is_not_expanded_to_the_estate(tmp_path):
    corner = make_raster(tmp_path / "corner.tif", np.full((12, 12), 300.0), [VOLUME])
    result = totals(
        corner, [box(200 * col, 200 * row, 200, 200) for row, col in np.ndindex(5, 5)], UNIT="m3_ha"
    )
    assert pd.isna(result.get("TOTAL"))
    assert result["TOTAL_MAPPED"] == pytest.approx(1.44 * 300 * GROUND, rel=1e-4)
    assert frame_of(result["OUTPUT"]).total_expanded[1:].isna().all()


@pytest.mark.parametrize("parameter", ["MASK_POLYGONS", "AREA"])
def test_stands_that_also_bound_the_map_keep_their_whole_totals(tmp_path, parameter):
    random = np.random.default_rng(0)
    shapes = [
        box(*(300 * np.array(place) + random.uniform(10, 100, 2)), *random.uniform(110, 190, 2))
        for place in np.ndindex(6, 6)
    ]
    whole = frame_of(totals(mapped(tmp_path)["OUTPUT"], shapes)["OUTPUT"])
    made = mapped(tmp_path, **{parameter: make_layer(shapes, n=range(36))})
    bounded = frame_of(totals(made["OUTPUT"], shapes)["OUTPUT"])
    np.testing.assert_allclose(bounded.total_expanded, whole.total_expanded, rtol=0.005)
    np.testing.assert_allclose(bounded.unobserved_pct, 0, atol=0.1)


def test_a_change_is_not_converted_without_its_losses(tmp_path):
    change = [[-20.0, 40, 40, 0]]
    path = make_raster(tmp_path / "change.tif", change, ["agb_change_t_ha"])
    with pytest.raises(QgsProcessingException, match=r"is a change.*convert each date's"):
        run("biomasscarbon", INPUT=path, UNIT="t_ha")


@pytest.mark.parametrize(("target", "factor"), [("stems_ha", 4), ("lorey_height_m", 0.1), ("qmd_cm", 0.15)])
def test_stems_height_and_diameter_have_stand_means(tmp_path, target, factor):
    made = mapped(tmp_path, target, factor)
    (mean,) = frame_of(totals(made["OUTPUT"], [box(0, 0, 600, 600)])["OUTPUT"])["mean"]
    assert mean == pytest.approx(first_band(made["OUTPUT"])[:20, :20].mean(), rel=1e-4)
    assert mean == pytest.approx(factor * STOCK[:20, :20].mean(), rel=0.02)
