"""A user's own limits on any trended measure, for a type of machine, a machine or a point."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

from vibdoc.core.errors import VibdocError
from vibdoc.core.labels import Condition, Heat, Label, Severity, worst
from vibdoc.core.numbers import number_and_unit, parse_number
from vibdoc.core.quantities import Quantity
from vibdoc.core.units import (
    Dimension,
    canonical_unit,
    dimension_of,
    is_unit_of_motion,
    is_unit_of_temperature,
    parse_unit,
    split_amplitude,
)
from vibdoc.detectors.registry import INDICATORS
from vibdoc.plant.points import PointKey
from vibdoc.plant.records import Sign
from vibdoc.plant.store import Store
from vibdoc.recordings.temperatures import TEMPERATURE, in_celsius

Levels = Mapping[str, float]  # by measure

FEWEST_READINGS = 6  # sound ones, for a limit from the history
_SCATTERS, _LEAST_RISES = (3, 6), (1.6, 2.5)  # of the alert and the danger limit
_LEAST_DEGREES = (10, 20)


@dataclass(frozen=True)
class Limit:
    """In the unit of the measure's trend. With a `type` it is for all such machines, and with no `point` for all."""

    measure: str
    alert: float | None
    danger: float | None
    point: str = ""
    type: str = ""

    @property
    def is_in_order(self) -> bool:
        levels = [level for level in (self.alert, self.danger) if level is not None]
        return all(0 < level < math.inf for level in levels) and levels == sorted(set(levels))

    def is_for(self, key: PointKey) -> bool:
        return not self.point or (
            key.is_at(self.point) and PointKey.of(self.point, "").direction in ("", key.direction)
        )


# With no limit of the user's own, a bearing is watched from where common greases age fast.
_HOT = Limit(TEMPERATURE, 95.0, None)
_HOT_RISE_C = 25  # or from so far above its baseline, which is more than most rooms change
_BURNING_C = 120.0  # common greases and cages are made for no more
_BROKEN_SENSOR_C = 300  # an open circuit reads its full scale


def measure_named(text: str) -> str:
    """By its name or its title, in any letter case."""
    wanted = "_".join(text.casefold().replace("×", "x").split())
    for name, indicator in INDICATORS.items():
        if wanted in (name, "_".join(indicator.title.casefold().replace("×", "x").split())):
            return name
    raise VibdocError(f"{text!r} is no trended measure. Use one of: {', '.join(INDICATORS)}.")


def level_typed(text: str, measure: str) -> float:
    """A level in the unit of the measure's trend, from a bare number or from such as "0.3 in/s pk" or "180 °F"."""
    (number, written), unit = number_and_unit(text), INDICATORS[measure].unit
    level = parse_number(number, usual=(0, 999))
    if not written or (measure == "envelope" and dimension_of(canonical_unit(written)) is Dimension.ENVELOPE):
        return level
    if measure == TEMPERATURE and is_unit_of_temperature(f"°{written.lstrip('°')}"):
        return round(in_celsius(level, written), 1)
    if not is_unit_of_motion(unit) or dimension_of(canonical_unit(written)) is not dimension_of(unit):
        raise VibdocError(f"{written[:20]!r} is no unit of this measure. Give a number{unit and f' in {unit}'}.")
    is_swing = dimension_of(unit) is Dimension.DISPLACEMENT  # which is trended from peak to peak, and all else as RMS
    amplitude = split_amplitude(written)[1] or ("peak-to-peak" if is_swing else "RMS")
    rms = Quantity(level, parse_unit(written), amplitude).as_rms().to(unit).value
    return float(f"{rms * (8**0.5 if is_swing else 1):.4g}")


def limits_of(store: Store, asset: int) -> list[Limit]:
    """Its own and its type's, the most particular first: a point's before a machine's, and its own before a type's."""
    rows = store.execute(
        "SELECT l.measure, l.alert, l.danger, l.point, l.type FROM limits l, assets a"
        " WHERE a.id = ? AND (l.asset = a.id OR (l.type != '' AND l.type = a.type COLLATE NOCASE))"
        " ORDER BY l.type != '', length(l.point) DESC, l.measure",
        (asset,),
    )
    return [Limit(*row) for row in rows]


def limits_at(limits: Sequence[Limit], key: PointKey) -> dict[str, Limit]:
    """The one that holds at a point, by measure."""
    return {limit.measure: limit for limit in reversed(limits) if limit.is_for(key)}


def keep_limit(store: Store, asset: int, limit: Limit) -> list[int]:
    """In place of an earlier one. With neither level, that is only removed. It gives the machines that it concerns."""
    if not limit.is_in_order:
        raise VibdocError("A limit is above 0, and the danger limit above the alert limit. Give them again.")
    owner = None if limit.type else asset
    query = "SELECT id, point FROM limits WHERE asset IS ? AND type = ? COLLATE NOCASE AND measure = ?"
    for number, point in store.execute(query, (owner, limit.type, limit.measure)).fetchall():
        if PointKey.of(point, "") == PointKey.of(limit.point, ""):
            store.execute("DELETE FROM limits WHERE id = ?", (number,))
    if limit.alert or limit.danger:
        store.insert("limits", vars(limit) | {"asset": owner})
    query = "SELECT id FROM assets WHERE id = ? OR (type != '' AND type = ? COLLATE NOCASE)"
    return [number for (number,) in store.execute(query, (asset, limit.type))]


