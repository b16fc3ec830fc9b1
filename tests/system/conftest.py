"""Fixtures that several modules of the system tests share. docs/testing.md says how to run the tests."""

import os
import shutil
from pathlib import Path

import pytest

from common import ROOT
from common.processes import run
from common.program import Tickback
from support import cargo, godot, guide
from support.browser import BROWSER_TESTS


@pytest.fixture(scope="session", autouse=True)
def environment_without_server_settings():
    """Removes the variables that would configure a server, so that the caller's shell cannot change a result."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("TICKBACK_") or name == "AGONES_SDK_HTTP_PORT":
                patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def tickback(pytestconfig, tmp_path_factory):
    """The binary under test. It is a copy, since a test that runs Cargo may replace the one in target/."""
    path = pytestconfig.getoption("--tickback")
    if not path.is_file():
        pytest.fail(f"there is no {path}: run `cargo build`, or give --tickback PATH", pytrace=False)
    return Tickback(Path(shutil.copy(path, tmp_path_factory.mktemp("bin") / "tickback")))


@pytest.fixture(scope="session")
def scenarios():
    """The folder of reference scenarios, which use third-party maps and so are not in the repository."""
    folder = Path(os.environ.get("SHARED", ROOT.parent / "shared"), "scenarios").resolve()
    if not folder.is_dir():
        pytest.skip(f"there is no {folder}; set SHARED to the folder that has the reference scenarios")
    return folder


@pytest.fixture(scope="session")
def guide_reader(tickback, tmp_path_factory):
    return guide.Reader(tickback, tmp_path_factory.mktemp("guide"))


@pytest.fixture(scope="session")
def godot_zips(tmp_path_factory):
    """The folder with the zips of the stock add-on and of its samples."""
    return godot.package(tmp_path_factory.mktemp("zips"))


@pytest.fixture(scope="session")
def imported_godot_projects(godot_zips, tmp_path_factory):
    """The project of each zip, by name, after Godot has imported it. Tests take copies, from `godot_project`."""
    zips = {"empty": "tickback-godot.zip", "ctf": "tickback-ctf.zip", "fighter": "tickback-fighter.zip"}
    return {name: godot.unpack(godot_zips / file, tmp_path_factory.mktemp(name)) for name, file in zips.items()}


@pytest.fixture
def godot_project(imported_godot_projects, tmp_path):
    """A function that returns a fresh project: `empty`, which has only the add-on, or the sample `ctf` or `fighter`."""
    return lambda name: imported_godot_projects[name].copy_to(tmp_path / name)


@pytest.fixture(scope="session")
def browser_environment(tickback):
    """The variables that every test in tests/browser needs. The fixture also installs their npm packages."""
    if not (BROWSER_TESTS / "node_modules").is_dir():
        run("npm", "ci", "--prefix", BROWSER_TESTS, "--no-audit", "--no-fund")
    return {"TICKBACK": str(tickback.path)}


@pytest.fixture(scope="session")
def fresh_wasm():
    """The path of the web client's WebAssembly as today's source builds it. FRESH_WASM can name a ready build."""
    if ready := os.environ.get("FRESH_WASM"):
        return Path(ready).resolve()
    run(ROOT / "scripts/wasm-cargo", "build", "-p", "tickback-web", "--profile", "web", timeout_s=cargo.BUILD_TIMEOUT_S)
    return ROOT / "target/wasm/wasm32-unknown-unknown/web/tickback_web.wasm"
