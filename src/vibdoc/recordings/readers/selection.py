"""Which of a file's series are diagnosed, and under which number and name."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from vibdoc.core.decibels import decibels_in
from vibdoc.core.errors import VibdocError
from vibdoc.core.units import canonical_unit, dimension_of, is_unit_of_motion
from vibdoc.core.wording import listed, quoted
from vibdoc.recordings.readers.contents import Contents, Purpose, Role, Series
from vibdoc.recordings.readers.exported_spectra import is_bare_spectrum, purpose_in_spectrum, stated_frequency_axis
from vibdoc.recordings.readers.long import spread
from vibdoc.recordings.readers.pieces import join_pieces
from vibdoc.recordings.readers.roles import (
    counts_down,
    find_purposes,
    keep_evident_vibration,
    motion_named,
    purpose_in_waveform,
)
from vibdoc.recordings.readers.sampling import axes_of
from vibdoc.recordings.readers.statements import Stated
from vibdoc.recordings.readers.strays import drop_totals, mark_other_codes, mark_usual_codes
from vibdoc.recordings.recording import channels_called, find_channel
from vibdoc.recordings.settings import Settings

_NO_CHANNELS = (Role.TIME, Role.CLOCK_PART, Role.FREQUENCY, Role.SETTING)
_LEFT_OUT = (Role.OTHER, Role.TEMPERATURE, Role.NO_AMPLITUDES)
_MOST_CAUSES = 4


def sort_out(contents: Contents, settings: Settings, declared: Mapping[str, Purpose]) -> None:
    """Give each series its purpose, and each channel its number. `declared` is what a machine file says."""
    _drop_empty(contents)
    _unfold(contents)
    _take_directions_from_units(contents)
    _drop_units_of_others(contents)
    _put_earliest_first(contents)
    for series in contents.with_role(Role.VIBRATION):
        mark_usual_codes(series, contents)
    find_purposes(contents.series)
    drop_totals(contents)
    _drop_empty(contents)
    _take_settings_from_columns(contents)
    join_pieces(contents, settings, are_declared=bool(declared))
    keep_evident_vibration(contents.series)
    _number(contents)
    for name, purpose in declared.items():
        matches = channels_called(contents.series, name)
        if len(matches) == 1 and matches[0].role not in _NO_CHANNELS:
            matches[0].purpose = purpose
    for series in contents.with_role(Role.VIBRATION):
        axes = axes_of(series, contents)
        if axes and axes[0].role is Role.FREQUENCY:
            series.frequency_axis = axes[0]
        elif not axes and is_bare_spectrum(series, settings.rate_hz):
            series.frequency_axis = stated_frequency_axis(series, contents, settings.rate_hz)
            if not series.frequency_axis:
                series.purpose = Purpose(Role.NO_AMPLITUDES, "a spectrum with no frequencies, df or fmax")
                continue
        has_linear_unit = canonical_unit(series.any_unit) and not series.decibels
        if series.frequency_axis and settings.unit and decibels_in(settings.unit) and not has_linear_unit:
            series.unit = settings.unit
        series.purpose = purpose_in_spectrum(series) if series.frequency_axis else purpose_in_waveform(series)
        if series.role is Role.VIBRATION and not series.frequency_axis:
            mark_other_codes(series, contents)


def chosen_signal(contents: Contents, wanted: str | int) -> Series:
    """A user may choose a microphone or a current, but not a tachometer, a temperature or the time."""
    series = find_channel(contents.series, wanted)
    if series.role is Role.OTHER:
        contents.notes.append(f"The channel {quoted(series.name)} was diagnosed as chosen, though it is {series.what}.")
    elif series.role is not Role.VIBRATION:
        raise VibdocError(f"{series.name!r} is {series.what}, not vibration. Give another --channel.", "channel")
    return series


def all_signals(contents: Contents) -> list[Series]:
    for series in contents.series:
        if series.role in _LEFT_OUT:
            contents.notes.append(f"The channel {quoted(series.name)} is {series.what}, and was not diagnosed.")
        elif series.role is not Role.VIBRATION:
            contents.reasons.append(f"{quoted(series.name)} is {series.what}.")
    signals = contents.with_role(Role.VIBRATION)
    is_only_a_temperature = contents.temperature_c is not None and not contents.series
    if not (signals or contents.levels or is_only_a_temperature):
        causes = "".join(f" {note}" for note in contents.notes[:_MOST_CAUSES])
        raise VibdocError(f"it holds no series of vibration samples.{causes} Export the waveform, one column a sensor.")
    return signals


def _drop_empty(contents: Contents) -> None:
    def is_empty(samples: np.ndarray) -> bool:
        return not len(samples) or (contents.is_table and np.isnan(samples[0]) and bool(np.isnan(samples).all()))

    empty = [series for series in contents.series if is_empty(series.samples)]
    contents.notes += [f"The channel {quoted(series.name)} was left out: it holds no samples." for series in empty]
    contents.series = [series for series in contents.series if series not in empty]


def _unfold(contents: Contents) -> None:
    """A route export folds one series into several pairs of columns with the same two headings."""
    names = [series.name for series in contents.series]
    if not contents.is_table or len(names) < 4 or names != names[:2] * (len(names) // 2):
        return
    axes, values = [], []
    for axis, series in zip(contents.series[::2], contents.series[1::2], strict=True):
        present = np.isfinite(axis.samples)
        axes.append(axis.samples[present])
        values.append(series.samples[present])
    if all(map(len, axes)) and all(earlier[0] < earlier[-1] <= later[0] for earlier, later in pairwise(axes)):
        axis, series = contents.series[:2]
        contents.series = [replace(axis, samples=np.concatenate(axes)), replace(series, samples=np.concatenate(values))]
        contents.reasons.append(f"Its {len(axes)} pairs of columns continue one another, and are one series.")


def _take_directions_from_units(contents: Contents) -> None:
    """Beside "MDE (H)", the V of "MDE (V)" is vertical and not volts."""
    if not any(series.unit == "H" for series in contents.series):
        return
    for series in contents.series:
        if series.unit in ("H", "V", "A"):
            if not re.search(rf"[(\[]{series.unit}[)\]]", series.name):
                series.name += f" {series.unit}"
            series.unit = ""


def _drop_units_of_others(contents: Contents) -> None:
    """A header's unit is a channel's only if it states one, and of the kind that the channel's name says."""
    for series in contents.series:
        stated, named = series.stated, motion_named(series.name)
        is_other_kind = is_unit_of_motion(stated.unit) and named not in (
            None,
            dimension_of(canonical_unit(stated.unit)),
        )
        if not series.unit and stated.unit and (len(stated.units) > 1 or is_other_kind):
            units = listed(list(stated.units or [stated.unit]))
            doubt = f"The file states {units}, but no unit of {quoted(series.name)}. Give --unit."
            series.stated = replace(stated, unit="", doubts=(*stated.doubts, doubt))


