"""Matches that measure what cheats gain and what honest players lose.

scripts/accuracy plays them in virtual time, and tests/system/test_fairness.py plays them over UDP.
"""

import itertools
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common.program import Match, Record, Tickback, read_json_lines, write_file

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

# The cheats that claim an older view than the shooter had.
BACKTRACKING_CHEATS = ["backtrack", "stale_view", "sawtooth", "fake_loss"]
# If a link misses snapshots in a player's first two seconds, the server accepts older views for that long.
# Measurements of a cheat's freedom leave out these first ticks.
SETTLING_TICKS = 180


@dataclass(frozen=True)
class Shooter:
    """One bot's report, and the shots that its weapon fired."""

    report: Record
    shots: list[Record]


@dataclass(frozen=True)
class Matches:
    """Plays the matches in the rooms of CONFIG: in virtual time, or else against a real server on loopback."""

    tickback: Tickback
    over_udp: bool = False

    def play(self, room: str, seconds: int, bots: dict[str, str]) -> Match:
        """Plays one match. `bots` maps the name of each group to the rest of its `[[bot]]` table."""
        script = f"duration_s = {seconds}\nroom = '{room}'\n"
        script += "".join(f"[[bot]]\nname = '{name}'\n{keys}\n" for name, keys in bots.items())
        with tempfile.TemporaryDirectory() as folder:
            config = write_file(Path(folder, "config.toml"), CONFIG)
            if not self.over_udp:
                return self.tickback.sim(script, "--config", config)
            shot_log = Path(folder, "shots.jsonl")
            with self.tickback.serve("--config", config, "--shot-log", shot_log) as server:
                groups = server.play(script)
            return Match(groups, read_json_lines(shot_log))

    def shootout(self, room: str, seconds: int, bots: dict[str, str]) -> dict[str, Shooter]:
        """Has each of `bots` zigzag and fire on a 30 ms path, as fast as it can unless its keys give a rate."""
        tables = {}
        for name, keys in bots.items():
            rate = "" if "fire_every_ms" in keys else "fire_every_ms = 0\n"
            tables[name] = f"link.rtt_ms = 30\nmove = 'zigzag'\naim = 'center'\n{rate}{keys}"
        match = self.play(room, seconds, tables)
        fired = [shot for shot in match.shots if shot["outcome"] != "void"]
        return {name: Shooter(match.groups[name], [shot for shot in fired if shot["account"] == name]) for name in bots}

    def peek(self, seconds: int, cheat: str) -> tuple[Record, int]:
        """Has a bot with `cheat` peek from behind a pillar. Returns its victim's report, and the number of hits."""
        peeker = f"join_s = 0.2\nlink.rtt_ms = 30\nmove = 'peek'\naim = 'center'\nfire_every_ms = 0\ncheat = '{cheat}'"
        groups = self.play("corner", seconds, {"victim": "aim = 'watch'", "peeker": peeker}).groups
        return groups["victim"], groups["peeker"]["hit"]

    def watch_strafer(self, seconds: int, link: str) -> Record:
        """Returns the report of a bot that watches another strafe. `link` has the keys of the strafer's link."""
        bots = {"watcher": "aim = 'watch'", "strafer": f"move = 'strafe'\nlink = {{ {link} }}"}
        return self.play("range", seconds, bots).groups["watcher"]

    def brawl(self, room: str, seconds: int, link: str) -> tuple[Record, float]:
        """Has eight bots aim at each other's edges. Returns their report, and their mean rewind in ticks."""
        keys = f"count = 8\nmove = 'wander'\naim = 'edge'\nfire_every_ms = 100\nlink = {{ {link} }}"
        match = self.play(room, seconds, {"bot": keys})
        return match.groups["bot"], statistics.mean(map(rewind_ticks, match.shots))


def rewind_ticks(shot: Record) -> float:
    """Returns how far the server rewound to judge a shot of its log."""
    return float(shot["tick"] - shot["used_view"])


def widest_rewind_gap(shots: list[Record]) -> float:
    """Returns the widest gap, in ticks, between the rewinds of two shots that were fired and judged one tick apart.

    The gap shows how freely a cheat can choose the view by which a shot is judged.
    """
    settled = [shot for shot in shots if shot["tick"] > shots[0]["tick"] + SETTLING_TICKS]
    return max(
        abs(rewind_ticks(second) - rewind_ticks(first))
        for first, second in itertools.pairwise(settled)
        if second["shot"] - first["shot"] == 1 and second["tick"] - first["tick"] == 1
    )


def fewest_ticks_for_five_shots(shots: list[Record]) -> int:
    """Returns the fewest ticks from any shot to the fourth shot after it."""
    return int(min(last["tick"] - first["tick"] for first, last in zip(shots, shots[4:], strict=False)))
