"""Writes docs/algorithms.md and the manual's generated lists; with `screenshots`, also the tutorial's pictures."""

import shutil
import sys
import tempfile
from collections import defaultdict
from itertools import groupby
from pathlib import Path
from typing import Any

from learner_table import write_learner_table
from reference_list import write_reference_list

from foreststock.algorithms import ALGORITHMS
from foreststock.common import ROOT
from foreststock.processing_provider.base import Algorithm
from foreststock.processing_provider.outputs import Output
from foreststock.processing_provider.parameters import Parameter, flatten

HEAD = """# Algorithms

Each id is `foreststock:` and the name below. A parameter is described where it first appears, and only named after
that. **Bold** ones are required. `make docs` writes this page.
"""


def default_text(default: Any) -> str:
    if default is None:
        return ""
    return ", ".join(default) if isinstance(default, list) else str(default)


def table_row(parameter: Parameter) -> str:
    text = f"{parameter.label}. {parameter.help} {parameter.expected()}"
    if isinstance(parameter, Output):
        text = f"Output: {text}"
        if parameter.on_request:
            text += " Made only on request."
    text = text.strip().replace("|", "\\|")
    name = f"**`{parameter.name}`**" if parameter.required else f"`{parameter.name}`"
    return f"| {name} | {text} | {default_text(parameter.default)} |"


def algorithm_lines(kind: type[Algorithm], first_seen: dict[str, str]) -> list[str]:
    """`first_seen` has the algorithm under which each row is printed, and gains this one's new rows."""
    name = kind.__name__.lower()
    lines = [f"### {name}\n", f"**{kind.title}.** " + "\n\n".join(kind().help_paragraphs()), ""]
    rows, elsewhere = [], defaultdict(list)
    for parameter in flatten(kind.inputs):
        row = table_row(parameter)
        home = first_seen.setdefault(row, name)
        if home == name:
            rows.append(row)
        else:
            elsewhere[home].append(f"`{parameter.name}`")
    if rows:
        lines += ["| Parameter | Meaning | Default |", "|---|---|---|", *rows, ""]
    lines += [f"As in [{home}](#{home}): {', '.join(names)}.\n" for home, names in elsewhere.items()]
    results = [
        f"`{key}` ({label})" for key, label in {**kind.figures, **kind.texts, **kind.layer_lists}.items()
    ]
    if results:
        lines.append(f"Also returns {', '.join(results)}.\n")
    return lines


def reference() -> str:
    lines = [HEAD]
    first_seen: dict[str, str] = {}
    for section, kinds in groupby(ALGORITHMS, key=lambda kind: kind.section):
        lines.append(f"## {section}\n")
        for kind in kinds:
            lines += algorithm_lines(kind, first_seen)
    return "\n".join(lines)


def take_screenshots() -> None:
    sys.path.append(str(ROOT / "tests"))
    from profiles import link_checkout
    from support.interfaces import in_desktop

    with tempfile.TemporaryDirectory() as folder:
        link_checkout(Path(folder))
        in_desktop(Path(folder), "dock_session", {})
        for name in ("data", "screen", "compare", "preview"):
            shutil.copy(Path(folder) / f"{name}.png", ROOT / "docs/images")


if __name__ == "__main__":
    (ROOT / "docs/algorithms.md").write_text(reference(), encoding="utf-8")
    write_learner_table()
    write_reference_list()
    if sys.argv[1:] == ["screenshots"]:
        take_screenshots()
