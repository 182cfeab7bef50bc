"""Recording what people did to a machine, or said of it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from difflib import get_close_matches
from pathlib import Path

from vibdoc.core.errors import VibdocError
from vibdoc.core.labels import Condition, Label, Severity
from vibdoc.detectors.registry import LABELS
from vibdoc.plant import codec
from vibdoc.plant.editing import editing
from vibdoc.plant.field_tests import results_of
from vibdoc.plant.findings.by_people import meant_by, still_there
from vibdoc.plant.findings.ledger import findings_in, numbered, tracks_of
from vibdoc.plant.findings.subjects import is_of_a_bearing
from vibdoc.plant.lookup import asset_id, points_named
from vibdoc.plant.past import Trace
from vibdoc.plant.points import PointKey
from vibdoc.plant.records import DAY, Event, EventKind, PlantFinding, Subject
from vibdoc.plant.rounds import forget_findings_from, mark_stale
from vibdoc.plant.standing import summarise
from vibdoc.plant.store import Store, opened

LONGEST_CAUSE = 60  # characters
GRADES = (Severity.MINOR, Severity.MODERATE, Severity.SEVERE)
_NO_CALL = (Condition.STOPPED, Condition.INCONCLUSIVE, Condition.NO_FAULT_SEEN)
_CHANGES = (EventKind.REPAIR, EventKind.BASELINE)  # after which readings are judged again


def label_found(text: str) -> Label:
    """The label that some words name. Others are a cause of the user's own, unless they look like a typing error."""
    words = " ".join(text.lower().split())
    name = re.sub(r"[\s-]+", "_", words)
    label = LABELS.get(name) or next((label for label in LABELS.values() if _is_said_by(label, words)), None)
    if label in _NO_CALL:
        raise VibdocError(f"{text!r} says how a reading went, and not what was found. Give a fault, or healthy.")
    if label is None and (close := get_close_matches(name, LABELS, n=1, cutoff=0.8)):
        raise VibdocError(f"{text!r} is no label. Did you mean {close[0]}?")
    if label is None and not 0 < len(words) <= LONGEST_CAUSE:
        raise VibdocError(f"A cause of your own takes up to {LONGEST_CAUSE} characters. Put the rest in the note.")
    return label or codec.label_from(words)


def _is_said_by(label: Label, words: str) -> bool:
    """Only another form of its name counts. Soft foot is spoken of with looseness, but takes other work."""
    if words in (label.heading.lower(), label.phrase):
        return True
    is_spoken_of = bool(label.words and re.fullmatch(rf"(?:{label.words})\w*", words))
    return is_spoken_of and (label == Condition.HEALTHY or bool(get_close_matches(words, [label], cutoff=0.5)))


def severity_named(text: str) -> Severity:
    if (name := text.strip().lower()) in GRADES:
        return Severity(name)
    raise VibdocError(f"{text!r} is no severity. Use {', '.join(GRADES)}.")


def record(folder: Path, event: Event, now: datetime, *, is_timed: bool) -> Event:
    """Unless `is_timed`, its time is now, and its author knows every reading."""
    _check(event)
    if event.kind in _CHANGES:
        with editing(folder, event.asset) as (store, asset):
            event = _placed(store, asset, event, now)
            event = _as_change(store, asset, event, now, is_timed=is_timed)
            mark_stale(store, asset, event.time.isoformat())
            return _insert(store, asset, event)
    # These change no verdict, so they need not wait for a batch.
    with opened(folder) as store, store.transaction():
        asset = asset_id(store, event.asset)
        event = _placed(store, asset, event, now)
        if _is_call(event) or event.finding or event.kind == EventKind.ACKNOWLEDGE:
            event = replace(event, knew=_known_by(store, asset, event.time if is_timed else datetime.max) or event.time)
            event = replace(event, about=_about(store, asset, event))
            forget_findings_from(store, asset, (event.knew or event.time).isoformat())
        event = _insert(store, asset, event)
        summarise(store, asset)
        return event


def is_resumable(folder: Path, asset: str, finding: str) -> bool:
    """Whether a call can still mean this finding: it awaits a reading, or was dismissed while readings show it."""
    with opened(folder) as store, store.transaction():
        owner = asset_id(store, asset)
        return bool(still_there(tracks_of(store, owner), [numbered(store, owner, finding)[1]]))


def _is_call(event: Event) -> bool:
    return bool(event.found or event.severity or event.due or event.order or event.kind == EventKind.PLAN)


def _check(event: Event) -> None:
    if event.kind == EventKind.ADD and (event.finding or event.found in (None, Condition.HEALTHY)):
        raise VibdocError("To add a finding, name its fault with --found, and give no --finding.")
    if event.kind == EventKind.CALL and not _is_call(event):
        raise VibdocError("A call needs --found, --severity or --due. Give one, or record a comment.")
    if event.kind == EventKind.BASELINE and _is_call(event):
        raise VibdocError("A baseline takes only --finding, --point and --time. Record the call by itself.")
    ends_it = event.kind == EventKind.REPAIR or event.found == Condition.HEALTHY
    if ends_it and (event.severity or event.due):
        raise VibdocError("A finding that is repaired or dismissed has no severity and no date. Leave them out.")


