import json

from ollama_server import scripted

from vibdoc.agent.reporting import report_on
from vibdoc.agent.verification.saved import verify_report
from vibdoc.agent.writers import Writer
from vibdoc.recordings.settings import Settings
from vibdoc.simulation.machines import machine_for
from vibdoc.tools.case import Case

TOGETHER = "How do the findings bear on each other?"


def test_the_main_report_tells_how_two_findings_bear_on_each_other(tmp_path):
    faults = ("outer_race", "misalignment")
    simulated = machine_for(faults, 201)
    recording = simulated.record([simulated.defect(fault, 0.7) for fault in faults])
    true, false = "The main finding is misalignment, which may cause a bearing defect.", "The misalignment is minor."
    with scripted({TOGETHER: true, "What to do first?": false}, *[{}] * 4) as (llm, requests):
        report = report_on(Case(recording, Settings(machine=simulated.machine)), tmp_path, Writer("ollama", llm))
    assert TOGETHER in requests[0]["format"]["required"] and "runner-up" in json.dumps(requests[0]["messages"][-1])
    assert [each["text"] for each in report.content["claims"] if each["writer"] == "ollama"] == [true]
    assert true in report.path.read_text(encoding="utf-8") and not verify_report(tmp_path)
