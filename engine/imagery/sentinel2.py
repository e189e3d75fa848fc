"""Sentinel-2 at Levels 1C and 2A, of any processing baseline."""

from __future__ import annotations

import posixpath
import re
from typing import Any

import numpy as np
import pandas as pd

from ..geo import shapes
from ..raster.polygons import Polygons
from ..tables.table import Table
from . import quality
from .product import Acquisition, Files, Obscured, Product, ProductBand, read_xml, utc_time
from .roles import NUMBERED, UNFIT_ROLES
from .scene import Flags

_CLOUD_MASKS = 2  # MSK_CLASSI has a band each for opaque cloud and cirrus, and then one for snow


def _text(root: Any, *tags: str) -> str:
    """Of the first of these tags that the document has: baselines differ in their names."""
    for tag in tags:
        if text := root.findtext(f".//{tag}"):
            return text
    raise KeyError(tags[0])


def read_sentinel2(path: str, files: Files, mask_snow: bool) -> Product:
    root = read_xml(path)
    is_surface = _text(root, "PRODUCT_TYPE").startswith("S2MSI2A")
    tags = ("BOA_QUANTIFICATION_VALUE", "L2A_BOA_QUANTIFICATION_VALUE", "QUANTIFICATION_VALUE")
    scale = 1 / float(_text(root, *tags))
    numbers = {
        item.attrib["bandId"]: item.attrib["physicalBand"][1:].lower()
        for item in root.iter("Spectral_Information")
    }
    # Reprocessed old scenes carry the offset too, so the date says nothing.
    offsets = {
        numbers[item.attrib["band_id"]]: float(item.text or "")
        for item in root.iter("BOA_ADD_OFFSET" if is_surface else "RADIO_ADD_OFFSET")
    }
    stems = [posixpath.basename(item.text or "") for item in root.iter() if item.tag.startswith("IMAGE_FILE")]

    def finest(band: str) -> str | None:
        matching = sorted(stem for stem in stems if re.search(f"_{band}(_[0-9]+m)?$", stem))
        return next(filter(None, (files.named(f"{stem}.jp2", f"{stem}.tif") for stem in matching)), None)

    bands = {
        role: ProductBand(file, scale, (offsets[number] if offsets else 0) * scale)
        for number, role in NUMBERED["sentinel2"].items()
        if role not in UNFIT_ROLES and (file := finest(f"B{number.upper():0>2}"))
    }
    sun = None
    if tile := files.named("MTD_TL.xml"):
        angles = read_xml(tile)
        sun = (
            float(_text(angles, "Mean_Sun_Angle/ZENITH_ANGLE")),
            float(_text(angles, "Mean_Sun_Angle/AZIMUTH_ANGLE")),
        )
    classes = Flags(file) if (file := finest("SCL")) else None
    acquisition = Acquisition(
        root.findtext(".//SPACECRAFT_NAME", ""),
        utc_time(_text(root, "PRODUCT_START_TIME")),
        (root.findtext(".//PROCESSING_BASELINE", ""), root.findtext(".//GENERATION_TIME", "")),
    )
    return Product(
        name=_text(root, "PRODUCT_URI", "PRODUCT_URI_2A").replace(".SAFE", ""),
        sensor="sentinel2",
        level="surface" if is_surface else "toa",
        acquisition=acquisition,
        bands=bands,
        sun=sun,
        obscured=_obscured(files, classes, mask_snow),
        unseen=classes.where(quality.no_scene_class) if classes else None,
    )


def _obscured(files: Files, classes: Flags | None, mask_snow: bool) -> Obscured | None:
    """From the best mask that the product has."""
    if classes:
        return classes.where(lambda codes: quality.scene_classes(codes, mask_snow))
    if masks := files.named("MSK_CLASSI_B00.jp2"):
        count = _CLOUD_MASKS + 1 if mask_snow else _CLOUD_MASKS
        return Flags(masks).where(lambda bands: bands[:count] > 0)
    if outlines := files.named("MSK_CLOUDS_B00.gml"):
        return _cloud_outlines(outlines)
    return None


def _cloud_outlines(path: str) -> Obscured:
    """Read here because OGR's GML driver writes a file beside the product and may fetch schemas."""
    root = read_xml(path)
    clouds = [
        [
            np.array((ring.text or "").split(), float).reshape(-1, int(ring.get("srsDimension", 2)))[:, :2]
            for ring in polygon.findall(".//{*}posList")
        ]
        for polygon in root.findall(".//{*}Polygon")
    ]
    if not clouds:
        return lambda grid, window: np.zeros(window.shape, bool)
    crs = "EPSG:" + root.findall(".//*[@srsName]")[0].attrib["srsName"].rpartition(":")[2]
    blobs = np.array([bytes(shapes.polygon_of([rings]).ExportToWkb()) for rings in clouds], object)
    polygons = Polygons(Table("clouds", pd.DataFrame(index=range(len(clouds))), blobs, crs), crs)
    return lambda grid, window: polygons.burn(grid, window) >= 0
