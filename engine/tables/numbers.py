"""Numbers as people write them."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from .missing import BLANK_TEXTS

_SAMPLE_CELLS = 2000  # of a field, to tell whether it holds numbers
_SPACES = " '’\u00a0\u202f\u2009"


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{_SPACES}][0-9]{{3}})+)"
    return re.compile(rf"[-+−]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?")


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PLAIN = {
    decimal: str.maketrans({**dict.fromkeys(thousands + _SPACES), decimal: ".", "−": "-"})
    for decimal, thousands in (".,", ",.")
}
_NOT_PLAIN = re.compile("[^-+.0-9eE]")
_WITH_UNIT = re.compile(r"([-+−.,0-9][.,0-9\s]*?(?:[eE][-+]?[0-9]+)?)\s*((?:[^\W\d_]|[°%‰℃℉]).{0,15})")


def is_blank(text: str) -> bool:
    return text.strip().casefold() in BLANK_TEXTS


def decimal_marks(text: str) -> set[str]:
    """The marks under which the text is a number. `1,234` has both, and a word has none."""
    return {mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(text.strip())}


def parse(texts: list[str], mark: str) -> np.ndarray:
    return np.array([float(text.translate(_TO_PLAIN[mark])) for text in texts])


def parse_plain(texts: list[str]) -> np.ndarray | None:
    """The quick way, for numbers as programs write them. None if one is written otherwise, or the mark is in doubt."""
    joined = "".join(texts)
    if _NOT_PLAIN.search(joined):
        return None
    if "." in joined and not any("." in text and decimal_marks(text) == {"."} for text in texts):
        return None
    try:
        return np.fromiter(map(float, texts), float, len(texts))
    except ValueError:
        return None


def are_most(cells: Iterable[object]) -> bool:
    """Whether most of the cells that are not blank are numbers."""
    sample = list(itertools.islice(itertools.filterfalse(is_blank, map(plain_text, cells)), _SAMPLE_CELLS))
    if parse_plain(sample) is not None:
        return True
    return 2 * sum(bool(decimal_marks(text)) for text in sample) >= len(sample)


def split_unit(text: str) -> tuple[str, str]:
    """`12.5 °C` as its number and its unit. Any other text stays whole, with no unit."""
    match = _WITH_UNIT.fullmatch(text)
    return (
        (match[1], match[2]) if match and decimal_marks(match[1]) and not decimal_marks(text) else (text, "")
    )


def plain_text(value: object) -> str:
    """A label for an id or a class, the same for 3, 3.0 and "3", and for both of Unicode's ways to write é."""
    if isinstance(value, (float, np.floating)):
        if np.isnan(value):
            return ""
        return str(int(value)) if float(value).is_integer() else f"{value:.7g}"
    return "" if value is None else unicodedata.normalize("NFC", str(value).strip())
