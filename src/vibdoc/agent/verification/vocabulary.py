"""What words mean for a diagnosis. The faults and their actions come from the registry.

A word that is not listed here is content: a sentence may use it only where the evidence or the knowledge does.
"""

import re
from enum import Enum, auto
from functools import cache

from vibdoc.core.labels import THIS_WEEK, Condition, Severity
from vibdoc.detectors.registry import LABELS
from vibdoc.kb.words import PARTS, stem, word_set


class Kind(Enum):
    WORD = auto()
    NUMBER = auto()
    NAME = auto()  # an asset, a point or a designation
    LINE = auto()  # BPFO, 2×
    FAULT = auto()
    PART = auto()
    END = auto()
    DIRECTION = auto()
    SEVERITY = auto()
    ZONE = auto()
    DEADLINE = auto()
    ACTION = auto()
    # Judgements.
    LEVEL = auto()
    OUTCOME = auto()
    TREND = auto()
    RANK = auto()
    # These claim nothing themselves.
    PLAIN = auto()
    VERB = auto()
    NEGATION = auto()
    HEDGE = auto()
    CANNOT_TELL = auto()
    CAUSE = auto()
    # What joins clauses, from the loosest to the closest.
    STOP = auto()
    LINK = auto()
    LIST = auto()


Meaning = tuple[Kind, str]

JUDGEMENTS = frozenset({Kind.LEVEL, Kind.OUTCOME, Kind.TREND, Kind.RANK})
CONTENT = frozenset(kind for kind in Kind if kind.value <= Kind.RANK.value)
OPPOSITES = {"high": "low", "low": "high", "pass": "fail", "fail": "pass"}
ANY_FAULT, LESS_LIKELY = "a fault", "less likely"
FIRST, MORE_URGENT, BECAUSE = "first", "more urgent", "because"
NEGATION: Meaning = (Kind.NEGATION, "not")

_NOT = r"(?:not|never|cannot|\w+n['’]t|unable to|(?:not |im)possible to)"
_KNOWING = (
    r"(?:tell|told|say|confirm|cover|check|exclude|rule|determine|distinguish|separate|examine|assess|tie|name|locate"
    r"|test|know|judge|verif[yi]|identify|pinpoint|evaluate)(?:e?d|n|ing)?(?: out)?"
)
_FAULT_NOUN = r"(?:defects?|faults?|damage|problems?|issues?)"
_HARM = (
    r"(?:any |further |potential |possible |additional |future |more |unexpected |unplanned |costly |similar |its )*"
    r"(?:machine |equipment |bearing )?(?:damage|failures?|downtime|issues?|problems?|deterioration|wear|recurrence"
    r"|complications|breakdowns?|risks?)"
)
_GOOD = (
    r"(?:its |the |proper |optimal |smooth |continued |reliable |machine(?:'s)? )+"
    r"(?:operation|performance|function\w*|reliability|health)"
)
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
COUNTS = {word: str(count) for count, word in enumerate(_COUNTS, start=1)} | {"twice": "2 times"}

