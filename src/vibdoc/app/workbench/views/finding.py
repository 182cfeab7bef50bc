"""A finding: its history, the analyst's calls on it, its work, and its repairs with before and after."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

import numpy as np
from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from vibdoc.app.workbench.addresses import finding_address, machine_address
from vibdoc.app.workbench.bench import Bench, NotThereError, Workbench
from vibdoc.app.workbench.forms import Fields, FormError, Table, blaming
from vibdoc.app.workbench.jobs import Progress
from vibdoc.app.workbench.pages import page
from vibdoc.app.workbench.settings_form import time_typed
from vibdoc.core.dates import parse_coming_date
from vibdoc.core.labels import Condition
from vibdoc.detectors.registry import FAULTS
from vibdoc.plant.events import label_found
from vibdoc.plant.findings.subjects import is_of_a_bearing
from vibdoc.plant.records import LEVEL_UNITS, Event, EventKind, PlantFinding
from vibdoc.recordings.profile import ENVELOPE_ORDERS, VELOCITY_ORDERS, Profile, centres
from vibdoc.reports.charts.chart import Axis, Chart, Role, Trace

router = APIRouter()
FINDABLE = [label.heading for label in FAULTS]
_ORDERS_SHOWN = (0.0, 16.0)


def _finding(bench: Workbench, name: str, number: str) -> PlantFinding:
    for finding in bench.plant.findings(bench.asset(name).name, closed=True):
        if finding.number == number:
            return finding
    raise NotThereError("The machine has no such finding. Its readings or its call may have been deleted.")


@router.get("/finding")
def finding_page(bench: Bench, name: str, number: str) -> HTMLResponse:
    finding = _finding(bench, name, number)
    order = next((each for each in bench.plant.work_orders(finding.asset) if each.number == number), None)
    return page(bench, "finding.html", finding=finding, order=order, findable=FINDABLE, level_units=LEVEL_UNITS)


@router.get("/finding/repair")
def before_and_after(bench: Bench, name: str, number: str) -> list[dict[str, Any]]:
    """The spectra at its point before its last repair, after it, and when the machine was sound."""
    finding = _finding(bench, name, number)
    ids = finding.repairs[-1].readings if finding.repairs else ()
    readings = dict(zip(("Before", "After"), map(bench.reading, ids), strict=False))
    profiles = {title: reading.profile for title, reading in readings.items()}
    profiles["When sound"] = bench.plant.baseline(readings["Before"]) if readings else None
    drawn = {title: profile for title, profile in profiles.items() if profile}
    charts = [_spectra("Velocity", Axis("Velocity", "mm/s RMS"), drawn, "velocity", VELOCITY_ORDERS)]
    if is_of_a_bearing(finding.label):
        charts.append(_spectra("Envelope", Axis("Modulation depth"), drawn, "envelope", ENVELOPE_ORDERS))
    return [chart.to_json() for chart in charts if chart.traces]


def _spectra(title: str, height: Axis, profiles: dict[str, Profile], kind: str, edges: np.ndarray) -> Chart:
    spectra = {name: getattr(each, kind) for name, each in profiles.items() if each.calibrated or kind == "envelope"}
    traces = [
        Trace(name, centres(edges), np.nan_to_num(values), Role.READINGS)
        for name, values in spectra.items()
        if np.isfinite(values).any()
    ]
    return Chart(f"{title}, before and after", Axis("Order", "×", span=_ORDERS_SHOWN), height, traces)


def _due(fields: Table, now: datetime) -> datetime | None:
    with blaming("due"):
        return parse_coming_date(fields["due"], now) if fields.get("due") else None


def _number_in(fields: Table) -> str:
    """That of the finding which a form means, unless it means all."""
    return "" if fields.get("finding") == "all" else fields.get("finding", "")


def event_of_form(bench: Workbench, name: str, fields: Table) -> Callable[[], Event]:
    """What records a form's event, once the form is checked. A button may say `decide`: confirm or dismiss."""
    asset, text, number = bench.asset(name), fields.get("text", ""), _number_in(fields)
    kind = EventKind(fields.get("kind", EventKind.CALL))
    details: dict[str, Any] = {key: fields.get(key, "") for key in ("by", "point", "severity", "order")}
    with blaming("found"):
        typed = fields.get("found", "")
        found = typed and label_found(typed)
    if fields.get("decide") == "confirm":
        finding = _finding(bench, name, number)
        found = found or finding.fault or finding.label
    if kind == EventKind.BASELINE or fields.get("decide") == "dismiss":
        found, details["severity"] = Condition.HEALTHY if kind == EventKind.CALL else "", ""
    else:
        details["due"] = _due(fields, bench.plant.now())
    if kind == EventKind.COMMENT and not text:
        raise FormError({"text": "Write the comment."})
    says_what = found or details["point"] or fields.get("finding")
    if kind == EventKind.REPAIR and len(asset.open_findings) > 1 and not says_what:
        raise FormError({"finding": "Choose the finding that was mended."})
    if kind == EventKind.ADD and not found:
        raise FormError({"found": "Name the fault, or a cause of your own."})
    if kind == EventKind.CALL and not (found or details["severity"] or details.get("due")):
        raise FormError({"found": "Give another fault, a severity or a date; or confirm or dismiss it."})
    time = time_typed(fields)
    return lambda: bench.plant.record(asset.name, kind, text, time=time, found=found, finding=number, **details)


@router.post("/machine/events")
def record_event(bench: Bench, name: str, fields: Fields) -> dict[str, Any]:
    record, number = event_of_form(bench, name, fields), _number_in(fields)

    def work(_: Progress) -> str:
        event = record()
        anchor = {EventKind.ACKNOWLEDGE: "", EventKind.ADD: "#work"}.get(event.kind, "#events")
        return finding_address(event.asset, number) if number else machine_address(event.asset) + anchor

    return bench.change("Recording the event", work)


@router.post("/machine/events/delete")
def delete_event(bench: Bench, name: str, event: int, number: str = "") -> dict[str, Any]:
    def work(_: Progress) -> str:
        bench.plant.forget(name, event=event)
        is_there = any(each.number == number for each in bench.plant.findings(closed=True)) if number else False
        return finding_address(name, number) if is_there else f"{machine_address(name)}#events"

    return bench.change("Taking it back", work)
