"""From the series that a reader found to a `Recording`. Whatever is left out or assumed is noted."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from functools import reduce

import numpy as np

from vibdoc.core.errors import VibdocError
from vibdoc.core.forms import without_envelope
from vibdoc.core.units import canonical_unit, is_unit_of_temperature
from vibdoc.core.wording import quoted
from vibdoc.machine.places import direction_named, place_named
from vibdoc.recordings.readers import envelopes, selection, speed
from vibdoc.recordings.readers.calibration import Uncalibrated, calibrated
from vibdoc.recordings.readers.contents import Contents, Purpose, Role, Series, check_size
from vibdoc.recordings.readers.exported_spectra import exported_spectrum
from vibdoc.recordings.readers.levels import overall_values
from vibdoc.recordings.readers.long import scaled, spread
from vibdoc.recordings.readers.sampling import by_rate
from vibdoc.recordings.readers.statements import Stated
from vibdoc.recordings.recording import Channel, Recording
from vibdoc.recordings.settings import Settings
from vibdoc.recordings.temperatures import in_celsius, names_temperature

_MOST_NOTES = 12
_COARSE_UNITS = ("g", "m/s2", "in/s", "m/s")
_MOST_LEVELS_OF_A_SWITCH = 3
_FINE_UNITS = ("mg", "µg", "mm/s2", "µm/s2", "µm/s", "µm", "mV", "µV")  # in which scaled samples may be whole numbers


def assemble(contents: Contents, settings: Settings, declared: Mapping[str, Purpose]) -> Recording:
    """`declared` is what a machine file says that channels measure, by their name or number."""
    check_size(samples=sum(len(series.samples) for series in contents.series))
    selection.sort_out(contents, settings, declared)
    if settings.chooses_channel and any(series.number for series in contents.series):
        signals = [selection.chosen_signal(contents, str(settings.channel))]
    else:
        signals = selection.all_signals(contents)
    envelopes.mark(contents, signals, settings)
    for series in signals:
        _apply_scale_factor(series, contents)
    rpm, speed_column = speed.speed_in(contents, signals, settings.rpm)

    waveforms = [series for series in signals if not series.frequency_axis]
    spectra = [
        exported_spectrum(each, each.frequency_axis, rpm, contents.notes) for each in signals if each.frequency_axis
    ]
    groups = by_rate(waveforms, contents, settings.rate_hz)
    first, *further = [_sampled_at(rate_hz, group, speed_column, contents) for rate_hz, group in groups.items()] or [
        Recording((), 0.0)
    ]
    recording = replace(first, spectra=tuple(spectra), at_other_rates=tuple(further))
    overalls = overall_values(contents, settings, are_all=not signals) if contents.levels else ()
    recording = replace(recording, overalls=overalls, temperature_c=_temperature_c(contents))
    recording = calibrated(recording, settings, {series.name: _scale_of(series) for series in signals})

    channels = [channel for part in recording.at_each_rate for channel in part.channels]
    if rpm == 0 and settings.rpm is None and not (channels and all(map(speed.is_at_rest, channels))):
        contents.notes.append("The file's speed reads 0, as with no tachometer, and was not used. Give --rpm N.")
        rpm = None
    if any(len(series.stated.sensitivities) > 1 for series in signals) and not settings.chooses_channel:
        contents.notes.append("The file states several sensitivities. Give each --channel its own --sensitivity.")
    doubts = [doubt for stated in contents.statements(signals) for doubt in stated.doubts]
    settled = ["--rpm"] * (rpm is not None) + ["--unit"] * bool(settings.unit)
    contents.notes += [doubt for doubt in doubts if not any(flag in doubt for flag in settled)]
    return _described(recording.changed(rpm=rpm), contents, signals)


def _temperature_c(contents: Contents) -> float | None:
    """As the file states it, or else the median of its one column of temperatures in degrees."""
    columns = [each for each in contents.with_role(Role.TEMPERATURE) if names_temperature(each.own_name)]
    stated = (contents.temperature_c, *(degrees for each in contents.series for degrees in each.stated.temperatures_c))
    # With no unit, a column may be in counts.
    if len(columns) == 1 and is_unit_of_temperature(columns[0].unit) and len(values := spread(columns[0].samples)):
        stated += (in_celsius(float(np.median(values)), columns[0].unit),)
    return next((each for each in stated if each is not None), None)


def _apply_scale_factor(series: Series, contents: Contents) -> None:
    """Whole numbers beside a scale factor, or in a unit as coarse as g, are a converter's counts."""
    factors, values = series.stated.scale_factors, spread(series.samples)
    if np.any(values % 1) or factors == (1,):
        return
    if not factors:
        if canonical_unit(series.any_unit) in _COARSE_UNITS and len(np.unique(values)) > _MOST_LEVELS_OF_A_SWITCH:
            contents.notes.append(
                f"The samples are whole numbers, so they were taken as a converter's counts and not as "
                f"{series.any_unit}. To judge their level, state a scale factor, or give --unit."
            )
            series.unit, series.stated = "", replace(series.stated, unit="")
        elif not (series.any_unit or series.is_fraction):
            contents.reasons.append("The samples are whole numbers with no unit, as a converter's counts are.")
        return
    if len(factors) == 1 and factors[0] < 1 and canonical_unit(series.any_unit) not in _FINE_UNITS:
        series.samples = scaled(series.samples, factors[0])
        contents.notes.append(f"The samples were multiplied by the file's scale factor of {factors[0]:g}.")
    else:
        series.unit, series.stated = "", replace(series.stated, unit="")
        contents.notes.append(
            f"The file's scale factor of {factors[0]:g} may multiply, divide or be applied already, so no level is "
            "judged. If the samples are scaled, give --unit."
        )


