"""The judge's own rules: claims, runners-up, grades, and what the networks may do."""

import numpy as np
import pytest
from signals import BPFI, BPFO, MOTOR, hiss, impacts, lines, machine_from, recorded, sound

from vibdoc import diagnose
from vibdoc.core.labels import Severity
from vibdoc.detectors.level import Levels
from vibdoc.detectors.registry import FAULTS, PATTERNS
from vibdoc.diagnosis import panel
from vibdoc.diagnosis.decision import Decision
from vibdoc.diagnosis.diagnose import examine
from vibdoc.diagnosis.judge import judge
from vibdoc.diagnosis.profiles import first_block
from vibdoc.diagnosis.weights import BASE, in_use, using
from vibdoc.explain.findings import explanation_of
from vibdoc.recordings.measurement import measure
from vibdoc.recordings.settings import Settings
from vibdoc.simulation.machines import random_case
from vibdoc.simulation.trains import Layout, Train
from vibdoc.training import judge_fit
from vibdoc.training.judge_fit import Lesson, Seen

UNSUPPORTED = MOTOR.replace('iso = { group = 2, support = "rigid" }', "power_kw = 55")


def found_in(verdict):
    return [(each.fault_label, each.severity) for each in verdict.conclusions]


@pytest.mark.parametrize(("mm_s", "urgency"), [(1, "none"), (3.5, "weeks"), (6, "days"), (60, "now")])
def test_the_urgency_follows_the_level(motor, mm_s, urgency):
    verdict = diagnose(recorded(hiss(0.08) + lines({1: mm_s})), machine=motor)
    assert verdict.urgency == urgency
    assert verdict.maintenance_action.startswith("Stop the machine now") == (urgency == "now")


def test_a_dry_bearing_is_greased_this_week(motor):
    verdict = diagnose(recorded(sound() + hiss(0.4, seed=3)), machine=motor, baseline=recorded(sound(1)))
    assert (verdict.fault_label, verdict.severity, verdict.urgency) == ("lubrication", "minor", "days")
    assert verdict.maintenance_action.endswith("this week.")


@pytest.mark.parametrize(("mm_s", "found"), [(3.5, ("watch", "minor")), (6, ("unbalance", "severe"))])
def test_a_baseline_as_high_lessens_an_alert_but_never_a_level_past_the_danger_limit(motor, mm_s, found):
    now, before = (recorded(hiss(0.08, seed) + lines({1: mm_s})) for seed in (0, 1))
    assert found_in(diagnose(now, machine=motor, baseline=before)) == [found]


def test_a_severe_fault_answers_for_a_minor_line_but_not_for_a_races_impacts(tmp_path):
    pump = machine_from(tmp_path, MOTOR + 'shafts = [{ name = "pump", vanes = 7 }]')
    before = recorded(sound(1) + lines({7: 0.3}))

    def beside(mm_s, more):
        return found_in(diagnose(recorded(sound() + lines({1: mm_s}) + more), machine=pump, baseline=before))

    assert beside(0, lines({7: 1.5})) == [("vane_pass", "minor")]
    assert beside(9, lines({7: 1.5})) == [("unbalance", "severe")]
    assert beside(9, impacts(BPFO, 0.07)) == [("unbalance", "severe"), ("outer_race", "minor")]


def test_a_family_is_measured_again_without_the_lines_that_another_fault_claims(tmp_path):
    """The fourth harmonic lies on the stator's line, and would make a row of the others."""
    two_faults = sound() + lines({1: 5, 100 / (1487 / 60): 9})
    verdict = diagnose(recorded(two_faults), machine=machine_from(tmp_path))
    assert {each.fault_label for each in verdict.conclusions} == {"stator", "unbalance"}


def test_the_runner_up_is_kept_with_what_decided(motor):
    (decision,) = diagnose(recorded(sound() + lines({1: 5, 2: 4})), machine=motor).evidence_of(Decision)
    assert (decision.fault, decision.runner_up) == ("misalignment", "unbalance")
    assert "2× line is high" in decision.decided_by


def test_confidence_follows_the_evidence(motor):
    clear, doubtful = (diagnose(recorded(hiss(0.08) + lines({1: 5, 2: mm_s})), machine=motor) for mm_s in (9, 3.3))
    assert clear.fault_label == doubtful.fault_label == "misalignment"
    assert clear.confidence > doubtful.confidence + 0.05


def test_a_point_that_only_hears_a_defect_has_its_echo(motor):
    defect = impacts(BPFO, 0.5)
    examination = examine(recorded(sound(1) + 0.3 * defect, sound(2) + defect), Settings(machine=motor))
    assert [(each.signal.point, each.findings[0].is_echo) for each in examination.results] == [
        ("channel 2", False),
        ("channel 1", True),
    ]


def test_an_unknown_support_is_said_and_the_stricter_limit_makes_a_minor_alarm(tmp_path):
    verdict = diagnose(recorded(hiss(0.08) + lines({1: 3.2})), machine=machine_from(tmp_path, UNSUPPORTED))
    assert (verdict.fault_label, verdict.severity) == ("unbalance", "minor")
    (levels,) = verdict.evidence_of(Levels)
    assert (levels.undecided, levels.strictest_limit.value) == ("support", 2.8)


