#!/usr/bin/env python3
"""Runs a real server as an operator would: behind a full log pipe, under logrotate, and with huge levels.

Usage: scripts/check_operations.py TICKBACK [CHECK...]
It needs Linux and logrotate. The checks are pipe, logrotate, join, memory and pacing.
"""

import gzip
import json
import math
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
import time
from array import array
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from runs import Record, check, read_lines, serve

ROOT = Path(__file__).resolve().parent.parent

ROOMS = """
[room.short]
max_players = 1
time_limit_s = 0.2
intermission_s = 0

[room.range]
health = 1000000
"""

PLAY = """
duration_s = 15
bot = [
    { name = "brief", room = "short", count = 25 },
    { name = "shooter", room = "range", count = 4, move = "strafe", aim = "center", fire_every_ms = 100 },
]
"""


def files(folder: Path) -> list[Path | str]:
    (folder / "server.toml").write_text(ROOMS)
    outputs = ["--results", f"{folder}/results.jsonl", "--shot-log", f"{folder}/shots.jsonl"]
    return ["--config", folder / "server.toml", *outputs]


def pipe(binary: str, folder: Path) -> None:
    """Nobody ever reads standard error."""
    _unread, log = os.pipe()
    with serve(binary, *files(folder), log=log) as server:
        shooters = server.play(binary, PLAY)["shooter"]
        time.sleep(1)
        matches, began = server.metric("matches_total"), time.monotonic()
    check("seconds from SIGTERM to the exit", time.monotonic() - began, 0, 20)
    check("matches ended", matches, 1000)
    check("results in the file", len(read_lines(folder / "results.jsonl")), matches, matches)
    check("shots fired in another room", shooters["fired"], 300)
    check("shots unanswered", shooters["unanswered"], 0, 0)


def rotated_lines(folder: Path, name: str, *, copied: bool) -> list[Record]:
    """A copy that is taken during a write can end in part of a line, which then counts as lost."""
    texts = [gzip.decompress(it.read_bytes()) if it.suffix == ".gz" else it.read_bytes() for it in folder.glob(name)]
    if copied:
        texts = [text[: text.rfind(b"\n") + 1] for text in texts]
    return [json.loads(line) for text in texts for line in text.splitlines()]


def logrotate(binary: str, root: Path) -> None:
    """Rotates both files three times a second during play: by the page's stanza, and in two harsher ways."""
    stanza = re.search(r"```text\n(/var/lib/tickback/.*?)```", (ROOT / "docs/operations.md").read_text(), re.DOTALL)
    assert stanza
    stanzas = {
        "documented": re.sub(r"rotate \d+", "rotate 999", stanza[1]),
        "compress": "/var/lib/tickback/*.jsonl {\nrotate 999\ncompress\nmissingok\n}",
        "copytruncate": "/var/lib/tickback/*.jsonl {\nrotate 999\ncompress\ncopytruncate\n}",
    }
    for name, text in stanzas.items():
        folder, rotations = root / name, 0
        folder.mkdir(mode=0o700)
        with serve(binary, *files(folder), log=subprocess.DEVNULL) as server, ThreadPoolExecutor() as pool:
            text = re.sub(r"systemctl kill.*", f"kill -HUP {server.pid}", text)
            (folder / "conf").write_text(re.sub(r" *su .*", "", text).replace("/var/lib/tickback", str(folder)))
            playing = pool.submit(server.play, binary, PLAY)
            while not playing.done():
                subprocess.run(["logrotate", "--force", "--state", folder / "state", folder / "conf"], check=True)
                rotations += 1
                time.sleep(0.3)
            playing.result()
            time.sleep(1)
            made = {"results": server.metric("matches_total"), "shots": server.metric("verdicts_total")}
        check(f"{name}: rotations", rotations, 5)
        copied = name == "copytruncate"
        for output, count in made.items():
            lines = {json.dumps(line) for line in rotated_lines(folder, f"{output}.jsonl*", copied=copied)}
            # logrotate itself cuts off what is written between its copy and its truncation.
            most = count / 2 if copied else 0
            check(f"{name}: of {count:.0f} {output}, lines lost", count - len(lines), 0, most)


