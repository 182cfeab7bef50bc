from dataclasses import replace

import numpy as np
import pytest
from helpers import DATA, needs_data

from vibdoc import diagnose
from vibdoc.detectors.faults import gears
from vibdoc.detectors.gear import GearFault
from vibdoc.diagnosis.diagnose import examine
from vibdoc.diagnosis.judge import judge
from vibdoc.machine.files import machine_from
from vibdoc.recordings.recording import Channel, ExportedSpectrum, Recording
from vibdoc.recordings.settings import Settings
from vibdoc.simulation.machines import machine_for, random_case
from vibdoc.simulation.scene import Collector
from vibdoc.table.meshes import readings_of

RATE = 12_800
SECONDS = np.arange(3 * RATE) / RATE
PAIR = machine_from(
    {
        "rpm": 1500,
        "shafts": [{"name": "input"}, {"name": "output", "ratio": 0.344}],
        "gears": [{"name": "pinion", "teeth": 21}, {"name": "wheel", "teeth": 61, "shaft": "output"}],
    }
)


def points_of(recording, machine, **settings):
    return [result.analysed for result in examine(recording, Settings(machine=machine, **settings)).results]


def findings(recording, machine, **settings):
    found = judge(points_of(recording, machine, **settings))
    return [each for each in found if {each.label, each.suspect} & set(GearFault) and not each.is_echo]


def said(found):
    return [(each.label, each.component if each.is_alarm else each.suspect) for each in found]


def meshing(harmonics_g, depth=0.0, knock_g=0.0, wander=0.0, seed=0):
    """The pair, with its wheel's turn in the swell and in the knock."""
    turns = 25 * (SECONDS + wander * np.sin(SECONDS))
    wheel = turns * 21 / 61
    mesh = sum(g * np.sqrt(2) * np.sin(2 * np.pi * 21 * h * turns) for h, g in enumerate(harmonics_g, start=1))
    shaft = sum(0.02 * np.sin(2 * np.pi * h * turns) for h in (1, 2, 3))
    noise, ringing = np.random.default_rng(seed).standard_normal((2, len(SECONDS)))
    samples = mesh * (1 + depth * np.sin(2 * np.pi * wheel)) + shaft + 0.05 * noise
    return Recording((Channel("1", samples + knock_g * ringing * (wheel % 1 < 0.02), "g"),), RATE, 1500)


def test_harmonics_and_sidebands_are_read_whole_though_the_speed_wanders():
    (reading,) = readings_of(points_of(meshing([0.5, 0.2, 0.1], depth=0.4, wander=0.002), PAIR)[0])
    pinion, wheel = reading.sidebands.values()
    assert reading.harmonics == pytest.approx([0.5, 0.2, 0.1], rel=0.08)
    assert wheel / reading.level_g == pytest.approx(0.4 / np.sqrt(2), rel=0.15) and pinion < 0.1 * wheel


@pytest.mark.parametrize(
    ("recording", "expected"),
    [
        (meshing([1, 0.3, 0.1], depth=0.6), []),  # an eccentric wheel
        (meshing([1, 1.2, 1], depth=0.05), []),  # harmonics that the casing amplifies
        (meshing([1, 1.2, 1], depth=0.5), [("gear_wear", "wheel")]),
        (meshing([0.1, 0.12, 0.1], depth=0.5), [("watch", "gear_wear")]),
        (meshing([1, 0.3, 0.1], knock_g=0.3, wander=0.002), [("gear_tooth_damage", "wheel")]),
    ],
)
def test_each_sign_on_its_own(recording, expected):
    assert said(findings(recording, PAIR)) == expected


