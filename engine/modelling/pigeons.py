"""Pigeon-inspired optimisation (Duan and Qiao 2014), in the unit cube."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

_COMPASS_FACTOR = 0.2  # R, as in the Sentinel-2 study


def optimise(
    cost: Callable[[np.ndarray], float], dimensions: int, pigeons: int, iterations: int, seed: int
) -> tuple[np.ndarray, list[float]]:
    """The best position found, and the lowest cost after each iteration. Costs are not negative."""
    rng = np.random.default_rng(seed)
    positions, velocities = rng.random((pigeons, dimensions)), np.zeros((pigeons, dimensions))
    costs = np.array([cost(position) for position in positions])
    best, lowest, history = positions[costs.argmin()], costs.min(), []
    landmark_iterations = min(math.ceil(math.log2(pigeons)), iterations // 2)  # halvings down to one pigeon
    for iteration in range(1, iterations + 1):
        if iteration <= iterations - landmark_iterations:  # the map and compass operator
            inertia = math.exp(-_COMPASS_FACTOR * iteration)
            velocities = velocities * inertia + rng.random(velocities.shape) * (best - positions)
            positions = (positions + velocities).clip(0, 1)
        else:  # the landmark operator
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
