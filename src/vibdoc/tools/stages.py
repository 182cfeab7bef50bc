"""The stage of a bearing's damage, by where it shows."""

from dataclasses import dataclass

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.detectors.interface import View
from vibdoc.tools.case import Case
from vibdoc.tools.interface import Limit, point_of
from vibdoc.tools.spectra import reading_at

_HARMONICS = 3  # in velocity, the first is often the weakest
_NO_STAGE = Limit("Stages are told only of a bearing defect with a steady rate, which is not the leading finding here.")


@dataclass(frozen=True)
class Stage(Evidence):
    kind = "stage"
    method = "whether the defect's first three harmonics stand out of the velocity spectrum"

    stage: int
    of: int = 4

    def sentences(self) -> Sentences:
        where = "in the velocity spectrum too" if self.stage > 2 else "in the envelope, and not yet in velocity"
        yield "stage", f"The defect's lines show {where}, which is commonly called stage {self.stage} of {self.of}."


def stage_of(case: Case) -> list[Evidence]:
    """The leading finding's stage, with its line in the envelope and in velocity."""
    finding, point = case.examination.findings[0], point_of(case)
    if not (finding.component.startswith("bearing") and finding.rate_hz and point.envelopes):
        return [_NO_STAGE]
    rates_hz = [harmonic * finding.rate_hz for harmonic in range(1, _HARMONICS + 1)]
    in_velocity = [reading_at(point, View.VELOCITY, hz, prefer=finding.label) for hz in rates_hz]
    shown = [each for each in in_velocity if each.peak.stands_out]
    in_envelope = reading_at(point, View.ENVELOPE, finding.rate_hz, prefer=finding.label)
    return [Stage(3 if shown else 2), in_envelope, (shown or in_velocity)[0]]
