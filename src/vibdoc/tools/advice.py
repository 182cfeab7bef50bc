"""Tools on what to do: the repair, running on, the next measurement, the cause and the life that is left."""

from dataclasses import dataclass, replace
from datetime import date
from math import inf
from typing import Annotated

from langchain_core.tools import tool

from vibdoc.core.errors import MissingSettingError
from vibdoc.core.evidence import Evidence, Sentences, Statement
from vibdoc.core.labels import Condition, Label, Severity, Urgency
from vibdoc.core.quantities import Quantity, hertz, mm_per_s
from vibdoc.detectors.registry import expected_lines
from vibdoc.diagnosis.context import ShaftSpeed
from vibdoc.kb.topics import Aspect, knowledge_on
from vibdoc.machine.limits import ASSUMED
from vibdoc.machine.places import place_named
from vibdoc.plant.wording import DEADLINE
from vibdoc.reports.cover import day_of
from vibdoc.tools.case import Case
from vibdoc.tools.interface import (
    ByWords,
    Limit,
    OpenCase,
    Premise,
    Reply,
    concluded,
    in_brief,
    on_finding,
    said,
    sentence,
)
from vibdoc.tools.verdict import unchecked

_INTERVALS = {
    Severity.NONE: "at the next monthly round",
    Severity.MINOR: "every two weeks until the repair",
    Severity.UNKNOWN: "within a week",
    Severity.MODERATE: "every few days until the repair",
    Severity.SEVERE: "daily for as long as it must run, and right after the repair",
}
_AFTER_A_REPAIR = (
    "To check a repair, measure again once the machine is warm, at the same point, speed and load, and compare: the "
    "fault's lines should be gone, and the level lower. Keep that recording as the new baseline."
)
_ABOUT = ByWords(
    {
        "repair": (
            r"\b(?:after|once)\b.*\b(?:repair|chang|replac|fix|swap|balanc|align|job|fitt)"
            r"|\b(?:repair|fix) (?:has )?(?:worked|was (?:good|ok|done))|has (?:fixed|cured)"
        ),
        "interval": r"\bwhen\b|how often|interval|\bdate\b|more often|how soon|(?:week|month|quarter)ly|frequen",
        "set_up": r"settings|fmax|resolution|seconds|how long|sample rate|where|better|next (?:time|recording)|lines",
    }
)
_BEARING_OF = ByWords({unit: rf"\b{unit}(?:'s)? (?:\S+ )?bearing" for unit in ("motor", "pump", "fan", "gearbox")})
# An induction motor turns up to some 5% faster unloaded, and two instruments differ by about a tenth.
SPEED_MARGIN, LEVEL_MARGIN = 0.05, 0.1
# Bearings ring up to about 10 kHz, and a cage's rate, near 0.4×, needs some 60 turns of the shaft to be resolved.
BEARING_RATE_HZ, REVOLUTIONS = 25_600, 60


