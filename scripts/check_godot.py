"""Checks the zips that users get, with real Godot and the real server. scripts/check-godot runs it."""

import functools
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from godot_export import EXPECTED_IN_PACK, SECRET, add_files_to_export
from godot_projects import ROOT, Project, figures
from runs import Server, check, serve

SCREENS = ROOT / "target/godot-screens"
MAIN, DEDICATED, GAME = re.findall(r"```gdscript\n(.*?)```", (ROOT / "docs/godot.md").read_text(), re.DOTALL)
RANGE = """
[room.arena]
health = 1000000
fill_with_bots = 4
hitbox.standing = [{ name = "body", a = [0, 0.3, 0], b = [0, 1.5, 0], radius = 0.3 }]
weapon = [{ name = "rifle", damage = 1, cooldown_ms = 80 }]
"""
DUEL = '[room.fighter]\nmode = "relay"\ngame = { health = 100, rounds_to_win = 99, round_s = 60 }\n'


class Checks:
    def __init__(self, tickback: str, work: Path) -> None:
        self.tickback, self.work = tickback, work
        self.zips = self.package("stock")
        self.project = functools.cache(lambda name: Project.unpack(self.zips / f"tickback-{name}.zip", work / name))

    def package(self, name: str, *flags: str | Path) -> Path:
        command = [ROOT / "scripts/package-godot", "--profile", "dev", "--out", self.work / name, *flags]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return self.work / name

    @contextmanager
    def server(self, config: str) -> Iterator[Server]:
        (self.work / "server.toml").write_text(config)
        with serve(self.tickback, "--config", self.work / "server.toml", log=subprocess.DEVNULL) as server:
            yield server

    def contents(self) -> None:
        """The zip has its notices, and every script is typed."""
        with zipfile.ZipFile(self.zips / "tickback-godot.zip") as files:
            notices = files.read("addons/tickback/THIRD-PARTY.txt").decode()
            check("licence files of our own", sum("/LICENSE-" in name for name in files.namelist()), 2)
        named = re.findall(r"^(?:godot-core \S+ MPL-2.0|ring \S+ |quinn \S+ )", notices, re.MULTILINE)
        check("notices for godot, ring and quinn", len(named), 3, 3)
        for name in ("godot", "ctf", "fighter"):
            check(f"typed scripts in {name}", int(self.project(name).check("scripts")["scripts"]), 50)
        untyped = self.project("godot").folder / "untyped.gd"
        untyped.write_text("extends Node\nvar untyped = 1\n")
        output = self.project("godot").run("--headless", "-s", "checks/scripts.gd", expected="untyped")
        check("errors for a planted untyped variable", output.count("has no static type"), 1)
        untyped.unlink()

    def page(self) -> None:
        """The page's own code plays."""
        project = self.project("godot")
        (project.folder / "main.gd").write_text(MAIN)
        (project.folder / "game.gd").write_text(GAME)
        project.check("page")
        project.check("page_screen", SCREENS, screen="640x360")

    def shots(self) -> None:
        """Shots agree with what the nodes and the camera showed, and with no rewinding they do not."""
        project = self.project("godot")
        for what, extra, shots, low, high in [
            ("", "", 200, 0.99, 1),
            (" with no rewind", "max_rewind_ms = 0", 60, 0, 0.85),
        ]:
            with self.server(RANGE + extra) as server:
                joining = DEDICATED.replace("127.0.0.1:7777", server.listen).replace("FINGERPRINT", server.fingerprint)
                (project.folder / "main.gd").write_text(MAIN.replace("\tclient.join_hosted(server)\n", joining))
                found = project.check("shots", str(shots))
            print(found)
            check(f"share of {shots} shots that agree{what}", int(found["agreed"]) / shots, low, high)

    def levels(self) -> None:
        """A baked level is where Godot's physics has it, and its markers work."""
        project = self.project("godot")
        found = project.check("rays")
        print(found)
        check("share of 1,000 rays that agree to 2 cm", int(found["agreed"]) / 1000, 0.99)
        project.check("markers")
        bake = ["--headless", "-s", "addons/tickback/bake.gd", "--"]
        project.run(*bake, "absent.tscn", status=2)
        project.run(*bake, "nothing.tscn", status=1)
        check("warnings of a spawn over nothing", project.run(*bake, "astray.tscn").count("warning: "), 1)
        sample = self.project("ctf")
        sample.run(*bake, "level/foundry.tscn")
        folders = (sample.folder, ROOT / "examples/godot/ctf")
        fresh, kept = (json.loads(self.cli("check", "--json", it / "ctf.toml")) for it in folders)
        check(
            "the sample's level is freshly baked",
            json.dumps(fresh).replace(str(folders[0]), str(folders[1])) == json.dumps(kept),
            1,
        )

    def editor(self) -> None:
        """The editor's button bakes, and its help has the nodes."""
        sample = self.project("ctf")
        level = sample.folder / "level/foundry.level"
        baked = level.read_bytes()
        level.unlink()
        (sample.folder / "addons/presser").mkdir()
        config = '[plugin]\nname="presser"\ndescription=""\nauthor=""\nversion="1"\nscript="../../checks/editor.gd"\n'
        (sample.folder / "addons/presser/plugin.cfg").write_text(config)
        settings = sample.folder / "project.godot"
        before = settings.read_text()
        settings.write_text(before.replace('plugin.cfg")', 'plugin.cfg", "res://addons/presser/plugin.cfg")'))
        figures(sample.run("--editor", "level/foundry.tscn", "--", SCREENS, screen="1280x720"))
        settings.write_text(before)
        check("the button bakes the same file", level.read_bytes() == baked, 1)

    def fighter(self) -> None:
        """Two processes play the sample with no desync, and a planted fault is reported."""
        project = self.project("fighter")
        project.check("sync")

        def duel(frames: str, *faults: str) -> list[dict[str, str]]:
            with self.server(DUEL) as server, ThreadPoolExecutor() as pool:
                invitation = f"{server.listen}#{server.fingerprint}"
                return list(pool.map(lambda fault: project.check("duel", invitation, frames, fault), faults))

        sides = duel("3000", "0", "0")
        for side in sides:
            print(side)
            check("rollbacks in 3,000 frames", int(side["rollbacks"]), 50)
            check("blows landed", int(side["hits"]), 10)
            check("the frame of a desync", int(side["desync"]), -1, -1)
        check("both had the same 3,000 states", sides[0]["digest"] == sides[1]["digest"], 1)
        for side in duel("360", "0", "200"):
            check("the frame at which a fault at 200 is reported", int(side["desync"]), 200, 200)

    def client(self) -> None:
        """What the Rust client offers works from GDScript."""
        key = self.work / "token.key"
        key.write_text("ab" * 32)
        config = 'tokens.key_files = ["token.key"]\nlimits.idle_s = 2\n[room.arena]\nteams = 2\n'
        with self.server(config) as server:
            token = self.cli("token", "--key-file", key, "--account", "ada", "--room", "arena", "--team", "1")
            self.project("godot").check("tokens", server.listen, server.fingerprint, token.strip())
        self.project("godot").check("features")

    def endings(self) -> None:
        """Nothing that ends a match crashes Godot, or hangs it."""
        with self.server("limits.idle_s = 2\n[room.arena]\ngrace_s = 2\nfill_with_bots = 3\n") as server:
            arguments = [server.listen, server.fingerprint, str(server.pid)]
            found = self.project("godot").check("endings", *arguments, expected="cannot start")
        print(found)

    def screens(self) -> None:
        """Both samples play by the window system's own key and mouse events."""
        for name in ("ctf", "fighter"):
            self.project(name).check(f"{name}_screens", SCREENS, screen="640x360")

    def ctf(self) -> None:
        """The sample plays a whole match, with a killcam and changes of class and team."""
        self.project("ctf").check("ctf_match")

    def export(self) -> None:
        """An exported pack has what its servers need and no secret, and hosts with none of the project beside it."""
        sample = Project.unpack(self.zips / "tickback-ctf.zip", self.work / "exporting")
        game = Project(self.work / "exported")
        shutil.copytree(sample.folder / "addons/tickback/bin", game.folder / "addons/tickback/bin")
        add_files_to_export(sample.folder)
        output = sample.run("--headless", "--export-pack", "Linux", game.folder / "game.pck")
        print(*re.findall(r"^tickback: .*", output, re.MULTILINE), sep="\n")
        check("secrets in the pack", (game.folder / "game.pck").read_bytes().count(SECRET.encode()), 0, 0)
        listed = re.findall(r"^tickback: packed res://(.*), for ", output, re.MULTILINE)
        check("the export lists just the files that it needs", sorted(listed) == sorted(EXPECTED_IN_PACK), 1)
        pack: list[str | Path] = ["--headless", "--main-pack", game.folder / "game.pck"]
        figures(game.run(*pack, "-s", "res://checks/exported.gd", expected="is not in the exported game"))

    def own_build(self) -> None:
        """A studio's build predicts its own pawn, and carries its own messages."""
        zips = self.package("own", "--crate", ROOT / "crates/tickback-godot-grapple", "--no-samples")
        print(Project.unpack(zips / "tickback-godot.zip", self.work / "studio").check("own_build"))

    def cli(self, *arguments: str | Path) -> str:
        return subprocess.check_output([self.tickback, *arguments], text=True)


NAMES = "contents page shots levels editor ctf fighter client endings screens export own_build"


def main(tickback: str, names: list[str]) -> None:
    if set(names) - set(NAMES.split()):
        sys.exit(f"check-godot: the checks are {NAMES}")
    SCREENS.mkdir(parents=True, exist_ok=True)
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as work:
        checks = Checks(tickback, Path(work))
        for name in names or NAMES.split():
            run: Callable[[], None] = getattr(checks, name)
            print(f"== [{time.monotonic() - started:.0f} s] {name}: {run.__doc__}", flush=True)
            run()
    print("check-godot: passed")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
