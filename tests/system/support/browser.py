"""Runs the Node.js tests in tests/browser, which drive Chromium and Firefox."""

from common import ROOT
from common.processes import run

BROWSER_TESTS = ROOT / "tests/browser"
NODE_TIMEOUT_S = 600


def run_node_tests(file, environment):
    """Runs one test file, which must pass, and prints its report with the figures that it measured."""
    command = ["node", "--test", "--test-timeout", str(NODE_TIMEOUT_S * 1000), "--test-reporter", "spec", file]
    # Node's own limit comes first, since its report names the test that hung.
    print(run(*command, cwd=ROOT, env=environment, timeout_s=NODE_TIMEOUT_S + 300).stdout, end="")
