"""The numbers, names and terms in one clause. Code reads them, so no model can invent a tool's argument."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

from vibdoc.agent.chat import terms
from vibdoc.agent.chat.horizon import HORIZON, PERIOD, days_ahead, period_of
from vibdoc.agent.chat.lexicon import pattern
from vibdoc.agent.chat.nicknames import machines_in
from vibdoc.core.errors import VibdocError
from vibdoc.core.numbers import NUMBER, RATE, SECONDS, SPEED, parse_number
from vibdoc.core.units import canonical_unit, factor, split_amplitude
from vibdoc.detectors.gear import GearFault, ToothState
from vibdoc.detectors.registry import LABELS
from vibdoc.machine.bearings import from_catalogue
from vibdoc.recordings.settings import SETTINGS

Match = re.Match[str]
Given = dict[str, Any]  # arguments and settings, by name
_KW = {"kw": 1, "hp": 0.7457, "mw": 1000}
_FIRST_MARK = 0xE000  # private characters, which no pattern matches, hold the places of what has been read
# What a term may give that no tool takes by this name.
_NO_ARGUMENTS = ("number", "figure", "heat")
_REPLACED = frozenset({"figure"})
# "Around 150 Hz" is the range of this share to either side.
AROUND = 0.2
LEAST_BARE_RPM = 100  # a smaller number beside the word "speed" is a share or a frequency
HIGHEST_ORDER = 1000  # a larger number before the word "orders" is a bearing
HIGHEST_RPM = 200_000
N = rf"(?<![\w.])({NUMBER})"
_HZ = r"(k?hz|hertz|cpm|k)\b"
_RPM = r"(?:rpm|r/min|rev/min|1/min|revs)\b"
_UNIT = (
    r"(mm/s(?:ec)?|mms|in/s(?:ec)?|ips|inch(?:es)? (?:per|a) second|m/s\^?[2²]|mg|g'?s?|[uµ]m|microns?|mils?)(?![\w/])"
)
_AMPLITUDE = r"(rms|peak[- ]to[- ]peak|pk-?pk|p-?p|peak|pk)\b"
_IS = (
    r"(?:\s+(?:is|are|was|in|of|at|to|really|actually|should|be|an?|the|about|around|said|says|shows"
    r"|showed|reads?|gave))*[\s:=]*"
)
_TO = r"\s*(?:-|–|to|and|\.\.)\s*"
_MAKER = r"(?:(?:skf|fag|nsk|ntn|snr|koyo|nachi|timken|ina)[ -]?)?"
_DESIGNATION = (
    rf"(?<![\w.,])({_MAKER}(?:(?:nup|nu|nj|n|uc|qj)[ -]?\d{{3,4}}"
    rf"|\d{{3,5}})(?:[-./]?\d?[a-z][a-z\d]*+)*)(?![\w]|[.,]\d)"
)
_REJECTED = pattern(
    rf"\b(?:not|instead of|rather than|(?:i|you) (?:said|typed|entered|gave you|told you|used"
    rf"|have)(?=.*\b(?:but|meant)\b)"
    rf"|from(?=.*\bto\b)(?!.*(?:hz|cpm|s)\b))\s+(?:(?:an?|the|at|bearing|running) )*{_MAKER}{NUMBER}[\w-]*(?: k?hz)?"
)
# Units that no reading above takes. They stay with their number, so that the two are used or left over together.
_OTHER_UNIT = (
    r"(?:%|(?:per ?cent|[cm]?m|inch(?:es)?|ft|kg|grams?|lbs?|oz|tonnes?|db|bar|psi|amps?|k?v|nm|minutes?|lines"
    r"|balls|rollers|poles?|holes|bars)\b)"
)
_ON_SPEED = pattern(
    rf"{_RPM}|\b(?:speed|tach\w*|strob\w+|(?:runs?|running|ran|turn\w*|spin\w*) at|doing|poles?|slow\w*|v[fs]d)\b"
)


@dataclass(frozen=True)
class Names:
    """What is open gives these."""

    assets: Sequence[str] = ()
    points: Sequence[str] = ()
    machine: str = ""  # of the open recording, outside a plant
    areas: Sequence[str] = ()
    descriptions: Sequence[str] = ()  # of the assets


@dataclass(frozen=True)
class Term:
    """A number, a name or a term as it was typed, and the arguments and settings that it gives."""

    words: str
    gives: frozenset[str]


@dataclass
class Mentions:
    """`arguments` are by the names of the tools' parameters, and `settings` by those of `Settings`.

    `outline` is the clause with a standard word for each name and number, which is what the classifier reads.
    `rest` is the clause without its `terms`.
    """

    text: str
    arguments: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    terms: list[Term] = field(default_factory=list)
    outline: str = ""
    rest: str = ""

    @property
    def numbers(self) -> list[str]:
        """Those with no unit, and of no known kind."""
        return [term.words for term in self.terms if "number" in term.gives]


def hertz_of(number: str, unit: str) -> float:
    return parse_number(number, usual=(100, 1e6)) / 60 if unit.lower() == "cpm" else _positive(number) * _kilo(unit)


def _positive(number: str) -> float:
    return parse_number(number, usual=(0.001, 50_000) if "." in number else (100, 50_000))


def _kilo(unit: str) -> float:
    return 1000.0 if unit.lower().startswith("k") else 1.0


def _unit_of(text: str) -> str:
    return canonical_unit(re.sub(r" (?:per|a) ", "/", text)) or ""


def _is_bearing(text: str) -> bool:
    try:
        from_catalogue(text)
    except VibdocError:
        return False
    return True


def _name_pattern(name: str) -> str:
    """P-101 is also typed p101 and P 101."""
    return r"(?<![\w-])" + r"[\s_./-]?".join(map(re.escape, re.findall(r"\d+|[^\W\d_]+", name))) + r"(?![\w]|-\w)"


def _as(name: str, read: Callable[[Match], Any]) -> Callable[[Match], Given]:
    return lambda match: {name: read(match)}


def _always(**given: Any) -> Callable[[Match], Given]:
    return lambda match: given


class _Reader:
    """Takes each kind of mention out of the text in turn, so that no number is read twice."""

    def __init__(self, text: str) -> None:
        self.text = self.left = text
        self.given: Given = {}
        self._terms: list[Term] = []
        self._stand_ins: list[str] = []

    def take(self, words: str, stand_in: str | None, read: Callable[[Match], Given | None] = lambda match: {}) -> None:
        """`stand_in` is what the classifier sees in place of the words; with None, it sees the words.

        `read` tells what they give, or None if they are not of this kind after all.
        """

        def taken(match: Match) -> str:
            if (given := read(match)) is None:
                return match[0]
            self._keep(match[0], given)
            self._stand_ins.append(match[0] if stand_in is None else match.expand(stand_in))
            return chr(_FIRST_MARK + len(self._stand_ins) - 1)

        self.left = pattern(words).sub(taken, self.left)

    def _keep(self, words: str, given: Given) -> None:
        for name, value in given.items():
            if isinstance(value, list):
                value = list(dict.fromkeys([*self.given.get(name, []), *value]))
            elif self.given.get(name, value) != value:  # an argument holds one value, so the earlier is left over
                self._terms = [replace(each, gives=_REPLACED) if name in each.gives else each for each in self._terms]
            self.given[name] = value
        self._terms.append(Term(words, frozenset(given)))

    def finished(self) -> Mentions:
        marks = dict(enumerate(self._stand_ins, _FIRST_MARK))
        typed = {mark: term.words for mark, term in enumerate(self._terms, _FIRST_MARK)}
        in_order = sorted(enumerate(self._terms, _FIRST_MARK), key=lambda each: self.left.find(chr(each[0])))
        return Mentions(
            self.text,
            {name: value for name, value in self.given.items() if name not in (*SETTINGS, *_NO_ARGUMENTS)},
            {name: value for name, value in self.given.items() if name in SETTINGS},
            [replace(term, words=term.words.translate(typed).strip()) for _, term in in_order],
            " ".join(self.left.translate(marks).translate(marks).lower().split()),
            " ".join(self.left.translate(dict.fromkeys(marks, " ")).lower().split()),
        )

    def names(self, names: Names) -> None:
        described = tuple(zip_longest(names.assets, names.descriptions, fillvalue=""))
        for nickname, assets in machines_in(self.left, described):
            self.take(_name_pattern(nickname), "the pump", _always(assets=assets))
        for area in sorted(names.areas, key=len, reverse=True):
            self.take(rf"{_name_pattern(area)}(?: area)?", "kiln area", _always(area=area))
        self.take(r"(?<=in the )(?!same|this|that|zone)\w+ area\b", "kiln area", _as("area", lambda m: m[0][:-5]))
        self.take(r"\biso[ -]?\d{4,5}(?:-\d)?", "ISO")
        if re.search(r"\d", names.machine):
            for nickname, _ in machines_in(self.left, ((names.machine, ""),)):
                self.take(_name_pattern(nickname), "the pump")
        if names.assets or re.search(r"\d", names.machine):
            self.take(terms.ASSET_TAG, "the pump", _as("assets", lambda m: [m[0]]))
        for point in sorted(names.points, key=len, reverse=True):
            if re.search(r"[a-z]", point.lower()) and not terms.TOO_COMMON_FOR_A_NAME.fullmatch(point):
                self.take(_name_pattern(point), "the drive end", _always(points=[point]))
        self.take(terms.POINT, "the drive end", _as("points", lambda m: [m[0]]))

    def machine(self) -> None:
        degrees = r"(?:°|º|deg(?:rees?)?)"
        self.take(rf"{N} ?(?:{degrees} ?)?(?:c|f|celsius|fahrenheit)\b", "60 C", _as("heat", lambda m: m[0]))
        self.take(rf"{N} ?{degrees}(?!\w)", "60 degrees", _always(figure=True))
        self.take(rf"{N} ?(kw|hp|mw)\b", "90 kW", _as("power_kw", lambda m: _positive(m[1]) * _KW[m[2].lower()]))
        self.take(r"\b(\d{1,3})[ -](?:vanes?|blade[sd]?|lobes?)\b", "7 vanes", _as("vanes", lambda m: int(m[1])))
        self.take(r"\b(\d{1,3})[ -](?:teeth|tooth)\b", "31 teeth", _as("teeth", lambda m: int(m[1])))
        self.take(r"\b(?:reduced|half|part|lower|light) (?:load|rate)\b", None)
        self.take(r"\bgroup ([12])\b", None, _as("group", lambda m: int(m[1])))
        self.take(r"\bcat(?:egory)? (ii?|[12])\b", None, _as("category", lambda m: 1 + (m[1].lower() in ("ii", "2"))))

    def recording_settings(self) -> None:
        self.take(rf"(?:--)?\borders{_IS}(\d[\d.]*(?:[,;\s]+\d[\d.]*){{3}})", "orders", _as("orders", lambda m: m[1]))
        self.take(rf"{N}\s*mv(?:/| per )g\b", "100 mV/g", _as("sensitivity", lambda m: m[1]))
        in_unit = (
            r"--unit|\bunits?|^(?:the )?(?:data|signal|values|samples|file) (?:is|are)(?= in)"
            r"|^(?:it is|its)(?= in .* not )"
        )
        self.take(rf"(?:{in_unit}){_IS}{_UNIT}(?:,? not \S+)?", "the unit", _as("unit", lambda m: m[1]))
        rate = _as("rate_hz", lambda m: RATE.parse(m[1].replace(" a ", " per ")))
        per_second = r"(?:k?hz|k?s/s|k?sps|k|samples (?:per|a) second)\b"
        named = r"(?:--rate|\b(?:sampl\w+ )?rate|\bsampling(?: frequency)?|\bsampled|\bfs|\bsr|\brecorded(?=.*hz))"
        self.take(rf"{named}{_IS}({NUMBER}(?:\s*{per_second})?)(?!\s*{_RPM}|\d)", "sample rate 12 kHz", rate)
        self.take(
            rf"({NUMBER}\s*(?:k?hz(?= (?:sampl\w+|rate))|k?s/s|k?sps|samples (?:per|a) second))", "sample rate", rate
        )
        if pattern(r"\bsampl\w+ (?:rate|frequency)").search(self.left):  # "the sample rate was not 12 kHz but 48 kHz"
            self.take(rf"({NUMBER}\s*{per_second}|\d{{4,6}})", "12 kHz", rate)

    def ranges(self) -> None:
        self.take(rf"{N}\s*(?:{_HZ})?{_TO}({NUMBER})\s*{_HZ}", "100 to 500 Hz", self._band)
        below, above = (
            r"\b(?:up to|below|under|fmax(?: of)?|out to|(?<=spectrum )to)",
            r"\b(?:above|over|beyond|high.?pass(?: at| of)?)",
        )
        self.take(rf"{below} {N}\s*{_HZ}", "up to 500 Hz", _as("high_hz", lambda m: hertz_of(m[1], m[2])))
        self.take(rf"{above} {N}\s*{_HZ}", "above 500 Hz", _as("low_hz", lambda m: hertz_of(m[1], m[2])))
        up_to_an_order = rf"(?:{below}|first) {N} ?(?:x|×|orders)(?!\w)"
        self.take(up_to_an_order, "up to 10x", _as("high_order", lambda m: _positive(m[1])))
        seconds = r"(ms|s|secs?|seconds?|milliseconds?)\b"
        self.take(rf"{N}\s*(?:{seconds})?{_TO}({NUMBER})\s*{seconds}", "1 to 2 s", _window)
        self.take(rf"{N} ?(?:revs|revolutions|turns)\b", "50 ms", _revolutions)
        self.take(rf"{N}\s*{seconds}", "50 ms", lambda m: {"start_s": 0.0, "end_s": SECONDS.parse(m[1], m[2])})
        if pattern(r"zoom|between|from|range|band|demod").search(self.left):
            bare = rf"{N}{_TO}({NUMBER})(?![\w.]| ?{_RPM}| ?{_UNIT}| ?{_OTHER_UNIT})"
            self.take(bare, "100 to 500 Hz", self._bare_band)

    def _band(self, match: Match) -> Given | None:
        if pattern(r"\band\b").search(match[0]) and not pattern("between|band|demod|zoom").search(self.left):
            return None  # two frequencies
        high_hz, low_hz = hertz_of(match[3], match[4]), hertz_of(match[1], match[2] or match[4])
        if low_hz > high_hz and not match[2] and _kilo(match[4]) > 1:
            low_hz /= 1000  # as in "500 to 2 kHz"
        return {"low_hz": min(low_hz, high_hz), "high_hz": max(low_hz, high_hz)}

    def _bare_band(self, match: Match) -> Given | None:
        if _ON_SPEED.search(self.left) or _is_bearing(match[2]):
            return None
        return {"low_hz": _positive(match[1]), "high_hz": _positive(match[2])}

    def speeds_and_frequencies(self) -> None:
        shaft = (
            r"(?:--rpm|\brpm|\b(?<!running )speed|\brunning speed(?= (?:is|was))|\bshaft"
            r"|\bturn(?:s|ing)|\b(?:runs|running|ran) at)"
        )
        self.take(rf"{N}\s*{_RPM}", "1500 rpm", lambda m: _speed(m[1]))
        if pattern(r"\b(?:tach|strob)").search(self.left):
            self.take(rf"{N}\s*hz\b", "1500 rpm", lambda m: _speed(m[0]))
        self.take(terms.HARMONIC_OF_A_LINE, "", _as("harmonic", lambda m: terms.multiple_in(m[0])))
        self.take(rf"({shaft}{_IS})({NUMBER}\s*hz)\b", r"\g<1>1500 rpm", lambda m: _speed(m[2]))
        self.take(
            rf"{N} ?(?:x|×|orders?\b|times (?:running|shaft|the) speed)(?: ?rpm)?(?!\w)(?! ?(?:{terms.ANY_LINE}))",
            "1x",
            _order,
        )
        self.take(rf"\border {N}", "1x", _order)
        self.take(rf"{N}\s*{_HZ}", "120 Hz", _as("at_hz", lambda m: [hertz_of(m[1], m[2])]))
        for name, words in terms.LINES.items():
            self.take(words, None, _always(lines=[name]))
        for words, orders in terms.ORDERS.items():
            if "lines" not in self.given:
                self.take(words, None, _always(at_orders=list(orders)))

    def amounts(self) -> None:
        self.take(rf"{N}\s*{_UNIT}(?: ?{_AMPLITUDE})?", "4 mm/s", _amount)
        self.take(rf"(?<![\w/']){_UNIT}(?: ?{_AMPLITUDE})?", "mm/s", _unit)
        as_amplitude = rf"\b(?:in|to|as|into) {_AMPLITUDE}(?! (?:at|velocity|acc))"
        self.take(as_amplitude, None, _as("amplitude", lambda m: _amplitude(m[1])))
        as_frequency = r"\b(?:in|to|into|many) (hz|hertz|cpm|rpm)\b"
        self.take(as_frequency, None, _as("in_unit", lambda m: re.sub("h.*", "Hz", m[1].lower())))

    def bearings_and_bare_numbers(self) -> None:
        self.take(PERIOD, None, lambda m: period_of(m[0]))
        self.take(HORIZON, None, _as("days", lambda m: days_ahead(m[0])))
        self.take(terms.COUNT, None, _count)
        self.take(rf"{N}[ -]?{_OTHER_UNIT}", None, _always(figure=True))
        on_speed = bool(_ON_SPEED.search(self.text)) and "rpm" not in self.given
        self.take(_DESIGNATION, "6308", lambda match: _bearing(match, on_speed))
        if on_speed:
            self.take(rf"{N}(?!\w)", "1500 rpm", lambda m: _speed(m[1]) if _positive(m[1]) >= LEAST_BARE_RPM else None)
        self.take(rf"{N}(?!\w)", None, _always(number=True))
        self.take(r"\w*\d(?:[.,]?\w)*", None, _always(figure=True))

    def terms(self) -> None:
        places = {}
        for fault, words in _fault_words():
            if match := pattern(words).search(self.left):
                places[fault] = match.start()
                self.take(rf"\w*(?:{words})\w*", None, _always(faults=[]))
        if any(fault in list(ToothState) for fault in places):
            places.pop(GearFault.TOOTH_DAMAGE, None)  # a chipped tooth is one fault
        if "belt" in places:
            places.pop("looseness", None)  # a loose belt is one fault
        if "vane pass" in self.given.get("lines", ()):
            places["vane_pass"] = len(self.left)  # the line and its fault have one name
        if places:
            self.given["faults"] = sorted(places, key=places.__getitem__)
        for name, words in terms.LEVELS.items():
            self.take(words, None, _always(levels=[name]))
        for name, choices in terms.CHOICES.items():
            if chosen := [choice for choice, words in choices.items() if pattern(words).search(self.text)]:
                self.given[name] = chosen if name == "views" else chosen[0]


def _revolutions(match: Match) -> Given | None:
    """More "revs" than a window holds are a speed."""
    return {"revolutions": _positive(match[1])} if _positive(match[1]) <= LEAST_BARE_RPM else None


def _window(match: Match) -> Given:
    size = SECONDS.size_of(match[2] or match[4]) or 1
    start_s, end_s = sorted([parse_number(match[1]) * size, SECONDS.parse(match[3], match[4])])
    return {"start_s": start_s, "end_s": end_s}


def _speed(text: str) -> Given:
    if (rpm := SPEED.parse(text)) > HIGHEST_RPM:
        raise VibdocError(f"No machine that I know turns at {text} rpm. Check the number.")
    return {"rpm": rpm, "speed_rpm": rpm}


def _order(match: Match) -> Given | None:
    return {"at_orders": [_positive(match[1])]} if _positive(match[1]) <= HIGHEST_ORDER else None


def _amount(match: Match) -> Given:
    value, unit, amplitude = parse_number(match[1], usual=(0.001, 999)), _unit_of(match[2]), _amplitude(match[3])
    given: Given = {"value": value, "from_unit": unit, "from_amplitude": amplitude or None}
    if unit in ("mm/s", "in/s"):
        given["velocity_mm_s"] = value * factor(unit, "mm/s") / (2**0.5 if amplitude == "peak" else 1)
    return given


def _unit(match: Match) -> Given:
    return {"in_unit": _unit_of(match[1])} | ({"amplitude": _amplitude(match[2])} if match[2] else {})


def _count(match: Match) -> Given:
    written = (match[1] or match[2]).lower()
    return {"count": int(written) if written.isdigit() else terms.NUMBER_WORDS.index(written) + 1}


def _bearing(match: Match, on_speed: bool) -> Given | None:
    before, after = match.string[: match.start()], match.string[match.end() :]
    named = (
        pattern(r"bearing(?: (?:is|was|type|an?|really|actually|to|should|be|number))*[\s:=]*$").search(before)
        or pattern(r"^ bearing").search(after)
        or pattern(r"\b(?:is|its|was) (?:\w+ly )?an? $").search(before)
    )
    if before.lower().endswith(" at "):  # a speed
        return None
    long_enough = len(match[1]) > 3
    if (named and long_enough) or (_is_bearing(match[1]) and not (on_speed and match[1].endswith("0"))):
        return {"bearing": match[1], "designation": match[1]}
    return None


def _amplitude(text: str | None) -> str:
    return split_amplitude(text or "")[1]


def _fault_words() -> list[tuple[str, str]]:
    """The particular faults first, so that a component is named only where none of its faults is."""
    labels = [(str(fault), fault.words) for fault in reversed(LABELS.values()) if fault.words and fault.is_alarm]
    return [*terms.UNCHECKED_FAULTS.items(), *labels, *terms.SHOP_TALK.items(), *terms.COMPONENTS.items()]


def read_mentions(clause: str, names: Names = Names()) -> Mentions:
    reader = _Reader(re.sub("[\ue000-\uf8ff]", " ", clause))
    reader.names(names)
    reader.take(_REJECTED.pattern, "not 1500")
    reader.machine()
    reader.recording_settings()
    reader.ranges()
    reader.speeds_and_frequencies()
    reader.amounts()
    reader.bearings_and_bare_numbers()
    reader.terms()
    return reader.finished()
