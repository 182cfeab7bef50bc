"""Balancing in place, step by step: a trial weight, the correction, a trim, and the grade that is reached."""

import cmath
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from langchain_core.tools import tool
from pydantic import Field

from vibdoc.core.errors import VibdocError
from vibdoc.core.evidence import Evidence, Sentences, parameter
from vibdoc.core.numbers import parse_number
from vibdoc.core.quantities import Quantity
from vibdoc.core.wording import listed, quoted
from vibdoc.dsp import balancing
from vibdoc.recordings.settings import Settings
from vibdoc.reports.charts.field import vectors_chart
from vibdoc.tools.case import Case
from vibdoc.tools.field import common
from vibdoc.tools.field.common import Angle, Count, Positive, Result, Rpm, about, name_of
from vibdoc.tools.field.phase import reading_of
from vibdoc.tools.interface import AnyCase, ByNumber, Limit, Reply, said

# A trial's effect, as a share of the first reading. A repeated reading scatters by some 5%.
WEAK_TRIAL, USELESS_TRIAL = 0.25, 0.08
ALIKE_PLANES, SAME_PLANES = 8.0, 40.0  # as `balancing.error_gain`
SAME_SPEED = 0.03
_MOSTLY_LEFT = 0.5  # of the vibration, which no weight in these planes would remove
_NUMBER = r"(?:\d+(?:[.,]\d+)?|\.\d+)(?:e[-+]?\d+)?"
_VECTOR = re.compile(rf"({_NUMBER})\s*g?\s*(?:@|∠|at)\s*([-−+]?{_NUMBER})\s*(?:°|deg)?[\s,;]*", re.IGNORECASE)
Angles = Literal["against", "with"]
_RUN = ByNumber("mm/s|µm|", with_angle=True)
_FIRST_RUN = replace(_RUN, near=r"^|original|initial|first|before|without|as found")


@dataclass(frozen=True, eq=False)
class Run:
    """The 1× at each sensor. Typed readings have no `points`, `unit` or `shaft_hz`."""

    vectors: np.ndarray
    points: tuple[str, ...] = ()
    unit: str = ""
    shaft_hz: float | None = None


@dataclass(frozen=True)
class TrialWeight(Result):
    kind = "trial_weight"
    method = "the mass whose centrifugal force is a tenth of the rotor's weight"

    mass: Quantity
    radius: Quantity = parameter()
    speed: Quantity = parameter()

    def sentences(self) -> Sentences:
        yield "trial", f"A safe trial weight is {self.mass} at a radius of {self.radius}, for {self.speed}."
        yield "trial", "Isolate the machine, fix the weight so that it cannot fly off, and run at the same speed."


@dataclass(frozen=True)
class Tolerance(Result):
    kind = "balance_tolerance"
    method = "ISO 21940-11: the grade times the rotor's mass, over its angular speed"

    permitted: Quantity
    grade: float
    mass: Quantity = parameter()
    speed: Quantity = parameter()

    def sentences(self) -> Sentences:
        rotor = f"a rotor of {self.mass} at {self.speed}"
        yield (
            "tolerance",
            f"Grade G{self.grade:g} permits {rotor} a residual unbalance of {self.permitted}, in all planes together.",
        )


@dataclass(frozen=True)
class Weight(Result):
    kind = "balance_weight"
    method = "influence coefficients, by least squares"

    plane: int
    mass: Quantity
    angle: Quantity
    opposite: Quantity
    holes: tuple[tuple[int, Quantity], ...]
    is_trim: bool = parameter()

    def sentences(self) -> Sentences:
        start = f"{'To trim' if self.is_trim else 'In'} plane {self.plane}"
        yield "row", f"{start}, add {self.mass} at {self.angle}, or take as much off at {self.opposite}."
        if self.holes:
            yield "row", f"That is {self._split}."

    @property
    def _split(self) -> str:
        return listed([f"{mass} at position {number}" for number, mass in self.holes])

    def rows(self) -> list[dict[str, Any]]:
        row = {"Plane": self.plane, "Trim: add" if self.is_trim else "Add": self.mass, "At": self.angle}
        return [row | {"Or take off at": self.opposite} | ({"Split": self._split} if self.holes else {})]


