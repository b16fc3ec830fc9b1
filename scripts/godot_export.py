"""The files that check_godot.py adds to a sample before it exports it. tests/godot/exported.gd names some of them."""

import json
import struct
from pathlib import Path

SECRET = "a-secret-that-must-not-ship"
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
SECRET_CONFIG = f'server.build = "{SECRET}"\n[room.arena]\n'
# What the plugin must add. Godot itself packs modes/night.toml, which the preset includes.
EXPECTED_IN_PACK = [
    "ctf.toml",
    "level/foundry.level",
    "configs/practice.toml",
    *(f"maps/{name}{ending}" for name in ("yard", "pit", "night") for ending in (".gltf", " floor.data")),
]


def add_files_to_export(project: Path) -> None:
    files = {
        "export_presets.cfg": PRESET,
        # A script names this one, and the preset excludes it.
        "server/prod.toml": SECRET_CONFIG,
        # Only a comment names this one, and only an excluded script the next.
        "staging.toml": SECRET_CONFIG,
        "deploy.toml": SECRET_CONFIG,
        "server/deploy.gd": 'extends Node\nconst CONFIG: String = "res://deploy.toml"\n',
        "configs/practice.toml": '[room.arena]\nmap = "../maps/yard.gltf"\n',
        "modes/night.toml": '[room.arena]\nmap = "../maps/night.gltf"\n',
    }
    for name, text in files.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(text)
    (project / "maps").mkdir()
    for name in ("yard", "pit", "night", "unused"):
        write_floor(project / "maps" / f"{name}.gltf")


def write_floor(path: Path) -> None:
    """Writes a .gltf file of one triangle with a spawn on it, and its buffer in a file beside it."""
    corners = struct.pack("<9f", -50, 0, -50, 0, 0, 50, 50, 0, -50)
    path.with_name(f"{path.stem} floor.data").write_bytes(corners)
    bounds = {"min": [-50, 0, -50], "max": [50, 0, 50]}
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0, 1]}],
        "nodes": [{"name": "floor", "mesh": 0}, {"name": "spawn_a"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", **bounds}],
        "bufferViews": [{"buffer": 0, "byteLength": len(corners)}],
        "buffers": [{"uri": f"{path.stem}%20floor.data", "byteLength": len(corners)}],
    }
    path.write_text(json.dumps(document))
