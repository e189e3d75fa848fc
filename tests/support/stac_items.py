"""Both catalogues' recorded items, with their footprints and assets moved onto cloud-optimised GeoTIFFs of our own."""

import json
from pathlib import Path

import numpy as np
from osgeo import gdal, osr

from .files import CRS, NORTH, WEST, make_raster

RECORDED = Path(__file__).resolve().parents[3] / "shared" / "stac" / "items"
EARTH_SEARCH, PLANETARY = "earth-search", "planetary-computer"
FILES = "{files}"  # stands for the file server's address
# Each role's band, its key at Earth Search, and its pixels in units of 10 m.
SENTINEL = {
    "coastal": ("B01", "coastal", 6),
    "blue": ("B02", "blue", 1),
    "green": ("B03", "green", 1),
    "red": ("B04", "red", 1),
    "rededge1": ("B05", "rededge1", 2),
    "rededge2": ("B06", "rededge2", 2),
    "rededge3": ("B07", "rededge3", 2),
    "nir": ("B08", "nir", 1),
    "nir2": ("B8A", "nir08", 2),
    "swir1": ("B11", "swir16", 2),
    "swir2": ("B12", "swir22", 2),
}
NO_DATA, VEGETATION, CLOUD = 0, 4, 9


def recorded(service, name):
    return json.loads((RECORDED / service / f"{name}.json").read_text(encoding="utf-8"))


def moved(points, source, target):
    references = [osr.SpatialReference(), osr.SpatialReference()]
    for reference, crs in zip(references, (source, target)):
        reference.SetFromUserInput(crs)
        reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return np.array(osr.CoordinateTransformation(*references).TransformPoints(np.asarray(points).tolist()))[
        :, :2
    ]


class Holdings:
    """A service's items. Their files lie in `folder`."""

    def __init__(self, folder, service, block=128):
        self.folder, self.service, self.block, self.items = Path(folder), service, block, []
        self.folder.mkdir(exist_ok=True)

    def add(self, template, assets, time=None, crs=CRS, origin=(WEST, NORTH), service=None, **properties):
        """`assets` has each key's values and pixel size. The item keeps no other asset."""
        item = recorded(service or self.service, f"item-{template}")
        item["id"] += f"_{len(self.items)}"
        item["links"], item["assets"] = [], {key: item["assets"][key] for key in assets}
        item["properties"].update({key.replace("__", ":"): value for key, value in properties.items()})
        for key in ("datetime", "start_datetime", "end_datetime"):
            if time and item["properties"].get(key):
                item["properties"][key] = time if "T" in time else f"{time}T10:00:00.024000Z"
        item["properties"]["proj:epsg"] = int(crs.partition(":")[2])
        for key, (values, pixel) in assets.items():
            across, down = np.broadcast_to(pixel, 2).tolist()
            transform = (origin[0], across, 0, origin[1], 0, -down)
            name, plain = (
                f"{item['id']}_{key}.tif",
                make_raster("/vsimem/plain.tif", values, crs=crs, transform=transform),
            )
            options = [
                f"BLOCKSIZE={self.block}",
                "COMPRESS=DEFLATE",
                "PREDICTOR=YES",
                "LEVEL=1",
                "OVERVIEWS=NONE",
            ]
            gdal.Translate(str(self.folder / name), plain, format="COG", creationOptions=options)
            shape = {
                "proj:shape": list(values.shape),
                "proj:transform": [across, 0, origin[0], 0, -down, origin[1]],
            }
            item["assets"][key].update(shape, href=f"{FILES}/{name}")
        corners = np.array([[0, 0], [0, 1], [1, 1], [1, 0], [0, 0]]) * values.shape[::-1] * (across, -down)
        ring = moved(corners + origin, crs, "EPSG:4326")
        item["geometry"] = {"type": "Polygon", "coordinates": [ring.tolist()]}
        item["bbox"] = [*ring.min(axis=0).tolist(), *ring.max(axis=0).tolist()]
        self.items.append(item)
        return item

    def sentinel(self, template, time, counts, classes, **others):
        """`counts` are by role, all at 10 m; `classes` at 20 m. Fill is fill in every band."""
        is_earth_search = self.service == EARTH_SEARCH
        is_seen = np.kron(classes != NO_DATA, np.ones((2, 2), bool))
        assets = {"scl" if is_earth_search else "SCL": (classes.astype(np.uint8), 20)}
        for role, values in counts.items():
            band, key, step = SENTINEL[role]
            stored = np.where(is_seen, values, 0)[::step, ::step].astype(np.uint16)
            assets[key if is_earth_search else band] = (stored, 10 * step)
        return self.add(f"sentinel-2-{template}", assets, time, **others)

    def path(self, item, key):
        return self.folder / item["assets"][key]["href"].rpartition("/")[2]

    def collections(self):
        names = sorted({item["collection"] for item in self.items})
        paths = {name: next(RECORDED.glob(f"{self.service}/collection-{name}.json")) for name in names}
        return {name: {**json.loads(path.read_bytes()), "links": []} for name, path in paths.items()}
