"""Why a finding is this fault and no other, and whether a network had a say in it."""

from dataclasses import dataclass
from typing import Self

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.labels import Label
from vibdoc.detectors.signs import NETWORKS
from vibdoc.diagnosis.judge import Weighing


@dataclass(frozen=True)
class Decision(Evidence):
    """The judge's `Weighing` less its probability, which a finding's confidence has already taken in."""

    kind = "decision"
    method = Weighing.method

    fault: Label
    runner_up: Label | None
    decided_by: str | None
    networks_counted: bool
    votes_in_log_odds: dict[str, float]

    @classmethod
    def of(cls, weighing: Weighing) -> Self:
        votes = weighing.votes
        return cls(weighing.fault, weighing.runner_up, weighing.decided_by, NETWORKS.name in votes, votes)

    def sentences(self) -> Sentences:
        if self.runner_up is None:
            yield "why", "No other fault's pattern shows, so there is no runner-up."
        elif self.decided_by:
            yield "why", f"The runner-up, {self.runner_up.phrase}, is less likely because {self.decided_by}."
        else:
            yield "why", f"The runner-up is {self.runner_up.phrase}, and no single sign parts the two."
        yield "networks", f"{'The networks' if self.networks_counted else 'No network'} counted towards this finding."


def as_told(support: Evidence) -> Evidence:
    """What a finding rests on, as a page tells it."""
    return Decision.of(support) if isinstance(support, Weighing) else support