@dataclass(frozen=True)
class Correction(Evidence):
    """Each plane's mass and angle, for the record of a job whose check run has been made."""

    kind = "balance_correction"
    method = Weight.method

    weights: tuple[tuple[Quantity, Quantity], ...]

    def sentences(self) -> Sentences:
        planes = [f"{mass} at {angle}" for mass, angle in self.weights]
        yield "correction", f"The correction that the check run was to test is {listed(planes)}."


@dataclass(frozen=True)
class FirstRun(Result):
    """How the rotor was measured. Typed readings have no `points` and no `unit`."""

    kind = "first_run"
    method = "the 1× at each sensor, with no weight on"

    readings: str
    points: tuple[str, ...]
    unit: str
    speed: Quantity | None
    radius: Quantity | None
    angles: str

    def sentences(self) -> Sentences:
        where = f" {self.unit}, at {listed(list(map(quoted, self.points)))}" if self.points else ""
        yield "run", f"The first run read {quoted(self.readings)}{where}."


@dataclass(frozen=True)
class Influence(FirstRun):
    """`coefficients` are each plane's, as the argument takes them. They hold for a rotor that is measured alike."""

    kind = "influence"
    method = "each trial weight's effect on the readings, for one gram at the mark"

    coefficients: tuple[str, ...]

    def sentences(self) -> Sentences:
        yield from super().sentences()
        each = listed([quoted(plane) for plane in self.coefficients])
        yield "influence", f"With the same sensors, mark and speed, the coefficients {each} save the trials."


@dataclass(frozen=True)
class Residual(Result):
    kind = "balance_grade"
    method = "the trim times its radius, against ISO 21940-11 with the allowance shared equally among the planes"

    fell_to: Quantity
    unbalance: tuple[Quantity, ...] = ()
    permitted: Quantity | None = None
    grade: float | None = parameter(default=None)
    passes: bool | None = None
    supports: tuple[str, ...] = ()

    def sentences(self) -> Sentences:
        yield "grade", f"The 1× is now {self.fell_to} of what it was."
        if self.permitted:
            left = f"The unbalance that is left is {listed(list(map(str, self.unbalance)))}"
            meets = "meets" if self.passes else "does not meet"
            yield "grade", f"{left}. That {meets} grade G {self.grade:g}, which permits {self.permitted} in a plane."


def vectors_in(text: str) -> np.ndarray:
    """From text such as "7.2@238 13,5 @ 296°"."""
    if not text.strip() or _VECTOR.sub("", text.strip()):
        raise VibdocError(
            f"{text[:60]!r} is no file, and no reading or weight. Write an amount and its angle as 7.2@238."
        )
    pairs = [(parse_number(size, (0, 999)), parse_number(angle, (0, 360))) for size, angle in _VECTOR.findall(text)]
    return np.array([cmath.rect(size, math.radians(angle)) for size, angle in pairs])


def _typed(vectors: np.ndarray, digits: int = 5) -> str:
    return " ".join(f"{abs(each):.{digits}g}@{np.angle(each, deg=True) % 360:.1f}" for each in vectors)


def _recorded(case: Case) -> Run:
    signals = common.waveforms(case)
    signals = [each for each in signals if not each.sensor.is_axial] or signals
    readings = []
    for signal in signals:
        turning = common.by_tachometer(signal)
        if not (turning and turning.is_marked):
            raise VibdocError(f"{case.name} has no tachometer with one pulse a turn, which balancing needs.")
        readings.append(reading := reading_of(signal, turning, 1))
        if reading.speed_changed or (reading.shows and not reading.is_steady):
            raise VibdocError(
                f"In {case.name}, the speed or the phase at {quoted(name_of(signal))} wanders. "
                "Hold the speed steady, and mend any looseness or rub first."
            )
    if len(units := {each.scale.unit for each in readings}) > 1:
        raise VibdocError(f"{case.name} mixes {listed(sorted(units))}. Choose a sensor with --channel.")
    vectors = np.array([each.vector for each in readings])
    return Run(vectors, tuple(map(name_of, signals)), units.pop(), readings[0].shaft_hz)


