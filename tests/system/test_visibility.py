"""Bounds the share of hidden enemies that visibility withholds, and the share of visible enemies that it misses."""

import pytest

from common.processes import map_in_pairs
from common.visibility import ROUND_TRIPS_MS, play_ctf, play_wallhacks, play_wanderers
from support import figure

pytestmark = pytest.mark.virtual_time


def play_each_round_trip(play):
    return dict(zip(ROUND_TRIPS_MS, map_in_pairs(play, ROUND_TRIPS_MS), strict=True))


@pytest.fixture(scope="module")
def wanderers(tickback, scenarios):
    """The report of the wanderers on zdm2, by their round trip."""
    return play_each_round_trip(lambda rtt_ms: play_wanderers(tickback, scenarios / "zdm2.toml", rtt_ms))


@pytest.fixture(scope="module")
def ctf_players(tickback):
    """The report of the players of capture the flag, by their round trip."""
    return play_each_round_trip(lambda rtt_ms: play_ctf(tickback, rtt_ms))


def assert_shares(bots, min_withheld, max_missing):
    assert min_withheld <= figure("withheld", bots["withheld_share"]) <= 1
    assert 0 <= figure("missing", bots["missing_share"]) <= max_missing
    assert figure(f"disagreed, beside {bots['agreed']} that agreed", bots["disagreed"]) <= 0.001 * bots["agreed"]


@pytest.mark.parametrize("rtt_ms", ROUND_TRIPS_MS)
def test_wanderers_are_sent_visible_enemies_and_few_hidden_ones(wanderers, rtt_ms):
    assert_shares(wanderers[rtt_ms], min_withheld=0.75 if rtt_ms == 100 else 0.3, max_missing=0.001)


@pytest.mark.parametrize("rtt_ms", ROUND_TRIPS_MS)
def test_ctf_players_are_sent_visible_enemies_and_few_hidden_ones(ctf_players, rtt_ms):
    assert_shares(ctf_players[rtt_ms], min_withheld=0.3, max_missing=0.004 if rtt_ms == 250 else 0.001)


def test_nothing_is_withheld_from_wallhacks_with_visibility_off(tickback, scenarios):
    level = scenarios / "zdm2.toml"
    on, off = map_in_pairs(lambda enabled: play_wallhacks(tickback, level, visibility=enabled), [True, False])
    figure("share of shots at hidden enemies, visibility on", on["fired_at_hidden"] / on["fired"])
    figure("share of shots at hidden enemies, visibility off", off["fired_at_hidden"] / off["fired"])
    assert off["withheld_share"] == 0
