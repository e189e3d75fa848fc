"""The conditions that a predictor was computed under. A model holds only where they are the same."""

from __future__ import annotations

import datetime
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ...common.choices import SENSORS
from ...common.errors import InputError
from ..imagery.image import Image
from ..imagery.roles import NUMBERED
from ..raster.reader import Raster
from ..runtime import feedback

# Pixels within this factor count as one size, since resampling for so little would only blur. Our own choice.
SAME_SIZE = 1.15
_SEASON_DAYS = 60  # about the time from bud burst to full leaf; our own choice
_YEAR_DAYS = 365
_SAME_BANDS = {"landsat_tm", "landsat_etm"}  # ETM+ repeats TM's reflective bands
_LEVELS = {"toa": "top-of-atmosphere reflectance", "surface": "surface reflectance"}
# Where a point cloud's heights came from.
GIVEN_HEIGHTS, GIVEN_GROUND, FOUND_GROUND = "given heights", "given ground", "found ground"


@dataclass(frozen=True)
class Conditions:
    """What is not known is None or empty, and is not compared."""

    pixel_size: float | None = None  # metres
    scale: float | None = None  # with the offset, from an image's stored numbers to its values
    offset: float | None = None
    sensor: str = ""
    level: str = ""
    date: str = ""  # ISO 8601: a day, or the first and the last joined by a slash
    normalisation: str = ""

    def __post_init__(self) -> None:
        """They may come from a damaged file."""
        numbers, texts = (self.scale, self.offset), (self.sensor, self.level, self.date, self.normalisation)
        if not (
            (self.pixel_size is None or 0 < self.pixel_size < 1e7)
            and all(number is None or isinstance(number, (int, float)) for number in numbers)
            and all(isinstance(text, str) for text in texts)
            and (not self.date or self.date == date_span([self.date]))
        ):
            raise ValueError("a predictor's conditions are malformed")

    @classmethod
    def of_raster(cls, raster: Raster) -> Conditions:
        """As Prepare imagery records them."""
        tags = raster.metadata
        return cls(
            raster.grid.cell_size,
            sensor=tags.get("SENSOR", ""),
            level=tags.get("LEVEL", ""),
            date=date_span(tags.get("DATES", "").split()),
        )

    @classmethod
    def of_image(cls, image: Image) -> Conditions:
        band = image.optical_bands()[0]
        own = cls.of_raster(image.raster)
        return replace(own, scale=band.scale, offset=band.offset, sensor=image.sensor, level=image.level)


def date_span(dates: Iterable[str]) -> str:
    """From the first to the last of some days or spans. Empty if any is not a date."""
    try:
        days = sorted({datetime.date.fromisoformat(day) for text in dates if text for day in text.split("/")})
    except ValueError:
        return ""
    return "/".join(str(day) for day in dict.fromkeys(days[:1] + days[-1:]))


def check_conditions(trained: Conditions, found: Conditions, name: str, averaged_to: float = 0.0) -> None:
    """Stops where a source differs from the model's in a way that cannot be made good.

    Pixels no larger than `averaged_to` will do, whatever their size was in training.
    """
    sensors = {trained.sensor, found.sensor}
    if len(sensors) > 1 and sensors <= set(NUMBERED) and sensors != _SAME_BANDS:
        raise InputError(
            f"The model was trained on {SENSORS[trained.sensor]}, but “{name}” is from {SENSORS[found.sensor]}, whose "
            "bands differ. Train again on this sensor. If the image is harmonised to the model's, say so in SENSOR."
        )
    if {trained.level, found.level} == set(_LEVELS):
        raise InputError(
            f"The model was trained on {_LEVELS[trained.level]}, but “{name}” holds {_LEVELS[found.level]}. "
            "Give an image of the model's level, or train again."
        )
    if (
        trained.pixel_size
        and found.pixel_size
        and found.pixel_size > SAME_SIZE * max(trained.pixel_size, averaged_to)
    ):
        raise InputError(
            f"The model was trained on pixels of {trained.pixel_size:.3g} m, but those of “{name}” are "
            f"{found.pixel_size:.3g} m and lack that detail. Give a finer raster, or train again on this one."
        )
    if trained.date and found.date and _days_apart_in_the_year(trained.date, found.date) > _SEASON_DAYS:
        feedback.warn(
            f"The model was trained on imagery of {trained.date}, and “{name}” is of {found.date}. In another "
            "season, the same forest looks different."
        )


def _days_apart_in_the_year(*spans: str) -> int:
    """Between the nearest days that two spans cover, whatever their years."""
    days = []
    for span in spans:
        ends = [datetime.date.fromisoformat(day) for day in span.split("/")]
        length = min((ends[-1] - ends[0]).days, _YEAR_DAYS)
        days.append((ends[0].timetuple().tm_yday, length))
    (start, length), (other_start, other_length) = days
    after = (other_start - start) % _YEAR_DAYS
    return max(min(after - length, _YEAR_DAYS - after - other_length), 0)
