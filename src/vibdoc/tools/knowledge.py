"""Tools that answer from the knowledge base and the user's manuals, and on vibdoc itself."""

import re
from dataclasses import dataclass

from langchain_core.tools import tool

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.wording import listed
from vibdoc.detectors.registry import DETECTORS
from vibdoc.kb.embedder import knows_word
from vibdoc.kb.index import retrieve
from vibdoc.kb.passages import lookup
from vibdoc.kb.topics import indexed_text, shipped_chunks
from vibdoc.kb.words import keywords
from vibdoc.recordings.readers import READERS
from vibdoc.tools.interface import Reply, said

MOST_PASSAGES = 2
GLOSSARY = "terms.md"
_DEFINING = re.compile(r"\bmean|stand for", re.IGNORECASE)


@dataclass(frozen=True)
class Abilities(Evidence):
    kind = "abilities"
    method = "vibdoc's tools, detectors and readers"

    checks: tuple[str, ...]
    formats: tuple[str, ...]

    def sentences(self) -> Sentences:
        yield "abilities", "I tell what is wrong with a machine from its vibration, how sure that is, and what to do."
        yield (
            "abilities",
            "I can list peaks, read a frequency, plot spectra, demodulate a band, test a suspected fault, compare "
            "recordings, read phase, bump tests and run-ups, balance a rotor, follow a plant's trends, calculate "
            "fault frequencies, zones and units, quote your manuals, "
            "and write a work order or a report.",
        )
        yield "abilities", "To change a setting, say for instance “the speed was 1487 rpm”; “undo” takes it back."
        yield "abilities", f"My checks cover {listed(list(self.checks))}."
        yield "abilities", f"I read text files and {', '.join(self.formats)}, and all of it stays on this computer."


def _names_its_heading(query: str, heading: str) -> bool:
    """Whether a question holds only words of a heading, all the words of one that has several, or its jargon."""
    asked, named = {word for word in keywords(query) if not word.isdigit()}, set(keywords(heading))
    jargon = keywords(" ".join(word for word in re.findall(r"[a-z]+", heading.casefold()) if not knows_word(word)))
    return bool(asked) and (not asked.isdisjoint(jargon) or asked <= named or (len(named) > 1 and named <= asked))


@tool
def search_knowledge(query: str) -> Reply:
    """Look up a term, a method or general advice in the knowledge base and the user's manuals."""
    nearest, asked = retrieve(query), set(keywords(query))
    shipped = [chunk for chunk in nearest if not chunk.own]
    terms = [chunk for chunk in shipped_chunks() if chunk.source == GLOSSARY]
    defining = [chunk for chunk in terms if asked and asked <= set(keywords(chunk.topic))]
    fitting = [chunk for chunk in shipped if _names_its_heading(query, chunk.topic)]
    fitting += [chunk for chunk in shipped[:1] if asked and asked <= set(keywords(indexed_text(chunk)))]
    found = lookup(query)[:MOST_PASSAGES]
    if fitting and found and found[0].own and _DEFINING.search(query):  # a manual that uses a term does not explain it
        found = []
    return Reply(said(*(defining[:1] or found or fitting[:1])), background=list(nearest))


@tool
def search_manuals(query: str) -> Reply:
    """Find a specification, such as a torque, a lubricant or a limit, in the user's own manuals."""
    return Reply(said(*lookup(query, own_only=True)[:MOST_PASSAGES]))


@tool
def describe_abilities() -> Reply:
    """Tell what vibdoc can do."""
    return Reply(said(Abilities(tuple(detector.subject for detector in DETECTORS), tuple(READERS))))
