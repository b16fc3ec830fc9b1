"""Extends pytest with the --tickback option, the groups of tests, and a summary of the figures that tests measured."""

import signal
from pathlib import Path

import pytest

from common import ROOT

# .ci/run schedules the tests by these markers, so a test with no group would never run there.
GROUPS = {
    "virtual_time": "plays in `sim` or only reads files, so a busy machine cannot change the result",
    "loopback": "runs a real server, with bounds that allow for a build at low priority beside it",
    "real_time": "measures play in real time or drives Godot or a browser, and needs both cores",
    "cargo": "builds a crate, and so holds the lock on Cargo's build folder",
    "container": "builds the container image at idle priority, and needs root",
    "on_request": "is too slow for CI or needs an idle machine, and runs only if -m selects it",
}


def pytest_addoption(parser):
    parser.addoption(
        "--tickback",
        type=Path,
        default=ROOT / "target/debug/tickback",
        metavar="PATH",
        help="the binary to test (default: target/debug/tickback)",
    )


def pytest_configure(config):
    for name, description in GROUPS.items():
        config.addinivalue_line("markers", f"{name}: the test {description}")
    # SIGTERM must unwind the fixtures as Ctrl+C does, since the programs that they start are in other process groups.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        groups = {marker.name for marker in item.iter_markers()} & GROUPS.keys()
        if len(groups) != 1:
            raise pytest.UsageError(f"{item.nodeid} needs exactly one of the markers {', '.join(GROUPS)}")


def pytest_terminal_summary(terminalreporter):
    """Shows what each test that passed has printed, since the docs quote those figures."""
    reports = [report for report in terminalreporter.getreports("passed") if report.capstdout]
    if reports:
        terminalreporter.section("figures")
    for report in reports:
        terminalreporter.line(report.head_line, bold=True)
        for line in report.capstdout.splitlines():
            terminalreporter.line(f"    {line}")
