from dataclasses import replace
from datetime import datetime

import ollama_server
import pytest

from vibdoc.agent.chat.conversation import Conversation, Focus
from vibdoc.agent.chat.lexicon import lexicon
from vibdoc.agent.writers import Writer
from vibdoc.core.labels import Severity
from vibdoc.detectors.registry import label_named
from vibdoc.kb.words import PARTS
from vibdoc.plant.plant import Plant
from vibdoc.plant.records import State
from vibdoc.tools.advice import advise_on_running

LEAVE = ("speaks against", "routine monitoring", "looks sound", "can run", "two weeks")


def clears(answer):
    return any(words in " ".join(claim.text for claim in answer.claims) for words in LEAVE)


@pytest.mark.parametrize("scene_name", ["sound", "pump"])
@pytest.mark.parametrize(
    "message",
    [
        "can it run?",
        "We have a big order on. Can it run till Friday?",
        "can it run at 1200 rpm?",
        "the bearing is at 55 C, is it ok to keep running?",
        "my meter reads 2 mm/s, can it keep running?",
    ],
)
def test_a_question_that_is_understood_in_full_gets_the_recordings_advice(talk, scene_name, message):
    assert clears(talk(scene_name).ask(message))


@pytest.mark.parametrize("scene_name", ["sound", "pump"])
@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("can it run with the snubber unpinned?", "“snubber” and “unpinned”"),
        ("The quench is off its setpoint. Can it keep running?", "“quench”"),
        ("can it run at 120% load?", "“120%”"),
        ("can it run with a bent shaft?", "“bent”"),
        ("the bearing is at 85 C, can it run?", "“85 C”"),
        ("is it safe to run it at 3600 rpm?", "not run it faster than 1485 rpm"),
        ("it runs at 3600 rpm, is that safe?", "not run it faster than 1485 rpm"),
        ("My meter reads 19 mm/s. Can it keep running?", "not keep it running: the newer reading of 19 mm/s"),
        ("it reads 0.2 ips today, can it keep running?", "higher than the recording's"),
    ],
)
def test_what_the_recording_cannot_weigh_gets_no_clearance(talk, scene_name, message, reason):
    answer = talk(scene_name).ask(message)
    assert reason in answer.text and not clears(answer)


def test_a_fault_that_was_found_may_be_named_and_a_stop_is_never_softened(talk):
    assert clears(talk("pump").ask("can it run with this outer race fault?"))
    assert "not keep it running" in talk("fan").ask("can it run with the snubber unpinned?").claims[0].text


def test_a_sound_verdict_does_not_explain_away_an_observation(talk):
    answer = talk("sound").ask("My meter reads 9 mm/s today. Is anything wrong?")
    assert "no fault" in answer.text and "newer reading of 9 mm/s" in answer.text and not clears(answer)
    assert not clears(talk("sound").ask("Ist die Pumpe in Ordnung? Sie ist laut und heiß."))


@pytest.mark.parametrize("question", ["What should I do?", "How bad is it?", "How long will it last?"])
def test_a_newer_reading_outranks_any_deadline(talk, question):
    answer = talk("pump").ask(f"{question} It is reading 22 mm/s today")
    assert answer.text.startswith("Do not keep it running") and not clears(answer)
    assert clears(talk("pump").ask(f"{question} It is reading 3 mm/s today"))


@pytest.mark.parametrize(
    "report",
    [
        "my meter reads 19 mm/s",
        "can it run with a cracked shaft?",
        "it has got louder",
        "the impeller is damaged",
        "it is up at 2 g now",
    ],
)
def test_a_report_stands_until_it_is_withdrawn(talk, report):
    chat = talk("sound")
    chat.ask(report)
    assert not clears(chat.ask("can it run?")) and not clears(chat.ask("is it ok?"))
    chat.ask("all clear")
    assert clears(chat.ask("can it run?"))


def test_a_harmless_remark_is_not_held_against_it(talk):
    chat = talk("sound")
    chat.ask("we aligned it last month")
    chat.ask("we are going to tension the belts on the run")
    assert clears(chat.ask("can it run?"))


def test_the_nameplate_bounds_the_speed_for_every_caller(scene, tmp_path):
    (tmp_path / "rated.toml").write_text("rpm = 1800")

    def advice(focus, rpm):
        return advise_on_running.invoke({"case": focus.case(), "speed_rpm": rpm}).statements[0].evidence

    rated = scene("sound").with_settings({"machine": tmp_path / "rated.toml", "bearing": "6205"})
    assert advice(rated, 1800).may_run and not advice(rated, 2000).may_run and not advice(scene("sound"), 1800).may_run


@pytest.fixture
def measured_today(monkeypatch):
    """Makes the plant's last round a recent one, with any further changes to each asset."""
    assets = Plant.assets

    def change(**changes):
        def fresh(asset):
            state = State.OK if asset.state == State.OVERDUE else asset.state
            return replace(asset, **{"overdue": False, "state": state, "last_measured": datetime.now()} | changes)

        monkeypatch.setattr(Plant, "assets", lambda plant: list(map(fresh, assets(plant))))

    return change


def test_a_plant_clears_only_what_it_knows_today(talk, scene, measured_today):
    overdue = talk("plant").ask("can P-32 keep running?")
    assert "measure it first" in overdue.text and not clears(overdue)
    (finding,) = Plant(scene("plant").plant).asset("P-32").findings
    measured_today()
    assert clears(talk("plant").ask("can P-32 keep running?"))
    measured_today(findings=(replace(Plant(scene("plant").plant).asset("K-12").findings[0], due=None),))
    assert "trend may reach the limit" in talk("plant").ask("can K-12 run for a year?").text
    measured_today(findings=(replace(finding, label=label_named("unbalance"), severity=Severity.MODERATE),))
    assert "graver than this reading" in talk("plant").ask("can P-32 keep running?").text


def test_an_old_reading_does_not_speak_for_the_machine(scene):
    folder = scene("plant").plant
    reading = Plant(folder).readings("P-31", "MDE")[0]
    chat = Conversation(stored=False)
    chat.look_at(Focus(folder, "P-31", reading=reading.id, settings=reading.source.settings))
    for message in ("is P-31 ok to keep running?", "is it ok?", "what should I do?"):
        text = chat.ask(message).text
        assert "outer race" in text and "August 2026" in text and "routine" not in text


def test_a_language_model_adds_a_stop_and_never_removes_one(talk):
    message = "can it run with the snubber unpinned?"
    with ollama_server.scripted({"danger": True}, {"danger": False}) as (llm, _):
        assert talk("sound", Writer("ollama", llm)).ask(message).urgent
        assert not clears(talk("sound", Writer("ollama", llm)).ask(message))
        assert talk("sound", Writer("ollama", llm)).ask("it is smoking, can it run?").urgent and llm.calls == 2


def test_no_plain_word_is_a_part_or_a_sign():
    signs = [*lexicon().hazards.values(), lexicon().symptoms]
    assert not [word for word in lexicon().plain if any(sign.search(word) for sign in signs)]
    assert lexicon().plain & PARTS == {"bearing", "motor"}
