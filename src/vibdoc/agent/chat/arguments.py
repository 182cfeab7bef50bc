"""A tool's arguments, from what a clause mentions. An argument that the user's words do not hold is left out."""

from typing import Any

from vibdoc.agent.catalogue import declarations_of, parameters_of
from vibdoc.agent.chat.clauses import premise_of
from vibdoc.agent.chat.horizon import looking_back
from vibdoc.agent.chat.lexicon import pattern
from vibdoc.agent.chat.mentions import AROUND
from vibdoc.agent.chat.terms import COMPONENTS, SHOWS_AS, TRENDED
from vibdoc.detectors.registry import label_named
from vibdoc.tools.amplitudes import USUAL_UNITS
from vibdoc.tools.interface import ByWords

Arguments = dict[str, Any]
# The mentions from which `_derived` makes an argument of another name.
_MADE_FROM = {
    "view": {"levels", "in_unit"},
    "fault": {"faults"},
    "indicator": {"at_orders", "levels", "lines"},
    "frequency_hz": {"at_hz", "speed_rpm"},
    "low_hz": {"at_hz"},
    "point": {"points"},
    "topics": {"designation", "speed_rpm", "rate_hz", "unit"},
}
_TELLING_APART = pattern(r"\btell\b.*\b(?:from|apart)\b|distinguish|differ|\bversus\b|\bvs\b")
# How a question is put, which no passage repeats.
_FRAMING = pattern(
    r"\b(?:(?:as )?(?:per|in|from|by) )?(?:the |our )?(?:oem|manufacturer|maker|book|handbook)(?:'s)?\b"
    r"(?: manual)?(?: (?:allow|recommend|list|want|specif)\w*)?|\b(?:for|on) this (?:pump|fan|machine|one)\b"
    r"|\b(?:to|for) (?:an?|my) (?:apprentice|beginner|new\w*(?: starter)?)|\blike i(?: am|m) .*|crash course"
    r"|\b(?:simply|simple|in general|generally|as a rule|kindly|quickly|in plain \w+)\b"
)
_INDICATOR_WORDS = TRENDED | {"high_frequency": r"high[- ]frequency"}
_BEARING_INDICATORS = {"BPFO": "outer_race", "BPFI": "inner_race", "BSF": "ball", "FTF": "cage"}


def by_words(tool: str, text: str) -> Arguments:
    """The arguments that the tool declares as chosen by words."""
    chosen = {}
    for name, declared in declarations_of(tool, ByWords).items():
        if values := [value for value, words in declared.choices.items() if pattern(words).search(text)]:
            chosen[name] = values if "list[" in str(parameters_of(tool)[name].annotation) else values[0]
    return chosen


def mentions_used_by(tool: str) -> set[str]:
    """The names of the mentions that can become its arguments."""
    return {each for name in parameters_of(tool) for each in (name, *_MADE_FROM.get(name, ()))}


def faults_meant(mentioned: Arguments, text: str) -> list[str]:
    """A component beside one of its own faults, as in "the bearing's cage", is no second question."""
    faults = mentioned.get("faults", [])
    particular = [fault for fault in faults if fault not in COMPONENTS]
    return faults if pattern(r"\bor\b").search(text) else particular or faults


def _views(mentioned: Arguments, text: str) -> list[str]:
    """A unit or a motion beside the envelope or the waveform names no spectrum of its own."""
    views = mentioned.get("views", [])
    if not pattern(r"\b(?:and|or)\b|,|&|\+").search(text):
        return views[:1]
    return [view for view in views if view != "spectrum" or not {"velocity", "acceleration"} & set(views)]


def _conversion(mentioned: Arguments) -> Arguments:
    hz, rpm = next(iter(mentioned.get("at_hz", [])), None), mentioned.get("speed_rpm")
    if "value" in mentioned:
        unit = mentioned.get("in_unit") or next(filter(None, map(USUAL_UNITS.get, mentioned.get("levels", ()))), None)
        return {"frequency_hz": hz or (rpm and rpm / 60), "in_unit": unit}
    if rpm:
        return {"value": rpm, "from_unit": "rpm"}
    in_cpm = mentioned.get("in_unit") == "Hz"
    return {"value": hz * 60, "from_unit": "cpm"} if hz and in_cpm else {"value": hz, "from_unit": "Hz"}


