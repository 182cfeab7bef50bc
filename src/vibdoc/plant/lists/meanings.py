"""What a column of an asset list can mean, and the headings that say so."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from unicodedata import normalize

from vibdoc.core.errors import VibdocError
from vibdoc.machine.places import place_named
from vibdoc.plant.lists import values

ASSET, UNUSED = "asset", "unused"
# Of the machine in the plant's register. All other cells are of its set-up, which machines of one type share.
PARTICULARS = ("description", "area", "criticality", "maintenance_number", "type", "interval_days")
LIMITS = {
    f"{measure}_{kind}": (measure, kind)
    for measure in ("acceleration", "envelope", "temperature")
    for kind in ("alert", "danger")
}
OWN = (*PARTICULARS, *LIMITS)

_SPELLINGS = (
    (r"(?<=[a-z])(?=[A-Z][a-z]|ID\b|N?DE|RPM|HP|KW)", " "),
    (r"(?i)\b(asset|equip|eq)(?=num|no\b|id\b|type|tag)", r"\1 "),
    (r"#|№", " no "),
    (r"[\W_]+", " "),
    (r"(?i)\b(number|num|nbr|nr|id|code|nummer)\b", "no"),
    (r"(?i)\b(bearings|brgs?|lager)\b", "bearing"),
    (r"(?i)(?<=bearing )(as|a seite)$", "de"),
    (r"(?i)(?<=bearing )(bs|b seite)$", "nde"),
    (r"(?i)\bmtr\b", "motor"),
    (r"(?i)\b(de|ib) ([no]de|ob)\b", ""),  # both ends
    (r"(?i)\b(equip|equi|eqpt|eq)\b", "equipment"),
    (r"(?i)\bpwr\b", "power"),
    (r"(?i)\bspd\b", "speed"),
    (r"(?i)\b(of|the|rated|nominal|nameplate|running|operating|rms|overall|level|limit|vib|vibration|velocity)\b", ""),
    (r"(?i)\bk w\b|\bkilowatts?\b", "kw"),
    (r"(?i)\bhorse ?power\b|\bbhp\b|\bh p\b", "hp"),
    (r"(?i)\b(r|rev|1|u) min\b|\bmin 1\b|\br p m\b", "rpm"),
    (r"(?i)\bmm (sec|per s)\b", "mm s"),
    (r"(?i)\bips\b|\bin sec\b", "in s"),
    (r"(?i)\b(0 )?pk\b", "peak"),
)
_THING = "(asset|equipment|machine|maschine|object)"
_DRIVEN = "(driven|pump|fan|blower|compressor|generator|mixer|mill|conveyor|crusher|centrifuge|equipment)"
_ALERT, _DANGER = "(alert|warning|warn|caution|pre alarm|alarm 1)", "(danger|trip|shutdown|fault|alarm 2)"
_POWER = "((motor|installed|driver) )?((power|rating|size|leistung|puissance|potencia)( in)? ?)?"
_PULLEY = "(pulley|sheave)( (pitch )?(dia|diameter|pd|pcd|size))?( mm| in| inch)?"
_SPEED = "((speed|drehzahl|vitesse)(( in)? rpm)?|rpm)"


@dataclass(frozen=True)
class Meaning:
    """`headings` are patterns, the surest first: after its name, unless that is among them. A cell gives `fills`."""

    name: str
    title: str
    headings: tuple[str, ...]
    fills: tuple[str, ...]
    parse: Callable[[str], Sequence[str]]

    def rank_of(self, heading: str) -> int | None:
        """How sure it is that a heading has this meaning, from 0; None if it has not."""
        patterns = self.headings if self.name in self.headings else (re.escape(_plain(self.name)), *self.headings)
        return next((rank for rank, each in enumerate(patterns) if re.fullmatch(each, _plain(heading))), None)


def _one(name: str, title: str, *headings: str, parse: values.Parse = str, fills: str = "") -> Meaning:
    return Meaning(name, title, headings, (fills or name,), lambda text: (parse(text),))


def _bearings(owner: str, whose: str, unit: str) -> list[Meaning]:
    """For each end, and for both in one cell."""

    def heading(end: str) -> str:
        return f"({unit} {end}|{end} {unit})( type)? bearing" if unit else f"{end}( type)? bearing"

    de, nde = f"{owner}de_bearing", f"{owner}nde_bearing"
    both = (f"{unit} bearing".strip(), f"{unit} type bearing".strip())
    return [
        _one(de, f"{whose}bearing at the drive end", heading("de"), parse=values.bearing),
        _one(nde, f"{whose}bearing at the non-drive end", heading("nde"), parse=values.bearing),
        Meaning(
            f"{owner}bearings", f"{whose}bearings, as DE / NDE or one for both", both, (de, nde), values.two_bearings
        ),
    ]


def _limits(name: str, *words: str) -> list[Meaning]:
    units = (("mm_s", "mm/s", "( mm s)?"), ("in_s", "in/s", " in s"), ("in_s_peak", "in/s peak", " in s peak"))
    return [
        _one(
            f"{name}_{key}",
            f"{name} limit, in {unit}" + ("" if "peak" in unit else " RMS"),
            *(word + heading for word in words),
            parse=values.limit(unit),
            fills=f"{name}_mm_s",
        )
        for key, unit, heading in units
    ]


def _own_limits(measure: str, suffix: str, unit: str, heading: str) -> list[Meaning]:
    return [
        _one(
            f"{measure}_{kind}{suffix}",
            f"{kind} limit of the {measure}, in {unit}",
            *(heading.replace("{}", word) for word in (words, "alarm")),
            parse=values.own_limit(measure, unit),
            fills=f"{measure}_{kind}",
        )
        for kind, words in (("alert", _ALERT), ("danger", _DANGER))
    ]


# In the order in which they choose their columns.
_ALL = (
    _one(
        ASSET,
        "the machine's name",
        f"({_THING} )?tag( no| name)?",
        "(asset|machine|maschine)( no)?",
        "equipment( no)?",
        "func(t|tional)? loc(ation)?|floc|technischer platz|kks|plant (item )?no",
        f"{_THING} name",
        "name",
    ),
    _one(
        "maintenance_number",
        "number in the maintenance system",
        f"(sap|maximo|cmms|eam|erp|pm|maintenance)( {_THING})?( no)?",
        "(asset|equipment) no|equipment",
        "func(t|tional)? loc(ation)?|floc",
    ),
    _one(
        "description",
        "description",
        f"({_THING} )?(description|desc|bezeichnung|benennung|beschreibung)",
        "description technical object|short text|kurztext|service|duty",
        f"({_THING} )?name|{_THING}",
    ),
    _one(
        "area",
        "area",
        "(plant |process |production )?(area|section)|bereich",
        "department|dept|location|building|hall|zone|standort",
        "(process|plant) unit|line",
    ),
    _one(
        "criticality",
        "criticality: A, 1 or high is the most critical",
        f"({_THING} )?(criticality|crit|critical|kritikalität)( class| rank| ranking| rating)?",
        "abc( indic| indicator| class| no)?|priority",
        parse=values.criticality,
    ),
    _one(
        "criticality_score",
        "criticality: 5 is the most critical",
        "crit(icality)? (1 5 )?5 (is )?(worst|high|highest|most critical)",
        parse=values.criticality_score,
        fills="criticality",
    ),
    _one("type", "type, whose machines share a set-up", f"({_THING} )?(type|typ)", "template|set ?up"),
    _one("kind", "kind of machine", f"({_THING} )?(kind|class|category|art)", parse=values.kind),
    _one(
        "interval_days",
        "days between rounds",
        "((route|survey|measurement|monitoring|inspection) )?interval( days| d)?",
        "(route|survey|measurement|monitoring|inspection|pm) freq(uency)?( days)?",
        "freq(uency)? (route|survey|measurement|monitoring|inspection)",
        parse=values.interval,
    ),
    _one("power_kw", "power, in kW", f"{_POWER}kw", "(motor )?(power|leistung)", parse=values.power("kW")),
    _one("power_hp", "power, in horsepower", f"{_POWER}hp", parse=values.power("hp"), fills="power_kw"),
    Meaning(
        "rpm",
        "the motor's speed, in rpm",
        (f"(motor|driver|turbine|input|full load|fl) {_SPEED}", "rpm", _SPEED),
        ("rpm", "varies"),
        values.top_speed,
    ),
    _one("driven_rpm", "the driven shaft's speed, in rpm", f"({_DRIVEN}|output) {_SPEED}", parse=values.speed),
    _one("ratio", "the motor's speed over the driven shaft's", "(gear|gearbox|reduction) ratio", parse=values.ratio),
    _one("motor_pulley", "the diameter of the motor's pulley", f"(motor|driver?) {_PULLEY}", parse=values.diameter),
    _one("driven_pulley", "the driven pulley's, in the same unit", f"{_DRIVEN} {_PULLEY}", parse=values.diameter),
    _one(
        "teeth",
        "teeth, driving/driven for each stage",
        "(no )?(gear |gearbox )?teeth|tooth counts?",
        parse=values.teeth,
    ),
    Meaning("gearing", "teeth, or else a ratio", (), ("teeth", "ratio"), values.gearing),
    _one("driver", "what drives it: a motor or a turbine", "driver type|driven by|prime mover", parse=values.driver),
    _one(
        "vanes",
        "vanes, blades or lobes",
        "(no )?((impeller|pump|fan) )?((vanes?|blades?|lobes?) ?)+(no|count)?",
        parse=values.count,
    ),
    _one("poles", "the motor's poles", "(no )?(motor )?poles", parse=values.poles),
    _one("rotor_bars", "rotor bars", "(no )?rotor (bars|slots)", parse=values.count),
    _one(
        "mains_hz", "mains frequency", "(mains|line|supply) (freq |frequency )?(hz|freq|frequency)", parse=values.mains
    ),
    Meaning(
        "drive",
        "fed by a variable-frequency drive",
        ("(vfd|vsd|inverter|variable speed)( y n)?", "drive", "drive type"),
        ("drive", "transmission"),
        values.drive,
    ),
    _one(
        "support",
        "support: rigid or flexible",
        "(foundation|mounting|support|base)( type| class)?",
        parse=values.support,
    ),
    *_bearings("motor_", "the motor's or turbine's ", "(motor|driver|turbine)"),
    *_bearings("driven_", "the driven machine's ", _DRIVEN),
    *_bearings("gearbox_", "the gearbox's ", "gearbox"),
    _one("gearbox_input_bearing", "the gearbox's input bearing", parse=values.bearing, fills="gearbox_de_bearing"),
    _one("gearbox_output_bearing", "the gearbox's output bearing", parse=values.bearing),
    *_bearings("", "", ""),
    # A lone "Alarm" is the alert limit, and beside a "Warning" it is the danger limit.
    *_limits("alert", _ALERT, "alarm"),
    *_limits("danger", _DANGER, "alarm"),
    *_own_limits("acceleration", "", "g", "(acc|accel|acceleration) {}( g)?|{} g"),
    *_own_limits("envelope", "", "gE", "(env|envelope) {}( g ?e)?|{} g ?e"),
    *_own_limits("temperature", "", "°C", "(bearing )?temp(erature)? {}( (deg ?)?c)?"),
    *_own_limits("temperature", "_f", "°F", "(bearing )?temp(erature)? {} (deg ?)?f"),
)
MEANINGS = {meaning.name: meaning for meaning in _ALL}


@lru_cache(maxsize=4096)
def _plain(heading: str) -> str:
    """In lower case, with one word for each thing, and a bearing's words in one order: "motor de bearing"."""
    text = normalize("NFKC", heading[:200].replace("№", "#"))
    for pattern, replacement in _SPELLINGS:
        text = re.sub(pattern, replacement, text)
    words = text.casefold().split()
    if "bearing" not in words or {"temp", "temperature"} & {*words}:
        return " ".join(words)
    place = " ".join(word for word in words if word not in ("bearing", "no", "designation", "part", "model", "size"))
    return f"{place_named(place).housing.casefold()} bearing".strip()


@lru_cache(maxsize=4096)
def meanings_of(heading: str) -> dict[str, int]:
    """Each meaning that a heading may have, by name, with its rank."""
    return {each.name: rank for each in _ALL if (rank := each.rank_of(heading)) is not None}


def meaning_named(written: str) -> str:
    """What a user's correction stands for: "unused", a meaning's name, or a heading that has that meaning."""
    if _plain(written) in (UNUSED, "none", "ignore", ""):
        return UNUSED
    if ranks := meanings_of(written):
        return min(ranks, key=ranks.__getitem__)
    raise VibdocError(f"A column cannot mean {written!r}. Use: {', '.join([*MEANINGS, UNUSED])}.")
