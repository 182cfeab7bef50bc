"""How analysts name lines, levels, views and places. A fault's own words are in its `Label`."""

from typing import Any

from vibdoc.agent.chat.lexicon import pattern
from vibdoc.machine.components import MachineKind

NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_COUNT = rf"(\d{{1,2}}|{'|'.join(NUMBER_WORDS)})"
_MOST = r"(?:top|worst|biggest|highest|largest|tallest|strongest|main|most|dominant)"
COUNT = (
    rf"\b(?:{_MOST}|first|last(?= \w+ (?:readings|rounds|surveys))) {_COUNT}\b|\b"
    rf"{_COUNT} (?={_MOST}|peaks|lines|machines|assets)"
)

ASSET_TAG = r"(?<![\w-])(?!(?:skf|fag|nsk|ntn|nu|nj|top|iso)\b)[a-z]{1,3}-\d{1,4}[a-z]?\b|\b(?-i:[A-Z])\d{3}[a-z]?\b"
_END = r"(?:(?:non[ -]?)?drive[ -](?:end|side)|free end|inboard|outboard|(?-i:DE)|nde)"
POINT = (
    rf"\b(?:(?:channel|sensor|bearing|point|position) ?(?:no\.? |number |#)?\d{{1,2}}(?![\w.,]\d|\d| ?(?:x|mm|°|c\b))"
    rf"|(?:(?:motor|pump|fan|gearbox) )?{_END}|[mpf]n?de|(?:motor|pump|fan) (?:end|side)"
    r"|axial(?:ly)?|horizontal(?:ly)?|vertical(?:ly)?)\b"
)
# A channel of such a name is not meant wherever the word is used.
TOO_COMMON_FOR_A_NAME = pattern(
    r".|.*(?:acceleration|velocity|displacement|signal|samples|value|data|vibration).*|motor|pump|fan"
)

LINES = {
    "BPFO": r"\bbpfo\b|(?:outer[- ](?:race|ring)|ball[- ]pass outer)(?: \w+)? (?:frequency|tone|line)",
    "BPFI": r"\bbpfi\b|(?:inner[- ](?:race|ring)|ball[- ]pass inner)(?: \w+)? (?:frequency|tone|line)",
    "BSF": r"\b(?:2 ?[x×] ?)?bsf\b|ball[- ]spin|(?:ball|roller)(?: defect| fault)? frequency",
    "FTF": r"\bftf\b|cage(?: \w+)? frequency|fundamental train",
    "vane pass": r"\b(?:vane|blade)[- ]?pass\w*|\b[vb]pf\b",
    "mesh": r"(?:gear[- ]?)?\bmesh\w*|\bgmf\b",
    "twice mains": r"(?:twice|2 ?[x×]) ?(?:the )?(?:line|mains|supply|lf\b|fl\b)(?: frequency)?|\b2[lf]{2}\b",
    "mains": r"\bmains\b|(?:line|supply) frequency",
    "belt": r"\bbelt (?:pass|frequency|rate)",
    "rotor bar pass": r"rotor[- ]bar pass|\brbpf\b",
}
ANY_LINE = r"bsf|lf\b|fl\b|line freq|mains"
_MULTIPLES = {"twice": 2, "double": 2, "second": 2, "triple": 3, "third": 3, "fourth": 4, "fifth": 5}
_MULTIPLE = (
    r"\b(?:twice|double|triple|[2-9] ?(?:x|×|times)|(?:second|third|fourth|fifth|[2-9](?:nd|rd|th)) harmonic(?: of)?)"
)
HARMONIC_OF_A_LINE = rf"{_MULTIPLE}(?= ?(?:the )?(?:bpf[oi]?|ftf|vpf|gmf|(?:vane|blade)[- ]?pass|(?:gear[- ]?)?mesh))"
HARMONIC_OF_THE_LAST = rf"{_MULTIPLE} (?:that|it|this)\b|(?<=its ){_MULTIPLE}"
_SPEED = r"(?:the )?(?:run(?:ning)?|shaft|turning|rotational) (?:speed|frequency|rate)"
ORDERS = {
    rf"(?:twice|double|two times) {_SPEED}|(?:second|2nd) (?:harmonic|order)": (2.0,),
    rf"three times {_SPEED}|(?:third|3rd) (?:harmonic|order)": (3.0,),
    rf"half {_SPEED}|half[- ]order": (0.5,),
    rf"shaft harmonics|harmonics of {_SPEED}|{_SPEED} harmonics": (1.0, 2.0, 3.0, 4.0, 5.0),
    (
        rf"(?<=at ){_SPEED}|{_SPEED}(?= (?:peak|line|amp|comp|vib|tone|level))|once[- ]per[- ]rev\w*|first order"
        rf"|\bfundamental\b|\bone x\b"
    ): (1.0,),
}
LEVELS = {
    "noise": r"noise floor|haystack|\bcarpet|high[- ]frequency (?:level|noise|energy)|broadband noise",
    "kurtosis": r"\bkurtosis|impulsive|impacting",
    "crest_factor": r"\bcrest(?: factor)?",
    "peak": (
        r"\b(?:true |max(?:imum)? )peak|peak[- ]to[- ]peak|\bpeak (?:acceleration|value|level)"
        r"|\bpk\b|(?<=and )(?:the )?peak\b(?! at)"
    ),
    "velocity": r"\bvelocity",
    "acceleration": r"\bacceleration",
    "displacement": r"\bdisplacement",
    "overall": r"\boverall|\brms\b|broadband",
}
# Arguments that a word anywhere in the clause chooses.
CHOICES: dict[str, dict[Any, str]] = {
    "views": {
        "envelope": r"envelop|demod",
        "waveform": r"wave ?form|time[- ](?:signal|domain|trace|series|data|wave|plot|history)|\braw\b|impacts",
        "velocity": r"velocity|mm/s|in/s|\bips\b",
        "acceleration": r"acceleration|\bin g\b|m/s2",
        "displacement": r"displacement|micron|\bmils?\b",
        "spectrum": r"(?<!envelope )(?<!velocity )(?<!acceleration )(?<!displacement )spectrum"
        r"(?! (?:in|of|as) (?:vel|acc|dis|g\b|mm|in/|ips))",
    },
    "support": {
        "flexible": r"flexibl|springs?\b|isolat|soft mount|resilient",
        "rigid": r"rigid|concrete|grouted|plinth",
    },
    "group": {2: r"\bmedium(?:[- ]sized?)? (?:machine|motor)", 1: r"\blarge (?:machine|motor)"},
    "kind": {
        kind: rf"\b{words}s?\b"
        for kind, words in {
            "pump": "pump",
            "fan": "(?:fan|blower)",
            "motor": "motor",
            "compressor": "compressor",
            "gearbox": "gearbox",
        }.items()
    },
    "sidebands": {True: r"side ?bands?|(?:peaks|spikes|lines|ones) (?:on )?(?:either|each|both) side"},
    "every_point": {
        True: r"\b(?:all|each|every|both|per)(?: of)?(?: the)? (?:channel|point|sensor|bearing|end)s?\b"
        r"|\b(?:other|far|which) end\b"
    },
    "of_kind": {str(kind): rf"\b{kind}e?s\b" for kind in MachineKind},
    "log_scale": {True: r"\blog(?:arithmic)?\b|\bdb\b"},
    "in_orders": {True: r"\b(?:in|as|by) orders|order spectrum"},
    "only": {
        "subsynchronous": r"sub-?(?:synchronous|harmonic)|(?:below|under) (?:running speed|1x)",
        "non-synchronous": (
            r"non-? ?synchronous|asynchronous|unidentified|unexplained|unknown"
            r"|cannot explain|not harmonics"
        ),
    },
}

