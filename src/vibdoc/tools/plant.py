"""Tools that answer from a plant: the folder that `batch` fills."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Annotated

from langchain_core.tools import tool
from pydantic import Field

from vibdoc.core.errors import VibdocError
from vibdoc.core.evidence import Evidence, statements_on
from vibdoc.core.wording import quoted
from vibdoc.plant.plant import Plant
from vibdoc.plant.records import Asset, Round, Stage, State, Trend
from vibdoc.plant.wording import unfinished_sentence
from vibdoc.reports.charts.trends import trend_chart
from vibdoc.reports.figures import telling_trend
from vibdoc.tools.interface import ByWords, Limit, PlantFolder, Premise, Reply, said
from vibdoc.tools.plant_evidence import AssetState, Course, Outlook, RoundChange
from vibdoc.tools.points import is_at
from vibdoc.tools.query_evidence import FindingRow
from vibdoc.tools.verdict import Soundness

USUAL_SHOWN, MOST_SHOWN = 5, 20
_SOUND = (State.OK, State.PARTIAL, State.OVERDUE)
_EACH_READING = ByWords(
    {
        True: r"history|readings|measurements|what was|month by|\bin [a-z]+\W*$|earlier|normal|usual|typical|always"
        r"|highest|lowest|worst|how high|maximum|minimum|average|table|\blist|values|numbers|figures|jump"
    }
)


def _named(plant: Plant, asset: str, question: str = "") -> list[Asset]:
    """The asset, or those that a question names."""
    if asset:
        return [plant.asset(asset)]
    words = f" {' '.join(word.strip('?.,!:;“”') for word in question.casefold().split())} "
    return [each for each in plant.assets() if f" {each.name.casefold()} " in words]


def _flagged(plant: Plant) -> list[Asset]:
    return [asset for asset in plant.assets() if asset.findings[0].is_flagged]


def unfinished(plant: Plant) -> list[Evidence]:
    """A caveat, while a batch has rows left to examine."""
    waiting = plant.unfinished()
    return [Limit(unfinished_sentence(waiting))] if waiting else []


def _dismissals(plant: Plant, asset: Asset) -> list[Evidence]:
    """The last finding that a person dismissed, if that is why a machine stands as sound."""
    closed = [each for each in plant.findings(asset.name, closed=True) if each.closed]
    last = max(closed, key=lambda each: each.closed or datetime.min, default=None)
    return [FindingRow.of(last)] if last and last.stage == Stage.DISMISSED and asset.state in _SOUND else []


@tool
def describe_asset(batch: PlantFolder, asset: str, premise: Premise | None = None) -> Reply:
    """Tell how one machine of a plant stands: its finding, since when, its level and where that is heading."""
    plant = Plant(batch)
    found = plant.asset(asset)
    state = AssetState.of(found)
    direct = (
        said(Soundness(found.label, premise, found.overdue))
        if premise and found.state in (*_SOUND, State.ALARM)
        else []
    )
    rising = said(Outlook.of(found.name, found.forecast))[:1] if found.forecast else []
    return Reply(
        direct
        + statements_on(("state", "further", "level"), [state])
        + rising
        + statements_on(("finding",), _dismissals(plant, found))
        + statements_on(("remark", "action"), [state])
    )


@tool
def find_onset(batch: PlantFolder, question: str = "", asset: str = "") -> Reply:
    """Tell since when a machine of a plant has had its fault."""
    plant = Plant(batch)
    assets = _named(plant, asset, question) or _flagged(plant)[:USUAL_SHOWN] or plant.assets()[:1]
    return Reply(statements_on(("onset",), map(AssetState.of, assets)))


def _trend_meant(asset: Asset, trends: Sequence[Trend], indicator: str | None, point: str | None) -> Trend:
    """The one asked for; else that of the forecast; else the fault's own, at its point."""
    at_point = [trend for trend in trends if is_at(trend.point, point or asset.findings[0].point)]
    if not (at_point or (trends and not point)):
        raise VibdocError(f"{quoted(asset.name)} has no readings{f' at {quoted(point)}' if point else ''} to trend.")
    own = at_point or trends
    asked = [trend for trend in (own if point else (*own, *trends)) if trend.indicator == indicator]
    return asked[0] if asked else telling_trend(own, asset.label) or own[0]


