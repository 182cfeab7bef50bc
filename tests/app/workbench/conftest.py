import shutil
import socket
import subprocess
import threading
import time
from contextlib import suppress

import httpx
import ollama_server
import pytest
import uvicorn
from helpers import VIBDOC
from playwright.sync_api import expect

from vibdoc.agent.writers import Writer
from vibdoc.app.workbench.bench import Workbench
from vibdoc.app.workbench.server import web_app
from vibdoc.plant.plant import Plant

expect.set_options(timeout=60_000)


class Served:
    """A plant on a real server, which can be stopped and started again at the same address."""

    def __init__(self, folder, writer):
        self.plant, self.writer, self.port = Plant(folder, create=True), writer, 0
        self.start()
        self.address = f"http://127.0.0.1:{self.port}"
        self.client = httpx.Client(base_url=self.address, trust_env=False, timeout=120, follow_redirects=True)

    def start(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self.bench = Workbench(self.plant, "Test plant", self.writer)
        self._server = uvicorn.Server(uvicorn.Config(web_app(self.bench), log_level="warning"))
        self._thread = threading.Thread(target=self._server.run, args=[[listener]])
        self._thread.start()
        while not self._server.started:
            time.sleep(0.01)

    def stop(self):
        self._server.should_exit = True
        self._thread.join()

    def send(self, address, fields=None, files=None):
        """Send a form as the page does, and wait for its job."""
        reply = self.client.post(address, data=fields, files=files).json()
        while "job" in reply:
            reply = self.client.get(reply["job"]).json()
        return reply

    def upload(self, *paths):
        return self.send("/add", files=[("files", (path.name, path.read_bytes())) for path in paths])["go"]

    def add(self, *paths, **fields):
        return self.send(self.upload(*paths), {"asset": "P-1", "bearing": "6205"} | fields)["go"]


@pytest.fixture
def serve(tmp_path):
    started = []

    def start(folder=tmp_path / "plant", writer=None):
        started.append(Served(folder, writer or Writer(llm=no_models)))
        return started[-1]

    with ollama_server.scripted(models=[]) as (no_models, _):
        yield start
    for each in started:
        each.stop()


@pytest.fixture
def served(serve):
    return serve()


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's folder, and what the command printed."""
    folder = tmp_path_factory.mktemp("demo") / "vibdoc-demo"
    return folder, subprocess.check_output([*VIBDOC, "demo", "--out", folder], text=True)


@pytest.fixture
def served_demo(serve, demo, tmp_path):
    return serve(shutil.copytree(demo[0], tmp_path / "demo"))


@pytest.fixture
def visit(browser):
    """Open a served page. No script may fail on it, and it may call no other address."""
    contexts, faults = [], []

    def open_page(served, path="/", width=1440):
        contexts.append(browser.new_context(base_url=served.address, viewport={"width": width, "height": 900}))
        page, own = contexts[-1].new_page(), (served.address, "blob:", "data:")
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.on("response", lambda response: response.status < 500 or faults.append(response.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def download(downloads):
    """Click a link, for the file that the browser saves. Firefox reports no download that a script starts."""

    def saved(page, link):
        before = set(downloads.iterdir())
        page.click(link)
        for _ in range(600):
            new = list(set(downloads.iterdir()) - before)
            if len(new) == 1 and new[0].suffix not in (".part", ".crdownload"):
                with suppress(FileNotFoundError):  # Firefox renames the file as it saves
                    if content := new[0].read_bytes():
                        return content
            page.wait_for_timeout(100)
        pytest.fail(f"{link} saved no file")

    return saved
