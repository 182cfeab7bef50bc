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
    is_too_hot,
    warning_in,
)

# Probabilities of a danger, chosen on messages that the classifier had not seen. A message gets a stop from the first,
# and a caution from the second. Below the third, a hazard's wording gets only a caution.
DANGEROUS, DOUBTFUL, HARMLESS = 0.6, 0.2, 0.1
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
        # The classifier sees no number's value, and no word that was mended away, so it cannot overrule those.
        has_seen_it = calls_for_stop(warning_in(message.text)) and not is_too_hot(message.text)
        is_overruled = danger < HARMLESS and has_seen_it and classifier().encoder
        return Doubt() if is_overruled else by_wording
    if danger >= DANGEROUS:
        scores = classifier().scores(gravest)
        return Hazard(UNNAMED_SIGN) if scores["hazard"] >= scores["unsafe_work"] else UnsafeWork()
    return by_wording or (Doubt() if danger >= DOUBTFUL else None)
