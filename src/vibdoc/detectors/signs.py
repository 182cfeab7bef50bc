"""How a fault's pattern is written down: named signs, each with its weight."""

import math
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Sign:
    """One measure of a pattern. It counts for nothing up to `none` and wholly from `full`, on a log scale between.

    `says` is a clause that is true where it counts. The ranges are our own, unless a comment names a source. A sign
    that is not `fitted` keeps its textbook weight, since no set of machines could teach it.
    """

    name: str
    says: str
    none: float = 0.5
    full: float = 1.0
    unit: str = "true or false"
    fitted: bool = True

    def strength(self, value: float) -> float:
        """From 0 to 1."""
        if value <= self.none:
            return 0.0
        return min(math.log(value / self.none) / math.log(self.full / self.none), 1.0)


@dataclass(frozen=True, eq=False)
class Pattern:
    """The log-odds of a fault: `base`, plus each sign's strength times its weight.

    These are the textbook's weights. Where real machines show the pattern it is `fitted`: the fit starts from them,
    and may not turn a sign's direction.
    """

    name: str
    base: float
    weights: Mapping[Sign, float]
    fitted: bool = False


# The signs that several patterns share.
AS_BEFORE = Sign("as_before", "its pattern was in the baseline already", fitted=False)
NETWORKS = Sign(
    "networks", "the networks find the leading fault too", 0.5, 0.99, "their mean probability", fitted=False
)
LASTING = Sign("lasting", "it has stayed far above its baseline over several readings", fitted=False)
TESTED_FOR = Sign("tested_for", "a field test supports the finding", fitted=False)
TESTED_AGAINST = Sign("tested_against", "a field test speaks against it", fitted=False)
SHARED_LINE = Sign("shared_line", "its line lies on another part's")
PROMINENT = Sign("prominent", "its lines are much of the velocity", 0.25, 0.8, "share of the overall level")
NEAR_WHOLE = Sign("near_whole_order", "its rate is so near a whole order that other things show there")

# Of a shaft's lines. The shapes follow the diagnostic charts of ISO 13373-3.
FIRST_ORDER = Sign("first_order", "the 1× line stands far above its harmonics", 0.6, 0.85, "1× over all the lines")
DIRECTIONAL = Sign("directional", "one direction is far higher than the other", 3, 10, "times the other radial 1×")
AXIAL = Sign("axial", "the 1× line is high along the shaft", 0.5, 1.0, "axial 1× over radial 1×")
OVER_A_FLOOR = Sign("over_a_floor", "the floor between the lines is as high as they", 0.7, 1.2, "times the lines")
ROW = Sign("row", "the shaft has a long row of harmonics", 0.35, 0.65, "3× and above, over 1×")

# Of the high frequencies.
OWN_COMB = Sign("own_comb", "a part of the bearing has a comb of its own", 0.1, 0.3, "depth")
IN_STEP = Sign("in_step", "the ringing comes in step with a shaft", 0.35, 0.6, "depth")
BURSTS = Sign("bursts", "the impacts come and go over many turns", 4, 10, "slow over fast noise in the envelope")
REACHES_LOW = Sign("reaches_low", "the noise reaches down below 2 kHz", 0.22, 0.4, "of the noise above 1 kHz")
RIPPLE = Sign("ripple", "the high frequencies peak at each multiple of a race's rate", 1.5, 3, "times as high")
IN_PHASE_TONES = Sign("in_phase_tones", "the tones add up to impacts", 0.6, 0.9, "depth in their own envelope")
