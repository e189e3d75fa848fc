"""What each class of point stands for, by the class tables of the ASPRS LAS 1.4 specification.

Formats 0 to 5 define fewer classes than the later ones, and suppliers have put the reserved numbers to uses of their
own. What is done with each class, and the thresholds, are our own choices.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

import numpy as np

from ...common.errors import InputError, listing
from ..runtime import feedback
from .points import BUILT, FIRST, GIVEN_GROUND, IGNORED, NOT_CANOPY, SYNTHETIC, UNCLASSIFIED, WATER, WITHHELD

UNCLASSIFIED_CLASS, GROUND_CLASS, LOW_NOISE_CLASS, _WATER_CLASS = 1, 2, 7, 9
UNCLASSIFIED_CLASSES, VEGETATION_CLASSES, _TREE_CLASSES = [0, 1], [3, 4, 5], [4, 5]
USUAL = "usual"  # the name of the default choice
_CLASS_COUNT = 256
_FIRST_NEW_FORMAT = 6
_UNKNOWN = "of unknown meaning"
# Each class's name and flags. Roofs and decks stop the pulse, so they count as open ground; wires do not.
_IN_ALL_FORMATS = {
    0: ("never classified", UNCLASSIFIED),
    1: ("unclassified", UNCLASSIFIED),
    2: ("ground", GIVEN_GROUND),
    3: ("low vegetation", 0),
    4: ("medium vegetation", 0),
    5: ("high vegetation", 0),
    6: ("building", BUILT),
    7: ("low noise", IGNORED),
    9: ("water", GIVEN_GROUND | WATER),
}
_IN_OLD_FORMATS = {**_IN_ALL_FORMATS, 8: ("model key point", GIVEN_GROUND), 12: ("overlap", IGNORED)}
_IN_NEW_FORMATS = {
    **_IN_ALL_FORMATS,
    10: ("rail", GIVEN_GROUND),
    11: ("road", GIVEN_GROUND),
    13: ("guard wire", IGNORED),
    14: ("conductor", IGNORED),
    15: ("transmission tower", IGNORED),
    16: ("wire connector", IGNORED),
    17: ("bridge deck", BUILT),
    18: ("high noise", IGNORED),
    19: ("overhead structure", IGNORED),
    21: ("snow", IGNORED),  # 20, ignored ground, stays doubtful: a supplier's own table may have trees there
    22: ("temporal exclusion", IGNORED),
}
_MIN_TREES_PER_UNCLASSIFIED = 2  # returns, in a file whose unclassified ones are only what was left over
_MAX_UNKNOWN_SHARE = 0.5


def parse_classes(text: str) -> list[int]:
    """The classes that the user counts as vegetation, from text such as “1, 3-5”. Empty for the usual ones."""
    chosen: set[int] = set()
    for word in re.findall(r"[^,;\s]+", re.sub(r"\s*[-–]\s*", "-", text)):
        match = re.fullmatch(r"([0-9]{1,3})(?:-([0-9]{1,3}))?", word)
        if not match or not int(match[1]) <= int(match[2] or match[1]) < _CLASS_COUNT:
            raise InputError(f"CLASSES has “{word}”. Give numbers from 0 to 255, such as 1, 3-5.")
        chosen.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    vegetation = sorted(chosen - {GROUND_CLASS, _WATER_CLASS})
    if chosen and not vegetation:
        raise InputError("CLASSES has only ground and water. Give the classes of vegetation, such as 3-5.")
    return vegetation


def name_of_choice(text: str) -> str:
    """The same for any spelling."""
    return ",".join(map(str, parse_classes(text))) or USUAL


class FileClasses:
    """Flags one file's points, and counts them."""

    def __init__(self, point_format: int, chosen: list[int]) -> None:
        self._known = _IN_NEW_FORMATS if point_format >= _FIRST_NEW_FORMAT else _IN_OLD_FORMATS
        self._flags = np.full(_CLASS_COUNT, IGNORED, np.uint16)
        self._flags[list(self._known)] = [flags for _, flags in self._known.values()]
        if chosen:
            self._flags[UNCLASSIFIED_CLASSES + VEGETATION_CLASSES] = NOT_CANOPY
            self._flags[chosen] = 0
        self.counts = np.zeros(_CLASS_COUNT, np.int64)  # without the withheld
        self.withheld = self.synthetic = 0

    def flags_of(self, chunk: Any) -> np.ndarray:
        classes = np.asarray(chunk.classification)
        withheld, synthetic = np.flatnonzero(chunk.withheld), np.flatnonzero(chunk.synthetic)
        flags = self._flags.take(classes)
        flags |= np.where(np.asarray(chunk.return_number) <= 1, np.uint16(FIRST), np.uint16(0))
        flags[withheld] |= WITHHELD
        flags[synthetic] |= SYNTHETIC
        self.counts += np.bincount(np.delete(classes, withheld), minlength=_CLASS_COUNT)
        self.withheld += len(withheld)
        self.synthetic += len(synthetic)
        return flags

    @property
    def not_canopy(self) -> int:
        """The flags of points that could be vegetation, but are not taken for it. Known once the file is read."""
        trees, unclassified = (
            self.counts[classes].sum() for classes in (_TREE_CLASSES, UNCLASSIFIED_CLASSES)
        )
        return NOT_CANOPY | UNCLASSIFIED if trees > _MIN_TREES_PER_UNCLASSIFIED * unclassified else NOT_CANOPY

    @property
    def not_returns(self) -> int:
        """The flag of points that were made up to fill gaps. A cloud from photographs may have no others."""
        return SYNTHETIC if 2 * self.synthetic < self.counts.sum() else 0

    def left_out(self) -> Counter[tuple[int, str]]:
        """The points that are neither vegetation nor ground, by class and its name."""
        is_out = (self._flags & (IGNORED | BUILT | self.not_canopy) != 0) & (self.counts > 0)
        return Counter(
            {
                (number, self._known.get(number, (_UNKNOWN,))[0]): int(self.counts[number])
                for number in np.flatnonzero(is_out).tolist()
            }
        )


