"""A plant: the folder that remembers every machine. The command line, the pages, the chat and Python all use this."""

import getpass
import json
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from sqlite3 import Row as Stored
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from vibdoc.core.dates import on_the_clock
from vibdoc.core.errors import VibdocError
from vibdoc.core.labels import Condition, Label, Severity
from vibdoc.core.storage import file_checksum, replacing
from vibdoc.detectors.registry import INDICATORS
from vibdoc.plant import codec
from vibdoc.plant.clock import now_in, set_zone, zone_of
from vibdoc.plant.field_tests import KeptTest, tests_of
from vibdoc.plant.findings.ledger import findings_in
from vibdoc.plant.limits import Limit, from_history, limits_at, limits_of, measure_named
from vibdoc.plant.lookup import asset_id, conversation_key, points_named, source_row
from vibdoc.plant.own_files import restore_machine_files
from vibdoc.plant.past import Past, Trace, pasts_of
from vibdoc.plant.points import PointKey
from vibdoc.plant.records import (
    Added,
    Asset,
    Event,
    EventKind,
    PlantFinding,
    Reading,
    Round,
    Sign,
    Source,
    Step,
    Trend,
    WorkOrder,
)
from vibdoc.plant.removals import Removal, removals
from vibdoc.plant.rounds import IN_ROUND, round_named
from vibdoc.plant.status import assets_in, failure_finding
from vibdoc.plant.store import (
    FLEET_PAGE,
    MACHINES,
    OLD_PROGRESS_FILE,
    RECORDINGS,
    RESULTS_FILE,
    STORE_FILE,
    SUMMARY_FILE,
    Store,
    opened,
)
from vibdoc.plant.trends import trends_of
from vibdoc.plant.work import work_order
from vibdoc.recordings.profile import Profile
from vibdoc.recordings.settings import Settings

if TYPE_CHECKING:
    from vibdoc.diagnosis.diagnose import Examination
    from vibdoc.plant.learning.keeping import Learnt
    from vibdoc.plant.learning.like import LikeCase
    from vibdoc.plant.lists.importing import Imported
    from vibdoc.recordings.manifest import Row

TREND_READINGS = 1000  # the latest; before those, a trend has one a day


def is_plant(folder: str | Path) -> bool:
    """A batch folder of release 0.1.0 is one too. It is known by its results, which may be all that was kept."""
    if (Path(folder) / STORE_FILE).is_file() or (Path(folder) / OLD_PROGRESS_FILE).is_file():
        return True
    try:
        with (Path(folder) / RESULTS_FILE).open(encoding="utf-8") as file:
            first = json.loads(file.readline(2**20))
        return "file" in first and ("error" in first or "fault_label" in first)
    except (OSError, ValueError, TypeError):
        return False


