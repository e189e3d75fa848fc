import numpy as np
import pytest

from foreststock.engine.tables.missing import labels_without_nodata, without_nodata


@pytest.mark.parametrize(
    "code", [-99, -999, -999.9, float(np.float32(-999.9)), -9999, -99_999, 9999, -3.4e38]
)
def test_a_code_among_a_predictors_values_is_missing(code):
    np.testing.assert_array_equal(
        without_nodata(np.array([12.5, code, -3, code])), [12.5, np.nan, -3, np.nan]
    )


@pytest.mark.parametrize("values", [[-101.5, -99, -98.2], [350, 9999, 12_400]])
def test_a_longitude_or_a_distance_can_be_such_a_number(values):
    assert list(without_nodata(np.array(values, float))) == values


def test_a_code_is_no_class():
    assert list(labels_without_nodata(np.array(["3", "-999", "-9999.0", "99"], object))) == [
        "3",
        "",
        "",
        "99",
    ]
