"""Runs the image of the Dockerfile with its own entry point, user and environment, as PID 1."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from common.processes import background, run, wait_until
from common.program import read_json_lines, wait_for_startup_line, write_file
from support import figure
from support.container import Builder, Image

pytestmark = pytest.mark.container

MAX_ADDED_BYTES = 25_000_000
SERVER_VARIABLES = {
    "TICKBACK_LISTEN": "127.0.0.1:0",
    "TICKBACK_ADMIN": "127.0.0.1:0",
    "TICKBACK_RESULTS": "/data/results.jsonl",
    "TICKBACK_ADMIN_TOKEN": "a-token-for-this-check",
}


@pytest.fixture(scope="module")
def image():
    if os.geteuid() != 0:
        pytest.fail("the container tests need root, for chroot and a PID namespace", pytrace=False)
    # This folder is not one of pytest's, whose removal would descend into a mount that buildah had left behind.
    work = Path(tempfile.mkdtemp())
    try:
        yield Builder(work).build()
    finally:
        run("rm", "-rf", "--one-file-system", work)


@dataclass(frozen=True)
class Container:
    """A server that runs in the image."""

    image: Image
    # The `unshare` process, which exits with the server's exit status.
    parent: subprocess.Popen
    # The server's process id, as seen from outside its namespace.
    pid: int
    # The lines that the server printed at its start, by their first word.
    printed: dict
    log: Path

    def status(self, key):
        """Returns the last value on a line of the server's status file in /proc."""
        lines = Path(f"/proc/{self.pid}/status").read_text().splitlines()
        return next(line.split()[-1] for line in lines if line.startswith(f"{key}:"))

    def passes_health_check(self):
        form, *check = self.image.config["Healthcheck"]["Test"]
        assert form == "CMD" and check, "the image needs a health check that runs without a shell"
        command = self.image.command(*check, variables={"TICKBACK_ADMIN": self.printed["admin"]})
        return run(*command, check=False, timeout_s=60).returncode == 0

    def bots_command(self, match, seconds):
        """Returns a command that plays four bots, which run from the image too, in the room arena/MATCH."""
        script = (
            f'duration_s = {seconds}\nroom = "arena/{match}"\n[[bot]]\ncount = 4\nmove = "strafe"\naim = "center"\n'
        )
        write_file(self.image.root / f"{match}.toml", script).chmod(0o644)
        server = ["--server", self.printed["listen"], "--cert-sha256", self.printed["cert-sha256"]]
        return self.image.tickback_command("bots", f"/{match}.toml", "--json", *server)


@pytest.fixture
def container(image, tmp_path):
    command = image.tickback_command(*image.config["Cmd"], variables=SERVER_VARIABLES, as_pid_1=True)
    output, log = tmp_path / "serve.out", tmp_path / "serve.log"
    with (
        output.open("wb") as stdout,
        log.open("wb") as stderr,
        background(*command, stdout=stdout, stderr=stderr) as parent,
    ):
        try:
            printed = wait_for_startup_line(parent, output, "state")
            pid = int(run("pgrep", "--parent", str(parent.pid)).stdout)
            yield Container(image, parent, pid, printed, log)
        finally:
            # pytest shows this if the test has failed.
            sys.stderr.write(log.read_text())


def test_the_image_adds_little_to_its_base(image):
    assert figure("bytes beyond the base", image.added_bytes) < MAX_ADDED_BYTES


def test_a_release_build_gives_the_pinned_hashes(image):
    run(*image.tickback_command("hashes"))


def test_the_server_is_pid_1_and_not_root(container):
    assert container.status("Name") == "tickback"
    assert container.status("NSpid") == "1"
    assert container.status("Uid") != "0"


def test_the_health_check_passes_while_the_server_runs(container):
    assert container.passes_health_check()


def test_the_state_is_kept_under_data(image, container):
    state = container.printed["state"]
    assert state.startswith("/data/tickback/")
    assert (image.root / state.lstrip("/")).stat().st_size > 0


def test_the_server_judges_the_shots_of_bots(container):
    bots = json.loads(run(*container.bots_command("served", seconds=4), timeout_s=120).stdout)["bots"][0]
    assert bots["joined"] == 4
    assert bots["agreed"] > 0


def test_sigterm_tells_the_players_writes_the_result_and_exits_with_0(image, container):
    with background(*container.bots_command("drained", seconds=60), stdout=subprocess.PIPE) as bots:
        wait_until(lambda: re.search("arena/drained.*match started", container.log.read_text()), "the match to start")
        os.kill(container.pid, signal.SIGTERM)
        assert container.parent.wait(timeout=30) == 0
        report, _ = bots.communicate(timeout=120)
    assert bots.returncode == 0
    assert json.loads(report)["bots"][0]["closed"] == {"shutdown": 4}
    assert read_json_lines(image.root / "data/results.jsonl")[-1]["reason"] == "shutdown"
    assert not container.passes_health_check()
