"""What a point showed before a reading: its baseline and its latest readings.

Only a bounded part of the history is read, so that the thousandth round costs what the thirtieth did.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from vibdoc.core.labels import Condition, Label
from vibdoc.detectors.registry import INDICATORS, label_named
from vibdoc.plant.points import PointKey
from vibdoc.plant.records import EventKind, motion_among
from vibdoc.plant.store import Store
from vibdoc.recordings.history import BEARING_LEVEL, History, Readings
from vibdoc.recordings.profile import Profile
from vibdoc.table.point import LIKE_SPEED

# A baseline is the first sound readings, and then stays as it is: one that kept learning would learn a slow fault.
BASELINE_READINGS = 6
LATEST_READINGS = 16
LANDMARKS = 24  # the first readings of days, through which a logger's past reaches back for weeks
LIKE_RATE = 1.3  # an overall acceleration depends on the bandwidth
LIKE_ENVELOPE_FMAX = 2.1  # its noise grows with the root of its Fmax, which is less than a rise that counts


class Conditions(NamedTuple):
    """How a reading was taken. The rate is 0 without a waveform."""

    rpm: float | None
    rate_hz: float
    calibrated: bool
    form: str | None = ""  # "overall" or "envelope" where it is one, and None to stand for any
    fmax_hz: float = 0.0  # of a spectrum, where it was kept
    envelope_unit: str = ""  # the collector's

    def in_any_form(self) -> "Conditions":
        """An overall velocity is the same measure, whether a meter or a waveform gave it."""
        return self._replace(form=None)

    def at_any_speed(self) -> "Conditions":
        return self._replace(rpm=None)

    def like(self, other: "Trace | Conditions") -> bool:
        like_speed = not (self.rpm and other.rpm) or abs(other.rpm / self.rpm - 1) <= LIKE_SPEED
        like_rate = max(self.rate_hz, other.rate_hz) <= LIKE_RATE * min(self.rate_hz, other.rate_hz)
        tops_hz = self.fmax_hz, other.fmax_hz
        units = {self.envelope_unit, other.envelope_unit} - {""} if self.form == "envelope" else set()
        most = LIKE_ENVELOPE_FMAX if self.form == "envelope" else LIKE_RATE
        like_rate &= len(units) < 2 and (not all(tops_hz) or max(tops_hz) <= most * min(tops_hz))
        like_form = other.form != "envelope" if self.form is None else like_rate and self.form == other.form
        return like_speed and like_form and self.calibrated == other.calibrated


@dataclass
class Trace:
    """What later readings need of an earlier one. `epoch` is when its baseline began."""

    time: datetime
    round: datetime
    epoch: datetime
    label: Label
    rpm: float | None
    rate_hz: float
    calibrated: bool
    indicators: dict[str, float]
    usable: bool  # for trends: the machine ran, the sensor worked, and the point is known
    form: str = ""
    severity: str = ""
    fmax_hz: float = 0.0
    envelope_unit: str = ""  # the collector's, such as gE

    @classmethod
    def parsed(cls, text: str) -> "Trace":
        return cls._of(json.loads(text))

    @classmethod
    def all_parsed(cls, texts: Iterable[str]) -> list["Trace"]:
        """As one list, which is twice as fast."""
        return [cls._of(stored) for stored in json.loads(f"[{','.join(texts)}]")]

    @classmethod
    def _of(cls, stored: dict[str, Any]) -> "Trace":
        for name in ("time", "round", "epoch"):
            stored[name] = datetime.fromisoformat(stored[name])
        stored["label"] = label_named(stored["label"])
        if stored.pop("flags", None) is not None and not stored["rate_hz"]:  # up to release 0.3.0, none had a form
            stored["form"] = "overall" if stored["indicators"].keys() <= {"velocity", BEARING_LEVEL} else ""
        return cls(**stored)

    @property
    def conditions(self) -> Conditions:
        return Conditions(self.rpm, self.rate_hz, self.calibrated, self.form, self.fmax_hz, self.envelope_unit)

    @property
    def motion(self) -> str:
        return motion_among(self.indicators)

    def unit_of(self, indicator: str) -> str:
        if indicator == "envelope":
            return self.envelope_unit
        return INDICATORS[indicator].unit if self.calibrated else ""

    @property
    def is_flagged(self) -> bool:
        return self.label.is_alarm or self.label == Condition.WATCH


@dataclass(frozen=True)
class Past:
    """It holds the store's rows as they are, and a worker parses those of the points that it meets."""

    stored_traces: tuple[str, ...] = ()
    stored_baseline: tuple[tuple[str, bytes], ...] = ()
    epoch: datetime = datetime.min
    last_landmark: datetime | None = None
    repaired: datetime = datetime.min

    @cached_property
    def traces(self) -> list[Trace]:
        """Oldest first, from the last recorded repair. The baseline may be older: it is the repair's yardstick."""
        return Trace.all_parsed(self.stored_traces)

    @cached_property
    def _comparable(self) -> dict[Conditions, list[Trace]]:
        return {}

    @cached_property
    def _members(self) -> list[Trace]:
        return Trace.all_parsed(text for text, _ in self.stored_baseline)

    def _chosen(self, conditions: Conditions) -> list[int]:
        alike = [number for number, trace in enumerate(self._members) if conditions.like(trace)]
        return alike[:BASELINE_READINGS]

    def baseline_traces(self, conditions: Conditions) -> list[Trace]:
        return [self._members[number] for number in self._chosen(conditions)]

    def baseline(self, conditions: Conditions) -> Profile | None:
        profiles = [Profile.from_bytes(self.stored_baseline[number][1]) for number in self._chosen(conditions)]
        return Profile.typical(profiles) if profiles else None

    def comparable(self, conditions: Conditions) -> list[Trace]:
        """Those taken alike since the baseline began."""
        if conditions not in self._comparable:
            usable = (trace for trace in self.traces if trace.usable and trace.time >= self.epoch)
            self._comparable[conditions] = [trace for trace in usable if conditions.like(trace)]
        return self._comparable[conditions]

    def history(self, conditions: Conditions, time: datetime) -> History | None:
        """What the judge compares a reading at that time with, or None before the first baseline."""
        if not self.stored_baseline:
            return None
        kinds = conditions, conditions.at_any_speed(), conditions.in_any_form()
        return History(time, *(Readings(self.baseline_traces(each), self.comparable(each)) for each in kinds))

    def is_landmark(self, time: datetime) -> bool:
        return self.last_landmark is None or time.date() > self.last_landmark.date()


