"""Words as the keyword search and the verifier compare them."""

import re
from functools import lru_cache


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# What is true of one of these is not true of another.
PARTS = word_set(
    "bearing shaft rotor stator motor coupling gear pinion impeller belt pulley seal housing casing foundation "
    "baseplate valve pipe filter strainer brake winding"
)
# Words that say nothing of what a question or a passage is about.
_COMMON = word_set(
    "a an the this that these those it its they their them there here we our us you your i me my is are was were be "
    "been being has have had do does did done of in on at to for from by with as into about and or but so if then "
    "than what whats which where when why who how much many can could should would will shall may must need needs "
    "s t please tell say says said mean means use used get give manual handbook according any some go goes put "
    "happen happens called know want look like take takes exactly actually really just explain per"
)
# Each word stands for the others on its line.
_SYNONYMS = (
    "remedy fix cure repair mend",
    "sign symptom",
    "confirm prove verify",
    "defect fault damage damaged faulty",
    "grease regrease greasing regreasing",
    "lubrication lubricant lubricate relubricate lube",
    "tension retension",
    "sleeve journal",
    "sensor accelerometer transducer",
    "vfd inverter vsd",
    "unbalance imbalance",
    "speed rpm",
    "tooth teeth",
    "foot feet",
    "replace renew swap",
    "clean wash",
    "bolt screw",
    "pulley sheave",
    "cage retainer",
    "race raceway",
    "vane blade",
    "cause reason",
    "limit threshold",
    "strobe stroboscope",
    "tachometer tach tacho",
    "store storage stored",
    "safe safely safety dangerous",
    "loose looseness",
    "misalignment misaligned",
    "bent bowed bend",
    "high tall big large",
)
_PLAIN_WORDS = {word: line.split()[0] for line in _SYNONYMS for word in line.split()}


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    import snowballstemmer

    # A stemmer keeps its state in the object, so threads cannot share one.
    return snowballstemmer.stemmer("english").stemWord(word)


def keywords(text: str) -> list[str]:
    words = (word for word in re.findall(r"[^\W_]+", text.casefold().replace("×", "x")) if word not in _COMMON)
    return [stem(_PLAIN_WORDS.get(word) or _PLAIN_WORDS.get(word.removesuffix("s"), word)) for word in words]
