"""A number with its unit."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from vibdoc.core.units import factor

STORED_DIGITS = 5
_SHOWN_DIGITS = {"Hz": 4, "rpm": 4}
UNKNOWN_UNIT = "units"


@lru_cache(maxsize=1024)
def _shown(value: float, digits: int) -> str:
    """To some significant digits, but with all of those before the point. A report shows most numbers many times."""
    digits = max(digits, len(str(int(abs(value)))))
    return np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")  # -0.0 + 0.0 is 0.0


@dataclass(frozen=True, slots=True)
class Quantity:
    """`amplitude` says which measure of a vibration the number is."""

    value: float
    unit: str = ""
    amplitude: Literal["", "RMS", "peak", "peak-to-peak"] = ""

    def to(self, unit: str) -> "Quantity":
        return replace(self, value=self.value * factor(self.unit, unit), unit=unit)

    def as_rms(self) -> "Quantity":
        """True of a sine wave, such as one line of a spectrum."""
        divisor = {"peak": math.sqrt(2), "peak-to-peak": 2 * math.sqrt(2)}.get(self.amplitude, 1)
        return Quantity(self.value / divisor, self.unit, "RMS")

    @property
    def _stored(self) -> float:
        return self.value if isinstance(self.value, int) else float(f"{self.value:.{STORED_DIGITS}g}")

    def __str__(self) -> str:
        # From the stored value, so that a saved report's sentences agree with its numbers.
        number = _shown(self._stored, _SHOWN_DIGITS.get(self.unit, 3))
        return f"{number}{'' if self.unit in ('%', '×', '°') else ' '}{self.unit} {self.amplitude}".strip()

    def to_json(self) -> dict[str, Any]:
        return {"value": self._stored, "unit": self.unit} | ({"amplitude": self.amplitude} if self.amplitude else {})


def hertz(value: float) -> Quantity:
    return Quantity(float(value), "Hz")


def mm_per_s(value: float) -> Quantity:
    return Quantity(float(value), "mm/s", "RMS")


def ratio(value: float) -> Quantity:
    """A share, a depth or a score, to three decimals."""
    return Quantity(round(float(value), 3))
