"""Shorthand written out, and typing errors mended, before a message is read."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cache, lru_cache
from string import ascii_lowercase

from vibdoc.agent.chat.lexicon import lexicon
from vibdoc.agent.chat.terms import NUMBER_WORDS
from vibdoc.detectors.registry import FAULTS
from vibdoc.kb.embedder import knows_word

SHORTEST_MENDED = 3  # shorter words have too many neighbours
_WORD = re.compile(r"(?<![\w/.'-])[A-Za-z]+(?:'[a-z]+)?(?![\w/]|-\d)")
_COUNTED = re.compile(
    rf"\b(?:{'|'.join(NUMBER_WORDS)})(?=[ -](?:vane|blade|lobe|pole|ball|roller|revs|revolutions))", re.IGNORECASE
)
# No amplitude is as large, so before its unit the comma may be a decimal one.
_THOUSANDS = re.compile(r"(?<=\d)(?<!\b0)(?<!\d{4}),(?=\d{3}\b(?! ?(?:mm|in/|ips|g\b|x\b)))", re.IGNORECASE)
_FOREIGN = re.compile(
    r"\b(?:ist|der|und|nicht|wie|mit|ein|eine|kann|ich|los|qué|que|cómo|está|pasa|bomba|el|la|le|les|est|quel|quelle"
    r"|une|pourquoi|il|della|che|cosa|het|een|wat|não|qual|jest|pumpe|pompe|pompa|lager)\b",
    re.IGNORECASE,
)


@cache
def _vocabulary() -> Counter[str]:
    examples = (example for own in lexicon().examples.values() for example in own)
    return Counter(re.findall(r"[a-z]+", " ".join([*examples, *lexicon().words]).lower()))


def _one_error_from(word: str) -> list[set[str]]:
    """The likeliest errors first: two letters swapped, one left out, one too many or one wrong."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    swapped = {start + end[1] + end[0] + end[2:] for start, end in cuts if len(end) > 1}
    longer = {start + letter + end for start, end in cuts for letter in ascii_lowercase}
    shorter = {start + end[1:] for start, end in cuts}
    replaced = {start + letter + end[1:] for start, end in cuts[1:] for letter in ascii_lowercase}
    return [swapped, longer, shorter | replaced] if len(word) > SHORTEST_MENDED else [swapped, longer]


def _is_inflected(word: str) -> bool:
    """The embedder knows "shear" but not "sheared", which is no error for "share"."""
    stem = re.sub(r"(?:ed|ers?|ing)$", "", word)
    return stem != word and len(stem) > SHORTEST_MENDED and knows_word(stem)


@lru_cache(maxsize=4096)
def _mended(word: str) -> str:
    vocabulary = _vocabulary()
    if len(word) < SHORTEST_MENDED or word in vocabulary or "'" in word or knows_word(word):
        return word
    if _is_inflected(word) or any(fault.words and re.match(fault.words, word) for fault in FAULTS):
        return word
    for candidates in _one_error_from(word):
        if known := sorted(candidates & vocabulary.keys()):
            return max(known, key=vocabulary.__getitem__)
    return word


def written_out(text: str) -> str:
    """With its shorthand in full, and no word mended."""
    return _WORD.sub(lambda match: lexicon().shorthand.get(match[0].lower(), match[0]), text.replace("’", "'"))


def tidied(text: str, names: Collection[str] = ()) -> str:
    """The words of `names`, such as those of machines and points, stay as they are."""
    kept = {word for name in names for word in re.findall(r"[a-z]+", name.lower())}

    def tidy(match: re.Match[str]) -> str:
        word = match[0].lower()
        if word in kept:
            return match[0]
        if word in lexicon().shorthand:
            return lexicon().shorthand[word]
        is_acronym = match[0].isupper() and len(word) <= 4
        return match[0] if is_acronym or _mended(word) == word else _mended(word)

    text = _THOUSANDS.sub("", text)
    text = _COUNTED.sub(lambda match: str(NUMBER_WORDS.index(match[0].lower()) + 1), text)
    return _WORD.sub(tidy, text.replace("’", "'").replace("@", " at ").replace(" w/ ", " with "))


def is_foreign(text: str) -> bool:
    """Whether a message is plainly in another language than English."""
    letters = [letter for letter in text if letter.isalpha()]
    other_script = sum(ord(letter) > 0x24F for letter in letters) > len(letters) / 2
    return other_script or len({word.lower() for word in _FOREIGN.findall(text)}) >= 2
