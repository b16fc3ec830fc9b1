#!/usr/bin/env python3
"""Plays the shipped capture the flag with ten seeds, and replays each recording.

Usage: check_ctf.py TICKBACK
"""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from runs import Record, check, read_lines, report

ROOT = Path(__file__).resolve().parent.parent
SEEDS = range(1, 11)


@dataclass(frozen=True)
class Match:
    groups: list[Record]
    result: Record
    replay: Record


def play(binary: str, seed: int) -> Match:
    with tempfile.TemporaryDirectory() as folder:
        files = ["--config", str(ROOT / "config/ctf.toml"), "--results", f"{folder}/results", "--record", folder]
        groups = report([binary, "sim", ROOT / "scripts/bots/ctf.toml", "--seed", str(seed), *files])
        (result,) = read_lines(Path(folder, "results"))
        command = [binary, "replay", "--json", f"{folder}/{result['recording']}"]
        replay = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=900).stdout)
    seconds = result["game"]["captures"][-1]["time_s"]
    print(f"seed {seed}: {result['team_scores']} after {seconds} s", flush=True)
    return Match(list(groups.values()), result, replay)


def main() -> None:
    with ThreadPoolExecutor(2) as pool:
        matches = list(pool.map(lambda seed: play(sys.argv[1], seed), SEEDS))
    groups = [group for match in matches for group in match.groups]
    for team in (0, 1):
        check(f"matches won by team {team}", sum(match.result["winner"] == team for match in matches), 1)
    check("matches won by three captures", sum(max(match.result["team_scores"]) == 3 for match in matches), len(SEEDS))
    check("captures", sum(group["captures"] for group in groups), 3 * len(SEEDS))
    agreed, disagreed = (sum(group[field] for group in groups) for field in ("agreed", "disagreed"))
    check("rays and swings that agreed", agreed, 10_000)
    check("those that disagreed", disagreed, 0, 0.001 * agreed)
    check("longest stay within 2 m, in seconds", max(group["longest_stuck_s"] for group in groups), 0, 9.9)
    check("verdicts replayed", sum(match.replay["agreed"] for match in matches), agreed)
    for kind in ("differences", "unchecked"):
        check(kind, sum(match.replay[kind]["count"] for match in matches), 0, 0)


if __name__ == "__main__":
    main()
