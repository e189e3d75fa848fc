"""Long short-term memory (Hochreiter and Schmidhuber 1997), with a linear output from its last state."""

from __future__ import annotations

from dataclasses import dataclass

from .cases import Cases
from .kernels.recurrent import Recurrent
from .learner import Learner


@dataclass(frozen=True)
class Settings:
    neurons: int = 32
    learning_rate: float = 0.01
    steps: int = 450


def fit(cases: Cases, settings: Settings) -> Recurrent:
    from .recurrent_training import fit_recurrent

    return fit_recurrent(cases, settings, has_attention=False)


LEARNER = Learner(fit, Recurrent, Settings, {"neurons": [16, 48], "learning_rate": [0.003, 0.01]})
