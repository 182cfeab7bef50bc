"""Spreadsheets. Each sheet becomes tab-separated text, and is then read as any other table."""

import csv
import io
import re
import zipfile
from pathlib import Path

from vibdoc.core.errors import VibdocError
from vibdoc.core.wording import quoted
from vibdoc.recordings.readers.arrays import expanded_size
from vibdoc.recordings.readers.contents import Contents, check_size
from vibdoc.recordings.readers.header_lines import stated_in_rows
from vibdoc.recordings.readers.layout import NoTableError
from vibdoc.recordings.readers.statements import NOTHING
from vibdoc.recordings.readers.text import parse_table
from vibdoc.recordings.readers.text_files import text_of

_XML_BYTES_PER_CELL = 20  # at the least
# The library lays out every cell up to the farthest one, at 32 bytes each.
_MOST_EMPTY_CELLS = 5_000_000
_SHORTEST_TABLE = 32  # rows; a shorter sheet beside others is a cover or a list of settings
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # how a true .xls file starts
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*>')
_DIMENSION = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')


def sheets_of(path: Path) -> dict[str, str]:
    """The text of each sheet that holds anything, by name."""
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(path):
        size_bytes = expanded_size(path)
        check_size(samples=size_bytes / _XML_BYTES_PER_CELL, size_bytes=size_bytes)
        _refuse_stray_cells(path)
    elif _is_text(path):
        return {path.stem: text_of(path)}
    sheets = {}
    with CalamineWorkbook.from_path(path) as workbook:
        for name in workbook.sheet_names:
            text = io.StringIO()
            rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
            csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
            if rows:
                sheets[name] = text.getvalue()
    return sheets


def hidden_sheets(path: Path) -> list[str]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    if _is_text(path) and not zipfile.is_zipfile(path):
        return []
    with CalamineWorkbook.from_path(path) as workbook:
        return [each.name for each in workbook.sheets_metadata if each.visible != SheetVisibleEnum.Visible]


def _is_text(path: Path) -> bool:
    """Many loggers write plain text and call it .xls, so that it opens in Excel."""
    with path.open("rb") as file:
        return path.suffix.lower() == ".xls" and file.read(len(_COMPOUND_FILE)) != _COMPOUND_FILE


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _refuse_stray_cells(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
                continue
            most_cells = member.file_size / _XML_BYTES_PER_CELL + _MOST_EMPTY_CELLS
            with archive.open(member) as sheet:
                size = _DIMENSION.search(sheet.read(4096))
                if size and 1 < _column_number(size[1]) * int(size[2]) <= most_cells:
                    continue
                sheet.seek(0)
                last_column, last_row = b"A", 1
                while block := sheet.read(2**22):
                    cells = _FILLED_CELL.findall(block)
                    last_column = max({last_column, *(column for column, _ in cells)}, key=_column_number)
                    last_row = int(cells[-1][1]) if cells else last_row
            if _column_number(last_column) * last_row > most_cells:
                raise VibdocError(
                    f"a sheet reaches to column {last_column.decode()} and row {last_row:,}, and is mostly empty. "
                    "Delete the stray cell there (Ctrl+End finds it), or save the table as CSV."
                )


def read_workbook(path: Path) -> Contents:
    sheets = sheets_of(path)
    tables = {name: text for name, text in sheets.items() if text.count("\n") >= _SHORTEST_TABLE} or sheets
    contents, shared = Contents(is_table=True), NOTHING
    for name in (name for name in sheets if name not in tables):
        shared = shared.joined(stated_in_rows(list(csv.reader(io.StringIO(sheets[name]), delimiter="\t"))))
        contents.reasons.append(f"The sheet {quoted(name)} is too short for a waveform, and is read for settings only.")
    for name, text in tables.items():
        try:
            sheet = parse_table(text)
        except NoTableError:
            contents.notes.append(f"The sheet {quoted(name)} was left out: it holds no column of numbers.")
            continue
        except VibdocError as error:
            raise VibdocError(f"in the sheet {name!r}, {error}") from None
        for series in sheet.series:
            series.stated = series.stated.within(shared)
            if len(tables) > 1:
                series.name, series.group = f"{name}/{series.name}", name
        contents.add(sheet)
    return contents
