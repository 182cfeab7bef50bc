import shutil
from dataclasses import replace
from datetime import datetime, timedelta

import field_signals
import pytest

from vibdoc.agent.chat.conversation import Conversation, Focus
from vibdoc.agent.chat.edits import set_up_of
from vibdoc.agent.chat.horizon import day_behind, day_moved_to
from vibdoc.agent.chat.mentions import Names, read_mentions
from vibdoc.agent.writers import Writer
from vibdoc.app.workbench.assistant import Assistant
from vibdoc.evals.chat.judging import holds
from vibdoc.plant.plant import Plant
from vibdoc.plant.records import State
from vibdoc.tools.field.entry import field_test
from vibdoc.tools.plant_evidence import RoundChange
from vibdoc.tools.query import query_plant


def test_a_rise_of_the_acceleration_is_told_before_a_fall_of_the_velocity(scene):
    before = Plant(scene("plant").plant).rounds("P-32", last=1)[0]

    def with_levels(**levels):
        return replace(before, readings=(replace(before.readings[0], indicators=levels),))

    change = RoundChange.of(
        "P-32", with_levels(velocity=2, acceleration=1), with_levels(velocity=1.2, acceleration=1.6)
    )
    assert change.indicator == "acceleration"


def test_a_machine_with_one_point_left_out_is_listed_as_overdue(scene, monkeypatch):
    folder = scene("plant").plant
    asset = replace(Plant(folder).asset("P-32"), state=State.OVERDUE, overdue=False)
    monkeypatch.setattr(Plant, "assets", lambda plant: [asset])
    assert "is overdue" in query_plant.invoke({"batch": folder, "about": "readings"}).statements[0].text


@pytest.fixture
def own_plant(scene, tmp_path):
    """A copy of the scene's, and a conversation on it."""
    plant = Plant(shutil.copytree(scene("plant").plant, tmp_path / "plant"))
    chat = Conversation(stored=False)
    chat.look_at(Focus(plant.folder))
    return plant, chat


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("what is in alarm in the raw mill?", ["^(?!.*K-12).*P-31", "in “Raw mill” in alarm: 1"]),
        ("list everything in the Kiln area", ["^(?!.*P-31).*K-12.*P-32"]),
        ("what is wrong in the quarry area?", ["no area “quarry”.*“Kiln”"]),
        ("break the alarms down by area", ["2 machines in “Kiln”: 1 in alarm"]),
        ("which findings were new in March 2026?", ["^(?!.*P-31).*M-5.*inner race", "31 March 2026: 1"]),
        ("which machines use a 6205?", ["“6205”: 4"]),
        ("which machines use a 6312?", ["“6312”: none"]),
        ("which machines are above 4.5 mm/s?", ["^(?!.*P-31).*K-12", "~5.5 mm/s"]),
        ("anything above 4.5?", ["^(?!.*P-31).*K-12"]),
        ("which area is worse, Kiln or Raw mill?", ["in “Kiln”", "in “Raw mill”"]),
        ("which machines are above their alert limit?", ["^(?!.*P-31).*K-12", "alert limit: 1"]),
        ("which machines are above their danger limit?", ["danger limit: none"]),
        ("who are my bad actors?", ["P-31.*M-5.* 1 finding, open for 122 days"]),
        ("what spares do the open jobs need?", ["^1 of “bearing 6205”, for “P-31”"]),
        ("there is a shutdown in three weeks, what goes on the list?", ["work order.*P-31", "due by .*: 2"]),
        ("why did M-5 go green again?", ["^“M-5”.*10 July 2026"]),
        ("what was K-12 reading in April 2026?", ["3.5\\d mm/s on 10 April 2026"]),
        ("what changed on K-12 since February 2026?", ["^From 10 February 2026 to 10 August 2026"]),
        ("trend of K-12 compared to April 2026", ["10 April 2026"]),
    ],
)
def test_one_query_filters_sorts_and_counts(own_plant, message, expected):
    answer = own_plant[1].ask(message)
    assert all(holds(each, answer) for each in expected), answer.text


def test_it_is_the_machine_last_spoken_of(talk):
    chat = talk("plant")
    chat.ask("how is K-12?")
    assert holds("“K-12” shows.*“P-31” shows", chat.ask("compare it with P-31"))
    chat.ask("how is K-12?")
    assert chat.ask("why is the pump in alarm?").awaited == "asset"