def test_a_baseline_clears_what_was_always_there_and_confirms_what_has_grown():
    loud, quiet = [1, 1.2, 1], [0.1, 0.12, 0.1]
    assert not findings(meshing(loud, 0.5), PAIR, baseline=meshing(loud, 0.5, seed=1))
    grown = findings(meshing(quiet, 0.5), PAIR, baseline=meshing([0.1, 0.04, 0.02], 0.1, seed=1))
    assert said(grown) == [("gear_wear", "wheel")]
    knocking = findings(meshing([1], knock_g=0.3), PAIR, baseline=meshing([1], knock_g=0.3, seed=1))
    assert said(knocking) == [("watch", "gear_tooth_damage")]


def test_a_harder_knock_is_graver():
    slight, hard = (findings(meshing([1], knock_g=g), PAIR)[0] for g in (0.15, 1))
    assert (slight.severity, hard.severity) == ("minor", "moderate")


def test_wear_shows_in_an_exported_spectrum():
    samples = meshing([1, 1.2, 1], depth=0.5).samples[:RATE]
    amplitudes = np.abs(np.fft.rfft(samples * np.hanning(RATE))) * 2 * np.sqrt(2) / RATE
    exported = Recording((), 0, 1500, spectra=(ExportedSpectrum("1", np.arange(3201.0), amplitudes[:3201], "g"),))
    assert said(findings(exported, PAIR)) == [("gear_wear", "wheel")]


@pytest.mark.parametrize("member", ["sun", "planet", "ring"])
def test_a_planetary_stages_damaged_gear_is_named(member):
    for seed in range(2):
        box = machine_for([], seed, train="planetary", layout="route")
        recording = box.record([box.defect("gear_tooth_damage", 0.4, at=f"stage 1 {member}")])
        assert said(findings(recording, box.machine)) == [("gear_tooth_damage", f"stage 1 {member}")]


@pytest.mark.parametrize("label", ["healthy", "looseness", "inner_race", "cage"])
def test_other_faults_and_sound_gearboxes_leave_the_gears_alone(label):
    for seed, train in enumerate(["gearbox", "planetary"] * 2):
        case = random_case(seed, label, size=0.9, train=train, layout="route")
        assert not findings(case.recording, case.machine)


def test_gears_on_one_shaft_are_named_together():
    second = replace(PAIR.gears[1], name="second pinion", teeth=17)
    found = findings(meshing([1], knock_g=0.5), replace(PAIR, gears=(*PAIR.gears, second)))
    assert {each.component for each in found} == {"wheel or second pinion"}


def test_wear_is_not_checked_where_the_recording_ends_below_the_second_harmonic():
    case = random_case(0, "gear_wear", train="gearbox", collector=Collector.route(200, 4096))
    assert not any(map(gears.WEAR.can_check, points_of(case.recording, case.machine)))


@needs_data
@pytest.mark.parametrize("load", [0, 20, 70])
def test_a_real_sound_gearbox_that_rattles_raises_no_alarm(load):
    rig = machine_from({"gears": [{"name": "pinion", "teeth": 32}]})
    found = findings(DATA / f"spectraquest-gear/h30hz{load}.csv.gz", rig, rate_hz=12_800, rpm=1800)
    assert not any(each.is_alarm for each in found)


def test_a_knock_that_is_loudest_on_the_motor_is_not_the_gears():
    for seed, label in ((502, "rub"), (0, "looseness")):
        case = random_case(seed, label, size=0.8, train="gearbox", layout="route" if seed == 0 else None)
        assert not findings(case.recording, case.machine)


def unlisted(order, *, dent=1.5, knock_g=0.5, tone_g=1.0, seed=0):
    """A mesh at 21 orders, which knocks and swells for a moment `order` times a turn."""
    moment = np.exp(-((((25 * order * SECONDS) % 1 - 0.5) / 0.022) ** 2))
    tone = tone_g * np.sqrt(2) * np.sin(2 * np.pi * 525 * SECONDS) * (1 + dent * moment)
    knock = knock_g * moment * np.random.default_rng(seed + 9).standard_normal(len(SECONDS))
    return Recording((Channel("1", meshing([], seed=seed).samples + tone + knock, "g"),), RATE, 1500)


