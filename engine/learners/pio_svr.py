"""Support vector regression whose C and ε come from pigeon-inspired optimisation (Duan and Qiao 2014)."""

from __future__ import annotations

from dataclasses import dataclass

from . import svr
from .kernels.radial import Radial
from .learner import PIGEON_SEARCH, Learner


@dataclass(frozen=True)
class Settings(svr.Settings):
    epsilon: float = 0.1
    normalisation: str = "range"


LEARNER = Learner(
    svr.fit,
    Radial,
    Settings,
    {"cost": [0.1, 100.0], "epsilon": [0.001, 1.0]},  # the Sentinel-2 study's bounds
    default_search=PIGEON_SEARCH,
    max_search_plots=400,  # it makes far more fits than a grid search
)