def report_classes(files: list[FileClasses], name: str) -> None:
    """Says what is left out of the canopy: as a warning where that may be trees."""
    left_out = sum((file.left_out() for file in files), Counter[tuple[int, str]]())
    rows = {key: f"class {key[0]} ({key[1]}): {count:,}" for key, count in sorted(left_out.items())}
    doubtful = [rows.pop(key) for key in list(rows) if key[1] == _UNKNOWN or key[0] in VEGETATION_CLASSES]
    flagged = {
        "withheld": sum(file.withheld for file in files),
        "synthetic": sum(file.synthetic for file in files if file.not_returns),
    }
    if others := [*rows.values(), *(f"{flag}: {count:,}" for flag, count in flagged.items() if count)]:
        feedback.info(f"Points of “{name}” that do not count as vegetation: {'; '.join(others)}.")
    if doubtful:
        feedback.warn(
            f"Points of “{name}” that are left out: {listing(doubtful)}. If they are vegetation, "
            "list all the classes that are in CLASSES."
        )


def check_mostly_known(files: list[FileClasses], name: str) -> None:
    """Where most points have a supplier's own classes, the trees are probably among them."""
    unknown = Counter[int]()
    for file in files:
        unknown.update(
            {number: count for (number, kind), count in file.left_out().items() if kind == _UNKNOWN}
        )
    share = sum(unknown.values()) / max(sum(file.counts.sum() for file in files), 1)
    if share > _MAX_UNKNOWN_SHARE:
        raise InputError(
            f"{share:.0%} of the points of “{name}” have classes of unknown meaning: "
            f"{listing(sorted(unknown))}. Give the classes that are vegetation in CLASSES."
        )
