"""Changes that people make to a plant. Whatever rested on the old state is examined again."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from sqlite3 import Row as Stored

from vibdoc.core.errors import VibdocError
from vibdoc.core.storage import content_checksum, write_text
from vibdoc.diagnosis.diagnose import Examination
from vibdoc.machine.components import Machine
from vibdoc.machine.files import machine_from
from vibdoc.machine.tables import parse_toml
from vibdoc.plant import codec
from vibdoc.plant.batch.entries import with_absolute_paths
from vibdoc.plant.batch.executors import Here
from vibdoc.plant.batch.intake import move, settings_text
from vibdoc.plant.batch.job import present
from vibdoc.plant.batch.run import writing
from vibdoc.plant.batch.schedule import Schedule, examined_together, round_rows, stale_assets
from vibdoc.plant.breaches import held_to
from vibdoc.plant.directions import Directions
from vibdoc.plant.field_tests import FieldTests
from vibdoc.plant.judging import judge
from vibdoc.plant.learning.voting import voter_for
from vibdoc.plant.limits import Limit, keep_limit, limits_of
from vibdoc.plant.lookup import asset_id, asset_named, points_named
from vibdoc.plant.own_files import is_own_file, own_files, remove_unused
from vibdoc.plant.past import pasts_of
from vibdoc.plant.points import asset_name
from vibdoc.plant.records import Source
from vibdoc.plant.removals import KEPT, Removal, bring_back, done_with, removals, set_aside
from vibdoc.plant.rounds import forget_findings_from, mark_stale, regroup
from vibdoc.plant.sensors import measured
from vibdoc.plant.standing import summarise
from vibdoc.plant.store import MACHINES, Store, opened
from vibdoc.recordings.settings import Settings

LONGEST_INTERVAL_DAYS = 3650


@contextmanager
def editing(folder: Path, name: str) -> Iterator[tuple[Store, int]]:
    """A transaction on an asset. Then its verdicts are brought up to date, and the files that it left are removed."""
    with writing(folder) as store:
        with store.transaction():
            asset = asset_id(store, name)
            unfinished = stale_assets(store)
            used = own_files(store, asset)
            yield store, asset
        # A reading that moves leaves its old machine only when the new one has examined it, so that one comes last.
        others = [each for each in stale_assets(store) if each != asset and each not in unfinished]
        Schedule(store).run([*others, asset], Here())
        remove_unused(store, used - own_files(store, asset))


def _require(source: Source) -> None:
    if not (present(source) if source.path else source.overalls or source.temperature_c is not None):
        where = source.path or source.file
        if is_own_file(source.file) and source.file.endswith(".json.gz"):
            raise VibdocError("This message was thinned out after `listen --keep-days`. Open the first of its day.")
        raise VibdocError(f"The file {where} has gone or changed since it was added. Put it back, or add it again.")


def examine_again(store: Store, row: Stored, settings: Settings | None) -> Examination:
    _require(codec.source_from(row, store.folder))
    groups = examined_together(round_rows(store, row["asset"], row["round"]))
    group = next((group for group in groups if any(each["id"] == row["id"] for each in group)), [row])
    sources = [codec.source_from(each, store.folder) for each in group if not each["error"] or each["id"] == row["id"]]
    sources = [replace(each, settings=settings) if settings and each.id == row["id"] else each for each in sources]
    known = FieldTests(store, row["asset"]).known_in(row["round"])
    parts = [(source, known.given_to(measured(source))) for source in sources if present(source)]
    pasts = pasts_of(store, row["asset"], row["round"])
    directions = Directions(store, row["asset"]).in_round(row["round"])
    # A model that was learnt later has no say in an old round, or its page would contradict its stored verdict.
    voted = "SELECT 1 FROM readings WHERE source = ? AND json_extract(details, '$.learnt_model') NOT NULL"
    voter = voter_for(store, row["asset"]) if settings or store.execute(voted, (row["id"],)).fetchone() else None
    start = datetime.fromisoformat(row["round"])
    judged = judge(parts, pasts, directions, start, in_walk=row["in_walk"], voter=voter)
    return held_to(judged, limits_of(store, row["asset"])).examination


def examine_all_again(store: Store, asset: int) -> None:
    store.execute("UPDATE sources SET context = NULL WHERE asset = ? AND context != ''", (asset,))
    mark_stale(store, asset, datetime.min.isoformat())


def set_machine(folder: Path, name: str, toml: str | None, area: str | None, interval_days: float | None) -> None:
    name = asset_name(name)
    if interval_days is not None and not 0 < interval_days <= LONGEST_INTERVAL_DAYS:
        raise VibdocError(f"The interval is in days, above 0 and up to {LONGEST_INTERVAL_DAYS}. Give one such as 30.")
    machine = None if toml is None else machine_from(parse_toml(toml, name))
    with opened(folder) as store:
        asset_named(store, name)
    with editing(folder, name) as (store, asset):
        changes: dict[str, object] = {"area": area, "interval_days": interval_days}
        if toml is not None and machine:
            _try_on_latest(store, asset, machine)
            # Named after its content, so that a failure below leaves the old file in use.
            file = f"{MACHINES}/{re.sub(r'[^A-Za-z0-9_-]+', '-', name)[:60]}-{content_checksum(toml)[:8]}.toml"
            write_text(folder / file, toml)
            if not store.execute("SELECT 1 FROM assets WHERE id = ? AND machine = ?", (asset, file)).fetchone():
                changes["machine"] = file
                if machine.bearings:
                    _drop_typed_bearings(store, asset)
                examine_all_again(store, asset)
        if given := {column: value for column, value in changes.items() if value is not None}:
            store.update("assets", asset, given)


def _drop_typed_bearings(store: Store, asset: int) -> None:
    """They would outrank the set-up, which is the later word."""
    paths = ", ".join(f"'$.{name}'" for name in ("bearing", "orders", "frequencies_hz", "geometry"))
    store.execute(f"UPDATE sources SET settings = json_remove(settings, {paths}) WHERE asset = ?", (asset,))


def set_limit(folder: Path, name: str, limit: Limit, *, for_type: bool) -> None:
    """No reading is judged again: the findings take their limits from the stored levels."""
    with writing(folder) as store, store.transaction():
        asset = asset_id(store, name)
        (kind,) = store.execute("SELECT type FROM assets WHERE id = ?", (asset,)).fetchone()
        if for_type and not kind:
            raise VibdocError(f"{name} has no type. Give it one in an asset list, or leave --type out.")
        if points_named(store, asset, None):
            points_named(store, asset, limit.point)
        for each in keep_limit(store, asset, replace(limit, type=kind if for_type else "")):
            forget_findings_from(store, each, "")
            summarise(store, each)


def _try_on_latest(store: Store, asset: int, machine: Machine) -> None:
    """A description that does not fit the recordings is refused before it is kept."""
    query = f"{codec.SOURCES} WHERE s.asset = ? AND s.path NOT NULL AND s.error = '' ORDER BY s.time DESC LIMIT 1"
    for row in store.execute(query, (asset,)).fetchall():
        if source := present(codec.source_from(row, store.folder)):
            measured(replace(source, settings=replace(source.settings, machine=machine)))


def correct(folder: Path, before: Source, after: Source) -> None:
    _require(before)
    after = replace(after, settings=with_absolute_paths(after.settings))
    measured(after)  # settings that cannot work are refused before anything is lost
    with editing(folder, before.asset) as (store, _):
        store.execute("UPDATE sources SET settings = ? WHERE id = ?", (settings_text(store, after.settings), after.id))
        move(store, replace(after, time_stated=before.time_stated or after.time != before.time))


def forget(folder: Path, name: str, point: str | None, source: int | None, event: int | None, *, undoable: bool) -> int:
    with editing(folder, name) as (store, asset):
        count = "SELECT count(*) FROM readings r JOIN points p ON p.id = r.point WHERE p.asset = ?"
        before = store.execute(count, (asset,)).fetchone()[0]
        if event is None and undoable:
            _set_aside(store, asset, point, source)
        if event is not None:
            knew = store.execute("SELECT knew FROM events WHERE id = ? AND knew NOT NULL", (event,)).fetchone()
            time = min([_delete(store, "events", asset, event), *(knew or ())])
            # A machine with no readings is not marked, or it would go with its last event.
            (mark_stale if before else forget_findings_from)(store, asset, time)
        elif source is not None:
            regroup(store, asset, _delete(store, "sources", asset, source))
        elif point:
            _forget_point(store, asset, point)
        else:
            store.execute("DELETE FROM assets WHERE id = ?", (asset,))
        return before - store.execute(count, (asset,)).fetchone()[0]


def _set_aside(store: Store, asset: int, point: str | None, source: int | None) -> None:
    (name,) = store.execute("SELECT name FROM assets WHERE id = ?", (asset,)).fetchone()
    if source is not None:
        query = "SELECT file, time FROM sources WHERE asset = ? AND id = ?"
        for file, time in store.execute(query, (asset, source)).fetchall():
            what = f"{name}'s reading of {time[:10]} ({Path(file).name or 'overall values'})"
            set_aside(store, f"Forgotten: {what}", [source])
    elif point:
        query = "SELECT source FROM readings WHERE point = ?"
        rows = [
            number for each in points_named(store, asset, point) for (number,) in store.execute(query, (each["id"],))
        ]
        set_aside(store, f"Forgotten: the point {point} of {name}", sorted(set(rows)))
    else:
        rows = [number for (number,) in store.execute("SELECT id FROM sources WHERE asset = ?", (asset,))]
        set_aside(store, f"Forgotten: the machine {name}", rows, whole=asset)


def undo(folder: Path, number: int | None) -> Removal:
    with writing(folder) as store:
        if (removal := next((each for each in removals(folder) if number in (None, each.number)), None)) is None:
            which = "Nothing" if number is None else f"Nothing numbered {number}"
            raise VibdocError(f"{which} was forgotten or replaced in the last {KEPT.days} days.")
        with store.transaction():
            unfinished = stale_assets(store)
            bring_back(store, removal)
        done_with(folder, removal)
        Schedule(store).run([each for each in stale_assets(store) if each not in unfinished], Here())
    return removal


def _delete(store: Store, table: str, asset: int, number: int) -> str:
    """The time of what was deleted."""
    if row := store.execute(
        f"DELETE FROM {table} WHERE asset = ? AND id = ? RETURNING time", (asset, number)
    ).fetchone():
        return row["time"]
    what = "event" if table == "events" else "row"
    raise VibdocError(f"The asset has no {what} {number}. `vibdoc plant history` lists them.")


def _forget_point(store: Store, asset: int, name: str) -> None:
    """A row with several sensors stays, for its other readings."""
    times = []
    for point in points_named(store, asset, name):
        for (source,) in store.execute(
            "DELETE FROM readings WHERE point = ? RETURNING source", (point["id"],)
        ).fetchall():
            if not store.execute("SELECT 1 FROM readings WHERE source = ?", (source,)).fetchone():
                times.append(_delete(store, "sources", asset, source))
    forget_findings_from(store, asset, "")
    if times:
        regroup(store, asset, min(times))
