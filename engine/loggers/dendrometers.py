"""Many trees' dendrometers, from a logger table to tables of their steps, days and seasons."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...common.errors import InputError, listing
from ...common.inputs import DendrometerSettings, Logger, QualityControl
from ...common.units import DAY
from ..runtime import feedback
from ..tables.table import Table
from .kinds import Kind
from .quality import REASONS, Flag, Quality, check_quality
from .seasons import JANUARY, JULY, NO_GROWTH, WINTER, first_month_of, months_of, stem_seasons
from .series import Series, as_times, named_fields, read_series
from .stem_days import AFTER_GAP, UNPLACED, UNSETTLED, stem_days
from .zero_growth import SHORT_GAP, Stem, ZeroGrowth, zero_growth

FROST_BELOW = 5.0  # °C; treenetproc's default, since a stem shrinks shortly before and after a frost too
_LONG_ROWS_PER_TIME = 1.2  # on average; our own choice
_MIN_READINGS = 10  # of a tree; our own choice
_DECIMALS = 9  # far below any sensor's resolution; without it, 0.3 is written as 0.30000000000018
_TO_RADIUS = {"none": 1.0, "diameter": 1 / 2, "circumference": 1 / (2 * np.pi)}
_TREE_FIELD = re.compile(r"(?i)(?:series|tree|dendro(?:meter)?|sensor)[_ .]?(?P<id>id|no|nr|name|code)?")
_TEMPERATURE_SERIES = re.compile(r"(?i)(?:.*[^a-z])?(?:air)?temp(?:erature)?(?:[^a-z].*)?")
_STEP_NOTES = ["", UNSETTLED, UNPLACED, AFTER_GAP, "winter: shrinkage may be frost"]


@dataclass
class Tree:
    name: str
    channel: int
    unit: str
    scale: float  # from the readings to the results
    parts: ZeroGrowth
    is_frost: np.ndarray  # at each step of the series; NaN where the temperature is unknown

    def may_be_frost(self, first_month: int) -> np.ndarray:
        """At each reading. Without a temperature it is all winter, as in treenetproc."""
        stem = self.parts.stem
        is_winter = np.isin(months_of(stem.seconds, first_month) % 12, WINTER)
        return np.where(np.isnan(self.is_frost[stem.steps]), is_winter, self.is_frost[stem.steps] == 1)


@dataclass
class Dendrometers:
    series: Series
    settings: DendrometerSettings
    control: QualityControl
    quality: Quality
    trees: list[Tree]
    first_month: int
    days: pd.DataFrame
    seasons: pd.DataFrame


def analyse_dendrometers(
    logger: Logger, settings: DendrometerSettings, control: QualityControl
) -> Dendrometers:
    with feedback.step(0, 0.3, "Reading"):
        series = _read_stems(logger, settings.temperature_field)
    with feedback.step(0.3, 0.7, "Checking the readings"):
        quality = check_quality(series, control)
    seconds = series.step_seconds()
    trees = _trees(series, quality, settings, seconds)
    first_month = {"january": JANUARY, "july": JULY}.get(settings.year_start)
    if first_month is None:
        first_month = first_month_of([tree.parts for tree in trees])
        if first_month == JULY:
            feedback.info("The stems grow from November to February, so years start in July (YEAR_START).")
    days, seasons = [], []
    with feedback.step(0.7, 1, "Days and seasons"):
        for tree in trees:
            own_days = np.unique(seconds[_span(series, tree)] // DAY).astype(np.int64)
            daily = stem_days(tree.parts, series.step, own_days)
            yearly = stem_seasons(
                tree.parts, daily, tree.may_be_frost(first_month), first_month, settings.season_share / 100
            )
            daily.insert(len(daily.columns) - 1, "frost", _frost_days(tree, seconds, own_days))
            days.append(_labelled(daily, tree))
            seasons.append(_labelled(pd.DataFrame(yearly), tree))
            feedback.progress(len(days) / len(trees))
    whole_numbers = dict.fromkeys(["start_doy", "end_doy", "length_days"], "Int64")
    dates = dict.fromkeys(["start", "end", "start_recorded", "end_recorded"], "datetime64[ns]")
    all_seasons = pd.concat([own.astype({**whole_numbers, **dates}) for own in seasons], ignore_index=True)
    _warn_of_doubts(trees, all_seasons)
    all_days = pd.concat(days, ignore_index=True)
    return Dendrometers(series, settings, control, quality, trees, first_month, all_days, all_seasons)


def _tree_field(table: Table, seconds: np.ndarray) -> str:
    """A field such as `series` or `tree_id`. A plain `tree` of numbers may hold readings, unless times repeat."""
    is_long = len(seconds) > _LONG_ROWS_PER_TIME * len(np.unique(seconds))
    for name in table.every_field():
        match = _TREE_FIELD.fullmatch(name)
        if match and (match["id"] or is_long or not table.holds_numbers(name)):
            feedback.info(f"“{name}” is taken to name the trees (STATION_FIELD).")
            return name
    return ""


def _read_stems(logger: Logger, temperature: str) -> Series:
    """With the trees' fields, and no others, of the kind STEM, and at most one of the kind AIR_TEMPERATURE."""
    named = logger.channels
    channels = [*named, temperature] if named and temperature else named
    series = read_series(replace(logger, channels=channels), find_station=_tree_field)
    table, kinds = series.table, series.kinds
    air = named_fields(table, [temperature]) if temperature else []
    if air and air[0] not in series.fields:
        raise InputError(f"“{air[0]}” holds no readings. Choose another TEMPERATURE_FIELD.")
    others = [name for name in series.fields if name not in air]
    stems = others if named or len(others) == 1 else _stem_fields(others, kinds)
    if not stems:
        raise InputError(
            f"No field of “{table.name}” looks like a dendrometer. Choose the trees' fields in STEMS, from: "
            f"{listing(others, 40)}."
        )
    air = air or [name for name in others if name not in stems and kinds[name] == Kind.AIR_TEMPERATURE][:1]
    if unused := [name for name in others if name not in [*stems, *air]]:
        feedback.info(f"These fields are not taken for stems (STEMS): {listing(unused, 40)}.")
    own = {**dict.fromkeys(stems, Kind.STEM), **dict.fromkeys(air, Kind.AIR_TEMPERATURE)}
    return replace(series.in_order(list(own)), kinds=own)


