"""A scene in a catalogue, from its record to a product like one on disk."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from ...common.errors import InputError, listing
from ...common.fetch_inputs import SceneChoice
from ...common.inputs import RasterInput
from ..imagery import quality
from ..imagery.offset import SENTINEL_OFFSET, red_lacks_offset
from ..imagery.product import Product, ProductBand
from ..imagery.roles import role_in_name
from ..imagery.scene import Flags, Scene
from ..raster.grid import Window
from ..raster.reader import Raster
from ..raster.sparse import occupied_tiles
from ..runtime import feedback
from .clear import Clear, Masks
from .downloads import Downloads
from .ground import Wanted
from .items import Asset, Item
from .satellites import Satellites, acquisition_of

_MAX_SAMPLED_TILES = 64  # for judging the offset; our own choice


def asked_roles(satellites: Satellites, choice: SceneChoice) -> list[str]:
    asked = {role_in_name(name) or name: name for name in choice.bands}
    if unknown := [name for role, name in asked.items() if role not in satellites.bands]:
        raise InputError(
            f"BANDS names {listing(unknown)}, but {satellites.name} has: {listing(satellites.bands)}."
        )
    return [role for role in satellites.bands if role in asked or not asked]


class Candidate:
    crs: str  # these three are known once its mask is read
    masks: Masks
    clear: Clear

    def __init__(self, item: Item, satellites: Satellites, roles: list[str]) -> None:
        self.item, self.name, self._satellites = item, item.name, satellites
        self.acquisition, self.date = acquisition_of(item), item.time.date()
        self.offset = satellites.offset(item)
        asset = partial(item.asset, remedy=f"To do without that scene, add {item.name} to LEAVE_OUT.")
        self.mask = asset(item.key(*satellites.mask) or "", satellites.mask_fill)
        needed = dict.fromkeys([*roles, "red"] if self.offset is None else roles)
        self._roles = roles
        self._bands = {role: asset(item.key(*satellites.bands[role][1]) or role, 0) for role in needed}
        self._saturation = asset(key, 0) if (key := item.key(*satellites.saturation)) else None

    @property
    def assets(self) -> list[Asset]:
        """But for the mask."""
        return [*self._bands.values(), *filter(None, [self._saturation])]

    def read_mask(self, downloads: Downloads, mask_snow: bool) -> None:
        flags, satellites = Flags(downloads.path(self.mask)), self._satellites
        obscured = flags.where(partial(satellites.obscured, mask_snow=mask_snow))
        self.masks = Masks(downloads.file(self.mask).grid, obscured, flags.where(satellites.unseen))

    def parts(self, downloads: Downloads, wanted: Wanted) -> Iterator[tuple[Asset, list[Window]]]:
        """A coarser band is interpolated, so its pixels beside the clear ground count too."""
        files = [downloads.file(asset) for asset in self.assets]
        finest = min(abs(file.grid.transform[1]) for file in files)
        for file in files:
            halo = 1 if abs(file.grid.transform[1]) > finest else 0
            blocks = file.blocks(wanted.pixels(file.grid))
            yield file.asset, [one for one in blocks if self.clear.touches(file.grid, one.grown(halo))]

    def scene(self, downloads: Downloads, wanted: Wanted) -> Scene:
        """Once its parts are fetched."""
        if self.offset is None:
            red = Raster(RasterInput(downloads.path(self._bands["red"])), guesses_fill=False)
            self.offset = self._judged_offset(red, wanted)
        bands = {
            role: ProductBand(downloads.path(self._bands[role]), self._satellites.scale, self.offset)
            for role in self._roles
        }
        saturated = None
        if self._saturation:
            saturated = Flags(downloads.path(self._saturation)).where(quality.landsat_saturation)
        sensor, masks = self._satellites.sensor(self.item), self.masks
        product = Product(
            self.name,
            sensor,
            "surface",
            self.acquisition,
            bands,
            None,
            masks.obscured,
            saturated,
            masks.unseen,
        )
        return Scene(product, self._roles, is_masked=True)

    def _judged_offset(self, red: Raster, wanted: Wanted) -> float:
        grid = red.grid
        tiles = occupied_tiles(grid.window, wanted.pixels(grid))
        tiles = [tile for tile in tiles if self.clear.touches(grid, tile)]
        sampled = tiles[:: len(tiles) // _MAX_SAMPLED_TILES + 1]
        counts = np.concatenate(
            [[], *(red.read(tile, red.bands)[0][~self.masks.obscured(grid, tile)] for tile in sampled)]
        )
        counts = counts[counts > 0]
        if len(counts) and red_lacks_offset(counts):
            feedback.info(
                f"{self.name} is too dark to hold the offset that it declares, so none is subtracted."
            )
            return 0.0
        return -SENTINEL_OFFSET


def candidates_of(
    items: list[Item], satellites: Satellites, choice: SceneChoice
) -> tuple[list[Candidate], list[str]]:
    """And the roles of their bands: those that most of them have. A scene that lacks a file is left out."""

    def roles_of(item: Item) -> tuple[str, ...]:
        return tuple(role for role in asked if item.key(*satellites.bands[role][1]))

    asked = asked_roles(satellites, choice)
    ((roles, _),) = Counter(map(roles_of, items)).most_common(1)
    whole = [item for item in items if item.key(*satellites.mask) and set(roles) <= set(roles_of(item))]
    if not (roles and whole):
        raise InputError(
            f"The catalogue's {satellites.name} scenes lack their cloud mask, or those BANDS. Choose others."
        )
    if lacking := [item.name for item in items if item not in whole]:
        feedback.warn(f"Left out, since the catalogue lacks some of their files: {listing(lacking)}.")
    if choice.bands and (absent := [role for role in asked if role not in roles]):
        feedback.warn(f"These scenes have no {listing(absent)}.")
    return [Candidate(item, satellites, list(roles)) for item in whole], list(roles)
