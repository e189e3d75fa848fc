"""Chooses known values to hide, in copies of the real gaps, so that a fill can be tested. All constants are our own choice.

A copy has its gap's length and time of day, lies near it in the season, and takes along the channels that were lost with it.
"""

from __future__ import annotations

from itertools import islice

import numpy as np

from ...common.units import YEAR_DAYS
from .gaps import MIN_LONG_STEPS, gap_spans

MIN_TESTS = 3  # hidden gaps of a length, before a real one of that length is filled
_HIDDEN_SHARE = 0.16  # of a channel's known values in a round, shared among its classes of length
_CLASS_WEIGHTS = np.array([1, 1, 2, 3])  # a share holds fewer long gaps, and each is only one test
_LONG_CLASS_DAYS = (1, 10)
_WANTED_LONG_TESTS, _MAX_ROUNDS = 8, 6
_MAX_COPIES = 250  # of a class, in a round
_MAX_TESTED_SHARE = 1 / 4  # of the known values: a longer gap would leave too little to learn from
_MAX_SHARE_OF_LONGEST = 3 / 8  # and for all of its copies in a round
_TRIES, _CHOICES = 32, 5  # places that are drawn for each copy, and the best of them that are compared
_SEASON_DAYS = 45  # the standard deviation of a copy's shift, besides whole years
_MIN_DAYS = 4  # a shorter record's gaps are shifted by any number of steps
_MIN_KNOWN_SHARE = 0.5  # of a copy's steps
_LOST_TOGETHER_SHARE = 0.9  # of a gap's steps, that another channel must lack


def _running_counts(is_set: np.ndarray) -> np.ndarray:
    return np.pad(np.cumsum(is_set, axis=0, dtype=np.int32), [(1, 0), (0, 0)])


