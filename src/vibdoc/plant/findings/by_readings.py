"""What a round does to a machine's findings."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from vibdoc.core.labels import Condition, Severity, Urgency
from vibdoc.machine.tested import borne_out
from vibdoc.plant.findings.rounds import Observation, Observations, Showing, able_to_show, showings_in
from vibdoc.plant.findings.subjects import Closeness, closeness, is_bearing_damage, is_of_a_bearing, level_names, rings
from vibdoc.plant.findings.tracks import Track, named
from vibdoc.plant.records import DAY, Forecast, Stage, Subject
from vibdoc.table.point import LIKE_SPEED
from vibdoc.table.thresholds import LASTING_RISE, LOAD_RISE

FALLEN = 0.7  # of the level at which a fault showed: the load moves a level less
SETTLED_ROUNDS, SETTLED_TIME = 2, 7 * DAY
WORSE_THAN_SOUND = 2.0  # times the baseline's velocity, after a repair
ON_THE_MODE = 0.04  # of a resonance's speed: further off, a lightly damped structure has lost half its response
NOTICE, NOTICE_ROUNDS = 30 * DAY, 1.5  # a limit that may come this soon cannot wait for the next forecast


def after_round(tracks: Sequence[Track], observations: Observations) -> list[Track]:
    """The findings once a round has been taken in. Their order stays, and new ones come last."""
    showings, time = showings_in(observations), max(each.time for each in observations)
    pairs = _pairs(tracks, showings, observations)
    after, left = [], dict(enumerate(showings))
    for number, track in enumerate(tracks):
        showing = left.get(pairs.get(number, -1))
        if showing and not _is_only_a_trace(track, showing):
            track = _shown(track, showing, observations)
        elif track.own and (track.closed is None or track.may_return):
            track = _not_shown(track, track.own, observations)
        if showing and (track.closed is None or track.stage == Stage.DISMISSED):
            del left[pairs[number]]
        after.append(track)
    new = list(left.values())
    # Beside an alarm, a faint sign is more often its by-product than a second fault.
    if any(each.sign.label.is_alarm for each in new) or any(each.is_open and each.label.is_alarm for each in after):
        new = [each for each in new if each.sign.label.is_alarm]
    for number, before in enumerate(tracks):
        if _has_just_passed(before, after[number]):
            after[number] = _with_verdict(after[number], new, time)
    checked = [each for before, each in zip(tracks, after, strict=True) if _has_just_failed(before, each)]
    return [*after, *(_opened(each, checked[0].repairs[-1].time if checked else None) for each in new)]


def _pairs(tracks: Sequence[Track], showings: Sequence[Showing], observations: Observations) -> dict[int, int]:
    """Which showing each finding has in this round, by their places in the lists. The closest pair comes first."""
    candidates = [
        (-close, track.closed is not None, -track.gravity, shown, number)
        for shown, showing in enumerate(showings)
        for number, track in enumerate(tracks)
        if (track.closed is None or track.may_return) and (close := _closeness(track, showing, observations))
    ]
    pairs: dict[int, int] = {}
    for *_, shown, number in sorted(candidates):
        if number not in pairs and shown not in pairs.values():
            pairs[number] = shown
    return pairs


def _closeness(track: Track, showing: Showing, observations: Observations) -> Closeness:
    subject = track.subject
    close = closeness(subject, showing.subject)
    if track.own and track.is_open and track.label == Condition.ABNORMAL:
        # Its suspect is only a guess, and gives way to an alarm that explains the level at its own point.
        if _is_only_a_trace(track, showing):
            return min(close, Closeness.KIN)
        if showing.observation.key == track.own.observation.key and not _has_fallen(track.own, showing.observation):
            close = max(close, Closeness.UNNAMED) if showing.sign.label.is_alarm else close
        elif is_of_a_bearing(track.fault) and is_of_a_bearing(showing.sign.label):  # a meter's level may not compare
            close = max(close, closeness(replace(subject, faults=()), showing.subject))
    if track.own and showing.sign.fault in subject.faults and close < Closeness.FAULT:
        # It is louder at another point now, or only a point that hears it was measured.
        key = track.own.observation.key
        was_left_out = all(each.key != key for each in observations)
        if key in showing.heard_at or (
            was_left_out and (showing.observation.key in track.heard_at or not key.is_named)
        ):
            return Closeness.FAULT
    if track.closed and close < Closeness.FAULT:
        # What was closed swallows no other fault. Only a dismissed level may be given a name, or lose it.
        by_level = close == Closeness.UNNAMED and not is_of_a_bearing(*subject.faults, showing.sign.fault)
        return close if by_level and track.stage == Stage.DISMISSED else Closeness.NONE
    if track.stage == Stage.DONE and close < Closeness.FAULT:
        # What else a repair leaves is a finding of its own, or the same work would be ordered again.
        same_work = close == (Closeness.KIN if is_of_a_bearing(*subject.faults) else Closeness.UNNAMED)
        return close if same_work and showing.sign.label.is_alarm else Closeness.NONE
    return close


def _has_fallen(own: Showing, later: Observation) -> bool:
    return (rise := own.rise_at(later)) is not None and rise < FALLEN


def _is_only_a_trace(track: Track, showing: Showing) -> bool:
    """A watch keeps an alarm alive while the level stays up, since a pattern fades as the damage spreads."""
    own = track.own
    if own is None or showing.sign.label.is_alarm or not own.sign.label.is_alarm or track.stage == Stage.DISMISSED:
        return False
    return showing.observation.key != own.observation.key or _has_fallen(own, showing.observation)


def _is_settled(rounds: int, since: datetime, time: datetime) -> bool:
    """Both readings and time count, so that one night of hourly readings settles nothing."""
    return rounds >= SETTLED_ROUNDS and time - since >= SETTLED_TIME


def _opened(showing: Showing, repaired: datetime | None) -> Track:
    sign, time = showing.sign, showing.observation.time
    track = _with_deadline(Track(time, showing, showing, heard_at=showing.heard_at), showing, None)
    reading = f"The first reading after the repair of {repaired:%Y-%m-%d}" if repaired else "A reading"
    return track.noting(time, f"{reading} showed {named(sign.label, sign.severity, sign.suspect)}.")


def _shown(before: Track, showing: Showing, observations: Observations) -> Track:
    time, call = showing.observation.time, before.call
    outgrown = call is not None and _has_outgrown(call.saw, showing, observations)
    track = _with_view(before, showing, observations)
    if before.stage == Stage.DONE:
        track = replace(track, tests=(), tested_on=None)
    elif before.tests and _has_outgrown(before.tested_on, showing, observations):
        # Growth puts in doubt what a test has ruled out, but not what it has borne out.
        holding = (each for each in before.tests if borne_out([each.said], showing.sign.fault, showing.sign.component))
        track = replace(track, tests=tuple(holding), tested_on=showing)
    if before.stage == Stage.DISMISSED:
        if not outgrown:
            return track
        track = replace(track, call=None, due=None, urgency=Urgency.NONE)
        text = "It has grown well beyond what was dismissed."
    elif before.stage == Stage.DONE:
        there = able_to_show(before.own, observations) if before.own else []
        track = _checked(track, next(iter(there), showing.observation), passed=False)
        text = "The repair failed: the fault still shows."
    else:
        text = "It shows again." if before.closed else ""
    if not before.is_open:
        stage = Stage.FAILED if before.stage == Stage.DONE else Stage.PLANNED if before.order else Stage.OPEN
        known = before.acknowledged if before.stage == Stage.CLEARED else -1
        track = replace(track, stage=stage, closed=None, acknowledged=known)
    is_past_a_call = outgrown and track.call is not None
    if outgrown and track.call and track.own:
        # The person's name for it stays. Their grade and their date were for less than this.
        higher = track.call.severity if track.severity.rank > track.own.sign.severity.rank else None
        label = track.call.label if track.label.is_alarm else None
        call = replace(track.call, label=label, severity=higher, sets_due=False, saw=track.own)
        track = replace(track, call=call, acknowledged=-1)
    track = _with_deadline(track, showing, before.latest)
    if track.stage == Stage.PLANNED and _is_due_sooner(before, track):  # its planner has to hear of it
        track = replace(track, acknowledged=-1)
    text = text or _change(before, track) or ("It has grown well beyond what was seen." if is_past_a_call else "")
    return track.noting(time, text) if text else track


def _has_outgrown(saw: Showing | None, showing: Showing, observations: Observations) -> bool:
    if saw is None:
        return showing.sign.severity == Severity.SEVERE
    there = [saw.growth_at(each) for each in observations if each.key == saw.observation.key]
    rise = max(filter(None, there), default=None)
    if showing.sign.gravity <= saw.sign.gravity:
        has_no_margin = showing.observation.forecast or showing.sign.severity == Severity.SEVERE
        return rise is not None and rise >= (LOAD_RISE if has_no_margin else LASTING_RISE)
    is_a_leap = showing.sign.severity == Severity.SEVERE or not saw.sign.label.is_alarm
    return is_a_leap or rise is None or rise >= LOAD_RISE


def _with_view(track: Track, showing: Showing, observations: Observations) -> Track:
    """With vibdoc's own view brought up to date. It gets graver at once, and milder only once that has settled."""
    own, milder = track.own, 0
    if own is None:
        own = showing
    elif track.stage == Stage.DONE and showing.sign.label.is_alarm:  # what it was before the work no longer counts
        own = _as_known(own, showing)
    elif showing.sign.gravity < own.sign.gravity:
        is_there = showing.sign.label.is_alarm and showing.observation in map(_bare, _able(track, own, observations))
        milder = track.milder_rounds + 1 if is_there and (own.rise_at(showing.observation) or 0) < FALLEN else 0
        if _is_settled(milder, own.observation.time, showing.observation.time):
            own, milder = _as_known(own, showing), 0
            track = _eased(replace(track, own=own))
        elif showing.sign.label.is_alarm and _precision(showing) > _precision(own):
            own = replace(showing, sign=replace(showing.sign, severity=own.sign.severity))
    elif showing.sign.gravity > own.sign.gravity or _stands_in(own, showing, observations):
        own = _as_known(own, showing)
    keys = {*track.heard_at, *showing.heard_at, showing.observation.key} - {own.observation.key}
    return replace(track, own=own, latest=showing, heard_at=tuple(sorted(keys)), milder_rounds=milder, clear_rounds=0)


