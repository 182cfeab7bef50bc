"""Test signals of one rolling bearing, rich in the trouble that sound machines have.

They are not the product's simulated machines, which the judge is fitted on.
"""

from dataclasses import dataclass

import numpy as np

from vibdoc.machine.bearings import Bearing
from vibdoc.recordings.recording import Channel, Recording
from vibdoc.simulation import parts
from vibdoc.simulation.parts import log_uniform

# Velocity in mm/s RMS by shaft order.
SHAFT_FAULTS: dict[str, dict[float, float]] = {
    "unbalance": {1: 9.0},
    "misalignment": {1: 5.0, 2: 8.0, 3: 2.0},
    "looseness": {0.5: 2.0, 1: 5.0, 1.5: 1.5, 2: 4.0, 3: 4.0, 4: 3.0, 5: 2.5, 6: 2.0, 7: 1.5},
}
BACKGROUND_G = 0.05


@dataclass(frozen=True)
class Scenario:
    """`machine_seed` fixes the structure and its healthy trouble; `seed` the noise of one recording of it."""

    bearing: Bearing
    rpm: float
    rate_hz: float
    duration_s: float
    faults: tuple[str, ...] = ()
    fault_level: float = 1.0  # RMS of the impacts over that of the background
    speed_error: float = 0.0  # of the true speed against the stated `rpm`
    drift: float = 0.0
    machine_seed: int = 0
    seed: int = 0


def simulate(scenario: Scenario) -> Recording:
    """Acceleration in g."""
    machine, noise = np.random.default_rng([scenario.machine_seed, 2]), np.random.default_rng([scenario.seed, 3])
    rate_hz, shaft_hz = scenario.rate_hz, scenario.rpm / 60 * (1 + scenario.speed_error)
    turns = parts.shaft_turns(noise, round(scenario.duration_s * rate_hz), rate_hz, shaft_hz, scenario.drift)
    resonances = [
        (log_uniform(machine, 0.06, 0.42) * rate_hz, log_uniform(machine, 0.02, 0.15), log_uniform(machine, 0.3, 1))
        for _ in range(machine.integers(2, 5))
    ]
    signal = _background(machine, noise, turns, scenario, resonances) + _tonal_trouble(
        machine, turns, rate_hz, shaft_hz
    )
    if machine.random() < 0.25:
        knocks = noise.uniform(turns[0], turns[-1], noise.integers(1, 5))
        signal += parts.ring(parts.impulses(turns, knocks, 1.0), rate_hz, resonances) * log_uniform(machine, 0.05, 0.5)
    for fault in scenario.faults:
        if fault in SHAFT_FAULTS:
            to_g = np.sqrt(2) * 2 * np.pi * shaft_hz / 9806.65 / BACKGROUND_G * scenario.fault_level
            signal += parts.tones(noise, turns, {n: mm_s * n * to_g for n, mm_s in SHAFT_FAULTS[fault].items()})
        else:
            excited = [(hz, damping, gain * log_uniform(machine, 0.2, 1)) for hz, damping, gain in resonances]
            order = parts.defect_order(machine, scenario.bearing, fault)
            force = parts.defect_force(machine, noise, turns, scenario.bearing, fault, order)
            signal += parts.ring(force, rate_hz, excited) * scenario.fault_level
    channel = Channel("acceleration", (signal * BACKGROUND_G).astype(np.float32), "g")
    return Recording((channel,), rate_hz, scenario.rpm)


def _background(
    machine: np.random.Generator,
    noise: np.random.Generator,
    turns: np.ndarray,
    scenario: Scenario,
    resonances: parts.Resonances,
) -> np.ndarray:
    """Rolling noise that swells with the shaft, vanes or mains, and weakly with a sound bearing's own orders."""
    seconds = np.arange(len(turns)) / scenario.rate_hz
    swell = np.ones(len(turns), dtype=np.float32)
    orders = scenario.bearing.impact_orders
    for chance, cycles, deepest in (
        (0.6, turns, 0.3),
        (0.3, turns * machine.integers(2, 13), 0.25),
        (0.25, seconds * machine.choice([100, 120]), 0.25),
        (0.2, turns * machine.uniform(1.5, 12), 0.2),
        (0.5, turns * orders["outer_race"], 0.2),
        (0.25, turns * orders["inner_race"], 0.12),
        (0.2, turns * orders["cage"], 0.1),
    ):
        if machine.random() < chance:
            depth, decay = deepest * log_uniform(machine, 0.1, 1), machine.uniform(0.1, 0.5)
            swell += parts.tones(machine, cycles, {h: depth * decay ** (h - 1) for h in (1, 2, 3)})
    if machine.random() < 0.3:
        # A sound, heavily loaded bearing also ticks faintly as each element enters the load zone.
        depth, decay = machine.uniform(0.03, 0.115), machine.uniform(0.7, 1)
        swell += parts.tones(machine, turns * orders["outer_race"], {h: depth * decay ** (h - 1) for h in range(1, 5)})
    rolling = parts.ring(swell * noise.standard_normal(len(turns), dtype=np.float32), scenario.rate_hz, resonances)
    floor = parts.coloured_noise(noise, len(turns), machine.uniform(0, 1.5))
    return 0.8 * rolling + log_uniform(machine, 0.1, 0.8) * floor


def _tonal_trouble(machine: np.random.Generator, turns: np.ndarray, rate_hz: float, shaft_hz: float) -> np.ndarray:
    """Shaft harmonics, mains hum, gear mesh and a drive's switching comb."""
    seconds = np.arange(len(turns)) / rate_hz
    # A sound shaft's velocity is similar at every speed, so its acceleration grows with the speed.
    level = log_uniform(machine, 0.05, 0.6) * np.clip(shaft_hz / 25, 0.3, 2)
    signal = parts.tones(
        machine, turns, {h: level * log_uniform(machine, 0.15, 1) for h in range(1, machine.integers(3, 9))}
    )
    if machine.random() < 0.4:
        hum = {h: log_uniform(machine, 0.02, 0.5) for h in range(1, 6)}
        signal += parts.tones(machine, seconds * machine.choice([50, 60]), hum)
    if machine.random() < 0.35:
        teeth, level = int(machine.integers(15, 70)), log_uniform(machine, 0.3, 5)
        mesh = parts.tones(machine, turns, {teeth * h: level * log_uniform(machine, 0.2, 1) for h in (1, 2, 3)})
        signal += mesh * (1 + parts.tones(machine, turns, {1: 0.15, 2: 0.05, machine.uniform(0.25, 3): 0.1}))
    if machine.random() < 0.35:
        supply_hz = shaft_hz * machine.integers(1, 4) * machine.uniform(1.0, 1.04)
        spacing_hz = supply_hz * machine.choice([2, 6]) if machine.random() < 0.6 else shaft_hz * machine.uniform(2, 9)
        carrier_hz, level = machine.uniform(0.1, 0.4) * rate_hz, log_uniform(machine, 0.2, 3)
        sides = range(-machine.integers(1, 6), machine.integers(2, 7))
        signal += parts.tones(
            machine, seconds, {abs(carrier_hz + k * spacing_hz): level * log_uniform(machine, 0.2, 1) for k in sides}
        )
    return signal
