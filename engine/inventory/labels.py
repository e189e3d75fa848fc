"""Ids, species and codes, as people type them."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass
class Labels:
    """A field's distinct values, ignoring case and spacing, and which of them each row has."""

    names: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray) -> Labels:
        codes, spellings = pd.factorize(labels)
        merged = pd.factorize(np.array([label_key(text) for text in spellings], object))[0]
        return cls(list(spellings[np.unique(merged, return_index=True)[1]]), merged[codes])

    def among(self, wanted: list[str]) -> np.ndarray:
        keys = set(map(label_key, wanted))
        return np.array([label_key(name) in keys for name in self.names], bool)[self.codes]


def label_key(label: str) -> str:
    """What is left of a name or an id when its case, spaces, letter widths and a spreadsheet's .0 are ignored."""
    return re.sub(r"^([0-9]+)\.0$", r"\1", "".join(unicodedata.normalize("NFKC", label).split()).casefold())
