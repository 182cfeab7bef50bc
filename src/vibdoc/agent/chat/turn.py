"""What a conversation remembers, and the work on one message."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict

from vibdoc.agent.chat.answer import Answer
from vibdoc.agent.chat.focus import Focus
from vibdoc.agent.chat.mentions import Mentions, Names
from vibdoc.agent.chat.safety import Caution
from vibdoc.agent.ollama import LlmError
from vibdoc.agent.writers import Writer
from vibdoc.core.errors import VibdocError
from vibdoc.core.evidence import Evidence, Sentences, Statement
from vibdoc.core.wording import listed, quoted
from vibdoc.plant.plant import Plant
from vibdoc.plant.records import Asset
from vibdoc.reports.cover import day_of
from vibdoc.tools.case import Case
from vibdoc.tools.interface import Reply

PLAIN = 0.8  # a probability


class State(TypedDict, total=False):
    """What a conversation remembers. It is stored, so it holds plain values only."""

    # The focus
    file: str | None
    batch: str | None
    asset: str | None
    point: str | None
    reading: int | None
    settings: dict[str, Any]
    # What has been said about it
    earlier_settings: list[dict[str, Any]]  # for "undo"
    about: str | None  # the asset last spoken of
    compared_with: str | None
    hazards: dict[str, str]  # the sign that was reported, by machine
    observations: dict[str, dict[str, str]]  # what else was reported, with its time, by machine
    last_request: dict[str, Any] | None  # its intent and arguments, for a follow-up
    proposed: dict[str, Any] | None  # an entry for the plant's log, which awaits a yes
    recorded: dict[str, Any] | None  # the last change to the plant, with those before it, for "undo"
    awaited: str | None  # what the last answer asked for
    question: str  # the one that waits for it
    # The latest exchange
    number: int
    message: str
    said: str
    answer: dict[str, Any] | None


# What was said of one recording or asset does not carry over to the next.
AFRESH: State = {"earlier_settings": [], "about": None, "compared_with": None, "last_request": None}


@dataclass(frozen=True)
class Call:
    """One use of a tool. `supposed` settings hold for it alone, and `others` are tools that may serve if it fails."""

    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    clause: str = ""
    asset: str | None = None
    point: str | None = None
    supposed: dict[str, Any] = field(default_factory=dict)
    aside: bool = False  # not asked for, so its errors and empty results are passed over
    only_to_contradict: bool = False  # a fault that the question takes for granted
    last_resort_of: str | None = None  # the intent, where that is no tool
    others: tuple[str, ...] = ()
    numbers: frozenset[str] = frozenset()  # those that `ByNumber` arguments took, as typed


@dataclass(frozen=True)
class Request:
    """One reading of a clause, with the calls that answer it. `others` are the next likeliest intents.

    `clause` is as it was typed. `text` and `arguments` may take up an earlier question.
    """

    intent: str
    text: str
    arguments: dict[str, Any]
    settings: dict[str, Any] = field(default_factory=dict)
    others: tuple[str, ...] = ()
    score: float = 1.0  # its probability
    clause: Mentions = field(default_factory=lambda: Mentions(""))
    form: str = ""  # the intent's, if it has several
    beside: str = ""  # the statements beside it
    calls: tuple[Call, ...] = ()
    is_caution: bool = False  # it raised a warning
    is_observation: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether the clause can hardly mean anything else."""
        return self.score >= PLAIN

    @property
    def reading(self) -> str:
        """Its form, or else its intent."""
        return self.form or self.intent


@dataclass(frozen=True)
class Scope(Evidence):
    """What the statements after it are about, where that is not simply what is open."""

    kind = "scope"
    method = "as the question names it"

    places: tuple[str, ...]
    supposed: tuple[str, ...]
    day: str

    def sentences(self) -> Sentences:
        if self.supposed:
            yield "scope", f"Supposing {listed(list(self.supposed))}, with the settings left as they are:"
        if self.places:
            day = f", as measured on {self.day}" if self.day else ""
            yield "scope", f"On {' at '.join(map(quoted, self.places))}{day}:"


@dataclass(frozen=True)
class Step:
    call: Call
    reply: Reply = field(default_factory=Reply)
    scope: Scope | None = None
    error: VibdocError | None = None


@dataclass
class Turn:
    """The work on one message."""

    writer: Writer
    out: Path
    on_web: bool
    focus: Focus = field(default_factory=Focus)
    before: State = field(default_factory=State)
    names: Names = field(default_factory=Names)
    is_foreign: bool = False
    message: Mentions = field(default_factory=lambda: Mentions(""))  # all of it
    clauses: list[Mentions] = field(default_factory=list)
    chosen: str | None = None  # the intent that the message names by its title
    read: list[Request] = field(default_factory=list)  # one for each clause
    warning: Caution | None = None
    queue: list[Call] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on the conversation, never on the machine
    requests: list[str] = field(default_factory=list)
    awaited: str | None = None
    error: str | None = None
    proposed: dict[str, Any] | None = None
    wrote_to_plant: bool = False
    answer: Answer | None = None
    _cases: dict[Focus, Case] = field(default_factory=dict)

    @cached_property
    def assets(self) -> list[Asset]:
        return Plant(self.focus.plant).assets() if self.focus.plant else []

    @property
    def changed(self) -> bool:
        return self.focus.to_state() != Focus.of_state(self.before).to_state()

    def asset(self, name: str | None) -> Asset | None:
        return next((asset for asset in self.assets if asset.name == name), None)

    def outdated(self, name: str | None) -> str:
        """Words on it, if the open reading of this asset is not of its latest round."""
        asset, focus = self.asset(name), self.focus
        if not (asset and asset.last_measured and focus.plant and focus.reading is not None and name == focus.asset):
            return ""
        plant = Plant(focus.plant)
        if any(each.id == focus.reading for latest in plant.rounds(asset.name, last=1) for each in latest.readings):
            return ""
        return f"this reading is an old one, and on {day_of(asset.last_measured)} it showed {asset.label.phrase}"

    def case(self, focus: Focus) -> Case:
        if focus not in self._cases:
            self._cases[focus] = focus.case()
        return self._cases[focus]

    def refuse(self, message: str) -> None:
        self.error = message
        self.requests.append(message)

    def drop_llm(self, error: LlmError) -> None:
        self.notes.append(f"{error} This answer is written without it.")
        self.writer = Writer()
