"""How a machine's points stand. It is stored with the machine, beside its findings, so that a list reads no history."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise
from sqlite3 import Row as Stored
from statistics import median
from typing import Any

from vibdoc.core.labels import Condition, Severity, Urgency
from vibdoc.plant import codec
from vibdoc.plant.findings.by_readings import ON_THE_MODE
from vibdoc.plant.findings.ledger import keep_findings
from vibdoc.plant.findings.tracks import Track, named
from vibdoc.plant.lookup import points_named
from vibdoc.plant.past import BASELINE_READINGS, restart_time, restarts
from vibdoc.plant.points import PointKey
from vibdoc.plant.records import DAY, LEVEL_UNITS, EventKind, Forecast, PlantFinding, PointState, Sign, Stage
from vibdoc.plant.rounds import ROUND_SPAN
from vibdoc.plant.store import SPARED_REPORT, Store
from vibdoc.plant.wording import failed_repair_sentence

USUAL_INTERVAL = 30 * DAY  # of a route, until a machine's own rounds show theirs
RECENT_READINGS = 12
_BEST_CHECKED_FIRST = (Condition.HEALTHY, Condition.NO_FAULT_SEEN, Condition.INCONCLUSIVE, Condition.STOPPED)
Findings = Sequence[tuple[Track, PlantFinding]]


@dataclass(frozen=True)
class _Point:
    key: PointKey
    name: str
    recent: list[Stored]  # newest first
    repaired: str  # the time of its last repair

    @property
    def last(self) -> datetime:
        return datetime.fromisoformat(self.recent[0]["time"])

    @property
    def round(self) -> str:
        return self.recent[0]["round"]

    @cached_property
    def latest(self) -> Stored:
        """Of the forms in which its last round measured it, the one that says most."""

        def says(row: Stored) -> tuple:
            sign, is_narrow = self.signs_of(row)[0], json.loads(row["details"])["bearings_hidden"]
            return (1, *sign.rank) if sign.is_flagged else (0, -_BEST_CHECKED_FIRST.index(sign.label), not is_narrow)

        return max((row for row in self.recent if row["round"] == self.round), key=says)

    def signs_of(self, row: Stored) -> list[Sign]:
        return [codec.sign_from(each, self.name) for each in json.loads(row["details"])["findings"]]

    @cached_property
    def details(self) -> dict[str, Any]:
        return json.loads(self.latest["details"])

    @cached_property
    def traces(self) -> list[dict[str, Any]]:
        return [json.loads(row["trace"]) for row in self.recent]

    @cached_property
    def trace(self) -> dict[str, Any]:
        return json.loads(self.latest["trace"])

    @property
    def forecast(self) -> Forecast | None:
        own = (json.loads(row["details"])["forecast"] for row in self.recent if row["round"] == self.round)
        return codec.forecast_from(next(filter(None, own), None), self.name)

    def level(self, name: str) -> float | None:
        own = (each for each in (self.trace, *self.traces) if each["round"] == self.trace["round"])
        return next(
            (each["indicators"][name] for each in own if each["calibrated"] and name in each["indicators"]), None
        )


def summarise(store: Store, asset: int) -> None:
    """Within a transaction. A machine that has just lost the last of its rows, events and tests is removed."""
    store.execute(
        "DELETE FROM points WHERE asset = ? AND NOT EXISTS (SELECT 1 FROM readings WHERE point = points.id)", (asset,)
    )
    store.execute(
        "DELETE FROM assets WHERE id = ?1 AND machine IS NULL AND NOT EXISTS (SELECT 1 FROM sources WHERE asset = ?1)"
        " AND NOT EXISTS (SELECT 1 FROM events WHERE asset = ?1) AND stale_from IS NOT NULL AND imported IS NULL"
        " AND NOT EXISTS (SELECT 1 FROM field_tests WHERE asset = ?1)",
        (asset,),
    )
    if store.execute("SELECT 1 FROM assets WHERE id = ?", (asset,)).fetchone():
        summary = _summary(store, asset, keep_findings(store, asset))
        store.execute("UPDATE assets SET summary = ? WHERE id = ?", (codec.dumps(summary), asset))


def _points(store: Store, asset: int) -> Iterator[_Point]:
    repairs = restarts(store, asset, EventKind.REPAIR)
    for row in points_named(store, asset, None):
        recent = store.execute(
            "SELECT r.id, r.time, r.trace, r.details, s.round, s.in_walk, s.time_stated, a.is_file"
            " FROM readings r JOIN sources s ON s.id = r.source JOIN assets a ON a.id = s.asset"
            " WHERE r.point = ? ORDER BY r.time DESC LIMIT ?",
            (row["id"], RECENT_READINGS),
        ).fetchall()
        if recent:
            key = PointKey.parsed(row["key"])
            yield _Point(key, row["name"], recent, restart_time(repairs, key))


def _summary(store: Store, asset: int, findings: Findings) -> dict[str, Any]:
    every = list(_points(store, asset))
    standing = sorted((each for each in findings if each[1].is_open), key=lambda each: each[1].rank, reverse=True)
    holding = {track.own.observation.key for track, _ in standing if track.own}
    points = [point for point in every if point.key in holding or not _has_given_way(point, every)]
    last = max((point.last for point in points), default=None)
    intervals = {point.key: _interval([row["round"] for row in point.recent]) for point in points}
    interval = min(filter(None, intervals.values()), default=USUAL_INTERVAL)

    def is_missing(point: _Point) -> bool:
        return last is not None and last - point.last > max(DAY, 0.75 * (intervals[point.key] or interval))

    states = {
        point.key: state
        for point in points
        if (state := _state(point, standing, findings, missing=is_missing(point))) is not None
    }
    current = [point for point in points if point.key in states]
    leader = _leader(current, states, standing)
    failures, machine = _latest_sources(store, asset, last)
    unchecked = [point for point in points if point.key not in states and (point.key.is_named or not current)]
    return {
        "points": list(states.values()),
        "repaired": bool(unchecked) or any(each.stage == Stage.DONE and not each.closed for _, each in findings),
        "silent": [point.name for point in current if _is_silent(point, current)],
        "last": last,
        "before_last": _round_before_last(points),
        "interval_days": interval / DAY,
        "failures": failures,
        "forecast": _forecast(current, standing),
        "report": _report_of(store, states[leader.key].reading) if leader else "",
        "machine": machine,
        "recent": _recent_levels(leader) if leader else [],
        "remarks": [*_remarks(leader, current, standing), *_failed_repairs(findings), *_splits(every)]
        if leader
        else [],
        "dismissals": list(_dismissals(findings)),
        "likeness": {point.name: likeness for point in current if (likeness := _likeness(point))},
        "has_history": any(value is not None for value in intervals.values()),
    }


def _state(point: _Point, standing: Findings, findings: Findings, *, missing: bool) -> PointState | None:
    """None where its last reading is from before a repair."""
    signs, reading = point.signs_of(point.latest), point.latest["id"]
    own = [each for track, each in standing if track.own and track.own.observation.key == point.key]
    if own:
        signs = list(map(_as_sign, own))
        reading = own[0].reading
    elif point.latest["time"] < point.repaired or (signs[0].is_flagged and _is_mended(point, findings)):
        return None
    elif signs[0].is_flagged and standing:
        signs = [replace(signs[0], echo=True)]
    elif signs[0].is_flagged:
        reason = "What its readings show has been dismissed, and has not grown well beyond that."
        label = Condition.NO_FAULT_SEEN if point.trace.get("form") == "overall" else Condition.HEALTHY
        signs = [Sign(label, Severity.NONE, point.name, reason, label.action(Urgency.NONE))]
    levels = map(point.level, ("velocity", "acceleration", "displacement"))
    return PointState(point.name, tuple(signs), reading, point.last, missing, *levels)


def _is_mended(point: _Point, findings: Findings) -> bool:
    """Whether what it last showed or heard has been repaired since."""
    return any(
        track.own and point.key in (track.own.observation.key, *track.heard_at) and repair.time > point.last
        for track, _ in findings
        for repair in track.repairs
    )


def _as_sign(finding: PlantFinding) -> Sign:
    return Sign(**{name: getattr(finding, name) for name in Sign.__dataclass_fields__})


def _leader(points: Sequence[_Point], states: dict[PointKey, PointState], standing: Findings) -> _Point | None:
    leading = standing[0][1].point if standing else None
    return max(points, key=lambda p: (p.name == leading, states[p.key].findings[0].rank, p.name), default=None)


def _forecast(points: Sequence[_Point], standing: Findings) -> Forecast | None:
    """That of the leading finding's point, or else the nearest. Beside a severe fault it would read as time in hand."""
    leading = standing[0][1] if standing else None
    if leading and leading.severity == Severity.SEVERE:
        return None
    heard = {name for _, finding in standing for name in finding.heard_at}
    forecasts = [each for point in points if point.last.isoformat() >= point.repaired and (each := point.forecast)]
    own = [each for each in forecasts if leading and each.point == leading.point]
    others = [each for each in forecasts if each.point not in heard]
    return min(own or others, key=lambda each: (not each.is_of_motion, each.date(each.likely)), default=None)


