from dataclasses import replace
from types import SimpleNamespace

import pytest
from ollama_server import scripted

from vibdoc.agent import briefs
from vibdoc.agent.links import EFFECTS, Link, NoLink, link_between, precedence_of
from vibdoc.agent.reporting import report_on
from vibdoc.agent.verification.retelling import retells
from vibdoc.agent.verification.saved import verify_report
from vibdoc.agent.writers import Writer
from vibdoc.core.labels import Urgency
from vibdoc.detectors.registry import LABELS
from vibdoc.recordings.settings import Settings
from vibdoc.simulation.machines import machine_for
from vibdoc.tools.case import Case

TOGETHER, FIRST = "How do the findings bear on each other?", "What to do first?"
RIVAL = "Could it be another fault?"
LINKED = "The outer race defect may be caused by the misalignment, as it can overload a bearing."
LINK = "The misalignment may have caused the outer race defect, since it can overload a bearing."
ORDER = "The misalignment comes first, because it is more urgent than the outer race defect."


@pytest.fixture(scope="module")
def case():
    faults = ("outer_race", "misalignment")
    simulated = machine_for(faults, 201)
    recording = simulated.record([simulated.defect("outer_race", 0.7), simulated.defect("misalignment", 0.6)])
    return Case(recording, Settings(machine=simulated.machine, baseline=simulated.record(seed=1)))


def composed(case, folder, answer):
    """The report, what its first page shows unfolded, and the first request."""
    with scripted(answer, *[{}] * 4) as (llm, requests):
        report = report_on(case, folder, Writer("ollama", llm))
    assert not verify_report(folder)
    before, _, rest = report.path.read_text(encoding="utf-8").partition("The facts in vibdoc's own words")
    return report, before + rest.partition("</aside>")[2], requests[0]


def written(report):
    return [each["text"] for each in report.content["claims"] if each["writer"] == "ollama"]


def test_a_retold_fact_is_folded_away_and_one_that_was_told_wrongly_stands_in_its_place(case, tmp_path):
    wrong = "Mend the outer race defect first, as it is more urgent than the misalignment."
    report, shown, _ = composed(case, tmp_path, {TOGETHER: LINKED, FIRST: wrong})
    assert written(report) == [LINKED] and LINKED in shown and ORDER in shown and wrong not in shown
    assert LINK not in shown and report.path.read_text(encoding="utf-8").count(LINK) == 2  # folded, and for print
    assert ">The recording shows misalignment.<" in shown  # a sentence under another heading does not retell it
    assert (
        shown.index(f">{case.verdict.maintenance_action}<") < shown.index(LINKED) < shown.index(">Outer race defect<")
    )


def test_with_no_sentence_that_tells_a_whole_fact_the_page_is_the_templates(case, tmp_path):
    report, shown, _ = composed(case, tmp_path, {RIVAL: "A bent shaft is less likely.", FIRST: "It is misalignment."})
    assert not written(report) and 'class="composed"' not in shown


@pytest.mark.parametrize("held", [{"is_open": False}, {"late": True}, {"severity": "minor"}])
def test_no_work_is_advised_where_the_plant_holds_the_finding_otherwise(case, tmp_path, monkeypatch, held):
    def tracked(conclusions, *_):
        usual = {"is_open": True, "late": False, "history": ()}
        own = ({"label": each.fault_label, "severity": each.severity} for each in conclusions)
        return [SimpleNamespace(**usual | each | held) for each in own]

    assert FIRST in composed(case, tmp_path, {})[2]["format"]["required"]
    monkeypatch.setattr(briefs, "tracked", tracked)
    assert FIRST not in composed(case, tmp_path, {})[2]["format"]["required"]


def test_nothing_comes_before_a_stop_that_is_due_now(case):
    conclusion = replace(case.verdict.conclusions[0], urgency=Urgency.NOW)
    leader = SimpleNamespace(
        conclusion=conclusion, says=lambda topic: [s for s in conclusion.statements() if s.topic == topic]
    )
    assert [each.text for each in briefs._work([leader])] == [conclusion.maintenance_action]


def finding(label, shaft="motor", urgency=Urgency.WEEKS):
    result = SimpleNamespace(point=SimpleNamespace(mount=SimpleNamespace(shaft=shaft)))
    return SimpleNamespace(label=LABELS[label], result=result, conclusion=SimpleNamespace(urgency=urgency))


def test_a_fault_is_blamed_only_for_what_it_can_do_and_within_its_reach():
    assert all(label in LABELS for each in EFFECTS for label in f"{each.causes} {each.results}".split())
    assert link_between(finding("ball"), finding("unbalance")) == Link("unbalance", "overload a bearing", "ball")
    assert isinstance(link_between(finding("ball", "fan"), finding("unbalance")), NoLink)
    assert isinstance(link_between(finding("ball", "fan"), finding("misalignment")), Link)
    assert isinstance(link_between(finding("ball"), finding("stator")), NoLink)


@pytest.mark.parametrize(
    ("other", "said"),
    [
        (finding("ball"), "The unbalance comes first, because it is more urgent"),
        (finding("ball", urgency=Urgency.DAYS), "The unbalance and the rolling element defect have the same deadline"),
        (finding("looseness"), "The looseness comes first, because it can spoil"),
    ],
)
def test_the_more_urgent_comes_first_but_tightening_before_balancing(other, said):
    (order,) = precedence_of(finding("unbalance", urgency=Urgency.DAYS), other).statements()
    assert order.text.startswith(said)


@pytest.mark.parametrize(
    ("sentence", "fact", "is_told"),
    [
        ("A knock at 21 Hz points to gear tooth damage.", "A knock comes at 21 Hz.", True),
        ("The gear mesh has a loud knock.", "The gear mesh has a loud knock at 21 Hz.", False),
        ("A bent shaft is less likely.", "The data do not rule out a bent shaft.", False),
        ("Mend the rub before the unbalance.", "The rub can return unless the unbalance is mended.", False),
    ],
)
def test_a_fact_is_retold_only_with_its_figure_its_doubt_and_most_of_its_words(sentence, fact, is_told):
    assert retells(sentence, fact) == is_told
