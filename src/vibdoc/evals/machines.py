"""Whole verdicts on real machines that nothing was fitted on, in every form of data."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from vibdoc import __version__
from vibdoc.core.labels import Condition
from vibdoc.detectors.bearing import LOCATED
from vibdoc.detectors.registry import label_named
from vibdoc.detectors.signs import NETWORKS
from vibdoc.diagnosis.panel import Networks
from vibdoc.diagnosis.sweep import merged, sweep
from vibdoc.diagnosis.weights import using
from vibdoc.evals.outcome import Outcome, rate
from vibdoc.evals.switches import EACH, changes_without_each
from vibdoc.recordings.measurement import Measurement
from vibdoc.training.folds import fitted_folds
from vibdoc.training.judge_examples import Form, forms_of, in_form, names_it
from vibdoc.training.real import Labelled, labelled_recordings
from vibdoc.training.scores import calibration_error

NOTHING_SEEN = (Condition.HEALTHY, Condition.NO_FAULT_SEEN, Condition.STOPPED)


@dataclass(frozen=True)
class Trial:
    """`watch` and `inconclusive` are neither right nor cleared."""

    machine: str
    file: str
    truth: str
    verdict: str
    confidence: float | None = None
    form: str = Form.WAVEFORM
    baseline: bool = False
    located: bool = True  # whether the bearing's geometry was given
    diagnosable: bool = True  # false where the manifest's `grade` says that established methods fail

    @property
    def sound(self) -> bool:
        return self.truth == Condition.HEALTHY

    @property
    def is_alarm(self) -> bool:
        return label_named(self.verdict).is_alarm

    @property
    def right(self) -> bool:
        return self.is_cleared if self.sound else names_it(self.verdict, self.truth, located=self.located)

    @property
    def is_cleared(self) -> bool:
        return self.verdict in NOTHING_SEEN


@dataclass(frozen=True)
class Share:
    """Of the sound or of the faulty recordings."""

    title: str
    of_sound: bool
    counts: Callable[[Trial], bool]
    is_ceiling: bool

    def tally(self, trials: Sequence[Trial]) -> tuple[int, int]:
        own = [trial for trial in trials if trial.sound == self.of_sound]
        return sum(map(self.counts, own)), len(own)

    def meets(self, trials: Sequence[Trial], bound: float) -> bool:
        hits, total = self.tally(trials)
        return hits <= bound * total if self.is_ceiling else hits >= bound * total


SHARES = (
    Share("named", False, lambda trial: trial.right, False),
    Share("faulty, with no fault seen", False, lambda trial: trial.is_cleared, True),
    Share("alarms on sound", True, lambda trial: trial.is_alarm, True),
    Share("sound, cleared", True, lambda trial: trial.right, False),
)
# For each of `SHARES`, by form and by whether there is a baseline.
TARGETS: dict[tuple[str, bool], tuple[float | None, ...]] = {
    (Form.WAVEFORM, False): (0.75, 0.1, 0.0, 0.8),
    (Form.WAVEFORM, True): (0.85, 0.02, 0.0, 0.9),
    (Form.SPECTRA, False): (0.9, None, 0.02, 0.85),
    (Form.WIRELESS, False): (0.7, None, 0.02, 0.8),
}


def _errors(trials: Sequence[Trial]) -> int:
    return sum(not trial.right for trial in trials)


def _row(trials: Sequence[Trial], *, interval: bool = False) -> dict[str, str]:
    shares = {share.title: rate(*share.tally(trials), interval=interval) for share in SHARES}
    wrong = sum(t.is_alarm and not (t.sound or t.right or t.verdict == Condition.ABNORMAL) for t in trials)
    return shares | {"wrong fault": str(wrong), "errors": str(_errors(trials))}


def _by_machine(trials: Sequence[Trial]) -> list[dict[str, str]]:
    groups: dict[str, list[Trial]] = {}
    for trial in sorted(trials, key=lambda t: (t.machine, not t.diagnosable)):
        groups.setdefault(trial.machine + ("" if trial.diagnosable else ", grades P and N"), []).append(trial)
    return [{"machine": name} | _row(own) for name, own in groups.items()]


def scored(trials: Sequence[Trial]) -> Outcome:
    outcome, rows = Outcome("diagnosis", details={"trials": list(map(asdict, trials))}), []
    for (form, baseline), bounds in TARGETS.items():
        own = [trial for trial in trials if (trial.form, trial.baseline) == (form, baseline)]
        title = f"{form}, with {'a' if baseline else 'no'} baseline"
        if not own:
            continue
        rows.append({"form": title} | _row(own, interval=True))
        outcome.tables[f"Each machine: {title}"] = _by_machine(own)
        for share, bound in zip(SHARES, bounds, strict=True):
            if bound is not None:
                wording = f"{title}: {share.title}, at {'most' if share.is_ceiling else 'least'} {bound:.0%}"
                outcome.thresholds[wording] = share.meets(own, bound)
    outcome.tables = {"Leaving one machine out": rows} | outcome.tables
    rated = [trial for trial in trials if trial.confidence and trial.form == Form.WAVEFORM]
    error = calibration_error(np.array([t.confidence for t in rated]), np.array([t.right for t in rated]))
    outcome.notes += [
        "An error is any verdict but the right one. Ranges are 95% Wilson intervals over recordings, several of which "
        "may share a part. These are development figures if the design has seen these machines.",
        "The other forms are of the sound recordings, and of the race and ball defects that the waveform names.",
        f"The confidences of the waveforms' verdicts have a calibration error of {error:.2f}.",
    ]
    return outcome


def _tried(trial: Trial, measurement: Measurement, networks: Networks | None) -> Trial:
    results = sorted(sweep(measurement, networks), key=lambda result: result.rank, reverse=True)
    finding = merged(result.findings for result in results)[0]
    return replace(trial, verdict=str(finding.label), confidence=finding.confidence)


def _trials(each: Labelled, networks: Networks | None) -> Iterator[Trial]:
    whole = each.measured()
    blank = Trial(each.machine, each.row.file, each.label, "", located=bool(whole.machine.bearings))
    blank = replace(blank, diagnosable=each.is_diagnosable)
    yield (plain := _tried(blank, whole, networks))
    if each.twin:
        yield _tried(replace(blank, baseline=True), each.measured(with_baseline=True), networks)
    if plain.sound or (plain.right and each.label in LOCATED[:3]):
        for form in forms_of(whole.recordings[0])[1:]:
            yield _tried(replace(blank, form=form), in_form(form, whole.recordings[0], whole.machine), networks)


def leave_one_machine_out(
    manifests: list[Path],
    out: Path,
    simulated: int | None = None,
    peer: Path | None = None,
    without: Collection[str] = (),
) -> Outcome:
    """The networks and the judge's weights are fitted without the machine under test. `without` is switched off."""
    peers = json.loads(peer.read_text(encoding="utf-8")) if peer else {}
    kept = out / f"folds-{__version__}"  # another release's are of other signs and inputs
    recordings, with_networks = labelled_recordings(manifests), NETWORKS.name not in without
    folds, trials = fitted_folds(manifests, kept, simulated, networks=with_networks), list[Trial]()
    for each in tqdm(recordings, "verdicts", mininterval=5):
        fold = folds[each.machine]
        with using(fold.weights.without(without)):
            trials += _trials(each, fold.networks if with_networks else None)
    outcome = scored(trials)
    if EACH in without:
        changes = changes_without_each(recordings, folds, simulated)
        outcome.tables["What changes without each sign and rule"] = changes
    outcome.notes.append(f"The folds are kept in {kept}. Remove what is to be fitted again.")
    plain = [trial for trial in trials if trial.form == Form.WAVEFORM and not trial.baseline]
    if theirs := [replace(t, verdict=peers[key]) for t in plain if (key := f"{t.machine}/{t.file}") in peers]:
        outcome.tables["The peer, with no baseline"] = _by_machine(theirs)
    return outcome
