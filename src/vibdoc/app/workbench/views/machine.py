"""A machine: its findings, its train, its trends, its rounds and its work."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, RedirectResponse

from vibdoc.app.workbench.addresses import machine_address, reading_address
from vibdoc.app.workbench.bench import Bench, machine_of_asset
from vibdoc.app.workbench.forms import Fields, blaming
from vibdoc.app.workbench.jobs import Progress
from vibdoc.app.workbench.pages import page
from vibdoc.app.workbench.states import point_state, spots_of_asset, spots_of_round
from vibdoc.app.workbench.train import train_of
from vibdoc.app.workbench.views.finding import FINDABLE
from vibdoc.detectors.registry import FAULTS, INDICATORS
from vibdoc.machine.components import Machine
from vibdoc.plant.records import LEVEL_UNITS, Asset, Trend
from vibdoc.recordings.temperatures import TEMPERATURE
from vibdoc.reports.charts.trends import trend_chart

router = APIRouter()
ROUNDS_AT_FIRST = 14
_HEIGHT = 230
_MOST_POINTS_IN_A_CHART = 6  # as many as have a colour of their own


@router.get("/machine")
def machine_page(bench: Bench, name: str, rounds: int = ROUNDS_AT_FIRST) -> HTMLResponse:
    asset = bench.asset(name)
    machine = machine_of_asset(asset)
    visits = bench.plant.rounds(asset.name, last=rounds + 1)
    # Not the asset's points, which leave out those that have not been measured since a repair.
    measured = {reading.point: reading for visit in visits[-rounds:] for reading in visit.readings}
    return page(
        bench,
        "machine.html",
        asset=asset,
        machine=machine,
        is_set_up=machine != Machine(),
        train=train_of(machine, spots_of_asset(asset)),
        leading=asset.leading_point,
        points=[spot.name for spot in train_of(machine, spots_of_round(measured.values())).spots],
        has_files=any(reading.source.path for reading in measured.values()),
        rounds=visits[-rounds:],
        states=[point_state(each, visit.readings) for visit in visits[-rounds:] for each in visit.readings],
        more_rounds=10 * rounds if len(visits) > rounds else None,
        orders=bench.plant.work_orders(asset.name),
        events=sorted(bench.plant.events(asset.name), key=lambda event: event.time, reverse=True),
        failures=visits[-1].failures if visits else (),
        findable=FINDABLE,
        open_findings=[(each.number, f"{each.label.heading}, {each.number}") for each in asset.open_findings],
        others=[each for each in bench.plant.findings(asset.name, closed=True) if not each.is_open],
    )


@router.get("/machine/trends")
def trends(bench: Bench, name: str, point: str = "", number: str = "") -> list[dict[str, Any]]:
    """Every indicator of one point, or else those that track a finding: that of `number`, or the leading one."""
    asset = bench.asset(name)
    found = bench.plant.trends(asset.name, point or None)
    groups = [[trend] for trend in found] if point else _overview(asset, found, number)
    groups = [group for group in groups if any(len(trend.times) > 1 for trend in group)]
    events = bench.plant.events(asset.name)
    return [replace(trend_chart(group, events), title=_title(group), height=_HEIGHT).to_json() for group in groups]


def _title(group: Sequence[Trend]) -> str:
    return f"{group[0].title}, with its forecast" if group[0].forecast else group[0].title


def _overview(asset: Asset, found: Sequence[Trend], number: str) -> list[list[Trend]]:
    leading = next((each for each in asset.open_findings if each.number == number), asset.findings[0])
    # In one order for all charts, so that a point keeps its colour.
    points = sorted(asset.points, key=lambda each: (each.name == leading.point, each.findings[0].rank), reverse=True)
    names = [point.name for point in points] + [trend.point for trend in found]  # some may await a reading
    names = list(dict.fromkeys(names))
    by_indicator = defaultdict(list)
    for trend in sorted((each for each in found if each.point in names), key=lambda each: names.index(each.point)):
        by_indicator[trend.indicator].append(trend)
    fault = leading.label if leading.label in FAULTS else leading.suspect
    tracking = [name for name, indicator in INDICATORS.items() if fault and indicator.fault == fault]
    foreseen = [[trend] for trend in found if trend.forecast and trend.forecast == asset.forecast]
    foreseen = foreseen if leading is asset.findings[0] else []
    # A forecast has a chart of its own, since it stretches the time axis.
    return foreseen + [
        [replace(trend, forecast=None) for trend in by_indicator[name][start : start + _MOST_POINTS_IN_A_CHART]]
        for name in dict.fromkeys((leading.measure, *tracking, *LEVEL_UNITS, TEMPERATURE))
        if len(by_indicator[name]) > 1 or name not in [trend.indicator for (trend,) in foreseen]
        for start in range(0, len(by_indicator[name]), _MOST_POINTS_IN_A_CHART)
    ]


@router.get("/machine/reading")
def reading_at(bench: Bench, name: str, time: datetime, point: str = "") -> RedirectResponse:
    """For a click on a trend: the point's last reading by the end of that minute, or else the worst of its round."""
    asset, until = bench.asset(name), time.replace(second=59, microsecond=999_999)
    readings = bench.plant.readings(asset.name, point or None, last=1, until=until)
    worst = max(readings, key=lambda reading: reading.findings[0].rank, default=None)
    return RedirectResponse(reading_address(worst.id) if worst else machine_address(asset.name))


@router.post("/machine/rename")
def rename_machine(bench: Bench, name: str, fields: Fields) -> dict[str, Any]:
    asset, new = bench.asset(name), fields.get("name", "")

    def work(_: Progress) -> str:
        with blaming("name"):
            bench.plant.rename(asset.name, new, merge="merge" in fields)
        return machine_address(bench.asset(new).name)

    return bench.change("Renaming the machine", work)


@router.post("/machine/delete")
def delete_machine(bench: Bench, name: str) -> dict[str, Any]:
    asset = bench.asset(name)

    def work(_: Progress) -> str:
        with bench.assistant.going_with(asset.name):
            bench.plant.forget(asset.name)
        return "/"

    return bench.change("Deleting the machine", work)