@dataclass(frozen=True)
class RunningAdvice(Evidence):
    """`days` is how long the user wants to run, and `speed` at what other speed. `newer` is a later velocity."""

    kind = "running"
    method = "the verdict's severity and its deadline, the machine's rating, and any newer reading"

    fault_label: Label
    severity: Severity
    urgency: Urgency
    asked_if_it_may: bool
    days: float | None
    speed: Quantity | None
    exceeded_speed: Quantity | None = None  # the rated one, or else the recording's
    newer: Quantity | None = None  # only where it is higher than the recording's
    exceeded_limit: Quantity | None = None
    due: str = ""  # the day that a plant has set for the repair
    days_left: int = DEADLINE.days

    @property
    def is_outranked(self) -> bool:
        """Whether the recording does not speak for the machine as it is to be run."""
        return bool(self.exceeded_speed or self.newer)

    @property
    def must_stop(self) -> bool:
        return self.fault_label.is_alarm and (self.urgency == Urgency.NOW or self.severity == Severity.SEVERE)

    @property
    def may_run(self) -> bool:
        cannot_tell = self.fault_label in (Condition.INCONCLUSIVE, Condition.STOPPED)
        return not (self.must_stop or self.is_outranked or cannot_tell or self.days_left < 0)

    def sentences(self) -> Sentences:
        no = "No, " * self.asked_if_it_may
        if self.exceeded_limit:
            above = f"the newer reading of {self.newer} is above the danger limit of {self.exceeded_limit}"
            yield "running", sentence(f"{no}do not keep it running: {above}, and outranks the recording")
        elif self.must_stop or not self.is_outranked:
            yield "running", sentence(self._advice())
        elif self.newer:
            higher = f"the newer reading of {self.newer} is higher than the recording's, and outranks it"
            yield "running", f"I cannot clear it to run: {higher}. Record it again now, and stop it if the level rises."
        if self.exceeded_speed:
            yield (
                "running",
                f"Do not run it faster than {self.exceeded_speed} unless its maker allows it: no recording can clear "
                "an overspeed, which can burst a rotor.",
            )
        elif self.speed and self.may_run:
            relief = "Another speed does not mend the fault, and it" if self.fault_label.is_alarm else "Another speed"
            yield "running", f"{relief} may meet a resonance, so measure again at {self.speed}."

    def _advice(self) -> str:
        no = "No, " if self.asked_if_it_may else ""
        if self.fault_label in (Condition.HEALTHY, Condition.NO_FAULT_SEEN):
            return "nothing in this recording speaks against running it, but smoke, heat or a new noise would"
        if self.fault_label == Condition.WATCH:
            return "it can run for now, but only under closer watch"
        if not self.fault_label.is_alarm:
            return "this recording cannot tell whether it is safe to run"
        if self.must_stop:
            when = "now" if self.urgency == Urgency.NOW else "as soon as that can be done safely"
            return f"{no}do not keep it running: stop it {when}"
        if self.days_left < 0:
            return f"{no}do not plan to run it on: the repair was due on {self.due}"
        if self.due and self.days is not None and self.days > self.days_left:
            return f"{no}do not plan to run it that long: the repair is due by {self.due}"
        if self.urgency == Urgency.DAYS:
            return "run it only under close watch, and only if the work is done within days"
        if self.urgency == Urgency.PLANNED:
            return "it can run until the next planned stop, if it is measured every two weeks and does not worsen"
        if not self.due and self.days is not None and self.days > DEADLINE.days:
            return f"{no}do not plan to run it that long: the repair is due within two weeks"
        until = f"no later than {self.due}" if self.due else "for no more than two weeks"
        return f"run it only under close watch and {until}, and stop it if the noise, heat or level rises"


@dataclass(frozen=True)
class NextMeasurement(Evidence):
    kind = "next_measurement"
    method = "the severity, the speed and the machine's highest line"

    when: str
    least_rate: Quantity | None
    least_duration: Quantity | None

    def sentences(self) -> Sentences:
        yield "interval", f"Measure again {self.when}, at the same point, speed and load."
        if self.least_rate:
            yield (
                "set_up",
                f"Record at least {self.least_duration} at a sample rate of {self.least_rate} or more, on each bearing "
                "housing, radially and axially.",
            )


def _knowledge(case: Case, aspect: Aspect, fault: str | None) -> list[Statement]:
    """On the named one of the faults that were found or are suspected, or else on the first two."""
    found = [
        each.suspect if isinstance(each.fault_label, Condition) else each.fault_label
        for each in case.verdict.conclusions
    ]
    subjects = [fault] if fault and fault in found else found[:2]
    return said(*(chunk for subject in filter(None, subjects) for chunk in knowledge_on(subject, aspect)[:1]))


@tool
def advise(case: OpenCase, fault: str | None = None, bearing_of: Annotated[str, _BEARING_OF] = "") -> Reply:
    """Tell what maintenance to do, and by when. `bearing_of` is the unit, such as `motor`, that is asked about."""
    faulty = [each.component for each in case.verdict.conclusions if each.component.startswith("bearing ")]
    units = {place_named(each.removeprefix("bearing ")).unit for each in faulty}
    is_elsewhere = bearing_of and units and all(units) and bearing_of not in units
    elsewhere = said(Limit(f"No bearing of the {bearing_of} is at fault.")) if is_elsewhere else []
    actions = on_finding(case, fault, "action") + concluded(case, "action", "finding_action")
    place = concluded(case, "place")[:-1] if case.verdict.fault_label.is_alarm else []
    return Reply(
        elsewhere + actions + place + in_brief(case)[:1] + concluded(case, "severity", "fault", "further", "next_step")
    )