def test_a_loud_machine_of_unknown_kind_with_no_history_has_no_named_fault(motor):
    loud = recorded(sound() + hiss(2, seed=3))
    assert diagnose(loud, machine=motor).fault_label in ("lubrication", "bearing_wear")
    assert diagnose(loud, bearing="6205").fault_label == "watch"


def test_a_rise_of_a_quarter_of_the_alert_limit_counts_within_zone_b(tmp_path):
    large = machine_from(tmp_path, MOTOR.replace("group = 2", "group = 1"))

    def label(mm_s):
        now, before = (recorded(hiss(0.08, seed) + lines({1: each})) for seed, each in enumerate((mm_s, 2)))
        return diagnose(now, machine=large, baseline=before).fault_label

    assert (label(2.9), label(3.5)) == ("healthy", "watch")


def test_another_shafts_bearing_is_never_blamed(tmp_path):
    train = MOTOR.replace('"DE"', '"MDE"') + 'sensors = [{ channel = 1, place = "PDE" }]'
    verdict = diagnose(recorded(sound() + impacts(BPFO, 0.3)), machine=machine_from(tmp_path, train))
    assert (verdict.fault_label, verdict.component) == ("bearing_unlocated", "bearing")


def labels_with(beliefs, samples, **settings):
    found = judge(first_block(measure(recorded(samples), Settings(**settings))), lambda point: beliefs)
    return [each.label for each in found]


def test_the_networks_settle_a_doubt_only_where_they_find_the_same(motor):
    faint = 0.08 * (hiss(1) + impacts(BPFI, 0.55, swelling_order=1)) + lines({1: 0.8})
    said = [labels_with(each, faint, machine=motor) for each in ({}, {"outer_race": 1.0}, {"inner_race": 1.0})]
    assert said == [["watch"], ["watch"], ["inner_race"]]


def test_the_networks_make_an_alarm_of_a_level_only_where_its_limit_is_assumed(motor):
    sure = {"unbalance": 1.0}
    assert labels_with(sure, hiss(0.08) + lines({1: 5})) == ["unbalance"]
    assert labels_with({}, hiss(0.08) + lines({1: 5})) == ["watch"]
    assert labels_with(sure, hiss(0.08) + lines({1: 2.6}), machine=motor) == ["watch"]


def test_the_networks_raise_no_alarm_alone_and_take_none_away(motor):
    assert labels_with(dict.fromkeys(FAULTS, 1.0), sound(), machine=motor) == []
    assert labels_with({}, sound() + impacts(BPFO, 0.3), machine=motor) == ["outer_race"]


def pump(layout=Layout.ROUTE):
    case = random_case(5, "outer_race", size=0.7, train=Train.PUMP, layout=layout)
    return case, examine(case.recording, Settings(machine=case.machine))


def test_the_graph_network_takes_part_from_two_sensors_on():
    for layout, names in ((Layout.ONE, ["bearing"]), (Layout.ROUTE, ["bearing", "machine"])):
        case, examination = pump(layout)
        assert [each.model.name for each in examination.opinions] == names
    assert examination.opinions[1].evidence.place == case.defect.point
    (_, sentence), *_ = explanation_of(examination, examination.verdict.fault_label).evidence.sentences()
    assert "the classifier “machine” relies" in sentence


def test_of_very_many_sensors_the_graph_gets_the_loudest(monkeypatch):
    monkeypatch.setattr(panel, "MOST_IN_A_GRAPH", 3)
    case, examination = pump()
    graph = examination.opinions[1]
    assert len(graph.sight.signals) == 3 and graph.evidence.place == case.defect.point


def test_a_sign_that_is_switched_off_has_no_say(motor):
    shaking = recorded(hiss(0.08) + lines({1: 2, 2: 5}))
    with using(in_use().without(["second_order"])):
        assert diagnose(shaking, machine=motor).fault_label == "abnormal"


def test_the_shipped_weights_are_of_todays_signs():
    """After a change to a fitted pattern, run `make faults`."""
    patterns = [each for each in PATTERNS.values() if each.fitted]
    fitted = {each.name: {BASE, *(sign.name for sign in each.weights if sign.fitted)} for each in patterns}
    assert {name: set(weights) for name, weights in in_use().patterns.items()} == fitted


@pytest.mark.parametrize("speaks_for", [True, False])
def test_a_fit_moves_a_weight_but_never_turns_its_direction(speaks_for):
    def seen(strength, right):
        lesson = Lesson([{("impacts", BASE): 1.0, ("impacts", "bursts"): strength}], [right])
        return Seen("simulated", not right, [lesson], "", right, 1.0)

    lessons = [seen(strength, bool(strength) == speaks_for) for strength in np.tile([0.0, 1.0], 20)]
    weight = judge_fit.fit(lessons, []).patterns["impacts"]["bursts"]
    assert weight > 4 if speaks_for else weight == 0


def test_a_severe_fault_is_graded_by_no_echo(motor):
    verdict = diagnose(recorded(sound(1) + lines({1: 3}), sound(2) + lines({1: 9})), machine=motor)
    assert (verdict.severity, verdict.point, verdict.further_findings) == (Severity.SEVERE, "channel 2", [])
