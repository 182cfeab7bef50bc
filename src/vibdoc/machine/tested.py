"""What field tests have said of a machine's faults."""

from collections.abc import Sequence
from dataclasses import dataclass

from vibdoc.core.labels import Label


@dataclass(frozen=True)
class Tested:
    """One test `supports` some faults and speaks `against` others: of the gears or bearings in `parts`, if any."""

    supports: tuple[Label, ...] = ()
    against: tuple[Label, ...] = ()
    parts: tuple[str, ...] = ()


def borne_out(tests: Sequence[Tested], fault: Label | None, component: str) -> bool | None:
    """What the last of some tests to speak of a component's fault says, or None where none does."""
    for test in reversed(tests):
        is_of_it = not test.parts or any(f" {part} " in f" {component} " for part in test.parts)
        if is_of_it and fault in (*test.supports, *test.against):
            return fault in test.supports
    return None
