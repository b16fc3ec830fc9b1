"""Exports the capture the flag sample from Godot, with secrets and maps added. tests/godot/exported.gd plays it."""

import re
import shutil

import pytest

from common.program import write_file
from support import gltf, godot

pytestmark = pytest.mark.real_time

SECRET = "a-secret-that-must-not-ship"
SECRET_CONFIG = f'server.build = "{SECRET}"\n[room.arena]\n'
PRESET = """
[preset.0]
name="Linux"
platform="Linux"
runnable=true
export_filter="all_resources"
include_filter="modes/*.toml"
exclude_filter="notes.txt, SERVER/*"
[preset.0.options]
binary_format/architecture="x86_64"
"""
ADDED_FILES = {
    "export_presets.cfg": PRESET,
    # A script names this config, but the preset excludes it.
    "server/prod.toml": SECRET_CONFIG,
    # Only a comment names this config.
    "staging.toml": SECRET_CONFIG,
    # Only an excluded script names this config.
    "deploy.toml": SECRET_CONFIG,
    "server/deploy.gd": 'extends Node\nconst CONFIG: String = "res://deploy.toml"\n',
    "configs/practice.toml": '[room.arena]\nmap = "../maps/yard.gltf"\n',
    "modes/night.toml": '[room.arena]\nmap = "../maps/night.gltf"\n',
}
# The plugin must add these files to the pack. Godot itself packs modes/night.toml, which the preset includes.
EXPECTED_IN_PACK = [
    "ctf.toml",
    "level/foundry.level",
    "configs/practice.toml",
    *(f"maps/{name}{ending}" for name in ("yard", "pit", "night") for ending in (".gltf", " floor.data")),
]


def test_an_exported_pack_has_no_secret_and_hosts_with_none_of_the_project_beside_it(godot_project, tmp_path):
    sample = godot_project("ctf")
    for name, text in ADDED_FILES.items():
        write_file(sample.folder / name, text)
    (sample.folder / "maps").mkdir()
    for name in ("yard", "pit", "night", "unused"):
        gltf.write_floor(sample.folder / "maps" / f"{name}.gltf")
    game = godot.Project(tmp_path / "exported")
    shutil.copytree(sample.folder / "addons/tickback/bin", game.folder / "addons/tickback/bin")
    pack = game.folder / "game.pck"

    output = sample.run("--headless", "--export-pack", "Linux", pack)

    assert pack.read_bytes().count(SECRET.encode()) == 0
    packed = re.findall(r"^tickback: packed res://(.*), for ", output, re.MULTILINE)
    assert sorted(packed) == sorted(EXPECTED_IN_PACK)
    check = ["--headless", "--main-pack", pack, "-s", "res://checks/exported.gd"]
    godot.read_figures(game.run(*check, expected_error="is not in the exported game"))
