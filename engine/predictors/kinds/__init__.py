"""The kinds of predictor. Each is a module here with a `KIND`, and a name in `KINDS`."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ....common.inputs import Candidates
from ..catalogue import Catalogue
from ..recipe import Predictor
from ..request import Request
from ..source import Source

# Candidates are offered in this order.
KINDS = ["band", "index", "component", "texture", "terrain", "series", "lidar", "raster", "field"]


@dataclass(frozen=True)
class Step:
    """Work on a window of an image: from a plane for each of a recipe's inputs, to one for each of its predictors."""

    compute: Callable[..., Sequence[np.ndarray]]
    halo: int = 0  # pixels that it looks beyond a cell
    layers: int = 1  # planes that it holds


@dataclass(frozen=True)
class Kind:
    offer: Callable[[Catalogue, Candidates], list[Predictor]]  # the candidates, for the user's sources
    is_sound: Callable[[Predictor], bool]  # whether a recipe from a file is safe to compute
    can_give: Callable[[Request, Predictor], bool]  # whether the sources have what a predictor needs
    open: Callable[[Request, list[Predictor]], list[Source]]  # kinds that share this are opened together
    parameter: str = ""  # what the user gives to compute it from; none if it is read as it is stored
    # Of a kind that is computed from an image's bands, for predictors that differ only in their "measure".
    step: Callable[[list[Predictor]], Step] | None = None


@cache
def kind_of(name: str) -> Kind:
    return importlib.import_module(f".{name}", __name__).KIND