def _stem_fields(fields: list[str], kinds: dict[str, Kind]) -> list[str]:
    """If `beech1` behaves like a stem, then `beech2` is one too, however it behaves."""
    families = {name: re.sub(r"\d+", "", name) for name in fields if kinds[name] in (Kind.STEM, Kind.OTHER)}
    of_stems = {family for name, family in families.items() if kinds[name] == Kind.STEM}
    return [name for name, family in families.items() if family in of_stems]


def _trees(
    series: Series, quality: Quality, settings: DendrometerSettings, seconds: np.ndarray
) -> list[Tree]:
    stems = [name for name in series.fields if series.kinds[name] == Kind.STEM]
    scale, trees, too_sparse = _TO_RADIUS[settings.to_radius], [], []
    # In treenetproc's long tables, one of the series is the site's temperature.
    thermometers = [name for name in series.stations if _TEMPERATURE_SERIES.fullmatch(name)]
    site_frost = np.full(len(seconds), np.nan)
    if thermometers:
        feedback.info(f"“{thermometers[0]}” is taken for the air's temperature, in °C, and not for a tree.")
        site_frost = _is_frost(
            series.values[:, series.stations.index(thermometers[0]) * len(series.fields)], ""
        )
    for place, station in enumerate(series.stations):
        if station in thermometers:
            continue
        first, is_frost = place * len(series.fields), site_frost
        if len(series.fields) > len(stems):
            is_frost = _is_frost(quality.cleaned[:, first + len(stems)], series.units[series.fields[-1]])
        for channel, field in enumerate(stems, first):
            name = station if station and len(stems) == 1 else series.names[channel]
            stem = Stem.of(series, quality, channel, seconds)
            if len(stem.steps) < _MIN_READINGS:
                too_sparse.append(name)
                continue
            stem.sizes *= scale
            parts = zero_growth(stem, series.step, settings.settling_days, in_hindsight=True)
            trees.append(Tree(name, channel, series.units[field], scale, parts, is_frost))
    if not trees:
        raise InputError(
            f"No stem of “{series.table.name}” has {_MIN_READINGS} readings that pass quality control. Check STEMS."
        )
    if too_sparse:
        feedback.warn(f"Left out, with fewer than {_MIN_READINGS} good readings: {listing(too_sparse)}.")
    return trees


def _is_frost(temperatures: np.ndarray, unit: str) -> np.ndarray:
    limit = {"°F": 32 + 1.8 * FROST_BELOW, "K": 273.15 + FROST_BELOW}.get(unit, FROST_BELOW)
    return np.where(np.isnan(temperatures), np.nan, temperatures < limit)


