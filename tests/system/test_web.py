"""Plays the web client and `tickback play` in Chromium and Firefox. Screenshots go to target/screenshots.

The pages record their calls to the committed WebAssembly, and a test fails if a fresh build answers differently.
"""

import pytest

from support.browser import BROWSER_TESTS, run_node_tests

pytestmark = pytest.mark.real_time

FILES = sorted(file.name for file in BROWSER_TESTS.glob("*.test.js") if not file.name.startswith("inspector"))


@pytest.mark.parametrize("file", FILES)
def test_the_web_client_passes_its_browser_tests(browser_environment, fresh_wasm, file):
    run_node_tests(BROWSER_TESTS / file, browser_environment | {"FRESH_WASM": str(fresh_wasm)})
