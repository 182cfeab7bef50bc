"""One way to run any field test, from text or values, for Python, the command line and the workbench."""

import inspect
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from langchain_core.tools import BaseTool
from pydantic import BaseModel, ValidationError, create_model

from vibdoc.core.errors import VibdocError
from vibdoc.core.evidence import Claim, Evidence
from vibdoc.core.labels import Severity
from vibdoc.core.quantities import Quantity
from vibdoc.recordings.measurement import measure
from vibdoc.recordings.places import guess_place
from vibdoc.recordings.settings import SETTINGS, Settings, Source
from vibdoc.reports.cover import day_of, moment_of
from vibdoc.reports.field import Sheet
from vibdoc.tools.case import Case
from vibdoc.tools.field import acceptance, balancing, calculators, current, gears, orbit, phase, resonance
from vibdoc.tools.field.common import Result
from vibdoc.tools.interface import Reply

_TESTS = {
    "phase": ("Phase", phase.measure_phase),
    "resonance": ("Resonance test", resonance.find_resonances),
    "balance": ("Balancing", balancing.balance_rotor),
    "orbit": ("Orbit", orbit.plot_orbit),
    "average": ("Time-synchronous average", gears.average_gear),
    "cepstrum": ("Cepstrum", gears.read_cepstrum),
    "current": ("Motor current", current.check_motor_current),
    "accept": ("Acceptance certificate", acceptance.accept_machine),
    "calculate": ("Drive frequencies", calculators.calculate_drive),
    "fmax": ("Analyser settings", calculators.plan_recording),
}
FIELD_TESTS: dict[str, BaseTool] = {name: tool for name, (_, tool) in _TESTS.items()}
TITLES = {name: title for name, (title, _) in _TESTS.items()}
# Tools name these as the chat does, and people as the settings do.
_AS_SETTING = {"speed_rpm": "rpm", "designation": "bearing"}


@dataclass(frozen=True)
class Argument:
    """One of a tool's own, as a flag or a form's field asks for it."""

    name: str
    hint: str
    default: str
    choices: tuple[str, ...]
    is_switch: bool
    repeats: bool

    @property
    def flag(self) -> str:
        return _flag(self.name)

    @property
    def title(self) -> str:
        return self.flag.removeprefix("--").replace("-", " ").capitalize().replace(" hz", " Hz").replace("mm s", "mm/s")

    @property
    def help(self) -> str:
        default = f" (default: {self.default})" if self.default else ""
        return self.hint + default + ("; give it once for each" if self.repeats else "")


@dataclass(frozen=True)
class Outcome:
    """What a field test found. `facts` head its page."""

    test: str
    reply: Reply
    facts: dict[str, str] = field(default_factory=dict)
    kept: int | None = None  # its id in a plant

    @property
    def evidence(self) -> list[Evidence]:
        return list({each.evidence.id: each.evidence for each in self.reply.statements}.values())

    @property
    def results(self) -> list[Result]:
        """The measured results, as typed records."""
        return [each for each in self.evidence if isinstance(each, Result)]

    @property
    def supports(self) -> set[str]:
        """The labels of the faults that it bears out, with nothing against them."""
        return {label for each in self.results for label in each.supports} - self.against

    @property
    def against(self) -> set[str]:
        """Those that it speaks against. That outweighs a support, since one pattern fits several faults."""
        return {label for each in self.results for label in each.against}

    @property
    def decision(self) -> str | None:
        """Of an acceptance."""
        return next((each.decision for each in self.results if isinstance(each, acceptance.Acceptance)), None)

    @property
    def sheet(self) -> Sheet:
        rows = [row for each in self.results for row in each.rows()]
        return Sheet.of(
            self.test, TITLES[self.test], self.facts, self.reply.statements, rows, self.reply.charts, self.decision
        )

    @property
    def summary(self) -> str:
        """A sentence or two, of what bears on a fault if anything does."""
        telling = [each for each in self.results if not self.supports.isdisjoint(each.supports)]
        if not (telling := telling or [each for each in self.results if each.against] or self.results):
            return self.evidence[-1].statements()[0].text
        said = [each.summary() for each in telling[:2] if each.kind == telling[0].kind]
        return " ".join([*said, *(each.text for each in self.reply.statements if each.topic == "skip")])

    def __str__(self) -> str:
        return "\n".join(f"- {each.text}" for each in self.reply.statements)

    def to_json(self) -> dict[str, Any]:
        grades = [each.severity for each in self.results if each.severity and self.supports]
        return {
            "test": self.test,
            "title": TITLES[self.test],
            "summary": self.summary,
            "claims": [Claim(each.text, (each.evidence.id,)).to_json() for each in self.reply.statements],
            "evidence": {each.id: each.to_json() for each in self.evidence},
            "supports": sorted(self.supports),
            "against": sorted(self.against),
            "parts": sorted({each.part for each in self.results if each.part and each.supports}),
            "severity": max(grades, key=lambda each: Severity(each).rank, default=None),
        }

    def save(self, folder: str | Path, *, pdf: bool = False) -> Path:
        """Write its page, under a name that no other result has, and give the page's path."""
        return self.sheet.save(Path(folder), pdf=pdf)