def _report_of(store: Store, reading: int) -> str:
    """Its round's or, where that told nothing new, the last one before."""
    row = store.execute(
        "SELECT s.* FROM sources s JOIN readings r ON r.source = s.id WHERE r.id = ?", (reading,)
    ).fetchone()
    if row["report_recipe"] != SPARED_REPORT:
        return row["report"]
    query = "SELECT report FROM sources WHERE asset = ? AND time <= ? AND report != ''"
    earlier = store.execute(f"{query} ORDER BY time DESC LIMIT 1", (row["asset"], row["time"])).fetchone()
    return earlier["report"] if earlier else ""


def _interval(times: Sequence[str]) -> timedelta | None:
    """The usual time between some rounds, newest first."""
    gaps = [datetime.fromisoformat(a) - datetime.fromisoformat(b) for a, b in pairwise(dict.fromkeys(times))]
    return timedelta(seconds=median(gap.total_seconds() for gap in gaps)) if gaps else None


def _round_before_last(points: Sequence[_Point]) -> str | None:
    starts = sorted({row["round"] for point in points for row in point.recent})
    return starts[-2] if len(starts) > 1 else None


def _has_given_way(point: _Point, points: Sequence[_Point]) -> bool:
    """Whether later rounds measure it by another name, so that it is not missing from them."""
    if point.key.is_named:
        return bool(_split_into(point, points))
    after = (point.last + ROUND_SPAN).isoformat()
    renamed = [other for other in points if not other.key.is_named and other.recent[-1]["time"] > after]
    named = [other for other in points if other.key.is_named and other.recent[0]["time"] > after]
    walked = sum(row["round"] == point.round for row in point.recent)
    return len(named) >= walked or any(not (point.key.says_where and other.key.says_where) for other in renamed)


