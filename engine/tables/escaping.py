"""The apostrophe that keeps a spreadsheet from running a CSV's text as a formula, and its removal."""

from __future__ import annotations

from typing import Any

from . import numbers

MARK = "'"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def _needs_mark(text: str) -> bool:
    """Text that looks escaped already gets a mark too, so that reading can take off exactly one."""
    bare = text.lstrip(MARK)
    return bare.startswith(_FORMULA_STARTS) and not numbers.decimal_marks(bare) and not numbers.is_blank(bare)


def escape_formula(cell: Any) -> Any:
    return MARK + cell if isinstance(cell, str) and _needs_mark(cell) else cell


def unescape_formula(cell: Any) -> Any:
    return cell[1:] if isinstance(cell, str) and cell.startswith(MARK) and _needs_mark(cell) else cell
