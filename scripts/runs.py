"""Runs tickback for the scripts beside this file, and reads what it reports."""

import json
import os
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def sim(binary: str, script: Path | str, *flags: Path | str) -> tuple[dict[str, Record], list[Record]]:
    """Each group's report by name, and the shot log. `script` is a file, or a script's text."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "shots.jsonl")
        groups = report([binary, "sim", as_file(script, Path(folder)), "--shot-log", log, *flags])
        return groups, read_lines(log)


def read_lines(log: Path) -> list[Record]:
    return [json.loads(line) for line in log.read_text().splitlines()]


def report(command: list[Path | str]) -> dict[str, Record]:
    """Each group's report by name, from `sim` or `bots`."""
    output = subprocess.run([*command, "--json"], check=True, stdout=subprocess.PIPE, timeout=900).stdout
    return {group["name"]: group for group in json.loads(output)["bots"]}


@dataclass(frozen=True)
class Server:
    listen: str
    admin: str
    fingerprint: str
    pid: int

    def metric(self, prefix: str) -> float:
        """The sum of the series whose names start with `tickback_` and then `prefix`."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        lines = opener.open(f"http://{self.admin}/metrics", timeout=30).read().decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"tickback_{prefix}"))

    def play(self, binary: str, script: Path | str) -> dict[str, Record]:
        """Each group's report by name, from the bots of `binary`. `script` is a file, or a script's text."""
        with tempfile.TemporaryDirectory() as folder:
            target = ["--server", self.listen, "--cert-sha256", self.fingerprint]
            return report([binary, "bots", as_file(script, Path(folder)), *target])


@contextmanager
def serve(binary: str, *flags: Path | str, log: int | None = None) -> Iterator[Server]:
    """A real server on loopback. It has written its files by the time that the block is left."""
    command = [binary, "serve", "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0", *flags]
    with (
        tempfile.TemporaryDirectory() as state,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, text=True, env=os.environ | {"XDG_STATE_HOME": state}
        ) as process,
    ):
        try:
            assert process.stdout
            listen, admin, fingerprint = (process.stdout.readline().split()[1] for _ in range(3))
            yield Server(listen, admin, fingerprint, process.pid)
        finally:
            process.terminate()
            try:
                process.wait(timeout=60)
            except subprocess.TimeoutExpired:
                process.kill()
                sys.exit("FAILED: SIGTERM did not end the server")


def as_file(script: Path | str, folder: Path) -> Path:
    if isinstance(script, Path):
        return script
    (folder / "script.toml").write_text(script)
    return folder / "script.toml"


def check(what: str, value: float, low: float, high: float = float("inf")) -> None:
    """Prints a figure, and exits if it is out of range."""
    print(f"{what}: {value:.6g}", flush=True)
    if not low <= value <= high:
        sys.exit(f"FAILED: it should be from {low} to {high}")
