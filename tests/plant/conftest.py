import json
import threading
from datetime import datetime
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from helpers import RATE, RPM, simulated

from vibdoc.plant.plant import Plant
from vibdoc.recordings.manifest import write_manifest
from vibdoc.recordings.settings import Settings

COLUMNS = ("file", "asset", "point", "direction", "time", "channel", "unit", "rpm", "machine", "area")


@cache
def samples(kind, day=0):
    if kind == "stopped":
        return 1e-4 * np.random.default_rng(day).standard_normal(3 * RATE)
    return simulated(*{kind} - {"healthy"}, seed=day).samples


class Route:
    """Makes recordings and manifests, and adds them to a plant in this process."""

    settings = Settings(rate_hz=RATE, rpm=RPM, bearing="6205", unit="g")
    flags = ("--rate", RATE, "--rpm", RPM, "--bearing", 6205, "--unit", "g", "--workers", 1)
    samples = staticmethod(samples)

    def __init__(self, folder):
        self.folder, self.out, self.files = folder / "route", folder / "plant", 0
        self.folder.mkdir(parents=True)

    @property
    def plant(self):
        return Plant(self.out, create=True)

    def row(self, kind, month, *, gain=1.0, minute=0, **cells):
        self.files += 1
        file = f"{self.files}.npy"
        if kind == "broken":
            (self.folder / file).write_bytes(b"no recording")
        else:
            np.save(self.folder / file, gain * samples(kind, self.files % 7))
        time = f"2024-{month:02}-05 09:{minute:02}" if month else ""
        return dict.fromkeys(COLUMNS, "") | {"file": file, "asset": "P-1", "time": time} | cells

    def months(self, *kinds, **cells):
        return [self.row(kind, month, **cells) for month, kind in enumerate(kinds, start=1)]

    def manifest(self, rows, name="manifest.csv"):
        return write_manifest(self.folder, rows).replace(self.folder / name)

    def add(self, rows, name="manifest.csv"):
        return self.plant.add(self.manifest(rows, name), self.settings)

    def asset(self, name="P-1"):
        """As it stood on the day of its last round."""
        return self.plant.asset(name, now=self.plant.asset(name).last_measured or datetime.now())


@pytest.fixture
def route(tmp_path):
    return Route(tmp_path)


@pytest.fixture
def other_route(tmp_path):
    return Route(tmp_path / "other")


@pytest.fixture
def hook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.messages += [message] * (server.code == 200)
            self.send_response(server.code)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.messages, server.code, server.url = [], 200, f"http://127.0.0.1:{server.server_port}/secret"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