@tool
def trend_asset(
    batch: PlantFolder,
    asset: str,
    indicator: str | None = None,
    point: str | None = None,
    readings: Annotated[bool, _EACH_READING] = False,
    since: date | None = None,
    until: date | None = None,
    count: int | None = None,
    days: Annotated[float, Field(ge=0, le=36_500)] | None = None,
) -> Reply:
    """Tell how a machine's level has moved over time and how fast, and plot it. `indicator` is such as `1x`.

    `since` and `until` pick a period, `count` the last readings, and `days` the last days that were measured.
    """
    plant = Plant(batch)
    found = plant.asset(asset)
    trend = _trend_meant(found, trends := plant.trends(found.name), indicator, point)
    outlook = said(Outlook.of(found.name, trend.forecast)) if trend.forecast else []
    course = statements_on(("trend", "readings") if readings else ("trend",), [Course.of(found.name, trend)])
    since = since or (trend.times[-1].date() - timedelta(days) if days else None)
    if since or until or count:
        pairs = list(zip(trend.times, trend.values, strict=True))[-(count or 0) :]
        within = {time: value for time, value in pairs if (since or date.min) <= time.date() <= (until or date.max)}
        part = Course.of(found.name, replace(trend, times=tuple(within), values=tuple(within.values())))
        course = said(part) if within else said(Limit("It has no reading in that period.")) + course
        outlook = [] if until or not within else outlook  # it is today's
    if not (indicator or trend.unit):  # a pattern's strength has no unit, so a level goes beside it
        overall = [each for each in trends if (each.point, each.indicator) == (trend.point, "velocity")]
        course += statements_on(("trend",), [Course.of(found.name, each) for each in overall])
    lacking = said(Limit("That measure is not trended here, so I give another.")) * (
        indicator not in (None, "overall", trend.indicator)
    )
    return Reply(
        lacking + outlook[:1] + course + outlook[1:], {"trend": trend_chart([trend], plant.events(found.name))}
    )


@tool
def forecast_asset(batch: PlantFolder, asset: str, velocity_mm_s: float | None = None) -> Reply:
    """Tell when a machine's level will reach its danger limit, or the given velocity, with a range."""
    plant = Plant(batch)
    found = plant.asset(asset)
    state = statements_on(("state", "action"), [AssetState.of(found)])
    if found.forecast is None:
        limit = Limit(f"{quoted(found.name)} has no steady rise towards a limit, so its remaining life cannot be told.")
        return Reply(said(limit) + state)
    outlook = Outlook.of(found.name, found.forecast, velocity_mm_s)
    return Reply(statements_on(("forecast", "rate"), [outlook]) + state[-1:])


def _then_and_now(plant: Plant, asset: str, since: date | None) -> list[Round]:
    """The first round from that day on, or else the one before the last; and the last."""
    rounds = plant.rounds(asset, last=None if since else 2)
    later = [each for each in rounds if since and each.time.date() >= since]
    return [later[0], later[-1]] if len(later) > 1 else rounds[-2:]


@tool
def list_changes(batch: PlantFolder, asset: str = "", since: date | None = None) -> Reply:
    """Tell what changed since the round before the last, or since a day, for one machine or for the whole plant."""
    plant = Plant(batch)
    assets = [plant.asset(asset)] if asset else plant.assets()
    pairs = [(each, rounds) for each in assets if len(rounds := _then_and_now(plant, each.name, since)) == 2]
    if not pairs:
        return Reply(said(Limit("There is only one round so far, so nothing can be compared.")))
    changes = [RoundChange.of(each.name, *rounds, stands=each.findings[0]) for each, rounds in pairs]
    notable = [change for change in changes if asset or change.matters]
    steady, unshown = len(changes) - len(notable), len(notable[MOST_SHOWN:])
    rest = [Limit(f"{steady} of {len(changes)} machines show no change of finding or level.")] if steady else []
    rest += [Limit(f"{unshown} more have changed.")] if unshown else []
    return Reply(said(*unfinished(plant), *notable[:MOST_SHOWN], *rest))
