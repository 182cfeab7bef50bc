import json
import zipfile

import numpy as np
import pytest
from helpers import ARRAY_SETTINGS, ROOT

import vibdoc
from vibdoc.agent.verification.saved import verify_report
from vibdoc.reports import pdf
from vibdoc.reports.compiled import templates_beside


def write(out, **options):
    return vibdoc.report(np.zeros(30_000), out, **ARRAY_SETTINGS, **options)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("after_a_report", [False, True])
@pytest.mark.parametrize("name", ["index.html", "report.json", "finding-1.html", "report.html"])
def test_someones_own_file_is_not_replaced(tmp_path, name, after_a_report):
    if after_a_report:
        write(tmp_path, single_file=True)
    (tmp_path / name).write_text(json.dumps({"schema_version": 1, "pages": {"index": []}}))
    before = contents(tmp_path)
    with pytest.raises(vibdoc.VibdocError, match=f"{name} is a file that vibdoc did not write"):
        write(tmp_path, single_file=True)
    assert contents(tmp_path) == before


def test_only_the_earlier_reports_stale_files_go(tmp_path):
    with zipfile.ZipFile(ROOT / "tests/stored/reports-0.1.0.zip") as archive:
        archive.extractall(tmp_path)
    out = tmp_path / "two"
    mine = {"finding-7.html": (out / "finding-2.html").read_bytes(), "plotly.min.js": b"mine", "report.pdf": b"mine"}
    for name, content in mine.items():
        (out / name).write_bytes(content)
    write(out, single_file=True)
    assert not (out / "finding-2.html").exists() and (out / "report.html").exists()
    write(out)
    assert not (out / "report.html").exists() and not verify_report(out)
    assert mine.items() <= contents(out).items()


def test_a_damaged_report_is_written_anew(tmp_path):
    write(tmp_path)
    for name in ("report.json", "index.html"):
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:1500])
    write(tmp_path)
    assert not verify_report(tmp_path)


def test_a_pdf_without_a_browser_is_refused_with_a_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr(pdf, "find_browser", lambda: None)
    with pytest.raises(vibdoc.VibdocError, match="print it to PDF"):
        write(tmp_path, pdf=True)
    assert not contents(tmp_path)


def test_a_compiled_template_is_kept_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    (module := tmp_path / "pages.py").touch()
    (template := tmp_path / "templates/page.html").parent.mkdir()

    def rendered(**options):
        return templates_beside(str(module), **options).get_template("page.html").render(x="<")

    template.write_text("{{ x }}\n")
    assert rendered() == rendered(keep_trailing_newline=True) == "&lt;"  # which only compiling would change
    template.write_text("{{ x }} anew\n")
    assert rendered(keep_trailing_newline=True) == "&lt; anew\n"
