"""How long the chat takes to answer, and how well its classifier does on examples that it has not seen.

python benchmarks/chat.py
python benchmarks/chat.py --llm granite3.3:2b --sample 12
python benchmarks/chat.py --folds 5
"""

import argparse
import random
import time
from collections import Counter, defaultdict
from unittest.mock import patch

import numpy as np

from vibdoc.agent.catalogue import TOOLS
from vibdoc.agent.chat import accounting, intents
from vibdoc.agent.chat.choosing import feasible_scores, is_likely
from vibdoc.agent.chat.conversation import Conversation, warm_up
from vibdoc.agent.chat.lexicon import lexicon, tool_of
from vibdoc.agent.chat.turn import Request
from vibdoc.agent.ollama import Llm
from vibdoc.agent.writers import Writer
from vibdoc.evals.chat.judging import read_messages
from vibdoc.evals.chat.suite import SHIPPED, staged


def summary(name: str, seconds: list[float]) -> str:
    median, high = np.percentile(seconds, [50, 95])
    return (
        f"{name}: median {median:.3f} s, 95% within {high:.3f} s, slowest {max(seconds):.3f} s ({len(seconds)} answers)"
    )


def time_answers(llm: Llm | None, sample: int | None) -> None:
    """Each opening message of the development set, in a stored conversation, once the models are loaded."""
    messages = read_messages(SHIPPED / "development.toml").scenes
    asked = [(scene, message.ask) for scene, own in messages.items() for message in own if not message.follows]
    facts, prose = [], []
    with staged(set(messages)) as (folder, scenes):
        warm_up(None)
        for scene, text in random.Random(0).sample(asked, sample) if sample else asked:
            conversation = Conversation(Writer("ollama", llm) if llm else Writer(), out=folder / "out")
            conversation.look_at(scenes[scene])
            start = time.perf_counter()
            answer = conversation.ask(text)
            facts.append(time.perf_counter() - start)
            if conversation.add_prose(answer) is not answer:
                prose.append(time.perf_counter() - start)
    print(summary("checked facts", facts))
    if llm:
        print(summary("with the prose", prose), f"in {llm.calls} calls of {llm.name}")


def cross_validate(folds: int) -> None:
    """The chat's rule for answering, on each example in turn as if it were new. Figures are taken as used."""
    labelled = intents.examples()
    vectors, texts = intents.vectors_of(labelled), [text for own in lexicon().examples.values() for text in own]
    fold_of = np.random.default_rng(0).integers(folds, size=len(labelled))
    counts = {"with a tool": Counter[str](), "that vibdoc cannot serve": Counter[str]()}
    for fold in range(folds):
        fitting = np.flatnonzero(fold_of != fold)
        model, seen = intents.fitted([labelled[at] for at in fitting], vectors[fitting]), defaultdict(list)
        for at in fitting:
            for name in {labelled[at][1], tool_of(labelled[at][1])}:
                seen[name].append(texts[at])
        vocabularies = {intent: accounting.stems_in(" ".join(own)) for intent, own in seen.items()}
        with patch.object(accounting, "_vocabulary", vocabularies.__getitem__):
            for clause, intent in (labelled[at] for at in np.flatnonzero(fold_of == fold)):
                if tool_of(intent) not in (*TOOLS, *lexicon().beyond, *lexicon().refusals):
                    continue
                scores = feasible_scores(clause, model)
                best, *rivals = (
                    Request(tool_of(each), "", {}, score=scores[each], clause=clause, form=each) for each in scores
                )
                left = accounting.left_over(clause, clause.arguments, first := best.reading)
                is_answered = best.intent in TOOLS and is_likely(best, left, rivals, scores)
                result = "declined" if not is_answered else "its own tool" if first == intent else "another tool"
                counts["with a tool" if tool_of(intent) in TOOLS else "that vibdoc cannot serve"][result] += 1
    for kind, own in counts.items():
        print(f"{own.total()} examples {kind}:", *(f"{name} {n / own.total():.1%};" for name, n in own.most_common()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--llm", help="an Ollama model, to time its planning and prose too")
    parser.add_argument("--llm-host")
    parser.add_argument("--sample", type=int, help="time only this many messages")
    parser.add_argument("--folds", type=int, help="cross-validate the classifier instead")
    arguments = parser.parse_args()
    if arguments.folds:
        cross_validate(arguments.folds)
    else:
        time_answers(Llm(arguments.llm, arguments.llm_host) if arguments.llm else None, arguments.sample)