def _split_into(point: _Point, points: Sequence[_Point]) -> list[_Point]:
    """A point with no direction is one of the several in which its housing has been measured since."""
    if point.key.direction or not point.key.is_named:
        return []
    directed = [other for other in points if other.key.housing == point.key.housing and other.key.direction]
    later = [other for other in directed if other.last > point.last + ROUND_SPAN]
    return later if len(later) > 1 else []


def _splits(points: Sequence[_Point]) -> Iterator[str]:
    for point in points:
        if any(len(other.recent) <= BASELINE_READINGS for other in _split_into(point, points)):
            yield (
                f"The earlier readings at {point.name} name no direction, so no later one is compared with them. "
                "Give their rows a direction, and add them again."
            )


def _is_silent(point: _Point, points: Sequence[_Point]) -> bool:
    """It read as stopped while the machine ran. A recorder's spare channel, which never showed more, is no point."""
    if point.trace["label"] != Condition.STOPPED:
        return False
    was_in_use = point.key.is_named or any(trace["usable"] for trace in point.traces)
    return was_in_use and any(other.trace["usable"] for other in points if other.round == point.round)


def _latest_sources(store: Store, asset: int, last: datetime | None) -> tuple[list[str], str | None]:
    """The errors of the latest round and after it, and the machine file that its rows name."""
    start = store.execute(
        f"{codec.SOURCES} WHERE s.asset = ? AND s.time <= ? ORDER BY s.time DESC LIMIT 1",
        (asset, last.isoformat() if last else ""),
    ).fetchone()
    errors = store.execute(
        "SELECT error FROM sources WHERE asset = ? AND time >= ? AND error != '' ORDER BY time DESC, file LIMIT ?",
        (asset, start["round"] if start else "", RECENT_READINGS),
    )
    machine = json.loads(start["settings"]).get("machine", start["earlier_machine"]) if start else None
    return [error for (error,) in errors], machine


