import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from foreststock.engine.raster.grid import Window
from foreststock.engine.raster.sparse import in_all, occupied_tiles, separate_boxes

WHOLE = Window(-7, 3, 1100, 300)
WINDOWS = st.lists(
    st.builds(Window, st.integers(-50, 1100), st.integers(-50, 320), st.integers(1, 70), st.integers(1, 70)),
    max_size=8,
)


def counts(windows):
    """How many of the windows hold each cell."""
    found = np.zeros((1, *WHOLE.shape), int)
    for window in windows:
        if (inside := window.overlap(WHOLE)).size:
            found[inside.within(WHOLE)] += 1
    return found[0]


@given(WINDOWS, st.integers(5, 300), st.integers(5, 300))
def test_tiles_hold_each_occupied_cell_once_and_none_is_idle(windows, width, height):
    tiles = occupied_tiles(WHOLE, windows, width, height)
    assert (counts(tiles)[counts(windows) > 0] == 1).all() and counts(tiles).max() <= 1
    assert all(counts(windows)[tile.within(WHOLE)[1:]].any() for tile in tiles)


@given(WINDOWS, WINDOWS)
def test_no_cell_that_both_occupy_is_lost(first, second):
    assert counts(in_all(WHOLE, first, second))[counts(first) * counts(second) > 0].all()


@given(WINDOWS)
def test_separate_boxes_hold_all_and_do_not_touch(windows):
    boxes = separate_boxes(windows)
    assert counts(boxes)[counts(windows) > 0].all()
    assert not any(one.grown(1).overlap(other).size for at, one in enumerate(boxes) for other in boxes[:at])
