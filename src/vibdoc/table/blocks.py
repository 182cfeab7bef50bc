"""From signals to points, block by block. Sensors that were sampled together share their blocks and their speed."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from vibdoc.dsp.envelope import collected_envelope
from vibdoc.dsp.orders import Rotation, at_steady_speed
from vibdoc.dsp.spectra import Spectrum, spectrum_of, spectrum_of_lines
from vibdoc.dsp.speed import MAX_SPEED_ERROR, Decoys, Speed, refine_speed
from vibdoc.machine.components import Machine
from vibdoc.recordings import checks
from vibdoc.recordings.checks import Problem
from vibdoc.recordings.measurement import Signal
from vibdoc.table import changing_speed
from vibdoc.table.analysis import blocks, envelopes_for
from vibdoc.table.drift import ski_slope
from vibdoc.table.point import Point, SpeedSource, machine_mains_hz
from vibdoc.table.speeds import estimated_speed, speed_in_place_of

# The low lines that detectors read reach this order, and at least the top of the velocity band.
LINE_ORDERS, LINE_TOP_HZ = 12, 1000.0
# At a steady speed, this share of what lies within the wide window of the 1× line is within the sharp one.
_SHARP_AND_WIDE, _SHARP_SHARE = np.array([0.004, 0.05]), 0.8


@dataclass(frozen=True)
class Unusable:
    """A signal, or one block of it, that cannot be analysed."""

    signal: Signal
    problem: Problem


def blocks_of(signals: Sequence[Signal]) -> Iterator[list[Point | Unusable]]:
    """The first block of every signal, then the second of those that have one, and so on."""
    together = defaultdict(list)
    for signal in signals:
        together[_company(signal)].append(signal)
    for parts in zip_longest(*map(_blocks_together, together.values()), fillvalue=()):
        yield _with_envelopes_at_speed([each for part in parts for each in part])


def _company(signal: Signal) -> Hashable:
    """Equal for signals that share a speed: those sampled together, and the spectra of one visit to a housing."""
    if signal.exported:
        return _stated_hz(signal), signal.sensor.is_placed and signal.sensor.where.housing
    apart = signal if signal.channel.envelope or not signal.recording.simultaneous else None
    return signal.recording, len(signal.channel.samples), apart


def _with_envelopes_at_speed(block: list[Point | Unusable]) -> list[Point | Unusable]:
    """A collector's envelope seldom shows the speed, so it takes that of a plain reading with the same stated one."""
    plain = [each for each in block if isinstance(each, Point) and not each.is_envelope]
    known = {each.signal.recording.rpm: each for each in plain if each.speed.exact}
    for position, each in enumerate(block):
        if isinstance(each, Point) and each.is_envelope and (other := known.get(each.signal.recording.rpm)):
            block[position] = replace(each, speed=other.speed, speed_source=other.speed_source)
    return block


def _stated_hz(signal: Signal) -> float | None:
    """The machine's speed. A file may state that of the shaft under its sensor, which the nameplate tells."""
    rpm, machine = signal.recording.rpm, signal.machine
    if not rpm:
        return None
    ratio = machine.shaft_at(signal.sensor).ratio
    if machine.rpm and not machine.has_drive:
        as_own, as_main = abs(rpm / ratio / machine.rpm - 1), abs(rpm / machine.rpm - 1)
        if as_own < MAX_SPEED_ERROR < as_main:
            return rpm / ratio / 60
    return rpm / 60


