"""Whether every writer's reports, and the reporter's JSON, have the documented form."""

from pathlib import Path
from typing import Any

from vibdoc.agent.ollama import Llm
from vibdoc.agent.verification.saved import load_report, schema_problems
from vibdoc.agent.writers import Writer
from vibdoc.core.errors import VibdocError
from vibdoc.evals.outcome import Outcome, rate
from vibdoc.evals.samples import new_reports, sample_cases, saved_report_files

LLM_REPORTS = 1  # a call for each page


def _saved_problems(file: Path) -> list[str]:
    try:
        return [f"{file}: {problem}" for problem in schema_problems(load_report(file))]
    except VibdocError as error:
        return [str(error)]


def _problems(content: dict[str, Any], writer: str) -> list[str]:
    classified = any(each["kind"] == "classifier" for each in content["evidence"].values())
    silent = writer == "lora" and classified and not content["reporter"]
    return schema_problems(content) + ["the reporter wrote no JSON"] * silent


def evaluate_schema(folder: Path | None, llm: Llm) -> Outcome:
    outcome = Outcome("schema")
    if folder:
        found = {"saved reports": [_saved_problems(file) for file in saved_report_files(folder)]}
    else:
        cases, absent = sample_cases(), llm.unavailable()
        batches = {"template": cases, "lora": cases} | ({} if absent else {"ollama": cases[:LLM_REPORTS]})
        found = {
            name: [_problems(each, name) for each in new_reports(own, Writer(name, llm))]
            for name, own in batches.items()
        }
        outcome.notes += [f"Skipped, ollama: {absent}"] if absent else [f"{llm.name} was called {llm.calls} times."]
    outcome.tables["Reports"] = [
        {"writer": name, "valid": rate(own.count([]), len(own))} for name, own in found.items()
    ]
    problems = [problem for own in found.values() for each in own for problem in each]
    outcome.notes += problems[:20]
    outcome.details["problems"], outcome.thresholds["every report is valid"] = problems, not problems
    return outcome
