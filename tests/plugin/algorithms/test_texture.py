import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException
from skimage.feature import graycomatrix, graycoprops
from support.files import make_raster, read_bands
from support.processing import run

PROPERTIES = {
    "mean": "mean",
    "variance": "variance",
    "homogeneity": "homogeneity",
    "contrast": "contrast",
    "dissimilarity": "dissimilarity",
    "entropy": "entropy",
    "second_moment": "ASM",
    "correlation": "correlation",
}


def texture(folder, values, **parameters):
    bands = read_bands(
        run("texture", INPUT=make_raster(folder / "in.tif", values, ["b"]), **parameters)["OUTPUT"]
    )
    return {name[2:]: plane for name, plane in bands.items()}


def by_scikit_image(grey, row, col, reach, dx, dy, levels, symmetric):
    """Nodata gets a level of its own, whose pairs are then struck out."""
    padded = np.pad(np.nan_to_num(grey, nan=levels), 20, constant_values=levels).astype(np.uint8)
    row, col = row + 20, col + 20
    patch = padded[
        row - reach + min(dy, 0) : row + reach + 1 + max(dy, 0),
        col - reach + min(dx, 0) : col + reach + 1 + max(dx, 0),
    ]
    matrix = graycomatrix(patch, [np.hypot(dx, dy)], [np.arctan2(dy, dx)], levels + 1, symmetric)[
        :levels, :levels
    ]
    return [graycoprops(matrix, name)[0, 0] if matrix.any() else np.nan for name in PROPERTIES.values()]


def test_the_envi_spot_value(tmp_path):
    levels = [[28, 1, 24, 10], [8, 6, 29, 15], [11, 5, 6, 19], [18, 21, 20, 15]]
    measures = texture(tmp_path, levels, LEVELS=32)
    assert list(measures) == list(PROPERTIES)
    envi = [13.11111, 104.09878, 0.127995, 207.11111, 11.77778, 2.197225, 0.111111, -0.251603]
    assert [plane[1, 1] for plane in measures.values()] == pytest.approx(envi, rel=1e-5)


@given(
    seed=st.integers(0, 999),
    window=st.sampled_from([3, 5, 9]),
    levels=st.sampled_from([2, 8, 64]),
    shift=st.sampled_from([(1, 1), (1, 0), (0, 2), (-2, 3), (1, -1)]),
    symmetric=st.booleans(),
    all_directions=st.booleans(),
)
def test_texture_equals_scikit_image(
    tmp_path_factory, seed, window, levels, shift, symmetric, all_directions
):
    pytest.importorskip("skimage", "0.25", "older ones lack the mean, the variance and the entropy")
    random = np.random.default_rng(seed)
    grey = random.integers(0, levels, (262, 14)).astype(float)
    grey[random.random(grey.shape) < 0.1] = np.nan
    grey[250:, :8] = 1  # flat, across a tile's edge
    settings = {"WINDOW": window, "LEVELS": levels, "SYMMETRIC": symmetric, "ALL_DIRECTIONS": all_directions}
    ours = np.array(
        [
            *texture(
                tmp_path_factory.mktemp("glcm"), grey, SHIFT_X=shift[0], SHIFT_Y=shift[1], **settings
            ).values()
        ]
    )
    assert np.isnan(ours[:, np.isnan(grey)]).all()
    step = max(map(abs, shift))
    shifts = [(step, 0), (step, step), (0, step), (-step, step)] if all_directions else [shift]
    for row, col in [(0, 0), (255, 3), (256, 8), (261, 13), *random.integers((262, 14), size=(4, 2))]:
        theirs = np.array(
            [by_scikit_image(grey, row, col, window // 2, *each, levels, symmetric) for each in shifts]
        )
        if not np.isnan(grey[row, col]) and not np.isnan(theirs).all():
            np.testing.assert_allclose(ours[:, row, col], np.nanmean(theirs, axis=0), rtol=1e-5, atol=1e-6)


def test_one_bright_outlier_changes_nothing_far_from_it(tmp_path):
    values = np.random.default_rng(0).uniform(0.02, 0.3, (50, 50))
    plain = texture(tmp_path, values)["contrast"]
    values[0, 0] = 60
    np.testing.assert_array_equal(texture(tmp_path, values)["contrast"][3:], plain[3:])
    assert plain.mean() == pytest.approx(64**2 / 6, rel=0.1)  # of independent uniform levels


@pytest.mark.parametrize(
    ("change", "message"),
    [({"WINDOW": 4}, "must be odd"), ({"WINDOW": 999}, "3 to 101"), ({"BANDS": "nir"}, "no band known")],
)
def test_bad_settings_are_explained(tmp_path, change, message):
    with pytest.raises(QgsProcessingException, match=message):
        texture(tmp_path, [[1, 2]], **change)
