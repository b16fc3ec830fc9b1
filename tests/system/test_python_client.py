"""Plays examples/python against a real server and a strafing bot. That client is an independent check of the spec."""

import json
import sys
from collections import Counter

import pytest

from common import ROOT
from common.processes import background, run
from common.program import write_file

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


@pytest.fixture(scope="module")
def server(tickback, tmp_path_factory):
    """A server with a strafing bot in each room."""
    folder = tmp_path_factory.mktemp("python-client")
    with (
        tickback.serve("--config", write_file(folder / "server.toml", CONFIG)) as server,
        background(tickback.path, "bots", write_file(folder / "targets.toml", TARGETS), *server.join_flags),
    ):
        yield server


def run_client(server, *arguments, check=True):
    client = [sys.executable, "-B", ROOT / "examples/python/play.py"]
    return run(*client, server.listen, *arguments, check=check, timeout_s=120)


def play(server, *flags):
    """Returns the client's report, which counts the outcomes of its shots."""
    output = run_client(server, server.fingerprint, *flags).stdout
    print(output, end="")
    return json.loads(output)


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
