"""The numbers of a message with their units, given to the arguments that a tool declares with `ByNumber`."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf
from typing import Any

from vibdoc.agent.catalogue import declarations_of, parameters_of
from vibdoc.agent.chat.lexicon import pattern
from vibdoc.core.numbers import NUMBER, parse_number
from vibdoc.tools.interface import ByNumber

# The spellings of each unit, and the size of each in it.
_UNITS: dict[str, dict[str, float]] = {
    "mm/s": {r"mm/s(?:ec)?": 1, r"in/s(?:ec)?|ips": 25.4},
    "µm": {r"[uµ]m|microns?": 1, r"mils?": 25.4},
    "mm": {"mm": 1, "cm": 10, r"m|met(?:er|re)s?": 1000, r"inch(?:es)?|\"": 25.4},
    "g": {r"g|grams?": 1, r"oz|ounces?": 28.35},
    "kg": {r"kg|kilos?": 1, r"lbs?|pounds?": 0.4536, r"t|tonnes?": 1000},
    "Hz": {"hz": 1, "khz": 1000, "cpm": 1 / 60},
    "°": {r"°|º|deg(?:rees?)?": 1},
    "×": {r"x|×|orders?": 1},
    "rpm": {"rpm": 1},
    "teeth": {r"teeth|tooth": 1},
    "elements": {r"balls|rollers|(?:rolling )?elements": 1},
    "poles": {r"poles?": 1},
    "holes": {r"holes|blades|bolts|positions": 1},
}
_SPELLINGS = [
    (pattern(rf"[ -]?(?:{words})(?![\w/])"), unit, size) for unit in _UNITS for words, size in _UNITS[unit].items()
]
_FIGURE = pattern(rf"(?:(?P<grade>\bg ?|\bgrade )|(?<![\w.-]))(?P<digits>{NUMBER})")
_BREAK_COST = 30  # what a comma or an "and" between a number and a word counts for, in characters
_JOINED = pattern(r"\s*(?:/|,|:|and|to|into|on|with|driving|drives|from|vs|or)(?: an?| the)?\s*")
_AT = pattern(r"[^\d.;]{0,25}(?:\bat|@|∠)\s*")


@dataclass(frozen=True)
class Figure:
    """`typed` are its numbers as they stand in the text. With an `angle`, it is a vector."""

    value: float
    unit: str
    start: int
    end: int
    typed: tuple[str, ...]
    size: float = 1
    angle: float | None = None

    def fits(self, declared: ByNumber) -> bool:
        return self.unit in declared.unit.split("|") and (self.angle is not None) == declared.with_angle

    @property
    def argument(self) -> Any:
        amount = round(self.value * self.size, 6)
        return amount if self.angle is None else f"{amount:g}@{self.angle:g}"


def _plain_figures(text: str) -> list[Figure]:
    figures = []
    for match in _FIGURE.finditer(text):
        digits = match["digits"]
        if digits.count(".") > 1:  # a date or a version
            continue
        figure = Figure(parse_number(digits, usual=(0.001, 9999)), "", match.start(), match.end(), (digits,))
        units = ((found, unit, size) for words, unit, size in _SPELLINGS if (found := words.match(text, match.end())))
        if spelt := next(units, None):
            figure = replace(figure, unit=spelt[1], size=spelt[2], end=spelt[0].end())
        figures.append(replace(figure, unit="grade") if match["grade"] and not figure.unit else figure)
    return figures


def figures_in(text: str) -> list[Figure]:
    """A bare number has the unit of the one it is paired with, and "6 mm/s at 40°" is one figure."""
    figures, angles = _plain_figures(text), set()
    for at, (one, other) in enumerate(pairwise(list(figures))):
        between = text[one.end : other.start]
        is_vector = other.unit in ("°", "") and one.unit in ("mm/s", "µm", "g", "") and _AT.fullmatch(between)
        if is_vector and at not in angles and other.value <= 360:
            figures[at] = replace(one, angle=other.value, end=other.end, typed=one.typed + other.typed)
            angles.add(at + 1)
        elif between == "/" and not (one.unit or other.unit):  # as gears are written
            figures[at : at + 2] = replace(one, unit="teeth"), replace(other, unit="teeth")
        elif _JOINED.fullmatch(between) and bool(one.unit) != bool(other.unit) and "rpm" not in (one.unit, other.unit):
            bare, known = (at, other) if other.unit else (at + 1, one)
            figures[bare] = replace(figures[bare], unit=known.unit, size=known.size)
    return [figure for at, figure in enumerate(figures) if at not in angles]


def _distance(words: str, figure: Figure, figures: list[Figure], text: str) -> int | None:
    """In characters, to the nearest of these words with no full stop and no figure of another unit between."""
    bounds = [each.start for each in figures if each.unit != figure.unit]
    bounds += [stop.start() for stop in re.finditer(r"[.;?] ", text)]
    start = max([0, *(at for at in bounds if at < figure.start)])
    end = min([len(text), *(at for at in bounds if at >= figure.end)])
    found = pattern(words).finditer(text, start, end)
    gaps = [text[min(each.end(), figure.end) : max(each.start(), figure.start)] for each in found]
    return min((len(gap) + _BREAK_COST * len(re.findall(r",| and ", gap)) for gap in gaps), default=None)


def _with_bare_sizes(figures: list[Figure], declared: list[ByNumber], text: str) -> list[Figure]:
    """A bare number right beside a part's name is in mm, where a tool takes several sizes and none has another unit."""
    names = "|".join(how.near for how in declared if how.unit == "mm")
    if sum(how.unit == "mm" for how in declared) < 2 or any(each.unit == "mm" and each.size != 1 for each in figures):
        return figures
    sizes = rf"{NUMBER}(?: and {NUMBER})?"
    named = pattern(rf"(?:{names})\w*(?: dia\w*)?(?: is| are| of)? {sizes}|{sizes} (?:{names})")
    spans = [found.span() for found in named.finditer(text)]
    return [
        replace(each, unit="mm") if not each.unit and any(start <= each.start < end for start, end in spans) else each
        for each in figures
    ]


def by_number(tool: str, text: str) -> tuple[dict[str, Any], set[str]]:
    """The arguments that the text gives in this way, and the numbers that they take, as typed."""
    declared = declarations_of(tool, ByNumber)
    figures = _with_bare_sizes(figures_in(text), list(declared.values()), text) if declared else []
    offers = [
        (_distance(how.near, figure, figures, text) if how.near else inf, figure.start, name, figure)
        for name, how in declared.items()
        for figure in figures
        if figure.fits(how)
    ]
    taken: dict[Figure, str] = {}
    for _, _, name, figure in sorted((each for each in offers if each[0] is not None), key=lambda each: each[:2]):
        if figure not in taken and list(taken.values()).count(name) < declared[name].most:
            taken[figure] = name
    arguments = {}
    for name in set(taken.values()):
        own = [figure for figure in figures if taken.get(figure) == name]
        if declared[name].second and len(own) == 2:
            distances = [_distance(declared[name].second, each, figures, text) for each in own]
            first, second = (inf if each is None else each for each in distances)
            own = own[::-1] if first < second else own
        is_list = declared[name].most > 1 or "list[" in str(parameters_of(tool)[name].annotation)
        arguments[name] = [each.argument for each in own] if is_list else own[0].argument
    return arguments, {digits for figure in taken for digits in figure.typed}


def numbers_in(words: str) -> set[str]:
    return set(re.findall(NUMBER, words))
