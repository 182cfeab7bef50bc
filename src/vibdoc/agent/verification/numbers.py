"""The numbers in a sentence, and whether the evidence has them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from vibdoc.core.evidence import Evidence

_UNITS = {
    "%": r"%|per ?cent",
    "×": r"×|x|times",
    "hz": r"k?hz|hertz",
    "rpm": r"rpm|r/min",
    "m/s2": r"m/s[2²]",
    "µm": r"[µu]m",
    "°c": r"° ?c",
    "s": r"s|seconds?",
    **{unit: rf"{unit}s?" for unit in ("hour", "day", "week", "month", "year", "mil", "unit")},
    **{unit: unit for unit in ("cpm", "mm/s2", "mm/s", "in/s", "m/s", "mm", "mg", "g", "db", "mv", "v", "kw", "nm")},
}
NUMBER = re.compile(
    r"(?<![\w.])(?P<digits>(?:(?<![%)])[-−])?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.(?P<decimals>\d+))?)"
    rf"(?:[ -]?(?P<unit>{'|'.join(_UNITS.values())})(?![\w/]))?"
    r"(?: \(?(?P<amplitude>rms|peak-to-peak|peak)\b\)?)?",
    re.IGNORECASE,
)
QUOTATION = re.compile("“([^”]*)”")
MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
DATE = re.compile(rf"(?:(?P<day>\d\d?) )?(?P<month>{'|'.join(MONTHS)}),? (?P<year>\d{{4}})\b")
_FIGURE = re.compile(
    rf"“[^”]*”|{DATE.pattern}|[\w−-]*\d(?:[.,/-]?\w)*(?: ?(?:{'|'.join(_UNITS.values())})(?![\w/])|×\w*)?",
    re.IGNORECASE,
)
# Digits that belong to a name: a standard, a date, or an order such as "2× line".
_NO_QUANTITY = re.compile(r"\bISO \d[\d-]*|\d{4}-\d\d-\d\d|(?<![\d.])\d{1,2} ?[×x](?:BSF)?(?![a-z])|\b[A-Za-z]+-\d+")


@dataclass(frozen=True)
class Number:
    value: float
    unit: str = ""
    amplitude: str = ""
    tolerance: float = 0.0  # half of the last written digit

    @classmethod
    def written(cls, match: re.Match[str]) -> "Number":
        scale = 1000 if (match["unit"] or "").lower() == "khz" else 1
        value = float(match["digits"].replace(",", "").replace("−", "-")) * scale
        tolerance = 0.5001 * 10.0 ** -len(match["decimals"] or "") * scale
        return cls(value, _unit_named(match["unit"] or ""), (match["amplitude"] or "").lower(), tolerance)

    def rounds(self, other: "Number") -> bool:
        """Whether this is `other`, rounded. It may leave out a unit or "RMS", but not change one."""
        if {self.unit, other.unit} == {"%", ""}:
            scale = 100 if self.unit else 0.01
            return abs(self.value - scale * other.value) <= self.tolerance
        return (
            self.unit in ("", other.unit)
            and self.amplitude in ("", other.amplitude)
            and abs(self.value - other.value) <= self.tolerance
        )

    def __str__(self) -> str:
        return f"{self.value:g} {self.unit} {self.amplitude}".strip()


@lru_cache(maxsize=256)
def _unit_named(text: str) -> str:
    return next((unit for unit, spelt in _UNITS.items() if re.fullmatch(spelt, text, re.IGNORECASE)), text.lower())


@lru_cache(maxsize=1024)  # an evidence's texts are searched for each of its sentences
def _written_in(text: str) -> tuple[Number, ...]:
    return tuple(Number.written(match) for match in NUMBER.finditer(text))


def figures_in(text: str) -> list[str]:
    """The quoted names of a text, and each number as it is written there, with its unit."""
    return [match[0] for match in _FIGURE.finditer(text)]


def _numbers_of(value: Any) -> Iterator[Number]:
    """Every number in an evidence's values."""
    if isinstance(value, dict) and isinstance(value.get("value"), int | float) and "unit" in value:
        # A rate such as "mm/s a month" is read by its first unit, as it is in a sentence.
        unit = _unit_named(value["unit"].partition(" ")[0])
        yield Number(value["value"], unit, value.get("amplitude", "").lower())
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _numbers_of(inner)
    elif isinstance(value, str):
        yield from _written_in(value)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield Number(value)


def stray_number(text: str, evidence: Iterable[Evidence], *, or_said: bool = True) -> str | None:
    """The problem, if a number is neither among the evidence's values nor, with `or_said`, in its sentences.

    This needs no vocabulary, so it judges a saved report the same in every release.
    """
    numbers = list(_written_in(_NO_QUANTITY.sub(" ", QUOTATION.sub(" ", text))))
    if not numbers:
        return None
    held = [[each.values, each.parameters, [said for _, said in each.sentences() if or_said]] for each in evidence]
    for known in _numbers_of(held):
        numbers = [number for number in numbers if not _states(number, known)]
        if not numbers:
            return None
    return f"{numbers[0]} is not in the evidence"


def _states(written: Number, known: Number) -> bool:
    # A count of days, say, is stored with no unit.
    return written.rounds(known) or (not known.unit and abs(written.value - known.value) <= written.tolerance)
