"""WorldCover's tiles in ESA's own store, for a catalogue that does not list them."""

from __future__ import annotations

import datetime
import itertools
import math

from ...common.errors import InputError
from .. import geo
from .items import Item
from .themes import FOREST
from .web import Web, answer_of, origin_of

ADDRESS = "https://esa-worldcover.s3.eu-central-1.amazonaws.com/v200/2021/map"
_YEAR, _TILE_DEGREES = 2021, 3
_NOT_FOUND = 404


def worldcover_tiles(web: Web, address: str, degrees: geo.Bounds) -> list[Item]:
    """Each is named after its south-western corner."""
    if not origin_of(address):
        raise InputError(f"WORLDCOVER must be a web address, such as {ADDRESS}.")
    west, south, east, north = (math.floor(edge / _TILE_DEGREES) * _TILE_DEGREES for edge in degrees)
    items = []
    for y, x in itertools.product(
        range(south, north + 1, _TILE_DEGREES), range(west, east + 1, _TILE_DEGREES)
    ):
        corner = f"{'N' if y >= 0 else 'S'}{abs(y):02}{'E' if x >= 0 else 'W'}{abs(x):03}"
        name = f"ESA_WorldCover_10m_{_YEAR}_v200_{corner}"
        href = f"{address.rstrip('/')}/{name}_Map.tif"
        response = web.request("Looking for WorldCover", "HEAD", href, allow_redirects=True)
        if response.ok:
            items.append(
                Item(
                    name, FOREST.collection, datetime.datetime(_YEAR, 1, 1), {}, {"map": {"href": href}}, None
                )
            )
        elif response.status_code != _NOT_FOUND:
            raise InputError(f"For WorldCover, {answer_of(response)}. Check its address, or do without MASK.")
    return items
