"""Which plots are held out when."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from ...common.errors import InputError
from ...common.inputs import FoldSettings
from ..kriging.space import flattened
from ..learners.folds import group_k_fold
from ..runtime import feedback
from ..tables.table import Table
from .knndm import Distances, hull_places
from .sample import Sample

NEVER = -1  # the fold of a plot that is only trained on
MAX_FITS = 2000
_MIN_TRAINING_PLOTS = 5
_MIN_BLOCKS_ACROSS = 5  # our own choice

Domain = Callable[[], np.ndarray]  # places spread over the area to be mapped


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

    def grouped(self, sample: Sample) -> Sample:
        """With the plan's groups, so that choices inside a fit hold out what validation does."""
        return replace(sample, groups=self.groups)


def check_coordinates(sample: Sample, purpose: str) -> None:
    if not sample.space:
        raise InputError(
            f"{purpose} needs the plots' coordinates: give a layer with geometry, or X_FIELD, Y_FIELD and PLOTS_CRS."
        )


def plan_validation(
    sample: Sample, table: Table, settings: FoldSettings, seed: int, domain: Domain | None
) -> Plan:
    if settings.fold_field:
        plan = _given_folds(table.labels(settings.fold_field)[sample.rows], settings)
    else:
        plan = _choose(sample, table, settings, np.random.default_rng(seed), domain)
    tested = [len(split.held_out) for split in plan.splits]
    if len(tested) > MAX_FITS:
        raise InputError(
            f"Validation with {plan.name} would fit {len(tested):,} models; the limit is {MAX_FITS:,}. "
            "Use fewer folds or repeats."
        )
    if len(sample) - max(tested) < _MIN_TRAINING_PLOTS or plan.is_test.sum(axis=1).min() < 2:
        raise InputError(
            f"Validation with {plan.name} leaves too few of the {len(sample)} plots to train or to test on. "
            "Choose another VALIDATION, or more folds or groups."
        )
    feedback.info(f"Validating with {plan.name}. {plan.reason}".strip())
    return plan


def _given_folds(labels: np.ndarray, settings: FoldSettings) -> Plan:
    if settings.validation not in ("auto", "kfold", "grouped") or settings.cluster_field:
        raise InputError("FOLD_FIELD fixes the folds. Leave out either it, or VALIDATION and CLUSTER_FIELD.")
    names, folds = np.unique(labels, return_inverse=True)
    if len(names) < 2:
        raise InputError(
            f"“{settings.fold_field}” puts every plot in one fold; validation needs two or more."
        )
    return Plan(f"{len(names)} folds from “{settings.fold_field}”", folds, folds[None])


def _choose(
    sample: Sample, table: Table, settings: FoldSettings, rng: np.random.Generator, domain: Domain | None
) -> Plan:
    kind, groups, grouping = settings.validation, sample.groups, ""
    reason = "" if sample.space else "The plots have no coordinates, so they are taken to be independent."
    if settings.cluster_field:
        groups = _joined(groups, table.labels(settings.cluster_field)[sample.rows])
        grouping, reason = f" of whole groups of “{settings.cluster_field}”", ""
    elif kind == "grouped":
        raise InputError(
            "Grouped validation needs CLUSTER_FIELD: the field that says which plots belong together."
        )
    if kind in ("blocks", "knndm"):
        check_coordinates(sample, "Spatial validation")
    if kind == "blocks":
        size, blocks = _blocks(sample.places, settings)
        groups, grouping = _joined(groups, blocks), f" of {size:,.0f} m blocks"
    elif kind == "knndm" or (kind == "auto" and sample.space and not grouping):
        distances = Distances(sample.places, domain() if domain else hull_places(sample.places))
        reason = _spacing_text(distances, "the map" if domain else "the area that they span")
        if distances.is_clustered:
            folds, clusters = distances.matching_folds(min(settings.folds, len(distances.between_plots)))
            if settings.repeats > 1:
                reason += " There is one best split, so it is not repeated."
            return Plan(f"{len(set(folds))} spatial folds (kNNDM)", clusters, folds[None], reason)
    if kind == "leave_one_out":
        return Plan(f"leave-one-out{grouping}", groups, groups[None], reason)
    if kind.startswith("holdout"):
        plan = _holdout(groups, grouping, settings, rng)
    else:
        folds = np.array([group_k_fold(groups, settings.folds, rng) for _ in range(settings.repeats)])
        noun = f"folds{grouping}" if grouping else "random folds"
        plan = Plan(f"{folds.max() + 1} {noun}", groups, folds)
    if settings.repeats > 1:
        plan.name += f", repeated {settings.repeats} times"
    return replace(plan, reason=reason)


def _spacing_text(distances: Distances, area: str) -> str:
    return (
        f"The plots are {'clustered' if distances.is_clustered else 'spread out'}: the nearest plot is typically "
        f"{np.median(distances.between_plots):,.0f} m from a plot, and {np.median(distances.from_cells):,.0f} m "
        f"from a point of {area}."
    )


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


def _joined(groups: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Groups that keep together the plots that share either a group or a label."""
    others = np.unique(labels, return_inverse=True)[1] + groups.max() + 1
    links = coo_matrix((np.ones(len(groups)), (groups, others)), shape=(others.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][groups]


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
