"""Whose equations a tree list gets: by the plots' place, or else by its species. The shares are our own choice."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from ...common import resource_table
from ...common.errors import listing
from ...common.field_choices import REGIONS
from ...common.field_inputs import PlotLayout
from .. import geo
from ..geo import ogr
from ..geo.coordinates import transform_by_gdal
from ..tables.points import locate
from ..tables.table import Table
from .field_names import words_of
from .layout import TreePlots

_TROPIC = 23.44  # degrees of latitude
_DECIMALS = 2  # of a degree; the outlines are no finer
_MIN_SHARE_AT_HOME = 0.9  # so that a few planted or stray trees do not decide
_MAJORITY = 0.5
_TROPICS, _CHINA = frozenset({"tropics"}), frozenset({"china"})


class Region(NamedTuple):
    candidates: frozenset[str]
    reason: str  # why it is the one, or why there is none

    @property
    def name(self) -> str:
        """Empty unless there is just one."""
        return min(self.candidates) if len(self.candidates) == 1 else ""

    @property
    def question(self) -> str:
        return f"{self.reason} Set REGION to the one whose equations suit them: {listing(list(REGIONS)[1:])}."


def plot_places(trees: Table, tree_plots: TreePlots, layout: PlotLayout) -> np.ndarray:
    """The longitudes and latitudes of the plots with trees, as far as they are known."""
    plots, first_trees = np.unique(tree_plots.of_tree, return_index=True)
    one_tree_a_plot = trees.take(first_trees)
    if not layout.plots:
        one_tree_a_plot = locate(one_tree_a_plot, layout.x_field, layout.y_field, layout.plots_crs)
    for table in tree_plots.plots.take(plots), one_tree_a_plot:
        places = _by_geometry(table) if table.wkb is not None and table.crs else _by_named_fields(table)
        # 0, 0 is what many programs write for no position.
        is_known = (np.abs(places) <= [180, 90]).all(axis=1) & places.any(axis=1)
        if is_known.any():
            return places[is_known]
    return np.empty((0, 2))


def _by_geometry(table: Table) -> np.ndarray:
    reference = geo.spatial_reference(table.crs)
    if not (reference.IsGeographic() or reference.IsProjected()):
        return np.empty((0, 2))
    corners = np.array([shape.GetEnvelope()[::2] for shape in table.geometries() if shape]).reshape(-1, 2)
    return transform_by_gdal(corners, table.crs, "EPSG:4326")


def _by_named_fields(table: Table) -> np.ndarray:
    def numbers(*words: str) -> np.ndarray:
        for name in table.every_field():
            if words_of(name).partition(" ")[0] in words and not table.has_words(name):
                return table.numbers(name)
        return np.full(len(table), np.nan)

    return np.column_stack([numbers("lon", "long", "lng", "longitude"), numbers("lat", "latitude")])


def _regions_at(places: np.ndarray) -> Counter[frozenset[str]]:
    """How many of the places lie in each set of regions. Near a border, and in tropical China, a set has two."""
    rounded = [tuple(place) for place in places.round(_DECIMALS).tolist()]
    points = ogr.CreateGeometryFromWkt(f"MULTIPOINT ({', '.join(f'{x} {y}' for x, y in set(rounded))})")
    found = defaultdict(set)
    for row in resource_table("trees/regions"):
        inside = ogr.ForceToMultiPoint(ogr.CreateGeometryFromWkt(row["outline"]).Intersection(points))
        for point in inside:
            if not point.IsEmpty():
                found[round(point.GetX(), _DECIMALS), round(point.GetY(), _DECIMALS)].add(row["region"])
    return Counter(frozenset(found[x, y] | (_TROPICS if abs(y) <= _TROPIC else set())) for x, y in rounded)


def choose_region(places: np.ndarray, trees_by_home: Counter[frozenset[str]]) -> Region:
    """`trees_by_home` counts the trees by the regions that their species is common in."""
    by_species = _by_species(trees_by_home)
    if not len(places):
        if len(by_species) == 1:
            return Region(by_species, "going by the species")
        doubt = f"could be of {_either(by_species)}" if by_species else "do not tell where they stand"
        return Region(by_species, f"The plots have no coordinates, and the species {doubt}.")
    found = _regions_at(places)
    shared = frozenset.intersection(*found)
    if not shared:
        if len(found) == 1:
            x, y = places[0]
            reason = f"No region's equations cover the plots' place (longitude {x:.1f}, latitude {y:.1f})."
        else:
            parts = (f"{count:,} in {_either(regions) or 'none'}" for regions, count in found.most_common())
            reason = f"The plots do not lie in one region ({listing(parts)}), and a run takes the equations of one."
        return Region(frozenset(), reason)
    if _contradict(shared, by_species, trees_by_home):
        return Region(
            frozenset(),
            f"By their place the plots are of {_either(shared)}, but most of their species are not usual there. Check the "
            "CRS, the signs of the coordinates, and that x and y are not swapped.",
        )
    if len(shared) == 1:
        return Region(shared, "going by the plots' place")
    if len(shared & by_species) == 1:
        return Region(shared & by_species, "going by the plots' place and species")
    return Region(shared, f"By their place, the plots could be of {_either(shared)}.")


def _contradict(
    by_place: frozenset[str], by_species: frozenset[str], trees_by_home: Counter[frozenset[str]]
) -> bool:
    """Swapping x and y moves Europe into the tropics, and a lost minus sign moves North America to China.

    Between Europe and North America many trees are planted, so there the place alone decides.
    """
    if by_place <= _TROPICS | _CHINA:
        return all(_share_at_home(trees_by_home, region) < _MAJORITY for region in by_place)
    return by_species == _CHINA


def _either(regions: frozenset[str]) -> str:
    return " or ".join(name for name in REGIONS if name in regions)


def _share_at_home(trees_by_home: Counter[frozenset[str]], region: str) -> float:
    """Among the trees whose species tell anything; 1 if none do."""
    telling = sum(count for home, count in trees_by_home.items() if home)
    return sum(count for home, count in trees_by_home.items() if region in home) / telling if telling else 1


def _by_species(trees_by_home: Counter[frozenset[str]]) -> frozenset[str]:
    total = sum(trees_by_home.values())
    if total - trees_by_home[frozenset()] <= _MAJORITY * total:
        return frozenset()
    shares = {region: _share_at_home(trees_by_home, region) for region in REGIONS}
    if trees_by_home[_CHINA] > (0 if shares["china"] == 1 else _MAJORITY * total):
        return _CHINA  # one Chinese species is enough, if China lacks none of the others
    return frozenset(region for region, share in shares.items() if share >= _MIN_SHARE_AT_HOME)
