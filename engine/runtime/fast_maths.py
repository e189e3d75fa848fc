"""Elementary functions that the compiler can vectorise, unlike those of the C library."""

from __future__ import annotations

import math

import numpy as np

from .kernels import fused_kernel, kernel


@fused_kernel
def exp64(x: float) -> float:
    """For x ≤ 0, within 1e-14. Unlike the library's, the compiler can vectorise it."""
    x = max(x, -200.0)
    whole = np.floor(x * 1.4426950408889634 + 0.5)
    rest = x - whole * 0.6931471805599453
    series = 1.0
    for term in range(11, 0, -1):
        series = 1 + series * rest * (1 / term)
    return series * np.int64((np.int64(np.int32(whole)) + 1023) << 52).view(np.float64)


@fused_kernel
def exp32(x: np.float32) -> np.float32:
    """For x ≤ 0, to float32's precision. Unlike the library's, the compiler can vectorise it."""
    single = np.float32
    power = max(x, single(-60)) * single(1.4426950409)
    whole = np.floor(power + single(0.5))
    rest = power - whole
    series = single(1.5403530e-4) * rest + single(1.3333558e-3)
    series = (series * rest + single(9.6181291e-3)) * rest + single(5.5504109e-2)
    series = ((series * rest + single(0.24022651)) * rest + single(0.69314718)) * rest + single(1)
    return series * np.int32((np.int32(whole) + 127) << 23).view(np.float32)  # type: ignore[return-value]


@kernel
def bearing(east: np.ndarray, north: np.ndarray, out: np.ndarray) -> None:
    """Degrees clockwise from north; NaN for no direction. Unlike `arctan2`, it vectorises on any processor."""
    single = np.float32
    for cell in range(len(out)):
        x, y = abs(east[cell]), abs(north[cell])
        small, large = (x, y) if x < y else (y, x)
        # Folded to within 22.5°, where eight terms of the series are exact to float32.
        is_folded = small > large * single(0.41421356)
        ratio = (small - large if is_folded else small) / (small + large if is_folded else large)
        series = single(0)
        for term in (-1 / 15, 1 / 13, -1 / 11, 1 / 9, -1 / 7, 1 / 5, -1 / 3, 1.0):
            series = series * ratio * ratio + single(term)
        angle = series * ratio * single(180 / math.pi) + (single(45) if is_folded else single(0))
        angle = angle if x < y else single(90) - angle
        angle = single(180) - angle if north[cell] < 0 else angle
        angle = single(360) - angle if east[cell] < 0 else angle
        out[cell] = single(0) if angle >= 360 else angle
