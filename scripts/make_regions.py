"""Writes resources/trees/regions.csv: the outlines within which REGION's auto takes each region's equations.

They come from the countries of Natural Earth (public domain), as QGIS ships them:
python scripts/make_regions.py QGIS/resources/data/world_map.gpkg

Which countries make up a region, and the distances, are our own choice.
"""

import csv
import sys

from foreststock.common import RESOURCES
from foreststock.engine.geo import ogr, shapes

# ISO codes, and a box that leaves out land overseas. The tropics are a belt of latitude, and need no outline.
REGIONS = {
    "china": ("CN HK MO", (70, 15, 140, 56)),
    "united_states": ("US", (-180, 24, -60, 72)),
    "canada": ("CA", (-142, 40, -50, 70)),
    "nordic": ("FI AX SE NO IS EE LV LT", (-26, 53, 33, 72)),
    "europe": (
        "AD AL AT BA BE BG BY CH CZ DE DK ES FR GB GG GR HR HU IE IM IT JE LI LU MC MD ME MK MT NL PL PT RO RS SI SK "
        "SM UA XK",
        (-12, 34.5, 41, 61.5),
    ),
}
# In degrees. An outline reaches this far over a coast, so that no small island is lost, and a little way into a
# neighbouring region, since the map's borders are not exact. There both are possible.
REACH, OVERLAP = 0.3, 0.05


def land(countries, codes, bounds):
    members = [one.GetGeometryRef().Buffer(0) for one in countries if one["iso_a2"] in codes.split()]
    return shapes.union(members).Intersection(shapes.rectangle(bounds)).SimplifyPreserveTopology(OVERLAP / 5)


def main(world_map):
    source = ogr.Open(world_map)
    lands = {name: land(source.GetLayerByName("countries"), *extent) for name, extent in REGIONS.items()}
    with (RESOURCES / "trees" / "regions.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["region", "outline"])
        for name, own in lands.items():
            outline = own.Buffer(REACH, 2).SimplifyPreserveTopology(REACH / 3)
            near = own.Buffer(OVERLAP, 2).SimplifyPreserveTopology(OVERLAP / 3)
            for other in sorted(lands.keys() - {name}):
                outline = outline.Difference(lands[other].Difference(near))
            for part in shapes.parts_of(outline):
                polygon = shapes.polygon_of([[ring.round(3) for ring in part]])
                if polygon.GetArea() > OVERLAP**2:
                    writer.writerow([name, polygon.Buffer(0).ExportToWkt()])


if __name__ == "__main__":
    main(sys.argv[1])
