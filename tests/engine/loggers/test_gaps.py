import numpy as np

from foreststock.engine.loggers.gaps import in_long_gaps


def test_long_gaps_are_told_from_short_ones():
    is_missing = np.array(list("x.xxxxxx.xxxxxxx.xx.xxxxxxxxx"))[:, None] == "x"
    assert "".join(np.where(in_long_gaps(is_missing)[:, 0], "L", ".")) == ".........LLLLLLL....LLLLLLLLL"
