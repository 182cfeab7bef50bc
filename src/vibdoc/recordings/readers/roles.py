"""What each series measures, from its name, its unit and its shape. Only vibration is ever diagnosed."""

import re

import numpy as np

from vibdoc.core.forms import says_envelope, says_spectrum
from vibdoc.core.numbers import SECONDS, SPEED
from vibdoc.core.units import (
    Dimension,
    canonical_unit,
    dimension_named,
    is_other_unit,
    is_unit_of_motion,
    is_unit_of_temperature,
    squared_unit,
)
from vibdoc.core.wording import quoted
from vibdoc.machine.places import is_direction, place_named
from vibdoc.recordings.readers.contents import (
    FREQUENCY,
    SHAFT_SPEED,
    TACHOMETER,
    TEMPERATURE,
    TIME,
    VIBRATION,
    Purpose,
    Role,
    Series,
)
from vibdoc.recordings.readers.long import spread
from vibdoc.recordings.readers.pulses import has_pulses
from vibdoc.recordings.readers.statements import LEAST_BARE_RPM, number_named

_CLOCK_PART = Purpose(Role.CLOCK_PART, "a part of the time")
_SETTING = Purpose(Role.SETTING, "a setting")

_TIME_WORDS = re.compile(
    r"time|timestamp|datetime|zeit|temps|tiempo|elapsed|epoch|millis|micros|(milli|micro|nano)seconds?"
)
_CLOCK_NAMES = re.compile(r"year|month|day|date|hours?|hh?|hr|minutes?|min|mm?|seconds?|secs?|ss?")
_FREQUENCY_NAMES = re.compile(r"f|freq(s|uency|uencies|uenz)?|fréquence|k?hz|cpm|orders?")
_TACHOMETER_WORDS = re.compile(r"tach|tacho|tachometer|keyphasor|keyphaser|kph?|kø|trigger|trig|pulses?|encoder|ttl")
_TEMPERATURE_WORDS = re.compile(r"temp|tmp|temperatur[ea]?|température|thermocouple|rtd")
_VIBRATION_WORDS = re.compile(r"accel\w*|vib\w*|spectrum|spectral|psd|fft")
_SENSOR_WORDS = re.compile(
    r"ch|chan|channel|kanal|ai|input|sensor|probe|point|signal|raw|(time)?wave(form)?|twf|amplitudes?"
    r"|bearing|brg|lager|turbine|generator|gear|housing|casing|frame|base|foot|shaft|side|end|fe|ba"
)
_ROTATION_WORDS = re.compile(r"gyro?[xyz]?|gyroscope|angular")
_MAGNITUDE_WORDS = re.compile(r"abs|absolute|magnitude|resultant|total|norm|rms")
_OTHER_WORDS = {
    "torque": r"torque|drehmoment",
    "a current": r"current|amps|strom",
    "a pressure": r"pressure|druck",
    "a force or a strain": r"force|strain",
    "sound": r"mic|microphone|sound",
    "a magnetic field": r"magnet\w*|mag[xyz]",
    "an angle": r"angle|roll|yaw|quat\w*",
    "a process value": r"flow|power|humidity|batt(ery)?|vbatt?|rssi",
    "a label": r"label|class|status|flag|id",
}
_PLACES = re.compile(r"\b((high|low) pressure \w|pressure side|power (end|turbine))")  # of a machine
# These may name a place or a sensor too, so they count only where the values hardly change.
_STATE_WORDS = re.compile(r"load|fault|state|mode|condition|target|voltage|supply|position")
_GENERIC_NAMES = re.compile(r"data|values?|[xyz]|samples|signal|\d+")

_HEAD = 4096  # samples that show a series' shape
_RISES_TO_A_FALL = 20  # in a clock that jitters or wraps
_MOST_CLOCK_PARTS = 6  # from the year to the second
_OFFSET_TO_SWING = 3  # a temperature or a speed stands this far from zero, and vibration does not


def _words(name: str) -> list[str]:
    """Of the last part of a nested name that says something: "tach" in "run.tach.data"."""
    parts = re.split(r"(?<=\w)[./:](?=\w)", re.sub(r"\s*[(\[].*[)\]]$", "", name))
    while len(parts) > 1 and (_GENERIC_NAMES.fullmatch(parts[-1].lower()) or SECONDS.size_of(parts[-1])):
        parts.pop()
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", parts[-1]).lower())


