"""What several readings show, as the judge weighs it."""

from dataclasses import replace
from datetime import datetime, timedelta

import pytest
from helpers import SETTINGS, simulated

from vibdoc.core.labels import Condition
from vibdoc.core.quantities import Quantity
from vibdoc.detectors.bearing import BearingFault
from vibdoc.diagnosis.diagnose import examine_measurement
from vibdoc.diagnosis.lasting import lasting_among, lasting_at
from vibdoc.diagnosis.weights import in_use, using
from vibdoc.models.folder import load_model
from vibdoc.plant.codec import dumps
from vibdoc.plant.past import Conditions, Past, Trace
from vibdoc.recordings.measurement import Measurement, measure
from vibdoc.recordings.recording import OverallValue, Recording
from vibdoc.recordings.settings import Settings
from vibdoc.table.history import may_be_chance

START = datetime(2024, 1, 1)
OUTER = BearingFault.OUTER_RACE


def trace(day, rpm=1480, label=Condition.HEALTHY, **indicators):
    time = START + timedelta(days=day)
    return Trace(time, time, datetime.min, label, rpm, 12_800, True, indicators, True)


def history_of(traces, day=None, rpm=1480):
    stored = tuple(map(dumps, traces))
    past = Past(stored, tuple((each, b"") for each in stored[:6]))
    return past.history(Conditions(rpm, 12_800, True), START + timedelta(days=day or len(traces)))


def lasting(name, sound, later, rpm=1480, **others):
    """For each lasting rise, whether it is significant."""
    *traces, now = (trace(n, 1480 if n < 6 else rpm, **{name: v}, **others) for n, v in enumerate([*sound, *later]))
    return [each.rise.is_significant for each in lasting_among(now.indicators, rpm, history_of(traces, rpm=rpm))]


def examined(recording, history=None):
    (signal,) = measure(recording, Settings(**SETTINGS)).signals
    return examine_measurement(Measurement((replace(signal, history=history),)), load_model())


def indicators_of(recording):
    return examined(recording).results[0].profile.indicators


@pytest.mark.parametrize(
    ("later", "found"), [([1, 3], []), ([1.8, 1.8], [False]), ([3, 3, 3], [True]), ([3, 3, 1], [])]
)
def test_a_level_has_to_stay_up(later, found):
    assert lasting("velocity", [1] * 6, later) == found


def test_scatter_and_speed_explain_a_rise():
    assert not lasting("velocity", [0.7, 1.4] * 3, [1.9, 1.9])
    assert not lasting("velocity", [1] * 6, [1.8, 1.8], rpm=1650)


def test_a_faint_comb_counts_at_any_speed_unless_chance_makes_as_much():
    assert lasting("outer_race", [0] * 6, [0.05, 0.03, 0.06], rpm=900) == [False]
    assert not lasting("outer_race", [0] * 6, [0.05, 0.03, 0.06], bearing_unlocated=0.08)
    assert not lasting("outer_race", [0] * 6, [0, 0, 0.2])


@pytest.mark.parametrize(("usual", "said"), [(0, "not in the baseline"), (0.05, "now 6 times its baseline")])
def test_a_comb_is_no_multiple_of_a_baseline_that_had_none(usual, said):
    traces = [trace(day, outer_race=usual if day < 6 else 0.2) for day in range(8)]
    (found,) = lasting_among({"outer_race": 0.3}, 1480, history_of(traces))
    assert said in found.evidence.statements()[0].text


@pytest.mark.parametrize(("label", "lasts"), [(OUTER, False), (Condition.HEALTHY, True)])
def test_a_comb_that_has_gone_since_an_alarm_does_not_last_by_the_mean(label, lasts):
    traces = [*(trace(day, outer_race=0) for day in range(6)), trace(6, label=label, outer_race=0.6)]
    assert bool(lasting_among({"outer_race": 0.04}, 1480, history_of(traces))) == lasts


