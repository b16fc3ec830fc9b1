"""Checks the claims of fairness in docs/accuracy.md against a real server, over UDP on loopback.

The `real_time` tests must hold however busy the machine is. A stall would spoil the figures of the `on_request` tests,
which take eight minutes, and need a release build and an idle machine.
"""

import pytest

from common.fairness import BACKTRACKING_CHEATS, Matches, fewest_ticks_for_five_shots, widest_rewind_gap
from support import figure


@pytest.fixture
def matches(tickback):
    return Matches(tickback, over_udp=True)


@pytest.mark.real_time
def test_a_peeker_that_withholds_inputs_cannot_hit_from_out_of_sight(matches):
    victim, hits = matches.peek(seconds=7, cheat="peek")
    assert figure("hits", hits) >= 1
    assert victim["unseen_hits"] == 0


@pytest.mark.real_time
def test_a_burst_of_inputs_does_not_fire_a_burst_of_shots(matches):
    shooters = matches.shootout("range", seconds=6, bots={"target": "", "burst": "cheat = 'burst'"})
    assert figure("ticks for five rifle shots", fewest_ticks_for_five_shots(shooters["burst"].shots)) >= 12


@pytest.mark.real_time
def test_a_player_catches_up_by_at_most_two_steps_a_tick_after_a_run_of_loss(matches):
    watcher = matches.watch_strafer(seconds=8, link="rtt_ms = 60, loss = 0.2, burst = 10")
    assert 1 <= figure("longest move in steps", watcher["longest_move_steps"]) <= 2


@pytest.mark.on_request
def test_a_peeker_that_withholds_inputs_is_in_sight_for_half_as_long_as_an_honest_one(matches):
    honest_ticks = figure("ticks in sight, honest", matches.peek(seconds=17, cheat="none")[0]["seen_ticks"])
    cheat_ticks = figure("ticks in sight, withheld", matches.peek(seconds=17, cheat="peek")[0]["seen_ticks"])
    assert cheat_ticks / honest_ticks >= 0.5


@pytest.mark.on_request
def test_a_backtracking_cheat_chooses_among_at_most_three_ticks(matches):
    bots = {name: f"cheat = '{name}'" for name in BACKTRACKING_CHEATS}
    for name, shooter in matches.shootout("probe", seconds=30, bots=bots).items():
        assert figure(f"{name}, choice in ticks", widest_rewind_gap(shooter.shots)) <= 3


@pytest.mark.on_request
@pytest.mark.parametrize("rtt_ms", [45, 125])
def test_a_strafing_player_with_jitter_seldom_jumps(matches, rtt_ms):
    watcher = matches.watch_strafer(seconds=60, link=f"rtt_ms = {rtt_ms}, jitter_ms = 20, loss = 0.02")
    assert figure("jumps in a minute", watcher["jumps"]) <= 10


@pytest.mark.on_request
def test_a_clean_short_path_is_rewound_little(matches):
    _, mean_rewind = matches.brawl("range", seconds=30, link="rtt_ms = 30")
    assert 0 <= figure("mean rewind in ticks", mean_rewind) <= 5.6


@pytest.mark.on_request
def test_shots_agree_when_loss_comes_in_runs(matches):
    bots, _ = matches.brawl("range", seconds=150, link="rtt_ms = 60, loss = 0.05, burst = 6")
    assert figure("share that agreed", bots["agreed"] / bots["fired"]) >= 0.985


@pytest.mark.on_request
def test_no_shot_disagrees_in_a_fight_with_deaths(matches):
    bots, _ = matches.brawl("fight", seconds=60, link="rtt_ms = 100, jitter_ms = 20, loss = 0.05")
    figure("deaths", bots["deaths"])
    figure("shots", bots["fired"])
    assert bots["disagreed"] == 0
