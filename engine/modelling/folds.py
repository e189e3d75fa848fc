"""Which plots are held out when."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from ...common.errors import InputError
from ...common.inputs import FoldSettings
from ..kriging.space import flattened
from ..learners.folds import deal
from ..runtime import feedback
from ..tables.table import Table
from .knndm import Distances, hull_places
from .sample import Sample

NEVER = -1  # the fold of a plot that is only trained on
MAX_FITS = 2000
_MIN_TRAINING_PLOTS = 5
_NEEDS_COORDINATES = (
    "needs the plots' coordinates: give a layer with geometry, or X_FIELD, Y_FIELD and PLOTS_CRS."
)

Domain = Callable[[], np.ndarray]  # places spread over the area to be mapped


@dataclass
class Plan:
    name: str
    groups: np.ndarray
    rounds: np.ndarray  # each plot's fold, shaped (repeat, plot)
    reason: str = ""
    is_aside: np.ndarray | None = None  # the validation tenth of 80/10/10, shaped like `rounds`

    @property
    def splits(self) -> list[tuple[int, np.ndarray]]:
        """Each fit's repeat, and the plots that it is tested on."""
        return [
            (repeat, np.flatnonzero(folds == fold))
            for repeat, folds in enumerate(self.rounds)
            for fold in np.unique(folds[folds != NEVER])
        ]

    @property
    def is_test(self) -> np.ndarray:
        return (self.rounds != NEVER) & (True if self.is_aside is None else ~self.is_aside)


def require_coordinates(sample: Sample, purpose: str) -> None:
    if not sample.space:
        raise InputError(f"{purpose} {_NEEDS_COORDINATES}")


def plan_validation(
    sample: Sample, table: Table, settings: FoldSettings, seed: int, domain: Domain | None
) -> Plan:
    if settings.fold_field:
        plan = _given_folds(table.labels(settings.fold_field)[sample.rows], settings)
    else:
        plan = _choose(sample, table, settings, np.random.default_rng(seed), domain)
    tested = [len(test) for _, test in plan.splits]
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
    kind, groups, unit = settings.validation, sample.groups, ""
    reason = "" if sample.space else "The plots have no coordinates, so they are taken to be independent."
    if settings.cluster_field:
        groups = _joined(groups, table.labels(settings.cluster_field)[sample.rows])
        unit, reason = f" of whole groups of “{settings.cluster_field}”", ""
    elif kind == "grouped":
        raise InputError(
            "Grouped validation needs CLUSTER_FIELD: the field that says which plots belong together."
        )
    if kind in ("blocks", "knndm"):
        require_coordinates(sample, "Spatial validation")
    if kind == "blocks":
        size, blocks = _blocks(sample.places, settings)
        groups, unit = _joined(groups, blocks), f" of {size:,.0f} m blocks"
    elif kind == "knndm" or (kind == "auto" and sample.space and not unit):
        distances = Distances(sample.places, domain() if domain else hull_places(sample.places))
        reason = (
            f"The plots are {'clustered' if distances.is_clustered else 'spread out'}: the nearest plot is typically "
            f"{np.median(distances.between_plots):,.0f} m from a plot, and {np.median(distances.from_cells):,.0f} m "
            f"from a point of {'the map' if domain else 'the area that they span'}."
        )
        if distances.is_clustered:
            folds, clusters = distances.matching_folds(min(settings.folds, len(distances.between_plots)))
            reason += " There is one best split, so it is not repeated." * (settings.repeats > 1)
            return Plan(f"{len(set(folds))} spatial folds (kNNDM)", clusters, folds[None], reason)
    if kind == "leave_one_out":
        return Plan(f"leave-one-out{unit}", groups, groups[None], reason)
    repeats = range(settings.repeats)
    repeated = f", repeated {settings.repeats} times" * (settings.repeats > 1)
    if kind.startswith("holdout"):
        is_three = kind == "holdout_80_10_10"
        share = 20 if is_three else settings.test_share
        passed = np.array([_shuffled_shares(groups, rng) for _ in repeats])
        name = "an 80/10/10" if is_three else f"a {100 - share:g}:{share:g}"
        is_aside = (passed >= 10) & (passed < 20) if is_three else None
        return Plan(
            f"{name} hold-out{unit}{repeated}", groups, np.where(passed < share, 0, NEVER), reason, is_aside
        )
    rounds = np.array([deal(groups, settings.folds, rng) for _ in repeats])
    return Plan(
        f"{rounds.max() + 1} {'folds' + unit if unit else 'random folds'}{repeated}", groups, rounds, reason
    )


def _joined(groups: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Groups that keep together the plots that share either a group or a label."""
    others = np.unique(labels, return_inverse=True)[1] + groups.max() + 1
    links = coo_matrix((np.ones(len(groups)), (groups, others)), shape=(others.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][groups]


def _blocks(places: np.ndarray, settings: FoldSettings) -> tuple[float, np.ndarray]:
    flat = flattened(places)
    size = settings.block_size or float(f"{np.ptp(flat, axis=0).max() / max(5, settings.folds**0.5 * 2):.2g}")
    cells = (flat - flat.min(axis=0)) // size
    return size, np.unique(cells, axis=0, return_inverse=True)[1].ravel()


def _shuffled_shares(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With groups in random order, the percentage of plots that come before the middle of each plot's."""
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = rng.permutation(len(sizes))
    middles = np.empty(len(sizes))
    middles[order] = np.cumsum(sizes[order]) - sizes[order] / 2
    return 100 * middles[members] / len(groups)