def _running_advice(
    case: Case, days: float | None, speed_rpm: float | None, velocity_mm_s: float | None, asked_if_it_may: bool
) -> RunningAdvice:
    verdict, machine = case.verdict, case.examination.measurement.machine
    points = [result.analysed for result in case.examination.results if result.analysed]
    recorded_rpm = next((each.speed.value for each in verdict.evidence_of(ShaftSpeed)), None)
    if speed_rpm and not (machine.rpm or recorded_rpm):
        raise MissingSettingError("That needs the machine's own speed. Give it with --rpm.", "rpm")
    rated_rpm = machine.rpm or recorded_rpm or inf
    too_fast = (speed_rpm or recorded_rpm or 0) > rated_rpm * (1 + SPEED_MARGIN)
    recorded_mm_s = max([0, *(point.velocity_mm_s or 0 for point in points)])
    danger_mm_s = min((point.limits.danger_mm_s for point in points), default=ASSUMED.danger_mm_s)
    newer_mm_s = velocity_mm_s or 0
    return RunningAdvice(
        verdict.fault_label,
        verdict.severity,
        verdict.urgency,
        asked_if_it_may,
        days,
        Quantity(speed_rpm, "rpm") if speed_rpm else None,
        Quantity(rated_rpm, "rpm") if too_fast else None,
        mm_per_s(newer_mm_s) if newer_mm_s > min(recorded_mm_s * (1 + LEVEL_MARGIN), danger_mm_s) else None,
        mm_per_s(danger_mm_s) if newer_mm_s > danger_mm_s else None,
    )


@tool
def advise_on_running(
    case: OpenCase,
    days: float | None = None,
    speed_rpm: float | None = None,
    velocity_mm_s: float | None = None,
    premise: Premise | None = None,
    due: date | None = None,
) -> Reply:
    """Tell whether the machine may keep running, for some days, at another speed or after a newer velocity reading.

    `due` is the day of a repair that is set already.
    """
    advice = _running_advice(case, days, speed_rpm, velocity_mm_s, premise == "sound")
    advice = replace(advice, due=day_of(due), days_left=(due - date.today()).days) if due else advice
    findings = in_brief(case) + concluded(case, "severity")
    if advice.is_outranked:
        return Reply(said(advice) + findings)
    doubts = [] if advice.fault_label.is_alarm else concluded(case, "reason") + unchecked(case)
    return Reply(said(advice) + findings + doubts + concluded(case, "action", "finding_action"))


@tool
def estimate_life(case: OpenCase) -> Reply:
    """Answer a question on remaining life or the time to failure."""
    limit = Limit("The remaining life cannot be told from one recording; it needs a trend over several.")
    return Reply(said(limit) + in_brief(case) + concluded(case, "severity", "action"))


@tool
def explain_causes(case: OpenCase, fault: str | None = None) -> Reply:
    """Give the usual causes of the fault, and what to look for to find the true one and prevent it."""
    if not (causes := _knowledge(case, Aspect.CAUSES, fault)):
        return Reply(
            concluded(case, "fault", "reason") + said(Limit("With no fault named, there is no cause to give."))
        )
    limit = Limit("A recording cannot tell the cause, so these are only possibilities to check.")
    return Reply(said(limit) + causes)


@tool
def plan_measurement(case: OpenCase, about: Annotated[str, _ABOUT] = "", fault: str | None = None) -> Reply:
    """Tell how to confirm the finding, and when and how to measure next. `about`: `interval`, `set_up` or `repair`."""
    if about == "repair":
        return Reply(said(Limit(_AFTER_A_REPAIR)) + in_brief(case))
    verdict, point = case.verdict, case.examination.results[0].analysed
    when = _INTERVALS[Severity.UNKNOWN if verdict.fault_label == Condition.WATCH else verdict.severity]
    plan = NextMeasurement(when, None, None)
    if point:
        # Three harmonics of the highest line, sampled as analysers do at 2.56 times their Fmax.
        rate_hz = max(BEARING_RATE_HZ, 2.56 * 3.25 * max([0, *(line.hz for line in expected_lines(point))]))
        plan = NextMeasurement(
            when, hertz(round(rate_hz, -2)), Quantity(max(round(REVOLUTIONS / point.shaft_hz), 4), "s")
        )
    interval, *set_up = said(plan)
    if about:
        return Reply(
            ([interval] if about == "interval" else [*set_up, interval]) + concluded(case, "fault", "next_step")
        )
    return Reply((_knowledge(case, Aspect.TESTS, fault) or set_up) + concluded(case, "next_step") + [interval])
