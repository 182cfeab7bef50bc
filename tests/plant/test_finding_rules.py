"""The findings' pure function: properties over random histories, and its rules one by one. No file and no store."""

import json
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vibdoc.core.labels import Condition, Severity, Urgency
from vibdoc.detectors.registry import LABELS
from vibdoc.machine import tested
from vibdoc.plant import codec
from vibdoc.plant.findings.by_people import meant_by
from vibdoc.plant.findings.rounds import Observation
from vibdoc.plant.findings.rules import advance, finding_of, in_order, replay
from vibdoc.plant.findings.tracks import Track
from vibdoc.plant.points import PointKey
from vibdoc.plant.records import Event, EventKind, FieldResult, Forecast, Sign, Stage

START = datetime(2024, 1, 1, 9)
OUTER, INNER, UNBALANCE, MISALIGNED = map(LABELS.get, ("outer_race", "inner_race", "unbalance", "misalignment"))
FAULTS = (OUTER, INNER, UNBALANCE, MISALIGNED, LABELS["lubrication"])
POINTS = {PointKey.of(name, "H"): f"{name} horizontal" for name in ("MDE", "PDE")}
ALL = (*FAULTS, "acceleration")
_ids = count(1)


def day(number):
    return START + timedelta(days=number)


def sign(label, severity="moderate", **more):
    component = "" if isinstance(label, Condition) else "shaft" if label in (UNBALANCE, MISALIGNED) else "bearing"
    severity = Severity(severity)
    return Sign(label, severity, "", "", "", component, urgency=label.urgency(severity), **more)


def seen(days, *signs, at="MDE", level=None, **more):
    level = level or (5.0 if signs else 1.0)
    levels, usual = dict.fromkeys(("velocity", "acceleration"), level), {"velocity": 1.0, "acceleration": 1.0}
    more = {"covered": ALL, "rpm": 1480.0} | more
    return Observation(next(_ids), day(days), PointKey.of(at, "H"), signs, levels, usual, **more)


def event(days, kind="call", found=None, point="", **more):
    return Event(next(_ids), "A", EventKind(kind), day(days), "", "AB", point, found, **more)


def field(days, supports=(), against=(), parts=(), **more):
    return FieldResult(next(_ids), day(days), "Phase", "", tested.Tested(supports, against, parts), **more)


def story(*happenings):
    """The findings after some readings, rounds and events in turn. A call means what was open when it was made."""
    tracks = ()
    for each in happenings:
        if isinstance(each, Event) and each.kind != EventKind.REPAIR:
            each = replace(each, knew=each.time, about=tuple(meant_by(tracks, each).values()))
        tracks = advance(tracks, [each] if isinstance(each, Observation) else each)
    return [finding_of(track, "", "A", POINTS) for track in tracks]


def stages(*happenings):
    return [(str(each.label), str(each.stage)) for each in story(*happenings)]


grades = st.sampled_from(["minor", "moderate", "severe"])
signs = st.one_of(
    st.builds(sign, st.sampled_from([*FAULTS, Condition.ABNORMAL]), grades, echo=st.sampled_from([False, False, True])),
    st.builds(sign, st.just(Condition.WATCH), st.just("minor"), suspect=st.sampled_from([None, OUTER, UNBALANCE])),
)


