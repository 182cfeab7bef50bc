"""Overall values among a message's numbers. A number is one if every word of its name says which."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from vibdoc.core.errors import MissingSettingError, VibdocError
from vibdoc.core.forms import says_envelope
from vibdoc.core.quantities import Quantity
from vibdoc.core.units import (
    Amplitude,
    Dimension,
    canonical_unit,
    dimension_named,
    dimension_of,
    factor,
    split_amplitude,
)
from vibdoc.core.wording import quoted
from vibdoc.machine.places import is_direction, place_named
from vibdoc.recordings.readers.contents import Contents, Level
from vibdoc.recordings.readers.statements import is_statement, text_named
from vibdoc.recordings.recording import OverallValue
from vibdoc.recordings.settings import Settings
from vibdoc.recordings.temperatures import in_celsius, names_temperature

# Names that say nothing of what they hold.
WRAPPERS = re.compile(
    r"payload|message|msg|body|data|values?|val|samples|channels|axes|sensors?|sensordata|points|measurements?"
    r"|readings?|metrics|features|telemetry|results?|object|decoded|uplink|(time)?waveforms?|raw(data)?|amplitudes"
)
_LEVEL_WORDS = re.compile(r"overalls?|oa|levels?|vib|vibration|iso|axis")
_MOTION_WORDS = re.compile(r"vib\w*|rms|peak|pp|[xyz]|samples|fft|spectr\w+|wave\w*")
_AMPLITUDE_WORDS: dict[str, Amplitude] = {"rms": "RMS", "peak": "peak", "pp": "peak-to-peak"}
_INITIALS = {"v": Dimension.VELOCITY, "a": Dimension.ACCELERATION, "d": Dimension.DISPLACEMENT}
_NOT_MEASURED = re.compile(r"alarm|alert|danger|limit|warn|trip|thresh|baseline|config|setting|range|peaks|bands?\b")
_REWRITES = (
    (r"(?<=[a-z])(?=[A-Z])(?!E\b)", " "),
    (r"(?i)\d+[-_ ]\d+ ?k?_?hz", ""),  # the band that it covers
    (r"(?i)(?<![a-z])(peak|pk|p)[-_ ]?(to|2)?[-_ ]?(peak|pk|p)(?![a-z])", " pp "),
    (r"(?i)(?<![a-z])(pk|max)(?![a-z])", " peak "),
    (r"(?i)(?<![a-z])([vadg])(?=rms|peak)", r"\1 "),
    (r"(?i)peak[-_ ]+vue", "peakvue"),
)
_NUMBER_AND_UNIT = re.compile(r"\s*(-?\d+[.,]?\d*(?:[eE][-+]?\d+)?|nan\b|inf\b)\s*(.{0,20})")
_LONGEST_UNIT_WORDS = 3  # as in m_s_2


@dataclass(frozen=True)
class _Number:
    path: tuple[str, ...]
    value: float
    own_unit: str
    units_around: tuple[str, ...]  # the nearest first


def add_levels(contents: Contents, tree: Any) -> None:
    """Add the overall values and the temperature in nested objects: one of each kind for each sensor, RMS first."""
    numbers = list(_numbers(tree, (), {}))
    has_horizontal = any("h" in _words(key) for number in numbers for key in number.path)
    found: dict[tuple[str, Dimension | None], Level] = {}
    unused = []
    for number in numbers:
        if _NOT_MEASURED.search(" ".join(number.path).lower()):
            unused.append(number)
        elif contents.temperature_c is None and (degrees := _celsius(number)) is not None:
            contents.temperature_c = degrees
        elif not (level := _level(number, has_horizontal)):
            unused.append(number)
        elif not 0 <= level.value < math.inf:
            contents.notes.append(f"The overall value {quoted('.'.join(number.path))} is missing or below zero.")
        else:
            kept = found.setdefault((level.sensor, level.dimension), level)
            if level.amplitude == "RMS" and kept.amplitude != "RMS":
                found[level.sensor, level.dimension] = level
            elif level.amplitude == kept.amplitude and level.unit == kept.unit and level.value != kept.value:
                name = ".".join(number.path)  # which alone tells the two apart
                found[name, level.dimension] = replace(level, sensor=name)
    contents.levels = list(found.values())
    if names := [number.path[-1] for number in unused if not is_statement(number.path[-1])]:
        contents.reasons.append(f"These numbers were not used: {', '.join(dict.fromkeys(names))[:300]}.")


def speaks_of_motion(name: str) -> bool:
    """True of "acc_x", "vibLevel" and "rms", and false of "battery_level"."""
    return any(dimension_named(word) or says_envelope(word) or _MOTION_WORDS.fullmatch(word) for word in _words(name))


def _numbers(value: Any, path: tuple[str, ...], units: dict[frozenset[str], str]) -> Iterator[_Number]:
    """`units` are those stated so far, each under the words of what it is for: none for "unit", one for "acc_unit"."""
    if isinstance(value, Mapping):
        stated = {key: _words(key) for key, unit in value.items() if isinstance(unit, str) and key}
        own = {frozenset(_kinds(words[:-1])): value[key] for key, words in stated.items() if _is_unit_key(words)}
        for key, member in value.items():
            yield from _numbers(member, (*path, key), units | own)
    elif path and isinstance(value, int | float | str) and (written := _NUMBER_AND_UNIT.fullmatch(str(value))):
        words = _kinds(_words(" ".join(path)))
        fitting = sorted((whose for whose in units if whose <= words), key=len, reverse=True)
        yield _Number(path, float(written[1].replace(",", ".")), written[2], tuple(units[whose] for whose in fitting))


def _is_unit_key(words: list[str]) -> bool:
    return bool(words) and (words[-1] in ("u", "uom") or text_named(words[-1]) == "unit")


def _kinds(words: list[str]) -> set[str]:
    """With one spelling for "vel" and "velocity", and for "temp" and "temperature"."""
    return {str(dimension_named(word) or word[:4]) for word in words}


def _words(name: str) -> list[str]:
    for pattern, replacement in _REWRITES:
        name = re.sub(pattern, replacement, name[:200])
    return re.findall(r"[^\W_]+", name.lower())


def _celsius(number: _Number) -> float | None:
    """The machine's temperature, if this number is that. With no unit it is in °C."""
    key = next((key for key in reversed(number.path) if not WRAPPERS.fullmatch(key.lower())), "")
    is_temperature = names_temperature(key) and math.isfinite(number.value)
    return in_celsius(number.value, number.own_unit, key, *number.units_around) if is_temperature else None