def test_advice_goes_by_the_findings_own_date_and_a_persons_call(own_plant):
    plant, chat = own_plant
    assert "the repair was due on 24 July 2026" in chat.ask("can K-12 keep running?").text
    plant.record("K-12", "call", found="looseness")
    advice = chat.ask("what should we do about K-12?").text
    assert "tighten" in advice and "balance the rotor" not in advice
    assert "stands as looseness" in chat.ask("what changed since the last round?").text
    plant.record("K-12", "call", found="healthy")
    assert "dismissed on" in chat.ask("how is K-12?").text
    assert "“K-12” stands as no fault" in chat.ask("can K-12 keep running?").text


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("how is dryer fan 1?", ["31-FN-101"]),
        ("and the dryer exhaust fan?", ["31-FN-101", "31-FN-102"]),
        ("fn102 again", ["31-FN-102"]),
        ("can the air compressor run?", ["K-4"]),
        ("is the fan or the motor at fault?", None),
    ],
)
def test_a_machine_is_known_by_its_description_and_the_end_of_its_tag(words, meant):
    descriptions = ["Dryer exhaust fan 1", "Dryer exhaust fan 2", "Instrument air compressor"]
    names = Names(["31-FN-101", "31-FN-102", "K-4"], descriptions=descriptions)
    assert read_mentions(words, names).arguments.get("assets") == meant


def test_no_number_of_a_limit_is_dropped(own_plant):
    both = own_plant[1].ask("set the temperature alarm on K-12 to 70 and trip 85").text
    assert "alert limit to 70 °C and the danger limit to 85 °C" in both
    assert not own_plant[1].ask("set the alert on K-12 to 5 or 6 mm/s").is_proposal


def test_a_repair_is_told_with_its_result(own_plant):
    plant, chat = own_plant
    plant.record("M-5", "repair", time=datetime(2026, 5, 20))
    assert holds("^The repair .* passed its check.*acceleration went from", chat.ask("did the repair on M-5 work?"))


def test_an_entry_is_written_only_after_a_yes_and_undo_takes_back_just_that(own_plant):
    plant, chat = own_plant
    message, yesterday = "K-12 was balanced yesterday, close it out", (datetime.now() - timedelta(1)).date()
    for replies in (["no", "yes"], ["how is P-31?", "yes"]):
        assert "Shall I record a repair, for “K-12”" in chat.ask(message).text
        assert not any(chat.ask(reply).wrote_to_plant for reply in replies) and not plant.events()
    chat.ask(message)
    assert chat.ask("yes").wrote_to_plant and not chat.ask("yes").wrote_to_plant
    assert [(each.asset, each.kind, each.time.date()) for each in plant.events()] == [("K-12", "repair", yesterday)]
    assert "not been measured since its repair" in chat.ask("can K-12 run?").text
    other = plant.record("K-12", "comment", "from the form")
    chat.look_at(Focus(plant.folder, "P-31"))
    assert "Undone: a repair" in chat.ask("undo").text and plant.events() == [other]
    assert plant.asset("K-12").state == State.ALARM


@pytest.mark.parametrize(
    ("message", "label", "severity"),
    [
        ("dismiss the finding on K-12", "healthy", "none"),
        ("change the call on K-12 to looseness", "looseness", "moderate"),
        ("upgrade K-12 to severe", "unbalance", "severe"),
    ],
)
def test_a_call_changes_the_finding(own_plant, message, label, severity):
    plant, chat = own_plant
    chat.ask(message)
    chat.ask("yes")
    assert (plant.asset("K-12").label, plant.asset("K-12").severity) == (label, severity)


@pytest.mark.parametrize(
    "message",
    ["move the repair of K-12 back", "mark K-12 and P-31 as repaired", "reopen the finding I dismissed on K-12"],
)
def test_what_is_no_entry_for_one_machine_is_not_proposed(own_plant, message):
    plant, chat = own_plant
    assert "othing was recorded" in chat.ask(message).text
    assert not chat.ask("yes").wrote_to_plant and not plant.events()


def test_a_findings_date_is_moved_after_a_yes_and_undone(own_plant):
    plant, chat = own_plant
    before, wanted = plant.findings("K-12")[0].due, datetime.now() + timedelta(40)
    assert "in place of 24 July 2026" in chat.ask(f"move the K-12 job to {wanted.day} {wanted:%B}").text
    assert chat.ask("yes").wrote_to_plant and plant.findings("K-12")[0].due.date() == wanted.date()
    assert chat.ask("undo").wrote_to_plant and plant.findings("K-12")[0].due == before
    assert "no such open finding" in chat.ask("move the P-32 job to 3 March").text


@pytest.mark.parametrize(
    ("words", "days"),
    [("back two weeks", 24), ("forward a week", 3), ("forward a month", 0), ("due in 3 days", 3), ("to tomorrow", 1)],
)
def test_a_span_moves_a_date_from_where_it_stands(words, days):
    today = datetime.combine(datetime.now(), datetime.min.time())
    assert day_moved_to(words, today + timedelta(10)) == today + timedelta(days)


