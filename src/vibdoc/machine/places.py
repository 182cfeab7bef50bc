"""Where a sensor sits, as analysts write it: MDE, "pump NDE", PIH, 2A, "hor"."""

import re
from dataclasses import dataclass
from functools import lru_cache

RADIAL_DIRECTIONS = ("horizontal", "vertical", "radial", "tangential")
AXIAL = "axial"
DIRECTIONS = (*RADIAL_DIRECTIONS, AXIAL)

_SENSOR_AXES = ("x", "y", "z")  # of one triaxial sensor, which may be mounted any way round
_UNITS = {
    "motor": ("m", "mtr", "mot", "motor"),
    "pump": ("p", "pmp", "pump"),
    "fan": ("f", "fan", "blower"),
    "compressor": ("c", "comp", "compressor"),
    "gearbox": ("g", "gb", "gbx", "gearbox", "reducer"),
    "turbine": ("turb", "turbine"),
    "generator": ("gen", "generator"),
}
DRIVEN = "driven"  # stands for the unit where a set-up does not know its kind
_DRIVEN_UNITS = ("pump", "fan", "compressor", "generator")
_ENDS = {"DE": ("de", "ib", "inboard"), "NDE": ("nde", "ode", "ob", "outboard")}
# MDE, PNDEH, MIV, FOA: the unit's initial, the end, and perhaps the direction's initial.
_CODE = re.compile(r"([mpfcg])(nde|ode|de|ib|ob|i|o)([hva])?")
# 1H, 2V, P3A: bearings numbered along the train from the motor's free end.
_NUMBERED = re.compile(r"([mpfcg]?\d{1,2}) ?([hva])")
_OF_ANY_END = ("bearing", "brg", "housing", "side", "end")  # words that add nothing to "motor DE"
_SPELLINGS = (
    (r"[\W_]+", " "),
    (r"\b(motor|mtr|pump|fan|gearbox)(?=(n?de|[io]b|(in|out)board|(non)?driveend)\b)", r"\1 "),
    (r"\b(d) (e)\b|\b([io]) (b)\b", r"\1\2\3\4"),
    (r"\b(non ?drive|opposite drive|free) ?(end|side)\b|\bn de\b", "nde"),
    (r"\b(drive|coupling) ?(end|side)\b", "de"),
)


@dataclass(frozen=True)
class Place:
    """What a point's name says. Each part is empty where the name does not say it."""

    unit: str = ""  # such as motor or pump
    end: str = ""  # DE or NDE
    direction: str = ""
    housing: str = ""  # equal for names that differ only in direction, letter case or spelling

    @property
    def is_driven(self) -> bool:
        return self.unit in _DRIVEN_UNITS

    def is_on(self, bearing: "Place") -> bool:
        """Whether it is on that bearing's housing. FDE and PDE are both on a "driven DE"."""
        is_plain = self.is_driven and self.housing == f"{self.unit} {self.end}"
        return bearing.housing in (self.housing, f"{self.end} {DRIVEN}" if is_plain else None)


def direction_named(text: str) -> str:
    """The direction that "H", "hor" or "Horiz." stands for. Other words, such as x, y and z, stay as they are."""
    word = text.strip().rstrip(".").lower().replace("horz", "horiz")
    return next((direction for direction in DIRECTIONS if word and direction.startswith(word)), text.strip())


def is_direction(text: str) -> bool:
    """True of "H" and "axial", and of a sensor's own x, y and z."""
    return direction_named(text).lower() in (*DIRECTIONS, *_SENSOR_AXES)


@lru_cache(maxsize=4096)
def place_named(name: str) -> Place:
    words = _words(name)
    if numbered := _NUMBERED.fullmatch(" ".join(words)):
        return Place(direction=direction_named(numbered[2]), housing=numbered[1])
    unit = end = direction = ""
    others = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        # A lone letter is a direction only after an end: "MDE A" is axial, but "Pump A" is one of a pair.
        if direction_named(word) in DIRECTIONS and (len(word) > 2 or end):
            direction = direction_named(word)
        # "PIH - Pump Inboard Horizontal" says each thing twice, but "Compressor C" is one of three.
        elif (named := _named(word, _UNITS)) and (
            not unit or (named == unit and (word[1:] or _named(following, _ENDS)))
        ):
            unit = named
        elif (named := _named(word, _ENDS)) and end in ("", named):
            end = named
        elif word not in _SENSOR_AXES:
            others.append(word)
    others = [word for word in others if not (end and word in _OF_ANY_END)]
    return Place(unit, end, direction, " ".join(filter(None, [unit, end, *others])))


def with_direction(point: str, direction: str) -> str:
    """Such as "MDE horizontal". A name that says its direction already, as "MDE H" does, stays as it is."""
    return point if place_named(point).direction == direction else f"{point} {direction}".strip()


def _words(name: str) -> list[str]:
    text = name.casefold()
    for pattern, replacement in _SPELLINGS:
        text = re.sub(pattern, replacement, text)
    words = []
    for word in text.split():
        if code := _CODE.fullmatch(word):
            words += [code[1], {"i": "de", "o": "nde"}.get(code[2], code[2]), code[3]]
        else:
            words.append(word)
    return [word for word in words if word]


def _named(word: str, spellings: dict[str, tuple[str, ...]]) -> str:
    return next((name for name, known in spellings.items() if word in known), "")
