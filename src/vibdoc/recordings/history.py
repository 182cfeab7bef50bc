"""What a point showed in its earlier readings, as far as a judgement needs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple, Protocol

from vibdoc.core.labels import Label

BEARING_LEVEL = "acceleration"  # the indicator that follows a bearing's decline
RECOVERY = 0.5  # of the reading before


class Earlier(Protocol):
    """One earlier reading."""

    time: datetime
    label: Label
    rpm: float | None
    indicators: dict[str, float]

    @property
    def is_flagged(self) -> bool: ...


class Readings(NamedTuple):
    """Of one kind, oldest first: those that make the baseline, and the latest since the baseline began."""

    baseline: Sequence[Earlier]
    latest: Sequence[Earlier]


@dataclass(frozen=True)
class History:
    """The readings before `time` that compare with one. A level needs a like speed, and a depth of modulation none.

    An overall velocity is the same measure in any form.
    """

    time: datetime
    alike: Readings
    at_any_speed: Readings
    in_any_form: Readings


def levels(name: str, readings: Sequence[Earlier]) -> list[float]:
    """An indicator's values, in the readings that have it."""
    return [each.indicators[name] for each in readings if each.indicators.get(name)]


def has_recovered(before: Earlier, name: str, level: float) -> bool:
    """Whether an indicator has halved since a reading with an alarm."""
    return before.label.is_alarm and level < RECOVERY * before.indicators[name]


def since_recovery(readings: Sequence[Earlier], name: str) -> list[Earlier]:
    """Those that have an indicator, since it last halved after an alarm: it was mended then, written down or not."""
    own = list({each.time: each for each in readings if name in each.indicators}.values())
    falls = [
        number
        for number, (before, after) in enumerate(pairwise(own), start=1)
        if not after.label.is_alarm and has_recovered(before, name, after.indicators[name])
    ]
    return own[max(falls, default=0) :]
