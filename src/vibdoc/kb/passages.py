"""The passage that answers a question, or that there is none. The nearest chunk is not always an answer."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from vibdoc.kb.cache import knowledge_state, remembered
from vibdoc.kb.chunks import Chunk, sentences
from vibdoc.kb.manuals import manual_files, stored_chunks
from vibdoc.kb.topics import indexed_text
from vibdoc.kb.words import PARTS, keywords, stem, word_set

if TYPE_CHECKING:
    from vibdoc.kb.hybrid import Index

CHUNKS_READ = 5
SENTENCES_READ = 8
MOST_PASSAGES = 3
TITLE_CHARACTERS = 100  # of a manual with no headings
# These were chosen on the tuning questions of `eval retrieval`. A fit is coverage plus cosine similarity.
LEAST_FIT, LEAST_GENERAL_FIT = 0.95, 1.1  # of a manual's sentence, and of a shipped chunk, which has more words
LEAST_SIMILARITY = 0.3
NEAR_ENOUGH = 0.12  # a further passage that fits within this of the best is shown too
OWN_BONUS = 0.25  # the maker's word comes before a general rule
NEARBY = 0.6  # what a word counts for that stands in the chunk, but not in the sentence
# A manual gives a figure with its unit, where a question names the quantity.
_QUANTITIES = {
    r"\d ?(?:n ?·?m|ft.?lbs?|lbf?.?ft)\b": "torque tight",
    r"\d ?°? ?[cf]\b": "temperature hot",
    r"\d ?(?:mm|in)/s|\d ?ips\b": "vibration velocity level",
    r"\b(?:under|within|below|at most|less than) \d[\d.,]* ?(?:mm|µm|mils?)\b(?!/)": "tolerance limit allowed",
    r"\boffset\b": "alignment",
    r"\d ?n\b": "force tension tight",
    r"\b(?:do not|never)\b": "avoid allowed",
    r"\d ?(?:kg|lbs?|tonnes?)\b": "weight weigh heavy mass",
    r"\d ?(?:kw|hp)\b": "power",
    r"\d ?rpm\b": "speed fast",
    r"\d ?(?:bar|psi|[km]pa)\b": "pressure",
    r"\d ?(?:m[3³]/h|l/s|l/min|gpm)\b": "flow",
    r"\d ?(?:l|litres?|liters?|ml|g|grams?)\b": "amount quantity volume capacity",
    r"\b(?:re)?(?:grease|lubricate|fill)\b.* with\b": "grease lubricant type specify",
    r"\bfoot bolts": "hold holding down",
    r"\d a\b": "current amps",
    r"\d ?k?v\b": "voltage volts",
    r"\b(?:every|each|twice|once|daily|weekly|monthly|yearly|annually)\b": "often interval frequency",
    r"\b(?:alarm|alert|warning)\b": "alarm alert warning limit level",
    r"\b(?:trip|shutdown|stop|maximum|max)\b": "trip shutdown shut down stop limit level maximum max",
    r"\b(?:stores?|stock|part|order) (?:number|code|no)\b": "part stock stores order number code",
}
_TAG = re.compile(r"(?<![^\W_])[a-z]{1,4}-?\d{1,5}[a-z]?(?![^\W_])", re.IGNORECASE)  # such as P-101
_MEASURES = word_set("torque weight weigh temperature pressure voltage power price")
_OWNED_PART = re.compile(rf"\b(motor|pump|fan|gearbox|compressor)(?:'s)? ({'|'.join(sorted(PARTS))})", re.IGNORECASE)


@dataclass(frozen=True)
class _Candidate:
    passage: Chunk
    coverage: float  # the share of the question's words, the rare ones counting most, that it has
    similarity: float

    @property
    def fit(self) -> float:
        return self.coverage + self.similarity

    @property
    def answers(self) -> bool:
        has_every_word = self.passage.own and self.coverage == 1
        least = LEAST_FIT if self.passage.own else LEAST_GENERAL_FIT
        return has_every_word or (self.fit >= least and self.similarity >= LEAST_SIMILARITY)


def _words(text: str) -> set[str]:
    implied = [words for unit, words in _QUANTITIES.items() if re.search(unit, text, re.IGNORECASE)]
    return set(keywords(" ".join([text, *implied])))


def _coverage(asked: dict[str, float], passage: Chunk, chunk: Chunk) -> float:
    stated, nearby = _words(indexed_text(passage)), _words(chunk.text)
    found = sum(weight * (1 if word in stated else NEARBY * (word in nearby)) for word, weight in asked.items())
    return found / (sum(asked.values()) or 1)


def _is_on_subject(asked: Iterable[str], passage: Chunk) -> bool:
    """The torque of one bolt is no answer on another: each part, designation and quantity must be there."""
    subjects = {word for word in asked if word in map(stem, PARTS | _MEASURES) or re.fullmatch(r"\d{4,}", word)}
    return passage.text != passage.topic and subjects <= _words(f"{passage.topic} {passage.text}")


def _is_on_another_machine(question: str, passage: Chunk) -> bool:
    """The motor's bearings are not the pump's, though both stand in the pump's manual."""
    asked, told = (set(_OWNED_PART.findall(text.casefold())) for text in (question, passage.text))
    return any(part == other for _, part in asked - told for _, other in told)


