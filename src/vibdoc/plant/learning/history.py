"""A machine's stored rounds, with what people found in them. No recording is read."""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from vibdoc.core.labels import Condition, Label
from vibdoc.plant import codec
from vibdoc.plant.findings.ledger import events_of
from vibdoc.plant.findings.rules import position
from vibdoc.plant.findings.subjects import closeness
from vibdoc.plant.learning.change import Changes
from vibdoc.plant.learning.lesson import LEAST_LIKENESS
from vibdoc.plant.learning.visits import Heard, Levels, Visit, alike, change_of, is_comparable, is_dangerous, name_of
from vibdoc.plant.past import BASELINE_READINGS, Trace
from vibdoc.plant.records import Event, EventKind
from vibdoc.plant.rounds import IN_ROUND, round_named
from vibdoc.plant.store import Store

LATEST_ROUNDS, AROUND_A_CALL = 60, 12  # only these are read, so that an hourly sensor costs what a route does
_READINGS = (
    "SELECT r.id, r.trace, r.details, r.profile, p.key, p.name FROM sources s JOIN readings r ON r.source = s.id"
    " JOIN points p ON p.id = r.point WHERE r.profile NOT NULL AND {} ORDER BY r.time, r.id"
)


@dataclass(frozen=True)
class Known:
    """A round and its truth. `event` told it, on the round `called`; the sound history has neither."""

    visit: Visit
    label: Label
    event: Event | None = None
    called: datetime | None = None

    @property
    def is_missed(self) -> bool:
        """Whether the shipped judge was wrong."""
        return self.label not in self.visit.alarms if self.label.is_alarm else bool(self.mistaken)

    @property
    def mistaken(self) -> dict[str, int]:
        """What the shipped judge wrongly said, each with its gravity: what was spoken of, or else its verdict."""
        meant = {fault for each in (self.event.about if self.event else ()) for fault in each.faults or [None]}
        signs = sorted((s for s in self.visit.signs if s.is_flagged and s.fault in meant), key=lambda s: s.gravity)
        if not self.label.is_alarm:
            return {str(name_of(sign)): sign.gravity for sign in signs}
        return {str(sign.label): sign.gravity for sign in signs or [self.visit.leading] if self.is_missed}


