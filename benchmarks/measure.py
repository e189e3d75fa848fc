"""Timing, memory and printing for benchmarks."""

import subprocess
import tempfile
import threading
import time
from pathlib import Path

import psutil

from foreststock.common import ROOT
from foreststock.processing_provider.client import stop_workers

DATA = ROOT.parent / "shared" / "data"


def command(*words, system=False):
    """Runs a peer; with `system`, the distribution's, outside this environment."""
    settings = {"PATH": "/usr/bin:/bin", "HOME": tempfile.gettempdir()} if system else None
    done = subprocess.run([str(word) for word in words], env=settings, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stdout + done.stderr)


def install(*packages):
    subprocess.run([ROOT / "scripts/apt-install", *packages], check=True)


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def warm_seconds(work):
    """For work that runs an algorithm. Each run writes new files, as the peer does."""
    times = []
    for _ in range(4):
        start = time.perf_counter()
        output = work().get("OUTPUT")
        times.append(time.perf_counter() - start)
        if isinstance(output, str) and "processing_" in output:
            Path(output).unlink()
    return sorted(times[1:])[1]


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
