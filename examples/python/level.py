"""Unpacks the level that a server sends, and computes the level's hash, as docs/protocol.md specifies.

`connection.py` feeds a `LevelDownload` with Level pieces, and takes the finished level when the Welcome arrives.
"""

import hashlib
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from geometry import Mesh
from messages import LevelPiece
from wire import MalformedError, Reader, decode_whole, encode_varint, unzigzag

MAX_PACKED_BYTES = 48_000_016
MAX_TRIANGLES = 1_000_000


@dataclass(frozen=True)
class Level:
    """A room's collision mesh."""

    # X, Y and Z of each vertex, each as the 32 bits of a float, which is how the level is packed and hashed.
    vertex_bits: list[tuple[int, ...]]
    # The indices of each triangle's three vertices.
    triangles: list[tuple[int, ...]]

    @classmethod
    def read_packed(cls, reader: Reader) -> Self:
        vertex_count = reader.varint(32)
        triangle_count = reader.varint(32)
        if triangle_count > MAX_TRIANGLES or vertex_count > 3 * triangle_count:
            raise MalformedError("the level is too large")
        corners = _read_column(reader, 3 * triangle_count)
        axes = [_read_column(reader, vertex_count) for _ in "xyz"]
        return cls.from_columns(corners, axes)

    @classmethod
    def from_columns(cls, corners: Sequence[int], axes: Sequence[Sequence[int]]) -> Self:
        """Builds a level from the column of corners and the X, Y and Z columns, which all hold differences."""
        vertices: list[tuple[int, ...]] = []
        indices: list[int] = []
        index = 0
        for code in corners:
            is_new_vertex = code == 0
            if is_new_vertex and len(vertices) < len(axes[0]):
                previous = vertices[index] if vertices else (0, 0, 0)
                index = len(vertices)
                vertices.append(tuple(_add_difference(previous[axis], axes[axis][index]) for axis in range(3)))
            elif is_new_vertex or (index := _add_difference(index, code - 1)) >= len(vertices):
                raise MalformedError("a triangle of the level has no such vertex")
            indices.append(index)
        return cls(vertices, [tuple(indices[start : start + 3]) for start in range(0, len(indices), 3)])

    def encode_plain(self) -> bytes:
        """Returns the encoding that the level's hash covers."""
        parts = [encode_varint(len(self.vertex_bits))]
        parts += [struct.pack("<3I", *vertex) for vertex in self.vertex_bits]
        parts.append(encode_varint(len(self.triangles)))
        parts += [encode_varint(index) for triangle in self.triangles for index in triangle]
        return b"".join(parts)

    def to_mesh(self) -> Mesh:
        vertices = [struct.unpack("<3f", struct.pack("<3I", *vertex)) for vertex in self.vertex_bits]
        return Mesh(vertices, self.triangles)


class LevelDownload:
    """Collects the pieces of a packed level."""

    def __init__(self) -> None:
        self._packed = bytearray()

    def add(self, piece: LevelPiece) -> None:
        if piece.offset == 0:
            self._packed.clear()
        is_within_total = piece.offset + len(piece.data) <= piece.total_bytes <= MAX_PACKED_BYTES
        if piece.offset != len(self._packed) or not is_within_total:
            raise MalformedError("a piece of the level is out of place")
        self._packed += piece.data

    def finish(self, expected_hash: bytes) -> Level:
        """Unpacks the pieces, and returns the level if its hash is `expected_hash`."""
        level = decode_whole(bytes(self._packed), Level.read_packed)
        if hashlib.sha256(level.encode_plain()).digest() != expected_hash:
            raise MalformedError("the level does not match its hash")
        return level


def _read_column(reader: Reader, count: int) -> Sequence[int]:
    """Reads `count` 32-bit numbers from four zlib streams, each of which holds one byte of every number."""
    interleaved = bytearray(4 * count)
    for byte_index in range(4):
        try:
            # The limit keeps a small stream from inflating to fill the memory.
            inflated = zlib.decompressobj().decompress(reader.blob(MAX_PACKED_BYTES), count + 1)
        except zlib.error as error:
            raise MalformedError(f"the level does not inflate: {error}") from error
        if len(inflated) != count:
            raise MalformedError("a column of the level has the wrong length")
        interleaved[byte_index::4] = inflated
    return struct.unpack(f"<{count}I", interleaved)


def _add_difference(base: int, zigzag_code: int) -> int:
    return (base + unzigzag(zigzag_code)) % 2**32
