from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vibdoc.agent.links import Link, Precedence
from vibdoc.agent.verification.claims import Verifier
from vibdoc.agent.verification.numbers import stray_number
from vibdoc.core.evidence import Claim, Evidence
from vibdoc.core.labels import Severity
from vibdoc.core.quantities import Quantity, mm_per_s
from vibdoc.core.wording import quoted
from vibdoc.detectors.registry import LABELS, Coverage, label_named
from vibdoc.diagnosis.finding import Finding
from vibdoc.diagnosis.verdict import Verdict
from vibdoc.kb.chunks import Chunk
from vibdoc.kb.topics import Aspect, knowledge_on

FAULTS = [label for label in LABELS.values() if label.is_alarm]


def conclusion(label, severity="moderate"):
    finding = Finding(label_named(label), Severity(severity), "Its pattern is there.", confidence=0.97)
    return Verdict.of([finding], [], Coverage()).conclusions[0]


@dataclass(frozen=True)
class Draught(Evidence):
    """A kind of evidence that the verifier has never heard of."""

    kind = "draught"
    inlet: Quantity
    outlet: Quantity
    duct: str = "north"

    def sentences(self):
        yield "draught", f"The inlet draught is {self.inlet}, and the outlet draught is {self.outlet}."
        yield "draught", f"The flap of {quoted(self.duct)} is not stuck."


VERDICT, DRAUGHT = conclusion("inner_race"), Draught(mm_per_s(4.512), mm_per_s(9.3))


def verifier(*evidence):
    return Verifier({each.id: each for each in evidence})


def problem(text, *evidence):
    return verifier(*evidence).problem(Claim(text, tuple(each.id for each in evidence)))


@pytest.mark.parametrize(
    ("evidence", "true", "false"),
    [
        (
            ["The runner-up, a cage defect, is less likely because the rate is steady."],
            "It is an inner race defect, and a cage defect is less likely.",
            "An inner race defect is less likely because the rate is steady.",
        ),
        (
            ["The loss rose from 2 g on 10 July 2026 to 5 g on 10 August 2026."],
            "The loss rose to 5 g in August 2026.",
            "The loss rose from 2 g on 10 August 2026 to 5 g on 10 July 2026.",
        ),
        (
            [
                "The 1× line is high.",
                "The 1× line is 20 mm/s RMS.",
                "The overall level is 3 times that of the baseline.",
            ],
            "There is a high 1× line of 20 mm/s.",
            "The 1× line is 3 times that of the baseline.",
        ),
        (
            ["No other fault's pattern shows, so there is no runner-up."],
            "It is an inner race defect, and there is no runner-up.",
            "It is an inner race defect, and no action is needed.",
        ),
        (
            ["Tighten the feet.", "Align the shafts."],
            "Tighten the feet, and align the shafts.",
            "Tighten the feet after aligning the shafts.",
        ),
    ],
)
def test_facts_may_be_joined_but_not_in_another_relation(evidence, true, false):
    cited = [VERDICT, *map(Said, evidence)]
    assert problem(true, *cited) is None and problem(false, *cited)


@pytest.mark.parametrize("label", FAULTS)
def test_every_label_of_the_registry_may_be_stated_with_its_task_and_no_other(label):
    verdict = conclusion(label)
    assert problem(f"This looks like {label.phrase}.", verdict) is None
    when = "this week" if label.needs_no_stop else "in the next two weeks"
    assert problem(f"You should {label.task} {when}.", verdict) is None
    assert problem(f"There is no sign of {label.phrase}.", verdict)
    assert problem(f"You should not {label.task}.", verdict)
    assert all(problem(f"This looks like {other.phrase}.", verdict) for other in FAULTS if other != label)


@pytest.mark.parametrize("label", FAULTS)
def test_the_usual_causes_pass_only_as_possibilities_and_only_for_their_own_fault(label):
    (causes,) = knowledge_on(label, Aspect.CAUSES)
    last = causes.text.partition(". ")[0].rpartition(", ")[2].removeprefix("and ").rstrip(".")
    assert problem(f"It may be caused by {last}.", conclusion(label), causes) is None
    assert problem(f"It is caused by {last}.", conclusion(label), causes)
    assert problem(f"It may be caused by {last}.", conclusion("healthy", "none"), causes)


