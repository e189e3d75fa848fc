"""Writes docs/algorithms.md from the algorithms' own help; with `screenshots`, also the tutorial's pictures."""

import shutil
import sys
import tempfile
from pathlib import Path

from learner_table import write_learner_table

from foreststock.algorithms import ALGORITHMS
from foreststock.common import ROOT
from foreststock.processing_provider.outputs import Output
from foreststock.processing_provider.parameters import flatten

HEAD = """# Algorithms

Each id is `foreststock:` and the name below. A parameter is described where it first appears, and only named after
that. **Bold** ones are required. `make docs` writes this page.
"""


def described(parameter):
    default = parameter.default
    shown = "" if default in (None, "", []) else ", ".join(default) if isinstance(default, list) else default
    kind = "Output: " * isinstance(parameter, Output) + parameter.label
    request = " Made only on request." * getattr(parameter, "on_request", False)
    text = f"{kind}. {parameter.help} {parameter.expected()}{request}".strip().replace("|", "\\|")
    name = f"**`{parameter.name}`**" if parameter.required else f"`{parameter.name}`"
    return f"| {name} | {text} | {shown} |"


def reference():
    lines, first, section = [HEAD], {}, ""
    for kind in ALGORITHMS:
        name, rows, earlier = kind.__name__.lower(), [], {}
        if kind.section != section:
            lines.append(f"## {(section := kind.section)}\n")
        lines += [f"### {name}\n", f"**{kind.title}.** " + "\n\n".join(kind().help_paragraphs()), ""]
        for parameter in flatten(kind.inputs):
            home = first.setdefault(described(parameter), name)
            rows += [described(parameter)] * (home == name)
            earlier.setdefault(home, []).append(f"`{parameter.name}`")
        lines += ["| Parameter | Meaning | Default |", "|---|---|---|", *rows, ""] * bool(rows)
        lines += [
            f"As in [{home}](#{home}): {', '.join(names)}.\n"
            for home, names in earlier.items()
            if home != name
        ]
        results = [f"`{key}` ({label})" for key, label in {**kind.figures, **kind.texts}.items()]
        lines += [f"Also returns {', '.join(results)}.\n"] * bool(results)
    return "\n".join(lines)


def take_screenshots():
    sys.path.append(str(ROOT / "tests"))
    from profiles import link_checkout
    from support.interfaces import in_desktop

    with tempfile.TemporaryDirectory() as folder:
        link_checkout(folder)
        in_desktop(Path(folder), "dock_session", {})
        for name in ("data", "screen", "compare", "preview"):
            shutil.copy(Path(folder) / f"{name}.png", ROOT / "docs/images")


if __name__ == "__main__":
    (ROOT / "docs/algorithms.md").write_text(reference(), encoding="utf-8")
    write_learner_table()
    if sys.argv[1:] == ["screenshots"]:
        take_screenshots()
