"""Makes Godot projects from the zips, and runs Godot in them."""

import os
import re
import shutil
import signal
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# An untyped declaration is an error, in the add-on too. Godot 4.6 renamed the setting for that.
STRICT = """
[debug]
gdscript/warnings/untyped_declaration=2
gdscript/warnings/exclude_addons=false
gdscript/warnings/directory_rules={}
"""
EMPTY = 'config_version=5\n[editor_plugins]\nenabled=PackedStringArray("res://addons/tickback/plugin.cfg")\n'
WINDOW = ["--rendering-driver", "opengl3", "--audio-driver", "Dummy", "--position", "0,0"]
COMPLAINT = re.compile(r"^(?:SCRIPT |SHADER |USER )?(?:ERROR|WARNING): .*", re.MULTILINE)
# What Godot says in any project, on a machine with no graphics card.
NOT_OURS = re.compile(r"V-Sync|VK_KHR_surface|Condition \"err != OK\" is true. Returning: err", re.IGNORECASE)


@dataclass(frozen=True)
class Project:
    folder: Path

    @staticmethod
    def unpack(archive: Path, to: Path) -> "Project":
        """A sample, or an empty project that the add-on has been unpacked into. It has the checks under checks/."""
        with zipfile.ZipFile(archive) as files:
            files.extractall(to)
        folder = to if (to / "addons").exists() else to / archive.stem
        settings = folder / "project.godot"
        settings.write_text((settings.read_text() if settings.exists() else EMPTY) + STRICT)
        shutil.copytree(ROOT / "tests/godot", folder / "checks")
        # With no window, Godot can abort as it exits from the import in which it finds an extension.
        (folder / ".godot").mkdir(exist_ok=True)
        (folder / ".godot/extension_list.cfg").write_text("res://addons/tickback/tickback.gdextension\n")
        project = Project(folder)
        project.run("--headless", "--import")
        return project

    def run(self, *arguments: str | Path, status: int = 0, expected: str = "(?!)", screen: str = "") -> str:
        """Godot's output. It must exit with `status`, and have no error or warning but those that match `expected`."""
        window = ["xvfb-run", "-a", "-s", f"-screen 0 {screen}x24"] if screen else []
        command: list[str | Path] = [*window, os.environ["GODOT"], "--path", self.folder, *(WINDOW if screen else [])]
        command += [*(["--resolution", screen] if screen else []), *arguments]
        home = {f"XDG_{kind}_HOME": str(self.folder / ".home" / kind) for kind in ("DATA", "CONFIG", "CACHE")}
        environment = os.environ | home | {"GODOT_SILENCE_ROOT_WARNING": "1"}
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True
        ) as process:
            try:
                output = process.communicate(timeout=400)[0].decode(errors="replace")
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                output = process.communicate()[0].decode(errors="replace") + "\nERROR: it hung"
        complaints = [it for it in COMPLAINT.findall(output) if not NOT_OURS.search(it) and not re.search(expected, it)]
        if complaints or process.returncode != status:
            sys.exit(f"{output[-8000:]}\nFAILED: godot {arguments} exited with {process.returncode}: {complaints[:3]}")
        return output

    def check(self, name: str, *arguments: str | Path, expected: str = "(?!)", screen: str = "") -> dict[str, str]:
        """Runs a script of tests/godot, and gives the figures that it reports."""
        script = [*([] if screen else ["--headless"]), "-s", f"checks/{name}.gd", "--"]
        return figures(self.run(*script, *arguments, expected=expected, screen=screen))


def figures(output: str) -> dict[str, str]:
    if "\nthe check is done\n" not in output:
        sys.exit(f"{output}\nFAILED: the check did not reach its end")
    return dict(re.findall(r"^figure (.+?): (.*)$", output, re.MULTILINE))