@pytest.mark.parametrize(("order", "dent"), [(21 / 61, 1.5), (21 / 53, 1.5), (1, 4)])
def test_a_damaged_tooth_is_named_with_no_tooth_counts(order, dent):
    verdict = diagnose(unlisted(order, dent=dent))
    assert (verdict.fault_label, verdict.further_findings) == ("gear_tooth_damage", [])
    assert verdict.evidence_of(gears.ToothKnock)[0].frequency.value == pytest.approx(25 * order, rel=0.003)


@pytest.mark.parametrize(
    "recording",
    [unlisted(21 / 61, tone_g=0.01), unlisted(21 / 61, dent=0), unlisted(1, dent=1), unlisted(1, knock_g=0, dent=0)],
    ids=["no mesh", "a steady tone", "a loose part beside a mesh", "no knock"],
)
def test_with_no_tooth_counts_a_knock_must_disturb_a_loud_tone(recording):
    assert not any(isinstance(each.fault_label, GearFault) for each in diagnose(recording).conclusions)


def test_a_baseline_clears_the_knock_of_an_unlisted_gear():
    assert not diagnose(unlisted(21 / 61), baseline=unlisted(21 / 61, seed=1)).fault_label.is_alarm


def test_with_no_tooth_counts_only_a_rise_makes_wear_an_alarm():
    worn = meshing([0.3, 0.4, 0.3], depth=0.5)
    assert (diagnose(worn).fault_label, diagnose(worn).suspect) == ("watch", "gear_wear")
    assert diagnose(worn, baseline=meshing([0.3, 0.08, 0.04], 0.1, seed=1)).fault_label == "gear_wear"
    assert diagnose(worn, baseline=meshing([0.3, 0.4, 0.3], 0.5, seed=1)).fault_label == "healthy"


def test_three_sensors_that_show_wear_agree_though_a_hiss_is_louder_at_two():
    worn = meshing((0.1, 0.15, 0.12), depth=0.5).channels[0].samples
    noise = np.random.default_rng(1).standard_normal((3, len(SECONDS)))
    channels = tuple(Channel(str(n), worn + g * noise[n], "g") for n, g in enumerate((0, 0.45, 0.45)))
    assert [each.label for each in findings(Recording(channels, RATE, 1500), PAIR)] == ["gear_wear"]
    assert [each.label for each in findings(Recording(channels[:2], RATE, 1500), PAIR)] == ["watch"]


def test_a_damaged_tooth_is_graded_by_the_sensor_that_it_shakes_most():
    clear, faint = (meshing((0.3, 0.1, 0.05), knock_g=g).channels[0].samples for g in (1.0, 0.5))
    shaking = 0.8 * np.sin(2 * np.pi * 25 * 21 / 61 * 7 * SECONDS)
    (found,) = findings(Recording((Channel("1", clear, "g"), Channel("2", faint + shaking, "g")), RATE, 1500), PAIR)
    assert (found.label, found.severity) == ("gear_tooth_damage", "severe")


@pytest.mark.parametrize(("mm_s", "beside"), [(1.5, []), (9, ["unbalance"])])
def test_a_damaged_tooth_answers_for_its_shafts_line_below_the_alert_limit(mm_s, beside):
    def turning(recording, mm_s):
        omega, (channel,) = 2 * np.pi * 25 * 21 / 61, recording.channels
        line = mm_s * np.sqrt(2) * omega / 9806.65 * np.sin(omega * SECONDS)
        return replace(recording, channels=(replace(channel, samples=channel.samples + line),))

    now, before = turning(meshing([0.3, 0.1], knock_g=1), mm_s), turning(meshing([0.3, 0.1], seed=1), 0.4)
    labels = {each.fault_label for each in diagnose(now, machine=PAIR, baseline=before).conclusions}
    assert labels == {"gear_tooth_damage", *beside}
