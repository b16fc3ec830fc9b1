"""Plays examples/python against a real server and bots. That client is an independent check of the spec."""

import json
import sys
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace

import pytest

from common import ROOT
from common.processes import background, run, wait_until
from common.program import read_json_lines, write_file
from support import gltf
from support.link import lossy_link

pytestmark = pytest.mark.loopback

# Nobody dies, the two spawns are in the open, and a busy machine's stalls stay inside the rewind limits.
CONFIG = """
[room.arena]
health = 1000000
spawns = [[-3, 0, -9], [-3, 0, -18]]
max_rewind_ms = 1000
rewind_allowance_ms = 1000

[room.uncompensated]
health = 1000000
spawns = [[-3, 0, -9], [-3, 0, -18]]
max_rewind_ms = 0
"""
TARGETS = """
duration_s = 300
bot = [{ name = "a", room = "arena", move = "strafe" }, { name = "b", room = "uncompensated", move = "strafe" }]
"""
# The same limits on the rewind, for the tests that start a server of their own.
FORGIVING_ARENA = """
[room.arena]
health = 1000000
max_rewind_ms = 1000
rewind_allowance_ms = 1000
"""
# The fields of the client's report that a run prints.
FIGURES = ("aimed", "grazing", "beside", "agreed", "disagreed", "clamped", "snapshots")


@pytest.fixture(scope="module")
def server(tickback, tmp_path_factory):
    """A server with a strafing bot in each room."""
    folder = tmp_path_factory.mktemp("python-client")
    with (
        tickback.serve("--config", write_file(folder / "server.toml", CONFIG)) as server,
        background(tickback.path, "bots", write_file(folder / "targets.toml", TARGETS), *server.join_flags),
    ):
        yield server


@contextmanager
def serve_with_bots(tickback, folder, config, bots, bot_count):
    """Runs a server with `config` and a shot log in `folder`, once the `bot_count` bots of the TOML `bots` are in."""
    flags = ["--config", write_file(folder / "server.toml", config), "--shot-log", folder / "shots.jsonl"]
    script = write_file(folder / "bots.toml", f"duration_s = 300\n{bots}")
    with tickback.serve(*flags) as server, background(tickback.path, "bots", script, *server.join_flags):
        wait_until(lambda: server.metric("players") >= bot_count, "the bots to join")
        yield server


def run_client(server, *arguments, check=True):
    client = [sys.executable, "-B", ROOT / "examples/python/play.py"]
    return run(*client, server.listen, *arguments, check=check, timeout_s=120)


def play(server, *flags):
    """Returns the client's report, which counts the outcomes of its shots."""
    return play_verbosely(server, *flags)[0]


def play_verbosely(server, *flags):
    """Returns the client's report, and each notice, event, effect and entity that the client printed before it."""
    output = run_client(server, server.fingerprint, "--verbose", *flags).stdout
    *seen, report = map(json.loads, output.splitlines())
    print(json.dumps({key: report[key] for key in FIGURES if report[key]}))
    assert report["snapshots"]["malformed"] == 0
    assert report["snapshots"]["missing_baseline"] == 0
    return report, seen


def places(report, kind):
    """Returns the position of each of the report's entities of `kind`, in the order of their slots."""
    return [entity["position"] for entity in report["entities"] if entity["kind"] == kind]


def assert_shots_agree(report, shot_count):
    """Checks that all `shot_count` shots were judged, and that the server met the hitbox under the crosshair."""
    assert report["agreed"] + report["disagreed"] == shot_count
    # The server judges a clamped shot against another picture, and a stall of the machine can cause a clamp.
    assert report["disagreed"] <= report["clamped"] <= shot_count // 10


def test_the_client_refuses_a_server_with_another_fingerprint(server):
    done = run_client(server, "0" * 64, check=False)
    assert done.returncode != 0
    assert f"another fingerprint, {server.fingerprint}" in done.stdout + done.stderr


