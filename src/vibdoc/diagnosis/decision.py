"""Why a finding is this fault and no other, and whether a network had a say in it."""

from dataclasses import dataclass
from typing import Self

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.labels import Label
from vibdoc.detectors.interface import Candidate
from vibdoc.detectors.signs import NETWORKS
from vibdoc.diagnosis.weights import Weights


@dataclass(frozen=True)
class Decision(Evidence):
    kind = "decision"
    method = "the weighted signs of each fault that would explain it"

    fault: Label
    runner_up: Label | None
    decided_by: str | None  # the sign that parts the two most, as a clause
    networks_counted: bool
    votes_in_log_odds: dict[str, float]

    @classmethod
    def between(cls, winner: Candidate, runner_up: Candidate | None, weights: Weights) -> Self:
        votes, against = weights.votes(winner), weights.votes(runner_up) if runner_up else {}
        leads = {sign: votes.get(sign, 0) - against.get(sign, 0) for sign in (*votes, *against)}
        deciding = max((sign for sign in leads if leads[sign] > 0), key=leads.__getitem__, default=None)
        return cls(
            winner.fault,
            runner_up.fault if runner_up else None,
            deciding.says if deciding and runner_up else None,
            bool(votes.get(NETWORKS)),
            {sign.name: round(vote, 2) for sign, vote in votes.items() if vote},
        )

    def sentences(self) -> Sentences:
        if self.runner_up is None:
            yield "why", "No other fault's pattern shows, so there is no runner-up."
        elif self.decided_by:
            yield "why", f"The runner-up, {self.runner_up.phrase}, is less likely because {self.decided_by}."
        else:
            yield "why", f"The runner-up is {self.runner_up.phrase}, and no single sign parts the two."
        yield "networks", f"{'The networks' if self.networks_counted else 'No network'} counted towards this finding."
