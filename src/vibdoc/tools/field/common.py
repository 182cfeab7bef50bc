"""What the field tests share: their arguments' types, their kind of evidence, and samples with the shaft's angle."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from vibdoc.core.errors import MissingSettingError, VibdocError
from vibdoc.core.evidence import Evidence
from vibdoc.core.numbers import SPEED, parse_number, parse_numbers
from vibdoc.core.quantities import UNKNOWN_UNIT, Quantity
from vibdoc.core.units import Dimension, dimension_of
from vibdoc.core.wording import listed, quoted
from vibdoc.dsp import phase
from vibdoc.dsp.levels import is_motion
from vibdoc.dsp.orders import Rotation
from vibdoc.machine.components import Shaft
from vibdoc.recordings.measurement import Signal
from vibdoc.recordings.recording import Channel, bare_name, channels_called
from vibdoc.tools.case import Case

MOST_SAMPLES = 2**24  # of one channel: over five minutes at 51.2 kHz
_FEWEST_SAMPLES = 256
_SPEED_DOUBT = 0.04  # of a stated speed
_ABOVE_NOISE = 3.0


def _typed(parse: Any) -> BeforeValidator:
    """A flag or a form gives text, written as people write numbers."""

    def parsed(given: Any) -> Any:
        try:
            return parse(given) if isinstance(given, str) else given
        except VibdocError as error:
            raise ValueError(str(error)) from None

    return BeforeValidator(parsed)


Positive = Annotated[float, _typed(parse_number), Field(ge=1e-6, lt=1e9)]
Count = Annotated[int, _typed(parse_number), Field(gt=1, lt=10_000)]
Angle = Annotated[float, _typed(parse_number), Field(ge=-360, le=360)]
Rpm = Annotated[float, _typed(SPEED.parse), Field(ge=0.01, lt=1e6)]
OneOrTwo = Annotated[tuple[Positive, ...], _typed(parse_numbers), Field(min_length=1, max_length=2)]
Pair = Annotated[OneOrTwo, Field(min_length=2)]
CountPair = Annotated[tuple[Count, ...], _typed(parse_numbers), Field(min_length=2, max_length=2)]


def about(text: str) -> Any:
    """An argument's one description, which `--help`, MCP and the workbench all show."""
    return Field(description=text)


class Result(Evidence):
    """What a field test found. It `supports` some faults and speaks `against` others, each by its label.

    `part` is the shaft, gear or bearing that it speaks of. `severity` is its grade, where it proves a fault by itself.
    """

    supports: tuple[str, ...] = ()
    against: tuple[str, ...] = ()
    part: str = ""
    severity: str | None = None

    def summary(self) -> str:
        """What stands for it in a list of tests."""
        return self.statements()[0].text

    def rows(self) -> list[dict[str, Any]]:
        """Its table, if it has one: each row's cells by their heading."""
        return []


def degrees(angle: float) -> Quantity:
    return Quantity(round(angle), "°")


def bearing_deg(vector: complex) -> Quantity:
    """A vector's angle, from 0 to 359."""
    return degrees(round(phase.lag_deg(vector)) % 360)


def rpm_of(hz: float) -> Quantity:
    return Quantity(60 * float(hz), "rpm")


def name_of(signal: Signal) -> str:
    return signal.name if signal.sensor.place else signal.channel.name[: len(bare_name(signal.channel.name))]


def waveforms(case: Case) -> list[Signal]:
    signals = [each for each in case.measurement.signals if len(each.channel.samples) and not each.channel.envelope]
    if not signals:
        raise VibdocError("This test needs a plain waveform, and the recording has none. Export the time signal.")
    return signals


def signals_called(signals: list[Signal], name: str) -> list[Signal]:
    channels = channels_called([each.channel for each in signals], name)
    found = [each for each in signals if name_of(each).casefold() == name.strip().casefold()]
    if found := found or [each for each in signals if each.channel in channels]:
        return found
    raise VibdocError(f"No sensor is called {quoted(name)}. The recording has {names_of(signals)}.")


def names_of(signals: Iterable[Signal]) -> str:
    return listed([quoted(name_of(each)) for each in signals])


def samples_of(channel: Channel) -> np.ndarray:
    """In double precision. A gap or a dead sensor is refused, since either would give a plausible wrong number."""
    if not _FEWEST_SAMPLES <= len(channel.samples) <= MOST_SAMPLES:
        raise VibdocError(
            f"{quoted(channel.name)} has {len(channel.samples):,} samples. "
            f"A field test takes {_FEWEST_SAMPLES} to {MOST_SAMPLES:,}."
        )
    samples = np.asarray(channel.samples, float)
    if not np.isfinite(samples).all() or samples.min() == samples.max():
        raise VibdocError(
            f"{quoted(channel.name)} has missing samples, or never changes. "
            "Check the sensor and record again, or choose another with --channel."
        )
    return samples