def write_level(folder: Path, triangles: int, shape: str) -> Path:
    """A config whose room `big` has rough hills, in triangles that share no vertices. Returns its path.

    `grid` has their corners coincide, `shuffled` also has them in no order, and `apart` moves each by up to 1 cm.
    """
    rng, side = random.Random(1), math.ceil(math.sqrt(triangles / 2))
    heights = [[2 * math.sin(x / 9) + rng.random() for x in range(side + 1)] for _ in range(side + 1)]
    faces = list(range(triangles))
    if shape == "shuffled":
        rng.shuffle(faces)
    numbers = array("f")
    for face in faces:
        z, x = divmod(face // 2, side)
        for dx, dz in [(1, 0), (0, 1), (1, 1)] if face % 2 else [(0, 0), (0, 1), (1, 0)]:
            corner = (0.7 * (x + dx), heights[z + dz][x + dx], 0.7 * (z + dz))
            numbers.extend([it + rng.random() / 100 for it in corner] if shape == "apart" else corner)
    data = numbers.tobytes()
    document = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3 * triangles, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"byteLength": len(data)}],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN\0") + data
    (folder / "big.glb").write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
    (folder / "big.toml").write_text(f"{ROOMS}[room.big]\nmap = 'big.glb'\nspawns = [[9, 4, 9]]\nmax_players = 64")
    return folder / "big.toml"


def join(binary: str, folder: Path) -> None:
    """One client takes 620,000 triangles at 200 ms and 2% loss. The time is that of the whole `bots` command."""
    script = "duration_s = 0.1\nbot = [{ room = 'big', link = { rtt_ms = 200, loss = 0.02 } }]"
    for shape, most_s in [("grid", 30), ("shuffled", 30), ("apart", 91)]:
        with serve(binary, "--config", write_level(folder, 620_000, shape), log=subprocess.DEVNULL) as server:
            began = time.monotonic()
            server.play(binary, script)
            megabytes = server.metric("level_bytes_total") / 1e6
            check(f"{shape}: seconds to join with {megabytes:.1f} MB", time.monotonic() - began, 0, most_s)


def memory(binary: str, folder: Path) -> None:
    """The most that a server has held by the time that it serves 1,000,000 triangles."""
    for shape in ["grid", "apart"]:
        config, began = write_level(folder, 1_000_000, shape), time.monotonic()
        with serve(binary, "--config", config, log=subprocess.DEVNULL) as server:
            status = dict(line.split(":") for line in Path(f"/proc/{server.pid}/status").read_text().splitlines())
            peak, now = (int(status[key].split()[0]) * 1024 / 1e6 for key in ["VmHWM", "VmRSS"])
            check(f"{shape}: ready in {time.monotonic() - began:.1f} s with {now:.0f} MB; peak MB", peak, 0, 238)


def pacing(binary: str, folder: Path) -> None:
    """48 clients download a large level, while the server shares its one core with seven busy loops."""
    players = "duration_s = 12\nbot = [{ room = 'range', count = 4, move = 'strafe' }]"
    core = {min(os.sched_getaffinity(0))}
    with serve(binary, "--config", write_level(folder, 620_000, "apart"), log=subprocess.DEVNULL) as server:
        for thread in Path(f"/proc/{server.pid}/task").iterdir():
            os.sched_setaffinity(int(thread.name), core)
        (folder / "crowd.toml").write_text("duration_s = 1\nbot = [{ room = 'big', count = 48 }]")
        crowd = [binary, "bots", f"{folder}/crowd.toml", "--server", server.listen, "--insecure"]
        others = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(7)]
        try:
            for loop in others:
                os.sched_setaffinity(loop.pid, core)
            alone = server.play(binary, players)["bot"]["snapshot_share"]
            others.append(subprocess.Popen(crowd, stdout=subprocess.DEVNULL))
            beside = server.play(binary, players)["bot"]["snapshot_share"]
            megabytes = server.metric("level_bytes_total") / 1e6
        finally:
            for process in others:
                process.kill()
                process.wait()
    check(f"another room's snapshots, {alone:.1%} alone, and beside {megabytes:.0f} MB", beside, 0.9 * alone)


def main() -> None:
    checks: list[Callable[[str, Path], None]] = [pipe, logrotate, join, memory, pacing]
    by_name = {it.__name__: it for it in checks}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(by_name):
        sys.exit(__doc__)
    for name in sys.argv[2:] or by_name:
        print(f"-- {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            by_name[name](str(Path(sys.argv[1]).resolve()), Path(folder))


if __name__ == "__main__":
    main()
