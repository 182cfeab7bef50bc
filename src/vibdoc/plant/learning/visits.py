"""A round as learning sees it: its change from the sound state, and what the shipped judge made of it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import NamedTuple

import numpy as np

from vibdoc.core.labels import Condition, Label, Severity
from vibdoc.plant.learning.change import Change
from vibdoc.plant.learning.measures import levels_of, rises
from vibdoc.plant.past import BASELINE_READINGS, Conditions, Trace
from vibdoc.plant.records import Sign
from vibdoc.recordings.profile import Profile, median_of

NOTABLE = 0.4  # the size of a change from which there is something to learn or to name: one line at twice its level


class Levels(NamedTuple):
    """Of one reading. `point` is a `PointKey` with the form of its data."""

    point: str
    conditions: Conditions
    values: np.ndarray

    @classmethod
    def of(cls, key: str, trace: Trace, profile: bytes) -> "Levels":
        return cls(f"{key}|{trace.form}", trace.conditions, levels_of(Profile.from_bytes(profile)))


@dataclass(frozen=True)
class Heard:
    """One reading at the point `name`, with the shipped judge's own signs. Its `id` is 0 until it is stored."""

    id: int
    name: str
    trace: Trace
    profile: bytes
    levels: Levels
    signs: tuple[Sign, ...]
    dangerous: bool = False


@dataclass(frozen=True, eq=False)
class Visit:
    """`signs` are the shipped judge's at every point. It is `dangerous` if a level is above its danger limit."""

    asset: int
    time: datetime
    change: Change
    signs: tuple[Sign, ...]
    dangerous: bool = False

    @property
    def leading(self) -> Sign:
        return max(self.signs, key=lambda sign: (not sign.echo, sign.rank, sign.fault is not None))

    @property
    def alarms(self) -> set[Label]:
        return {sign.label for sign in self.signs if sign.label.is_alarm and not sign.echo}

    @property
    def is_notable(self) -> bool:
        return self.change.size >= NOTABLE


def name_of(sign: Sign) -> Label:
    """The fault that it names or suspects, or else its label."""
    return sign.fault or sign.label


def is_dangerous(trace: Trace, limits: Mapping[str, float], signs: Iterable[Sign]) -> bool:
    is_high = trace.indicators.get(trace.motion, 0) >= limits.get("danger", np.inf)
    return is_high or any(sign.severity == Severity.SEVERE for sign in signs)


def is_comparable(trace: Trace) -> bool:
    return trace.usable and trace.form != "overall" and trace.label != Condition.STOPPED


def alike(reading: Levels, others: Iterable[Levels]) -> list[Levels]:
    """The first few that were taken at its point, and as it was."""
    same = (each for each in others if each.point == reading.point and reading.conditions.like(each.conditions))
    return list(islice(same, BASELINE_READINGS))


def change_of(readings: Sequence[Levels], baseline: Collection[Levels], of_its_type: Collection[Levels]) -> Change:
    """Against the machine's own baseline or, where no point has one, against the sound state of like machines."""
    for borrowed, sound in ((False, baseline), (True, of_its_type)):
        usual = [(each, [other.values for other in alike(each, sound)]) for each in readings]
        if points := {each.point: rises(each.values, median_of(own)) for each, own in usual if own}:
            return Change(points, borrowed)
    return Change({})
