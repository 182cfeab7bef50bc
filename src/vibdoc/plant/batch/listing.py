"""The rows that a manifest or a folder stands for."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath

from vibdoc.core.errors import VibdocError
from vibdoc.recordings.manifest import Row, folder_rows, read_manifest
from vibdoc.recordings.places import day_first_in, guess_place
from vibdoc.recordings.readers import WORKBOOK_ENDINGS

FOLDER_LEVELS = ("area", "asset", "point", "direction", "date")
MANIFEST = "manifest.csv"
_NAMES_A_FILE = re.compile(rb"(?i)[\w)]\.[a-z]{3,4}\b")  # as the cell of a manifest does
_HEAD_BYTES, _LARGEST_BYTES = 4096, 2**25


@dataclass(frozen=True)
class Listing:
    """`origin` is where the rows came from, if they are all that it holds."""

    rows: Sequence[Row]
    origin: Path | None = None
    is_manifest: bool = True
    notes: Sequence[str] = ()


def folder_levels(text: str) -> tuple[str, ...]:
    """What each level of subfolders names, from text such as "asset/point". A * is a level to pass over."""
    levels = tuple(filter(None, re.split(r"[/\\,\s]+", text.lower())))
    if unknown := [level for level in levels if level not in (*FOLDER_LEVELS, "*")]:
        raise VibdocError(f"--folders cannot name {unknown[0]!r}. Use {', '.join(FOLDER_LEVELS)}, as in asset/point.")
    return levels


def manifests_in(source: Path) -> list[Path]:
    """A manifest itself; or a folder's manifest.csv, or else the other manifests that lie directly in it."""
    if not source.is_dir():
        return [source]
    if (source / MANIFEST).exists():
        return [source / MANIFEST]
    tables = (path for path in sorted(source.iterdir()) if path.suffix.lower() in (".csv", *WORKBOOK_ENDINGS))
    return [path for path in tables if path.is_file() and _is_manifest(path, path.stat().st_mtime_ns)]


@lru_cache(maxsize=2**16)  # a watched folder is listed every few seconds
def _is_manifest(path: Path, written: int) -> bool:
    """A recording's header may name a file too, but none that lies beside it."""
    with suppress(VibdocError, OSError):
        with path.open("rb") as file:
            may_be = path.suffix.lower() != ".csv" or _NAMES_A_FILE.search(file.read(_HEAD_BYTES))
        rows = read_manifest(path) if may_be and path.stat().st_size < _LARGEST_BYTES else []
        return any((each := row.path()) and each != path and each.is_file() for row in rows)
    return False


def listing_of(source: Path, plant: Path, levels: Sequence[str] = ()) -> Listing:
    """A folder with manifests is read through those."""
    source = source.resolve()
    if source == plant:
        raise VibdocError("--out is the folder of recordings itself. Choose a folder of its own.")
    if not (manifests := manifests_in(source)):
        rows, notes = folder_rows(source, skip=plant)
        day_first = day_first_in(row.file for row in rows)
        return Listing([_placed(row, levels, day_first) for row in rows], source, is_manifest=False, notes=notes)
    rows, names = [row for each in manifests for row in read_manifest(each)], [each.name for each in manifests]
    is_plain = manifests in ([source], [source / MANIFEST])
    notes = [] if is_plain else [f"Only what the folder's manifests list is added: {', '.join(names)}."]
    return Listing(rows, manifests[0] if len(manifests) == 1 else source, notes=notes)


def _placed(row: Row, levels: Sequence[str], day_first: bool | None) -> Row:
    """With what its folders name, and the date in its name if only the other files' names settle that."""
    folders = PurePosixPath(row.file).parts[:-1]
    cells = {level: name for level, name in zip(levels, folders, strict=False) if level != "*"}
    if "date" in cells and (time := guess_place(cells["date"]).time):  # as in "Route 2026-03-14"
        cells["date"] = time.isoformat()
    if day_first is not None and guess_place(row.file).doubt and (time := guess_place(row.file, day_first).time):
        cells = {"date": time.isoformat()} | cells
    return replace(row, cells=row.cells | cells)
