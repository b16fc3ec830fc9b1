"""Writes glTF levels for the tests: one triangle of floor, or very many triangles of hills."""

import json
import math
import random
import struct
from array import array

GLTF_FLOAT = 5126
HILL_CELL_M = 0.7


def write_floor(path):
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
        "accessors": [{"bufferView": 0, "componentType": GLTF_FLOAT, "count": 3, "type": "VEC3", **bounds}],
        "bufferViews": [{"buffer": 0, "byteLength": len(corners)}],
        "buffers": [{"uri": f"{path.stem}%20floor.data", "byteLength": len(corners)}],
    }
    path.write_text(json.dumps(document))


def write_hills(path, triangles, layout):
    """Writes a .glb file of rough hills, in triangles that share no vertices.

    The `layout` decides how well the level compresses. In `grid`, the corners of neighbouring triangles coincide.
    `shuffled` is the same with the triangles in random order. In `apart`, each corner is moved by up to 1 cm.
    """
    rng = random.Random(1)
    side = math.ceil(math.sqrt(triangles / 2))
    heights = [[2 * math.sin(x / 9) + rng.random() for x in range(side + 1)] for _ in range(side + 1)]
    faces = list(range(triangles))
    if layout == "shuffled":
        rng.shuffle(faces)
    coordinates = array("f")
    for face in faces:
        z, x = divmod(face // 2, side)
        for dx, dz in [(1, 0), (0, 1), (1, 1)] if face % 2 else [(0, 0), (0, 1), (1, 0)]:
            corner = (HILL_CELL_M * (x + dx), heights[z + dz][x + dx], HILL_CELL_M * (z + dz))
            coordinates.extend([value + rng.random() / 100 for value in corner] if layout == "apart" else corner)
    write_glb(path, coordinates)


def write_glb(path, coordinates):
    """Writes a .glb file of one mesh. `coordinates` is an array of floats, with nine for each triangle."""
    data = coordinates.tobytes()
    document = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": GLTF_FLOAT, "count": len(coordinates) // 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"byteLength": len(data)}],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN\0") + data
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
