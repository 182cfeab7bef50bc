import numpy as np
from helpers import RATE, RPM, simulated

from vibdoc.evals import learning, learning_networks
from vibdoc.recordings.manifest import write_manifest
from vibdoc.training import fine_tuning


def test_a_cause_that_only_learning_can_name_is_named_on_folds_that_were_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(learning, "WRONG_DRAWS", 1)
    monkeypatch.setattr(fine_tuning, "STEPS", 20)
    monkeypatch.setattr(learning_networks, "OTHER_DESIGNS", learning_networks.OTHER_DESIGNS[:2])
    rows, turns = [], np.arange(3 * RATE) / RATE * RPM / 60
    for day in range(3):
        for label, orders in (("healthy", ()), ("worn insert", (5, 7, 9))):
            lines = sum(0.06 * np.sin(2 * np.pi * order * turns) for order in orders)
            np.save(tmp_path / (file := f"{len(rows)}.npy"), simulated(seed=day).samples + lines)
            rows.append({"file": file, "rate_hz": RATE, "rpm": RPM, "unit": "g", "label": label, "condition": day})
    outcome = learning.evaluate_learning([write_manifest(tmp_path, rows)], 0, 0, with_networks=True)
    (named, _, alarms, _), designs = outcome.tables.values()
    assert (named["shipped judge"], named["plant learn"]) == ("0/3 (0.0%)", "3/3 (100.0%)")
    assert alarms["plant learn"] == alarms["PGA"] == "0/3 (0.0%)" and len(designs) == 2
    assert named["PGA"] == named["PGA in the vote"] == "3/3 (100.0%)"
