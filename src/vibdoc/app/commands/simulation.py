"""`simulate`."""

from argparse import Namespace

from vibdoc.core.errors import VibdocError
from vibdoc.machine.bearings import from_catalogue
from vibdoc.recordings.readers.contents import MAX_SAMPLES
from vibdoc.simulation import machines, saving
from vibdoc.simulation.scene import Collector, Duty
from vibdoc.simulation.trains import Layout

MOST_MACHINE_SAMPLES = 2_000_000  # in each channel
DEFAULT_SIZE = 0.6
SHOWN_BY_ONE_SENSOR = {"outer_race", "inner_race", "ball", "cage", "unbalance", "misalignment", "looseness"}


def simulate(arguments: Namespace) -> None:
    faults = tuple(fault for fault in arguments.fault if fault != machines.HEALTHY)
    described = any(
        flag is not None for flag in (arguments.train, arguments.sensors, arguments.size, arguments.final_rpm)
    )
    whole = not arguments.gearbox and (described or not set(faults) <= SHOWN_BY_ONE_SENSOR)
    if arguments.out.is_file() or (arguments.out / "manifest.csv").exists():
        raise VibdocError(f"{arguments.out} exists already. Choose another --out, or remove it first.")
    most = MOST_MACHINE_SAMPLES if whole else MAX_SAMPLES // 10
    sized = min(arguments.rate, arguments.rpm) > 0 and 1024 <= arguments.rate * arguments.duration <= most
    if not sized or arguments.seed < 0:
        raise VibdocError(f"Give a positive rate, speed and seed, and a duration of 1,024 to {most:,} samples.")
    if arguments.gearbox:
        print(f"Simulated. Manifest: {saving.save_gearbox_set(arguments.out, arguments.duration, arguments.seed)}")
    elif whole:
        _whole_machine(arguments, faults)
    else:
        _one_sensor(arguments, faults)


def _one_sensor(arguments: Namespace, faults: tuple[str, ...]) -> None:
    simulated = machines.plain_machine(from_catalogue(arguments.bearing), arguments.rpm, arguments.seed)
    defects = [simulated.defect(fault, DEFAULT_SIZE) for fault in faults]
    recording = simulated.record(defects, collector=Collector(arguments.rate, arguments.duration))
    saving.save_recording(recording, arguments.out)
    print(
        f"Simulated. Try: vibdoc diagnose {arguments.out} --rate {arguments.rate:g} "
        f"--rpm {arguments.rpm:g} --bearing {arguments.bearing}"
    )


def _whole_machine(arguments: Namespace, faults: tuple[str, ...]) -> None:
    size = DEFAULT_SIZE if arguments.size is None else arguments.size
    if not 0 <= size <= 1:
        raise VibdocError("Give a --size from 0, barely showing, to 1, grave.")
    machine_file = arguments.out.with_suffix(".toml")
    if machine_file.exists():
        raise VibdocError(f"{machine_file} exists already. Choose another --out, or remove it first.")
    top_rpm = max(arguments.rpm, arguments.final_rpm or 0)
    simulated = machines.machine_for(
        faults,
        arguments.seed,
        train=arguments.train,
        layout=arguments.sensors or Layout.ROUTE,
        rpm=top_rpm,
        bearing=from_catalogue(arguments.bearing),
        tachometer=arguments.final_rpm is not None,
    )
    defects = [simulated.defect(fault, size) for fault in faults]
    duty = Duty(speed=arguments.rpm / top_rpm, final_speed=arguments.final_rpm and arguments.final_rpm / top_rpm)
    recording = simulated.record(defects, collector=Collector(arguments.rate, arguments.duration), duty=duty)
    bare = arguments.out.suffix.lower() in (".npy", ".wav")
    saving.save_recording(recording, arguments.out)
    saving.save_machine(simulated.machine, machine_file, numbered=bare)

    planted = "; ".join(map(_described, defects))
    unstated = f" --rate {arguments.rate:g} --unit g" if bare else ""
    print(f"A {simulated.machine.name}, with {planted or 'no fault'}.")
    print(f"Try: vibdoc diagnose {arguments.out} --machine {machine_file}{unstated}")


def _described(defect: machines.Defect) -> str:
    component = "" if defect.component == defect.point else f" ({defect.component})"
    return f"{defect.label} at {defect.point}{component}"