def _without_unit(words: list[str]) -> tuple[list[str], str | None]:
    """The other words of a name such as "velocity mm s x", and the unit in it."""
    for length in range(_LONGEST_UNIT_WORDS, 0, -1):
        for start in range(len(words) - length + 1):
            own = words[start : start + length]
            written = "/".join(word for word in own if word != "per").replace("/2", "2")
            unit = None if written in ("v", "m", "in") or _AMPLITUDE_WORDS.keys() & own else canonical_unit(written)
            if unit and dimension_of(unit) is not Dimension.VOLTAGE:
                return words[:start] + words[start + length :], unit
    return words, None


def _is_place(word: str) -> bool:
    place = place_named(word)
    return bool(is_direction(word) or place.unit or place.end or re.fullmatch(r"(ch|channel|s|sensor)?\d[hva]?", word))


def _level(number: _Number, has_horizontal: bool) -> Level | None:
    """Beside an H, the words V and A are directions. Otherwise they are velocity and acceleration."""
    unit = canonical_unit(number.own_unit)
    amplitude = split_amplitude(number.own_unit)[1]
    dimension: Dimension | None = None
    is_called_level, sensor = False, []
    for depth, key in enumerate(number.path, start=1):
        words, named_unit = _without_unit(_words(key))
        unit = unit or named_unit
        for word in words:
            if says_envelope(word):
                dimension = Dimension.ENVELOPE
            elif re.fullmatch(r"(a|acc|accel)[xyz]", word):
                dimension = dimension or Dimension.ACCELERATION
                sensor.append(word[-1])
            elif named := dimension_named(word) or (None if has_horizontal or dimension else _INITIALS.get(word)):
                dimension = dimension or named
            elif word in _AMPLITUDE_WORDS:
                amplitude = _AMPLITUDE_WORDS[word]
            elif _LEVEL_WORDS.fullmatch(word):
                is_called_level = True
            elif _is_place(word):
                sensor.append(word.upper() if place_named(word).end and len(word) < 5 else word)
            elif not WRAPPERS.fullmatch(word) and depth == len(number.path):
                return None
    if number.own_unit and not canonical_unit(number.own_unit):
        return None
    level = _with_unit(Level(" ".join(sensor), number.value, dimension, unit, amplitude), number.units_around)
    if level.dimension is Dimension.VOLTAGE:
        return None
    # A bare acceleration or displacement is one sample, gravity or a gap. Sensors send velocity only as a level.
    is_velocity = level.dimension is Dimension.VELOCITY and (level.unit or dimension_named(number.path[-1]))
    return level if level.amplitude or is_called_level or is_velocity or level.dimension is Dimension.ENVELOPE else None


def _with_unit(level: Level, around: tuple[str, ...]) -> Level:
    """With its own unit, or else the first of those around it that is of the kind that its name says."""
    kinds = {level.dimension, Dimension.ACCELERATION} if level.dimension is Dimension.ENVELOPE else {level.dimension}
    fitting = (each for each in around if level.dimension is None or dimension_of(canonical_unit(each)) in kinds)
    written = level.unit or next(fitting, "")
    if not (unit := canonical_unit(written)):
        return level
    level = replace(level, unit=unit, amplitude=level.amplitude or split_amplitude(written)[1])
    if level.dimension is Dimension.ENVELOPE and dimension_of(unit) is Dimension.ACCELERATION:
        return replace(level, value=level.value * factor(unit, "g"), unit="gE")  # which is no acceleration
    return replace(level, dimension=dimension_of(unit))


def overall_values(contents: Contents, settings: Settings, *, are_all: bool) -> tuple[OverallValue, ...]:
    """The levels that have a unit. If they `are_all` that the file holds, --unit and --channel are for them."""
    values, without_unit = [], []
    for written in contents.levels:
        level = _with_unit(written, (settings.unit or "",)) if are_all else written
        name = f"{level.sensor} {level.dimension.name.lower() if level.dimension else 'level'}".strip()
        usual: Amplitude = "peak-to-peak" if level.dimension is Dimension.DISPLACEMENT else "RMS"
        if level.unit:
            values.append(OverallValue(name, Quantity(level.value, level.unit, level.amplitude or usual), level.sensor))
        else:
            without_unit.append(quoted(name))
    if are_all and not values:
        raise MissingSettingError(f"it states no unit for {', '.join(without_unit)}. Give --unit.", "unit")
    if are_all and without_unit:
        contents.notes.append(f"These overall values state no unit, and were left out: {', '.join(without_unit)}.")
    if are_all and settings.chooses_channel:
        sensors = ", ".join(dict.fromkeys(each.sensor or "overall" for each in values))
        values = [each for each in values if (each.sensor.lower() or "overall") == str(settings.channel).lower()]
        if not values:
            raise VibdocError(f"No sensor is called {settings.channel!r}. Give --channel one of: {sensors}.", "channel")
    return tuple(values)
