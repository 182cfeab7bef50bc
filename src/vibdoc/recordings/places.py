"""Which machine and point a recording is of, and when it was taken, as far as its file's name tells."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

from vibdoc.core.dates import day_comes_first, parse_date
from vibdoc.core.errors import VibdocError
from vibdoc.core.wording import quoted
from vibdoc.machine.places import direction_named, is_direction, place_named

# Drive end, non-drive end, inboard and outboard, each after an optional letter for the motor, pump, fan and so on;
# or such a letter and the bearing's number. A letter for the direction may follow: MDE, PNDE, MOH, M2H, 3V.
_CODE = re.compile(r"([MPFGC]?(?:N?DE|[IO]B)|[MPFGC][IO](?=[HVA])|[MPFGC]?\d(?=[HVA]))([HVA])?", re.IGNORECASE)
_END = re.compile(r"(?<![^\W_])((?:non[\W_]?)?drive[\W_]?end|(?:in|out)board)(?![^\W_])", re.IGNORECASE)
_RUN_TOGETHER = re.compile(r"(?i)(motor|mtr|pump|fan)(?=n?de(?![^\W_]))")
_GEARBOX_SHAFT = re.compile(r"(?:gearbox|gbx?)[\W_](input|intermediate|output)(?![^\W_])", re.IGNORECASE)
_CLOCK = (
    r"(?:[-_. T]+(?P<hour12>1[0-2]|0?[1-9])[-_.h]?(?P<minute12>[0-5]\d)(?:[-_.]?[0-5]\d)?[-_ ]?(?P<half>[AP]M)\b"
    r"|[-_. T]?(?P<hour>[01]\d|2[0-3])[-_.h]?(?P<minute>[0-5]\d)(?:[-_.]?(?P<second>[0-5]\d))?)?(?P<utc>Z)?(?!\d)"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
# Each spelling of a date, and the one in which it is parsed.
_STAMPS = [
    (re.compile(rf"(?<!\d){date}{_CLOCK}", re.IGNORECASE), spelling)
    for date, spelling in (
        (r"(?P<y>20\d\d)(?P<mark>[-_.]?)(?P<m>\d\d)(?P=mark)(?P<d>\d\d)", r"\g<y>-\g<m>-\g<d>"),
        (r"(?P<date>\d\d?(?P<mark>[-.])\d\d?(?P=mark)20\d\d)", r"\g<date>"),
        (rf"(?P<d>\d\d?)(?P<mark>[-_. ]?)(?P<m>{_MONTH})(?P=mark)(?:20)?(?P<y>\d\d)", r"\g<d> \g<m> 20\g<y>"),
        (rf"(?<![a-z])(?P<m>{_MONTH})[-_ ]?(?P<d>\d\d?),?[-_ ](?P<y>20\d\d)", r"\g<d> \g<m> \g<y>"),
        (r"(?<!\d\.)(?P<date>\d\d\.\d\d\.\d\d)(?!\.\d)", r"\g<date>"),
    )
]
_UNIX_TIME = re.compile(r"(?<=[_ ])1[5-9]\d{8}(\d{3})?(?![^\W_])")  # never first in a name, where a machine's number is
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Guess:
    point: str = ""
    direction: str = ""
    time: datetime | None = None
    machine: str = field(default="", compare=False)  # what stands before the point and the date
    doubt: str = field(default="", compare=False)  # why a date in it gives no time
    elsewhere: tuple[str, ...] = field(default=(), compare=False)  # other parts that may name it, the nearest first


def guess_place(path: str | Path, day_first: bool | None = None) -> Guess:
    """What a path such as P101_MDE_H_2026-03-14.csv says. It places a reading, and never decides a verdict.

    The nearest folder fills in a date, and a point if it names nothing else, as in "Route 2026-03-14/P-101/MDE/1.csv".
    """
    guess, folders = _in_name(_stem(path), day_first), () if Path(path).is_absolute() else Path(path).parts[-2::-1]
    for outer in (_in_name(folder, day_first) for folder in folders):
        if not (guess.time or guess.doubt):
            guess = replace(guess, time=outer.time, doubt=outer.doubt)
        if outer.point and not (guess.point or outer.machine):
            direction = outer.direction or guess.direction
            guess = replace(guess, point=outer.point, direction=direction, machine="", elsewhere=(guess.machine,))
    return replace(guess, elsewhere=(*guess.elsewhere, *folders))


def _in_name(stem: str, day_first: bool | None) -> Guess:
    written, name = _date_and_rest(_RUN_TOGETHER.sub(r"\1 ", stem))
    time, doubt = None, ""
    try:
        time = parse_date(written, day_first=day_first) if written else None
    except VibdocError:
        doubt = f"The day or the month may come first in the name {quoted(stem)}."
    # A number with a letter may be part of a tag, as in CWP-1A, so it counts only where nothing else names a point.
    found = sorted(_points_in(name), key=lambda each: each[1][-1].isdecimal())
    start, point, direction = found[0] if found else (len(name), "", "")
    direction = direction or place_named(name[start:] or name).direction
    machine = name[:start].strip(" _-.")
    tails = [] if machine else [name[gap.end() :] for gap in re.finditer(r"[_ ]+", name)]  # as in MDE_H_P-101
    return Guess(point, direction, time, machine, doubt, tuple(tails))


def day_first_in(paths: Iterable[str | Path]) -> bool | None:
    """What the names of files that came together show of the order of day and month."""
    return day_comes_first([_date_and_rest(_stem(part))[0] for path in paths for part in Path(path).parts])


def _stem(path: str | Path) -> str:
    return re.sub(r"(\.[A-Za-z]\w{0,4})+$", "", Path(path).name)


def _date_and_rest(name: str) -> tuple[str, str]:
    """The first text in a name that is a date in either order of day and month, and the name without it."""
    for pattern, spelling in _STAMPS:
        if stamp := pattern.search(name):
            clock = ":".join(stamp[part] or "00" for part in ("hour", "minute", "second"))
            clock = stamp.expand(r"\g<hour12>:\g<minute12> \g<half>") if stamp["half"] else clock
            written = f"{stamp.expand(spelling)} {clock}{'+00:00' if stamp['utc'] and stamp['hour'] else ''}"
            with suppress(VibdocError):
                parse_date(written, day_first=True)
                return written, f"{name[: stamp.start()]} {name[stamp.end() :]}"
    if (count := _UNIX_TIME.search(name)) and parse_date(count[0]) < datetime.now() + timedelta(days=1):
        return count[0], f"{name[: count.start()]} {name[count.end() :]}"
    return "", name


def _points_in(name: str) -> Iterator[tuple[int, str, str]]:
    """Where each point that the name may hold begins, with its direction."""
    for word in _WORD.finditer(name):
        code, end = _CODE.fullmatch(word[0]), _END.match(name, word.start())
        if code and not (word[0][0].isdecimal() and re.search(r"[A-Za-z]-$", name[: word.start()])):
            point, letter, stop = code[1].upper(), code[2], word.end()
        elif end:
            point, letter, stop = place_named(re.sub(r"(?i)drive", " drive ", end[0])).end, "", end.end()
        elif shaft := _GEARBOX_SHAFT.match(name, word.start()):
            point, letter, stop = f"gearbox {shaft[1].lower()}", "", shaft.end()
        else:
            continue
        following = _WORD.search(name, stop)
        direction = direction_named(letter or (following[0] if following else ""))
        yield (
            *_with_its_unit(point, name, word.start()),
            direction if is_direction(direction) else "",
        )


def _with_its_unit(point: str, name: str, start: int) -> tuple[int, str]:
    """A bare DE would make one point of "motor DE" and "pump DE"."""
    before = re.search(r"(?<![^\W_])([^\W\d_]{2,})[\W_]$", name[:start])
    unit = place_named(before[1]).unit if before and point.isalpha() and not place_named(point).unit else ""
    return (before.start(), f"{unit} {point}") if before and unit else (start, point)
