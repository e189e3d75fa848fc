"""Timing, memory and printing for benchmarks."""

import threading
import time

import psutil

from foreststock.processing_provider.client import stop_workers


def seconds(work, repeats=1):
    """The median of some runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return sorted(times)[len(times) // 2]


def warm_seconds(work):
    work()
    return seconds(work, 3)


def peak_megabytes(work):
    """The most memory that a fresh worker holds during the work."""
    stop_workers()
    peak, done = [0], threading.Event()

    def watch():
        while not done.wait(0.02):
            peak[0] = max(peak[0], sum(child.memory_info().rss for child in psutil.Process().children()))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        work()
    finally:
        done.set()
        watcher.join()
    return peak[0] / 1e6


def row(*cells):
    print(
        "|",
        " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def header(*cells):
    row(*cells)
    row(*["---"] * len(cells))


def race(name, peer, ours, target):
    row(name, peer, ours, f"{peer / ours:.1f}×", f"{target}×")


def race_header(peer="Peer"):
    header("Work", f"{peer} (s)", "Forest Stock (s)", "Ratio", "Target")
