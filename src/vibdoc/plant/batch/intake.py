"""Rows enter the store before any is examined, so that a killed run is known to be unfinished."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from pathlib import Path
from sqlite3 import Row as Stored
from typing import Any

from vibdoc import __version__
from vibdoc.core.errors import VibdocError
from vibdoc.core.storage import content_checksum
from vibdoc.core.wording import listed
from vibdoc.models.folder import load_model
from vibdoc.plant import codec
from vibdoc.plant.batch.entries import Entry, time_written
from vibdoc.plant.batch.matching import Matcher
from vibdoc.plant.lookup import asset_named, source_row
from vibdoc.plant.points import PointKey, asset_key
from vibdoc.plant.records import Source
from vibdoc.plant.removals import set_aside
from vibdoc.plant.rounds import regroup
from vibdoc.plant.store import Store
from vibdoc.recordings.loading import machine_of
from vibdoc.recordings.settings import SETTINGS, Settings

Columns = dict[str, Any]


def settings_text(store: Store, settings: Settings) -> str:
    paths = {name: path for name in ("machine", "baseline") if isinstance(path := getattr(settings, name), Path)}
    return codec.dumps(settings.to_json() | {name: store.stored_path(path) for name, path in paths.items()})


def move(store: Store, source: Source) -> None:
    """Within a transaction, give a stored row this machine, place and time, and have it examined again."""
    before, asset = source_row(store, source.id), asset_named(store, source.asset)
    time = source.time.isoformat()
    slot = PointKey.of(source.point, source.direction, str(source.settings.channel or ""))
    place = {"asset": asset, "point": source.point, "direction": source.direction, "slot": str(slot)}
    when = {"time": time, "time_stated": source.time_stated}
    store.update("sources", source.id, place | when | {"context": None, "corrected": True})
    store.execute("UPDATE readings SET time = ? WHERE source = ?", (time, source.id))
    regroup(store, asset, min(time, before["time"]))
    regroup(store, before["asset"], before["time"])


def _times(entries: Sequence[Entry], found: Sequence[Stored | None], one_round: bool) -> list[datetime]:
    times, guessed = [], defaultdict(list)
    for number, (entry, stored) in enumerate(zip(entries, found, strict=True)):
        kept = datetime.fromisoformat(stored["time"]) if stored and not stored["error"] else None
        time = entry.stated or entry.inferred or kept
        times.append(time or time_written(entry))
        if time is None and one_round:
            guessed[asset_key(entry.asset)].append(number)
    for numbers in guessed.values():
        latest = max(times[number] for number in numbers)
        for number in numbers:
            times[number] = latest
    return times


def _in_words(replaced: Sequence[tuple[Entry, Stored]]) -> str:
    entry, stored = replaced[0]
    name, more = (
        Path(stored["file"]).name or "overall values",
        f", and {len(replaced) - 1} more" if replaced[1:] else "",
    )
    return f"{entry.asset}'s reading of {stored['time'][:10]} ({name}){more}"


class Intake:
    """A row that is there already changes nothing, and a corrected one replaces its reading.

    `before_replacing` hears which readings that will be, while nothing has changed. It stops the run by raising.
    """

    def __init__(self, store: Store, origin: str, before_replacing: Callable[[str], None]) -> None:
        self.store, self.matcher, self._before_replacing = store, Matcher(store, origin), before_replacing
        self.troubles: dict[int, str] = {}  # of rows that keep their earlier reading
        self.notes: list[str] = []
        self._kept: set[str] = set()  # the titles of settings that rows have kept
        self._changed: dict[int, str] = {}  # each asset's earliest change
        self._recipe = cache(self._recipe_of)

    def take(self, entries: Sequence[Entry], *, one_round: bool) -> list[int]:
        """The id of each row's source. With `one_round`, a machine's rows that have no time at all share one."""
        # Matching reads files, so it is done before the store is locked.
        found = self.matcher.matches(entries)
        times = _times(entries, found, one_round)
        entries = [self._with_kept_settings(*each) for each in zip(entries, found, strict=True)]
        pairs = zip(entries, found, strict=True)
        if replaced := [(entry, stored) for entry, stored in pairs if stored and self._replaces(stored, entry)]:
            self._before_replacing(_in_words(replaced))
        with self.store.transaction():
            self._set_aside(replaced)
            numbers = [self._put(*each) for each in zip(entries, found, times, strict=True)]
            self._drop_unlisted_failures(set(numbers))
            for asset, time in self._changed.items():
                regroup(self.store, asset, time)
        return numbers

    def _with_kept_settings(self, entry: Entry, stored: Stored | None) -> Entry:
        """The same recording again keeps the settings that are not given this time."""
        if stored is None or entry.error or stored["error"] or not self._has_content(stored, entry):
            return entry
        kept, given = codec.settings_from(stored["settings"], self.store.folder, None), entry.settings
        if stored["corrected"] and stored["listed"] == self._listed(entry):
            return entry
        if given.unit and given.unit != kept.unit:  # these scaled the other unit
            kept = replace(kept, sensitivity=None, full_scale=None)
        gone = [name for name, value in kept.given().items() if isinstance(value, Path) and not value.exists()]
        settings = replace(kept, **dict.fromkeys(gone)).overridden_by(given)
        if names := sorted(settings.given().keys() - given.given().keys()):
            self._kept.update(SETTINGS[name].title.lower() for name in names)
        is_same = settings_text(self.store, settings) == stored["settings"]
        return replace(entry, settings=settings, listed=stored["listed"] if is_same else self._listed(entry))

    def _has_content(self, stored: Stored, entry: Entry) -> bool:
        return self.matcher.checksum(entry.path) == stored["checksum"] if entry.path else not stored["path"]

    def _said(self, entry: Entry) -> Columns:
        overalls = codec.overalls_text(entry.overalls, entry.temperature_c)
        return {"settings": settings_text(self.store, entry.settings), "overalls": overalls}

    def _listed(self, entry: Entry) -> str:
        """A checksum of what the row itself says."""
        return entry.listed or content_checksum(self._said(entry))[:16]

    def _keeps_its_place(self, stored: Stored, entry: Entry) -> bool:
        """Until the row itself changes, a person's correction or the file's own word outranks it."""
        is_that_row = stored["key"] == self.matcher.key(entry) or self.matcher.is_copy(stored, entry)
        return bool(stored["corrected"]) and is_that_row and stored["listed"] == self._listed(entry)

    def _replaces(self, stored: Stored, entry: Entry) -> bool:
        """Whether the reading that a row has would be lost, and not only judged again."""
        if stored["error"] or stored["context"] is None or (entry.path and not self.matcher.checksum(entry.path)):
            return False
        if self._keeps_its_place(stored, entry):
            return not self._has_content(stored, entry)
        place = {"slot": entry.slot} | ({"time": entry.stated.isoformat()} if entry.stated else {})
        return not (self._has_content(stored, entry) and _has(stored, self._said(entry) | place))

    def _set_aside(self, replaced: Sequence[tuple[Entry, Stored]]) -> None:
        if replaced:
            what = _in_words(replaced)
            set_aside(self.store, f"Replaced: {what}", [stored["id"] for _, stored in replaced])
            self.notes.append(f"Replaced: {what}. `vibdoc plant undo` brings that back.")
        if self._kept:
            self.notes.append(f"Rows that were there keep their {listed(sorted(self._kept))}, as none was given.")

    def _recipe_of(self, settings: Settings) -> str:
        """A checksum of what the settings point to."""
        try:
            model, machine = load_model(settings.model).checksum, repr(machine_of(settings))
        except VibdocError:
            return ""
        baseline = self.matcher.checksum(settings.baseline) if isinstance(settings.baseline, Path) else ""
        return content_checksum([__version__, model, machine, baseline])[:16]

    def _put(self, entry: Entry, stored: Stored | None, time: datetime) -> int:
        if stored and stored["checksum"] and entry.path and not self.matcher.checksum(entry.path):
            if entry.path.name != Path(stored["path"] or stored["file"]).name:
                self.troubles[stored["id"]] = (
                    f"Cannot read {entry.path}, so the reading of {stored['file']} stays. Check the path."
                )
            return stored["id"]  # its file was archived, and its readings are all that is left
        key = self.matcher.key(entry)
        listing: Columns = {"key": key, "listed": self._listed(entry)}
        inputs: Columns = {"recipe": self._recipe(entry.settings)}
        if not (stored and self._keeps_its_place(stored, entry)):
            inputs |= self._said(entry) | self._place(entry, stored, time)
            listing["corrected"] = False
        listing |= {"origin": self.matcher.origin, "file": entry.row.file, "path": self.matcher.path(entry)}
        if stored is None or stored["key"] != key:
            self.store.execute("UPDATE sources SET key = NULL WHERE key = ?", (key,))
        # A row that cannot be read is not examined, so its context says that it is done.
        anew = {"checksum": "", "error": entry.error, "context": "" if entry.error else None}
        if stored is None:
            self._note_change(inputs["asset"], inputs["time"])
            return self.store.insert("sources", inputs | listing | anew)
        if not (_has(stored, inputs) and self._still_holds(stored, entry)):
            self._retire(stored, dict(stored) | inputs | anew)
            self.store.update("sources", stored["id"], inputs | listing | anew)
        elif not _has(stored, listing):
            self.store.update("sources", stored["id"], listing)
        return stored["id"]

    def _still_holds(self, stored: Stored, entry: Entry) -> bool:
        same_content = not entry.path or self.matcher.checksum(entry.path) == stored["checksum"]
        return same_content and not (entry.error or stored["error"])

    def _retire(self, stored: Stored, now: Columns) -> None:
        """A changed row's readings stay until new ones replace them, unless those will not be the same machine's."""
        self._note_change(stored["asset"], stored["time"])
        self._note_change(now["asset"], now["time"])
        if now["error"] or now["asset"] != stored["asset"]:
            self.store.execute("DELETE FROM readings WHERE source = ?", (stored["id"],))
        self.store.execute("UPDATE readings SET time = ? WHERE source = ?", (now["time"], stored["id"]))

    def _place(self, entry: Entry, stored: Stored | None, time: datetime) -> Columns:
        asset = asset_named(self.store, entry.asset) if entry.row.asset else self._file_asset(entry, stored)
        if entry.row.area:
            self.store.update("assets", asset, {"area": entry.row.area})
        when = {"time": time.isoformat(), "time_stated": entry.stated is not None}
        return when | {"asset": asset, "slot": entry.slot, "point": entry.row.point, "direction": entry.row.direction}

    def _file_asset(self, entry: Entry, stored: Stored | None) -> int:
        """Files of one name in two folders are two machines, and neither may clear the other."""
        if stored and stored["key"] == self.matcher.key(entry):
            return stored["asset"]
        asset = asset_named(self.store, entry.asset, is_file=True)
        namesake = "SELECT 1 FROM sources WHERE asset = ? AND path != ? AND id != ?"
        if self.store.execute(namesake, (asset, self.matcher.path(entry), stored["id"] if stored else 0)).fetchone():
            return asset_named(self.store, f"{entry.asset} in {entry.row.folder}", is_file=True)
        return asset

    def _note_change(self, asset: int, time: str) -> None:
        self._changed[asset] = min(self._changed.get(asset, time), time)

    def _drop_unlisted_failures(self, listed: set[int]) -> None:
        """A mistyped name of a file is no machine, once its list no longer has it."""
        failures = self.store.execute(
            "SELECT s.id, s.asset, s.time FROM sources s INDEXED BY sources_failed JOIN assets a ON a.id = s.asset"
            " WHERE s.error != '' AND a.is_file AND s.origin = ? AND s.origin != ''",
            (self.matcher.origin,),
        ).fetchall()
        for number, asset, time in failures:
            if number not in listed:
                self.store.execute("DELETE FROM sources WHERE id = ?", (number,))
                self._note_change(asset, time)


def _has(stored: Stored, columns: Columns) -> bool:
    return all(stored[name] == value for name, value in columns.items())
