"""The plant: every machine, with what needs attention first."""

import math
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends
from fastapi.responses import HTMLResponse

from vibdoc.app.workbench.addresses import address
from vibdoc.app.workbench.bench import Bench
from vibdoc.app.workbench.jobs import Progress
from vibdoc.app.workbench.pages import page
from vibdoc.machine.places import place_named
from vibdoc.plant.records import Asset, State
from vibdoc.plant.store import SET_ASIDE

router = APIRouter()
ROWS_AT_FIRST = 100


@dataclass(frozen=True)
class Tile:
    title: str
    state: str
    holds: Callable[[Asset], bool]


@dataclass(frozen=True)
class Order:
    title: str
    key: Callable[[Asset], Any]


def top_velocity(asset: Asset) -> float | None:
    return max((point.velocity_mm_s for point in asset.points if point.velocity_mm_s is not None), default=None)


def top_displacement(asset: Asset) -> float | None:
    return max(filter(None, (point.displacement_um for point in asset.points)), default=None)


def _as_people_sort(asset: Asset) -> list[str]:
    """P-9 comes before P-10."""
    return [part.zfill(12) if part.isdecimal() else part for part in re.split(r"(\d+)", asset.name.casefold())]


def _day_at_limit(asset: Asset) -> datetime:
    return asset.forecast.date(asset.forecast.likely) if asset.forecast else datetime.max


TILES = {
    "alarm": Tile("On alarm", "severe", lambda asset: asset.state == State.ALARM),
    "watch": Tile("To watch", "watch", lambda asset: asset.state == State.WATCH),
    "new": Tile("New", "new", lambda asset: asset.new),
    "overdue": Tile("Overdue", "overdue", lambda asset: asset.overdue or asset.state == State.OVERDUE),
    "unclear": Tile("Unclear", "failed", lambda asset: bool(asset.failures) or asset.state == State.UNKNOWN),
    "healthy": Tile("No fault", "healthy", lambda asset: asset.state in (State.OK, State.PARTIAL)),
}
ORDERS = {
    "urgency": Order("Most urgent first", lambda asset: 0),  # as the plant gives them
    "limit": Order("Nearest its limit first", _day_at_limit),
    "velocity": Order("Highest velocity first", lambda asset: -(top_velocity(asset) or -math.inf)),
    "measured": Order("Longest unmeasured first", lambda asset: asset.last_measured or datetime.min),
    "name": Order("By name", _as_people_sort),
}


@dataclass(frozen=True)
class Query:
    q: str = ""
    area: str = ""
    show: str = ""
    sort: str = "urgency"

    def address(self, **changed: object) -> str:
        return address("/", **asdict(self) | changed)

    def matches(self, asset: Asset) -> bool:
        """Every word of the search, in any order."""
        text = _searched(asset)
        return all(word in text for word in self.q.casefold().split())

    def shows(self, asset: Asset) -> bool:
        return self.show not in TILES or TILES[self.show].holds(asset)


def _searched(asset: Asset) -> str:
    findings = (
        f"{each.label.heading} {each.suspect.heading if each.suspect else ''} {each.severity} {each.component}"
        for each in asset.findings
    )
    numbers = (f"{each.number} {each.order} {each.stage} {'late' * each.late}" for each in asset.open_findings)
    states = (tile.title for tile in TILES.values() if tile.holds(asset))
    points = (f"{each.name} {place_named(each.name).housing}" for each in asset.points)
    names = (asset.name, re.sub(r"\W", "", asset.name), asset.area, asset.description, asset.maintenance_number)
    return " ".join((*names, *findings, *numbers, *states, *points)).casefold()


@router.get("/")
def plant_page(bench: Bench, query: Annotated[Query, Depends()], whole: bool = False) -> HTMLResponse:
    assets = bench.plant.assets()
    found = [each for each in assets if query.area in ("", each.area) and (not query.q or query.matches(each))]
    matching = sorted(filter(query.shows, found), key=ORDERS.get(query.sort, ORDERS["urgency"]).key)
    return page(
        bench,
        "plant.html",
        plant_name=bench.name,
        today=bench.plant.now(),
        query=query,
        assets=matching if whole else matching[:ROWS_AT_FIRST],
        matching=len(matching),
        total=len(assets),
        tiles={key: (tile, sum(map(tile.holds, found))) for key, tile in TILES.items()},
        orders=ORDERS,
        areas=sorted({asset.area for asset in assets if asset.area}),
        unfinished=bench.plant.unfinished(),
        set_aside=sum(1 for _ in (bench.plant.folder / SET_ASIDE).glob("*")),
        top_velocity=top_velocity,
        top_displacement=top_displacement,
    )


@router.get("/removed")
def removed_page(bench: Bench) -> HTMLResponse:
    return page(bench, "removed.html", removals=bench.plant.removals())


@router.post("/removed/{number}")
def bring_back(bench: Bench, number: int) -> dict[str, Any]:
    def work(_: Progress) -> str:
        bench.plant.undo(number)
        return "/"

    return bench.change("Bringing it back", work)