@st.composite
def histories(draw):
    """Rounds, events and field tests, each call with the findings that it meant."""
    rounds, events, tests, now = [], [], [], 0.0
    for _ in range(draw(st.integers(1, 12))):
        now += draw(st.sampled_from([0.04, 1, 10, 30]))
        if not rounds or draw(st.integers(0, 3)):
            observations = []
            for point in draw(st.sets(st.sampled_from(["MDE", "PDE"]), min_size=1)):
                is_decided, left = draw(st.integers(0, 5)) > 0, draw(st.sampled_from([None, None, 1, 20, 200]))
                how = {
                    "level": draw(st.sampled_from([1, 2, 5, 9])),
                    "decided": is_decided,
                    "rpm": draw(st.sampled_from([1480.0, 1480.0, 700.0])),
                    "covered": draw(st.sampled_from([ALL, ALL, ()])),
                    "forecast": left and Forecast("", "velocity", "mm/s", day(now), 5, 7, 0.1, left, left, left),
                }
                observations.append(seen(now, *draw(st.lists(signs, max_size=2 * is_decided)), at=point, **how))
            rounds.append(observations)
            continue
        kind = draw(st.sampled_from(["call", "call", "repair", "acknowledge", "plan", "baseline", "test", "test"]))
        if kind == "test":
            one, other = draw(st.permutations(FAULTS[:4]))[:2]
            tests.append(field(now, (one,), (other,), severity=draw(st.none() | grades.map(Severity))))
            continue
        found = draw(st.sampled_from([None, Condition.HEALTHY, *FAULTS])) if kind in ("call", "repair") else None
        said = event(now, kind, found, draw(st.sampled_from(["", "MDE", "PDE"])))
        if kind == "call" and found != Condition.HEALTHY:
            said = replace(
                said, severity=draw(st.none() | grades.map(Severity)), due=draw(st.none() | st.just(day(400)))
            )
        if kind != "repair":
            meant = meant_by(replay(in_order(rounds, events, tests)), said)
            said = replace(said, knew=said.time, about=tuple(meant.values()))
        events.append(said)
    return rounds, events, tests


def steps(history):
    """Each round or event, with every finding before and after it."""
    tracks = ()
    for happening in in_order(*history):
        before, tracks = tracks, advance(tracks, happening)
        yield happening, list(zip(before, tracks, strict=False)), tracks


often = settings(max_examples=150, deadline=None, derandomize=True)


@often
@given(histories(), st.randoms(use_true_random=False))
def test_the_order_of_arrival_does_not_matter(history, random):
    rounds, *others = history
    mixed = [random.sample(each, len(each)) for each in random.sample(rounds, len(rounds))]
    assert replay(in_order(mixed, *(random.sample(each, len(each)) for each in others))) == replay(in_order(*history))


@often
@given(histories())
def test_no_alarm_ends_without_a_reading_that_could_have_shown_it_or_a_person(history):
    for happening, pairs, _ in steps(history):
        for before, after in pairs:
            was_alarm, is_alarm = (each.is_open and each.label.is_alarm for each in (before, after))
            if was_alarm and not is_alarm and isinstance(happening, Event):
                assert happening.kind in ("repair", "baseline") or happening.found == Condition.HEALTHY
            elif was_alarm and not is_alarm:
                assert isinstance(happening, list)  # a round, and no field test
                shown = before.own.observation
                (there,) = (each for each in happening if each.key == shown.key)
                assert there.decided and there.rpm > 0.6 * shown.rpm and (there.covered or not shown.covered)
                assert there.time - before.latest.observation.time >= timedelta(days=1)


@often
@given(histories())
def test_every_alarm_of_a_round_is_an_open_finding_or_a_dismissed_one(history):
    for happening, _, tracks in steps(history):
        for observation in happening if isinstance(happening, list) else ():
            for alarm in (each for each in observation.signs if each.label.is_alarm and not each.echo):
                shown = [each for each in tracks if each.latest and each.latest.observation.time == observation.time]
                standing = [each for each in shown if each.is_open or each.stage == Stage.DISMISSED]
                assert any(each.own.sign.gravity >= alarm.gravity for each in standing)
                assert any(each.call or each.gravity >= alarm.gravity for each in standing)


@often
@given(histories())
def test_a_due_date_never_recedes_by_itself(history):
    for happening, pairs, _ in steps(history):
        for before, after in pairs:
            is_a_call = isinstance(happening, Event) and (happening.due or happening.severity)
            if before.due and before.stage != Stage.DISMISSED and not is_a_call:
                assert after.due <= before.due


