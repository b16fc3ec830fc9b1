"""Drives the inspector's page in Chromium. Screenshots go to target/screenshots."""

import os
from pathlib import Path

import pytest

from support import cargo
from support.browser import BROWSER_TESTS, run_node_tests

pytestmark = pytest.mark.real_time

FILES = sorted(file.name for file in BROWSER_TESTS.glob("inspector*.test.js"))


@pytest.fixture(scope="module")
def door_example():
    """The path of the door example, which records a match with a cover entity. DOOR_EXAMPLE can name a ready build."""
    if ready := os.environ.get("DOOR_EXAMPLE"):
        return Path(ready).resolve()
    (door,) = (artifact for artifact in cargo.build_door_example() if artifact["target"]["name"] == "door")
    return Path(door["executable"])


@pytest.mark.parametrize("file", FILES)
def test_the_inspector_passes_its_browser_tests(browser_environment, door_example, file):
    run_node_tests(BROWSER_TESTS / file, browser_environment | {"DOOR_EXAMPLE": str(door_example)})
