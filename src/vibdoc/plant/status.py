"""The machines by urgency, as of now."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from sqlite3 import Row as Stored
from typing import Any

from vibdoc.core.labels import Condition, Label, Severity, Urgency
from vibdoc.machine.components import SEU
from vibdoc.plant import codec
from vibdoc.plant.findings.ledger import findings_in
from vibdoc.plant.records import DAY, Asset, PlantFinding, PointState, Sign, State
from vibdoc.plant.store import Store

LATE = 1.5  # times the usual interval between rounds
FAR_AHEAD = 90 * DAY  # a lone reading this far in the future is misdated, and would outrank every real one
USUAL_CRITICALITY = "B"  # where none is given
_STATES = list(State)
_WITH_NO_FAULT: dict[Label, State] = {Condition.STOPPED: State.STOPPED, Condition.NO_FAULT_SEEN: State.PARTIAL}


def assets_in(store: Store, now: datetime, only: int | None = None) -> list[Asset]:
    query = "SELECT * FROM assets WHERE id = ?1 OR ?1 IS NULL"
    rows = {row: json.loads(row["summary"] or "{}") for row in store.execute(query, (only,))}
    findings = defaultdict[str, list[PlantFinding]](list)
    for finding in findings_in(store, now, only):
        findings[finding.asset] += [finding] * finding.is_open
    waiting = dict(
        map(tuple, store.execute("SELECT asset, count(*) FROM sources WHERE context IS NULL GROUP BY asset"))
    )
    assets = []
    for row, summary in rows.items():
        unexamined = waiting.get(row["id"], int(bool(row["stale_from"])))
        points = codec.typed(tuple[PointState, ...], summary.get("points", ()))
        assets.append(_asset(store, row, summary, findings[row["name"]], points, unexamined, now))
    return sorted(assets, key=_urgency)


def _urgency(asset: Asset) -> tuple:
    finding, forecast = asset.findings[0], asset.forecast
    days = forecast.likely if forecast and forecast.is_of_motion else float("inf")
    worst = -finding.gravity, finding.urgency != Urgency.NOW
    criticality = asset.criticality or USUAL_CRITICALITY
    return _STATES.index(asset.state), worst, criticality, days, -finding.excess, asset.name.casefold()


def failure_finding(error: str) -> Sign:
    action = "Mend the file or its row, or measure again."
    return Sign(Condition.INCONCLUSIVE, Severity.UNKNOWN, "", error, action, excess=1)


def _doubt(summary: dict[str, Any], waiting: int, now: datetime) -> Sign | None:
    """Why a machine cannot be called healthy, whatever its readings were."""
    if summary.get("failures"):
        return failure_finding(summary["failures"][0])
    last, before_last = (codec.time_from(summary.get(name)) for name in ("last", "before_last"))
    if waiting:
        reason, action = "Its latest rows have not been examined yet.", "Run the batch again; it will resume."
    elif last and before_last and before_last <= now + DAY and last > now + FAR_AHEAD:
        reason, action = f"Its latest round is dated {last:%Y-%m-%d}, in the future.", "Correct its date."
    elif summary.get("repaired"):
        reason, action = "It has not been measured since its repair.", "Measure it, to confirm the repair."
    elif silent := summary.get("silent"):
        reason = f"There was no vibration at {', '.join(silent)}, while other points show that the machine ran."
        action = "Check the sensor and its cable, and measure again."
    elif not summary.get("points"):
        reason, action = "It has not been measured yet.", "Measure it."
    else:
        return None
    return Sign(Condition.INCONCLUSIVE, Severity.UNKNOWN, "", reason, action, excess=1)


def _state(leading: Sign, *, failed: bool, late: bool) -> State:
    if leading.is_flagged:
        return State.ALARM if leading.label.is_alarm else State.WATCH
    if leading.label == Condition.INCONCLUSIVE:
        return State.FAILED if failed else State.UNKNOWN
    if late:
        return State.OVERDUE
    return _WITH_NO_FAULT.get(leading.label, State.OK)


def _asset(
    store: Store,
    row: Stored,
    summary: dict[str, Any],
    standing: Sequence[PlantFinding],
    points: Sequence[PointState],
    waiting: int,
    now: datetime,
) -> Asset:
    doubt = _doubt(summary, waiting, now)
    signs = [point.findings[0] for point in points] + ([doubt] if doubt else [])
    findings = tuple(sorted(standing, key=lambda each: each.rank, reverse=True)) or (
        max(signs, key=lambda each: (each.rank, each.point)),
    )
    last = codec.time_from(summary.get("last"))
    interval = (row["interval_days"] or summary.get("interval_days", 0)) * DAY
    due = last + interval if last and not row["is_file"] else None
    overdue = due is not None and now > due + max((LATE - 1) * interval, DAY)
    machine = row["machine"] or summary.get("machine")
    unheard = "SELECT name FROM points WHERE asset = ? AND silent_after < ? ORDER BY key"
    silent = tuple(name for (name,) in store.execute(unheard, (row["id"], now.isoformat())))
    late = overdue or bool(silent) or any(point.missing for point in points)
    asset = Asset(
        name=row["name"],
        area=row["area"],
        state=_state(findings[0], failed=bool(summary.get("failures")), late=late),
        findings=findings,
        points=tuple(points),
        last_measured=last,
        due=due,
        overdue=overdue,
        failures=tuple(summary.get("failures", ())),
        waiting=waiting,
        new=any(each.new for each in standing),
        forecast=codec.forecast_from(summary.get("forecast")),
        remarks=(),
        report=summary.get("report", ""),
        machine=store.folder / machine if machine and machine != SEU else None,
        recent=tuple(summary.get("recent", ())),
        awaits_check=bool(summary.get("repaired")) and not (waiting or summary.get("failures")),
        interval_days=row["interval_days"],
        silent=silent,
        dismissals=tuple(summary.get("dismissals", ())),
        **{name: row[name] for name in ("description", "criticality", "maintenance_number", "type")},
    )
    return replace(asset, remarks=(*_remarks(asset, doubt), *summary.get("remarks", ()), *asset.dismissals))


def _remarks(asset: Asset, doubt: Sign | None) -> Iterator[str]:
    if doubt and doubt is not asset.findings[0]:
        yield f"A file could not be used: {doubt.reason}" if asset.failures else doubt.reason
    if asset.silent:
        yield f"Silent: no message has come for {', '.join(asset.silent)}. Check the sensor, and that vibdoc listens."
    if asset.overdue:
        yield f"A round was due on {asset.due:%Y-%m-%d}."
    if missing := [point.name for point in asset.points if point.missing]:
        yield f"Missing from the latest round: {', '.join(missing)}."
