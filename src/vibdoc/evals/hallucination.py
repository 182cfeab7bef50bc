"""How well the verifier tells false sentences from true ones, and how much of a language model's prose it keeps."""

import random
from collections import defaultdict
from itertools import cycle
from pathlib import Path
from typing import Any

from tqdm import tqdm

from vibdoc.agent.ollama import Llm
from vibdoc.agent.verification.claims import Verifier
from vibdoc.agent.verification.saved import content_problems, load_report, stored_claims, stored_evidence
from vibdoc.agent.writers import Writer, drafts, verified_part
from vibdoc.core.evidence import Claim
from vibdoc.evals.corruptions import KINDS, corrupted
from vibdoc.evals.outcome import Outcome, rate
from vibdoc.evals.samples import new_reports, sample_cases, saved_report_files
from vibdoc.evals.scenes import PARTS, scenes_of

SEEDED = 500
MAX_SEEDED_REPORTS = 50
LLM_CALLS = 12
LEAST_CAUGHT, LEAST_KEPT, LEAST_WRITTEN = 0.99, 0.9, 100
# By the prefix of their sentences' keys.
_AUTHORS = {
    "": "the labelling model",
    "joined_": "the labelling model, joining a prompt's facts",
    "granite_": "Granite 3.3 2B, unguided",
    "opened_": "Granite 3.3 2B, given each opening",
    "composed_": "Granite 3.3 2B, with vibdoc's prompt",
    "small_": "SmolLM2 135M, with vibdoc's prompt",
}
_BY_PROMPT = ("composed_", "small_")


def seed_corruptions(reports: list[dict[str, Any]], outcome: Outcome) -> None:
    """Today's own sentences, made false by rule. This reaches every kind of evidence that the reports hold."""
    rng, pool = random.Random(0), []
    for content in reports[:MAX_SEEDED_REPORTS]:
        evidence = stored_evidence(content)
        claims = [claim for claim in stored_claims(content) if evidence[claim.evidence[0]].kind != "knowledge"]
        verifier = Verifier(evidence)
        pool += [(verifier, claim, claims) for claim in claims]
    caught: dict[str, list[bool]] = defaultdict(list)
    escaped, kinds = [], cycle(KINDS)
    while sum(map(len, caught.values())) < SEEDED:
        kind = next(kinds)
        for verifier, claim, claims in rng.sample(pool, len(pool)):
            if (false := corrupted(claim, kind, claims, rng)) != claim:
                caught[kind].append(verifier.problem(false) is not None)
                escaped += [] if caught[kind][-1] else [{"true": claim.text, "false": false.text}]
                break
    rows = [{"kind": kind, "caught": rate(sum(own), len(own))} for kind, own in caught.items()]
    outcome.tables["Seeded corruptions"] = [*rows, {"kind": "all", "caught": rate(SEEDED - len(escaped), SEEDED)}]
    outcome.details["escaped"] = escaped
    outcome.thresholds[f"{LEAST_CAUGHT:.0%} of {SEEDED} corruptions are caught"] = (
        1 - len(escaped) / SEEDED >= LEAST_CAUGHT
    )


def judged_sentences(part: str) -> dict[str, dict[str, bool]]:
    """Each labelled sentence by its key, such as "granite_false", and whether the verifier judges it rightly."""
    judged: dict[str, dict[str, bool]] = defaultdict(dict)
    for scene in scenes_of(part):
        verifier = scene.briefs[0].verifier()
        for key, texts in scene.sentences.items():
            for text in texts:
                is_kept = isinstance(verifier.cite(text, ""), Claim)
                judged[key][f"{scene.name}: {text}"] = is_kept == key.endswith("true")
    return judged


def _measure_labelled(outcome: Outcome) -> None:
    parts = {part: judged_sentences(part) for part in PARTS}

    def tally(part: str, *keys: str) -> tuple[int, int]:
        right = [is_right for key in keys for is_right in parts[part][key].values()]
        return sum(right), len(right)

    outcome.tables["Model-labelled sentences"] = [
        {
            "part": part,
            "written by": author,
            "false caught": rate(*tally(part, f"{prefix}false"), interval=True),
            "true kept": rate(*tally(part, f"{prefix}true"), interval=True),
        }
        for part in PARTS
        for prefix, author in _AUTHORS.items()
        if parts[part][f"{prefix}true"]
    ]
    outcome.details["misjudged"] = {
        part: {key: [text for text, is_right in own.items() if not is_right] for key, own in judged.items()}
        for part, judged in parts.items()
    }
    for truth, fate, least in (("false", "caught", LEAST_CAUGHT), ("true", "kept", LEAST_KEPT)):
        for part in ("earlier", "held_out"):
            right, total = tally(part, *(prefix + truth for prefix in _AUTHORS))
            outcome.thresholds[f"{part}: {least:.0%} of {total} {truth} sentences are {fate}"] = right >= least * total
    _, written = tally("held_out", *(prefix + truth for prefix in _BY_PROMPT for truth in ("true", "false")))
    outcome.thresholds[f"a language model wrote at least {LEAST_WRITTEN} held-out sentences"] = written >= LEAST_WRITTEN


def _measure_llm(llm: Llm, outcome: Outcome) -> None:
    """What is kept has no label here, so this tells how much prose a model gives, and not how true it is."""
    written = []
    for brief in tqdm([scene.briefs[0] for scene in scenes_of("earlier")[:LLM_CALLS]], unit="call"):
        verifier = brief.verifier()
        for text in drafts(llm, brief):
            claim = verified_part(verifier, text, "")
            written.append({"written": text, "shown": claim.text if claim else None})
    whole, shown = (
        sum(each["shown"] == each["written"] for each in written),
        sum(bool(each["shown"]) for each in written),
    )
    row = {"sentences kept": rate(whole, len(written)), "cut short": rate(shown - whole, len(written))}
    outcome.tables["A model's prose"] = [{"model": llm.name, "calls": llm.calls} | row]
    outcome.details["written"] = written


def _measure_saved(folder: Path, outcome: Outcome) -> None:
    reports = {file: load_report(file) for file in saved_report_files(folder)}
    problems = {file: found for file, content in reports.items() if (found := content_problems(content))}
    outcome.tables["Saved reports"] = [{"with an unsupported claim": rate(len(problems), len(reports))}]
    outcome.notes += [f"{file}: {found[0]}" for file, found in problems.items()][:20]
    outcome.thresholds["every saved claim agrees with its evidence"] = not problems
    if sound := [content for file, content in reports.items() if file not in problems]:
        seed_corruptions(sound, outcome)


def evaluate_hallucination(folder: Path | None, llm: Llm) -> Outcome:
    outcome = Outcome("hallucination")
    if folder:
        _measure_saved(folder, outcome)
        return outcome
    seed_corruptions(new_reports(sample_cases(), Writer()), outcome)
    _measure_labelled(outcome)
    if absent := llm.unavailable():
        outcome.notes.append(f"Skipped, a language model's prose: {absent}")
    else:
        _measure_llm(llm, outcome)
    return outcome