def _derived(tool: str, mentioned: Arguments, text: str) -> Arguments:
    derived = by_words(tool, text) | {"premise": premise_of(text, tool), "query": _FRAMING.sub("", text)}
    if tool == "search_knowledge" and "levels" in mentioned and pattern(r"^is |, is ").search(text):
        derived["query"] = f"what does {mentioned['levels'][0].replace('_', ' ')} mean"  # for "is the kurtosis high?"
    if tool == "measure" and pattern(r"\b(?:highest|maximum|peak) g\b").search(text):
        derived["levels"] = [*mentioned.get("levels", []), "peak"]
    if tool == "measure" and pattern(r"peak[- ]to[- ]peak|\bpk-?pk\b|\bp-p\b").search(text):
        smooth = [each for each in mentioned.get("levels", []) if each in ("velocity", "displacement")]
        derived |= {"levels": smooth, "amplitude": "peak-to-peak"} if smooth else {}
    derived["view"] = next(iter(_views(mentioned, text)), None)
    derived["fault"] = next(iter(faults_meant(mentioned, text)), None)
    if tool == "query_plant" and "designation" in mentioned and derived["fault"] == "bearing":
        derived["fault"] = None  # "a 6205 bearing" names no fault
    indicators = [f"{order:g}x" for order in mentioned.get("at_orders", [])] + mentioned.get("levels", [])
    indicators += [_BEARING_INDICATORS.get(line, line) for line in mentioned.get("lines", [])]
    indicators += [name for name, words in _INDICATOR_WORDS.items() if pattern(words).search(text)]
    derived["indicator"] = next(iter(indicators), None)
    if tool in ("plot", "demodulate") and mentioned.get("at_hz") and "high_hz" not in mentioned:
        derived |= {"low_hz": min(mentioned["at_hz"]) * (1 - AROUND), "high_hz": max(mentioned["at_hz"]) * (1 + AROUND)}
    if tool == "trend_asset" and "days" in mentioned and "since" not in mentioned:
        derived |= looking_back(text)
    return derived | (_conversion(mentioned) if tool == "convert_units" else {})


def arguments_for(tool: str, mentioned: Arguments, text: str) -> list[Arguments]:
    """One set for each call: a clause may name several faults to test, or several views to plot."""
    known = mentioned | _derived(tool, mentioned, text)
    own = {name: known[name] for name in parameters_of(tool) if known.get(name) not in (None, [])}
    if tool == "check_fault":
        faults = faults_meant(mentioned, text)
        faults = list(dict.fromkeys([*faults, *(SHOWS_AS[fault] for fault in faults if fault in SHOWS_AS)]))
        return [own | {"fault": fault, "premise": own.get("premise") if len(faults) == 1 else None} for fault in faults]
    if tool == "search_knowledge" and len(faults := faults_meant(mentioned, text)) > 1 and _TELLING_APART.search(text):
        return [{"query": f"what is {label_named(fault).phrase}"} for fault in faults]
    if tool == "read_frequency" and "lines" in own and pattern(r"harmonics\b").search(text):
        return [own, *(own | {"harmonic": times} for times in (2, 3, 4))]
    if tool == "read_frequency" and len(views := _views(mentioned, text)) > 1:
        return [own | {"view": view} for view in views]
    if tool == "calculate_frequencies" and pattern(r"hz and (?:in )?orders|orders and (?:in )?hz").search(text):
        return [own | {"in_orders": in_orders} for in_orders in (False, True)]
    if tool == "plot":
        several = ["velocity", "envelope", "waveform"] if pattern(r"\b(?:plots|graphs|charts)\b").search(text) else []
        return [own | {"view": view} for view in _views(mentioned, text) or several] or [own]
    return [own]
