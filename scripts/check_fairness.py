#!/usr/bin/env python3
"""Checks the claims of fairness against a real server, over UDP on loopback.

Usage: scripts/check_fairness.py TICKBACK [--all]

By default it checks what must hold however busy the machine is. `--all` adds the figures that a stall would spoil,
takes eight minutes, and wants a release build and an idle machine.
"""

import os
import sys

from fairness import BACKTRACKERS, Venue, brawl, cheats, choice, five_shots, peek, stutter
from runs import check


def check_invariants(venue: Venue) -> None:
    victim, hits = peek(venue, 7, "peek")
    check("withheld peek, hits", hits, 1)
    check("withheld peek, hits from a player who was not in sight", victim["unseen_hits"], 0, 0)
    _, shots = cheats(venue, "range", 6, {"target": "", "burst": "cheat = 'burst'"})["burst"]
    check("burst, ticks for five rifle shots", five_shots(shots), 12)
    watcher = stutter(venue, 8, "rtt_ms = 60, loss = 0.2, burst = 10")
    check("loss in runs, longest move in steps", watcher["longest_move_steps"], 1, 2)


def check_figures(venue: Venue) -> None:
    honest, withheld = (peek(venue, 17, cheat)[0]["seen_ticks"] for cheat in ["none", "peek"])
    check(f"withheld peek, share of an honest one's {honest} ticks in sight", withheld / honest, 0.5)
    for name, (_, shots) in cheats(venue, "probe", 30, {name: f"cheat = '{name}'" for name in BACKTRACKERS}).items():
        check(f"{name}, choice in ticks", choice(shots), 0, 3)
    for rtt_ms in [45, 125]:
        watcher = stutter(venue, 60, f"rtt_ms = {rtt_ms}, jitter_ms = 20, loss = 0.02")
        check(f"strafing at {rtt_ms} ms, jumps in a minute", watcher["jumps"], 0, 10)
    check("clean 30 ms path, mean rewind in ticks", brawl(venue, "range", 30, "rtt_ms = 30")[1], 0, 5.6)
    bursty, _ = brawl(venue, "range", 150, "rtt_ms = 60, loss = 0.05, burst = 6")
    check("5% loss in runs of 6, agreed", bursty["agreed"] / bursty["fired"], 0.985)
    fight, _ = brawl(venue, "fight", 60, "rtt_ms = 100, jitter_ms = 20, loss = 0.05")
    check(f"a fight with {fight['deaths']} deaths, disagreed of {fight['fired']}", fight["disagreed"], 0, 0)


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["--all"]):
        sys.exit(__doc__)
    os.environ["TICKBACK_LOG"] = "error"
    venue = Venue(sys.argv[1], over_udp=True)
    check_invariants(venue)
    if sys.argv[2:]:
        check_figures(venue)


if __name__ == "__main__":
    main()
