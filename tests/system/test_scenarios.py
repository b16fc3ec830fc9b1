"""Plays the reference scenarios, which are kept outside the repository, and bounds their figures."""

import pytest

from common.processes import map_in_pairs
from support import figure

# The groups of moving-target.toml that shoot: at the target's middle, at its edge, and beside it.
SHOOTERS = ["center", "edge", "void"]
SEEDS = ["1", "2", "3", "4", "5"]


@pytest.fixture
def play_moving_target(tickback, scenarios):
    """A function that plays moving-target.toml with each seed, and returns the groups' reports of each run."""

    def play(config, *flags):
        arguments = [scenarios / "moving-target.toml", "--config", scenarios / config, *flags]
        return map_in_pairs(lambda seed: tickback.sim(*arguments, "--seed", seed).groups, SEEDS)

    return play


def total(runs, field, groups=SHOOTERS):
    return sum(run[group][field] for run in runs for group in groups)


def agreed_share(runs):
    fired = total(runs, "fired")
    return figure(f"share of {fired} shots that agreed", total(runs, "agreed") / fired)


def hit_share(runs, group):
    return figure(f"share of {group} shots that hit", total(runs, "hit", [group]) / total(runs, "fired", [group]))


def assert_shots_land_as_aimed(runs, min_agreement):
    assert agreed_share(runs) >= min_agreement
    assert 0.98 <= hit_share(runs, "center") <= 1
    assert 0.4 <= hit_share(runs, "edge") <= 0.6
    assert hit_share(runs, "void") <= 1 - min_agreement


@pytest.mark.virtual_time
def test_shots_land_as_aimed_at_five_percent_loss(play_moving_target):
    runs = play_moving_target("range.toml")
    assert_shots_land_as_aimed(runs, min_agreement=0.999)
    assert total(runs, "unanswered") == 0
    assert total(runs, "voided") == 0
    # About one client in 500 has a shot clamped in its first two seconds, while it is still measuring its link.
    assert total(runs, "clamped") <= 1


@pytest.mark.virtual_time
def test_every_shot_agrees_with_no_loss(play_moving_target):
    assert_shots_land_as_aimed(play_moving_target("range.toml", "--loss", "0"), min_agreement=1.0)


@pytest.mark.virtual_time
def test_most_shots_miss_without_lag_compensation(play_moving_target):
    assert hit_share(play_moving_target("range.toml", "--room", "uncompensated"), "center") <= 0.5


@pytest.mark.virtual_time
def test_shots_agree_on_a_real_level(play_moving_target):
    runs = play_moving_target("zdm2.toml")
    assert agreed_share(runs) >= 0.999
    assert figure("hits that the shooter saw", total(runs, "seen_hit")) >= 500


@pytest.mark.virtual_time
def test_a_view_older_than_the_window_is_clamped_to_30_ticks(tickback, scenarios):
    shots = tickback.sim(scenarios / "past-the-window.toml", "--config", scenarios / "range.toml").shots
    assert {(shot["clamp"], shot["tick"] - shot["used_view"]) for shot in shots} == {("window", 30)}


@pytest.mark.virtual_time
def test_a_crowd_on_a_poor_link_gets_fresh_snapshots(tickback, scenarios):
    flags = ["--config", scenarios / "range.toml", "--rtt-ms", "150", "--loss", "0.05"]
    players = tickback.sim(scenarios / "crowd.toml", *flags).groups["player"]
    assert figure("share of snapshots that arrived", players["snapshot_share"]) >= 0.9
    assert 0 <= figure("snapshot age in ms, 99th percentile", players["snapshot_age_ms"]["p99"]) <= 27


@pytest.mark.virtual_time
def test_the_snapshots_of_a_crowd_are_small(tickback, scenarios):
    players = tickback.sim(scenarios / "crowd.toml", "--config", scenarios / "range.toml").groups["player"]
    assert figure("median snapshot in bytes", players["snapshot_bytes"]["p50"]) <= 190


@pytest.mark.virtual_time
def test_a_duel_has_no_desync_and_few_stalls_or_replaced_inputs(tickback, scenarios):
    groups = tickback.sim(scenarios / "duel.toml").groups
    assert sum(group["desyncs"] for group in groups.values()) == 0
    assert figure("fewest frames", min(group["frames"] for group in groups.values())) > 10_000
    for name in ["near", "far"]:
        for field in ["replaced_inputs", "stalls"]:
            assert figure(f"{name}, {field} per frame", groups[name][field] / groups[name]["frames"]) <= 0.01


@pytest.mark.virtual_time
@pytest.mark.parametrize(("script", "config"), [("crowd.toml", "range.toml"), ("duel.toml", None)])
def test_recordings_replay_with_no_difference(tickback, scenarios, tmp_path, script, config):
    tickback.sim(scenarios / script, "--record", tmp_path, *(["--config", scenarios / config] if config else []))
    recordings = list(tmp_path.iterdir())
    assert recordings
    for recording in recordings:
        tickback.run("replay", recording)


@pytest.mark.loopback
def test_shots_land_as_aimed_between_two_processes(tickback, scenarios):
    with tickback.serve("--config", scenarios / "range.toml") as server:
        groups = server.play(scenarios / "moving-target.toml")
    assert_shots_land_as_aimed([groups], min_agreement=0.99)
