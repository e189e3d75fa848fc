"""Codes that fill a raster without being declared as nodata.

The top of an integer type is never a measurement. Any other usual code is fill only where it lies far from the band's
other values: 9999 may be a height in feet. In 8-bit bands every value is a measurement.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ..runtime import feedback
from ..runtime.kernels import kernel
from .bands import BandInfo, Sample

# The ends of the integer types, which survive a conversion to a wider one; the values beside them, which are often
# a second kind of nodata; and the nines that people write. -9999 and -32768 are always nodata.
_CODES = np.array(
    [65_535, 32_767, 32_766, -32_767, 2**31, -(2**31), 2**32, 9999, 99_999, -999, -99_999], np.float32
)
_HIGH, _LOW = _CODES[_CODES > 0].min(), _CODES[_CODES < 0].max()  # no code lies between
_RANGES = {
    "Byte": (0, 255),
    "UInt16": (0, 65_535),
    "Int16": (-32_767, 32_767),
    "UInt32": (0, 2**32),
    "Int32": (-(2**31), 2**31),
}
MAX_VALUE = 9e18  # beyond it lie the ends of the 64-bit types, and codes such as 1e20 and netCDF's 9.97e36
_FAR = 2  # times the size of any other value; our own choice


class Fill:
    """Of one band. A sample is taken only once there is a code to judge, and is the same wherever that is."""

    def __init__(self, band: BandInfo, sample: Sample, name: str) -> None:
        self._band, self._sample, self._name = band, sample, name
        low, high = self._ends = _RANGES.get(band.data_type, (-np.inf, np.inf))
        # A declared code is blank already, or was switched off by the user.
        is_declared = np.isclose(_CODES, band.nodata or 0, rtol=1e-7, atol=0)
        self._suspects = _CODES[(low <= _CODES) & (high >= _CODES) & ~is_declared]

    def blank(self, values: np.ndarray) -> None:
        """Stored values, in place."""
        suspects = self._suspects  # another thread may replace them
        for code in suspects[_occurring(values, suspects)].tolist():
            if code in self._ends or abs(code) > _FAR * self._largest:
                values[values == code] = np.nan
                spelt = int(code) - 1 if code >= 2**31 else int(code)  # float32 rounds the 32-bit tops up
                feedback.warn(f"“{self._name}” holds {spelt}, which is taken for fill and not for a value.")
            else:
                self._suspects = np.setdiff1d(self._suspects, np.float32(code))

    @cached_property
    def _largest(self) -> float:
        values = self._sample([self._band.number])[0]
        values = values[(np.abs(values) < MAX_VALUE) & ~np.isin(values, _CODES)]
        for low, high in self._band.blanks:
            values = values[(values < low) | (values > high)]
        return float(np.abs(values).max(initial=0))


@kernel
def _occurring(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each code. The loops are branch-free, so that they vectorise, and most rasters need only the first."""
    found, is_any = np.zeros(len(codes), np.bool_), False
    for cell in range(len(values) if len(codes) else 0):
        is_any |= (values[cell] >= _HIGH) | (values[cell] <= _LOW)
    for index in range(len(codes) if is_any else 0):
        code, is_found = codes[index], False
        for cell in range(len(values)):
            is_found |= values[cell] == code
        found[index] = is_found
    return found
