"""Quality control on de-tha and loetschental: the share of injected faults found, and of good readings flagged."""

import time
from functools import partial

import numpy as np
from measure import DATA, header, row
from support.faults import checked, real_channels, tally, with_resets, with_spikes, with_stuck_runs

SEEDS = range(3)
STEM = "stem_diameter_mm"


def trial(title, channels, faults_for):
    """`faults_for` gives the function that adds the faults, for a step in seconds."""
    sums = {
        name: sum(tally(name, values, step, faults_for(step), seed) for seed in SEEDS)
        for name, (values, step) in channels.items()
    }
    found, faults, flagged, good = sum(sums.values())
    missed = [f"{name} {own[0] / own[1]:.0%}" for name, own in sums.items() if own[0] < 0.9 * own[1]]
    row(title, faults, f"{found / faults:.1%}", f"{flagged / good:.3%}", ", ".join(missed))


def main(folder):
    channels = real_channels(DATA)
    header("Fault", "Injected", "Found", "Good readings flagged", "Channels under 90%")
    for size, width in [(1, 1), (2, 1), (3, 1), (4, 1), (5, 1), (8, 1), (5, 3)]:
        spikes = partial(with_spikes, size=size, width=width)
        trial(f"Spikes of {size} SD, {width} wide", channels, lambda step, spikes=spikes: spikes)
    for hours in (6, 12, 24, 72, 336):
        trial(
            f"Stuck for {hours} hours",
            channels,
            lambda step, hours=hours: partial(
                with_stuck_runs, length=hours * 3600 // step, count=10 if hours < 100 else 3
            ),
        )
    for gap, sizes in {0: (0.1, 0.2, 0.5, 1), 24: (0.5, 1, 2), 240: (1, 2, 5)}.items():
        for size in sizes:
            resets = partial(with_resets, size=size, gap=gap, count=20 if gap < 100 else 8)
            title = f"Resets of {size} mm" + (f" in gaps of {gap} hours" if gap else "")
            trial(title, {STEM: channels[STEM]}, lambda step, resets=resets: resets)
    print()
    header("Channel, as published", "Readings", "Flagged", "CPU seconds")
    for name, (values, step) in channels.items():
        start = time.process_time()
        flagged = np.count_nonzero(checked(name, values, step).flags)
        row(name, np.isfinite(values).sum(), flagged, time.process_time() - start)
