"""A page with a language model's summary in place of the facts that it retells, so that none is read twice or lost."""

from dataclasses import replace

from vibdoc.agent.briefs import brief_for
from vibdoc.agent.links import Further
from vibdoc.agent.prompts import Part
from vibdoc.agent.verification.retelling import retells
from vibdoc.agent.writers import Brief, Writer
from vibdoc.core.evidence import Claim, Statement
from vibdoc.reports.cover import Cover
from vibdoc.reports.pages import Page

_OPENING = ("summary", "why", "why-1")  # the sections that say what it is, and why
_IN_PLACE = ("gaps", "grade", "networks")  # their topics that a summary takes only from its brief


def _stays(section: str) -> bool:
    """An order is only ever given in vibdoc's own words, and a list that is kept for reference stays whole."""
    return section.startswith("action") or section in ("measurements", "networks")


def _to_move(page: Page, brief: Brief) -> list[Statement]:
    """The brief's facts, and the rest of why it is this fault. A further finding has its own banner."""
    opening = (each for name in _OPENING for each in page.sections.get(name, ()) if not each.topic.endswith(_IN_PLACE))
    staying = {each.text for name, own in page.sections.items() if _stays(name) for each in own}
    by_text = {each.text: each for each in (*opening, *brief.statements)}
    return [each for text, each in by_text.items() if text not in staying and each.evidence.kind != Further.kind]


def _telling(passages: dict[Part, list[Claim]], brief: Brief) -> dict[Part, list[Claim]]:
    """A sentence that tells none of its facts in full would only stand beside them, and say half of one again."""

    def tells(claim: Claim, part: Part) -> bool:
        own = (each for each in brief.statements if brief.task.part_on(each.topic).heading == part.heading)
        return any(retells(claim.text, each.text) for each in own)

    return {part: [claim for claim in own if tells(claim, part)] for part, own in passages.items()}


def _is_retold(fact: Claim, heading: str, passages: dict[Part, list[Claim]]) -> bool:
    """Only under its own heading: a test that speaks of a dry bearing does not say that one is suspected."""
    prose = (claim for part, own in passages.items() if part.heading == heading for claim in own)
    return any(retells(claim.text, fact.text) for claim in prose)


def composed(page: Page, cover: Cover, writer: Writer) -> Page:
    """The page with its summary. A fact that the model left out or got wrong stands in it as the template has it."""
    brief = brief_for(page, cover)
    passages = _telling(writer.passages(brief), brief)
    if not any(passages.values()):
        return page
    moved = _to_move(page, brief)
    facts = [replace(claim, page=page.name) for claim in writer.facts(Brief(moved))]
    placed = [(brief.task.part_on(each.topic), fact) for each, fact in zip(moved, facts, strict=True)]
    retold = [fact for part, fact in placed if _is_retold(fact, part.heading, passages)]
    summary: dict[str, list[Claim]] = {}
    for part in brief.task.parts:
        written = [replace(claim, page=page.name) for claim in passages.get(part, ())]
        if own := written + [fact for place, fact in placed if place == part and fact not in retold]:
            summary.setdefault(part.heading, []).extend(own)
    texts = {each.text for each in moved}
    claims = {name: [claim for claim in own if claim.text not in texts] for name, own in page.claims.items()}
    claims |= {"composed": [claim for own in summary.values() for claim in own], "retold": retold}
    return replace(page, claims=claims, summary=summary, briefed=[each.evidence for each in brief.statements])
