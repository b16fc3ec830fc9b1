"""Runs a real server as an operator might: behind a log pipe that nobody reads, and under logrotate."""

import gzip
import json
import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from common import ROOT
from common.processes import run
from common.program import read_json_lines, write_file
from support import figure

pytestmark = pytest.mark.loopback

# The room `short` ends five matches a second for each player, and so writes many results and log lines.
CONFIG = """
[room.short]
max_players = 1
time_limit_s = 0.2
intermission_s = 0

[room.range]
health = 1000000
"""
SCRIPT = """
duration_s = 15
bot = [
    { name = "brief", room = "short", count = 25 },
    { name = "shooter", room = "range", count = 4, move = "strafe", aim = "center", fire_every_ms = 100 },
]
"""
# The time that the server gets to end the last matches after the bots have left.
SETTLING_S = 1


def serve_with_files(tickback, folder, log):
    """Runs a server that writes results.jsonl and shots.jsonl in `folder`."""
    files = ["--results", folder / "results.jsonl", "--shot-log", folder / "shots.jsonl"]
    return tickback.serve("--config", write_file(folder / "server.toml", CONFIG), *files, log=log)


@pytest.fixture
def unread_pipe():
    """The writing end of a pipe that nobody reads."""
    reading_end, writing_end = os.pipe()
    yield writing_end
    os.close(writing_end)
    os.close(reading_end)


def test_a_full_log_pipe_stops_no_match_and_loses_no_result(tickback, tmp_path, unread_pipe):
    with serve_with_files(tickback, tmp_path, log=unread_pipe) as server:
        shooters = server.play(SCRIPT)["shooter"]
        time.sleep(SETTLING_S)
        matches = server.metric("matches_total")
        signalled_at = time.monotonic()
    assert figure("seconds from SIGTERM to the exit", time.monotonic() - signalled_at) <= 20
    assert figure("matches ended", matches) >= 1000
    assert len(read_json_lines(tmp_path / "results.jsonl")) == matches
    assert figure("shots fired in another room", shooters["fired"]) >= 300
    assert shooters["unanswered"] == 0


def logrotate_config(method, folder, server_pid):
    """Returns a config that keeps every rotation: the stanza of docs/operations.md, or one of two harsher ones."""
    page = (ROOT / "docs/operations.md").read_text()
    documented = re.search(r"```text\n(/var/lib/tickback/.*?)```", page, re.DOTALL)[1]
    stanza = {
        "documented": re.sub(r"rotate \d+", "rotate 999", documented),
        "compress": "/var/lib/tickback/*.jsonl {\nrotate 999\ncompress\nmissingok\n}",
        "copytruncate": "/var/lib/tickback/*.jsonl {\nrotate 999\ncompress\ncopytruncate\n}",
    }[method]
    stanza = re.sub(r"systemctl kill.*", f"kill -HUP {server_pid}", stanza)
    stanza = re.sub(r" *su .*", "", stanza)
    return stanza.replace("/var/lib/tickback", str(folder))


def count_distinct_lines(files, may_end_mid_line):
    """Counts the distinct lines in `files`, which may be compressed. Every line must be JSON."""
    lines = set()
    for file in files:
        text = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        if may_end_mid_line:
            text = text[: text.rfind(b"\n") + 1]
        lines |= {json.dumps(json.loads(line)) for line in text.splitlines()}
    return len(lines)


@pytest.mark.parametrize("method", ["documented", "compress", "copytruncate"])
def test_results_and_shots_survive_three_rotations_a_second(tickback, tmp_path, method):
    rotations = 0
    with serve_with_files(tickback, tmp_path, log=subprocess.DEVNULL) as server, ThreadPoolExecutor() as pool:
        config = write_file(tmp_path / "logrotate.conf", logrotate_config(method, tmp_path, server.pid))
        playing = pool.submit(server.play, SCRIPT)
        while not playing.done():
            run("logrotate", "--force", "--state", tmp_path / "logrotate.state", config, timeout_s=60)
            rotations += 1
            time.sleep(0.3)
        playing.result()
        time.sleep(SETTLING_S)
        written = {"results": server.metric("matches_total"), "shots": server.metric("verdicts_total")}
    assert figure("rotations", rotations) >= 5
    # With copytruncate, logrotate itself drops what is written between its copy and its truncation. A copy that is
    # taken during a write can also end in part of a line, which counts as lost.
    is_lossy = method == "copytruncate"
    for name, count in written.items():
        lost = count - count_distinct_lines(tmp_path.glob(f"{name}.jsonl*"), may_end_mid_line=is_lossy)
        assert 0 <= figure(f"lines lost, of {count:.0f} {name}", lost) <= (count / 2 if is_lossy else 0)
