"""Finds and reads the products that the user points at."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from xml.etree.ElementTree import ParseError  # nosec B405 - it parses nothing

from ...common.errors import InputError, listing
from ..runtime import feedback
from .landsat import read_landsat
from .product import Product, find_metadata
from .season import Season
from .sentinel2 import read_sentinel2

# What reading damaged metadata may raise.
_METADATA_ERRORS = (
    ValueError,
    TypeError,
    AttributeError,
    LookupError,
    ArithmeticError,
    RuntimeError,
    StopIteration,
    ParseError,
)


def read_products(paths: Sequence[str], mask_snow: bool) -> list[Product]:
    """A product that is given twice counts once."""
    products = {}
    for metadata, files in (found for path in paths for found in find_metadata(path)):
        reader = read_sentinel2 if "MTD_" in posixpath.basename(metadata).upper() else read_landsat
        try:
            product = reader(metadata, files, mask_snow)
        except _METADATA_ERRORS as error:
            raise InputError(
                f"“{metadata}” is not intact Landsat or Sentinel-2 metadata ({type(error).__name__}: {error}). "
                "Choose the product's …_MTL.txt or MTD_MSIL….xml, or download it again."
            ) from error
        if not product.bands:
            raise InputError(
                f"None of the band files that “{metadata}” names is beside it. Use the whole product."
            )
        products[product.name, product.date] = product
    return list(products.values())


def in_season(products: list[Product], start: str, end: str) -> list[Product]:
    season, kept = Season.of(start, end), []
    for product in products:
        if season.holds(product.date):
            kept.append(product)
        else:
            feedback.info(f"“{product.name}” of {product.date} is outside the season, and is left out.")
    if not kept:
        raise InputError(
            f"No scene is in the season. Their dates are: {listing(item.date for item in products)}."
        )
    return kept
