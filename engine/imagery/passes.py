"""Scenes that a satellite took on one pass: neighbouring tiles, the halves of a split one, and reprocessed copies."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from typing import Protocol, TypeVar

from .. import geo
from .product import Acquisition

# Catalogues date a scene by its own sensing or by the start of its strip. The next orbit comes after 100 minutes.
_MAX_GAP = datetime.timedelta(minutes=45)


class Acquired(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def crs(self) -> str: ...

    @property
    def acquisition(self) -> Acquisition: ...


AnyScene = TypeVar("AnyScene", bound=Acquired)


def by_pass(scenes: Sequence[AnyScene], crs: str) -> list[list[AnyScene]]:
    """In order of time. Each pass has its best scenes first: those in this CRS, and then the latest processed."""
    passes: list[list[AnyScene]] = []
    latest: dict[str, list[AnyScene]] = {}  # each satellite's
    for scene in sorted(scenes, key=lambda scene: scene.acquisition.time):
        satellite, time = scene.acquisition.satellite, scene.acquisition.time
        if satellite not in latest or time - latest[satellite][0].acquisition.time > _MAX_GAP:
            latest[satellite] = []
            passes.append(latest[satellite])
        latest[satellite].append(scene)

    def merit(scene: AnyScene) -> tuple[bool, tuple[str, ...], str]:
        return geo.same_crs(scene.crs, crs), scene.acquisition.processing, scene.name

    return [sorted(own, key=merit, reverse=True) for own in passes]
