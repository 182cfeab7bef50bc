"""What one round says about a machine's faults: which ones it shows, and which ones it could have shown."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from vibdoc.detectors.registry import INDICATORS
from vibdoc.plant.findings.subjects import Closeness, closeness, finer_levels, is_of_a_bearing, level_names, subject_of
from vibdoc.plant.points import PointKey
from vibdoc.plant.records import Forecast, Sign, Subject

SLOWEST_TO_CLEAR = 2 / 3  # of a finding's speed: there an unbalance's velocity is under a third of what it was


@dataclass(frozen=True)
class Observation:
    """What the rules need of one reading. `levels` are its overall levels, and `usual` those of its baseline."""

    reading: int
    time: datetime
    key: PointKey
    signs: tuple[Sign, ...]  # its alarms and watches
    levels: dict[str, float]
    usual: dict[str, float]
    covered: tuple[str, ...]  # the faults that could have shown, and the acceleration if it was measured
    decided: bool = True  # the machine ran, and the sensor worked
    bearings_hidden: bool = False
    calibrated: bool = True
    rpm: float | None = None
    forecast: Forecast | None = None
    finer: dict[str, float] = field(default_factory=dict)  # the `finer_levels` of what it shows


Observations = Sequence[Observation]


@dataclass(frozen=True)
class Showing:
    """One fault in one round, at the reading where it is plainest."""

    sign: Sign
    observation: Observation
    heard_at: tuple[PointKey, ...] = ()
    among: int = 1  # readings of that round whose unnamed points cannot be told from this one

    @property
    def subject(self) -> Subject:
        return subject_of(self.sign, self.observation.key.place)

    def rise_at(self, later: Observation) -> float | None:
        """A later reading's level over this one's, in the measure that follows the fault. None if there is none."""
        before = self.observation
        if later.calibrated != before.calibrated:
            return None
        names = (self.sign.measure,) if self.sign.measure else level_names(self.subject)
        rises = [later.levels[n] / before.levels[n] for n in names if later.levels.get(n) and before.levels.get(n)]
        # With no fault named, the level that has moved most is the one that matters.
        return max(rises, key=lambda rise: max(rise, 1 / rise), default=None)

    def growth_at(self, later: Observation) -> float | None:
        """As `rise_at`, or more where one of the fault's own levels has grown more."""
        before, rise = self.observation, self.rise_at(later)
        names = [name for name in finer_levels(self.sign.fault) if before.finer.get(name) and name in later.finer]
        finer = [later.finer[name] / max(before.finer[name], INDICATORS[name].floor) for name in names]
        return max(filter(None, [rise, *finer]), default=None) if later.calibrated == before.calibrated else None


def showings_in(observations: Observations) -> list[Showing]:
    """Each fault once, the gravest first. A point that only hears one is listed with it."""
    signs = [(sign, each) for each in observations for sign in each.signs]
    signs.sort(key=lambda pair: (not pair[0].echo, pair[0].rank, pair[1].key, pair[1].time), reverse=True)
    signs.sort(key=lambda pair: not pair[0].label.is_alarm)
    showings: list[Showing] = []
    for sign, observation in signs:
        among = 1 if observation.key.is_named else sum(each.key == observation.key for each in observations)
        showing = Showing(sign, replace(observation, signs=()), among=among)
        if (source := _source_of(showing, showings)) is None:
            showings.append(showing)
        elif observation.key not in ((louder := showings[source]).observation.key, *louder.heard_at):
            showings[source] = replace(louder, heard_at=(*louder.heard_at, observation.key))
    return showings


def _source_of(showing: Showing, graver: Sequence[Showing]) -> int | None:
    """Which of the graver ones it only repeats, if any."""
    if not graver:
        return None
    sign, subject = showing.sign, showing.subject
    close = [closeness(subject, each.subject) for each in graver]
    best = max(range(len(graver)), key=lambda n: (graver[n].sign.fault == sign.fault, close[n]))
    if sign.measure:  # one limit that several points pass is one finding
        return next((n for n, each in enumerate(graver) if _accounts_for(each, showing)), None)
    if sign.label.is_alarm:
        return best if sign.echo or close[best] == Closeness.SAME else None
    return best if close[best] or not sign.fault else None


def _accounts_for(graver: Showing, passed: Showing) -> bool:
    """Whether it is the same limit, or a named fault of that housing which raises that level."""
    if graver.sign.measure:
        return graver.sign.measure == passed.sign.measure
    is_there = graver.observation.key.place == passed.observation.key.place
    return is_there and graver.sign.label.is_alarm and passed.sign.measure in level_names(graver.subject)


def able_to_show(showing: Showing, observations: Observations) -> list[Observation]:
    """The readings of a round that stand where the showing's did, and would have shown its fault if it were there."""
    key = showing.observation.key
    able = [each for each in observations if _could_show(showing, each)]
    if any(each.key == key for each in observations):
        there, needed = [each for each in able if each.key == key], showing.among
    elif not key.is_named:  # its channel was renamed, or the points have been given names
        there = [each for each in able if each.key.is_named or not (key.says_where and each.key.says_where)]
        needed = showing.among
    else:  # a point with no direction is one of those in which its housing is measured now
        there, needed = [each for each in able if each.key.housing == key.housing and not key.direction], 2
    return there if len(there) >= needed else []


def _could_show(showing: Showing, later: Observation) -> bool:
    before, fault = showing.observation, showing.sign.fault
    is_slow = later.rpm and before.rpm and later.rpm < SLOWEST_TO_CLEAR * before.rpm
    if showing.sign.measure:
        return later.decided and showing.sign.measure in later.levels and not is_slow
    needed = next((each for each in (fault, "acceleration") if each in before.covered), None)
    may_be_a_bearing = fault is None or is_of_a_bearing(fault)
    is_narrower = may_be_a_bearing and later.bearings_hidden and not before.bearings_hidden and needed is not None
    lost_its_unit = before.calibrated and not later.calibrated and not is_of_a_bearing(fault)
    return later.decided and needed in (None, *later.covered) and not (is_slow or is_narrower or lost_its_unit)