@dataclass(frozen=True)
class Scale:
    """How a sensor's vectors are shown: a probe's as displacement, and all others as velocity."""

    source: str | None

    @property
    def of(self) -> Quantity:
        """What a peak amplitude of 1 reads."""
        if dimension_of(self.source) is Dimension.DISPLACEMENT:
            return Quantity(2.0, "µm", "peak-to-peak")
        return Quantity(0.5**0.5, "mm/s" if is_motion(self.source) else UNKNOWN_UNIT, "RMS")

    @property
    def unit(self) -> str:
        return f"{self.of.unit} {self.of.amplitude}"

    def shown(self, vectors: np.ndarray | complex, hz: np.ndarray | float) -> np.ndarray:
        """With no unit of motion they stay as the sensor gave them."""
        in_unit = phase.as_motion(vectors, hz, self.source, self.of.unit) if is_motion(self.source) else vectors
        return np.asarray(in_unit) * self.of.value

    def amplitude(self, shown: complex) -> Quantity:
        return replace(self.of, value=float(abs(shown)))


@dataclass(frozen=True, eq=False)
class Turning:
    """A shaft's angle at each sample of a `span`. If `is_marked`, whole turns are at one mark on the shaft."""

    span: slice
    turns: np.ndarray
    rate_hz: float
    is_marked: bool

    @property
    def shaft_hz(self) -> float:
        return float((self.turns[-1] - self.turns[0]) * self.rate_hz / (len(self.turns) - 1))

    @classmethod
    def of(cls, rotation: Rotation, rate_hz: float, *, is_marked: bool) -> "Turning":
        return cls(rotation.span(rate_hz), phase.turns_of(rotation, rate_hz), rate_hz, is_marked)

    def part(self, signal: Signal) -> np.ndarray:
        return samples_of(signal.channel)[self.span]

    def check_holds(self, order: float, turns: int = phase.FEWEST_TURNS) -> None:
        if self.turns[-1] - self.turns[0] < turns:
            raise VibdocError(f"The recording is too short. Record {2 * turns / self.shaft_hz:.2g} s or more.")
        if (order + 0.5) * self.shaft_hz > self.rate_hz / 2:
            raise VibdocError(f"Order {order:g} lies above the recording's {self.rate_hz / 2:g} Hz. Sample faster.")


def by_tachometer(signal: Signal) -> Turning | None:
    recording = signal.recording
    if recording.tachometer is None:
        return None
    pulses = next((sensor.pulses for sensor in signal.machine.sensors if sensor.is_tachometer), 1)
    samples_of(signal.channel)
    rotation = phase.from_mark(recording.tachometer.samples, recording.rate_hz, pulses)
    if rotation is None:
        raise VibdocError("The tachometer gives no regular pulses. Check its aim and its tape, and record again.")
    turning = Turning.of(rotation, recording.rate_hz, is_marked=pulses == 1)
    multiple = round(60 * turning.shaft_hz / recording.rpm) if recording.rpm else 1
    if (
        multiple > 1
        and not rotation.changed
        and abs(60 * turning.shaft_hz / multiple / (recording.rpm or 1) - 1) < 0.03
    ):
        raise VibdocError(
            f"The tachometer reads {multiple} times the stated speed, so it may see {multiple} marks a turn. "
            "Leave one mark, give `pulses` in the machine file, or correct --rpm."
        )
    return turning


def by_line(signal: Signal, order: float = 1, shaft: Shaft | None = None) -> Turning:
    """With no tachometer, from one order of a shaft: by default, of the one under the sensor."""
    ratio = (shaft or signal.machine.shaft_at(signal.sensor)).ratio
    rpm, rate_hz, samples = signal.recording.rpm, signal.recording.rate_hz, samples_of(signal.channel)
    if not rpm:
        raise MissingSettingError("That needs a tachometer channel, or the speed. Give it with --rpm.", "rpm")
    seconds = np.arange(len(samples)) / rate_hz
    stated = Turning(slice(None), seconds * ratio * rpm / 60, rate_hz, is_marked=False)
    stated.check_holds(order * (1 + _SPEED_DOUBT))
    turns = seconds * phase.line_near(samples, rate_hz, order * stated.shaft_hz, _SPEED_DOUBT) / order
    return following(signal, replace(stated, turns=turns), order)


def following(signal: Signal, rough: Turning, order: float) -> Turning:
    """A rough angle, made exact by the phase of one of the signal's lines."""
    samples = rough.part(signal)
    line = np.median(np.abs(phase.track(samples, rough.rate_hz, rough.turns, order).vectors))
    if line < _ABOVE_NOISE * phase.noise_beside(samples, rough.rate_hz, rough.turns, order):
        raise VibdocError(
            f"{quoted(name_of(signal))} has no clear line near {order * rough.shaft_hz:.4g} Hz to follow the shaft by. "
            "Check --rpm, or record with a tachometer on that shaft."
        )
    return replace(rough, turns=phase.locked(samples, rough.rate_hz, rough.turns, order), is_marked=False)
