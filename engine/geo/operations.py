"""Which coordinate operation joins two CRSs. QGIS chooses it, so that everything lies where QGIS draws it.

GDAL would choose one for each point, and knows neither the project's choices nor the profile's grids. Its choice
serves only where the engine runs without QGIS.
"""

from __future__ import annotations

import itertools
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, Optional, TypedDict

from ...common.errors import InputError
from ...common.wire import Operation
from ..runtime import feedback
from .bindings import osr
from .crs import crs_name, same_crs, spatial_reference

Ask = Callable[[str, str], list[Operation]]  # the operations that lead from one CRS to another, in order

_OWN_FOLDERS = osr.GetPROJSearchPaths() or []
_WHERE_TO_CHOOSE = "Project → Properties → Transformations"


class _Route(TypedDict):
    source: str
    target: str
    operations: list[Operation]


class _Snapshot(TypedDict):
    grid_folders: list[str]
    routes: list[_Route]


Operations = Optional[_Snapshot]  # lists, dictionaries and text; None without QGIS


class _ThreadCache(threading.local):
    """OSR objects must not be shared between threads."""

    def __init__(self) -> None:
        self.transformations: dict[tuple[str, bool], Any] = {}


class _Choices:
    """Those of one job. Only the job knows its files' CRSs, so QGIS is asked as they turn up."""

    def __init__(self, grid_folders: Sequence[str], routes: Sequence[_Route], ask: Ask | None) -> None:
        self.grid_folders, self._ask = list(grid_folders), ask
        self.routes = {(route["source"], route["target"]): route["operations"] for route in routes}
        self.systems: set[str] = set()
        self.cache = _ThreadCache()
        self._lock = threading.Lock()
        self._told: set[frozenset[str]] = set()

    def route(self, source: str, target: str) -> list[Operation]:
        with self._lock:
            if (source, target) not in self.routes:
                self.routes[source, target] = (self._ask or self._equivalent)(source, target)
            return self.routes[source, target]

    def _equivalent(self, source: str, target: str) -> list[Operation]:
        for (start, end), operations in self.routes.items():
            if same_crs(start, source) and same_crs(end, target):
                return operations
        if _has_same_datum(source, target):
            return []
        raise InputError(
            f"QGIS's transformation from {crs_name(source)} to {crs_name(target)} is not known on this machine. "
            "Reproject the layers to one CRS, or leave SCHEDULER empty."
        )

    def tell_once(self, source: str, target: str) -> None:
        with self._lock:
            pair = frozenset((source, target))
            is_new = pair not in self._told
            self._told.add(pair)
        names = ", then ".join(operation["name"] for operation in self.route(source, target))
        if not (is_new and names) or _has_same_datum(source, target):
            return
        subject = "Between " + " and ".join(sorted(map(crs_name, pair)))
        if "ballpark geo" in names.lower():  # PROJ's word; a vertical one does not matter
            feedback.warn(
                f"{subject}, QGIS applies no datum shift, so the layers may lie tens of metres apart. "
                f"Install a grid or choose a transformation in {_WHERE_TO_CHOOSE}."
            )
        else:
            feedback.info(f"{subject}, coordinates are converted as in QGIS, by {names}.")


_current: ContextVar[_Choices | None] = ContextVar("operations", default=None)


def _has_same_datum(first: str, second: str) -> bool:
    return bool(spatial_reference(first).IsSameGeogCS(spatial_reference(second)))


@contextmanager
def _in_force(choices: _Choices | None) -> Iterator[None]:
    # PROJ has one search path for the whole process. Ours comes first: QGIS's proj.db may not suit our PROJ.
    folders = list(dict.fromkeys([*_OWN_FOLDERS, *(choices.grid_folders if choices else [])]))
    if choices and folders != osr.GetPROJSearchPaths():
        osr.SetPROJSearchPaths(folders)
    token = _current.set(choices)
    try:
        yield
    finally:
        _current.reset(token)


def asking_for_operations(ask: Ask, grid_folders: Sequence[str]) -> AbstractContextManager[None]:
    """For a job that QGIS is waiting on."""
    return _in_force(_Choices(grid_folders, [], ask))


def using_operations(operations: Operations) -> AbstractContextManager[None]:
    """Puts what `operations_in_force` gave into force, such as in another process."""
    return _in_force(_Choices(operations["grid_folders"], operations["routes"], None) if operations else None)


def operations_in_force() -> Operations:
    """Between every two CRSs that the job has expected or given to `transform`: ask once its grid is laid out."""
    choices = _current.get()
    if choices is None:
        return None
    for source, target in itertools.permutations(sorted(choices.systems), 2):
        if not same_crs(source, target):
            choices.route(source, target)
    routes = [
        _Route(source=source, target=target, operations=operations)
        for (source, target), operations in sorted(choices.routes.items())
    ]
    return _Snapshot(grid_folders=choices.grid_folders, routes=routes)


def expect_crs(crs: str) -> None:
    """For one that is first converted in a tile, which may be computed where QGIS cannot be asked."""
    if choices := _current.get():
        choices.systems.add(crs)


def route(source: str, target: str) -> list[Operation]:
    """Empty where the CRSs are the same, or the choice is left to GDAL."""
    choices = _current.get()
    if choices is None:
        return []
    choices.systems.update((source, target))
    if same_crs(source, target):
        return []
    choices.tell_once(source, target)
    return choices.route(source, target)


def transformation_by(operation: Operation) -> Any:
    """Of an operation from `route`. GDAL is given no CRSs, since QGIS's pipelines take x before y in all."""
    choices = _current.get()
    known = choices.cache.transformations if choices else {}
    key = operation["pipeline"], operation["is_reversed"]
    if key not in known:
        options = osr.CoordinateTransformationOptions()
        options.SetOperation(*key)
        try:
            made = osr.CreateCoordinateTransformation(None, None, options)
        except RuntimeError as error:
            raise unusable(operation, str(error)) from error
        if made is None:
            raise unusable(operation, "PROJ cannot set it up")
        known[key] = made
    return known[key]


def grids_of(operation: Operation) -> list[str]:
    return re.findall(r'(?:grids|file)=("[^"]*"|\S+)', operation["pipeline"])


def unusable(operation: Operation, reason: str) -> InputError:
    subject = f"QGIS's transformation from {operation['source']} to {operation['target']}"
    if not (grids := grids_of(operation)):
        return InputError(f"{subject} cannot be used ({reason}). Choose another in {_WHERE_TO_CHOOSE}.")
    if osr.GetPROJEnableNetwork():
        cause = "is not installed and cannot be fetched over the network. Check the connection, set PROJ_NETWORK=OFF,"
    else:
        cause = "is not installed or is damaged. Choose another transformation in " + _WHERE_TO_CHOOSE + ","
    return InputError(
        f"{subject} needs the grid {', '.join(grids)}, which {cause} or put the grid in the folder “proj” "
        "of the QGIS profile."
    )
