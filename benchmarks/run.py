"""Runs the named benchmarks, or all: each prints a table. Peers are timed in the same run."""

import importlib
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE.parent / "scripts"), str(HERE.parent / "tests")]

if __name__ == "__main__":
    from headless import start_qgis

    start_qgis()
    for name in sys.argv[1:] or sorted(path.stem[len("bench_") :] for path in HERE.glob("bench_*.py")):
        module = importlib.import_module(f"bench_{name}")
        print(f"\n## {name}: {module.__doc__}\n", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            module.main(Path(folder))
