"""Manifests: one row a recording, as people save them from a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

from vibdoc.core import dates
from vibdoc.core.errors import VibdocError
from vibdoc.core.forms import says_envelope
from vibdoc.core.numbers import number_and_unit, parse_number
from vibdoc.core.quantities import Quantity
from vibdoc.core.storage import replacing
from vibdoc.core.units import Dimension, dimension_of, factor, parse_unit, split_amplitude
from vibdoc.machine.places import direction_named
from vibdoc.recordings.columns import COLUMNS, Column, columns_headed, refuse_repeated, with_units_row
from vibdoc.recordings.readers import READERS, WORKBOOK_ENDINGS
from vibdoc.recordings.readers.text_files import text_of
from vibdoc.recordings.readers.workbook import sheets_of
from vibdoc.recordings.recording import OverallValue, Recording
from vibdoc.recordings.settings import MANIFEST_SETTINGS
from vibdoc.recordings.temperatures import TEMPERATURE, in_celsius
from vibdoc.recordings.typed_cells import as_typed, is_remark, says_nothing

MAX_ROWS = 2_000_000
_TEXT_ENDINGS = (".csv", ".tsv", ".txt", ".dat", ".asc", ".prn", ".gz", "")
_LINES_ABOVE_HEADER = 200
_MOST_NAMED = 10
_WORD = re.compile(r"[^\W\d_]{2}|\bg\b")
_USUAL_LEVELS = (0.0, 999.0)  # in any unit of vibration, so 2,350 is 2.35


@dataclass(frozen=True, slots=True)
class Row:
    """A manifest's row: its cells by the proper name of their column, without the empty ones."""

    folder: Path
    cells: dict[str, str]
    line: int = 0
    columns: tuple[Column, ...] = ()

    @property
    def file(self) -> str:
        return self.cells.get("file", "")

    @property
    def asset(self) -> str:
        return self.cells.get("asset", "")

    @property
    def area(self) -> str:
        return self.cells.get("area", "")

    @property
    def point(self) -> str:
        return self.cells.get("point", "")

    @property
    def direction(self) -> str:
        return direction_named(self.cells.get("direction", ""))

    def path(self, column: str = "file") -> Path | None:
        if column not in self.cells:
            return None
        if column == "machine" and self.cells[column] == "seu":  # the shipped machine file
            return Path("seu")
        # "Copy as path" on Windows puts quotes round it.
        return self.folder / self.cells[column].strip('"').replace("\\", "/")

    def value(self, name: str) -> Any:
        """A setting's value, parsed as its flag would be."""
        setting, written = MANIFEST_SETTINGS[name], self.cells.get(name)
        if setting.kind == "path":
            return self.path(name)
        unit = next((column.unit for column in self.columns if column.name == name), "")
        with self._naming(name):
            return setting.scale.parse(written, unit) if setting.scale and written else setting.parse(written)

    def number(self, column: str) -> float | None:
        if column in MANIFEST_SETTINGS:
            return self.value(column)
        with self._naming(column):
            return parse_number(self.cells[column]) if column in self.cells else None

    def temperature_c(self) -> float | None:
        """The cell's own unit comes before its heading's."""
        if TEMPERATURE not in self.cells:
            return None
        heading = next((column.heading for column in self.columns if column.name == TEMPERATURE), TEMPERATURE)
        number, unit = number_and_unit(self.cells[TEMPERATURE])
        with self._naming(heading):
            return round(in_celsius(parse_number(number, _USUAL_LEVELS), unit, heading), 2)

    def source(self) -> Path | Recording:
        """The row's file or, where it has none, its overall values as a recording."""
        if path := self.path():
            return path
        if not self.asset and any(column.name == "asset" for column in self.columns):
            raise VibdocError(f"Line {self.line} names no machine. Fill in its name, also below a merged cell.")
        if (overalls := self.overalls()) or TEMPERATURE in self.cells:
            values = Recording((), 0.0, self.number("rpm"), overalls=overalls, temperature_c=self.temperature_c())
            return values.changed(point=self.point, direction=self.direction)
        raise VibdocError(f"Line {self.line} names no file and holds no overall value. Fill in one of them.")

    def overalls(self) -> tuple[OverallValue, ...]:
        """Beside a file only an envelope counts, since the file itself gives the other levels."""
        kept = (column for column in self.columns if (column.holds_envelopes if self.file else column.holds_levels))
        filled = [column for column in kept if column.name in self.cells]
        return tuple(OverallValue(column.heading, self._level(column)) for column in filled)

    def _level(self, column: Column) -> Quantity:
        with self._naming(column.heading):
            number, own_unit = number_and_unit(self.cells[column.name])
            value = parse_number(number, _USUAL_LEVELS)
            written_unit = own_unit or column.unit or self.cells.get("unit")
            if value < 0 or not written_unit:
                raise VibdocError("a level is 0 or more, and has a unit. Head its column like velocity (mm/s RMS).")
            unit = parse_unit(written_unit)
        if says_envelope(column.heading) and dimension_of(unit) is Dimension.ACCELERATION:
            value, unit = value * factor(unit, "g"), "gE"  # which is no acceleration
        stated = split_amplitude(written_unit)[1] or column.amplitude
        # Meters show displacement from peak to peak, and all else as RMS, unless they say otherwise.
        is_displacement = dimension_of(unit) is Dimension.DISPLACEMENT
        return Quantity(value, unit, stated or ("peak-to-peak" if is_displacement else "RMS"))

    @contextmanager
    def _naming(self, column: str) -> Iterator[None]:
        try:
            yield
        except VibdocError as error:
            raise VibdocError(f"Line {self.line}, column {column}: {error}", error.setting) from None


