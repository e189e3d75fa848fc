"""LiDAR metrics and ground, file to file, against lidR and PDAL; and memory on 100 million points."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import laspy
import numpy as np
from measure import DATA, command, header, peak_megabytes, race, race_header, row, seconds, warm_seconds
from support.processing import run


def lidr(*arguments):
    """lidR gets an environment of its own, beside ours."""
    prefix = Path(os.environ.get("LIDR_PREFIX") or Path(sys.prefix).parent / "lidr")
    conda = shutil.which("micromamba") or shutil.which("mamba") or "conda"
    if not prefix.exists():
        subprocess.run([conda, "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", "r-lidr"], check=True)
    words = [conda, "run", "-p", prefix, "Rscript", Path(__file__).with_name("lidr.R"), *arguments]
    return float(subprocess.run(words, check=True, capture_output=True, text=True).stdout.split()[-1])


def mirrored(source, path, across, down, is_erased=False):
    """Copies of a real cloud side by side, each the mirror image of the last so that the terrain joins up."""
    cloud = laspy.read(source)
    if is_erased:
        cloud.classification[:] = 1
    starts = np.array([cloud.X.min(), cloud.Y.min()])
    own = np.array([cloud.X, cloud.Y]) - starts[:, None]
    with laspy.open(path, "w", header=cloud.header) as writer:
        for place in np.ndindex(across, down):
            cloud.X, cloud.Y = (
                start + (along.max() + 1) * step + (along.max() - along if step % 2 else along)
                for start, along, step in zip(starts, own, place)
            )
            writer.write_points(cloud.points)
    return str(path)


def main(folder):
    race_header()
    cloud = mirrored(DATA / "lidr-las/Megaplot.laz", folder / "heights.laz", 8, 8)
    ours = warm_seconds(partial(run, "lidarmetrics", POINT_CLOUDS=[cloud], MIN_HEIGHT=0))
    race("Metrics at 20 m, 5.2 M points; lidR", lidr("metrics", cloud, folder / "m.tif"), ours, 6)
    cloud = mirrored(DATA / "montmorency/fm_class.laz", folder / "raw.laz", 4, 4, is_erased=True)
    ours = warm_seconds(partial(run, "lidarground", POINT_CLOUDS=[cloud], OUTPUT=str(folder / "ours.laz")))
    smrf = partial(command, "pdal", "translate", cloud, folder / "g.laz", "smrf", "--writers.las.forward=all")
    race("Ground, 4.3 M points, LAZ to LAZ; PDAL's smrf", sorted(seconds(smrf) for _ in range(3))[1], ours, 3)
    cloud = mirrored(DATA / "montmorency/fm_class.laz", folder / "raw.laz", 2, 2, is_erased=True)
    ours = warm_seconds(partial(run, "lidarground", POINT_CLOUDS=[cloud]))
    race("Ground, 1.07 M points; lidR's pmf, four windows", lidr("ground", cloud, folder / "g.laz"), ours, 2)
    race("The same; pmf with one window", lidr("rough_ground", cloud, folder / "g.laz"), ours, 2)
    print()
    header("Unclassified elevations", "Peak memory (MB)", "Time (s)")
    jobs = [("lidarmetrics", 6, 6), ("lidarsurfaces", 6, 6), ("lidartrees", 6, 6), ("lidarmetrics", 20, 19)]
    for name, across, down in jobs:
        cloud = mirrored(DATA / "montmorency/fm_class.laz", folder / "raw.laz", across, down, is_erased=True)
        peaks = []
        job = partial(run, name, POINT_CLOUDS=[cloud])
        time = seconds(lambda job=job, peaks=peaks: peaks.append(peak_megabytes(job)))
        row(f"{name}, {across * down * 0.266472:.0f} M points", round(peaks[0]), time)
