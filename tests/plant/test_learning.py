import json
import re
import subprocess
import sys
import zlib
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from helpers import RATE, RPM

from vibdoc.agent.verification.saved import verify_report
from vibdoc.app.cli import main
from vibdoc.core.errors import VibdocError
from vibdoc.core.labels import Severity
from vibdoc.plant.codec import label_from
from vibdoc.plant.findings.subjects import subject_of
from vibdoc.plant.learning.change import Change, Changes
from vibdoc.plant.learning.history import Known
from vibdoc.plant.learning.keeping import lesson_for
from vibdoc.plant.learning.measures import NAMES, levels_of, rises, weighed
from vibdoc.plant.learning.proof import Ruling, proved
from vibdoc.plant.learning.reasons import shap_values
from vibdoc.plant.learning.visits import Visit
from vibdoc.plant.records import Event, EventKind, Sign
from vibdoc.plant.store import opened
from vibdoc.recordings.profile import BANDS_HZ, VELOCITY_ORDERS, Profile, centres

CAUSE = "worn coupling insert"
# Faint lines at multiples of the shaft's speed, in g, which no detector takes for a fault.
ODD, OTHER = {5: 0.05, 7: 0.06, 9: 0.06}, {4: 0.05, 6: 0.06, 10: 0.06}


def row(route, asset, month, lines=None, kind="healthy", gain=1.0):
    cells = route.row(kind, month, asset=asset, gain=gain)
    samples = np.load(route.folder / cells["file"])
    turns = np.arange(len(samples)) / RATE * RPM / 60
    samples = samples + sum(g * np.sin(2 * np.pi * order * turns) for order, g in (lines or {}).items())
    np.save(route.folder / cells["file"], samples)
    return cells


def verdict(route, *arguments, **keywords):
    (source,) = route.add([row(route, *arguments, **keywords)], f"{route.files}.csv").sources
    return route.plant.readings_of(source)[0].findings[0]


@pytest.fixture
def fleet(route):
    """Three pumps of one type and a fan, each with three sound rounds."""
    (route.folder / "assets.csv").write_text("asset,type\nP-1,CP-50\nP-2,cp-50\nP-3,CP-50\nF-1,AX-9\n")
    route.plant.import_list(route.folder / "assets.csv")
    route.add([row(route, asset, month) for asset in ("P-1", "P-2", "P-3", "F-1") for month in (1, 2, 3)])
    return route


@pytest.fixture
def taught(fleet):
    assert not verdict(fleet, "P-1", 4, ODD).label.is_alarm
    fleet.plant.record("P-1", "call", "Rubber crumbs in the guard", found=CAUSE, by="the fitter")
    return fleet


def remove_recordings(route):
    for file in route.folder.glob("*.npy"):
        file.unlink()


def line_of(route, asset):
    with opened(route.out) as store:
        source = route.plant.readings(asset)[-1].source.id
        (line,) = store.execute("SELECT line FROM verdicts WHERE source = ?", (source,)).fetchone()
    return json.loads(zlib.decompress(line))


def test_one_case_names_the_fault_on_a_like_machine_when_the_recordings_are_gone(taught):
    remove_recordings(taught)
    (proof,) = taught.plant.learn().proofs
    assert [(each.label, each.shipped, each.ruling) for each in proof.scores] == [(CAUSE, 0, Ruling.UNTRIED)]
    found = verdict(taught, "P-2", 4, ODD)
    assert (found.label, found.severity) == (CAUSE, Severity.MINOR)
    assert "learnt model 1" in found.reason and "“P-1”" in found.reason
    assert taught.plant.findings("P-2")[0].label == CAUSE
    assert not taught.plant.readings("P-2")[-1].in_baseline
    line = line_of(taught, "P-2")
    assert (line["fault_label"], line["learnt_model"]) == (CAUSE, 1) and line["unaided"]["fault_label"] != CAUSE
    assert taught.plant.examine(taught.plant.readings("P-2")[-1]).verdict.fault_label == CAUSE


def test_it_abstains_on_sound_rounds_other_faults_and_other_types(taught):
    taught.plant.learn()
    assert verdict(taught, "P-2", 4).label == "healthy"
    assert verdict(taught, "P-2", 5, OTHER).label != CAUSE
    assert verdict(taught, "P-3", 4, kind="outer_race").label == "outer_race"
    assert verdict(taught, "F-1", 4, ODD).label != CAUSE


