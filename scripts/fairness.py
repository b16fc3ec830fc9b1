"""Matches that measure what cheats gain and what honest players lose. Each can be played in `sim` or over UDP."""

import itertools
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from runs import Record, read_lines, serve, sim

CONFIG = """
[room.range]
health = 1000000

# Every input may fire, so that neighbouring shots show how far a view can be moved.
[room.probe]
health = 1000000
weapon = [{ cooldown_ms = 0 }]

# The pillar at (5, 5) hides the second spawn from the first, and half a metre east of it is in the open.
[room.corner]
health = 1000000
spawns = [[5, 0, 12], [5.85, 0, 2]]

[room.fight]
time_limit_s = 10
intermission_s = 1
respawn_ms = 500
"""

BACKTRACKERS = ["backtrack", "stale_view", "sawtooth", "fake_loss"]
# A link that misses snapshots in a player's first two seconds frees its views for that long.
SETTLING_TICKS = 180


@dataclass(frozen=True)
class Venue:
    binary: str
    over_udp: bool = False

    def play(self, room: str, seconds: int, bots: dict[str, str]) -> tuple[dict[str, Record], list[Record]]:
        """Each group's report by name, and the shot log. `bots` gives each group's keys."""
        script = f"duration_s = {seconds}\nroom = '{room}'\n"
        script += "".join(f"[[bot]]\nname = '{name}'\n{keys}\n" for name, keys in bots.items())
        with tempfile.TemporaryDirectory() as folder:
            config, log = Path(folder, "config.toml"), Path(folder, "shots.jsonl")
            config.write_text(CONFIG)
            if not self.over_udp:
                return sim(self.binary, script, "--config", config)
            with serve(self.binary, "--config", config, "--shot-log", log) as server:
                groups = server.play(self.binary, script)
            return groups, read_lines(log)


def rewind(shot: Record) -> float:
    return float(shot["tick"] - shot["used_view"])


def choice(shots: list[Record]) -> float:
    """The widest gap between the rewinds of two shots that were made, and judged, one tick apart."""
    pairs = itertools.pairwise(shot for shot in shots if shot["tick"] > shots[0]["tick"] + SETTLING_TICKS)
    return max(abs(rewind(b) - rewind(a)) for a, b in pairs if b["shot"] - a["shot"] == b["tick"] - a["tick"] == 1)


def cheats(venue: Venue, room: str, seconds: int, bots: dict[str, str]) -> dict[str, tuple[Record, list[Record]]]:
    """For each bot on a 30 ms path, its report and the shots that its weapon fired."""
    common = "link.rtt_ms = 30\nmove = 'zigzag'\naim = 'center'\n"
    paced = {name: keys if "fire_every_ms" in keys else f"fire_every_ms = 0\n{keys}" for name, keys in bots.items()}
    groups, log = venue.play(room, seconds, {name: common + keys for name, keys in paced.items()})
    fired = [shot for shot in log if shot["outcome"] != "void"]
    return {name: (groups[name], [shot for shot in fired if shot["account"] == name]) for name in bots}


def five_shots(shots: list[Record]) -> int:
    """The fewest ticks from one shot to the fourth after it."""
    return int(min(last["tick"] - first["tick"] for first, last in zip(shots, shots[4:], strict=False)))


def peek(venue: Venue, seconds: int, cheat: str) -> tuple[Record, int]:
    """The victim's report, and how many hits it took."""
    peeker = f"join_s = 0.2\nlink.rtt_ms = 30\nmove = 'peek'\naim = 'center'\nfire_every_ms = 0\ncheat = '{cheat}'"
    groups, _ = venue.play("corner", seconds, {"victim": "aim = 'watch'", "peeker": peeker})
    return groups["victim"], groups["peeker"]["hit"]


def stutter(venue: Venue, seconds: int, link: str) -> Record:
    """The report of one who watches a strafing player on `link`."""
    bots = {"watcher": "aim = 'watch'", "strafer": f"move = 'strafe'\nlink = {{ {link} }}"}
    return venue.play("range", seconds, bots)[0]["watcher"]


def brawl(venue: Venue, room: str, seconds: int, link: str) -> tuple[Record, float]:
    """The report of eight bots who aim at each other's edges, and their mean rewind."""
    keys = f"count = 8\nmove = 'wander'\naim = 'edge'\nfire_every_ms = 100\nlink = {{ {link} }}"
    groups, log = venue.play(room, seconds, {"bot": keys})
    return groups["bot"], statistics.mean(map(rewind, log))
