"""A point's indicators over time."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from statistics import median

from vibdoc.core.labels import Condition
from vibdoc.detectors.registry import INDICATORS
from vibdoc.plant.past import LIKE_RATE, Trace
from vibdoc.plant.records import LEVEL_UNITS, Forecast, Trend


def _widest_of_each_round(traces: Sequence[Trace]) -> list[Trace]:
    """A narrow spectrum beside a wide one holds only a part of the same level."""
    widest: dict[datetime, float] = {}
    for trace in traces:
        widest[trace.round] = max(widest.get(trace.round, 0), trace.fmax_hz, trace.rate_hz / 2)
    return [trace for trace in traces if not 0 < LIKE_RATE * trace.fmax_hz < widest[trace.round]]


def trends_of(
    point: str,
    traces: Sequence[Trace],
    baseline: Sequence[Trace],
    limits: Mapping[str, float],
    forecast: Forecast | None,
) -> list[Trend]:
    """The overall levels come first. Readings with a unit and readings without are never drawn as one line."""
    usable = [trace for trace in traces if trace.usable]
    usable = [trace for trace in usable if trace.calibrated == usable[-1].calibrated]
    stops = tuple(trace.time for trace in traces if trace.label == Condition.STOPPED)
    trends = []
    for name in dict.fromkeys((*LEVEL_UNITS, *INDICATORS)):
        if not (own := [trace for trace in usable if name in trace.indicators]):
            continue
        own = _widest_of_each_round(own)
        sound = _widest_of_each_round([trace for trace in baseline if name in trace.indicators])
        normal = [trace.indicators[name] for trace in sound]
        own_forecast = forecast if forecast and forecast.indicator == name else None
        own_limits = limits if name == own[-1].motion else {"danger": own_forecast.limit} if own_forecast else {}
        trends.append(
            Trend(
                point=point,
                indicator=name,
                title=INDICATORS[name].title,
                unit=own[-1].unit_of(name),
                times=tuple(trace.time for trace in own),
                values=tuple(trace.indicators[name] for trace in own),
                stops=stops,
                baseline=median(normal) if normal else None,
                alert=own_limits.get("alert"),
                danger=own_limits.get("danger"),
                forecast=own_forecast,
            )
        )
    return trends
