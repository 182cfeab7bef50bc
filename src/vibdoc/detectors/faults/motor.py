"""Induction motors: the stator, from twice the supply frequency, and the rotor bars, from a swell at pole pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.labels import Fault
from vibdoc.core.quantities import Quantity, hertz, ratio
from vibdoc.core.wording import percent
from vibdoc.detectors.interface import Candidate, Detector, Indicator, Line, Need, Symptoms
from vibdoc.detectors.needs import LEVEL_OR_BASELINE, SPEED
from vibdoc.detectors.signs import PROMINENT, ROW, SHARED_LINE, Pattern, Sign
from vibdoc.detectors.sizes import WATCHED, Scale, Size, overall_size, size_of_lines
from vibdoc.dsp.beats import MOST_PERIODS, beat_of
from vibdoc.machine.components import Machine, MachineKind
from vibdoc.machine.places import place_named
from vibdoc.table.change import is_steady
from vibdoc.table.family import Family, apart_from, vane_rates_hz
from vibdoc.table.gauge import gauge_of
from vibdoc.table.harmonics import harmonics_of, row_of
from vibdoc.table.point import Point, SpeedSource, once_per_point
from vibdoc.table.supply import (
    CLEAR_SIGMAS,
    RESOLVED_BINS,
    is_electrical,
    is_motor,
    motor_hz_of,
    supply_of,
    twice_supply_hz,
)
from vibdoc.table.thresholds import FAINT_MM_S

# Analysts' usual rule: sidebands within 20 dB of their line point to the rotor, and sound ones lie 35 dB below.
SUSPECT_SIDEBANDS, CLEAR_SIDEBANDS = 0.08, 0.15
TALLEST_SIDEBAND = 0.7  # beyond this it is one smeared line
# Sound motors have such sidebands too, but below this share of the alert limit or, with no unit, of the level.
LEAST_EXCESS, LEAST_SHARE = 0.04, 0.2
# A swell is a beat once it has come and gone, and its rate can be held against pole pass once it has come again.
WHOLE_PERIODS, TIMED_PERIODS = 0.9, 1.4
# The mains strays by up to 0.05 Hz, and pole pass by twice that. Timing so few periods adds half a bin.
STRAY_HZ, TIMING_BINS = 0.1, 0.5
LONGER_TEST = "Record for twelve seconds at full load: a bad bar makes the shaft's lines beat at pole pass."
_AT_POLE_PASS = "The shaft's harmonics swell at the pole pass frequency, as they do with a cracked or broken bar."
_HARMONICS = np.arange(1, 5)
SWELL = Scale("only the swell at pole pass shows it so far", watch=0, minor=CLEAR_SIDEBANDS)
AT_POLE_PASS = Sign("at_pole_pass", "the shaft's harmonics swell clearly at pole pass")
SEVERAL = Sign("several_swell", "several harmonics rise and fall together")
LONG_ROW = Sign("long_row", "the higher harmonics are far above what bad bars raise", 0.5, 1.0, ROW.unit)
UNEVEN_PULL = Pattern("stator", 2.5, {PROMINENT: 5, SHARED_LINE: -2})
# A load that swings makes such a beat too, and a loose part's row is unsteady.
BAD_BARS = Pattern("rotor_bar", 1.3, {AT_POLE_PASS: 9, SEVERAL: 6, LONG_ROW: -12})


class MotorFault(Fault):
    STATOR = (
        "stator",
        "a stator fault",
        "test the windings and check the air gap and the motor's feet",
        "Cut the power while measuring: an electrical line vanishes at once. Then compare the phase currents.",
        r"stator|winding|air[- ]gap|electrical (?:fault|problem|issue)|2 ?[x×]? ?lf\b",
    )
    ROTOR_BAR = (
        "rotor_bar",
        "a rotor bar fault",
        "test the rotor and plan its repair",
        "Take a spectrum of the motor's current at full load, and look for pole pass sidebands on the supply line.",
        r"rotor[- ]bars?|broken bars?|end[- ]ring",
    )


@dataclass(frozen=True)
class PolePassSidebands(Evidence):
    kind = "sidebands"
    method = "lines at pole pass on both sides of the shaft's harmonics"

    spacing: Quantity
    harmonics: Quantity
    share: Quantity

    def sentences(self) -> Sentences:
        yield "lines", f"Sidebands at a spacing of {self.spacing} surround {self.harmonics} of the shaft's harmonics."
        yield "lines", f"The sidebands reach {percent(self.share.value)} of the height of their lines."


@dataclass(frozen=True)
class HarmonicBeat(Evidence):
    kind = "beat"
    method = "the amplitudes of the shaft's harmonics over time"

    depth: Quantity
    harmonics: Quantity
    frequency: Quantity | None  # where the recording holds a whole period

    def sentences(self) -> Sentences:
        depth = percent(self.depth.value)
        yield "lines", f"The 1× line swings by {depth}, in step with {self.harmonics} of its higher harmonics."
        if self.frequency:
            yield "lines", f"The beat comes at {self.frequency}."


@once_per_point
def _stator_lines(point: Point) -> tuple[Family, bool] | None:
    """The tallest that may be twice the supply's, and whether it lies on a line with a likelier, mechanical cause."""
    found = []
    for hz in twice_supply_hz(point):
        on_shaft = hz < 3.5 * point.shaft_hz or not is_motor(point.machine) or ROW.strength(_row(point)) > 0.5
        rivals = [point.shaft_hz] if on_shaft and not is_electrical(point, 2 * point.shaft_hz) else []
        shared = not apart_from(np.array(hz), vane_rates_hz(point) + rivals, point.spectrum.step_hz)
        found.append((Family(point, "twice the supply frequency", hz * np.array([1.0, 2.0]), 0.001), shared))
    return max(found, key=lambda each: each[0].amplitudes[0], default=None)


