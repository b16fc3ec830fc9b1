#!/usr/bin/env python3
"""Measures hit registration and writes docs/accuracy.md. Usage: scripts/accuracy.py [TICKBACK]"""

import itertools
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from fairness import BACKTRACKERS, Venue, brawl, cheats, choice, five_shots, peek, rewind, stutter
from runs import sim

ROOT = Path(__file__).resolve().parent.parent
CONFIG = ROOT / "config" / "range.toml"
LEAST_SHOTS = 2000

PAGE = """\
# Accuracy

`scripts/accuracy.py` writes this page. It runs the real server and client over real QUIC in virtual time with a fixed
seed, so the figures do not depend on the machine.

## Agreement

A shot **agrees** if the server's ray first meets the same thing as the shooter's crosshair did: that player and part,
or no player. In each row eight bots wander the built-in level at 6 m/s and fire at each other for 30 s. Half aim at the
middle of their target, and half 2 cm inside or outside its edge. Loss is random, and applies each way, beneath QUIC.

The script fails below 100% without loss or 99.9% with it, leaving out views older than the 500 ms window.

- **Clamped** shots were not judged by the view that they claimed. A shot that is clamped can still agree.
- **Without rewind** is the agreement of the same bots in a room with `max_rewind_ms = 0`.
- **Behind cover** is the share of hits whose victim was wholly hidden from the shooter by the time they landed. It is
  what favouring the shooter costs the target, and `cover_limit_ms` bounds it.

| Round trip | Jitter | Loss | Shots | Agreed | Clamped | Without rewind | Behind cover | Longest rewind |
|--:|--:|--:|--:|--:|--:|--:|--:|--:|
{grid}

## Loss in runs, and a real fight

Eight bots aim 2 cm inside or outside each other's edges for two minutes. Loss that comes in runs costs more than random
loss, since a shot that is held up for longer than `rewind_allowance_ms` is clamped.
In the fight players die, and a new match puts them back at their spawns every 11 s.
**Agreed** leaves out the shots that a game rule made void, such as those at someone who had just died.

| Room | Path | Shots | Void | Agreed | Disagreed | Mean rewind |
|---|---|--:|--:|--:|--:|--:|
{brawls}

## Smoothness

One bot strafes for a minute, and another watches its snapshots. A **jump** is a tick in which the strafer moves more
than one step, as it does while it [catches up](arena.md#late-inputs).

| Strafer's path | Jumps | Longest move |
|---|--:|--:|
{stutters}

## Cheats

Each bot plays for a minute on a clean 30 ms path, and [the arena](arena.md#cheats) explains what it tries. Figures are
in ticks. **Gain** is its mean rewind less the honest bot's, and **spread** the standard deviation of its rewinds.
**Choice** is the widest gap between the rewinds of two shots one tick apart, in a second match with a weapon that has
no cooldown. For `hold_back` it is how much older than an honest bot's a picture is when its shot comes. Used sparingly,
that cheat passes for a game's hitch, and so has the widest choice.

| Bot | Mean rewind | Gain | Longest | Spread | Choice | Clamped | Shots that the weapon fired | Walked |
|---|--:|--:|--:|--:|--:|--:|--:|--:|
{cheats}

The `speed` bot ends 40 ticks ahead, and those inputs are played after the others have stopped.
The `burst` bot's five rifle shots took at least {burst} ticks, and an honest bot's {volley}.

A bot steps out from behind a pillar, fires three shots and steps back, eight times. The figures come from its victim's
snapshots.

| Peek | Hits | Hits from a player who was not in sight | Ticks in sight |
|---|--:|--:|--:|
{peeks}

`scripts/check_fairness.py target/release/tickback --all` checks these cheats and links against a real server, over UDP.
"""


def share(part: float, whole: float) -> str:
    return f"{100 * part / whole:.2f}%" if whole else "-"


def cell(binary: str, rtt_ms: int, jitter_ms: int, loss: float) -> tuple[str, bool]:
    """One row of the grid, and whether enough shots agreed."""
    script = "duration_s = 30\n"
    for room, aim in itertools.product(["range", "uncompensated"], ["center", "edge"]):
        script += f"[[bot]]\nname = '{room}-{aim}'\nroom = '{room}'\ncount = 4\naim = '{aim}'\nmove = 'wander'\n"
        script += f"fire_every_ms = 100\nlink = {{ rtt_ms = {rtt_ms}, jitter_ms = {jitter_ms}, loss = {loss} }}\n"
    groups, log = sim(binary, script, "--config", CONFIG)

    def total(room: str, field: str) -> int:
        return int(groups[f"{room}-center"][field] + groups[f"{room}-edge"][field])

    fired, agreed = total("range", "fired"), total("range", "agreed")
    if fired < LEAST_SHOTS:
        sys.exit(f"only {fired} shots at {rtt_ms} ms")
    shots = [shot for shot in log if shot["room"].startswith("range/")]
    hits = [shot for shot in shots if shot["outcome"] == "hit"]
    past_window = sum("window" in shot["bounds_broken"] for shot in shots)
    met = fired - agreed - past_window <= (0.001 * fired if loss else 0)
    columns = [
        f"{rtt_ms} ms | {jitter_ms} ms | {loss:.0%} | {fired}",
        share(agreed, fired) + ("" if met else " (too low)"),
        str(total("range", "clamped")) + (f" ({past_window} past the window)" if past_window else ""),
        share(total("uncompensated", "agreed"), total("uncompensated", "fired")),
        share(sum(shot["behind_cover"] for shot in hits), len(hits)),
        f"{max(map(rewind, shots)) / 60 * 1000:.0f} ms",
    ]
    return f"| {' | '.join(columns)} |", met


