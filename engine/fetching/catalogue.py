"""Searches a STAC catalogue. It is told only a coarse box and the dates."""

from __future__ import annotations

import math
import warnings
from typing import Any
from urllib.parse import urlsplit

from pystac_client import ItemSearch
from pystac_client.stac_api_io import StacApiIO
from pystac_client.warnings import PystacClientWarning

from ...common.errors import InputError
from ...common.fetch_inputs import Connection
from .. import geo
from .items import Item
from .period import Span
from .web import Web, answer_of, host_of, origin_of

ADDRESSES = {
    "planetary_computer": "https://planetarycomputer.microsoft.com/api/stac/v1",
    "earth_search": "https://earth-search.aws.element84.com/v1",
}
# Our own choices.
_STEPS_PER_DEGREE = 5  # the box grows outwards to a fifth of a degree, which is 22 km from north to south
_PAGE_SIZE = 100
MAX_ITEMS = 3000  # of one search
_UNKNOWN_COLLECTION = (400, 404)  # what some servers answer to a search of one, where others find nothing

# It would warn that it was not shown the catalogue's front page.
warnings.filterwarnings("ignore", category=PystacClientWarning)


class _Refusal(InputError):
    def __init__(self, text: str, status: int) -> None:
        super().__init__(text)
        self.status = status


class _Requests(StacApiIO):
    """pystac-client turns the pages, and we fetch them."""

    def __init__(self, web: Web, address: str) -> None:
        super().__init__()
        self._web, self._address = web, address

    def request(self, href: str, method: Any = None, headers: Any = None, parameters: Any = None) -> str:
        if origin_of(href) != origin_of(self._address):  # a mirror's links may still name the original
            href = f"{self._address}/search?{urlsplit(href).query}"
        contents = {"json": parameters} if method == "POST" else {"params": parameters}
        response = self._web.request(
            "Asking the catalogue", method or "GET", href, headers=headers, **contents
        )
        if not response.ok:
            advice = "Check its address in CATALOGUE, or choose another SERVICE."
            raise _Refusal(f"The catalogue at {answer_of(response)}. {advice}", response.status_code)
        return response.content.decode("utf-8")


def coarse_box(bounds: geo.Bounds) -> list[float]:
    west, south, east, north = (degrees * _STEPS_PER_DEGREE for degrees in bounds)
    steps = math.floor(west), math.floor(south), math.ceil(east), math.ceil(north)
    return [step / _STEPS_PER_DEGREE for step in steps]


class Catalogue:
    def __init__(self, web: Web, connection: Connection, degrees: geo.Bounds) -> None:
        """`degrees` bound the ground that is wanted."""
        self.address = (connection.catalogue or ADDRESSES[connection.service]).rstrip("/")
        if not origin_of(self.address) or "?" in self.address:
            raise InputError(f"CATALOGUE must be a STAC API's address, such as {ADDRESSES['earth_search']}.")
        self.name = f"The catalogue at {host_of(self.address)}"
        self._requests, self._degrees = _Requests(web, self.address), degrees

    def search(self, collection: str, span: Span | None = None) -> list[Item]:
        """The items that touch the wanted ground. All else is judged here, since servers differ in what they filter."""
        search = ItemSearch(
            f"{self.address}/search",
            stac_io=self._requests,
            collections=[collection],
            bbox=coarse_box(self._degrees),
            datetime=f"{span.first}T00:00:00Z/{span.last}T23:59:59Z" if span else None,
            limit=_PAGE_SIZE,
            max_items=MAX_ITEMS + 1,
        )
        try:
            items = [Item.of(found, collection) for found in search.items_as_dicts()]
        except _Refusal as refusal:
            if refusal.status in _UNKNOWN_COLLECTION and self._answers("") and not self.has(collection):
                return []
            raise
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{self.name} did not answer with STAC items ({type(error).__name__}). Check its address in "
                "CATALOGUE, and whether the network wants a login first."
            ) from None
        if len(items) > MAX_ITEMS:
            raise InputError(
                f"{self.name} has over {MAX_ITEMS:,} such scenes. Choose fewer dates or less ground."
            )
        return list({item.name: item for item in items if item.touches(self._degrees)}.values())

    def has(self, *collections: str) -> bool:
        return any(self._answers(f"/collections/{collection}") for collection in collections)

    def _answers(self, path: str) -> bool:
        try:
            self._requests.request(self.address + path)
        except _Refusal:
            return False
        return True
