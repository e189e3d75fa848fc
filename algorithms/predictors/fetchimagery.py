from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingFeedback
from qgis.PyQt.QtCore import QStandardPaths

from ...common import fetch_inputs
from ...processing_provider.base import Algorithm
from ...processing_provider.outputs import FolderOut, RasterOut, TableOut
from ...processing_provider.parameters import Box, Choice, Folder, Group, Names, Number, Switch, Text
from ...processing_provider.proxy import qgis_proxy
from ...processing_provider.tables import Table
from .. import imagery, shared

_AREA = Group(
    "FETCH_AREA",
    fetch_inputs.FetchArea,
    [
        Table("PLOTS", "Plots", "Without an area or an extent, all the ground between them is fetched."),
        Table("AREA", "Area of interest", "Such as the stands. The ground at the plots is fetched too."),
        Box("EXTENT", "Extent", "In place of an area, or beside it.", advanced=True),
        Number(
            "MARGIN", "Margin (m)", "Around the plots and the area.", high=100_000, decimals=0, advanced=True
        ),
        *shared.coordinates("PLOTS"),
    ],
)
_DATES = Group(
    "DATES",
    fetch_inputs.FetchDates,
    [
        Text(
            "START",
            "From (year or date)",
            "Such as 2024-06-01. A year alone stands for its summer, or in the tropics for all of it. By default the "
            "plots' year if they have a date field, and otherwise the last summer.",
        ),
        Text("END", "To (year or date)", "Such as 2024-08-31, or 2025 for two summers."),
        *(replace(parameter, advanced=True) for parameter in imagery.SEASON),
    ],
)
_CHOICE = Group(
    "CHOICE",
    fetch_inputs.SceneChoice,
    [
        Choice("COLLECTION", "Satellite", "Both as surface reflectance.", options=fetch_inputs.COLLECTIONS),
        Names("BANDS", "Bands", "Such as red, nir, swir1. By default all.", advanced=True),
        Switch("MASK_SNOW", "Mask snow too", "Cloud and shadow always are.", advanced=True),
        Number(
            "MAX_CLOUD",
            "Most cloud in a whole scene (%)",
            "By default each scene's mask decides, on your own ground.",
            high=100,
            decimals=0,
            advanced=True,
        ),
        Number(
            "ENOUGH_LOOKS",
            "Clear looks that are enough",
            "Where clearer passes give so many, cloudier ones are not fetched.",
            low=1,
            high=200,
            whole=True,
            advanced=True,
        ),
        Names("LEAVE_OUT", "Scenes to leave out", "By their names in the catalogue.", advanced=True),
    ],
)
_CONNECTION = Group(
    "CONNECTION",
    fetch_inputs.Connection,
    [
        Choice(
            "SERVICE",
            "Service",
            "Neither needs an account. Earth Search has no free Landsat and no radar.",
            options=fetch_inputs.SERVICES,
        ),
        Text(
            "CATALOGUE",
            "Address of another catalogue",
            "A STAC API that mirrors either service.",
            advanced=True,
        ),
        Text(
            "WORLDCOVER",
            "Address of WorldCover's tiles",
            "A web folder with those of 2021, for a catalogue that lacks them.",
            advanced=True,
        ),
        Number(
            "MAX_DOWNLOAD",
            "Largest download (GB)",
            "A larger one is refused before it starts.",
            low=0.001,
            high=200,
            decimals=3,
            advanced=True,
        ),
        Folder(
            "DOWNLOADS",
            "Folder for unfinished downloads",
            "A stopped run goes on from what is there. By default QGIS's cache folder.",
            advanced=True,
        ),
    ],
)
_OUTPUTS = Group(
    "OUTPUTS",
    fetch_inputs.FetchOutputs,
    [
        RasterOut(
            "IMAGE", "Image", "The median of the clear looks, as reflectance with named bands.", required=True
        ),
        RasterOut("DEM", "Elevation model", "Copernicus DEM GLO-30. Its heights include part of the canopy."),
        RasterOut("MASK", "Forest mask", "1 where ESA WorldCover has trees or mangroves, and 0 elsewhere."),
        imagery.looks(),
        RasterOut(
            "RADAR", "Radar", "The ALOS PALSAR mosaic of the nearest year: HH and HV in dB.", on_request=True
        ),
        FolderOut(
            "SERIES_FOLDER",
            "Folder for an image of each season",
            "From all the days between the two dates. They are for Map stock's images of several dates.",
            on_request=True,
        ),
    ],
)


class FetchImagery(Algorithm):
    """Downloads a cloud-free image, an elevation model and a forest mask for your plots or area, with no account.

    The outputs are ordinary files, ready for Map stock. The service is told only the dates and a box of at least 0.2°,
    never the plots. The log says how large the download is, and a stopped run goes on where it was.

    This was tested against recorded responses of both services, and not against the live ones.
    """

    title = "Fetch imagery"
    section = "Predictors"
    inputs = [
        _AREA,
        _DATES,
        _CHOICE,
        _CONNECTION,
        shared.ENCODING,
        _OUTPUTS,
        TableOut(
            "SCENES", "Scenes", "Each one's date and clear share, and why it was left out.", on_request=True
        ),
    ]
    figures = {
        "SCENE_COUNT": "Scenes in the image",
        "CLEAR_PERCENT": "Share of the ground that was seen (%)",
        "MEGABYTES": "Size of the download (MB)",
    }
    layer_lists = {"SERIES": "Images of the seasons"}

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        self._proxy = qgis_proxy()  # in the main thread, which may be asked for the master password
        return super().prepareAlgorithm(parameters, context, feedback)

    def execute(self, arguments: dict[str, Any], feedback: QgsProcessingFeedback) -> dict[str, Any]:
        connection = arguments["connection"]
        cache = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericCacheLocation))
        connection.proxy = self._proxy
        connection.downloads = connection.downloads or str(cache / "foreststock" / "downloads")
        return super().execute(arguments, feedback)
