"""A manifest's rows as the plant takes them: each with its machine, its place, its settings and its time."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from vibdoc.core.dates import on_the_clock
from vibdoc.core.errors import VibdocError
from vibdoc.machine.components import SEU
from vibdoc.plant.points import PointKey, asset_key
from vibdoc.plant.records import DAY
from vibdoc.recordings.manifest import Row, parse_times
from vibdoc.recordings.recording import OverallValue, Recording
from vibdoc.recordings.settings import Settings


@dataclass(frozen=True, slots=True)
class Entry:
    """A row that names no asset is its own, and is called after its file. `repeat` counts equal rows."""

    row: Row
    asset: str
    slot: str
    path: Path | None
    overalls: tuple[OverallValue, ...]
    settings: Settings
    error: str
    stated: datetime | None
    inferred: datetime | None = None  # from the rows around it
    repeat: int = 0
    listed: str = ""  # a checksum of the row's own settings, where `settings` holds earlier ones too
    temperature_c: float | None = None


def with_absolute_paths(settings: Settings) -> Settings:
    """Another computer of a cluster, or a later run, has another working folder."""
    paths: dict[str, Any] = {}
    for name in ("machine", "baseline", "model"):
        value = getattr(settings, name)
        if value is not None and not isinstance(value, str | Path):
            raise VibdocError(f"A plant keeps its {name} as a file. Save it, and give its path.", name)
        if value and (Path(value).is_dir() if name == "model" else str(value) != SEU):
            paths[name] = Path(value).absolute()
    return replace(settings, **paths)


def entries_of(rows: Sequence[Row], flags: Settings) -> list[Entry]:
    entries, seen = [], Counter[tuple]()
    for row, time in zip(rows, parse_times(rows), strict=True):
        settings, error, degrees, overalls = flags, "", None, tuple[OverallValue, ...]()
        content: Path | Recording | None = row.path()
        try:
            settings, content, degrees = Settings.of_row(row, flags), row.source(), row.temperature_c()
            overalls = row.overalls()
        except VibdocError as problem:
            error = str(problem)
        path = content.absolute() if isinstance(content, Path) else None
        slot = str(PointKey.of(row.point, row.direction, row.cells.get("channel", "")))
        same = (asset_key(row.asset), slot, time, path)
        repeat = seen[same]
        seen[same] += 1
        asset = row.asset or (row.file or f"line {row.line}") + (f" ({repeat + 1})" if repeat else "")
        entries.append(
            Entry(row, asset, slot, path, overalls, settings, error, time, repeat=repeat, temperature_c=degrees)
        )
    return _with_inferred_times(entries)


def _with_inferred_times(entries: list[Entry]) -> list[Entry]:
    """An empty time keeps its row's place among the other rows of its point, or else of its machine."""
    by_point, by_asset = defaultdict(list), defaultdict(list)
    for number, entry in enumerate(entries):
        if entry.stated:
            by_point[asset_key(entry.asset), entry.slot].append((number, entry.stated))
            by_asset[asset_key(entry.asset)].append((number, entry.stated))
    for number, entry in enumerate(entries):
        if entry.stated or not entry.row.asset:
            continue
        if timed := by_point.get((asset_key(entry.asset), entry.slot)):
            entries[number] = replace(entry, inferred=_between(timed, number))
        elif timed := by_asset.get(asset_key(entry.asset)):
            entries[number] = replace(entry, inferred=next(filter(None, _around(timed, number))))
    return entries


def _around(timed: list[tuple[int, datetime]], number: int) -> tuple[datetime | None, datetime | None]:
    """The times of the nearest rows above and below a row."""
    below = bisect(timed, number, key=lambda each: each[0])
    return timed[below - 1][1] if below else None, timed[below][1] if below < len(timed) else None


def _between(timed: list[tuple[int, datetime]], number: int) -> datetime:
    before, after = _around(timed, number)
    if before and after:
        return (before + (after - before) / 2).replace(microsecond=0)
    # Rows that are minutes apart are one round, and the row belongs to it. Otherwise it is another round.
    first, last = timed[0][1], timed[-1][1]
    step = min(DAY, (last - first) / (len(timed) - 1), key=abs) if len(timed) > 1 else DAY
    step = step if last >= first else -abs(step)
    return (last + step if before else first - step).replace(microsecond=0)


def time_written(entry: Entry) -> datetime:
    exists = entry.path and entry.path.is_file()
    time = datetime.fromtimestamp(entry.path.stat().st_mtime) if entry.path and exists else datetime.now()
    return on_the_clock(time).replace(microsecond=0)