def test_learning_judges_latest_rounds_again_but_not_the_one_that_taught_it(taught):
    verdict(taught, "P-2", 4, ODD)
    taught.plant.learn()
    assert taught.plant.readings("P-2")[-1].label == CAUSE
    assert taught.plant.readings("P-1")[-1].label != CAUSE


@pytest.mark.parametrize("are_gone", [False, True])
def test_undoing_gives_the_shipped_verdicts_back(taught, are_gone):
    before = verdict(taught, "P-2", 4, ODD)
    assert taught.plant.learn().number == taught.plant.learn().number == 1
    if are_gone:
        remove_recordings(taught)
    assert taught.plant.unlearn().number == 1
    assert taught.plant.learnt() is None and taught.plant.readings("P-2")[-1].findings[0] == before
    assert line_of(taught, "P-2")["fault_label"] == before.label
    assert CAUSE not in [each.label for each in taught.plant.findings("P-2")]
    with pytest.raises(VibdocError, match="nothing to undo"):
        taught.plant.unlearn()


def test_a_call_that_is_taken_back_votes_no_more(taught):
    taught.plant.learn()
    taught.plant.forget("P-1", event=taught.plant.events("P-1")[0].id)
    assert verdict(taught, "P-2", 4, ODD).label != CAUSE
    with pytest.raises(VibdocError, match="nothing to learn"):
        taught.plant.learn()


def test_a_repair_teaches_the_rounds_before_it_and_a_later_word_overrules(fleet):
    for month in (4, 5):
        verdict(fleet, "P-1", month, ODD)
    fleet.plant.record("P-1", "call", found="looseness")
    fleet.plant.record("P-1", "repair", found="misalignment", time=datetime(2024, 5, 20))
    verdict(fleet, "P-1", 6)
    (score,) = fleet.plant.learn().proofs[0].scores
    assert (score.label, score.cases, score.rounds) == ("misalignment", 1, 2)
    assert verdict(fleet, "P-1", 7, ODD).label == "misalignment"


def test_a_watch_that_came_to_nothing_keeps_its_like_from_raising_an_alarm(fleet):
    assert verdict(fleet, "P-2", 4, ODD).label == "watch"
    for asset, month, lines, cause in (("P-2", 5, OTHER, "cracked guard"), ("P-1", 4, ODD, CAUSE)):
        verdict(fleet, asset, month, lines)
        fleet.plant.record(asset, "add", found=cause)
    assert {each.label: each.ruling for each in fleet.plant.learn().proofs[0].scores}[CAUSE] == Ruling.HARMS


def test_a_dismissed_alarm_stays_quiet_on_a_like_machine_but_not_beside_a_dangerous_level(fleet):
    noise = {1: 0.1}
    assert verdict(fleet, "P-1", 4, noise).label.is_alarm
    fleet.plant.record("P-1", "call", "The press next door", found="healthy")
    fleet.plant.learn()
    quiet = verdict(fleet, "P-2", 4, noise)
    assert quiet.label == "healthy" and "was dismissed" in quiet.reason
    assert verdict(fleet, "P-3", 4, {1: 0.6}).severity == Severity.SEVERE


@pytest.mark.parametrize(
    ("renamed", "expected"),
    [
        ({"unbalance"}, {CAUSE, "outer_race"}),
        ({"outer_race"}, {CAUSE, "unbalance"}),
        ({"unbalance", "outer_race"}, {CAUSE}),
    ],
)
def test_the_findings_that_were_renamed_are_renamed_again_and_no_others(fleet, renamed, expected):
    both = {"lines": {1: 0.1}, "kind": "outer_race"}
    verdict(fleet, "P-1", 4, **both)
    for each in fleet.plant.findings("P-1"):
        if each.label in renamed:
            fleet.plant.record("P-1", "call", found=CAUSE, finding=each.number)
    fleet.plant.learn()
    verdict(fleet, "P-2", 4, **both)
    assert sorted(each.label for each in fleet.plant.findings("P-2")) == sorted(expected)


def test_all_dismissals_of_a_round_are_learnt(fleet):
    noise = {"lines": {1: 0.1}, "kind": "outer_race"}
    verdict(fleet, "P-1", 4, **noise)
    findings = fleet.plant.findings("P-1")
    assert {each.label for each in findings} == {"unbalance", "outer_race"}
    for each in findings:
        fleet.plant.record("P-1", "call", found="healthy", finding=each.number)
    fleet.plant.learn()
    with opened(fleet.out) as store:
        (dismissed,) = [each for each in lesson_for(store, 1).examples if each.event]
    assert dismissed.mistaken.keys() == {"unbalance", "outer_race"}