def _flag(name: str) -> str:
    return "--" + _AS_SETTING.get(name, name).replace("_", "-")


def _parameters(test: str) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(FIELD_TESTS[test].func).parameters)  # type: ignore[attr-defined]


def takes_recording(test: str) -> bool:
    return "case" in _parameters(test)


@cache
def _schema(test: str) -> type[BaseModel]:
    own: dict[str, Any] = {
        name: (each.annotation, ... if each.default is each.empty else each.default)
        for name, each in _parameters(test).items()
        if name != "case"
    }
    return create_model(test, **own)


def arguments_of(test: str) -> list[Argument]:
    """Without those that are a recording's settings too."""
    schema = _schema(test).model_json_schema()
    arguments = []
    for name, described in schema["properties"].items():
        kind = described.get("anyOf", [described])[0]
        kind = schema["$defs"][kind["$ref"].rpartition("/")[2]] if "$ref" in kind else kind
        repeats = kind["type"] == "array" and kind["items"].get("type") == "string"
        texts = described["description"], str(described.get("default") or "")
        if not (takes_recording(test) and name in _AS_SETTING):
            arguments.append(Argument(name, *texts, tuple(kind.get("enum", ())), kind["type"] == "boolean", repeats))
    return arguments


def _checked(test: str, given: dict[str, Any]) -> dict[str, Any]:
    listed = {each.name: each for each in arguments_of(test)}
    for name, argument in listed.items():
        if argument.repeats and name in given:
            each = given[name]
            given[name] = [str(one) for one in (each if isinstance(each, list | tuple) else [each])]
        elif isinstance(given.get(name), Path):
            given[name] = str(given[name])
        elif argument.choices and isinstance(given.get(name), str):
            given[name] = given[name].strip().lower()
    try:
        return dict(_schema(test).model_validate(given))
    except ValidationError as error:
        first = error.errors()[0]
        problem = "it is needed" if first["type"] == "missing" else first["msg"].removeprefix("Value error, ")
        raise VibdocError(f"{_flag(str(first['loc'][0]))}: {problem.removesuffix('.')}.") from None


def _case(sources: tuple[Source, ...], settings: Settings) -> Case | None:
    if len(sources) > 1:
        if not all(isinstance(each, str | Path) for each in sources):
            raise VibdocError("Several recordings must be files, whose names tell their points.")
        return Case.of_files([Path(str(each)) for each in sources], settings)
    return Case(sources[0], settings) if sources else None


def _name_the_point(case: Case) -> None:
    """A lone sensor that names no place is at the point that its file's name tells, as each of several files is."""
    first, *others = case.measurement.signals
    if not (others or first.sensor.place or first.sensor.where.end) and (place := guess_place(case.name)).point:
        case.measurement = measure(case.source, case.settings, point=place.point, direction=place.direction)


def _facts(case: Case | None, asset: str, date: datetime | None) -> dict[str, str]:
    facts = {"Machine": asset, "Measured": moment_of(date) if date else ""}
    if case and "measurement" in vars(case):  # a current is read as no measurement
        recording, machine = case.measurement.recordings[0], case.measurement.machine
        facts["Machine"] = asset or machine.name or recording.asset
        facts["Measured"] = moment_of(time) if (time := date or recording.time) else ""
        facts["Stated speed"] = str(Quantity(recording.rpm, "rpm")) if recording.rpm else ""
    if case:
        facts |= {"Recording": case.name, "SHA-256": case.checksum[:16] if case.name != "array" else ""}
    return {name: text for name, text in facts.items() if text}


def run_test(
    test: str, recordings: tuple[Source, ...], given: dict[str, Any], asset: str, date: datetime | None
) -> Outcome:
    """`given` holds the test's own arguments and the recordings' settings. `asset` and `date` head the page."""
    parameters = _parameters(test)
    own = {name: given[key] for name in parameters for key in (_AS_SETTING.get(name), name) if key in given}
    rest = {name: value for name, value in given.items() if name not in own and name not in _AS_SETTING.values()}
    if not takes_recording(test):
        if recordings or rest:
            raise VibdocError(f"{test} takes no recording, and only: {', '.join(parameters)}.")
        return Outcome(test, FIELD_TESTS[test].func(**_checked(test, own)), _facts(None, asset, date))  # type: ignore[attr-defined]
    case = _case(recordings, Settings.of(rest | {name: given[name] for name in given if name in SETTINGS}))
    if case is None and parameters["case"].default is inspect.Parameter.empty:
        raise VibdocError(f"Give the recording: vibdoc {test} FILE.")
    if test == "accept" and case:
        _name_the_point(case)
    with np.errstate(divide="ignore", invalid="ignore"):
        reply = FIELD_TESTS[test].func(case, **_checked(test, own))  # type: ignore[attr-defined]
    issued = {"Issued": day_of(datetime.now())} if test == "accept" else {}
    return Outcome(test, reply, _facts(case, asset, date) | issued)
