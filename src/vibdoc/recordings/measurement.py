"""Every sensor of one machine at one time."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from vibdoc.core.errors import VibdocError
from vibdoc.core.units import Dimension, dimension_of, without_unit
from vibdoc.machine.components import Machine, Sensor
from vibdoc.machine.places import place_named, with_direction
from vibdoc.recordings.history import History
from vibdoc.recordings.loading import machine_of, read_baselines, read_with
from vibdoc.recordings.profile import Profile
from vibdoc.recordings.recording import (
    Channel,
    ExportedSpectrum,
    Numbered,
    OverallValue,
    Recording,
    channels_called,
    list_channels,
)
from vibdoc.recordings.settings import Settings, Source
from vibdoc.recordings.temperatures import TEMPERATURE


@dataclass(frozen=True, eq=False)
class Signal:
    """What one vibration sensor gave. Signals that share their `recording` were sampled together.

    `baseline` is the same sensor when the machine was sound: a recording of one channel, or a plant's profile.
    """

    sensor: Sensor
    channel: Channel
    recording: Recording
    machine: Machine
    baseline: Recording | Profile | None = None
    exported: ExportedSpectrum | None = None  # in place of the channel's samples
    history: History | None = None  # where a plant has one

    @property
    def is_overall(self) -> bool:
        """Whether it is only overall values."""
        return self.exported is None and not len(self.channel.samples)

    @property
    def overalls(self) -> list[OverallValue]:
        return overalls_by_sensor(self.recording).get(self.channel.name, [])

    @property
    def stated_levels(self) -> dict[str, float]:
        """What came with it, and no waveform can give: its temperature, and a collector's overall envelope."""
        own = self._stated(Dimension.ENVELOPE)
        levels = {TEMPERATURE: self.recording.temperature_c, "envelope": own[0].level.value if own else None}
        return {name: level for name, level in levels.items() if level is not None}

    @property
    def stated_velocity_mm_s(self) -> float:
        """The overall RMS velocity that came with it, or 0."""
        return next((each.level.as_rms().to("mm/s").value for each in self._stated(Dimension.VELOCITY)), 0.0)

    def _stated(self, dimension: Dimension) -> list[OverallValue]:
        """Those of its own channel, or else those of none."""
        alike = [each for each in self.recording.overalls if dimension_of(each.level.unit) is dimension]
        own = [each for each in alike if each.sensor and channels_called([self.channel], each.sensor)]
        return own or [each for each in alike if not each.sensor]

    @property
    def point(self) -> str:
        return self.sensor.place or f"channel {self.channel.name}"

    @property
    def name(self) -> str:
        return with_direction(self.point, self.sensor.direction)


@dataclass(frozen=True, eq=False)
class Measurement:
    signals: tuple[Signal, ...]

    @property
    def machine(self) -> Machine:
        return self.signals[0].machine

    @property
    def recordings(self) -> list[Recording]:
        return list(dict.fromkeys(signal.recording for signal in self.signals))

    @classmethod
    def joined(cls, parts: Iterable["Measurement"]) -> "Measurement":
        """A round: the points of one machine, recorded one after another."""
        return cls(tuple(signal for part in parts for signal in part.signals))


def measure(
    source: Source,
    settings: Settings,
    *,
    point: str = "",
    direction: str = "",
    temperature_c: float | None = None,
    overalls: tuple[OverallValue, ...] = (),
) -> Measurement:
    """The vibration signals of one file or array. The keywords are what a manifest's row says beside it."""
    machine = machine_of(settings)
    whole = read_with(source, settings, machine)
    if temperature_c is not None:
        whole = whole.changed(temperature_c=temperature_c)
    if overalls and whole.sensed:
        whole = whole.changed(overalls=overalls)
    point, direction = point or whole.point, direction or whole.direction
    baselines = (
        read_baselines(settings, whole, machine) if whole.sensed else _baselines_of_overalls(settings, whole, machine)
    )
    sensors = sensors_in(whole, machine)
    if not settings.chooses_channel and not point:
        _check_sensors_are_there(whole, machine, sensors)
    parts = [(recording, *part) for recording in whole.at_each_rate for part in parts_of(recording)]
    signals = []
    for recording, channel, exported in parts:
        sensor = sensors.get(channel.name, Sensor(channel.name))
        if sensor.measures_vibration:
            sensor = _placed(sensor, machine, point, direction, alone=len(parts) == 1)
            signals.append(Signal(sensor, channel, recording, machine, baselines.get(channel.name), exported))
    if not signals:
        raise VibdocError("The machine file says that no channel of this recording is vibration. Choose another.")
    return Measurement(tuple(signals))


