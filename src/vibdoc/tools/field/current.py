"""Rotor bars, from the motor's current."""

import re
from dataclasses import dataclass, replace
from typing import Annotated

from langchain_core.tools import tool

from vibdoc.core.errors import MissingSettingError, VibdocError
from vibdoc.core.evidence import Evidence, Sentences, parameter
from vibdoc.core.quantities import Quantity, hertz
from vibdoc.core.units import is_unit_of_motion
from vibdoc.core.wording import quoted
from vibdoc.dsp import current, drives
from vibdoc.machine.components import Machine, SensorKind
from vibdoc.recordings.loading import machine_of, read_with
from vibdoc.recordings.recording import Channel, Recording, channels_called
from vibdoc.reports.charts.chart import Chart
from vibdoc.reports.charts.field import current_chart
from vibdoc.tools.case import Case
from vibdoc.tools.field import common
from vibdoc.tools.field.common import Count, Result, about
from vibdoc.tools.interface import ByNumber, Limit, OpenCase, Reply, said

SOUND_DB, FAULTY_DB, BROKEN_DB = 48, 42, 36
# The lower sideband's distance below the line, from which each holds. These are a rule of thumb, not a standard.
_GRADES = {
    SOUND_DB: "the rotor bars are sound",
    FAULTY_DB: "a joint or a bar may be starting to fail. Test again in a month",
    BROKEN_DB: "a bar is likely to be cracked or broken. Plan to inspect the rotor, and avoid starts",
    0: "several bars or an end ring are likely to be broken. Repair the rotor soon, and avoid starts",
}
_MOST_SLIP = 0.1
_LINE_SHARE = 0.7  # of a current's power
_CURRENT_NAME = re.compile(r"current|amp(s|ere)|strom|[(\[][mk]?A[)\]]|^I_?[abcuvw123]?\b", re.IGNORECASE)


@dataclass(frozen=True)
class RotorBars(Result):
    kind = "motor_current"
    method = "the pole pass sidebands of the supply's line, under a Blackman-Harris window"

    channel: str
    supply: Quantity
    pole_pass: Quantity | None
    speed: Quantity | None
    lower: Quantity
    upper: Quantity
    meaning: str
    poles: int = parameter()
    supports: tuple[str, ...] = ()
    against: tuple[str, ...] = ()
    severity: str | None = None

    def sentences(self) -> Sentences:
        line = f"below the line at {self.supply}"
        if self.pole_pass:
            depths = f"the sidebands lie {self.lower} and {self.upper} {line}"
            yield "current", f"In {quoted(self.channel)}, {depths}: {self.meaning}."
            yield "current", f"They are {self.pole_pass} from it, as {self.poles} poles give at {self.speed}."
        else:
            yield (
                "current",
                f"In {quoted(self.channel)}, no sideband shows down to {self.lower} {line}: {self.meaning}.",
            )


def _currents(case: Case, machine: Machine) -> tuple[Recording, list[Channel]]:
    """A reader leaves a current out unless it is chosen, so one channel is chosen and the rest lie beside it."""
    chosen = case.settings.channel if case.settings.chooses_channel else None
    declared = [sensor.channel for sensor in machine.sensors if sensor.kind is SensorKind.CURRENT]
    try:
        recording = read_with(case.source, replace(case.settings, channel=chosen), machine)
    except MissingSettingError:
        raise
    except VibdocError:  # it holds no vibration
        recording = read_with(case.source, replace(case.settings, channel=chosen or 1), machine)
    every = [each for each in (*recording.channels, *recording.others) if not is_unit_of_motion(each.unit)]
    named = [each for name in declared for each in channels_called(every, name)]
    named = named or [each for each in every if _CURRENT_NAME.search(each.name)]
    if channels := (named if named and not chosen else [each for each in every if each in recording.channels]):
        return recording, channels
    raise VibdocError("The recording holds no current. Choose the clamp's channel with --channel.", "channel")


def _pole_pass_hz(spectrum: current.CurrentSpectrum, rpm: float, poles: int) -> float:
    expected_hz = drives.pole_pass_hz(spectrum.supply_hz, rpm / 60, poles)
    if not 0 < expected_hz < 2 * _MOST_SLIP * spectrum.supply_hz:
        raise VibdocError(
            f"No induction motor runs at {rpm:g} rpm under load on {spectrum.supply_hz:.4g} Hz. "
            "Give the motor's measured speed with --rpm.",
            "rpm",
        )
    if expected_hz < current.LEAST_BINS * spectrum.step_hz:
        seconds = 2 * current.LEAST_BINS / expected_hz
        raise VibdocError(f"The recording is too short to part the sidebands from the line. Record {seconds:.0f} s.")
    return expected_hz


def _rotor_bars(name: str, spectrum: current.CurrentSpectrum, found: current.Sidebands, poles: int) -> RotorBars:
    depth_db = max(found.lower_db, 0)
    meaning = next(text for least, text in _GRADES.items() if depth_db >= least)
    if not found.shows and depth_db < SOUND_DB:
        meaning = "noise could hide a fault. Record longer, at a steady load"
    speed = common.rpm_of((2 * spectrum.supply_hz - found.pole_pass_hz) / poles)
    is_faulty = found.shows and depth_db < FAULTY_DB
    return RotorBars(
        name,
        hertz(spectrum.supply_hz),
        hertz(found.pole_pass_hz) if found.shows else None,
        speed if found.shows else None,
        Quantity(round(found.lower_db, 1), "dB"),
        Quantity(round(found.upper_db, 1), "dB"),
        meaning,
        poles,
        supports=("rotor_bar",) if is_faulty else (),
        against=("rotor_bar",) if depth_db >= SOUND_DB else (),
        severity=("moderate" if depth_db < BROKEN_DB else "minor") if is_faulty else None,
    )


@tool
def check_motor_current(
    case: OpenCase,
    poles: Annotated[
        Count | None, about("the motor's poles (default: from the machine file or the speed)"), ByNumber("poles")
    ] = None,
) -> Reply:
    """Tell from a recording of the motor's current whether its rotor bars are sound."""
    machine = machine_of(case.settings)
    recording, channels = _currents(case, machine)
    if not recording.rpm:
        raise MissingSettingError("The sidebands' place depends on the motor's speed. Give it with --rpm.", "rpm")
    rpm = recording.rpm * (machine.motor.shaft.ratio if machine.motor else 1)
    evidence: list[Evidence] = []
    drawn: dict[str, Chart] = {}
    for number, channel in enumerate(channels, start=1):
        spectrum = current.current_spectrum(common.samples_of(channel), recording.rate_hz)
        if spectrum.line_share < _LINE_SHARE:
            raise VibdocError(f"{quoted(channel.name)} has no one steady supply line, as a motor's current has.")
        count = (
            poles or (machine.motor.poles if machine.motor else None) or drives.poles_of(spectrum.supply_hz, rpm / 60)
        )
        found = current.sidebands_in(spectrum, _pole_pass_hz(spectrum, rpm, count))
        evidence.append(_rotor_bars(channel.name, spectrum, found, count))
        drawn[f"current-{number}"] = current_chart(channel.name, spectrum, found, SOUND_DB, FAULTY_DB)
    evidence.append(
        Limit("This holds at half load or more. A load that pulses makes sidebands too, so check the speed they give.")
    )
    return Reply(said(*evidence), drawn)