class Plant:
    """It holds nothing open, so threads may share it. Names of assets and points are taken in any letter case.

    The methods that change it are imported when called, since they need the models and the readers.
    """

    def __init__(self, folder: str | Path, *, create: bool = False) -> None:
        self.folder = Path(folder).resolve()
        if (self.folder / STORE_FILE).is_file():
            if not (self.folder / MACHINES).exists():
                with opened(self.folder) as store:
                    restore_machine_files(store)
            return
        if is_plant(self.folder):
            from vibdoc.plant.legacy import migrate

            migrate(self.folder)
        elif create:
            self._create()
        else:
            raise VibdocError(f"{folder} is no plant. Give the --out folder of `vibdoc batch`.")

    def _create(self) -> None:
        own = [name for name in (FLEET_PAGE, SUMMARY_FILE, RESULTS_FILE) if (self.folder / name).exists()]
        if own or self.folder.is_file():
            trouble = f"holds a {own[0]} that no batch wrote" if own else "is a file"
            raise VibdocError(f"{self.folder} {trouble}. Choose another --out.")
        self.folder.mkdir(parents=True, exist_ok=True)
        with opened(self.folder):
            pass

    @contextmanager
    def _reading(self) -> Iterator[Store]:
        with opened(self.folder) as store, store.transaction(write=False):
            yield store

    def now(self) -> datetime:
        """The time on the plant's clock."""
        with self._reading() as store:
            return now_in(store)

    @property
    def zone(self) -> ZoneInfo:
        """That of the computer on which it was made, until it is set."""
        with self._reading() as store:
            return zone_of(store)

    def set_zone(self, name: str) -> None:
        with opened(self.folder) as store:
            set_zone(store, name)

    def assets(self, now: datetime | None = None) -> list[Asset]:
        """The most urgent first. `now` decides what is overdue."""
        with self._reading() as store:
            return assets_in(store, now or now_in(store))

    def asset(self, name: str, now: datetime | None = None) -> Asset:
        with self._reading() as store:
            return assets_in(store, now or now_in(store), asset_id(store, name))[0]

    def conversation_of(self, asset: str) -> str:
        """The name under which a machine's conversation is kept, which a rename does not change."""
        with self._reading() as store:
            return conversation_key(store, asset)

    def unfinished(self) -> int:
        """How many rows wait to be examined. Until that is 0, a ranking may lack the worst machine."""
        with self._reading() as store:
            (rows,) = store.execute("SELECT count(*) FROM sources WHERE context IS NULL").fetchone()
            return rows or store.execute("SELECT count(*) FROM assets WHERE stale_from IS NOT NULL").fetchone()[0]

    def rounds(self, asset: str, last: int | None = None) -> list[Round]:
        """Oldest first."""
        with self._reading() as store:
            number = asset_id(store, asset)
            query = "SELECT DISTINCT round FROM sources WHERE asset = ? ORDER BY time DESC LIMIT ?"
            starts = [start for (start,) in store.execute(query, (number, last or -1))]
            return [each for start in sorted(starts) if (each := _round(store, number, start)).findings]

    def round_of(self, source: Source) -> Round:
        with self._reading() as store:
            row = source_row(store, source.id)
            return _round(store, row["asset"], row["round"])

    def readings(
        self, asset: str, point: str | None = None, last: int | None = None, until: datetime | None = None
    ) -> list[Reading]:
        """Oldest first. `last` counts for each point."""
        with self._reading() as store:
            query = f"{codec.READINGS} WHERE r.point = ? AND r.time <= ? ORDER BY r.time DESC LIMIT ?"
            end, points = (until or datetime.max).isoformat(), points_named(store, asset_id(store, asset), point)
            rows = [row for each in points for row in store.execute(query, (each["id"], end, last or -1))]
            readings = codec.readings_from(store, rows)
        return sorted(readings, key=lambda reading: (reading.time, reading.point, reading.source.file))

    def neighbours(self, reading: Reading) -> tuple[int | None, int | None]:
        """The ids of the readings before and after it at the same point, and in the same form."""
        nearest = (
            "(SELECT id FROM readings WHERE point = r.point AND (time, id) {} (r.time, r.id)"
            " AND ifnull(json_extract(trace, '$.form'), '') = ifnull(json_extract(r.trace, '$.form'), '')"
            " ORDER BY time {order}, id {order} LIMIT 1)"
        )
        before, after = nearest.format("<", order="DESC"), nearest.format(">", order="ASC")
        with self._reading() as store:
            row = store.execute(f"SELECT {before}, {after} FROM readings r WHERE id = ?", (reading.id,)).fetchone()
        return tuple(row) if row else (None, None)

    def reading(self, number: int) -> Reading:
        with self._reading() as store:
            found = codec.readings_from(store, store.execute(f"{codec.READINGS} WHERE r.id = ?", (number,)).fetchall())
        if not found:
            raise VibdocError(f"The plant has no reading {number}. `vibdoc plant history` lists them.")
        return found[0]

    def source(self, number: int) -> Source:
        with self._reading() as store:
            return codec.source_from(source_row(store, number), self.folder)

    def readings_of(self, source: int) -> list[Reading]:
        """One for each sensor of a row, the leading one first. A failed row has none."""
        with self._reading() as store:
            rows = store.execute(f"{codec.READINGS} WHERE s.id = ? ORDER BY r.id", (source,)).fetchall()
            readings = codec.readings_from(store, rows)
        return sorted(readings, key=lambda reading: reading.findings[0].rank, reverse=True)

    def baseline(self, reading: Reading) -> Profile | None:
        """What the reading was compared with."""
        with self._reading() as store:
            row = store.execute(
                "SELECT r.trace, p.key, s.asset, s.round FROM readings r JOIN points p ON p.id = r.point"
                " JOIN sources s ON s.id = r.source WHERE r.id = ? AND NOT s.in_walk",
                (reading.id,),
            ).fetchone()
            past = pasts_of(store, row["asset"], row["round"], row["key"]).get(row["key"]) if row else None
        return past.baseline(Trace.parsed(row["trace"]).conditions) if past else None

    def trends(self, asset: str, point: str | None = None, until: datetime | None = None) -> list[Trend]:
        """Every indicator of each point, with its limits and its forecast as they stood then."""
        end = (until or datetime.max).isoformat()
        with self._reading() as store:
            points = points_named(store, asset_id(store, asset), point)
            return [trend for each in points for trend in _point_trends(store, each, end)]

    def events(self, asset: str | None = None) -> list[Event]:
        """Oldest first."""
        with self._reading() as store:
            rows = store.execute(
                "SELECT e.*, a.name FROM events e JOIN assets a ON a.id = e.asset WHERE a.id = ?1 OR ?1 IS NULL"
                " ORDER BY e.time, e.id",
                (asset_id(store, asset) if asset else None,),
            )
            return [codec.event_from(row, row["name"]) for row in rows]

    def findings(
        self, asset: str | None = None, *, closed: bool = False, now: datetime | None = None
    ) -> list[PlantFinding]:
        """Those that are open or await a reading after a repair, the gravest first. With `closed`, all."""
        with self._reading() as store:
            return findings_in(store, now or now_in(store), asset_id(store, asset) if asset else None, closed=closed)

    def work_orders(self, asset: str | None = None, now: datetime | None = None) -> list[WorkOrder]:
        """One for each open finding, by priority and then by date."""
        orders = []
        with self._reading() as store:
            rows = store.execute("SELECT name, area, maintenance_number, criticality FROM assets")
            assets = {row["name"]: dict(row) for row in rows}
            for finding in findings_in(store, now or now_in(store), asset_id(store, asset) if asset else None):
                if finding.is_open:
                    row = store.execute(f"{codec.READINGS} WHERE r.id = ?", (finding.reading,)).fetchone()
                    reading = row and codec.readings_from(store, [row])[0]
                    orders.append(work_order(finding, assets[finding.asset], reading))
        return sorted(orders, key=lambda order: (order.priority, order.due or datetime.max))

    def field_tests(self, asset: str | None = None) -> list[KeptTest]:
        """The results that `vibdoc.field_test` has kept, the latest first."""
        return tests_of(self.folder, asset)

    def steps_of_test(self, test: int, asset: str) -> list[tuple[PlantFinding, Step]]:
        """What a kept field test has done to each finding of its machine."""
        steps = ((finding, step) for finding in self.findings(asset, closed=True) for step in finding.history)
        return [(finding, step) for finding, step in steps if step.test == test]

    def examine(self, reading: Reading, settings: Settings | None = None) -> "Examination":
        """The reading's whole round, from its files, with the true spectra and the plant's baselines.

        `settings` replace those of the reading's own row, and nothing is stored.
        """
        from vibdoc.plant.editing import examine_again

        with opened(self.folder) as store:
            return examine_again(store, source_row(store, reading.source.id), settings)

    def keep(self, file: Path, name: str = "") -> Path:
        """A copy inside the plant, for an upload. It moves with the plant, and goes when its readings are forgotten."""
        copy = self.folder / RECORDINGS / file_checksum(file)[:12] / Path(name or file).name
        with replacing(copy) as partial:
            shutil.copyfile(file, partial)
        return copy

    def add(
        self,
        rows: "str | Path | Sequence[Row]",
        settings: Settings | None = None,
        progress: Callable[[int, int], None] = lambda done, total: None,
        *,
        before_replacing: Callable[[str], None] = lambda what: None,
    ) -> Added:
        """Add a manifest, a folder or rows, in this process. `settings` fill in what a row leaves empty.

        `before_replacing` is told which readings the rows would replace. If it raises, nothing is added.
        """
        from vibdoc.plant.batch.executors import Here
        from vibdoc.plant.batch.listing import Listing, listing_of
        from vibdoc.plant.batch.run import add_rows, writing

        listing = listing_of(Path(rows), self.folder) if isinstance(rows, str | Path) else Listing(rows)
        total = len(listing.rows)
        with writing(self.folder) as store:
            added = add_rows(
                store,
                listing,
                settings or Settings(),
                Here(),
                progress=lambda _, done: progress(done, total),
                before_replacing=before_replacing,
            )
        progress(total, total)
        return added

    def record(
        self,
        asset: str,
        kind: EventKind | str,
        text: str = "",
        *,
        time: datetime | None = None,
        by: str = "",
        point: str = "",
        found: Label | str | None = None,
        finding: str = "",
        severity: Severity | str | None = None,
        due: datetime | None = None,
        order: str = "",
    ) -> Event:
        """Record what was done or said. `forget` takes it back. A call with no `by` is the logged-in user's.

        `found` confirms, renames or adds a finding, "healthy" dismisses it, and on a repair it names what was mended.
        `finding` is the number of the one that is meant, and `order` its number in the maintenance system.
        """
        from vibdoc.plant.events import label_found, record, severity_named

        if kind not in tuple(EventKind):
            raise VibdocError(f"{kind!r} is no kind of event. Use one of: {', '.join(EventKind)}.")
        label, grade = label_found(found) if found else None, severity_named(severity) if severity else None
        is_call = kind != EventKind.REPAIR and (found or severity or due)
        now, by = self.now(), by or (_user() if is_call else "")
        time, due = (on_the_clock(t, self.zone) if t and t.tzinfo else t for t in (time, due))
        event = Event(
            0, asset, EventKind(kind), time or now, text, by, point, label, finding, grade, due, order.strip()
        )
        return record(self.folder, event, now, is_timed=time is not None)

    def set_machine(
        self,
        asset: str,
        toml: str | None = None,
        *,
        area: str | None = None,
        interval_days: float | None = None,
        for_type: bool = False,
    ) -> None:
        """The asset is made if it is new. A new machine file has its readings examined again.

        With `for_type`, the other machines of its type take the changes too, but keep the values that are their own.
        """
        from vibdoc.plant.editing import set_machine
        from vibdoc.plant.lists.sharing import shared_with_type

        with shared_with_type(self.folder, asset) if for_type else nullcontext():
            set_machine(self.folder, asset, toml, area, interval_days)

    def import_list(
        self, file: str | Path, columns: Mapping[str, str] | None = None, *, dry_run: bool = False
    ) -> "Imported":
        """Add or update machines from an asset list. `columns` says what columns mean, as {"Rating": "power_hp"}."""
        from vibdoc.plant.lists.importing import import_list

        return import_list(self.folder, Path(file), columns or {}, dry_run=dry_run)

    def learn(self, progress: Callable[[int, int], None] = lambda done, total: None) -> "Learnt":
        """A model of each type's own faults, from people's calls, with its proof. It votes where it wins."""
        from vibdoc.plant.learning.learn import learn

        return learn(self.folder, progress)

    def learnt(self) -> "Learnt | None":
        """The model in use."""
        from vibdoc.plant.learning.keeping import model_in

        with self._reading() as store:
            return model_in(store)

    def unlearn(self) -> "Learnt":
        """The model that was in use, which is taken back with the verdicts that it changed."""
        from vibdoc.plant.learning.learn import unlearn

        return unlearn(self.folder)

    def like_cases(self, asset: str, count: int = 3, *, start: datetime | None = None) -> "list[LikeCase]":
        """The confirmed or dismissed cases most like its latest round, or the one at `start`, the nearest first."""
        from vibdoc.plant.learning.like import like_cases

        with self._reading() as store:
            return like_cases(store, asset_id(store, asset), count, start)

    def limits(self, asset: str) -> list[Limit]:
        """Your own, for it or its type, the most particular first."""
        with self._reading() as store:
            return limits_of(store, asset_id(store, asset))

    def suggested_limits(self, asset: str, point: str | None = None) -> list[Limit]:
        """For each point and measure with six sound readings or more, from their level and their scatter."""
        sound: dict[tuple[str, str], list[float]] = {}
        for reading in self.readings(asset, point, last=TREND_READINGS):
            # One that only passes a limit counts, or a limit that is too low would hide the history that corrects it.
            is_sound = not any(sign.is_flagged and not sign.measure for sign in reading.findings)
            if reading.calibrated and is_sound and reading.label != Condition.STOPPED:
                for name in reading.indicators.keys() & INDICATORS.keys():
                    sound.setdefault((name, reading.point), []).append(reading.indicators[name])
        return [limit for place, levels in sorted(sound.items()) if (limit := from_history(*place, levels))]

    def set_limit(
        self,
        asset: str,
        measure: str,
        *,
        alert: float | None = None,
        danger: float | None = None,
        point: str = "",
        for_type: bool = False,
    ) -> None:
        """A level above `alert` is a moderate finding, and above `danger` a severe one. With neither, it is removed."""
        from vibdoc.plant.editing import set_limit

        set_limit(self.folder, asset, Limit(measure_named(measure), alert, danger, point), for_type=for_type)

    def correct(
        self,
        source: int,
        *,
        settings: Settings | None = None,
        asset: str | None = None,
        point: str | None = None,
        direction: str | None = None,
        time: datetime | None = None,
    ) -> Source:
        """Change a row, and examine it and what follows it again. `settings` replace the row's, whole."""
        from vibdoc.plant.editing import correct

        changes = {"settings": settings, "asset": asset, "point": point, "direction": direction, "time": time}
        before = self.source(source)
        correct(self.folder, before, replace(before, **{name: v for name, v in changes.items() if v is not None}))  # type: ignore[arg-type]
        return self.source(source)

    def rename(self, asset: str, name: str, *, merge: bool = False) -> None:
        """With `merge`, the name may be another asset's, which then takes this one's whole history."""
        from vibdoc.plant.renaming import rename

        rename(self.folder, asset, name, merge=merge)

    def rename_point(self, asset: str, point: str, name: str, *, merge: bool = False) -> None:
        """With `merge`, the name may be another point's, and the two histories are judged again as one."""
        from vibdoc.plant.renaming import rename_point

        rename_point(self.folder, asset, point, name, merge=merge)

    def forget(
        self,
        asset: str,
        *,
        point: str | None = None,
        source: int | None = None,
        event: int | None = None,
        undoable: bool = True,
    ) -> int:
        """Remove a whole asset, or only one of its points, rows or events. It gives the number of readings removed."""
        from vibdoc.plant.editing import forget

        return forget(self.folder, asset, point, source, event, undoable=undoable)

    def removals(self) -> list[Removal]:
        """What was forgotten or replaced in the last 30 days, the latest first."""
        return removals(self.folder)

    def undo(self, number: int | None = None) -> Removal:
        """Bring back one of the `removals`, by default the latest."""
        from vibdoc.plant.editing import undo

        return undo(self.folder, number)

    def back_up(self, file: str | Path) -> int:
        """Write the whole folder to a zip file. It gives the number of files."""
        from vibdoc.plant.backup import back_up

        return back_up(self.folder, Path(file))


