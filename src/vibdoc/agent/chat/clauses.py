"""A message cut into its questions and statements, and what kind of sentence each one is."""

from vibdoc.agent.chat.lexicon import pattern
from vibdoc.tools.interface import Premise

MAX_CLAUSES = 8
_ASKS = (
    r"(?:what|which|why|(?:when|where)(?!\W*$)|who|how(?! (?:often|much|big|high)\W*$)"
    r"|(?:is|are|was|were) (?:it|that|this|there|we|they|the|you|any\w*)"
    r"|(?:can|could|should|shall|will|would|do|does|did|has|have|must|am) (?:i|we|you|it|that|this|the|they|any\w*))\b"
)
_ORDERS = (
    r"(?:show|plot|give|tell|write|list|compare|draft|make|explain|diagnose|check|zoom|summari[sz]e|generate|create"
    r"|convert|calculate|raise|analy[sz]e|redo|rerun|recommend)\b"
)
_ORDERING = pattern(
    rf"{_ORDERS}|(?:run|do|find|work out|look (?:at|for)|pull up|put|use|try|export|draw|set|mark|add|log)\b"
)
_JOINS = r"(?:and|but|so|then|also|plus|please|if (?:so|not|yes),?)"
_BREAK = pattern(
    rf"(?<=[?!;])\s+|(?<=[\w/]\w[.])\s+(?=\D)|(?<=\d [gcf][.])\s+|(?<=\d[.])\s+(?=\D)|\n+|(?:,| -+| –| —"
    rf"|:)\s+(?:{_JOINS} )*(?={_ASKS}|{_ORDERS}|any\b|ok to)"
    rf"|\s+(?:{_JOINS} )+(?={_ASKS}|{_ORDERS}|ok to)|\s+[+&]\s+(?!\d)"
)
_PAUSE = pattern(rf"(?:[,:]| -| –| —) (?:{_JOINS} )*| (?:but|so|because|cos|anyway) ")
_LEAD_IN = pattern(
    r"^(?:[^\w.-]|[.-](?![\w-])|\d[.)] |(?:ok(?! to| for)|so|and|but|well|then|also|now|please|hi|hey"
    r"|hello|right|thanks(?=[,.!])|hmm+|um+"
    r"|just)\b(?=\W+\w))+"
)
_RUN_ON = pattern(rf"(\b(?:actually|really) (?:an? )?\d+(?: ?rpm)?) (?={_ASKS})")
_CONDITION = pattern(r"^(?:if|suppos\w+|assum\w+|say|let'?s say|imagine|at|with|for|given)\b.*\d")
_QUESTION = pattern(
    rf", {_ASKS}|^(?:{_ASKS}|(?:when|where|is|are|does|can|could|should|would|will|any)\b"
    r"(?! (?:see|hear|smell|feel)\b))|\?|\b(?:wonder|whether|not sure if)"
)

_GOOD = (
    r"(?:ok|fine|good|healthy|all right|sound|normal|intact|balanced|aligned|tight|lubricated|in (?:good|decent) \w+)"
)
_OPEN = pattern(
    r"^(?:what|which|why|when|where|how|did you|have you)\b|\b(?:or|not|no|never|nothing|sure|say"
    r"|only|check\w*|if)\b|n't"
)
_YES_OR_NO = pattern(
    r"^(?:is|are|could|can|might|may|do|does|has|have|any\w*|all|everything)\b|\b(?:right|correct)\W*$"
)
_EXCLUDING = pattern(r"\brule\w* (?:\w+ ){0,4}out|\bexclu|\bforget|\bfree of|\bdiscount|\beliminate")
_SOUND = pattern(rf"\b{_GOOD}(?: now| then| today)?\W*$")
_FAULTY = pattern(r"wrong|problem|issue|fault|defect|damage|\bbad\b|broken")
_MAY_RUN = pattern(
    r"^(?:(?:can|could|may) (?:i|we|it|the|this|that|she|\S+ (?:run|stay|keep|last|wait))|(?:is it "
    r"|is this )?(?:safe|ok) to"
    r"|is it safe|will (?:it|the \w+) (?:last|make|hold|survive))\b"
)
_STOPPING = pattern(r"\b(?:stop|shut|trip|off|fail|break)\b(?<!planned stop)(?<!next stop)")


def clauses_of(message: str) -> list[str]:
    """A condition, such as "if it were a 6309", stays with the question that follows it."""
    parts = (_LEAD_IN.sub("", part).strip() for part in _BREAK.split(_RUN_ON.sub(r"\1, ", message)))
    clauses: list[str] = []
    for part in filter(pattern(r"\w").search, parts):
        if clauses and _CONDITION.search(clauses[-1]) and not is_question(clauses[-1]):
            clauses[-1] = f"{clauses[-1].rstrip('.')}, {part}"
        else:
            clauses.append(part)
    return clauses


def parts_of(clause: str) -> list[str]:
    """A clause cut at its commas and the like."""
    return [part for part in _PAUSE.split(clause) if part and pattern(r"\w").search(part)]


def is_question(clause: str) -> bool:
    return bool(_QUESTION.search(clause))


def is_statement(clause: str) -> bool:
    """Whether it neither asks nor gives an order."""
    return not (is_question(clause) or _ORDERING.match(clause))


def is_report(clause: str) -> bool:
    """Whether it is a statement with a verb, and no terse request such as "top 5 peaks"."""
    return is_statement(clause) and bool(
        pattern(r"\b(?:is|its|are|was|were|has|have|went|keeps|started)\b").search(clause)
    )


def premise_of(clause: str, tool: str) -> Premise | None:
    """What a "yes" would affirm. Where the wording leaves any doubt there is none, and no yes or no is given."""
    if _OPEN.search(clause):
        return None
    if tool == "advise_on_running":
        return "sound" if _MAY_RUN.search(clause) and not _STOPPING.search(clause) else None
    if not _YES_OR_NO.search(clause):
        return None
    if _EXCLUDING.search(clause) or _SOUND.search(clause):
        return "sound"
    if pattern(rf"\b{_GOOD}\b").search(clause):
        return None
    return "faulty" if tool == "check_fault" or _FAULTY.search(clause) else None
