"""The faults of gears."""

from vibdoc.core.labels import Fault
from vibdoc.machine.components import Machine
from vibdoc.machine.meshes import Member


class GearFault(Fault):
    TOOTH_DAMAGE = (
        "gear_tooth_damage",
        "gear tooth damage",
        "inspect the gear teeth",
        "Look at the teeth through the inspection cover, and check the oil for chips.",
        r"\btooth\b|\bteeth\b|gear (?:damage|fault|problem|defect)",
    )
    WEAR = (
        "gear_wear",
        "gear wear",
        "sample the oil, and inspect the gears' flanks and backlash",
        "Have the oil analysed for iron, and look at the contact pattern through the inspection cover.",
        r"gears? (?:is |are )?(?:wear|worn)|worn gear",
    )


class ToothState(Fault):
    """Kinds of damage that only a model trained on the gearbox tells apart."""

    CHIPPED = "gear_chipped_tooth", "a chipped gear tooth", "inspect the gear and change the oil", "", "chipped"
    MISSING = (
        "gear_missing_tooth",
        "a missing gear tooth",
        "replace the gear and flush the gearbox",
        "",
        r"(?:missing|broken) (?:gear )?tooth",
    )
    ROOT_CRACK = (
        "gear_root_crack",
        "a gear root crack",
        "replace the cracked gear",
        "",
        r"root crack|cracked (?:gear|tooth)",
    )
    SURFACE_WEAR = (
        "gear_surface_wear",
        "gear surface wear",
        "sample the oil and inspect the flanks",
        "",
        "surface wear",
    )


def gear_name(machine: Machine, gear: Member) -> str:
    """The names of all the gears on its shaft. They turn together, so a knock's rate cannot tell them apart."""
    shaft = next((each.shaft for each in machine.gears if each.name == gear.name), None)
    return " or ".join(each.name for each in machine.gears if each.shaft == shaft) or gear.name