def _says(pattern: re.Pattern[str], words: list[str]) -> bool:
    return any(map(pattern.fullmatch, words))


def is_frequency_axis(name: str, unit: str) -> bool:
    return bool(_FREQUENCY_NAMES.fullmatch(unit.lower().strip()) or _says(_FREQUENCY_NAMES, _words(name)[:1]))


def find_purposes(every: list[Series]) -> None:
    for series in every:
        if series.purpose is VIBRATION:
            series.purpose = _purpose(series)
    _find_clock_parts(every)
    # Shape alone marks a tachometer only beside some vibration, since it is no use by itself.
    signals = [series for series in every if series.purpose is VIBRATION]
    unitless = [series for series in signals if not is_unit_of_motion(series.unit)] if len(signals) > 1 else []
    pulsing = [series for series in unitless if has_pulses(series.samples)]
    if len(pulsing) < len(signals):
        for series in pulsing:
            series.purpose = TACHOMETER


def motion_named(name: str) -> Dimension | None:
    """The kind of motion that a name such as "accX", "Ay", "gFz" or "DE velocity" says."""
    words = _words(name)
    return next(filter(None, map(dimension_named, [*words, "".join(words)])), None)


def _is_called_vibration(series: Series) -> bool:
    return bool(motion_named(series.name) or _says(_VIBRATION_WORDS, _words(series.name)) or says_envelope(series.name))


def _is_surely_vibration(series: Series) -> bool:
    has_unit = is_unit_of_motion(series.unit) or bool(squared_unit(series.unit)) or says_envelope(series.unit)
    return has_unit or _is_called_vibration(series) or series.own_name.lower() in ("x", "y", "z")


def _is_called_after_a_sensor(series: Series) -> bool:
    """By its number, its place or its direction."""
    words = _words(series.name)
    if all(map(_GENERIC_NAMES.fullmatch, words)) or _says(_SENSOR_WORDS, words):
        return True
    place = place_named(" ".join(word for word in words if len(word) > 1))
    return bool(place.unit or place.end or place.direction or is_direction("".join(words)))


def keep_evident_vibration(every: list[Series]) -> None:
    """Where a file says of some series that they are vibration, those of which it says nothing are not."""
    candidates = [series for series in every if series.purpose is VIBRATION]
    if any(map(_is_surely_vibration, candidates)):
        for series in candidates:
            if not (_is_surely_vibration(series) or _is_called_after_a_sensor(series)):
                series.purpose = Purpose(Role.OTHER, "of an unknown kind")


def _purpose(series: Series) -> Purpose:
    words = _words(series.name)
    if is_unit_of_temperature(series.any_unit):
        return TEMPERATURE
    if _says(_TACHOMETER_WORDS, words) and has_pulses(series.samples):
        return TACHOMETER
    if is_unit_of_motion(series.unit):
        return VIBRATION
    if purpose := _speed_or_setting(series, words):
        return purpose
    if _says(_TEMPERATURE_WORDS, words) and not canonical_unit(series.unit) and _is_offset(series.samples):
        return TEMPERATURE
    if _rises(series.samples):
        is_named = is_frequency_axis(series.name, series.unit or series.stated.axis_unit)
        is_time = SECONDS.size_of(series.unit) or _says(_TIME_WORDS, words)
        return FREQUENCY if is_named or (says_spectrum(series.name) and not is_time) else TIME
    if SECONDS.size_of(series.unit) or (_says(_TIME_WORDS, words[:1]) and not _swings(series.samples)):
        return TIME
    if words == ["t"] and _is_offset(series.samples):
        return TEMPERATURE
    if _says(_ROTATION_WORDS, words):
        return Purpose(Role.OTHER, "a rotation")
    is_named = _is_called_vibration(series) and not is_other_unit(series.unit)
    if is_named or (not series.unit and _PLACES.search(" ".join(words))):
        return VIBRATION
    return _other_quantity(series, words)


def counts_down(series: Series) -> bool:
    """Whether it is the time of a table that has its latest row first, as a database exports it."""
    is_named = series.purpose is TIME or SECONDS.size_of(series.unit) or _says(_TIME_WORDS, _words(series.name)[:1])
    return bool(is_named) and _rises(series.samples[::-1])


