"""`mapstock` with default settings on a 10-band image, a DEM and 200 plots, each in a fresh worker."""

from functools import partial

from measure import header, peak_megabytes, row, seconds
from support.processing import run

from foreststock.engine.synthetic.files import write_forest
from foreststock.engine.synthetic.forest import Forest


def main(folder):
    header("Raster", "Peak memory (MB)", "Time (s)")
    for size in (3163, 10_980):
        files = write_forest(folder, Forest(size))
        job = partial(
            run,
            "mapstock",
            PLOTS=files["plots"],
            TARGET="volume_m3_ha",
            IMAGE=files["image"],
            DEM=files["dem"],
            OUTPUT=folder / "map.tif",
        )
        peaks = []
        time = seconds(lambda job=job, peaks=peaks: peaks.append(peak_megabytes(job)))
        row(f"{size**2 / 1e6:.0f} Mpx", round(peaks[0]), time)
