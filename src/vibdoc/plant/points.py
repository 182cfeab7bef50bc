"""Which readings come from the same place on a machine."""

import re
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from vibdoc.core.errors import VibdocError
from vibdoc.core.units import canonical_unit, unit_in_name
from vibdoc.machine.places import direction_named, place_named

# Words in a channel's name that say nothing of its place, and the file number that some recorders put first.
_FILLER = re.compile(
    r"^x\d+_"
    r"|(?<![a-z])(?:ch|chan|channel|col|column|acc|accel|acceleration|vib|vibration|signal|value|data|time|g)(?![a-z])"
)


class PointKey(NamedTuple):
    """Equal for all spellings of one point. `channel` stands in where no point is named."""

    housing: str
    direction: str
    channel: str

    @classmethod
    def of(cls, point: str, direction: str, channel: str = "") -> "PointKey":
        place = place_named(point)
        return cls(place.housing, _direction(direction) or _direction_in(point), channel_key(channel))

    @classmethod
    def parsed(cls, text: str) -> "PointKey":
        return cls(*text.split("|", 2))

    def __str__(self) -> str:
        return "|".join(self)

    @property
    def is_named(self) -> bool:
        return bool(self.housing)

    @property
    def place(self) -> str:
        """Its housing, or else what its channel's name says."""
        return self.housing or self.channel

    def is_at(self, point: str) -> bool:
        """Whether it is on the bearing housing that a name stands for, in any direction, or is that name's channel."""
        if not self.is_named:
            return channel_key(point) == self.channel
        with_channel = self.channel and place_named(f"{self.housing} {self.channel}").housing
        return place_named(point).housing in (self.housing, with_channel or None)

    @property
    def says_where(self) -> bool:
        """False for a channel's name such as "probe_new", which may be another spelling of an earlier one."""
        place = place_named(self.channel)
        return self.is_named or bool(
            place.end or place.unit or place.direction or re.fullmatch(r"\d+|[xyzhva]|fe|ba", self.channel)
        )


def _direction(text: str) -> str:
    return direction_named(text).casefold()


def _direction_in(name: str) -> str:
    """A sensor's own axis counts too, though its mounting is not known."""
    return place_named(name).direction or " ".join(re.findall(r"(?<![a-z])[xyz](?![a-z])", name.casefold()))


@lru_cache(maxsize=4096)
def channel_key(name: str) -> str:
    """The first channel and a nameless one are the same."""
    if canonical_unit(unit := unit_in_name(name)):
        name = "".join(normalize("NFKC", name).rsplit(unit, 1))
    name = _FILLER.sub(" ", name.casefold())
    key = f"{place_named(name).housing} {_direction_in(name)}".strip()
    return "" if key in ("1", "all") else key


def point_name(point: str, direction: str, channel: str = "") -> str:
    if _direction_in(point) == _direction(direction):
        direction = ""
    channel = f"channel {channel}" if channel.isdecimal() else channel
    return " ".join(filter(None, (point, direction_named(direction), channel))) or "unnamed point"


def asset_name(typed: str) -> str:
    if not typed.strip():
        raise VibdocError("An asset needs a name. Give one, such as P-101.")
    return normalize("NFC", " ".join(typed.split()))


def asset_key(name: str) -> str:
    return " ".join(name.casefold().split())
