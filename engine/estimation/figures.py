"""From sums over ground to the figures that foresters report. What the map cannot tell is NaN."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...common import units
from ...common.errors import listing
from .cells import AMOUNT, FOREST, GROUND, OBSERVED, UNLIKE

ALL = "(all)"
# Our own choices. Gaps are not placed at random, so a small mapped part says little about the rest.
MIN_MAPPED_OF_WHOLE = 1 / 3
MIN_MAPPED_OF_PART = 1 / 5  # of a stand or a group
MAX_BORROWED = 1 / 2  # of the whole: stands that take their mean from others
_ROUNDING = 1e-6  # of a share


class Figures(NamedTuple):
    stands: pd.DataFrame
    overview: pd.DataFrame  # a row for each group, and a last one for all
    reasons: list[str]  # why figures are blank


def estimable_hectares(figures: pd.DataFrame) -> pd.Series:
    """The forest that an expanded total is for."""
    return figures.forest_ha - figures.unlike_ha


def area_label(unit: str) -> str:
    return "acres" if unit == "acre" else unit


def area_text(hectares: float, unit: str) -> str:
    return f"{hectares * units.factor('ha', unit):,.2f} {area_label(unit)}"


def figures_of(
    sums: np.ndarray,
    counted: np.ndarray,
    groups: np.ndarray | None,
    per_hectares: float,
    area_unit: str = "ha",
) -> Figures:
    """For a map whose values are per so many hectares, or NaN if they have no total.

    `sums` are shaped (stand, sum), and `counted` are those without the ground that other stands count.
    `area_unit` is that of the reasons.
    """
    labels, members = np.unique(np.full(len(sums), "") if groups is None else groups, return_inverse=True)
    by_group = np.column_stack([np.bincount(members, column) for column in counted.T])
    whole = counted.sum(axis=0, keepdims=True)
    own_means, group_means = _means(counted, MIN_MAPPED_OF_PART), _means(by_group, MIN_MAPPED_OF_PART)
    doubt = _doubt_about_whole(whole[0], _estimable(counted)[np.isnan(own_means)].sum(), area_unit)
    whole_mean = _means(whole, 0) if not doubt else np.full(1, np.nan)
    usual = np.where(np.isnan(group_means), whole_mean, group_means)[members]
    amounts = _expanded(counted, np.where(np.isnan(own_means), usual, own_means))
    overview = _frame(whole, whole_mean, amounts.sum(keepdims=True), per_hectares).assign(group=ALL)
    reasons = [doubt] if doubt else []
    if groups is not None:
        rows = _frame(by_group, group_means, np.bincount(members, amounts), per_hectares).assign(group=labels)
        overview = pd.concat([rows, overview], ignore_index=True)
        if thin := [label or "(empty)" for label in labels[_is_blank(by_group, group_means)]]:
            reasons.append(
                f"The figures of these groups are blank, since under {MIN_MAPPED_OF_PART:.0%} of their forest is "
                f"mapped: {listing(thin)}."
            )
    # A stand's mean is read as that of all its forest, so here unlike ground counts against it too.
    means = _means(sums, MIN_MAPPED_OF_PART)
    means[sums[:, OBSERVED] < (MIN_MAPPED_OF_PART - _ROUNDING) * sums[:, FOREST]] = np.nan
    if len(sums) == 1 and doubt:
        means[:] = np.nan
    elif count := np.count_nonzero(_is_blank(sums, means)):
        reasons.append(
            f"The mean and the expanded total are blank for {count:,} of {len(sums):,} polygons, since under "
            f"{MIN_MAPPED_OF_PART:.0%} of their forest is mapped."
        )
    stands = _frame(sums, means, _expanded(sums, means), per_hectares)
    return Figures(stands, overview[["group", *stands]], reasons)


def _doubt_about_whole(whole: np.ndarray, borrowed: float, area_unit: str) -> str:
    forest = whole[FOREST] - whole[UNLIKE]
    if not whole[OBSERVED] > 0:
        cause = "all the forest is unobserved or unlike the plots"
    elif whole[OBSERVED] < (MIN_MAPPED_OF_WHOLE - _ROUNDING) * forest:
        mapped = whole[OBSERVED] * units.factor("ha", area_unit)
        cause = (
            f"only {mapped:,.2f} of its {area_text(forest, area_unit)} are mapped, and {MIN_MAPPED_OF_WHOLE:.0%} "
            "are needed"
        )
    elif borrowed > (MAX_BORROWED + _ROUNDING) * forest:
        cause = (
            f"{borrowed / forest:.0%} of it lies in stands that the map hardly reaches, and the limit is "
            f"{MAX_BORROWED:.0%}"
        )
    else:
        return ""
    return (
        f"The mean and the expanded total of the whole forest are blank: {cause}. Map more of it, or give only "
        "the stands that the map covers."
    )


def _estimable(sums: np.ndarray) -> np.ndarray:
    """Ground that is unlike the plots is no gap: the forest's mean says nothing about it."""
    return sums[:, FOREST] - sums[:, UNLIKE]


def _means(sums: np.ndarray, min_share: float) -> np.ndarray:
    observed = sums[:, OBSERVED]
    is_known = (observed > 0) & (observed >= (min_share - _ROUNDING) * _estimable(sums))
    return np.divide(sums[:, AMOUNT], observed, out=np.full(len(sums), np.nan), where=is_known)


def _is_blank(sums: np.ndarray, means: np.ndarray) -> np.ndarray:
    return np.isnan(means) & (sums[:, FOREST] > 0)


def _expanded(sums: np.ndarray, means: np.ndarray) -> np.ndarray:
    """The amounts, with the gaps filled at these means."""
    gaps = _estimable(sums) - sums[:, OBSERVED]
    return sums[:, AMOUNT] + np.where(
        np.isnan(means) & (gaps <= _ROUNDING * sums[:, FOREST]), 0, gaps * means
    )


def _frame(sums: np.ndarray, means: np.ndarray, amounts: np.ndarray, per_hectares: float) -> pd.DataFrame:
    with np.errstate(invalid="ignore", divide="ignore"):
        unobserved = (100 * (_estimable(sums) - sums[:, OBSERVED]) / sums[:, FOREST]).round(6)
    return pd.DataFrame(
        {
            "area_ha": sums[:, GROUND],
            "forest_ha": sums[:, FOREST],
            "unobserved_pct": np.abs(unobserved),  # rounding can give -0
            "unlike_ha": sums[:, UNLIKE],
            "mean": means,
            "total_mapped": sums[:, AMOUNT] / per_hectares,
            "total_expanded": np.where(_is_blank(sums, means), np.nan, amounts) / per_hectares,
        }
    )
