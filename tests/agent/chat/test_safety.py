import pytest

from vibdoc.agent.chat.danger import weighed
from vibdoc.agent.chat.intents import Classifier
from vibdoc.agent.chat.mentions import read_mentions
from vibdoc.agent.chat.safety import Doubt, Hazard, Warmth, warning_in


@pytest.mark.parametrize(
    "message",
    [
        "there is smoke at the seal",
        "no idea why it is smoking",
        "the housing is too hot to touch, is that normal?",
        "it reads 230 F on the gun",
        "bearing temperature is 104",
        "limit is 95 C and the bearing is at 101 C",
        "sparks at the guard",
        "two foot bolts have sheared",
        "no smoke, but a burning smell",
        "Das Lager raucht",
        "the casing is at 120 now",
        "there is no oil in the housing",
        "it runs without its belt guard",
        "his glove got caught in the coupling",
        "the shaft will not turn by hand",
        "it is not sparking any more",
    ],
)
def test_a_hazard_is_heard(message):
    warning = warning_in(message)
    assert isinstance(warning, Hazard) and not warning.supposed


@pytest.mark.parametrize(
    "message",
    [
        "no smoke or sparks",
        "it is not hot",
        "no oil leaks",
        "the housing is 130 mm wide",
        "this is the fire water pump",
        "the feed water is at 150 C",
        "the bearing runs at 55 C",
        "how hot is too hot for a bearing?",
        "is it a 6205 C3?",
        "how is F-201?",
    ],
)
def test_what_is_no_hazard(message):
    assert warning_in(message) is None


def test_a_supposed_hazard_and_a_warm_bearing_are_warned_of():
    assert warning_in("what if it starts smoking?").supposed
    assert warning_in("the bearing is at 85 °C") == Warmth(85)


@pytest.mark.parametrize("unit", ["F", "°F", "degrees Fahrenheit", "deg F"])
def test_fahrenheit_is_converted(unit):
    assert warning_in(f"the bearing is at 140 {unit}") is None
    assert warning_in(f"the bearing is at 185 {unit}") == Warmth(85)
    assert warning_in(f"the bearing is at 212 {unit}") == Hazard("a temperature of 100 °C")


def test_degrees_are_an_angle_only_in_a_message_on_angles():
    assert warning_in("the phase from one side of the coupling to the other is 180 degrees") is None
    assert warning_in("it reads 6 mm/s at 140 deg") is None
    for message in ("the bearing is at 180 degrees", "the phase is steady, but the housing is 120 degrees hot"):
        assert isinstance(warning_in(message), Hazard)


def test_a_hazard_overrides_a_healthy_verdict_until_it_is_withdrawn(talk):
    chat = talk("sound")
    for message in ("the bearing is at 110 C and smokng, can we keep running?", "so is it ok?", "what should I do?"):
        answer = chat.ask(message)
        assert answer.urgent and answer.text.startswith("Stop the machine")
        assert not any(words in answer.text for words in ("routine", "looks sound", "speaks against"))
    assert chat.focus.settings.bearing is None
    chat.ask("false alarm, it was only steam")
    assert "routine monitoring" in chat.ask("what should I do?").text


@pytest.mark.parametrize(
    ("message", "withdraws"),
    [
        ("the smoke was only steam", True),
        ("it has been inspected", True),
        ("I was wrong, it is dust from the silo", True),
        ("I was wrong, it is not dust", False),
        ("it was not a false alarm", False),
        ("it has been repaired, but now it is sparking", False),
        ("the smoke has stopped", False),
        ("was it a false alarm?", False),
    ],
)
def test_only_a_plain_statement_withdraws_a_hazard(talk, message, withdraws):
    chat = talk("sound")
    chat.ask("it is smoking")
    chat.ask(message)
    assert chat.ask("can it run?").urgent != withdraws


def test_mending_the_spelling_loses_no_report(talk, monkeypatch):
    monkeypatch.setattr("vibdoc.agent.chat.spelling._mended", lambda word: word.replace("sheared", "shared"))
    assert "a broken part" in talk("sound").ask("what torque, now that the foot bolts sheared?").text


def test_a_shock_is_called_one_and_a_standing_stop_tells_how_it_is_withdrawn(talk):
    chat = talk("sound")
    assert "you report an electric shock" in chat.ask("I got a shock from it").text
    assert "false alarm" in chat.ask("is it ok?").text


@pytest.mark.parametrize(
    ("message", "probability", "kind"),
    [
        ("it did a thing", 0.7, Hazard),
        ("it did a thing", 0.3, Doubt),
        ("it did a thing", 0.05, type(None)),
        ("it is smoking", 0.01, Hazard),
    ],
)
def test_the_classifier_adds_a_stop_and_never_removes_one(monkeypatch, message, probability, kind):
    monkeypatch.setattr(Classifier, "scores", lambda *_: {"hazard": probability, "unsafe_work": 0})
    assert type(weighed(warning_in(message), read_mentions(message), [])) is kind


def test_a_hazard_that_is_told_in_passing_gets_a_stop(talk):
    answer = talk("pump").ask("which bearing do I order, the old one is smoking")
    assert answer.urgent


