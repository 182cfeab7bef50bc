"""What only several readings can show: a rise that lasts, a level that races, and combs that come by chance."""

import math
from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise
from statistics import fmean, median, pstdev
from typing import NamedTuple

from vibdoc.dsp.combs import BALL, CAGE, INNER, OUTER, UNLOCATED
from vibdoc.recordings.history import BEARING_LEVEL, Earlier, Readings, has_recovered, levels, since_recovery
from vibdoc.recordings.measurement import Signal
from vibdoc.recordings.temperatures import TEMPERATURE
from vibdoc.table import thresholds as at
from vibdoc.table.point import Point

SPEED_EXPONENT = 3  # an unbalance's velocity grows with the cube of the speed, and nothing sound grows faster
_LOOKED_BACK = 16  # readings


class Rise(NamedTuple):
    """An indicator has been this many `times` its baseline over some readings, and is `now` that many."""

    times: float
    readings: int
    is_significant: bool
    now: float | None  # None where its baseline had none


def _with_and_after(name: str, readings: Readings) -> tuple[list[Earlier], list[Earlier]]:
    """The baseline's readings of an indicator, and those that followed the first of them."""
    normal = [each for each in readings.baseline if name in each.indicators]
    latest = readings.latest[-_LOOKED_BACK:] if normal else ()
    return normal, since_recovery([each for each in latest if each.time > normal[0].time], name)


def _scatter(values: Sequence[float]) -> float:
    """In log units, from the steps between readings, which a slow trend hardly widens."""
    squares = [math.log(after / before) ** 2 / 2 for before, after in pairwise(values)]
    weight = len(squares) + at.USUAL_SCATTER_WEIGHT
    return math.sqrt((sum(squares) + at.USUAL_SCATTER_WEIGHT * at.USUAL_SCATTER**2) / weight)


def level_rise(name: str, now: float, rpm: float | None, readings: Readings, floor: float) -> Rise | None:
    """How far a level has stayed above its baseline, beyond its own scatter. With an `rpm`, speed is allowed for."""
    if now < at.LASTING_RISE * min(levels(name, readings.baseline), default=math.inf):
        return None
    (normal, later), floor = _with_and_after(name, readings), max(floor, 1e-12)
    usual = max(median(each.indicators[name] for each in normal), floor)
    usual_rpm = median(each.rpm or math.inf for each in normal) if rpm else math.inf
    last = [*((each.indicators[name], each.rpm) for each in later), (now, rpm)][-at.ALARM_READINGS :]
    rises = [level / usual / max((speed or 0) / usual_rpm, 1) ** SPEED_EXPONENT for level, speed in last]
    calm = [normal[0], *(each for each in later[: 1 - at.WATCH_READINGS] if not each.is_flagged)]
    chance = math.exp(at.SCATTERS * _scatter([max(each.indicators[name], floor) for each in calm]))
    for count, least in ((at.ALARM_READINGS, at.SIGNIFICANT_RISE), (at.WATCH_READINGS, at.LASTING_RISE)):
        if len(rises) >= count and min(rises[-count:]) >= max(least, chance):
            return Rise(min(rises[-count:]), count, least == at.SIGNIFICANT_RISE, now / usual)
    return None


def depth_rise(name: str, now: float, readings: Readings, floor: float) -> Rise | None:
    """How far a comb has stayed above its baseline. A faint one comes and goes, so the readings' mean counts."""
    if now < at.DEPTH_ERROR:
        return None
    normal, later = _with_and_after(name, readings)
    depths = [*(each.indicators[name] for each in later), now][-at.ALARM_READINGS :]
    sound = [each.indicators[name] for each in normal if later and each.time < later[-1].time]
    if not sound or has_recovered(later[-1], name, now):
        return None
    # The strongest comb at any rate is mostly noise. So is a faint one, until a few readings show the point's noise.
    in_doubt = name == UNLOCATED or len(sound) < at.ALARM_READINGS
    by_chance = median(each.indicators.get(UNLOCATED, 0) for each in normal)
    faintest = max(at.SIGNIFICANT_RISE * floor if in_doubt else at.FAINTEST_DEPTH, by_chance)
    usual = median(sound)
    error = max(at.DEPTH_ERROR, at.DEPTH_ERROR_SHARE * usual, pstdev(sound))
    for count in (at.ALARM_READINGS, at.WATCH_READINGS):
        last = depths[-count:]
        seen = [depth > usual + error for depth in last]
        if len(last) < count or not seen[-1] or sum(seen) < at.WATCH_READINGS:
            continue
        if fmean(last) >= max(faintest, usual + at.SCATTERS * error * math.sqrt(1 / count + 1 / len(sound))):
            is_significant = count == at.ALARM_READINGS and min(last) >= at.SIGNIFICANT_RISE * max(usual, floor)
            times_now = now / usual if usual >= at.DEPTH_ERROR else None
            return Rise(fmean(last) / max(usual, at.DEPTH_ERROR), count, is_significant, times_now)
    return None


def _bearing_rise(point: Point) -> float | None:
    normal = levels(BEARING_LEVEL, point.signal.history.alike.baseline) if point.signal.history else None
    return point.acceleration_g / median(normal) if normal else None


def pace_of(point: Point) -> float:
    """How far a high level has risen, for two readings, over the lowest alarm of the last days. 0 if it is not high."""
    history = point.signal.history
    if history is None or (_bearing_rise(point) or 0) < at.SIGNIFICANT_RISE:
        return 0.0
    recent = [each for each in history.alike.latest if history.time - each.time <= timedelta(days=at.RACING_DAYS)]
    alarms = levels(BEARING_LEVEL, [each for each in recent[:-1] if each.label.is_alarm])
    return min([*levels(BEARING_LEVEL, recent[-1:]), point.acceleration_g]) / min(alarms, default=math.inf)


def warming_of(signal: Signal) -> float | None:
    """Its degrees above the baseline, if it is hot: against its last sound reading too, since seasons change."""
    if signal.history is None or (now := signal.recording.temperature_c) is None:
        return None
    baseline, latest = signal.history.in_any_form
    normal, calm = levels(TEMPERATURE, baseline), levels(TEMPERATURE, [each for each in latest if not each.is_flagged])
    is_hot = bool(normal) and now - max([median(normal), *calm[-1:]]) >= at.WARMING_C
    return now - median(normal) if is_hot else None


def may_be_chance(point: Point, part: str, depth: float) -> bool:
    """Whether the level is steady, and a comb like those that pistons, lobes or drives have thrown up here before."""
    history, rise = point.signal.history, _bearing_rise(point)
    if history is None or rise is None or rise >= at.LOAD_RISE:
        return False
    # Its own family counts only in the baseline: later, that may be the defect beginning.
    calm = [each for each in history.at_any_speed.latest if not each.is_flagged]
    others = [depth for other in (OUTER, INNER, BALL, CAGE) if other != part for depth in levels(other, calm)]
    return depth <= at.BEYOND_CHANCE * max([*levels(part, history.at_any_speed.baseline), *others], default=0)
