"""From a catalogue's scenes to composites: search, read the masks, choose the passes, and then fetch their bands."""

from __future__ import annotations

import datetime
from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from ...common.errors import InputError, listing
from ...common.fetch_inputs import SceneChoice
from .. import geo
from ..imagery.composite import Composite, Written
from ..imagery.passes import by_pass
from ..raster.geotiff import CREDIT_TAG
from ..raster.grid import Grid, Window
from ..runtime import feedback
from ..runtime.threads import in_threads
from ..tables.table import Table
from .candidates import Candidate, candidates_of
from .catalogue import Catalogue
from .clear import Clear, worth_fetching
from .downloads import Downloads, size_text
from .ground import Ground, Wanted
from .items import Asset, Item
from .period import Period
from .satellites import SATELLITES
from .web import host_of

_MAX_SCENES = 1500  # whose masks are read; our own choice
_WIDER = "Widen START and END, or the season."


class Optical:
    wanted: Wanted  # in the CRS of the output; known once the masks are read

    def __init__(
        self, choice: SceneChoice, catalogue: Catalogue, downloads: Downloads, ground: Ground
    ) -> None:
        self._choice, self._catalogue, self._downloads, self._ground = choice, catalogue, downloads, ground
        self._satellites = SATELLITES[choice.collection]
        self._chosen: set[Candidate] = set()
        self._scene_of = cache(lambda candidate: candidate.scene(downloads, self.wanted))

    def search(self, period: Period, needed: Period) -> None:
        """There must be some in the `needed` part of the period."""
        satellites, catalogue, choice = self._satellites, self._catalogue, self._choice
        searches = [(collection, span) for collection in satellites.collections for span in period.spans]
        pages = self._downloads.each(lambda search: catalogue.search(*search), searches)
        items = [item for page in pages for item in page if period.holds(item.time.date())]
        if not any(needed.holds(item.time.date()) for item in items):
            if not catalogue.has(*satellites.collections):
                raise InputError(
                    f"{catalogue.name} has no {satellites.name}. Choose another SERVICE or COLLECTION."
                )
            raise InputError(
                f"{catalogue.name} has no {satellites.name} scene of this ground from {needed}. Check the plots' CRS. "
                f"{_WIDER} {satellites.when}"
            )
        found = len(items)
        items = [
            item
            for item in items
            if item.name not in choice.leave_out and _cloud_cover(item) <= choice.max_cloud
        ]
        if not (items := satellites.usable(items)):
            raise InputError(
                f"All {found} scenes were left out. Raise MAX_CLOUD, or shorten LEAVE_OUT. {_WIDER}"
            )
        if len(items) > _MAX_SCENES:
            raise InputError(
                f"There are {len(items):,} scenes; the limit is {_MAX_SCENES:,}. Choose fewer dates or less ground, "
                "or lower MAX_CLOUD."
            )
        if empty := [
            span for span in needed.spans if not any(span.holds(item.time.date()) for item in items)
        ]:
            feedback.warn(f"{catalogue.name} has no usable scene from {listing(empty)}.")
        self._candidates, self._roles = candidates_of(items, satellites, choice)
        size = len(items) * self._ground.in_own_zone.area * satellites.bytes_per_m2(self._roles)
        feedback.info(
            f"{satellites.name} scenes found: {len(self._candidates):,}. Unclouded and uncompressed, their part of this "
            f"ground would be {size_text(size)}. Their cloud masks will tell how much is needed."
        )

    def read_masks(self) -> None:
        downloads = self._downloads
        downloads.open(candidate.mask for candidate in self._candidates)
        for candidate in self._candidates:
            candidate.crs = downloads.file(candidate.mask).grid.crs
        inside = [
            one for one in self._candidates if self._ground.in_own_zone.pixels(downloads.file(one.mask).grid)
        ]
        if not inside:
            raise InputError(
                f"None of the {len(self._candidates)} scenes covers this ground. Check the plots' CRS. {_WIDER}"
            )
        self._candidates, self.wanted = inside, self._ground.wanted_in(self._nearest_zone(inside))
        blocks = [
            (one.mask, file.blocks(self.wanted.pixels(file.grid)))
            for one in inside
            for file in [downloads.file(one.mask)]
        ]
        downloads.fetch(blocks, "the cloud masks")
        for candidate in inside:
            candidate.read_mask(downloads, self._choice.mask_snow)
        self._passes = by_pass(inside, self.wanted.crs)
        sample = self.wanted.sample()
        places = {crs: geo.transform(sample, self.wanted.crs, crs) for crs in {one.crs for one in inside}}

        def find_clear(scenes: list[Candidate]) -> None:
            for index, one in enumerate(scenes):
                better = [other.masks for other in scenes[:index]]
                one.clear = Clear(one.masks, better, self.wanted.pixels(one.masks.grid), places[one.crs])

        list(in_threads(find_clear, self._passes, report=False))

    def _nearest_zone(self, candidates: list[Candidate]) -> str:
        def distance(crs: str) -> float:
            meridian = geo.spatial_reference(crs).GetProjParm("central_meridian", 0)
            return abs((meridian - self._ground.longitude + 180) % 360 - 180)

        return min(sorted({candidate.crs for candidate in candidates}), key=distance)

    def choose(self, holds: Callable[[datetime.date], bool]) -> list[Candidate]:
        """The scenes for one composite, of those days."""
        passes = [own for own in self._passes if holds(own[0].date) and any(one.clear for one in own)]
        clear = [np.logical_or.reduce([one.clear.at_places for one in own]) for own in passes]
        chosen = [
            one
            for index in worth_fetching(clear, self._choice.enough_looks)
            for one in passes[index]
            if one.clear
        ]
        self._chosen.update(chosen)
        return chosen

    @property
    def assets(self) -> list[Asset]:
        return [asset for one in self._candidates if one in self._chosen for asset in one.assets]

    def parts(self) -> list[tuple[Asset, list[Window]]]:
        return [
            part
            for one in self._candidates
            if one in self._chosen
            for part in one.parts(self._downloads, self.wanted)
        ]

    def grid(self, chosen: list[Candidate]) -> Grid:
        """In step with the finest band of a scene in the output's CRS, or else with its mask."""
        native = [one for one in self._candidates if geo.same_crs(one.crs, self.wanted.crs)]
        fetched = [one for one in native if one in self._chosen]
        if fetched:
            return self._scene_of(fetched[0]).grid.covering(self.wanted.bounds)
        return native[0].masks.grid.covering(self.wanted.bounds, self._scene_of(chosen[0]).grid.cell_size)

    def write(self, chosen: list[Candidate], grid: Grid, path: str, looks: str | None = None) -> Written:
        years = sorted({one.date.year for one in chosen})
        credit = self._satellites.credit.format(
            years="–".join(map(str, dict.fromkeys([years[0], years[-1]])))
        )
        steps = ["clouds masked", f"fetched from {host_of(self._catalogue.address)}"]
        composite = Composite(list(in_threads(self._scene_of, chosen, report=False)), self._roles, grid)
        return composite.write(path, looks, self.wanted.cells(grid), steps, {CREDIT_TAG: credit})

    def table(self, in_image: list[Candidate]) -> Table:
        """Every scene whose mask was read."""
        rows = [
            {
                "scene": one.name,
                "date": str(one.date),
                "satellite": one.acquisition.satellite,
                "collection": one.item.collection,
                "clear_pct": round(100 * float(one.clear.at_places.mean()), 1),
                "offset": one.offset if one in self._chosen else np.nan,
                "used_in": "image" if one in in_image else "series" if one in self._chosen else "",
                "left_out": "" if one in self._chosen else _why_left_out(one, own),
            }
            for own in self._passes
            for one in own
        ]
        return Table("scenes", pd.DataFrame(rows))


def _why_left_out(scene: Candidate, its_pass: list[Candidate]) -> str:
    if scene.clear:
        return "enough clearer looks"
    return "cloud, shadow, snow or fill" if scene is its_pass[0] else "adds no clear ground to its pass"


def _cloud_cover(item: Item) -> float:
    """In per cent of the whole scene; 0 if it is not stated."""
    stated = item.properties.get("eo:cloud_cover")
    return stated if isinstance(stated, (int, float)) else 0
