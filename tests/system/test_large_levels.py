"""Serves very large levels, and bounds the time to join, the server's memory, and the harm to other rooms."""

import os
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from common.processes import background
from common.program import write_file
from support import figure, gltf

pytestmark = pytest.mark.loopback

CONFIG = """
[room.short]
max_players = 1
time_limit_s = 0.2
intermission_s = 0

[room.range]
health = 1000000

[room.big]
map = "big.glb"
spawns = [[9, 4, 9]]
max_players = 64
"""


def write_config(folder, triangles, layout):
    """Writes CONFIG and the level of its room `big`, and returns the config's path."""
    gltf.write_hills(folder / "big.glb", triangles, layout)
    return write_file(folder / "server.toml", CONFIG)


def memory_mb(pid, key):
    """Returns a size from the status file of a process, such as VmRSS, in megabytes."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status[key].split()[0]) * 1024 / 1e6


@pytest.mark.parametrize(("layout", "limit_s"), [("grid", 30), ("shuffled", 30), ("apart", 91)])
def test_a_client_on_a_poor_link_downloads_620_000_triangles_in_time(tickback, tmp_path, layout, limit_s):
    with tickback.serve("--config", write_config(tmp_path, 620_000, layout), log=subprocess.DEVNULL) as server:
        began = time.monotonic()
        server.play("duration_s = 0.1\nbot = [{ room = 'big', link = { rtt_ms = 200, loss = 0.02 } }]")
        figure("megabytes sent", server.metric("level_bytes_total") / 1e6)
        assert figure("seconds for the whole `bots` command", time.monotonic() - began) <= limit_s


@pytest.mark.parametrize("layout", ["grid", "apart"])
def test_a_server_loads_a_million_triangles_in_bounded_memory(tickback, tmp_path, layout):
    config = write_config(tmp_path, 1_000_000, layout)
    began = time.monotonic()
    with tickback.serve("--config", config, log=subprocess.DEVNULL) as server:
        figure("seconds until it listens", time.monotonic() - began)
        figure("resident megabytes", memory_mb(server.pid, "VmRSS"))
        assert figure("peak megabytes", memory_mb(server.pid, "VmHWM")) <= 238


def test_48_downloads_do_not_starve_another_room_on_an_eighth_of_a_core(tickback, tmp_path):
    players = "duration_s = 12\nbot = [{ room = 'range', count = 4, move = 'strafe' }]"
    downloaders = write_file(tmp_path / "downloaders.toml", "duration_s = 1\nbot = [{ room = 'big', count = 48 }]")
    core = {min(os.sched_getaffinity(0))}
    config = write_config(tmp_path, 620_000, "apart")
    with tickback.serve("--config", config, log=subprocess.DEVNULL) as server, ExitStack() as others:
        for thread in Path(f"/proc/{server.pid}/task").iterdir():
            os.sched_setaffinity(int(thread.name), core)
        for _ in range(7):
            busy_loop = others.enter_context(background("sh", "-c", "while :; do :; done"))
            os.sched_setaffinity(busy_loop.pid, core)
        alone = figure("share of snapshots, alone", server.play(players)["bot"]["snapshot_share"])
        others.enter_context(background(tickback.path, "bots", downloaders, *server.join_flags))
        beside = figure("share of snapshots, beside the downloads", server.play(players)["bot"]["snapshot_share"])
        figure("megabytes downloaded", server.metric("level_bytes_total") / 1e6)
    assert beside >= 0.9 * alone