@pytest.mark.parametrize(
    ("text", "is_true"),
    [
        ("The draught at the outlet reaches 9.3 mm/s, against 4.5 mm/s at the inlet.", True),
        ("There is no stuck flap.", True),
        ("The outlet draught is 4.51 mm/s RMS.", False),
        ("The inlet draught is 4.51 mm/s peak.", False),
        ("The inlet draught is 4.51 in/s RMS.", False),
        ("The inlet draught is -4.51 mm/s RMS.", False),
        ("The inlet draught is 5 mm/s RMS.", False),
        ("The inlet draught is < 4.51 mm/s RMS.", False),
        ("The inlet draught is high.", False),
        ("The flap is stuck.", False),
        ("The flap of “south” is not stuck.", False),
        ("The inlet draught is 4.5 mm/s, which is not the case.", False),
        ("The inlet draught is 4.5 mm/s 轴承正常.", False),
        ("This is important.", False),
        ("", False),
    ],
)
def test_a_new_kind_of_evidence_needs_no_word_of_its_own(text, is_true):
    assert (problem(text, DRAUGHT) is None) == is_true


@dataclass(frozen=True)
class Said(Evidence):
    text: str

    def sentences(self):
        yield "said", self.text


@pytest.mark.parametrize(
    ("said", "true", "false"),
    [
        (
            "The draught is 2.4 times the norm.",
            "We see a draught 2.4 times the norm.",
            "The norm is 2.4 times the draught.",
        ),
        ("The draught is above its quota.", "The draught exceeds the quota.", "The quota is above the draught."),
        ("Open the flap: the draught fades.", "Open the flap, and the draught fades.", "The draught fades."),
        ("The draught is above its limit.", "The draught exceeds the limit.", "The draught is at its limit."),
        ("Clean the flap and tighten the hinge.", "Tighten the hinge.", "Tighten the flap and clean the hinge."),
        ("The checks covered the belt and cavitation.", "The checks covered the belt.", "The belt has cavitation."),
        ("Inspect the flap.", "The flap should be inspected.", "The flap was inspected."),
        ("Inspect the flap.", "Have the flap inspected.", "We inspected the flap."),
        ("The checks could not cover the gears.", "The gears were not checked.", "The gears were checked."),
    ],
)
def test_the_same_words_in_another_relation_or_tense_fail(said, true, false):
    evidence = (Said(said), conclusion("cavitation"))
    assert problem(true, *evidence) is None and problem(false, *evidence)


@pytest.mark.parametrize(
    ("true", "false"),
    [
        (
            "The misalignment may have caused the inner race defect.",
            "The inner race defect may cause the misalignment.",
        ),
        ("It may be due to the misalignment.", "The inner race defect is due to the misalignment."),
        ("Align the shafts first.", "Replace the bearing first."),
        ("The misalignment is more urgent.", "The inner race defect is more urgent than the misalignment."),
        (
            "The inner race defect can recur if the misalignment is not fixed.",
            "The misalignment can return unless the inner race defect is mended.",
        ),
    ],
)
def test_two_findings_keep_their_roles(true, false):
    cause, result = label_named("misalignment"), label_named("inner_race")
    evidence = (VERDICT, conclusion(cause), Link(cause, "overload a bearing", result), Precedence(cause, result, True))
    assert problem(true, *evidence) is None and problem(false, *evidence)


@pytest.mark.parametrize(
    ("said", "true", "false"),
    [
        ("The data do not rule out a cage defect.", "A cage defect is possible.", "It could be due to a cage defect."),
        (
            "The runner-up is a cage defect, and no single sign parts the two.",
            "A cage defect is the runner-up.",
            "The recording shows a cage defect.",
        ),
        (
            "It is moderate because the draught has risen.",
            "It is moderate due to a rising draught.",
            "It is moderate because the confidence is 97%.",
        ),
        ("The checks covered the bearing and wear.", "The bearing was checked.", "The bearing has worn out."),
        ("The hum is twice the norm.", "The hum is 2 times the norm.", "There are two faults."),
        (
            "At this rate it reaches its limit of 7 g in 90 days.",
            "At this rate, it will reach the limit of 7 g in 90 days.",
            "It has reached its limit of 7 g.",
        ),
        ("The hum went from 1 g to 3 g.", "The hum rose from 1 g to 3 g.", "The hum fell from 1 g to 3 g."),
    ],
)
def test_what_is_only_weighed_checked_or_foreseen_is_not_found(said, true, false):
    assert problem(true, VERDICT, Said(said)) is None and problem(false, VERDICT, Said(said))


