"""Parameters of point clouds."""

from __future__ import annotations

from functools import partial

from ..common import choices, cloud_inputs
from ..processing_provider.clouds import CloudLayers
from ..processing_provider.parameters import Choice, Crs, Files, Group, Number, Parameter, Switch, Text

CLOUD_FILES = "LAZ (*.laz);;LAS (*.las)"
_setting = partial(Number, advanced=True, decimals=2)

_DENSIFICATION = Group(
    "DENSIFICATION",
    cloud_inputs.Densification,
    [
        _setting(
            "SEED_CELL",
            "Ground: seed cell (m)",
            "Wider than the largest roof or closed crown.",
            low=2,
            high=100,
        ),
        _setting("MAX_ANGLE", "Ground: maximum angle (°)", "Raise it for rugged ground.", low=1, high=45),
        _setting(
            "MAX_DISTANCE",
            "Ground: maximum distance (m)",
            "From a point to the TIN under it.",
            low=0.05,
            high=10,
        ),
    ],
)
_Z_VALUES = Choice(
    "Z_VALUES",
    "LiDAR: what Z is",
    "Elevations are turned into heights above the ground.",
    options=choices.Z_VALUES,
    advanced=True,
)


def clouds(is_ground: bool = False) -> Group:
    """With `is_ground`, for the algorithm that classifies the ground."""
    members: list[Parameter | Group] = [
        Files(
            "POINT_CLOUDS", "LiDAR files or folders", "LAS, LAZ, COPC or VPC; tiles are treated as one cloud."
        ),
        CloudLayers("POINT_CLOUD_LAYERS", "LiDAR layers", "Point clouds that are loaded in QGIS."),
        Crs("CLOUD_CRS", "LiDAR: CRS", "For files that have none, or a wrong one.", advanced=True),
        Choice(
            "Z_UNIT", "LiDAR: unit of Z", "Results are in metres.", options=choices.Z_UNITS, advanced=True
        ),
        Text(
            "CLASSES",
            "LiDAR: classes of vegetation",
            "Such as 1, 3-5. By default 3 to 5, and unclassified points where a file's trees are among them.",
            advanced=True,
        ),
        Switch(
            "RECLASSIFY",
            "LiDAR: find the ground anew",
            "By default, ground classes in the files are used.",
            advanced=not is_ground,
        ),
    ]
    return Group("CLOUDS", cloud_inputs.Clouds, [*members, _DENSIFICATION if is_ground else _Z_VALUES])


def metrics(is_extra: bool) -> Group:
    """With `is_extra`, they add to a model's candidate predictors, and lie under Advanced."""
    switch = partial(Switch, advanced=is_extra)
    height = partial(Number, high=100, decimals=2, advanced=is_extra)
    members: list[Parameter] = [
        height("MIN_HEIGHT", "LiDAR: height cut-off (m)", "Lower returns count only towards cover."),
        height("COVER_HEIGHT", "LiDAR: cover height (m)", "Cover is the percentage of returns above it."),
        switch(
            "INTENSITY", "LiDAR: add intensity metrics", "They differ between flights.", default=not is_extra
        ),
        switch(
            "TREE_METRICS", "LiDAR: add tree metrics", "Mean height, mean crown width and trees per hectare."
        ),
    ]
    if is_extra:
        members.append(
            switch("ALL_HEIGHTS", "LiDAR: add all height metrics", "The automatic set takes 9 of the 38.")
        )
        canopy_help = "The automatic set has them anyway."
    else:
        members.append(switch("PULSE_DENSITY", "LiDAR: add pulse density", "First returns per m²."))
        canopy_help = "A model that was trained on a cloud needs them to map from this raster."
    members.append(
        switch(
            "CANOPY_METRICS",
            "LiDAR: add canopy metrics",
            f"The canopy's mean height, roughness and peaks. {canopy_help}",
        )
    )
    return Group("METRICS", cloud_inputs.Metrics, members)
