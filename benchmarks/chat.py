"""How long the chat takes to answer.

python benchmarks/chat.py
python benchmarks/chat.py --llm granite3.3:2b --sample 12
"""

import argparse
import random
import time

import numpy as np

from vibdoc.agent.chat.conversation import Conversation, warm_up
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--llm", help="an Ollama model, to time its planning and prose too")
    parser.add_argument("--llm-host")
    parser.add_argument("--sample", type=int, help="time only this many messages")
    arguments = parser.parse_args()
    time_answers(Llm(arguments.llm, arguments.llm_host) if arguments.llm else None, arguments.sample)
