import ast
import re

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


@pytest.mark.parametrize("terms", [110, 450])
def test_a_long_flat_sum_is_not_nested(terms):
    formula = Formula("+".join(["2*a"] * terms))
    assert formula.evaluate({"a": np.float32([1.5])}) == np.float32([3 * terms])
    assert str(formula) == " + ".join(["2 * a"] * terms)
    assert formula.substituted({"a": "b"}).evaluate({"b": 1.0}) == 2 * terms


_FORMULAS = st.recursive(
    st.sampled_from(["a", "b", "2"]),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from(["+", "-", "*", "/", "**"]), inner).map("".join),
        st.tuples(st.sampled_from(["({})", "-{}", "abs({})"]), inner).map(
            lambda pair: pair[0].format(pair[1])
        ),
    ),
)


@given(_FORMULAS)
def test_a_formula_keeps_its_brackets_and_its_order(text):
    assert str(Formula(text)) == ast.unparse(ast.parse(text))
    replaced = ast.unparse(ast.parse(re.sub(r"\ba\b", "(b - 1)", text)))
    assert str(Formula(text).substituted({"a": "b - 1"})) == replaced
