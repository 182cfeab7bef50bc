"""A reading: its verdict within its round, its spectra, and what the verdict rests on."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends
from fastapi.responses import HTMLResponse

from vibdoc.app.workbench.bench import Bench, Opened, machine_of_asset
from vibdoc.app.workbench.pages import fragment, page
from vibdoc.app.workbench.scope import Controls, Scope
from vibdoc.app.workbench.settings_form import typed_values
from vibdoc.app.workbench.states import spots_of_round
from vibdoc.app.workbench.train import Spot, train_of
from vibdoc.app.workbench.views.source import loss_of
from vibdoc.app.workbench.wording import for_a_page
from vibdoc.core.errors import VibdocError
from vibdoc.detectors.interface import View
from vibdoc.detectors.peaks import views_of
from vibdoc.diagnosis.context import ShaftSpeed
from vibdoc.diagnosis.diagnose import evidence_at
from vibdoc.plant.records import EventKind, PlantFinding, Reading, Stage
from vibdoc.plant.rounds import ROUND_SPAN
from vibdoc.reports.cards import cards_by_id
from vibdoc.reports.charts.signals import Display, signal_chart
from vibdoc.reports.figures import run_up
from vibdoc.reports.summaries import gaps_of

router = APIRouter(prefix="/readings/{reading_id}")


@router.get("")
def reading_page(bench: Bench, reading_id: int) -> HTMLResponse:
    reading = bench.reading(reading_id)
    visit, asset = bench.plant.round_of(reading.source), bench.asset(reading.source.asset)
    machine = machine_of_asset(asset)
    repairs = (each for each in bench.plant.events(asset.name) if each.kind == EventKind.REPAIR)
    return page(
        bench,
        "reading.html",
        reading=reading,
        source=reading.source,
        round=visit,
        asset=asset,
        train=train_of(machine, spots_of_round(visit.readings)),
        repair=next((each for each in repairs if each.time > reading.time), None),
        is_earlier=(asset.last_measured or reading.time) > max(each.time for each in visit.readings),
        gaps=gaps_of(reading.not_checked),
        neighbours=bench.plant.neighbours(reading),
        values=typed_values(reading.source.settings),
        loss=loss_of(bench, reading.source),
        called=[each for each in bench.plant.findings(asset.name, closed=True) if _is_overruled(each, reading)],
    )


def _is_overruled(finding: PlantFinding, reading: Reading) -> bool:
    """Whether a person has had the last word on what the reading's round showed."""
    if finding.since is None or finding.last_shown is None:
        return False
    is_called = finding.stage == Stage.DISMISSED or bool(finding.own_view)
    return is_called and finding.since - ROUND_SPAN <= reading.time <= finding.last_shown + ROUND_SPAN


def _lack(opened: Opened, what: str) -> str:
    return for_a_page(opened.lack) or f"This reading has no {what}."


@router.get("/spectrum")
def spectrum(bench: Bench, reading_id: int, controls: Annotated[Controls, Depends()]) -> dict[str, Any]:
    opened = bench.opened(bench.reading(reading_id))
    scope = Scope(bench, opened, controls)
    return {
        "view": scope.view,
        "views": scope.views,
        "motion": "Displacement" if scope.point and scope.point.is_probe else "Velocity",
        "can_demodulate": bool(scope.point and scope.point.has_waveform),
        "per_hz": scope.per_hz,
        "chart": scope.chart and scope.chart.to_json(),
        "lack": _lack(opened, f"{scope.view} spectrum"),
        "cursor": f"{scope.cursor_hz:.5g} Hz" if scope.cursor_hz else "",
        "cursors": scope.cursors(),
        "peaks": fragment("peaks.html", scope=scope),
    }


@router.get("/waveform")
def waveform(bench: Bench, reading_id: int, from_s: float = 0, to_s: float = 0) -> dict[str, Any]:
    opened = bench.opened(bench.reading(reading_id))
    if not (opened.result and opened.result.point and View.WAVEFORM in views_of(opened.result.point)):
        return {"chart": None, "lack": _lack(opened, "waveform that could be analysed")}
    display = Display(span=(from_s, to_s) if to_s > from_s else None)
    return {"chart": signal_chart(opened.result.point, View.WAVEFORM, display).to_json()}


@router.get("/settings")
def settings_in_force(bench: Bench, reading_id: int) -> dict[str, Any]:
    """As the examination used them, whether they came from the form, the chat, the file or the machine."""
    opened = bench.opened(bench.reading(reading_id))
    if (result := opened.result) is None:
        raise VibdocError(_lack(opened, "file"))
    source, speed = opened.reading.source, {"speed": ShaftSpeed.of(result.analysed)} if result.analysed else {}
    html = fragment("how_read.html", signals=[result.signal], point=result.analysed, source=source, **speed)
    return {"html": html}


@router.get("/evidence")
def evidence(bench: Bench, reading_id: int, fault: str = "") -> dict[str, Any]:
    """What the findings at this point rest on, or only that of one `fault`, then all else that was measured there."""
    opened = bench.opened(bench.reading(reading_id))
    result = opened.result
    findings = result.findings if result else []
    findings = [each for each in findings if fault in (each.label, each.suspect)][:1] or findings
    support = {each.id: each for finding in findings for each in finding.support}
    others = {each.id: each for each in evidence_at(result) if each.id not in support} if result else {}
    html = fragment("evidence.html", support=support.values(), others=others.values(), lack=_lack(opened, "evidence"))
    every = [*(support | others).values()]
    return {"html": html, "cards": cards_by_id(every), "charts": [chart.to_json()] if (chart := run_up(every)) else []}


@router.get("/attribution")
def attribution(bench: Bench, reading_id: int) -> dict[str, Any]:
    """Each sensor's share in the networks' opinion, on the machine's drawing."""
    reading = bench.reading(reading_id)
    case, visit = bench.opened(reading).case, bench.plant.round_of(reading.source)
    explained = case.own_attribution(case.examination.findings[0]) if case else None
    if explained is None:
        return {"html": fragment("attribution.html", explained=None)}

    def with_share(spot: Spot, opened: Opened) -> Spot:
        share = explained.sensors.get(opened.result.signal) if opened.result else None
        return replace(spot, share=share, text="not read" if share is None else f"{share:.0%}")

    spots = map(with_share, spots_of_round(visit.readings), (Opened(each, case) for each in visit.readings))
    train = train_of(machine_of_asset(bench.asset(reading.source.asset)), spots)
    html = fragment("attribution.html", explained=explained.evidence, train=train, current=reading.point)
    return {"html": html, "cards": cards_by_id([explained.evidence])}
