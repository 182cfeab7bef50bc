"""What a reading is compared with: the compact spectra that the plant keeps, or the true ones from their files."""

from vibdoc.app.workbench.bench import Opened, Workbench
from vibdoc.app.workbench.wording import day, moment
from vibdoc.plant.records import Reading
from vibdoc.recordings.measurement import Signal, parts_of
from vibdoc.recordings.recording import Recording
from vibdoc.table.blocks import blocks_of
from vibdoc.table.point import LIKE_SPEED, Point

_SEARCHED_FOR_A_BASELINE = 200
_FORMS = 3  # in which a route takes one point at most: two spectra and an envelope


def earlier_readings(bench: Workbench, reading: Reading, count: int, *, with_this: bool = False) -> dict[str, Reading]:
    """The point's last ones, oldest first, by their dates."""
    readings = _until(bench, reading, count + 1)
    readings = [each for each in readings if with_this or each.id != reading.id][-count:]
    by_day = len({each.time.date() for each in readings}) == len(readings)
    return {day(each.time) if by_day else moment(each.time): each for each in readings}


def _until(bench: Workbench, reading: Reading, count: int) -> list[Reading]:
    """Of the same point and form. Those of another bandwidth serve only where there is no other."""
    readings = bench.plant.readings(reading.source.asset, reading.point, last=_FORMS * count, until=reading.time)
    alike = [each for each in readings if (each.point, each.form) == (reading.point, reading.form)]
    as_wide = [each for each in alike if abs(each.bandwidth - reading.bandwidth) <= 1]
    return (as_wide if len(as_wide) > 1 else alike)[-count:]


def read_again(bench: Workbench, readings: dict[str, Reading]) -> dict[str, Point]:
    """Those whose files are still there."""
    results = {name: bench.opened(each).result for name, each in readings.items()}
    return {name: result.analysed for name, result in results.items() if result and result.analysed}


def baseline_read_again(bench: Workbench, opened: Opened, point: Point) -> dict[str, Point]:
    """The user's own baseline, or else the latest of the readings whose median is the plant's."""
    if point.baseline is None:
        return {}
    if isinstance(own := point.signal.baseline, Recording):
        ((channel, exported),) = parts_of(own)
        (block,) = next(blocks_of([Signal(point.signal.sensor, channel, own, point.machine, exported=exported)]))
        return {"Baseline": block} if isinstance(block, Point) else {}
    members = [
        each
        for each in _until(bench, opened.reading, _SEARCHED_FOR_A_BASELINE)
        if each.in_baseline and each.id != opened.reading.id
        if not each.rpm or abs(each.rpm / 60 / point.shaft_hz - 1) <= LIKE_SPEED
    ]
    return read_again(bench, {f"Baseline, {day(each.time)}": each for each in members[-1:]})
