"""Reads CSV and other delimited text, whatever its encoding and separator."""

from __future__ import annotations

import codecs
import csv
import io
import itertools
from pathlib import Path

import pandas as pd

from ...common.errors import InputError
from . import numbers
from .header import SAMPLE_ROWS, table_below_header
from .table import Table

MAX_BYTES = 1 << 30
_SAMPLE_CHARACTERS = 1 << 22
_SEPARATORS = "\t;|,"  # in order of preference, where two fit equally well


def read_delimited(path: Path, name: str, encoding: str) -> Table:
    text = _decode(path, encoding)
    head = list(itertools.islice(io.StringIO(text[:_SAMPLE_CHARACTERS], newline=None), SAMPLE_ROWS))
    try:
        samples = {
            mark: list(csv.reader(head, delimiter=mark, skipinitialspace=True)) for mark in _SEPARATORS
        }
        separator = max(_SEPARATORS, key=lambda mark: _separator_score(samples[mark]))
        sample = samples[separator]
        cells = pd.read_csv(
            io.StringIO(text, newline=None),
            sep=separator,
            header=None,
            names=range(max(map(len, sample), default=0) + 2),  # room to see cells that spill over
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (csv.Error, pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise InputError(
            f"“{path.name}” is not a regular table ({str(error).strip()}). Look there for a stray quote or separator."
        ) from error
    cells.index += 1
    table = table_below_header(cells, name, [len(row) for row in sample])
    table.usual_decimal = {",": ".", ";": ","}.get(separator, "")
    return table


def _decode(path: Path, encoding: str) -> str:
    if not path.is_file():
        raise InputError(f"The file “{path}” does not exist.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"“{path.name}” is larger than the limit of 1 GB for a text table. Split it.")
    remedy = (
        "Set ENCODING to the one it was saved in, such as GBK, cp1252 or UTF-16, or save it as CSV UTF-8."
    )
    data = path.read_bytes()
    try:
        text = data.decode(encoding)
    except LookupError:
        raise InputError(f"“{encoding}” is not a known encoding. {remedy}") from None
    except UnicodeError:
        raise InputError(f"“{path.name}” is not {encoding.upper()} text. {remedy}") from None
    if "\0" in text or "\ufffd" in text:
        raise InputError(f"“{path.name}” has garbled characters when read as {encoding.upper()}. {remedy}")
    # Most encodings accept any bytes, but other text is all but never valid UTF-8 by chance.
    if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig") and not data.isascii():
        as_utf8 = data.decode(errors="replace")
        # Short GBK text can pass for UTF-8's two-byte letters, but not for its longer ones.
        if "\ufffd" not in as_utf8 and (len(text) == len(data) or max(as_utf8) >= "\u0800"):
            raise InputError(f"“{path.name}” is UTF-8, and {encoding} would garble it. Leave ENCODING empty.")
    return text.lstrip("\ufeff")


def _separator_score(rows: list[list[str]]) -> tuple[int, int]:
    """The right separator uncovers the most numbers; failing any, it splits the most rows."""
    split = [row for row in rows if len(row) > 1]
    figures = sum(bool(numbers.decimal_marks(cell)) for row in split for cell in row)
    return (figures, len(split)) if 2 * len(split) > sum(map(any, rows)) else (0, 0)
