"""What people call a plant's machines: by the tag or its end, or by some words of the name or the description."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations

from vibdoc.machine.components import MachineKind

# A shorter word, such as "main" or "feed", means much else; and a name that many machines share means none.
SHORTEST_NICKNAME, MOST_NAMESAKES = 8, 3
MOST_WORDS = 5  # of a description
_TAG_AND_WORDS = re.compile(r"(\S*\d\S*) (.+)")
_AREA_AND_TAG = re.compile(r"\w+-([A-Za-z]+-?\d\w*)")
_JOINING = {"the", "of", "and", "for", "to", "no"}
_GENERAL = {*map(str, MachineKind), "blower", "drive", "unit"}


def pieces_of(name: str) -> tuple[str, ...]:
    """Its words and numbers, so that P-101, p101 and P 101 are one name."""
    return tuple(re.findall(r"\d+|[^\W\d_]+", name.casefold()))


def _by_words(description: str) -> Iterator[tuple[str, ...]]:
    """ "Dryer exhaust fan 2" is also the dryer fan, exhaust fan 2 and the like, but not just the fan."""
    words = tuple(word for word in pieces_of(re.split(r"[,(;]", description)[0]) if word not in _JOINING)[:MOST_WORDS]
    heads = _GENERAL | set([word for word in words if len(word) > 1 and word.isalpha()][-1:])
    for size in range(2, len(words) + 1):
        for some in combinations(words, size):
            if heads.intersection(some) and any(
                len(word) > 1 and word.isalpha() and word not in _GENERAL for word in some
            ):
                yield some
    if words and len(words[0]) >= SHORTEST_NICKNAME and words[0] not in _GENERAL:
        yield words[:1]


def _nicknames_of(name: str, description: str) -> set[tuple[str, ...]]:
    tag, words = found.groups() if (found := _TAG_AND_WORDS.fullmatch(name)) else (name, "")
    short = _AREA_AND_TAG.fullmatch(tag)
    whole = {pieces for each in (words, description) if len(pieces := pieces_of(each)) > 1}
    return whole | {pieces_of(short[1] if short else tag), pieces_of(tag), *_by_words(words), *_by_words(description)}


@lru_cache(maxsize=4)
def _machines_by_name(described: tuple[tuple[str, str], ...]) -> dict[tuple[str, ...], list[str]]:
    known: dict[tuple[str, ...], list[str]] = {}
    for name, description in described:
        for nickname in _nicknames_of(name, description):
            known.setdefault(nickname, []).append(name)
    telling = {nickname: names for nickname, names in known.items() if len(names) <= MOST_NAMESAKES}
    return telling | {pieces_of(name): [name] for name, _ in described}


def machines_in(text: str, described: tuple[tuple[str, str], ...]) -> list[tuple[str, list[str]]]:
    """Each name in a text, the longest first, with the machines that it stands for. `described` pairs each machine's
    name with its description.
    """
    known, pieces = _machines_by_name(described), pieces_of(text)
    longest = min(max(map(len, known), default=0), len(pieces))
    runs = (pieces[at : at + size] for size in range(longest, 0, -1) for at in range(len(pieces) - size + 1))
    return [(" ".join(run), known[run]) for run in dict.fromkeys(runs) if run in known]
