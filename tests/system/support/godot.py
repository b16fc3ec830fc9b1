"""Makes Godot projects from the zips that users get, and runs Godot in them.

A check is a script of tests/godot. It prints its measurements as `figure NAME: VALUE`, and then `the check is done`.
"""

import functools
import re
import shutil
import subprocess
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from common import ROOT
from common.processes import run
from common.program import write_file
from support import cargo, figure

SCREENSHOTS = ROOT / "target/godot-screens"
GODOT_TIMEOUT_S = 400

# These settings make an untyped declaration an error, in the add-on too. Godot 4.6 renamed the setting for add-ons.
STRICT_TYPING = """
[debug]
gdscript/warnings/untyped_declaration=2
gdscript/warnings/exclude_addons=false
gdscript/warnings/directory_rules={}
"""
EMPTY_PROJECT = 'config_version=5\n[editor_plugins]\nenabled=PackedStringArray("res://addons/tickback/plugin.cfg")\n'
WINDOW_FLAGS = ["--rendering-driver", "opengl3", "--audio-driver", "Dummy", "--position", "0,0"]
ERROR_OR_WARNING = re.compile(r"^(?:SCRIPT |SHADER |USER )?(?:ERROR|WARNING): .*", re.MULTILINE)
# Godot gives these messages in any project, on a machine with no graphics card.
NO_GPU_MESSAGE = re.compile(r"V-Sync|VK_KHR_surface|Condition \"err != OK\" is true. Returning: err", re.IGNORECASE)

# The room for tests/godot/shots.gd: nobody dies, and each player is one capsule.
SHOOTING_RANGE = """
[room.arena]
health = 1000000
fill_with_bots = 4
hitbox.standing = [{ name = "body", a = [0, 0.3, 0], b = [0, 1.5, 0], radius = 0.3 }]
weapon = [{ name = "rifle", damage = 1, cooldown_ms = 80 }]
"""


@functools.cache
def find_godot():
    """Returns the path of Godot, which scripts/find-godot installs if need be."""
    return run(ROOT / "scripts/find-godot", timeout_s=cargo.BUILD_TIMEOUT_S).stdout.strip()


def package(folder, *flags):
    """Builds the extension, writes the zips to `folder`, and returns `folder`."""
    run(ROOT / "scripts/package-godot", "--profile", "dev", "--out", folder, *flags, timeout_s=cargo.BUILD_TIMEOUT_S)
    return folder


def unpack(archive, destination):
    """Returns the imported project of a sample's zip, or an empty project with the add-on's zip unpacked into it."""
    with zipfile.ZipFile(archive) as files:
        files.extractall(destination)
    folder = destination if (destination / "addons").exists() else destination / archive.stem
    settings = folder / "project.godot"
    settings.write_text((settings.read_text() if settings.exists() else EMPTY_PROJECT) + STRICT_TYPING)
    shutil.copytree(ROOT / "tests/godot", folder / "checks")
    # With no window, Godot can abort as it exits from the import in which it first finds an extension.
    write_file(folder / ".godot/extension_list.cfg", "res://addons/tickback/tickback.gdextension\n")
    project = Project(folder)
    project.run("--headless", "--import")
    return project


@dataclass(frozen=True)
class Project:
    """A Godot project, with the checks in its folder checks/."""

    folder: Path

    def copy_to(self, folder):
        return Project(shutil.copytree(self.folder, folder, symlinks=True))

    def run(self, *arguments, status=0, expected_error=None, resolution=None):
        """Runs Godot and returns its output. With a `resolution`, such as "640x360", Godot has a virtual screen.

        Godot must exit with `status`, and give no error or warning but those that match the pattern `expected_error`.
        """
        command = [find_godot(), "--path", self.folder]
        if resolution:
            screen = ["xvfb-run", "-a", "-s", f"-screen 0 {resolution}x24"]
            command = [*screen, *command, *WINDOW_FLAGS, "--resolution", resolution]
        environment = {f"XDG_{kind}_HOME": str(self.folder / ".home" / kind) for kind in ("DATA", "CONFIG", "CACHE")}
        environment["GODOT_SILENCE_ROOT_WARNING"] = "1"
        done = run(*command, *arguments, env=environment, check=False, timeout_s=GODOT_TIMEOUT_S)
        output = f"{done.stdout}\n{done.stderr}"
        errors = [line for line in ERROR_OR_WARNING.findall(output) if not NO_GPU_MESSAGE.search(line)]
        if expected_error:
            errors = [line for line in errors if not re.search(expected_error, line)]
        if errors or done.returncode != status:
            ending = f"{done.stdout[-4000:]}\n{done.stderr[-8000:]}"
            pytest.fail(f"godot {arguments} exited with {done.returncode}: {errors[:3]}\n{ending}")
        return output

    def run_check(self, name, *arguments, expected_error=None):
        """Runs tests/godot/NAME.gd with no window, and returns its figures."""
        script = ["--headless", "-s", f"checks/{name}.gd", "--", *arguments]
        return read_figures(self.run(*script, expected_error=expected_error))

    def run_check_on_screen(self, name):
        """Runs tests/godot/NAME.gd in a window, where it gets real input events and saves screenshots."""
        read_figures(self.run("-s", f"checks/{name}.gd", "--", screenshot_folder(), resolution="640x360"))


def screenshot_folder():
    SCREENSHOTS.mkdir(parents=True, exist_ok=True)
    return SCREENSHOTS


def read_figures(output):
    """Asserts that a check ran to its end. Prints its figures, and returns them by name as text."""
    assert "\nthe check is done\n" in output, f"the check did not reach its end:\n{output}"
    figures = dict(re.findall(r"^figure (.+?): (.*)$", output, re.MULTILINE))
    if figures:
        print(figures)
    return figures


@contextmanager
def serve(tickback, folder, config):
    """Runs a dedicated server with the text `config`, which it saves in `folder`."""
    with tickback.serve("--config", write_file(folder / "server.toml", config), log=subprocess.DEVNULL) as server:
        yield server


class Page:
    """The three GDScript blocks of a version of docs/godot.md, and the ways to play them."""

    def __init__(self, markdown):
        self.first_match, self.dedicated_join, self.rollback_game = re.findall(
            r"```gdscript\n(.*?)```", markdown, re.DOTALL
        )

    def play_hosted(self, project):
        """Plays the first match with no window and then with one, and plays the rollback game."""
        write_file(project.folder / "main.gd", self.first_match)
        write_file(project.folder / "game.gd", self.rollback_game)
        project.run_check("page")
        project.run_check_on_screen("page_screen")

    def fire_on_dedicated_server(self, project, server, shots):
        """Joins `server` as the page says, and returns the share of `shots` whose verdict agreed with the screen."""
        hosted_join = "\tclient.join_hosted(server)\n"
        assert hosted_join in self.first_match
        join = self.dedicated_join.replace("127.0.0.1:7777", server.listen).replace("FINGERPRINT", server.fingerprint)
        write_file(project.folder / "main.gd", self.first_match.replace(hosted_join, join))
        agreed = int(project.run_check("shots", str(shots))["agreed"])
        return figure(f"share of {shots} shots that agreed", agreed / shots)
