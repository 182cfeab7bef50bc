"""A round's report, as a planner and an analyst meet it in a real browser."""

import io
from dataclasses import replace
from datetime import datetime, timedelta

import pypdf
import pytest
from helpers import RATE, SETTINGS, simulated

from vibdoc.agent.reporting import Extra, report_on
from vibdoc.agent.verification.saved import verify_report
from vibdoc.agent.writers import Writer
from vibdoc.diagnosis.diagnose import examine_measurement
from vibdoc.models.folder import load_model
from vibdoc.plant.records import Trend
from vibdoc.recordings.measurement import Measurement, measure
from vibdoc.recordings.settings import Settings
from vibdoc.reports.cover import Cover
from vibdoc.tools.case import Case

pytestmark = pytest.mark.xdist_group("report pages")
MACHINE = "<img src=x onerror=window.hacked=1> " + "Feedwaterpump" * 4
POINT = "</script><script>window.hacked=1</script>"
DAYS = tuple(datetime(2026, 3, 2, 9, 30) + timedelta(days=14 * number) for number in range(4))


@pytest.fixture(scope="module")
def written(launched, tmp_path_factory):
    points = {POINT: simulated("outer_race", "unbalance"), "pump NDE": simulated()}
    round_ = Measurement.joined(measure(each, Settings(**SETTINGS), point=name) for name, each in points.items())
    trend = Trend(POINT, "velocity", "Velocity", "mm/s", DAYS, (1.0, 1.5, 4.0, 13.0), alert=4.5, danger=7.1)
    cover = Cover(MACHINE, DAYS[-1], "Boiler house", [replace(trend, stops=DAYS[:1])], fleet_link="../fleet.html")
    case = Case.of(examine_measurement(round_, load_model()), "round")
    return report_on(case, tmp_path_factory.mktemp("round"), Writer(), cover=cover, extras=list(Extra))


@pytest.fixture
def page(browser):
    """It fails the test that meets a script's error, a user's markup or a request to the network."""
    tab, faults = browser.new_page(viewport={"width": 390, "height": 800}), []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    yield tab
    assert not faults and not tab.evaluate("window.hacked")
    tab.close()


def test_the_first_page_is_the_planners(written, page):
    page.goto(written.path.as_uri())
    header = page.inner_text("header")
    assert MACHINE in header and "13 April 2026, 09:30" in header and page.locator("a[href='../fleet.html']").count()
    banners = page.locator(".banner").all_inner_texts()
    assert len(banners) == len(written.verdict.conclusions) > 1
    for banner, finding in zip(banners, written.verdict.conclusions, strict=True):
        assert finding.maintenance_action in banner and finding.severity.capitalize() in banner
    assert page.locator(".points tr").count() == 3 and page.locator(".points .badge.healthy").count() == 1
    assert page.locator(".js-plotly-plot").count() == 5

    page.locator(".banner dd .claim").first.focus()
    page.keyboard.press("Enter")
    evidence = page.inner_text("dialog")
    assert "urgency sets the deadline" in evidence and not any(
        cited in evidence for cited in written.content["evidence"]
    )
    assert page.locator("dialog").evaluate("each => each.scrollWidth <= each.clientWidth")
    page.keyboard.press("Enter")
    page.wait_for_selector("dialog", state="detached")

    waveform = page.locator("[data-chart=index-waveform] .plot")
    waveform.focus()
    for _ in range(6):
        page.keyboard.press("+")
    assert waveform.evaluate("plot => plot.data[0].y.length") == pytest.approx(3 * RATE / 2**6, abs=3)


def test_the_single_file_needs_no_other_and_fits_a_phone(written, page, tmp_path):
    (alone := tmp_path / "mailed.html").write_bytes(written.files[Extra.SINGLE_FILE].read_bytes())
    page.goto(alone.as_uri())
    page.click("summary")
    assert page.locator("article").count() == len(written.content["pages"])
    assert page.locator(".js-plotly-plot").count() == page.locator("figure[data-chart]").count()
    assert all(link.get_attribute("href").startswith("#") for link in page.locator("article a").all())
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_pdf_has_the_planners_part_on_its_first_page(written):
    first, second, *_ = pypdf.PdfReader(io.BytesIO(written.files[Extra.PDF].read_bytes())).pages
    text = "".join(first.extract_text().split())
    for shown in (*(each.maintenance_action for each in written.verdict.conclusions), "Frequency (Hz)", "Danger 7.1"):
        assert "".join(shown.split()) in text.replace("ﬁ", "fi")
    assert "For the analyst" in second.extract_text()
    assert not verify_report(written.path.parent)
