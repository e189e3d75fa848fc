"""Trees that a plot lists more than once, and whether they are visits, or stems and subplots that reuse a number.

The lists of words and the limits are our own choice.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...common.errors import InputError, listing
from ...common.field_inputs import TreeList
from ..runtime import feedback
from ..tables.missing import positive_or_nan
from ..tables.table import Table
from .field_names import NUMBER_WORDS, words_of
from .labels import Labels

OVERRULE = "If each row is a stem of its own, switch off CHECK_REPEATS."

# Names are matched without their spaces.
_TREE_NAME = re.compile(
    f"(?:{NUMBER_WORDS})*(?:tree|tag|individual|ind|baum|arbre|arbol|arvore|arv|albero|boom|puu|trad|drzewo|strom|(?:样|树|立)木?(?:编?号)?"
    f"|дерево)(?:{NUMBER_WORDS})*"
)
_PART_NAME = re.compile(
    f"(?:{NUMBER_WORDS})*(?:sub(?:p|plot|parcela|placette|quadrat)?|quad(?:rat|rant|rante)?|transect|strip|row|line|ring|circle"
    "|nest|block|section|sector|teilflache|satellite?|stem|fork|shoot|trunk|stamm|tige|brin|fuste|tallo|species|spp?|baumart"
    f"|essence|especie|(?:dbh|size|diameter)?class|样方号?|树种)(?:{NUMBER_WORDS})*"
)
_BARE_NUMBER = re.compile(f"(?:{NUMBER_WORDS})+")
_PLACES = [("x|gx|px|xtree|treex|xcoord", "y|gy|py|ytree|treey|ycoord"), ("azim.*|bearing", "dist.*")]

_MAX_VISITS = 60  # a number that more rows share is a placeholder
_MIN_NUMBERED, _MIN_COUNTING_SHARE = 5, 0.7  # for a field that counts 1, 2, 3 down the rows
_MIN_DIFFERING_SHARE = 0.95  # of the repeats, in a field that tells them apart
_MIN_REPEATED = 3  # trees of a plot, for a visit
_MAX_SIDE_STEM = 0.85  # of the diameter in the row before; no tree shrinks so much
_SAMPLE_PLOTS = 200
_MIN_PAIRS, _MIN_UNNUMBERED_PAIRS = 8, 25  # to judge by diameters
# The spread of log(ratio) between two diameters of one number, over that between any two trees of the plot. Growth
# keeps it low, and unrelated stems have 1.
_MAX_SPREAD = 0.4


@dataclass
class _Pairs:
    """Each row that repeats a tree, and the row before it that has that tree."""

    fields: list[str]
    is_sure: bool  # whether these fields surely identify a tree
    groups: np.ndarray
    earlier: np.ndarray
    later: np.ndarray


class Repeats:
    def __init__(self, table: Table, plots: np.ndarray, settings: TreeList, used: Sequence[str]) -> None:
        self._table, self._plots, self._settings = table, plots, settings
        self._names = {name: words_of(name).replace(" ", "") for name in table.every_field(but=used)}

    def rules_out(self, name: str) -> bool:
        """Whether a field cannot be of visits: it numbers trees or subplots, or no tree's number is repeated."""
        if any(pattern.fullmatch(self._names[name]) for pattern in (_TREE_NAME, _PART_NAME, _BARE_NUMBER)):
            return True
        return self.has_none()

    def has_some(self) -> bool:
        """Whether a tree's number is repeated."""
        return any(pairs.is_sure and len(pairs.later) for pairs in self._pairs)

    def has_none(self) -> bool:
        """Whether the trees have numbers, and none is repeated."""
        return any(pairs.is_sure for pairs in self._pairs) and not self.has_some()

    def usual_interval(self, days: np.ndarray) -> float:
        """Between two measurements of one tree; infinite unless most repeats are of different days."""
        for pairs in self._pairs:
            if pairs.is_sure and len(pairs.later):
                intervals = np.nan_to_num(np.abs(days[pairs.later] - days[pairs.earlier]))
                return float(np.median(intervals)) or np.inf
        return np.inf

    def check(self) -> None:
        """Stops if trees are listed twice and may well be the same."""
        for pairs in self._pairs:
            if len(pairs.later):
                self._judge(pairs)
        if not any(pairs.is_sure for pairs in self._pairs):
            self._check_order()

    def _check_order(self) -> None:
        """Trees without numbers show a second visit by coming again in the same order, a little thicker."""
        rows = np.flatnonzero((self._plots < _SAMPLE_PLOTS) & ~np.isnan(self._log_dbh))
        sample, trees = (
            self._table.take(rows),
            pd.DataFrame({"plot": self._plots[rows], "size": self._log_dbh[rows]}),
        )
        for name in self._names:
            codes, distinct = sample.factorize(name)
            if _PART_NAME.fullmatch(self._names[name]) or not 1 < len(distinct) <= _MAX_VISITS:
                continue
            lists = trees.groupby(["plot", codes])
            changes = trees.groupby(["plot", lists.cumcount()])["size"].diff().dropna()
            if len(changes) < _MIN_UNNUMBERED_PAIRS or changes.median() == 0:
                continue
            # Against neighbours in the list, so that lists sorted by diameter do not pass for alike.
            if (changes - changes.median()).abs().median() < _MAX_SPREAD * lists[
                "size"
            ].diff().abs().median():
                raise InputError(
                    f"“{self._table.name}” seems to list the same trees for each value of “{name}”. A tree must not "
                    f"count twice. If “{name}” tells visits apart, give it as YEAR_FIELD and set YEAR. {OVERRULE}"
                )

    def _codes(self, name: str) -> np.ndarray:
        """-1 where it is blank."""
        labels = Labels.of(self._table.labels(name))
        return np.where(labels.among([""]), -1, labels.codes)

    def _identities(self) -> Iterator[tuple[list[str], bool]]:
        numbers = [name for name, plain in self._names.items() if _TREE_NAME.fullmatch(plain)]
        yield from (([name], True) for name in numbers)
        if not numbers:
            top = self._table.head()
            for name, plain in self._names.items():
                if _BARE_NUMBER.fullmatch(plain) or plain.startswith("stem") or _counts_up(top.labels(name)):
                    yield [name], False
        for patterns in _PLACES:
            place = [
                next((name for name, plain in self._names.items() if re.fullmatch(one, plain)), "")
                for one in patterns
            ]
            if all(place):
                yield place, False

    @cached_property
    def _pairs(self) -> list[_Pairs]:
        found = []
        parts = [name for name, plain in self._names.items() if _PART_NAME.fullmatch(plain)]
        for fields, is_sure in self._identities():
            own = list(map(self._codes, fields))
            groups = _grouped([self._plots, *own])
            if groups.max() + 1 < len(groups):
                groups = _grouped([groups, *map(self._codes, [*parts, *self._settings.species_field])])
            rows = np.flatnonzero((np.min(own, axis=0) >= 0) & (np.bincount(groups)[groups] <= _MAX_VISITS))
            rows = rows[np.argsort(groups[rows], kind="stable")]
            is_repeat = np.diff(groups[rows]) == 0
            found.append(_Pairs(fields, is_sure, groups, rows[:-1][is_repeat], rows[1:][is_repeat]))
        return found

    @cached_property
    def _log_dbh(self) -> np.ndarray:
        return np.log(positive_or_nan(self._table.numbers(self._settings.dbh_field)))

    def _judge(self, pairs: _Pairs) -> None:
        table, changes = self._table, self._log_dbh[pairs.later] - self._log_dbh[pairs.earlier]
        is_repeated = pd.Series(np.bincount(pairs.groups)[pairs.groups] > 1)
        trees = is_repeated.groupby([self._plots, pairs.groups]).first()
        plots = trees.groupby(level=0).agg(["mean", "sum"]).loc[self._plots[pairs.later]]
        # A visit repeats most of a plot's trees. Such plots must not be lost among the forked trees of others.
        is_revisit = ((plots["mean"] > 1 / 2) & (plots["sum"] >= _MIN_REPEATED)).to_numpy()
        is_judged = is_revisit if is_revisit.any() else ~is_revisit
        if not pairs.is_sure and not (is_revisit.any() and (np.abs(changes) > 0).any()):
            return
        apart = self._telling_apart(pairs, is_judged)
        if apart:
            ranks = pd.factorize(table.labels(apart[0]), sort=True)[0]
            changes = np.where(ranks[pairs.later] < ranks[pairs.earlier], -changes, changes)
        is_judged = is_judged & ~np.isnan(changes)
        if is_judged.sum() < _MIN_PAIRS:
            are_same = pairs.is_sure and (trees.mean() > 1 / 2 or bool(apart and is_revisit.any()))
        else:
            is_main_stem_first = np.median(changes[is_judged]) < np.log(_MAX_SIDE_STEM)
            could_be = apart or (pairs.is_sure and is_revisit.any() and not is_main_stem_first)
            are_same = bool(could_be) and self._are_alike(pairs.later[is_judged], changes[is_judged])
        are_copies = pairs.is_sure and bool((changes == 0).all())
        first = int(is_revisit.argmax())
        seen = (
            f"“{table.name}”: {len(pairs.later):,} rows repeat a tree of their plot, by {_quoted(pairs.fields)}, as "
            f"{table.row_name(pairs.later[first])} repeats {table.row_name(pairs.earlier[first])}."
        )
        remedy = (
            f"If {_quoted(apart)} tells visits apart, give it as YEAR_FIELD and set YEAR."
            if apart
            else "If they are of several visits or were entered twice, keep one row for each tree."
        )
        if are_same or are_copies:
            raise InputError(f"{seen} A tree must not count twice. {remedy} {OVERRULE}")
        if pairs.is_sure:
            feedback.warn(f"{seen} They are taken for other stems, so all count. {remedy}")

    def _are_alike(self, rows: np.ndarray, changes: np.ndarray) -> bool:
        """Whether these rows' changes of diameter are growth, and not the differences between any two stems."""
        measured = np.flatnonzero(np.isin(self._plots, self._plots[rows]) & ~np.isnan(self._log_dbh))
        lots = np.random.default_rng(0).random(len(measured))
        shuffled = measured[np.lexsort((lots, self._plots[measured]))]
        by_chance = np.diff(self._log_dbh[shuffled])[np.diff(self._plots[shuffled]) == 0]
        # Each plot has its own growth, and its own years between visits.
        by_plot = pd.Series(changes).groupby(self._plots[rows])
        growth = by_plot.transform("median").where(
            by_plot.transform("size") >= _MIN_PAIRS, np.median(changes)
        )
        return bool(np.median(np.abs(changes - growth)) <= _MAX_SPREAD * np.median(np.abs(by_chance)))

    def _telling_apart(self, pairs: _Pairs, is_judged: np.ndarray) -> list[str]:
        """The fields that differ between a tree's rows and have few values in a plot, as visits and subplots do."""
        found, most = [], np.bincount(pairs.groups[pairs.later]).max() + 1
        for name in self._names:
            codes = self._table.factorize(name)[0]
            differs = (codes[pairs.earlier] != codes[pairs.later])[is_judged]
            if differs.mean() >= _MIN_DIFFERING_SHARE:
                levels = (
                    pd.Series(codes)
                    .groupby(self._plots)
                    .agg(["nunique", "size"])
                    .loc[self._plots[pairs.later]]
                )
                # A field that only may number the trees must have more values than there are visits.
                rows = levels["size"].median()
                if levels["nunique"].median() <= min(2 * most, rows / 2 if pairs.is_sure else np.sqrt(rows)):
                    found.append(name)
        return found


def _quoted(names: list[str]) -> str:
    return listing(f"“{name}”" for name in names)


def _grouped(keys: list[np.ndarray]) -> np.ndarray:
    return pd.Series(keys[0]).groupby(keys, sort=False).ngroup().to_numpy()


def _counts_up(labels: np.ndarray) -> bool:
    """As trees' numbers do, such as 1, 2, 3 or T1, T1, T2, T2."""
    matches = [re.fullmatch(r"(?:.*[^0-9.,])?([0-9]+)(?:\.0)?", label) for label in labels]
    if len(set(labels)) < _MIN_NUMBERED or not all(matches):
        return False
    steps = np.diff([float(match[1]) for match in matches if match])
    return bool((steps[steps != 0] == 1).sum() >= _MIN_COUNTING_SHARE * (steps != 0).sum() > 0)
