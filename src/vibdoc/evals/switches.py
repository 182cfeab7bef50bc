"""What each sign and each special rule is worth: the verdicts that change without it."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from tqdm import tqdm

from vibdoc.core.errors import VibdocError
from vibdoc.core.labels import Condition, Label
from vibdoc.detectors.registry import PATTERNS
from vibdoc.diagnosis.blockwise import SPECIAL_RULES, examine_block
from vibdoc.diagnosis.contests import proposals
from vibdoc.diagnosis.profiles import first_block
from vibdoc.diagnosis.weights import Weights, using
from vibdoc.evals.simulated_machines import UNSEEN_SEEDS
from vibdoc.table.point import Point
from vibdoc.training.folds import Fold
from vibdoc.training.judge_examples import SIMULATED, Example, names_it, real_examples, simulated_examples
from vibdoc.training.real import Labelled

EACH = "each"
SIMULATED_MACHINES = 1000
SWITCHES = [*dict.fromkeys(sign.name for pattern in PATTERNS.values() for sign in pattern.weights), *SPECIAL_RULES]


def check_switches(names: Collection[str]) -> None:
    if unknown := [name for name in names if name not in (EACH, *SWITCHES)]:
        raise VibdocError(f"There is no sign or rule {unknown[0]!r}. Choose from: {EACH}, {', '.join(SWITCHES)}.")


def _merit(label: Label, truth: str) -> int:
    """2 for the right verdict, 1 for one that leaves it open, and 0 for a false alarm, a wrong name or a miss."""
    is_clear = label.is_clear or label == Condition.STOPPED
    if truth == Condition.HEALTHY:
        return 2 if is_clear else int(not label.is_alarm)
    if names_it(label, truth, located=False):
        return 2
    return int(label in (Condition.WATCH, Condition.INCONCLUSIVE, Condition.ABNORMAL))


def _leading_label(points: Sequence[Point], weights: Weights) -> Label:
    with using(weights):
        return max((own[0] for own in examine_block(points).values()), key=lambda finding: finding.rank).label


def _in_play(points: Sequence[Point], weights: Weights) -> set[str]:
    """The switches that could change a verdict there: the rules, and each sign that some candidate shows."""
    votes = (weights.votes(candidate) for candidate in proposals(points))
    return {sign.name for own in votes for sign, vote in own.items() if vote and sign.name in SWITCHES} | {
        *SPECIAL_RULES
    }


def _examples(recordings: Sequence[Labelled], simulated: int) -> Iterator[Example]:
    for each in tqdm(recordings, "switches, real", mininterval=5):
        yield from real_examples(each)
    for seed in tqdm(range(UNSEEN_SEEDS, UNSEEN_SEEDS + simulated), "switches, simulated", mininterval=5):
        yield from simulated_examples(seed)


def changes_without_each(
    recordings: Sequence[Labelled], folds: Mapping[str, Fold], simulated: int | None = None
) -> list[dict[str, str]]:
    """A row for each switch, over the first block of every recording in every form, and of new simulated machines."""
    worse, better = ({name: Counter[str]() for name in SWITCHES} for _ in range(2))
    fitted = {name: fold.weights for name, fold in folds.items()}
    for example in _examples(recordings, simulated or SIMULATED_MACHINES):
        if not (points := first_block(example.measurement)):
            continue
        weights = fitted[example.machine]
        merit = _merit(_leading_label(points, weights), example.truth)
        for name in _in_play(points, weights):
            change = _merit(_leading_label(points, weights.without([name])), example.truth) - merit
            if change:
                (better if change > 0 else worse)[name][example.machine] += 1
    return [_row(name, worse[name], better[name]) for name in sorted(SWITCHES, key=lambda name: -worse[name].total())]


def _row(name: str, worse: Counter[str], better: Counter[str]) -> dict[str, str]:
    return {
        "without": name,
        "real: worse": str(worse.total() - worse[SIMULATED]),
        "on machines": str(len(worse.keys() - {SIMULATED})),
        "real: better": str(better.total() - better[SIMULATED]),
        "simulated: worse": str(worse[SIMULATED]),
        "simulated: better": str(better[SIMULATED]),
    }