def restart_time(events: Sequence[tuple[str, str]], key: PointKey) -> str:
    """The time of the last of some events that concerns a point. Each has its time and the point that it names."""
    own = (time for time, point in events if not point or key.is_at(point))
    return max(own, default=datetime.min.isoformat())


def restarts(store: Store, asset: int, *kinds: EventKind, until: str = "9999") -> list[tuple[str, str]]:
    rows = store.execute("SELECT kind, time, point FROM events WHERE asset = ? AND time <= ?", (asset, until))
    return [(time, point) for kind, time, point in rows if kind in kinds]


def past_of(store: Store, point: int, restarted: str, repaired: str, before: str) -> Past:
    start = max(restarted, repaired)

    def latest(condition: str, count: int) -> list[tuple[str, int, str]]:
        query = f"SELECT time, id, trace FROM readings WHERE point = ? AND time >= ? AND time < ? {condition}"
        return list(map(tuple, store.execute(f"{query} ORDER BY time DESC LIMIT ?", (point, start, before, count))))

    landmarks = latest("AND landmark", LANDMARKS)
    traces = sorted({*latest("", LATEST_READINGS), *landmarks}, key=lambda row: (row[0], row[2]))
    last = "SELECT json_extract(trace, '$.epoch') FROM readings WHERE point = ? AND time < ? ORDER BY time DESC, 1 DESC"
    epoch = max([restarted, *(store.execute(f"{last} LIMIT 1", (point, before)).fetchone() or ())])
    baseline = store.execute(
        "SELECT trace, profile FROM readings WHERE point = ? AND time >= ? AND time < ? AND in_baseline"
        " ORDER BY time, trace",
        (point, epoch, before),
    )
    return Past(
        tuple(trace for _, _, trace in traces),
        tuple(map(tuple, baseline)),
        datetime.fromisoformat(epoch),
        datetime.fromisoformat(landmarks[0][0]) if landmarks else None,
        datetime.fromisoformat(repaired),
    )


def pasts_of(store: Store, asset: int, before: str, only: str | None = None) -> dict[str, Past]:
    """By `PointKey`, for the points that have one."""
    events = [restarts(store, asset, kind, until=before) for kind in (EventKind.BASELINE, EventKind.REPAIR)]
    points = store.execute(
        "SELECT id, key FROM points WHERE asset = ? AND key = coalesce(?, key) ORDER BY key", (asset, only)
    ).fetchall()
    pasts = {}
    for point, key in points:
        restarted, repaired = (restart_time(each, PointKey.parsed(key)) for each in events)
        pasts[key] = past_of(store, point, restarted, repaired, before)
    return {key: past for key, past in pasts.items() if past.stored_traces or past.stored_baseline}