@often
@given(histories())
def test_action_priority_and_date_agree(history):
    for track in replay(in_order(*history)):
        finding = finding_of(track, "", "A", POINTS)
        if finding.is_open and finding.label.is_alarm:
            assert ("next planned stop" in finding.action) == (finding.due is None)
            assert finding.priority == 3 or finding.due
            assert finding.is_pressing or not finding.due or f"by {finding.due:%Y-%m-%d}" in finding.action
            assert finding.severity != Severity.SEVERE or finding.priority == 1
            assert finding.severity != Severity.MODERATE or finding.priority <= 2


@often
@given(histories(), st.integers(0, 12))
def test_the_state_can_be_stored_at_any_step(history, cut):
    happenings = in_order(*history)
    stored = codec.typed(tuple[Track, ...], json.loads(codec.dumps(replay(happenings[:cut]))))
    assert list(replay(happenings[cut:], stored)) == list(replay(happenings))


def test_a_date_comes_nearer_with_the_severity_and_stays_with_the_rounds():
    rounds = [seen(0, sign(OUTER, "minor")), seen(30, sign(OUTER)), seen(60, sign(OUTER))]
    assert [story(*rounds[:n])[0].due for n in (1, 2, 3)] == [None, day(44), day(44)]
    assert story(seen(0, sign(OUTER)), seen(3, sign(OUTER, "severe")))[0].due == day(4)
    assert story(seen(0, replace(sign(UNBALANCE, "severe"), urgency=Urgency.NOW)))[0].action.startswith("Stop the")


def test_a_forecast_sets_the_date_of_a_minor_fault():
    forecast = Forecast("", "velocity", "mm/s", day(0), 5, 7, 0.1, 12, 25, 40)
    (finding,) = story(seen(0, sign(UNBALANCE, "minor"), forecast=forecast))
    assert (finding.priority, finding.action) == (2, "Clean and balance the rotor by 2024-01-13.")


@pytest.mark.parametrize(
    ("later", "severity"),
    [
        ([(30, 4.6), (60, 4.6)], "severe"),
        ([(30, 2)], "severe"),
        ([(hour / 24, 2) for hour in range(1, 14)], "severe"),
        ([(30, 2), (60, 2)], "moderate"),
    ],
    ids=["a little lower", "once", "one night", "settled"],
)
def test_a_finding_eases_only_once_its_level_has_settled_lower(later, severity):
    (finding,) = story(seen(0, sign(OUTER, "severe")), *(seen(n, sign(OUTER), level=level) for n, level in later))
    assert (finding.severity, finding.due) == (severity, day(1))


@pytest.mark.parametrize(
    ("later", "stage"),
    [
        ([seen(30)], "cleared"),
        ([seen(hour / 24) for hour in range(1, 14)], "open"),
        ([seen(n, rpm=740.0) for n in range(1, 60)], "open"),
        ([seen(30, at="PDE"), seen(60, at="PDE")], "open"),
        ([seen(30, bearings_hidden=True), seen(60, bearings_hidden=True)], "open"),
        ([seen(30, level=5)], "open"),
        ([seen(30, level=5), seen(60, level=5)], "cleared"),
        ([seen(n, sign(Condition.WATCH, "minor", suspect=OUTER)) for n in (30, 60)], "open"),
        ([seen(n, sign(LABELS["lubrication"])) for n in (30, 60)], "open"),
        ([seen(n, sign(Condition.ABNORMAL, suspect=LABELS["lubrication"]), level=2) for n in (30, 60)], "open"),
        ([seen(n, sign(Condition.WATCH, "minor"), level=2) for n in (30, 60)], "open"),
        ([seen(30, sign(UNBALANCE), level=2)], "cleared"),
    ],
    ids=[
        *("gone", "a night", "slow", "elsewhere", "narrow", "as loud", "as loud twice", "fading", "masked"),
        *("its last stage", "only watched", "another fault"),
    ],
)
def test_what_clears_a_bearing(later, stage):
    assert stages(seen(0, sign(OUTER)), *later)[0] == (OUTER, stage)


