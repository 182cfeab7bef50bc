"""A lesson from a type's known rounds. Each label earns its vote on machines or rounds that were left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from vibdoc.core.labels import Label
from vibdoc.models.card import RELIABILITY_THRESHOLDS
from vibdoc.plant.findings.subjects import is_bearing_damage
from vibdoc.plant.learning.change import Changes
from vibdoc.plant.learning.history import Known
from vibdoc.plant.learning.lesson import LEAST_LIKENESS, Example, Lesson, Vote
from vibdoc.plant.learning.reasons import reliability
from vibdoc.plant.learning.visits import Levels

FAIR_TRIAL = 3  # missed cases: with fewer, one that is left out has too few others to be named by
SOUND_ROUNDS_PER_ALARM = 500  # the shipped judge is held to the same


class Ruling(StrEnum):
    """Whether a label has a vote, and why."""

    WINS = "votes: it wins"
    NEARLY = "votes: it finds damaged bearings that the shipped judge missed, if not always the part"
    UNTRIED = "votes: it harmed no other round, but too few cases have tried it"
    NEEDLESS = "no vote: the shipped judge has them right"
    FAINT = "no vote: its rounds do not differ from a baseline"
    HARMS = "no vote: it would raise a false alarm or hide a fault"
    LOSES = "no vote: it does not win"

    @classmethod
    def _missing_(cls, value: object) -> "Ruling | None":
        """A stored proof has the wording of its day."""
        return next((each for each in cls if each[:20] == str(value)[:20]), None)

    @property
    def votes(self) -> bool:
        return self in (Ruling.WINS, Ruling.NEARLY, Ruling.UNTRIED)


@dataclass(frozen=True)
class Score:
    """Of one label. Of its cases' `rounds`, the `shipped` judge has so many right, and so many with the `learnt` vote.

    `wrong` counts the rounds of other cases that it claimed, and `harms` the alarms that it raised in the sound
    history or the faults that it quieted.
    """

    label: Label
    cases: int
    rounds: int
    shipped: int
    learnt: int
    wrong: int
    harms: int
    ruling: Ruling

    @property
    def row(self) -> dict[str, object]:
        """As people read it, by its columns' headings."""
        return {
            "found": self.label.heading if self.label.is_alarm else "Dismissed",
            "cases": self.cases,
            "rounds": self.rounds,
            "right without learning": self.shipped,
            "right with it": "not tried" if self.ruling == Ruling.UNTRIED else self.learnt,
            "others taken for it": self.wrong + self.harms,
            "ruling": str(self.ruling),
        }


@dataclass(frozen=True)
class Doubt:
    """A call that was outvoted: the round of `asset` on `day` was `told` as one fault, and is `like` another."""

    asset: str
    day: str
    told: Label
    like: Label

    @property
    def sentence(self) -> str:
        said = f"Check the call on {self.asset}'s round of {self.day}: it says {self.told.phrase}"
        return f"{said}, but the round is far more like the cases of {self.like.phrase}, and counts as one of those."


@dataclass(frozen=True)
class Proof:
    """Of the machines of one type, or of one that has none. `left_out` is "machines" or "rounds"."""

    name: str
    machines: int
    sound_rounds: int
    left_out: str
    scores: tuple[Score, ...]
    reliability: dict[str, float] = field(default_factory=dict)  # of its explanations, where there were cases enough
    doubts: tuple[Doubt, ...] = ()

    @property
    def notes(self) -> list[str]:
        """What is said below its table."""
        return [*(each.sentence for each in self.doubts), self.on_reliability]

    @property
    def on_reliability(self) -> str:
        if not self.reliability:
            return "There are too few like cases to measure how reliable its explanations are."
        said = [
            f"{name.replace('_', ' ')} {score:.2f}{'' if score > least else f' (not above {least:g})'}"
            for name, least in RELIABILITY_THRESHOLDS.items()
            if (score := self.reliability.get(name)) is not None
        ]
        return f"The explanations of its votes score: {', '.join(said)}."

    @property
    def summary(self) -> str:
        counts = f"machines: {self.machines}, sound rounds: {self.sound_rounds}"
        return f"Tried by leaving out whole {self.left_out} ({counts})."


