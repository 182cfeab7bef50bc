import field_signals
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vibdoc.agent.catalogue import TOOLS
from vibdoc.agent.chat.conversation import Conversation, Focus
from vibdoc.agent.chat.figures import by_number
from vibdoc.evals.chat.judging import holds


@pytest.mark.parametrize(
    ("tool", "text", "arguments"),
    [
        ("calculate_drive", "19/57 teeth", {"gear_teeth": [19, 57]}),
        ("calculate_drive", "a 57 tooth wheel driven by 19 teeth", {"gear_teeth": [19, 57]}),
        ("calculate_drive", "a 2 m belt on sheaves of 20 and 40 cm", {"belt_mm": 2000, "pulleys_mm": [200, 400]}),
        ("calculate_drive", "fan pulley 400 mm, and the motor pulley is 200 mm", {"pulleys_mm": [200, 400]}),
        ("calculate_drive", "motor sheave 160 mm, fan sheave 320 mm", {"pulleys_mm": [160, 320]}),
        ("calculate_drive", "pulleys 200 and 355, belt 2240", {"belt_mm": 2240, "pulleys_mm": [200, 355]}),
        ("calculate_drive", "pulleys 8 and 14, a 90 inch belt", {"belt_mm": 2286}),
        ("balance_rotor", "radius 18", {}),
        ("balance_rotor", "G6.3 for 100 lb", {"grade": 6.3, "rotor_kg": 45.36}),
        (
            "balance_rotor",
            "with 10 g at 90° it is 3 mm/s at 80°; before, 5 mm/s @ 30",
            {"trial": ["10@90"], "trial_run": ["3@80"], "original": "5@30"},
        ),
        ("calculate_frequencies", "a 60 mm shaft", {}),
    ],
)
def test_numbers_go_to_the_arguments_that_declare_their_unit(tool, text, arguments):
    assert by_number(tool, text)[0] == arguments


WORDS = "0 7 1,5 1.2.3 mm g at @ ° teeth / and belt pulley G Hz"


@given(words=st.lists(st.sampled_from(WORDS.split()), max_size=9))
def test_only_numbers_of_the_text_are_taken(words):
    assert all(by_number(tool, " ".join(words))[1] <= set(words) for tool in TOOLS)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("fault frequencies for 8 balls of 10 mm on a 50 mm pitch at 600 rpm?", ["BPFO is 32 Hz", "BPFI is 48 Hz"]),
        ("fault frequencies in Hz and orders", ["~88.7 Hz", "3.58×"]),
        ("what Fmax for the retest?", ["sample rate of 25600"]),
        ("hunting tooth of 20 teeth into 41 at 1230 rpm?", ["~410 Hz", "~0.5 Hz"]),
        ("belt frequency for a 100 mm pulley at 1200 rpm, the belt is 1000 mm long", ["~6.283 Hz"]),
        ("The fan pulley is 400 mm and the motor pulley 200 mm, at 1470 rpm. How fast is the fan going?", ["735 rpm"]),
        ("First run 4 mm/s at 0 deg. With 10 g at 0 deg I get 2 mm/s at 0 deg. What weight and where?", ["20 g at 0°"]),
        ("permitted unbalance for G6.3, 100 kg, 3000 rpm?", ["2005 g mm"]),
        ("what resolution do I need to separate them?", ["^Give the speed, or two lines"]),
    ],
)
def test_a_calculator_works_from_the_message_and_not_from_the_open_recording(talk, message, expected):
    answer = talk("pump").ask(message)
    assert all(holds(each, answer) for each in expected) and not answer.urgent, answer.text


def test_each_number_is_shown_with_the_part_that_it_was_given(talk):
    understood = talk("nothing").ask("balance this: 6@40, trial 20g@0, 4@100").understood
    assert understood == "Balancing (original 6@40, trial 20@0, trial run 4@100)"


def test_a_field_test_reads_the_open_recording(tmp_path):
    def ask(file, message):
        chat = Conversation(stored=False, out=tmp_path)
        chat.look_at(Focus(file=file))
        return chat.ask(message)

    channels, turns = field_signals.vibration({"MDE-H": (6, 40), "MDE-V": (5, 130)})
    phases = field_signals.saved(tmp_path / "phase.csv", channels, turns)
    assert "90° apart" in ask(phases, "phase difference between horizontal and vertical?").text
    bump = field_signals.saved(tmp_path / "bump.csv", {"Sensor": field_signals.struck([(40, 0.03, 1)])})
    assert holds("~40 Hz", ask(bump, "This is a bump test. What are the natural frequencies?"))
