"""The networks that took part in a verdict, and how each did in its tests."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.quantities import Quantity
from vibdoc.core.wording import listed, percent, quoted
from vibdoc.diagnosis.diagnose import Examination
from vibdoc.explain.standing import Performance, Reliability
from vibdoc.models.folder import Model


@dataclass(frozen=True)
class Assessment(Evidence):
    """A network's tests in two sentences, for the main report."""

    kind = "assessment"
    method = "test on held-out data and five metrics of DeepSHAP, at training"

    name: str
    accuracy: Quantity
    split: str
    scores: dict[str, Quantity]
    unmet: list[str]

    def sentences(self) -> Sentences:
        accuracy = percent(self.accuracy.value, 1)
        yield "assessment", f"The network {quoted(self.name)} has an accuracy of {accuracy} on {quoted(self.split)}."
        if self.scores:
            scores = listed([f"{name} {score}" for name, score in self.scores.items()])
            outcome = f"the criterion is missed in {listed(self.unmet)}" if self.unmet else "each meets its criterion"
            yield "assessment", f"Its SHAP explanations score {scores}; {outcome}."


@dataclass(frozen=True)
class Standing:
    performance: Performance
    reliability: Reliability

    @cached_property
    def assessment(self) -> Assessment:
        test, metrics = self.performance, {each.name.replace("_", " "): each for each in self.reliability.metrics}
        scores = {name: metric.score for name, metric in metrics.items()}
        unmet = [name for name, metric in metrics.items() if not metric.passed]
        return Assessment(test.name, test.accuracy, test.split, scores, unmet)


def models_of(examination: Examination) -> list[Model]:
    opinions = [*examination.opinions, *(each for result in examination.results for each in result.opinions)]
    # A model of one machine decides alone, though the shipped ones have looked at each sensor before it.
    deciding = opinions if examination.model.for_any_machine else examination.opinions
    return sorted({each.model.name: each.model for each in deciding}.values(), key=lambda model: model.name)


@lru_cache(maxsize=8)
def standing_of(model: Model) -> Standing:
    return Standing(Performance.of(model), Reliability.of(model))


def standings_of(examination: Examination) -> list[Standing]:
    return list(map(standing_of, models_of(examination)))
