"""The table of learners' defaults in docs/methods.md, from the learners themselves."""

import re
from dataclasses import asdict

from foreststock.common import ROOT
from foreststock.common.choices import METHODS
from foreststock.engine.learners.registry import find_learner, members_of

PAGE = ROOT / "docs/methods.md"
HEAD = "| `METHOD` | Settings and their defaults | A search tries | Search by default |\n|---|---|---|---|\n"


def shown(value):
    return value if isinstance(value, str) else f"{value:.3g}"


def row(method, name, overrides):
    learner = find_learner(name)
    defaults = [
        f"`{key.upper()}`" if value is None else f"`{key.upper()}` {shown(value)}"
        for key, value in asdict(learner.settings(**overrides)).items()
    ]
    searched = [f"`{key.upper()}`" for key in learner.search_space]
    title = f"`{method}`" if method == name else f"`{method}`: its `{name}`"
    return f"| {title} | {', '.join(defaults)} | {', '.join(searched)} | {learner.default_search} |\n"


def page_with_table():
    members = [(method, *member) for method in METHODS for member in members_of(method).items()]
    rows = [row(*member) for member in members if find_learner(member[1]).setting_names]
    return re.sub(re.escape(HEAD) + r"(\|.*\n)*", HEAD + "".join(rows), PAGE.read_text(encoding="utf-8"))


def write_learner_table():
    PAGE.write_text(page_with_table(), encoding="utf-8")