def unused_columns(rows: Sequence[Row]) -> list[str]:
    """The headings of the columns that hold something and that nothing reads, to be named to the user."""
    filled = {name for row in rows for name in row.cells}
    alone = {name for row in rows if not row.file for name in row.cells}
    headers = {id(row.columns): row.columns for row in rows}.values()  # one for each sheet
    unused = [
        column.heading
        for columns in headers
        for column in columns
        if column.name in filled and not column.holds_envelopes
        if column.name not in (alone if column.holds_levels else COLUMNS)
    ]
    return list(dict.fromkeys(unused))


def parse_times(rows: Sequence[Row]) -> list[datetime | None]:
    """Each row's `date` and `time`. Whether the day or the month comes first is settled once, by all the rows."""
    written = [dates.joined(row.cells.get("date", ""), row.cells.get("time", "")) for row in rows]
    day_first = dates.day_comes_first(written)
    times: list[datetime | None] = []
    for row, each in zip(rows, written, strict=True):
        with row._naming("date" if "date" in row.cells else "time"):
            times.append(dates.parse_date(each, day_first=day_first) if each else None)
    return times


def read_manifest(path: str | Path) -> list[Row]:
    """The rows below the first line that has a `file` column, or an `asset` column and one of overall values."""
    path = Path(path)
    if not path.is_file():
        raise VibdocError(f"There is no manifest at {path}. Check the path.")
    try:
        sheets = sheets_of(path).values() if path.suffix.lower() in WORKBOOK_ENDINGS else [text_of(path)]
        tables = [rows for sheet in sheets if (rows := _rows(sheet, path.resolve().parent)) is not None]
        if not tables:
            raise VibdocError(
                "no line names a `file` column. Add a header such as: file,rate_hz,rpm,bearing; "
                "or for overall values: asset,date,velocity (mm/s)."
            )
        if not any(tables):
            raise VibdocError("it lists no recordings. Add a row for each.")
    except VibdocError as error:
        raise VibdocError(f"Cannot use the manifest {path}: {error}") from None
    except Exception as error:  # the libraries for CSV, gzip and workbooks each report damage in their own way
        raise VibdocError(f"Cannot use the manifest {path}: {error}. Mend it, or save it again as CSV.") from None
    return [row for rows in tables for row in rows]


def _is_header(columns: Sequence[Column]) -> bool:
    names = [column.name for column in columns]
    return "file" in names or (
        bool({"asset", "machine"} & {*names})
        and (TEMPERATURE in names or any(column.holds_levels for column in columns))
    )


