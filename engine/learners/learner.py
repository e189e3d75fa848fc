"""What a learner's file declares, under the name `LEARNER`.

The file is also imported to load a model. So it imports scikit-learn or torch only inside its `fit`.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from .arrays import Part, Regressor
from .cases import Cases

PIGEON_SEARCH = "pigeon-inspired"


@dataclass(frozen=True)
class NoSettings:
    pass


@dataclass(frozen=True)
class Learner:
    fit: Callable[[Cases, Any], Regressor]  # is given an instance of `settings`
    regressor: type[Regressor]  # what `fit` returns
    # A frozen dataclass with the defaults. A field named as in `common.inputs.Tuning` gets the user's value.
    settings: type = NoSettings
    search_space: Mapping[str, Sequence[float]] = field(default_factory=dict)  # each in rising order
    default_search: str = "none"  # or "grid", or PIGEON_SEARCH
    max_search_plots: int = 10_000
    # Factors for those parts of the search space that are relative to the data.
    search_scales: Callable[[Cases, Any], Mapping[str, float]] | None = None
    # Cheaper settings, for the fits that only judge the learner.
    trial_settings: Callable[[Any], Any] | None = None
    # For several attributes at once, in much less time than one by one: a regressor for each.
    fit_together: Callable[[Cases, Any], Sequence[Regressor]] | None = None
    title: str = ""  # only for a member of the ensemble that is no METHOD

    @property
    def setting_names(self) -> list[str]:
        return [item.name for item in fields(self.settings)]


def for_one(fit_together: Callable[[Cases, Any], Sequence[Part]]) -> Callable[[Cases, Any], Part]:
    """The `fit` of a learner that has a `fit_together`."""
    return lambda cases, settings: fit_together(cases.as_several(), settings)[0]


def ignore_convergence_warnings() -> None:
    """A fit that stops early is still judged by validation."""
    from sklearn.exceptions import ConvergenceWarning

    warnings.filterwarnings("ignore", category=ConvergenceWarning)
