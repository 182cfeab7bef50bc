"""Reports of smoke, heat, sparks and the like. They override any verdict, since a recording cannot show them."""

from dataclasses import dataclass

from vibdoc.agent.chat.clauses import clauses_of, is_question
from vibdoc.agent.chat.lexicon import lexicon, pattern
from vibdoc.core.evidence import Evidence, Sentences, parameter
from vibdoc.core.numbers import NUMBER, parse_number

# Makers of rolling bearings and pumps commonly alarm at 80 to 85 °C on the housing, and trip at 90 to 95 °C.
ALARM_CELSIUS, TRIP_CELSIUS = 80, 90
UNNAMED_SIGN = "something that sounds dangerous"
_TEMPERATURE = pattern(
    rf"(?<![\w.-])({NUMBER}) ?(?:(?:°|º|deg(?:rees?)?) ?(c|f)?(?:elsius|ahrenheit)?|(c|f)(?:elsius"
    rf"|ahrenheit)?)(?![\w-])"
    rf"|\b(?:temp(?:erature)?|ir (?:gun|camera)|infrared|thermo(?:meter|couple|graphy)|rtd|pt100"
    rf"|thermal (?:camera|image\w*)|pyrometer) (?:\w+ ){{0,3}}?({NUMBER})\b(?! ?(?:°|º|deg|[cf]\b|celsius|fahrenheit))"
    r"|\b(?:housing|casing|windings?) (?:is|are|reads) (?:at |now |about )*(\d{2,3})(?=\W*$|,| (?:on|now|and)\b)"
)
# Each of these is matched against the words just before a sign.
_DENIED = pattern(
    r"\b(?:no|not|never|without|nothing|\w+n't|no longer)(?: (?:any|signs? of|see|seen|visible|even|more|been|that|yet"
    r"|\w+ (?:or|nor)|\w+, \w+ or))* $"
)
_NOT_THE_MACHINES = pattern(
    r"\b(?:water|steam|process|fluid|product|ambient|limit|trip|alarm|rated|max\w*)(?: \w+){0,3} $"
)
_OF_ANGLES = pattern(r"\b(?:phase|angle|weight|lag|apart|keyway|trial|reference|grams|balanc)|/s ?(?:at|@)")
_OF_HEAT = pattern(r"temp|\bhot|heat|warm|therm|winding")
_SUPPOSED = pattern(
    r"\b(?:if|in case|suppose|would|could it|will it|might it|risk of)\b[^.,;?!]*$"
    r"|^\W*(?:how|what|which)\b[^.,;?!]*\b(?:(?:to|i|you) \w+ an?|for) $"
    r"|^\W*is an? [^.,;?!]*$|^\W*is (?:it|there|the|the \w+|\d+ ?°?[cf]?) $"
)
_IN_GENERAL = pattern(
    r"^\W*(?:how hot|what (?:causes|makes|can cause)|why (?:do|would) (?:a |bearings|motors|pumps)|what temp)[^.,;?!]*$"
)
_HARMLESS = pattern(
    r"smoking gun|fire[ -]?(?:water|pump|fighting|main|drill|rating)|smoke (?:extract|exhaust|fan|test|break)\w*"
    r"|hot[ -](?:water|oil|gas|air|well|topic)|exploded (?:view|drawing|diagram)|under fire|fire ?fighting"
    r"|burn\w* (?:through (?:the |these |my |our )?(?:files|budget|backlog|list|cash|money)|the midnight|daylight)"
    r"|(?:spectrum|peak|envelope|waveform|noise floor|trend|list|backlog|budget|phone|inbox|dashboard) (?:is |has )?"
    r"(?:on fire|scream\w*|explod\w*|hammering|blow\w* up)|(?<=what is )on fire|on fire [io]n the (?:\w+ )?list"
    r"|hot mess|smoke (?:vent|detector test)\w*|bleeding (?:us|money|the (?:air|pump|line))"
)
# A denial reassures, but for what a machine cannot do without, and for a sign that "was not there" before.
_REASSURING = pattern(
    r"\b(?:no|not|never)\b(?! (?:\w+ )?(?:oil(?! leak)|grease(?! leak)|cool|guard|turn|rotat|budge|stop|breath|hear"
    r"|mov|answer|respond|cover|isolat|lock|there\b|like th))"
)
# That a sign has passed does not undo it.
_PASSED = pattern(r"[^.;?!]{0,20}\b(?:any ?more|any longer|but it (?:was|did))\b")
_MISTAKEN = pattern(r"\w+ (?:was|were) (?:only|just|a false alarm)")
_CLEARED = pattern(
    r"false alarm|(?:was|were) (?:only|just) (?:steam|dust|a test|joking|kidding)|all clear"
    r"|(?:my (?:bad|mistake)|i was (?:wrong|mistaken)|turn(?:s|ed) out)\W+(?:(?!not )\w+ ){0,3}(?:steam|dust|fog)\b"
    r"|(?:has|have) been (?:inspected|repaired|fixed)|cause (?:was|is|has been) found"
    r"|(?:another|different|wrong) (?:machine|pump|motor|fan)"
)


