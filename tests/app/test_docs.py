"""The README and the docs: their examples run, their flags exist, and their links lead somewhere."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from helpers import ROOT, VIBDOC

from vibdoc import Plant
from vibdoc.app.arguments import build_parser

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
MANUAL = [ROOT / name for name in re.findall(r"\((docs/manual/[\w-]+\.md)\)", PAGES[0].read_text())]
BLOCK = re.compile(r"(?ms)^```(\w*)\n(.*?)^```")
# A block of TOML, CSV or the like is saved where the line before it ends in the file's name and a colon.
NAMED_FILE = re.compile(r"`([\w./-]+\.\w+)`:\s*$")


def pages_with(*languages, but=()):
    pages = [page for page in PAGES if any(block[1] in languages for block in BLOCK.finditer(page.read_text()))]
    pages = [page for page in pages if page not in but]
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def commands_in(block):
    """Each command, with any here-document that follows it."""
    return re.findall(r"(?ms)^(.[^\n]*<<'?EOF'?\n.*?^EOF$|[^\n]+)", block.replace("\\\n", " "))


def run_command(command, cli):
    """What it prints."""
    if command.startswith("vibdoc ") and not re.search(r" [>|&*]|\*", command):
        exit_code, printed, error = cli(*shlex.split(command, comments=True)[1:])
        assert exit_code == 0, f"{command}\n{error}"
        return printed
    script = f'vibdoc() {{ {shlex.join(VIBDOC)} "$@"; }}; {command}'
    return subprocess.check_output(["bash", "-ec", script], text=True)


def run_examples(page, cli):
    """In the manual, a `text` block holds lines that the commands before it print. An ellipsis cuts one short."""
    text, names, printed = page.read_text(), {}, ""
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
        elif language == "sh":
            printed = "".join(run_command(command, cli) for command in commands_in(code))
        elif language == "text" and page in MANUAL:
            assert all(line.removesuffix(" …") in printed for line in code.splitlines()), f"{page.name}:\n{printed}"
        elif named := NAMED_FILE.search(text[: block.start()]):
            Path(named[1]).write_text(code)


@pytest.fixture
def empty_folder(own_home, tmp_path, monkeypatch):
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)


@pages_with("sh", "python", but=MANUAL)
def test_the_examples_run(page, cli, empty_folder):
    run_examples(page, cli)


def test_the_manual_runs_from_its_first_page_to_its_last(cli, empty_folder):
    assert set(MANUAL) == set(ROOT.glob("docs/manual/*.md"))
    for page in MANUAL:
        run_examples(page, cli)
    stages = {each.asset: each.stage for each in Plant("plant").findings(closed=True)}
    assert stages == {"P-101": "verified", "F-201": "done"}


@pages_with("console")
def test_the_commands_that_cannot_run_here_parse(page):
    blocks = [block[2] for block in BLOCK.finditer(page.read_text()) if block[1] == "console"]
    commands = [command.removeprefix("$ ") for block in blocks for command in commands_in(block)]
    for command in commands:
        if command.startswith("vibdoc "):
            assert build_parser().parse_args(shlex.split(command, comments=True)[1:])


def test_every_flag_is_documented():
    text = " ".join(page.read_text() for page in PAGES)
    flags = set(re.findall(r'"(--[a-z-]+)"', "".join(map(Path.read_text, ROOT.glob("src/vibdoc/app/arguments/*.py")))))
    assert flags and not [flag for flag in flags if flag not in text]


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert not broken
