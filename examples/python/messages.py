"""The messages that every room has in common, from docs/protocol.md.

A message from the client has an `encode` function. A message from the server has a `read` method, which
`wire.decode_whole` calls. `connection.py` sends and receives these messages, and `notices.py` has the Notice.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

from wire import Message, Reader, encode_option, encode_string, encode_varint

VERSION = 2
FIRST_MODE_TAG = 16
HASH_BYTES = 32
REJOIN_KEY_BYTES = 16


class Tag(IntEnum):
    HELLO = 0
    WELCOME = 1
    LEVEL_PIECE = 2
    PING = 3
    PONG = 4
    NOTICE = 5
    SAY = 6
    NEXT_MAP = 7
    READY_FOR_MAP = 8
    GOODBYE = 10


ROLES = ("player", "spectator")
AUDIENCES = ("everyone", "team", "spectators")


def encode_hello(
    room: str,
    name: str,
    *,
    role: str = "player",
    token: str | None = None,
    rejoin_key: bytes | None = None,
    build: str = "",
    level_hashes: Sequence[bytes] = (),
    guests: int = 0,
) -> Message:
    fields = [
        encode_varint(VERSION),
        encode_string(room),
        encode_varint(ROLES.index(role)),
        encode_string(name),
        encode_option(token, encode_string),
        encode_option(rejoin_key, bytes),
        encode_string(build),
        encode_varint(len(level_hashes)),
        *level_hashes,
        bytes([guests]),
    ]
    return Message(Tag.HELLO, b"".join(fields))


def encode_ping(sequence: int, sent_subticks: int, round_trip_subticks: int) -> Message:
    return Message(Tag.PING, bytes([sequence]) + encode_varint(sent_subticks) + encode_varint(round_trip_subticks))


def encode_say(audience: str, line: str) -> Message:
    return Message(Tag.SAY, encode_varint(AUDIENCES.index(audience)) + encode_string(line))


def encode_ready_for_map(map_start: int, *, needs_level: bool, last_ping_subticks: int) -> Message:
    body = encode_varint(map_start) + bytes([needs_level]) + encode_varint(last_ping_subticks)
    return Message(Tag.READY_FOR_MAP, body)


@dataclass(frozen=True)
class Member:
    """A player or a spectator. The specification calls this type `player`."""

    id: int
    name: str
    team: int | None
    role: str
    is_bot: bool

    @classmethod
    def read(cls, reader: Reader) -> Self:
        return cls(
            id=reader.member_id(),
            name=reader.string(),
            team=reader.option(reader.u8),
            role=reader.variant(ROLES),
            is_bot=reader.boolean(),
        )


@dataclass(frozen=True)
class LevelPiece:
    """A part of a packed level of `total_bytes`, which belongs at `offset`."""

    offset: int
    total_bytes: int
    data: bytes

    @classmethod
    def read(cls, reader: Reader) -> Self:
        return cls(offset=reader.varint(32), total_bytes=reader.varint(32), data=reader.blob())


@dataclass(frozen=True)
class Welcome:
    """Lets the client into a room. The server sends another Welcome after each change of map."""

    member: Member
    room: str
    rejoin_key: bytes
    grace_ms: int
    tick_zero_unix_us: int
    mode: str
    revision: int
    rules_json: str
    level_hash: bytes | None
    map_name: str | None
    map_start: int

    @classmethod
    def read(cls, reader: Reader) -> Self:
        return cls(
            member=Member.read(reader),
            room=reader.string(),
            rejoin_key=reader.take(REJOIN_KEY_BYTES),
            grace_ms=reader.varint(32),
            tick_zero_unix_us=reader.zigzag(64),
            mode=reader.string(),
            revision=reader.varint(32),
            rules_json=reader.string(),
            level_hash=reader.option(lambda: reader.take(HASH_BYTES)),
            map_name=reader.option(reader.string),
            map_start=reader.tick(),
        )


@dataclass(frozen=True)
class Echo:
    """The time in one of the client's Pings, and how long before the Pong's tick that Ping reached the server."""

    sent_subticks: int
    waited_subticks: int


@dataclass(frozen=True)
class Pong:
    """Opens each datagram from the room."""

    sequence: int
    tick: int
    # The share of the client's datagrams that were lost.
    loss_thousandths: int
    echo: Echo | None

    @classmethod
    def read(cls, reader: Reader) -> Self:
        return cls(
            sequence=reader.u8(),
            tick=reader.tick(),
            loss_thousandths=reader.u8(),
            echo=reader.option(lambda: Echo(reader.varint(64), reader.zigzag(32))),
        )


@dataclass(frozen=True)
class NextMap:
    """Says that the room changed its map at the tick `map_start`."""

    map_start: int
    level_hash: bytes | None

    @classmethod
    def read(cls, reader: Reader) -> Self:
        return cls(map_start=reader.tick(), level_hash=reader.option(lambda: reader.take(HASH_BYTES)))


@dataclass(frozen=True)
class Goodbye:
    """The server's last message, with a close code and text for the player."""

    code: int
    reason: str

    @classmethod
    def read(cls, reader: Reader) -> Self:
        return cls(code=reader.varint(32), reason=reader.string())
