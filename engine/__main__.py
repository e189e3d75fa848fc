"""Starts the worker or a survey of packages: python __main__.py FOLDER worker|survey [ARGUMENTS].

FOLDER holds the packages that we installed. The plugin is imported as `foreststock` whatever its own folder is
called, because numba's cache breaks when one file is imported under two names.
"""

import importlib
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

if __name__ == "__main__":
    # Tiles and folds get a thread each; BLAS threads within them would only queue for the same cores.
    limits = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"]
    os.environ.update(dict.fromkeys(limits, "1"))
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    spec: Any = importlib.util.spec_from_file_location("foreststock", here.parent / "__init__.py")
    sys.modules["foreststock"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["foreststock"])
    packages = importlib.import_module("foreststock.common.packages")
    folder, program, *arguments = sys.argv[1:]
    home = packages.installations_home(Path(folder).absolute())
    sys.path[:0] = map(str, packages.installations(home))
    if program == "worker":
        importlib.import_module("foreststock.engine.runtime.worker").serve()
    else:
        importlib.import_module("foreststock.engine.runtime.survey").report(home, *arguments)
