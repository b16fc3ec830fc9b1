#!/usr/bin/env python3
"""Follows docs/first-game.md in an empty folder: saves each of its files, and runs each of its commands.

Usage: check_guide.py TICKBACK
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from runs import check, read_lines

ROOT = Path(__file__).resolve().parent.parent
# A block is a file if the line before it is that file's name, and otherwise it is run if it is `sh`.
BLOCK = re.compile(r"(?:^`(?P<file>[^`\n]+)`:\n\n)?^```(?P<language>\w*)\n(?P<text>.*?)^```$", re.MULTILINE | re.DOTALL)


def as_one_script(guide: str) -> str:
    steps = []
    for block in BLOCK.finditer(guide):
        if block["file"]:
            steps.append(f"cat > {block['file']} <<'END_OF_FILE'\n{block['text']}END_OF_FILE\n")
        elif block["language"] == "sh":
            steps.append(block["text"])
        else:
            sys.exit(f"FAILED: this block of the guide is neither a file nor a command:\n{block['text']}")
    return "".join(steps)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "tickback").symlink_to(ROOT)
        (folder / "bin").mkdir()
        (folder / "bin/tickback").symlink_to(Path(sys.argv[1]).resolve())
        # The checkout's built dependencies serve, and tickback itself is built quickly.
        (folder / ".cargo").mkdir()
        (folder / ".cargo/config.toml").write_text("[profile.dev.package.tickback]\nopt-level = 0\n")
        built = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
        environment = os.environ | {
            "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "CARGO_BUILD_BUILD_DIR": str(built),
            "CARGO_TARGET_DIR": str(folder / "target"),
        }
        script = as_one_script((ROOT / "docs/first-game.md").read_text())
        ran = subprocess.run(["sh", "-ec", script], cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)
        print(ran.stdout)
        check("the guide's exit status", ran.returncode, 0, 0)
        check("warnings from `check`", ran.stdout.count("warning:"), 0, 0)
        check("tests that passed", len(re.findall(r"^test .* ok$", ran.stdout, re.MULTILINE)), 2)
        for file, mode in [("deathmatch.jsonl", "arena"), ("hill.jsonl", "hill")]:
            (result,) = read_lines(folder / "hill" / file)
            check(f"{file} is of the mode {mode}", result["mode"] == mode, 1)
            check("its winner's score", result["team_scores"][result["winner"]], 20)
        check("seconds on the hill", sum(player["stats"]["held"] for player in result["players"]), 20)


if __name__ == "__main__":
    main()
