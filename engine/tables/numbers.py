"""Numbers as people write them."""

from __future__ import annotations

import re

import numpy as np

from .missing import BLANK_TEXTS

_SPACES = " '’\u00a0\u202f\u2009"


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{_SPACES}][0-9]{{3}})+)"
    return re.compile(rf"[-+−]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?")


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PLAIN = {
    decimal: str.maketrans({**dict.fromkeys(thousands + _SPACES), decimal: ".", "−": "-"})
    for decimal, thousands in (".,", ",.")
}


def is_blank(text: str) -> bool:
    return text.strip().casefold() in BLANK_TEXTS


def decimal_marks(text: str) -> set[str]:
    """The marks under which the text is a number. `1,234` has both, and a word has none."""
    return {mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(text.strip())}


def parse(texts: list[str], mark: str) -> np.ndarray:
    return np.array([float(text.translate(_TO_PLAIN[mark])) for text in texts])


def plain_text(value: object) -> str:
    """A label for an id or a class, the same for 3, 3.0 and "3"."""
    if isinstance(value, (float, np.floating)):
        if np.isnan(value):
            return ""
        return str(int(value)) if float(value).is_integer() else f"{value:.7g}"
    return "" if value is None else str(value).strip()