def _recent_levels(point: _Point) -> list[float]:
    """The overall level that has moved most."""
    form = point.trace.get("form"), point.trace["rate_hz"]
    traces = [trace for trace in reversed(point.traces) if trace["usable"]]
    alike = [trace for trace in traces if (trace.get("form", form[0]), trace["rate_hz"]) == form]
    series = [
        [level for trace in (traces if name == "velocity" else alike) if (level := trace["indicators"].get(name))]
        for name in LEVEL_UNITS
    ]
    return max(series, key=lambda values: max(values) / min(values) if values else 0)


def _remarks(leader: _Point, points: Sequence[_Point], standing: Findings) -> Iterator[str]:
    shown = standing[0][0].latest if standing else None
    if shown and shown.observation.time.isoformat() < leader.round and not standing[0][1].own_view:
        rpm, earlier = leader.trace["rpm"], shown.observation
        is_other_speed = rpm and earlier.rpm and abs(rpm / earlier.rpm - 1) > ON_THE_MODE
        now, then = (f" at {each:.0f} rpm" if is_other_speed else "" for each in (rpm, earlier.rpm))
        clears = "does not yet clear" if standing[0][0].clear_rounds else "does not clear"
        latest = leader.trace["label"].replace("_", " ") + now
        yield f"The latest reading is {latest}, which {clears} the finding of {earlier.time:%Y-%m-%d}{then}."
    if leader.latest["in_walk"]:
        yield "Its rows name no points, so they have no baseline and no trend. Add a point column."
    if not leader.latest["time_stated"] and not leader.latest["is_file"]:
        yield "Its latest row states no time, so one was assumed."
    is_clear = not standing and leader.trace["label"] in (Condition.HEALTHY, Condition.NO_FAULT_SEEN)
    if is_clear and all(point.details["bearings_hidden"] for point in points):
        yield "Its recordings are too narrow in band to show an early bearing fault."


def _dismissals(findings: Findings) -> Iterator[str]:
    """The alarms that only a person's word keeps closed."""
    for track, finding in findings:
        still_shows = track.may_return and not track.clear_rounds
        if finding.stage == Stage.DISMISSED and still_shows and track.own and track.own.sign.label.is_alarm:
            shown = named(track.own.sign.label, track.own.sign.severity)
            yield f"Its readings show {shown}, which was dismissed on {finding.closed:%Y-%m-%d}."


def _failed_repairs(findings: Findings) -> Iterator[str]:
    """While what they left is still open."""
    for _, finding in findings:
        if finding.stage == Stage.FAILED and (repair := finding.repairs[-1]).checked:
            left = (each for _, each in findings if each.is_open and each.since and each.since <= repair.checked)
            if any(each is finding or (each.since or repair.time) >= repair.time for each in left):
                yield failed_repair_sentence(repair)


def _likeness(point: _Point) -> str:
    """Equal for the same point of machines that are built alike and run alike."""
    trace, kind = point.trace, point.details["kind"]
    if not (kind and trace["usable"] and trace["calibrated"] and trace["rpm"]):
        return ""
    return f"{kind} {point.key} {trace['rpm']:.2g} {trace['rate_hz']:.1g}"
