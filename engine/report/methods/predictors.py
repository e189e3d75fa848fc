"""The predictors, source by source, as their recipes have them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ...inventory.equation_use import counted
from ...lidar.classes import USUAL
from ...lidar.names import CANOPY, HEIGHT, INTENSITY, PULSE_DENSITY, TREES
from ...predictors.conditions import FOUND_GROUND, GIVEN_GROUND, GIVEN_HEIGHTS, Conditions, date_span
from ...predictors.kinds.series import CLEAR, split_name
from ...predictors.provenance import CLOUD, DEM, IMAGE, POLYGONS, RASTER, SERIES, Provenance, SourceRecord
from ...predictors.recipe import DIFFERENCE, Predictor, Recipes
from ...predictors.source_dates import span_text
from ..citing import Methods
from .sources import gave, image_details, pixels, source_name
from .spectral import spectral_parts
from .words import clauses, in_brackets, joined, number, quoted

_MAX_NAMES = 30
_TERRAIN = {
    "slope_sin": "the sine of the slope",
    "aspect_cos": "(cos aspect + 1) / 2",
    "trasp": "the solar radiation index",
    "twi": "the topographic wetness index",
}
_TERRAIN_WORKS = {"trasp": "roberts1989", "twi": "beven1979"}
_METRICS = {
    "height and cover metrics": HEIGHT,
    "intensity metrics": INTENSITY,
    "metrics of the canopy's surface and its peaks": CANOPY,
    "metrics of single trees": TREES,
    "the density of pulses": [PULSE_DENSITY],
}


def add_predictors(methods: Methods, recipes: Recipes) -> None:
    by_source: dict[str, list[Predictor]] = defaultdict(list)
    for item in {one.name: one for item in recipes.predictors if (one := item.later)}.values():
        by_source["band" if item.bands else item.kind].append(item)
    cells = f", and the cell size was {number(recipes.cell_size)} m" if recipes.cell_size else ""
    count = len(recipes.predictors)
    methods.add(f"There {'was' if count == 1 else 'were'} {counted(count, 'predictor')}{cells}.")
    writers = {
        "band": _add_image,
        "series": _add_series,
        "terrain": _add_terrain,
        "lidar": _add_lidar,
        "raster": _add_rasters,
        "field": _add_fields,
    }
    for kind, write in writers.items():
        if predictors := by_source.pop(kind, None):
            write(methods, predictors, recipes.provenance)
    if others := [item for predictors in by_source.values() for item in predictors]:
        methods.add(f"The table itself gave {_names(others)}, whose sources were not recorded.")
    _add_earlier(methods, [item for item in recipes.predictors if item.when], recipes.provenance)
    if credits := dict.fromkeys(record.credit for record in recipes.provenance.sources if record.credit):
        methods.add(f"The data's licences ask for this credit: {'. '.join(credits)}.")


def _add_earlier(methods: Methods, predictors: list[Predictor], provenance: Provenance) -> None:
    nouns = {IMAGE: "earlier image", CLOUD: "earlier point cloud", RASTER: "earlier raster"}
    by_role = defaultdict(list)
    for item in predictors:
        by_role[IMAGE if item.bands else CLOUD if item.kind == "lidar" else RASTER].append(item)
    for role, own in by_role.items():
        records, earlier = (
            provenance.of_role(role, is_before=True),
            {one.name: one for item in own if (one := item.earlier)},
        )
        conditions = next(iter(earlier.values())).conditions
        details = image_details(_dated(conditions, records)) if role == IMAGE else _date_details(records)
        what = f"{counted(len(earlier), 'predictor')} by the same recipes"
        if count := sum(item.when == DIFFERENCE for item in own):
            what += f", and the later less the earlier values gave {counted(count, 'difference')}"
        methods.add(gave(source_name(nouns[role], records, *details), what))


def _dated(conditions: Conditions, records: Sequence[SourceRecord]) -> Conditions:
    """With a date that the user stated, or that a name told."""
    return replace(conditions, date=conditions.date or date_span(record.date for record in records))


def _date_details(records: Sequence[SourceRecord]) -> list[str]:
    return [span_text(date_span(record.date for record in records))]


def _names(predictors: Sequence[Predictor]) -> str:
    return joined(
        (f"“{item.name}”{' (classes)' if item.is_classes else ''}" for item in predictors), _MAX_NAMES
    )


def _add_image(methods: Methods, predictors: list[Predictor], provenance: Provenance) -> None:
    records = provenance.of_role(IMAGE)
    image = source_name(
        "image",
        records,
        *(record.settings for record in records),
        *image_details(_dated(predictors[0].conditions, records)),
    )
    methods.add(gave(image, clauses(spectral_parts(methods, predictors))))


def _add_series(methods: Methods, predictors: list[Predictor], provenance: Provenance) -> None:
    dates = predictors[0].recipe["dates"]
    series = source_name(
        f"series of {counted(dates, 'image')}",
        provenance.of_role(SERIES),
        *image_details(predictors[0].conditions),
    )
    bands = dict.fromkeys(split[0] for item in predictors if (split := split_name(item.name)))
    parts = [
        "whether the ground was seen" if band == CLEAR else f"“{band}”"
        for band in sorted(bands, key=CLEAR.__eq__)
    ]
    methods.add(
        gave(series, f"{joined(parts, _MAX_NAMES)}, date by date"),
        "A clouded date was interpolated between its clear neighbours.",
    )


def _add_terrain(methods: Methods, predictors: list[Predictor], provenance: Provenance) -> None:
    names = [item.name for item in predictors]
    parts = [
        _TERRAIN.get(name, name)
        + (f" ({methods.cite(_TERRAIN_WORKS[name])})" if name in _TERRAIN_WORKS else "")
        for name in names
    ]
    gradients = (
        f", with gradients over 3 × 3 pixels ({methods.cite('horn1981')})" if names != ["elevation"] else ""
    )
    dem = source_name("elevation model", provenance.of_role(DEM), pixels(predictors[0].conditions))
    methods.add(gave(dem, joined(parts) + gradients))


def _add_lidar(methods: Methods, predictors: list[Predictor], provenance: Provenance) -> None:
    records, names = provenance.of_role(CLOUD), {item.name for item in predictors}
    recipe, conditions = predictors[0].recipe, predictors[0].conditions
    parts = [
        f"{title} ({', '.join(own)})"
        for title, metrics in _METRICS.items()
        if (own := [name for name in metrics if name in names])
    ]
    is_several = any(len(record.files) > 1 for record in records)
    cloud = source_name("point clouds" if is_several else "point cloud", records, *_date_details(records))
    methods.add(gave(cloud, f"{joined(parts)}, for the area-based approach ({methods.cite('naesset2002')})"))
    if conditions.normalisation == GIVEN_HEIGHTS:
        methods.add("The points already held heights above the ground.")
    elif conditions.normalisation in (FOUND_GROUND, GIVEN_GROUND):
        given = (
            "the supplier's or, where there were none, " if conditions.normalisation == GIVEN_GROUND else ""
        )
        details = in_brackets(methods.cite("axelsson2000"), *(record.settings for record in records))
        methods.add(
            f"Heights were taken above ground points that were {given}found by TIN densification{details}."
        )
    vegetation = (
        "" if conditions.classes in ("", USUAL) else f"; classes {conditions.classes} counted as vegetation"
    )
    methods.add(
        f"The height cut-off was {number(recipe['min_height'])} m, and that for cover "
        f"{number(recipe['cover_height'])} m{vegetation}."
    )
    if names & set(TREES):
        methods.add(
            f"Single trees were the local maxima ({methods.cite('popescu2004')}) of a pit-free canopy model "
            f"({methods.cite('khosravipour2014')})."
        )


def _add_rasters(methods: Methods, predictors: list[Predictor], provenance: Provenance) -> None:
    _add_layers(methods, "raster", RASTER, predictors, provenance)


def _add_fields(methods: Methods, predictors: list[Predictor], provenance: Provenance) -> None:
    _add_layers(methods, "polygon layer", POLYGONS, predictors, provenance)


def _add_layers(
    methods: Methods, noun: str, role: str, predictors: list[Predictor], provenance: Provenance
) -> None:
    """Their predictors' group is the layer's name."""
    for name in dict.fromkeys(item.group for item in predictors):
        own = [item for item in predictors if item.group == name]
        records = [record for record in provenance.of_role(role) if record.name == name]
        conditions = own[0].conditions
        details = (
            image_details(conditions)
            if conditions.sensor or conditions.date
            else [pixels(conditions), *_date_details(records)]
        )
        layer = source_name(noun if records else f"{noun} {quoted([name])}", records, *details)
        methods.add(gave(layer, _names(own)))
