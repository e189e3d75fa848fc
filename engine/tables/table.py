"""A user's table, and its fields read as numbers or as labels."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import InputError, listing
from ..geo import ogr
from . import numbers

_ID_NAME = re.compile(r"(?i)^(?:.*[_ .])?id$|plot.?(?:id|no|nr|name|code)|^plot$|样地")
_CODE = re.compile(r"\s*(?:0[0-9]+|[0-9]{16,})\s*")  # digits that a number would not keep
_SAMPLE_CELLS = 2000  # of a field, to tell whether it holds numbers
_SAMPLE_ROWS = 500  # of a table, to tell its decimal mark


def find_name(wanted: str, names: Iterable[str]) -> str | None:
    """The name itself, or the only one that differs from it just in case or surrounding space."""
    names = list(names)
    if wanted in names:
        return wanted
    alike = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    return alike[0] if len(alike) == 1 else None


def free_name(name: str, taken: Iterable[str]) -> str:
    used = {other.casefold() for other in taken}
    candidates = [name, *(f"{name}_{number}" for number in range(2, len(used) + 3))]
    return next(candidate for candidate in candidates if candidate.casefold() not in used)


@dataclass
class Table:
    name: str
    frame: pd.DataFrame  # its index is the row number that the user sees
    wkb: np.ndarray | None = None
    crs: str = ""
    is_text: bool = False  # from a file that does not say which fields are numbers
    usual_decimal: str = ""  # what the file's separator suggests
    repeated: frozenset[str] = field(default_factory=frozenset)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def fields(self) -> list[str]:
        return list(self.frame.columns)

    def find(self, wanted: str) -> str:
        name = find_name(wanted, self.fields)
        if name is None:
            raise InputError(f"“{self.name}” has no field “{wanted}”. It has: {listing(self.fields, 40)}.")
        if name in self.repeated:
            raise InputError(f"“{self.name}” has more than one field called “{name}”. Rename one of them.")
        return name

    def take(self, rows: np.ndarray) -> Table:
        return replace(self, frame=self.frame.iloc[rows], wkb=None if self.wkb is None else self.wkb[rows])

    def with_columns(self, columns: dict[str, Any], suffix: str) -> Table:
        """Adds columns. One of the user's that has the same name stays, with the suffix."""
        frame = self.typed().frame
        new = {name.casefold() for name in columns}
        clashes = [name for name in self.fields if name.casefold() in new]
        frame = frame.rename(columns={name: free_name(name + suffix, [*frame, *columns]) for name in clashes})
        added = pd.DataFrame(columns, index=frame.index)
        return replace(self, frame=pd.concat([frame, added], axis=1), is_text=False)

    @cached_property
    def _id_field(self) -> str | None:
        return next((name for name in self.fields if _ID_NAME.search(name)), None)

    def row_name(self, position: int | np.integer) -> str:
        label = self.frame[self._id_field].iloc[position] if self._id_field else None
        known = "" if pd.isna(label) else numbers.plain_text(label)
        return f"row {self.frame.index[position]}" + (f" ({self._id_field} {known})" if known else "")

    def error(self, name: str, position: int, problem: str) -> InputError:
        return InputError(f"“{self.name}”, field “{name}”, {self.row_name(position)}: {problem}")

    def geometries(self) -> list[Any]:
        blobs: Any = [] if self.wkb is None else self.wkb
        shapes = [ogr.CreateGeometryFromWkb(blob) if blob else None for blob in blobs]
        return [None if shape is None or shape.IsEmpty() else shape for shape in shapes]

    def required_crs(self) -> str:
        if not self.crs:
            raise InputError(f"“{self.name}” has no CRS. Set it in QGIS: Layer Properties → Source.")
        return self.crs

    def labels(self, wanted: str) -> np.ndarray:
        """The field as trimmed text; empty where it is missing."""
        codes, distinct = pd.factorize(self.frame[self.find(wanted)])
        texts = [numbers.plain_text(value) for value in distinct]
        # "None" can be a class, as in "no thinning".
        kept = ["" if numbers.is_blank(text) and text.casefold() != "none" else text for text in texts]
        return np.array([*kept, ""], dtype=object)[codes]

    def holds_numbers(self, wanted: str) -> bool:
        """Whether most of its cells are numbers, so that any other is a slip and not a class."""
        name = self.find(wanted)
        if pd.api.types.is_numeric_dtype(self.frame[name]):
            return True
        sample = [text for text in self.labels(name) if not numbers.is_blank(text)][:_SAMPLE_CELLS]
        return 2 * sum(bool(numbers.decimal_marks(text)) for text in sample) >= len(sample)

    def numbers(self, wanted: str) -> np.ndarray:
        """The field as floats, with NaN where it is missing."""
        name = self.find(wanted)
        if pd.api.types.is_numeric_dtype(self.frame[name]):
            values = self.frame[name].to_numpy(dtype=float, na_value=np.nan)
        else:
            codes, distinct = pd.factorize(self.frame[name])
            texts = [str(value).strip() for value in distinct]
            filled = [index for index, text in enumerate(texts) if not numbers.is_blank(text)]
            parsed = np.full(len(texts) + 1, np.nan)
            written = [texts[index] for index in filled]
            parsed[filled] = numbers.parse(written, self._decimal_mark(name, written))
            values = parsed[codes]
        return np.where(np.isfinite(values), values, np.nan)

    def _decimal_mark(self, name: str, texts: list[str]) -> str:
        def cell_error(text: str, problem: str) -> InputError:
            position = int(np.argmax(self.frame[name].astype(str).str.strip().to_numpy() == text))
            return self.error(name, position, f"“{text}” {problem}")

        marks = {".", ","}
        for text in texts:
            own = numbers.decimal_marks(text)
            if not own:
                raise cell_error(text, "is not a number. Correct or empty the cell, or choose another field.")
            if not marks & own:
                raise cell_error(text, "has another decimal mark than the rows above. Use one throughout.")
            marks &= own
        if len(marks) == 1:
            return marks.pop()
        ambiguous = next((text for text in texts if "," in text or "." in text), None)
        if ambiguous is None:
            return "."
        seen = "," if "," in ambiguous else "."
        elsewhere = self._marks_in_use
        if elsewhere == {seen} or (not elsewhere and (self.usual_decimal or ".") == seen):
            return seen
        if elsewhere == {"."}:
            return "."
        raise cell_error(
            ambiguous,
            "could hold a decimal mark or a thousands separator. Save the table without thousands "
            "separators, and with another number of decimals than three.",
        )

    @cached_property
    def _marks_in_use(self) -> set[str]:
        """The decimal marks that the table's text shows beyond doubt."""
        cells = {cell for cell in self.frame.head(_SAMPLE_ROWS).to_numpy().ravel() if isinstance(cell, str)}
        return {marks.pop() for marks in map(numbers.decimal_marks, cells) if len(marks) == 1}

    def typed(self) -> Table:
        """With each field of a text file as numbers, where that loses nothing."""
        if not self.is_text:
            return self
        plain = replace(self, repeated=frozenset())
        columns = {name: plain._typed_column(name) for name in self.fields}
        return replace(self, frame=pd.DataFrame(columns, index=self.frame.index), is_text=False)

    def _typed_column(self, name: str) -> Any:
        column = self.frame[name]
        distinct = [str(value) for value in column.unique()]
        if any(map(_CODE.fullmatch, distinct)):
            return column
        try:
            values = self.numbers(name)
        except InputError:
            return column
        if _ID_NAME.search(name) and any("." in text or "," in text for text in distinct):
            return column  # plot 1.10 is not plot 1.1
        is_whole = all(text.strip().lstrip("-").isdigit() or numbers.is_blank(text) for text in distinct)
        return pd.array(values, dtype="Int64") if is_whole else values