def _blocks_together(signals: list[Signal]) -> Iterator[Sequence[Point | Unusable]]:
    first = signals[0]
    recording = first.recording
    stated_hz = _stated_hz(first)
    if first.exported:
        spectra = {each: spectrum_of_lines(own.hz, own.amplitudes) for each in signals if (own := each.exported)}
        yield [_with_problem(point, ski_slope(point)) for point in _points(spectra, slice(0, 0), stated_hz)]
        return
    gaps = {each: checks.unusable(each.channel.samples) for each in signals}
    unusable = [Unusable(each, gap) for each, gap in gaps.items() if gap and not checks.can_bridge(gap, each.channel)]
    usable = [signal for signal in signals if all(signal is not each.signal for each in unusable)]
    if not usable:
        yield unusable
        return
    slowest = min(signal.machine.shaft_at(signal.sensor).ratio for signal in usable)
    for span in blocks(len(first.channel.samples), recording.rate_hz, stated_hz and stated_hz * slowest):
        samples = {signal: np.asarray(signal.channel.samples[span]) for signal in usable}
        samples |= {signal: checks.bridged(own) for signal, own in samples.items() if gaps[signal]}
        dead = [signal for signal, own in samples.items() if own.min() == own.max()]
        alive = {signal: own for signal, own in samples.items() if signal not in dead}
        points = _points_of_samples(alive, span, stated_hz) if alive else []
        points = [_with_problem(point, gaps[point.signal]) for point in points]
        yield [*points, *unusable, *(Unusable(signal, checks.dead_sensor()) for signal in dead)]


def _with_problem(point: Point, problem: Problem | None) -> Point:
    return replace(point, sensor_problems=(problem, *point.sensor_problems)) if problem else point


def _points_of_samples(samples: dict[Signal, np.ndarray], span: slice, stated_hz: float | None) -> list[Point]:
    """Following the speed in the signal is costly, so it is tried only where the shaft has no sharp line."""
    first = next(iter(samples))
    if first.channel.envelope:
        return _points({first: spectrum_of(samples[first], first.recording.rate_hz)}, span, stated_hz)
    if measured := changing_speed.measured_rotation(first, span):
        rotation, followed = measured
        return (
            _tracked(samples, span, rotation, followed)
            if rotation.changed
            else _steady(samples, span, rotation.mean_hz)
        )
    points = _steady(samples, span, stated_hz)
    # A sensor that drops out would pass for a machine that stops.
    if any(has_sharp_shaft_line(point) or checks.dead_sensor() in point.sensor_problems for point in points):
        return points
    loudest = max(points, key=lambda point: point.velocity_level).signal
    if rotation_found := changing_speed.rotation_in_signal(loudest, samples[loudest], stated_hz):
        return _tracked(samples, span, rotation_found, "the signal's own lines")
    settled = changing_speed.settled_part(samples[loudest], first.recording.rate_hz, span.start)
    if settled is None or any(checks.unusable(own[settled[0]]) for own in samples.values()):
        return points
    part, note = settled
    within = slice(span.start + part.start, span.start + part.stop)
    cut = {signal: own[part] for signal, own in samples.items()}
    return [replace(point, notes=(note,)) for point in _steady(cut, within, stated_hz)]


def has_sharp_shaft_line(point: Point) -> bool:
    """Whether the shaft turned at one speed throughout."""
    if not point.speed.exact or (point.speed_source != SpeedSource.STATED and not point.machine.has_drive):
        return False
    narrow, wide = point.line_spectrum.read(np.array(point.own_shaft_hz), _SHARP_AND_WIDE).amplitude(1.0)[0]
    return bool(narrow >= _SHARP_SHARE * wide)


def _steady(samples: dict[Signal, np.ndarray], span: slice, stated_hz: float | None) -> list[Point]:
    spectra = {signal: spectrum_of(own, signal.recording.rate_hz) for signal, own in samples.items()}
    return [
        replace(each, sensor_problems=checks.sensor_problems(samples[each.signal], each.spectrum, each.own_shaft_hz))
        for each in _points(spectra, span, stated_hz)
    ]


def _tracked(samples: dict[Signal, np.ndarray], span: slice, rotation: Rotation, followed: str) -> list[Point]:
    rate_hz = next(iter(samples)).recording.rate_hz
    even = {signal: at_steady_speed(own, rate_hz, rotation) for signal, own in samples.items()}
    if any(map(checks.unusable, even.values())):
        return _steady(samples, span, rotation.mean_hz)
    return [
        replace(
            point,
            speed_source=SpeedSource.TRACKED,
            notes=(changing_speed.speed_change(point.signal, samples[point.signal], rotation, followed),),
        )
        for point in _steady(even, span, rotation.mean_hz)
    ]


