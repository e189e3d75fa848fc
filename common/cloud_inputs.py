"""The arguments that concern point clouds, with their defaults."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Densification:
    seed_cell: float = 20.0
    max_angle: float = 16.0
    max_distance: float = 1.4


@dataclass
class Clouds:
    point_clouds: list[str] = field(default_factory=list)
    point_cloud_layers: list[tuple[str, str]] = field(default_factory=list)  # path and CRS
    cloud_crs: str = ""
    z_unit: str = "auto"
    z_values: str = "auto"
    classes: str = ""  # that count as vegetation; empty for the usual ones
    reclassify: bool = False
    remove_outliers: bool = False  # even where the files have their own ground
    densification: Densification = field(default_factory=Densification)


@dataclass
class Metrics:
    min_height: float = 2.0
    cover_height: float = 2.0
    intensity: bool | None = None
    tree_metrics: bool = False
    pulse_density: bool = False
    canopy_metrics: bool = False
    all_heights: bool = False  # even where a model's ready set takes only the main ones


@dataclass
class TreeSearch:
    min_tree_height: float = 2.0
    top_spacing: float = 0.7
    spacing_growth: float = 0.015
    resolution: float = 0.5
