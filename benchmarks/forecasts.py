"""How often a bearing's forecast holds on a run that had no say in how wide its range is.

Usage: python benchmarks/forecasts.py MANIFEST...
"""

import sys
from dataclasses import replace
from itertools import product
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from vibdoc.evals.trends import forecast_hits
from vibdoc.plant import forecast, outlook
from vibdoc.plant.plant import Plant
from vibdoc.plant.records import Reading

DRIFTS, STALLS, AIM = (0.2, 0.5, 0.75, 1, 1.25, 1.5), (0, 1, 2, 3, 4), 0.8


def runs_of(manifests: list[str]) -> tuple[dict[str, list[Reading]], dict[tuple, tuple]]:
    """Each machine's readings, and what each forecast was made from."""
    made_from = {}

    def crossing(*history: object, erratic: bool) -> forecast.Crossing | None:
        if found := forecast.crossing(*history, erratic=erratic):
            made_from[found[:3]] = history, erratic
        return found

    with TemporaryDirectory() as folder, patch.object(outlook, "crossing", crossing):
        plant = Plant(folder, create=True)
        for manifest in manifests:
            plant.add(manifest)
        return {asset.name: plant.readings(asset.name) for asset in plant.assets()}, made_from


def forecast_again(reading: Reading, made_from: dict[tuple, tuple]) -> Reading:
    if (old := reading.forecast) is None:
        return reading
    history, erratic = made_from[old.low, old.likely, old.high]
    new = forecast.crossing(*history, erratic=erratic)
    return replace(reading, forecast=new and replace(old, low=new.low, likely=new.likely, high=new.high))


def main() -> None:
    runs, made_from = runs_of(sys.argv[1:])
    hits = {}
    for drift, stall in product(DRIFTS, STALLS):
        with patch.multiple(forecast, ERRATIC_DRIFT=drift, STALL=stall):
            again = {name: [forecast_again(each, made_from) for each in own] for name, own in runs.items()}
        hits[drift, stall] = {name: list(forecast_hits(own)) for name, own in again.items()}
    held = []
    for name in runs:
        others = {width: [hit for run in own if run != name for hit in own[run]] for width, own in hits.items()}
        misses = {width: abs(np.mean(own) - AIM) for width, own in others.items()}
        width = min(misses, key=misses.get)
        held += hits[width][name]
        print(f"{name}: {sum(hits[width][name])} of {len(hits[width][name])}, with drift and stall {width}")
    narrow = [hit for own in hits[DRIFTS[0], STALLS[0]].values() for hit in own]
    print(f"Each run left out: {sum(held)} of {len(held)}. With no widening: {sum(narrow)} of {len(narrow)}.")


if __name__ == "__main__":
    main()