def purpose_in_waveform(series: Series) -> Purpose:
    """The magnitude of several axes is rectified, and so has harmonics that the machine has not."""
    if series.decibels:
        return Purpose(Role.OTHER, "a level in dB")
    is_magnitude = _says(_MAGNITUDE_WORDS, _words(series.name)) and not says_envelope(series.name)
    if is_magnitude and np.all(spread(series.samples) >= 0):
        return Purpose(Role.OTHER, "a magnitude that was computed from waveforms")
    return VIBRATION


def _speed_or_setting(series: Series, words: list[str]) -> Purpose | None:
    what, unit = number_named(series.own_name) or number_named(" ".join(words)) or ("", "")
    if what not in ("", "speed"):
        values = spread(series.samples)
        return _SETTING if len(values) and np.ptp(values) == 0 else None
    says_rpm = series.any_unit.lower() in ("rpm", "r/min", "1/min") or (
        "rpm" in words and not re.search(r"\d{3}", series.name)
    )
    is_tachometer = _says(_TACHOMETER_WORDS, words)
    if not (what or is_tachometer or says_rpm) or is_frequency_axis(series.name, ""):
        return None
    if has_pulses(series.samples):
        return TACHOMETER
    values = spread(series.samples)
    is_level = len(values) > 1 and np.median(values) > _OFFSET_TO_SWING * np.abs(np.diff(values)).mean()
    if says_rpm or SPEED.size_of(series.unit or unit) or (is_level and np.median(values) > LEAST_BARE_RPM):
        return SHAFT_SPEED
    return TACHOMETER if is_tachometer else Purpose(Role.OTHER, "a speed with no known unit")


def _other_quantity(series: Series, words: list[str]) -> Purpose:
    for what, pattern in _OTHER_WORDS.items():
        if _says(re.compile(pattern), words):
            return Purpose(Role.OTHER, what)
    if is_other_unit(series.any_unit):
        return Purpose(Role.OTHER, f"in {quoted(series.any_unit)}")
    if _says(_STATE_WORDS, words) and _hardly_changes(series.samples):
        return Purpose(Role.OTHER, "a process value or a label")
    return VIBRATION


def _rises_and_falls(values: np.ndarray) -> tuple[int, int]:
    values = np.asarray(values)
    values = values[np.isfinite(values)]
    return int(np.count_nonzero(values[1:] > values[:-1])), int(np.count_nonzero(values[1:] < values[:-1]))


def _swings(samples: np.ndarray) -> bool:
    rises, falls = _rises_and_falls(samples[:_HEAD])
    return falls > rises / 4


def _rises(samples: np.ndarray) -> bool:
    """No vibration rises from start to end, or drops only to start again."""
    rises, falls = _rises_and_falls(samples[:_HEAD])
    if rises < max(2, min(len(samples), _HEAD) / 200, _RISES_TO_A_FALL * falls):
        return False
    rises, falls = _rises_and_falls(spread(samples))
    return rises >= _RISES_TO_A_FALL * falls


def _is_offset(samples: np.ndarray) -> bool:
    values = spread(samples)
    with np.errstate(all="ignore"):
        return len(values) > 0 and bool(abs(values.mean()) > _OFFSET_TO_SWING * values.std())


def _find_clock_parts(every: list[Series]) -> None:
    """Columns of whole numbers that hardly change, just before a column of time, are its hours, minutes and seconds."""
    for position, axis in [(position, series) for position, series in enumerate(every) if series.purpose is TIME]:
        for before in reversed(every[max(position - _MOST_CLOCK_PARTS, 0) : position]):
            is_unnamed = before.name.rpartition(":")[2].isdecimal()
            may_be = is_unnamed or _CLOCK_NAMES.fullmatch("".join(_words(before.name)))
            if not (may_be and len(before.samples) == len(axis.samples) and _hardly_changes(before.samples)):
                break
            before.purpose = _CLOCK_PART


def _hardly_changes(samples: np.ndarray) -> bool:
    return bool(np.all(np.mod(spread(samples), 1) == 0)) and sum(_rises_and_falls(samples[:_HEAD])) < _HEAD / 100
