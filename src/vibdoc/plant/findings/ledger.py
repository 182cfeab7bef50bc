"""The findings in the store: reading a machine's rounds and events for the rules, and keeping what they give."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import count, groupby
from sqlite3 import Row as Stored

from vibdoc.core.errors import VibdocError
from vibdoc.core.labels import Condition, Severity, Urgency
from vibdoc.core.storage import content_checksum
from vibdoc.plant import codec
from vibdoc.plant.field_tests import results_of
from vibdoc.plant.findings.rounds import Observation
from vibdoc.plant.findings.rules import finding_of, in_order, position, replay
from vibdoc.plant.findings.subjects import closeness, finer_levels
from vibdoc.plant.findings.tracks import Track
from vibdoc.plant.limits import Limit, limits_for_reading, limits_of, with_limits
from vibdoc.plant.points import PointKey
from vibdoc.plant.records import LEVEL_UNITS, Event, PlantFinding, Sign, Subject
from vibdoc.plant.store import Store
from vibdoc.plant.wording import DEADLINE

_PREFIX = "WO-"


@dataclass(frozen=True)
class Identity:
    """By this a finding keeps its number when its readings are judged again."""

    subject: Subject
    since: datetime
    until: datetime


def _observation(row: Stored, limits: Sequence[Limit], unlike: Mapping[str, str]) -> Observation:
    trace, details = json.loads(row["trace"]), json.loads(row["details"])
    signs = [sign for each in details["findings"] if (sign := codec.sign_from(each)).is_flagged]
    if not signs and (reason := unlike.get(str(row["id"]))):
        watch, urgency = Condition.WATCH, Condition.WATCH.urgency(Severity.MINOR)
        signs = [Sign(watch, Severity.MINOR, "", reason, watch.action(urgency), urgency=urgency)]
    key = PointKey.parsed(row["key"])
    own = limits_for_reading(limits, key, is_sure=row["decided"] and trace["calibrated"])
    levels = {name: level for name in (*LEVEL_UNITS, *own) if (level := trace["indicators"].get(name)) is not None}
    finer = {name for sign in signs for name in finer_levels(sign.fault)} & trace["indicators"].keys()
    return Observation(
        reading=row["id"],
        time=datetime.fromisoformat(row["time"]),
        key=key,
        signs=with_limits(signs, levels, own, details.get("usual", {})),
        levels=levels,
        usual=details.get("usual", {}),
        covered=tuple(details["covered"]),
        decided=bool(row["decided"]),
        bearings_hidden=details["bearings_hidden"],
        calibrated=trace["calibrated"],
        rpm=trace["rpm"],
        forecast=codec.forecast_from(details["forecast"]),
        finer={name: trace["indicators"][name] for name in sorted(finer)},
    )


def _rounds(store: Store, asset: int, start: str) -> Iterator[list[Observation]]:
    rows = store.execute(
        "SELECT r.id, r.time, r.decided, r.trace, r.details, p.key, s.round FROM sources s"
        " JOIN readings r ON r.source = s.id JOIN points p ON p.id = r.point"
        " WHERE s.asset = ? AND s.time >= ? AND p.asset = s.asset ORDER BY s.time",
        (asset, start),
    )
    limits = limits_of(store, asset)
    unlike = json.loads(store.execute("SELECT unlike FROM assets WHERE id = ?", (asset,)).fetchone()[0])
    for _, group in groupby(rows, key=lambda row: row["round"]):
        yield [_observation(row, limits, unlike) for row in group]


def events_of(store: Store, asset: int) -> list[Event]:
    rows = store.execute("SELECT e.*, a.name FROM events e JOIN assets a ON a.id = e.asset WHERE a.id = ?", (asset,))
    return [codec.event_from(row, row["name"]) for row in rows]


def tracks_of(store: Store, asset: int, until: Event | None = None) -> Sequence[Track]:
    """The machine's findings as of now, or just before an event. Within a transaction.

    The state before its last two rounds is kept, so that a new round does not read the whole history.
    """
    kept = store.execute("SELECT before, tracks FROM ledgers WHERE asset = ?", (asset,)).fetchone()
    if kept and until and position(until)[0].isoformat() < kept["before"]:
        kept = None
    start = kept["before"] if kept else ""
    tracks: Sequence[Track] = codec.typed(tuple[Track, ...], json.loads(kept["tracks"])) if kept else ()
    rounds = list(_rounds(store, asset, start))
    events = [event for event in events_of(store, asset) if position(event)[0].isoformat() >= start]
    tests = [test for test in results_of(store, asset) if test.time.isoformat() >= start]
    happenings = in_order(rounds, events, tests)
    if until:
        return replay((each for each in happenings if position(each) < position(until)), tracks)
    is_current = store.execute("SELECT stale_from IS NULL FROM assets WHERE id = ?", (asset,)).fetchone()[0]
    if len(rounds) > 2 and is_current:
        before = rounds[-2][0].time
        tracks = replay((each for each in happenings if position(each)[0] < before), tracks)
        happenings = [each for each in happenings if position(each)[0] >= before]
        store.execute("REPLACE INTO ledgers VALUES (?, ?, ?)", (asset, before.isoformat(), codec.dumps(tracks)))
    return replay(happenings, tracks)


def _identity(track: Track) -> Identity:
    return Identity(track.subject, track.since, max(track.closed or datetime.max, track.since))


def _numbers(store: Store, asset: int, name: str, tracks: Sequence[Track]) -> list[str]:
    """Each finding keeps the number of the stored one that is most like it. A new one's follows from what it is."""
    rows = store.execute("SELECT number, identity FROM findings WHERE asset = ? ORDER BY id", (asset,))
    stored = {number: codec.typed(Identity, json.loads(text)) for number, text in rows}
    identities = list(map(_identity, tracks))
    candidates = [
        (old.since != now.since, -close, abs(old.since - now.since), place, number)
        for place, now in enumerate(identities)
        for number, old in stored.items()
        if old.since <= now.until and now.since <= old.until and (close := closeness(old.subject, now.subject))
    ]
    numbers: dict[int, str] = {}
    for *_, place, number in sorted(candidates):
        if place not in numbers and number not in numbers.values():
            numbers[place] = number
    for place, identity in enumerate(identities):
        # From its first sign, so that the number does not depend on how many rounds came at once.
        seed = [name, str(identity.since), tracks[place].history[0].text]
        fresh = (_PREFIX + content_checksum([*seed, attempt])[:8].upper() for attempt in count())
        taken = "SELECT 1 FROM findings WHERE number = ? AND asset != ?"
        free = (n for n in fresh if n not in numbers.values() and not store.execute(taken, (n, asset)).fetchone())
        numbers[place] = numbers.get(place) or next(free)
    return [numbers[place] for place in range(len(tracks))]


