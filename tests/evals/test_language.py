import json

import pytest
from ollama_server import scripted

from vibdoc.agent.verification.claims import Verifier
from vibdoc.evals import hallucination
from vibdoc.evals.hallucination import judged_sentences


def test_hybrid_search_misses_less_than_either_half_and_passages_are_found(run_suite):
    details = run_suite("retrieval")["details"]
    missed = {name: sum(map(len, own.values())) for name, own in details.items() if name.startswith("missed")}
    assert missed.pop("missed, hybrid") < min(missed.values())
    assert len(details["missed, hybrid"]["tuning"]) <= 6 and len(details["wrong passages, tuning"]) <= 4


@pytest.mark.xdist_group("lora")
def test_with_no_llm_the_rest_of_the_schema_suite_runs(run_suite, absent_host):
    log = run_suite("schema", "--llm-host", absent_host)
    assert log["passed"] and any(note.startswith("Skipped") for note in log["notes"])


def test_the_verifier_catches_the_false_tuning_sentences_and_keeps_the_true():
    judged = judged_sentences("tuning")
    caught = [is_caught for key, own in judged.items() if key.endswith("false") for is_caught in own.values()]
    assert all(judged["false"].values()) and sum(caught) >= 0.99 * len(caught)
    assert sum(judged["true"].values()) >= 0.8 * len(judged["true"])


def test_the_hallucination_suite_counts_the_models_calls(run_suite, saved_report, monkeypatch):
    monkeypatch.setattr(hallucination, "new_reports", lambda cases, writer: [saved_report.content])
    monkeypatch.setattr(hallucination, "sample_cases", list)
    scenes = hallucination.LLM_CALLS
    with scripted(*[{"sentences": ["The pump is cavitating."]}] * scenes) as (llm, _):
        log = run_suite("hallucination", "--llm-host", llm.host)
    (row,) = log["tables"]["A model's prose"]
    assert row["calls"] == scenes and row["sentences kept"].startswith(f"1/{scenes}")


def test_the_hallucination_suite_fails_a_verifier_that_accepts_everything(run_suite, saved_report, monkeypatch):
    assert run_suite("hallucination", saved_report.path.parent)["passed"]
    monkeypatch.setattr(Verifier, "problem", lambda self, claim: None)
    assert not run_suite("hallucination", saved_report.path.parent)["passed"]


@pytest.mark.parametrize(
    ("suite", "field", "value"), [("schema", "writer", "someone"), ("hallucination", "text", "All is well.")]
)
def test_a_bad_saved_report_fails(run_suite, saved_report, tmp_path, suite, field, value):
    content = json.loads(saved_report.path.with_name("report.json").read_text())
    content["claims"][0][field] = value
    (tmp_path / "report.json").write_text(json.dumps(content))
    assert not run_suite(suite, tmp_path)["passed"]