def test_a_collectors_envelope_is_the_level_of_the_fault_that_it_shows():
    def envelope(days, severity, level):
        return replace(seen(days, sign(OUTER, severity)), levels={"envelope": level})

    first = envelope(0, "severe", 5)
    later = ([envelope(days, "moderate", level) for days in (30, 60)] for level in (4.6, 2))
    assert [story(first, *each)[0].severity for each in later] == ["severe", "moderate"]


def test_one_quiet_reading_does_not_clear_a_severe_bearing():
    severe = seen(0, sign(OUTER, "severe"))
    assert [stages(severe, *later)[0][1] for later in ([seen(30)], [seen(30), seen(60)])] == ["open", "cleared"]


def test_a_meters_rough_bearing_takes_the_name_that_a_spectrum_gives_it():
    rough = seen(0, sign(Condition.ABNORMAL, suspect=LABELS["lubrication"]), level=6)
    assert stages(rough, seen(30, sign(OUTER), level=2)) == [(OUTER, "open")]
    assert len(stages(rough, seen(30, sign(OUTER), at="PDE"))) == 2


def test_a_watch_goes_with_the_next_reading_and_one_of_hours_leaves_no_record():
    watch = [seen(0, sign(Condition.WATCH, "minor"))]
    assert [each.stage for each in replay([watch, [seen(30)]])] == ["cleared"]
    assert not replay([watch, [seen(1 / 24)]])


def test_a_fault_keeps_its_finding_while_its_name_sharpens_and_its_point_moves():
    (finding,) = story(
        seen(0, sign(Condition.WATCH, "minor")),
        seen(30, sign(Condition.ABNORMAL)),
        [seen(60, sign(UNBALANCE), at="PDE"), seen(60, sign(UNBALANCE, echo=True))],
        seen(90, sign(Condition.ABNORMAL, "severe"), at="PDE", covered=()),
    )
    assert (finding.label, finding.severity, finding.since, finding.due) == (UNBALANCE, "severe", day(0), day(44))
    assert (finding.point, finding.heard_at) == ("PDE horizontal", ("MDE horizontal",))


def test_a_point_that_only_hears_a_fault_is_never_a_finding():
    both = [seen(0, sign(OUTER), at="PDE"), seen(0, sign(OUTER, echo=True))]
    (finding,) = story(both, seen(30, sign(OUTER)))
    assert finding.component == "bearing at PDE"
    assert stages(both, event(1, "repair", point="PDE")) == [(OUTER, "done")]
    assert stages(both, event(1, "repair", point="MDE")) == [(OUTER, "open")]


def test_a_repair_is_of_one_fault_or_component():
    both = seen(0, sign(OUTER), sign(UNBALANCE))
    assert dict(stages(both, event(1, "repair", UNBALANCE, "MDE"))) == {OUTER: "open", UNBALANCE: "done"}
    assert dict(stages(both, event(1, "repair", None, "MDE"))) == {OUTER: "done", UNBALANCE: "open"}
    assert dict(stages(both, event(1, "repair"))) == {OUTER: "done", UNBALANCE: "done"}


@pytest.mark.parametrize(
    ("after", "expected", "still_open"),
    [
        (seen(2), [(OUTER, "verified")], []),
        (seen(2, decided=False), [(OUTER, "done")], []),
        (seen(2, sign(OUTER)), [(OUTER, "failed")], [OUTER]),
        (seen(2, sign(MISALIGNED)), [(OUTER, "failed"), (MISALIGNED, "open")], [MISALIGNED]),
        (seen(2, sign(Condition.ABNORMAL)), [(OUTER, "failed"), ("abnormal", "open")], ["abnormal"]),
        (seen(2, sign(INNER)), [(INNER, "failed")], [INNER]),
        (seen(2, sign(INNER, "minor")), [(INNER, "failed")], [INNER]),
    ],
)
def test_the_first_reading_that_can_passes_or_fails_a_repair(after, expected, still_open):
    happenings = seen(0, sign(OUTER)), event(1, "repair"), after
    assert stages(*happenings) == expected
    assert [each.label for each in story(*happenings) if each.is_open] == still_open


