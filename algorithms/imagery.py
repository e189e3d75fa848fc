"""Parameters of predictors from imagery and terrain.

With `extra`, they add to a model's candidate predictors, and lie under Advanced.
"""

from __future__ import annotations

from typing import Any

from ..common import choices, inputs
from ..processing_provider.outputs import RasterOut
from ..processing_provider.parameters import Choice, Group, Names, Number, Pairs, Switch, Text
from ..processing_provider.rasters import Raster

IMAGE = Raster("INPUT", "Image", "From Prepare imagery, or any stack of bands.", required=True)
BANDS = Names("BANDS", "Bands", "By name, role or number; by default all.")
HEIGHT_UNIT = Choice(
    "HEIGHT_UNIT",
    "Unit of the DEM's heights",
    "Outputs are in metres.",
    default=inputs.Sources.height_unit,
    options=choices.HEIGHT_UNITS,
    advanced=True,
)
SEASON = [
    Text(
        "SEASON_START",
        "Season's first day",
        "As month-day, such as 06-01. Scenes outside the season are left out.",
    ),
    Text("SEASON_END", "Season's last day", "As month-day, such as 09-15."),
]
_ANY_VALUE: dict[str, Any] = {"low": -1e12, "high": 1e12}


def looks(on_request: bool = False) -> RasterOut:
    return RasterOut(
        "LOOKS", "Clear looks", "How many passes saw each pixel free of cloud.", on_request=on_request
    )


def image_settings(advanced: bool = True) -> Group:
    return Group(
        "IMAGE_SETTINGS",
        inputs.ImageSettings,
        [
            Choice(
                "SENSOR",
                "Sensor",
                "Gives roles to bands that are numbered or unnamed.",
                options=choices.SENSORS,
                advanced=advanced,
            ),
            Choice(
                "LEVEL",
                "Processing level",
                "Decides the tasseled cap's coefficients.",
                options=choices.LEVELS,
                advanced=True,
            ),
            Pairs(
                "BAND_ROLES",
                "Band roles",
                "Which band, by name or number, is blue, green, red, rededge1, nir, swir1 and so on.",
                headers=("Role", "Band"),
                advanced=True,
            ),
            Number(
                "SCALE",
                "Scale",
                "Reflectance = stored value × scale + offset. Needed where the image holds whole numbers.",
                high=1000,
                decimals=8,
                advanced=advanced,
            ),
            Number("OFFSET", "Offset", "In reflectance, such as -0.1.", low=-10, high=10, advanced=advanced),
        ],
    )


def indices(extra: bool = False) -> Group:
    return Group(
        "SPECTRAL",
        inputs.Indices,
        [
            Choice(
                "INDICES",
                "Add indices" if extra else "Indices",
                "Published vegetation and visible-light indices.",
                options=choices.INDICES,
                several=True,
                advanced=extra,
            ),
            Names(
                "CATALOGUE",
                "Awesome Spectral Indices",
                "Short names from that catalogue, such as SAVI or NIRv.",
                advanced=extra,
            ),
            Text(
                "FORMULAS",
                "Own formulas",
                "One a line, such as: wet = (nir - swir2) / (nir + swir2). Use roles, band names, band1, band2 or indices.",
                multiline=True,
                advanced=extra,
            ),
            Number(
                "SOIL_SLOPE",
                "Slope of the soil line",
                "For PVI: nir = slope × red + offset on bare soil.",
                high=10,
                advanced=True,
            ),
            Number("SOIL_OFFSET", "Offset of the soil line", "For PVI.", low=-1, high=1, advanced=True),
            Pairs(
                "CONSTANTS",
                "Constants",
                "ndvi_soil and ndvi_full for FVC, the catalogue's constants, or your own.",
                headers=("Name", "Value"),
                advanced=True,
            ),
        ],
    )


def texture(extra: bool = False) -> Group:
    shift: dict[str, Any] = {
        "low": -choices.MAX_SHIFT,
        "high": choices.MAX_SHIFT,
        "whole": True,
        "advanced": True,
    }
    return Group(
        "TEXTURE",
        inputs.Texture,
        [
            Choice(
                "MEASURES",
                "Texture measures",
                "Computed for every band." if extra else "By default all eight.",
                options=choices.MEASURES,
                several=True,
                advanced=extra,
            ),
            Number(
                "WINDOW",
                "Texture window (pixels)",
                "It must be odd.",
                low=3,
                high=choices.MAX_WINDOW,
                whole=True,
                advanced=extra,
            ),
            Number(
                "LEVELS",
                "Grey levels",
                "Values are sorted into this many equal steps.",
                low=2,
                high=choices.MAX_LEVELS,
                whole=True,
                advanced=extra,
            ),
            Number("SHIFT_X", "Shift to the right", "Pixels between the two of a pair.", **shift),
            Number("SHIFT_Y", "Shift down", "Pixels between the two of a pair.", **shift),
            Switch("SYMMETRIC", "Count each pair both ways", "ENVI does not.", advanced=True),
            Switch(
                "ALL_DIRECTIONS",
                "Average four directions",
                "At the distance of the larger shift.",
                advanced=True,
            ),
            Number(
                "GREY_MIN",
                "Value of the lowest grey level",
                "By default each band's minimum, outliers aside.",
                advanced=True,
                **_ANY_VALUE,
            ),
            Number(
                "GREY_MAX",
                "Value at the top of the highest grey level",
                "By default each band's maximum, outliers aside.",
                advanced=True,
                **_ANY_VALUE,
            ),
        ],
    )


def components(extra: bool = False) -> Group:
    return Group(
        "PCA",
        inputs.Components,
        [
            Number(
                "COMPONENTS",
                "Principal components to keep",
                "Leave it unset to go by the share of variance.",
                low=1,
                high=2000,
                whole=True,
                advanced=extra,
            ),
            Number(
                "VARIANCE",
                "Or the variance to keep (%)",
                f"{inputs.KEPT_VARIANCE} if neither is set.",
                low=1,
                high=100,
                advanced=extra,
            ),
            Switch(
                "OF_TEXTURES",
                "Components of the bands' textures",
                "In place of the bands themselves.",
                advanced=extra,
            ),
            Choice(
                "SCALING",
                "Standardise before the components",
                "Needed where inputs differ in unit.",
                options=choices.SCALINGS,
                advanced=True,
            ),
        ],
    )