def _placed(store: Store, asset: int, event: Event, now: datetime) -> Event:
    """With a point that the machine has. The component that a work order names stands for its finding."""
    findings = findings_in(store, now, asset, closed=True)
    if event.finding:
        number = numbered(store, asset, event.finding)[0]
        meant = [each for each in findings if each.number == number]
        event = replace(event, finding=number)
    else:
        meant = [each for each in findings if each.is_open and each.component.casefold() == event.point.casefold()]
        if event.point and len(meant) == 1:
            event = replace(event, point="", finding=meant[0].number)
    if event.finding and not event.point and is_of_a_bearing(meant[0].label):
        return replace(event, point=_housing_name(meant[0]))
    try:
        points_named(store, asset, event.point)
    except VibdocError:
        event = replace(event, point=re.sub(r"(?i)^bearing (at )?", "", event.point))
        points_named(store, asset, event.point)
    return event


def _housing_name(finding: PlantFinding) -> str:
    return finding.point.removesuffix(PointKey.of(finding.point, "").direction).strip()


def _known_by(store: Store, asset: int, time: datetime) -> datetime | None:
    """The time of the last reading or repair by then. A bare date holds its whole day."""
    end = time + DAY - timedelta(seconds=1) if time.time() == datetime.min.time() else time
    (latest,) = store.execute(
        "SELECT max(time) FROM (SELECT max(time) AS time FROM sources WHERE asset = ?1 AND time <= ?2"
        " AND context IS NOT NULL UNION SELECT max(time) FROM events WHERE asset = ?1 AND time <= ?2 AND kind = ?3)",
        (asset, end.isoformat(), str(EventKind.REPAIR)),
    ).fetchone()
    return codec.time_from(latest)


def _about(store: Store, asset: int, event: Event) -> tuple[Subject, ...]:
    """The findings that an event means, as they stood for its author."""
    tracks = tracks_of(store, asset, until=replace(event, id=2**62))
    if event.finding:
        if not (places := still_there(tracks, [numbered(store, asset, event.finding)[1]])):
            raise VibdocError(f"{event.finding} was not open on {event.time:%Y-%m-%d}. Check the number and the time.")
        return tuple(tracks[place].subject for place in places)
    places = meant_by(tracks, event)
    meant, unchecked = tuple(places.values()), [tracks[place] for place in places if tracks[place].own is None]
    if event.kind == EventKind.REPAIR and len(meant) > 1 and unchecked:
        raise VibdocError(
            f"This would also end the finding of {unchecked[0].label.phrase}, which no reading can check. "
            "Record the repair for each finding that was mended."
        )
    is_for_all = event.found == Condition.HEALTHY or (not event.found and event.kind in _CHANGES)
    if (_is_call(event) and not is_for_all) and (len(meant) > 1 or not (meant or event.found)):
        trouble = "several findings that this may mean" if meant else "no open finding there"
        raise VibdocError(f"The machine has {trouble}. Give --finding; `vibdoc plant findings` lists the numbers.")
    return meant


def _as_change(store: Store, asset: int, event: Event, now: datetime, *, is_timed: bool) -> Event:
    query = "SELECT coalesce(max(time), ''), max(round) FROM sources WHERE asset = ?"
    latest, latest_round = store.execute(query, (asset,)).fetchone()
    # A mistyped year would hide every finding until then.
    if latest <= (now + DAY).isoformat() < event.time.isoformat():
        raise VibdocError(f"{event.time:%Y-%m-%d} is in the future. Record the {event.kind} once it is done.")
    if event.kind == EventKind.REPAIR:
        event = replace(event, time=_after_that_days_signs(store, asset, event))
        about = _about(store, asset, event)
        _check_cause(event, about)
        # With no number, it mends what its place and label say, whichever readings come in later.
        return replace(event, about=about) if event.finding else event
    # With no time given, the machine is normal as it last ran. The first round from then on is what they vouch for.
    time = event.time if is_timed or not latest_round else datetime.fromisoformat(latest_round)
    first = "SELECT round FROM sources WHERE asset = ?1 AND time >= ?2 ORDER BY time LIMIT 1"
    query = f"SELECT max(time) FROM sources WHERE asset = ?1 AND time >= ?2 AND round = ({first})"
    vouched = codec.time_from(store.execute(query, (asset, time.isoformat())).fetchone()[0])
    event = replace(event, time=time, knew=vouched or time)
    return replace(event, about=_about(store, asset, event))


def _check_cause(event: Event, about: Sequence[Subject]) -> None:
    """A repair for an unknown word would mend nothing, and leave the order open unnoticed."""
    if event.found and event.found not in LABELS and not about:
        remedy = f"Use one of: {', '.join(LABELS)}; or give the --finding that had this cause"
        raise VibdocError(f"{str(event.found)!r} is no label. {remedy}.")


def _after_that_days_signs(store: Store, asset: int, event: Event) -> datetime:
    """A repair with a bare date follows the findings and the tests of that day, or they would fail it."""
    if event.time.time() != datetime.min.time():
        return event.time
    that_day = "SELECT trace FROM readings WHERE point = ? AND time >= ? AND time < ?"
    traces = [
        Trace.parsed(text)
        for point in points_named(store, asset, None)
        for (text,) in store.execute(that_day, (point["id"], event.time.isoformat(), (event.time + DAY).isoformat()))
    ]
    times = [trace.time for trace in traces if trace.is_flagged]
    times += [test.time for test in results_of(store, asset) if test.severity and test.time.date() == event.time.date()]
    return max((time + timedelta(seconds=1) for time in times), default=event.time)


def _insert(store: Store, asset: int, event: Event) -> Event:
    columns = codec.event_columns(event) | {"asset": asset}
    (name,) = store.execute("SELECT name FROM assets WHERE id = ?", (asset,)).fetchone()
    return replace(event, id=store.insert("events", columns), asset=name)
