import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from bearing_signals import Scenario, simulate

from vibdoc.machine.bearings import from_catalogue

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared/data"
VIBDOC = [sys.executable, "-m", "vibdoc"]
BEARING = from_catalogue("6205")
RATE, RPM = 12_800, 1480
SETTINGS = {"bearing": "6205"}
ARRAY_SETTINGS = {"rate_hz": RATE, "rpm": RPM, **SETTINGS}

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real recordings in ../shared/data are absent")


def _heed_signals():
    for each in (signal.SIGINT, signal.SIGHUP):
        signal.signal(each, signal.SIG_DFL)


# For Popen. A suite in the background ignores Ctrl+C and a hang-up, and its children would too.
AS_IN_A_TERMINAL = {"preexec_fn": _heed_signals} if os.name == "posix" else {}


def simulated(*faults, **changes):
    return simulate(replace(Scenario(BEARING, RPM, RATE, 3, faults, fault_level=1.5, machine_seed=1), **changes))


def orders_of(bearing):
    return bearing.bpfo, bearing.bpfi, bearing.bsf, bearing.ftf
