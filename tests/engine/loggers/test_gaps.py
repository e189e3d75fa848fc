"""Gaps, and the copies of them that are hidden."""

import numpy as np
import pytest
from sklearn.cluster import DBSCAN

from foreststock.engine.loggers.gaps import gap_spans, in_long_gaps
from foreststock.engine.loggers.hiding import Hider


@pytest.mark.parametrize("seed", range(5))
def test_long_gaps_are_dbscans_clusters(seed):
    is_missing = np.random.default_rng(seed).random(400) < 0.75
    steps, gap_ids = np.flatnonzero(is_missing), np.cumsum(~is_missing)
    cores = steps[DBSCAN(3, min_samples=7).fit(steps[:, None]).core_sample_indices_]
    assert (in_long_gaps(is_missing[:, None])[:, 0] == is_missing & np.isin(gap_ids, gap_ids[cores])).all()


@pytest.mark.parametrize("seed", range(5))
def test_a_copy_keeps_its_gaps_length_hour_season_and_company(seed):
    days = np.arange(3 * 365 * 24) / 24
    is_gap = np.zeros((len(days), 3), bool)
    is_gap[560 * 24 + 22 : 561 * 24 + 6, :2] = True  # one night in the second July, of two channels
    is_hidden = Hider(is_gap, ~is_gap, days, np.random.default_rng(seed)).hide()
    starts, ends = gap_spans(is_hidden[:, 0]).T
    assert len(starts) > 100 and (starts % 24 == 22).all() and (ends - starts == 8).all()
    assert (is_hidden[:, 1] == is_hidden[:, 0]).all() and not is_hidden[:, 2].any()
    assert not (is_hidden & is_gap).any() and set(starts // 24 // 365) == {0, 1, 2}
    assert np.mean(np.abs(days[starts] % 365 - 195) < 75) > 0.7  # by chance it would be 0.41
