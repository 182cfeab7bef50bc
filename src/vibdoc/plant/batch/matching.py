"""Which stored row, if any, a manifest's row stands for: the same one again, or the one that it corrects."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from pathlib import Path
from sqlite3 import Row as Stored

from vibdoc.core.storage import content_checksum, file_checksum
from vibdoc.plant.batch.entries import Entry
from vibdoc.plant.points import PointKey, asset_key
from vibdoc.plant.store import Store

NO_CONTENT = "0.1.0"  # the checksum of a row from that release. No file has it, so the row is never examined again.
_OF_ASSET = "SELECT s.* FROM assets a JOIN sources s ON s.asset = a.id WHERE a.key = ?"


def _checksum_if_readable(path: Path | None) -> str:
    try:
        return file_checksum(path) if path and path.is_file() else ""
    except OSError:
        return ""


class Matcher:
    """`origin` is the manifest or the folder that lists the rows. Only within one can a row's time be corrected.

    A file is read for its checksum only where there is something to compare it with, and then once.
    """

    def __init__(self, store: Store, origin: str) -> None:
        self.store, self.origin = store, origin
        self.checksum = cache(_checksum_if_readable)
        self._claimed: set[int] = set()
        self._has_placed_rows = bool(store.execute("SELECT 1 FROM sources WHERE corrected LIMIT 1").fetchone())

    def matches(self, entries: Sequence[Entry]) -> list[Stored | None]:
        """Rows that are there as they are have the first claim."""
        same = [self._claim(self._same_row(entry)) for entry in entries]
        return [stored or self._claim(self._corrected_row(entry)) for entry, stored in zip(entries, same, strict=True)]

    def path(self, entry: Entry) -> str | None:
        return self.store.stored_path(entry.path) if entry.path else None

    def key(self, entry: Entry) -> str:
        place = [asset_key(entry.row.asset), entry.slot, str(entry.stated), self.path(entry), entry.repeat]
        return content_checksum(place)[:24]

    def _claim(self, stored: Stored | None) -> Stored | None:
        if stored:
            self._claimed.add(stored["id"])
        return stored

    def _holds_other(self, stored: Stored, entry: Entry) -> bool:
        return self.checksum(entry.path) not in ("", stored["checksum"]) and bool(stored["checksum"])

    def _same_row(self, entry: Entry) -> Stored | None:
        stored = self.store.execute("SELECT * FROM sources WHERE key = ?", (self.key(entry),)).fetchone()
        if stored is None:
            return None
        # With no time to say otherwise, a new recording under an old name is a new reading.
        has_history = entry.row.asset or stored["corrected"]
        return None if self._holds_other(stored, entry) and has_history and not entry.stated else stored

    def _corrected_row(self, entry: Entry) -> Stored | None:
        in_place = [each for each in self._rows_in_place(entry) if each["id"] not in self._claimed]
        in_slot = [each for each in in_place if each["slot"] == entry.slot]
        listed = "SELECT * FROM sources WHERE path = ? AND origin = ? AND origin != ''"
        same_file = self.store.execute(listed, (self.path(entry), self.origin)).fetchall()
        likeliest_first = (
            (each for each in in_slot if self._is_same_recording(each, entry)),
            (each for each in in_slot if self._is_replaced(each, entry)),
            (each for each in same_file if each["id"] not in self._claimed and not self._holds_other(each, entry)),
            (each for each in in_place if self._is_at_another_point(each, entry)),
            self._originals(entry),
        )
        return next((each for group in likeliest_first for each in group), None)

    def is_copy(self, stored: Stored, entry: Entry) -> bool:
        """Whether it is a stored row's file under the same name, in a row that leaves its time to the file."""
        if entry.stated or not (entry.path and stored["time_stated"] and self._is_same_recording(stored, entry)):
            return False
        return entry.path.name == Path(stored["file"]).name and (not entry.row.point or entry.slot == stored["slot"])

    def _originals(self, entry: Entry) -> Iterator[Stored]:
        """The rows that it is a copy of, which their own names or contents have placed."""
        placed = "SELECT s.*, a.key AS asset_key FROM sources s JOIN assets a ON a.id = s.asset WHERE s.corrected"
        if entry.stated or not self._has_placed_rows:
            return
        for each in self.store.execute(f"{placed} AND s.checksum = ?", (self.checksum(entry.path),)).fetchall():
            is_its_machine = not entry.row.asset or asset_key(entry.asset) == each["asset_key"]
            if is_its_machine and each["id"] not in self._claimed and self.is_copy(each, entry):
                yield each

    def _rows_in_place(self, entry: Entry) -> list[Stored]:
        """Its machine's rows at its time or, where it has none, those with no time that may be its recording."""
        asset, untimed = asset_key(entry.asset), f"{_OF_ASSET} AND NOT s.time_stated"
        if entry.stated:
            return self.store.execute(f"{_OF_ASSET} AND s.time = ?", (asset, entry.stated.isoformat())).fetchall()
        if not self.store.execute(f"{untimed} LIMIT 1", (asset,)).fetchone():
            return []
        checksums = (self.checksum(entry.path), NO_CONTENT)
        return self.store.execute(f"{untimed} AND s.checksum IN (?, ?)", (asset, *checksums)).fetchall()

    def _is_same_recording(self, stored: Stored, entry: Entry) -> bool:
        if stored["checksum"] == NO_CONTENT:
            return stored["file"] == entry.row.file
        return bool(stored["checksum"]) and stored["checksum"] == self.checksum(entry.path)

    def _is_replaced(self, stored: Stored, entry: Entry) -> bool:
        """A named point has one reading at a time. A bare date may have several, unless one list says otherwise."""
        if not entry.stated or bool(stored["path"]) != bool(entry.path):
            return False
        exact = entry.stated.time() != datetime.min.time() or stored["origin"] == self.origin
        return bool(stored["error"]) or (PointKey.parsed(entry.slot).is_named and exact)

    def _is_at_another_point(self, stored: Stored, entry: Entry) -> bool:
        """The same channel of the same file, of the same machine and time."""
        same_channel = PointKey.parsed(stored["slot"]).channel == PointKey.parsed(entry.slot).channel
        return same_channel and stored["file"] == entry.row.file and self._is_same_recording(stored, entry)