class Hider:
    """Hides values round by round, and prefers those that no earlier round hid.

    `is_gap` are the gaps to copy, and `days` each step's time. A slow method can ask for a single round.
    """

    def __init__(
        self,
        is_gap: np.ndarray,
        is_known: np.ndarray,
        days: np.ndarray,
        rng: np.random.Generator,
        is_single: bool = False,
    ) -> None:
        self._is_known, self._days, self._rng = is_known, days, rng
        self._known_before = _running_counts(is_known)
        self._was_hidden = np.zeros(is_known.shape, bool)
        self._step_days = float(np.diff(days).min())
        self._copies_of_longest = MIN_TESTS if is_single else 1
        self._classes = [self._by_length(gap_spans(own), channel) for channel, own in enumerate(is_gap.T)]
        # A round holds few very long gaps, so channels that have them get further rounds of those alone.
        longest = np.array([np.diff(own[-1]).max(initial=0) for own in self._classes])
        needed = np.ceil(_WANTED_LONG_TESTS * longest / (_HIDDEN_SHARE * self._known_before[-1]))
        self._rounds = np.clip(needed, MIN_TESTS, _MAX_ROUNDS) if not is_single else np.ones(len(needed))
        self.rounds = int(self._rounds.max())

    def _by_length(self, spans: np.ndarray, channel: int) -> list[np.ndarray]:
        share = min(_MAX_TESTED_SHARE, _MAX_SHARE_OF_LONGEST / self._copies_of_longest)
        spans = spans[spans[:, 1] - spans[:, 0] <= share * self._known_before[-1, channel]]
        limits = np.maximum([0, *(days / self._step_days + 0.5 for days in _LONG_CLASS_DAYS)], MIN_LONG_STEPS)
        ranks = np.searchsorted(limits, spans[:, 1] - spans[:, 0], "right")
        return [spans[ranks == rank] for rank in range(len(_CLASS_WEIGHTS))]

    def hide(self, number: int = 0, may_start: np.ndarray | None = None) -> np.ndarray:
        """The values of the round with this number. `may_start` are the steps at which a copy is allowed to."""
        self._may_start = np.ones(len(self._days), bool) if may_start is None else may_start
        self._is_hidden = np.zeros(self._is_known.shape, bool)
        self._fresh_before = _running_counts(self._is_known & ~self._was_hidden)
        weights = _CLASS_WEIGHTS * np.array([[len(spans) > 0 for spans in own] for own in self._classes])
        weights[self._rounds <= number] = 0
        if number >= MIN_TESTS:
            weights[:, :-1] = 0
        # Long gaps are placed first, while there is room for them.
        for rank in reversed(range(len(_CLASS_WEIGHTS))):
            for channel in self._rng.permutation(np.flatnonzero(weights[:, rank])).tolist():
                share = _HIDDEN_SHARE * weights[channel, rank] / weights[channel].sum()
                self._hide_class(channel, self._classes[channel][rank], share)
        self._was_hidden |= self._is_hidden
        return self._is_hidden & self._is_known

    def _hide_class(self, channel: int, spans: np.ndarray, share: float) -> None:
        """The longest that fits, which sets how long a gap may be filled; then any, until the share is hidden."""
        by_length = spans[np.argsort(spans[:, 0] - spans[:, 1], kind="stable")][:_TRIES]
        drawn = spans[self._rng.integers(len(spans), size=_MAX_COPIES)]
        # What was hidden along with other channels counts.
        lengths = np.diff(gap_spans(self._is_hidden[:, channel])).ravel()
        shortest, longest = np.diff(spans).min(), np.diff(spans).max()
        left = (
            share * self._known_before[-1, channel]
            - lengths[(lengths >= shortest) & (lengths <= longest)].sum()
        )
        for _ in range(self._copies_of_longest - int((lengths == longest).sum())):
            places = zip(by_length.tolist(), self._places(channel, by_length))
            left -= next(filter(None, (self._copy(channel, span, own) for span, own in places)), 0)
        for (start, end), own in zip(drawn.tolist(), self._places(channel, drawn)):
            if left < (end - start) / 2:
                break
            left -= self._copy(channel, [start, end], own)

    def _places(self, channel: int, spans: np.ndarray) -> list[np.ndarray]:
        """For each gap, the steps at which a copy could start, the best first."""
        days, rng, size = self._days, self._rng, (len(spans), _TRIES)
        lengths, own_days = np.diff(spans), days[spans[:, :1]]
        spread = np.minimum(_SEASON_DAYS + 2 * lengths * self._step_days, (days[-1] - days[0]) / 2)
        years = np.round((days[rng.integers(len(days), size=size)] - own_days) / YEAR_DAYS)
        shifts = years * YEAR_DAYS + spread * rng.normal(size=size)
        if days[-1] - days[0] > _MIN_DAYS:
            shifts = shifts.round()
        starts = np.searchsorted(days, own_days + shifts - self._step_days / 2)
        is_inside = (starts > 0) & (starts + lengths < len(days))
        starts = np.where(is_inside, starts, 0)
        ends = starts + lengths
        known, fresh = (
            (before[ends, channel] - before[starts, channel]) / lengths
            for before in (self._known_before, self._fresh_before)
        )
        # Between two known values, so that it is no longer than its gap.
        is_fit = is_inside & self._is_known[starts - 1, channel] & self._is_known[ends, channel]
        merit = np.where(is_fit & self._may_start[starts] & (known >= _MIN_KNOWN_SHARE), known + fresh, 0)
        ranked = np.take_along_axis(starts, np.argsort(-merit.round(1), axis=1, kind="stable"), axis=1)
        return [own[:count] for own, count in zip(ranked, (merit > 0).sum(axis=1))]

    def _copy(self, channel: int, span: list[int], places: np.ndarray) -> int:
        """Hides a copy, and gives its length; 0 if no place is free.

        Of the first free places it takes that where least is hidden of the other channels, which the real gap has.
        """
        start, end = span
        length, hidden = end - start, self._is_hidden
        free = (
            place for place in places.tolist() if not hidden[place - 1 : place + length + 1, channel].any()
        )
        choices = list(islice(free, _CHOICES if length >= MIN_LONG_STEPS else 1))
        if not choices:
            return 0
        place = min(choices, key=lambda place: np.count_nonzero(hidden[place : place + length]))
        known = self._known_before[end] - self._known_before[start]
        hidden[place : place + length] |= known <= (1 - _LOST_TOGETHER_SHARE) * length
        return length
