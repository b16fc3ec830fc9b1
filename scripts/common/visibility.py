"""Matches that measure visibility: how many hidden enemies the server withholds, and how many visible ones it misses.

scripts/visibility prints the figures, and tests/system/test_visibility.py bounds them. A level config is a config whose
last table is the room `range`.
"""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from common import ROOT
from common.program import Record, Tickback, write_file

ROUND_TRIPS_MS = (30, 100, 250)


@contextmanager
def config_with_visibility(level_config: Path, *, enabled: bool, max_players: int = 16) -> Iterator[Path]:
    """Makes a temporary copy of `level_config` that has visibility on or off."""
    text = level_config.read_text()
    text = re.sub(r'map = "(.*)"', lambda found: f'map = "{level_config.parent / found[1]}"', text)
    text = re.sub(r"max_players = \d+", f"max_players = {max_players}", text)
    text += f"\n[room.range.visibility]\nenabled = {str(enabled).lower()}\n"
    with tempfile.TemporaryDirectory() as folder:
        yield write_file(Path(folder, "config.toml"), text)


def bot_script(*, room: str, move: str, rtt_ms: int, seconds: int, count: int = 10, cheat: str = "none") -> str:
    """Returns a script with one group, named `bots`, on a link with 2% loss."""
    return f"""
        room = "{room}"
        duration_s = {seconds}
        [[bot]]
        name = "bots"
        count = {count}
        move = "{move}"
        aim = "center"
        cheat = "{cheat}"
        link = {{ rtt_ms = {rtt_ms}, loss = 0.02 }}
    """


def play_wanderers(tickback: Tickback, level_config: Path, rtt_ms: int) -> Record:
    """Returns the report of ten bots that wander a level for two minutes."""
    script = bot_script(room="range", move="wander", rtt_ms=rtt_ms, seconds=120)
    with config_with_visibility(level_config, enabled=True) as config:
        return tickback.sim(script, "--config", config).groups["bots"]


def play_ctf(tickback: Tickback, rtt_ms: int) -> Record:
    """Returns the report of ten bots that play the shipped capture the flag for two minutes."""
    script = bot_script(room="ctf", move="play", rtt_ms=rtt_ms, seconds=120)
    return tickback.sim(script, "--config", ROOT / "config/ctf.toml").groups["bots"]


def play_wallhacks(tickback: Tickback, level_config: Path, *, visibility: bool) -> Record:
    """Returns the report of ten bots that wander a level for a minute, and aim through walls."""
    script = bot_script(room="range", move="wander", rtt_ms=100, seconds=60, cheat="wallhack")
    with config_with_visibility(level_config, enabled=visibility) as config:
        return tickback.sim(script, "--config", config).groups["bots"]
