"""The cases that people have spoken of and that are most like a round. It needs no training."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from vibdoc.core.labels import Label
from vibdoc.core.wording import percent
from vibdoc.plant.learning.change import Change, Changes
from vibdoc.plant.learning.history import History, usual_of
from vibdoc.plant.learning.visits import Heard, Levels, Visit
from vibdoc.plant.records import Event, EventKind
from vibdoc.plant.store import Store
from vibdoc.recordings.profile import Profile

WORTH_A_LOOK = 0.5  # the least likeness; a vote needs more
CASES_SHOWN = 3


@dataclass(frozen=True, eq=False)
class LikeCase:
    """`event` tells what was `found` in the round at `time`.

    `profile` is that of the `point` that changed most, and `its_profile` that of its counterpart, `its_reading`.
    """

    time: datetime
    found: Label
    event: Event
    likeness: float
    point: str
    profile: Profile
    its_reading: int
    its_profile: Profile

    @property
    def outcome(self) -> str:
        if not self.found.is_alarm:
            return "it was dismissed"
        finder = "the repair" if self.event.kind == EventKind.REPAIR else self.event.by or "a person"
        return f"{finder} found {self.found.phrase}"

    @property
    def sentence(self) -> str:
        note = f" Note: {self.event.text}" if self.event.text else ""
        return f"{percent(self.likeness)} like {self.event.asset} on {self.time:%Y-%m-%d}: {self.outcome}.{note}"


class _Case(NamedTuple):
    visit: Visit
    event: Event
    heard: list[Heard]


@dataclass(frozen=True)
class Casebook:
    """The cases of one type of machine, or of all that have none. It needs no store, so any worker can search it."""

    cases: Sequence[_Case] = ()
    usual: Sequence[tuple[int, Levels]] = ()

    def usual_without(self, asset: int) -> list[Levels]:
        return [levels for other, levels in self.usual if other != asset]

    def like(self, visit: Visit, heard: Sequence[Heard], count: int = CASES_SHOWN) -> list[LikeCase]:
        """The nearest first. Of the machine's own cases, only earlier ones count."""
        cases = [each for each in self.cases if each.visit.asset != visit.asset or each.visit.time < visit.time]
        if not (cases and visit.is_notable):
            return []
        import faiss  # a batch with no reports needs none

        changes = Changes([each.visit.change for each in cases])
        index = faiss.IndexFlatIP(changes.directions.shape[1])
        index.add(changes.directions * changes.share_by_size(visit.change)[:, None].astype("f4"))
        (likenesses,), (nearest,) = index.search(visit.change.direction(changes.points)[None], min(count, len(cases)))
        here = _most_changed(heard, visit.change)
        return [
            _like_case(here, cases[number], min(float(likeness), 1.0))
            for likeness, number in zip(likenesses, nearest, strict=True)
            if likeness >= WORTH_A_LOOK
        ]


def _most_changed(heard: Sequence[Heard], change: Change) -> Heard:
    return max(heard, key=lambda each: change.sizes.get(each.levels.point, 0))


def _like_case(here: Heard, case: _Case, likeness: float) -> LikeCase:
    same = [each for each in case.heard if each.levels.point == here.levels.point]
    there, event = _most_changed(same or case.heard, case.visit.change), case.event
    assert event.found is not None
    now, then = Profile.from_bytes(here.profile), Profile.from_bytes(there.profile)
    return LikeCase(case.visit.time, event.found, event, likeness, here.name, now, there.id, then)


def type_of(store: Store, asset: int) -> str:
    (kind,) = store.execute("SELECT type FROM assets WHERE id = ?", (asset,)).fetchone()
    return kind


def casebook_of(store: Store, kind: str) -> Casebook:
    spoken_of = "SELECT asset FROM events WHERE found NOT NULL"
    query = f"SELECT id FROM assets WHERE type = ? COLLATE NOCASE AND id IN ({spoken_of})"
    called = [History(store, number) for (number,) in store.execute(query, (kind,)).fetchall()]
    sound = Casebook(usual=usual_of(called) if kind else ())
    cases = (
        _Case(history.visit(start, sound.usual_without(history.asset)), event, history.heard(start))
        for history in called
        for start, event in history.calls.items()
    )
    return Casebook([each for each in cases if each.visit.is_notable], sound.usual)


def like_cases(store: Store, asset: int, count: int, start: datetime | None = None) -> list[LikeCase]:
    """Those of a stored round: the one that began at `start`, or the latest."""
    own, book = History(store, asset), casebook_of(store, type_of(store, asset))
    if not (own.rounds and book.cases):
        return []
    start = start or own.rounds[-1]
    return book.like(own.visit(start, book.usual_without(asset)), own.heard(start), count)
