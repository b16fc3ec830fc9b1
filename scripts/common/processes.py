"""Runs other programs, always with a time limit.

Each program gets a process group of its own, so that stopping the program also stops its children.
"""

import contextlib
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, TypeVar

Argument = str | Path
# Where a program's output goes: a file, a file descriptor, a constant of `subprocess`, or None for our own output.
Destination = IO[bytes] | int | None
Item = TypeVar("Item")
Result = TypeVar("Result")

DEFAULT_TIMEOUT_S = 900
# How long a program has between SIGTERM and SIGKILL.
STOP_GRACE_S = 10
# How much of the end of each output stream an error quotes.
QUOTED_CHARACTERS = 20_000


class ProgramError(Exception):
    """A program failed, or took too long."""


def run(
    *command: Argument,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: Destination = subprocess.DEVNULL,
    check: bool = True,
    timeout_s: float = DEFAULT_TIMEOUT_S,
) -> subprocess.CompletedProcess[str]:
    """Runs `command` to its end, with `env` added to the environment, and returns its exit status and its output.

    Raises ProgramError after `timeout_s`, and also for an exit status other than 0 unless `check` is false.
    """
    pipe = subprocess.PIPE
    with background(*command, cwd=cwd, env=env, stdin=stdin, stdout=pipe, stderr=pipe) as process:
        try:
            stdout, stderr = process.communicate(timeout=timeout_s)
        except subprocess.TimeoutExpired as late:
            outcome = f"was still running after {timeout_s} s"
            raise ProgramError(describe_failure(command, outcome, late.stdout, late.stderr)) from None
    if check and process.returncode != 0:
        raise ProgramError(describe_failure(command, f"exited with {process.returncode}", stdout, stderr))
    return subprocess.CompletedProcess(command, process.returncode, decode(stdout), decode(stderr))


def decode(output: bytes | None) -> str:
    return (output or b"").decode(errors="replace")


def describe_failure(command: Sequence[Argument], outcome: str, stdout: bytes | None, stderr: bytes | None) -> str:
    endings = [decode(output)[-QUOTED_CHARACTERS:] for output in (stdout, stderr)]
    return f"{shlex.join(map(str, command))} {outcome}\n--- stdout\n{endings[0]}\n--- stderr\n{endings[1]}"


@contextlib.contextmanager
def background(
    *command: Argument,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: Destination = subprocess.DEVNULL,
    stdout: Destination = subprocess.DEVNULL,
    stderr: Destination = None,
) -> Iterator[subprocess.Popen[bytes]]:
    """Runs `command` beside the `with` block, with `env` added to the environment, and stops it when the block ends."""
    environment = {**os.environ, **(env or {})}
    with subprocess.Popen(
        command, cwd=cwd, env=environment, stdin=stdin, stdout=stdout, stderr=stderr, process_group=0
    ) as process:
        try:
            yield process
        finally:
            stop(process)


def stop(process: subprocess.Popen[bytes]) -> None:
    """Ends the process group of `process`, unless the process has already exited."""
    if process.poll() is not None:
        return
    os.killpg(process.pid, signal.SIGTERM)
    try:
        process.wait(timeout=STOP_GRACE_S)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition: Callable[[], Result], description: str, timeout_s: float = 30) -> Result:
    """Calls `condition` until its result is true, and returns that result. Raises ProgramError after `timeout_s`."""
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise ProgramError(f"waited {timeout_s} s for {description}")
        time.sleep(0.02)
    return result


def map_in_pairs(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Returns the result of `function` for each item, in order. Two calls run at a time."""
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(function, items))