def _propose_stator(points: Sequence[Point]) -> Iterator[Candidate]:
    for family, shared in filter(None, map(_stator_lines, points)):
        if family.amplitudes[0] > 0.5 * family.total and (size := size_of_lines(family)):
            reason = "A line at twice the supply frequency is high, which points to an uneven magnetic pull."
            signs: dict[Sign, float] = {SHARED_LINE: True} if shared else {PROMINENT: family.share}
            found = Candidate.of_lines(
                MotorFault.STATOR, family, UNEVEN_PULL, signs, size, component="motor", reason=reason
            )
            yield replace(found, explains=Symptoms(family.hz[0] * _HARMONICS))


def _knows_slip(point: Point) -> bool:
    return point.speed.exact and supply_of(point) is not None


def _resolves_pole_pass(point: Point) -> bool:
    supply = supply_of(point)
    return supply is not None and supply.pole_pass.value >= RESOLVED_BINS * point.spectrum.step_hz


def _sidebands(point: Point, spacing_hz: float) -> tuple[PolePassSidebands, Family]:
    """Only a pair of peaks counts: a stranger gives a line on one side, and a drifting speed only skirts."""
    hz = motor_hz_of(point) * _HARMONICS[:, None] + spacing_hz * np.array([-1, 0, 1])
    below, line, above = point.lines(hz, "mm/s", 0.0).T
    clear = point.line_spectrum.tops.read(hz, 0.0).significance[0].min(axis=1) > CLEAR_SIGMAS
    pairs = np.minimum(below, above) * (clear & (np.maximum(below, above) < TALLEST_SIDEBAND * line))
    surrounded = pairs > 0.5 * SUSPECT_SIDEBANDS * line
    # A bad bar sways the whole rotor. A pair around one higher harmonic alone is some other slow swell.
    sways = surrounded[0] or surrounded.sum() > 1
    share = float(np.linalg.norm(pairs) / (np.linalg.norm(line) + 1e-30)) if sways else 0.0
    evidence = PolePassSidebands(hertz(spacing_hz), Quantity(int(surrounded.sum())), ratio(share))
    return evidence, Family(point, "the pole pass sidebands", hz[:, ::2].ravel(), 0.0)


def _is_faint(sidebands: Family, times: float = 1.0) -> bool:
    gauge = gauge_of(sidebands.point)
    return times * sidebands.total < LEAST_EXCESS * gauge.alert if gauge else times * sidebands.share < LEAST_SHARE


def _row(point: Point) -> float:
    motor = point.machine.motor
    return row_of(harmonics_of(point, motor.shaft if motor else point.machine.main_shaft).by_order)


def _shaft_lines(point: Point) -> Family:
    """Wide enough to take in sidebands that the spectrum does not part from them."""
    return Family(point, "the shaft", motor_hz_of(point) * _HARMONICS, 0.02)


@dataclass(frozen=True)
class Swell:
    """`share` is its sidebands' height beside their lines, where it is timed at pole pass, and else 0."""

    share: float
    several: bool
    reason: str
    support: tuple[Evidence, ...]
    test: str = ""


def _by_sidebands(point: Point) -> Swell | None:
    supply = supply_of(point)
    if supply is None or not (_knows_slip(point) and _resolves_pole_pass(point)):
        return None
    sidebands, family = _sidebands(point, supply.pole_pass.value)
    share, harmonics = sidebands.share.value, sidebands.harmonics.value
    if share < SUSPECT_SIDEBANDS or _is_faint(family) or (is_steady(family.rise) and share < 2 * CLEAR_SIDEBANDS):
        return None
    return Swell(share if harmonics >= 2 else 0.0, harmonics >= 3, _AT_POLE_PASS, (sidebands, supply))