def describe(rtt_ms: int, jitter_ms: int, loss: float, burst: int) -> tuple[str, str]:
    """A path in words, and as a script's link."""
    words = [f"{rtt_ms} ms", f"{jitter_ms} ms jitter" * bool(jitter_ms), f"{loss:.0%} loss" * bool(loss)]
    link = f"rtt_ms = {rtt_ms}, jitter_ms = {jitter_ms}, loss = {loss}, burst = {burst}"
    return ", ".join(filter(None, words)) + f" in runs of {burst}" * bool(burst), link


def brawl_rows(venue: Venue) -> Iterator[str]:
    ranges = [(30, 0, 0.0, 0), (60, 0, 0.05, 0), (60, 0, 0.05, 6), (60, 0, 0.05, 12)]
    fights = [(30, 0, 0.0, 0), (100, 20, 0.02, 0), (150, 20, 0.05, 0), (200, 30, 0.1, 0)]
    for room, path in [*(("range", path) for path in ranges), *(("fight", path) for path in fights)]:
        words, link = describe(*path)
        bots, mean = brawl(venue, room, 120, link)
        agreed = share(bots["agreed"], bots["fired"] - bots["voided"])
        name = f"fight, {bots['deaths']} deaths" if room == "fight" else room
        figures = f"{bots['fired']} | {bots['voided']} | {agreed} | {bots['disagreed']} | {mean / 60 * 1000:.0f} ms"
        yield f"| {name} | {words} | {figures} |"


def stutter_rows(venue: Venue) -> Iterator[str]:
    for path in [(45, 20, 0.02, 0), (85, 20, 0.02, 0), (125, 20, 0.02, 0), (85, 30, 0.1, 0), (85, 20, 0.03, 10)]:
        words, link = describe(*path)
        watcher = stutter(venue, 60, link)
        yield f"| {words} | {watcher['jumps']} | {watcher['longest_move_steps']:g} steps |".replace(
            " 1 steps", " 1 step"
        )


def cheat_figures(venue: Venue) -> dict[str, str | int]:
    names = [*BACKTRACKERS, "stretch", "future", "stall", "delay_acks", "speed", "rapid_fire", "burst"]
    held = "link.hold_ms = 100"
    bots = {"honest": "", **{name: f"cheat = '{name}'" for name in names}}
    bots |= {"held 100 ms": held, "held and delay_acks": f"{held}\ncheat = 'delay_acks'"}
    sparing = "cheat = 'hold_back'\nfire_every_ms = 4000"
    bots |= {"hold_back": "cheat = 'hold_back'", "hold_back, every 4 s": sparing}
    played, probed = (cheats(venue, room, 60, bots) for room in ["range", "probe"])
    honest = statistics.mean(map(rewind, played["honest"][1]))
    rows = []
    for name, (group, shots) in played.items():
        rewinds = [rewind(shot) for shot in shots]
        mean, spread = statistics.mean(rewinds), statistics.pstdev(rewinds)
        widest = min(rewinds[len(rewinds) // 2 :]) - honest if "hold_back" in name else choice(probed[name][1])
        rows.append(
            f"| {name} | {mean:.1f} | {mean - honest:+.1f} | {max(rewinds):.1f} | {spread:.1f} "
            f"| {widest:.1f} | {share(group['clamped'], group['fired'])} | {len(shots)} "
            f"| {group['walked_m']} m |"
        )
    return {
        "cheats": "\n".join(rows),
        "burst": five_shots(played["burst"][1]),
        "volley": five_shots(played["honest"][1]),
    }


def peek_rows(venue: Venue) -> Iterator[str]:
    for name, cheat in [("honest", "none"), ("withheld", "peek")]:
        victim, hits = peek(venue, 17, cheat)
        yield f"| {name} | {hits} | {victim['unseen_hits']} | {victim['seen_ticks']} |"


def main() -> None:
    if len(sys.argv) == 1:
        subprocess.run(["cargo", "build", "--release"], cwd=ROOT, check=True)
    binary = sys.argv[1] if len(sys.argv) > 1 else str(ROOT / "target" / "release" / "tickback")
    links = itertools.product([0, 50, 100, 200, 300], [0, 30], [0, 0.02, 0.05, 0.1])
    rows = [cell(binary, *link) for link in links]
    missed = sum(not met for _, met in rows)
    summary = f"Agreement is too low in {missed} of {len(rows)} rows."
    venue = Venue(binary)
    tables: dict[str, Iterator[str]] = {"grid": (row for row, _ in rows), "brawls": brawl_rows(venue)}
    tables |= {"stutters": stutter_rows(venue), "peeks": peek_rows(venue)}
    page = PAGE.format(**{name: "\n".join(it) for name, it in tables.items()}, **cheat_figures(venue))
    (ROOT / "docs" / "accuracy.md").write_text(page)
    print(summary)
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
