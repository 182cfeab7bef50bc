"""An asset list's file as rows of cells under their headings, and what each column means."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from unicodedata import normalize

from vibdoc.core.errors import VibdocError
from vibdoc.plant.lists.meanings import ASSET, MEANINGS, Meaning, meanings_of
from vibdoc.plant.lists.values import is_bearing
from vibdoc.recordings.readers import WORKBOOK_ENDINGS
from vibdoc.recordings.readers.text_files import text_of
from vibdoc.recordings.readers.workbook import hidden_sheets, sheets_of
from vibdoc.recordings.typed_cells import is_remark, says_nothing

MAX_ROWS, MAX_BYTES = 200_000, 2**27
_LINES_ABOVE_HEADER = 50
_MOST_COLUMNS = 500
_CELLS_TRIED = 50
_DITTO = re.compile(r"""(?i)["“”〃]|''|-"-|ditto|(same )?as above""")
_TAG = re.compile(r"(?:[\w/]+[-.])*\d*[A-Za-z]+[-_ ]?\d[\w-]*")
_ONLY_WORDS = re.compile(r"\D*[^\W\d]{3}\D*")

Corrections = Mapping[str, str]  # a name in `MEANINGS` or "unused", by `heading_key`


@dataclass(frozen=True)
class Line:
    where: str  # such as "line 7", with its sheet's name where a workbook has several
    cells: list[str]

    @property
    def is_title(self) -> bool:
        """Whether it has only one cell, as the title of a group has."""
        return sum(map(bool, self.cells)) == 1


@dataclass(frozen=True)
class Sheet:
    name: str
    headings: list[str]
    lines: list[Line]
    is_hidden: bool = False

    def filled(self, column: int) -> list[str]:
        return [line.cells[column] for line in self.lines if line.cells[column]]


def heading_key(heading: str) -> str:
    return " ".join(heading.casefold().split())


def read_sheets(path: Path, corrections: Corrections) -> list[Sheet]:
    """Each sheet that holds anything, from the line that looks most like a list's header."""
    if not path.is_file():
        raise VibdocError(f"There is no list at {path}. Check the path.")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise VibdocError(f"it is past the limit of {MAX_BYTES >> 20} MiB. Split it.")
        is_workbook = path.suffix.lower() in WORKBOOK_ENDINGS
        texts, hidden = (sheets_of(path), hidden_sheets(path)) if is_workbook else ({"": text_of(path)}, [])
        sheets = [
            Sheet(name, [], [], is_hidden=True)
            if name in hidden
            else _sheet(name if len(texts) > 1 else "", text, {*corrections})
            for name, text in texts.items()
            if text.strip()
        ]
    except VibdocError as error:
        raise VibdocError(f"Cannot use the list {path}: {error}") from None
    except Exception as error:  # the libraries for CSV and workbooks each report damage in their own way
        raise VibdocError(f"Cannot use the list {path}: {error}. Mend it, or save it again as CSV.") from None
    if not any(sheet.lines for sheet in sheets):
        raise VibdocError(f"The list {path} holds no machines. Give it a line of headings, and a row for each.")
    return sheets


def _header(text: str, named: set[str]) -> tuple[int, str]:
    """Its line from 0, and its separator: those that give the most known headings, and then the most cells."""
    found = []
    for number, line in enumerate(islice(io.StringIO(text), _LINES_ABOVE_HEADER)):
        for separator in ",;\t|":
            ahead = io.StringIO(text[text.index(line) :][: 2**14])  # a wrapped heading goes on over several lines
            cells = [each for each in next(csv.reader(ahead, delimiter=separator))[:_MOST_COLUMNS] if each.strip()]
            known = {cell for cell in cells if meanings_of(cell) or heading_key(cell) in named}
            found.append(((len(known), len(cells), -number), separator))
    (*_, negated_line), separator = max(found, key=lambda each: each[0])
    return -negated_line, separator


def _rows(text: str, above: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The header and all below it, each with the line on which it begins."""
    reader = csv.reader(islice(io.StringIO(text), above, None), delimiter=separator, skipinitialspace=True, strict=True)
    begins = above + 1
    try:
        for cells in reader:
            yield begins, cells
            begins = above + reader.line_num + 1
    except csv.Error:
        raise VibdocError(f'line {begins} has a stray quotation mark. Remove it, or write it twice: "".') from None


def _sheet(name: str, text: str, named: set[str]) -> Sheet:
    if text.count("\n") > MAX_ROWS + _LINES_ABOVE_HEADER:
        raise VibdocError(f"it is past the limit of {MAX_ROWS:,} rows. Split it.")
    above, separator = _header(text, named)
    rows = _rows(text, above, separator)
    first = [" ".join(cell.split()) for cell in next(rows)[1]]
    if len(first) > _MOST_COLUMNS:
        raise VibdocError(f"it is past the limit of {_MOST_COLUMNS} columns. Delete those that are not needed.")
    headings, lines = first, list[Line]()
    for number, written in rows:
        where = f"line {number}" + (f" of {name}" if name else "")
        cells = [*map(_tidied, written), *[""] * (len(first) - len(written))]
        if any(cells[len(first) :]):
            raise VibdocError(f"{where} has more cells than the header. Put quotes round a value with {separator!r}.")
        if not any(cells) or cells[: len(first)] == first or is_remark(cells):
            continue
        if not lines and headings is first and _goes_on(first, cells):
            headings = list(_joined(first, cells))
        else:
            previous = next((each.cells for each in reversed(lines[-2:]) if not each.is_title), [""] * len(cells))
            lines.append(
                Line(where, [previous[at] if _repeats(cell, previous) else cell for at, cell in enumerate(cells)])
            )
    return Sheet(name, _told_apart(headings), lines)


def _repeats(cell: str, row_above: Sequence[str]) -> bool:
    """A ditto mark, or "same as 101" below F-101."""
    other = re.fullmatch(r"(?i)(?:same )?as (.{3,})", cell)
    is_above = other and any(_TAG.fullmatch(each) and each.endswith(other[1]) for each in row_above)
    return bool(is_above or _DITTO.fullmatch(cell))


def _tidied(cell: str) -> str:
    text = normalize("NFC", " ".join(cell.split()))
    text = re.sub(r"^(\d+)\.0$", r"\1", text)  # a workbook's numbers all have a point
    text = re.sub(r"(^|;)'(?=[ \"]*[-=+@])", r"\1", text)  # an export's guard against formulas
    return "" if says_nothing(text) or text.lower() == "unknown" else text


def _goes_on(headings: Sequence[str], cells: Sequence[str]) -> bool:
    """Whether a row holds units or the headings' second half: it names no machine, and has no digit."""
    names = [cell for heading, cell in zip(headings, cells, strict=False) if ASSET in meanings_of(heading)]
    return (
        bool(names) and any(cells[1:]) and not any(names) and not re.search(r"\d", "".join(cells).replace("1/min", ""))
    )


def _joined(upper: Sequence[str], lower: Sequence[str]) -> Iterator[str]:
    """A heading over merged cells stands only above the first of them."""
    spanning = ""
    for above, below in zip_longest(upper, lower[: len(upper)], fillvalue=""):
        spanning = above or spanning
        yield f"{spanning} {below}".strip() if below else above


def _told_apart(headings: Sequence[str]) -> list[str]:
    keys = [heading_key(heading) for heading in headings]
    return [
        heading if heading and keys.index(keys[number]) == number else f"{heading} (column {number + 1})".strip()
        for number, heading in enumerate(headings)
    ]


def meanings_in(sheet: Sheet, corrections: Corrections) -> list[Meaning | None]:
    """One for each column. Two columns fill the same cell only where no row has both, as with kW and HP."""
    chosen: dict[int, Meaning | None] = {}

    def clashes(meaning: Meaning, column: int) -> bool:
        rivals = [other for other, its in chosen.items() if its and {*its.fills} & {*meaning.fills}]
        both = (line.cells[column] and line.cells[other] for other in rivals for line in sheet.lines)
        return any(both) or (meaning.name == ASSET and bool(rivals))

    columns = {heading_key(heading): column for column, heading in enumerate(sheet.headings)}
    for heading, name in reversed([*corrections.items()]):  # the latest has the first choice
        if heading in columns:
            given = MEANINGS.get(name)
            chosen[columns[heading]] = None if given and clashes(given, columns[heading]) else given
    possible = _possible_meanings(sheet)
    for name, meaning in MEANINGS.items():
        for _, column in sorted((ranks[name], column) for column, ranks in enumerate(possible) if name in ranks):
            if column not in chosen and not clashes(meaning, column):
                chosen[column] = meaning
    return [chosen.get(column) for column in range(len(sheet.headings))]


def _possible_meanings(sheet: Sheet) -> list[dict[str, int]]:
    """Each column's, with their ranks. Where headings leave it open, the cells tell bearings and tags from words."""
    columns = [(heading, sheet.filled(column)[:_CELLS_TRIED]) for column, heading in enumerate(sheet.headings)]
    has_tags = any(ASSET in meanings_of(heading) and _mostly(_TAG.fullmatch, cells) for heading, cells in columns)
    possible = []
    for heading, cells in columns:
        ranks = meanings_of(heading) if cells else {}
        if has_tags and _mostly(_ONLY_WORDS.fullmatch, cells):  # "Feed pump" under "Machine", beside a "Plant no."
            ranks = {name: rank for name, rank in ranks.items() if name != ASSET}
        if not ranks and (as_bearings := meanings_of(f"{heading} bearing")) and _mostly(is_bearing, cells):
            ranks = as_bearings
        possible.append(ranks)
    return possible


def _mostly(holds: Callable[[str], object], cells: Sequence[str]) -> bool:
    return 2 * sum(bool(holds(cell)) for cell in cells) > len(cells)


def group_titles(sheet: Sheet, meanings: Sequence[Meaning | None]) -> list[Line]:
    """The rows that hold only words in a column of tags, such as "PUMP HOUSE"."""
    column = meanings.index(MEANINGS[ASSET])
    if not _mostly(_TAG.match, [line.cells[column] for line in sheet.lines if not line.is_title]):
        return []
    return [line for line in sheet.lines if line.is_title and _ONLY_WORDS.fullmatch(line.cells[column])]


def column_of_tags(sheet: Sheet, meanings: Sequence[Meaning | None]) -> str | None:
    """The heading of the first unread column in which most rows have a tag of their own, such as 21-P-101A."""
    for column, (heading, meaning) in enumerate(zip(sheet.headings, meanings, strict=True)):
        tags = {cell for cell in sheet.filled(column) if _TAG.fullmatch(cell)}
        if meaning is None and 2 * len(tags) > sum(not line.is_title for line in sheet.lines):
            return heading
    return None
