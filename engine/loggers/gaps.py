"""Gaps: where they are, and whether they are long."""

from __future__ import annotations

import numpy as np

# The sensor study sorts gaps by DBSCAN (Ester et al. 1996). With a radius of 3 steps, and all 7 steps within it needed
# for a core point (our own choice), its clusters are just the gaps of this length or more.
MIN_LONG_STEPS = 7


def gap_spans(is_missing: np.ndarray) -> np.ndarray:
    """Each gap's first step, and the step after it."""
    return np.flatnonzero(np.diff(is_missing, prepend=False, append=False)).reshape(-1, 2)


def gap_ends(is_missing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each missing step, the first step of its gap and the step after that gap."""
    starts, ends = gap_spans(is_missing).T
    return starts.repeat(ends - starts), ends.repeat(ends - starts)


def gap_lengths(is_missing: np.ndarray) -> np.ndarray:
    """For each step, the length of its gap; 0 outside one."""
    starts, ends = gap_ends(is_missing)
    lengths = np.zeros(len(is_missing), np.int64)
    lengths[is_missing] = ends - starts
    return lengths


def with_neighbours(is_missing: np.ndarray) -> np.ndarray:
    """Each gap, and the step on either side of it."""
    return np.convolve(is_missing, np.ones(3), "same") > 0


def in_long_gaps(is_missing: np.ndarray) -> np.ndarray:
    """For channels shaped (step, channel)."""
    return np.column_stack([gap_lengths(column) >= MIN_LONG_STEPS for column in is_missing.T])
