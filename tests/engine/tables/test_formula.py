import numpy as np
import pytest
import spyndex
from hypothesis import given
from hypothesis import strategies as st

from foreststock.common.errors import InputError
from foreststock.engine.tables.formula import Formula


def test_every_catalogue_formula_can_be_read():
    assert all(Formula(index.formula).names for index in spyndex.indices.values())


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os')",
        "a.b",
        "a[0]",
        "lambda: 1",
        "'a'",
        "0,5 * a",
        "log(a)",
        "a +",
        "-" * 500 + "a",
        "a+" * 2000 + "a",
        "1e999",
    ],
)
def test_a_formula_is_arithmetic_and_nothing_else(text):
    with pytest.raises(InputError, match="cannot be read"):
        Formula(text)


@given(
    st.lists(st.sampled_from([*"a+-*/^(),. 09", "9e9", "min(", "exp(", "\0", "if"]), max_size=9).map("".join)
)
def test_any_text_is_refused_or_gives_finite_numbers_or_nodata(text):
    try:
        formula = Formula(text)
    except InputError as error:
        assert "cannot be read" in str(error)
    else:
        assert not np.isinf(formula.evaluate(dict.fromkeys(formula.names, np.float32([0, -1, 1e30])))).any()


@pytest.mark.parametrize("text", ["a ^ 0", "1 ^ a", "a ^ (b - b)"])
def test_a_power_keeps_nodata(text):
    result = Formula(text).evaluate({"a": np.float32([np.nan, 2]), "b": np.float32([1, 1])})
    np.testing.assert_array_equal(result, np.float32([np.nan, 1]), strict=True)