def _scale_of(series: Series) -> Uncalibrated:
    sensitivity = series.stated.sensitivities[0] if len(series.stated.sensitivities) == 1 else None
    return Uncalibrated(
        series.any_unit, series.is_fraction, sensitivity, series.decibels is not None, series.stated.is_si
    )


def _sampled_at(rate_hz: float, signals: list[Series], speed_column: Series | None, contents: Contents) -> Recording:
    """The channels of one rate, with the tachometer and the speed brought to that rate."""
    channels = []
    for series in sorted(signals, key=lambda each: each.number):
        # Brackets that hold no unit, as in "DE (horizontal)", leave the unit to the header.
        unit = canonical_unit(series.unit) or canonical_unit(series.stated.unit)
        channels.append(
            Channel(series.name, _filled_part(series, contents), unit, series.number, unit, series.envelope)
        )
    together = len({series.group for series in signals}) == len({len(each.samples) for each in channels}) == 1
    is_whole = all(len(channel.samples) == len(signals[0].samples) for channel in channels)
    tachometer = speed.tachometer_channel(contents, signals[0], rate_hz) if is_whole else None
    speeds = speed.speed_channel(speed_column, signals[0], rate_hz) if speed_column and is_whole else None

    taken = [each.name for each in (*channels, tachometer, speeds) if each]
    beside = [
        each for each in contents.series if each.number and each.role is not Role.VIBRATION and each.name not in taken
    ]
    for unused in (each for each in beside if each.role is Role.TACHOMETER):
        contents.notes.append(
            f"The tachometer {quoted(unused.name)} was not used: it is a second one, or has another length."
        )
    others = tuple(Channel(each.name, each.samples, None, each.number) for each in beside)
    return Recording(
        tuple(channels), rate_hz, speed=speeds, tachometer=tachometer, others=others, simultaneous=together
    )


def _filled_part(series: Series, contents: Contents) -> np.ndarray:
    """In a table, a channel that starts late or ends early has empty cells beside the samples of the others."""
    samples = series.samples
    if not contents.is_table or not np.isnan(samples[[0, -1]]).any():
        return samples
    if sum(each.number > 0 and each.group == series.group for each in contents.series) == 1:
        return samples
    present = np.flatnonzero(~np.isnan(samples))
    first, last = int(present[0]), int(present[-1])
    contents.notes.append(
        f"The channel {quoted(series.name)} has only samples {first + 1} to {last + 1} of {len(samples)}."
    )
    return samples[first : last + 1]


def _described(recording: Recording, contents: Contents, signals: list[Series]) -> Recording:
    """With the place and the time that the file states, and all that was noted on the way."""
    own = contents.statements(signals)
    stated = reduce(Stated.joined, [*own, *(series.stated for series in contents.with_role(Role.TIME))])
    if len(assets := {each.asset for each in own} - {""}) > 1:
        raise VibdocError(f"it holds several machines: {', '.join(sorted(assets))}. Save one machine a file.")
    if len({each.point for each in own}) > 1:
        stated = replace(stated, point="")
    if len({each.direction for each in own}) > 1:
        stated = replace(stated, direction="")
    # A route export has "P2 -M2P --> Motor Inboard Horizontal PeakVue".
    point = without_envelope(stated.point.rpartition("-->")[2].strip())
    time = _time(stated, contents)
    notes = list(dict.fromkeys([*recording.notes, *contents.notes]))
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES - 1 :] = [f"There are {len(notes) - _MOST_NOTES + 1} more remarks of this kind."]
    return recording.changed(
        point=point,
        direction=direction_named(stated.direction) or place_named(point).direction,
        time=time,
        asset=stated.asset,
        notes=tuple(notes),
        reasons=tuple(dict.fromkeys(contents.reasons)),
    )


def _time(stated: Stated, contents: Contents) -> datetime | None:
    try:
        return stated.time()
    except VibdocError as error:
        contents.reasons.append(f"The file's time was not used. {error}")
        return None