# Each pattern with what it means. The first that matches wins, and they are tried before the faults' own words.
_BEFORE_FAULTS: dict[str, tuple[Meaning, ...]] = {
    rf"to (?:prevent|avoid|minimi[sz]e|mitigate) {_HARM}(?: (?:and|or) {_HARM})?": (),
    rf"to (?:ensure|maintain|restore) {_GOOD}": (),
    r"in (?:summary|conclusion|other words|simple terms|plain terms|short|order(?= to))": (),
    r"as a result|not only|in addition": (),
    rf"{_NOT}(?: (?:be|been|yet|\w+ly|able to))* {_KNOWING}(?: or {_KNOWING})?"
    r"|nothing can be (?:said|told)|unclear|uncertain|unchecked|untested|unconfirmed": (
        (Kind.CANNOT_TELL, "cannot tell"),
    ),
    r"ball[- ]pass frequency(?:,| of| for| on)?(?: the)? inner(?: race| ring)?": ((Kind.LINE, "bpfi"),),
    r"ball[- ]pass frequency(?:,| of| for| on)?(?: the)? outer(?: race| ring)?": ((Kind.LINE, "bpfo"),),
    r"(?:2 ?[×x] ?|twice (?:the )?)?(?:bsf|ball[- ]spin frequency)": ((Kind.LINE, "bsf"),),
    r"(?:fundamental train|cage) frequency": ((Kind.LINE, "ftf"),),
    r"high[- ]frequency level": ((Kind.WORD, "high frequency"), (Kind.WORD, stem("acceleration"))),
    r"less (?:likely|probable)|unlikely": ((Kind.WORD, LESS_LIKELY),),
    r"more (?:urgent|pressing)|(?:greater|higher|its) (?:urgency|priority)": ((Kind.WORD, MORE_URGENT),),
    r"(?:first|initially) (?:seen|observed|detected|appeared|noted|noticed|identified)": (
        (Kind.VERB, "seen"),
        (Kind.WORD, "first seen"),
    ),
    r"at (?:this|the current|the present) rate(?=,| it| the)|(?:expected|projected|predicted) to": (
        (Kind.HEDGE, "may"),
    ),
    r"similar to|a (?:little|bit)|slightly(?= or| below|[:,.])": (),
    r"correspond(?:s|ing) to|equivalent to": ((Kind.VERB, "equal"),),
    r"(?:was|were|been) (?:mended|fixed|addressed|resolved)": ((Kind.WORD, "already done"),),
    r"unless|if(?=(?: [\w-]+){1,5} (?:not|isn't) (?:also )?(?:mended|fixed|addressed))": ((Kind.WORD, "unless"),),
    r"(?:not|isn't)(?= (?:also )?(?:mended|fixed|addressed))": (),
    r"(?<!the )first|prioriti[sz]e": ((Kind.PLAIN, FIRST),),
    r"other (?:fault(?:'s|s'|s)? )?patterns?": ((Kind.WORD, "other pattern"),),
    r"fault(?= famil)": (),
    r"change[sd]?(?! (?:the|its?|both)\b)": ((Kind.WORD, "change"),),
    r"(?<=pattern )(?:matches|fits)": ((Kind.VERB, "show"),),
    r"(?:normal|frequent|likely)(?= causes)": ((Kind.HEDGE, "may"),),
    r"runner-up(?= is (?!less))|(?<=is the )runner-up": ((Kind.HEDGE, "may"),),
    r"(?:(?<=no )|(?<=is a ))runner-up": ((Kind.WORD, "any runner-up"),),
    r"runner-up": ((Kind.PLAIN, "runner-up"),),
    r"early signs? of": ((Kind.FAULT, Condition.WATCH), (Kind.HEDGE, "may")),
    r"too (?:much|high)|excess": ((Kind.LEVEL, "high"),),
    r"too (?:little|low)|insufficient|inadequate": ((Kind.LEVEL, "low"),),
    r"thermal (?:growth|expansion)": ((Kind.WORD, "thermal growth"),),
    r"high[- ]frequenc(?:y|ies)": ((Kind.WORD, "high frequency"),),
    r"(?:lacks?|lacking|short of|starved of) (?:lubrication|lubricant|grease)": ((Kind.FAULT, "lubrication"),),
    r"(?:aligns?|in line|consistent) with(?! th[ie]se?\b)|dates? (?:from|back to)|(?:is|are|be) at play": (
        (Kind.VERB, "fit"),
    ),
    r"(?<=while )(?:monitoring|watching)": ((Kind.ACTION, "measure"),),
    r"(?:immediately )?(?:after ensuring|once|when) it(?:'s| is) safe to stop": (
        (Kind.DEADLINE, Severity.SEVERE.deadline),
    ),
    r"post(?=-)|after(?:wards)?|following(?= the)": ((Kind.LINK, "after"), (Kind.WORD, "after")),
    r"before(?:hand)?|prior to": ((Kind.LINK, "before"), (Kind.WORD, "before")),
    r"(?<=a )healthy": ((Kind.FAULT, Condition.HEALTHY),),
    r"(?:(?<=or )|(?<=it, ))increase(?= (?:the )?suction)": ((Kind.ACTION, "raise"),),
    r"repair(?= the| it| them| both)": ((Kind.VERB, "mend"),),
    r"(?<=shaft's )new(?= vibration)": (),
    r"(?<=times )(?:strong|loud|high|great|larg|bigg)er than": ((Kind.PLAIN, "than"),),
    r"instant(?:aneous)?ly": ((Kind.DEADLINE, Severity.SEVERE.deadline),),
    r"the 2(?=[,.;]| findings| faults| issues)": (),
    r"(?:is|are|be) (?:linked|related|connected)": ((Kind.VERB, "is"), (Kind.WORD, "linked")),
    r"(?<=that)['’]s": ((Kind.VERB, "is"),),
    r"characteristics": ((Kind.PLAIN, "plain"),),
    r"pole[- ]pass": ((Kind.LINE, "pole pass"),),
    r"healthy|fault-free|in good (?:condition|health|order|shape)"
    r"|(?:is|are|looks?|seems?|appears?) (?:fine|ok|okay|sound)": (
        NEGATION,
        (Kind.FAULT, ANY_FAULT),
    ),
    r"(?:is|are|was|were|been|already|remains?)(?: well| \w+ly)?[ -]"
    r"(?:replaced|repaired|balanced|aligned|tightened|greased|lubricated|cleaned)": ((Kind.WORD, "already done"),),
    r"(?:find|identify|determine|establish) the (?:root |exact |underlying )?cause": ((Kind.WORD, "find the cause"),),
    r"harmonics? of (?:the )?(?:shaft|running)(?: speed)?|shaft(?:'s)? harmonics?": ((Kind.WORD, "shaft harmonics"),),
    r"(?:(?<=× )|(?<=\dx )|(?<=times ))(?:the )?(?:shaft|running)(?:'s)? speed": (),  # it belongs to the order
    r"(?:shaft|running|rotation(?:al)?|rotating|operating|turning)(?:'s)? (?:speed|frequency|rate)": (
        (Kind.WORD, "speed"),
    ),
    r"(?:at|during|for|(?:can )?wait (?:for|until)) (?:the |its |your )?next (?:planned|scheduled) "
    r"(?:maintenance )?(?:stop|shutdown|outage|maintenance|downtime)": ((Kind.DEADLINE, Severity.MINOR.deadline),),
    r"(?:within|in) (?:the next |a )?(?:(?:two|2)[- ]weeks?|14 days|fortnight)(?: timeframe| period| window)?": (
        (Kind.DEADLINE, Severity.MODERATE.deadline),
    ),
    r"(?:with)?(?:in )?this week": ((Kind.DEADLINE, THIS_WEEK),),
    r"as soon as (?:(?:the \w+|it|you) can (?:be )?(?:safely )?stop\w*(?: it)?(?: safely)?"
    r"|(?:safely )?possible(?: after stopping(?: the machine)?)?"
    r"|it is safe(?: to do so)?|safety (?:permits|allows))"
    r"|immediate(?:ly)?|urgent(?:ly)?|right away|at once|without delay|promptly|(?:now|today)(?=[.,])": (
        (Kind.DEADLINE, Severity.SEVERE.deadline),
    ),
}
_AFTER_FAULTS: dict[str, tuple[Meaning, ...]] = {
    rf"{_FAULT_NOUN}|faulty|defective|damaged|(?:(?<=thing )|(?<=thing is ))wrong|flaws?": ((Kind.FAULT, ANY_FAULT),),
    r"minor|slight(?:ly)?|mild(?:ly)?|low(?= severity)": ((Kind.SEVERITY, Severity.MINOR),),
    r"moderate(?:ly)?|medium(?=[- ]severity)": ((Kind.SEVERITY, Severity.MODERATE),),
    rf"severe(?:ly)?|serious(?:ly)?|critical|major|high(?= severity)|significant(?=(?: \w+){{0,3}} {_FAULT_NOUN})": (
        (Kind.SEVERITY, Severity.SEVERE),
    ),
    r"(?:at|equals?(?: to)?|reach\w*|hits?)(?= (?:the|its) (?:\w+ )?(?:limit|threshold))": (
        (Kind.WORD, "at the limit"),
    ),
    r"overall level": ((Kind.WORD, "overall level"),),
    r"severity": ((Kind.PLAIN, "severity"),),
    **{rf"zone {letter}": ((Kind.ZONE, f"zone {letter}"),) for letter in "abcd"},
    r"non[- ]drive[- ]end|outboard": ((Kind.END, "non-drive end"),),
    r"drive[- ]end|inboard": ((Kind.END, "drive end"),),
    **{rf"{way}(?:ly)?": ((Kind.DIRECTION, way),) for way in ("horizontal", "vertical", "axial", "radial")},
    r"above|exceed\w*|surpass\w*|beyond|high(?:er|ly)?|elevated"
    r"|(?:greater|larger) than|more than(?= the| \d)|excessive|outside"
    r"|over(?= (?:the|its) (?:\w+ )?(?:limit|threshold))": ((Kind.LEVEL, "high"),),
    r"below|under(?= the| its| \d)|low(?:er)?|(?:less|smaller) than|within(?= (?:\w+ ){0,2}(?:limit|threshold))": (
        (Kind.LEVEL, "low"),
    ),
    r"pass(?:es|ed|ing)?|meet(?:s|ing)?|met|satisf\w+|clears|reliable|trustworthy": ((Kind.OUTCOME, "pass"),),
    r"fail(?:s|ed|ing)?(?: to (?:meet|reach|pass))?|f[ae]ll(?:s|ing)? short|miss(?:es|ed)|unreliable": (
        (Kind.OUTCOME, "fail"),
    ),
    r"ris(?:e|es|en|ing)|rose|increas\w+|gr[oe]w\w*|climb\w*|(?:gone|went|going|is) up|wors\w+": (
        (Kind.TREND, "rise"),
    ),
    r"(?:falls?|fell|falling|lies|sits)(?= (?:in|into|within|below|under|above|at|on)\b)": ((Kind.VERB, "lie"),),
    r"f[ae]ll\w*|decreas\w+|drop\w*|declin\w+|(?:gone|went|going|is) down|improv\w+": ((Kind.TREND, "fall"),),
    r"steady|unchanged|constant": ((Kind.TREND, "steady"),),
    r"most(?= likely)|at (?:most|least)": (),
    r"most(?:ly)?|main(?:ly)?|primar(?:y|ily)|heavily|chiefly|largely|(?:pre)?domina(?:nt|ntly|tes)|top|largest|highest"
    r"|greatest|biggest|strongest|tallest|maximum": ((Kind.RANK, "most"),),
    r"least|smallest|lowest|weakest|minimum": ((Kind.RANK, "least"),),
    r"(?:caused|produced|triggered) by|(?:results?|resulting|resulted|stems?|stemming|arises?) from"
    r"|attributable to|(?<=be )attributed to|(?:the )?result of": ((Kind.CAUSE, "caused by"),),
    r"caus(?:es?|ing|ed)|le(?:ads?|d|ading) to|responsible for|to blame|culprit": ((Kind.CAUSE, "cause"),),
    r"due to|because of|owing to": ((Kind.LINK, "due to"), (Kind.CAUSE, "due to")),
    r"may|might|(?:could|can)(?! ?not|['’]t)|possibl[ey]|possibilit(?:y|ies)|potential(?:ly)?|perhaps|suspect\w*"
    r"|usual(?:ly)?|typical(?:ly)?|often|common(?:ly)?|generally|sometimes|characteristic(?:ally)?": (
        (Kind.HEDGE, "may"),
    ),
    r"without|rather than|instead of": ((Kind.LINK, "without"), NEGATION),
    rf"{_NOT}|no|none|nothing|neither|absen(?:t|ce)|lack\w*|free (?:of|from)|rul(?:es?|ed|ing) out|exclud\w+": (
        NEGATION,
    ),
    r"consistent(?:ly)?|decision[- ]making|steps|(?<=next )step": ((Kind.PLAIN, "plain"),),
    r"lubricants?|lubrication|(?<!to )(?<!^)grease(?! the)": ((Kind.WORD, "lubricant"),),
    r"looks|look(?= like)": ((Kind.VERB, "look"),),
    r"gain(?:s|ed|ing)": ((Kind.TREND, "rise"),),
    r"repeat the (?:measurement|recording|reading)|re-record\w*": ((Kind.ACTION, "measure"),),
    r"(?<!be )(?:confirm(?:s|ed)|prove[sdn]|verifie[sd])|proof": ((Kind.WORD, "proven"),),
    r"(?<!be )measured|measurements?|measures|identified|identifies": ((Kind.VERB, "measured"),),
    r"(?<=the )checks|checks(?= not| could| did| cover)|(?<!be )(?:checked|examined)|cover(?:s|ed)": (
        (Kind.WORD, "checked"),
    ),
    r"sampl(?:e|ing) (?:rate|frequency)|sampled": ((Kind.WORD, "sample rate"),),
    r"f1(?:[- ]score)?": ((Kind.WORD, "f1 score"),),
    r"iso \d[\d-]*": (),
    r"one|a single|only(?= \d)|all(?= meet| pass| fail)|in (?:plain|simple) (?:words|language|english)": (),
    r", and|but|while|whereas|although|though|however|so|yet|therefore|thus|hence|despite": ((Kind.STOP, "but"),),
    r"such as|as well as|along with|and|or|nor": ((Kind.LIST, "and"),),
    r"because|(?:as|since)(?= the(?! baseline)| it| there| its| they)": ((Kind.LINK, BECAUSE),),
    r"which|where|with|as(?= [\w-]+ed\b| the)|since|based on|according to|given|when|if|then|over(?= \d+ readings)"
    r"|indicating|suggesting|meaning|showing|confirming|implying|supporting|pointing"
    r"|requiring|necessitating|warranting": ((Kind.LINK, "which"),),
}

