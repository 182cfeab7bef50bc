"""Which readings make a point's baseline, and when it has to start anew."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from vibdoc.plant.past import BASELINE_READINGS, Past, Trace
from vibdoc.plant.records import LEVEL_UNITS
from vibdoc.recordings.history import BEARING_LEVEL, levels
from vibdoc.recordings.temperatures import TEMPERATURE
from vibdoc.table.thresholds import HARMLESS_MM_S, LASTING_RISE, ON_STANDBY, TOO_QUIET

SETTLED_READINGS = 3  # that show a new normal
SETTLED_SPREAD = 1.3  # the largest of them over the smallest
QUIETER = 0.5  # of the baseline's level: a baseline this far above the machine would hide a fault
CLIMB_READINGS, CLIMB = 4, 1.5  # readings that rise in turn, as 1 in 24 do by chance, and by this much in all
_OVERALL = ("velocity", BEARING_LEVEL)


def bearing_levels(traces: Sequence[Trace]) -> list[float]:
    return levels(BEARING_LEVEL, traces)


def usual_levels(trace: Trace, past: Past) -> dict[str, float]:
    """The baseline's overall levels, to which this reading's compare."""
    own, any_form = past.baseline_traces(trace.conditions), past.baseline_traces(trace.conditions.in_any_form())
    usual = {name: levels(name, any_form if name == "velocity" else own) for name in LEVEL_UNITS}
    usual[TEMPERATURE] = levels(TEMPERATURE, any_form)
    return {name: float(f"{median(each):.4g}") for name, each in usual.items() if each}


def _shares(trace: Trace, baseline: Sequence[Trace]) -> list[float]:
    """Its overall levels over the baseline's."""
    shared = (name for name in LEVEL_UNITS if name in trace.indicators)
    return [trace.indicators[name] / median(normal) for name in shared if (normal := levels(name, baseline))]


def is_first_after_repair(trace: Trace, past: Past) -> bool:
    return past.repaired > past.epoch and not past.comparable(trace.conditions)


def _shares_of_sound(trace: Trace, past: Past) -> list[float]:
    sound = [each for each in past.baseline_traces(trace.conditions) if not each.is_flagged]
    # Of two readings that disagree, either may be the wrong one.
    return [] if len(sound) < 2 or is_first_after_repair(trace, past) else _shares(trace, sound)


def is_too_quiet(trace: Trace, past: Past) -> bool:
    """As from a loose sensor or a wrong unit. Such a reading could not have shown a fault."""
    return max(_shares_of_sound(trace, past), default=1) < TOO_QUIET


def is_on_standby(forms: Sequence[Trace], past: Past) -> bool:
    """Whether all that a round took at one point has fallen. Grease lowers only the ringing."""
    shares = [share for trace in forms for share in _shares_of_sound(trace, past)]
    return len(shares) > 1 and max(shares) < QUIETER and min(shares) < ON_STANDBY


def is_climbing(trace: Trace, past: Past) -> bool:
    """A level that is on its way up is no normal, however low it still is."""
    last = [*past.comparable(trace.conditions), trace][-CLIMB_READINGS:]
    for name in _OVERALL:
        own = levels(name, last)
        rising = len(own) == CLIMB_READINGS and all(before < after for before, after in pairwise(own))
        if rising and own[-1] >= CLIMB * own[0]:
            return True
    return False


def joins_baseline(trace: Trace, past: Past, baseline: Sequence[Trace]) -> bool:
    """A first `watch` joins: if its sign was always there, the next readings will match it, and clear it."""
    if not trace.usable or trace.label.is_alarm or len(baseline) >= BASELINE_READINGS:
        return False
    if trace.epoch == trace.time:
        return True
    if is_climbing(trace, past) or _has_risen_since_another_form(trace, past):
        return False
    return not trace.is_flagged or not (baseline or any(each.is_flagged for each in past.traces[-1:]))


def _has_risen_since_another_form(trace: Trace, past: Past) -> bool:
    others = [each for each in past.baseline_traces(trace.conditions.in_any_form()) if not trace.conditions.like(each)]
    normal = levels("velocity", others)
    return bool(normal) and trace.indicators.get("velocity", 0) >= max(LASTING_RISE * median(normal), HARMLESS_MM_S)


def shows_new_normal(trace: Trace, past: Past, baseline: Sequence[Trace]) -> bool:
    """A machine that settles well below its baseline, or well below its last alarm, had the fault in its baseline.

    After a recorded repair, one reading shows that.
    """
    if is_first_after_repair(trace, past):
        return not trace.label.is_alarm and min(_shares(trace, baseline), default=1) < QUIETER
    earlier = [*past.comparable(trace.conditions), trace]
    last, before = earlier[-SETTLED_READINGS:], earlier[-SETTLED_READINGS - 1 : -SETTLED_READINGS]
    settled, normal = bearing_levels(last), bearing_levels(baseline)
    if len(settled) < SETTLED_READINGS or not normal or any(each.label.is_alarm for each in last):
        return False
    if max(settled) > SETTLED_SPREAD * min(settled):
        return False
    mended = any(each.label.is_alarm for each in before) and max(settled) < QUIETER * min(
        bearing_levels(before), default=0
    )
    return max(settled) < QUIETER * median(normal) or (mended and trace.is_flagged)