@once_per_point
def _by_beat(point: Point) -> Swell | None:
    """Of the motor's harmonics together. A neighbour at a like speed beats with each at another rate."""
    supply, step_hz = supply_of(point), point.spectrum.step_hz
    slow = point.machine.has_drive or (supply and supply.pole_pass.value < MOST_PERIODS * step_hz)
    if not (slow and point.has_waveform and point.speed.confirmed):
        return None
    beat = beat_of(point.spectrum, motor_hz_of(point), least_depth=2 * SUSPECT_SIDEBANDS)
    if beat is None or len(beat.in_step) < 2:
        return None
    family, hz, whole = _shaft_lines(point), beat.periods * step_hz, beat.periods >= WHOLE_PERIODS
    fits = supply is not None and abs(hz - supply.pole_pass.value) < STRAY_HZ + TIMING_BINS * step_hz
    if _is_faint(family, beat.depth / 2**0.5) or is_steady(family.rise) or not (fits or point.machine.has_drive):
        return None
    evidence = HarmonicBeat(ratio(beat.depth), Quantity(len(beat.in_step)), hertz(hz) if whole else None)
    support = (evidence, supply) if supply and fits else (evidence,)
    if fits and beat.periods >= TIMED_PERIODS and beat.depth >= 2 * CLEAR_SIDEBANDS:
        return Swell(beat.depth / 2, True, _AT_POLE_PASS, support)
    reason = "The shaft's harmonics rise and fall together, as they do with a cracked or broken bar."
    return Swell(0.0, whole, reason, support, LONGER_TEST)


def _bad_bars(point: Point) -> Candidate | None:
    """A weak swell raises no alarm of its own. It only names the cause of lines that are too high anyway."""
    swells = filter(None, (_by_beat(point), _by_sidebands(point)))
    if (swell := max(swells, key=lambda each: each.share, default=None)) is None:
        return None
    family, is_clear = _shaft_lines(point), swell.share >= CLEAR_SIDEBANDS
    size = WATCHED + size_of_lines(family) + (overall_size(point) if is_clear else Size())
    signs = {AT_POLE_PASS: is_clear, SEVERAL: swell.several, LONG_ROW: _row(point)}
    found = Candidate.of_lines(
        MotorFault.ROTOR_BAR,
        family,
        BAD_BARS,
        signs,
        size.measured(SWELL, swell.share if point.calibrated or is_motor(point.machine) else None),
        component="motor",
        reason=swell.reason,
    )
    # Bad bars raise the shaft's lines themselves.
    explains = Symptoms(motor_hz_of(point) * np.arange(1, 11))
    return replace(found, explains=explains, support=lambda: swell.support, test=swell.test)


def _lines(point: Point) -> Iterator[Line]:
    motor, mains_hz = point.machine.motor, point.machine.mains_hz
    if mains_hz:
        yield Line("mains", mains_hz)
    supply = supply_of(point)
    if point.machine.has_drive:
        yield from (Line("twice supply", hz, MotorFault.STATOR, 3) for hz in twice_supply_hz(point))
    elif supply_hz := mains_hz or (supply and supply.frequency.value):
        yield Line("twice mains", 2 * supply_hz, MotorFault.STATOR, 3, tolerance=0.001)
    if motor and motor.rotor_bars:
        sideband_hz = 2 * supply.frequency.value if supply else None
        yield Line("rotor bar pass", motor.rotor_bars * motor_hz_of(point), MotorFault.ROTOR_BAR, 2, sideband_hz)


def _trend(point: Point) -> dict[str, float]:
    found = _stator_lines(point) if is_motor(point.machine) else None
    return {"twice_supply": found[0].total} if found and not found[1] else {}


_STEADY = Need("the speed changed", lambda point: point.speed_source != SpeedSource.TRACKED)


def _may_be_electric(machine: Machine) -> bool:
    """Any machine but one that a turbine drives, unless that drives a generator."""
    units = {machine.kind, *(place_named(shaft.name).unit for shaft in machine.shafts)}
    return is_motor(machine) or MachineKind.TURBINE not in units or MachineKind.GENERATOR in units


STATOR = Detector(
    subject="the motor's stator",
    faults=(MotorFault.STATOR,),
    propose=_propose_stator,
    patterns=(UNEVEN_PULL,),
    applies=_may_be_electric,
    needs=(
        SPEED,
        _STEADY,
        LEVEL_OR_BASELINE,
        Need("the drive's output frequency does not show", lambda p: bool(twice_supply_hz(p))),
    ),
    lines=_lines,
    indicators={
        "twice_supply": Indicator("Velocity at twice the supply frequency", "mm/s", MotorFault.STATOR, floor=FAINT_MM_S)
    },
    trend=_trend,
)
ROTOR = Detector(
    subject="the rotor bars",
    faults=(MotorFault.ROTOR_BAR,),
    propose=lambda points: filter(None, map(_bad_bars, points)),
    patterns=(BAD_BARS,),
    applies=_may_be_electric,
    needs=(
        SPEED,
        _STEADY,
        Need("the slip is not known", lambda point: _knows_slip(point) or bool(_by_beat(point))),
        Need("too short to show pole pass", lambda point: _resolves_pole_pass(point) or bool(_by_beat(point))),
    ),
    measure=lambda point: filter(None, [supply_of(point)] if is_motor(point.machine) else []),
)
DETECTORS = (STATOR, ROTOR)
