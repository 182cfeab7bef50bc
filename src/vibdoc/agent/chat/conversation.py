"""A conversation, which is stored under its id and can be taken up again."""

import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any

from vibdoc.agent.chat.answer import Answer
from vibdoc.agent.chat.focus import Focus
from vibdoc.agent.chat.graph import RECURSION_LIMIT
from vibdoc.agent.chat.intents import classifier
from vibdoc.agent.chat.starters import starters_for
from vibdoc.agent.chat.store import Store
from vibdoc.agent.chat.turn import AFRESH, State, Turn
from vibdoc.agent.graphs import run_locally
from vibdoc.agent.ollama import LlmError
from vibdoc.agent.writers import Brief, Writer
from vibdoc.core.errors import VibdocError
from vibdoc.core.evidence import Evidence
from vibdoc.core.storage import state_folder
from vibdoc.kb.index import retrieve
from vibdoc.kb.passages import lookup
from vibdoc.models.folder import load_model
from vibdoc.recordings.settings import Settings
from vibdoc.tools.case import Case

__all__ = ["Answer", "Conversation", "Focus", "warm_up"]

MAX_MESSAGE_CHARACTERS = 4000


def warm_up(model: str | None) -> None:
    """Load everything that a question can need, so that no follow-up waits for it."""
    load_model(model)
    classifier()
    lookup(f"What is an order? {uuid.uuid4().hex[:4]}")


class Conversation:
    """`id` opens that conversation or starts it; `resume` must name one that exists, or be "last".

    It is kept in the folder `store`, or else in the state folder; unless `stored`, nothing outlives the object.
    `on_web`, a message opens no file, and an answer names no flag or folder.
    """

    def __init__(
        self,
        writer: Writer | None = None,
        *,
        id: str | None = None,
        resume: str | None = None,
        store: Path | None = None,
        stored: bool = True,
        out: Path = Path("vibdoc-reports"),
        on_web: bool = False,
    ) -> None:
        self.writer, self.out, self.on_web = writer or Writer(), out, on_web
        self._store = Store((store or state_folder()) if stored else None)
        if resume == "last":
            with self._store.graph() as graph:
                latest = [each.config["configurable"]["thread_id"] for each in graph.checkpointer.list(None, limit=1)]
            resume = latest[0] if latest else resume
        self.id: str = id or resume or uuid.uuid4().hex[:12]
        self._config = {"configurable": {"thread_id": self.id}, "recursion_limit": RECURSION_LIMIT}
        if resume and not self._state():
            raise VibdocError(f"There is no conversation {resume!r}. Start one without --resume.")

    def _state(self) -> State:
        with self._store.graph() as graph:
            return graph.get_state(self._config).values

    def _remember(self, changes: Any) -> None:
        with self._store.graph() as graph:
            graph.update_state(self._config, {"said": "", "answer": None} | changes, as_node="answer")

    @property
    def focus(self) -> Focus:
        """What is open, with the settings in force."""
        return Focus.of_state(self._state())

    @property
    def case(self) -> Case:
        return self.focus.case()

    @property
    def last_change(self) -> dict[str, Any] | None:
        """What "undo" would take back from a plant. Conversations on one plant may hand it to each other."""
        return self._state().get("recorded")

    @last_change.setter
    def last_change(self, change: dict[str, Any] | None) -> None:
        if change != self.last_change:
            self._remember({"recorded": change})

    @property
    def writes_prose(self) -> bool:
        return self.writer.composes

    def look_at(self, focus: Focus) -> None:
        """Turn to what is open now. The history stays."""
        before, now = self.focus.to_state(), focus.to_state()
        if before != now:
            same_subject = before | {"settings": None} == now | {"settings": None}
            self._remember(now if same_subject else now | AFRESH | {"awaited": None})

    def open(self, source: Path | None, settings: Settings) -> None:
        """Turn to a recording or a plant's folder. With None, only the settings change."""
        if source is None:
            self.look_at(self.focus.with_settings(settings.given()))
        elif not source.exists():
            raise VibdocError(f"There is no file or folder {source}. Check the path.")
        else:
            self.look_at(
                Focus(plant=source, settings=settings) if source.is_dir() else Focus(file=source, settings=settings)
            )

    def ask(self, message: str) -> Answer:
        """The checked facts. A language model's prose comes from `add_prose`."""
        if not message.strip() or len(message) > MAX_MESSAGE_CHARACTERS:
            raise VibdocError(f"A question needs 1 to {MAX_MESSAGE_CHARACTERS:,} characters.")
        turn = Turn(self.writer, self.out, self.on_web)
        given = {"message": message, "number": self._state().get("number", 0) + 1}
        with self._store.graph() as graph:
            run_locally(graph, given, self._config, context=turn, durability="exit")
        assert turn.answer
        return turn.answer

    def add_prose(self, answer: Answer) -> Answer:
        """The answer with its facts joined up by the language model. Nothing is added to a safety stop."""
        if answer.urgent or not (self.writes_prose and answer.statements):
            return answer
        knowledge: list[Evidence] = list(retrieve(f"{answer.message} {answer.statements[0].text}"))
        try:
            prose = self.writer.prose(Brief(answer.statements, knowledge, question=answer.message))
            cited = {each.id: each for each in knowledge if any(each.id in claim.evidence for claim in prose)}
            answer = replace(answer, prose=prose, evidence=answer.evidence | cited)
        except LlmError as error:
            note = f"{error} This answer is written without it."
            answer = replace(answer, notes=list(dict.fromkeys([*answer.notes, note])))
        self._remember({"answer": answer.to_stored()})
        return answer

    def history(self) -> list[Answer]:
        """Every answer, the oldest first. One that was stored as text alone has it as its only note."""
        with self._store.graph() as graph:
            states = [each.checkpoint["channel_values"] for each in graph.checkpointer.list(self._config)][::-1]
        whole = {state["answer"]["number"]: state["answer"] for state in states if state.get("answer")}
        as_text = [state for state in states if state.get("said") and "answer" not in state]
        return [Answer(message=state["message"], notes=[state["said"]]) for state in as_text] + [
            Answer.of_stored(whole[number]) for number in sorted(whole)
        ]

    def starters(self) -> list[str]:
        return starters_for(self.focus)

    def forget(self) -> None:
        with self._store.graph() as graph:
            graph.checkpointer.delete_thread(self.id)
