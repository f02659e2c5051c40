"""A profile as a workbook, to and from entries."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fastexcel
import xlsxwriter
from xlsxwriter.utility import xl_rowcol_to_cell

from manikin.cohort.entries import SECTIONS, Entry, Sections, choose, folded
from manikin.files.workbooks import opened_workbook
from manikin.runtime.errors import ManikinError

_GUIDES = {
    "about": "The title, and the name of the column that will hold the diagnosis.",
    "sources": "What you read. Other sheets give a source by its name here, or say: assumed.",
    "studies": "The studies that count the diagnoses. Each weighs as much as it has patients.",
    "prevalences": "The percentage of a study's patients who have each diagnosis.",
    "groups": "Optional. Diagnoses that are merged into one, separated by semicolons.",
    "features": "The columns to make. A grade's levels go from lowest to highest.",
    "figures": "Write 35% for a yes/no feature; female 60; male 40 for levels; and 37 (29-46) for"
    " a median with quartiles, or 39 ± 16 for a mean with its standard deviation. With no"
    " diagnosis, a figure serves all that have none of their own.",
    "rules": 'Optional. What is true of every patient, as in: if sex = "male" then pregnant = "no"',
    "totals": "Optional. Published shares of all patients, which the cohort is compared with.",
    "states": "Optional. The states of a pathway. Every patient starts in the first.",
    "steps": "Optional. The chance of each next state, and the days until it: 30 (20-45).",
}
_WIDE = ("value", "citation", "diagnoses", "levels", "figure", "holds", "reason", "note")
_NARROW = ("patients", "percent", "kind", "low", "high", "decimals")
_ROWS_WITH_CHOICES, _MOST_CELLS = 2_000, 500_000


def read_workbook_form(data: bytes, file: str) -> Sections:
    """Sheets with other names are the writer's own, unless they have a section's header."""
    sections: Sections = {name: [] for name in SECTIONS}
    with opened_workbook(data, "xlsx") as book:
        for name in book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.height * sheet.width > _MOST_CELLS:
                raise ManikinError(
                    f"{file}, sheet {name}: It spans more than {_MOST_CELLS:,} cells, which is the "
                    "limit. Delete any stray cell far from the table."
                )
            rows = [[(cell or "").strip() for cell in row] for row in sheet.to_polars().rows()]
            if (section := _section_of(name, rows)) and any(map(any, rows)):
                sections[section] += _entries(section, rows, sheet, f"{file}, sheet {name}")
    return sections


def _section_of(sheet: str, rows: list[list[str]]) -> str | None:
    if named := {folded(sheet), f"{folded(sheet)}s"} & SECTIONS.keys():
        return named.pop()
    headers = [set(map(folded, row)) for row in rows[:10]]
    return next((name for name, own in SECTIONS.items() if any({*own} <= h for h in headers)), None)


def _entries(
    section: str, rows: list[list[str]], sheet: fastexcel.ExcelSheet, place: str
) -> Iterator[Entry]:
    fields, left = SECTIONS[section], sheet.available_columns()[0].absolute_index
    headers = (i for i, row in enumerate(rows) if len({*map(folded, row)} & {*fields}) > 1)
    if (top := next(headers, None)) is None:
        raise ManikinError(f"{place}: There is no header. Add a row with: {', '.join(fields)}.")

    def cell(row: int, column: int) -> str:
        return f"{place}, cell {xl_rowcol_to_cell(row, left + column)}"

    # Other columns are the writer's own, unless one may be a missing field under another name.
    columns, whole = {}, {*fields} <= {*map(folded, rows[top])}
    for column, title in enumerate(rows[top]):
        if folded(title) in fields or (not whole and any(row[column] for row in rows[top:])):
            with Entry({"": title}, {"": cell(top, column)}).reading(""):
                if (field := choose(title, "column", fields)) in columns:
                    raise ManikinError(f"The column {title!r} is there twice. Remove one.")
            columns[field] = column
    for number, row in enumerate(rows):
        if number > top and any(row[column] for column in columns.values()):
            places = {field: f"{place}, row {number + 1}, {field}" for field in fields}
            places |= {field: cell(number, column) for field, column in columns.items()}
            yield Entry({field: row[column] for field, column in columns.items()}, places)


def write_workbook_form(sections: Sections, path: Path) -> None:
    with xlsxwriter.Workbook(path, {"in_memory": True}) as book:
        for section, entries in sections.items():
            _write_sheet(book, section, entries)


def _write_sheet(book: Any, section: str, entries: list[Entry]) -> None:
    sheet, fields = book.add_worksheet(section.capitalize()), SECTIONS[section]
    # Cells are formatted as text, so that 35% does not become 0.35, nor 3-4 a date.
    text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
    header = book.add_format({"bold": True, "bg_color": "#dbe6f0", "bottom": 1})
    guide = book.add_format({"italic": True, "text_wrap": True, "valign": "vcenter"})
    sheet.merge_range(0, 0, 0, len(fields) - 1, _GUIDES[section], guide)
    sheet.set_row(0, 36)
    sheet.freeze_panes(2, 0)
    for column, field in enumerate(fields):
        width = 60 if field in _WIDE else 11 if field in _NARROW else 26
        sheet.set_column(column, column, width, text)
        sheet.write_string(1, column, field.capitalize(), header)
        for row, entry in enumerate(entries, 2):
            if entry[field]:
                sheet.write_string(row, column, entry[field], text)
        if listed := {"feature": "Features", "study": "Studies"}.get(field):
            choices = {"validate": "list", "source": f"={listed}!$A$3:$A$300"}
            sheet.data_validation(2, column, _ROWS_WITH_CHOICES, column, choices)
