"""Where predictors came from, so that a report can say so long after. It changes no estimate.

Files are named without their folders. See docs/model-format.md.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from ...common.inputs import MapArea, RasterInput, TableInput
from .. import geo
from ..raster.geotiff import CREDIT_TAG, ORIGIN_TAG
from ..raster.opening import open_dataset
from ..raster.reader import Raster
from .conditions import date_span

IMAGE, SERIES, DEM, RASTER, POLYGONS, CLOUD = "image", "series", "dem", "raster", "polygons", "cloud"
POINT, CIRCLE, POLYGON = "point", "circle", "polygon"


@dataclass(frozen=True)
class SourceRecord:
    """Sensors and pixel sizes are in the predictors' conditions."""

    role: str
    name: str  # of the layer
    files: list[str]
    settings: str = ""  # those that no recipe holds, in words
    date: str = ""  # as in the conditions, which have only one that the file records
    is_before: bool = False  # one of the earlier sources
    credit: str = ""  # as its licence asks

    def __post_init__(self) -> None:
        """It may come from a damaged file."""
        if self.date != date_span([self.date]):
            raise TypeError("a source's date is malformed")

    @classmethod
    def of_raster(cls, role: str, raster: Raster, date: str = "") -> SourceRecord:
        origin, credit = (raster.metadata.get(tag, "") for tag in (ORIGIN_TAG, CREDIT_TAG))
        return cls(role, raster.name, [file_name(raster.path)], origin, date, credit=credit)


@dataclass(frozen=True)
class LeftOut:
    reason: str
    rows: list[str]  # their names


@dataclass(frozen=True)
class ExtractedPlots:
    """The plots as Extract predictors got them. Its table has only those that it kept."""

    name: str
    rows: int
    left_out: list[LeftOut]

    @property
    def kept(self) -> int:
        return self.rows - sum(len(group.rows) for group in self.left_out)


@dataclass(frozen=True)
class Provenance:
    """What is empty or 0 is not recorded."""

    sources: list[SourceRecord] = field(default_factory=list)
    footprint: str = ""  # the shape that all plots had
    inward_buffer: float = 0.0  # metres
    min_observed: float = 0.0  # per cent
    limits: list[str] = field(default_factory=list)  # of the ground to be mapped, in words
    extracted: list[ExtractedPlots] = field(default_factory=list)  # at most one
    methods: list[str] = field(default_factory=list)  # in a model: the paragraphs of its report

    @classmethod
    def from_data(cls, data: Any) -> Provenance:
        """Raises TypeError for what is malformed, since a file may come from anyone."""
        return _checked(cls, data)

    def of_role(self, role: str, is_before: bool = False) -> list[SourceRecord]:
        return [source for source in self.sources if (source.role, source.is_before) == (role, is_before)]


def file_name(path: str) -> str:
    """Also without a web address's query, which may hold a key."""
    return Path(path.partition("?")[0] if "://" in path else path).name


def layer_name(layer: TableInput | RasterInput) -> str:
    return layer.name or file_name(layer.path)


def limits_in_words(settings: MapArea) -> list[str]:
    classes = (
        f"{'class' if len(settings.mask_classes) == 1 else 'classes'} {', '.join(settings.mask_classes)} of"
    )
    layers = {
        "the area of interest": settings.area,
        "the forest polygons": settings.mask_polygons,
        classes if settings.mask_classes else "the forest mask": settings.mask_raster,
    }
    limits = [f"{words} “{layer_name(layer)}”" for words, layer in layers.items() if layer]
    if settings.mask_raster and (credit := open_dataset(settings.mask_raster).GetMetadataItem(CREDIT_TAG)):
        limits[-1] += f" ({credit})"
    if extent := settings.extent:
        west, south, east, north = (f"{value:.8g}" for value in extent.bounds)
        crs = f" ({geo.crs_name(extent.crs)})" if extent.crs else ""
        limits.append(f"x from {west} to {east} and y from {south} to {north}{crs}")
    return limits


def _checked(kind: Any, data: Any) -> Any:
    """From JSON's values to the annotated type."""
    if get_origin(kind) is list and isinstance(data, list):
        return [_checked(get_args(kind)[0], item) for item in data]
    if kind is type(data) or (kind is float and type(data) is int):
        return data
    if isinstance(data, dict) and (types := get_type_hints(kind)):
        return kind(**{name: _checked(own, data[name]) for name, own in types.items() if name in data})
    raise TypeError("the provenance is malformed")
