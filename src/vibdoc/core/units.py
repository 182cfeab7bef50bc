"""Units of vibration: how people spell them, and how they convert."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import Literal
from unicodedata import normalize

from vibdoc.core.errors import VibdocError

STANDARD_GRAVITY = 9.80665


class Dimension(Enum):
    ACCELERATION = auto()
    VELOCITY = auto()
    DISPLACEMENT = auto()
    ENVELOPE = auto()  # a collector's own scale, which converts to no other
    VOLTAGE = auto()
    FREQUENCY = auto()


Amplitude = Literal["", "RMS", "peak", "peak-to-peak"]

_INCH = 0.0254
# Each unit's size in SI units.
_SIZES = {
    Dimension.ACCELERATION: {
        "g": STANDARD_GRAVITY,
        "mg": STANDARD_GRAVITY / 1e3,
        "µg": STANDARD_GRAVITY / 1e6,
        "m/s2": 1.0,
        "cm/s2": 1e-2,
        "mm/s2": 1e-3,
        "µm/s2": 1e-6,
        "in/s2": _INCH,
        "ft/s2": 12 * _INCH,
    },
    Dimension.VELOCITY: {
        "mm/s": 1e-3,
        "in/s": _INCH,
        "m/s": 1.0,
        "cm/s": 1e-2,
        "µm/s": 1e-6,
        "nm/s": 1e-9,
        "µin/s": _INCH / 1e6,
    },
    Dimension.DISPLACEMENT: {"µm": 1e-6, "mm": 1e-3, "m": 1.0, "mil": _INCH / 1e3, "in": _INCH},
    Dimension.ENVELOPE: {"gE": 1.0, "gSE": 1.0},
    Dimension.VOLTAGE: {"V": 1.0, "mV": 1e-3, "µV": 1e-6},
    Dimension.FREQUENCY: {"Hz": 1.0, "kHz": 1e3, "rpm": 1 / 60, "cpm": 1 / 60},
}
_DIMENSIONS = {unit: dimension for dimension, sizes in _SIZES.items() for unit in sizes}
_SPELLINGS = {
    **{unit.lower(): unit for unit, dimension in _DIMENSIONS.items() if dimension is not Dimension.FREQUENCY},
    **dict.fromkeys(("gs", "g's", "g-s", "gn"), "g"),
    **dict.fromkeys(("millig", "milli-g"), "mg"),
    **dict.fromkeys(("ms2", "mss", "mps2"), "m/s2"),
    **dict.fromkeys(("mms", "mmps"), "mm/s"),
    **dict.fromkeys(("volt", "volts"), "V"),
    **dict.fromkeys(("millivolt", "millivolts"), "mV"),
    **dict.fromkeys(("micron", "microns"), "µm"),
    **dict.fromkeys(("mils", "thou"), "mil"),
    "ips": "in/s",
    "gal": "cm/s2",
}
# Applied in turn to a unit in lower case, they bring "m·s⁻²", "m/sec/sec" and "m/s^2" to "m/s2".
_REWRITES = (
    (r"[\s^*·⋅.()\[\]{}]", ""),
    (r"sec(ond)?s?", "s"),
    (r"inch(es)?", "in"),
    (r"met(er|re)s?", "m"),
    (r"^(u|\u03bc|micro(?!n))", "µ"),
    (r"s-2$|/s/s$|/ss$", "/s2"),
    (r"s-1$", "/s"),
)
# g²/Hz, (m/s²)^2/Hz, or a power such as g². The square in m/s² is the unit's own.
_SQUARED = re.compile(r"\(?(.+?)\)?\s*(?:\^2|²|\*\*2|2)\s*(/\s*Hz)?", re.IGNORECASE)
_RANGE = re.compile(r"[(\[](?:±|\+/?-)?\d+ ?([^\W\d][^()\[\]]*)[)\]]\s*$")  # a sensor's, as in "X (25g)"
_TEMPERATURE_UNITS = re.compile(r"(°|º|deg(rees?)?)\s?[cf]|[℃℉]|celsius|fahrenheit|kelvin", re.IGNORECASE)
_OTHER_UNITS = re.compile(
    r"k?n|newtons?|lbf|k?n[·. -]?m"  # force and torque
    r"|[kmh]?pa|m?bar|psi"  # pressure
    r"|ma|amps?|amperes?|k?w|k?hz|%"  # a drive's values
    r"|(rad|deg|°)(/s(ec)?[2²]?)?|m?dps|[nuµ\u03bcm]t|m?gauss"  # an inertial sensor's other outputs
)
_MOTION_WORDS = {
    Dimension.ACCELERATION: r"(acc|accel(erations?|erometer)?|beschleunigung)[xyz]?|(a|gf)[xyz]",
    Dimension.VELOCITY: r"vel|velo|velocity|schwinggeschwindigkeit",
    Dimension.DISPLACEMENT: r"disp|displacement|schwingweg",
}
_AMPLITUDES: dict[Amplitude, str] = {
    "peak-to-peak": r"(?:peak|pk|p)[-_ ]?(?:to|2)?[-_ ]?(?:peak|pk|p)",
    "peak": r"(?:0-)?(?:peak|pk)(?![ -]vue)|0-p",
    "RMS": r"rms|eff",
}


def split_amplitude(text: str) -> tuple[str, Amplitude]:
    """The text without a word such as RMS or pk-pk, and the measure of amplitude that the word names."""
    for amplitude, words in _AMPLITUDES.items():
        # The word may be joined to a unit, as in Grms and µmpp.
        pattern = rf"(?:(?<![^\W_])|(?<=\b[gv])|(?<=/s)|(?<=[uµ]m))(?:{words})(?![^\W_])"
        if match := re.search(pattern, text, re.IGNORECASE):
            rest = text[: match.start()].rstrip(" _-,") + text[match.end() :]
            return re.sub(r"\(\)|\[\]", "", rest).strip(" _-,"), amplitude
    return text, ""


@lru_cache(maxsize=1024)
def canonical_unit(text: str) -> str | None:
    """The unit's one spelling in vibdoc, or None if it is no unit of vibration."""
    plain = normalize("NFKC", split_amplitude(text)[0]).lower().translate(str.maketrans("−’_\u2215", "-'//"))
    for pattern, replacement in _REWRITES:
        plain = re.sub(pattern, replacement, plain)
    return _SPELLINGS.get(plain)


