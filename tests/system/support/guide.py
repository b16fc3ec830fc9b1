"""Follows a version of docs/first-game.md in an empty folder: saves each of its files, and runs each command."""

import os
import re
import shutil
from dataclasses import dataclass

import pytest

from common import ROOT
from common.processes import run
from common.program import read_json_lines, write_file
from support import cargo, figure

# A code block is a file if the line before it is that file's name. Any other block must be `sh`, and is run.
BLOCK = re.compile(r"(?:^`(?P<file>[^`\n]+)`:\n\n)?^```(?P<language>\w*)\n(?P<text>.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Outcome:
    """The standard output of the guide's commands, and the lines of the results file of each of its two matches."""

    output: str
    deathmatch_results: list
    hill_results: list


class Reader:
    """Follows guides in `folder`, which it sets up as the guide asks: beside a clone, with `tickback` on PATH."""

    def __init__(self, tickback, folder):
        self.folder = folder
        self.outcomes_by_script = {}
        self.environment = cargo.shared_build_environment(folder / "target")
        self.environment["PATH"] = f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
        (folder / "tickback").symlink_to(ROOT)
        (folder / "bin").mkdir()
        (folder / "bin/tickback").symlink_to(tickback.path)
        # The tickback crate must be built anew here, which is much quicker with no optimisation.
        write_file(folder / ".cargo/config.toml", "[profile.dev.package.tickback]\nopt-level = 0\n")

    def follow(self, page):
        """Returns the outcome of the guide whose Markdown is `page`. Guides with identical steps share one run."""
        script = as_shell_script(page)
        if script not in self.outcomes_by_script:
            game = self.folder / "hill"
            shutil.rmtree(game, ignore_errors=True)
            done = run("sh", "-ec", script, cwd=self.folder, env=self.environment, timeout_s=cargo.BUILD_TIMEOUT_S)
            self.outcomes_by_script[script] = Outcome(
                output=done.stdout,
                deathmatch_results=read_json_lines(game / "deathmatch.jsonl"),
                hill_results=read_json_lines(game / "hill.jsonl"),
            )
        return self.outcomes_by_script[script]


def as_shell_script(page):
    steps = []
    for block in BLOCK.finditer(page):
        if block["file"]:
            steps.append(f"cat > {block['file']} <<'END_OF_FILE'\n{block['text']}END_OF_FILE\n")
        elif block["language"] == "sh":
            steps.append(block["text"])
        else:
            pytest.fail(f"this block of the guide is neither a file nor a command:\n{block['text']}")
    return "".join(steps)


def assert_king_of_the_hill_works(outcome):
    """Asserts that `check` gave no warning, that the guide's two tests passed, and that both matches were won."""
    assert "warning:" not in outcome.output
    assert len(re.findall(r"^test .* ok$", outcome.output, re.MULTILINE)) == 2
    (deathmatch,) = outcome.deathmatch_results
    assert deathmatch["mode"] == "arena"
    assert deathmatch["team_scores"][deathmatch["winner"]] >= 20
    (hill,) = outcome.hill_results
    assert hill["mode"] == "hill"
    assert hill["team_scores"][hill["winner"]] >= 20
    assert figure("seconds on the hill", sum(player["stats"]["held"] for player in hill["players"])) >= 20