def test_a_failed_repair_is_shown_in_the_form_that_showed_the_fault():
    def in_two_forms(days, level):
        velocity = replace(seen(days, covered=(), bearings_hidden=True), levels={"velocity": 1.0})
        return [velocity, replace(seen(days, sign(OUTER)), levels={"envelope": level})]

    (finding,) = story(in_two_forms(0, 2), event(5, "repair"), in_two_forms(30, 3))
    assert (finding.stage, finding.repairs[0].after) == ("failed", {"envelope": 3})


def test_balancing_that_leaves_a_misalignment_is_not_ordered_again():
    after = stages(seen(0, sign(UNBALANCE, "severe")), event(1, "repair"), seen(2, sign(MISALIGNED), level=3))
    assert after == [(UNBALANCE, "failed"), (MISALIGNED, "open")]


def test_a_fault_that_comes_back_after_a_good_repair_is_a_new_finding():
    assert stages(seen(0, sign(OUTER)), event(1, "repair"), seen(2), seen(3, sign(OUTER))) == [
        (OUTER, "verified"),
        (OUTER, "open"),
    ]


@pytest.mark.parametrize(
    ("later", "still_open"),
    [
        (seen(30, sign(UNBALANCE, "minor"), level=6), []),
        (seen(30, sign(UNBALANCE, "moderate"), level=5.3), []),
        (seen(30, sign(UNBALANCE, "moderate"), level=7), [UNBALANCE]),
        (seen(30, sign(UNBALANCE, "minor"), level=9), [UNBALANCE]),
        (seen(30, sign(UNBALANCE, "severe")), [UNBALANCE]),
        (seen(30, sign(MISALIGNED, "minor")), [MISALIGNED]),
        (seen(30, sign(OUTER, "minor")), [OUTER]),
    ],
)
def test_what_was_dismissed_opens_only_when_it_grows_well_beyond(later, still_open):
    findings = story(seen(0, sign(UNBALANCE, "minor")), event(1, found=Condition.HEALTHY), later)
    assert [each.label for each in findings if each.is_open and each.new] == still_open


def test_a_finding_follows_the_person_with_vibdocs_view_beside_it():
    called = seen(0, sign(UNBALANCE)), event(1, found=MISALIGNED, severity=Severity.MINOR)
    (finding,) = story(*called, seen(30, sign(UNBALANCE)))
    assert (finding.label, finding.severity, finding.due, finding.new) == (MISALIGNED, "minor", None, False)
    assert finding.own_view == "The readings show unbalance (moderate)."
    (finding,) = story(*called, seen(30, sign(UNBALANCE, "severe")))
    assert (finding.label, finding.severity, finding.due, finding.new) == (MISALIGNED, "severe", day(31), True)
    (finding,) = story(*called, seen(30), seen(60))
    assert finding.is_open and finding.own_view == "The latest readings do not show it."


def test_a_call_on_a_finding_with_no_name_leaves_the_others():
    unnamed, named = (advance((), [seen(0, sign(each))])[0] for each in (Condition.ABNORMAL, UNBALANCE))
    call = event(1, found=Condition.HEALTHY, knew=day(0), about=(unnamed.subject,))
    assert [each.is_open for each in advance([unnamed, named], call)] == [False, True]


def test_a_call_for_another_kind_of_fault_adds_it_and_loses_no_alarm():
    assert stages(seen(0, sign(OUTER)), event(1, found=UNBALANCE)) == [(OUTER, "open"), (UNBALANCE, "open")]
    assert stages(seen(0, sign(OUTER)), event(1, found=INNER)) == [(INNER, "open")]
    assert stages(seen(0, sign(OUTER)), event(1, "add", INNER)) == [(OUTER, "open"), (INNER, "open")]


def test_no_duty_makes_a_bearings_defect_normal():
    both = seen(0, sign(OUTER), sign(UNBALANCE))
    assert dict(stages(both, event(1, "baseline"))) == {OUTER: "open", UNBALANCE: "dismissed"}


