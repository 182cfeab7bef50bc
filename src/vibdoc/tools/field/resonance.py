"""Natural frequencies, from a bump test or from a run-up, and how far the machine's forces lie from them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from langchain_core.tools import tool

from vibdoc.core.errors import VibdocError
from vibdoc.core.evidence import Evidence, Sentences, parameter
from vibdoc.core.quantities import UNKNOWN_UNIT, Quantity, hertz
from vibdoc.core.wording import listed, quoted
from vibdoc.dsp import bumps, criticals, phase
from vibdoc.dsp.bumps import Mode
from vibdoc.dsp.orders import Rotation, from_speed
from vibdoc.dsp.sweeps import by_strongest_line
from vibdoc.machine.components import Machine
from vibdoc.recordings.measurement import Signal
from vibdoc.recordings.recording import Recording
from vibdoc.reports.charts import field as charts
from vibdoc.reports.charts.chart import Chart
from vibdoc.table.harmonics import shafts_of
from vibdoc.tools.field import common
from vibdoc.tools.field.common import Result, Rpm, Scale, Turning, about, name_of, rpm_of
from vibdoc.tools.interface import Limit, OpenCase, Reply, said

WANTED_MARGIN = 0.2  # between a force and a natural frequency; nearer, the response is nearly three times or more
SKIP_SHARE = 0.1  # to either side of a speed at which they meet
_DRIVE_RANGE = (0.2, 1.2)  # of the running speed
_SAME_MODE = 0.03
_ORDERS = (1, 2, 3)
_CLEAR = 3.0  # times the noise, for a phase to be drawn


@dataclass(frozen=True)
class NaturalFrequency(Result):
    kind = "natural_frequency"
    method = "damped sines fitted to the ringing after each strike"

    point: str
    frequency: Quantity
    damping: Quantity
    amplification: Quantity

    def sentences(self) -> Sentences:
        rings = f"{quoted(self.point)} has a natural frequency at {self.frequency}"
        yield "row", f"{rings}, with {self.damping} damping and an amplification of {self.amplification}."

    def rows(self) -> list[dict[str, Any]]:
        cells = self.point, self.frequency, self.damping, self.amplification
        return [dict(zip(("Point", "Natural frequency", "Damping", "Amplification"), cells, strict=True))]


@dataclass(frozen=True)
class CriticalSpeed(NaturalFrequency):
    method = "the half-power points of an order's response over the speed"

    order: Quantity
    speed: Quantity
    peak: Quantity
    phase_turn: Quantity | None

    def sentences(self) -> Sentences:
        what = "a critical speed" if self.order.value == 1 else f"a resonance with the {self.order}"
        yield "resonance", f"{quoted(self.point)} passes {what} at {self.speed}, where it reaches {self.peak}."
        yield from super().sentences()
        if self.phase_turn:
            yield "resonance", f"Its phase turns by {self.phase_turn} across the peak; a resonance gives a right angle."


@dataclass(frozen=True)
class Recognised(Evidence):
    kind = "test_kind"
    method = "the recording's level and speed over time"

    strikes: int | None = None
    speeds: tuple[Quantity, Quantity] | None = None

    def sentences(self) -> Sentences:
        if self.speeds:
            first, last = self.speeds
            yield "test", f"This is a {'run-up' if last.value > first.value else 'coast-down'}, from {first} to {last}."
        else:
            yield "test", f"This is a bump test, with {self.strikes} strike{'' if self.strikes == 1 else 's'}."


@dataclass(frozen=True)
class Separation(Result):
    kind = "separation"
    method = "the distance from a force to a natural frequency, as a share of the force's frequency"

    force: str
    at: Quantity
    natural: Quantity
    margin: Quantity
    gain: Quantity
    speed: Quantity = parameter()
    wanted: Quantity = parameter()
    supports: tuple[str, ...] = ()
    against: tuple[str, ...] = ()
    part: str = parameter(default="")

    def sentences(self) -> Sentences:
        lies = f"At {self.speed}, {quoted(self.force)} at {self.at} lies {self.margin} from {self.natural}"
        if self.margin.value < self.wanted.value:
            yield "margin", f"{lies}: too near, since {self.wanted} is wanted. It is amplified {self.gain} times."
        else:
            yield "margin", f"{lies}, which is clear."


@dataclass(frozen=True)
class Skips(Evidence):
    kind = "skip_speeds"
    method = "a tenth to either side of each speed at which the 1× or a vane pass meets a natural frequency"

    bands: tuple[tuple[Quantity, Quantity], ...]

    def sentences(self) -> Sentences:
        yield "skip", f"On a drive, skip {listed([f'{low} to {high}' for low, high in self.bands])}."


def _figures(signal: Signal, mode: Mode) -> tuple[str, Quantity, Quantity, Quantity]:
    return name_of(signal), hertz(mode.hz), Quantity(round(100 * mode.damping, 2), "%"), Quantity(mode.amplification)


def _distinct(modes: list[Mode]) -> list[Mode]:
    """Several sensors hear the same mode."""
    kept: list[Mode] = []
    for mode in sorted(modes, key=lambda each: each.hz):
        if not kept or mode.hz / kept[-1].hz - 1 > _SAME_MODE:
            kept.append(mode)
    return kept


def _forces_hz(machine: Machine, shaft_hz: float) -> dict[str, float]:
    known = {name: hz for name, hz in machine.known_lines_hz(shaft_hz).items() if name != "mains"}
    return {"1×": shaft_hz, "2×": 2 * shaft_hz} | known


def _separations(modes: list[Mode], machine: Machine, shaft_hz: float) -> Iterator[Separation]:
    """For each force, from the mode that is nearest. The fault `resonance` is that of a shaft's own speed."""
    shafts = {"1×" if each.ratio == 1 else f"{each.name} 1×": each for each in shafts_of(machine)}
    for name, hz in _forces_hz(machine, shaft_hz).items():
        margin, mode = min(((abs(each.hz / hz - 1), each) for each in modes), key=lambda each: each[0])
        shares = Quantity(round(100 * margin, 1), "%"), Quantity(round(mode.gain_at(hz), 1))
        found = Separation(
            name, hertz(hz), hertz(mode.hz), *shares, rpm_of(shaft_hz), Quantity(100 * WANTED_MARGIN, "%")
        )
        if name in shafts and margin < WANTED_MARGIN:
            # Within a tenth, even a well balanced rotor shakes.
            against = ("unbalance",) if margin < SKIP_SHARE else ()
            part = shafts[name].name if len(shafts) > 1 else ""
            found = replace(found, supports=("resonance",), against=against, part=part)
        elif [*shafts] == [name]:
            found = replace(found, against=("resonance",))
        yield found


