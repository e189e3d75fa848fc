"""A predictor is a name, a group and a recipe. Recipes are plain data, and are stored in models."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from ...common.errors import InputError

MAX_PREDICTORS = 2000
_ASPECT = re.compile(r"(?i)(?:(?:dem|dtm|srtm|terrain)[_ ])?(?:aspect|坡向)(?:[_ ](?:[0-9]+m?|deg|degrees))*")


@dataclass(frozen=True)
class Predictor:
    name: str
    group: str
    kind: (
        str  # "band" or "field", found by name; "column" is either, if the user has one; others are computed
    )
    is_classes: bool = False
    recipe: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        kinds = [str, str, str, bool, dict]
        if not all(isinstance(value, kind) for value, kind in zip(vars(self).values(), kinds)):
            raise TypeError("a predictor is malformed")

    @classmethod
    def of(cls, inputs: Sequence[Predictor], name: str, group: str, kind: str, **recipe: Any) -> Predictor:
        """One that is computed from others."""
        return cls(name, group, kind, recipe={**recipe, "inputs": [asdict(item) for item in inputs]})

    @property
    def inputs(self) -> list[Predictor]:
        return [Predictor(**entry) for entry in self.recipe.get("inputs", [])]

    @property
    def is_angle(self) -> bool:
        return not self.is_classes and bool(_ASPECT.fullmatch(self.name))


@dataclass(frozen=True)
class Recipes:
    predictors: list[Predictor]
    cell_size: float | None  # metres

    def __post_init__(self) -> None:
        if len(self.predictors) > MAX_PREDICTORS:
            raise InputError(
                f"There are {len(self.predictors):,} predictors; the limit is {MAX_PREDICTORS:,}."
            )
        if len(set(self.names)) < len(self.names) or not (self.cell_size is None or 0 < self.cell_size < 1e6):
            raise ValueError("predictor names repeat, or the cell size is impossible")

    @property
    def names(self) -> list[str]:
        return [predictor.name for predictor in self.predictors]
