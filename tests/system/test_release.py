"""Runs the release's guides, examples, configs and bot scripts, unchanged, against today's code.

The files come from git history, and the release itself is never built. `cargo test` covers the files that the release
stored, such as recordings, with the copies in tests/fixtures.
"""

import functools
import shutil
from pathlib import Path

import pytest

from common import ROOT
from common.processes import run
from common.program import Tickback
from support import cargo, godot
from support.browser import BROWSER_TESTS, run_node_tests
from support.guide import assert_king_of_the_hill_works

RELEASE = "c5fa5b2"

# The configs for the stock server.
CONFIGS = [
    "config/arsenal.toml",
    "config/ctf.toml",
    "config/match.toml",
    "config/parkour.toml",
    "config/range.toml",
    "config/server.toml",
    "config/top-down.toml",
    "config/weapons.toml",
    "examples/godot/ctf/ctf.toml",
    "examples/godot/fighter/fighter.toml",
    "tests/fixtures/server.toml",
]
# Each bot script for the stock server, and the config that it is written for. None is the default config.
BOT_SCRIPTS = {
    "scripts/bots/acrobats.toml": "config/parkour.toml",
    "scripts/bots/arsenal.toml": "config/arsenal.toml",
    "scripts/bots/bad-links.toml": None,
    "scripts/bots/cheats.toml": "config/range.toml",
    "scripts/bots/ctf.toml": "config/ctf.toml",
    "scripts/bots/duel.toml": None,
    "scripts/bots/five-a-side.toml": "config/match.toml",
    "scripts/bots/lag-switch.toml": "config/range.toml",
    "scripts/bots/range.toml": None,
}
# These Rust examples are servers, each with a config NAME.toml and a bot script NAME-bots.toml.
GAME_EXAMPLES = ["door", "grapple", "siege", "tug"]
# The release's source of these two uses props and a verdict's old fields, whose upgrade steps are in CHANGELOG.md. So
# today's source of them plays the release's configs and bot scripts.
UPGRADED_EXAMPLES = ["door", "siege"]
OTHER_EXAMPLES = ["frame_loop", "host", "own_transport"]
CRATES_THAT_EXAMPLES_USE = ["tickback", "serde", "quinn", "rustls", "sha2", "tokio"]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A folder with the release's files."""
    if run("git", "cat-file", "-e", f"{RELEASE}^{{commit}}", cwd=ROOT, check=False).returncode != 0:
        pytest.fail(f"this clone lacks the commit {RELEASE}; run `git fetch --unshallow`", pytrace=False)
    folder = tmp_path_factory.mktemp("release")
    run("git", "archive", "--output", folder / "release.tar", RELEASE, cwd=ROOT)
    run("tar", "--extract", "--file", "release.tar", cwd=folder)
    return folder


@pytest.mark.virtual_time
def test_this_module_lists_every_config_bot_script_and_rust_example_of_the_release(release):
    patterns = ["config/**/*.toml", "examples/**/*.toml", "scripts/bots/*", "examples/*.rs"]
    present = {str(file.relative_to(release)) for pattern in patterns for file in release.glob(pattern)}
    listed = {*CONFIGS, *BOT_SCRIPTS}
    listed |= {f"examples/{name}{ending}" for name in GAME_EXAMPLES for ending in (".rs", ".toml", "-bots.toml")}
    listed |= {f"examples/{name}.rs" for name in OTHER_EXAMPLES}
    assert present <= listed


@pytest.mark.virtual_time
@pytest.mark.parametrize("config", CONFIGS)
def test_a_config_of_the_release_loads(tickback, release, config):
    tickback.run("check", release / config)


@pytest.mark.virtual_time
@pytest.mark.parametrize("script", BOT_SCRIPTS)
def test_a_bot_script_of_the_release_meets_its_own_expectations(tickback, release, script):
    config = BOT_SCRIPTS[script]
    tickback.sim(release / script, *(["--config", release / config] if config else []))


@pytest.fixture(scope="module")
def compile_example(release, tmp_path_factory):
    """A function that compiles a Rust example of the release against today's crate, and returns the binary's path.

    It calls rustc with the libraries that Cargo built for today's examples, so that none of them is built again.
    """
    libraries = {}
    for artifact in cargo.build_door_example():
        for file in map(Path, artifact["filenames"]):
            if file.suffix == ".rlib":
                libraries[artifact["target"]["name"]] = file
    folder = tmp_path_factory.mktemp("examples")
    rustc = ["rustc", "--edition", "2024", "-L", f"dependency={libraries['serde'].parent}", "--out-dir", folder]
    for crate in CRATES_THAT_EXAMPLES_USE:
        rustc += ["--extern", f"{crate}={libraries[crate]}"]

    @functools.cache
    def compile_one(name):
        checkout = ROOT if name in UPGRADED_EXAMPLES else release
        run(*rustc, checkout / f"examples/{name}.rs", cwd=ROOT)
        return folder / name

    return compile_one


@pytest.mark.cargo
@pytest.mark.parametrize("name", GAME_EXAMPLES + OTHER_EXAMPLES)
def test_a_rust_example_of_the_release_compiles(compile_example, name):
    compile_example(name)


@pytest.mark.cargo
@pytest.mark.parametrize("name", GAME_EXAMPLES)
def test_a_game_of_the_release_plays_its_bot_script_with_its_config(release, compile_example, name):
    game = Tickback(compile_example(name))
    game.sim(release / f"examples/{name}-bots.toml", "--config", release / f"examples/{name}.toml")


@pytest.mark.cargo
def test_the_first_game_guide_of_the_release_works(guide_reader, release):
    assert_king_of_the_hill_works(guide_reader.follow((release / "docs/first-game.md").read_text()))


@pytest.fixture
def godot_page(release):
    return godot.Page((release / "docs/godot.md").read_text())


@pytest.mark.real_time
def test_the_godot_first_match_and_rollback_game_of_the_release_play(godot_project, godot_page):
    godot_page.play_hosted(godot_project("empty"))


@pytest.mark.real_time
def test_the_godot_first_match_of_the_release_joins_a_dedicated_server(tickback, godot_project, godot_page, tmp_path):
    with godot.serve(tickback, tmp_path, godot.SHOOTING_RANGE) as server:
        # Without lag compensation, at most this share agrees. test_godot.py has the tight bound, with more shots.
        assert godot_page.fire_on_dedicated_server(godot_project("empty"), server, shots=60) > 0.85


@pytest.mark.real_time
def test_the_web_examples_of_the_release_play(browser_environment, release, tmp_path):
    # package.test.js plays the examples of the docs/web.md in its own checkout. So a copy of the browser tests runs in
    # a stand-in checkout, which has today's package and the release's docs.
    tests = shutil.copytree(BROWSER_TESTS, tmp_path / "tests/browser", ignore=shutil.ignore_patterns("node_modules"))
    (tests / "node_modules").symlink_to(BROWSER_TESTS / "node_modules")
    (tmp_path / "crates").symlink_to(ROOT / "crates")
    (tmp_path / "web").symlink_to(ROOT / "web")
    (tmp_path / "docs").symlink_to(release / "docs")
    run_node_tests(tests / "package.test.js", browser_environment)
