"""Words that people spell in several ways, such as Spruce and spruce, are one label."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

# Shorter or mixed-case codes keep their case: the soil horizons Bh and BH may differ. Our own choice.
_WORDS = re.compile(r"[^\W\d_]{3,}(?: [^\W\d_]+)*\.?")


def word_key(label: str) -> str:
    """The same whatever a word's case, the width of its letters, or a closing full stop. Other text stays as it is."""
    if _WORDS.fullmatch(label) and label in (label.lower(), label.upper(), label.title(), label.capitalize()):
        return unicodedata.normalize("NFKC", label).casefold().rstrip(".")
    return label


def commonest_spellings(labels: Sequence[str], counts: np.ndarray) -> list[str]:
    keys = list(map(word_key, labels))
    commonest = {keys[index]: labels[index] for index in np.argsort(counts, kind="stable").tolist()}
    return [commonest[key] for key in keys]


def positions_in(known: Sequence[str], labels: Sequence[str] | np.ndarray) -> list[float]:
    """NaN for a label that is not among the known ones in any spelling."""
    positions = {word_key(label): position for position, label in enumerate(known)}
    positions |= {label: position for position, label in enumerate(known)}
    found = {label: positions.get(label, positions.get(word_key(label), np.nan)) for label in set(labels)}
    return [found[label] for label in labels]
