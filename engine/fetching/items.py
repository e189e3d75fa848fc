"""A catalogue's record of a scene or a tile. It comes from outside, so nothing in it is trusted to name a file."""

from __future__ import annotations

import datetime
import json
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from ...common.errors import InputError
from .. import geo
from ..geo import ogr, shapes
from ..imagery.product import utc_time
from .web import origin_of

_MAX_NAME = 120


@dataclass(frozen=True)
class Asset:
    href: str  # a web address
    collection: str
    name: str  # for messages
    fill: float  # what stands where nothing is downloaded, unless the file declares its own
    remedy: str = ""  # if it cannot be read


@dataclass(eq=False)
class Item:
    name: str
    collection: str
    time: datetime.datetime
    properties: dict[str, Any]
    assets: dict[str, dict[str, Any]]
    outline: dict[str, Any] | None  # GeoJSON

    @classmethod
    def of(cls, found: dict[str, Any], collection: str) -> Item:
        properties = dict(found["properties"])
        return cls(
            re.sub(r"[^\w.-]", "_", found["id"])[:_MAX_NAME],
            collection,
            utc_time(properties.get("datetime") or properties["start_datetime"]),
            properties,
            {key: dict(asset) for key, asset in found["assets"].items()},
            found.get("geometry"),
        )

    def text(self, key: str) -> str:
        return str(self.properties.get(key) or "")

    def touches(self, degrees: geo.Bounds) -> bool:
        """An outline may span the world, or be unsound. The file's own grid has the last word."""
        try:
            outline = shapes.repaired(ogr.CreateGeometryFromJson(json.dumps(self.outline)))
            return bool(outline.Intersects(shapes.rectangle(degrees)))
        except (RuntimeError, AttributeError):
            return True

    def key(self, *spellings: str) -> str | None:
        """Of the first of these assets that it has."""
        return next((key for key in spellings if key in self.assets), None)

    def asset(self, key: str, fill: float, remedy: str = "") -> Asset:
        described, name = self.assets.get(key, {}), f"“{key}” of {self.name}"
        href = str(described.get("href", ""))
        if described.get("storage:requester_pays") or self.properties.get("storage:requester_pays"):
            raise InputError(
                f"This catalogue gives {self.collection} only to those who pay for the transfer. "
                "Choose Microsoft Planetary Computer as SERVICE."
            )
        if href.startswith("s3://"):
            parts = urlsplit(href)
            href = f"https://{parts.netloc}.s3.amazonaws.com{parts.path}"
        if not origin_of(href):
            raise InputError(
                f"The catalogue gives no web address for {name}, and only GeoTIFFs over HTTP or HTTPS are read. "
                "Choose another catalogue."
            )
        return Asset(href, self.collection, name, fill, remedy)
