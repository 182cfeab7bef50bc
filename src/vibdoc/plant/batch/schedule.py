"""Bringing the store up to date. Machines run side by side, and each machine's rounds one after another."""

import hashlib
import re
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache, cached_property, partial
from pathlib import Path
from sqlite3 import Row as Stored
from typing import NamedTuple

from vibdoc.plant import codec
from vibdoc.plant.batch.executors import Executor, Finished
from vibdoc.plant.batch.intake import move
from vibdoc.plant.batch.job import Job, Outcome, Outcomes, Reporter
from vibdoc.plant.clock import zone_of
from vibdoc.plant.directions import Directions
from vibdoc.plant.field_tests import FieldTests, Known
from vibdoc.plant.judging import Judged
from vibdoc.plant.learning.like import Casebook, casebook_of, type_of
from vibdoc.plant.learning.voting import Voter, voter_for
from vibdoc.plant.limits import limits_of
from vibdoc.plant.lookup import point_id
from vibdoc.plant.naming import Machines
from vibdoc.plant.past import Past, pasts_of
from vibdoc.plant.peers import compare_with_peers
from vibdoc.plant.records import DAY, Source
from vibdoc.plant.rounds import IN_ROUND, mark_stale, round_named
from vibdoc.plant.standing import summarise
from vibdoc.plant.store import REPORTS, SPARED_REPORT, Store

FREQUENT = 3 * DAY  # between rounds, as no route is
COMMIT_S = 0.3  # a commit waits for the disk, which can take longer than a verdict. So quick jobs share one.


def stale_assets(store: Store) -> list[int]:
    """Those with rounds that may have to be examined."""
    waiting = "SELECT asset, min(time) FROM sources INDEXED BY sources_waiting WHERE context IS NULL GROUP BY asset"
    for asset, earliest in store.execute(waiting).fetchall():
        mark_stale(store, asset, earliest)
    return [asset for (asset,) in store.execute("SELECT id FROM assets WHERE stale_from IS NOT NULL ORDER BY id")]


def examined_together(rows: Sequence[Stored]) -> list[list[Stored]]:
    """A round's rows in groups. A row whose point is unknown stands alone, and all others go together."""
    groups = defaultdict(list)
    for number, row in enumerate(rows):
        groups[number if row["in_walk"] else None].append(row)
    return list(groups.values())


def round_rows(store: Store, asset: int, start: str) -> list[Stored]:
    """Those that can be examined, in an order that does not depend on how they arrived."""
    query = f"{codec.SOURCES} WHERE {IN_ROUND} ORDER BY s.time, s.slot, s.file, s.id"
    return [row for row in store.execute(query, round_named(asset, start)) if row["context"] != ""]


class _Given(NamedTuple):
    """What a round's verdicts rest on, beside its rows."""

    pasts: dict[str, Past]
    directions: dict[str, str]
    known: Known


def _context(rows: Sequence[Stored], given: _Given) -> str:
    digest = hashlib.sha256(repr([(row["id"], row["round"], row["in_walk"]) for row in rows]).encode())
    digest.update("".join(given.directions.values()).encode())
    digest.update(b"" if given.known == Known() else codec.dumps(given.known).encode())
    for key, past in given.pasts.items():
        digest.update("".join([key, past.epoch.isoformat(), past.repaired.isoformat(), *past.stored_traces]).encode())
        digest.update(b"".join(profile for _, profile in past.stored_baseline))
    return digest.hexdigest()[:16]


def _report_page(rows: Sequence[Stored]) -> str:
    first = min(rows, key=lambda row: row["id"])
    name = Path(first["file"]).name if len(rows) == 1 and first["file"] else first["asset_name"]
    return f"{REPORTS}/{re.sub(r'[^A-Za-z0-9_-]+', '-', name)[:60].strip('-')}-{first['id']}/index.html"


def _start_jobs(
    waiting: deque[tuple[int, Iterator[Job]]], running: dict[int, Iterator[Job]], executor: Executor
) -> None:
    while waiting and len(running) < executor.room:
        asset, jobs = waiting.popleft()
        if job := next(jobs, None):
            running[asset] = jobs
            executor.submit(job)


