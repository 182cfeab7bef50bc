"""The work on one round of one machine, which this process, local workers and Ray share."""

import errno
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Protocol

from vibdoc.core.dates import in_zone
from vibdoc.core.errors import VibdocError
from vibdoc.core.storage import file_checksum
from vibdoc.diagnosis.diagnose import Examination
from vibdoc.plant.breaches import held_to
from vibdoc.plant.field_tests import Known
from vibdoc.plant.judging import Judged, JudgedRound, judge
from vibdoc.plant.learning.arriving import arriving
from vibdoc.plant.learning.like import Casebook, LikeCase
from vibdoc.plant.learning.voting import Voter
from vibdoc.plant.limits import Limit
from vibdoc.plant.naming import Machines, point_of_file
from vibdoc.plant.past import Past
from vibdoc.plant.records import Event, Source, Trend
from vibdoc.plant.sensors import Parts, measured
from vibdoc.plant.trends import trends_of
from vibdoc.recordings.measurement import Measurement
from vibdoc.recordings.places import Guess, guess_place

_DISK_TROUBLE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


@dataclass(frozen=True)
class ExaminedRound:
    """What a report is written from. `trends` are those of the leading point, up to this round."""

    asset: str
    time: datetime
    sources: list[Source]
    examination: Examination
    trends: list[Trend]
    events: Sequence[Event]
    is_file: bool
    like_cases: Sequence[LikeCase]


class Reporter(Protocol):
    """It is sent to the workers, so it has to be picklable."""

    @property
    def every_round(self) -> bool:
        """Else a machine that is measured often gets a report only for a new or graver alarm."""

    def recipe(self) -> str:
        """Changes whenever the same round would get another report."""

    def write(self, examined: ExaminedRound, folder: Path) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Job:
    """`context` is a checksum of all that the verdicts depend on, but for the rows themselves."""

    asset: int
    start: datetime
    sources: list[Source]
    in_walk: bool
    pasts: dict[str, Past]
    directions: dict[str, str]  # by housing, for rows that name none
    context: str
    plant: Path
    is_file: bool  # the asset is only a file's name
    zone: tzinfo
    machines: Machines | None  # for a file whose row names none
    known: Known  # from field tests
    limits: Sequence[Limit]
    reporter: Reporter | None = None
    report: str = ""  # its main page, below `plant`
    events: Sequence[Event] = ()  # up to this round, for the report
    casebook: Casebook = field(default_factory=Casebook)  # of such machines, for the report
    is_frequent: bool = False  # it follows the round before so closely that only news gets a report
    voter: Voter | None = None  # what the plant has learnt of such machines


@dataclass(frozen=True)
class Outcome:
    """Of one row. `line` is its verdict as compressed JSON. `moved` is the row as its file places it."""

    checksum: str = ""
    readings: list[Judged] = field(default_factory=list)
    line: bytes = b""
    error: str = ""
    moved: Source | None = None
    report: str = ""
    report_error: str = ""
    needs_no_report: bool = False


Outcomes = dict[int, Outcome]  # by source; one whose file has gone has none, and keeps its readings


def failed(job: Job, error: str) -> Outcomes:
    return {source.id: Outcome(error=error) for source in job.sources}


def _message(error: Exception, source: Source) -> str:
    """A bad file becomes an error line. A full disk is no fault of a file, and stops the run."""
    if isinstance(error, OSError) and error.errno in _DISK_TROUBLE:
        raise error
    return (
        str(error) if isinstance(error, VibdocError) else f"Cannot use {source.file}: {type(error).__name__}: {error}"
    )


def present(source: Source) -> Source | None:
    """With its checksum. None where the file that gave its readings has gone, or now holds another recording."""
    if source.overalls and not source.path:
        return source
    checksum = file_checksum(source.path) if source.path and source.path.is_file() else ""
    return replace(source, checksum=checksum) if source.checksum in ("", checksum) else None


