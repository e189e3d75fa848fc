import os
import shutil
import subprocess
import sys

from foreststock.common import ROOT


def test_a_kernel_follows_a_constant_that_changes_in_another_file(tmp_path):
    copy = tmp_path / "foreststock"
    for folder in ("common", "engine/runtime"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "__init__.py").touch()
    (copy / "engine/trial.py").write_text(
        "from .runtime.kernels import kernel\nfrom .factor import FACTOR\n\n"
        "@kernel\ndef scaled(value):\n    return FACTOR * value\n"
    )

    def result():
        code = "from foreststock.engine.trial import scaled; print(scaled(1), len(scaled.stats.cache_hits))"
        variables = {**os.environ, "PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-c", code], env=variables, text=True).split()

    (copy / "engine/factor.py").write_text("FACTOR = 2")
    assert [result(), result()] == [["2", "0"], ["2", "1"]]
    (copy / "engine/factor.py").write_text("FACTOR = 30")
    assert result() == ["30", "0"]
    assert len(list((tmp_path / "cache").iterdir())) == 1