def keep_findings(store: Store, asset: int) -> list[tuple[Track, PlantFinding]]:
    """Bring a machine's stored findings up to date, within a transaction. It gives them, oldest first."""
    (name,) = store.execute("SELECT name FROM assets WHERE id = ?", (asset,)).fetchone()
    tracks, points = tracks_of(store, asset), store.execute("SELECT key, name FROM points WHERE asset = ?", (asset,))
    names = {PointKey.parsed(key): point for key, point in points}
    numbers = _numbers(store, asset, name, tracks)
    findings = [finding_of(track, number, name, names) for track, number in zip(tracks, numbers, strict=True)]
    store.execute("DELETE FROM findings WHERE asset = ?", (asset,))
    for track, finding in zip(tracks, findings, strict=True):
        columns = {"asset": asset, "number": finding.number, "standing": finding.closed is None}
        store.insert("findings", columns | {"identity": codec.dumps(_identity(track)), "record": codec.dumps(finding)})
    return list(zip(tracks, findings, strict=True))


def findings_in(store: Store, now: datetime, asset: int | None = None, *, closed: bool = False) -> list[PlantFinding]:
    """Those that are open or await a reading, and with `closed` all. The gravest come first."""
    conditions = ["1" if closed else "standing", "asset = :asset" if asset else "1"]
    rows = store.execute(f"SELECT record FROM findings WHERE {' AND '.join(conditions)}", {"asset": asset})
    findings = [_as_of(codec.typed(PlantFinding, json.loads(record)), now) for (record,) in rows]
    findings.sort(key=lambda each: (each.due or datetime.max, each.asset, each.since, each.point))
    return sorted(findings, key=lambda each: (each.is_open, each.closed or now, each.gravity), reverse=True)


def _as_of(finding: PlantFinding, now: datetime) -> PlantFinding:
    if not finding.is_open:
        return replace(finding, action="" if finding.closed else "Measure it, to confirm the repair.")
    if (due := finding.due) is None:
        return finding
    if finding.urgency == Urgency.PLANNED and due - now <= DEADLINE:  # it can no longer wait for a stop
        finding = replace(finding, urgency=Urgency.WEEKS)
    if due.date() >= now.date():  # a date that is nearer than its grade asks for has to say why
        is_early = finding.label.urgency(finding.severity).rank < finding.urgency.rank < Urgency.NOW.rank
        said = f"{finding.action.removesuffix('.')}, {finding.due_basis}."
        return replace(finding, action=said) if is_early and finding.due_basis else finding
    # "Within two weeks" would read as time in hand.
    action = finding.action if finding.is_pressing else f"{finding.label.task[0].upper()}{finding.label.task[1:]}."
    when = ", ".join(filter(None, [f"{due:%Y-%m-%d}", finding.due_basis]))
    return replace(finding, late=True, action=f"{action} It was due on {when}.")


def spelt_out(number: str) -> str:
    """A finding's number, from one in any letter case, with or without its prefix."""
    return _PREFIX + number.strip().upper().removeprefix(_PREFIX)


def numbered(store: Store, asset: int, number: str) -> tuple[str, Subject]:
    """A finding's number and what it is about, from the number as it was typed."""
    wanted = spelt_out(number)
    query = "SELECT identity FROM findings WHERE asset = ? AND number = ?"
    if row := store.execute(query, (asset, wanted)).fetchone():
        return wanted, codec.typed(Identity, json.loads(row["identity"])).subject
    raise VibdocError(f"The machine has no finding {number}. `vibdoc plant findings` lists them.")