def test_like_cases_need_no_learning(taught, capsys):
    verdict(taught, "P-2", 4, ODD)
    verdict(taught, "P-3", 4, OTHER)
    (case,) = taught.plant.like_cases("P-2")
    assert (case.event.asset, case.found) == ("P-1", CAUSE) and case.likeness > 0.85
    assert case.its_reading == taught.plant.readings("P-1")[-1].id
    assert taught.plant.like_cases("P-3") == taught.plant.like_cases("P-1") == []
    main(["plant", "like", str(taught.out), "P-2"])
    assert "like P-1 on 2024-04-05: the fitter found “worn coupling insert”. Note: Rubber" in capsys.readouterr().out


def test_a_report_explains_the_vote_and_lays_the_like_case_beside_it(taught):
    taught.plant.learn()
    manifest = taught.manifest([row(taught, "P-2", 4, ODD)], "new.csv")
    main(["batch", str(manifest), "--out", str(taught.out), *map(str, taught.flags)])
    page = taught.out / taught.plant.readings("P-2")[-1].source.report
    content = json.loads(page.with_name("report.json").read_text())
    by_kind = {each["kind"]: each["values"] for each in content["evidence"].values()}
    lines_hz = [order * RPM / 60 for order in ODD]
    for reason in by_kind["learnt"]["reasons"]:
        number = float(re.search(r"\d+", reason["measure"])[0])
        assert number in ODD or any(abs(np.log2(number / hz)) < 1 / 3 for hz in lines_hz)
    said = " ".join(claim["text"] for claim in content["claims"])
    assert "The likeness comes most from" in said and "Rubber crumbs in the guard" in said
    assert "with the nearest case" in page.read_text(encoding="utf-8") and not verify_report(page.parent)


def test_a_lesson_in_the_first_format_still_votes(taught):
    taught.plant.learn()
    with opened(taught.out) as store, store.transaction():
        stored = json.loads(zlib.decompress(store.execute("SELECT content FROM lessons").fetchone()[0]))
        weights = np.r_[np.ones(36), 2, 2, 2, np.ones(7), 2, 2, 2, 2]
        for example in stored["examples"]:
            logs = {point: np.array(own[:50]) for point, own in example["change"][0].items()}
            first = {at: (weights * np.sign(own) * (abs(own) - 0.2).clip(0)).tolist() for at, own in logs.items()}
            example["change"] = [first, False, 123]
        stored["usual"] = [[*rest, values[:50]] for *rest, values in stored["usual"]]
        store.execute("UPDATE lessons SET content = ?", (zlib.compress(json.dumps(stored).encode()),))
        store.execute("UPDATE learnt SET proofs = replace(proofs, 'too few cases have', 'no second case has')")
    assert taught.plant.learnt().proofs[0].scores[0].ruling == Ruling.UNTRIED
    assert verdict(taught, "P-2", 4, ODD).label == CAUSE


def test_the_commands_and_a_batch_whose_workers_judge_with_the_model(taught, capsys):
    main(["plant", "learn", str(taught.out)])
    assert "Model 1" in (said := capsys.readouterr().out) and "not tried" in said and CAUSE in said
    manifest = taught.manifest([row(taught, "P-2", 4, ODD), row(taught, "P-3", 4)], "new.csv")
    flags = [*map(str, taught.flags[:-1]), "2", "--verdicts-only"]
    arguments = ["batch", str(manifest), "--out", str(taught.out), *flags]
    code = f"import sys, vibdoc.app.cli as c; c.main({arguments}); assert not {{'torch', 'faiss'}} & {{*sys.modules}}"
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
    assert json.loads((taught.out / "results.jsonl").read_text().splitlines()[0])["fault_label"] == CAUSE
    main(["plant", "learn", str(taught.out), "--undo"])
    assert capsys.readouterr().out == "Model 1 is undone.\nNo learnt model is in use.\n"


# The rules alone, on changes of our own making.

DAY = datetime(2024, 1, 1)


PLAIN = [place for place, name in enumerate(NAMES) if name.startswith("the noise")]  # which all weigh alike


