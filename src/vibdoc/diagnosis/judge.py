"""The judge: from the candidates at the points of one machine to its findings. Nothing else chooses a fault."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from vibdoc.core.labels import Condition, Label, Severity
from vibdoc.detectors.interface import Candidate, Detector, View
from vibdoc.detectors.signs import LASTING, NETWORKS
from vibdoc.detectors.sizes import BORNE_OUT, WATCHED, Size
from vibdoc.diagnosis.contests import NAMED, SUSPECTED, Contest, contests, is_same_fault, probability_of, proposals
from vibdoc.diagnosis.decision import Decision
from vibdoc.diagnosis.finding import Finding
from vibdoc.diagnosis.grading import grade, is_alarming
from vibdoc.diagnosis.lasting import lasting_at, with_warming
from vibdoc.diagnosis.weights import Weights, in_use
from vibdoc.table.point import Point, share_a_housing

Beliefs = Callable[[Point], Mapping[Label, float]]  # the networks' probability of each fault at a point
# No label is surer than this, since no set of machines has tried it more often.
SUREST = 0.99
CLOSE = 5.0  # in log-odds: a runner-up that is this close, and likely on its own, is given as the suspect


def concluded(finding: Finding, size: Size, probability: float = 1.0) -> Finding:
    """A proposed finding with its label and grade: an alarm if it is both likely and large, and else a `watch`."""
    if probability >= NAMED and is_alarming(size):
        finding, size = with_warming(finding, size)
        graded = grade(size)
        return replace(
            finding, severity=graded.severity, must_stop=graded.must_stop, basis=graded.basis, excess=size.excess
        )
    suspect = finding.suspect if finding.label == Condition.ABNORMAL else finding.label
    return replace(
        finding, label=Condition.WATCH, severity=Severity.MINOR, suspect=suspect, confidence=None, excess=size.excess
    )


def judge(points: Sequence[Point], beliefs: Beliefs | None = None) -> list[Finding]:
    """Each fault that is named or suspected, at its source, with an echo at each other point that hears it."""
    weights = in_use()
    proposed = {_with_history(each): detector for each, detector in proposals(points).items()}
    proposed = _with_networks(proposed, weights, beliefs)
    found: list[Finding] = []
    for contest in contests(points, proposed, weights):
        if probability_of(contest.score) < SUSPECTED:
            break
        finding = _finding(contest, weights)
        if graver := next((each for each in found if _is_by_product(finding, each)), None):
            finding = replace(graver, signal=finding.signal, severity=finding.severity, must_stop=False, is_echo=True)
        found += [finding, *_echoes(finding, contest)]
    return found


def _is_by_product(finding: Finding, graver: Finding) -> bool:
    """A severe fault lifts every line and band a little. Impacts at a part's own rate are never its doing."""
    return (finding.severity, graver.severity) == (Severity.MINOR, Severity.SEVERE) and finding.rate_hz is None


def _with_history(candidate: Candidate) -> Candidate:
    """A rise of its own indicator that has lasted is one more sign of it, and one more measure of its size."""
    own = (each for each in lasting_at(candidate.point) if each.indicator.fault == candidate.fault)
    if (lasting := next((each for each in own if each.rise.is_significant), None)) is None:
        return candidate
    return replace(
        candidate,
        signs={**candidate.signs, LASTING: True},
        size=candidate.size + replace(lasting.size, excess=0.0),
        support=lambda: [*candidate.support(), lasting.evidence],
    )


def _with_networks(
    proposed: dict[Candidate, Detector], weights: Weights, beliefs: Beliefs | None
) -> dict[Candidate, Detector]:
    """They are asked only in doubt, and not beside a clear alarm, whose echo all else may be."""
    chances = {each: probability_of(weights.score(each)) for each in proposed}
    is_clear = any(chance >= NAMED and is_alarming(each.size) for each, chance in chances.items())
    if beliefs is None or NETWORKS.name in weights.switched_off or is_clear:
        return proposed

    def heard(candidate: Candidate) -> Candidate:
        if NETWORKS not in candidate.pattern.weights or chances[candidate] < SUSPECTED:
            return candidate
        belief = beliefs(candidate.point).get(candidate.fault, 0.0)
        size = candidate.size.measured(BORNE_OUT, belief if _has_no_sure_limit(candidate) else None)
        return replace(candidate, signs={**candidate.signs, NETWORKS: belief}, size=size)

    return {heard(candidate): detector for candidate, detector in proposed.items()}


def _has_no_sure_limit(candidate: Candidate) -> bool:
    """Whether its level is held only against a rule of thumb or an assumed limit, and no baseline."""
    point = candidate.point
    return point.calibrated and point.baseline is None and (candidate.view != View.VELOCITY or point.limits.assumed)


def _size_of(candidates: Iterable[Candidate], contest: Contest) -> Size:
    """A fault answers for the size of all that it explains, as far as that is likely itself."""
    likely = [each for each in candidates if each is contest.winner or probability_of(contest.claimed[each]) >= NAMED]
    return sum((each.size for each in likely), Size())


def _on_the_housing(point: Point, contest: Contest) -> list[Candidate]:
    return [each for each in contest.claimed if share_a_housing(each.point, point)]


def _finding(contest: Contest, weights: Weights) -> Finding:
    winner, runner_up = contest.winner, next(iter(contest.beaten), None)
    least = max(contest.score - CLOSE, 0)
    fits_too = runner_up.fault if runner_up and contest.beaten[runner_up] > least else None
    finding = Finding(
        winner.fault,
        Severity.NONE,
        winner.reason,
        signal=winner.point.signal,
        confidence=min(contest.confidence, SUREST),
        next_step=winner.test or (runner_up.test if runner_up and fits_too else "") or winner.fault.test,
        support=(*winner.support(), Decision.between(winner, runner_up, weights)),
        component=winner.component,
        suspect=fits_too or winner.alike,
        view=winner.view,
        rate_hz=next(iter(winner.rests_on.rates_hz), None),
    )
    elsewhere = [each for each in contest.claimed if is_same_fault(each, winner)]
    size = _size_of([*_on_the_housing(winner.point, contest), *elsewhere], contest)
    return concluded(finding, size, contest.probability)


def _echoes(finding: Finding, contest: Contest) -> Iterator[Finding]:
    """The finding as each other point hears it, and no graver than at its source."""
    heard = [each for each, score in contest.claimed.items() if probability_of(score) >= SUSPECTED]
    heard.sort(key=lambda each: each.fault == contest.winner.fault)
    for signal, candidate in {each.point.signal: each for each in heard}.items():
        if signal is not finding.signal:
            echo = replace(finding, signal=signal, support=tuple(candidate.support()), is_echo=True)
            if finding.is_alarm:
                echo = concluded(echo, _size_of(_on_the_housing(candidate.point, contest), contest) or WATCHED)
            capped = replace(echo, severity=finding.severity, must_stop=finding.must_stop, basis=finding.basis)
            yield min(echo, capped, key=lambda each: each.rank)
