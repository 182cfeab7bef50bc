"""The plant as JSON and CSV, for other programs."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from vibdoc.plant import codec
from vibdoc.plant.plant import Plant
from vibdoc.plant.records import Asset, Event, EventKind, Forecast, PlantFinding, Reading, Sign, WorkOrder
from vibdoc.plant.spreadsheet import Table, write_csv
from vibdoc.plant.wording import can_run_until
from vibdoc.plant.work import confirmed_readings
from vibdoc.recordings.settings import MANIFEST_SETTINGS

_FINDING_COLUMNS = ("fault_label", "severity", "point", "since", "component", "suspect", "further_findings")
_STATUS_COLUMNS = (
    *("asset", "area", "state", *_FINDING_COLUMNS, "maintenance_action", "last_measured"),
    *("days_to_limit_low", "days_to_limit_likely", "days_to_limit_high", "new", "overdue", "remarks"),
    *("number", "due", "late", "stage"),
)
_READING_COLUMNS = (
    *("asset", "time", "row", *(name for name in _FINDING_COLUMNS if name != "since")),
    *("rpm", "velocity_mm_s", "acceleration_g", "file", "checksum", "echo"),
)
_TRAINING_COLUMNS = ("file", "label", "part", "asset", "point", "time")
_LIST_COLUMNS = ("asset", "description", "area", "criticality", "maintenance_number", "type")


def _time(time: datetime | None) -> str | None:
    return time.isoformat() if time else None


def finding_json(sign: Sign) -> dict[str, Any]:
    """With its number, its date and its stage, where it is a finding and not only a reading's sign."""
    shown = {
        "fault_label": str(sign.label),
        "severity": str(sign.severity),
        "point": sign.point,
        "since": _time(sign.since),
        "component": sign.component,
        "suspect": sign.suspect and str(sign.suspect),
        "reason": sign.reason,
        "maintenance_action": sign.action,
        "urgency": str(sign.urgency),
    }
    if not isinstance(sign, PlantFinding):
        return shown
    return shown | {"number": sign.number, "due": _time(sign.due), "late": sign.late, "stage": str(sign.stage)}


def whole_finding_json(finding: PlantFinding) -> dict[str, Any]:
    """With its history and its repairs."""
    whole = json.loads(codec.dumps(finding))
    for step in whole["history"]:
        step["fault_label"] = step.pop("label")
    more = ("closed", "new", "order", "heard_at", "last_shown", "own_view", "tested", "repairs", "history")
    named = {"number": finding.number, "asset": finding.asset, **finding_json(finding), "priority": finding.priority}
    return named | {name: whole[name] for name in more}


def _days_to_limit(forecast: Forecast | None, last: datetime | None) -> dict[str, Any] | None:
    if not (forecast and last):
        return None
    passed = (last - forecast.start).total_seconds() / 86_400
    return {name: round(max(getattr(forecast, name) - passed, 0), 2) for name in ("low", "likely", "high")}


def status_json(asset: Asset, until: datetime | None = None) -> dict[str, Any]:
    forecast = asset.forecast
    return {
        "asset": asset.name,
        "area": asset.area,
        "state": str(asset.state),
        **dict.fromkeys(("number", "due", "late", "stage")),
        **finding_json(asset.findings[0]),
        "maintenance_action": asset.action,
        "last_measured": _time(asset.last_measured),
        "further_findings": [finding_json(finding) for finding in asset.findings[1:]],
        "days_to_limit": _days_to_limit(forecast, asset.last_measured),
        "trend": forecast
        and {
            name: getattr(forecast, name) for name in ("point", "indicator", "unit", "level", "limit", "rate_per_day")
        },
        "new": asset.new,
        "overdue": asset.overdue,
        "failures": list(asset.failures),
        "waiting": asset.waiting,
        "remarks": list(asset.remarks),
        "silent": list(asset.silent),
        **{name: getattr(asset, name) for name in ("description", "criticality", "maintenance_number", "type")},
    } | ({"lasts": can_run_until(asset, until).lasts} if until else {})