def _wait(executor: Executor) -> tuple[Finished, float]:
    start = time.monotonic()
    return executor.finished(), time.monotonic() - start


class Schedule:
    """With a `reporter`, the sources in `listed` get a report if they lack one. `on_done` hears of examined ones."""

    def __init__(
        self,
        store: Store,
        reporter: Reporter | None = None,
        listed: Iterable[int] = (),
        on_done: Callable[[Iterable[int]], None] = lambda sources: None,
    ) -> None:
        self.store, self.reporter, self.listed, self.on_done = store, reporter, set(listed), on_done
        self.recipe = reporter.recipe() if reporter else ""
        self.troubles: dict[int, str] = {}  # of rows that have a verdict all the same
        self._moves: list[Source] = []
        self._zone = zone_of(store)
        self._casebook = cache(partial(casebook_of, store))

    @cached_property
    def _machines(self) -> Machines:
        return Machines.in_store(self.store)

    def lacks_report(self, row: Stored) -> bool:
        wanted = self.reporter is not None and row["id"] in self.listed and not row["error"] and row["path"]
        is_spared = row["report_recipe"] == SPARED_REPORT and not (self.reporter and self.reporter.every_round)
        return bool(wanted) and not is_spared and not (row["report_recipe"] == self.recipe and self._has_page(row))

    def _has_page(self, row: Stored) -> bool:
        return bool(row["report"]) and (self.store.folder / row["report"]).is_file()

    def run(self, assets: Iterable[int], executor: Executor) -> None:
        self._pass(assets, executor)
        # Rows that their files place elsewhere move once nothing is in flight, and are examined there.
        if self._moves:
            with self.store.transaction():
                for source in self._moves:
                    move(self.store, source)
            self._pass(stale_assets(self.store), executor)
        with self.store.transaction():
            compare_with_peers(self.store)

    def _pass(self, assets: Iterable[int], executor: Executor) -> None:
        waiting = deque((asset, self._jobs(asset)) for asset in assets)
        running: dict[int, Iterator[Job]] = {}
        finished: Finished = []
        waited_s = COMMIT_S
        while waiting or running:
            done, begun = [], time.monotonic()
            with self.store.transaction():
                while True:
                    for job, outcomes in finished:
                        self._keep(job, outcomes)
                        done += [source.id for source in job.sources]
                        waiting.appendleft((job.asset, running.pop(job.asset)))
                    _start_jobs(waiting, running, executor)
                    # The store is not kept locked through a wait that is likely to be long.
                    if not running or time.monotonic() - begun + waited_s >= COMMIT_S:
                        break
                    finished, waited_s = _wait(executor)
            self.on_done(done)
            finished, waited_s = _wait(executor) if running else ([], 0)

    def _jobs(self, asset: int) -> Iterator[Job]:
        """Each is made once the one before is stored. A round whose past is as it was is passed over."""
        store, assumed, voter = self.store, Directions(self.store, asset), voter_for(self.store, asset)
        tests = FieldTests(store, asset)
        assumed.move_readings()
        while following := store.execute(
            "SELECT s.round FROM assets a JOIN sources s ON s.asset = a.id AND s.time >= a.stale_from"
            " WHERE a.id = ? ORDER BY s.time LIMIT 1",
            (asset,),
        ).fetchone():
            start, rows = following["round"], round_rows(store, asset, following["round"])
            given = _Given(pasts_of(store, asset, start), assumed.in_round(start), tests.known_in(start))
            for group in examined_together(rows):
                context = _context(group, given)
                if any(row["context"] != context or self.lacks_report(row) for row in group):
                    yield self._job(group, given, context, voter)
            later = "SELECT time FROM sources WHERE asset = ?1 AND time > ?2 AND round > ?2 ORDER BY time LIMIT 1"
            store.execute(f"UPDATE assets SET stale_from = ({later}) WHERE id = ?1", (asset, start))
        summarise(store, asset)
        store.execute("UPDATE assets SET stale_from = NULL WHERE id = ?", (asset,))

    def _job(self, rows: list[Stored], given: _Given, context: str, voter: Voter | None) -> Job:
        first, sources = rows[0], [codec.source_from(row, self.store.folder) for row in rows]
        asset, start = first["asset"], datetime.fromisoformat(first["round"])
        reporter = self.reporter if any(source.path for source in sources) else None
        earlier = self.store.execute("SELECT * FROM events WHERE asset = ? AND time <= ?", (asset, first["round"]))
        query = "SELECT 1 FROM sources WHERE asset = ? AND time >= ? AND time < ? AND path NOT NULL LIMIT 1"
        lately = self.store.execute(query, (asset, (start - FREQUENT).isoformat(), start.isoformat())).fetchone()
        return Job(
            asset=asset,
            start=start,
            sources=sources,
            in_walk=first["in_walk"],
            pasts=given.pasts,
            directions=given.directions,
            known=given.known,
            voter=voter,
            limits=limits_of(self.store, asset),
            context=context,
            plant=self.store.folder,
            is_file=first["is_file"],
            zone=self._zone,
            machines=self._machines if first["is_file"] else None,
            reporter=reporter,
            report=_report_page(rows) if reporter else "",
            events=[codec.event_from(row, sources[0].asset) for row in earlier] if reporter else [],
            casebook=self._casebook(type_of(self.store, asset)) if reporter else Casebook(),
            is_frequent=bool(lately and reporter and not reporter.every_round),
        )

    def _keep(self, job: Job, outcomes: Outcomes) -> None:
        for source in job.sources:
            outcome = outcomes.get(source.id)
            if outcome and outcome.moved:
                self._moves.append(outcome.moved)
                continue
            self.store.update("sources", source.id, {"context": job.context})
            if outcome and outcome.error and source.checksum:
                # It was examined before, and only its past has changed. Its machine file or model may have gone since.
                self.troubles[source.id] = f"{source.file} keeps its earlier verdict. {outcome.error}"
            elif outcome:
                recipe = SPARED_REPORT if outcome.needs_no_report else self.recipe
                done = {"checksum": outcome.checksum, "error": outcome.error, "report": outcome.report}
                self.store.update("sources", source.id, done | {"report_recipe": recipe})
                keep_outcome(self.store, job.asset, source.id, outcome)
                self.troubles |= {source.id: outcome.report_error} if outcome.report_error else {}


