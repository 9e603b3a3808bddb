"""What the decision rule promises, on seeded simulations."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import inputs
from benchmarks.detection import changes, delays, flights, quiet
from benchmarks.detection.rivals import Bndrift, ChiSquare
from benchmarks.detection.watch import Watch
from bndrift.networks.bundled import bundled_networks
from bndrift.networks.network import Network, Node
from bndrift.networks.sampling import sample_codes
from tests.shared_data import needs_shared

CLINIC = bundled_networks()["chest-clinic"]


@pytest.fixture
def rng():
    return np.random.default_rng(2019)


def coin(share, **options):
    node = Node(name="coin", states=("tails", "heads"), table=np.array([[1 - share, share]]))
    return Watch(Network((node,)), **options)


def toss(watch, rng, share, size):
    heads = rng.binomial(size, share)
    return watch.send(np.array([[0, 1]]), np.array([size - heads, heads]))


@pytest.mark.parametrize(
    "setting",
    [
        quiet.Setting("single cases", quiet.two_nodes, 1),
        quiet.Setting("two nodes", quiet.two_nodes, 500),
        quiet.Setting("huge batches", lambda: CLINIC, 1_000_000, {"baseline": "data"}),
        quiet.Setting("hidden", lambda: CLINIC, 500, hide_a_third=True),
        quiet.Setting("missing for a reason", lambda: CLINIC, 500, gaps=True),
    ],
    ids=lambda setting: setting.name,
)
def test_false_alarms_keep_to_the_stated_rate(setting, rng):
    assert quiet.false_alarms(replace(setting, batches=1200), 0.03, rng) <= 0.03


def test_changes_are_found_sooner_than_column_by_column_and_at_their_node(rng):
    per_column = ChiSquare(CLINIC, [1]).tune(delays.batches(CLINIC, 4000, rng), delays.RATE)
    rivals = {"ours": Bndrift(CLINIC), "theirs": per_column}
    findings = list(delays.findings(CLINIC, rivals, "sudden", 120, rng))
    ours, theirs = ([f for f in findings if f.detector == name] for name in rivals)
    assert sum(f.delay for f in theirs) >= 3 * sum(f.delay for f in ours)
    assert np.mean([f.right_first for f in ours if f.found]) >= 0.95


def test_a_change_of_dependence_alone_is_found(rng):
    change, watch = changes.dependence(CLINIC, 0, rng), Bndrift(CLINIC)
    assert watch.blame(sample_codes(change.network_at(CLINIC, 0), 5000, rng)) == [change.node]


def test_a_lasting_step_gives_one_alert_which_resolves_when_it_ends(rng):
    stories = []
    for _ in range(10):
        watch = coin(0.3)
        verdicts = [toss(watch, rng, share, 500) for share in [0.3] * 15 + [0.4] * 50 + [0.3] * 15]
        ends = [number for number, verdict in enumerate(verdicts) if verdict.closings]
        stories.append(sum(len(v.openings) for v in verdicts) == len(ends) == 1 and ends[0] >= 65)
    assert sum(stories) >= 9


def test_a_change_too_small_to_matter_gives_no_alert(rng):
    watch = coin(0.3)
    assert not any(toss(watch, rng, 0.302, 10_000_000).openings for _ in range(20))


@pytest.mark.parametrize("clean", [0, 200])
def test_tiny_batches_add_up(rng, clean):
    for _ in range(5):
        watch = coin(0.1)
        for _ in range(clean):
            toss(watch, rng, 0.1, 4)
        assert any(toss(watch, rng, 0.17, 4).openings for _ in range(400))


def test_a_fault_in_every_second_batch_is_never_learned_away(rng):
    watch = coin(0.3)
    for _ in range(60):
        assert not toss(watch, rng, 0.3, 1000).openings
        assert toss(watch, rng, 0.42, 1000).openings


def test_a_rubbish_batch_does_not_spoil_the_warm_up(rng):
    watch = coin(0.5, baseline="data")
    for share in [0.1] * 5 + [0.9] + [0.1] * 30:
        assert not toss(watch, rng, share, 1000).openings
    assert toss(watch, rng, 0.17, 1000).openings


@needs_shared
def test_data_that_wobbles_about_the_network_is_no_storm_of_alerts(rng):
    network = inputs.network("child")
    watch, opened = Watch(network), 0
    for _ in range(60):
        opened += len(watch.send(sample_codes(quiet.wobbled(network, rng), 5000, rng)).openings)
    assert opened <= 2


@needs_shared
@pytest.mark.parametrize("fault", flights.FAULTS, ids=str)
def test_faults_written_into_the_flights_are_found_within_three_days(fault, rng):
    found = list(flights.found(fault, rng))
    moved_by_weather = fault.node in ("departure", "arrival")
    assert sum(found) > len(found) / 2 if moved_by_weather else all(found)