def change(pattern, asset, *, size=4.0, scatter=0.05, points=("DE",)):
    """One measure has risen at the first point, beside a little of all the others."""
    others = np.abs(np.random.default_rng(asset).standard_normal(len(PLAIN)))
    vector, logs = np.eye(len(PLAIN))[pattern] + scatter * others / np.linalg.norm(others), np.zeros(len(NAMES))
    logs[PLAIN] = size * vector + 0.1
    return Change({point: logs * (point == points[0]) for point in points})


def visit(asset, pattern, said="healthy", severity="minor", **keywords):
    sign = Sign(label_from(said), Severity(severity if said != "healthy" else "none"), "DE", "", "")
    return Visit(asset, DAY, change(pattern, asset, **keywords), (sign,))


def case(asset, pattern, found, said="healthy", **keywords):
    seen = visit(asset, pattern, said, **keywords)
    about = (subject_of(seen.signs[0], ""),)
    return Known(seen, label_from(found), Event(asset, "", EventKind.CALL, DAY, "", "", "", None, about=about), DAY)


def learnt(*known):
    lesson, proof = proved("", known, [])
    return lesson, {each.label: each.ruling for each in proof.scores}


def voted(lesson, seen):
    return (vote := lesson.vote(seen)) and vote.label


def test_a_label_votes_only_where_it_wins():
    lesson, rulings = learnt(
        *(case(n, 0, "rub") for n in (1, 2)),
        *(case(n, n, "belt") for n in (3, 4, 14)),  # unlike each other
        *(case(n, 5, "unbalance", "unbalance") for n in (5, 6)),
        case(7, 7, "looseness", size=0.2),
        case(8, 8, "cavitation"),
        Known(visit(9, 8), label_from("healthy")),
    )
    assert rulings == {
        "rub": Ruling.WINS,
        "belt": Ruling.LOSES,
        "unbalance": Ruling.NEEDLESS,
        "looseness": Ruling.FAINT,
        "cavitation": Ruling.HARMS,
    }
    assert [voted(lesson, visit(20, pattern)) for pattern in (0, 3, 5, 7, 8, 30)] == ["rub", *[None] * 5]


def test_one_wrong_call_is_outvoted_and_pointed_out_and_is_never_given_as_the_nearest_case():
    lesson, proof = proved("", [*(case(n, 0, "rub") for n in (1, 2, 3, 4)), case(5, 0, "belt")], [])
    vote = lesson.vote(replace(visit(5, 0), asset=20))
    assert vote.label == "rub" and vote.nearest.asset != 5
    assert [(each.label, each.cases) for each in proof.scores] == [("rub", 4)]
    assert [(each.told, each.like) for each in proof.doubts] == [("belt", "rub")] and "Check the call" in proof.notes[0]


def test_a_call_is_not_outvoted_by_one_other_case_or_where_its_own_name_fits_too():
    for names in (("rub", "belt"), ("rub", "belt") * 2, ("rub",) * 4 + ("belt",) * 3):
        assert not proved("", [case(n, 0, name) for n, name in enumerate(names, start=1)], [])[1].doubts


def test_a_name_reaches_as_far_as_its_own_cases_differ():
    alike, varied = (learnt(*(case(n, 0, "rub", scatter=each) for n in (1, 2, 3)))[0] for each in (0.05, 1.2))
    rough = visit(20, 0, scatter=0.9)
    assert (voted(alike, rough), voted(varied, rough), voted(learnt(case(1, 0, "rub"))[0], rough)) == (
        None,
        "rub",
        "rub",
    )


def test_one_case_is_of_use_beside_many_of_a_fault_that_looks_like_it():
    lesson, _ = learnt(*(case(n, 0, "rub") for n in (1, 2, 3)), case(4, 0, "belt", scatter=0.6))
    assert voted(lesson, replace(visit(4, 0, scatter=0.6), asset=20)) == "belt"


def test_a_name_that_finds_only_the_wrong_part_of_a_missed_bearing_still_votes():
    def rulings(*names):
        cases = [case(3 * n + place, n, found) for n in (1, 2, 3) for place, found in enumerate(names)]
        return set(learnt(*cases)[1].values())

    assert rulings("ball", "outer_race") == {Ruling.NEARLY} and rulings("rub", "belt") == {Ruling.LOSES}


