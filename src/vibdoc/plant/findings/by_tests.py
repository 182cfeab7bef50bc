"""What a field test does to a machine's findings. It may change a name, and never ends or eases an alarm."""

from collections.abc import Sequence
from dataclasses import replace

from vibdoc.core.labels import Label, Severity, Urgency
from vibdoc.machine.tested import borne_out
from vibdoc.plant.findings.by_people import still_there
from vibdoc.plant.findings.tracks import Call, Track, named
from vibdoc.plant.records import FieldResult, Stage, gravity_of


def after_test(tracks: Sequence[Track], test: FieldResult) -> list[Track]:
    """The findings once a test has been taken in: the one that it was made for, or else all that it speaks of."""
    spoken_of = [number for number, track in enumerate(tracks) if _speaks_of(track, test)]
    meant = still_there(tracks, test.about) if test.about else spoken_of
    after = [_tested(each, test) if number in meant else each for number, each in enumerate(tracks)]
    if test.severity is None:
        return after
    # A test that grades a fault by itself finds it, though no vibration has shown it.
    (fault,) = test.said.supports
    same = next((number for number, each in enumerate(after) if each.is_open and fault in each.subject.faults), None)
    if same is None:
        return [*after, _graded(Track(test.time), test, fault, test.severity)]
    if after[same].gravity < gravity_of(fault, test.severity):
        after[same] = _graded(after[same], test, fault, test.severity)
    return after


def _speaks_of(track: Track, test: FieldResult) -> bool:
    faults = (*track.subject.faults, track.view.suspect if track.view else None)
    return any(borne_out([test.said], each, track.subject.component) is not None for each in faults)


def _tested(before: Track, test: FieldResult) -> Track:
    track = replace(before, tests=(*before.tests, test), tested_on=before.own)
    view, fault = borne_out([test.said], before.fault, before.subject.component), before.fault
    if before.stage == Stage.DISMISSED and test.about and view:  # whoever tested it doubted the dismissal
        track = replace(
            track, stage=Stage.OPEN, closed=None, call=None, due=None, urgency=Urgency.NONE, acknowledged=-1
        )
        track = track.due_for(track.label.urgency(track.severity), test.time)
    if not track.is_open:
        return before
    said = [f"{'supports' if view else 'speaks against'} {fault.phrase}"] if fault and view is not None else []
    said += [f"points to {track.fault.phrase}"] if track.fault and track.fault != fault else []
    return track.noting(
        test.time, f"{test.name} {', and '.join(said) or 'neither supports nor refutes it'}.", test=test
    )


def _graded(track: Track, test: FieldResult, fault: Label, severity: Severity) -> Track:
    """As after a person's call, no reading of vibration closes it."""
    track = replace(track, call=Call(test.name, test.summary, "", track.own, fault, severity))
    track = track.due_for(fault.urgency(severity), test.time)
    return track.noting(test.time, f"{test.name} showed {named(fault, severity)}.", test=test)
