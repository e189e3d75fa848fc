"""A predictor is a name, a group and a recipe. Recipes are plain data, and are stored in models."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ...common.errors import InputError
from .. import staging

MOST_PREDICTORS = 2000
_FORMAT = 1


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


@dataclass(frozen=True)
class Recipes:
    predictors: list[Predictor]
    cell_size: float | None  # metres

    def __post_init__(self) -> None:
        if len(self.predictors) > MOST_PREDICTORS:
            raise InputError(
                f"There are {len(self.predictors):,} predictors; the limit is {MOST_PREDICTORS:,}."
            )
        if len(set(self.names)) < len(self.names) or not (self.cell_size is None or 0 < self.cell_size < 1e6):
            raise ValueError("predictor names repeat, or the cell size is impossible")

    @property
    def names(self) -> list[str]:
        return [predictor.name for predictor in self.predictors]

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Recipes:
        return cls([Predictor(**entry) for entry in data["predictors"]], data["cell_size"])

    def save(self, path: str) -> None:
        text = json.dumps({"format": _FORMAT, **asdict(self)}, indent=1, ensure_ascii=False)
        staging.stage(path).write_text(text, encoding="utf-8")

    @classmethod
    def load(cls, path: str) -> Recipes:
        staging.protect(path)
        try:
            data = json.loads(Path(path).read_bytes())
            if data["format"] > _FORMAT:
                raise InputError(f"“{path}” was written by a newer Forest Stock. Update the plugin.")
            return cls.from_data(data)
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"“{path}” is not a recipes file from Extract predictors ({error}).") from error
