"""A structure that rings at the running speed, from a 1× line on a hump in one direction."""

from collections.abc import Iterator, Sequence

import numpy as np

from vibdoc.core.labels import Fault
from vibdoc.detectors.interface import Candidate, Detector, Need
from vibdoc.detectors.needs import LEVEL_OR_BASELINE, SPEED
from vibdoc.detectors.rotor import rotors_at
from vibdoc.detectors.signs import DIRECTIONAL, FIRST_ORDER, Pattern, Sign
from vibdoc.table.harmonics import shafts_of
from vibdoc.table.point import Point

# A mode amplifies the random vibration around the line too. A wandering speed gives skirts, but in all directions.
HUMP = Sign("hump", "the line stands on a hump of the floor", 1.3, 3.5, "the floor beside it over that further off")
MEASURED_MODE = Sign("measured_mode", "a test has found a natural frequency near it", 0.8, 0.9, "lower over higher")
PATTERN = Pattern("resonance", -9, {FIRST_ORDER: 5, DIRECTIONAL: 8.5, HUMP: 6, MEASURED_MODE: 9})
# As shares of the line's frequency, and in bins at least: a short recording's line is wider.
BESIDE, FURTHER_OFF, LEAST_BINS = (0.02, 0.1), (0.25, 0.45), 3


class StructureFault(Fault):
    RESONANCE = (
        "resonance",
        "a resonance",
        "stiffen the support or change the speed",
        "Strike the stopped machine with a soft hammer, and see whether it rings near the running speed.",
        r"resonan",
    )


def _hump(point: Point, hz: float) -> float:
    """The floor beside a line, over the higher of its two sides further off."""
    centre, amplitude = hz / point.spectrum.step_hz, point.spectrum.amplitude
    start = max(BESIDE[0] * centre, LEAST_BINS)
    if start + 2 > FURTHER_OFF[0] * centre:
        return 0.0

    def sides(offsets: np.ndarray) -> np.ndarray:
        """Less the skirts of the line itself, under a Hann window."""
        bins = np.rint(centre + np.outer([-1, 1], offsets)).astype(np.intp)
        away = np.abs(bins - centre)
        skirts = amplitude[round(centre)] / (np.pi * away * (away**2 - 1))
        return np.asarray(np.median(amplitude.take(bins, mode="clip") - skirts, axis=1))

    beside = sides(np.arange(start, max(BESIDE[1] * centre, start + 2)))
    return float(beside.mean() / max(*sides(np.arange(*np.multiply(FURTHER_OFF, centre))), 1e-30))


def _propose(points: Sequence[Point]) -> Iterator[Candidate]:
    for rotor in rotors_at(points):
        if rotor.is_raised:
            shape = rotor.shape
            hump = _hump(shape.driven.point, shape.hz)
            near = max((min(hz / shape.hz, shape.hz / hz) for hz in points[0].machine.natural_hz), default=0.0)
            signs = {FIRST_ORDER: shape.first, DIRECTIONAL: shape.directional, HUMP: hump, MEASURED_MODE: near}
            reason = "The 1× line is high in one direction only, and the structure rings around it."
            if MEASURED_MODE.strength(near):
                reason = "The 1× line is high, and a test has found a natural frequency close to it."
            support = f"{shape.shaft.name} support" if len(shafts_of(points[0].machine)) > 1 else "support"
            yield from rotor.candidates(StructureFault.RESONANCE, PATTERN, signs, reason, component=support)


DETECTORS = (
    Detector(
        subject="a resonance at the running speed",
        faults=tuple(StructureFault),
        propose=_propose,
        patterns=(PATTERN,),
        can_exclude=False,  # only a bump test or a run-up can
        needs=(SPEED, LEVEL_OR_BASELINE, Need("no direction is given", lambda point: point.signal.sensor.is_radial)),
    ),
)
