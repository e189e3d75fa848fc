"""The parts of a fitted model are plain arrays, so that a model file holds no code."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, TypeVar, get_type_hints

import numpy as np

Part = TypeVar("Part", bound="Arrays")
Predictions = Callable[[np.ndarray], np.ndarray]  # from features to estimates shaped (regressor, case)


def require(condition: object, problem: str) -> None:
    """For what is read from a model file, which may be damaged or made by anyone."""
    if not condition:
        raise ValueError(problem)


def require_array(array: np.ndarray, kind: type, *shape: int | None) -> None:
    """None in the shape stands for any length."""
    fits = array.ndim == len(shape) and all(want in (None, got) for want, got in zip(shape, array.shape))
    require(
        array.dtype == kind and fits and np.isfinite(array).all(),
        "an array has the wrong type, shape or values",
    )


def into_folder(folder: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{folder}/{name}": array for name, array in arrays.items()}


def from_folder(folder: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    prefix = f"{folder}/"
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


@dataclass(eq=False)
class Arrays:
    """A part of a model. Each field is an array, or another such part, which is stored as a folder."""

    def check(self, features: int) -> None:
        """Raises ValueError unless it is safe to use with that many features: kernels check no bounds."""
        raise NotImplementedError

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = {}
        for item in fields(self):
            value = getattr(self, item.name)
            if isinstance(value, Arrays):
                arrays.update(into_folder(item.name, value.arrays()))
            else:
                arrays[item.name] = value
        return arrays

    @classmethod
    def from_arrays(cls: type[Part], arrays: Mapping[str, np.ndarray]) -> Part:
        """The reverse of `arrays`. It is not yet checked."""
        values: dict[str, Any] = {name: array for name, array in arrays.items() if "/" not in name}
        types = get_type_hints(cls)
        for item in fields(cls):
            if issubclass(types[item.name], Arrays):
                values[item.name] = types[item.name].from_arrays(from_folder(item.name, arrays))
        return cls(**values)


@dataclass(eq=False)
class Regressor(Arrays):
    """What a learner fits: arrays, and a way to predict from them."""

    kind: ClassVar[str]  # its name in a model file

    def predict(self, features: np.ndarray) -> np.ndarray:
        """For features shaped (feature, case). A case with NaN may get anything. Called from several threads."""
        raise NotImplementedError

    @classmethod
    def together(cls, regressors: Sequence[Any]) -> Predictions:
        """For several of this class. Those that were fitted together share most of the work."""
        return lambda features: np.array([regressor.predict(features) for regressor in regressors])


def are_equal(arrays: Sequence[np.ndarray]) -> bool:
    return all(np.array_equal(array, arrays[0]) for array in arrays[1:])
