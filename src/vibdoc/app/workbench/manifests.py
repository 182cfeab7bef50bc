"""A manifest that was dropped with its recordings. Its rows find them by their paths, or else by their names."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from vibdoc.app.workbench.drafts import Draft
from vibdoc.core.errors import MissingSettingError, VibdocError
from vibdoc.machine.components import SEU
from vibdoc.plant.plant import Plant
from vibdoc.recordings.manifest import Row, parse_times, read_manifest, unused_columns
from vibdoc.recordings.readers import read

# No manifest of one upload's files is larger, and recordings need not be read twice to tell.
_LARGEST_BYTES = 2**20
_FILE_COLUMNS = ("file", "baseline", "machine")


def _name(written: str) -> str:
    return PureWindowsPath(written.strip('"')).name.casefold()


def _uploads_meant(written: Collection[str], manifest: Path, draft: Draft) -> dict[str, Path]:
    """By what the rows call them. A name alone will do where no other row and no other upload has it."""
    dropped = {file: draft.as_dropped(file).casefold() for file in draft.files.values()}
    folder, meant = posixpath.dirname(draft.as_dropped(manifest)), dict[str, Path]()
    for each in written:
        path = posixpath.normpath(posixpath.join(folder, each.strip('"').replace("\\", "/"))).casefold()
        if len(files := [file for file, own in dropped.items() if own == path]) == 1:
            meant[each] = files[0]
    spare, wanted = defaultdict(list), Counter(_name(each) for each in written if each not in meant)
    for file in dropped.keys() - meant.values():
        spare[_name(dropped[file])].append(file)
    for each in sorted({*written} - meant.keys()):
        if files := spare[name := _name(each)]:
            if files[1:] or wanted[name] > 1:
                raise VibdocError(f"Several files are called {name}. Drop the folder of {manifest.name} as a whole.")
            meant[each] = files[0]
    return meant


def _files_named(row: Row) -> dict[str, str]:
    return {column: row.cells[column] for column in _FILE_COLUMNS if row.cells.get(column, SEU) != SEU}


def is_manifest(path: Path, others: list[Path]) -> bool:
    """A recording's own header may have a line that begins with "File", so that alone does not tell."""
    if path.stat().st_size > _LARGEST_BYTES:
        return False
    try:
        rows = read_manifest(path)
    except VibdocError:
        return False
    listed = {_name(row.file) for row in rows}
    lists_others = any(_name(other.name) in listed for other in others if other != path)
    return lists_others or _are_readings(rows) or not _is_recording(path)


def _are_readings(rows: list[Row]) -> bool:
    """A meter's log has a date in each row, and levels. A waveform has values below zero, or fractions of seconds."""
    with suppress(VibdocError):
        is_dated = all(time and not time.microsecond for time in parse_times(rows))
        levels = [row.overalls() or row.temperature_c() for row in rows if not row.file]
        return is_dated and any(levels)
    return False


def _is_recording(path: Path) -> bool:
    try:
        read(path)
    except VibdocError as error:
        return isinstance(error, MissingSettingError)
    return True


@dataclass(frozen=True)
class Manifest:
    """`rows` have all their files among the `uploads`, and `lacking` names the files that the other rows miss."""

    name: str
    rows: list[Row]
    lacking: list[str]
    unused_columns: list[str]
    uploads: dict[str, Path]

    @classmethod
    def of(cls, path: Path, draft: Draft) -> "Manifest":
        rows = read_manifest(path)
        parse_times(rows)  # a date that cannot be read is refused now, and not when all else is filled in
        written = {each for row in rows for each in _files_named(row).values()}
        uploads = _uploads_meant(written, path, draft)
        whole = [row for row in rows if uploads.keys() >= {*_files_named(row).values()}]
        return cls(path.name, whole, sorted(written - uploads.keys()), unused_columns(rows), uploads)

    def kept_rows(self, plant: Plant, shared: dict[str, str]) -> list[Row]:
        """With copies of their files, which the plant keeps. `shared` cells fill in what a row leaves empty."""
        rows = []
        for row in self.rows:
            copies = {column: plant.keep(self.uploads[each]) for column, each in _files_named(row).items()}
            own = row.cells | {column: copy.relative_to(plant.folder).as_posix() for column, copy in copies.items()}
            defaults = {name: text for name, text in shared.items() if text and not (name == "time" and "date" in own)}
            rows.append(replace(row, folder=plant.folder, cells=defaults | own))
        return rows
