"""Runs Cargo for the tests that build something, and lets them reuse the checkout's built dependencies."""

import json
import os
from pathlib import Path

from common import ROOT
from common.processes import run

# A build from nothing, on two cores that other builds share, must fit in this time.
BUILD_TIMEOUT_S = 3600


def shared_build_environment(target_folder):
    """Returns the variables with which a crate outside the checkout reuses the checkout's intermediate files.

    Finished binaries go to `target_folder`, so that the checkout's own binaries stay as they are.
    """
    return {
        "CARGO_BUILD_BUILD_DIR": str(Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()),
        "CARGO_TARGET_DIR": str(target_folder),
    }


def build_door_example():
    """Builds examples/door.rs, and returns Cargo's description of each artifact, the dependencies' included."""
    command = ["cargo", "build", "-q", "--locked", "--example", "door", "--message-format", "json-render-diagnostics"]
    messages = map(json.loads, run(*command, cwd=ROOT, timeout_s=BUILD_TIMEOUT_S).stdout.splitlines())
    return [message for message in messages if message["reason"] == "compiler-artifact"]