def test_a_day_of_the_week_or_month_is_the_next_for_a_date_and_the_last_for_a_repair():
    now, friday, third = datetime.now(), day_moved_to("to Friday", None), day_moved_to("to the 3rd", None)
    assert (friday.weekday(), third.day) == (4, 3) and now < friday <= now + timedelta(7) and now < third
    assert now - timedelta(8) < day_behind("greased it on Friday") < now


@pytest.mark.parametrize(("asset", "keeps_number"), [("K-12", True), ("M-5", False)])
def test_a_dismissed_finding_is_reopened_and_a_cleared_one_opened_anew(own_plant, asset, keeps_number):
    plant, chat = own_plant
    (finding,) = plant.findings(asset, closed=True)
    if finding.is_open:
        plant.record(asset, "call", found="healthy")
    assert "is open again" in chat.ask(f"reopen the finding on {asset}").text and not plant.findings(asset)
    assert chat.ask("yes").wrote_to_plant
    assert [(e.number == finding.number, e.label) for e in plant.findings(asset)] == [(keeps_number, finding.label)]
    assert chat.ask("undo").wrote_to_plant and not plant.findings(asset)


def test_a_kept_field_test_is_quoted_with_its_numbers(own_plant, tmp_path):
    plant, chat = own_plant
    assert "kept of “K-12”: none" in chat.ask("what did the bump test on K-12 show?").text
    bump = field_signals.saved(tmp_path / "bump.csv", {"Sensor": field_signals.struck([(40, 0.03, 1)])})
    field_test("resonance", bump, plant=plant, asset="K-12", date=datetime(2026, 8, 12))
    field_test("balance", plant=plant, asset="K-12", original="4@0", trial=["10@0"], trial_run=["2@0"])
    for message in ("what did the bump test on K-12 show?", "where is the natural frequency of K-12?"):
        answer = chat.ask(message)
        assert holds("^On 12 August 2026", answer) and holds("~40 Hz", answer) and "20 g" not in answer.text
    assert holds("20 g at 0°.*Resonance test", chat.ask("which field tests have been done on K-12?"))


def test_a_limit_is_set_after_a_yes_and_undone(own_plant):
    plant, chat = own_plant
    asked = chat.ask("Set the alert on K-12 to 6.5 mm/s, it has always run like that")
    assert "Shall I set the alert limit to 6.5 mm/s" in asked.text and "4.5" in alarms_of(plant, "K-12")
    assert chat.ask("yes").wrote_to_plant
    assert "6.5" in alarms_of(plant, "K-12") and "7.1" in alarms_of(plant, "K-12") and "4.5" in alarms_of(plant, "P-32")
    assert "Undone" in chat.ask("undo").text and "4.5" in alarms_of(plant, "K-12")


def alarms_of(plant, asset):
    return str(set_up_of(plant, asset)[0].alarms)


def test_undo_leaves_a_limit_that_was_changed_since(own_plant):
    plant, chat = own_plant
    chat.ask("set the acceleration alert on P-32 at MDE to 2 g")
    chat.ask("yes")
    assert [(each.measure, each.point, each.alert) for each in plant.limits("P-32")] == [("acceleration", "MDE", 2)]
    plant.set_limit("P-32", "acceleration", point="MDE", alert=3)
    assert not chat.ask("undo").wrote_to_plant and plant.limits("P-32")[0].alert == 3


def test_one_named_bearing_is_corrected_and_no_other(own_plant):
    plant, chat = own_plant

    def bearings():
        machine, sensors = set_up_of(plant, "P-31")
        return {each.place: machine.bearings_at(each)[0].bearing.name for each in sensors}

    assert "for one bearing" in chat.ask("the bearing of P-31 is actually a 6309").text
    assert "to a 6309, in place of a 6205?" in chat.ask("the PDE bearing of P-31 is actually a 6309").text
    assert bearings() == {"MDE": "6205", "PDE": "6205"}
    chat.ask("yes")
    assert bearings() == {"MDE": "6205", "PDE": "6309"}
    assert chat.ask("undo").wrote_to_plant and bearings() == {"MDE": "6205", "PDE": "6205"}


def test_in_the_workbench_undo_finds_the_last_change_from_another_page(own_plant):
    plant, _ = own_plant
    assistant = Assistant(plant, Writer())
    for message in ("set the alert to 6.5 mm/s", "yes"):
        assistant.ask(Focus(plant.folder, "K-12"), message, "")
    assert "6.5" in alarms_of(plant, "K-12")
    assert "Undone" in assistant.ask(Focus(plant.folder, "P-31"), "undo", "")[0].text
    assert "4.5" in alarms_of(plant, "K-12")
    assert "no correction to undo" in assistant.ask(Focus(plant.folder), "undo", "")[0].text
