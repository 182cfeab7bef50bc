"""Which rows belong to one visit to a machine. It follows from their times alone, whatever order they came in."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from vibdoc.plant.points import PointKey
from vibdoc.plant.records import ROUND_SPAN
from vibdoc.plant.store import Store

# Rows that name no point, all within WALK_SPAN and with no others for hours, are taken for a walk round the machine:
# each may be another point. A logger at one point goes on for longer.
WALK_SPAN = timedelta(minutes=30)
RETAKE_SPAN = timedelta(minutes=5)  # in which a collector takes a point's waveform, spectrum and envelope
IN_ROUND = "s.asset = :asset AND s.time BETWEEN :start AND :end AND s.round = :start"  # of the sources `s`


class Visit(NamedTuple):
    """A row's time, and the `PointKey` of what it states."""

    time: datetime
    slot: str


def walks(visits: Sequence[Visit]) -> list[bool]:
    """Whether each row, oldest first, is one of several whose points cannot be told apart."""
    times = defaultdict(list)
    for visit in visits:
        times[visit.slot].append(visit.time)

    def in_walk(visit: Visit) -> bool:
        own = times[visit.slot]
        first, last = bisect_left(own, visit.time - ROUND_SPAN), bisect_right(own, visit.time + ROUND_SPAN) - 1
        simultaneous = bisect_right(own, visit.time) - bisect_left(own, visit.time) > 1
        return simultaneous or (first < last and own[last] - own[first] <= WALK_SPAN)

    unnamed = {slot for slot in times if not PointKey.parsed(slot).is_named}
    return [visit.slot in unnamed and in_walk(visit) for visit in visits]


def round_starts(visits: Sequence[Visit], in_walk: Sequence[bool]) -> Iterator[datetime]:
    """A round ends after ROUND_SPAN, or when a point is measured again, but for a named one within RETAKE_SPAN."""

    def is_again(slot: str, time: datetime) -> bool:
        return slot in measured and (time - measured[slot] >= RETAKE_SPAN or not PointKey.parsed(slot).is_named)

    start, measured = datetime.min, dict[str, datetime]()
    by_time = defaultdict(list)
    for visit, walking in zip(visits, in_walk, strict=True):
        by_time[visit.time].append((visit.slot, walking))
    for time, together in by_time.items():
        again = any(is_again(slot, time) and not walking for slot, walking in together)
        if again or time - start > ROUND_SPAN:
            start, measured = time, {}
        for slot, _ in together:
            measured.setdefault(slot, time)
            yield start


def round_named(asset: int, start: str) -> dict[str, object]:
    """The parameters of `IN_ROUND`."""
    return {"asset": asset, "start": start, "end": (datetime.fromisoformat(start) + ROUND_SPAN).isoformat()}


def mark_stale(store: Store, asset: int, time: str) -> None:
    """What the asset's readings from this time on were judged against may have changed."""
    store.execute("UPDATE assets SET stale_from = ?1 WHERE id = ?2 AND coalesce(stale_from > ?1, 1)", (time, asset))
    forget_findings_from(store, asset, time)


def forget_findings_from(store: Store, asset: int, time: str) -> None:
    """Its findings will be worked out from the beginning, if the state that is kept of them rests on this time."""
    store.execute("DELETE FROM ledgers WHERE asset = ? AND before >= ?", (asset, time))


def regroup(store: Store, asset: int, changed: str) -> None:
    """Sort an asset's rows into rounds again, after a change at a time."""
    reach = (datetime.fromisoformat(changed) - ROUND_SPAN).isoformat()
    settled = store.execute(
        "SELECT round FROM sources WHERE asset = ? AND time < ? ORDER BY time DESC LIMIT 1", (asset, reach)
    ).fetchone()
    start = datetime.fromisoformat(settled["round"] if settled else reach)
    rows = store.execute(
        "SELECT id, time, slot, round, in_walk FROM sources WHERE asset = ? AND time >= ? ORDER BY time",
        (asset, (start - ROUND_SPAN).isoformat()),
    ).fetchall()
    visits = [Visit(datetime.fromisoformat(row["time"]), row["slot"]) for row in rows]
    first = bisect_left(visits, start, key=lambda visit: visit.time)
    in_walk = walks(visits)[first:]
    stale = [changed]
    for row, walking, begun in zip(rows[first:], in_walk, round_starts(visits[first:], in_walk), strict=True):
        if (row["round"], row["in_walk"]) != (begun.isoformat(), walking):
            store.execute(
                "UPDATE sources SET round = ?, in_walk = ? WHERE id = ?", (begun.isoformat(), walking, row[0])
            )
            stale.append(row["time"])
    mark_stale(store, asset, min(stale))