@pytest.mark.parametrize(
    ("forecast", "reopened"), [(None, 0), (Forecast("", "velocity", "", day(30), 7, 8, 1, 9, 19, 30), 1)]
)
def test_what_was_dismissed_opens_once_it_heads_for_its_limit(forecast, reopened):
    later = seen(30, sign(UNBALANCE), level=6.8, forecast=forecast)
    findings = story(seen(0, sign(UNBALANCE)), event(1, found=Condition.HEALTHY), later)
    assert sum(each.is_open for each in findings) == reopened


@pytest.mark.parametrize("name", ["resonance", "eccentric_pulley"])
def test_a_1x_line_that_gets_another_name_is_one_finding(name):
    assert stages(seen(0, sign(UNBALANCE)), seen(30, sign(LABELS[name]))) == [(name, "open")]


def test_planned_work_outlives_a_judgement_that_no_longer_finds_its_fault():
    (track,) = advance((), [seen(0, sign(OUTER))])
    plan = event(1, "plan", order="555", knew=day(0), about=(track.subject,))
    (kept,) = replay([[seen(0)], plan, [seen(30)]])
    assert (kept.label, kept.stage, kept.order, kept.subject.housing) == (
        OUTER,
        "planned",
        "555",
        track.subject.housing,
    )


def test_a_limit_that_a_named_fault_passes_in_another_direction_is_that_fault():
    limit = seen(0, sign(Condition.ABNORMAL, "minor", measure="velocity"))
    across = replace(limit, key=PointKey.of("MDE", "V"))
    assert [each.label for each in advance((), [seen(0, sign(UNBALANCE)), across])] == [UNBALANCE]
    assert len(advance((), [seen(0, sign(OUTER)), across])) == 2


def test_a_passed_repair_does_not_say_that_the_readings_show_the_fault():
    (finding,) = story(seen(0, sign(OUTER)), event(1, found=OUTER), event(2, "repair"), seen(30))
    assert (finding.stage, finding.own_view) == ("verified", "The latest readings do not show it.")


BENT, LOOSE, BARS = map(LABELS.get, ("bent_shaft", "looseness", "rotor_bar"))


@pytest.mark.parametrize(
    ("shown", "test", "expected"),
    [
        (sign(UNBALANCE, suspect=BENT), field(1, (UNBALANCE,), (BENT,)), (UNBALANCE, None, True)),
        (sign(UNBALANCE), field(1, (BENT,), (UNBALANCE,)), (BENT, None, True)),
        (sign(UNBALANCE, suspect=BENT), field(1, (BENT,)), (BENT, None, True)),
        (sign(UNBALANCE), field(1, (BENT,)), (UNBALANCE, None, None)),
        (sign(UNBALANCE, suspect=BENT), field(1, (LOOSE, MISALIGNED), (UNBALANCE,)), ("abnormal", BENT, None)),
        (sign(BARS), field(1, (UNBALANCE,), (BARS,)), ("abnormal", None, None)),
        (sign(Condition.WATCH, "minor", suspect=BARS), field(1, (), (BARS,)), ("watch", None, None)),
        (sign(OUTER), field(1, (OUTER,), parts=("bearing PDE",)), (OUTER, None, None)),
    ],
    ids=["supported", "refuted", "runner-up", "silent", "two others", "no kin", "a watch", "another part"],
)
def test_a_field_test_names_a_finding_and_keeps_its_grade_and_date(shown, test, expected):
    (before,), (after,) = story(seen(0, shown)), story(seen(0, shown), test, seen(30, shown))
    assert (after.label, after.suspect, after.tested) == expected
    assert (after.severity, after.due, after.is_open) == (before.severity, before.due, True)


def test_a_field_test_holds_until_a_repair_a_later_test_a_call_or_growth():
    tested = seen(0, sign(UNBALANCE)), field(1, (BENT,), (UNBALANCE,))
    assert story(*tested)[0].reason.endswith("speaks against unbalance, and points to a bent shaft.")
    for later in (
        [event(2, "repair"), seen(30, sign(UNBALANCE))],
        [field(2, (UNBALANCE,), (BENT,))],
        [event(2, found=UNBALANCE)],
        [seen(30, sign(UNBALANCE), level=9)],
    ):
        assert [each.label for each in story(*tested, *later)] == [UNBALANCE]


