"""What a bearing's findings rest on."""

from dataclasses import dataclass

import numpy as np

from vibdoc.core.evidence import Evidence, Sentences, parameter
from vibdoc.core.quantities import Quantity, hertz, ratio
from vibdoc.core.wording import listed, quoted
from vibdoc.detectors.bearing import BearingFault
from vibdoc.dsp.combs import Comb, sideband_depths
from vibdoc.machine.bearings import FREQUENCY_NAMES, UNNAMED
from vibdoc.table.analysis import Analysis
from vibdoc.table.point import Point
from vibdoc.table.thresholds import CLEAR, FAINT


@dataclass(frozen=True)
class FaultFrequencies(Evidence):
    kind = "frequencies"
    method = "bearing kinematics"

    bearing: str
    lines: dict[str, Quantity]
    estimated: bool
    source: str = parameter()

    def sentences(self) -> Sentences:
        each = listed([f"{name} is {hz}" for name, hz in self.lines.items()])
        basis = f"from the {self.bearing}" if self.bearing in UNNAMED else f"for the bearing {quoted(self.bearing)}"
        yield "frequencies", f"As calculated {basis}, {each}."
        if self.estimated:
            yield "frequencies", "The bearing's geometry is an estimate from its size, so its frequencies are too."


@dataclass(frozen=True, kw_only=True)
class EnvelopeComb(Evidence):
    kind = "comb"
    method = "harmonics in the squared envelope spectrum of the best band"

    family: BearingFault
    frequency: Quantity
    order: Quantity
    harmonics: Quantity
    harmonic_depths: tuple[Quantity, ...]
    modulation_depth: Quantity
    band: tuple[Quantity, ...]
    sideband_spacing: Quantity | None

    def sentences(self) -> Sentences:
        name, count = FREQUENCY_NAMES.get(self.family, "the impact rate"), self.harmonics.value
        if count and self.modulation_depth.value >= FAINT:
            where = f"at {self.frequency}, which is {self.order} shaft speed"
            yield (
                "comb",
                f"The envelope spectrum has {count} harmonic{'s' if count > 1 else ''} of {name}, measured {where}.",
            )
        if self.modulation_depth.value:
            yield "comb", f"The mean modulation depth at the harmonics of {name} is {self.modulation_depth}."
        elif self.family != BearingFault.UNLOCATED:
            yield "comb", f"No family of {name} stands out of the envelope spectrum."
        if self.sideband_spacing and self.modulation_depth.value >= CLEAR:
            yield "comb", f"Sidebands surround {name} at a spacing of {self.sideband_spacing}."


@dataclass(frozen=True)
class ImpactLevel(Evidence):
    kind = "impacts"
    method = "the level of the ringing, and the comb's depth in the baseline"

    envelope_kurtosis: Quantity | None
    high_frequency_level: Quantity | None
    baseline_depth: Quantity | None

    @classmethod
    def of(cls, point: Point, baseline_depth: float | None) -> "ImpactLevel":
        return cls(
            Quantity(point.analysis.envelopes.impulsiveness) if point.has_waveform else None,
            Quantity(point.high_frequency_g, "g", "RMS") if point.calibrated and point.high_frequency_g else None,
            None if baseline_depth is None else ratio(baseline_depth),
        )

    def sentences(self) -> Sentences:
        if self.high_frequency_level:
            yield "weighing", f"The high-frequency acceleration is {self.high_frequency_level}."
        if self.baseline_depth:
            yield "weighing", f"In the baseline the modulation depth at that rate was {self.baseline_depth}."


@dataclass(frozen=True)
class LockedImpacts(Evidence):
    kind = "locked"
    method = "a comb in the squared envelope spectrum on a multiple of the shaft's speed, the mains or a known line"

    frequency: Quantity
    order: Quantity
    modulation_depth: Quantity

    def sentences(self) -> Sentences:
        where = f"at {self.frequency}, which is {self.order} shaft speed"
        depth = f"with a mean modulation depth of {self.modulation_depth}"
        yield "locked", f"Something swells or strikes without slip {where}, {depth}."


def sideband_hz(analysis: Analysis, family: str) -> float:
    return analysis.speed.shaft_hz * (analysis.bearing.ftf if analysis.bearing and family == BearingFault.BALL else 1)


def _has_sidebands(analysis: Analysis, comb: Comb, spacing_hz: float) -> bool:
    sidebands = sideband_depths(analysis.envelopes.spectra, comb, spacing_hz)
    return bool(min(sidebands[:2].max(), sidebands[2:].max()) > 0.15 * comb.depths[0])


def comb_evidence(point: Point, comb: Comb) -> EnvelopeComb:
    analysis, spacing_hz = point.analysis, sideband_hz(point.analysis, comb.label)
    modulated = (
        comb.label != BearingFault.CAGE and comb.strength >= FAINT and _has_sidebands(analysis, comb, spacing_hz)
    )
    return EnvelopeComb(
        family=BearingFault(comb.label),
        frequency=hertz(comb.hz),
        order=Quantity(comb.hz / analysis.speed.shaft_hz, "×"),
        harmonics=Quantity(int(np.count_nonzero(comb.depths))),
        harmonic_depths=tuple(map(ratio, comb.depths)),
        modulation_depth=ratio(comb.strength),
        band=tuple(hertz(round(hz)) for hz in analysis.envelopes.bands_hz[comb.band] if not point.is_envelope),
        sideband_spacing=hertz(spacing_hz) if modulated else None,
    )


def locked_evidence(point: Point, comb: Comb) -> LockedImpacts:
    return LockedImpacts(hertz(comb.hz), Quantity(comb.hz / point.own_shaft_hz, "×"), ratio(comb.strength))


def fault_frequencies(point: Point) -> list[FaultFrequencies]:
    """Of the bearing that was analysed, if one is known."""
    bearing, shaft_hz = point.analysis.bearing, point.analysis.speed.shaft_hz
    if bearing is None:
        return []
    lines = {FREQUENCY_NAMES[name]: hertz(order * shaft_hz) for name, order in bearing.impact_orders.items()}
    return [FaultFrequencies(bearing.name, lines, bearing.estimated, bearing.source)]
