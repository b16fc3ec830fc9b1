#!/usr/bin/env python3
"""Plays the reference scenarios and checks their figures. Usage: scripts/check_scenarios.py TICKBACK SCENARIOS"""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

from runs import Record, check, serve, sim

SHOOTERS = ["center", "edge", "void"]
SEEDS = ["1", "2", "3", "4", "5"]


def total(runs: list[dict[str, Record]], field: str, groups: list[str] = SHOOTERS) -> int:
    return sum(run[group][field] for run in runs for group in groups)


def check_aims(label: str, runs: list[dict[str, Record]], agreement: float) -> None:
    check(f"{label}, agreed of {total(runs, 'fired')}", total(runs, "agreed") / total(runs, "fired"), agreement)
    for aim, low, high in [("center", 0.98, 1.0), ("edge", 0.4, 0.6), ("void", 0.0, 1 - agreement)]:
        check(f"{label}, {aim} hit", total(runs, "hit", [aim]) / total(runs, "fired", [aim]), low, high)


def two_processes(binary: str, folder: Path) -> dict[str, Record]:
    with serve(binary, "--config", folder / "range.toml") as server:
        return server.play(binary, folder / "moving-target.toml")


def check_replays(binary: str, folder: Path) -> None:
    for script, flags in [("crowd.toml", ["--config", str(folder / "range.toml")]), ("duel.toml", [])]:
        with tempfile.TemporaryDirectory() as recordings:
            sim(binary, folder / script, "--record", recordings, *flags)
            files = list(Path(recordings).iterdir())
            clean = [subprocess.run([binary, "replay", file], stdout=subprocess.DEVNULL).returncode for file in files]
            check(f"{script}, share of {len(files)} recordings that replay clean", clean.count(0) / len(files), 1)


def main() -> None:
    binary, folder = sys.argv[1], Path(sys.argv[2])

    def seeds(config: str, *flags: str) -> list[dict[str, Record]]:
        script = folder / "moving-target.toml"
        return [sim(binary, script, "--config", folder / config, "--seed", seed, *flags)[0] for seed in SEEDS]

    lossy = seeds("range.toml")
    check_aims("5% loss", lossy, 0.999)
    check("unanswered, voided or clamped", sum(total(lossy, it) for it in ["unanswered", "voided", "clamped"]), 0, 0)
    check_aims("no loss", seeds("range.toml", "--loss", "0"), 1.0)
    off = seeds("range.toml", "--room", "uncompensated")
    check("uncompensated, center hit", total(off, "hit", ["center"]) / total(off, "fired", ["center"]), 0, 0.5)
    real = seeds("zdm2.toml")
    check(f"zdm2, agreed of {total(real, 'fired')}", total(real, "agreed") / total(real, "fired"), 0.999)
    check("zdm2, seen_hit", total(real, "seen_hit"), 500)

    _, log = sim(binary, folder / "past-the-window.toml", "--config", folder / "range.toml")
    exact = sum(shot["clamp"] == "window" and shot["tick"] - shot["used_view"] == 30 for shot in log)
    check(f"past the window, clamped to 30 ticks of {len(log)}", exact / len(log), 1)

    crowd = (binary, folder / "crowd.toml", "--config", folder / "range.toml")
    poor = sim(*crowd, "--rtt-ms", "150", "--loss", "0.05")[0]["player"]
    check("crowd, snapshot share", poor["snapshot_share"], 0.9)
    check("crowd, snapshot age p99", poor["snapshot_age_ms"]["p99"], 0, 27)
    check("crowd, median snapshot bytes", sim(*crowd)[0]["player"]["snapshot_bytes"]["p50"], 0, 800)

    duel, _ = sim(binary, folder / "duel.toml")
    check("duel, desyncs", total([duel], "desyncs", list(duel)), 0, 0)
    check("duel, fewest frames", min(group["frames"] for group in duel.values()), 10_001)
    for name, field in itertools.product(["near", "far"], ["replaced_inputs", "stalls"]):
        check(f"duel, {name} {field} per frame", duel[name][field] / duel[name]["frames"], 0, 0.01)

    check_replays(binary, folder)
    check_aims("two processes", [two_processes(binary, folder)], 0.99)


if __name__ == "__main__":
    main()
