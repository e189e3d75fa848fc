"""The ecological division and origin of each tree's stand, by which NSVB (Westfall et al. 2024) varies."""

from __future__ import annotations

import re

import numpy as np

from ...common.errors import InputError
from ...common.field_inputs import Equations
from ..runtime import feedback
from ..tables.table import Table, find_name
from .labels import Labels, label_key
from .layout import TreePlots, plot_numbers

# Cleland et al. (2007): subsection M331Dd lies in province M331, and that in division M330.
_CODE = re.compile(r"(m?[1-4][1-6])[0-9](?:[a-z]{1,2})?")
_DIVISION_FIELDS = ("ECOSUBCD", "ECODIVISION")
_ORIGIN_FIELD, _PLANTED = "STDORGCD", 1  # as in FIA's database


def nsvb_variants(trees: Table, tree_plots: TreePlots, settings: Equations) -> Labels:
    """Each is a division, a space and "planted", of which either word may be missing."""
    fields = [*trees.fields, *tree_plots.plots.fields]
    divisions = _divisions(trees, tree_plots, settings.ecodivision)
    is_planted = np.full(len(trees), settings.planted)
    if find_name(_ORIGIN_FIELD, dict.fromkeys(fields)):
        origins = plot_numbers(trees, tree_plots, _ORIGIN_FIELD)
        is_planted = np.where(np.isnan(origins), is_planted, origins == _PLANTED)
    names = [f"{division} {origin}" for division in divisions.names for origin in ("", "planted")]
    return Labels(names, 2 * divisions.codes + is_planted)


def _division(code: str) -> str:
    found = _CODE.fullmatch(label_key(code))
    return f"{found[1].upper()}0" if found else ""


def _divisions(trees: Table, tree_plots: TreePlots, given: str) -> Labels:
    for wanted in [given] if given else _DIVISION_FIELDS:
        for table, rows in (trees, slice(None)), (tree_plots.plots, tree_plots.of_tree):
            if name := find_name(wanted, table.fields):
                return _of_field(table, name, rows)
    if given and not _division(given):
        raise InputError(
            f"ECODIVISION is “{given}”, which is neither a field nor a code such as 230 or M330."
        )
    return Labels([_division(given)], np.zeros(len(trees), np.int64))


def _of_field(table: Table, name: str, rows: slice | np.ndarray) -> Labels:
    codes = Labels.of(table.labels(name))
    divisions = list(map(_division, codes.names))
    for code, division in zip(codes.names, divisions):
        if code and not division:
            feedback.warn(
                f"“{code}” in “{name}” is no code such as M330, so it gets NSVB's nationwide equations."
            )
    merged = Labels.of(np.array(divisions, object))
    return Labels(merged.names, merged.codes[codes.codes[rows]])