def _baselines_of_overalls(settings: Settings, recording: Recording, machine: Machine) -> dict[str, Recording]:
    """By sensor: its earlier overall values, or the one waveform or spectrum that the baseline holds."""
    if settings.baseline is None:
        return {}
    own = Settings(rate_hz=settings.baseline_rate_hz, rpm=settings.baseline_rpm, unit=settings.baseline_unit)
    baseline, names = read_with(settings.baseline, own, machine), overalls_by_sensor(recording)
    if len(baseline.sensed) == len(names) == 1:
        return dict.fromkeys(names, replace(baseline, rpm=baseline.rpm or recording.rpm))
    earlier = {} if baseline.sensed else overalls_by_sensor(baseline)
    if names.keys().isdisjoint(earlier):
        raise VibdocError(
            "The baseline has none of the recording's overall values. Give another --baseline.", "baseline"
        )
    return {name: replace(baseline, overalls=tuple(values)) for name, values in earlier.items()}


def parts_of(recording: Recording) -> list[tuple[Channel, ExportedSpectrum | None]]:
    """Its waveforms, and the spectra that have none; or else its overall values. Only waveforms have samples."""
    parts: list[tuple[Channel, ExportedSpectrum | None]] = [(channel, None) for channel in recording.channels]
    for spectrum in recording.spectra:
        if spectrum.name not in recording.channel_names:
            parts.append(
                (
                    Channel(spectrum.name, np.empty(0), spectrum.unit, spectrum.number, envelope=spectrum.envelope),
                    spectrum,
                )
            )
    if not (parts or recording.overalls) and recording.temperature_c is not None:
        return [(Channel(TEMPERATURE, np.empty(0)), None)]
    return parts or [
        (Channel(name, np.empty(0), own[0].level.unit), None) for name, own in overalls_by_sensor(recording).items()
    ]


def overalls_by_sensor(recording: Recording) -> dict[str, list[OverallValue]]:
    """A velocity and an acceleration are one sensor's. Two velocities are two sensors'."""
    if any(each.sensor for each in recording.overalls):
        names = [each.sensor or "overall" for each in recording.overalls]
        return {name: [each for each in recording.overalls if name == (each.sensor or "overall")] for name in names}
    kinds = [dimension_of(each.level.unit) for each in recording.overalls]
    if len(set(kinds)) == len(kinds):
        return {"overall": list(recording.overalls)}
    return {each.name: [each] for each in recording.overalls}


def _placed(sensor: Sensor, machine: Machine, point: str, direction: str, *, alone: bool) -> Sensor:
    """A named point outweighs the channel's number, which is 1 in every file of a route."""
    if not point:
        return replace(sensor, direction=direction or sensor.direction)
    housing = place_named(point).housing
    there = next((each for each in machine.sensors if each.measures_vibration and each.where.housing == housing), None)
    if not alone:
        direction = sensor.direction or f"{direction} {without_unit(sensor.channel)}".strip()
    return Sensor(sensor.channel, point, direction, bearing=there.bearing if there else "")


def _check_sensors_are_there(recording: Recording, machine: Machine, sensors: dict[str, Sensor]) -> None:
    """A sensor that is missing while a channel goes unclaimed is a misspelling, and its bearing would be lost."""
    missing = [each for each in machine.sensors if each.measures_vibration and each not in sensors.values()]
    unclaimed = [channel for channel in recording.channels if channel.name not in sensors]
    if missing and unclaimed and len(recording.channels) > 1:
        raise VibdocError(
            f"The machine file has a sensor on channel {missing[0].channel!r}, which the recording lacks. "
            f"Correct it to one of: {list_channels(recording.channels)}.",
            "machine",
        )


def sensors_in(recording: Recording, machine: Machine) -> dict[str, Sensor]:
    """The machine file's sensors that the recording holds, by channel name."""
    columns: list[Numbered] = [each for part in recording.at_each_rate for each in part.columns]
    columns += recording.spectra
    found = {}
    for sensor in machine.sensors:
        if len(called := channels_called(columns, sensor.channel)) == 1:
            found[called[0].name] = sensor
    return found