@dataclass(frozen=True)
class Rise(Evidence):
    kind = "rise"
    rise: Quantity

    def sentences(self):
        yield "change", f"The overall acceleration is {self.rise} that of the baseline."


@dataclass(frozen=True)
class Overall(Evidence):
    kind = "overall"
    level: Quantity

    def sentences(self):
        yield "level", f"The velocity is {self.level}."


def test_one_measurement_does_not_lend_its_figure_to_another():
    evidence = VERDICT, Overall(mm_per_s(1.48)), Rise(Quantity(2.4, "times"))
    assert not problem("The acceleration is 2.4 times that of the baseline.", *evidence)
    assert problem("The velocity is 2.4 times that of the baseline.", *evidence)


def test_a_chain_of_statements_holds_where_each_does():
    said = Said("Check the flap for rust. Added oil quietens it only for a while.")
    assert problem("Check the flap for rust; added oil quietens it only for a while.", VERDICT, said) is None
    assert problem("Check the flap for rust; added oil quietens the bearing for good.", VERDICT, said)


def test_a_cause_is_one_entry_of_the_knowledges_list():
    evidence = (conclusion("vane_pass"), *knowledge_on("vane_pass", Aspect.CAUSES))
    assert problem("It may be due to an off-centre impeller or an obstruction.", *evidence) is None
    assert problem("It may be due to an off-centre obstruction.", *evidence)


def test_a_test_from_the_knowledge_may_be_advised_but_has_not_been_done():
    evidence = (conclusion("cavitation"), *knowledge_on("cavitation"))
    assert problem("Throttle the discharge a little and see whether the noise falls.", *evidence) is None
    for false in (
        "Throttling the discharge made the noise fall.",
        "Cavitation was confirmed.",
        "This proves cavitation.",
    ):
        assert problem(false, *evidence)


def test_code_finds_the_citations_and_checks_those_that_are_given():
    known = verifier(VERDICT, DRAUGHT, *knowledge_on("inner_race"))
    assert known.cite("An inlet draught of 4.5 mm/s was found.", "m").evidence == (DRAUGHT.id,)
    claim = known.cite("The inner race defect may be due to fatigue.", "m")
    assert claim.evidence == (VERDICT.id, knowledge_on("inner_race", Aspect.CAUSES)[0].id)
    for cited in ((), (VERDICT.id,), (DRAUGHT.id,), (*claim.evidence, "verdict-00000000")):
        assert known.problem(Claim(claim.text, cited))


def test_knowledge_cannot_prescribe_for_this_machine_and_a_manual_is_only_quoted():
    assert problem("Renew the seals.", conclusion("outer_race"), *knowledge_on("outer_race")) is None
    assert problem("Renew the seals.", conclusion("healthy", "none"), *knowledge_on("outer_race"))
    manual = Chunk("m.txt", "", "The pump is perfectly safe.", own=True)
    assert problem("The pump is perfectly safe.", VERDICT, manual)
    assert problem(manual.statements()[0].text, manual) is None
    assert problem(manual.statements()[0].text.replace("perfectly", "hardly"), manual)


@pytest.mark.parametrize("name", ["healthy", "no fault", "severe unbalance", "replace the motor"])
def test_a_users_name_for_something_proves_nothing(name):
    named = Draught(DRAUGHT.inlet, DRAUGHT.outlet, name)
    assert problem(f'There is no stuck flap in "{name}".', named) is None
    assert problem(f"The result is {name}.", VERDICT, named)


@given(inlet=st.floats(1e-3, 1e6), factor=st.sampled_from([0.3, 0.6, 1.7, 10]))
def test_a_number_passes_only_within_rounding(inlet, factor):
    evidence = Draught(mm_per_s(inlet), Quantity(1.0, "g"))
    true, false = (f"We found an inlet draught of {mm_per_s(value)}." for value in (inlet, inlet * factor))
    assert problem(true, evidence) is None and stray_number(true, [evidence], or_said=False) is None
    assert problem(false, evidence) and stray_number(false, [evidence])


@given(st.text(max_size=60))
def test_any_text_gets_a_judgement_and_any_name_stays_text(text):
    evidence = Draught(DRAUGHT.inlet, DRAUGHT.outlet, text)
    assert problem(f"{text} The outlet draught is 77 mm/s.", VERDICT, DRAUGHT)
    assert problem(f"Indeed, the flap of {quoted(text)} is not stuck.", evidence) is None
    assert not any(stray_number(said, [evidence], or_said=False) for _, said in evidence.sentences())
