#!/usr/bin/env python3
"""Checks that what was built on a release, or stored by one, still works. Usage: scripts/check_release.py TICKBACK"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from runs import Record, check, serve, sim

ROOT = Path(__file__).resolve().parent.parent
RELEASES = (ROOT / "scripts/releases").read_text().split()
EXAMPLES_CRATES = ["tickback", "serde", "quinn", "rustls", "sha2", "tokio"]
# The config that each bot script is written for, unless that is the default one.
CONFIG_OF_SCRIPT = {
    "acrobats.toml": "parkour.toml",
    "arsenal.toml": "arsenal.toml",
    "cheats.toml": "range.toml",
    "ctf.toml": "ctf.toml",
    "five-a-side.toml": "match.toml",
    "lag-switch.toml": "range.toml",
}

# Nobody dies or meets another, and a busy machine's stalls stay inside the rewind limits.
CONFIG = """
[room.arena]
health = 1000000
spawns = [[-3, 0, -9], [-3, 0, -12], [-3, 0, -15], [-3, 0, -18]]
max_rewind_ms = 1000
rewind_allowance_ms = 1000

[room.duel]
mode = "duel"
"""

# The shooters stand still, since a client does not predict movement of another revision.
SCRIPT = """
duration_s = 10
bot = [
    { name = "target", room = "arena", count = 2, move = "strafe" },
    { name = "center", room = "arena", aim = "center", fire_every_ms = 100, link.rtt_ms = 80 },
    { name = "edge", room = "arena", aim = "edge", fire_every_ms = 100, link = { rtt_ms = 80, loss = 0.02 } },
    { name = "fighter", room = "duel", count = 2, move = "fight", link.rtt_ms = 60 },
]
"""

# More players than spawns, so that they shoot from inside each other, on a link that has some shots clamped.
BRAWL = """
duration_s = 20
[[bot]]
count = 12
move = "wander"
aim = "edge"
fire_every_ms = 100
link = { rtt_ms = 120, jitter_ms = 30, loss = 0.1, burst = 8 }
"""
BRAWL_CONFIG = """
[room.arena]
spawns = [[0, 0, 0], [2, 0, 2]]
respawn_ms = 200
max_rewind_ms = 300
weapon = [{ pellets = 4, spread_degrees = 3, damage = 5 }]
"""


def replay(binary: str, file: Path) -> tuple[int, Record]:
    done = subprocess.run([binary, "replay", "--json", file], capture_output=True, timeout=300)
    return done.returncode, json.loads(done.stdout or "{}")


def play_across(label: str, server_binary: str, bots_binary: str, folder: Path) -> None:
    """Plays an arena and a duel over UDP, and leaves their recordings in `folder`."""
    folder.mkdir()
    (folder / "server.toml").write_text(CONFIG)
    with serve(server_binary, "--config", folder / "server.toml", "--record", folder) as server:
        groups = server.play(bots_binary, SCRIPT)
    for name in ["center", "edge"]:
        shots = groups[name]
        check(f"{label}: {name}, hits", shots["hit"], 25)
        check(f"{label}: {name}, share clamped", shots["clamped"] / shots["fired"], 0, 0.1)
        check(f"{label}: {name}, shots that did not agree", shots["fired"] - shots["agreed"], 0, shots["clamped"])
    check(f"{label}: duel, frames", groups["fighter"]["frames"], 600)
    check(f"{label}: duel, desyncs", groups["fighter"]["desyncs"], 0, 0)


def build_examples(tree: Path, folder: Path) -> None:
    """Compiles a release's examples against today's crate."""
    command = ["cargo", "build", "-q", "--locked", "--example", "door", "--message-format", "json"]
    built = map(json.loads, subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout.splitlines())
    files = [(it["target"]["name"], Path(name)) for it in built for name in it.get("filenames", [])]
    libraries = {crate: file for crate, file in files if file.suffix == ".rlib"}
    flags = ["--edition", "2024", "-L", f"dependency={libraries['serde'].parent}", "--out-dir", str(folder)]
    flags += [flag for crate in EXAMPLES_CRATES for flag in ["--extern", f"{crate}={libraries[crate]}"]]
    for example in sorted(tree.glob("examples/*.rs")):
        subprocess.run(["rustc", *flags, example], check=True)
        print(f"{example.name} compiles", flush=True)


def run_scripts(binary: str, tree: Path, examples: Path) -> None:
    """Loads a release's configs, and holds its bot scripts to their own expectations."""
    for config in [*sorted(tree.glob("config/*.toml")), tree / "tests/fixtures/server.toml"]:
        subprocess.run([binary, "check", config], check=True, stdout=subprocess.DEVNULL)
    for script in sorted(tree.glob("scripts/bots/*.toml")):
        config_name = CONFIG_OF_SCRIPT.get(script.name)
        flags = ["--config", f"{tree}/config/{config_name}"] if config_name else []
        sim(binary, script, *flags)
        print(f"{script.name} passes", flush=True)
    for name in ["door", "grapple", "siege", "tug"]:
        sim(str(examples / name), tree / f"examples/{name}-bots.toml", "--config", tree / f"examples/{name}.toml")
        print(f"{name}-bots.toml passes", flush=True)


def record(released: str, tree: Path, folder: Path) -> None:
    """Has a release record matches in which the rules of judging matter."""
    (folder / "brawl.toml").write_text(BRAWL_CONFIG)
    (folder / "bolts.toml").write_text(BRAWL_CONFIG.replace("damage = 5", "damage = 5, projectile.speed = 25"))
    for config in ["brawl.toml", "bolts.toml"]:
        sim(released, BRAWL, "--config", folder / config, "--record", folder)
    sim(released, tree / "scripts/bots/cheats.toml", "--config", tree / "config/range.toml", "--record", folder)


def check_release(binary: str, commit: str, work: Path) -> None:
    build = subprocess.run([ROOT / "scripts/build-release", commit], check=True, stdout=subprocess.PIPE, text=True)
    released, tree = f"{build.stdout.strip()}/tickback", Path(build.stdout.strip(), "tree")

    play_across("its bots on today's server", binary, released, work / "new")
    play_across("today's bots on its server", released, binary, work / "old")
    build_examples(tree, work)
    run_scripts(binary, tree, work)

    (tree / "target").unlink(missing_ok=True)
    (tree / "target").symlink_to(ROOT / "target")
    subprocess.run([tree / "scripts/check-python-client", binary], check=True)

    record(released, tree, work / "old")
    old = sorted((work / "old").glob("*.mcap"))
    check("its recordings", len(old), 5)
    for file in old:
        (_, then), (code, now) = replay(released, file), replay(binary, file)
        check(f"{now['room']}, exit code of today's replay", code, 0, 0)
        check(f"{now['room']}, agreed", now["agreed"], max(then["agreed"], 1), then["agreed"])
    for file in sorted((work / "new").glob("*.mcap")):
        differences = replay(released, file)[1].get("differences", {"count": 0})["count"]
        check("differences that it finds in a recording of today's", differences, 0, 0)


def main() -> None:
    for commit in RELEASES:
        print(f"-- Release {commit}", flush=True)
        with tempfile.TemporaryDirectory() as work:
            check_release(str(Path(sys.argv[1]).resolve()), commit, Path(work))


if __name__ == "__main__":
    main()
