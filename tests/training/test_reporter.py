import json

import numpy as np
import pytest
import torch
import transformers
from helpers import RATE, RPM, SETTINGS, simulated

import vibdoc
from vibdoc.core.labels import Severity
from vibdoc.detectors.registry import label_named
from vibdoc.diagnosis.diagnose import examine
from vibdoc.models.folder import load_model
from vibdoc.models.pga.prompt import SYSTEM_PROMPT, prompt_for
from vibdoc.models.pga.reporter import Reporter, load_base, load_reporter
from vibdoc.recordings.manifest import write_manifest
from vibdoc.recordings.settings import Settings
from vibdoc.reports.schema import ReporterOutput
from vibdoc.training.reporter import SMALL_BASE, labels_of, training_dtype

pytestmark = pytest.mark.xdist_group("lora")
REPORTS = [("outer_race", "severe"), ("cavitation", "minor"), ("healthy", "none")]


def test_the_report_follows_the_soft_prompts_and_not_the_text():
    loaded, inputs = load_reporter(load_model()), examine(simulated(), Settings(**SETTINGS)).opinions[0].inputs
    reporter = loaded.reporter
    assert set(reporter.labels) == set(labels_of(load_model())) and SYSTEM_PROMPT in reporter.prompt
    signals = [loaded.signal(inputs, {label_named(label): 1.0}, Severity(grade)) for label, grade in REPORTS]
    prompts = reporter.soft_prompts(torch.stack(signals)).detach()
    assert prompts.shape == (3, 5, 576)
    written = [ReporterOutput.model_validate_json(text) for text in reporter.write_freely(prompts)]
    assert [(each.fault_label, each.severity) for each in written] == REPORTS
    # With embeddings for a prompt, `generate` counts and returns only the new tokens.
    assert len(reporter.tokens(reporter.write_freely(prompts[:1], max_new_tokens=4)[0])) == 4


def tiny_qwen(tokenizer):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_key_value_heads": 1}
    return transformers.Qwen2ForCausalLM(
        transformers.Qwen2Config(vocab_size=len(tokenizer), num_hidden_layers=1, **sizes)
    )


def test_what_a_gpu_asks_of_the_reporter(monkeypatch):
    """There the base is in bfloat16, and the alignment moves to another device before it does."""
    tokenizer, labels = load_base(SMALL_BASE)[1], [label_named("ball")]
    reporter = Reporter(tiny_qwen(tokenizer).bfloat16(), tokenizer, labels, prompt_for(labels), (8, 6))
    assert reporter.write(torch.rand(14))["fault_label"] == "ball"
    reporter.alignment.to("meta")
    assert reporter.soft_prompts(torch.rand(1, 14)).is_meta
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda: True)
    assert training_dtype() == torch.bfloat16


def test_train_reporter_on_the_qwen2_architecture(cli, tmp_path):
    tokenizer = load_base(SMALL_BASE)[1]
    tiny_qwen(tokenizer).save_pretrained(base := tmp_path / "base")
    tokenizer.save_pretrained(base)
    rows = []
    for number, faults in enumerate(2 * [(), ("ball",)]):
        np.save(tmp_path / f"{number}.npy", simulated(*faults, seed=number, duration_s=1).samples)
        rows.append({"file": f"{number}.npy", "rate_hz": RATE, "rpm": RPM, "label": "worn" if faults else "healthy"})
    out = tmp_path / "model"
    assert cli("train", "pga", write_manifest(tmp_path, rows), "--out", out, "--epochs", 3)[0] == 0
    assert cli("train", "reporter", tmp_path / "manifest.csv", "--out", out, "--base", base, "--epochs", 1)[0] == 0
    assert json.loads((out / "reporter/reporter.json").read_text())["base"] == str(base)
    assert load_reporter(load_model(out)).reporter.alignment.projection.out_features == 5 * 32
    # A random base writes nonsense, yet the constraint keeps it to the schema.
    written = vibdoc.report(simulated("ball", seed=9), tmp_path / "report", model=out, writer="lora").content
    assert (
        ReporterOutput(**written["reporter"]).fault_label in ("healthy", "worn")
        and written["verdict"]["fault_label"] == "worn"
    )
