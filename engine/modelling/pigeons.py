"""Pigeon-inspired optimisation, in the unit cube."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

_COMPASS = 0.2


def fly(
    cost: Callable[[np.ndarray], float], dimensions: int, pigeons: int, iterations: int, seed: int
) -> tuple[np.ndarray, list[float]]:
    """The best position found, and the lowest cost after each iteration. Costs are not negative."""
    rng = np.random.default_rng(seed)
    positions, speeds = rng.random((pigeons, dimensions)), np.zeros((pigeons, dimensions))
    costs = np.array([cost(position) for position in positions])
    best, lowest, history = positions[costs.argmin()], costs.min(), []
    landmarks = min(math.ceil(math.log2(pigeons)), iterations // 2)  # halvings down to one pigeon
    for iteration in range(1, iterations + 1):
        if iteration <= iterations - landmarks:
            speeds = speeds * math.exp(-_COMPASS * iteration) + rng.random(speeds.shape) * (best - positions)
            positions = (positions + speeds).clip(0, 1)
        else:
            better = np.argsort(costs, kind="stable")[: math.ceil(len(costs) / 2)]
            positions = positions[better]
            # The published centre is also divided by the flock's size, which drags it towards the origin.
            centre = np.average(positions, axis=0, weights=1 / (costs[better] + 1e-12))
            positions = positions + rng.random(positions.shape) * (centre - positions)
        costs = np.array([cost(position) for position in positions])
        if costs.min() < lowest:
            best, lowest = positions[costs.argmin()], costs.min()
        history.append(float(lowest))
    return best, history
