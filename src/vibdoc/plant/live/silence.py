"""When a sensor that has stopped reporting counts as silent."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from vibdoc.plant.records import DAY
from vibdoc.plant.store import Store

GAPS = 8
_MISSED = 3
_SHORTEST = timedelta(minutes=5)
_ONE_REPORT = timedelta(minutes=1)  # within which a sensor sends its waveform, spectrum and overall values


def patience(times: Sequence[datetime]) -> timedelta:
    """Three times the longest gap between a sensor's last messages, or a day until it has shown its rhythm."""
    longest = max((abs(later - earlier) for earlier, later in pairwise(times)), default=timedelta())
    return max(_MISSED * longest, _SHORTEST) if longest >= _ONE_REPORT or len(times) > GAPS else DAY


def expect_by(store: Store, source: int, time: datetime) -> None:
    """The points that a row measured are silent after this time, unless they report again."""
    store.execute(
        "UPDATE points SET silent_after = ? WHERE id IN (SELECT point FROM readings WHERE source = ?)",
        (time.isoformat(timespec="seconds"), source),
    )