def _bare(observation: Observation) -> Observation:
    return replace(observation, signs=())


def _stands_in(own: Showing, showing: Showing, observations: Observations) -> bool:
    """A finding stays at its point while that is not measured, unless the point has gone by another name since."""
    key = own.observation.key
    return not (key.is_named and key.direction) or any(each.key == key for each in observations)


def _precision(showing: Showing) -> int:
    sign = showing.sign
    if not sign.label.is_alarm or sign.label != sign.fault:
        return 0
    return 1 if sign.label == "bearing_unlocated" else 2


def _as_known(own: Showing, showing: Showing) -> Showing:
    """A vaguer showing changes the grade only: a meter's reading does not make a named fault nameless."""
    if _precision(showing) >= _precision(own):
        return showing
    return replace(own, sign=replace(own.sign, severity=showing.sign.severity, urgency=showing.sign.urgency))


def _eased(track: Track) -> Track:
    """Its date stays."""
    if track.call or track.due is None:
        return track
    urgency = max(track.label.urgency(track.severity), Urgency.WEEKS, key=lambda each: each.rank)
    return replace(track, urgency=urgency)


def _with_deadline(track: Track, showing: Showing, last: Showing | None) -> Track:
    """From the severity, the reading's urgency and the forecast. A person's grade or date outranks all three."""
    call, observation = track.call, showing.observation
    if call and (call.severity or call.sets_due):
        return track
    track = track.due_for(track.label.urgency(track.severity), observation.time)
    if showing.sign.urgency == Urgency.NOW or (showing.sign.label.is_alarm and showing.sign.label == track.label):
        track = track.due_for(showing.sign.urgency, observation.time)
    forecast = observation.forecast
    if forecast and track.label.is_alarm and forecast.indicator in ("velocity", *level_names(track.subject)):
        day = max(_day_to_act(forecast, last), observation.time)
        track = track.due_by(day, observation.time, f"as it was heading for its limit on {observation.time:%Y-%m-%d}")
    return track