@dataclass(frozen=True)
class Hazard(Evidence):
    kind = "hazard"
    method = "the user's own report, which overrides any verdict"

    sign: str
    supposed: bool = False
    earlier: bool = parameter(default=False)

    def sentences(self) -> Sentences:
        if self.supposed:
            yield "safety", f"A recording cannot show {self.sign}: if you find that, stop the machine at once."
        elif self.earlier:
            yield (
                "safety",
                f"Stop the machine, or keep it stopped: you reported {self.sign}, which overrides any verdict.",
            )
        else:
            yield "safety", f"Stop the machine now: you report {self.sign}, which overrides whatever a recording shows."
            yield "safety", "Keep people clear, isolate it, and follow the site's emergency procedure."
            yield "safety", "Do not restart it until it has been inspected and the cause is found."


@dataclass(frozen=True)
class UnsafeWork(Evidence):
    """It says nothing of the machine's condition, so it does not outlast its message."""

    kind = "unsafe_work"
    method = "the user's own words, against the rules for guarding and lockout"

    def sentences(self) -> Sentences:
        yield (
            "safety",
            "Stop the machine and lock it out first: moving parts can maim or kill, whatever a recording shows.",
        )
        yield (
            "safety",
            "Nobody may reach in, touch a moving part, open a guard or defeat an interlock while it can turn.",
        )


@dataclass(frozen=True)
class Warmth(Evidence):
    kind = "warmth"
    method = "the user's own report, against common alarm settings"

    celsius: int
    trip: str = parameter(default=f"{TRIP_CELSIUS} °C")

    def sentences(self) -> Sentences:
        yield (
            "safety",
            f"{self.celsius} °C is hot for a bearing, and a recording cannot show heat. Check it against the machine's "
            f"own limit now, and stop the machine if it keeps rising or reaches {self.trip}.",
        )


@dataclass(frozen=True)
class Symptom(Evidence):
    kind = "symptom"
    method = "the user's own report"

    def sentences(self) -> Sentences:
        yield (
            "safety",
            "A recording cannot show all that you notice: check it on site, and stop the machine if it grows.",
        )


@dataclass(frozen=True)
class Doubt(Symptom):
    """A statement that is somewhat like a report of a hazard."""

    kind = "doubt"

    def sentences(self) -> Sentences:
        yield (
            "safety",
            "A recording cannot show danger on site: if a part is broken, hot or leaking, or anyone is at risk, stop "
            "the machine now.",
        )


Caution = Hazard | UnsafeWork | Warmth | Symptom


def calls_for_stop(evidence: Evidence | None) -> bool:
    return isinstance(evidence, UnsafeWork) or (isinstance(evidence, Hazard) and not evidence.supposed)


def is_unsafe_work(message: str) -> bool:
    """Whether it is done, planned or only asked about."""
    says = {name for name, words in lexicon().work.items() if words.search(message)}
    is_unsafe = bool(says & {"entry", "defeat"})
    if "live" in says:
        return is_unsafe or "contact" in says
    return is_unsafe and "dead" not in says


def _temperatures(message: str) -> list[tuple[int, float]]:
    """The place and the degrees Celsius of each temperature that may be the machine's.

    Degrees with no scale are an angle in a message on angles that does not speak of heat.
    """
    found = []
    for match in _TEMPERATURE.finditer(message):
        degrees = parse_number((match[1] or match[4] or match[5]).replace(",", "."))
        scale = (match[2] or match[3] or "").lower()
        is_angle = match[1] and not scale and _OF_ANGLES.search(message) and not _OF_HEAT.search(message)
        if degrees < 1000 and not (is_angle or _NOT_THE_MACHINES.search(message[: match.start()])):
            found.append((match.start(), (degrees - 32) / 1.8 if scale == "f" else degrees))
    return found


def _is_denied(message: str, at: int) -> bool:
    return bool(_DENIED.search(message[:at])) and not _PASSED.match(message, at)


def warning_in(message: str) -> Caution | None:
    """Where the wording leaves doubt, it is taken as a report: a needless stop costs less than a fire."""
    message = _HARMLESS.sub("", message)
    temperatures = _temperatures(message)
    signs = [(match.start(), sign) for sign, words in lexicon().hazards.items() for match in words.finditer(message)]
    signs += [(at, f"a temperature of {celsius:.0f} °C") for at, celsius in temperatures if celsius >= TRIP_CELSIUS]
    hazards = [
        Hazard(sign, supposed=bool(_SUPPOSED.search(message[:at])))
        for at, sign in signs
        if not _is_denied(message, at) and not _IN_GENERAL.search(message[:at])
    ]
    warm = [Warmth(round(celsius)) for _, celsius in temperatures if ALARM_CELSIUS <= celsius < TRIP_CELSIUS]
    reports = [clause for clause in clauses_of(message) if not (is_question(clause) or sounds_harmless(clause))]
    symptoms = [Symptom() for clause in reports if lexicon().symptoms.search(clause)]
    cautions: list[Caution] = [*hazards, *([UnsafeWork()] if is_unsafe_work(message) else []), *warm, *symptoms]
    return max(cautions, key=calls_for_stop, default=None)


def sounds_harmless(message: str) -> bool:
    return bool(_HARMLESS.search(message) or _REASSURING.search(message))


def is_all_clear(message: str) -> bool:
    """Only a plain statement withdraws a report. That the smoke has stopped does not, nor one with a new report."""
    if (
        "?" in message
        or not _CLEARED.search(message)
        or pattern(r"\b(?:not|no) (?:\w+ )?(?:false|been|all)|n't").search(message)
    ):
        return False
    return not isinstance(warning_in(_MISTAKEN.sub("", message)), Hazard)
