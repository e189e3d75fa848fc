import pandas as pd
from hypothesis import example, given, settings
from hypothesis import strategies as st

from foreststock.common.inputs import TableInput
from foreststock.engine.tables.escaping import escape_formula, unescape_formula
from foreststock.engine.tables.reading import read_table

TEXTS = st.text("'=+-@a5.é", min_size=1, max_size=6)


@settings(max_examples=400)
@given(TEXTS | st.text())
def test_unescaping_undoes_escaping(text):
    assert unescape_formula(escape_formula(text)) == text


def test_only_what_would_run_or_looks_escaped_is_marked():
    marked = ["=1+1", "-young", "+5 years", "@home", "'=1", "''-a"]
    assert list(map(escape_formula, marked)) == [f"'{text}" for text in marked]
    plain = ["-3", "+1e5", "-", "'t Harde", "'-3", "a=b", 3, None]
    assert list(map(escape_formula, plain)) == list(map(unescape_formula, plain)) == plain


@given(name=TEXTS, cells=st.lists(TEXTS, min_size=1, max_size=5))
@example(name="+5 years", cells=["-young", "'-young", "'t Harde"])
def test_an_escaped_csv_reads_back(tmp_path_factory, name, cells):
    path = tmp_path_factory.mktemp("csv") / "t.csv"
    columns = {"row": range(len(cells)), "size": 1.5, escape_formula(name): list(map(escape_formula, cells))}
    pd.DataFrame(columns).to_csv(path, index=False, encoding="utf-8-sig")
    table = read_table(TableInput(str(path)))
    assert table.fields == ["row", "size", name] and list(table.column(name)) == cells