def test_a_field_test_speaks_only_of_the_finding_that_it_was_made_for():
    both = [seen(0, sign(Condition.ABNORMAL), sign(BARS), at="PDE")], [seen(0, sign(LOOSE))]
    tracks = [*advance((), both[0]), *advance((), both[1])]
    (unnamed,) = (each for each in tracks if each.label == "abnormal")
    after = advance(tracks, field(1, (UNBALANCE,), (LOOSE,), about=(unnamed.subject,)))
    assert {(each.label, each.fault) for each in after} == {("abnormal", UNBALANCE), (BARS, BARS), (LOOSE, LOOSE)}


def test_a_field_test_that_grades_a_fault_finds_it_once():
    broken = [field(days, (BARS,), severity=Severity.MODERATE) for days in (1, 40)]
    for first in (seen(0), seen(0, sign(Condition.WATCH, "minor", suspect=BARS))):
        (finding,) = story(first, broken[0], seen(30), broken[1], seen(60))
        assert (finding.label, finding.severity, finding.due) == (BARS, "moderate", day(15))
        assert finding.is_open and finding.new


def test_a_machine_is_stopped_whatever_its_fault_has_been_renamed_to():
    renamed = seen(0, sign(UNBALANCE, "severe")), event(1, found=MISALIGNED)
    (finding,) = story(*renamed, seen(2, replace(sign(UNBALANCE, "severe"), urgency=Urgency.NOW)))
    assert finding.action.startswith("Stop the machine now")


RESONANCE, TOOTH = LABELS["resonance"], LABELS["gear_tooth_damage"]


@pytest.mark.parametrize(
    ("shown", "rpm", "stage"),
    [
        (sign(UNBALANCE), 1400, "cleared"),
        (sign(UNBALANCE), 1100, "open"),
        (sign(UNBALANCE), 1800, "open"),
        (sign(UNBALANCE, suspect=RESONANCE), 1400, "open"),
        (sign(RESONANCE), 1400, "open"),
        (sign(RESONANCE), 1460, "cleared"),
        (sign(OUTER), 1100, "cleared"),
    ],
)
def test_a_fault_that_shakes_is_cleared_only_near_its_own_speed_unless_it_was_repaired(shown, rpm, stage):
    later = [seen(days, rpm=float(rpm)) for days in (30, 60)]
    assert story(seen(0, shown), *later)[0].stage == stage
    assert story(seen(0, shown), event(1, "repair"), *later)[0].stage == "verified"


def test_planned_work_ends_only_by_a_persons_word():
    (finding,) = story(seen(0, sign(OUTER)), event(1, "plan", order="7"), seen(30), seen(60))
    assert (finding.stage, finding.own_view) == ("planned", "The latest readings do not show it.")


@pytest.mark.parametrize(("high_frequency", "reopened"), [(0.25, False), (0.4, True)])
def test_a_dismissed_knock_opens_when_it_grows_under_a_level_that_the_mesh_fills(high_frequency, reopened):
    first, later = (
        seen(days, sign(TOOTH), finer={"high_frequency": level}) for days, level in ((0, 0.2), (30, high_frequency))
    )
    assert story(first, event(1, found=Condition.HEALTHY), later)[0].is_open == reopened


@pytest.mark.parametrize(("supports", "reopened"), [((TOOTH,), True), ((), False)])
def test_a_test_that_is_made_for_a_dismissed_finding_may_open_it(supports, reopened):
    dismissed = seen(0, sign(TOOTH)), event(1, found=Condition.HEALTHY)
    about = (advance((), [dismissed[0]])[0].subject,)
    assert story(*dismissed, field(2, supports, about=about))[0].new == reopened
    assert not story(*dismissed, field(2, supports))[0].is_open


