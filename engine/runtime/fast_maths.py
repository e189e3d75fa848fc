"""Elementary functions that the compiler can vectorise, unlike those of the C library.

exp(x) is 2ⁿ times a Taylor series in what is left of x, and 2ⁿ is written straight into a float's exponent bits.
"""

from __future__ import annotations

import math

import numpy as np

from .kernels import fused_kernel, kernel

_LN_2 = 0.6931471805599453
_LOG2_E = 1.4426950408889634
_TAN_22_5 = 0.41421356  # √2 − 1
# IEEE 754: the bias of a float's exponent, and the bits that lie below it.
_BIAS_64, _FRACTION_BITS_64 = 1023, 52
_BIAS_32, _FRACTION_BITS_32 = 127, 23
_MIN_ARGUMENT_64, _MIN_ARGUMENT_32 = -200.0, -60.0  # lower ones count as these, well clear of underflow


@fused_kernel
def exp64(x: float) -> float:
    """For x ≤ 0, within 1e-14."""
    x = max(x, _MIN_ARGUMENT_64)
    whole = np.floor(x * _LOG2_E + 0.5)
    rest = x - whole * _LN_2
    series = 1.0
    for term in range(11, 0, -1):
        series = 1 + series * rest * (1 / term)
    return series * np.int64((np.int64(np.int32(whole)) + _BIAS_64) << _FRACTION_BITS_64).view(np.float64)


@fused_kernel
def exp32(x: np.float32) -> np.float32:
    """For x ≤ 0, to float32's precision."""
    single = np.float32
    power = max(x, single(_MIN_ARGUMENT_32)) * single(_LOG2_E)
    whole = np.floor(power + single(0.5))
    rest = power - whole
    # The Taylor series of 2 to the power `rest`: its coefficients are (ln 2)ᵏ / k!, from k = 6 down.
    series = single(1.5403530e-4) * rest + single(1.3333558e-3)
    series = (series * rest + single(9.6181291e-3)) * rest + single(5.5504109e-2)
    series = ((series * rest + single(0.24022651)) * rest + single(0.69314718)) * rest + single(1)
    bits = np.int32((np.int32(whole) + _BIAS_32) << _FRACTION_BITS_32)
    return series * bits.view(np.float32)  # type: ignore[return-value]


@kernel
def bearing(east: np.ndarray, north: np.ndarray, out: np.ndarray) -> None:
    """Degrees clockwise from north; NaN for no direction. Unlike `arctan2`, it vectorises on any processor."""
    single = np.float32
    for cell in range(len(out)):
        x, y = abs(east[cell]), abs(north[cell])
        small, large = (x, y) if x < y else (y, x)
        # Folded to within 22.5°, where eight terms of the arctangent's series are exact to float32.
        is_folded = small > large * single(_TAN_22_5)
        ratio = (small - large if is_folded else small) / (small + large if is_folded else large)
        series = single(0)
        for term in (-1 / 15, 1 / 13, -1 / 11, 1 / 9, -1 / 7, 1 / 5, -1 / 3, 1.0):
            series = series * ratio * ratio + single(term)
        angle = series * ratio * single(180 / math.pi) + (single(45) if is_folded else single(0))
        angle = angle if x < y else single(90) - angle
        angle = single(180) - angle if north[cell] < 0 else angle
        angle = single(360) - angle if east[cell] < 0 else angle
        out[cell] = single(0) if angle >= 360 else angle
