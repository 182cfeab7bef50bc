import re

import pytest

from vibdoc.agent.catalogue import TOOLS
from vibdoc.agent.chat.lexicon import lexicon, tool_of
from vibdoc.agent.chat.mentions import read_mentions


def test_every_number_is_a_term_and_one_that_another_replaces_is_left_over():
    terms = read_mentions("900 rpm or 1200 rpm at 80% with an M16 and 7").terms
    assert [(term.words, *sorted(term.gives)) for term in terms] == [
        ("900 rpm", "figure"),
        ("1200 rpm", "rpm", "speed_rpm"),
        ("80%", "figure"),
        ("M16", "figure"),
        ("7", "number"),
    ]


def test_a_calculation_never_drops_a_number(talk):
    answer = talk("pump").ask("fault frequencies of a 6205 at 1500 rpm with 3% slip")
    assert not answer.claims and "no use for “3%”" in answer.text


def test_what_an_answer_leaves_out_is_told(talk):
    chat = talk("pump")
    assert chat.ask("what is the overall velocity at 30%").text.endswith("Not used: “30%”.")
    assert "Not used" not in chat.ask("what is the overall velocity in ips?").text
    both = chat.ask("what is wrong? what is the Strouhal number?").text
    assert "outer race" in both and ("cannot" in both or "did not understand" in both)


@pytest.mark.parametrize(
    "message",
    [
        "what is the Strouhal number?",
        "how much would a spare rotor set us back?",
        "which contractor rebuilt it?",
        "how do I lap a seal face?",
        "show the scalogram",
        "what is the flow through it?",
    ],
)
def test_what_cannot_be_served_gets_no_other_answer(talk, message):
    answer = talk("pump").ask(message)
    assert not answer.claims and "cannot" in answer.text


def test_the_question_is_shown_as_understood_and_another_reading_can_be_chosen(talk):
    chat = talk("fan")
    assert chat.ask("1x at the NDE in ips").understood == "The amplitude at a frequency (1x, NDE, ips)"
    answer = chat.ask("what is the zorp of the flange?")
    assert not answer.understood and "General knowledge" in answer.alternatives
    assert chat.ask(answer.alternatives["General knowledge"]).tools == ["search_knowledge"]
    assert chat.ask("Remaining life: how bad is it?").tools == ["estimate_life"]
    assert "cannot clear" in talk("sound").ask("Whether it can run: what of the snubber?").text


def test_every_intent_has_its_title_or_its_answer():
    assert set(lexicon().titles) == {intent for intent in lexicon().examples if tool_of(intent) in TOOLS}
    assert {*lexicon().refusals, *lexicon().beyond} <= lexicon().examples.keys()


def test_the_terminal_shows_ids_only_when_asked(cli, files):
    asking = ("ask", files["outer_race"], "What is wrong?", "--bearing", 6205)
    plain = cli(*asking)[1]
    assert plain.startswith("[The verdict]\n") and "verdict-" not in plain
    assert "[verdict-" in cli(*asking, "--evidence")[1]


def test_in_the_terminal_a_letter_picks_another_reading(cli, monkeypatch):
    typed = iter(["zorp quux gribble?", "a", "quit"])
    monkeypatch.setattr("builtins.input", lambda prompt: next(typed))
    out = cli("chat")[1]
    title = re.search(r"\[Or type a: ([^;\]]+)", out)[1]
    assert f"\n[{title}]\n" in out
