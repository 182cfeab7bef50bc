"""A machine's findings as a pure function of its rounds, events and field tests."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from vibdoc.core.labels import Condition, Urgency
from vibdoc.machine.tested import borne_out
from vibdoc.plant.findings.by_people import after_event
from vibdoc.plant.findings.by_readings import after_round
from vibdoc.plant.findings.by_tests import after_test
from vibdoc.plant.findings.rounds import Observations
from vibdoc.plant.findings.tracks import Track, named
from vibdoc.plant.points import PointKey
from vibdoc.plant.records import DAY, Event, EventKind, FieldResult, PlantFinding, Sign, Stage

Happening = Observations | Event | FieldResult
_COMPONENTS = {"rotor_bar": "motor", "stator": "motor"}  # where no reading has named one


def advance(tracks: Sequence[Track], happening: Happening) -> Sequence[Track]:
    """The findings after one more round, event or test."""
    if isinstance(happening, FieldResult):
        return after_test(tracks, happening)
    return after_event(tracks, happening) if isinstance(happening, Event) else after_round(tracks, happening)


def in_order(
    rounds: Iterable[Observations], events: Iterable[Event], tests: Iterable[FieldResult] = ()
) -> list[Happening]:
    """As they happened, whatever order they came in. A round that a repair cuts in two counts as two."""
    events = list(events)
    cuts = [event.time for event in events if event.kind == EventKind.REPAIR]
    parts: dict[tuple[int, int], list] = {}
    for number, observations in enumerate(rounds):
        for each in sorted(observations, key=lambda each: (each.time, each.key, repr(each.signs))):
            parts.setdefault((number, sum(cut <= each.time for cut in cuts)), []).append(each)
    return sorted([*parts.values(), *events, *tests], key=position)


def position(happening: Happening) -> tuple[datetime, int, datetime, int]:
    """A call follows the last round that its author knew, so that it says nothing of a reading uploaded after it."""
    if isinstance(happening, FieldResult):
        return happening.time, 2, happening.time, happening.id
    if not isinstance(happening, Event):
        return happening[0].time, 1, happening[0].time, 0
    if happening.knew is None:
        return happening.time, 0, happening.time, happening.id
    return happening.knew, 2, happening.time, happening.id


def replay(happenings: Iterable[Happening], start: Sequence[Track] = ()) -> Sequence[Track]:
    """The findings after some rounds and events in turn."""
    tracks = start
    for happening in happenings:
        tracks = [track for track in advance(tracks, happening) if not _was_a_blip(track)]
    return tracks


def _was_a_blip(track: Track) -> bool:
    """A watch that went within a day, and that nobody spoke of. An hourly sensor gives hundreds in a year."""
    if track.stage != Stage.CLEARED or track.closed is None or track.closed - track.since >= DAY:
        return False
    return not any(step.event or step.label.is_alarm for step in track.history)


def finding_of(track: Track, number: str, asset: str, names: Mapping[PointKey, str]) -> PlantFinding:
    """The record that every interface shows. `names` are the machine's points'."""
    call, own, label = track.call, track.own, track.label
    sign = track.view or Sign(label, track.severity, "", "", "")
    point = names.get(own.observation.key, sign.point) if own else call.point if call else ""
    is_called = bool(call and (call.label or call.severity))
    agrees = label in (sign.label, sign.fault)
    reason = _reason(track, sign)
    if call and not (own and agrees):
        reason = f"{call.by or 'A person'} found it{f': {call.reason}' if call.reason else ''}".rstrip(".") + "."
    component = sign.component if agrees and own and sign.fault == own.sign.fault else ""
    component = component or _COMPONENTS.get(label, "")
    if component == "bearing" and own and own.observation.key.is_named:
        component = f"bearing at {point.removesuffix(own.observation.key.direction).strip()}"
    urgency = track.urgency if label.is_alarm else label.urgency(track.severity)
    return PlantFinding(
        label=label,
        severity=track.severity,
        point=point,
        reason=reason,
        action=_action(track, urgency),
        component=component,
        suspect=None if call and call.label else sign.suspect,
        confidence=None if is_called else sign.confidence,
        excess=sign.excess,
        urgency=urgency,
        measure=sign.measure,
        since=track.since,
        number=number,
        asset=asset,
        stage=track.stage,
        closed=track.closed,
        due=track.due,
        due_basis=track.due_basis if track.due else "",
        new=track.is_open and track.gravity > track.acknowledged,
        order=track.order,
        heard_at=tuple(names[key] for key in track.heard_at if key in names),
        reading=track.plainest.observation.reading if track.plainest else None,
        last_shown=track.latest.observation.time if track.latest else None,
        own_view=_own_view(track)
        if is_called or (track.is_open and track.is_vouched_for and track.clear_rounds)
        else "",
        called=sign.fault if own else None,
        repairs=track.repairs,
        history=track.history,
        tested=borne_out([each.said for each in track.tests], track.fault, track.subject.component),
    )


def _reason(track: Track, sign: Sign) -> str:
    """The readings' reason, and the word of the last field test that holds."""
    holding = {each.id for each in track.tests}
    return " ".join([sign.reason, *[step.text for step in track.history if step.test in holding][-1:]])


def _action(track: Track, urgency: Urgency) -> str:
    """With its date, since "within two weeks" would still be read on the thirteenth day."""
    label = track.label
    if track.due and label.is_alarm and urgency.rank < Urgency.DAYS.rank:
        return f"{label.action(Urgency.NONE).removesuffix('.')} by {track.due:%Y-%m-%d}."
    return label.action(urgency)


def _own_view(track: Track) -> str:
    if track.own is None:
        return "No reading has shown it."
    if track.clear_rounds or (track.closed and track.stage != Stage.DISMISSED):
        return "The latest readings do not show it."
    sign = track.own.sign
    suspect = sign.suspect if sign.label == Condition.WATCH else None
    return (
        f"The readings {'showed' if track.stage == Stage.DONE else 'show'} {named(sign.label, sign.severity, suspect)}."
    )
