"""Stage 3 of PGA-LLM: LoRA and the alignment, trained to write the report that the probabilities call for."""

import json
import shutil
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional

from vibdoc.core.errors import VibdocError
from vibdoc.core.labels import Condition, Label, Severity
from vibdoc.core.storage import content_checksum, write_json
from vibdoc.detectors.registry import FAULTS
from vibdoc.models.card import FORMAT_VERSION
from vibdoc.models.folder import ALIGNMENT, REPORTER_CARD, Model, load_model
from vibdoc.models.networks import load_network
from vibdoc.models.pga.alignment import SOFT_PROMPTS
from vibdoc.models.pga.prompt import prompt_for, report_text
from vibdoc.models.pga.reporter import Reporter, encoder_features, guidance_for, load_base
from vibdoc.training import export
from vibdoc.training.loop import Examples, Run, Stage, device, fit

PAPER_BASE = "Qwen/Qwen2.5-1.5B-Instruct"
SMALL_BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
EPOCHS = 8
EPOCH_EXAMPLES = 96
WARM_UP_EXAMPLES = 6000
# The label and the severity are a few tokens among fifty, most of which never change.
CHOICE_WEIGHT = 4.0
_ADAPTER = "adapter_model.safetensors"
_QUIET_SEVERITIES: dict[Label, Severity] = {Condition.HEALTHY: Severity.NONE, Condition.WATCH: Severity.MINOR}


def training_dtype() -> torch.dtype:
    """bfloat16, as in the paper, where the hardware computes in it. The adapter itself stays in single precision."""
    if torch.cuda.is_available():
        return torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float32
    capabilities = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
    return torch.bfloat16 if capabilities.get("avx512_bf16") else torch.float32


def _base(name: str | None) -> tuple[str, Any, Any]:
    """The paper's base where a GPU can train it and it can be had."""
    if name is None and torch.cuda.is_available():
        try:
            return PAPER_BASE, *load_base(PAPER_BASE, training_dtype())
        except VibdocError:
            pass
    return name or SMALL_BASE, *load_base(name or SMALL_BASE, training_dtype())


def labels_of(model: Model) -> list[Label]:
    """A model for any machine takes part in every verdict, so its reporter learns every label."""
    return list(dict.fromkeys([*Condition, *FAULTS] if model.for_any_machine else (each for each, _ in model.classes)))


def _reports(labels: list[Label]) -> list[tuple[Label, Severity]]:
    """Every label with every severity that it can have. An example's target is a place in this list."""
    return [
        (label, severity)
        for label, severity in product(labels, Severity)
        if (severity != Severity.NONE if label.is_alarm else severity == _QUIET_SEVERITIES.get(label, Severity.UNKNOWN))
    ]


