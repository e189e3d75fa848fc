"""Runs the tests on each channel, each on what the ones before it left."""

from __future__ import annotations

import numpy as np

from ....common.inputs import QualityControl
from ...runtime import feedback
from ..kinds import TEMPERATURES, Kind
from ..series import Series, named_fields
from .dead import find_dead
from .erratic import find_erratic
from .flags import Flag, Quality
from .jumps import find_jumps
from .limits import possible_range
from .record import Record
from .spikes import find_spikes
from .stuck import find_stuck

_SMOOTH = (*TEMPERATURES, Kind.STEM, Kind.SOIL_WATER, Kind.PRESSURE)
_FITFUL = (Kind.RAIN, Kind.DIRECTION)  # any reading may follow any other


def check_quality(series: Series, settings: QualityControl) -> Quality:
    shape = series.values.shape
    quality = Quality(np.zeros(shape, np.uint8), np.zeros(shape), series.values.copy())
    if not settings.check:
        return quality
    exempt = named_fields(series.table, settings.unchecked)
    for column, name in enumerate(series.fields * len(series.stations)):
        steps = series.steps_of(series.faults[name], column)
        quality.flags[steps[np.isnan(series.values[steps, column])], column] = Flag.FAULT_CODE
        if name not in exempt:
            _check_column(series, settings, quality, column)
    return quality


def _check_column(series: Series, settings: QualityControl, quality: Quality, column: int) -> None:
    name = series.field_of(column)
    kind, values = series.kinds[name], series.values[:, column].copy()

    def reject(is_faulty: np.ndarray, flag: Flag) -> None:
        feedback.check_cancelled()
        quality.flags[is_faulty & ~np.isnan(values), column] = flag
        values[is_faulty] = np.nan

    quality.checked.append(column)
    reject(np.isinf(values), Flag.IMPOSSIBLE)
    if limits := possible_range(kind, f"{name} {series.units[name]}", values, series.step):
        quality.limits[column] = limits
        reject((values < limits[0]) | (values > limits[1]), Flag.IMPOSSIBLE)
    reject(find_dead(Record(values, series.step), kind), Flag.DEAD)
    if kind in _SMOOTH:
        reject(find_erratic(Record(values, series.step)), Flag.ERRATIC)
    if kind not in _FITFUL:
        reject(find_spikes(Record(values, series.step), kind, settings.spike), Flag.SPIKE)
    reject(find_stuck(Record(values, series.step), kind), Flag.STUCK)
    if kind == Kind.STEM:
        jumps = find_jumps(values, series.step, settings.jump, series.times(np.arange(len(values))))
        quality.flags[jumps.steps, column] = Flag.JUMP
        quality.offsets[:, column], quality.jump_limits[column] = jumps.offsets(len(values)), jumps.limit
    quality.cleaned[:, column] = values - quality.offsets[:, column]
