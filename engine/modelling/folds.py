"""Which plots are held out when."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...common.errors import InputError
from ...common.inputs import FoldSettings
from ..inventory.visits import joined
from ..kriging.space import flattened
from ..learners.folds import group_k_fold
from ..runtime import feedback
from ..tables.table import Table
from .hulls import places_in_hull, places_in_sites
from .knndm import Distances
from .sample import Sample, Samples

NEVER = -1  # the fold of a plot that is only trained on
MAX_FITS = 2000
_MIN_TRAINING_PLOTS = 5
_MIN_BLOCKS_ACROSS = 5  # our own choice


@dataclass
class Split:
    repeat: int
    held_out: np.ndarray  # positions in the sample


@dataclass
class Plan:
    name: str
    groups: np.ndarray
    folds: np.ndarray  # each plot's, shaped (repeat, plot)
    reason: str = ""
    is_spatial: bool = False
    is_validation_set: np.ndarray | None = None  # the middle part of 80/10/10: held out, but not tested

    @property
    def splits(self) -> list[Split]:
        return [
            Split(repeat, np.flatnonzero(folds == fold))
            for repeat, folds in enumerate(self.folds)
            for fold in np.unique(folds[folds != NEVER])
        ]

    @property
    def is_test(self) -> np.ndarray:
        is_held_out = self.folds != NEVER
        return is_held_out if self.is_validation_set is None else is_held_out & ~self.is_validation_set

    def take(self, chosen: np.ndarray) -> Plan:
        """For some of the plots."""
        is_validation_set = None if self.is_validation_set is None else self.is_validation_set[:, chosen]
        return replace(
            self, groups=self.groups[chosen], folds=self.folds[:, chosen], is_validation_set=is_validation_set
        )


def check_coordinates(sample: Sample, purpose: str) -> None:
    if not sample.space:
        raise InputError(
            f"{purpose} needs the plots' coordinates: give a layer with geometry, or X_FIELD, Y_FIELD and PLOTS_CRS."
        )


def plan_validation(samples: Samples, table: Table, settings: FoldSettings, seed: int) -> Plan:
    sample = samples.plots
    if settings.fold_field:
        plan = _given_folds(sample, table.labels(settings.fold_field)[sample.rows], settings)
    else:
        plan = _choose(sample, table, settings, np.random.default_rng(seed))
    tested = [len(split.held_out) for split in plan.splits]
    if len(tested) > MAX_FITS:
        raise InputError(
            f"Validation with {plan.name} would fit {len(tested):,} models; the limit is {MAX_FITS:,}. "
            "Use fewer folds or repeats."
        )
    for own in samples.each:
        if not _has_enough_plots(plan.take(own.is_measured)):
            which = "" if own.is_measured.all() else f" with “{own.quantity.name}”"
            raise InputError(
                f"Validation with {plan.name} leaves too few of the {own.is_measured.sum()} plots{which} to train or "
                "to test on. Choose another VALIDATION, or more folds or groups."
            )
    feedback.info(f"Validating with {plan.name}. {plan.reason}".strip())
    return plan


def _has_enough_plots(plan: Plan) -> bool:
    largest = max((len(split.held_out) for split in plan.splits), default=0)
    return len(plan.groups) - largest >= _MIN_TRAINING_PLOTS and plan.is_test.sum(axis=1).min() >= 2


def second_plan(samples: Samples, table: Table, settings: FoldSettings, seed: int, plan: Plan) -> Plan | None:
    """Random folds beside spatial ones; or spatial ones beside others, if the plots are clustered at all."""
    sample = samples.plots
    if settings.fold_field or not sample.space:
        return None
    groups, grouping = _groups(sample, table, settings)
    if plan.is_spatial:
        second = _k_fold(groups, grouping, replace(settings, repeats=1), np.random.default_rng(seed))
    else:
        distances = _distances(sample, groups)
        if not distances.is_clustered:
            distances = Distances(sample.places, sample.visits, groups, places_in_hull(sample.places))
        if not distances.is_clustered:
            return None
        second = _knndm(distances, grouping, settings)
    return second if all(_has_enough_plots(second.take(own.is_measured)) for own in samples.each) else None


def is_map_far_from_plots(sample: Sample, table: Table, settings: FoldSettings) -> bool:
    """Further than they are from each other, so that only spatial folds tell its error."""
    return _distances(sample, _groups(sample, table, settings)[0]).is_clustered


def _given_folds(sample: Sample, labels: np.ndarray, settings: FoldSettings) -> Plan:
    if settings.validation not in ("auto", "kfold", "grouped") or settings.cluster_field:
        raise InputError("FOLD_FIELD fixes the folds. Leave out either it, or VALIDATION and CLUSTER_FIELD.")
    names, folds = np.unique(labels, return_inverse=True)
    if len(names) < 2:
        raise InputError(
            f"“{settings.fold_field}” puts every plot in one fold; validation needs two or more."
        )
    if len(np.unique(joined(folds, sample.visits))) < len(names):
        feedback.warn(
            f"“{settings.fold_field}” puts visits of one plot into different folds, so its figures flatter a map "
            "of other ground."
        )
    return Plan(f"{len(names)} folds from “{settings.fold_field}”", folds, folds[None])


def _choose(sample: Sample, table: Table, settings: FoldSettings, rng: np.random.Generator) -> Plan:
    kind, (groups, grouping) = settings.validation, _groups(sample, table, settings)
    reason = (
        ""
        if sample.space or grouping
        else "The plots have no coordinates, so they are taken to be independent."
    )
    if kind == "grouped" and not grouping:
        raise InputError(
            "Grouped validation needs CLUSTER_FIELD: the field that says which plots belong together."
        )
    if kind in ("blocks", "knndm"):
        check_coordinates(sample, "Spatial validation")
    if kind == "blocks":
        size, blocks = _blocks(sample.places, settings)
        groups, grouping = joined(groups, blocks), f" of {size:,.0f} m blocks"
    elif kind == "knndm" or (kind == "auto" and sample.space):
        distances = _distances(sample, groups)
        reason = _spacing_text(distances, sample, grouping)
        if distances.is_clustered:
            if settings.repeats > 1:
                reason += " There is one best split, so it is not repeated."
            return replace(_knndm(distances, grouping, settings), reason=reason)
    if kind == "leave_one_out":
        return Plan(f"leave-one-out{grouping}", groups, groups[None], reason)
    plan = (_holdout if kind.startswith("holdout") else _k_fold)(groups, grouping, settings, rng)
    if settings.repeats > 1:
        plan.name += f", repeated {settings.repeats} times"
    return replace(plan, reason=reason, is_spatial=kind == "blocks")


def _groups(sample: Sample, table: Table, settings: FoldSettings) -> tuple[np.ndarray, str]:
    """The rows that no scheme may split, and words for them."""
    if not settings.cluster_field:
        return sample.visits, ""
    labels = table.labels(settings.cluster_field)[sample.rows]
    return joined(sample.visits, labels), f" of whole groups of “{settings.cluster_field}”"


def _distances(sample: Sample, groups: np.ndarray) -> Distances:
    if sample.space and (area := sample.mapped_area):
        domain = sample.space.places(area.points, area.crs)
    else:
        domain = places_in_sites(sample.places)
    return Distances(sample.places, sample.visits, groups, domain)


def _spacing_text(distances: Distances, sample: Sample, grouping: str) -> str:
    plots, nearest = ("groups", "plot of another group") if grouping else ("plots", "plot")
    return (
        f"The {plots} are {'clustered' if distances.is_clustered else 'spread out'}: the nearest {nearest} is "
        f"typically {np.median(distances.between_plots):,.0f} m from a plot, and the nearest plot "
        f"{np.median(distances.from_cells):,.0f} m from a point of "
        f"{'the map' if sample.mapped_area else 'the area that they span'}."
    )


def _knndm(distances: Distances, grouping: str, settings: FoldSettings) -> Plan:
    folds, clusters = distances.matching_folds(settings.folds)
    return Plan(f"{folds.max() + 1} spatial folds (kNNDM){grouping}", clusters, folds[None], is_spatial=True)


def _k_fold(groups: np.ndarray, grouping: str, settings: FoldSettings, rng: np.random.Generator) -> Plan:
    folds = np.array([group_k_fold(groups, settings.folds, rng) for _ in range(settings.repeats)])
    return Plan(f"{folds.max() + 1} {f'folds{grouping}' if grouping else 'random folds'}", groups, folds)


def _holdout(groups: np.ndarray, grouping: str, settings: FoldSettings, rng: np.random.Generator) -> Plan:
    percentiles = np.array([_shuffled_percentiles(groups, rng) for _ in range(settings.repeats)])
    if settings.validation == "holdout_80_10_10":
        name, share = "an 80/10/10", 20.0
        is_validation_set = (percentiles >= 10) & (percentiles < share)
    else:
        share, is_validation_set = settings.test_share, None
        name = f"a {100 - share:g}:{share:g}"
    folds = np.where(percentiles < share, 0, NEVER)
    return Plan(f"{name} hold-out{grouping}", groups, folds, is_validation_set=is_validation_set)


def _blocks(places: np.ndarray, settings: FoldSettings) -> tuple[float, np.ndarray]:
    """The blocks' side, and each plot's block. By default a square of plots has four or more for each fold."""
    flat = flattened(places)
    across = max(_MIN_BLOCKS_ACROSS, 2 * settings.folds**0.5)
    size = settings.block_size or float(f"{np.ptp(flat, axis=0).max() / across:.2g}")
    cells = (flat - flat.min(axis=0)) // size
    return size, np.unique(cells, axis=0, return_inverse=True)[1].ravel()


def _shuffled_percentiles(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With groups in random order, the percentage of plots that come before the middle of each plot's."""
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = rng.permutation(len(sizes))
    middles = np.empty(len(sizes))
    middles[order] = np.cumsum(sizes[order]) - sizes[order] / 2
    return 100 * middles[members] / len(groups)
