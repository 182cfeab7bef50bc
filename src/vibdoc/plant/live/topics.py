"""What a topic says of the machine, the point and the direction."""

import re
from collections.abc import Callable

from vibdoc.core.errors import VibdocError
from vibdoc.machine.places import is_direction, place_named

NAMES = ("area", "asset", "point", "direction")
# Levels that say what a message holds, and not where it is from.
_STATUS = r"status|state|heartbeat|lwt|online|availability|battery|rssi|config|info"
_CONTENT = re.compile(
    rf"(?i){_STATUS}|data|json|raw|up|uplink|telemetry|readings?|measurements?|vib(ration)?|acc(el(eration)?)?|vel(ocity)?"
    r"|wave(form)?s?|spectr(um|a)|fft|envelope|overalls?|rms|temp(erature)?"
)


class Pattern:
    """The topic that is listened to. A level such as {asset} is a wildcard that names what stands there."""

    def __init__(self, written: str) -> None:
        self._levels = (written or "#").split("/")
        self._named = {level[1:-1].lower(): number for number, level in enumerate(self._levels) if level[:1] == "{"}
        if unknown := self._named.keys() - NAMES:
            raise VibdocError(f"A topic cannot name {unknown.pop()!r}. Use {', '.join(f'{{{n}}}' for n in NAMES)}.")
        levels = ["+" if number in self._named.values() else each for number, each in enumerate(self._levels)]
        self.filter = "/".join(levels)
        if "#" in levels[:-1] or any(re.search(r"[+#{}]", level) for level in levels if level not in ("+", "#")):
            raise VibdocError("In a topic, + and {asset} are whole levels and # is the last, as in plant/{asset}/#.")

    def names_in(self, topic: str, machine_called: Callable[[str], str | None]) -> dict[str, str]:
        """By the pattern's names. Without any, the point follows the machine, and the direction follows the point."""
        levels = topic.split("/")
        if self._named:
            return {name: levels[number] for name, number in self._named.items() if number < len(levels)}
        machines = [number for number, level in enumerate(levels) if machine_called(level)]
        if len({machine_called(levels[number]) for number in machines}) > 1:
            raise VibdocError(
                "its topic names several machines. Say which level counts, as in plant/+/{asset}/{point}."
            )
        if found := machines[-1:] or _before_a_point(levels)[-1:]:
            asset, *following = levels[found[0] :]
            return {"asset": asset} | _place([level for level in following if not _CONTENT.fullmatch(level)])
        free = [level for number, level in enumerate(levels) if self._is_free(number) and not _CONTENT.fullmatch(level)]
        is_plain = 0 < len(free) <= 2 or (len(free) == 3 and is_direction(free[2]))
        return {"asset": free[0], "guessed": "yes"} | _place(free[1:]) if is_plain else {}

    def _is_free(self, number: int) -> bool:
        return self._levels[min(number, len(self._levels) - 1)] in ("+", "#")


def is_about_the_sensor(topic: str) -> bool:
    """Whether its last level says that it carries a sensor's own state, which need hold no reading."""
    return bool(re.fullmatch(_STATUS, topic.rpartition("/")[2], re.IGNORECASE))


def _before_a_point(levels: list[str]) -> list[int]:
    """The numbers of the levels before the first that is a point, but for those such as "motor" or "data"."""
    places = [place_named(level) for level in levels]
    is_point = [bool(each.end or (each.housing.isdecimal() and each.direction)) for each in places]
    before = range(is_point.index(True) if any(is_point) else 0)
    return [n for n in before if places[n].housing != places[n].unit and not _CONTENT.fullmatch(levels[n])]


def _place(levels: list[str]) -> dict[str, str]:
    """Every level before the direction belongs to the point, as in motor/DE/H, so that no two sensors share one."""
    has_direction = bool(levels) and is_direction(levels[-1])
    point = " ".join(levels[:-1] if has_direction else levels)
    return {"point": point, "direction": levels[-1] if has_direction else ""}