def _run(given: str, case: Case | None) -> Run:
    if not _VECTOR.match(given.strip()) and Path(given).is_file():
        return _recorded(Case(Path(given), case.settings if case else Settings()))
    return Run(vectors_in(given))


def _like(first: Run, other: Run) -> np.ndarray:
    """A later run's vectors, in the order of the first one's sensors."""
    if first.shaft_hz and other.shaft_hz and abs(other.shaft_hz / first.shaft_hz - 1) > SAME_SPEED:
        speeds = f"{60 * first.shaft_hz:.0f} and {60 * other.shaft_hz:.0f} rpm"
        raise VibdocError(f"The runs were at {speeds}. A weight's effect holds at one speed only: run again.")
    are_named = first.points and other.points and len(first.points) > 1
    if len(first.vectors) != len(other.vectors) or (are_named and sorted(first.points) != sorted(other.points)):
        raise VibdocError("Every run, and each plane's coefficients, must have the same sensors.")
    if first.unit and other.unit and first.unit != other.unit:
        raise VibdocError(f"One run is in {first.unit} and another in {other.unit}. Give both their --unit.")
    is_shuffled = are_named and first.points != other.points
    return other.vectors[[other.points.index(each) for each in first.points]] if is_shuffled else other.vectors


def _from_trials(first: Run, runs: list[Run], weights: np.ndarray, *, kept: bool) -> tuple[np.ndarray, list[Evidence]]:
    if len(runs) != len(weights) or not weights.all():
        raise VibdocError("Give each plane one --trial weight above zero, and the --trial-run that was made with it.")
    effects = balancing.trial_effects(first.vectors, np.array([_like(first, each) for each in runs]), kept=kept)
    doubts: list[Evidence] = []
    # At the sensor that it moves most. A small reading scatters with the great ones beside it.
    scales = np.maximum(np.abs(first.vectors), np.abs(first.vectors).max() / 3)
    for plane, effect in enumerate((np.abs(effects) / scales).max(axis=1), start=1):
        changed = f"The trial weight in plane {plane} changed the vibration by only {100 * effect:.0f}%"
        if effect < USELESS_TRIAL:
            raise VibdocError(f"{changed}, as two runs may differ anyway. Try a heavier one, or doubt the unbalance.")
        if effect < WEAK_TRIAL:
            doubts.append(Limit(f"{changed}, so the correction is rough. One twice as heavy would make it surer."))
    return balancing.influence(effects, weights), doubts


def _doubts(coefficients: np.ndarray, reading: np.ndarray) -> Iterator[Limit]:
    if len(coefficients) > len(reading):
        raise VibdocError("Each plane needs a sensor of its own. Measure at both bearings.")
    if not np.abs(coefficients).any(axis=1).all() or (gain := balancing.error_gain(coefficients)) > SAME_PLANES:
        raise VibdocError("The planes act alike, and cannot be told apart. Balance in one, or move them further apart.")
    if gain > ALIKE_PLANES:
        yield Limit("The planes act much alike, so small errors give large, opposed weights. One plane may do better.")
    left = reading + balancing.correction(coefficients, reading) @ coefficients
    if (share := np.linalg.norm(left) / np.linalg.norm(reading)) > _MOSTLY_LEFT:
        yield Limit(f"Some {100 * share:.0f}% of the 1× will remain: it needs another plane, or is no unbalance.")


