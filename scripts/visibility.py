#!/usr/bin/env python3
"""Measures how much `[visibility]` withholds, how much it misses and what it costs, as docs/visibility.md gives them.

Usage: visibility.py TICKBACK shares LEVEL_CONFIG   in `sim`; it fails if a share misses its bound
       visibility.py TICKBACK cost LEVEL_CONFIG     on a real server; give it a release build and idle cores

LEVEL_CONFIG has a room named `range`, and nothing after that room's own table.
"""

import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from runs import Record, check, serve, sim

ROOT = Path(__file__).resolve().parent.parent
ROUND_TRIPS_MS = (30, 100, 250)
COST_ROUNDS = 3


def room(level_config: Path, folder: str, *, hides: bool, players: int = 16) -> Path:
    """A copy of the config, with visibility on or off."""
    text = re.sub(r'map = "(.*)"', lambda it: f'map = "{level_config.parent / it[1]}"', level_config.read_text())
    text = re.sub(r"max_players = \d+", f"max_players = {players}", text)
    path = Path(folder, f"{hides}-{players}.toml")
    path.write_text(f"{text}\n[room.range.visibility]\nenabled = {str(hides).lower()}\n")
    return path


def script(name: str, count: int, move: str, rtt_ms: int, seconds: int, more: str = "") -> str:
    link = f"link = {{ rtt_ms = {rtt_ms}, loss = 0.02 }}"
    group = f'[[bot]]\nname = "bots"\ncount = {count}\nmove = "{move}"\naim = "center"\n{link}\n{more}'
    return f'room = "{name}"\nduration_s = {seconds}\n{group}\n'


def play(binary: str, config: Path, text: str) -> Record:
    groups, _ = sim(binary, text, "--config", config)
    return groups["bots"]


def shares(binary: str, level_config: Path, folder: str) -> None:
    on, off = (room(level_config, folder, hides=hides) for hides in (True, False))
    runs = {f"wanderers at {ms} ms": (on, script("range", 10, "wander", ms, 120)) for ms in ROUND_TRIPS_MS}
    ctf = ROOT / "config/ctf.toml"
    runs |= {f"ctf at {ms} ms": (ctf, script("ctf", 10, "play", ms, 120)) for ms in ROUND_TRIPS_MS}
    hackers = script("range", 10, "wander", 100, 60, 'cheat = "wallhack"')
    runs |= {"wallhacks": (on, hackers), "wallhacks, with it off": (off, hackers)}
    with ThreadPoolExecutor(2) as pool:
        found = dict(zip(runs, pool.map(lambda run: play(binary, *run), runs.values()), strict=True))
    for name, bots in found.items():
        if name.startswith("wallhacks"):
            print(f"{name}: {bots['fired_at_hidden']} of {bots['fired']} shots were at hidden enemies")
            continue
        least = 0.75 if name == "wanderers at 100 ms" else 0.3
        check(f"{name}: withheld", bots["withheld_share"], least, 1)
        check(f"{name}: missing", bots["missing_share"], 0, 0.004 if name == "ctf at 250 ms" else 0.001)
        check(f"{name}: disagreed, of {bots['agreed']}", bots["disagreed"], 0, 0.001 * bots["agreed"])
    check("withheld with it off", found["wallhacks, with it off"]["withheld_share"], 0, 0)


def tick_us(binary: str, config: Path, players: int) -> float:
    """The room task's time for each player in each tick."""
    with serve(binary, "--config", config, log=subprocess.DEVNULL) as server:
        server.play(binary, script("range", players, "wander", 100, 20))
        if doubts := server.metric('mode_events_total{name="shown_in_doubt"'):
            print(f"{players} players: {doubts:.0f} were shown in doubt")
        return server.metric("tick_duration_seconds_sum") * 1e6 / server.metric("client_ticks_total")


def cost(binary: str, level_config: Path, folder: str) -> None:
    for players, slots in ((10, 16), (64, 64)):
        configs = [room(level_config, folder, hides=hides, players=slots) for hides in (True, False)]
        rounds = [[tick_us(binary, config, players) for config in configs] for _ in range(COST_ROUNDS)]
        on, off = (statistics.median(each) for each in zip(*rounds, strict=True))
        print(f"{players} players: {on:.1f} µs a player a tick, beside {off:.1f} with it off: {on - off:.1f} more")


def main() -> None:
    if len(sys.argv) != 4 or sys.argv[2] not in ("shares", "cost"):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        {"shares": shares, "cost": cost}[sys.argv[2]](sys.argv[1], Path(sys.argv[3]).resolve(), folder)


if __name__ == "__main__":
    main()
