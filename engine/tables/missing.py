"""The codes that people and programs write for a missing value."""

from __future__ import annotations

import numpy as np

BLANK_TEXTS = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "nodata", "-", "--", "–", "—", ".", "?"]
)
# Written so often without being declared that they never count as a value, in a raster or a table.
NODATA_CODES = (-9999, -32_768)
MAX_MAGNITUDE = 3e38  # beyond it lie float32's own codes, and infinity
_OTHER_NINES = (-99_999, -999)
FIELD_SHEET_CODES = (*NODATA_CODES, *_OTHER_NINES, -99)
# No volume, biomass or basal area per hectare is this large, though a stand's total or an amount in kg can be.
POSITIVE_CODES = (9999, 99_999, 999_999)
# -7999 and -6999 are what Campbell Scientific's loggers write for a reading out of range.
LOGGER_CODES = (*NODATA_CODES, *_OTHER_NINES, -9999.9, -999.9, -7999, -6999)


def positive_or_nan(values: np.ndarray) -> np.ndarray:
    """For sizes, where field sheets write 0, -1 or -9999 for what was not measured."""
    return np.where(values > 0, values, np.nan)


def without_nodata(values: np.ndarray) -> np.ndarray:
    """A predictor's numbers, with the same codes for missing as in rasters."""
    return np.where(np.isin(values, NODATA_CODES) | (np.abs(values) > MAX_MAGNITUDE), np.nan, values)


def labels_without_nodata(labels: np.ndarray) -> np.ndarray:
    return np.where(np.isin(labels, [str(code) for code in NODATA_CODES]), "", labels)
