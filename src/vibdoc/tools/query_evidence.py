"""The rows and counts that a query of a plant gives, as evidence."""

from dataclasses import dataclass

from vibdoc.core.evidence import Evidence, Sentences, Statement, StoredEvidence
from vibdoc.core.labels import Label, Severity
from vibdoc.core.quantities import Quantity, ratio
from vibdoc.core.wording import listed, percent, quoted
from vibdoc.detectors.registry import INDICATORS
from vibdoc.plant.field_tests import KeptTest
from vibdoc.plant.records import PlantFinding, Repair, Step
from vibdoc.tools.plant_evidence import day_or_nothing, graded


@dataclass(frozen=True)
class Tally(Evidence):
    """`wanted` says what was counted."""

    kind = "tally"
    method = "a count of the plant's records"

    wanted: str
    matching: int
    shown: int

    def sentences(self) -> Sentences:
        yield "count", f"{self.wanted[0].upper()}{self.wanted[1:]}: {self.matching or 'none'}."
        if self.matching > self.shown:
            yield "count", f"Only the first {self.shown} are listed."


@dataclass(frozen=True)
class FindingRow(Evidence):
    kind = "plant_finding"
    method = "the plant's findings"

    asset: str
    fault_label: Label
    severity: Severity
    point: str
    since: str
    stage: str
    closed: str
    confidence: Quantity | None

    @classmethod
    def of(cls, finding: PlantFinding) -> "FindingRow":
        since, closed = day_or_nothing(finding.since), day_or_nothing(finding.closed)
        sure = ratio(finding.confidence) if finding.confidence else None
        return cls(finding.asset, finding.label, finding.severity, finding.point, since, finding.stage, closed, sure)

    def sentences(self) -> Sentences:
        found = graded(self.fault_label, self.severity) + (f" at {quoted(self.point)}" if self.point else "")
        if self.closed:
            yield "finding", f"{quoted(self.asset)} had {found} from {self.since}; {self.stage} on {self.closed}."
        else:
            yield "finding", f"{quoted(self.asset)} has had {found} since {self.since}; it is {self.stage}."
        if self.confidence:
            yield "confidence", f"The confidence on {quoted(self.asset)} is {percent(self.confidence.value)}."


@dataclass(frozen=True)
class Record(Evidence):
    kind = "record"
    method = "a machine's findings, and the days for which each was open"

    asset: str
    findings: int
    days: int

    def sentences(self) -> Sentences:
        findings = f"{self.findings} finding{'s' * (self.findings != 1)}"
        yield "record", f"{quoted(self.asset)} had {findings}, open for {self.days} days in all."


@dataclass(frozen=True)
class StepRow(Evidence):
    kind = "finding_step"
    method = "a finding's history"

    asset: str
    day: str
    fault_label: Label
    severity: Severity
    text: str

    @classmethod
    def of(cls, finding: PlantFinding, step: Step) -> "StepRow":
        return cls(finding.asset, day_or_nothing(step.time), step.label, step.severity, step.text)

    def sentences(self) -> Sentences:
        found = graded(self.fault_label, self.severity)
        yield "history", f"{quoted(self.asset)}, {found}, on {self.day}: {self.text.rstrip('.')}."


@dataclass(frozen=True)
class Needed(Evidence):
    kind = "needed_part"
    method = "the parts of the open work orders"

    part: str
    count: int
    assets: tuple[str, ...]

    def sentences(self) -> Sentences:
        yield "parts", f"{self.count} of {quoted(self.part)}, for {listed(list(map(quoted, self.assets)))}."


@dataclass(frozen=True)
class RepairResult(Evidence):
    """`levels` holds each overall level before and after it."""

    kind = "repair"
    method = "the readings before and after a repair"

    asset: str
    day: str
    mended: Label
    passed: bool | None
    levels: dict[str, tuple[Quantity, Quantity]]

    @classmethod
    def of(cls, finding: PlantFinding, repair: Repair) -> "RepairResult":
        levels = {
            name: (Quantity(level, INDICATORS[name].unit), Quantity(repair.after[name], INDICATORS[name].unit))
            for name, level in repair.before.items()
            if name in repair.after
        }
        return cls(finding.asset, day_or_nothing(repair.time), finding.label, repair.passed, levels)

    def sentences(self) -> Sentences:
        result = {True: "passed its check", False: "failed its check", None: "awaits a reading"}[self.passed]
        moves = [f"the {name} went from {before} to {after}" for name, (before, after) in self.levels.items()]
        repair = f"The repair of {self.mended.phrase} on {quoted(self.asset)}, on {self.day}"
        yield "repair", f"{repair}, {result}{': ' * bool(moves)}{listed(moves)}."


@dataclass(frozen=True)
class KeptTestRow(Evidence):
    kind = "kept_test"
    method = "a field test that the plant keeps, as it was worded then"

    asset: str
    day: str
    title: str
    summary: str

    def sentences(self) -> Sentences:
        summary = f": {quoted(self.summary)}" if self.summary else ""
        yield "test", f"On {self.day}, {quoted(self.asset)} had the test {quoted(self.title)}{summary}."


def quoted_test(test: KeptTest, *, in_full: bool) -> list[Statement]:
    """Its day and summary; or its day and all that it said, each sentence with the evidence that was kept for it."""
    result = test.result
    summary = "" if in_full else result["summary"]
    head = KeptTestRow(test.asset, day_or_nothing(test.time), result.get("title", test.test), summary).statements()
    claims = [(claim["text"], result["evidence"][claim["evidence"][0]]) for claim in result["claims"] if in_full]
    return head + [Statement("test", text, StoredEvidence(stored, [("test", text)])) for text, stored in claims]