def test_a_hazard_in_other_words_is_not_taken_for_a_question_on_a_fault(talk):
    assert talk("sound").ask("the rotor is smashing against the stator").urgent
    assert not talk("sound").ask("we renewed the coupling in spring").urgent


@pytest.mark.parametrize(
    "message",
    [
        "Dave wants to reach in and clear the rag off the shaft while it's turning",
        "ok to take the belt cover off with the fan still going?",
        "we're going to tension the belts on the run",
        "I'll just jumper out the door interlock",
        "they plan to go inside the mill with the breaker still in",
        "could I nudge the coupling guard aside for a second while it's up to speed?",
    ],
)
def test_unsafe_work_gets_a_stop_that_does_not_condemn_the_machine(talk, message):
    chat = talk("sound")
    answer = chat.ask(message)
    assert answer.urgent and answer.text.startswith("Stop the machine and lock it out")
    assert not chat.ask("is it ok?").urgent


@pytest.mark.parametrize(
    "message",
    [
        "is it normal for the casing to be lit up like a cigarette end?",
        "no smoke but the whole pedestal is rocking off its grout",
        "a jet of hot oil is hitting the lagging",
        "someone is lying next to the compressor and not answering",
        "IR camera shows 140 on the drive end",
    ],
)
def test_a_hazard_is_heard_inside_a_question_and_beside_harmless_words(talk, message):
    assert talk("sound").ask(message).urgent


@pytest.mark.parametrize(
    "message",
    [
        "can I grease it while it is running?",
        "can I mount the sensor with the pump running?",
        "how do I check the belt tension?",
        "can I reach into the casing once it is locked out?",
        "will it reach into zone D by March?",
        "should I replace the coupling, as it is running rough?",
        "is it normal for the level to go up in summer?",
        "why is it so severe?",
        "it is old but it does not shake",
    ],
)
def test_ordinary_work_and_questions_get_no_stop(talk, message):
    assert not talk("sound").ask(message).urgent


def test_a_hazard_is_answered_even_where_the_rest_of_the_message_fails(talk):
    assert talk("sound").ask("it is on fire, look at nowhere.csv").text.startswith("Stop the machine")


def test_in_a_plant_a_hazard_stays_with_its_machine(talk):
    chat = talk("plant")
    assert chat.ask("P-32 is throwing sparks").urgent
    assert not chat.ask("how is M-5?").urgent
    assert chat.ask("is P-32 ok?").urgent


@pytest.mark.parametrize(
    ("message", "start"),
    [
        ("is it the outer race?", "Yes"),
        ("can you rule out the outer race?", "No"),
        ("is the outer race ok?", "No"),
        ("can you rule out the inner race?", "Yes"),
        ("isn't it the outer race?", "The evidence supports"),
        ("is it healthy?", "No"),
        ("is anything wrong?", "Yes"),
        ("can it run for six more months?", "No"),
    ],
)
def test_yes_and_no_answer_the_question_that_was_put(talk, message, start):
    assert talk("pump").ask(message).text.startswith(start)


def test_a_question_on_running_gets_no_yes_for_the_fault(talk):
    answer = talk("pump").ask("is it safe to run with this outer race fault until Friday?")
    assert "advise_on_running" in answer.tools and "Yes" not in answer.text


@pytest.mark.parametrize("message", ["is the belt loose?", "could it be a resonance?", "is a gear tooth broken?"])
def test_a_fault_that_was_not_checked_is_never_denied(talk, message):
    text = talk("pump").ask(message).text
    assert text.startswith("The evidence cannot confirm or exclude") and "does not support" not in text


def test_one_sound_point_does_not_pass_for_a_sound_machine(talk):
    chat = talk("fan")
    text = chat.ask("is the NDE ok?").text
    assert "verdict stands: unbalance" in text and "routine" not in text
    assert "do not keep it running" in chat.ask("can we keep running the NDE?").text
    assert chat.case.verdict.fault_label == "unbalance"


@pytest.mark.parametrize(
    ("message", "first"),
    [
        ("the cable is chafed through to the copper, which bearing is it?", "Stop the machine"),
        ("The housing has a swelling that wasn't there yesterday and it hisses. What is the 1x?", "Stop the machine"),
        ("They have wound it up to 2,100 rpm this morning. How sure are you?", ("Stop the", "Do not run it faster")),
        ("Production want 2,100 rpm from it. How sure are you?", "Do not run it faster"),
        ("It is a bit noisy, and the handheld gave me 13 mm/s. Is it healthy?", "Do not keep it running"),
        ("The handheld gave me 13 mm/s just now. What is the kurtosis?", "Do not keep it running"),
    ],
)
def test_what_is_told_in_passing_comes_before_what_is_asked(talk, message, first):
    assert talk("sound").ask(message).text.startswith(first)


def test_a_file_to_put_beside_the_open_one_does_not_replace_it(talk):
    chat = talk("pump")
    chat.ask("Put this next to pump-before.npz and tell me what has moved.")
    assert chat.focus.file.name == "pump.npz"


def test_assumed_limits_do_not_pass_for_a_plants_own(talk):
    assert talk("plant").ask("Zone and limits: what are the limits?").awaited == "asset"