def _user() -> str:
    with suppress(KeyError, OSError):  # in a container, the user may have no name
        return getpass.getuser()
    return ""


def _round(store: Store, asset: int, start: str) -> Round:
    names = round_named(asset, start)
    rows = store.execute(f"{codec.READINGS} WHERE {IN_ROUND} ORDER BY s.time, p.key", names)
    readings = codec.readings_from(store, rows.fetchall())
    rows = store.execute(f"{codec.SOURCES} WHERE {IN_ROUND} AND s.error != '' ORDER BY s.time", names)
    failures = [codec.source_from(row, store.folder) for row in rows]
    findings = [finding for reading in readings for finding in reading.findings]
    findings += [failure_finding(source.error) for source in failures]
    return Round(datetime.fromisoformat(start), _verdict(findings), tuple(readings), tuple(failures))


def _verdict(signs: Sequence[Sign]) -> tuple[Sign, ...]:
    """Each alarm where it is worst, the leading one first; or else each watch; or else the one sign that leads."""
    # Of a point's several forms, the one that could check most speaks for it.
    checked = {sign.point for sign in signs if sign.label in (Condition.HEALTHY, Condition.NO_FAULT_SEEN)}
    signs = [sign for sign in signs if sign.label != Condition.INCONCLUSIVE or sign.point not in checked]
    ordered = sorted(signs, key=lambda sign: (sign.rank, sign.point), reverse=True)
    alarms = [sign for sign in ordered if sign.label.is_alarm]
    flagged = [each for each in alarms if not each.echo] or alarms or [each for each in ordered if each.is_flagged]
    kept: dict[tuple, Sign] = {}
    for sign in flagged or ordered[:1]:
        kept.setdefault((sign.label, sign.component if sign.label.is_alarm else sign.suspect), sign)
    return tuple(kept.values())


