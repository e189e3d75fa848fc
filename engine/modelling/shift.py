"""Whether an image differs from that of training throughout, and why.

Haze or a wrong offset moves every cell a little. Each alone then passes for a thinner stand, but together they lie
off the plots in a direction in which forests do not differ.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from ...common.units import HECTARE
from ..predictors.recipe import Predictor

Columns = Mapping[str, np.ndarray]  # predictors by name

_VISIBLE = ("coastal", "blue", "green")
_INFRARED = ("nir", "nir2", "swir1", "swir2")
# The rest are our own choices.
_MAX_PLOTS = 1000
_MIN_VARIANCE = 0.01  # in any direction, as a share of a predictor's: less is not measured reliably
_MAX_SHIFT = 1.5  # standard deviations: other forest in the same scene lay up to 1.2 off
_MAX_DRIFT = 1.0  # the same, where the places are the same too
_STAND_AREA = 5 * HECTARE  # a smaller map's median is that of one stand, which may lie as far off as any plot
_OTHER_SCALE = 3.0  # times the plots' values, or a third of them
_EVEN_OFFSET = 0.35  # the most by which the bands' shifts vary, as a share of their mean
_SHOWN = 2


def is_shifted(plots: Columns, cells: Columns, map_area: float) -> bool:
    """Whether the cells' median offset from their nearest plots is long, by Mahalanobis's distance."""
    own, found = _whitened(plots, plots)[:_MAX_PLOTS], _whitened(plots, cells)
    shift = np.linalg.norm(np.median(found - own[cdist(found, own).argmin(axis=1)], axis=0))
    loneliest = np.partition(cdist(own, own), 1, axis=1)[:, 1].max()
    return bool(shift > _MAX_SHIFT + loneliest / np.sqrt(max(map_area / _STAND_AREA, 1)))


def has_drifted(plots: Columns, then: Columns, now: Columns, estimates: np.ndarray) -> bool:
    """Whether the same places have moved in another direction than growth or felling would take them.

    `estimates` are those of `then`.
    """
    before, after = _whitened(plots, then), _whitened(plots, now)
    standard = (estimates - estimates.mean()) / (estimates.std() or 1)
    _, *trends = np.linalg.lstsq(np.vander(standard, 3, increasing=True), before, rcond=None)[0]
    shift, directions = np.median(after - before, axis=0), np.transpose(trends)
    return bool(
        np.linalg.norm(shift - directions @ np.linalg.lstsq(directions, shift, rcond=None)[0]) > _MAX_DRIFT
    )


def _whitened(plots: Columns, cases: Columns) -> np.ndarray:
    """Shaped (case, direction), in directions in which the plots are uncorrelated and have a variance of 1."""
    known = np.array(list(plots.values()))
    variances, axes = np.linalg.eigh(np.atleast_2d(np.corrcoef(known)))
    # With few plots for their predictors, some directions seem narrow only by chance.
    floor = np.clip((len(known) / known.shape[1]) ** 2, _MIN_VARIANCE, 1)
    standard = (np.transpose([cases[name] for name in plots]) - known.mean(axis=1)) / known.std(axis=1)
    return standard @ axes / np.sqrt(variances.clip(0) + floor)


def likely_cause(plots: Columns, cells: Columns, predictors: Sequence[Predictor]) -> str:
    """For sources that are not those of training."""
    names = list(plots)
    then = np.array([np.median(plots[name]) for name in names])
    now = np.array([np.median(cells[name]) for name in names])
    sizes = np.abs(now - then) / [plots[name].std() or 1 for name in names]
    examples = "; ".join(
        f"{names[at]} is typically {_rounded(now[at], 3)}, against {_rounded(then[at], 3)} in training"
        for at in np.argsort(-sizes)[:_SHOWN]
    )
    roles = {item.name: item.recipe.get("role", "") for item in predictors}
    return f"Here {examples}. {_cause(then, now, np.array([roles[name] for name in names]))}"


def _cause(then: np.ndarray, now: np.ndarray, roles: np.ndarray) -> str:
    shifts = now - then
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = now / then
    is_one_factor = ratios.min() > 0 and ratios.max() < _OTHER_SCALE * ratios.min()
    is_one_offset = len(shifts) > 1 and shifts.std() < _EVEN_OFFSET * abs(shifts.mean())
    if is_one_offset:
        return (
            f"The likely cause is an offset of about {_rounded(np.median(shifts), 2)} in every band, such as the "
            "1000 that Sentinel-2 has added since 2022. Check SCALE and OFFSET."
        )
    if is_one_factor and not 1 / _OTHER_SCALE < np.median(ratios) < _OTHER_SCALE:
        return (
            f"The likely cause is another scale or unit: the values are about {_rounded(np.median(ratios), 1)} times "
            "those of training. Check SCALE, and the rasters' units."
        )
    if len(ratios) > 1 and ratios.std() < _EVEN_OFFSET * abs(ratios.mean() - 1):
        return (
            f"The likely cause is other illumination or calibration: every band is about {ratios.mean() - 1:+.0%}. "
            "Give an image that was corrected as the model's was."
        )
    visible, infrared = (shifts[np.isin(roles, group)] for group in (_VISIBLE, _INFRARED))
    if len(visible) and len(infrared) and abs(visible.mean()) > abs(infrared.mean()):
        return (
            "The likely cause is haze, or another level of processing: top of atmosphere against surface "
            "reflectance. Give a clear image of the model's level."
        )
    return (
        "The likely cause is another season, sensor or level of processing, or ground that is not forest. Give "
        "sources like those of training, and a forest mask."
    )


def _rounded(value: float, digits: int) -> str:
    return np.format_float_positional(value, digits, unique=False, fractional=False, trim="-")
