import functools
import os

os.environ["OMP_NUM_THREADS"] = "1"  # the tests run one process a core

import shutil

import ollama_server
import pytest
from helpers import SETTINGS, simulated
from hypothesis import settings

import vibdoc
from vibdoc.agent.ollama import Llm
from vibdoc.app.cli import main
from vibdoc.simulation.saving import save_recording

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
BROWSERS = {"chromium": ("chromium", "google-chrome"), "firefox": ("firefox-esr", "firefox")}


@pytest.fixture(scope="session", autouse=True)
def state_home(tmp_path_factory):
    os.environ["VIBDOC_HOME"] = str(home := tmp_path_factory.mktemp("state"))
    return home


@pytest.fixture
def own_home(state_home, tmp_path, monkeypatch):
    """A state folder that the test may fill. It starts with the vectors that are already computed."""
    shutil.copytree(state_home, tmp_path / "home", ignore=shutil.ignore_patterns("*.sqlite*"))
    monkeypatch.setenv("VIBDOC_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """Simulated recordings as CSV, which state their rate, speed and unit."""
    folder = tmp_path_factory.mktemp("recordings")
    for name in ("healthy", "inner_race", "outer_race"):
        save_recording(simulated(*{name} - {"healthy"}), folder / f"{name}.csv")
    return {path.stem: path for path in folder.iterdir()}


@pytest.fixture(scope="session")
def saved_report(files, tmp_path_factory):
    return vibdoc.report(files["inner_race"], tmp_path_factory.mktemp("report"), **SETTINGS)


@pytest.fixture
def cli(capsys):
    """Run a command in this process, for its exit code, output and errors."""

    def run(*arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as refusal:
            code = refusal.code
        return code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="session")
def launched(downloads):
    """Gives a browser by its name. Each is started once."""
    from playwright.sync_api import sync_playwright

    @functools.cache
    def launch(name):
        if not (program := next(filter(None, map(shutil.which, BROWSERS[name])), None)):
            pytest.skip(f"{name} is not on PATH")
        # That channel drives the ordinary Firefox, by WebDriver BiDi.
        own = {"channel": "moz-firefox"} if name == "firefox" else {"args": ["--disable-background-networking"]}
        return playwright[name].launch(executable_path=program, downloads_path=downloads, **own)

    with sync_playwright() as playwright:
        yield launch


@pytest.fixture(params=BROWSERS)
def browser(launched, request):
    return launched(request.param)


@pytest.fixture(scope="session")
def ollama_model():
    if not ollama_server.imported_models():
        pytest.skip("no Ollama in .ollama; `make ollama-setup` installs it")
    return "smollm2:135m" if "smollm2:135m" in ollama_server.imported_models() else ollama_server.imported_models()[0]


@pytest.fixture(scope="session")
def llm(ollama_model):
    port = ollama_server.free_port()
    with ollama_server.running(port):
        yield Llm(ollama_model, f"http://127.0.0.1:{port}")


@pytest.fixture
def absent_host():
    return f"http://127.0.0.1:{ollama_server.free_port()}"
