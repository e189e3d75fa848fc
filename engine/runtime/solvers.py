"""Non-negative least squares that works in every scipy that we support."""

from __future__ import annotations

import numpy as np
from scipy.optimize import lsq_linear

_ITERATIONS_PER_TERM = 30  # scipy's default of one can stop short of the optimum


def non_negative_least_squares(design: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """By bounded-variable least squares (Stark and Parker 1995).

    In scipy 1.12 to 1.14, `nnls` raises where columns nearly repeat each other (scipy/scipy#21140).
    """
    limit = _ITERATIONS_PER_TERM * design.shape[1]
    return lsq_linear(design, observed, (0, np.inf), "bvls", max_iter=limit).x.clip(0)
