"""A user's table, and its fields read as numbers or as labels."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from ...common.errors import InputError, listing
from ..geo import ogr
from . import numbers
from .escaping import unescape_formula
from .missing import BLANK_TEXTS
from .packed import PackedCells
from .spelling import commonest_spellings

_ID_NAME = re.compile(r"(?i)^(?:.*[_ .])?id$|plot.?(?:id|no|nr|name|code)|^plot$|样地")
_CODE = re.compile(r"\n(?:0[0-9]+|[0-9]{16,})\n")  # a line of digits that a number would not keep
_NOT_WHOLE = re.compile(r"[^-0-9\n]")
_SAMPLE_ROWS = 500  # of a table, to tell its decimal mark and the like


def find_name(wanted: str, names: Iterable[str]) -> str | None:
    """The name itself, or the only one that differs from it just in case or surrounding space."""
    names = list(names)
    if wanted in names:
        return wanted
    alike = [
        name for name in names if numbers.plain_text(name).casefold() == numbers.plain_text(wanted).casefold()
    ]
    return alike[0] if len(alike) == 1 else None


def free_name(name: str, taken: Iterable[str]) -> str:
    used = {other.casefold() for other in taken}
    candidates = [name, *(f"{name}_{number}" for number in range(2, len(used) + 3))]
    return next(candidate for candidate in candidates if candidate.casefold() not in used)


def geometries_of(wkb: Iterable[bytes | None]) -> list[Any]:
    """None for an empty one."""
    shapes = [ogr.CreateGeometryFromWkb(blob) if blob else None for blob in wkb]
    return [None if shape is None or shape.IsEmpty() else shape for shape in shapes]


class _Frame:
    """A table's cells as a DataFrame. Asking for it unpacks those of a text file, which `Table`'s methods avoid."""

    def __get__(self, table: Any, owner: Any = None) -> pd.DataFrame:
        if table is None:
            raise AttributeError("frame")  # so that the dataclass has no default for it
        if isinstance(table._cells, PackedCells):
            table._cells = table._cells.unpacked()
        return table._cells

    def __set__(self, table: Any, cells: pd.DataFrame | PackedCells) -> None:
        table._cells = cells
        vars(table).pop("_ids", None)


@dataclass
class Header:
    """What the first rows of a text file or a sheet say."""

    has_whole_rows: ClassVar[bool] = False  # whether a row with too few cells is a sign of damage
    wide_line: ClassVar[str] = ""  # the first cell of a line that may come again, and be wider than the table

    titles: list[str]  # by column
    first_row: int  # the position of the row below it


@dataclass
class Table:
    name: str
    frame: _Frame = _Frame()  # its index is the row number that the user sees
    wkb: np.ndarray | None = None
    crs: str = ""
    is_text: bool = False  # from a file that does not say which fields are numbers
    usual_decimal: str = ""  # what the file's separator suggests
    repeated: frozenset[str] = field(default_factory=frozenset)
    counts_from_1904: bool = False  # a workbook's day numbers
    header: Header | None = None
    aliases: dict[str, str] = field(default_factory=dict)  # other names by which fields may be asked for

    if TYPE_CHECKING:
        _cells: Any = field(init=False)

    def __len__(self) -> int:
        return len(self._cells.index)

    @property
    def fields(self) -> list[str]:
        return list(self._cells.columns)

    def find(self, wanted: str) -> str:
        # QGIS offers a CSV's field with the apostrophe that it was written with.
        name = find_name(wanted, self.fields) or find_name(unescape_formula(wanted), self.fields)
        name = name or self.aliases.get(find_name(wanted, self.aliases) or "")
        if name is None:
            raise InputError(f"“{self.name}” has no field “{wanted}”. It has: {listing(self.fields, 40)}.")
        if name in self.repeated:
            raise InputError(f"“{self.name}” has more than one field called “{name}”. Rename one of them.")
        return name

    def every_field(self, but: Iterable[str] = ()) -> list[str]:
        """For a search through them: those that can be asked for, without the named ones."""
        skipped = {*self.repeated, *(find_name(name, self.fields) for name in but)}
        return [name for name in self.fields if name not in skipped]

    def has_words(self, wanted: str) -> bool:
        """False for a field of numbers and blanks. It is quick even in a large file."""
        if isinstance(self._cells, PackedCells):
            return self._cells.has_words(self.find(wanted))
        return self.column(wanted).dtype.kind == "O"

    def column(self, wanted: str) -> pd.Series:
        """The field as it was read."""
        return self._cells[self.find(wanted)]

    def texts(self, wanted: str) -> list[str]:
        """The field's cells, trimmed. Where few are alike, as among times, it is quicker than `labels`."""
        name = self.find(wanted)
        if isinstance(self._cells, PackedCells):
            return list(map(str.strip, self._cells.texts(name)))
        return list(map(numbers.plain_text, self._cells[name].to_numpy(object, na_value=None)))

    def factorize(self, wanted: str) -> tuple[np.ndarray, Any]:
        """Which of the field's distinct values each row has, or -1 for none; and those values."""
        name = self.find(wanted)
        if isinstance(self._cells, PackedCells):
            return self._cells.factorize(name)
        return pd.factorize(self._cells[name])

    @property
    def row_numbers(self) -> np.ndarray:
        """As the user sees them."""
        return self._cells.index.to_numpy()

    def with_numbers(self, name: str, values: np.ndarray) -> Table:
        """With one more field."""
        if isinstance(self._cells, PackedCells):
            return replace(self, frame=self._cells.with_numbers(name, values))
        return replace(self, frame=self._cells.assign(**{name: values}))

    def _is_numeric(self, name: str) -> bool:
        return not isinstance(self._cells, PackedCells) and pd.api.types.is_numeric_dtype(self._cells[name])

    def take(self, rows: np.ndarray) -> Table:
        """By position, or by a mask."""
        rows = np.arange(len(self))[rows]
        return replace(self, frame=self._cells.take(rows), wkb=None if self.wkb is None else self.wkb[rows])

    def head(self) -> Table:
        """Enough rows to tell what its fields hold."""
        return self.take(np.arange(min(len(self), _SAMPLE_ROWS)))

    def with_columns(self, columns: dict[str, Any], suffix: str) -> Table:
        """Adds columns. One of the user's that has the same name stays, with the suffix."""
        frame, new = self.typed().frame, {name.casefold() for name in columns}
        own = {
            free_name(name + suffix, [*frame, *columns]) if name.casefold() in new else name: frame[name]
            for name in self.fields
        }
        added = pd.DataFrame(columns, index=frame.index)
        joined = pd.DataFrame({**own, **dict(added.items())}, index=frame.index, copy=False)
        return replace(self, frame=joined, is_text=False)

    @cached_property
    def _ids(self) -> pd.Series | None:
        return next((self._cells[name] for name in self.fields if _ID_NAME.search(name)), None)

    def row_name(self, position: int | np.integer) -> str:
        row = f"row {self._cells.index[position]}"
        if self._ids is None or pd.isna(label := self._ids.iloc[position]):
            return row
        return f"{row} ({self._ids.name} {known})" if (known := numbers.plain_text(label)) else row

    def error(self, name: str, position: int, problem: str) -> InputError:
        return InputError(f"“{self.name}”, field “{name}”, {self.row_name(position)}: {problem}")

    def geometries(self) -> list[Any]:
        return geometries_of([] if self.wkb is None else self.wkb)

    def required_crs(self) -> str:
        if not self.crs:
            raise InputError(f"“{self.name}” has no CRS. Set it in QGIS: Layer Properties → Source.")
        return self.crs

    def labels(self, wanted: str) -> np.ndarray:
        """The field as trimmed text, with each word in one spelling; empty where it is missing."""
        codes, distinct = self.factorize(wanted)
        texts = [numbers.plain_text(value) for value in distinct]
        # "None" can be a class, as in "no thinning".
        kept = ["" if numbers.is_blank(text) and text.casefold() != "none" else text for text in texts]
        counts = np.bincount(codes + 1, minlength=len(kept) + 1)[1:]
        return np.array([*commonest_spellings(kept, counts), ""], dtype=object)[codes]

    def holds_numbers(self, wanted: str) -> bool:
        """Whether most of its cells are numbers, so that any other is a slip and not a class."""
        if self._is_numeric(self.find(wanted)):
            return True
        return numbers.are_most(self.column(wanted).dropna())

    def numbers(self, wanted: str) -> np.ndarray:
        """The field as floats, with NaN where it is missing."""
        name = self.find(wanted)
        if not self._is_numeric(name):
            return self.numbers_of(name, *self.factorize(name))
        values = self._cells[name].to_numpy(dtype=float, na_value=np.nan)
        return np.where(np.isfinite(values), values, np.nan)

    def numbers_of(self, name: str, codes: np.ndarray, distinct: Any) -> np.ndarray:
        """The same from what `factorize` gave, in which the caller may have blanked some texts."""
        return self._parsed(name, *_filled_texts(codes, distinct))

    def _parsed(self, name: str, codes: np.ndarray, texts: list[str]) -> np.ndarray:
        values = numbers.parse_plain(texts)
        if values is None:
            values = numbers.parse(texts, self._decimal_mark(name, texts))
        return np.append(np.where(np.isfinite(values), values, np.nan), np.nan)[codes]

    def _decimal_mark(self, name: str, texts: list[str]) -> str:
        def cell_error(text: str, problem: str) -> InputError:
            position = int(np.argmax(self._cells[name].astype(str).str.strip().to_numpy() == text))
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
        top = self.head()
        cells = {cell for name in top.every_field() for cell in top.column(name) if isinstance(cell, str)}
        return {marks.pop() for marks in map(numbers.decimal_marks, cells) if len(marks) == 1}

    def typed(self) -> Table:
        """With each field of a text file as numbers, where that loses nothing."""
        if not self.is_text:
            return self
        plain = replace(self, frame=self._cells, repeated=frozenset())
        columns = {name: plain._typed_column(name) for name in self.fields}
        return replace(self, frame=pd.DataFrame(columns, index=self._cells.index, copy=False), is_text=False)

    def _typed_column(self, name: str) -> Any:
        cells, distinct = self.factorize(name)
        codes, texts = _filled_texts(cells, distinct)
        lines = "\n".join(["", *texts, ""])
        is_id = _ID_NAME.search(name) and ("." in lines or "," in lines)  # plot 1.10 is not plot 1.1
        if not (is_id or _CODE.search(lines)) and all(map(numbers.decimal_marks, texts[:1])):
            with contextlib.suppress(InputError):
                values = self._parsed(name, codes, texts)
                return values if _NOT_WHOLE.search(lines) else _as_integers(values)
        return pd.Categorical.from_codes(cells, pd.Index(distinct, object))  # a byte a row, as a rule


def _filled_texts(codes: np.ndarray, distinct: Any) -> tuple[np.ndarray, list[str]]:
    """A field's distinct values as trimmed text, without the blank ones, whose code becomes -1."""
    texts = list(map(str.strip, map(str, distinct.tolist())))
    is_filled = ~np.fromiter(map(BLANK_TEXTS.__contains__, map(str.casefold, texts)), bool, len(texts))
    places = np.append(np.where(is_filled, np.cumsum(is_filled) - 1, -1), -1)
    return places[codes], list(itertools.compress(texts, is_filled))


def _as_integers(values: np.ndarray) -> Any:
    """In the smallest type that holds them, since a wide table is mostly short codes."""
    is_missing = np.isnan(values)
    whole = np.where(is_missing, 0, values).astype(np.int64)
    return pd.arrays.IntegerArray(
        whole.astype(np.min_scalar_type(-1 - np.abs(whole).max(initial=0))), is_missing
    )