def test_the_client_reports_the_close_code_for_an_unknown_room(server):
    done = run_client(server, server.fingerprint, "--room", "nowhere", check=False)
    assert done.returncode != 0
    assert "closed with code 7" in done.stdout + done.stderr


def test_aimed_shots_hit_and_shots_beside_the_target_miss(server):
    report = play(server, "--aimed", "100", "--beside", "20")
    aimed, beside = Counter(report["aimed"]), Counter(report["beside"])
    assert aimed.total() == 100
    assert aimed["hit"] >= 95
    assert beside["hit"] == 0
    assert beside["miss"] >= 15
    assert report["damage_events"] == aimed["hit"]


def test_the_target_is_too_fast_to_hit_without_lag_compensation(server):
    report = play(server, "--aimed", "20", "--beside", "0", "--room", "uncompensated")
    assert Counter(report["aimed"])["hit"] < 15


def test_shots_at_a_moving_bot_agree_with_the_server_on_a_link_with_delay_and_loss(tickback, tmp_path):
    config = f"{FORGIVING_ARENA}spawns = [[-3, 0, -9], [-3, 0, -18]]"
    with (
        serve_with_bots(tickback, tmp_path, config, 'bot = [{ move = "strafe" }]', 1) as server,
        lossy_link(server.listen, rtt_ms=150, jitter_ms=30, loss=0.05) as address,
    ):
        report, seen = play_verbosely(replace(server, listen=address), "--aimed", "0", "--grazing", "50")
    assert_shots_agree(report, 70)
    assert Counter(report["grazing"])["hit"] >= 45
    assert Counter(report["beside"])["miss"] >= 15
    # The link did delay the packets: 150 ms is 9 ticks.
    assert min(item["rewind_subticks"] for item in seen if item["type"] == "Verdict") > 9 * 256


def test_shots_at_a_bot_on_a_moving_platform_agree_with_the_server(tickback, tmp_path):
    # The platform carries the first spawn across the line of fire from the second spawn.
    config = f"""{FORGIVING_ARENA}
    map = "floor.gltf"
    spawns = [[0, 0.6, -20], [0, 0, -5]]
    node.platform = {{ kind = "lift", min = [-8, 0, -22], max = [4, 0.5, -18], travel = [4, 0, 0], wait_ms = 100 }}
    """
    gltf.write_floor(tmp_path / "floor.gltf")
    with serve_with_bots(tickback, tmp_path, config, "[[bot]]", 1) as server:
        report = play(server, "--aimed", "0", "--grazing", "20")
    assert_shots_agree(report, 40)
    assert Counter(report["grazing"])["hit"] >= 18
    targets_x = [shot["shapes"][0]["a"][0] for shot in read_json_lines(tmp_path / "shots.jsonl")]
    assert max(targets_x) - min(targets_x) > 3


def test_the_flags_and_the_pickups_are_where_the_level_puts_them(tickback):
    nodes = json.loads((ROOT / "config/foundry.gltf").read_text())["nodes"]
    stands = {node["name"]: node["translation"] for node in nodes if node["name"].startswith("flag_team")}
    pickups = [node["translation"] for node in nodes if node.get("extras", {}).get("tickback") == "pickup"]
    with tickback.serve("--config", ROOT / "config/ctf.toml") as server:
        report = play(server, "--room", "ctf", "--aimed", "0", "--beside", "0", "--stay", "2")
    flags = [entity for entity in report["entities"] if entity["kind"] == "flag"]
    assert {f"flag_team{flag['team']}": flag["position"] for flag in flags} == stands
    assert sorted(places(report, "pickup")) == sorted(pickups)
    assert report["maps"] == ["foundry"]


