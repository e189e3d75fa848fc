from __future__ import annotations

import datetime
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ...common.errors import InputError
from ...common.fetch_inputs import Connection, FetchArea, FetchDates, FetchOutputs, SceneChoice
from ...common.inputs import FileSet, TableOutput
from ..fetching import themes, worldcover
from ..fetching.candidates import Candidate, asked_roles
from ..fetching.catalogue import ADDRESSES, Catalogue
from ..fetching.clear import MIN_LOOKS
from ..fetching.copies import download_folder
from ..fetching.downloads import GB, Downloads, check_size
from ..fetching.ground import Ground
from ..fetching.mosaic import Mosaic
from ..fetching.optical import Optical
from ..fetching.period import QUARTERS, Period
from ..fetching.satellites import SATELLITES
from ..fetching.tokens import Tokens
from ..fetching.web import Web
from ..imagery.composite import Written
from ..imagery.season import Season
from ..runtime import feedback, staging
from ..runtime.job import job, opening_into
from ..tables.writing import write_table

_MIN_CLEAR_SHARE = 0.99  # our own choice


@job()
def fetchimagery(
    fetch_area: FetchArea,
    dates: FetchDates,
    choice: SceneChoice,
    connection: Connection,
    outputs: FetchOutputs,
    scenes: TableOutput | None = None,
) -> dict[str, Any]:
    """Fetches a cloud-free composite, heights and a forest mask for the plots' ground."""
    series = FileSet(outputs.series_folder, "season") if outputs.series_folder else None
    rasters = outputs.image, outputs.dem, outputs.mask, outputs.looks, outputs.radar
    staging.claim(*rasters, series, scenes.path if scenes else None)
    ground, satellites = Ground(fetch_area), SATELLITES[choice.collection]
    period = Period.of(dates, ground.latitude, ground.plot_dates, datetime.date.today())
    feedback.info(f"The image is of {period}.")
    limit = connection.max_download * GB
    one_look = ground.in_own_zone.area * satellites.bytes_per_m2(asked_roles(satellites, choice))
    check_size(one_look, limit, f"{ground.farthest_plot()}Uncompressed, a single look at this ground is")
    web = Web(connection.proxy)
    catalogue = Catalogue(web, connection, ground.degrees)
    key = f"{catalogue.address} {choice.collection} {ground.degrees}"
    # The copies must be closed before their folder is removed.
    with (
        download_folder(Path(connection.downloads), key) as folder,
        ExitStack() as opened,
        opening_into(opened),
    ):
        downloads = Downloads(web, Tokens(web, catalogue.address), folder, limit)
        optical = Optical(choice, catalogue, downloads, ground)
        with feedback.step(0, 0.05, "Searching the catalogue"):
            optical.search(Period(period.span, Season()) if series else period, period)
            mosaics, unwritten = _mosaics(outputs, connection, web, catalogue, downloads, ground, period)
        with feedback.step(0.05, 0.15, "Reading the cloud masks"):
            optical.read_masks()
        chosen = optical.choose(period.holds)
        if not chosen:
            raise InputError(
                f"From {period}, every scene shows only cloud, shadow or snow here. Widen START and END, or the season."
            )
        seasons = _seasons(optical) if series else {}
        with feedback.step(0.15, 0.75, "Downloading"):
            downloads.open([*optical.assets, *(asset for mosaic in mosaics for asset in mosaic.assets)])
            parts = optical.parts() + [part for mosaic in mosaics for part in mosaic.parts(optical.wanted)]
            downloads.fetch(parts, "the blocks that are needed")
        grid, steps = optical.grid(chosen), 1 + len(seasons)
        with feedback.step(0.75, 0.98, "Compositing"):
            with feedback.step(0, 1 / steps):
                written = optical.write(chosen, grid, outputs.image, outputs.looks)
            _judge(written, len(chosen))
            paths = [staging.claim_in(series, f"{name}.tif") for name in seasons] if series else []
            for number, (path, own) in enumerate(zip(paths, seasons.values()), 1):
                with feedback.step(number / steps, (number + 1) / steps):
                    optical.write(own, grid, path)
        styles = {"image": written.style, "looks": written.looks_style}
        with feedback.step(0.98, 1):
            for mosaic in mosaics:
                name = mosaic.theme.output
                styles[name] = mosaic.write(getattr(outputs, name), optical.wanted, grid)
        if scenes:
            write_table(optical.table(chosen), scenes)
    return {
        "styles": styles,
        "unwritten": unwritten,
        "series": paths,
        "scene_count": len(chosen),
        "clear_percent": 100 * written.clear_share,
        "megabytes": downloads.size / 1e6,
    }


def _mosaics(
    outputs: FetchOutputs,
    connection: Connection,
    web: Web,
    catalogue: Catalogue,
    downloads: Downloads,
    ground: Ground,
    period: Period,
) -> tuple[list[Mosaic], list[str]]:
    """And the outputs for which there is no tile. Those cost the user nothing else."""
    asked = [theme for theme in (themes.DEM, themes.FOREST, themes.RADAR) if getattr(outputs, theme.output)]
    # Earth Search has no WorldCover. With a catalogue of the user's own, no other server is asked unbidden.
    store = connection.worldcover or (
        worldcover.ADDRESS if catalogue.address == ADDRESSES["earth_search"] else ""
    )

    def find(theme: themes.Theme) -> Any:
        if theme is themes.FOREST and store:
            return worldcover.worldcover_tiles(web, store, ground.degrees)
        return catalogue.search(theme.collection)

    mosaics, unwritten = [], []
    for theme, items in zip(asked, downloads.each(find, asked)):
        if items:
            mosaics.append(Mosaic(theme, items, period.middle_year, downloads))
            continue
        unwritten.append(theme.output)
        cause = f"{theme.name} has no tile of this ground. {theme.gap}"
        if not (theme is themes.FOREST and store) and not catalogue.has(theme.collection):
            cause = f"{catalogue.name} has no {theme.name}. Microsoft Planetary Computer (SERVICE) has."
        feedback.warn(f"{theme.output.upper()} is not written. {cause}")
    return mosaics, unwritten


def _seasons(optical: Optical) -> dict[str, list[Candidate]]:
    seasons = {name: chosen for name, season in QUARTERS.items() if (chosen := optical.choose(season.holds))}
    if len(seasons) < 2:
        raise InputError(
            "A series needs clear scenes in two seasons or more. Give a whole year in START and END, or leave "
            "SERIES_FOLDER out."
        )
    feedback.info(f"The series has: {', '.join(seasons)}.")
    return seasons


def _judge(written: Written, scenes: int) -> None:
    if not written.clear_share:
        raise InputError("No pixel of this ground was seen clearly. Widen START and END, or the season.")
    feedback.info(
        f"Scenes in the image: {scenes:,}. Ground that was seen: {written.clear_share:.1%}. "
        f"Clear looks on average: {written.mean_looks:.1f}."
    )
    if written.clear_share < _MIN_CLEAR_SHARE:
        feedback.warn(
            f"{1 - written.clear_share:.0%} of the ground was never seen clearly, and is blank. Widen START and END."
        )
    elif written.mean_looks < MIN_LOOKS:
        feedback.warn(
            "With so few clear looks, a cloud that the masks missed stays in the image. Widen START and END."
        )
