import pytest

from vibdoc.app.workbench.forms import FormError
from vibdoc.app.workbench.machine_form import form_values, machine_of_form, templates
from vibdoc.app.workbench.train import Spot, train_of
from vibdoc.machine.components import Machine
from vibdoc.machine.files import machine_from
from vibdoc.machine.meshes import meshes_of


def layout(train):
    return [(str(unit.kind), unit.link, [housing.name for housing in unit.housings]) for unit in train.units]


def test_with_no_machine_file_the_names_give_the_train():
    names = ["PNDE", "PDE vertical", "PDE horizontal", "MDE", "MNDE"]
    train = train_of(Machine(), [Spot(name, "healthy") for name in names])
    assert layout(train) == [("motor", None, ["MNDE", "MDE"]), ("pump", "coupling", ["PDE", "PNDE"])]
    assert [housing.x for housing in train.housings] == sorted(housing.x for housing in train.housings)
    assert [spot.direction for spot in train.housings[2].spots] == ["horizontal", "vertical"]


def test_a_point_meets_its_bearing_however_either_is_spelt():
    machine = machine_from({"kind": "fan", "bearings": [{"name": "Motor drive end", "designation": "6205"}]})
    spots = [Spot("MDE horizontal", "healthy", (1,)), Spot("motor inboard axial", "severe", (4,))]
    (housing,) = train_of(machine, spots).housings
    assert (housing.bearing, len(housing.spots), housing.worst.state) == ("6205", 2, "severe")
    of_no_kind = machine_from({"bearings": [{"name": "driven DE", "designation": "6205"}]})
    assert [len(each.spots) for each in train_of(of_no_kind, [Spot("FDE", "healthy", (1,))]).housings] == [1]


def test_each_template_is_drawn_as_what_it_is():
    drawn = {
        key: [(kind, link) for kind, link, _ in layout(train_of(each.sketch))] for key, each in templates().items()
    }
    assert drawn["belt_fan"] == [("motor", None), ("fan", "belt")]
    assert drawn["gearbox"] == [("motor", None), ("gearbox", "coupling")]
    assert drawn["turbine"] == [("turbine", None), ("generator", "coupling")]
    assert drawn["motor"] == [("motor", None)]


def test_a_change_of_speed_with_no_gears_is_drawn_as_a_belt():
    shafts = [{"name": "motor"}, {"name": "fan", "ratio": 0.6}]
    assert train_of(machine_from({"kind": "fan", "motor": {"poles": 4}, "shafts": shafts})).units[1].link == "belt"


def test_many_channels_are_listed_and_not_pinned_on_top_of_each_other():
    names = [f"channel {number}" for number in range(1, 17)]
    train = train_of(Machine(), [Spot(name, "healthy") for name in sorted(names)])
    assert [housing.name for housing in train.housings] == names
    assert all(housing.x is None for housing in train.housings)


def typed(kind, *rows, **more):
    shafts = {str(number): {"name": f"shaft {number}"} | row for number, row in enumerate(({}, *rows), start=1)}
    return machine_of_form({"kind": kind, "motor": {"poles": "4"}, "shafts": shafts} | more, Machine())


def stages(train):
    return [[gear.teeth for gear in stage.gears] for unit in train.units for stage in unit.stages]


def test_gears_are_typed_and_drawn_stage_by_stage():
    bearings = {
        str(n): {"name": f"gearbox {name}", "shaft": f"shaft {shaft}", "designation": "6205"}
        for n, (name, shaft) in enumerate((("output", 3), ("input", 1), ("middle", 2)))
    }
    machine = typed("conveyor", {"teeth": "23/71"}, {"teeth": "19 : 67"}, {"ratio": "100/250"}, bearings=bearings)
    assert machine.shafts[2].ratio == pytest.approx(23 / 71 * 19 / 67) and len(meshes_of(machine)) == 2
    train = train_of(machine)
    assert stages(train) == [[23, 71], [19, 67]]
    assert layout(train)[1:] == [
        ("gearbox", "coupling", ["gearbox input", "gearbox middle", "gearbox output"]),
        ("conveyor", "belt", []),
    ]
    shown = form_values(machine)
    assert [(row.get("teeth"), row["ratio"]) for row in shown["shafts"][1:]] == [
        ("23/71", ""),
        ("19/67", ""),
        (None, "2/5"),
    ]
    assert not shown["gears"]


def test_a_reduction_with_no_teeth_is_a_gearbox_and_a_carrier_takes_its_own_speed():
    assert stages(train_of(typed("mixer", {"ratio": "25.4:1"}))) == [[]]
    planetary = {"1": {"shaft": "shaft 1", "sun": "20", "planet": "40", "ring": "100", "planets": "3"}}
    machine = typed("gearbox", {}, {"teeth": "20/60"}, planetary=planetary)
    assert [shaft.ratio for shaft in machine.shafts] == pytest.approx([1, 1 / 6, 1 / 18])
    assert [bool(stage.planetary) for stage in train_of(machine).units[1].stages] == [True, False]


@pytest.mark.parametrize("row", [{"teeth": "23/71", "ratio": "19/67"}, {"teeth": "11:1"}, {"teeth": "23/71 19/67"}])
def test_a_stage_that_cannot_be_is_blamed_on_its_teeth(row):
    with pytest.raises(FormError) as raised:
        typed("gearbox", row)
    assert list(raised.value.problems) == ["shafts.2.teeth"]


def test_a_fan_with_no_bearings_still_has_its_motor_and_its_belt():
    machine = machine_from({"kind": "fan", "shafts": [{"name": "motor"}, {"name": "fan", "ratio": 0.7}]})
    assert [(unit.kind, unit.link) for unit in train_of(machine).units] == [("motor", None), ("fan", "belt")]