def keep_outcome(store: Store, asset: int, source: int, outcome: Outcome) -> None:
    store.execute("REPLACE INTO verdicts VALUES (?, ?)", (source, outcome.line))
    channels = codec.dumps([reading.channel for reading in outcome.readings])
    store.execute(
        "DELETE FROM readings WHERE source = ? AND channel NOT IN (SELECT value FROM json_each(?))", (source, channels)
    )
    for reading in outcome.readings:
        _keep_reading(store, asset, source, reading)


def _keep_reading(store: Store, asset: int, source: int, reading: Judged) -> None:
    details = {
        name: getattr(reading, name)
        for name in ("findings", "not_checked", "covered", "bearings_hidden", "limits", "usual", "forecast", "kind")
    }
    if reading.learnt_model:
        details |= {"learnt_model": reading.learnt_model, "unaided": reading.unaided}
    values = {
        "point": point_id(store, asset, reading.key, reading.name),
        "time": reading.trace.time.isoformat(),
        "decided": reading.decided,
        "in_baseline": reading.in_baseline,
        "landmark": reading.landmark,
        "trace": codec.dumps(reading.trace),
        "details": codec.dumps(details),
        "profile": reading.profile,
    }
    # Updated in place, so that a reading keeps its id.
    store.execute(
        f"INSERT INTO readings (source, channel, {', '.join(values)}) VALUES (?, ?{', ?' * len(values)})"
        f" ON CONFLICT DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in values)}",
        (source, reading.channel, *values.values()),
    )