# What no recording gives, but a plant may trend from a meter or a sensor.
TRENDED = {"temperature": r"temperature|\bhot\b|\bwarm|overheat", "envelope": r"\bge\b|peakvue|spike energy|\bgse\b"}

# Faults that people ask about, and that no detector checks.
UNCHECKED_FAULTS = {
    "resonance": r"resona(?!nce band)|natural frequency|critical speed",
    "soft foot": r"soft[- ]?foot",
    "a cracked shaft": r"cracked shaft|shaft (?:is )?crack",
    "an eccentric rotor": r"eccentricity|eccentric rotor|air[- ]gap",
    "pipe strain": r"pipe (?:strain|stress)",
    "a seal fault": r"\bseals?\b",
    "a damaged impeller": (
        r"impeller (?:is )?(?:damage|worn|wear|broken|eroded|blocked|clogged)"
        r"|(?:damaged|worn|broken|blocked) impeller"
    ),
    "a weak foundation": r"(?<!rigid )(?<!flexible )(?<!concrete )foundation",
    "a worn coupling": r"\bcoupling(?! (?:bolt|gap|guard))",
    "recirculation or surge": r"recirculation|\bsurg(?:e|ing)\b|\bstall",
}
SHOP_TALK = {
    "misalignment": r"out of (?:line|true)|lined up|lining up",
    "fluting": r"(?:inverter|vfd|current) damage|shaft voltage",
    "bearing": r"raceway|\bspall",
}
# These name a fault only in a question on whether it is there, such as "could it be dust?".
HINTS = {
    "unbalance": r"build[- ]?up|heavy spot|\b(?:dust|dirt|muck|ice|rag|balance|weight)y?\b|\bcaked|\bfoul(?:ed|ing)",
    "misalignment": r"\bin line\b|\blaser",
    "looseness": r"\b(?:slack|play|rock(?:s|ing)|tight)\b",
    "cavitation": r"\bstarved|\bair\b(?! ?flow)|strainer",
    "lubrication": r"\boil\b",
    "bearing": r"brinell|\bpitt(?:ed|ing)|\braces?\b|skidding",
    "motor": r"\bmotor\b",
    "a damaged impeller": r"impeller|\bblades?\b|wear rings?",
    "a worn coupling": r"\bspider",
    "a weak foundation": r"\bgrout|\bstructur|\bbase\b",
    "pipe strain": r"\bpipe",
    "recirculation or surge": r"turbulen|hydraulic|flow\b",
}
# What such a fault mostly shows as, which can be checked.
SHOWS_AS = {"a worn coupling": "misalignment", "pipe strain": "misalignment", "a weak foundation": "looseness"}
# A question on a component is one on all of its faults.
COMPONENTS = {
    "bearing": r"\bbearings?\b",
    "gear": r"\bgears?\b",
    "motor": r"\belectrical\b",
}


def multiple_in(words: str) -> int:
    """That of "twice", "3x" or "4th harmonic"."""
    return int(words[0]) if words[0].isdigit() else _MULTIPLES[words.split()[0].lower()]
