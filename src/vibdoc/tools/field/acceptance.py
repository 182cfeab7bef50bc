"""Acceptance of a new or repaired machine."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from langchain_core.tools import tool

from vibdoc.core.errors import MissingSettingError, VibdocError
from vibdoc.core.evidence import Sentences, parameter
from vibdoc.core.labels import Condition
from vibdoc.core.quantities import Quantity, mm_per_s
from vibdoc.core.wording import listed, quoted
from vibdoc.diagnosis.verdict import Verdict
from vibdoc.machine.components import Machine, MachineKind
from vibdoc.machine.limits import BAND_TOP_HZ, FANS, limits_for
from vibdoc.recordings.measurement import Measurement, Signal
from vibdoc.reports.summaries import Checks, PointRow, Points
from vibdoc.table.thresholds import STOPPED_MM_S, STOPPED_SHARE
from vibdoc.tools.field.common import Positive, Result, about, name_of
from vibdoc.tools.interface import ByNumber, Limit, OpenCase, Reply, concluded, said

Decision = Literal["accepted", "not accepted", "not judged"]
Support = Literal["rigid", "flexible"]
_DIRECTIONS = ("horizontal", "vertical", "axial")
_NOT_MEASURED = (Condition.INCONCLUSIVE, Condition.STOPPED)


@dataclass(frozen=True)
class Level:
    point: str
    velocity: Quantity | None
    share: Quantity | None  # of the limit
    result: str


@dataclass(frozen=True)
class Acceptance(Result):
    kind = "acceptance"
    method = "each point's overall velocity against the limit, and the diagnosis of the same recordings"

    decision: Decision
    reason: str
    levels: tuple[Level, ...]
    limit: Quantity = parameter()
    source: str = parameter()

    def sentences(self) -> Sentences:
        yield "decision", f"The machine is {self.decision}: {self.reason}."
        yield "decision", f"The limit is {self.limit}, {self.source}."
        for each in self.levels:
            yield "row", f"{quoted(each.point)} has {each.velocity or 'no velocity'}: {each.result}."

    def rows(self) -> list[dict[str, Any]]:
        return [
            {
                "Point": each.point,
                "Velocity": each.velocity or "–",
                "Of the limit": each.share or "–",
                "Result": each.result,
            }
            for each in self.levels
        ]


def _for_new(machine: Machine, rpm: float | None) -> tuple[float, str] | None:
    limits = limits_for(replace(machine, alarms={}), rpm, top_hz=1e4)
    if limits.source == "ISO 14694":
        return FANS[str(machine.iso_support)][0], "the start-up level of ISO 14694 for a fan of category BV-3"
    if limits.zone_boundaries and not limits.assumed:
        return limits.zone_boundaries[0], f"the top of zone A of {limits.standard}, where new machines lie"
    return None


def _standard_limit(machine: Machine, rpm: float | None) -> tuple[float, str]:
    """A certificate rests on no guess, so all that the limit depends on must be known."""
    supports = [machine.iso_support] if machine.iso_support else ["rigid", "flexible"]
    found = {_for_new(replace(machine, iso_support=each), rpm) for each in supports}
    if len(found) > 1:
        raise VibdocError("The limit depends on the support. Give --support rigid or flexible.")
    if (limit := found.pop()) is None:
        raise VibdocError(
            "No standard's limit is known for this machine. Give --kind and --power-kw, or your own --limit-mm-s."
        )
    power = str(Quantity(machine.power_kw, "kW")) if machine.power_kw else None
    chosen_by = list(filter(None, [machine.kind, power, machine.iso_support and f"{machine.iso_support} support"]))
    return limit[0], f"{limit[1]} ({', '.join(chosen_by)})" if chosen_by else limit[1]


def _unmeasured(measurement: Measurement) -> list[Limit]:
    machine = measurement.machine
    heard = {mount.place for each in measurement.signals for mount in machine.bearings_at(each.sensor)}
    left = [quoted(mount.place) for mount in machine.bearings if mount.place not in heard]
    notes = [f"The machine's description has bearings that were not measured: {listed(left)}."] if left else []
    taken = {each.sensor.direction or each.sensor.where.direction for each in measurement.signals}
    if taken <= set(_DIRECTIONS) and (others := [each for each in _DIRECTIONS if each not in taken]):
        notes.append(f"No point was measured in these directions: {listed(others)}.")
    return list(map(Limit, notes))


def _top_hz(signal: Signal) -> float:
    """A meter's overall value is taken to be of the standard's band."""
    if signal.exported is not None:
        return float(signal.exported.hz[-1])
    return BAND_TOP_HZ if signal.is_overall else signal.recording.rate_hz / 2


def _level(signal: Signal, row: PointRow, limit_mm_s: float) -> Level:
    if row.velocity is None or row.fault_label in _NOT_MEASURED:
        return Level(name_of(signal), None, None, "no valid reading")
    result = "within the limit" if _top_hz(signal) >= BAND_TOP_HZ else "too narrow a band"
    share = Quantity(round(100 * row.velocity.value / limit_mm_s), "%")
    return Level(name_of(signal), row.velocity, share, "above the limit" if row.velocity.value > limit_mm_s else result)


def _decision(levels: list[Level], verdict: Verdict, limit_mm_s: float) -> tuple[Decision, str]:
    if above := [quoted(each.point) for each in levels if each.result == "above the limit"]:
        return "not accepted", f"the velocity is above the limit at {listed(above)}"
    if verdict.fault_label.is_alarm:
        return "not accepted", "no velocity is above the limit, but a fault shows"
    if doubtful := [quoted(each.point) for each in levels if each.result != "within the limit"]:
        return "not judged", f"{listed(doubtful)} must be measured again, running and over the standard's whole band"
    if all(each.velocity and each.velocity.value < min(STOPPED_MM_S, STOPPED_SHARE * limit_mm_s) for each in levels):
        return "not judged", "the velocity is as low as that of a machine at a standstill"
    if verdict.suspect:
        return "not judged", f"no velocity is above the limit, but {verdict.suspect.phrase} has to be ruled out"
    return "accepted", "every measured point is within the limit, and no fault shows"


@tool
def accept_machine(
    case: OpenCase,
    limit_mm_s: Annotated[
        Positive | None, about("your own limit, as RMS velocity (default: a standard's)"), ByNumber("mm/s")
    ] = None,
    kind: Annotated[MachineKind | None, about("of the machine, with no machine file")] = None,
    power_kw: Annotated[Positive | None, about("its rated power")] = None,
    support: Annotated[Support | None, about("its foundation")] = None,
) -> Reply:
    """Accept or reject a new or repaired machine, against a standard's limit for new machines or your own."""
    measurement, examination = case.measurement, case.examination
    given: dict[str, Any] = {"kind": kind, "power_kw": power_kw, "iso_support": support}
    machine = replace(measurement.machine, **{name: value for name, value in given.items() if value})
    limit, source = (limit_mm_s, "as given") if limit_mm_s else _standard_limit(machine, measurement.recordings[0].rpm)
    if not any(each.channel.unit for each in measurement.signals):
        raise MissingSettingError("A level cannot be judged without the samples' unit. Give it with --unit.", "unit")
    by_reach = sorted(measurement.signals, key=lambda each: (not each.channel.envelope, _top_hz(each)))
    widest = {signal.name: signal for signal in by_reach}  # of each point's forms
    levels = [_level(widest[row.point], row, limit) for row in Points.of(examination).points]
    label = case.verdict.fault_label
    acceptance = Acceptance(*_decision(levels, case.verdict, limit), tuple(levels), mm_per_s(limit), source)
    is_remarkable = label.is_alarm or label in (Condition.WATCH, *_NOT_MEASURED)
    checks = Checks.of(examination.coverage)
    remarks = concluded(case, "fault", "reason") if is_remarkable else []
    return Reply(said(acceptance, *_unmeasured(measurement)) + remarks + said(checks))
