"""Runs the tickback program, as `sim`, `serve` or `bots`, and parses its reports."""

import json
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common.processes import Argument, Destination, ProgramError, background, run, wait_until

# A JSON object that tickback wrote.
Record = dict[str, Any]
# The path of a bot script, or its text.
Script = Path | str

STARTUP_TIMEOUT_S = 120
SHUTDOWN_TIMEOUT_S = 60


@dataclass(frozen=True)
class Match:
    """The outcome of a bot script."""

    # The report of each group of bots, by the group's name.
    groups: dict[str, Record]
    # The lines of the server's shot log.
    shots: list[Record]


@dataclass(frozen=True)
class Tickback:
    """The stock tickback binary, or a game's own binary with the same commands."""

    path: Path

    def run(self, *arguments: Argument, env: Mapping[str, str] | None = None) -> str:
        """Returns the standard output of a command, which must succeed."""
        return run(self.path, *arguments, env=env).stdout

    def play(self, command: str, script: Script, *flags: Argument) -> dict[str, Record]:
        """Plays `script` with `command`, which is `sim` or `bots`, and returns the report of each group by name.

        Raises ProgramError if the script misses one of its own expectations.
        """
        with tempfile.TemporaryDirectory() as folder:
            path = script if isinstance(script, Path) else write_file(Path(folder, "script.toml"), script)
            report = json.loads(self.run(command, path, *flags, "--json"))
        return {group["name"]: group for group in report["bots"]}

    def sim(self, script: Script, *flags: Argument) -> Match:
        """Plays `script` in virtual time."""
        with tempfile.TemporaryDirectory() as folder:
            shot_log = Path(folder, "shots.jsonl")
            groups = self.play("sim", script, "--shot-log", shot_log, *flags)
            return Match(groups, read_json_lines(shot_log))

    @contextmanager
    def serve(
        self, *flags: Argument, env: Mapping[str, str] | None = None, log: Destination = None
    ) -> Iterator["Server"]:
        """Runs a server on free loopback ports, with its log going to `log`.

        When the `with` block ends, the server gets SIGTERM. It must then write its files and exit.
        """
        command = [self.path, "serve", "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0", *flags]
        with (
            tempfile.TemporaryDirectory() as state,
            tempfile.NamedTemporaryFile() as stdout,
            background(*command, env={"XDG_STATE_HOME": state, **(env or {})}, stdout=stdout, stderr=log) as process,
        ):
            printed = wait_for_startup_line(process, Path(stdout.name), "cert-sha256")
            yield Server(self, printed["listen"], printed["admin"], printed["cert-sha256"], process.pid)
            process.terminate()
            try:
                process.wait(timeout=SHUTDOWN_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                raise ProgramError("SIGTERM did not end the server") from None


@dataclass(frozen=True)
class Server:
    """A running `tickback serve`."""

    program: Tickback
    # The game's UDP address, and the admin HTTP address.
    listen: str
    admin: str
    fingerprint: str
    pid: int

    @property
    def join_flags(self) -> list[str]:
        """The flags with which `tickback bots` joins this server."""
        return ["--server", self.listen, "--cert-sha256", self.fingerprint]

    def play(self, script: Script) -> dict[str, Record]:
        """Plays `script` against this server in real time, and returns the report of each group by name."""
        return self.program.play("bots", script, *self.join_flags)

    def scrape(self) -> str:
        """Returns the text of /metrics."""
        return http_get(f"http://{self.admin}/metrics").decode()

    def metric(self, prefix: str) -> float:
        """Returns the sum of the series whose names start with `tickback_` and then `prefix`."""
        return sum_series(self.scrape(), prefix)


def wait_for_startup_line(process: subprocess.Popen[bytes], stdout: Path, key: str) -> dict[str, str]:
    """Waits until a server has printed the line `KEY VALUE` to the file `stdout`, and returns all such lines by key."""

    def read_lines() -> dict[str, str]:
        whole_lines = stdout.read_text().split("\n")[:-1]
        printed = dict(line.split(" ", 1) for line in whole_lines)
        if key not in printed and process.poll() is not None:
            raise ProgramError(f"the server exited with {process.returncode} before it printed `{key}`")
        return printed if key in printed else {}

    return wait_until(read_lines, f"the server to print `{key}`", STARTUP_TIMEOUT_S)


def sum_series(metrics: str, prefix: str) -> float:
    """Returns the sum of the series in `metrics` whose names start with `tickback_` and then `prefix`."""
    return sum(float(line.split()[-1]) for line in metrics.splitlines() if line.startswith(f"tickback_{prefix}"))


def http_get(url: str) -> bytes:
    """Returns the body at a loopback URL, ignoring any proxy that the environment names."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(url, timeout=30) as response:
        return bytes(response.read())


def read_json_lines(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_file(path: Path, text: str) -> Path:
    """Writes `text` to `path`, making its folder if need be, and returns `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path
