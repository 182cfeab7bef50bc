import numpy as np
import pytest
import torch

import vibdoc
from vibdoc.core.errors import VibdocError
from vibdoc.evals import explanation
from vibdoc.evals.baselines import GRAPH_BASELINES, WAVEFORM_BASELINES
from vibdoc.evals.machines import Trial, scored
from vibdoc.evals.switches import SWITCHES, check_switches
from vibdoc.recordings.manifest import read_manifest, write_manifest
from vibdoc.simulation.machines import random_case
from vibdoc.simulation.saving import save_gearbox_set
from vibdoc.simulation.trains import Layout
from vibdoc.training import any_machine, folds, real_sightings
from vibdoc.training.curricula import CURRICULA
from vibdoc.training.judge_examples import Form
from vibdoc.training.real import labelled_recordings


def test_explanations_find_the_planted_point(run_suite, monkeypatch):
    monkeypatch.setattr(explanation, "CASES", 10)
    log = run_suite("explanation")
    assert log["passed"] and len(log["thresholds"]) == 11


def test_the_comparison_of_networks(run_suite, tmp_path):
    rows = [row.cells | {"part": row.cells["label"]} for row in read_manifest(save_gearbox_set(tmp_path, 0.25, 0))]
    methods = ("--methods", "paper", "qcnn", "stgcn", "am-gcn", "--ablations", "no-pga", "no-differential")
    options = ("--splits", "recording", "part", "--seeds", 42, "--epochs", 1)
    log = run_suite("diagnosis", write_manifest(tmp_path, rows[:3] + rows[-3:]), *methods, *options)
    (table,) = log["tables"].values()
    assert len(table) == 12 and all(("undefined" in row["accuracy %"]) == (row["split"] == "part") for row in table)
    assert "layer similarity" in next(row for row in table if row["method"] == "stgcn")
    assert len(list((tmp_path / "logs").glob("*.png"))) == 6


@pytest.mark.parametrize("name", [*WAVEFORM_BASELINES, *GRAPH_BASELINES])
def test_each_baseline_can_learn(name):
    torch.manual_seed(0)
    is_graph, targets = name in GRAPH_BASELINES, torch.arange(8) % 2
    network = GRAPH_BASELINES[name](3, 513, 2, [[0, 1]]) if is_graph else WAVEFORM_BASELINES[name](2048, 2)
    inputs = torch.randn(8, 3, 513) if is_graph else torch.randn(8, 2, 2048)
    inputs *= 1 + targets[:, None, None] * torch.sin(torch.arange(inputs.shape[2]) / 9)
    optimizer, losses = torch.optim.Adam(network.parameters(), 3e-3), []
    for _ in range(12):
        optimizer.zero_grad()
        losses.append(torch.nn.functional.cross_entropy(network(inputs), targets))
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < 0.8 * losses[0]


def rig(folder, seed):
    case, rows = random_case(seed, "outer_race", size=0.7, layout=Layout.ONE), []
    folder.mkdir()
    for day, size in enumerate((None, None, 0.7)):
        recording = case.again(size, seed=day)
        np.save(folder / f"{day}.npy", recording.samples[:20_000])
        label = "outer_race" if size else "healthy"
        rows.append({"file": f"{day}.npy", "rate_hz": recording.rate_hz, "rpm": recording.rpm, "label": label})
    return write_manifest(folder, rows)


def test_nothing_in_a_fold_was_fitted_on_its_machine(run_suite, tmp_path, monkeypatch):
    tuned_on = []
    for curriculum in CURRICULA.values():
        monkeypatch.setattr(curriculum, "epochs", 1)
        monkeypatch.setattr(curriculum, "tuning_epochs", 1)
    monkeypatch.setattr(real_sightings, "BACKGROUNDS", 2)

    def keep_the_shipped_graph(network, card, path):
        """Exporting six networks would take a minute."""
        tuned_on.append((path.parent.parent.name, card.training_data["real_machines"]))
        path.write_bytes((folds.load_model(card.name).path / path.name).read_bytes())

    monkeypatch.setattr(any_machine.export, "export_network", keep_the_shipped_graph)
    log = run_suite("diagnosis", rig(tmp_path / "a", 1), rig(tmp_path / "b", 2), "--simulated", 30)
    assert tuned_on == 2 * [("simulated", []), ("a", ["b"]), ("b", ["a"])]
    kept = tmp_path / f"logs/folds-{vibdoc.__version__}"
    fitted_on = [folds.Fold(kept / name).weights.machines for name in ("a", "b", folds.EVERY_MACHINE)]
    assert fitted_on == [["b", "simulated"], ["a", "simulated"], ["a", "b", "simulated"]]
    assert {trial["form"] for trial in log["details"]["trials"]} == set(Form)


def test_each_sign_can_be_switched_off(run_suite, tmp_path):
    rigs = rig(tmp_path / "a", 1), rig(tmp_path / "b", 2)

    def named(*without):
        log = run_suite("diagnosis", *rigs, "--simulated", 10, "--without", "networks", *without)
        return sum(trial["verdict"] == "bearing_unlocated" for trial in log["details"]["trials"])

    assert named(*SWITCHES) < named()
    with pytest.raises(VibdocError, match="no sign or rule 'dpeth'"):
        check_switches(["dpeth"])


def test_a_recording_is_never_its_own_baseline(tmp_path):
    twins = [(each.row.file, each.twin.file) for each in labelled_recordings([rig(tmp_path / "a", 1)])]
    assert twins == [("0.npy", "1.npy"), ("1.npy", "0.npy"), ("2.npy", "0.npy")]


@pytest.mark.parametrize(
    ("truth", "verdict", "located", "right"),
    [
        ("ball", "watch", True, False),
        ("healthy", "inconclusive", True, False),
        ("ball", "bearing_unlocated", True, False),
        ("ball", "bearing_unlocated", False, True),
        ("unbalance", "bearing_unlocated", False, False),
        ("gear_missing_tooth", "gear_tooth_damage", True, True),
    ],
)
def test_what_counts_as_right(truth, verdict, located, right):
    trial = Trial("m", "1", truth, verdict, located=located)
    assert trial.right == right and not trial.is_cleared


def test_each_target_can_fail():
    good = [Trial("m", "1", "ball", "ball", 0.95), Trial("m", "2", "healthy", "healthy", 0.8)]
    assert scored(good).passed
    for bad in (("ball", "inconclusive"), ("ball", "no_fault_seen"), ("healthy", "cage"), ("healthy", "watch")):
        assert not scored([*good, Trial("m", "3", *bad, 0.5)]).passed
