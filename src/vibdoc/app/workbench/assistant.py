"""The conversations beside the views. A machine shares one with its readings, and the plant has another."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from vibdoc.agent.chat.conversation import Answer, Conversation, Focus
from vibdoc.agent.ollama import local_models
from vibdoc.agent.writers import Writer
from vibdoc.core.errors import VibdocError
from vibdoc.plant.plant import Plant

_OWN_WRITERS = {"template": "vibdoc's own sentences", "lora": "the LoRA reporter"}
_OLLAMA = "ollama:"


class Assistant:
    """A `view` is the focus of the page that is open. A message may turn to another machine, until the next page."""

    def __init__(self, plant: Plant, writer: Writer) -> None:
        self._plant, self._writer = plant, writer
        self._views: dict[str, Focus] = {}
        self._awaiting_prose: dict[str, Answer] = {}
        self._turns = defaultdict[str, threading.Lock](threading.Lock)

    def writers(self) -> list[tuple[str, str]]:
        """Each with its title. The one that the server was started with comes first."""
        llm = self._writer.llm
        usual = _OLLAMA + llm.name if self._writer.name == "ollama" else self._writer.name
        names = dict.fromkeys([usual, *_OWN_WRITERS, *(_OLLAMA + model for model in local_models(llm.host))])
        return [(name, _OWN_WRITERS.get(name) or f"{name.removeprefix(_OLLAMA)} (Ollama)") for name in names]

    def _id(self, asset: str | None) -> str:
        return f"machine {self._plant.conversation_of(asset)}" if asset else "plant"

    def _conversation(self, asset: str | None, writer_name: str = "") -> Conversation:
        writer = self._writer
        if writer_name.startswith(_OLLAMA):
            writer = Writer("ollama", replace(writer.llm, name=writer_name.removeprefix(_OLLAMA)))
        elif writer_name:
            writer = replace(writer, name=writer_name)
        return Conversation(writer, id=self._id(asset), store=self._plant.folder, on_web=True)

    def opened(self, view: Focus) -> list[Answer]:
        """A page has opened: the next question is about its view. It gives the conversation so far."""
        self._views.pop(self._id(view.asset), None)
        return self._conversation(view.asset).history()

    def ask(self, view: Focus, question: str, writer_name: str) -> tuple[Answer, Focus]:
        """The checked facts, and the focus that the message leaves."""
        conversation = self._conversation(view.asset, writer_name)
        with self._turns[conversation.id], TemporaryDirectory(prefix="vibdoc-") as scratch:
            if self._views.get(conversation.id) != view:
                conversation.look_at(view)
                self._views[conversation.id] = view
            conversation.out = Path(scratch)  # a page offers a report by its own link
            # The plant's conversation holds the last change, so that "undo" finds it from any page.
            before = conversation.last_change = self._conversation(None).last_change
            answer = conversation.ask(question)
            if conversation.last_change != before:
                self._conversation(None).last_change = conversation.last_change
            if answer.wrote_to_plant:
                self._views.clear()
            self._awaiting_prose.pop(conversation.id, None)
            if conversation.writes_prose:
                self._awaiting_prose[conversation.id] = answer
            return answer, conversation.focus

    def awaits_prose(self, view: Focus) -> bool:
        return self._id(view.asset) in self._awaiting_prose

    def add_prose(self, view: Focus, writer_name: str) -> Answer:
        conversation = self._conversation(view.asset, writer_name)
        with self._turns[conversation.id]:
            if (answer := self._awaiting_prose.pop(conversation.id, None)) is None:
                raise VibdocError("The server was restarted before the language model wrote. Ask again.")
            return conversation.add_prose(answer)

    def forget(self, asset: str | None) -> None:
        self._views.pop(self._id(asset), None)
        self._conversation(asset).forget()

    @contextmanager
    def going_with(self, asset: str) -> Iterator[None]:
        """If the machine is gone after the block, so is its conversation."""
        conversation = self._conversation(asset)
        yield
        if all(each.name != asset for each in self._plant.assets()):
            self._views.pop(conversation.id, None)
            conversation.forget()
