"""Uses the committed tree from outside: as a git dependency, as a package, and with fewer features.

Changes that are not committed are not tested here.
"""

import re
import shutil
import tomllib

import pytest

from common import ROOT
from common.processes import background, run, wait_until
from common.program import http_get, write_file
from support.cargo import BUILD_TIMEOUT_S, shared_build_environment

# The tickback crate is built two or three times here, which is much quicker with no optimisation.
QUICK_BUILD = [
    *("--config", "profile.dev.package.tickback.opt-level=0"),
    *("--config", "profile.dev.package.tickback.debug=false"),
]
GAME_MANIFEST = """
[package]
name = "game"
version = "0.1.0"
edition = "2024"

[dependencies]
serde = {{ version = "1", features = ["derive"] }}
tickback = {{ git = "file://{repository}" }}

{profiles}
"""


@pytest.fixture(scope="module")
def target_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("target")


@pytest.fixture(scope="module")
def cargo(target_folder):
    """A function that runs Cargo quietly in the folder `cwd`, and returns its output."""
    environment = shared_build_environment(target_folder) | {"CARGO_INCREMENTAL": "0"}

    def run_cargo(command, *arguments, cwd):
        return run("cargo", command, "-q", *arguments, cwd=cwd, env=environment, timeout_s=BUILD_TIMEOUT_S).stdout

    return run_cargo


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A new repository with the files of HEAD. It has a branch and a whole history, which a checkout may lack."""
    archive = tmp_path_factory.mktemp("archive") / "head.tar"
    folder = tmp_path_factory.mktemp("repository")
    run("git", "archive", "--output", archive, "HEAD", cwd=ROOT)
    run("tar", "--extract", "--file", archive, cwd=folder)
    run("git", "init", "-q", "-b", "main", cwd=folder)
    run("git", "add", "--all", "--force", cwd=folder)
    settings = ["-c", "user.name=check", "-c", "user.email=check@localhost", "-c", "commit.gpgsign=false"]
    run("git", *settings, "commit", "-q", "-m", "tickback", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def package(cargo, repository, target_folder, tmp_path_factory):
    """A folder with the contents of the .crate file."""
    cargo("package", "--locked", "--no-verify", cwd=repository)
    (crate,) = target_folder.glob("package/tickback-*.crate")
    folder = tmp_path_factory.mktemp("package")
    # A .crate file dates every source to 2006, so without --touch Cargo would reuse its build of an earlier commit.
    run("tar", "--extract", "--touch", "--gzip", "--file", crate, "--strip-components=1", cwd=folder)
    return folder


@pytest.mark.cargo
def test_the_package_holds_every_embedded_file(package):
    embedded = [
        source.parent / path
        for source in package.rglob("*.rs")
        for path in re.findall(r'include_(?:str|bytes)!\("([^"]+)', source.read_text())
    ]
    assert embedded
    assert [file for file in embedded if not file.is_file()] == [], "`include` in Cargo.toml leaves these out"


@pytest.mark.cargo
def test_a_new_crate_builds_and_runs_the_door_example_with_a_git_dependency(cargo, repository, tmp_path):
    # The game has the checkout's versions and profiles, so that it can reuse the checkout's built dependencies.
    manifest = (repository / "Cargo.toml").read_text()
    profiles = "".join(re.findall(r"^\[profile\.dev.*?(?:\n\n|\Z)", manifest, re.MULTILINE | re.DOTALL))
    write_file(tmp_path / "Cargo.toml", GAME_MANIFEST.format(repository=repository, profiles=profiles))
    shutil.copy(repository / "Cargo.lock", tmp_path)
    examples = repository / "examples"
    write_file(tmp_path / "src/main.rs", (examples / "door.rs").read_text())

    cargo(
        "run", *QUICK_BUILD, "--", "sim", examples / "door-bots.toml", "--config", examples / "door.toml", cwd=tmp_path
    )


@pytest.fixture
def install_and_play(cargo, repository, tmp_path):
    """A function that installs tickback from a source, and asserts that `demo` and `play` work in an empty folder."""

    def install(*source):
        empty = tmp_path / "empty"
        empty.mkdir()
        cargo("install", *QUICK_BUILD, "--debug", "--locked", "--root", tmp_path, *source, cwd=empty)
        installed = tmp_path / "bin/tickback"
        run(installed, "demo", cwd=empty)
        output = tmp_path / "play.out"
        with (
            output.open("wb") as file,
            background(installed, "play", "--listen", "127.0.0.1:0", cwd=empty, stdout=file),
        ):
            wait_until(lambda: "\n" in output.read_text(), "`play` to print its link", timeout_s=60)
            url = output.read_text().splitlines()[0]
            assert http_get(f"{url}client/tickback.wasm") == (repository / "web/client/tickback.wasm").read_bytes()
            assert b'"rewind":"ctf"' in http_get(f"{url}api/game")

    return install


@pytest.mark.cargo
def test_an_install_from_the_package_runs_the_demo_and_serves_the_game(install_and_play, package):
    install_and_play("--path", package)


@pytest.mark.on_request
def test_an_install_from_git_runs_the_demo_and_serves_the_game(install_and_play, repository):
    install_and_play("--git", f"file://{repository}", "tickback")


@pytest.mark.cargo
@pytest.mark.parametrize(
    ("enabled", "disabled"),
    [("client", "server"), ("", "server"), ("", "client")],
    ids=["client-without-server", "core-without-server", "core-without-client"],
)
def test_the_crates_of_a_disabled_feature_are_not_built(cargo, repository, enabled, disabled):
    flags = ["--locked", "--edges", "normal", "--prefix", "none", "--no-default-features", "--features", enabled]
    built = {line.split(" ")[0] for line in cargo("tree", *flags, cwd=repository).splitlines()}
    features = tomllib.loads((repository / "Cargo.toml").read_text())["features"]
    unwanted = {entry.removeprefix("dep:") for entry in features[disabled] if entry.startswith("dep:")}
    if enabled == "client":
        # The client's QUIC is built on these two, which the server also uses directly.
        unwanted -= {"ring", "quinn-udp"}
    assert unwanted
    assert built & unwanted == set()
