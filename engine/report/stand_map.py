"""The map in the report on stand totals: the first attribute, with the stands outlined and labelled."""

from __future__ import annotations

import math
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.transforms import Affine2D

from ...common import units
from ...common.status import Status
from .. import geo
from ..estimation.cells import AMOUNT, FOREST, OBSERVED, UNLIKE
from ..estimation.forest import ForestMap
from ..estimation.stand_table import StandTable
from ..geo.polygon_array import PolygonArray
from ..raster.grid import Window
from ..raster.polygons import Polygons
from ..raster.sparse import in_all, occupied_tiles
from ..runtime.threads import in_threads
from .charts import shortened, with_unit

# All of these are our own choices.
_MAX_PIXELS, _TILE = 900, 512  # along the picture's side, and along that of what is read at once
_MARGIN = 0.03  # of the picture, around the stands
_WIDTH, _MAX_HEIGHT = 7.2, 5.4  # inches: a page of A4 then has room for a table too
_MAX_LABELLED, _MAX_VECTOR_POINTS = 300, 20_000
_LABEL_SIZE, _LETTER_WIDTH = 7.0, 0.65  # points, and as a share of that
_GAP_COLOURS = {Status.UNOBSERVED: "#9a8fbf", Status.UNLIKE_THE_PLOTS: "#e0a370"}
_FEET_PER_MILE = 5280

matplotlib.rcParams["agg.path.chunksize"] = 10_000  # else a line of millions of vertices cannot be drawn


def stand_map(forest: ForestMap, polygons: Polygons | None, table: StandTable) -> tuple[Figure, str]:
    """With its caption."""
    grid, attribute = forest.grid, table.parts[0].attribute
    if polygons:
        view = grid.window_over(polygons.bounds).overlap(grid.window.grown(max(grid.window.shape)))
        occupied = in_all(grid.window, polygons.occupied(grid))
    else:
        view, occupied = grid.window, forest.occupied()
    view = view.grown(math.ceil(_MARGIN * max(view.shape)))
    values, gaps, step = _thinned(forest, view, occupied, is_stand=bool(polygons))
    # A degree of longitude is shorter than one of latitude, so each axis gets its own metres.
    centre = grid.to_world(np.array([[grid.width / 2, grid.height / 2]]))
    metres = np.hypot(*geo.ground_axes(centre, grid.crs)[0])
    west, south, east, north = (np.reshape(grid.bounds_of(view), (2, 2)) * metres).ravel()
    height = min(max(_WIDTH * 0.85 * (north - south) / (east - west), 2), _MAX_HEIGHT)
    figure = Figure((_WIDTH, height + 0.5))
    axes = figure.add_axes(
        (0.005, 0.45 / (height + 0.5), 0.85, height / (height + 0.5)), xticks=[], yticks=[]
    )
    axes.spines[:].set_visible(True)
    axes.spines[:].set_color("#c8d2ca")
    placing = Affine2D(np.vstack([np.column_stack([grid.axes, grid.origin]), [0, 0, 1]])).scale(*metres)
    extent = view.col, view.col + step * values.shape[1], view.row + step * values.shape[0], view.row
    options: dict[str, Any] = {
        "extent": extent,
        "transform": placing + axes.transData,
        "interpolation": "nearest",
    }
    values *= attribute.mean_factor
    low, high = np.nanpercentile(values, [0.5, 99.5]) if np.isfinite(values).any() else (0, 1)
    image = axes.imshow(np.ma.masked_invalid(values), cmap="YlGn", vmin=low, vmax=high, **options)
    bar = figure.colorbar(image, cax=axes.inset_axes((1.025, 0.1, 0.03, 0.8)))
    bar.set_label(with_unit(shortened(attribute.title), attribute.unit))
    bar.ax.ticklabel_format(useOffset=False, style="plain")
    keys = []
    for status, colour in _GAP_COLOURS.items():
        if (gaps == status).any():
            axes.imshow(np.ma.masked_not_equal(gaps, status), cmap=ListedColormap([colour]), **options)
            keys.append(Patch(color=colour, label=status.label))
    axes.set(xlim=(west, east), ylim=(south, north), aspect="equal")
    caption = f"{attribute.title}, from “{forest.raster.name}”. Grid north is up."
    points_per_metre = 72 * min(0.85 * _WIDTH / (east - west), height / (north - south))
    if polygons and table.labels is not None:
        _outline(axes, polygons.array, metres)
        keys.append(Patch(facecolor="none", edgecolor="#222222", label="Stand"))
        if _label(axes, polygons.array, table.labels, metres, points_per_metre) < len(table.labels):
            caption += " Stands are labelled where there is room."
    if keys:
        figure.legend(handles=keys, loc="lower right", ncols=len(keys), fontsize=8.5)
    _add_scale_bar(figure, points_per_metre, is_us=table.area_unit == "acre")
    return figure, caption


