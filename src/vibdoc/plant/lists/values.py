"""What a planner writes in a cell, brought to one spelling. Text that cannot be read is an error."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from vibdoc.core.errors import VibdocError
from vibdoc.core.numbers import SPEED, Scale, parse_count, parse_number
from vibdoc.machine.components import MachineKind
from vibdoc.machine.flat import SLEEVE, bearing_text, number_text
from vibdoc.plant.editing import LONGEST_INTERVAL_DAYS
from vibdoc.plant.limits import level_typed
from vibdoc.recordings.typed_cells import as_typed

Parse = Callable[[str], str]

_POWER = Scale(
    "power",
    "kW",
    {"kw": 1.0, "w": 1e-3, "mw": 1e3} | dict.fromkeys(("hp", "bhp"), 0.7457) | dict.fromkeys(("ps", "cv"), 0.7355),
    usual=(0.05, 50_000),
)
_VELOCITY = Scale(
    "limit",
    "mm/s",
    {
        f"{unit}{amplitude}": size * share
        for unit, size in {"mm/s": 1.0, "mm/sec": 1.0, "in/s": 25.4, "in/sec": 25.4, "ips": 25.4}.items()
        for amplitude, share in {"": 1.0, "rms": 1.0, "pk": 0.5**0.5, "peak": 0.5**0.5}.items()
    },
    usual=(0.1, 100),
)
_MAINS = Scale("mains frequency", "Hz", {"hz": 1.0}, usual=(16, 400))
_DAYS = {"d": 1.0, "day": 1.0, "w": 7.0, "wk": 7.0, "week": 7.0, "mo": 30.0, "mth": 30.0, "month": 30.0, "year": 365.0}
_INTERVAL = Scale(
    "interval", "days", {unit + end: size for unit, size in _DAYS.items() for end in ("", "s", "ly")}, usual=(1, 3650)
)
_INTERVAL_WORDS = {
    "daily": "1", "weekly": "7", "fortnightly": "14", "monthly": "30", "quarterly": "91", "yearly": "365",
    "annual": "365", "annually": "365", "wkly": "7", "mthly": "30", "qtrly": "91",
}  # fmt: skip
_KIND_WORDS = {
    MachineKind.MOTOR: "motor|mtr",
    MachineKind.PUMP: r"pump|\w*pumpe|pmp",
    MachineKind.FAN: "fan|blower|exhauster|ventilator|lüfter|ahu|air handler|air handling unit",
    MachineKind.COMPRESSOR: "compressor|kompressor|verdichter|chiller",
    MachineKind.RECIPROCATING: "reciprocating|engine",
    MachineKind.GEARBOX: "gearbox|gear box|gear unit|gearmotor|geared motor|reducer|getriebe",
    MachineKind.TURBINE: "turbine",
    MachineKind.GENERATOR: "generator|alternator",
    MachineKind.CONVEYOR: "conveyor|elevator",
    MachineKind.MILL: "mill",
    MachineKind.MIXER: "mixer|agitator|stirrer",
    MachineKind.CRUSHER: "crusher|shredder",
    MachineKind.CENTRIFUGE: "centrifuge|decanter",
    MachineKind.OTHER: "other",
}
_KIND = re.compile("|".join(rf"\b(?P<{kind}>{words})s?\b" for kind, words in _KIND_WORDS.items()))
_DRIVEN_BY = re.compile(r"(?i)\w+[ -]driven\b|\bdriven by\b.*")
_PISTONS = re.compile(r"\b(recip\w*|piston|plunger)\b")
# Words that tell how a kind of machine works, and so name no one model of it.
_DESIGNS = re.compile(
    r"\b(centrifugal|axial|radial|vertical|horizontal|electric|induction|ac|dc|screw|rotary|belt|driven|steam|gas"
    r"|air|vacuum|gear|helical|ball|multistage|submersible|piston)\b"
)
_CRITICALITIES = {
    "A": "a|1|h|high|very high|critical|vital|high critical",
    "B": "b|2|m|med|medium|essential|important|moderate|semi critical",
    "C": "c|3|l|low|general|general purpose|non critical|not critical|noncritical|non essential|minor",
    "D": "d|4|very low|run to failure|rtf",
    "E": "e|5",
}
_VARIABLE = "vfd|vsd|inverter|variable"
_YES_OR_NO = {
    "yes": f"y|yes|true|x|1|ja|(direct )?({_VARIABLE})( .*)?",
    "": r"n|no|false|0|nein|(dol|direct|coupl\w+|fixed|soft start(er)?)\b.*",
}
_DIAMETER = Scale("diameter", "mm", dict.fromkeys(("mm", "in", "inch", '"'), 1.0), usual=(1, 999))
_FRACTION = re.compile(r"(?:(\d+)[ -])?(\d)/([2348])(?!\d)")
_SLEEVES = re.compile(r"(?i)\b(sleeve|journal|plain|babbitt?|white ?metal|tilt(ing)?[ -]?pad)\b")
_NO_DESIGNATION = re.compile(r"(?i)(ball|roller|rolling( element)?|anti[- ]?friction)( bearings?)?|(same|as|see) .*")


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _one_of(spellings: Mapping[str, str], text: str, remedy: str) -> str:
    for value, pattern in spellings.items():
        if re.fullmatch(pattern, _words(text)):
            return value
    raise VibdocError(f"{text[:40]!r} is not understood. {remedy}")


def kind_in(text: str) -> MachineKind | None:
    """The kind that a name such as "Mill motor" or "Fan of the pump room" ends on."""
    text = _DRIVEN_BY.sub("", text)
    words = re.split(r" (?:for|of|to|at|in|on|with) ", _words(text))[0]
    kinds = [MachineKind(str(found.lastgroup)) for found in _KIND.finditer(words)]
    return MachineKind.RECIPROCATING if _PISTONS.search(words) else kinds[-1] if kinds else None


def names_a_turbine_drive(text: str) -> bool:
    return bool(re.search(r"turb(ine|o) ?(driven|generator|alternator)|driven by .*turbine", _words(text)))


def driver(text: str) -> str:
    return _one_of({"turbine": ".*turbine.*", "": ".*(motor|electric).*"}, text, "Give motor or turbine.")


def is_generic(text: str) -> bool:
    """True of "Centrifugal pump" and "Screw", and false of "Feed pump 55", which may be one model."""
    return not _DESIGNS.sub("", _KIND.sub("", _words(text))).strip()


def kind(text: str) -> str:
    if found := kind_in(text):
        return str(found)
    raise VibdocError(f"{text[:40]!r} is no kind that vibdoc knows. Use: {', '.join(MachineKind)}.")


def power(unit: str) -> Parse:
    def parse(text: str) -> str:
        if fraction := _FRACTION.match(text):  # small motors come as 1/2 or 7 1/2 hp
            text = f"{int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3]):.4f}{text[fraction.end() :]}"
        try:
            return number_text(_POWER.parse(text, unit))
        except VibdocError as error:
            raise VibdocError(str(error).replace("number in kW", f"number in {unit}")) from None

    return parse


def limit(unit: str) -> Parse:
    return lambda text: f"{_VELOCITY.parse(text, unit):.4g}"


def speed(text: str) -> str:
    rpm = SPEED.parse(text)
    return number_text(rpm) if rpm else ""


def top_speed(text: str) -> tuple[str, str]:
    """The speed, and "variable" where it is the top of a range such as 900-1480."""
    lowest, *top = re.split(r"(?<=\d) ?(?:[-–~…]|\.\.+|to) ?(?=\d{2})", text, maxsplit=1)
    return (speed(top[0]), "variable") if top else (speed(lowest), "")


def mains(text: str) -> str:
    return number_text(_MAINS.parse(text))


def count(text: str) -> str:
    if "/" in text:
        raise VibdocError(f"{text[:40]!r} is two counts. Give one: of a screw, the lobes of the rotor that is driven.")
    return "" if text == "0" else str(parse_count(text))


def poles(text: str) -> str:
    found = count(re.sub(r"(?i)[ -]*p(oles?)?$", "", text))
    if int(found or 0) % 2:
        raise VibdocError(f"a motor has an even count of poles, not {found}.")
    return found


def interval(text: str) -> str:
    days = _INTERVAL.parse(_INTERVAL_WORDS.get(_words(text), text))
    if days > LONGEST_INTERVAL_DAYS:
        raise VibdocError(f"an interval is up to {LONGEST_INTERVAL_DAYS} days.")
    return number_text(days)


def criticality(text: str) -> str:
    graded = re.match(r"(?i)(?:class |cat(?:egory)? )?([a-e1-5])\b(?![.,]\d)", text)  # as in "A - critical"
    return _one_of(_CRITICALITIES, graded[1] if graded else text, "Give A to E, 1 to 5, or high, medium or low.")


def criticality_score(text: str) -> str:
    return _one_of(dict(zip("ABCDE", "54321", strict=True)), text, "Give 1 to 5.")


def drive(text: str) -> tuple[str, str]:
    """Whether it has a variable-frequency drive, and any belt, gear or chain: lists head both "Drive"."""
    if step := re.search(r"belt|gear|chain", text.casefold()):
        return "yes" if re.search(_VARIABLE, text.casefold()) else "", step[0]
    return _one_of(_YES_OR_NO, text, "Give yes or no."), ""


def diameter(text: str) -> str:
    return number_text(_DIAMETER.parse(text))


def support(text: str) -> str:
    spellings = {
        "rigid": "r|(rigid|stiff|solid|grouted|concrete)( (base|block|plinth|foundation))?",
        "flexible": r"f|(flex|soft|resilient|isolat|spring|rubber|anti vibration).*",
    }
    return _one_of(spellings, text, "Give rigid or flexible.")


def teeth(text: str) -> str:
    counts = re.findall(r"\d+", text)
    if not re.fullmatch(r"(?i)(\d+ ?t? ?[/:x] ?\d+ ?t?[\s,;+/]*){1,6}", text) or min(map(int, counts)) < 1:
        raise VibdocError(f"{text[:40]!r} is no teeth. Give each stage's driving and driven gear, as in 23/71 19/58.")
    return " ".join(f"{int(first)}/{int(second)}" for first, second in zip(counts[::2], counts[1::2], strict=True))


def gearing(text: str) -> tuple[str, str]:
    """The teeth, or else a ratio such as 25.4:1."""
    return ("", ratio(text)) if re.fullmatch(r"[\d.,]+( ?[:/] ?1)?", text) else (teeth(text), "")


def own_limit(measure: str, unit: str) -> Parse:
    return lambda text: number_text(level_typed(f"{text} {unit}" if text[-1].isdecimal() else text, measure))


def ratio(text: str) -> str:
    above, _, below = text.replace(":", "/").partition("/")
    parts = [parse_number(part.strip(), usual=(0.01, 999)) for part in (above, below or "1")]
    if min(parts) <= 0:
        raise VibdocError("a ratio is above 0. Write it as 3.09 or 3.09:1.")
    return number_text(parts[0] / parts[1])


def bearing(text: str) -> str:
    """As written, to be looked up later. Text that only says that it rolls, or refers elsewhere, names none."""
    if _SLEEVES.search(text):
        return SLEEVE
    if _NO_DESIGNATION.fullmatch(text):
        raise VibdocError(f"{text!r} names no bearing. Give a designation, such as 6312.")
    return as_typed(re.sub(r"(?i)^2 ?[x×] ?(?=\w*\d{3})| ?\(?[x×] ?2\)?$", "", text))


def is_bearing(text: str) -> bool:
    with suppress(VibdocError):
        return bool(bearing_text(two_bearings(text)[0]))
    return False


def two_bearings(text: str) -> tuple[str, str]:
    """Those at the drive end and the other, from "6312-2Z/C3 / 6310". One alone stands for both."""
    parts = re.split(r"\s*(?:[/;,+&]|\band\b)\s*(?=(?:[A-Z]+ ?)?\d{4}|N[UJ]P? ?\d{3})", text, maxsplit=1)
    return bearing(parts[0]), bearing(parts[-1])