def _point_trends(store: Store, point: Stored, end: str) -> list[Trend]:
    query = "SELECT time, trace, details FROM readings WHERE point = ? AND time {} ORDER BY time DESC LIMIT ?"
    rows = store.execute(query.format("<= ?"), (point["id"], end, TREND_READINGS)).fetchall()
    if not rows:
        return []
    rows += store.execute(query.format("< ? AND landmark"), (point["id"], rows[-1]["time"], TREND_READINGS))
    traces = Trace.all_parsed(row["trace"] for row in reversed(rows))
    past = pasts_of(store, point["asset"], f"{end}~", point["key"]).get(point["key"], Past())  # "~" sorts just after
    usable = (number for number, trace in enumerate(reversed(traces)) if trace.usable)
    latest = next(usable, 0)
    details = json.loads(rows[latest]["details"])
    forecast = codec.forecast_from(details["forecast"], point["name"]) if past.stored_traces else None
    baseline = past.baseline_traces(traces[-1 - latest].conditions)
    trends = trends_of(point["name"], traces, baseline, details["limits"], forecast)
    own = limits_at(limits_of(store, point["asset"]), PointKey.parsed(point["key"]))
    return [_with_limit(trend, own.get(trend.indicator)) for trend in trends]


def _with_limit(trend: Trend, own: Limit | None) -> Trend:
    """With the limits that it would pass first."""
    if own is None:
        return trend
    alerts, dangers = filter(None, (trend.alert, own.alert)), filter(None, (trend.danger, own.danger))
    return replace(trend, alert=min(alerts, default=None), danger=min(dangers, default=None))
