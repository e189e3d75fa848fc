"""Gaps: where they are, whether they are long, and made-up ones like them."""

from __future__ import annotations

import numpy as np
from sklearn.cluster import DBSCAN

_REACH = 3  # steps; a gap is long where all within reach are missing, so from seven steps up
_HIDDEN_SHARE = 0.12


def runs(is_missing: np.ndarray) -> np.ndarray:
    """Each gap's first step, and the step after it."""
    return np.flatnonzero(np.diff(is_missing, prepend=False, append=False)).reshape(-1, 2)


def in_long_gaps(is_missing: np.ndarray) -> np.ndarray:
    """DBSCAN finds the dense clusters of missing steps; the scattered rest are short gaps."""
    is_long = np.zeros(is_missing.shape, bool)
    for channel, column in enumerate(is_missing.T):
        if len(steps := np.flatnonzero(column)):
            cores = steps[DBSCAN(_REACH, min_samples=2 * _REACH + 1).fit(steps[:, None]).core_sample_indices_]
            gap = np.cumsum(~column)
            is_long[:, channel] = column & np.isin(gap, gap[cores])
    return is_long


def like_the_real(
    is_gap: np.ndarray, is_known: np.ndarray, period: int, rng: np.random.Generator
) -> np.ndarray:
    """Known values to hide: the real gaps moved by whole days, so that those at night or in all channels stay so."""
    length, is_hidden = len(is_gap), np.zeros(is_gap.shape, bool)
    room = _HIDDEN_SHARE * is_known.sum(axis=0)
    gaps = [runs(column) for column in is_gap.T]
    for _ in range(60):
        shift = int(rng.integers(1, length))
        shift -= shift % period * (length > 4 * period)
        luck = rng.random(length)  # by start, so that gaps which go together are chosen together
        for channel, own in enumerate(gaps):
            longest = int(room[channel] / 2) + 1
            left = room[channel] - is_hidden[:, channel].sum()
            for start, end in own[np.argsort(luck[own[:, 0]])].tolist():
                if left <= 0:
                    break
                steps = np.arange(start + shift, min(end, start + longest) + shift) % length
                steps = steps[is_known[steps, channel] & ~is_hidden[steps, channel]]
                is_hidden[steps, channel], left = True, left - len(steps)
    return is_hidden