def _day_to_act(forecast: Forecast, last: Showing | None) -> datetime:
    """The limit's likely day, or the start of its range once that is near: a date that is set too early stays."""
    notice = max(NOTICE, NOTICE_ROUNDS * (forecast.start - last.observation.time)) if last else NOTICE
    days = forecast.low if forecast.low * DAY <= notice else forecast.likely
    return datetime.combine(forecast.date(days), datetime.min.time())


def _change(before: Track, track: Track) -> str:
    now, said = named(track.label, track.severity), []
    if track.gravity != before.gravity:
        said.append(f"It has {'grown' if track.gravity > before.gravity else 'eased'} to {now}.")
    elif track.label != before.label:
        said.append(f"It now shows as {now}.")
    if _is_due_sooner(before, track):
        instead = f" and not on {before.due:%Y-%m-%d}" if before.due else ""
        said.append(f"It is now due on {track.due:%Y-%m-%d}{instead}{'' if said else f', {track.due_basis}'}.")
    return " ".join(said)


def _is_due_sooner(before: Track, track: Track) -> bool:
    return track.due is not None and (before.due is None or track.due.date() < before.due.date())


def _able(track: Track, own: Showing, observations: Observations) -> list[Observation]:
    """A shaking may be gone at another speed, and come back at its own. A repair is checked at either."""
    able, rpm, faults = able_to_show(own, observations), own.observation.rpm, (track.fault, own.sign.suspect)
    if track.stage == Stage.DONE or not (rpm and track.label.is_alarm) or rings(track.fault) or own.sign.measure:
        return able
    near = ON_THE_MODE if "resonance" in faults else LIKE_SPEED
    return [each for each in able if abs((each.rpm or rpm) / rpm - 1) <= near]


