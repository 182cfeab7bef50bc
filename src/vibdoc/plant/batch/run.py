"""A batch run: take the rows in, examine what is new, and write that run's results."""

import errno
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from vibdoc.core.dates import in_zone, on_the_clock
from vibdoc.core.errors import VibdocError
from vibdoc.models.folder import load_model
from vibdoc.plant import codec
from vibdoc.plant.batch.entries import Entry, entries_of, with_absolute_paths
from vibdoc.plant.batch.executors import Executor
from vibdoc.plant.batch.intake import Intake
from vibdoc.plant.batch.job import Reporter
from vibdoc.plant.batch.listing import Listing
from vibdoc.plant.batch.results import Results
from vibdoc.plant.batch.schedule import Schedule, stale_assets
from vibdoc.plant.clock import zone_of
from vibdoc.plant.points import asset_key
from vibdoc.plant.records import DAY, Added
from vibdoc.plant.removals import drop_old
from vibdoc.plant.rounds import mark_stale
from vibdoc.plant.store import Store, opened
from vibdoc.recordings.loading import machine_of
from vibdoc.recordings.manifest import unused_columns
from vibdoc.recordings.settings import Settings

LOCK_WAIT_S = 5


@contextmanager
def writing(folder: Path) -> Iterator[Store]:
    """Only one program at a time examines a plant's rows. Any number may read it meanwhile."""
    try:
        with FileLock(folder / ".lock", timeout=LOCK_WAIT_S), opened(folder) as store:
            drop_old(folder)
            with in_zone(zone_of(store)):
                yield store
            with store.transaction():
                store.copy_machine_files()
    except Timeout:
        raise VibdocError(f"Another batch is writing to {folder}. Wait for it, or choose another --out.") from None
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "Free some space" if full else "Allow writing to it, close any program that holds it,"
        file = error.filename2 or error.filename or folder
        raise VibdocError(
            f"Cannot write {file}: {error.strerror}. {remedy} and run it again; it will resume."
        ) from None


def wait_for_batch(folder: Path, on_waiting: Callable[[], None]) -> None:
    """Return once no batch is writing to the plant, however long that takes."""
    with suppress(OSError):  # what follows will say what is wrong with the folder
        lock = FileLock(folder / ".lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            on_waiting()
            lock.acquire()
        lock.release()


def checked(flags: Settings) -> Settings:
    """What would fail for every recording alike fails once, at the start."""
    load_model(flags.model)
    machine_of(flags)
    return with_absolute_paths(flags)


def add_rows(
    store: Store,
    listing: Listing,
    flags: Settings,
    executor: Executor,
    *,
    reporter: Reporter | None = None,
    progress: Callable[[Results, int], None] = lambda results, done: None,
    before_replacing: Callable[[str], None] = lambda what: None,
) -> Added:
    entries = entries_of(listing.rows, checked(flags))
    origin = store.stored_path(listing.origin) if listing.origin else ""
    intake = Intake(store, origin, before_replacing)
    results = Results(listing.rows, intake.take(entries, one_round=listing.is_manifest))
    computed, listed = set[int](), set(results.sources)

    def on_done(sources: Iterable[int]) -> None:
        computed.update(listed.intersection(sources))
        progress(results, len(computed))

    if store.execute("SELECT 1 FROM sources WHERE context IS NULL").fetchone():
        for left_by_a_kill in store.folder.glob(f".{'[0-9a-f]' * 32}.partial"):
            left_by_a_kill.unlink(missing_ok=True)
    schedule = Schedule(store, reporter, listed, on_done)
    if reporter:
        _ask_for_reports(store, schedule, results.sources)
    schedule.run(stale_assets(store), executor)
    failures = {
        number: error
        for number, error in store.execute("SELECT id, error FROM sources INDEXED BY sources_failed WHERE error != ''")
        if number in listed
    }
    errors = intake.troubles | schedule.troubles | failures
    return Added(
        rows=len(entries),
        computed=len(computed | errors.keys()),
        sources=tuple(results.sources),
        errors=tuple(
            (row.file, errors[n]) for row, n in zip(listing.rows, results.sources, strict=True) if n in errors
        ),
        notes=(
            *listing.notes,
            *intake.notes,
            *_notes(entries),
            *_overruled_files(store, entries),
            *_doubts(store, listing, computed),
        ),
    )


def _ask_for_reports(store: Store, schedule: Schedule, sources: Sequence[int]) -> None:
    with store.transaction():
        for source in sources:
            row = store.execute("SELECT * FROM sources WHERE id = ?", (source,)).fetchone()
            if schedule.lacks_report(row):
                mark_stale(store, row["asset"], row["time"])


def _notes(entries: Sequence[Entry]) -> Iterator[str]:
    tomorrow = on_the_clock(datetime.now()) + DAY
    if ahead := next((entry for entry in entries if entry.stated and entry.stated > tomorrow), None):
        yield f"Line {ahead.row.line} is dated {ahead.stated:%Y-%m-%d}, in the future. Check it."
    if unused := unused_columns([entry.row for entry in entries]):
        yield f"These columns are not used: {', '.join(unused)}."


def _doubts(store: Store, listing: Listing, computed: Collection[int]) -> Iterator[str]:
    """Of files that were just placed in a machine's history, and may stand wrongly there."""
    query = (
        "SELECT s.file FROM sources s JOIN assets a ON a.id = s.asset WHERE s.id IN (SELECT value FROM json_each(?))"
        " AND s.error = '' AND NOT a.is_file AND {} ORDER BY s.id"
    )
    is_copy = (
        "s.checksum != '' AND EXISTS (SELECT 1 FROM sources twin WHERE (twin.asset, twin.time, twin.checksum)"
        " = (s.asset, s.time, s.checksum) AND twin.id < s.id AND twin.path != s.path AND twin.point != s.point)"
    )
    undated = (
        "Files with no date in them or in their names got the time at which they were written, so their order may be "
        "wrong. Rename them, or list them in a manifest"
    )
    copies = "Files are there already under another point, and now count twice. `plant rename --point` joins the two"
    for condition, note in ((is_copy, copies), ("0" if listing.is_manifest else "NOT s.time_stated", undated)):
        if files := store.execute(query.format(condition), (codec.dumps(list(computed)),)).fetchall():
            yield f"{note}: {files[0]['file']}{f' and {len(files) - 1:,} more' if files[1:] else ''}."


def _overruled_files(store: Store, entries: Sequence[Entry]) -> Iterator[str]:
    """A list sets up many machines at once, and who adds their readings may not know it."""
    listed = "SELECT key, name FROM assets WHERE machine NOT NULL AND imported NOT NULL"
    with_file = {asset_key(entry.asset) for entry in entries if entry.settings.machine}
    if names := [name for key, name in (store.execute(listed) if with_file else ()) if key in with_file]:
        yield (
            f"The rows' machine files are not used for machines that a list has set up, such as {names[0]}. "
            "`plant describe --machine` replaces a set-up."
        )