def _points(spectra: dict[Signal, Spectrum], span: slice, stated_hz: float | None) -> list[Point]:
    source = SpeedSource.STATED
    if stated_hz is None:
        stated_hz, source = estimated_speed(spectra)
    elif found_hz := speed_in_place_of(stated_hz, spectra):
        stated_hz, source = found_hz, SpeedSource.ESTIMATED
    by_ratio: dict[float, dict[Signal, Spectrum]] = defaultdict(dict)
    for signal, spectrum in spectra.items():
        by_ratio[signal.machine.shaft_at(signal.sensor).ratio][signal] = spectrum
    points = [point for ratio, own in by_ratio.items() for point in _on_one_shaft(own, span, stated_hz, ratio, source)]
    if any(shaft.belt_order for shaft in points[0].machine.shafts):
        return points
    # Gears and couplings do not slip, and the fastest shaft shows the speed most finely.
    speed = max(points, key=lambda point: (point.speed.exact, point.speed.confirmed, point.own_shaft_hz)).speed
    return [replace(point, speed=speed) for point in points]


def _decoys(machine: Machine, ratio: float, stated_hz: float) -> Decoys:
    motor, synchronous_hz = machine.motor, np.inf
    if motor and motor.poles and machine.mains_hz and not motor.drive:
        synchronous_hz = 2 * machine.mains_hz / motor.poles * ratio / motor.shaft.ratio
    orders = {
        order * mount.shaft.ratio / ratio
        for mount in machine.bearings
        for order in (mount.bearing.bpfo, mount.bearing.bpfi, 2 * mount.bearing.bsf)
    }
    others = {shaft.ratio for shaft in machine.shafts} - {ratio}
    others |= {shaft.ratio * shaft.belt_order for shaft in machine.shafts if shaft.belt_order}
    strangers_hz = [harmonic * other * stated_hz for other in others for harmonic in range(1, 5)]
    return Decoys(sorted(orders), machine_mains_hz(machine), strangers_hz, synchronous_hz)


def _on_one_shaft(
    spectra: dict[Signal, Spectrum], span: slice, stated_hz: float, ratio: float, source: SpeedSource
) -> Iterator[Point]:
    """A belt slips, so each shaft's speed is found from the sensors on it."""
    machine, own_hz = next(iter(spectra)).machine, ratio * stated_hz
    fastest_hz = stated_hz * max([1.0, *(shaft.ratio for shaft in machine.shafts)])
    lines, envelopes = {}, {}
    for signal, spectrum in spectra.items():
        mounts = machine.bearings_at(signal.sensor)
        fault_top_hz = max((5.5 * mount.bearing.bpfi * mount.shaft.ratio * stated_hz for mount in mounts), default=0)
        lines[signal] = spectrum.lines(max(LINE_ORDERS * fastest_hz, LINE_TOP_HZ, fault_top_hz), own_hz)
        if signal.channel.envelope:
            envelopes[signal] = collected_envelope(spectrum.lines(spectrum.rate_hz / 2, 1.5 * own_hz))
        elif not signal.exported:
            shaft_hz = stated_hz * max([ratio, *(mount.shaft.ratio for mount in mounts)])
            envelopes[signal] = envelopes_for(spectrum, shaft_hz, [mount.bearing for mount in mounts])
    speed = Speed(stated_hz, stated_hz, confirmed=False)
    # In an envelope, a defect's sidebands pass for the shaft's harmonics, and a gear's row has a line near any.
    plain = [each for signal, each in lines.items() if not signal.channel.envelope]
    if source != SpeedSource.UNKNOWN and (plain or not machine.has_gears):
        modulations = [each.spectra for each in envelopes.values()]
        found = refine_speed(plain or list(lines.values()), modulations, own_hz, _decoys(machine, ratio, stated_hz))
        speed = replace(found, shaft_hz=found.shaft_hz / ratio, stated_hz=stated_hz)
    for signal, spectrum in spectra.items():
        yield Point(signal, span, spectrum, lines[signal], envelopes.get(signal), speed, source)
