"""Encodes the messages that an arena's client sends, from "Inputs" in docs/protocol-arena.md.

`arena.py` makes one `Input` for each tick, and repeats the input in every datagram until the server has received it.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntFlag

from geometry import Aim
from picture import View
from snapshots import Receipt
from wire import MAX_DATAGRAM_BYTES, Message, encode_option, encode_varint, encode_zigzag

INPUTS_TAG = 16
TEAM_REQUEST_TAG = 17
KILLCAM_REQUEST_TAG = 18
MAX_INPUTS = 128
# The space that a datagram has left after its Ping and the other fields of the Inputs message.
MAX_INPUT_BYTES = MAX_DATAGRAM_BYTES - 50


class Changed(IntFlag):
    """The flags that open an input, and say which fields follow."""

    GAP = 0x01
    WALK = 0x02
    AIM = 0x04
    BUTTONS = 0x08
    WEAPON_CLASS_AND_LIFE = 0x10
    VIEW = 0x20
    SHOT = 0x40


@dataclass(frozen=True)
class Shot:
    """The view and the aim at a click of the trigger."""

    view: View
    aim: Aim
    # How far through the previous tick's move the shot starts, in 256ths.
    origin_fraction: int = 0


@dataclass(frozen=True)
class Input:
    """A player's controls for one tick."""

    tick: int
    view: View
    # The direction to walk along the world's X and Z, in 127ths of full speed.
    walk: tuple[int, int] = (0, 0)
    aim: Aim = field(default_factory=Aim)
    buttons: int = 0
    weapon: int = 0
    player_class: int | None = None
    life: int = 0
    shot: Shot | None = None

    def expected_next(self) -> "Input":
        """Returns the input against which the following input is encoded."""
        view = replace(self.view, from_tick=self.view.from_tick + 1)
        return replace(self, tick=self.tick + 1, view=view, shot=None)

    def encode(self, expected: "Input") -> bytes:
        """Returns the flags, and then the fields that differ from `expected`."""
        fields: dict[Changed, bytes] = {}
        if self.tick != expected.tick:
            fields[Changed.GAP] = encode_varint(self.tick - expected.tick)
        if self.walk != expected.walk:
            fields[Changed.WALK] = struct.pack("<2b", *self.walk)
        if self.aim != expected.aim:
            fields[Changed.AIM] = _encode_aim(self.aim)
        if self.buttons != expected.buttons:
            fields[Changed.BUTTONS] = encode_varint(self.buttons)
        if (self.weapon, self.player_class, self.life) != (expected.weapon, expected.player_class, expected.life):
            player_class = encode_option(self.player_class, lambda number: bytes([number]))
            fields[Changed.WEAPON_CLASS_AND_LIFE] = bytes([self.weapon]) + player_class + bytes([self.life])
        if self.view != expected.view:
            fields[Changed.VIEW] = self._encode_view(self.view)
        if shot := self.shot:
            fields[Changed.SHOT] = self._encode_view(shot.view) + _encode_aim(shot.aim) + bytes([shot.origin_fraction])
        flags = sum(fields.keys())
        return bytes([flags]) + b"".join(fields.values())

    def _encode_view(self, view: View) -> bytes:
        return encode_zigzag(self.tick - view.from_tick) + bytes([view.span, view.fraction])


def encode_inputs(receipt: Receipt, cue_copies: int, inputs: Sequence[Input]) -> Message:
    """Returns an Inputs message with as many of `inputs` as fit in a datagram, oldest first."""
    first_tick = inputs[0].tick if inputs else 0
    expected = Input(first_tick, View(first_tick))
    encoded_inputs = b""
    count = 0
    for next_input in inputs[:MAX_INPUTS]:
        encoded = next_input.encode(expected)
        if len(encoded_inputs) + len(encoded) > MAX_INPUT_BYTES:
            break
        encoded_inputs += encoded
        count += 1
        expected = next_input.expected_next()

    # Aimed messages belong to modes that are built on the arena.
    aimed_message_count = 0
    fields = [
        encode_option(receipt.newest_tick, encode_varint),
        encode_varint(receipt.missed),
        bytes([cue_copies, aimed_message_count]),
        encode_varint(first_tick),
        bytes([count]),
        encoded_inputs,
    ]
    return Message(INPUTS_TAG, b"".join(fields))


def encode_team_request(team: int) -> Message:
    return Message(TEAM_REQUEST_TAG, bytes([team]))


def encode_killcam_request() -> Message:
    return Message(KILLCAM_REQUEST_TAG, b"")


def _encode_aim(aim: Aim) -> bytes:
    return struct.pack("<Hh", aim.yaw, aim.pitch)