@pytest.mark.parametrize(("times", "count", "label"), [(1, 2, "healthy"), (1.9, 1, "watch"), (3, 2, "abnormal")])
def test_a_level_that_has_stayed_up_is_found_with_no_pattern(times, count, label):
    sound = simulated()
    level = indicators_of(sound)["high_frequency"]
    traces = [trace(day, high_frequency=level / (times if day < 6 else 1)) for day in range(6 + count)]
    assert examined(sound, history_of(traces)).verdict.fault_label == label


def test_an_overall_value_lasts_as_any_other():
    meter = Recording((), 0.0, 1480, overalls=(OverallValue("velocity", Quantity(1.0, "mm/s", "RMS")),))
    traces = [trace(day, velocity=0.35 if day < 6 else 1.0) for day in range(8)]
    labels = [examined(meter, history).verdict.fault_label for history in (None, history_of(traces))]
    assert labels == ["no_fault_seen", "abnormal"]


@pytest.mark.parametrize(("fault_level", "alone", "with_history"), [(0.25, "watch", OUTER), (0.2, "healthy", "watch")])
def test_a_lasting_comb_is_an_alarm_only_where_the_reading_suspects_it(fault_level, alone, with_history):
    faint = simulated("outer_race", fault_level=fault_level)
    depth = indicators_of(faint)[OUTER]
    traces = [trace(day, outer_race=0 if day < 6 else depth) for day in range(8)]
    assert [examined(faint, each).verdict.fault_label for each in (None, history_of(traces))] == [alone, with_history]


@pytest.mark.parametrize(
    ("levels", "days_apart", "is_severe"),
    [
        ((1.6, 2.0, 2.5, 3.0), 0.3, True),
        ((1.6, 2.0, 2.5, 3.0), 30, False),
        ((3.0, 3.1, 2.9, 3.0), 0.3, False),
        ((1.1, 1.3, 1.7, 2.0), 0.3, False),
        ((1.6, 1.6, 1.6, 3.0), 0.3, False),
    ],
    ids=["races", "slowly", "steady", "still low", "one jump"],
)
def test_a_bearing_whose_level_races_is_severe(levels, days_apart, is_severe):
    damaged = simulated("outer_race")
    usual = indicators_of(damaged)["acceleration"] / levels[-1]
    traces = [trace(day, acceleration=usual) for day in range(6)]
    traces += [trace(9 + n * days_apart, label=OUTER, acceleration=usual * each) for n, each in enumerate(levels[:-1])]
    verdict = examined(damaged, history_of(traces, 9 + 3 * days_apart)).verdict
    assert (verdict.fault_label, verdict.severity == "severe") == (OUTER, is_severe)


@pytest.mark.parametrize(("chance", "rise", "label"), [(0.7, 1, "watch"), (0.2, 1, OUTER), (0.7, 1.5, OUTER)])
def test_a_comb_like_the_points_chance_ones_is_no_alarm_at_a_steady_level(chance, rise, label):
    damaged = simulated("outer_race", fault_level=0.35)
    now = indicators_of(damaged)
    usual = now["acceleration"] / rise
    traces = [trace(day, acceleration=usual, ball=chance * now[OUTER] * (day == 2)) for day in range(6)]
    with using(in_use().without(["networks"])):  # they have no say beside a baseline, which this history lacks
        assert examined(damaged, history_of(traces)).verdict.fault_label == label


def test_a_comb_at_no_parts_rate_may_be_chance_too():
    usual = indicators_of(simulated())["acceleration"]
    traces = [trace(day, acceleration=usual, bearing_unlocated=0.4 * (day == 2)) for day in range(6)]
    point = examined(simulated(), history_of(traces)).results[0].analysed
    assert [may_be_chance(point, "bearing_unlocated", depth) for depth in (0.7, 0.9)] == [True, False]


@pytest.mark.parametrize(("revolutions", "lasts"), [(40, True), (8, False)])
def test_a_comb_lasts_only_in_a_reading_of_enough_revolutions(revolutions, lasts):
    whole = simulated("outer_race")
    recording = whole.excerpt(0, round(revolutions * 60 / whole.rpm * whole.rate_hz))
    traces = [trace(day, outer_race=0 if day < 6 else 0.3) for day in range(8)]
    point = examined(recording, history_of(traces)).results[0].analysed
    assert any(each.name == OUTER for each in lasting_at(point)) == lasts