def _evenly(labels: list[Label], count: int, rng: np.random.Generator) -> np.ndarray:
    """Targets that go through the labels in turn, each with one of its severities."""
    of_report = np.array([labels.index(label) for label, _ in _reports(labels)])
    turns = np.concatenate([rng.permutation(len(labels)) for _ in range(count // len(labels) + 1)])[:count]
    return np.array([rng.choice(np.flatnonzero(of_report == turn)) for turn in turns])


def _examples(labels: list[Label], features: Tensor, targets: np.ndarray, rng: np.random.Generator) -> Examples:
    """The guidance decides, also in a close call: any recording's features go with it."""
    reports, signals = _reports(labels), []
    for target in targets:
        (label, severity), rival = reports[target], labels[rng.integers(len(labels))]
        doubt = 0.0 if rival == label else float(rng.choice([0, rng.uniform(0, 0.45)]))
        guidance = guidance_for(labels, {rival: doubt, label: 1 - doubt}, severity)
        signals.append(torch.cat([features[rng.integers(len(features))], guidance]))
    return Examples(torch.stack(signals).numpy(), targets)


def _warm_up(reporter: Reporter, run: Run) -> None:
    """Start the soft prompts at the embeddings of the report's own words, which the base can already copy."""
    spelt = [
        [*(reporter.tokens(label) + reporter.tokens(" ") * SOFT_PROMPTS)[: SOFT_PROMPTS - 1], reporter.tokens(grade)[0]]
        for label, grade in _reports(reporter.labels)
    ]
    words = reporter.embedded(torch.tensor(spelt)).detach().flatten(1).float().to(device())
    scale = words.var() * words.shape[1]

    def loss(signal: Tensor, targets: Tensor) -> Tensor:
        distances = torch.cdist(reporter.soft_prompts(signal).flatten(1), words).square() / scale
        return distances.gather(1, targets[:, None]).mean() + functional.cross_entropy(-10 * distances, targets)

    fit(reporter.alignment, loss, Stage("stage 3, soft prompts", 15, 1e-3, 128, patience=8), run)


def _adapt(reporter: Reporter, run: Run, epochs: int, features: Tensor) -> None:
    reports = _reports(reporter.labels)
    answers = [torch.tensor(reporter.answer_tokens(*each)) for each in reports]
    padded = torch.nn.utils.rnn.pad_sequence(answers, batch_first=True, padding_value=-1).to(device())
    chosen = [
        len(reporter.tokens(json.dumps({"fault_label": label, "severity": grade})[:-1])) for label, grade in reports
    ]
    is_choice = torch.arange(padded.shape[1]) < torch.tensor(chosen)[:, None]
    weights = torch.where(is_choice, CHOICE_WEIGHT, 1.0).to(device()) * (padded >= 0)

    def loss(signal: Tensor, targets: Tensor) -> Tensor:
        length = int((padded[targets] >= 0).sum(dim=1).max())
        tokens, weight = padded[targets, :length].clamp(min=0), weights[targets, :length]
        logits = reporter.next_logits(reporter.soft_prompts(signal), tokens[:, :-1], length)
        each = functional.cross_entropy(logits.flatten(0, 1), tokens.flatten(), reduction="none")
        return (each * weight.flatten()).sum() / weight.sum()

    def draw_again(epoch: int) -> None:
        rng = np.random.default_rng([run.seed, epoch])
        fresh = _examples(reporter.labels, features, _evenly(reporter.labels, EPOCH_EXAMPLES, rng), rng)
        run.training.inputs[:], run.training.targets[:] = fresh.inputs, fresh.targets

    stage = Stage("stage 3, LoRA", epochs, 1.5e-3, 4, patience=4, slow_prefix="alignment")
    fit(
        reporter,
        loss,
        stage,
        run,
        before_epoch=draw_again,
        saved=lambda name: "lora_" in name or name.startswith("alignment"),
    )


def audit(reporter: Reporter, features: Tensor, seed: int) -> dict[str, Any]:
    """Every report once, with held-out features. Only the soft prompts tell them apart."""
    reports, rng = _reports(reporter.labels), np.random.default_rng(seed)
    signals = torch.from_numpy(_examples(reporter.labels, features, np.arange(len(reports)), rng).inputs)
    with torch.no_grad():
        written = [
            text.strip() for part in reporter.soft_prompts(signals).split(32) for text in reporter.write_freely(part)
        ]
    expected = [report_text(*each) for each in reports]
    figures: dict[str, Any] = {
        "valid_json": np.mean([text in expected for text in written]),
        "agreement": np.mean([text == due for text, due in zip(written, expected, strict=True)]),
        "chance": 1 / len(reports),
    }
    return {"held_out": len(reports)} | {name: round(float(value), 4) for name, value in figures.items()}


def fit_reporter(
    model: Model,
    inputs: np.ndarray,
    held_out: np.ndarray,
    out: Path,
    *,
    base: str | None,
    seed: int,
    epochs: int | None,
) -> dict[str, Any]:
    """Train on the network inputs `inputs`, audit on `held_out`, and write the reporter's folder."""
    torch.manual_seed(seed)
    rng, labels, network = np.random.default_rng(seed), labels_of(model), load_network(model)
    name, language_model, tokenizer = _base(base)
    features = encoder_features(network, inputs)
    widths = (features.shape[1], len(labels) + len(Severity))
    reporter = Reporter(language_model.to(device()), tokenizer, labels, prompt_for(labels), widths)
    lora = LoraConfig(r=8, lora_alpha=16, lora_dropout=0.05, target_modules="all-linear", task_type="CAUSAL_LM")
    reporter.language_model = get_peft_model(language_model, lora)
    if name == SMALL_BASE:  # the shipped adapter already knows the report's form, which saves most of the epochs
        set_peft_model_state_dict(reporter.language_model, load_file(load_model().reporter_path / _ADAPTER))
    # The residual path and the gate go on from stage 2. The guidance has grown by the severities, and starts anew.
    stage_2 = {
        key: each for key, each in load_file(model.path / ALIGNMENT).items() if not key.startswith("probability")
    }
    reporter.alignment.load_state_dict(stage_2, strict=False)

    checkpoints = out / export.CHECKPOINTS / content_checksum([model.checksum, name, seed, reporter.prompt])[:12]

    def run_of(training: int, validation: int) -> Run:
        parts = [_examples(labels, features, _evenly(labels, count, rng), rng) for count in (training, validation)]
        return Run(parts[0], parts[1], seed, checkpoints)

    _warm_up(reporter, run_of(WARM_UP_EXAMPLES, 300))
    _adapt(reporter, run_of(EPOCH_EXAMPLES, 24), epochs or EPOCHS, features)

    # Half precision halves what is shipped.
    adapter = get_peft_model_state_dict(reporter.language_model, save_embedding_layers=False)
    save_file({key: tensor.half().cpu() for key, tensor in adapter.items()}, out / _ADAPTER)
    save_file({key: tensor.half().cpu() for key, tensor in reporter.alignment.state_dict().items()}, out / ALIGNMENT)
    lora.base_model_name_or_path, lora.target_modules = name, "all-linear"
    lora.save_pretrained(str(out))
    card = {"format_version": FORMAT_VERSION, "base": name, "classifier": model.checksum, "seed": seed}
    card |= {
        "labels": labels,
        "prompt": reporter.prompt,
        "test": audit(reporter, encoder_features(network, held_out), seed),
    }
    write_json(out / REPORTER_CARD, card)
    export.share_like(out, out / REPORTER_CARD)
    shutil.rmtree(out / export.CHECKPOINTS)
    return card