def limits_for_reading(limits: Sequence[Limit], key: PointKey, *, is_sure: bool) -> dict[str, Limit]:
    """Only a temperature can be trusted where the vibration has no unit, or the sensor or the machine did not run."""
    own = {TEMPERATURE: _HOT} | limits_at(limits, key)
    return own if is_sure else {TEMPERATURE: own[TEMPERATURE]}


@dataclass(frozen=True)
class Breach:
    """A level above a limit."""

    measure: str
    level: float
    limit: float
    limit_name: str
    label: Label
    severity: Severity

    @property
    def grades_a_fault(self) -> bool:
        """Heat has causes of its own, which the fault that a reading names need not explain."""
        return self.measure != TEMPERATURE

    @property
    def suspect(self) -> Label | None:
        return None if self.label.is_alarm else Heat.OVERHEATING

    @property
    def sentence(self) -> str:
        indicator = INDICATORS[self.measure]
        now, most = (f"{each:.3g} {indicator.unit}".strip() for each in (self.level, self.limit))
        return f"{indicator.title}: {now}, above {self.limit_name} of {most}."


def breaches(levels: Levels, limits: Mapping[str, Limit], usual: Levels) -> list[Breach]:
    """The gravest of the vibration's, and the temperature's. `usual` are the levels of the point's baseline."""
    passed = sorted(_passed(levels, limits, usual), key=lambda each: (each.severity.rank, each.level / each.limit))
    return sorted({each.grades_a_fault: each for each in passed}.values(), key=lambda each: not each.grades_a_fault)


def _passed(levels: Levels, limits: Mapping[str, Limit], usual: Levels) -> Iterator[Breach]:
    for name in sorted(limits.keys() & levels.keys()):
        level, own, label = levels[name], limits[name], Heat.OVERHEATING if name == TEMPERATURE else Condition.ABNORMAL
        has_warmed = own is _HOT and level - _HOT_RISE_C > usual.get(name, 0) > 0
        if has_warmed and _BURNING_C < level < _BROKEN_SENSOR_C:
            yield Breach(name, level, _BURNING_C, "the limit for common greases", label, Severity.SEVERE)
        elif own.danger and level > own.danger:
            yield Breach(name, level, own.danger, "your danger limit", label, Severity.SEVERE)
        elif own.alert and level > own.alert and own is _HOT:
            yield Breach(name, level, own.alert, "the usual limit for a bearing", Condition.WATCH, Severity.MINOR)
        elif own.alert and level > own.alert:
            yield Breach(name, level, own.alert, "your alert limit", label, Severity.MODERATE)
        elif has_warmed:
            yield Breach(name, level, usual[name], "its baseline", Condition.WATCH, Severity.MINOR)


def with_limits(
    signs: Sequence[Sign], levels: Levels, limits: Mapping[str, Limit], usual: Levels, point: str = ""
) -> tuple[Sign, ...]:
    """A reading's signs, and what its levels add. A limit that is passed grades the fault that the reading names."""
    held = list(signs)
    for breach in breaches(levels, limits, usual):
        if breach.grades_a_fault and held and (leading := held[0]).label.is_alarm:
            severity, reason = worst(leading.severity, breach.severity), f"{leading.reason} {breach.sentence}"
            urgency = max(leading.urgency, leading.label.urgency(severity), key=lambda each: each.rank)
            action = leading.action if urgency == leading.urgency else leading.label.action(urgency)
            held[0] = replace(leading, severity=severity, urgency=urgency, reason=reason, action=action)
            continue
        urgency = breach.label.urgency(breach.severity)
        own = Sign(
            breach.label, breach.severity, point, breach.sentence, breach.label.action(urgency), suspect=breach.suspect
        )
        own = replace(own, excess=breach.level / breach.limit, urgency=urgency, measure=breach.measure)
        others = [each for each in held if each.label.is_alarm or (each.is_flagged and not own.label.is_alarm)]
        held = sorted([*others, own], key=lambda each: each.rank, reverse=True)
    return tuple(held)


def from_history(measure: str, point: str, sound: Sequence[float]) -> Limit | None:
    """Three and six standard deviations above the median of some sound levels, and at least 1.6 and 2.5 times it.

    Levels scatter by ratios, so the deviations are those of their logarithms. A temperature gets 10 and 20 °C at least.
    """
    floor = max(INDICATORS[measure].floor, 1e-12)
    if len(sound) < FEWEST_READINGS or median(sound) <= 0:
        return None
    if measure == TEMPERATURE:
        steps = (max(count * _deviation(sound), least) for count, least in zip(_SCATTERS, _LEAST_DEGREES, strict=True))
        alert, danger = (float(round(median(sound) + step)) for step in steps)
        return Limit(measure, alert, danger, point)
    usual, scatter = max(median(sound), floor), _deviation([math.log(max(each, floor)) for each in sound])
    rises = (max(math.exp(count * scatter), least) for count, least in zip(_SCATTERS, _LEAST_RISES, strict=True))
    alert, danger = (float(f"{usual * rise:.2g}") for rise in rises)
    return Limit(measure, alert, danger, point)


def _deviation(values: Sequence[float]) -> float:
    """The standard deviation, from the median distance to the median, so that a high reading does not hide itself."""
    middle = median(values)
    return 1.4826 * median(abs(each - middle) for each in values)