def _skips(speeds_hz: list[float], shaft_hz: float | None) -> list[Skips]:
    bands: list[list[float]] = []
    for hz in sorted(speeds_hz):
        if shaft_hz and not _DRIVE_RANGE[0] < hz / shaft_hz < _DRIVE_RANGE[1]:
            continue
        if bands and hz * (1 - SKIP_SHARE) < bands[-1][1]:
            bands[-1][1] = hz * (1 + SKIP_SHARE)
        else:
            bands.append([hz * (1 - SKIP_SHARE), hz * (1 + SKIP_SHARE)])
    return [Skips(tuple((rpm_of(low), rpm_of(high)) for low, high in bands))] if bands else []


def _consequences(modes: list[Mode], machine: Machine, shaft_hz: float | None, met_hz: list[float]) -> list[Evidence]:
    """`met_hz` are speeds at which a resonance was seen."""
    modes = _distinct(modes)
    if not modes:
        return []
    if not shaft_hz:
        return [Limit("Give the running speed, for the margin from each force and the speeds to skip.")]
    orders = {1.0} | {shaft.ratio * count for shaft in machine.shafts for count in (1, shaft.vanes or 1)}
    speeds_hz = met_hz + [mode.hz / order for mode in modes for order in orders]
    return [*_separations(modes, machine, shaft_hz), *_skips(speeds_hz, max(shaft_hz, (machine.rpm or 0) / 60))]


def _bump_test(struck: dict[Signal, list[slice]], shaft_hz: float | None) -> Reply:
    evidence: list[Evidence] = [Recognised(strikes=max(map(len, struck.values())))]
    every: list[Mode] = []
    drawn: dict[str, Chart] = {}
    for number, (signal, strikes) in enumerate(struck.items(), start=1):
        rate_hz, name, unit = signal.recording.rate_hz, name_of(signal), signal.channel.unit or UNKNOWN_UNIT
        rings = bumps.ring_downs(common.samples_of(signal.channel), rate_hz, strikes)
        modes = bumps.modes_in(rings, rate_hz)
        every += modes
        evidence += [NaturalFrequency(*_figures(signal, mode)) for mode in modes]
        forces = _forces_hz(signal.machine, shaft_hz) if shaft_hz else {}
        drawn[f"response-{number}"] = charts.response_chart(name, rings, rate_hz, modes, forces)
        drawn[f"ringing-{number}"] = charts.ringing_chart(name, rings[0], rate_hz, unit)
    if not every:
        evidence.append(Limit("Nothing rings long enough to measure. Strike harder, with a softer tip."))
    return Reply(said(*evidence, *_consequences(every, next(iter(struck)).machine, shaft_hz, [])), drawn)


def _sweep_of(signal: Signal) -> Turning | None:
    """From the tachometer, the speed column, or the 1× itself."""
    recording, rotation = signal.recording, None
    if turning := common.by_tachometer(signal):
        seconds = np.arange(len(turning.turns)) / turning.rate_hz
        return turning if criticals.is_sweep(Rotation(seconds, turning.turns)) else None
    if recording.speed and len(recording.speed.samples) == len(signal.channel.samples):
        rotation = from_speed(np.asarray(recording.speed.samples), recording.rate_hz)
    elif recording.rpm:
        rotation = by_strongest_line(common.samples_of(signal.channel), recording.rate_hz, recording.rpm / 60)
    return (
        Turning.of(rotation, recording.rate_hz, is_marked=False) if rotation and criticals.is_sweep(rotation) else None
    )


