"""Reads CSV and other delimited text, whatever its separator, a block of rows at a time."""

from __future__ import annotations

import codecs
import csv
import io
import itertools
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ...common.errors import InputError
from . import numbers
from .escaping import unescape_formula
from .header import SAMPLE_ROWS, HeaderFinder, is_summary, table_below_header
from .table import Header, Table

MAX_BYTES = 1 << 30
_SAMPLE_CHARACTERS = 1 << 22
_SEPARATORS = "\t;|,"  # in order of preference, where two fit equally well
# A block is 20 MB or so while it is read. With fewer rows, pandas spends its time on the columns themselves.
_BLOCK_CELLS, _MIN_BLOCK_ROWS = 250_000, 500
_REMEDY = "Set ENCODING to the one it was saved in, such as GBK, cp1252 or UTF-16, or save it as CSV UTF-8."


def read_delimited(
    path: Path, name: str, encoding: str, header_of: HeaderFinder, progress: Callable[[float], None]
) -> Table:
    def grids() -> Iterator[np.ndarray]:
        for block in blocks:
            progress(os.lseek(file.fileno(), 0, os.SEEK_CUR) / path.stat().st_size)
            yield block.to_numpy()

    start, unended_line = _checked_text(path, encoding)
    text = start.lstrip("\ufeff")
    head = list(itertools.islice(io.StringIO(text), SAMPLE_ROWS))
    try:
        samples = {mark: _split(head, mark) for mark in _SEPARATORS}
        separator = max(_SEPARATORS, key=lambda mark: _separator_score(samples[mark]))
        sample = samples[separator]
        header = header_of([list(map(unescape_formula, row)) for row in sample], name)
        _check_last_row(sample[max(header.first_row - 1, 0) :], _split([unended_line], separator)[0], name)
        width = max(map(len, [*sample, header.titles])) + 2  # room to see cells that spill over
        with path.open(encoding=encoding) as file:
            file.read(len(start) - len(text))  # the byte-order mark
            blocks = pd.read_csv(
                file,
                sep=separator,
                header=None,
                names=range(width),
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
                chunksize=max(_BLOCK_CELLS // width, _MIN_BLOCK_ROWS),
            )
            table = table_below_header(grids(), name, header, is_csv=True)
            if header.has_whole_rows and "" in table.factorize(table.fields[-1])[1]:
                file.seek(0)
                _check_widths(csv.reader(file, delimiter=separator, skipinitialspace=True), header, name)
    except (csv.Error, pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise InputError(
            f"“{path.name}” is not a regular table ({str(error).strip()}). Look there for a stray quote or separator."
        ) from error
    table.usual_decimal = {",": ".", ";": ","}.get(separator, "")
    return table


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _checked_text(path: Path, encoding: str) -> tuple[str, str]:
    """The text's start, and what follows its last line break, once all of it is known to be in the encoding."""
    if not path.is_file():
        raise InputError(f"The file “{path}” does not exist.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"“{path.name}” is larger than the limit of 1 GB for a text table. Split it.")
    start = unended_line = ""
    try:
        with path.open(encoding=encoding) as file:
            while text := file.read(_SAMPLE_CHARACTERS):
                if "\0" in text or "\ufffd" in text:
                    raise InputError(
                        f"“{path.name}” has garbled characters when read as {encoding.upper()}. {_REMEDY}"
                    )
                start = start or text
                unended_line = text.rpartition("\n")[2] if "\n" in text else unended_line + text
    except LookupError:
        raise InputError(f"“{encoding}” is not a known encoding. {_REMEDY}") from None
    except UnicodeError:
        raise InputError(f"“{path.name}” is not {encoding.upper()} text. {_REMEDY}") from None
    if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
        _check_is_not_utf8(path, encoding)
    return start, unended_line


def _check_is_not_utf8(path: Path, encoding: str) -> None:
    """Most encodings accept any bytes, but other text is all but never valid UTF-8 by chance."""
    with path.open("rb") as file:
        data = b"".join(itertools.islice((line for line in file if not line.isascii()), 10_000))
    as_utf8 = data.decode(errors="replace")
    if data and "\ufffd" not in as_utf8:
        # Short GBK text can pass for UTF-8's two-byte letters, but not for its longer ones.
        is_one_byte = len(data.decode(encoding, "ignore")) == len(data)
        if is_one_byte or max(as_utf8) >= "\u0800":
            raise InputError(f"“{path.name}” is UTF-8, and {encoding} would garble it. Leave ENCODING empty.")


def _check_last_row(sample: list[list[str]], last: list[str], name: str) -> None:
    """A file that was cut short ends without a line break, in a row with too few cells. A footnote has one cell."""
    widths = {len(row) for row in sample[:-1] if row}
    if len(widths) == 1 and 1 < len(last) < min(widths) and not is_summary(last[0]):
        raise InputError(
            f"“{name}” seems to be cut short: it ends after {len(last)} of a row's {min(widths)} cells. Copy the file "
            "again. If nothing is missing, complete or delete its last row."
        )


def _check_widths(rows: Iterator[list[str]], header: Header, name: str) -> None:
    """pandas pads a short row, whose values may have slipped into the wrong fields."""
    width = max(column for column, title in enumerate(header.titles, 1) if title)
    for number, row in enumerate(rows, 1):
        if number > header.first_row and 0 < len(row) < width and row[0][:1].isdigit():
            raise InputError(
                f"“{name}”, row {number}, is damaged: it has {len(row)} of {width} cells. Delete that row, or "
                "download the file again."
            )


def _separator_score(rows: list[list[str]]) -> tuple[int, int]:
    """The right separator uncovers the most numbers; failing any, it splits the most rows."""
    split = [row for row in rows if len(row) > 1]
    figures = sum(bool(numbers.decimal_marks(cell)) for row in split for cell in row)
    return (figures, len(split)) if 2 * len(split) > sum(map(any, rows)) else (0, 0)
