"""Which machine and point a file is of. An upload, a folder and a watched folder all ask here."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from vibdoc.machine.places import place_named
from vibdoc.plant.points import asset_key
from vibdoc.plant.store import Store
from vibdoc.recordings.measurement import Signal
from vibdoc.recordings.places import Guess

_LONGEST_SUFFIX = 2  # characters: the B of "F-201 B" is part of the tag, and the "feed" of "P-101 feed" is not


def _plain(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def tag_in(name: str) -> str:
    """The tag with which a name begins, such as "P-101" of "P-101 Feed pump", or "" if it has none."""
    first, *rest = re.split(r"[\s_]+", name.strip()) or [""]
    if first.isalpha() and len(first) <= _LONGEST_SUFFIX + 1 and rest and rest[0][0].isdecimal():
        first, rest = f"{first}-{rest[0]}", rest[1:]
    suffix = rest[0] if rest and len(rest[0]) <= _LONGEST_SUFFIX and rest[0].isalnum() else ""
    return f"{first} {suffix}".strip() if re.search(r"[^\W\d].*\d", first) else ""


@dataclass(frozen=True)
class Machines:
    """By their names, also after their areas, their maintenance numbers and their tags, with any punctuation."""

    spellings: tuple[dict[str, set[str]], ...]

    @classmethod
    def of(cls, machines: Iterable[Sequence[str]]) -> "Machines":
        """Each is a name, and any others that it goes by."""
        spellings = tuple(defaultdict[str, set[str]](set) for _ in range(4))
        for name, *others in machines:
            for table, key in zip(spellings, _keys(name), strict=True):
                table[key].add(name)
            for other in others:
                spellings[1][_plain(other)].add(name)
        return cls(spellings)

    @classmethod
    def in_store(cls, store: Store) -> "Machines":
        return cls.of(store.execute("SELECT name, maintenance_number, area || name FROM assets WHERE NOT is_file"))

    @property
    def names(self) -> set[str]:
        return set().union(*self.spellings[0].values())

    def called(self, text: str) -> str:
        """The one machine that the text names exactly, or "". F-201-B is not F-201, and P1012 is not P-101."""
        for table, key in zip(self.spellings, _keys(text), strict=True):
            if key and len(names := table.get(key, ())) == 1:
                return next(iter(names))
        return ""

    def is_tagged(self, guess: Guess) -> bool:
        """Whether a file's name begins with a machine's tag: one before a point, or one built like the plant's own."""
        tag = tag_in(guess.machine)
        return bool(tag) and bool(guess.point or _build(tag) in map(_build, self.spellings[3]))

    def of_file(self, stated: str, guess: Guess) -> str:
        """The machine that a file states, or else that its name or a folder gives: perhaps a new one, or "".

        A name makes a new machine only where it has a collector's form, with a point and a date.
        """
        if stated:
            return self.called(stated) or stated
        # A name with a tag of its own stays out of its folder's machine.
        elsewhere = () if self.is_tagged(guess) else guess.elsewhere
        known = next(filter(None, map(self.called, (guess.machine, *elsewhere))), "")
        return known or (guess.machine if guess.point and (guess.time or guess.doubt) else "")


def point_of_file(signals: Sequence[Signal], guess: Guess) -> tuple[str, str]:
    """The point and the direction that a file states, or else its name, unless its channels name their own."""
    if signals and (recording := signals[0].recording).point:
        return recording.point, recording.direction
    if not guess.point or any(each.sensor.place or place_named(each.channel.name).end for each in signals):
        return "", ""
    return guess.point, "" if signals[1:] else guess.direction


def _build(tag: str) -> str:
    """Equal for P-101 and P109-B."""
    return re.sub(r"\d", "0", re.sub(r"\D+$", "", _plain(tag)))


def _keys(text: str) -> tuple[str, str, str, str]:
    return asset_key(text), _plain(text), asset_key(tag_in(text)), _plain(tag_in(text))