def squared_unit(text: str) -> tuple[str, bool] | None:
    """The unit whose square is in "g²" or "(m/s²)²/Hz", and whether it is a density."""
    squared = None if canonical_unit(text) else _SQUARED.fullmatch(split_amplitude(text)[0])
    unit = canonical_unit(squared[1]) if squared else None
    return (unit, bool(squared[2])) if squared and unit else None


def parse_unit(text: str) -> str:
    unit = canonical_unit(text)
    if unit is None:
        raise VibdocError(
            f"The unit {text[:40]!r} is unknown. Use g, mg, m/s2, mm/s, in/s, µm, mil, gE, V or mV.", "unit"
        )
    return unit


@lru_cache(maxsize=1024)
def unit_in_name(name: str) -> str:
    """The unit, as written, that ends a name such as "accel (m/s²)", "Speed [Hz]", "DE in g" or "velocity_mm_s"."""
    name = normalize("NFKC", split_amplitude(name)[0])
    for inside in re.findall(r"[(\[]([^()\[\]]+)[)\]](?=\s*[(\[][^()\[\]]*[)\]]$)", name):
        if is_unit_of_motion(inside):  # before a remark, as in "Ch1 [mg] (DE)"
            return inside
    if (span := _RANGE.search(name)) and dimension_of(canonical_unit(span[1])) is Dimension.ACCELERATION:
        return span[1]
    if bracketed := re.search(r"[(\[]([^\d(\[][^\[]*|1/\w+)[)\]]\s*$", name):
        return bracketed[1].strip()
    for separator in re.finditer(r"^|[\s_/,]+", name[-40:]):
        ending = name[-40:][separator.end() :]
        # After an underscore, V is more often vertical than volts, and M or IN a motor or its inboard end.
        is_other_word = ending.lower() in ("v", "m", "in") or ending == "GE"
        if canonical_unit(ending) and (not is_other_word or " in " in name):
            return ending
    return ""


def without_unit(name: str) -> str:
    """A channel's name less a unit of motion in brackets: "H" for "H [m/s²]"."""
    return re.sub(r"(?<=\S) ?[(\[]([^()\[\]]+)[)\]]$", lambda unit: "" if is_unit_of_motion(unit[1]) else unit[0], name)


def dimension_of(unit: str | None) -> Dimension | None:
    return _DIMENSIONS.get(unit or "")


def dimension_named(word: str) -> Dimension | None:
    """The kind of motion that a word such as "accel" or "velocity" names."""
    return next((kind for kind, pattern in _MOTION_WORDS.items() if re.fullmatch(pattern, word.lower())), None)


def is_unit_of_temperature(text: str) -> bool:
    return bool(_TEMPERATURE_UNITS.fullmatch(text))


def is_other_unit(text: str) -> bool:
    """Whether it is the unit of something else that is logged beside vibration, such as N, bar or °/s."""
    return bool(_OTHER_UNITS.fullmatch(text.lower())) or is_unit_of_temperature(text)


def si_unit(unit: str) -> str:
    """The SI unit of the same kind: m/s2 for g."""
    return next(each for each, size in _SIZES[_DIMENSIONS[unit]].items() if size == 1)


def is_unit_of_motion(text: str | None) -> bool:
    dimension = dimension_of(canonical_unit(text)) if text else None
    return dimension in (Dimension.ACCELERATION, Dimension.VELOCITY, Dimension.DISPLACEMENT)


def factor(source: str, target: str) -> float:
    """What a value in `source` is multiplied by to be in `target`."""
    dimension = dimension_of(source)
    converts = source == target if dimension is Dimension.ENVELOPE else dimension is dimension_of(target)
    if dimension is None or not converts:
        raise VibdocError(f"{source} does not convert to {target}.")
    return _SIZES[dimension][source] / _SIZES[dimension][target]
