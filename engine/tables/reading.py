"""The one way in which users' tables are read."""

from __future__ import annotations

import codecs
import csv
import io
import itertools
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import InputError, listing
from ...common.inputs import SHEET_SUFFIXES, TEXT_SUFFIXES, TableInput
from ..geo import gdal, ogr, wkt_of
from ..runtime import feedback, staging
from . import numbers
from .table import Table, free_name

_SEPARATORS = "\t;|,"  # in order of preference, where two fit equally well
_SAMPLE_ROWS = 60
_SUMMARY_WORDS = {"total", "totals", "sum", "mean", "average", "grand total", "合计", "总计", "平均"}
MAX_BYTES = 1 << 30


def read_table(source: TableInput) -> Table:
    staging.protect(source.path, source.origin)
    path = Path(source.path)
    name = source.name or path.stem
    if path.suffix.lower() in TEXT_SUFFIXES:
        table = _read_text(path, name, source.encoding or "utf-8")
    elif path.suffix.lower() in SHEET_SUFFIXES:
        table = _read_sheet(source, name)
    else:
        table = _read_layer(source, name)
    table.crs = source.crs or table.crs
    if not len(table):
        raise InputError(f"“{name}” has no rows. Check its filter, or whether any features are selected.")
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


def _read_text(path: Path, name: str, encoding: str) -> Table:
    text = _decode(path, encoding)
    head = list(itertools.islice(io.StringIO(text[: 1 << 22], newline=None), _SAMPLE_ROWS))
    try:
        samples = {
            mark: list(csv.reader(head, delimiter=mark, skipinitialspace=True)) for mark in _SEPARATORS
        }
        separator = max(_SEPARATORS, key=lambda mark: _fit(samples[mark]))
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
    table = _below_header(cells, name, [len(row) for row in sample])
    table.usual_decimal = {",": ".", ";": ","}.get(separator, "")
    return table


def _fit(rows: list[list[str]]) -> tuple[int, int]:
    """The right separator uncovers the most numbers; failing any, it splits the most rows."""
    split = [row for row in rows if len(row) > 1]
    figures = sum(bool(numbers.decimal_marks(cell)) for row in split for cell in row)
    return (figures, len(split)) if 2 * len(split) > sum(map(any, rows)) else (0, 0)


def _below_header(cells: pd.DataFrame, name: str, lengths: list[int] | None = None) -> Table:
    """Finds the header among title lines, and leaves out empty rows and a closing total."""
    top = [[cell.strip() for cell in row] for row in cells.head(_SAMPLE_ROWS).to_numpy()]
    widths = [sum(map(bool, row)) for row in top]
    if not any(widths):
        raise InputError(f"“{name}” is empty.")

    def words(position: int) -> int:
        is_wide = 2 * widths[position] > max(widths)
        return (
            sum(not numbers.is_blank(cell) and not numbers.decimal_marks(cell) for cell in top[position])
            if is_wide
            else -1
        )

    # The header is the first wide row that is nearly all words, or else the one with the most.
    counts = [words(position) for position in range(len(top))]
    header = next(
        position
        for position, count in enumerate(counts)
        if count == max(counts) or count >= 0.8 * max(widths)
    )
    if counts[header] < 1:
        raise InputError(f"“{name}” has no header row. Add a first row that names the columns.")
    body = cells.iloc[header + 1 :]
    filled = body.to_numpy() != ""
    if lengths and (spilled := filled[:, lengths[header] :].any(axis=1)).any():
        raise InputError(
            f"“{name}”, row {body.index[spilled.argmax()]}, has more cells than the header has names. "
            "Look for a decimal comma or a separator inside a value, and put that value in quotes."
        )
    is_row = filled.any(axis=1)
    for position in np.flatnonzero(is_row & (filled.sum(axis=1) == 1)):
        is_row[position] = bool("".join(body.iloc[position]).strip())
    for position in np.flatnonzero(is_row)[::-1][:3]:
        first = next(filter(None, body.iloc[position]))
        if first.strip(" :：").casefold() in _SUMMARY_WORDS:
            feedback.info(f"“{name}”: row {body.index[position]} (“{first}”) is a summary and is left out.")
            is_row[position] = False
    used = [column for column, title in enumerate(top[header]) if title or filled[:, column].any()]
    names: list[str] = []
    repeated = set()
    for column in used:
        title = " ".join(top[header][column].split()) or f"field_{column + 1}"
        if title in names:
            repeated.add(title)
        names.append(free_name(title, names))
    frame = body.iloc[is_row, used].set_axis(names, axis=1)
    return Table(name, frame, is_text=True, repeated=frozenset(repeated))