def test_an_early_forecast_does_not_make_work_late_beside_a_later_limit():
    def heading(days, low, likely):
        forecast = Forecast("", "velocity", "mm/s", day(days), 5, 7, 0.1, low, likely, 2 * likely)
        return seen(days, sign(UNBALANCE, "minor"), forecast=forecast)

    rounds = heading(0, 50, 110), heading(21, 60, 95), heading(42, 55, 70), heading(84, 20, 28)
    assert [story(*rounds[:n])[0].due.date() for n in (1, 3, 4)] == [day(n).date() for n in (110, 110, 104)]
    assert story(*rounds)[0].due_basis == "as it was heading for its limit on 2024-03-25"


def test_what_a_repair_leaves_says_so_and_the_mended_fault_is_not_said_to_show():
    mended, left = story(seen(0, sign(OUTER)), event(1, found=OUTER), event(2, "repair"), seen(9, sign(MISALIGNED)))
    assert mended.own_view == "The latest readings do not show it." and "repair of 2024-01-03" in left.history[0].text


def test_an_alarm_with_only_a_suspect_takes_the_name_of_what_then_shows_there():
    first, dry = seen(0, sign(Condition.ABNORMAL, suspect=MISALIGNED)), sign(LABELS["lubrication"])
    elsewhere = seen(30, sign(Condition.WATCH, "minor", suspect=MISALIGNED), at="PDE")
    assert [each.label for each in story(first, [seen(30, dry), elsewhere])] == ["lubrication"]
    assert len(story(first, seen(30, dry, level=2))) == 2


@pytest.mark.parametrize(
    ("mended", "then", "at", "stage"),
    [
        (UNBALANCE, OUTER, "MDE", "verified"),
        (OUTER, INNER, "PDE", "verified"),
        (OUTER, LABELS["lubrication"], "MDE", "failed"),
        (OUTER, MISALIGNED, "PDE", "failed"),
    ],
)
def test_a_repair_fails_only_by_a_fault_that_it_could_have_caused(mended, then, at, stage):
    after = [seen(30, *[sign(then)] * (at == point), at=point, level=1) for point in ("MDE", "PDE")]
    repaired, new = story(seen(0, sign(mended)), event(10, "repair"), after)
    assert (repaired.stage, repaired.is_open, new.label, new.is_open) == (stage, False, then, True)


def test_a_test_that_bore_a_fault_out_still_holds_once_it_has_grown():
    (finding,) = story(seen(0, sign(UNBALANCE)), field(1, supports=(UNBALANCE,)), seen(30, sign(UNBALANCE), level=9))
    assert finding.tested


def test_a_higher_grade_does_not_hide_the_next_growth():
    graded = seen(0, sign(UNBALANCE, "minor"), level=4.4), event(1, severity=Severity.MODERATE)
    (steady,), (grown,) = (story(*graded, seen(30, sign(UNBALANCE), level=level)) for level in (5.2, 6.7))
    assert (steady.new, grown.new, grown.history[-1].time) == (False, True, day(30))


def test_a_later_date_keeps_the_priority_and_says_what_it_replaced():
    (finding,) = story(seen(0, sign(OUTER)), event(1, "plan", due=day(40)))
    assert finding.priority == 2 and f"from {day(14):%Y-%m-%d} to {day(40):%Y-%m-%d}" in finding.history[-1].text


def test_planned_work_that_falls_due_sooner_is_new_again():
    planned = seen(0, sign(OUTER), level=2), event(1, "plan", due=day(90), order="7")
    (finding,) = story(*planned, seen(30, sign(OUTER), level=4))
    assert finding.new and f"due on {day(44):%Y-%m-%d} and not on {day(90):%Y-%m-%d}" in finding.history[-1].text


@pytest.mark.parametrize(("severity", "opens"), [("moderate", False), ("severe", True)])
def test_what_was_dismissed_as_severe_opens_at_a_smaller_rise(severity, opens):
    shown = sign(UNBALANCE, severity)
    assert story(seen(0, shown), event(1, found=Condition.HEALTHY), seen(30, shown, level=6.5))[0].is_open == opens
