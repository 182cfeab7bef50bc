"""Which of a machine's points each signal of a round was taken at."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from vibdoc.dsp.levels import is_motion
from vibdoc.plant.past import Conditions, Past, Trace
from vibdoc.plant.points import PointKey, point_name
from vibdoc.plant.records import Source
from vibdoc.recordings.measurement import Measurement, Signal, measure
from vibdoc.recordings.recording import Recording

Parts = Sequence[tuple[Source, Measurement]]


@dataclass(frozen=True)
class KnownSensor:
    source: Source
    key: PointKey
    name: str
    past: Past
    conditions: Conditions

    @property
    def baseline_traces(self) -> list[Trace]:
        return self.past.baseline_traces(self.conditions)

    def at_speed(self, rpm: float | None) -> "KnownSensor":
        return replace(self, conditions=self.conditions._replace(rpm=rpm)) if rpm else self


def measured(source: Source) -> Measurement:
    content = source.path or Recording((), 0.0, source.settings.rpm, overalls=source.overalls)
    return measure(
        content,
        source.settings,
        point=source.point,
        direction=source.direction,
        temperature_c=source.temperature_c,
        overalls=source.overalls,
    )


def _form(signal: Signal) -> str:
    if signal.is_overall:
        return "overall"
    return "envelope" if (signal.exported or signal.channel).envelope else ""


def _places(signals: Sequence[Signal], directions: Mapping[str, str]) -> dict[Signal, tuple[PointKey, str]]:
    """For the signals of one file. A channel's name counts only where neither point nor form tells them apart."""
    named = Counter((PointKey.of(each.sensor.place, each.sensor.direction), _form(each)) for each in signals)
    places = {}
    for signal in signals:
        point, direction = signal.sensor.place, signal.sensor.direction
        channel = "" if point and named[PointKey.of(point, direction), _form(signal)] == 1 else signal.channel.name
        if signal.is_overall and not signal.overalls:  # it must never stand in for the point's vibration
            channel = signal.channel.name
        if not (channel or (key := PointKey.of(point, direction)).direction):
            direction = directions.get(key.housing, "")
        places[signal] = PointKey.of(point, direction, channel), point_name(point, direction, channel)
    # Names such as "accel" and "signal" both say nothing, but side by side they are two sensors.
    keys = Counter((key, _form(signal)) for signal, (key, _) in places.items())
    return {
        signal: (key._replace(channel=signal.channel.name.casefold()) if keys[key, _form(signal)] > 1 else key, name)
        for signal, (key, name) in places.items()
    }


def known_sensors(parts: Parts, pasts: Mapping[str, Past], directions: Mapping[str, str]) -> dict[Signal, KnownSensor]:
    """`directions` are those that rows with none are taken to have, by housing."""
    sources = {signal: source for source, measurement in parts for signal in measurement.signals}
    places = {signal: at for _, each in parts for signal, at in _places(each.signals, directions).items()}
    sensors = {}
    for signal, (key, name) in places.items():
        past, recording = pasts.get(str(key), Past()), signal.recording
        # A speed that is not stated is not known until the signal is examined, and is most likely as last time.
        rpm = recording.rpm or next((trace.rpm for trace in reversed(past.traces) if trace.usable), None)
        form = _form(signal)
        calibrated = bool(form) or is_motion(signal.channel.unit)
        fmax_hz = round(signal.exported.hz[-1]) if signal.exported else 0
        envelope_unit = (signal.channel.envelope and signal.channel.unit) or ""
        conditions = Conditions(rpm, recording.rate_hz, calibrated, form, fmax_hz, envelope_unit)
        sensors[signal] = KnownSensor(sources[signal], key, name, past, conditions)
    return sensors