def _lacks_a_measure(asked: Iterable[str], chunk: Chunk) -> bool:
    """A general rule on bolts does not answer a question for their torque."""
    return not set(map(stem, _MEASURES)).intersection(asked) <= _words(f"{chunk.topic} {chunk.text}")


def _candidates(question: str, index: "Index") -> list[_Candidate]:
    """A shipped chunk is short and stands whole. A manual's is taken sentence by sentence."""
    from vibdoc.kb.embedder import embed

    asked = {word: index.rarity(word) for word in keywords(question)}
    chunks = index.search(question)[:CHUNKS_READ]
    whole = [
        _Candidate(chunk, _coverage(asked, chunk, chunk), index.similarity(question, chunk))
        for chunk in chunks
        if not (chunk.own or _lacks_a_measure(asked, chunk))
    ]
    parts = [(replace(chunk, text=text), chunk) for chunk in chunks if chunk.own for text in sentences(chunk.text)]
    covering = [
        (_coverage(asked, part, chunk), part)
        for part, chunk in parts
        if _is_on_subject(asked, part) and not _is_on_another_machine(question, part)
    ]
    covering.sort(key=lambda each: -each[0])
    return whole + [
        _Candidate(part, coverage, float(embed(indexed_text(part)) @ embed(question)))
        for coverage, part in covering[:SENTENCES_READ]
    ]


def passages_in(index: "Index", question: str) -> list[Chunk]:
    answering = [each for each in _candidates(question, index) if each.answers]
    scores = {each.passage: each.fit + OWN_BONUS * each.passage.own for each in answering}
    ranked = sorted(scores, key=lambda passage: -scores[passage])
    if not ranked or not ranked[0].own:
        return ranked[:1]
    whole = {each.passage for each in answering if each.coverage == 1 and each.passage.topic == ranked[0].topic}
    near = {each for each in ranked if scores[each] >= scores[ranked[0]] - NEAR_ENOUGH}
    return [each for each in ranked[:MOST_PASSAGES] if each.own and each in near | whole]


def _tags(text: str) -> set[str]:
    return {re.sub(r"\W", "", tag).casefold() for tag in _TAG.findall(text)}


@lru_cache(maxsize=1)
def _tags_by_manual(_state: str) -> dict[Path, tuple[set[str], set[str]]]:
    """The tags in each manual's title, and all that it mentions."""
    tags = {}
    for file in manual_files():
        chunks = stored_chunks(file)
        title = _tags(f"{chunks[0].source} {chunks[0].topic or chunks[0].text[:TITLE_CHARACTERS]}")
        tags[file] = title, title.union(*(_tags(f"{chunk.topic} {chunk.text}") for chunk in chunks))
    return tags


def _look_up(question: str, own_only: bool) -> list[Chunk]:
    """A manual with one machine's tag in its title does not answer a question that names another."""
    from vibdoc.kb.hybrid import index_of

    asked, tags = _tags(question), _tags_by_manual(knowledge_state())
    manuals = [file for file, (title, mentioned) in tags.items() if not (asked and title) or asked & mentioned]
    # A machine's name has done its work now, since the passages of its manual do not repeat it.
    titles = {tag for file in manuals for tag in tags[file][0]}
    question = _TAG.sub(lambda tag: "" if _tags(tag[0]) <= titles else tag[0], question)
    return passages_in(index_of(manuals, shipped=not own_only), question) if manuals or not own_only else []


def lookup(question: str, *, own_only: bool = False) -> list[Chunk]:
    """The passages that answer, the best first; none if it is not there. `own_only` reads only the user's manuals."""
    own_only = own_only or bool(re.search(r"\b(?:the|our|my|its) (?:manual|handbook)\b", question, re.IGNORECASE))
    if own_only and not manual_files():
        return []
    return remembered(["passages", question, own_only], lambda: _look_up(question, own_only))
