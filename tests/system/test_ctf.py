"""Plays the shipped capture the flag to its end with ten seeds, and replays each recording."""

import json
from dataclasses import dataclass

import pytest

from common import ROOT
from common.processes import map_in_pairs
from common.program import read_json_lines
from support import figure

pytestmark = pytest.mark.virtual_time

SEEDS = range(1, 11)


@dataclass(frozen=True)
class PlayedMatch:
    """The reports of a match's groups of bots, the server's result, and the report of `tickback replay`."""

    groups: list
    result: dict
    replay: dict


@pytest.fixture(scope="module")
def matches(tickback, tmp_path_factory):
    root = tmp_path_factory.mktemp("ctf")

    def play(seed):
        folder = root / str(seed)
        folder.mkdir()
        files = ["--config", ROOT / "config/ctf.toml", "--results", folder / "results", "--record", folder]
        groups = tickback.play("sim", ROOT / "scripts/bots/ctf.toml", "--seed", str(seed), *files)
        (result,) = read_json_lines(folder / "results")
        replay = json.loads(tickback.run("replay", "--json", folder / result["recording"]))
        print(f"seed {seed}: {result['team_scores']} after {result['game']['captures'][-1]['time_s']} s")
        return PlayedMatch(list(groups.values()), result, replay)

    return map_in_pairs(play, SEEDS)


def reported(matches, field):
    """Returns the value of `field` in the report of every group of every match."""
    return [group[field] for match in matches for group in match.groups]


@pytest.mark.parametrize("team", [0, 1])
def test_each_team_wins_some_matches(matches, team):
    assert figure("matches won", sum(match.result["winner"] == team for match in matches)) >= 1


def test_every_match_is_won_by_three_captures(matches):
    assert [max(match.result["team_scores"]) for match in matches] == [3] * len(SEEDS)
    assert figure("captures", sum(reported(matches, "captures"))) >= 3 * len(SEEDS)


def test_shots_agree_with_the_shooters_screens(matches):
    agreed = figure("rays and swings that agreed", sum(reported(matches, "agreed")))
    assert agreed >= 10_000
    assert figure("rays and swings that disagreed", sum(reported(matches, "disagreed"))) <= 0.001 * agreed


def test_no_bot_gets_stuck(matches):
    assert figure("longest stay within 2 m, in seconds", max(reported(matches, "longest_stuck_s"))) <= 9.9


def test_every_recording_replays_with_no_difference(matches):
    replayed = figure("verdicts replayed", sum(match.replay["agreed"] for match in matches))
    assert replayed >= sum(reported(matches, "agreed"))
    assert sum(match.replay["differences"]["count"] for match in matches) == 0
    assert sum(match.replay["unchecked"]["count"] for match in matches) == 0