def _may_be_spreading(own: Showing, observations: Observations) -> bool:
    """A grown defect does not heal. Its impacts fade in the last stage, while its point stays short of sound."""
    signs = (sign for each in observations if each.key == own.observation.key for sign in each.signs)
    is_grown = is_bearing_damage(own.sign.label) and own.sign.severity.rank > Severity.MINOR.rank
    return is_grown and any(isinstance(each.label, Condition) or is_of_a_bearing(each.label) for each in signs)


def _not_shown(track: Track, own: Showing, observations: Observations) -> Track:
    if not (able := _able(track, own, observations)):
        return track
    time, has_fallen = max(each.time for each in able), all(_has_fallen(own, each) for each in able)
    if track.stage == Stage.DONE:
        return replace(_checked(track, able[0], passed=True), closed=time, may_return=False)
    # Another fault's noise may hide it.
    is_masked = not has_fallen and any(sign.label.is_alarm for each in able for sign in each.signs)
    if (is_masked and own.sign.label.is_alarm) or _may_be_spreading(own, observations):
        return track
    track, last = replace(track, clear_rounds=track.clear_rounds + 1), (track.latest or own).observation.time
    settled = _is_settled(track.clear_rounds, last, time)
    if track.closed:
        return replace(track, may_return=not (settled and (has_fallen or track.stage != Stage.DISMISSED)))
    may_go_at_once = has_fallen and not (is_bearing_damage(own.sign.label) and own.sign.severity == Severity.SEVERE)
    has_gone = settled or not own.sign.label.is_alarm or (time - last >= DAY and may_go_at_once)
    if not has_gone or track.is_vouched_for:
        return track
    track = replace(track, stage=Stage.CLEARED, closed=time, may_return=own.sign.label.is_alarm and not settled)
    return track.noting(time, "Readings that could have shown it no longer do.")


def _checked(track: Track, after: Observation, *, passed: bool) -> Track:
    repair = track.repairs[-1]
    repair = replace(repair, after=after.levels, readings=(*repair.readings, after.reading))
    repair = replace(repair, sound=repair.sound or after.usual, checked=after.time, passed=passed)
    return replace(track, repairs=(*track.repairs[:-1], repair))


def _has_just_passed(before: Track, track: Track) -> bool:
    return before.closed is None and track.stage == Stage.DONE and track.closed is not None


def _has_just_failed(before: Track, track: Track) -> bool:
    return before.stage == Stage.DONE and track.stage == Stage.FAILED


def _may_be_its_doing(repaired: Subject, new: Showing, rise: float) -> bool:
    """Any work may leave a machine shaking, but only work on a bearing or a gear leaves that one damaged."""
    if rings(new.sign.fault):
        return new.sign.label.is_alarm and rings(*repaired.faults) and repaired.housing == new.subject.housing
    return new.sign.label.is_alarm or rise >= WORSE_THAN_SOUND


def _with_verdict(track: Track, new: Sequence[Showing], time: datetime) -> Track:
    """The fault has gone. The repair still fails if it has left the machine with another that it could have caused."""
    repair = track.repairs[-1]
    rise = repair.after.get("velocity", 0) / (repair.sound.get("velocity") or math.inf)
    left = [each.sign for each in new if _may_be_its_doing(track.subject, each, rise)]
    if not left:
        return replace(track, stage=Stage.VERIFIED).noting(time, "The repair passed: the fault no longer shows.")
    track = replace(track, stage=Stage.FAILED, repairs=(*track.repairs[:-1], replace(repair, passed=False)))
    shown = named(left[0].label, left[0].severity, left[0].suspect)
    return track.noting(time, f"The repair failed: the fault has gone, but the machine now shows {shown}.")
