"""What a report says of a machine beyond what its recordings hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

from vibdoc.plant.learning.like import LikeCase
from vibdoc.plant.records import Event, PlantFinding, Trend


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
    like_cases: Sequence[LikeCase] = ()


def day_of(time: date) -> str:
    """With the month by name, which no country misreads."""
    return f"{time.day} {time:%B %Y}"


def moment_of(time: datetime) -> str:
    """Midnight stands for a date that came with no time."""
    return f"{day_of(time)}, {time:%H:%M}" if time.hour or time.minute else day_of(time)