# Verbs that give an order only where they open a clause.
_ORDERS = (
    "cut compare fit mount install remove add correct review set throttle raise open flush restore send listen lock "
    "order"
)
# Each word stands for the others on its line.
_SAME_ACTION = (
    "replace replacement renew swap change",
    "check inspect inspection examine verify look",
    "measure remeasure retest",
    "align alignment realign",
    "balance rebalance",
    "tighten retighten",
    "grease regrease lubricate relubricate",
    "continue keep maintain",
    "stop shut shutdown halt",
    "monitor",
    "repair",
)
_SAME_WORD = (
    "threshold limit criterion cutoff",
    "rely reliance depend focus lean",
    "last duration long length",
    "similarity agreement agree",
    "probability likelihood",
    "confidence confident certainty sure",
    "space apart interval",
    "erode erosion",
    "whole entire",
    "match correspond coincide",
    "attribution attribute importance influential",
    "baseline reference",
    "accuracy accurate",
    "stability stable",
    "impact impulse",
    "strobe stroboscope",
    "neighbour neighbor",
    "wear worn",
    "return recur",
    "wrong incorrect improper",
    "vapour vapor",
)
FILLER = word_set(
    "a about across actually additionally again against alone also am among an another any anything approximately "
    "around as at besides between both by clearly concerning consequently currently during each either especially "
    "essentially even ever everyone fairly far finally first for further furthermore he here herein how i in indeed "
    "into it its itself just lastly less like likely me meanwhile more moreover much my namely nearly next notably "
    "now of on other our out over own particularly per please probably quite rather regarding respectively roughly s "
    "second she similarly simply some somebody someone specifically still such than that the their them there thereby "
    "these they this those through together too up upon us very via vibration visually we well what whether whose why "
    "within you your"
)
_VERBS = (
    "comprise constitute denote differentiate distinguish hint manifest register resemble separate span "
    "accept accompany account achieve address advise affect analyse analyze appear are arrange arrive ask assess "
    "assign associate attain back base be been being believe bring brought calculate call came can carry characterize "
    "classify come compare compute conclude conduct confirm consider contain contribute corroborate could count deem "
    "demonstrate derive describe detect determine develop diagnose did display do does done emphasize ensure equal "
    "establish evaluate exhibit exist expect experience explain face favor favour feature find fix flank follow found "
    "gave get give given go goes got grade had has have having held help highlight hold identify imply include "
    "indicate involve is judge know leave left lie link list localize locate made make mark matter mean mend mention "
    "must necessitate need note observe obtain occur offer operate originate perform pick plan point predict "
    "proceed prove provide put rate reach read receive recommend refer reflect reinforce relate remain repeat "
    "represent require resolve reveal rotate said say schedule see seem seen serve set should show shown signify sit "
    "spin stand state stay strengthen suffer suggest support surround take taken tell test think told try turn "
    "underscore understand use want warrant was weigh went were would yield"
)
_PLAIN = (
    "ability accelerometer action actual additional advisable amount amplitude analysis apparent approach appropriate "
    "area aspect assessment attention band basis best better capability careful case channel classification "
    "classifier clear component compressor concern conclusion condition contribution course crucial current customer "
    "data decision degree detail detailed detection diagnosis direct distinct effect engineer equipment essential "
    "evaluation evidence evident exact expected explanation extra fact factor fan feature figure finding following "
    "frequency from group height important impressive indication indicative indicator individual influence information "
    "input insight interpretation investigation isolated item job key kind level line location machine magnitude "
    "maintenance manager message method metric model multiple necessary notable noticeable number observation "
    "operator overall part particular pattern peak percentage performance period picture piece place plant portion "
    "position precise prediction presence present priority process prominent prompt proper proportion pump purpose "
    "quality question range rating ratio reason recommendation record recording region relevant reliability report "
    "required respective result rms role same score sensor series set several shap share side sign signal signature "
    "significant single situation source specific spectral staff state status strong strongly summary symptom system "
    "task team technician technique term thing thorough time timeframe timely to total type understanding unit value "
    "various view visible way well work"
)


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


