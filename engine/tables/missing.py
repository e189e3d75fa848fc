"""The codes that people and programs write for a missing value."""

from __future__ import annotations

import numpy as np

BLANK_TEXTS = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "nodata", "-", "--", "–", "—", ".", "?"]
)
# Written so often without being declared that they never count as a value, in a raster or a table.
NODATA_CODES = (-9999, -32_768)
MAX_MAGNITUDE = 3e38  # beyond it lie float32's own codes, and infinity
_OTHER_NINES = (-999_999, -99_999, -9999.9, -9999.99, -999, -999.9, -999.99)
FIELD_SHEET_CODES = (*NODATA_CODES, *_OTHER_NINES, -99, -99.9, -99.99)
# No volume, biomass or basal area per hectare is this large, though a stand's total or an amount in kg can be.
POSITIVE_CODES = (9999, 99_999, 999_999)
# -7999 and -6999 are what Campbell Scientific's loggers write for a reading out of range.
LOGGER_CODES = (*NODATA_CODES, *_OTHER_NINES, -7999, -6999)


def positive_or_nan(values: np.ndarray) -> np.ndarray:
    """For sizes, where field sheets write 0, -1 or -9999 for what was not measured."""
    return np.where(values > 0, values, np.nan)


def is_code(values: np.ndarray, *codes: float) -> np.ndarray:
    """Also where a file has stored it in 32 bits."""
    return np.isin(values, [*codes, *np.array(codes, np.float32).tolist()])


def without_nodata(values: np.ndarray) -> np.ndarray:
    """A predictor's or a sensor's numbers, without the codes for missing that a raster or a target can have.

    They can truly be -99 or 9999, as a longitude or a distance is. So such a number is a code only if it stands
    apart: no real value lies within a factor of two of it (our own choice).
    """
    values = np.where(
        is_code(values, *NODATA_CODES, *_OTHER_NINES) | (np.abs(values) > MAX_MAGNITUDE), np.nan, values
    )
    is_suspect = is_code(values, *FIELD_SHEET_CODES, *POSITIVE_CODES)
    real = values[~is_suspect]
    for code in np.unique(values[is_suspect]):
        if not ((real / code > 1 / 2) & (real / code < 2)).any():
            values[values == code] = np.nan
    return values


def labels_without_nodata(labels: np.ndarray) -> np.ndarray:
    texts = [text for code in FIELD_SHEET_CODES for text in (str(code), str(float(code)))]
    return np.where(np.isin(labels, texts), "", labels)