def test_other_players_shots_come_as_effects_that_match_the_shot_log(tickback, tmp_path):
    config = f"""{FORGIVING_ARENA}
    spawns = [[-3, 0, -9], [-3, 0, -18]]
    weapon = [{{ name = "rifle" }}, {{ name = "rocket", projectile = {{ speed = 30 }} }}]
    """
    bots = """bot = [
        { name = "rifleman", weapon = "rifle", aim = "center", move = "strafe" },
        { name = "rocketeer", weapon = "rocket", aim = "center" },
    ]"""
    with (
        serve_with_bots(tickback, tmp_path, config, bots, 2) as server,
        lossy_link(server.listen, rtt_ms=50, jitter_ms=10, loss=0.1) as address,
    ):
        report, seen = play_verbosely(replace(server, listen=address), "--spectate", "--stay", "6")
    assert {name: set(kinds) for name, kinds in report["effects"].items()} == {
        "rifleman": {"ray"},
        "rocketeer": {"course", "landing"},
    }

    shots = read_json_lines(tmp_path / "shots.jsonl")
    rays = [item for item in seen if item["type"] == "Ray"]
    assert len(rays) >= 10
    # In spite of the loss and the repeats, each ray from the first to the last comes exactly once.
    rays.sort(key=lambda ray: ray["tick"])
    logged = [shot for shot in shots if shot["cause"] == "ray" and rays[0]["tick"] <= shot["tick"] <= rays[-1]["tick"]]
    assert [(ray["tick"], ray["shooter_id"]) for ray in rays] == [(shot["tick"], shot["shooter"]) for shot in logged]
    for ray, shot in zip(rays, logged, strict=True):
        end = [shot["origin"][axis] + shot["direction"][axis] * shot["distance"] for axis in range(3)]
        assert ray["end"]["point"] == pytest.approx(end, abs=0.01)

    landings = [item["projectile"] for item in seen if item["type"] == "Landing"]
    rockets = {(shot["shooter"], shot["shot"]) for shot in shots if shot["cause"] == "projectile"}
    assert len(landings) >= 10
    assert {(landing["shooter_id"], landing["shot"]) for landing in landings} <= rockets


def test_the_client_keeps_decoding_in_a_crowd_that_does_not_fit_in_a_snapshot(tickback, tmp_path):
    bot_count = 127
    spawns = [[column * 3 - 24, 0, row * 3 - 40] for row in range(8) for column in range(16)]
    # The pickups hang out of reach, so nobody takes one.
    pickups = [[column - 8, 10.5, row * 0.25] for row in range(16) for column in range(16)]
    config = f"""{FORGIVING_ARENA}
    map = "floor.gltf"
    max_players = 128
    spawns = {spawns}
    """
    for number, place in enumerate(pickups):
        config += f'node.pickup_{number:03} = {{ kind = "pickup", at = {place}, health = 1 }}\n'
    gltf.write_floor(tmp_path / "floor.gltf")
    bots = f'bot = [{{ count = {bot_count}, move = "acrobat", fps = 30 }}]'
    with (
        serve_with_bots(tickback, tmp_path, config, bots, bot_count) as server,
        lossy_link(server.listen, rtt_ms=150, jitter_ms=0, loss=0.02) as address,
    ):
        shots = ["--aimed", "20", "--grazing", "20", "--beside", "0"]
        report = play(replace(server, listen=address), *shots, "--stay", "5")
    assert len(report["players"]) == bot_count + 1
    assert report["snapshots"]["with_deferred_players"] > 0
    assert places(report, "pickup") == pickups
    assert [entity["state"][0] for entity in report["entities"]] == list(range(len(pickups)))
    assert_shots_agree(report, 40)


def test_the_client_follows_its_room_to_another_map_and_back(tickback, tmp_path):
    config = """
    [room.arena]
    time_limit_s = 1
    intermission_s = 0.5
    rotation = ["floor.gltf", "hills.glb"]
    spawns = [[1, 5, 1]]
    """
    gltf.write_floor(tmp_path / "floor.gltf")
    # The packed hills take several Level pieces.
    gltf.write_hills(tmp_path / "hills.glb", 20_000, "apart")
    with tickback.serve("--config", write_file(tmp_path / "server.toml", config)) as server:
        report = play(server, "--aimed", "0", "--beside", "0", "--stay", "7")
    assert report["maps"][:3] == ["floor", "hills", "floor"]
