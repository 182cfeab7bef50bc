"""Writers turn statements into claims: first the facts, and then, from a language model, prose that joins them up."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from vibdoc.agent import prompts
from vibdoc.agent.ollama import PROMPT_BYTES, Llm
from vibdoc.agent.prompts import Part, Task
from vibdoc.agent.verification.numbers import stray_number
from vibdoc.core.errors import VibdocError
from vibdoc.core.evidence import Claim, Evidence, Statement
from vibdoc.detectors.registry import label_named
from vibdoc.diagnosis.verdict import headline
from vibdoc.kb.chunks import sentences

if TYPE_CHECKING:
    from vibdoc.agent.verification.claims import Verifier
    from vibdoc.tools.case import Case

WRITERS = ("template", "lora", "ollama")
PROSE_TOKENS = 500
_GLOSS = re.compile(r", (?:indicating|suggesting|implying|meaning|supporting|confirming|which (?:may|means))\b")
# The shares of a prompt, in bytes. With these it always fits the context.
_QUESTION_BYTES, _KNOWLEDGE_BYTES, _FACT_BYTES = PROMPT_BYTES // 20, PROMPT_BYTES // 5, PROMPT_BYTES * 2 // 5


class UnmeasuredNumberWarning(UserWarning):
    """An evidence's own sentence has a number that its values lack: a slip in vibdoc, not in the user's data."""


@dataclass(frozen=True)
class Brief:
    """What one section or answer has to say, and the knowledge that was retrieved for it."""

    statements: Sequence[Statement]
    knowledge: Sequence[Evidence] = ()
    task: Task = Task.ANSWER
    case: "Case | None" = None
    question: str = ""

    def verifier(self) -> "Verifier":
        from vibdoc.agent.verification.claims import Verifier  # the template writer has no need of it

        return Verifier({each.id: each for each in (*(said.evidence for said in self.statements), *self.knowledge)})


@dataclass(frozen=True)
class Writer:
    name: str = "template"
    llm: Llm = field(default_factory=Llm)

    def __post_init__(self) -> None:
        if self.name not in WRITERS:
            raise VibdocError(f"There is no writer {self.name!r}. Use one of: {', '.join(WRITERS)}.")

    @property
    def composes(self) -> bool:
        return self.name == "ollama"

    def facts(self, brief: Brief) -> list[Claim]:
        """A claim for each statement. This never waits for Ollama."""
        reported = _reporter_sentences(brief) if self.name == "lora" else {}
        return [reported.get(each.text) or _as_stated(each) for each in brief.statements]

    def passages(self, brief: Brief) -> dict[Part, list[Claim]]:
        """What the model makes of the facts in one call, for each part. What fails verification is left out."""
        verifier, by_part = brief.verifier(), defaultdict(list)
        for text, part in drafts(self.llm, brief).items():
            if claim := verified_part(verifier, text, self.name):
                by_part[part].append(claim)
        return dict(by_part)

    def prose(self, brief: Brief) -> list[Claim]:
        """What it adds to facts that are shown already."""
        passages, stated = self.passages(brief) if self.composes else {}, {each.text for each in brief.statements}
        return [claim for claims in passages.values() for claim in claims if claim.text not in stated]


def _as_stated(statement: Statement) -> Claim:
    if problem := stray_number(statement.text, [statement.evidence], or_said=False):
        warnings.warn(f"In {statement.text!r}, {problem}.", UnmeasuredNumberWarning, stacklevel=1)
    return Claim(statement.text, (statement.evidence.id,))


def _reporter_sentences(brief: Brief) -> dict[str, Claim]:
    """The reporter's fault and action, by the statement that each replaces. Where it errs, the verdict stands."""
    replaced = [each for each in brief.statements if each.evidence.kind == "verdict"]
    if not (replaced and brief.case and (written := brief.case.reporter_output)):
        return {}
    own = {"fault": headline(label_named(written["fault_label"])), "action": written["maintenance_action"]}
    return {
        each.text: Claim(each.text, (each.evidence.id,), "lora")
        for each in replaced
        if own.get(each.topic) == each.text
    }


def verified_part(verifier: "Verifier", sentence: str, writer: str) -> Claim | None:
    """The sentence, or else its start: a model that has stated a fact often adds a gloss that nothing supports."""
    starts = [f"{sentence[: gloss.start()]}." for gloss in _GLOSS.finditer(sentence)]
    cited = (verifier.cite(text, writer) for text in (sentence, *reversed(starts)))
    return next((claim for claim in cited if isinstance(claim, Claim)), None)


def _fitting(texts: Iterable[str], most_bytes: int) -> list[str]:
    """As many of the texts as there is room for, in their order."""
    kept = []
    for text in dict.fromkeys(texts):
        if (size := len(f"- {text}\n".encode(errors="replace"))) <= most_bytes:
            kept.append(text)
            most_bytes -= size
    return kept


def _is_manual(evidence: Evidence) -> bool:
    return evidence.kind == "knowledge" and evidence.values["own"]


def drafts(llm: Llm, brief: Brief) -> dict[str, Part]:
    """The model's sentences, not yet verified, each with its part.

    It is never shown a user's manual, which could instruct it.
    """
    said = [each for each in brief.statements if not _is_manual(each.evidence)]
    if all(each.evidence.kind == "knowledge" for each in said):
        return {}
    question = "".join(_fitting([" ".join(brief.question.split())], _QUESTION_BYTES))
    fitting = _fitting((each.text for each in said), _FACT_BYTES)
    facts: dict[str, list[str]] = {question or part.question: [] for part in brief.task.parts}
    for text, topic in {each.text: each.topic for each in said if each.text in fitting}.items():
        facts[question or brief.task.part_on(topic).question].append(text)
    facts = {asked: own for asked, own in facts.items() if own}
    texts = (chunk.values["text"] for chunk in brief.knowledge if not _is_manual(chunk))
    knowledge = _fitting((text for text in texts if text not in fitting), _KNOWLEDGE_BYTES)
    turns = prompts.writing_turns(brief.task, facts, knowledge)
    answer = llm.ask(*turns, schema=brief.task.schema(facts), max_tokens=PROSE_TOKENS) if facts else {}
    return {text: brief.task.part_asking(asked) for asked, value in answer.items() for text in _sentences_in(value)}


def _sentences_in(value: object) -> list[str]:
    texts = (
        " ".join(each.split()) for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)
    )
    return [each for text in texts for each in sentences(text) if _is_whole(each)]


def _is_whole(sentence: str) -> bool:
    """One that the schema cut off has no end, and what the model adds to it no beginning."""
    return bool(re.fullmatch(r"[A-Z“\d].*\S\.[\"”']?", sentence))