def proved(name: str, known: Sequence[Known], usual: Sequence[tuple[int, Levels]]) -> tuple[Lesson, Proof]:
    """Whole machines are left out where several have cases, and else each case with its rounds."""
    cases = [each for each in known if each.event]
    by_machine = len({each.visit.asset for each in cases}) > 1
    examples = [_example(each, -number, by_machine=by_machine) for number, each in enumerate(known, start=1)]
    doubts = _doubts(known, examples)
    examples = [
        replace(each, label=doubts[each.event].like, outvoted=True) if each.event in doubts else each
        for each in examples
    ]
    # An outvoted case has its label from the others, so it cannot try them.
    pairs = [(each, example) for each, example in zip(known, examples, strict=True) if not example.outvoted]
    labels = sorted({each.label for each, _ in pairs if each.event})
    trial = Lesson(_worth_keeping(known, examples), usual, frozenset(labels))
    trials = [(each, example, trial.vote(each.visit, without=example.group)) for each, example in pairs]
    scores = tuple(_score(label, trials) for label in labels)
    machines, left_out = len({each.visit.asset for each in known}), "machines" if by_machine else "rounds"
    called = [(each.visit, example) for each, example in pairs if each.called == each.visit.time]
    sound = [each.visit.change for each in known if not each.event and each.visit.change.points]
    explained = reliability(trial, called, sound)
    proof = Proof(name, machines, len(known) - len(cases), left_out, scores, explained, tuple(doubts.values()))
    return replace(trial, voting=frozenset(str(each.label) for each in scores if each.ruling.votes)), proof


def _example(known: Known, alone: int, *, by_machine: bool) -> Example:
    visit, event = known.visit, known.event.id if known.event else 0
    group, last = visit.asset if by_machine else event or alone, max(visit.time, known.called or visit.time)
    return Example(visit.change, known.label, visit.asset, visit.time, last, group, event, known.mistaken)


def _doubts(known: Sequence[Known], examples: Sequence[Example]) -> dict[int, Doubt]:
    """The confirmed faults that other cases outvote, by their events. A case that is in doubt outvotes no other."""
    as_told, doubts, against = Lesson(_worth_keeping(known, examples), (), frozenset()), {}, {}
    for each, example in zip(known, examples, strict=True):
        is_a_call = each.called == each.visit.time and each.label.is_alarm and each.visit.is_notable
        if each.event and is_a_call and (claim := as_told.outvoting(each.visit, example)):
            doubts[example.event] = Doubt(each.event.asset, f"{each.visit.time:%Y-%m-%d}", each.label, claim.label)
            against[example.event] = {as_told.examples[place].event for place in claim.places}
    return {event: doubt for event, doubt in doubts.items() if against[event].isdisjoint(doubts)}


def _worth_keeping(known: Sequence[Known], examples: Sequence[Example]) -> list[Example]:
    """The cases, and the sound rounds that could be taken for one."""
    notable = [example for each, example in zip(known, examples, strict=True) if each.visit.is_notable]
    if not (cases := [each for each in notable if each.event]):
        return []
    changes = Changes([each.change for each in cases])
    return [each for each in notable if each.event or changes.likeness(each.change).max() >= LEAST_LIKENESS / 2]


def _is_an_unseen_bearing(known: Known) -> bool:
    return is_bearing_damage(known.label) and not any(map(is_bearing_damage, known.visit.alarms))


def _score(label: Label, trials: Sequence[tuple[Known, Example, Vote | None]]) -> Score:
    own = [(known, example) for known, example, _ in trials if known.event and known.label == label]
    claimed = [known for known, _, vote in trials if vote and vote.label == label]
    gained = sum(each.label == label and each.is_missed for each in claimed)
    others = [each for each in claimed if each.label != label]
    harms = sum(not (each.event and label.is_alarm) for each in others)
    wrong, missed = len(others) - harms, [known for known, _ in own if known.is_missed]
    spoilt = sum(not each.is_missed for each in others)
    allowed = sum(not known.event for known, *_ in trials) // SOUND_ROUNDS_PER_ALARM if label.is_alarm else 0
    if not missed:
        ruling = Ruling.NEEDLESS
    elif not any(known.visit.is_notable for known, _ in own):
        ruling = Ruling.FAINT
    elif harms > allowed:
        ruling = Ruling.HARMS
    elif gained > spoilt:
        ruling = Ruling.WINS
    elif is_bearing_damage(label) and sum(map(_is_an_unseen_bearing, others)) > spoilt:
        ruling = Ruling.NEARLY
    else:
        tries = len({example.group for known, example in own if known.is_missed and known.visit.is_notable})
        ruling = Ruling.UNTRIED if tries < FAIR_TRIAL and not spoilt else Ruling.LOSES
    cases, shipped = len({example.event for _, example in own}), len(own) - len(missed)
    return Score(label, cases, len(own), shipped, shipped + gained, wrong, harms, ruling)