class History:
    """Of one machine. It is used within one transaction."""

    def __init__(self, store: Store, asset: int) -> None:
        self._store, self.asset = store, asset
        self._heard: dict[datetime, list[Heard]] = {}

    @cached_property
    def rounds(self) -> list[datetime]:
        query = "SELECT DISTINCT round FROM sources WHERE asset = ? AND round NOT NULL AND error = '' ORDER BY 1"
        return [datetime.fromisoformat(start) for (start,) in self._store.execute(query, (self.asset,))]

    @cached_property
    def _events(self) -> list[Event]:
        return sorted(events_of(self._store, self.asset), key=position)

    @cached_property
    def calls(self) -> dict[datetime, Event]:
        """The last word on each round that people spoke of."""
        said: dict[datetime, list[Event]] = defaultdict(list)
        for event in self._events:
            is_told = event.found and event.found not in (Condition.WATCH, Condition.ABNORMAL)
            if is_told and (count := bisect_right(self.rounds, event.knew or event.time)):
                start = self.rounds[count - 1]
                said[start] = [*(each for each in said[start] if not _overrules(event, each)), event]
        return {start: word for start, own in said.items() if (word := _as_one(own))}

    def _read(self, condition: str, names: dict[str, object]) -> Iterator[Heard]:
        for row in self._store.execute(_READINGS.format(condition), names):
            trace, details = Trace.parsed(row["trace"]), json.loads(row["details"])
            signs = tuple(map(codec.sign_from, details.get("unaided") or details["findings"]))
            if is_comparable(trace):
                levels = Levels.of(row["key"], trace, row["profile"])
                dangerous = is_dangerous(trace, details["limits"], signs)
                yield Heard(row["id"], row["name"], trace, row["profile"], levels, signs, dangerous)

    def heard(self, start: datetime) -> list[Heard]:
        if start not in self._heard:
            self._heard[start] = list(self._read(IN_ROUND, round_named(self.asset, start.isoformat())))
        return self._heard[start]

    @cached_property
    def _baseline(self) -> list[Heard]:
        return list(self._read("s.asset = :asset AND r.in_baseline", {"asset": self.asset}))

    @cached_property
    def _called_faulty(self) -> set[datetime]:
        return {start for start, event in self.calls.items() if event.found != Condition.HEALTHY}

    def sound_levels(self) -> list[Levels]:
        """Its baselines' readings, oldest first."""
        return [each.levels for each in self._baseline if each.trace.round not in self._called_faulty]

    def visit(self, start: datetime, of_its_type: Collection[Levels] = (), faulty: Collection[datetime] = ()) -> Visit:
        """A round against the baseline that it had then, less the rounds that were `faulty` or were called so."""
        heard, unsound = self.heard(start), {*faulty, *self._called_faulty}
        epochs = {each.levels.point: each.trace.epoch for each in heard}
        baseline = [
            each.levels
            for each in self._baseline
            if epochs.get(each.levels.point, datetime.max) <= each.trace.time
            if each.trace.round < start and each.trace.round not in unsound
        ]
        change = change_of([each.levels for each in heard], baseline, of_its_type)
        signs = tuple(sign for each in heard for sign in each.signs)
        return Visit(self.asset, start, change, signs, any(each.dangerous for each in heard))

    def known(self, of_its_type: Collection[Levels]) -> list[Known]:
        """The rounds of its cases, and its sound history."""
        places = [self.rounds.index(start) for start in self.calls]
        near = (self.rounds[max(place - AROUND_A_CALL, 0) : place + AROUND_A_CALL + 1] for place in places)
        starts = sorted(start for start in set(self.rounds[-LATEST_ROUNDS:]).union(*near) if self.heard(start))
        visits = [self.visit(start, of_its_type) for start in starts]
        # Rounds before a call may have hidden the fault by joining the baseline.
        faulty = {each.visit.time for each in self._cases(visits) if each.label.is_alarm}
        if any(each.trace.round in faulty - self._called_faulty for each in self._baseline):
            visits = [self.visit(start, of_its_type, faulty) for start in starts]
        cases = list(self._cases(visits))
        return [*cases, *self._sound(visits, {each.visit.time for each in cases})]

    def _is_changed_between(self, one: datetime, other: datetime) -> bool:
        changes = (each.time for each in self._events if each.kind in (EventKind.REPAIR, EventKind.BASELINE))
        return any(min(one, other) <= time < max(one, other) for time in changes)

    def _cases(self, visits: Sequence[Visit]) -> Iterator[Known]:
        """Each round that was called. A fault's case also holds those on either side, while they are like it."""
        taken = set(self.calls)
        for place, visit in enumerate(visits):
            if (event := self.calls.get(visit.time)) and event.found:
                yield Known(visit, event.found, event, visit.time)
                sides = (reversed(visits[:place]), visits[place + 1 :]) if event.found.is_alarm else ()
                for each in [other for side in sides for other in self._while_alike(visit, side, taken)]:
                    taken.add(each.time)
                    yield Known(each, event.found, event, visit.time)

    def _while_alike(self, called: Visit, others: Iterable[Visit], taken: Collection[datetime]) -> Iterator[Visit]:
        changes = Changes([called.change])
        for other in others:
            is_alike = other.is_notable and changes.likeness(other.change)[0] >= LEAST_LIKENESS
            if not is_alike or other.time in taken or self._is_changed_between(called.time, other.time):
                return
            yield other

    def _sound(self, visits: Sequence[Visit], cases: Collection[datetime]) -> Iterator[Known]:
        """The rounds that the judge cleared, and its watches that came to nothing.

        Those went away by themselves, or were followed by a case that is unlike them.
        """
        settled = None
        for visit in reversed(visits):
            if visit.time in cases or not any(sign.is_flagged for sign in visit.signs):
                settled = visit.time
            is_settled = settled and not self._is_changed_between(visit.time, settled)
            if is_settled and not (visit.time in cases or visit.alarms):
                yield Known(visit, Condition.HEALTHY)


def usual_of(histories: Iterable[History]) -> list[tuple[int, Levels]]:
    """For each point and way of measuring it, one sound reading from each of a few machines."""
    usual: list[tuple[int, Levels]] = []
    for history in histories:
        others, own = [levels for _, levels in usual], list[Levels]()
        for levels in history.sound_levels():
            if not alike(levels, own) and len(alike(levels, others)) < BASELINE_READINGS:
                own.append(levels)
        usual += [(history.asset, levels) for levels in own]
    return usual


def _as_one(said: Sequence[Event]) -> Event | None:
    """All that confirms a round's fault, or else all its dismissals. With two faults, it teaches neither."""
    said = [each for each in said if each.found != Condition.HEALTHY] or said
    if len({each.found for each in said}) > 1:
        return None
    return replace(said[-1], about=tuple(subject for each in said for subject in each.about))


def _overrules(later: Event, earlier: Event) -> bool:
    """Whether both speak of one finding. What a repair found is the last word on any."""
    if later.found == earlier.found:
        return False
    if later.kind == EventKind.REPAIR:
        return earlier.kind != EventKind.REPAIR
    if later.finding and earlier.finding:
        return later.finding == earlier.finding
    faults = {fault for each in later.about for fault in each.faults}
    return earlier.found in faults or any(closeness(one, other) for one in later.about for other in earlier.about)
