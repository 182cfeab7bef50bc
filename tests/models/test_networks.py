from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch_geometric.nn import GCNConv
from torch_geometric.utils import dense_to_sparse

from vibdoc.diagnosis.panel import Networks, Panel
from vibdoc.machine.components import Link
from vibdoc.models.folder import load_model
from vibdoc.models.networks import load_network
from vibdoc.models.pga.network import PgaNetwork
from vibdoc.models.recipes import RECIPES, SENSORS, lines, sensors
from vibdoc.models.stgcn.graphs import similarity_adjacency
from vibdoc.models.stgcn.network import ABLATIONS, DualGraphNetwork, SpatioTemporalBlock
from vibdoc.recordings.measurement import measure
from vibdoc.recordings.settings import Settings
from vibdoc.simulation.machines import random_case
from vibdoc.simulation.scene import Collector
from vibdoc.simulation.trains import Layout, Train
from vibdoc.training.judge_examples import Form, in_form
from vibdoc.training.sightings import first_points, regained


def points_of(case, recording=None, **settings):
    return first_points(measure(recording or case.recording, Settings(machine=case.machine, **settings)))


@pytest.fixture(scope="module")
def pump():
    return random_case(2, "outer_race", size=0.6, train=Train.PUMP, layout=Layout.ROUTE)


@pytest.fixture(scope="module")
def sight(pump):
    return SENSORS.look(points_of(pump))[0]


def test_the_papers_sizes():
    assert PgaNetwork(24_000, 10).encoder.width == 6016
    graph = similarity_adjacency(torch.rand(3, 8, 513))
    assert (graph.sum(dim=2) >= 4).all() and torch.equal(graph, graph.transpose(1, 2))


@pytest.mark.parametrize("ablation", ABLATIONS)
def test_each_graph_ablation_removes_something(ablation):
    full, ablated = (DualGraphNetwork(8, 513, 5, [[0, 1]], name) for name in ("", ablation))
    assert ablated(torch.rand(2, 8, 513)).shape == (2, 5)
    assert sum(p.numel() for p in ablated.parameters()) < sum(p.numel() for p in full.parameters())


def test_a_block_passes_the_same_messages_as_along_a_list_of_edges():
    block, sparse, weights = SpatioTemporalBlock(1, 4).eval(), GCNConv(4, 4), torch.rand(5, 5).triu(1)
    sparse.load_state_dict(block.graph.state_dict())
    local, shared, _ = block(torch.rand(1, 5, 1, 16), (weights + weights.T)[None])
    at_a_bin = local[0, :, :, 2]
    expected = (at_a_bin + sparse(at_a_bin, *dense_to_sparse(weights + weights.T))).relu()
    torch.testing.assert_close(shared[0, :, :, 2], expected)


def test_the_links_come_from_the_machine_file_and_matter(sight):
    assert {Link.HOUSING, Link.SHAFT, Link.COUPLING} <= {sensors.LINK_KINDS[kind] for kind in sight.links.ravel()}
    model, unknown = load_model("machine"), np.where(np.eye(6, dtype=bool), 1, sensors.LINK_KINDS.index("none known"))
    assert not np.allclose(model.logits(sight.inputs[None], sight.links), model.logits(sight.inputs[None], unknown))


def test_the_order_of_the_sensors_changes_nothing(sight):
    model, order = load_model("machine"), np.array([3, 0, 5, 1, 4, 2])
    plain = model.probabilities(sight.inputs[None], sight.links)[0]
    shuffled = model.probabilities(sight.inputs[None, order], sight.links[order][:, order])[0]
    plain, shuffled = (model.recipe.by_class(each, len(model.labels)) for each in (plain, shuffled))
    np.testing.assert_allclose(shuffled, plain[:, order], atol=1e-4)


def test_the_padding_of_a_batch_changes_nothing(sight):
    network, inputs, links = load_network(load_model("machine")), sight.inputs[None, :4], sight.links[None, :4, :4]
    padded = np.pad(inputs, ((0, 0), (0, 2), (0, 0))), np.pad(links, ((0, 0), (0, 2), (0, 2)))
    plain, in_a_batch = (network(*map(torch.tensor, each)) for each in ((inputs, links), padded))
    torch.testing.assert_close(in_a_batch[:, : plain.shape[1]], plain, atol=1e-3, rtol=0)