def _sweep_charts(signal: Signal, turning: Turning, found: list[criticals.Critical]) -> dict[str, Chart]:
    samples, scale, name = turning.part(signal), Scale(signal.channel.unit), name_of(signal)
    rate_hz, turns = turning.rate_hz, turning.turns
    raw = {order: phase.track(samples, rate_hz, turns, order) for order in _ORDERS}
    tracks = {
        order: replace(each, vectors=scale.shown(each.vectors, order * each.shaft_hz))
        for order, each in raw.items()
        if order == 1 or order * each.shaft_hz.max() < rate_hz / 2
    }
    speeds_hz = [each.shaft_hz for each in found]
    drawn = {"amplitude": charts.bode_amplitude(name, tracks, scale.unit, speeds_hz)}
    clear = np.abs(raw[1].vectors) > _CLEAR * phase.noise_beside(samples, rate_hz, turns, 1)
    if turning.is_marked and clear.sum() > 1:
        first = phase.Track(tracks[1].turns[clear], tracks[1].shaft_hz[clear], tracks[1].vectors[clear])
        drawn["phase"] = charts.bode_phase(name, first, drawn["amplitude"])
        drawn["polar"] = charts.polar_chart(name, first, scale.unit, [c.shaft_hz for c in found if c.order == 1])
    shaft_hz, hz, amplitudes = criticals.waterfall(samples, rate_hz, turns, 5 * raw[1].shaft_hz.max())
    shown = np.abs(scale.shown(amplitudes, hz)) * (hz > shaft_hz[:, None] / 3)  # below, integration blows noise up
    return drawn | {"waterfall": charts.waterfall_chart(name, shaft_hz, hz, shown, scale.unit)}


def _run_up(swept: dict[Signal, Turning], shaft_hz: float | None) -> Reply:
    first, turning = next(iter(swept.items()))
    speeds_hz = phase.track(turning.part(first), turning.rate_hz, turning.turns, 1).shaft_hz
    ends_hz = speeds_hz[sorted([speeds_hz.argmin(), speeds_hz.argmax()])]
    evidence: list[Evidence] = [Recognised(speeds=(rpm_of(ends_hz[0]), rpm_of(ends_hz[1])))]
    every: list[criticals.Critical] = []
    drawn: dict[str, Chart] = {}
    for number, (signal, turning) in enumerate(swept.items(), start=1):
        found = criticals.criticals_in(turning.part(signal), turning.rate_hz, turning.turns, signal.channel.unit)
        every += found
        scale = Scale(signal.channel.unit)
        for each in found:
            peak = scale.amplitude(complex(scale.shown(each.peak, each.mode.hz)))
            turn = common.degrees(each.phase_turn_deg) if turning.is_marked else None
            order, speed = Quantity(each.order, "×"), rpm_of(each.shaft_hz)
            evidence.append(CriticalSpeed(*_figures(signal, each.mode), order, speed, peak, turn))
        drawn |= {f"{name}-{number}": chart for name, chart in _sweep_charts(signal, turning, found).items()}
    if not every:
        evidence.append(Limit("No order rises to a peak and falls again, so no resonance shows between those speeds."))
    if any(each.is_rushed for each in every):
        evidence.append(Limit("The speed changed too fast for a peak to build up, so it reads late and low."))
    modes, met_hz = [each.mode for each in every], [each.shaft_hz for each in every]
    follows = _consequences(modes, first.machine, shaft_hz or ends_hz.max(), met_hz)
    # A mode just above the top speed was not passed, so a sweep rules none out.
    follows = [
        replace(each, against=()) if isinstance(each, Separation) and not each.supports else each for each in follows
    ]
    return Reply(said(*evidence, *follows), drawn)


@tool
def find_resonances(
    case: OpenCase,
    at_rpm: Annotated[Rpm | None, about("the speed for the margins (default: the stated one)")] = None,
) -> Reply:
    """Give natural frequencies or critical speeds from a bump test, run-up or coast-down, and the speeds to skip."""
    signals = common.waveforms(case)
    first = signals[0]
    # A speed column's median is no running speed.
    rpm = at_rpm or case.settings.rpm or first.machine.rpm or (None if first.recording.speed else first.recording.rpm)
    shaft_hz = rpm / 60 if rpm else None
    struck = {each: bumps.strikes(common.samples_of(each.channel), each.recording.rate_hz) for each in signals}
    struck = {signal: strikes for signal, strikes in struck.items() if strikes}
    if struck:
        return _bump_test(struck, shaft_hz)
    turnings: dict[Recording, Turning | None] = {}
    for each in sorted(signals, key=lambda each: -common.samples_of(each.channel).std()):
        turnings[each.recording] = turnings.get(each.recording) or _sweep_of(each)
    if swept := {each: turning for each in signals if (turning := turnings[each.recording])}:
        return _run_up(swept, shaft_hz)
    raise VibdocError(
        "The recording holds no strikes, and no run-up that can be followed. Strike the stopped machine and let it "
        "ring out. Or record while the speed changes slowly by a third or more, with a tachometer or with --rpm."
    )