def _open_layer(source: TableInput) -> tuple[Any, Any]:
    try:
        dataset = gdal.OpenEx(source.path, gdal.OF_VECTOR)
    except RuntimeError as error:
        raise InputError(f"“{source.path}” cannot be opened as a table or layer: {error}") from error
    layers = [dataset.GetLayer(index) for index in range(dataset.GetLayerCount())]
    names = [layer.GetName() for layer in layers]
    if not layers or (source.layer and source.layer not in names):
        raise InputError(f"“{source.path}” has no layer or sheet “{source.layer}”. It has: {listing(names)}.")
    if source.layer:
        return dataset, layers[names.index(source.layer)]
    layer = next((layer for layer in layers if layer.GetFeatureCount()), layers[0])
    if len(layers) > 1:
        feedback.info(
            f"“{Path(source.path).name}” has several sheets or layers; reading “{layer.GetName()}”."
        )
    return dataset, layer


def _read_sheet(source: TableInput, name: str) -> Table:
    driver = Path(source.path).suffix[1:].upper()
    as_cells = {f"OGR_{driver}_HEADERS": "DISABLE", f"OGR_{driver}_FIELD_TYPES": "STRING"}
    for option, value in as_cells.items():
        gdal.SetThreadLocalConfigOption(option, value)
    try:
        cells = _read_layer(source, name).frame
    finally:
        for option in as_cells:
            gdal.SetThreadLocalConfigOption(option, None)
    return _below_header(cells.astype(object).where(cells.notna(), ""), name)


def _read_layer(source: TableInput, name: str) -> Table:
    _dataset, layer = _open_layer(source)  # the layer lives only as long as its dataset
    definition = layer.GetLayerDefn()
    fields = [definition.GetFieldDefn(index) for index in range(definition.GetFieldCount())]
    has_geometry = layer.GetGeomType() != ogr.wkbNone
    geometry_column = layer.GetGeometryColumn() or "wkb_geometry"
    columns = [field.GetName() for field in fields] + [geometry_column] * has_geometry
    batches: dict[str, list[Any]] = {column: [] for column in columns}
    try:
        for batch in layer.GetArrowStreamAsNumPy(["INCLUDE_FID=NO"]):
            for column, pieces in batches.items():
                pieces.append(_owned(batch[column], is_binary=column == geometry_column))
            feedback.check_cancelled()
    except (RuntimeError, UnicodeError) as error:
        raise InputError(f"“{name}” is damaged or in an unknown encoding: {error}") from error
    joined = {column: pd.concat(pieces, ignore_index=True) for column, pieces in batches.items() if pieces}
    frame = pd.DataFrame(joined)
    frame.index += 1
    wkb = frame.pop(geometry_column).to_numpy() if has_geometry and len(frame) else None
    return Table(name, frame, wkb, wkt_of(layer.GetSpatialRef()))


def _owned(column: np.ndarray, is_binary: bool) -> pd.Series:
    """A copy of one column of an Arrow batch, whose own memory is about to be reused."""
    values, missing = np.ma.getdata(column), np.ma.getmaskarray(column)
    if values.dtype.kind in "iu":
        return pd.Series(values.astype(np.int64), dtype="Int64").mask(missing)
    if values.dtype.kind in "fbM":
        return pd.Series(values.copy(), dtype="boolean" if values.dtype.kind == "b" else None).mask(missing)

    def convert(value: Any) -> Any:
        return bytes(value) if is_binary else value.decode() if isinstance(value, bytes) else str(value)

    cells = [None if gone or value is None else convert(value) for value, gone in zip(values, missing)]
    return pd.Series(cells, dtype=object)
