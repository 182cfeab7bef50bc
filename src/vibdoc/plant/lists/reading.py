"""An asset list as cells for each machine, with an account of how each column was read."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vibdoc.core.errors import VibdocError
from vibdoc.core.wording import quoted
from vibdoc.plant.lists.meanings import ASSET, MEANINGS, UNUSED, Meaning
from vibdoc.plant.lists.sheets import (
    Corrections,
    Line,
    Sheet,
    column_of_tags,
    group_titles,
    heading_key,
    meanings_in,
    read_sheets,
)
from vibdoc.plant.points import asset_key
from vibdoc.recordings.manifest import read_manifest

_EXAMPLES = 3
_MOST_NAMED = 5
_LONGEST_CELL = 500
_LARGEST_GUESSED_BYTES = 2**22  # larger files are recordings, unless they are given as a list


@dataclass(frozen=True)
class Column:
    """`examples` are some of its cells, each with what it became where that differs."""

    heading: str
    meaning: str  # a name in `MEANINGS`, or "unused"
    examples: tuple[str, ...]

    @property
    def title(self) -> str:
        return "not used" if self.meaning == UNUSED else MEANINGS[self.meaning].title


class Notes:
    """One sentence for each trouble, with the first few of the machines or lines that have it."""

    def __init__(self) -> None:
        self._cases: dict[str, list[str]] = defaultdict(list)

    def add(self, trouble: str, case: str) -> None:
        self._cases[trouble].append(case)

    def __iter__(self) -> Iterator[str]:
        for trouble, cases in self._cases.items():
            distinct = list(dict.fromkeys(cases))
            more = f" and {len(distinct) - _MOST_NAMED:,} more" if len(distinct) > _MOST_NAMED else ""
            yield f"{trouble} ({', '.join(distinct[:_MOST_NAMED])}{more})"


@dataclass
class AssetList:
    """`rows` has each machine's cells by its key. An empty one removes a value. `errors` are of rows left out."""

    columns: list[Column] = field(default_factory=list)
    rows: dict[str, dict[str, str]] = field(default_factory=dict)
    notes: Notes = field(default_factory=Notes)
    errors: Notes = field(default_factory=Notes)

    @property
    def names_machines(self) -> bool:
        return any(column.meaning == ASSET for column in self.columns)


def read_list(path: Path, corrections: Corrections, remembered: Corrections) -> AssetList:
    """`remembered` are the corrections of earlier imports. An export needs none, since its headings are exact."""
    sheets = read_sheets(path, {**remembered, **corrections})
    headings = {heading_key(heading): heading for sheet in sheets for heading in sheet.headings}
    if absent := [heading for heading in corrections if heading not in headings]:
        raise VibdocError(f"The list has no column {absent[0]!r}. Its columns are: {', '.join(headings.values())}.")
    if not set(headings.values()) <= MEANINGS.keys():
        corrections = {key: name for key, name in remembered.items() if key not in corrections} | dict(corrections)
    meanings = [meanings_in(sheet, corrections) for sheet in sheets]
    listed, fullest = AssetList(), max(range(len(sheets)), key=lambda number: sum(map(bool, meanings[number])))
    tags = (
        None if any(MEANINGS[ASSET] in own for own in meanings) else column_of_tags(sheets[fullest], meanings[fullest])
    )
    if tags and heading_key(tags) not in corrections:
        listed.notes.add("No heading says which column names the machines, so one with tags is taken.", quoted(tags))
        meanings = [meanings_in(sheet, {heading_key(tags): ASSET, **corrections}) for sheet in sheets]
    has_names = [MEANINGS[ASSET] in own for own in meanings]
    for sheet, own, is_used in zip(sheets, meanings, has_names, strict=True):
        if sheet.is_hidden or (any(has_names) and not is_used):
            listed.notes.add("A sheet that is hidden, or has no column of machines, is not used.", sheet.name)
            continue
        shown = {heading_key(column.heading) for column in listed.columns}
        listed.columns += [column for column in _columns(sheet, own) if heading_key(column.heading) not in shown]
        if is_used:
            _take_sheet(listed, sheet, own)
    for column in listed.columns:
        if column.meaning.endswith("_in_s") and "rms" not in column.heading.lower():
            listed.notes.add("A limit in in/s is taken as RMS. If it is a peak, correct its column.", column.heading)
    return listed


