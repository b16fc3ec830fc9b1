"""The byte encodings and the framing of docs/protocol.md.

Every message but the snapshot is read with a `Reader` and written with the `encode_` functions of this module.
"""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

MAX_DATAGRAM_BYTES = 1150
MAX_BODY_BYTES = 256 * 1024
MAX_TICK = 2**40
TICKS_PER_SECOND = 60
SUBTICKS_PER_TICK = 256

T = TypeVar("T")


class MalformedError(Exception):
    """The bytes do not decode."""


class TruncatedError(MalformedError):
    """The bytes end too soon. On the stream, the rest may be on its way."""


class Reader:
    """Reads values from the front of some bytes. Each method is named after the type that the method reads."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.offset = 0

    def is_at_end(self) -> bool:
        return self.offset == len(self._data)

    def take(self, count: int) -> bytes:
        """Returns the next `count` bytes."""
        start = self.offset
        if start + count > len(self._data):
            raise TruncatedError("a message is cut short")
        self.offset += count
        return self._data[start : self.offset]

    def u8(self) -> int:
        return self.take(1)[0]

    def i8(self) -> int:
        return wrap(self.u8(), 8)

    def boolean(self) -> bool:
        return self.variant((False, True))

    def varint(self, width: int) -> int:
        """Reads an unsigned number, which must fit in `width` bits."""
        value = 0
        for shift in range(0, width, 7):
            byte = self.u8()
            value |= (byte & 0x7F) << shift
            if byte < 0x80 and value >> width == 0:
                return value
        raise MalformedError(f"a number is wider than {width} bits")

    def zigzag(self, width: int) -> int:
        return unzigzag(self.varint(width))

    def f32(self) -> float:
        return float(struct.unpack("<f", self.take(4))[0])

    def tick(self) -> int:
        return check_tick(self.varint(64))

    def member_id(self) -> int:
        return self.varint(16)

    def blob(self, max_bytes: int = MAX_BODY_BYTES) -> bytes:
        """Reads the specification's `bytes`, which is a length and then that many bytes."""
        length = self.varint(64)
        if length > max_bytes:
            raise MalformedError("a message is too large")
        return self.take(length)

    def string(self) -> str:
        try:
            return self.blob().decode()
        except UnicodeDecodeError as error:
            raise MalformedError("a string is not UTF-8") from error

    def option(self, read: Callable[[], T]) -> T | None:
        return read() if self.boolean() else None

    def list_of(self, read: Callable[[], T]) -> list[T]:
        return [read() for _ in range(self.varint(64))]

    def variant(self, variants: Sequence[T]) -> T:
        """Reads the number that opens an `enum`, and returns the item of `variants` with that index."""
        index = self.varint(32)
        if index >= len(variants):
            raise MalformedError(f"an enum has no variant {index}")
        return variants[index]


def decode_whole(body: bytes, read: Callable[[Reader], T]) -> T:
    """Returns the result of `read`, which must use every byte of `body`."""
    reader = Reader(body)
    value = read(reader)
    if not reader.is_at_end():
        raise MalformedError("a message has bytes left over")
    return value


def check_tick(tick: int) -> int:
    if not 0 <= tick <= MAX_TICK:
        raise MalformedError(f"the tick {tick} is out of range")
    return tick


def wrap(value: int, width: int) -> int:
    """Returns the low `width` bits of `value` as a two's complement number."""
    half = 1 << (width - 1)
    return (value + half) % (2 * half) - half


def unzigzag(code: int) -> int:
    return (code >> 1) ^ -(code & 1)


def encode_varint(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)


def encode_zigzag(value: int) -> bytes:
    return encode_varint(2 * value if value >= 0 else -2 * value - 1)


def encode_blob(data: bytes) -> bytes:
    return encode_varint(len(data)) + data


def encode_string(text: str) -> bytes:
    return encode_blob(text.encode())


def encode_option(value: T | None, encode: Callable[[T], bytes]) -> bytes:
    return b"\0" if value is None else b"\1" + encode(value)


@dataclass(frozen=True)
class Message:
    """A tag, and a body that has not been decoded."""

    tag: int
    body: bytes

    def encode(self) -> bytes:
        return bytes([self.tag]) + encode_blob(self.body)


def split_messages(data: bytes) -> tuple[list[Message], bytes]:
    """Returns the whole messages at the front of `data`, and the bytes that follow the last whole message."""
    reader = Reader(data)
    messages: list[Message] = []
    while True:
        start = reader.offset
        try:
            messages.append(Message(reader.u8(), reader.blob()))
        except TruncatedError:
            return messages, data[start:]
