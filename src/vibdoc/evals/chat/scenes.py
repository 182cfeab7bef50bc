"""What is open during `eval chat`: simulated machines whose every line is known.

Velocities are in mm/s RMS. Each bearing is a 6205, and each recording lasts 4 s at 12,800 Hz.

pump     pump.npz of the 45 kW pump P-7 with 6 vanes, at 1485 rpm, with an outer race defect that rings at 3.5 kHz.
         1× is 2.4, 2× 0.6, vane pass 1.0 and a stray tone at 211 Hz 1.5. Its manual is `MANUAL`.
sound    pump-before.npz beside it: no defect, and a 1× of 1.8.
fan      a fan at 990 rpm, ISO group 2 on a rigid base, with unbalance: 1× is 8.5 at DE and 2.0 at NDE.
bare     an inner race defect at 1480 rpm, in a file that states no rate, speed, unit or bearing.
nothing  nothing is open.
plant    monthly rounds from January to August 2026, at the points MDE and PDE. K-12's 1× grows from 2.0 to 5.5, with
         limits of 4.5 and 7.1. P-31 has an outer race defect at MDE from May. P-32 is sound. M-5 has an inner race
         defect from March to May, and is sound again from June. K-12 and P-32 are in the area Kiln, P-31 in Raw mill.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from vibdoc.agent.chat.focus import Focus
from vibdoc.core.storage import write_text
from vibdoc.dsp.levels import conversion
from vibdoc.machine.bearings import from_catalogue
from vibdoc.plant.plant import Plant
from vibdoc.recordings.manifest import write_manifest
from vibdoc.recordings.recording import Channel, Recording
from vibdoc.recordings.settings import Settings
from vibdoc.simulation import parts
from vibdoc.simulation.saving import save_recording

RATE_HZ, SAMPLES = 12_800, 51_200
NOISE_G, DEFECT_G, SLIP = 0.05, 0.5, 0.003
MANUAL = """# P-7 cooling water pump

## Bearings
The drive end bearing is a 6205 C3. The stores number for the 6205 is 77-2041.

## Lubrication
Regrease the bearings every 3000 running hours with 12 g of Shell Gadus S2 V100. Never mix it with polyurea grease.

## Limits
| quantity | alarm | trip |
|---|---|---|
| velocity RMS | 5.0 mm/s | 8.0 mm/s |
| bearing temperature | 90 C | 100 C |

## Installation
Tighten the foot bolts to 160 Nm. The offset must be under 0.08 mm. The minimum flow is 25 m3/h.
"""
_BEARING = 'bearings = [{ name = "DE", designation = "6205" }]\n'
_PUMP = f"""name = "P-7"
kind = "pump"
power_kw = 45
mains_hz = 50
shafts = [{{ name = "main", vanes = 6 }}]
{_BEARING}sensors = [{{ channel = 1, place = "DE", direction = "horizontal", bearing = "DE" }}]
"""
_FAN = f"""name = "F-3"
kind = "fan"
iso = {{ group = 2, support = "rigid" }}
{_BEARING}sensors = [{{ channel = "DE", place = "DE" }}, {{ channel = "NDE", place = "NDE" }}]
"""
_ROUTE = f"alarms = {{ alert_mm_s = 4.5, danger_mm_s = 7.1 }}\n{_BEARING}"


def _signal(seed: int, rpm: float, velocities: Mapping[float, float], defect: str = "") -> np.ndarray:
    """In g. `velocities` are by order."""
    rng, shaft_hz = np.random.default_rng(seed), rpm / 60
    turns = parts.shaft_turns(rng, SAMPLES, RATE_HZ, shaft_hz, 0.0)
    to_g = conversion("mm/s", "g")
    peaks_g = {order: np.sqrt(2) * rms * float(to_g.at(order * shaft_hz)) for order, rms in velocities.items()}
    signal = parts.tones(rng, turns, peaks_g) + NOISE_G * rng.standard_normal(SAMPLES)
    if not defect:
        return signal
    strikes = parts.impact_turns(rng, turns, from_catalogue("6205").impact_orders[defect], SLIP)
    # An inner race carries its defect in and out of the load zone.
    sizes = 1 + 0.8 * parts.wave(strikes) if defect == "inner_race" else 1.0
    return signal + DEFECT_G * parts.ring(parts.impulses(turns, strikes, sizes), RATE_HZ, [(3500, 0.05, 1.0)])


def _saved(path: Path, rpm: float, **channels: np.ndarray) -> Path:
    save_recording(Recording(tuple(Channel(name, each, "g") for name, each in channels.items()), RATE_HZ, rpm), path)
    return path


def _with_machine(file: Path, description: str) -> Focus:
    write_text(machine := file.with_suffix(".toml"), description)
    return Focus(file=file, settings=Settings(machine=machine))


def _pump(folder: Path, *, sound: bool) -> Focus:
    lines = {2: 0.6, 6: 1.0, 211 / 24.75: 1.5}
    before = _saved(folder / "pump-before.npz", 1485, DE=_signal(1, 1485, lines | {1: 1.8}))
    now = _saved(folder / "pump.npz", 1485, DE=_signal(2, 1485, lines | {1: 2.4}, "outer_race"))
    return _with_machine(before if sound else now, _PUMP)


def _fan(folder: Path) -> Focus:
    channels = {"DE": _signal(3, 990, {1: 8.5, 2: 0.5}), "NDE": _signal(4, 990, {1: 2.0, 2: 0.3})}
    return _with_machine(_saved(folder / "fan.npz", 990, **channels), _FAN)


def _bare(folder: Path) -> Focus:
    np.save(folder / "bare.npy", _signal(5, 1480, {1: 1.0}, "inner_race"))
    return Focus(file=folder / "bare.npy")


def _plant(folder: Path) -> Focus:
    write_text(folder / "route.toml", _ROUTE)
    rows: list[dict[str, object]] = []
    for month in range(1, 9):
        defects = {"P-31": "outer_race" * (month >= 5), "M-5": "inner_race" * (3 <= month <= 5)}
        for asset in ("K-12", "P-31", "P-32", "M-5"):
            for point in ("MDE", "PDE"):
                first = (1.5 + 0.5 * month) * (1 if point == "MDE" else 0.5) if asset == "K-12" else 1.2
                signal = _signal(10 + len(rows), 1480, {1: first, 2: 0.3}, defects.get(asset, "") * (point == "MDE"))
                file = _saved(folder / f"{len(rows):02}.npz", 1480, sensor=signal).name
                rows.append(
                    {
                        "file": file,
                        "asset": asset,
                        "point": point,
                        "date": f"2026-{month:02}-10",
                        "machine": "route.toml",
                    }
                )
    plant = Plant(folder / "plant", create=True)
    plant.add(write_manifest(folder, rows))
    for asset, area in {"K-12": "Kiln", "P-32": "Kiln", "P-31": "Raw mill"}.items():
        plant.set_machine(asset, area=area)
    return Focus(plant=folder / "plant")


SCENES = {
    "pump": lambda folder: _pump(folder, sound=False),
    "sound": lambda folder: _pump(folder, sound=True),
    "fan": _fan,
    "bare": _bare,
    "nothing": lambda folder: Focus(),
    "plant": _plant,
}
