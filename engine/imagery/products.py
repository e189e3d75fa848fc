"""Finds and reads the products that the user points at."""

from __future__ import annotations

import calendar
import posixpath
import re
from collections.abc import Sequence
from xml.etree.ElementTree import ParseError  # nosec B405 - it parses nothing

from ...common.errors import InputError, listing
from ..runtime import feedback
from .landsat import read_landsat
from .product import Product, find_metadata
from .sentinel2 import read_sentinel2

_LEAP_YEAR = 2000  # any that has 29 February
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


def _month_and_day(text: str, parameter: str) -> tuple[int, int]:
    if match := re.fullmatch(r"(\d\d?)-(\d\d?)", text):
        month, day = map(int, match.groups())
        if 1 <= month <= 12 and 1 <= day <= calendar.monthrange(_LEAP_YEAR, month)[1]:
            return month, day
    raise InputError(f"{parameter} is month-day, such as 06-15 for 15 June; “{text}” is not.")


def in_season(products: list[Product], start: str, end: str) -> list[Product]:
    """A season may span the new year."""
    first = _month_and_day(start or "01-01", "SEASON_START")
    last = _month_and_day(end or "12-31", "SEASON_END")
    spans_new_year = last < first
    kept = []
    for product in products:
        day = (product.date.month, product.date.day)
        is_in_season = (day >= first or day <= last) if spans_new_year else first <= day <= last
        if is_in_season:
            kept.append(product)
        else:
            feedback.info(f"“{product.name}” of {product.date} is outside the season, and is left out.")
    if not kept:
        raise InputError(
            f"No scene is in the season. Their dates are: {listing(item.date for item in products)}."
        )
    return kept
