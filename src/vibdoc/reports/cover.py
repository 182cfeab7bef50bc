"""What a report says of a machine beyond what its recordings hold."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING

from vibdoc.plant.records import Event, PlantFinding, Trend

if TYPE_CHECKING:  # a report of a file needs none of the plant's machinery
    from vibdoc.plant.learning.like import LikeCase

_ISO_DAY = re.compile(r"\b(on|On|about|from|to|range:|since|by|of) (\d{4}-\d\d-\d\d)(?![\w-]|\.\w)")


@dataclass(frozen=True)
class Cover:
    """An empty `machine` or `time` is taken from the machine file or the recording.

    `trends` are those of the leading point, up to this reading. `fleet_link` is an address from the report's folder.
    `findings` are the machine's in its plant, closed ones too. `comment` and `by` are the analyst's words and name.
    """

    machine: str = ""
    time: datetime | None = None
    area: str = ""
    trends: Sequence[Trend] = ()
    events: Sequence[Event] = ()
    fleet_link: str = ""
    findings: Sequence[PlantFinding] = ()
    is_earlier: bool = False  # the machine has been measured since
    comment: str = ""
    by: str = ""
    inch: bool = False
    like_cases: Sequence["LikeCase"] = ()


def day_of(time: date) -> str:
    """With the month by name, which no country misreads."""
    return f"{time.day} {time:%B %Y}"


def with_days(sentence: str, written: Callable[[datetime], str] = day_of) -> str:
    """A sentence of the plant, with its dates written as all others on the page."""
    return _ISO_DAY.sub(lambda found: f"{found[1]} {written(datetime.fromisoformat(found[2]))}", sentence)


def moment_of(time: datetime) -> str:
    """Midnight stands for a date that came with no time."""
    return f"{day_of(time)}, {time:%H:%M}" if time.hour or time.minute else day_of(time)
