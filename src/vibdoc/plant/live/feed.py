"""From the inbox into the plant. Each step can be done again, so a kill at any point loses and doubles nothing."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache

from vibdoc.core.errors import VibdocError
from vibdoc.core.wording import quoted
from vibdoc.plant.batch.executors import Executor
from vibdoc.plant.batch.listing import Listing
from vibdoc.plant.batch.run import add_rows, writing
from vibdoc.plant.live import silence
from vibdoc.plant.live.inbox import Inbox, Message
from vibdoc.plant.live.messages import Arrival, arrival_of, set_aside
from vibdoc.plant.live.thinning import KEEP_DAYS, remove_file, thin
from vibdoc.plant.live.topics import Pattern, is_about_the_sensor
from vibdoc.plant.naming import Machines
from vibdoc.plant.plant import Plant
from vibdoc.plant.points import asset_key
from vibdoc.plant.store import SET_ASIDE, Store
from vibdoc.recordings.manifest import Row
from vibdoc.recordings.settings import Settings

AT_ONCE = 250  # messages
_LONGEST_STATUS_BYTES = 1000  # a longer message may be a waveform that is not understood
_ZONES = timedelta(hours=14)  # by which a sensor's clock may differ from the plant's


@dataclass
class Fed:
    """How many messages went each way, and what a person should know."""

    added: int = 0
    repeats: int = 0
    set_aside: int = 0
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Feed:
    plant: Plant
    inbox: Inbox
    pattern: Pattern
    settings: Settings
    executor: Executor
    silent_after: timedelta | None = None  # in place of each sensor's own rhythm
    keep_days: int = KEEP_DAYS

    def take_back(self) -> None:
        """Try again what was set aside, as with other settings."""
        self.inbox.take_back(self.plant.folder / SET_ASIDE)

    def add_waiting(self) -> Fed | None:
        """Read and judge the next messages. None where none waits."""
        if not next(self.inbox.waiting(1), None):
            return None
        with writing(self.plant.folder) as store:
            fed, machines = Fed(), _Names(self.plant, store, self.inbox)
            read = [self._read(message, machines, fed) for message in self.inbox.waiting(AT_ONCE)]
            arrivals = [each for each in read if each]
            timed = dict(self._timed(arrivals))
            new = [each for each in arrivals if each.id in timed]
            rows = [self._row(each, timed[each.id], machines, fed) for each in new]
            added = add_rows(store, Listing(rows), self.settings, self.executor)
            self._expect_more(store, new, added.sources)
            for repeat in (each for each in arrivals if each.id not in timed):
                remove_file(store, repeat.file)  # one that was spelt otherwise has a file of its own
            with self.inbox.transaction():
                for arrival, source in zip(new, added.sources, strict=True):
                    self.inbox.finish(arrival.id, source)
            thin(store, self.inbox, self.keep_days)
        fed.added, fed.repeats = len(new), len(arrivals) - len(new)
        fed.notes = list(dict.fromkeys([*fed.notes, *(error for _, error in added.errors)]))
        return fed

    def _read(self, message: Message, machines: "_Names", fed: Fed) -> Arrival | None:
        try:
            return arrival_of(message, self.plant, self.pattern, self.settings, machines.called)
        except OSError:
            raise  # a full disk is no fault of a message
        except Exception as error:  # one message that breaks a reader must not hold up all that follow
            if is_about_the_sensor(message.topic) and len(message.payload) < _LONGEST_STATUS_BYTES:
                self.inbox.remove(message.id)
                fed.notes.append("Messages on a sensor's own state are passed over, where they hold no reading.")
                return None
            self.inbox.set_aside(message.id, set_aside(message, self.plant))
            fed.set_aside += 1
            fed.notes.append(f"A message of {quoted(message.topic)} is in {SET_ASIDE}/, and was not added: {error}")
            return None

    def _timed(self, arrivals: Sequence[Arrival]) -> Iterator[tuple[int, datetime]]:
        """The time of each message that is no repeat."""
        with self.inbox.transaction():
            for each in arrivals:
                if each.repeats(self.inbox.last_received(each.id, each.content)):
                    self.inbox.remove(each.id)
                else:
                    time = each.stated or each.received
                    yield each.id, self.inbox.claim(each.id, each.sensor, time, each.received, each.content)

    def _row(self, arrival: Arrival, time: datetime, machines: "_Names", fed: Fed) -> Row:
        sent = arrival.cells["asset"]
        if not (name := machines.called(sent)):
            fed.notes.append(f"{quoted(sent)} is a new machine. Set it up, or `plant rename --merge` it into its own.")
        if arrival.has_wrong_clock:
            fed.notes.append(f"A sensor of {quoted(sent)} has a wrong clock, so the time of arrival is used.")
        cells = {**arrival.cells, "asset": name or sent, "file": arrival.file, "time": time.isoformat()}
        if name in machines.with_area:  # a topic's spelling of it does not outrank the list's
            cells.pop("area", None)
        return Row(self.plant.folder, cells)

    def _expect_more(self, store: Store, arrivals: Sequence[Arrival], sources: Sequence[int]) -> None:
        deadlines = []
        for arrival in arrivals:
            times = self.inbox.last_times(arrival.sensor, silence.GAPS + 1)
            # An old message that waited at the broker is no sign of life.
            heard = min(arrival.received, times[0] + _ZONES)
            deadlines.append(heard + (self.silent_after or silence.patience(times)))
        with store.transaction():
            for source, deadline in zip(sources, deadlines, strict=True):
                silence.expect_by(store, source, deadline)


class _Names:
    """The plant's machines by what messages call them, which may be a name that one had before."""

    def __init__(self, plant: Plant, store: Store, inbox: Inbox) -> None:
        self._plant, self._machines, self._inbox = plant, Machines.in_store(store), inbox
        self.with_area = {name for (name,) in store.execute("SELECT name FROM assets WHERE area != ''")}
        self.called = cache(self._called)

    def _called(self, name: str) -> str | None:
        if known := self._machines.called(name):
            return known
        with suppress(VibdocError):  # it may have been forgotten
            if source := self._inbox.last_source(asset_key(name)):
                return self._plant.source(source).asset
        return None
