"""A fitted learner is a few plain arrays and a way to predict from them."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import ClassVar

import numpy as np


def require(condition: object, problem: str) -> None:
    """For what is read from a model file, which may be damaged or made by anyone."""
    if not condition:
        raise ValueError(problem)


def require_array(array: np.ndarray, kind: type, *shape: int | None) -> None:
    fits = array.ndim == len(shape) and all(want in (None, got) for want, got in zip(shape, array.shape))
    require(
        array.dtype == kind and fits and np.isfinite(array).all(),
        "an array has the wrong type, shape or values",
    )


@dataclass(eq=False)
class Arrays:
    """A part of a model whose fields are all arrays."""

    def check(self, features: int) -> None:
        """Raises ValueError unless it is safe to use with that many features: kernels check no bounds."""
        raise NotImplementedError

    def arrays(self) -> dict[str, np.ndarray]:
        return {item.name: getattr(self, item.name) for item in fields(self)}


@dataclass(eq=False)
class Learner(Arrays):
    kind: ClassVar[str]

    def predict(self, features: np.ndarray) -> np.ndarray:
        """For features shaped (feature, case), all finite. Called from several threads."""
        raise NotImplementedError
