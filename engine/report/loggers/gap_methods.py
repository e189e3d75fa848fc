"""How gaps were filled and the fill was tested, as a paper would say it."""

from __future__ import annotations

from collections import Counter

import numpy as np

from ....common.errors import listing
from ...inventory.equation_use import counted
from ...loggers.blanks import max_gap_steps
from ...loggers.diurnal import MDC_DAYS
from ...loggers.filled import Filled
from ...loggers.gaps import MIN_LONG_STEPS
from ...loggers.hiding import MIN_TESTS
from ...loggers.kinds import Kind
from ...loggers.mds import AIR_TOLERANCE, SUNLIGHT_TOLERANCE, VPD_TOLERANCE
from ...loggers.regression import NEIGHBOURS
from ...loggers.uncertainty import LEVEL
from ..citing import Methods
from ..methods.words import clauses, joined, quoted
from .record import MAX_NAMED, duration


def describe_filling(methods: Methods, filled: Filled) -> None:
    if not filled.count:
        methods.add("No gap was filled.")
    else:
        methods.add(f"In all, {counted(filled.count, 'missing value')} could be filled.")
        _describe_method(methods, filled)
        _describe_trials(methods, filled)
    _describe_blanks(methods, filled)
    methods.new_paragraph()


def _describe_method(methods: Methods, filled: Filled) -> None:
    series = filled.logged
    if filled.settings.method == "auto":
        _describe_blend(methods, filled)
    elif filled.settings.method == "l2":
        _describe_l2(methods, filled)
    else:
        methods.add(f"They were filled by {method_phrase(methods, filled.settings.method, filled)}.")
    if len(series.stations) > 1 and filled.settings.method not in ("linear", "mdc", "mds"):
        methods.add("The stations served as each other's channels.")
    methods.add(
        "Each fill was kept within its channel's observed range and fastest observed change, and observed values "
        "were not changed."
    )
    if series.is_subdaily and (
        sunlight := [name for name in series.fields if series.kinds[name] == Kind.SUNLIGHT]
    ):
        methods.add(
            f"Nights of {quoted(sunlight, MAX_NAMED)} were given the dark readings of the nearest days."
        )


def _describe_blanks(methods: Methods, filled: Filled) -> None:
    totals: Counter[str] = Counter()
    for column in range(len(filled.logged.names)):
        totals.update(filled.blank_counts(column))
    longest = duration(max_gap_steps(filled.logged.step, filled.settings.max_gap) * filled.logged.step)
    methods.add(
        f"A gap was filled only if it lasted at most {longest}, and {MIN_TESTS} hidden gaps were as long."
    )
    if totals:
        causes = joined(f"{count:,} for “{reason}”" for reason, count in totals.items())
        methods.add(f"Of the missing values, some were left blank: {causes}.")


def method_phrase(methods: Methods, name: str, filled: Filled) -> str:
    if name == "lrtc_tnn":
        cycle = "day" if filled.logged.is_subdaily else f"cycle of {filled.logged.period} steps"
        return (
            f"low-rank completion of the tensor of {cycle} × time within it × channel (LRTC-TNN; "
            f"{methods.cite('chen2020')}; truncation {filled.settings.truncation:g}), joined to each gap's ends"
        )
    if name == "diurnal":
        return f"ordinary kriging in time ({methods.cite('matheron1963')}) around the season's usual day"
    if name == "mdc":
        return (
            f"the mean diurnal course ({methods.cite('falge2001')}) of the {MDC_DAYS} days on either side, "
            "or more if those were empty"
        )
    if name == "mds":
        return _mds_phrase(methods, filled)
    if name == "boosting":
        return (
            f"gradient boosting ({methods.cite('friedman2001')}) of the daily swing on the other channels, with its "
            "residuals kriged in time"
        )
    return {
        "linear": "linear interpolation",
        "knn": f"the mean of the {NEIGHBOURS} nearest neighbours in the other channels, hour and season, joined to "
        "each gap's ends",
        "regression": "ridge regression on the other channels, with its residuals kriged in time",
        "rest": "the same without the closest channel where that was missing too",
        "changes": "gradient boosting of the changes from step to step",
    }[name]


def _mds_phrase(methods: Methods, filled: Filled) -> str:
    tolerances = [f"{SUNLIGHT_TOLERANCE} W/m²", f"{AIR_TOLERANCE} K", f"{VPD_TOLERANCE} hPa"]
    drivers = {
        f"“{filled.channels[driver.channel].name}” within {tolerance}"
        + ("" if driver.factor == 1 else f" (its readings times {driver.factor:.3g})"): None
        for own in filled.drivers
        for driver, tolerance in zip(own, tolerances)
    }
    return (
        f"marginal distribution sampling ({methods.cite('reichstein2005')}), with the windows of REddyProc "
        f"({methods.cite('wutzler2018')}), from times that had {listing(drivers, MAX_NAMED)}"
    )


def _describe_blend(methods: Methods, filled: Filled) -> None:
    phrases = clauses(method_phrase(methods, name, filled) for name in filled.repair.methods)
    methods.add(
        f"These methods were blended: {phrases}.",
        f"Their weights, by channel, depth in the gap and the other channels' loss, came from stacked "
        f"regression ({methods.cite('breiman1996')}) "
        "on hidden values, and fell back on linear interpolation where the gain was doubtful.",
    )


def _describe_l2(methods: Methods, filled: Filled) -> None:
    first = method_phrase(methods, "lrtc_tnn" if filled.settings.lrtc else "linear", filled)
    methods.add(f"Following {methods.cite('study_sensors')}, they were first filled by {first}.")
    if filled.repair.is_refined:
        from ...loggers.repair_network import describe  # loads torch

        methods.add(
            f"A network then corrected the long gaps: those of {MIN_LONG_STEPS} steps or more, which are the clusters "
            f"of DBSCAN ({methods.cite('ester1996')}). It had learnt the first fill's errors on known values that were "
            f"hidden in copies of those gaps, by AdamW ({methods.cite('loshchilov2019')}) with early stopping.",
            describe(filled.settings),
        )
    else:
        methods.add(
            "The record had too few long gaps to train that study's network, so the first fill was kept."
        )


def _describe_trials(methods: Methods, filled: Filled) -> None:
    gaps = sum(len(np.unique(channel.fill.trial.gap_ids)) for channel in filled.channels)
    methods.add(
        f"To test the fill, known values were hidden in {counted(filled.repair.rounds, 'round')}, in {gaps:,} copies of "
        "the real gaps that kept their time of day and the channels lost with them, and lay near them in the season. "
        "Every method was fitted anew without them, and scored on the same values."
    )
    if filled.settings.method == "auto":
        methods.add("The blend was scored on each third of the time with weights from the rest.")
    methods.add(
        "The size of the errors was regressed on the depth in the gap, the other channels' loss, the channel's movement "
        f"around that time and the methods' disagreement. The expected RMSE and the {LEVEL:.0%} intervals scaled that "
        "size to the hidden gaps most alike in length, loss and season, after normalised conformal prediction "
        f"({methods.cite('lei2018')})."
    )
    methods.add(
        f"MASE ({methods.cite('hyndman2006')}) was the MAE over the channel's mean absolute change from one step to "
        "the next."
    )
