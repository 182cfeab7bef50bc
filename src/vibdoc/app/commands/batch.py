"""`batch`."""

import sys
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from vibdoc.app.commands import settings_of, writer_of
from vibdoc.core.errors import VibdocError
from vibdoc.core.processes import usable_cores
from vibdoc.core.storage import content_checksum
from vibdoc.plant.batch.executors import Executor, Local, OnRay
from vibdoc.plant.batch.job import ExaminedRound
from vibdoc.plant.batch.listing import Listing, folder_levels, listing_of
from vibdoc.plant.batch.results import Results
from vibdoc.plant.batch.run import add_rows, checked, writing
from vibdoc.plant.batch.watch import SETTLE_S, Watcher, has_grown
from vibdoc.plant.plant import Plant
from vibdoc.plant.records import Added, State
from vibdoc.plant.store import FLEET_PAGE
from vibdoc.recordings.manifest import Row
from vibdoc.reports import render
from vibdoc.reports.cover import Cover
from vibdoc.reports.fleet import write_fleet_page

if TYPE_CHECKING:
    from vibdoc.agent.writers import Writer

SHOWN = 10
WATCHED_ROWS = 5000  # the latest that a watch keeps in results.jsonl


@dataclass(frozen=True)
class RoundReporter:
    """The agent is imported only where a report is written."""

    writer: "Writer"
    every_round: bool = False

    def recipe(self) -> str:
        from vibdoc.kb.index import knowledge_state

        return content_checksum([repr(self.writer), repr(knowledge_state())])[:16]

    def write(self, examined: ExaminedRound, folder: Path) -> None:
        from vibdoc.agent.reporting import report_on
        from vibdoc.tools.case import Case

        first, *others = examined.sources
        name = examined.asset if others else Path(first.file).name
        checksum = content_checksum([source.checksum for source in examined.sources]) if others else first.checksum
        case = Case.of(examined.examination, name, checksum, first.settings)
        time = examined.time if first.time_stated else None
        machine = "" if examined.is_file else examined.asset
        cover = Cover(machine, time, trends=examined.trends, events=examined.events, fleet_link=f"../../{FLEET_PAGE}")
        cover = replace(cover, like_cases=examined.like_cases)
        report_on(case, folder, self.writer, f"../../{render.CHART_SCRIPT}", cover=cover)


class _Batch:
    def __init__(self, arguments: Namespace, executor: Executor) -> None:
        self.settings, self.executor = checked(settings_of(arguments)), executor
        self.reporter = None if arguments.verdicts_only else RoundReporter(writer_of(arguments), arguments.all_reports)
        self.tell = teller(arguments.webhook)
        self.plant = Plant(arguments.out, create=True)
        self.asks = not (arguments.yes or arguments.watch) and bool(sys.stdin and sys.stdin.isatty())

    def _before_replacing(self, what: str) -> None:
        with tqdm.external_write_mode():
            print(f"These rows will replace {what}.", file=sys.stderr, flush=True)
            if self.asks and input("Go on? [y/N] ").strip().lower() not in ("y", "yes"):
                raise VibdocError("Nothing was added or replaced.")

    def add(self, listing: Listing, kept: Callable[[Added], Results] | None = None) -> Added:
        """`kept` gives the rows of results.jsonl, where they are more than these."""
        with writing(self.plant.folder) as store, tqdm(total=len(listing.rows), unit="row", mininterval=1) as bar:
            render.copy_chart_script(self.plant.folder)

            def progress(results: Results, done: int) -> None:
                # Results show early, and rewriting them at each fourfold count costs little in all.
                if not kept and any(bar.n < 4**power <= done < bar.total / 2 for power in range(1, 12)):
                    if bar.n < 4:
                        write_fleet_page(self.plant, charted=0)  # so that after a kill it says that it is unfinished
                    results.write_lines(store)
                bar.update(done - bar.n)

            added = add_rows(
                store,
                listing,
                self.settings,
                self.executor,
                reporter=self.reporter,
                progress=progress,
                before_replacing=self._before_replacing,
            )
            bar.update(bar.total - bar.n)
            notes = (kept(added) if kept else Results(listing.rows, added.sources)).write(store)
            write_fleet_page(self.plant)  # before a command that waits can remove or rename a machine
        for _, error in added.errors[:SHOWN]:
            print(f"error: {error}", file=sys.stderr)
        for note in (*added.notes, *notes):
            print(f"note: {note}", file=sys.stderr)
        for asset in islice((each for each in self.plant.assets() if each.state == State.ALARM), SHOWN):
            print(f"{asset.name}: {asset.label}, {asset.severity}. {asset.action}")
        print(
            f"Of {added.rows} in all: {added.rows - added.computed} unchanged, {len(added.errors)} failed.", flush=True
        )
        return added