def _misfits(correction: np.ndarray, trim: np.ndarray, share: float) -> Iterator[Limit]:
    """A trim that is fitted with the same slip would make it worse again. `share` of the 1× is left."""
    is_mirrored = np.linalg.norm(correction - trim - correction.conj()) < WEAK_TRIAL * np.linalg.norm(correction)
    if is_mirrored and share > _MOSTLY_LEFT:
        wrong = "The run fits the correction at its mirrored angle, so angles were counted the other way round"
        yield Limit(f"{wrong}. Do not trim: move the correction to its angle as counted the other way.", "step")
    elif share > 1:
        check = "check the correction's mass and angle, and that the trial weights are as stated"
        yield Limit(f"The vibration has got worse. Before any trim, {check}.", "step")
    elif share > _MOSTLY_LEFT:
        other = "seek a resonance, looseness or misalignment"
        yield Limit(f"The correction has done little. If one trim does no better, {other}.", "step")


def _weights(weights: np.ndarray, holes: int | None, first_deg: float, *, is_trim: bool) -> Iterator[Weight]:
    for plane, weight in enumerate(weights, start=1):
        parts = balancing.split(weight, holes, first_deg) if holes else {}
        masses = tuple((at + 1, Quantity(mass, "g")) for at, mass in parts.items() if mass > 0.005 * abs(weight))
        angles = common.bearing_deg(weight), common.bearing_deg(-weight)
        yield Weight(plane, Quantity(float(abs(weight)), "g"), *angles, masses, is_trim)


def _graded(residual: Residual, unbalances_g_mm: Sequence[float], grade: float, allowed_g_mm: float) -> Residual:
    permitted = allowed_g_mm / len(unbalances_g_mm)
    return replace(
        residual,
        unbalance=tuple(Quantity(float(each), "g mm") for each in unbalances_g_mm),
        permitted=Quantity(permitted, "g mm"),
        grade=grade,
        passes=bool(max(unbalances_g_mm) <= permitted),
    )


