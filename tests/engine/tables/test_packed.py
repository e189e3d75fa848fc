"""A text table is read in blocks and held packed, which must show nowhere."""

import csv
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreststock.common.errors import InputError
from foreststock.common.inputs import TableInput
from foreststock.engine.tables import delimited
from foreststock.engine.tables.reading import read_table

WORDS = ["", "a", "fir", "12345678", "123456789", "落叶", "落叶松", "two\nlines", 'say "x", y']


def saved(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return TableInput(str(path))


@pytest.fixture(scope="module", autouse=True)
def small_blocks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BLOCK_CELLS", 0)
        patch.setattr(delimited, "_MIN_BLOCK_ROWS", 100)
        yield


@given(
    seed=st.integers(0, 999), count=st.sampled_from([1, 98, 99, 100, 350]), kinds=st.integers(1, len(WORDS))
)
def test_cells_and_row_numbers_survive_blocks_gaps_and_picking(tmp_path_factory, seed, count, kinds):
    random = np.random.default_rng(seed)
    rows = [[str(n), WORDS[random.integers(kinds)], f"{random.normal():.2f}"] for n in range(count)]
    lines = [
        ["n", "word", "size"],
        *(row if n % 7 < 6 else [] for n, row in enumerate(rows)),
        ["Total", "", "9"],
    ]
    table = read_table(saved(tmp_path_factory.mktemp("csv") / "t.csv", lines))
    expected = pd.DataFrame(rows, np.arange(count) + 2, lines[0], object)[np.arange(count) % 7 < 6]
    picked = random.integers(0, len(expected), 30)
    part = table.take(picked)
    assert list(part.labels("word")) == list(expected.word.iloc[picked])
    assert list(part.typed().frame["size"]) == list(map(float, expected["size"].iloc[picked]))
    assert table.frame.to_dict("split") == expected.to_dict("split")


def test_a_cell_that_spills_in_a_later_block_is_found(tmp_path):
    rows = [["a", "b"], *[[1, 2]] * 199, [1, 2, 5], [1, 2]]
    with pytest.raises(InputError, match="row 201, has more cells"):
        read_table(saved(tmp_path / "t.csv", rows))


def test_whole_numbers_keep_their_values_in_small_types(tmp_path):
    limits = [127, 128, -128, -129, 32_768, 2**31, 10**15 - 1]
    table = read_table(saved(tmp_path / "t.csv", [[f"c{n}" for n in range(7)], limits, ["NA", *[0] * 6]]))
    assert list(table.typed().frame.iloc[0]) == limits


def test_a_wide_table_takes_little_more_than_its_file(tmp_path):
    cells = np.random.default_rng(0).uniform(0, 99, (8000, 104)).round(3)
    source = saved(tmp_path / "t.csv", [[f"c{n}" for n in range(104)], *(cells + 1000).round(3).tolist()])
    tracemalloc.start()
    try:
        table = read_table(source).take(np.arange(0, 8000, 2))
        values = table.numbers("c7")
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    np.testing.assert_allclose(values, cells[::2, 7] + 1000)
    assert held < 1.3 * (tmp_path / "t.csv").stat().st_size