def teller(address: str | None) -> Callable[[Plant], bool]:
    """It says whether the address now knows of every alarm."""
    if not address:
        return lambda plant: True
    from vibdoc.plant.webhook import checked_address, send_news

    url = checked_address(address)

    def tell(plant: Plant) -> bool:
        try:
            send_news(plant.folder, url)
        except VibdocError as error:
            print(f"error: {error}", file=sys.stderr)
            return False
        return True

    return tell


class _Watch:
    def __init__(self, run: _Batch, watcher: Watcher) -> None:
        self.run, self.watcher, self.told = run, watcher, True
        self.rows: dict[Path | None, tuple[Row, int]] = {}

    def look(self) -> None:
        if listing := self.watcher.arrived():
            if listing.is_manifest:
                self.run.add(listing)
            else:
                self._forget_beginnings(listing)
                self.run.add(listing, lambda added: self._with_earlier(listing, added))
            self.watcher.confirm()
            self.told = False
        self.told = self.told or self.run.tell(self.run.plant)

    def _forget_beginnings(self, listing: Listing) -> None:
        """A writer that paused for longer than the settling time left a reading of half a file."""
        for path in filter(None, map(Row.path, listing.rows)):
            if path in self.rows and (before := self.watcher.taken.get(path)):
                source = self.run.plant.source(self.rows.pop(path)[1])
                if source.error or has_grown(path, before[0], source.checksum):
                    self.run.plant.forget(source.asset, source=source.id, undoable=False)

    def _with_earlier(self, listing: Listing, added: Added) -> Results:
        self.rows |= {row.path(): (row, source) for row, source in zip(listing.rows, added.sources, strict=True)}
        self.rows = dict(list(self.rows.items())[-max(WATCHED_ROWS, added.rows) :])
        return Results(*zip(*self.rows.values(), strict=True))


def _watch(run: _Batch, arguments: Namespace) -> int:
    settle_s = arguments.settle or SETTLE_S
    watch = _Watch(run, Watcher(arguments.source, run.plant.folder, folder_levels(arguments.folders), settle_s))
    print(f"Watching {arguments.source}. Fleet page: {arguments.out / FLEET_PAGE}. Ctrl+C ends it.", flush=True)
    try:
        while True:
            try:
                watch.look()
            except (VibdocError, OSError) as error:
                print(f"error: {error}", file=sys.stderr)
                watch.told = False
            time.sleep(settle_s / 5 if watch.told else settle_s * 3)
    except KeyboardInterrupt:
        return 0


def batch(arguments: Namespace) -> int:
    levels = folder_levels(arguments.folders)
    listing = None if arguments.watch else listing_of(arguments.source, arguments.out.resolve(), levels)
    workers = arguments.workers or usable_cores()
    with closing(OnRay(arguments.ray) if arguments.ray else Local(workers)) as executor:
        run = _Batch(arguments, executor)
        if listing is None:
            return _watch(run, arguments)
        added = run.add(listing)
    print(f"Fleet page: {arguments.out / FLEET_PAGE}")
    return int(not run.tell(run.plant) or bool(added.errors))