def _thinned(
    forest: ForestMap, view: Window, occupied: list[Window], is_stand: bool
) -> tuple[np.ndarray, np.ndarray, int]:
    """The values and the gaps' statuses of every so many cells, and that step. It reads a tile at a time."""
    step = math.ceil(max(view.shape) / _MAX_PIXELS)
    shape = math.ceil(view.height / step), math.ceil(view.width / step)
    values, gaps = np.full(shape, np.nan), np.zeros(shape, np.uint8)

    def read(tile: Window) -> None:
        row, col = (view.row - tile.row) % step, (view.col - tile.col) % step
        layers = forest.cells(tile, is_stand).layers[:, row::step, col::step]
        top, left = (tile.row + row - view.row) // step, (tile.col + col - view.col) // step
        where = slice(top, top + layers.shape[1]), slice(left, left + layers.shape[2])
        is_observed = layers[OBSERVED] > 0
        np.divide(layers[AMOUNT], layers[OBSERVED], out=values[where], where=is_observed)
        gaps[where][(layers[FOREST] > 0) & ~is_observed] = Status.UNOBSERVED
        gaps[where][layers[UNLIKE] > 0] = Status.UNLIKE_THE_PLOTS

    tiles = occupied_tiles(view.overlap(forest.grid.window), occupied, _TILE, _TILE // 2)
    list(in_threads(read, tiles))
    return values, gaps, step


def _outline(axes: Any, stands: PolygonArray, metres: np.ndarray) -> None:
    x, y = np.insert(stands.points * metres, stands.ring_starts[1:], np.nan, axis=0).T
    width = min(0.7, 15 / math.sqrt(len(stands)))  # thinner, the more there are
    axes.plot(x, y, color="#222222", linewidth=width, rasterized=len(x) > _MAX_VECTOR_POINTS)


def _label(
    axes: Any, stands: PolygonArray, labels: np.ndarray, metres: np.ndarray, points_per_metre: float
) -> int:
    """The largest first, and none over another. Returns how many have their label."""
    if len(stands) > 10 * _MAX_LABELLED:  # the few that fit would only hide the map
        return 0
    taken = np.empty((0, 4))
    for row in np.argsort(-stands.areas, kind="stable")[: min(_MAX_LABELLED, np.count_nonzero(stands.areas))]:
        text, place = shortened(labels[row]), stands.geometry(row).PointOnSurface().GetPoint_2D() * metres
        half = np.array([_LETTER_WIDTH * len(text) + 0.4, 1.3]) * _LABEL_SIZE / 2 / points_per_metre
        box = np.append(place - half, place + half)
        if not ((taken[:, :2] < box[2:]) & (taken[:, 2:] > box[:2])).all(axis=1).any():
            taken = np.vstack([taken, box])
            backing = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.8}
            axes.text(*place, text, size=_LABEL_SIZE, ha="center", va="center", bbox=backing, clip_on=True)
    return len(taken)


def _add_scale_bar(figure: Figure, points_per_metre: float, is_us: bool) -> None:
    """A round length of up to a quarter of the figure."""
    width, height = figure.get_size_inches() * 72
    longest = width / 4 / points_per_metre
    foot = units.factor("feet", "m")
    large, small = (("mi", _FEET_PER_MILE * foot), ("ft", foot)) if is_us else (("km", 1000.0), ("m", 1.0))
    label, size = large if longest >= large[1] else small
    decade = 10 ** math.floor(math.log10(longest / size))
    length = max(step * decade for step in (1, 2, 5) if step * decade <= longest / size)
    axes = figure.add_axes(
        (0.01, 14 / height, length * size * points_per_metre / width, 4 / height), xticks=[], yticks=[]
    )
    axes.set_facecolor("#222222")
    axes.annotate(
        f"{length:,g} {label}", (1, 0.4), (5, 0), "axes fraction", "offset points", va="center", size=8.5
    )