@tool
def balance_rotor(
    case: AnyCase = None,
    original: Annotated[
        str | None, about("the first run's readings, one a sensor, as 7.2@238 13.5@296"), _FIRST_RUN
    ] = None,
    trial: Annotated[
        list[str] | None,
        about("a plane's trial weight in grams and its angle, as 25@0"),
        ByNumber("g", with_angle=True),
    ] = None,
    trial_run: Annotated[list[str] | None, about("the readings with that weight on, or their recording"), _RUN] = None,
    trial_kept: Annotated[bool, about("each trial weight stayed on, and will stay")] = False,
    coefficients: Annotated[list[str] | None, about("a plane's, from an earlier balancing, in place of trials")] = None,
    check_run: Annotated[str | None, about("the readings with the correction on, or their recording")] = None,
    angles: Annotated[Angles, about("weights' angles count against the rotation, or with it")] = "against",
    holes: Annotated[
        Annotated[Count, Field(ge=3)] | None, about("the number of blades or holes to split over"), ByNumber("holes")
    ] = None,
    first_hole: Annotated[Angle, about("the angle of the first of them")] = 0,
    rotor_kg: Annotated[Positive | None, about("the rotor's mass"), ByNumber("kg")] = None,
    radius_mm: Annotated[
        Positive | None, about("the radius at which weights are fixed"), ByNumber("mm", "radius")
    ] = None,
    speed_rpm: Annotated[Rpm | None, about("the speed of the runs")] = None,
    grade: Annotated[Positive, about("the balance grade G of ISO 21940-11"), ByNumber("grade")] = 6.3,
) -> Reply:
    """Balance a rotor in one or two planes: a safe trial weight, the correction, a trim and the ISO 21940 grade."""
    if case and original:
        raise VibdocError("Give the first run either as a recording or as --original, not both.")
    first = _recorded(case) if case else _run(original, None) if original else None
    shaft_hz = (first.shaft_hz if first else None) or (speed_rpm / 60 if speed_rpm else None)
    rotor = (rotor_kg, radius_mm, shaft_hz) if rotor_kg and radius_mm and shaft_hz else None
    if not (trial or trial_run or coefficients or check_run):
        if rotor_kg and shaft_hz and not radius_mm:
            permitted = Quantity(balancing.permitted_unbalance_g_mm(grade, rotor_kg, shaft_hz), "g mm")
            tolerance = Tolerance(permitted, grade, Quantity(rotor_kg, "kg"), common.rpm_of(shaft_hz))
            return Reply(said(tolerance, Limit("For a trial weight, also give the radius at which it is fixed.")))
        if not rotor:
            raise VibdocError(
                "For a trial weight, give --rotor-kg, --radius-mm and --rpm. "
                "For the correction, give the first run, and each plane's --trial and --trial-run."
            )
        mass = Quantity(balancing.trial_weight_g(*rotor), "g")
        return Reply(said(TrialWeight(mass, Quantity(rotor[1], "mm"), common.rpm_of(rotor[2]))))
    if first is None or not first.vectors.any():
        raise VibdocError("Give the first run, with no weight on: its recording, or its readings as --original.")

    def mirrored(weights: np.ndarray) -> np.ndarray:
        return weights.conj() if angles == "with" else weights

    runs = [_run(each, case) for each in trial_run or ()]
    tried = mirrored(np.array([weight for each in trial or () for weight in vectors_in(each)]))
    doubts: list[Evidence] = []
    if coefficients and not (runs or trial):
        influence = np.array([_like(first, Run(vectors_in(each))) for each in coefficients])
    elif runs:
        influence, doubts = _from_trials(first, runs, tried, kept=trial_kept)
    else:
        raise VibdocError("Give each plane's --trial with its --trial-run, or else its --coefficients.")
    doubts += _doubts(influence, first.vectors)

    drawn = {"First run": first.vectors} | {f"Trial {n}": _like(first, each) for n, each in enumerate(runs, start=1)}
    if check_run:
        drawn["Check run"] = _like(first, _run(check_run, case))
    uncorrected = _like(first, runs[-1]) if trial_kept and runs else first.vectors
    latest = drawn.get("Check run", uncorrected)
    weights = balancing.correction(influence, latest)
    evidence: list[Evidence] = list(_weights(mirrored(weights), holes, first_hole, is_trim=bool(check_run)))
    if check_run:
        share = float(np.linalg.norm(latest) / np.linalg.norm(first.vectors))
        residual = Residual(Quantity(round(100 * share, 1), "%"), supports=("unbalance",) * (share < _MOSTLY_LEFT))
        if rotor:
            allowed = balancing.permitted_unbalance_g_mm(grade, rotor[0], rotor[2])
            residual = _graded(residual, list(np.abs(weights) * rotor[1]), grade, allowed)
        else:
            doubts.append(Limit("Give the rotor's mass, the radius and the speed, for the grade that it meets."))
        correction = balancing.correction(influence, uncorrected)
        evidence[:0] = [residual, *_misfits(correction, weights, share)]
        asked = _weights(mirrored(correction), None, 0, is_trim=False)
        evidence.append(Correction(tuple((each.mass, each.angle) for each in asked)))
    elif runs:
        evidence.insert(
            0, Limit("Leave the trial weights on." if trial_kept else "Take the trial weights off.", "step")
        )
    counted = "Angles and positions count" if holes else "Angles count"
    evidence.append(Limit(f"{counted} {angles} the rotation, from the trial's zero and at its radius.", "step"))
    speed, radius = common.rpm_of(shaft_hz) if shaft_hz else None, Quantity(radius_mm, "mm") if radius_mm else None
    how = _typed(first.vectors, 3), first.points, first.unit, speed, radius, angles
    run = Influence(*how, tuple(map(_typed, influence))) if runs else FirstRun(*how)
    names = first.points or [f"sensor {number + 1}" for number in range(len(first.vectors))]
    charts = {
        f"runs-{at + 1}": vectors_chart(f"1× at {name}", {run: own[at] for run, own in drawn.items()}, first.unit)
        for at, name in enumerate(names)
    }
    return Reply(said(*evidence, *doubts, run), charts)