def _in_table_of(column: Series, contents: Contents) -> list[Series]:
    return [series for series in contents.series if series.group == column.group]


def _put_earliest_first(contents: Contents) -> None:
    for clock in filter(counts_down, contents.series if contents.is_table else ()):
        for series in _in_table_of(clock, contents):
            series.samples = series.samples[::-1]
        contents.reasons.append(f"The times in {quoted(clock.name)} fall, so the rows were turned round.")


def _take_settings_from_columns(contents: Contents) -> None:
    for column in contents.with_role(Role.SETTING):
        stated = Stated.of([(column.own_name, spread(column.samples)[0])])
        for series in _in_table_of(column, contents):
            series.stated = series.stated.joined(stated)


def _number(contents: Contents) -> None:
    """As `--channel N` and machine files count them. Channels with no names, or equal ones, get their number."""
    channels = [
        series
        for series in contents.series
        if series.role not in _NO_CHANNELS and not (series.role is Role.SPEED and "rpm" in series.name.lower())
    ]
    names = [series.name for series in channels]
    are_unnamed = all(map(str.isdecimal, names))
    for series in contents.series:
        if series not in channels and series.name.isdecimal():
            series.name = f"column {series.name}"
    for number, series in enumerate(channels, start=1):
        series.number = number
        if are_unnamed:
            series.name = str(number)
        elif names.count(series.name) > 1:
            series.name = f"{number}: {series.name}"