def _find_header(lines: Iterable[str]) -> tuple[int, str, tuple[Column, ...]] | None:
    """The header's line number, its separator and its columns."""
    for number, line in enumerate(islice(lines, _LINES_ABOVE_HEADER), start=1):
        line = line[: 2**14]
        splits = {separator: next(csv.reader([line], delimiter=separator), []) for separator in ",;\t|"}
        if max(map(len, splits.values())) == 1 and re.search(r"(?i)\b(rpm|rate_hz|channel|label)\b", line):
            splits = {" ": line.split()}
        for separator in sorted(splits, key=lambda separator: -len(splits[separator])):
            # Only words can tell, and a recording that is tried as a manifest has thousands of numbers.
            if _is_header(columns_headed([cell for cell in splits[separator] if _WORD.search(cell)])):
                columns = columns_headed(splits[separator])
                refuse_repeated(columns)
                return number, separator, columns
    return None


def _rows(content: str, folder: Path) -> list[Row] | None:
    """None where the text has no header, as on a workbook's cover sheet."""
    if content.count("\n") > MAX_ROWS + _LINES_ABOVE_HEADER:
        raise VibdocError(f"it is past the limit of {MAX_ROWS:,} rows. Split it.")
    lines = io.StringIO(content)
    header = _find_header(lines)
    if header is None:
        return None
    header_line, separator, columns = header
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    headings = [column.heading for column in columns]
    rows: list[Row] = []
    for cells in reader:
        cells, line = [cell.strip() for cell in cells], header_line + reader.line_num
        if any(cells[len(columns) :]):
            raise VibdocError(
                f"line {line} has more cells than the header. Put quotes round a value that holds {separator!r}."
            )
        if not rows and (with_units := with_units_row(headings, cells)):
            columns = with_units
            continue
        named = _tidied({column.name: cell for column, cell in zip(columns, cells, strict=False) if column.name})
        if named and not is_remark(cells) and cells != headings:
            rows.append(Row(folder, named, line, columns))
    return rows


def _tidied(cells: dict[str, str]) -> dict[str, str]:
    cells = {name: cell for name, cell in cells.items() if not says_nothing(cell)}
    if "asset" not in cells and not re.search(r"(?i)[/\\]|\.[a-z]{3,4}$|^seu$", cells.get("machine", "seu")):
        cells["asset"] = cells.pop("machine")  # its name, and no machine file
    for name in cells.keys() & {"channel", "bearing"}:
        cells[name] = as_typed(cells[name])
    for name in cells.keys() & {"asset", "area", "point", "label", "part"}:
        cells[name] = normalize("NFC", " ".join(cells[name].split()))  # macOS stores ü as two characters
    return cells


def write_manifest(folder: Path, rows: Sequence[Mapping[str, object]]) -> Path:
    with replacing(folder / "manifest.csv") as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return folder / "manifest.csv"


def folder_rows(folder: Path, *, skip: Path) -> tuple[list[Row], list[str]]:
    """A row for each file below a folder that looks like a recording, and a note on the files that do not.

    Hidden files, machine files and those below `skip` are neither.
    """
    rows, others = [], []
    for path in sorted(folder.rglob("*")):
        relative, ending = path.relative_to(folder), path.suffix.lower()
        is_hidden = any(part.startswith((".", "~$")) for part in relative.parts)
        if is_hidden or ending == ".toml" or not path.is_file() or (folder in skip.parents and skip in path.parents):
            continue
        is_readable = ending in READERS or ending in _TEXT_ENDINGS or ending[1:].isdecimal()
        if is_readable and path.stem.lower() not in ("readme", "manifest"):
            rows.append(Row(folder, {"file": relative.as_posix()}))
        else:
            others.append(relative.as_posix())
    notes = [_passed_over(others)] if others else []
    if not rows:
        raise VibdocError(" ".join([f"There are no recordings in {folder}. Check the path.", *notes]))
    return rows, notes


def _passed_over(files: list[str]) -> str:
    more = f" and {len(files) - _MOST_NAMED:,} more" if len(files) > _MOST_NAMED else ""
    return (
        f"These files were passed over, since their names are not a recording's: {', '.join(files[:_MOST_NAMED])}"
        f"{more}. To add one, list it in a manifest."
    )
