"""Plays bots against a real server, and checks its /metrics with promtool, against the bots, and against the docs."""

import re
from dataclasses import dataclass

import pytest

from common import ROOT
from common.processes import run
from common.program import sum_series, write_file
from support import figure

pytestmark = pytest.mark.loopback

# Nobody dies, and the rewind window is too short for the far bot, so that its shots are clamped.
CONFIG = """
[room.arena]
health = 1000000
max_rewind_ms = 250
"""
SCRIPT = """
duration_s = 8
room = "arena"
bot = [
    { name = "target", count = 2, move = "strafe" },
    { name = "center", aim = "center" },
    { name = "void", aim = "void" },
    { name = "far", aim = "center", link = { rtt_ms = 400 } },
]
"""


@dataclass(frozen=True)
class ScrapedMatch:
    """The text of /metrics before and after a match, and the reports of the match's groups of bots."""

    before: str
    after: str
    groups: list


@pytest.fixture(scope="module")
def match(tickback, tmp_path_factory):
    config = write_file(tmp_path_factory.mktemp("metrics") / "server.toml", CONFIG)
    with tickback.serve("--config", config) as server:
        before = server.scrape()
        groups = server.play(SCRIPT)
        return ScrapedMatch(before, server.scrape(), list(groups.values()))


def test_promtool_accepts_the_metrics_before_and_after_a_match(match, tmp_path):
    for metrics in (match.before, match.after):
        with write_file(tmp_path / "metrics.txt", metrics).open("rb") as file:
            run("promtool", "check", "metrics", stdin=file)


@pytest.mark.parametrize(
    ("series", "count_in_report", "minimum"),
    [
        pytest.param("verdicts_total", lambda bots: bots["fired"] - bots["unanswered"], 1, id="verdicts"),
        pytest.param('verdicts_total{outcome="hit"}', lambda bots: bots["hit"], 1, id="hits"),
        pytest.param('verdicts_total{outcome="void"}', lambda bots: bots["voided"], 0, id="voids"),
        pytest.param("clamps_total", lambda bots: bots["clamped"], 1, id="clamps"),
        pytest.param(
            "rewind_seconds_count", lambda bots: bots["agreed"] + bots["disagreed"] + bots["voided"], 1, id="rewinds"
        ),
    ],
)
def test_the_server_counts_what_the_bots_report(match, series, count_in_report, minimum):
    reported = figure("reported", sum(map(count_in_report, match.groups)))
    assert sum_series(match.after, series) == reported
    assert reported >= minimum


def test_the_docs_describe_every_metric(match):
    page = (ROOT / "docs/operations.md").read_text()
    names = re.findall(r"^# TYPE (\S+)", match.after, re.MULTILINE)
    assert names
    assert [name for name in names if f"`{name.removeprefix('tickback_')}`" not in page] == []
