import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vibdoc.agent.chat import terms
from vibdoc.agent.chat.clauses import clauses_of
from vibdoc.agent.chat.intents import CHECKED, SHIPPED, checksum_of, classifier, examples
from vibdoc.agent.chat.mentions import Names, read_mentions
from vibdoc.agent.chat.spelling import tidied


@pytest.mark.parametrize(
    ("clause", "arguments"),
    [
        ("demodulate between 2 and 4 kHz", {"low_hz": 2000, "high_hz": 4000}),
        ("zoom 500 to 2 kHz", {"low_hz": 500, "high_hz": 2000}),
        ("the peaks at 50 Hz and 100 Hz", {"at_hz": [50, 100]}),
        ("anything at 9,420 cpm", {"at_hz": [157]}),
        ("1x and twice running speed", {"at_orders": [1, 2]}),
        ("is there 2x line frequency", {"lines": ["twice mains"]}),
        ("waveform from 0.5 to 0.7 s", {"start_s": 0.5, "end_s": 0.7}),
        ("top five in ips", {"count": 5, "in_unit": "in/s"}),
        ("a 100 hp pump on springs", {"power_kw": pytest.approx(74.57), "kind": "pump", "support": "flexible"}),
        ("for three more weeks", {"days": 21}),
        ("how is p101 at MDE", {"assets": ["P-101"], "points": ["MDE"]}),
        ("and F-201?", {"assets": ["F-201 Draught fan"]}),
        ("is the belt loose", {"faults": ["belt"]}),
    ],
)
def test_arguments_come_from_the_words(clause, arguments):
    found = read_mentions(clause, Names(["P-101", "P-1011", "F-201 Draught fan"], ["MDE"])).arguments
    assert {name: found.get(name) for name in arguments} == arguments


def test_typing_errors_are_mended_and_real_words_left():
    assert tidied("wats the vibraton on teh brg") == "what is the vibration on the bearing"
    assert tidied("the spare has a stroke of Polyrex") == "the spare has a stroke of Polyrex"


def test_a_message_is_cut_between_questions_only():
    assert clauses_of("What is wrong, and how bad is it? Show peaks between 1.5 and 3 kHz.") == [
        "What is wrong",
        "how bad is it?",
        "Show peaks between 1.5 and 3 kHz.",
    ]


def test_the_shipped_classifier_was_fitted_to_these_examples():
    remedy = "run `python -m vibdoc.agent.chat.intents`"
    with np.load(SHIPPED) as arrays:  # a change to a label's words, the shorthand or the mentions shows here
        assert arrays["fitted_to"] == checksum_of(examples(CHECKED)), remedy
    assert classifier().encoder.intents == classifier().intents, "run `python -m vibdoc.agent.chat.tuning`"


def test_the_checksum_follows_how_the_examples_are_read(monkeypatch):
    def checksum():
        return checksum_of([(read_mentions("is the spiky one high"), "measure")])

    before = checksum()
    monkeypatch.setitem(terms.LEVELS, "kurtosis", "spiky")
    assert checksum() != before


def test_a_sound_word_is_not_mended_into_another():
    assert tidied("the bolts have sheared and it is smokng") == "the bolts have sheared and it is smoking"


WORDS = (
    "what is the at to zoom peak 0 1x 0x 1e999 -5 99999999 2,000 1.2.3 Hz kHz rpm mm/s s top 6205 bearing and ? ( \\"
)


@given(words=st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=8))
def test_any_message_gets_an_answer(scene, words):
    from vibdoc.agent.chat.conversation import Conversation

    chat = Conversation(stored=False)
    chat.look_at(scene("pump"))
    assert chat.ask(" ".join(words)).text
