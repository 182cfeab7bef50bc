"""When a point's level will reach its limit, from its history."""

from dataclasses import dataclass
from statistics import median

import numpy as np

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.labels import Condition, Severity
from vibdoc.core.quantities import Quantity
from vibdoc.core.units import Amplitude
from vibdoc.detectors.registry import INDICATORS
from vibdoc.detectors.sizes import WATCHED
from vibdoc.diagnosis.finding import Finding
from vibdoc.diagnosis.judge import concluded
from vibdoc.plant.forecast import crossing
from vibdoc.plant.past import Past, Trace
from vibdoc.plant.records import DAY, Forecast
from vibdoc.recordings.history import BEARING_LEVEL, levels, since_recovery
from vibdoc.recordings.measurement import Signal
from vibdoc.table.thresholds import LASTING_RISE

WARNING_DAYS = 90  # a limit that is due within a quarter has to be planned for
RINGING = "high_frequency"  # the indicator that no unbalance raises


@dataclass(frozen=True)
class Outlook(Evidence):
    kind = "outlook"
    method = "curves of growth, fitted to this point's readings and averaged"

    limit: Quantity
    earliest: Quantity
    likely: Quantity
    latest: Quantity

    @classmethod
    def of(cls, forecast: Forecast) -> "Outlook":
        days = (Quantity(round(each, 1), "days") for each in (forecast.low, forecast.likely, forecast.high))
        amplitude: Amplitude = "peak-to-peak" if forecast.indicator == "displacement" else "RMS"
        return cls(Quantity(forecast.limit, forecast.unit, amplitude), *days)

    def sentences(self) -> Sentences:
        within = f"between {self.earliest} and {self.latest}"
        yield "change", f"At this trend the level reaches {self.limit} in about {self.likely}, {within}."


def warning_of(signal: Signal, forecast: Forecast | None) -> Finding | None:
    """A `watch`, where the velocity or a probe's displacement will soon reach its danger limit."""
    if not (forecast and forecast.is_of_motion and forecast.likely <= WARNING_DAYS):
        return None
    reason = f"The {forecast.indicator} is rising towards its danger limit."
    rising = Finding(Condition.ABNORMAL, Severity.NONE, reason, signal=signal, support=(Outlook.of(forecast),))
    return concluded(rising, WATCHED)


def forecast_of(point: str, now: Trace, past: Past, limits: dict[str, float]) -> Forecast | None:
    """For the first indicator in `limits` that is on its way there. Once one has arrived, there is no time left.

    Where a bearing rings, its own level comes first.
    """
    rings = _rings(now, past)
    for name, limit in sorted(limits.items(), key=lambda each: rings and each[0] != BEARING_LEVEL):
        traces = [*past.comparable(now.conditions.in_any_form() if name == "velocity" else now.conditions), now]
        own = since_recovery(traces, name)
        if not own or own[-1] is not now:
            continue
        if now.indicators[name] >= limit:
            return None
        days = np.array([(trace.time - now.time) / DAY for trace in own])
        erratic = name == BEARING_LEVEL or rings
        if found := crossing(days, np.array([trace.indicators[name] for trace in own]), limit, erratic=erratic):
            level, unit = now.indicators[name], INDICATORS[name].unit
            return Forecast(point, name, unit, now.time, level, limit, found.rate_per_day, *found[:3])
    return None


def _rings(now: Trace, past: Past) -> bool:
    """Whether its high frequencies have risen, so that a velocity which rises too is a bearing's doing."""
    normal = levels(RINGING, past.baseline_traces(now.conditions))
    return bool(normal) and now.indicators.get(RINGING, 0) >= LASTING_RISE * median(normal)
