"""What a model folder says about its network.

The types are plain dataclasses that pydantic checks. So the shipped models, which a test has checked, open without
the time that importing pydantic takes.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from vibdoc.core.errors import VibdocError
from vibdoc.machine.bearings import Bearing

# Format 1 had no exported explanation and no actions.
FORMAT_VERSION = 2
# An explanation counts as reliable above these, as in the PI-Dual-STGCN paper.
RELIABILITY_THRESHOLDS = {
    "node_consistency": 0.75,
    "step_consistency": 0.75,
    "stability": 0.75,
    "rationality": 0.75,
    "category_discrimination": 1.0,
}
RecipeName = Literal[
    "contrasted_lines", "contrasted_sensors", "lines", "sensors", "portable", "spectrum", "paper", "graph"
]


@dataclass(frozen=True)
class Scores:
    """Precision, recall and F1 are means over the classes. `labels` head the confusion matrix, if not the card's."""

    accuracy: float
    precision: float
    recall: float
    f1: float
    calibration_error: float
    windows: int
    confusion: list[list[int]]
    labels: list[str] | None = None


@dataclass(frozen=True)
class Calibration:
    temperature: float
    familiar_db: float = 0.0  # how far from the training data a recording of the same machine may lie


@dataclass(frozen=True)
class ReliabilityScores:
    """Each by the names in `RELIABILITY_THRESHOLDS`."""

    trained: dict[str, float]
    random_weights: dict[str, float]

    @property
    def failed(self) -> list[str]:
        return [name for name, least in RELIABILITY_THRESHOLDS.items() if self.trained[name] <= least]


@dataclass(frozen=True)
class Reference:
    """Where one of the stored healthy windows was recorded."""

    channel: str
    rpm: float | None


@dataclass(frozen=True, kw_only=True)
class Card:
    name: str
    architecture: Literal["pga", "stgcn"]
    recipe: RecipeName
    scope: Literal["any_machine", "one_machine"]
    simulated: bool
    labels: list[str]
    input_shape: list[int]
    seed: int
    training_data: dict[str, Any]
    split: str
    test: Scores
    calibration: Calibration
    reliability: ReliabilityScores | None = None
    notes: list[str] = field(default_factory=list)
    reads_spectra: bool = False  # whether it was trained on analysers' spectra and collectors' envelopes too
    actions: dict[str, str] = field(default_factory=dict)  # for classes that the user named
    # Of a model for one machine:
    rate_hz: float = 0.0
    window: int = 0
    channels: list[str] = field(default_factory=list)
    sensors: list[str] = field(default_factory=list)
    links: list[list[int]] = field(default_factory=list)
    bearing: Bearing | None = None
    references: list[Reference] = field(default_factory=list)


def checked_card(stored: dict[str, Any]) -> Card:
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(Card).validate_python(stored)
    except ValidationError as error:
        first = error.errors()[0]
        raise VibdocError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def shipped_card(stored: dict[str, Any]) -> Card:
    own = {name: value for name, value in stored.items() if name in Card.__dataclass_fields__}
    own["test"] = Scores(**stored["test"])
    own["calibration"] = Calibration(stored["calibration"]["temperature"], stored["calibration"].get("familiar_db", 0))
    own["reliability"] = ReliabilityScores(**stored["reliability"])
    return Card(**own)
