"""The arguments of Fetch imagery."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .inputs import Extent, TableInput

COLLECTIONS = {"sentinel2": "Sentinel-2: 10 m, from 2017", "landsat": "Landsat: 30 m, from 1982"}
SERVICES = {"planetary_computer": "Microsoft Planetary Computer", "earth_search": "Earth Search"}


@dataclass
class FetchArea:
    plots: TableInput | None = None
    x_field: str = ""
    y_field: str = ""
    plots_crs: str = ""
    area: TableInput | None = None
    extent: Extent | None = None
    margin: float = 500.0  # metres


@dataclass
class FetchDates:
    start: str = ""
    end: str = ""
    season_start: str = ""
    season_end: str = ""


@dataclass
class SceneChoice:
    collection: str = "sentinel2"
    bands: list[str] = field(default_factory=list)
    mask_snow: bool = True
    max_cloud: float = 100.0  # per cent of a whole scene
    enough_looks: int = 20
    leave_out: list[str] = field(default_factory=list)


@dataclass
class Proxy:
    address: str = field(default="", repr=False)  # it may hold a password
    # How those addresses start that are reached directly, and those that are left to the system's proxy.
    direct: list[str] = field(default_factory=list)
    by_system: list[str] = field(default_factory=list)


@dataclass
class Connection:
    service: str = "planetary_computer"
    catalogue: str = ""
    worldcover: str = ""
    max_download: float = 5.0  # GB
    downloads: str = ""
    proxy: Proxy = field(default_factory=Proxy)


@dataclass
class FetchOutputs:
    image: str
    dem: str | None = None
    mask: str | None = None
    looks: str | None = None
    radar: str | None = None
    series_folder: str | None = None
