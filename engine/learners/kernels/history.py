"""How a network's training went."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Arrays, require_array


@dataclass(eq=False)
class LossHistory(Arrays):
    steps: np.ndarray
    training_loss: np.ndarray
    stopping_loss: np.ndarray  # on the cases that were held out for early stopping

    def check(self, features: int) -> None:
        require_array(self.steps, np.float64, None)
        require_array(self.training_loss, np.float64, len(self.steps))
        require_array(self.stopping_loss, np.float64, len(self.steps))