def _first_of_line(lines: tuple[str, ...]) -> dict[str, str]:
    return {stem(word): line.split()[0] for line in lines for word in line.split()}


@cache
def word_meanings() -> dict[str, Meaning]:
    """By stem. Each verb that opens a label's task is an action, also where it is not listed here."""
    opening = r"^\w+|(?:(?<=and )|(?<=, ))\w+(?= (?!and ))"  # not the noun of "temperature and pressure and…"
    task_verbs = {verb for label in LABELS.values() for verb in re.findall(opening, label.task)}
    actions = {stem(verb): verb for verb in task_verbs - FILLER} | _first_of_line(_SAME_ACTION)
    return (
        {word: (Kind.PLAIN, word) for word in _stems(_PLAIN)}
        | {word: (Kind.WORD, meaning) for word, meaning in _first_of_line(_SAME_WORD).items()}
        | {word: (Kind.ACTION, meaning) for word, meaning in actions.items()}
        | {word: (Kind.VERB, word) for word in _stems(_VERBS)}
    )


def _fault_phrases() -> dict[str, tuple[Meaning, ...]]:
    """Each label's own phrase, the longest first, and then the looser ways in which people name it."""
    labels = [label for label in LABELS.values() if label != Condition.HEALTHY]
    labels.sort(key=lambda label: -len(label.heading))
    named = [(re.escape(label.heading), label) for label in labels]
    # In a question "the belt" or "greasing" names a fault, but in a statement only with a word such as "fault".
    ordinary = rf"(?!(?:{'|'.join(sorted(PARTS))}|balanc\w+|align\w+|greas\w+|lubrica\w+)s?\b(?! {_FAULT_NOUN}))"
    named += [(rf"{ordinary}(?:{label.words})\w*", label) for label in labels if label.words]
    named += [(label, label) for label in labels if isinstance(label, Condition)]
    return {rf"(?:{pattern})(?: {_FAULT_NOUN})?": ((Kind.FAULT, str(label)),) for pattern, label in named}


@cache
def phrase_meanings() -> list[tuple[re.Pattern[str], tuple[Meaning, ...]]]:
    opening = r"(?:^|(?<=, )|(?<=: )|(?<=and )|(?<=or )|(?<=then )|(?<=should )|(?<=to )|(?<=by )|(?<=along with ))"
    no_noun = r"(?! is| are| of| that)"
    orders = {
        rf"{opening}(?:{verb}|{verb.removesuffix('e')}t?ing){no_noun}": ((Kind.ACTION, verb),)
        for verb in _ORDERS.split()
    }
    phrases = _BEFORE_FAULTS | _fault_phrases() | _AFTER_FAULTS | orders
    return [(re.compile(rf"(?:{pattern})(?![^\W_])", re.IGNORECASE), meant) for pattern, meant in phrases.items()]
