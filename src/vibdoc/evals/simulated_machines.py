"""Whole verdicts on new simulated machines: each kind of fault, two faults together, and noise."""

from collections import Counter
from collections.abc import Collection

import numpy as np
from tqdm import tqdm

from vibdoc.core.labels import Condition
from vibdoc.diagnosis.diagnose import diagnose, examine_measurement
from vibdoc.diagnosis.verdict import Verdict
from vibdoc.diagnosis.weights import in_use, using
from vibdoc.evals.outcome import Outcome, rate
from vibdoc.models.folder import load_model
from vibdoc.simulation.machines import machine_for, random_case
from vibdoc.simulation.parts import coloured_noise
from vibdoc.simulation.signatures import SIGNATURES
from vibdoc.simulation.trains import random_bearing
from vibdoc.training.judge_examples import Form, in_form

NOISE_TRIALS = 200
TRIALS_OF_A_KIND = 20
UNSEEN_SEEDS = 10**6  # training takes its seeds from 0 up
# The simulator's faults pass their alert limit at a size of 0.2. A smaller one is rightly only watched.
ALARMING_SIZES = (0.3, 1.0)
LEAST_OF_A_KIND, LEAST_OF_PAIRS = 0.95, 0.85
# These show above the top of a route's spectrum or a wireless sensor's band, or between their lines.
NEED_A_WIDE_WAVEFORM = ("lubrication", "bearing_wear", "fluting", "cavitation", "gear_wear", "rotor_bar")
# A fault of each of two parts, so that they can be told apart at all.
PAIRS = (
    ("outer_race", "unbalance"),
    ("inner_race", "misalignment"),
    ("ball", "stator"),
    ("unbalance", "vane_pass"),
    ("gear_tooth_damage", "misalignment"),
    ("belt", "outer_race"),
    ("cavitation", "unbalance"),
    ("looseness", "inner_race"),
)


def noise_alarms(trials: int = NOISE_TRIALS) -> int:
    alarms = 0
    for seed in range(trials):
        rng = np.random.default_rng([UNSEEN_SEEDS, seed])
        rate_hz, bearing = float(rng.choice([5000, 12_000, 25_600])), random_bearing(rng)
        noise = coloured_noise(rng, int(rate_hz * rng.uniform(1, 5)), seed % 3)
        orders = (bearing.bpfo, bearing.bpfi, bearing.bsf, bearing.ftf) if seed % 4 else None
        alarms += diagnose(noise, rate_hz=rate_hz, rpm=rng.uniform(600, 3600), orders=orders).fault_label.is_alarm
    return alarms


def _is_right(verdict: Verdict, label: str) -> bool:
    return verdict.fault_label.is_clear if label == Condition.HEALTHY else verdict.fault_label == label


def _kind_row(label: str, count: int) -> tuple[dict[str, str], dict[Form, float]]:
    """The row of one kind of fault, and the share of it that was named with no baseline, by the forms that show it."""
    forms = [Form.WAVEFORM] if label in NEED_A_WIDE_WAVEFORM else list(Form)
    named, with_baseline, placed, others = Counter[Form](), 0, 0, Counter[str]()
    for seed in range(UNSEEN_SEEDS, UNSEEN_SEEDS + count):
        case = random_case(seed, label, size=np.random.default_rng(seed).uniform(*ALARMING_SIZES))
        verdicts = {
            form: examine_measurement(in_form(form, case.recording, case.machine), load_model()).verdict
            for form in forms
        }
        named.update(form for form, verdict in verdicts.items() if _is_right(verdict, label))
        with_baseline += _is_right(diagnose(case.recording, machine=case.machine, baseline=case.baseline), label)
        if _is_right(verdict := verdicts[Form.WAVEFORM], label):
            placed += bool(case.defect and verdict.point in case.defect.points)
        else:
            others[verdict.fault_label] += 1
    row = {
        "kind": label,
        "named": rate(named[Form.WAVEFORM], count),
        "and at the right point": "–" if label == Condition.HEALTHY else rate(placed, named[Form.WAVEFORM]),
        "else called": ", ".join(f"{other} {times}" for other, times in others.most_common(3)),
        "named with a baseline": rate(with_baseline, count),
    }
    row |= {f"as {form}": rate(named[form], count) if form in forms else "–" for form in list(Form)[1:]}
    return row, {form: named[form] / count for form in forms}


def _names_both(seed: int) -> bool:
    pair, rng = PAIRS[seed % len(PAIRS)], np.random.default_rng(seed)
    simulated = machine_for(pair, seed)
    recording = simulated.record([simulated.defect(label, rng.uniform(*ALARMING_SIZES)) for label in pair])
    return {each.fault_label for each in diagnose(recording, machine=simulated.machine).conclusions} >= set(pair)


def simulated_machines(count: int | None = None, without: Collection[str] = ()) -> Outcome:
    """What is shipped, on new simulated machines with their machine file. The targets are for no baseline."""
    outcome, rows, count = Outcome("diagnosis"), [], count or TRIALS_OF_A_KIND
    pairs, trials = 2 * count, min(NOISE_TRIALS, 10 * count)
    with using(in_use().without(without)):
        for label in tqdm([str(Condition.HEALTHY), *SIGNATURES], unit="kind", mininterval=5):
            row, shares = _kind_row(label, count)
            rows.append(row)
            for form, share in shares.items() if label != Condition.HEALTHY else ():
                outcome.thresholds[f"{label} is named in {LEAST_OF_A_KIND:.0%} of {form}"] = share >= LEAST_OF_A_KIND
        both = sum(map(_names_both, range(UNSEEN_SEEDS, UNSEEN_SEEDS + pairs)))
        outcome.thresholds[f"both of two faults are named in {LEAST_OF_PAIRS:.0%}"] = both >= LEAST_OF_PAIRS * pairs
        outcome.thresholds[f"no fault in {trials} trials of noise"] = noise_alarms(trials) == 0
    outcome.tables["Simulated machines that nothing was fitted on"] = rows
    outcome.notes.append(f"Both of two faults are named on {rate(both, pairs)} machines.")
    return outcome