def is_asset_list(path: Path) -> bool:
    """Whether a file names machines and says more of them than a manifest or a recording would."""
    try:
        if path.stat().st_size > _LARGEST_GUESSED_BYTES:
            return False
        listed = read_list(path, {}, {})
    except VibdocError:
        return False
    telling = {column.meaning for column in listed.columns} - {ASSET, UNUSED, "area", "rpm", "bearings"}
    # Below a recording's header, its samples would pass for names.
    tags = [key for key in listed.rows if not re.fullmatch(r"[-+\d.,e]+", key)]
    return bool(telling) and 2 * len(tags) > len(listed.rows) and not lists_readings(path)


def lists_readings(path: Path) -> bool:
    """Whether it is a manifest too: of files, or of overall values with their dates."""
    try:
        return any(row.cells.keys() & {"date", "time", "file"} for row in read_manifest(path))
    except VibdocError:
        return False


def _parsed(meaning: Meaning, text: str) -> Sequence[str]:
    if len(text) > _LONGEST_CELL:
        raise VibdocError(f"a cell is past the limit of {_LONGEST_CELL} characters.")
    return [""] * len(meaning.fills) if text.casefold() == "none" else meaning.parse(text)


def _columns(sheet: Sheet, meanings: Sequence[Meaning | None]) -> Iterator[Column]:
    for number, (heading, meaning) in enumerate(zip(sheet.headings, meanings, strict=True)):
        if cells := list(dict.fromkeys(sheet.filled(number)))[:_EXAMPLES]:
            examples = tuple(_example(meaning, text) for text in cells)
            yield Column(heading, meaning.name if meaning else UNUSED, examples)


def _example(meaning: Meaning | None, text: str) -> str:
    try:
        read = " / ".join(dict.fromkeys(filter(None, _parsed(meaning, text)))) if meaning else text
    except VibdocError:
        read = "?"
    units = {"power_kw": " kW", "alert_mm_s": " mm/s RMS", "danger_mm_s": " mm/s RMS"}
    unit = units.get(meaning.fills[0], "") if meaning and read not in ("", "?") else ""
    return text[:40] if read.casefold() == text.casefold() else f"{text[:40]} → {read[:40] or 'none'}{unit}"


def _take_sheet(listed: AssetList, sheet: Sheet, meanings: Sequence[Meaning | None]) -> None:
    titles = {line.where for line in group_titles(sheet, meanings)}
    for line in sheet.lines:
        if line.where in titles:
            listed.notes.add("A row of only words among the tags is taken for a title.", "".join(line.cells))
        else:
            _take(listed, line, sheet.headings, meanings)


def _take(listed: AssetList, line: Line, headings: Sequence[str], meanings: Sequence[Meaning | None]) -> None:
    """Rows of one machine are joined, unless they contradict each other."""
    cells: dict[str, str] = {}
    for heading, meaning, text in zip(headings, meanings, line.cells, strict=False):
        if meaning and text:
            try:
                cells |= zip(meaning.fills, _parsed(meaning, text), strict=True)
            except VibdocError as error:
                listed.notes.add(f"A cell of {quoted(heading)} is not used: {error}", line.where)
    if not cells and line.is_title:
        return
    if not cells.get(ASSET):
        listed.errors.add("A row that names no machine is left out.", line.where)
        return
    earlier = listed.rows.setdefault(asset_key(cells[ASSET]), {ASSET: cells.pop(ASSET)})
    if differing := [name for name, text in cells.items() if earlier.get(name, text) != text]:
        trouble = f"A row that repeats a machine with another {differing[0]} is left out. Give each its own name."
        listed.errors.add(trouble, f"{earlier[ASSET]} in {line.where}")
    else:
        earlier |= cells
