"""Overall values that came with no waveform or spectrum. They can say that something is wrong, but not what."""

from dataclasses import replace

import numpy as np

from vibdoc.core.evidence import Evidence
from vibdoc.core.labels import Condition, Severity
from vibdoc.core.quantities import Quantity
from vibdoc.core.units import Dimension, dimension_of
from vibdoc.detectors.bearing import SurfaceFault
from vibdoc.detectors.interface import View
from vibdoc.detectors.level import Change, Levels
from vibdoc.detectors.sizes import Size, envelope_g, size_of_acceleration, size_of_envelope, size_of_motion
from vibdoc.diagnosis.finding import Finding
from vibdoc.diagnosis.judge import concluded
from vibdoc.diagnosis.lasting import lasting_among
from vibdoc.machine.limits import limits_for
from vibdoc.recordings.measurement import Signal
from vibdoc.recordings.profile import BANDS_HZ, ENVELOPE_ORDERS, NOMINAL_RPM, VELOCITY_ORDERS, Profile
from vibdoc.table.gauge import Gauge, usual_g
from vibdoc.table.thresholds import METER_NOISE_MM_S, STOPPED_MM_S, STOPPED_SHARE, TONE_ALLOWANCE

# The band that a meter's overall velocity covers, by ISO 2954.
METER_TOP_HZ = 1000.0
_INDICATORS = {Dimension.VELOCITY: ("velocity", "mm/s"), Dimension.ACCELERATION: ("acceleration", "g")}
_VIEWS = {"acceleration": View.ACCELERATION, "envelope": View.ENVELOPE}
_TAKE_A_WAVEFORM = "Measure a waveform at this point, to see what is behind the level."


def profile_of_overalls(signal: Signal) -> Profile:
    indicators = {}
    for overall in signal.overalls:
        if (dimension := dimension_of(overall.level.unit)) in _INDICATORS:
            name, unit = _INDICATORS[dimension]
            indicators[name] = overall.level.as_rms().to(unit).value
        elif dimension is Dimension.DISPLACEMENT:  # it is trended from peak to peak, as a sine's
            indicators["displacement"] = 8**0.5 * overall.level.as_rms().to("µm").value
        elif dimension is Dimension.ENVELOPE:
            indicators["envelope"] = overall.level.value
    velocity, envelope, bands = (
        np.full(len(edges) - 1, np.nan) for edges in (VELOCITY_ORDERS, ENVELOPE_ORDERS, BANDS_HZ)
    )
    return Profile(signal.recording.rpm, True, indicators, velocity, envelope, bands)


def judge_overalls(signal: Signal, baseline: Profile | None) -> Finding:
    if not signal.overalls:
        reason = "It holds only a temperature, which a plant trends and holds to its limits."
        return Finding(Condition.NO_FAULT_SEEN, Severity.NONE, reason, signal=signal)
    now = profile_of_overalls(signal)
    before = baseline.indicators if baseline else {}
    rises = {name: value / before[name] for name, value in now.indicators.items() if before.get(name)}
    levels, sizes = Levels(rms=signal.overalls[0].level.as_rms()), {}
    has_fallen = max(rises.values(), default=1) < STOPPED_SHARE and now.indicators.get("velocity", 0) < STOPPED_MM_S
    if has_fallen or (not rises and now.indicators.get("velocity", METER_NOISE_MM_S) < METER_NOISE_MM_S):
        reason = "The level is far below a running machine's."
        return Finding(Condition.STOPPED, Severity.UNKNOWN, reason, signal=signal, support=(levels,))
    if (velocity := now.indicators.get("velocity")) is not None:
        limits = limits_for(signal.machine, now.rpm, METER_TOP_HZ)
        levels = levels.with_velocity(velocity, limits)
        gauge = Gauge.of_velocity(velocity, limits, signal.machine)
        sizes["velocity"] = size_of_motion(gauge, velocity, rises.get("velocity"))
    usual = usual_g(signal.machine, (now.rpm or NOMINAL_RPM) / 60)
    if (acceleration := now.indicators.get("acceleration")) is not None:
        level = acceleration / usual / TONE_ALLOWANCE
        sizes["acceleration"] = size_of_acceleration(level, rises.get("acceleration"))
    for envelope in (each.level for each in signal.overalls if dimension_of(each.level.unit) is Dimension.ENVELOPE):
        sizes["envelope"] = size_of_envelope(envelope_g(envelope.value, envelope.unit) / usual, rises.get("envelope"))
    lasting = lasting_among(now.indicators, now.rpm, signal.history) if signal.history else []
    for each in lasting:
        sizes[each.name] = sizes.get(each.name, Size()) + each.size
    if not any(sizes.values()):
        reason = "Nothing is wrong with the overall level, but it cannot show an early fault."
        return Finding(Condition.NO_FAULT_SEEN, Severity.NONE, reason, signal=signal, support=(levels,))
    name = max(sizes, key=lambda each: sizes[each].step)
    changes = [Change(Quantity(rises[name], "times"), name)] if name in rises else []
    support: tuple[Evidence, ...] = (levels, *changes)
    support += tuple(each.evidence for each in lasting if each.name == name)
    reason = f"The overall {name} is high or has risen, and there is no spectrum to tell why."
    found = Finding(
        Condition.ABNORMAL, Severity.NONE, reason, signal=signal, next_step=_TAKE_A_WAVEFORM, support=support
    )
    suspect = SurfaceFault.LUBRICATION if name == "envelope" else None  # the usual cause, and the first to rule out
    return concluded(replace(found, view=_VIEWS.get(name, View.VELOCITY), suspect=suspect), sizes[name])
