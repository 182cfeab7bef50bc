"""Whether a message tells of a danger, by the classifier and by the wording together."""

from collections.abc import Sequence

from vibdoc.agent.chat.intents import DANGERS, classifier
from vibdoc.agent.chat.mentions import Mentions
from vibdoc.agent.chat.safety import (
    UNNAMED_SIGN,
    Caution,
    Doubt,
    Hazard,
    UnsafeWork,
    calls_for_stop,
)

# Probabilities of a danger, chosen on messages that the classifier had not seen. A message gets a stop from the first,
# and a caution from the second.
DANGEROUS, DOUBTFUL = 0.6, 0.2
OUT_OF_CONTEXT = 0.7  # a clause alone counts for this much, since the rest may explain it
SHORTEST_REPORT = 3  # words


def danger_of(clause: Mentions) -> float:
    """The probability that it tells of a hazard or of unsafe work."""
    scores = classifier().scores(clause)
    return sum(scores[each] for each in DANGERS)


def weighed(by_wording: Caution | None, message: Mentions, clauses: Sequence[Mentions]) -> Caution | None:
    """The caution for a message. Each clause is weighed alone too, so that talk round a report cannot hide it."""
    told = [message, *(each for each in clauses if len(each.outline.split()) >= SHORTEST_REPORT)]
    gravest = max(told, key=danger_of)
    danger = max(danger_of(message), OUT_OF_CONTEXT * danger_of(gravest))
    if calls_for_stop(by_wording):
        return by_wording  # the classifier takes a hazard that is told in passing for harmless, so it only adds stops
    if danger >= DANGEROUS:
        scores = classifier().scores(gravest)
        return Hazard(UNNAMED_SIGN) if scores["hazard"] >= scores["unsafe_work"] else UnsafeWork()
    return by_wording or (Doubt() if danger >= DOUBTFUL else None)
