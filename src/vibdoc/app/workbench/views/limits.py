"""A machine's own limits on its trended measures, and those that its history offers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from vibdoc.app.workbench.addresses import address
from vibdoc.app.workbench.bench import Bench, Workbench, machine_of_asset
from vibdoc.app.workbench.forms import Fields, FormError, blaming
from vibdoc.app.workbench.jobs import Progress
from vibdoc.app.workbench.pages import page
from vibdoc.app.workbench.states import spots_of_asset
from vibdoc.app.workbench.train import train_of
from vibdoc.detectors.registry import INDICATORS
from vibdoc.plant.limits import FEWEST_READINGS, Limit, level_typed, limits_at, measure_named
from vibdoc.plant.points import PointKey
from vibdoc.plant.records import Reading, motion_among

router = APIRouter(prefix="/limits")
_READINGS_SEARCHED = 12  # of each point, whose forms come one after another


def _standard(reading: Reading, measure: str) -> dict[str, float]:
    """The limits of a measure by the machine's set-up, if it has any."""
    return reading.limits if measure == motion_among(reading.indicators) else {}


@router.get("")
def limits_page(bench: Bench, name: str, measure: str = "") -> HTMLResponse:
    asset = bench.asset(name)
    own, recent = bench.plant.limits(asset.name), bench.plant.readings(asset.name, last=_READINGS_SEARCHED)
    trended = {name: level for reading in recent for name, level in reading.indicators.items()}
    measure = measure_named(measure or motion_among(trended))
    latest = {each.point: each for each in recent if measure in each.indicators and each.calibrated}
    offered = {each.point: each for each in _offered(bench, asset.name, measure)}
    points = [
        (
            each.point,
            each.indicators[measure],
            limits_at(own, PointKey.of(each.point, "")).get(measure),
            _standard(each, measure),
        )
        for each in sorted(latest.values(), key=lambda each: each.point)
    ]
    train = train_of(machine_of_asset(asset), spots_of_asset(asset))
    return page(
        bench,
        "limits.html",
        asset=asset,
        measure=measure,
        indicators=INDICATORS,
        trended=trended,
        limits=own,
        points=points,
        offered=offered,
        places=dict.fromkeys([each.name for each in train.housings] + [each.name for each in train.spots]),
        fewest=FEWEST_READINGS,
    )


def _offered(bench: Workbench, name: str, measure: str) -> list[Limit]:
    return [each for each in bench.plant.suggested_limits(name) if each.measure == measure]


@router.post("")
def set_limit(bench: Bench, name: str, measure: str, fields: Fields) -> dict[str, Any]:
    levels = []
    for kind in ("alert", "danger"):
        with blaming(kind):
            levels.append(level_typed(fields[kind], measure_named(measure)) if fields.get(kind) else None)
    if levels == [None, None] and "remove" not in fields:
        raise FormError({"alert": "Give an alert limit, a danger limit or both."})
    limit = Limit(measure, levels[0], levels[1], fields.get("point", ""))
    return _kept(bench, name, measure, [replace(limit, type=fields.get("type", ""))])


@router.post("/offered")
def take_offered(bench: Bench, name: str, measure: str, fields: Fields) -> dict[str, Any]:
    """Those of one point, or of all."""
    chosen = [each for each in _offered(bench, name, measure) if fields.get("point", "") in ("", each.point)]
    return _kept(bench, name, measure, chosen)


def _kept(bench: Workbench, name: str, measure: str, limits: Sequence[Limit]) -> dict[str, Any]:
    asset = bench.asset(name)

    def work(progress: Progress) -> str:
        for done, each in enumerate(limits):
            progress(done, len(limits))
            bench.plant.set_limit(
                asset.name, measure, alert=each.alert, danger=each.danger, point=each.point, for_type=bool(each.type)
            )
        return address("/limits", name=asset.name, measure=measure)

    return bench.change("Holding the readings to the limits", work)
