"""Each method's defaults and the settings that a search tries; and the published studies' settings."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, TypeVar

from ...common.inputs import Training, Tuning
from . import forests, smooth
from .cases import Cases
from .gaussian_process import gaussian_process
from .learner import Learner
from .least_squares import linear

Settings = TypeVar("Settings")


@dataclass(frozen=True)
class Method:
    build: Callable[[Cases, Tuning], Learner]
    defaults: Mapping[str, Any] = field(default_factory=dict)
    space: Mapping[str, Sequence[float]] = field(default_factory=dict)  # gamma is a multiple of the usual one
    needs_search: bool = False
    is_forest: bool = False  # a fifth of its trees is enough to judge it


def _recurrent(cases: Cases, tuning: Tuning, is_full: bool) -> Learner:
    from .kernels.recurrent_torch import recurrent  # torch is optional

    return recurrent(cases, tuning, is_full)


_LSTM = {"neurons": 32, "learning_rate": 0.01, "steps": 450}
_LSTM_SPACE: dict[str, list[float]] = {"neurons": [16, 48], "learning_rate": [0.003, 0.01]}
_FOREST_SPACE: dict[str, list[float]] = {"min_leaf": [1, 3, 5, 10, 20], "split_share": [0.15, 1 / 3, 0.7]}
METHODS = {
    "linear": Method(linear),
    "decision_tree": Method(
        forests.decision_tree, {"min_leaf": 10}, {"min_leaf": [2, 5, 10, 20, 40, 80]}, True
    ),
    "random_forest": Method(
        forests.random_forest,
        {"trees": 500, "min_leaf": 5, "split_share": 1 / 3},
        _FOREST_SPACE,
        is_forest=True,
    ),
    "extra_trees": Method(
        forests.extra_trees, {"trees": 300, "min_leaf": 2, "split_share": 0.4}, _FOREST_SPACE, is_forest=True
    ),
    "gradient_boosting": Method(
        forests.gradient_boosting,
        {"trees": 200, "max_depth": 4, "min_leaf": 5, "split_share": 1 / 3},
        {"learning_rate": [0.01, 0.025, 0.06], "max_depth": [2, 4, 6]},
    ),
    "knn": Method(smooth.knn, {"neighbours": 7}, {"neighbours": [1, 3, 5, 8, 12, 20, 30, 50]}, True),
    "svr": Method(
        smooth.svr,
        {"cost": 1.0, "epsilon": 0.2},
        {"cost": [0.3, 1, 4, 16], "epsilon": [0.1, 0.4], "gamma": [0.1, 0.4, 1.6]},
        True,
    ),
    "pio_svr": Method(
        smooth.svr,
        {"cost": 1.0, "epsilon": 0.1, "normalisation": "range"},
        {"cost": [0.1, 100.0], "epsilon": [0.001, 1.0]},
        True,
    ),
    "ann": Method(
        smooth.ann,
        {"hidden_layers": 2, "neurons": 50, "learning_rate": 0.01, "penalty": 5.0},
        {"penalty": [0.3, 1.5, 5.0, 15.0], "neurons": [15, 50]},
    ),
    "gaussian_process": Method(gaussian_process),
    "cnn_lstm_attention": Method(partial(_recurrent, is_full=True), _LSTM, _LSTM_SPACE),
    "lstm": Method(partial(_recurrent, is_full=False), _LSTM, _LSTM_SPACE),
    "log_linear": Method(smooth.log_linear, {"penalty": 0.15}),
}
ENSEMBLE = {"gaussian_process": {}, "extra_trees": {"trees": 150}, "log_linear": {}}

_SMALL_TREES = {"max_depth": 10, "max_leaves": 50, "min_leaf": 1, "split_share": 1.0}
_PRESETS: dict[str, dict[str, Any]] = {
    "none": {},
    "paper_000": {"fold_settings": {"validation": "holdout_80_10_10"}},
    "paper_001": {
        "training": {"kriging": "yes"},
        "screening": {"min_r": 0.4, "max_p": 0.05},
        "fold_settings": {"validation": "leave_one_out"},
        "random_forest": {"trees": 500, "split_share": 1.0, "min_split": 5, "min_leaf": 2, "max_depth": 8},
        "svr": {"cost": 150.0, "gamma": 0.001, "epsilon": 0.1},
        "ann": {"hidden_layers": 2, "neurons": 50, "learning_rate": 0.01},
    },
    "paper_002": {
        "decision_tree": _SMALL_TREES,
        "random_forest": {**_SMALL_TREES, "trees": 100, "min_split": 5, "min_leaf": 5},
        "extra_trees": {**_SMALL_TREES, "trees": 100},
    },
    "paper_004": {
        "screening": {"min_r": 0.6},
        "fold_settings": {"validation": "holdout"},
        "random_forest": {"trees": 500, "min_leaf": 20},
        "svr": {"cost": 0.3, "epsilon": 0.1, "normalisation": "range", "search": "none"},
    },
}


def filled(settings: Settings, values: Mapping[str, Any]) -> Settings:
    """With the values in those of its fields that are unset."""
    unset = [item.name for item in fields(settings) if getattr(settings, item.name) in (None, "auto")]  # type: ignore[arg-type]
    return replace(settings, **{name: values[name] for name in unset if name in values})  # type: ignore[type-var]


def with_preset(settings: Training) -> Training:
    preset = _PRESETS[settings.preset]
    has_own_folds = settings.fold_settings.fold_field or settings.fold_settings.cluster_field
    return replace(
        filled(settings, preset.get("training", {})),
        screening=filled(settings.screening, preset.get("screening", {})),
        fold_settings=filled(
            settings.fold_settings, {} if has_own_folds else preset.get("fold_settings", {})
        ),
        tuning=filled(settings.tuning, preset.get(settings.method, {})),
    )