def _placed(source: Source, measurement: Measurement, machines: Machines | None) -> Source:
    """What a row leaves empty of its machine, point and time, the file may state, or else its name."""
    recording, guess = measurement.recordings[0], guess_place(source.file)
    if machines and not (asset := machines.of_file(recording.asset, guess)):
        return source
    if not source.time_stated and (time := recording.time or guess.time):
        source = replace(source, time=time, time_stated=True)
    if guess.doubt and not source.time_stated:
        raise VibdocError(f"{guess.doubt} Write its date as 2026-03-14, or list it in a manifest.")
    # A name with no date and other words than a known machine's follows no pattern.
    has_pattern = guess.time or guess.doubt or not guess.machine or (machines and machines.called(guess.machine))
    point, direction = point_of_file(measurement.signals, guess if has_pattern else Guess())
    if point and not source.point:
        source = replace(source, point=point, direction=source.direction or direction)
    return replace(source, asset=asset) if machines else source


def run_job(job: Job) -> Outcomes:
    with in_zone(job.zone):
        return _run(job)


def _run(job: Job) -> Outcomes:
    parts, outcomes = [], {}
    for stored in job.sources:
        try:
            if (source := present(stored)) is None:
                continue
            measurement = job.known.given_to(measured(source))
            if not stored.checksum and (placed := _placed(source, measurement, job.machines)) != source:
                outcomes[stored.id] = Outcome(moved=placed)
            else:
                parts.append((source, measurement))
        except Exception as error:
            outcomes[stored.id] = Outcome(error=_message(error, stored))
    return outcomes | _examined(job, parts)


def _examined(job: Job, parts: Parts) -> Outcomes:
    if not parts:
        return {}
    try:
        judged = judge(parts, job.pasts, job.directions, job.start, in_walk=job.in_walk, voter=job.voter)
        judged = held_to(judged, job.limits)
        outcomes = {source.id: _outcome(source, judged) for source, _ in parts}
    except Exception as error:
        if len(parts) == 1:
            return {parts[0][0].id: Outcome(error=_message(error, parts[0][0]))}
        # Alone, each row shows whether it was the cause, and the others are not lost with it.
        alone = replace(job, reporter=None)
        return {number: outcome for part in parts for number, outcome in _examined(alone, [part]).items()}
    sources = [source for source, _ in parts]
    if job.is_frequent and _tells_nothing_new(job, judged):
        return {number: replace(outcome, needs_no_report=True) for number, outcome in outcomes.items()}
    try:
        if job.reporter:
            history = _trends(job, judged), job.events, job.is_file, _like_cases(job, judged)
            examined = ExaminedRound(sources[0].asset, job.start, sources, judged.examination, *history)
            job.reporter.write(examined, (job.plant / job.report).parent)
    except Exception as error:
        trouble = f"{sources[0].asset} has its verdict, but no report. {_message(error, sources[0])}"
        return outcomes | {sources[0].id: replace(outcomes[sources[0].id], report_error=trouble)}
    return {number: replace(outcome, report=job.report) for number, outcome in outcomes.items()}


def _tells_nothing_new(job: Job, judged: JudgedRound) -> bool:
    """Whether each of its alarms has shown lately, and as gravely."""
    known = {(trace.label, trace.severity) for past in job.pasts.values() for trace in past.traces}
    traces = (reading.trace for own in judged.readings.values() for reading in own)
    return all((trace.label, trace.severity) in known for trace in traces if trace.label.is_alarm)


def _line(source: Source, judged: JudgedRound) -> dict[str, object]:
    line = judged.part(source).verdict.to_json()
    if baseline := judged.baselines.get(source.id):
        line["baseline"] = baseline
    if judged.unaided:
        line |= {"learnt_model": judged.readings[source.id][0].learnt_model, "unaided": _line(source, judged.unaided)}
    return line


def _outcome(source: Source, judged: JudgedRound) -> Outcome:
    line = _line(source, judged)
    return Outcome(source.checksum, judged.readings[source.id], zlib.compress(json.dumps(line).encode(), 3))


def _like_cases(job: Job, judged: JudgedRound) -> list[LikeCase]:
    if not job.casebook.cases:
        return []
    readings = [reading for own in judged.readings.values() for reading in own]
    visit, heard = arriving(job.asset, readings, job.pasts, job.casebook.usual_without(job.asset))
    return job.casebook.like(visit, list(heard.values()))


def _trends(job: Job, judged: JudgedRound) -> list[Trend]:
    readings = [reading for own in judged.readings.values() for reading in own]
    leader = max(readings, key=lambda reading: reading.findings[0].rank)
    past = job.pasts.get(str(leader.key), Past())
    baseline = past.baseline_traces(leader.trace.conditions)
    return trends_of(leader.name, [*past.traces, leader.trace], baseline, leader.limits, leader.forecast)
