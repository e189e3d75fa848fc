"""Arithmetic that users write. It is parsed and checked, and never run as Python."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ...common.errors import InputError

MAX_LENGTH, MAX_DEPTH = 2000, 100
_MAX_NUMBER = 1e38  # float32 holds little more


def _divide(numerator: Any, denominator: Any) -> Any:
    return _finite(np.divide(numerator, denominator))


def _finite(values: Any) -> Any:
    """Infinity becomes nodata at once, before a later step can hide it."""
    return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values


def _power(base: Any, exponent: Any) -> Any:
    if np.ndim(exponent) or exponent == 0:
        # numpy would lose the nodata, since it takes nan ** 0 and 1 ** nan to be 1.
        is_defined = np.isfinite(base) & np.isfinite(exponent)
        return np.where(is_defined, _finite(np.power(base, exponent)), np.nan)
    return np.square(base) if exponent == 2 else _finite(np.power(base, exponent))


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: _divide,
    ast.Pow: _power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_EQUAL_RANKS = ((ast.Add, ast.Sub), (ast.Mult, ast.Div))
_BINARY_FUNCTIONS: dict[str, Callable[..., Any]] = {"min": np.minimum, "max": np.maximum}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "ln": lambda values: _finite(np.log(values)),
    "log10": lambda values: _finite(np.log10(values)),
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
    **_BINARY_FUNCTIONS,
}


class Formula:
    def __init__(self, text: str) -> None:
        self._shown = text if len(text) < 120 else f"{text[:100]}…"
        if len(text) - text.count(" ") > MAX_LENGTH:  # a stored formula has gained spaces
            raise self._error(f"it is longer than the limit of {MAX_LENGTH:,} characters")
        plain = text.strip().translate({ord("^"): "**", ord("×"): "*", ord("·"): "*", ord("−"): "-"})
        try:
            self._tree = ast.parse(plain, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise self._error("check its brackets, and write every * and decimal point") from None
        self.names: list[str] = []
        self._check(self._tree, 0)

    def __str__(self) -> str:
        return ast.unparse(_shallow(self._tree, {}))

    def _error(self, reason: str) -> InputError:
        return InputError(f"The formula “{self._shown}” cannot be read: {reason}.")

    def _check(self, node: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._error(f"it is nested deeper than the limit of {MAX_DEPTH}")
        children = []
        if isinstance(node, ast.Name):
            if node.id not in self.names:
                self.names.append(node.id)
        elif isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            first, steps = _chain(node)
            children = [first, *(step.right for step in steps)]
        elif isinstance(node, ast.UnaryOp) and type(node.op) in _OPERATORS:
            children = [node.operand]
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.keywords:
            name = node.func.id.lower()
            if name == "log":
                raise self._error("log could be to either base; write ln or log10")
            if name not in _FUNCTIONS or len(node.args) != (2 if name in _BINARY_FUNCTIONS else 1):
                raise self._error(f"the functions are {', '.join(_FUNCTIONS)}; min and max take two values")
            children = node.args
        elif not _is_number(node):
            raise self._error("use only names, numbers with a decimal point, + - * / ^ and brackets")
        for child in children:
            self._check(child, depth + 1)

    def substituted(self, meanings: Mapping[str, str]) -> Formula:
        """With names replaced by other formulas."""
        return Formula(ast.unparse(_shallow(self._tree, meanings)))

    def evaluate(self, values: Mapping[str, Any]) -> Any:
        """NaN wherever it is undefined. Float32 inputs give a float32 result."""
        with np.errstate(all="ignore"):
            return _finite(_value(self._tree, values))


def _chain(node: ast.BinOp) -> tuple[Any, list[ast.BinOp]]:
    """A flat sum's or product's first term, and its steps. Python's parser nests them one level for each term."""
    rank = next((rank for rank in _EQUAL_RANKS if isinstance(node.op, rank)), ())
    steps = [node]
    while isinstance(left := steps[-1].left, ast.BinOp) and isinstance(left.op, rank):
        steps.append(left)
    return steps[-1].left, steps[::-1]


def _shallow(node: Any, meanings: Mapping[str, str]) -> Any:
    """A tree with the same text, which `ast.unparse` can write without recursing through each term of a sum."""
    if isinstance(node, ast.Name) and node.id in meanings:
        return _shallow(Formula(meanings[node.id])._tree, {})
    if isinstance(node, ast.UnaryOp):
        return ast.UnaryOp(node.op, _shallow(node.operand, meanings))
    if isinstance(node, ast.Call):
        return ast.Call(node.func, [_shallow(argument, meanings) for argument in node.args], [])
    if not isinstance(node, ast.BinOp):
        return node
    first, steps = _chain(node)
    left = _shallow(first, meanings)
    for step in steps:
        tree = ast.BinOp(left, step.op, _shallow(step.right, meanings))
        left = ast.Name(ast.unparse(tree), ast.Load())
    return tree


def _is_number(node: Any) -> bool:
    value: Any = node.value if isinstance(node, ast.Constant) else None
    return type(value) in (int, float) and value < _MAX_NUMBER


def _value(node: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(node, ast.Name):
        return values[node.id]
    if isinstance(node, ast.Constant):
        return float(node.value)  # type: ignore[arg-type]
    if isinstance(node, ast.BinOp):
        first, steps = _chain(node)
        result = _value(first, values)
        for step in steps:
            result = _narrow(_OPERATORS[type(step.op)](result, _value(step.right, values)))
        return result
    if isinstance(node, ast.UnaryOp):
        result = _OPERATORS[type(node.op)](_value(node.operand, values))
    else:
        result = _FUNCTIONS[node.func.id.lower()](*(_value(argument, values) for argument in node.args))
    return _narrow(result)


def _narrow(result: Any) -> Any:
    return result if np.ndim(result) else float(result)  # a numpy scalar would widen float32 arrays
