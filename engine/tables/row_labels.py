"""What to call a table's rows, such as stands or plots, in a report."""

from __future__ import annotations

import re

import numpy as np

from .table import Table

_ID = r"(?:[_ .]?(?:id|no|nr|num|number|name|code|key|label))?"
# Words for a stand or a plot in English, French, German, Swedish, Finnish, Spanish and Chinese.
STAND_WORDS = "stand|(?:sub.?)?comp(?:artment|t)?|cpt|parcel(?:le)?|unit|bestand|abteilung|avdelning|kuvio|rodal|小班号?"
PLOT_WORDS = "plo?t|placette|样地号?"
_GENERAL = ["name|label|nom", "id|no|nr|number|code|key", ".+[_ .](?:id|no|nr|number|name|code)"]


def row_labels(table: Table, field: str, words: str) -> tuple[str, np.ndarray]:
    """The field that is given, or else the likeliest one, and its labels. A row without one gets its number.

    Of the fields that are named as ids, one that tells all rows apart comes first.
    """
    if not field:
        patterns = [f"(?:id[_ .]?)?(?:{words}){_ID}", *_GENERAL]
        named = [
            name for one in patterns for name in table.every_field() if re.fullmatch(one, name, re.IGNORECASE)
        ]
        counts = {name: len(table.factorize(name)[1]) for name in named}
        field = next((name for name in named if counts[name] == len(table)), "")
        field = field or next((name for name in named if 2 * counts[name] > len(table)), "")
    numbers = np.arange(1, len(table) + 1).astype(str).astype(object)
    if not field:
        return "", numbers
    labels = table.labels(field)
    return table.find(field), np.where(labels == "", "row " + numbers, labels)
