"""Rules for the engine's source, against faults that show only on other systems."""

import ast
import subprocess
import sys

import pytest

from foreststock.common import ROOT

CALLS = [
    (f"{file.relative_to(ROOT)}:{node.lineno}", node)
    for file in (ROOT / "engine").rglob("*.py")
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
    if isinstance(node, ast.Call)
]


def name_of(call):
    return ast.unparse(call.func).rpartition(".")[2]


def test_no_array_has_pythons_int_as_its_type():
    """It has 32 bits in Windows's numpy 1."""
    takers = {"isinstance", "map", "defaultdict"}
    assert [
        place
        for place, call in CALLS
        if name_of(call) not in takers
        and "int" in map(ast.unparse, [*call.args, *(one.value for one in call.keywords)])
    ] == []


def test_what_fails_on_users_systems_is_not_called():
    """`nnls` raises in scipy 1.12 to 1.14. The others make folders that only their owner can open."""
    assert [
        place for place, call in CALLS if name_of(call) in ("nnls", "mkdtemp", "TemporaryDirectory")
    ] == []


@pytest.mark.once
def test_the_engines_tests_load_without_qgis():
    script = "import sys, pytest; sys.modules['qgis'] = None; sys.exit(pytest.main(['--collect-only', 'tests/engine']))"
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
