"""Decorators that compile a loop with numba, and keep it on disk."""

from __future__ import annotations

from typing import Any

import numba

# Division by zero gives inf or NaN, as in numpy, which also lets loops be vectorised.
kernel: Any = numba.njit(cache=True, nogil=True, error_model="numpy")
# Also lets a multiplication and an addition be one instruction.
fused_kernel: Any = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
# Lets a sum be taken in any order.
summing_kernel: Any = numba.njit(cache=True, nogil=True, fastmath={"reassoc"})