def test_the_input_does_not_depend_on_what_the_detectors_chose(pump):
    first, second = points_of(pump)[0], points_of(pump)[0]
    vars(second)["analyses"] = [(mount, replace(each, combs=[], locked=())) for mount, each in second.analyses]
    second._remembered.clear()
    np.testing.assert_array_equal(lines.lines_of(first).values, lines.lines_of(second).values)


def test_the_gain_shows_only_with_a_unit_or_a_baseline(pump):
    def inputs(gain, keep_unit, **settings):
        recording = regained(pump.recording, gain, keep_unit=keep_unit)
        return SENSORS.look(points_of(pump, recording, **settings))[0].inputs

    baseline = regained(pump.baseline, 1, keep_unit=False)
    np.testing.assert_allclose(inputs(1, False), inputs(64, False), atol=1e-3)
    assert np.abs(inputs(1, True) - inputs(64, True)).max() > 1
    assert np.abs(inputs(1, False, baseline=baseline) - inputs(64, False, baseline=baseline)).max() > 1


@settings(max_examples=12)
@given(
    seed=st.integers(0, 1000),
    fmax_hz=st.sampled_from([200, 1000, 5000, 20_000]),
    samples=st.sampled_from([2048, 8192]),
    unit=st.sampled_from(["g", "mm/s", "µm"]),
)
def test_any_collector_gives_a_bounded_input(seed, fmax_hz, samples, unit):
    case = random_case(seed, layout=Layout.SOME, collector=Collector.route(fmax_hz, samples, unit))
    if points := points_of(case, baseline=case.baseline):
        assert np.abs(SENSORS.look(points)[0].inputs).max() < 10


@pytest.mark.parametrize("seed", range(4))
def test_a_routes_spectra_give_a_bounded_input_that_says_which_form_each_is(seed):
    case = random_case(seed, layout=Layout.ONE)
    (sight,) = SENSORS.look(first_points(in_form(Form.SPECTRA, case.recording, case.machine, case.baseline)))
    plain, envelope = sight.inputs
    assert np.abs(sight.inputs).max() < 10 and sight.in_envelope[:, 0].tolist() == [False, True]
    assert sight.inputs[:, lines.LENGTH - 3 : lines.LENGTH - 1].tolist() == [[1, 0], [0, 1]]
    assert plain[2 * lines.LENGTH :].any() and not envelope[2 * lines.LENGTH :].any()


def test_a_model_that_learnt_only_waveforms_gets_no_spectrum(pump):
    points, shipped = first_points(in_form(Form.SPECTRA, pump.recording, pump.machine)), load_model()
    for reads_spectra in (True, False):
        model = replace(shipped, card=replace(shipped.card, reads_spectra=reads_spectra))
        opinions = Panel(Networks(bearing=model), points).opinions_at(points[0].signal)
        assert any(each.model is model for each in opinions) == reads_spectra


def test_a_folder_of_0_2_0_gets_only_what_it_was_trained_on(pump):
    points = points_of(pump)
    plain, contrasted = (RECIPES[name].look(points)[0].inputs for name in ("lines", "contrasted_lines"))
    assert np.array_equal(plain[0], contrasted[0]) and contrasted[1].any() and not plain[1].any()
    assert not RECIPES["sensors"].look(points)[0].inputs[:, lines.LENGTH : 2 * lines.LENGTH].any()


def test_the_graph_gets_phases_only_from_sensors_that_were_sampled_together():
    bent = random_case(2, "bent_shaft", size=0.8, train=Train.PUMP, layout=Layout.TRIAXIAL)

    def cosines_along_the_shaft(recording):
        points = points_of(bent, recording)
        phases = SENSORS.envelope_values(points)[:, 1, -sensors.PHASES :].reshape(len(points), -1, 2)
        at_fault = [p.signal.sensor.is_axial and p.signal.sensor.place in bent.defect.points for p in points]
        return phases[at_fault, sensors.PHASE_LINKS.index(Link.SHAFT), 0]

    assert cosines_along_the_shaft(bent.recording).max() < -0.5
    assert not cosines_along_the_shaft(replace(bent.recording, simultaneous=False)).any()
