"""What a person's call, a plan or a repair does to a machine's findings."""

from collections.abc import Sequence
from dataclasses import replace

from vibdoc.core.labels import Condition, Label, Severity, Urgency
from vibdoc.plant.findings.subjects import Closeness, closeness, is_of_a_bearing
from vibdoc.plant.findings.tracks import Call, Track, named
from vibdoc.plant.points import PointKey
from vibdoc.plant.records import Event, EventKind, Repair, Stage, Subject


def after_event(tracks: Sequence[Track], event: Event) -> list[Track]:
    """The findings once an event has been taken in. Their order stays, and a new one comes last."""
    after = list(tracks)
    if event.kind == EventKind.REPAIR:
        concerned = still_there(tracks, event.about) if event.about else meant_by(tracks, event)
        return [_repaired(track, event) if number in concerned else track for number, track in enumerate(tracks)]
    if event.knew is None:
        return after
    concerned = still_there(tracks, event.about)
    if not concerned and event.found and event.found != Condition.HEALTHY:
        concerned = {len(after): Subject((), "", "", 0)}
        after.append(Track(event.time, call=Call(event.by, event.text, event.point, None)))
    elif not concerned and event.kind == EventKind.PLAN:  # planned work outlives a judgement that no longer finds it
        for subject in event.about:
            concerned[len(after)] = subject
            call = Call(event.by, event.text, event.point or subject.housing, None, next(iter(subject.faults), None))
            after.append(Track(event.time, call=call))
    for number, subject in concerned.items():
        after[number] = _after_word(after[number], event, subject.gravity)
    return after


def still_there(tracks: Sequence[Track], about: Sequence[Subject]) -> dict[int, Subject]:
    """The findings that a person spoke of, by their places in the list, though a new judgement has renamed them."""
    candidates = [
        (_differences(subject, track.subject), -close, track.closed is not None, -number, subject)
        for subject in about
        for number, track in enumerate(tracks)
        if (track.closed is None or track.may_return) and (close := closeness(subject, track.subject))
        if track.closed is None or close == Closeness.SAME
    ]
    found: dict[int, Subject] = {}
    for *_, place, subject in sorted(candidates, key=lambda each: each[:4]):
        if -place not in found and not any(subject is each for each in found.values()):
            found[-place] = subject
    return found


def _differences(meant: Subject, other: Subject) -> int:
    """What has no name is as close to any fault as to itself, so the very same one has to come first."""
    return 0 if meant.faults else bool(other.faults) + (meant.housing != other.housing)


def meant_by(tracks: Sequence[Track], event: Event) -> dict[int, Subject]:
    """The open findings that an event means where it gives no number, by their places in the list."""
    standing = {number: track.subject for number, track in enumerate(tracks) if track.is_open}
    housing = PointKey.of(event.point, "").place
    if event.found and event.found != Condition.HEALTHY:
        said = Subject(() if isinstance(event.found, Condition) else (event.found,), housing, "", gravity=1)
        close = {number: closeness(said, subject) for number, subject in standing.items()}
        best = max(close.values(), default=Closeness.NONE)
        least = Closeness.FAULT if event.kind == EventKind.ADD else Closeness.KIN
        return {number: standing[number] for number in close if close[number] == best >= least}
    if event.kind == EventKind.BASELINE:  # no duty makes a bearing's defect normal
        standing = {number: each for number, each in standing.items() if not is_of_a_bearing(*each.faults)}
    if not event.point:
        return standing
    there = {number: subject for number, subject in standing.items() if subject.housing == housing}
    return {number: subject for number, subject in there.items() if is_of_a_bearing(*subject.faults)} or there


def _repaired(track: Track, event: Event) -> Track:
    shown = track.plainest.observation if track.plainest else None
    called = track.view.fault if track.view else None
    repair = Repair(event.time, called, event.found, shown.levels if shown else {}, shown.usual if shown else {})
    repair = replace(repair, readings=(shown.reading,) if shown else ())
    track = replace(track, stage=Stage.DONE, closed=None, order=event.order or track.order)
    track = replace(track, repairs=(*track.repairs, repair))
    found = f", and {event.found.phrase} was found" if event.found else ""
    if track.own is None:
        track = replace(track, closed=event.time, may_return=False)
        return track.noting(
            event.time, f"It was repaired{found}. No reading had shown it, so none can check it.", event
        )
    return track.noting(event.time, f"It was repaired{found}.", event)


def _after_word(track: Track, event: Event, seen: int) -> Track:
    """`seen` is its gravity as the person saw it."""
    earlier = track.call or Call("", "", event.point, None)
    call = replace(earlier, by=event.by, reason=event.text, saw=track.own)
    if event.found == Condition.HEALTHY or event.kind == EventKind.BASELINE:
        call = Call(event.by, event.text, call.point, track.own)
        dismissed = replace(track, stage=Stage.DISMISSED, closed=event.time, may_return=track.own is not None)
        dismissed = replace(dismissed, call=call) if track.own else dismissed
        text = "It was taken as normal for this machine." if event.kind == EventKind.BASELINE else "It was dismissed."
        return dismissed.noting(event.time, text, event)
    before = track
    if event.found or event.severity:
        track = _graded(track, call, event)
    if event.due:
        track = replace(track, call=replace(track.call or call, sets_due=True, saw=track.own))
        # A later date does not make a moderate fault a minor one.
        least = min(track.label.urgency(track.severity), Urgency.WEEKS, key=lambda each: each.rank)
        track = replace(track, due=None, urgency=least).due_by(event.due, event.time, "as a person set it")
    if event.kind == EventKind.PLAN or event.order:
        stage = Stage.PLANNED if track.is_open else track.stage
        track = replace(track, stage=stage, order=event.order or track.order)
    known = track.gravity if event.found or event.severity else seen
    track = replace(track, acknowledged=max(track.acknowledged, known) if track.gravity >= before.gravity else known)
    return track.noting(event.time, _said(before, track, event), event)


def _graded(track: Track, call: Call, event: Event) -> Track:
    label: Label | None = event.found or call.label
    if label is None and not track.label.is_alarm:  # a graded watch is a fault
        label = track.fault or Condition.ABNORMAL
    severity = Severity.MINOR if label == Condition.WATCH else event.severity or call.severity
    before = track
    track = replace(track, call=replace(call, label=label, severity=severity))
    if not before.is_open:
        track = replace(track, stage=Stage.OPEN, closed=None)
    if track.gravity < before.gravity:
        track = replace(track, due=None, urgency=Urgency.NONE)
    return track.due_for(track.label.urgency(track.severity), event.time)


def _said(before: Track, track: Track, event: Event) -> str:
    now, said = named(track.label, track.severity), []
    if not before.history:
        said.append(f"It was added as {now}.")
    elif event.found:
        said.append(f"It was {'confirmed as' if event.found in before.subject.faults else 'renamed to'} {now}.")
    elif event.severity:
        said.append(f"It was graded {track.severity}.")
    if event.kind == EventKind.PLAN or event.order:
        said.append(f"Its work was planned{f', as {event.order}' if event.order else ''}.")
    if event.due:
        moved = f"moved from {before.due:%Y-%m-%d}" if before.due and before.due.date() != event.due.date() else "set"
        said.append(f"Its date was {moved} to {event.due:%Y-%m-%d}.")
    return " ".join(said) or ("It was acknowledged." if event.kind == EventKind.ACKNOWLEDGE else "A note was added.")