def test_shap_values_add_up_and_find_the_planted_sensor_and_measure():
    points = {"points": ("NDE", "DE")}
    sound = [Known(visit(n, n, size=0.3, **points), label_from("healthy")) for n in range(10, 14)]
    lesson, proof = proved("", [*(case(n, n % 2, ("rub", "belt")[n % 2], **points) for n in range(1, 7)), *sound], [])
    vote = lesson.vote(seen := visit(20, 1, **points))
    values = shap_values(lesson, vote.claim, seen.change)
    assert values.sum() == pytest.approx(vote.claim.support, abs=1e-4)
    assert np.unravel_index(values.argmax(), values.shape) == (0, PLAIN[1])
    assert len(proof.reliability) == 5 and proof.reliability["rationality"] > 0.75
    assert proof.reliability["category_discrimination"] < 1 and "(not above 1)" in proof.on_reliability  # one sensor
    assert "too few" in proved("", [case(1, 0, "rub")], [])[1].on_reliability


def test_a_named_fault_is_renamed_only_after_the_same_mistake_or_at_a_close_likeness():
    lesson, _ = learnt(case(1, 0, "rub", "looseness"))
    rough = {"scatter": 1.1}
    assert 0.6 < Changes([change(0, 1)]).likeness(change(0, 20, **rough))[0] < 0.85
    assert voted(lesson, visit(20, 0, "looseness", **rough)) == "rub"
    assert voted(lesson, visit(20, 0, "abnormal", **rough)) == "rub"
    assert voted(lesson, visit(20, 0, "unbalance", **rough)) is None
    assert voted(lesson, visit(20, 0, "unbalance")) == "rub"
    assert voted(lesson, visit(20, 0, "outer_race")) is None


def test_only_what_was_dismissed_is_quieted():
    lesson, _ = learnt(case(1, 0, "healthy", "unbalance"))
    assert voted(lesson, visit(20, 0, "unbalance")) == "healthy"
    assert voted(lesson, replace(visit(20, 0, "unbalance"), dangerous=True)) is None
    assert voted(lesson, visit(20, 0, "unbalance", "moderate")) is None
    assert voted(lesson, visit(20, 0, "unbalance", size=7)) is None
    dismissed = lesson.examples[0].change
    for growth, vote in ((1.4, "healthy"), (1.7, None)):
        rises = {point: own + np.log(growth) * (own > 0) for point, own in dismissed.points.items()}
        later = replace(visit(20, 0, "unbalance"), asset=1, time=datetime.max, change=replace(dismissed, points=rises))
        assert voted(lesson, later) == vote
    assert voted(lesson, visit(20, 0, "outer_race")) is None


def test_a_dismissal_that_is_like_a_fault_has_no_vote():
    assert (
        learnt(case(1, 0, "healthy", "unbalance"), case(2, 0, "unbalance", "unbalance"))[1]["healthy"] == Ruling.HARMS
    )


def test_a_borrowed_baseline_renames_but_raises_no_alarm():
    lesson, _ = learnt(case(1, 0, "rub", "looseness"))
    for said, expected in (("looseness", "rub"), ("healthy", None)):
        seen = visit(20, 0, said)
        assert voted(lesson, replace(seen, change=replace(seen.change, borrowed=True))) == expected


@pytest.mark.parametrize("rpm", [600, 1500, 3000])
def test_a_line_is_no_noise_whatever_band_it_falls_in(rpm):
    def levels(line):
        velocity = np.where(abs(centres(VELOCITY_ORDERS) - 5) < 0.05, line, 0.01)
        return levels_of(Profile(rpm, True, {}, velocity, np.zeros(768), np.ones(len(BANDS_HZ) - 1)))

    assert [NAMES[place] for place in np.flatnonzero(weighed(rises(levels(1.0), levels(0.01))))] == ["5×"]


@pytest.mark.parametrize("seed", range(5))
def test_a_change_owes_nothing_to_the_unit_or_to_what_was_not_measured(seed):
    rng = np.random.default_rng(seed)
    usual, now = rng.lognormal(0, 1, (2, len(NAMES)))
    now[rng.integers(len(NAMES), size=5)] = np.nan
    unit = np.where(["imp" in name for name in NAMES], 1, 1000.0)  # the measures of impacts have none
    assert np.allclose(rises(now, usual), rises(unit * now, unit * usual))
    assert not rises(now, usual)[np.isnan(now)].any() and not rises(usual, usual).any()