def reading_json(reading: Reading) -> dict[str, Any]:
    return {
        "row": reading.source.id,
        "asset": reading.source.asset,
        "time": _time(reading.time),
        **finding_json(reading.findings[0]),
        "further_findings": [finding_json(finding) for finding in reading.findings[1:]],
        "echo": reading.findings[0].echo,
        "rpm": reading.rpm,
        "velocity_mm_s": reading.levels.get("velocity"),
        "acceleration_g": reading.levels.get("acceleration"),
        "temperature_c": reading.indicators.get("temperature"),
        "in_baseline": reading.in_baseline,
        "file": reading.source.file,
        "checksum": reading.source.checksum,
    }


def record_json(record: WorkOrder | Event) -> dict[str, Any]:
    values = {"fault_label" if name == "label" else name: value for name, value in vars(record).items()}
    return {name: _time(v) if isinstance(v := values[name], datetime) else v for name in _columns(type(record))}


def is_export(path: Path) -> bool:
    """Whether a file begins as an export does, so that a new one may replace it."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        start = file.read(4096)
    names = re.findall(r'(?m)^  "(\w+)":', start) if start.startswith("[") else start.partition("\n")[0].split(",")
    tables = (_columns(WorkOrder), _columns(Event), _STATUS_COLUMNS, _READING_COLUMNS, _TRAINING_COLUMNS, _LIST_COLUMNS)
    return start.strip() in ("", "[]") or any(set(columns[:6]) <= set(names) for columns in tables)


def work_orders_csv(orders: Iterable[WorkOrder]) -> str:
    text = io.StringIO()
    write_csv(text, map(record_json, orders), _columns(WorkOrder))
    return text.getvalue()


def _columns(record: type) -> list[str]:
    names = (each.name for each in fields(record) if each.name not in ("about", "knew"))
    return ["fault_label" if name == "label" else name for name in names]


def _training_rows(plant: Plant) -> Iterator[dict[str, Any]]:
    """A manifest for `train`. A `part` lasts from one repair to the next, so that a split can keep it on one side."""
    for asset, events in groupby(sorted(plant.events(), key=lambda event: event.asset), key=lambda event: event.asset):
        readings, fitted = plant.readings(asset), datetime.min
        for event in events:
            for reading in confirmed_readings(event, readings, fitted):
                part = f"{asset} {reading.point}" + (f" from {fitted:%Y-%m-%d}" if fitted > datetime.min else "")
                own = {"file": str(reading.source.path), "label": str(event.found), "part": part, "asset": asset}
                several = len(plant.readings_of(reading.source.id)) > 1
                channel = {"channel": reading.channel} if several else {}
                settings = {
                    name: ",".join(map(str, v)) if isinstance(v, tuple) else v
                    for name, v in reading.source.settings.to_json().items()
                }
                yield settings | own | {"point": reading.point, "time": _time(reading.time)} | channel
            fitted = event.time if event.kind == EventKind.REPAIR else fitted


def table(plant: Plant, what: str) -> tuple[Sequence[str], Table]:
    """The columns and the rows of an export."""
    if what == "orders":
        return _columns(WorkOrder), map(record_json, plant.work_orders())
    if what == "events":
        return _columns(Event), map(record_json, plant.events())
    if what == "assets":
        from vibdoc.plant.lists.importing import list_table

        return list_table(plant)
    if what == "status":
        return _STATUS_COLUMNS, map(status_json, plant.assets())
    if what == "readings":
        return _READING_COLUMNS, (reading_json(each) for asset in plant.assets() for each in plant.readings(asset.name))
    rows = list(_training_rows(plant))
    settings = [name for name in MANIFEST_SETTINGS if any(name in row for row in rows)]
    return [*_TRAINING_COLUMNS, *settings], rows