def _frost_days(tree: Tree, seconds: np.ndarray, days: np.ndarray) -> pd.api.extensions.ExtensionArray:
    return (
        pd.Series(tree.is_frost).groupby((seconds // DAY).astype(np.int64)).max()[days].astype("Int8").array
    )


def _span(series: Series, tree: Tree) -> np.ndarray:
    """The steps from the tree's first reading to its last, without the pauses."""
    read = np.flatnonzero(~np.isnan(series.values[:, tree.channel]))
    steps = np.arange(read[0], read[-1] + 1)
    return steps[np.searchsorted(series.pauses.ravel(), steps, "right") % 2 == 0]


def _labelled(table: pd.DataFrame, tree: Tree) -> pd.DataFrame:
    table.insert(0, "tree", tree.name)
    table.insert(len(table.columns) - 1, "unit", tree.unit)
    return table.round(dict.fromkeys(table.select_dtypes("float"), _DECIMALS))


def _warn_of_doubts(trees: list[Tree], seasons: pd.DataFrame) -> None:
    if unsettled := [tree.name for tree in trees if not tree.parts.is_settled.any()]:
        feedback.warn(
            f"Growth and deficit are blank for {listing(unsettled)}: the record never shows steady growth, so the "
            "stem's true maximum is unknown. To count from the first reading, set SETTLING_DAYS to 0."
        )
    stalled = seasons[seasons.note.str.contains(NO_GROWTH)]
    if len(stalled):
        feedback.warn(
            f"No growth in a whole year: {listing(f'{row.tree} in {row.year}' for row in stalled.itertuples())}. "
            "If the tree did grow, its sensor has slipped, and the later deficits are too large: see its chart."
        )


def step_table(found: Dendrometers) -> pd.DataFrame:
    """A row for each tree and step. Its texts are categories, since there may be millions of rows."""
    seconds = found.series.step_seconds()
    months = months_of(seconds, found.first_month)
    each = [_step_columns(found, tree, months) for tree in found.trees]
    columns = {name: np.concatenate([own.pop(name) for own in each]) for name in list(each[0])}
    lengths = [len(_span(found.series, tree)) for tree in found.trees]
    trees = np.repeat(np.arange(len(lengths)), lengths)
    flags = ["" if flag == Flag.GOOD else REASONS[flag] for flag in Flag]
    columns["time"] = as_times(seconds)[columns["time"]]
    columns["flag"] = pd.Categorical.from_codes(columns["flag"], [*flags, "gap"])
    columns["frost"] = pd.array(columns["frost"], "Int8")
    columns["note"] = pd.Categorical.from_codes(columns["note"], _STEP_NOTES)
    names = pd.Categorical([tree.name for tree in found.trees])[trees]
    return pd.DataFrame({"tree": names, **columns}, copy=False)


def _step_columns(found: Dendrometers, tree: Tree, months: np.ndarray) -> dict[str, np.ndarray]:
    parts, stem, steps = tree.parts, tree.parts.stem, _span(found.series, tree)
    rows = np.searchsorted(steps, stem.steps)

    def at_readings(values: np.ndarray, blank: float = np.nan) -> np.ndarray:
        spread = np.full(len(steps), blank, values.dtype)
        spread[rows] = values.round(_DECIMALS)
        return spread

    def if_settled(values: np.ndarray) -> np.ndarray:
        return at_readings(np.where(parts.is_settled, values, np.nan))

    is_unplaced = parts.is_unplaced | (stem.missed > 0)
    is_frost = tree.is_frost[steps]
    may_be_frost = np.isnan(is_frost[rows]) & tree.may_be_frost(found.first_month) & (parts.deficit > 0)
    doubts = [~parts.is_settled, is_unplaced, parts.after_gaps(SHORT_GAP), may_be_frost]
    readings, flags = found.series.values[steps, tree.channel], found.quality.flags[steps, tree.channel]
    return {
        "time": steps,
        "reading": readings,
        "flag": np.where(np.isnan(readings) & (flags == Flag.GOOD), len(Flag), flags).astype(np.int8),
        "corrected": at_readings(stem.sizes),
        "maximum": at_readings(parts.maximum),
        "growth": if_settled(np.cumsum(parts.rises)),
        "growth_year": if_settled(
            pd.Series(parts.rises).groupby(months[stem.steps] // 12).cumsum().to_numpy()
        ),
        "growth_step": if_settled(np.where(is_unplaced, np.nan, parts.rises)),
        "twd": at_readings(parts.deficit),
        "frost": is_frost,
        "note": at_readings(np.select(doubts, range(1, len(_STEP_NOTES))).astype(np.int8), 0),
    }
