"""Workbooks with known cells."""

import openpyxl
from openpyxl.utils.datetime import CALENDAR_MAC_1904


def make_workbook(path, sheets, in_1904=False, styles=None):
    """`sheets` are rows by the sheet's name, and `styles` are number formats by a column's letter."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    if in_1904:
        book.epoch = CALENDAR_MAC_1904
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for letter, style in (styles or {}).items():
            for cell in sheet[letter]:
                cell.number_format = style
    book.save(path)
    return path
