"""A player in an arena: what is on screen, inputs and shots, and the events that come back."""

import math
import struct
from dataclasses import dataclass

from clock import TICK_RATE
from connection import ClosedError, Connection
from level import Level, Vector
from snapshots import Body, Snapshots, View
from wire import MAX_DATAGRAM_BYTES, Message, Reader, Welcome, varint, zigzag

INPUTS, SNAPSHOT, VERDICT, DAMAGE = 16, 17, 18, 19
GAP, AIM, STATE, VIEW, SHOT = 0x01, 0x04, 0x08, 0x10, 0x20
OUTCOMES = ("hit", "miss", "blocked")

# Enough to ride out two lost snapshots, and one lost datagram of inputs.
INTERPOLATION_TICKS = 3.5
LEAD_TICKS = 2
MAX_INPUTS = 128
# What a datagram has left after its Ping and the head of the message.
INPUT_BYTES = MAX_DATAGRAM_BYTES - 50


@dataclass(frozen=True)
class Aim:
    yaw: int = 0
    pitch: int = 0

    @staticmethod
    def towards(eye: Vector, point: Vector, beside: float = 0) -> "Aim":
        """The aim that passes `beside` metres to the left of `point`."""
        x, y, z = (to - start for to, start in zip(point, eye, strict=True))
        distance = math.hypot(x, z)
        yaw = math.atan2(-x, -z) + math.asin(beside / max(distance, abs(beside), 1e-9))
        pitch = math.atan2(y, distance)
        return Aim(round(yaw / math.tau * 65536) % 65536, min(round(pitch / math.pi * 65536), 32767))

    def encode(self) -> bytes:
        return struct.pack("<Hh", self.yaw, self.pitch)


@dataclass(frozen=True)
class Input:
    tick: int
    aim: Aim
    life: int
    view: View
    shot: tuple[View, Aim] | None

    def encode(self, expected_tick: int) -> bytes:
        """Fields that have not changed could be left out. Sending them costs about ten bytes."""
        flags = GAP | AIM | STATE | VIEW | (SHOT if self.shot else 0)
        buttons = weapon = fraction = 0
        fields = [varint(self.tick - expected_tick), self.aim.encode(), bytes([buttons, weapon, self.life])]
        fields.append(self._encode_view(self.view))
        if self.shot:
            view, aim = self.shot
            fields += [self._encode_view(view), aim.encode(), bytes([fraction])]
        return bytes([flags]) + b"".join(fields)

    def _encode_view(self, view: View) -> bytes:
        return zigzag(self.tick - view.start) + bytes([view.span, view.fraction])


@dataclass(frozen=True)
class Verdict:
    shot: int
    pellet: int
    outcome: str
    clamped: bool
    rewind_ticks: float

    @staticmethod
    def decode(body: Reader) -> "Verdict":
        shot, pellet, code = body.varint(), body.u8(), body.u8()
        _target, _damage = body.option(lambda: (body.varint(), body.u8())), body.varint()
        outcome = OUTCOMES[code] if code < len(OUTCOMES) else "void"
        return Verdict(shot, pellet, outcome, body.u8() != 0, body.varint() / 256)


@dataclass(frozen=True)
class Damage:
    victim: int
    shooter: int | None
    amount: int
    health: int

    @staticmethod
    def decode(body: Reader) -> "Damage":
        return Damage(body.varint(), body.option(body.varint), body.varint(), body.varint())


@dataclass(frozen=True)
class Scene:
    view: View
    eye: Vector
    alive: bool
    others: dict[int, Body]


class Arena:
    """A player who stands still, and so needs no prediction to know where its shots start."""

    def __init__(self, connection: Connection, welcome: Welcome) -> None:
        if "props" not in welcome.rules:
            raise ClosedError(f"the mode {welcome.mode!r} is not an arena")
        self.scene: Scene | None = None
        self.aim = Aim()
        self.level = Level(welcome.level)
        self._connection, self._welcome = connection, welcome
        self._settings = welcome.rules["settings"]
        self._snapshots = Snapshots(welcome.rules["max_players"] + len(welcome.rules["props"]))
        self._unacknowledged: list[Input] = []
        self._tick = 0
        self._cooled_at = 0
        self._click: tuple[View, Aim] | None = None

    def middle(self, body: Body) -> Vector:
        """The middle of a player's first hitbox."""
        hitbox = self._settings["hitbox"]
        part = (hitbox["crouching"] if body.stance == 1 and hitbox["crouching"] else hitbox["standing"])[0]
        x, y, z = ((a + b) / 2 for a, b in zip(part["a"], part["b"] or part["a"], strict=True))
        sin, cos = math.sin(body.yaw * math.tau), math.cos(body.yaw * math.tau)
        return body.feet[0] + x * cos + z * sin, body.feet[1] + y, body.feet[2] + z * cos - x * sin

    def fire(self) -> int | None:
        """Fires along `aim` into the scene on screen. Returns the shot's number, or None if it cannot fire yet."""
        shot = self._tick + 1
        if not self.scene or not self.scene.alive or self._click or shot < self._cooled_at:
            return None
        self._click = self.scene.view, self.aim
        # Rounded up to whole ticks, so that no shot is early.
        self._cooled_at = shot + (self._settings["weapon"][0]["cooldown_ms"] * TICK_RATE + 999) // 1000
        return shot

    def update(self) -> list[Verdict | Damage]:
        """Takes what has come, makes the next scene and sends what is due. Call it once a frame."""
        happened: list[Verdict | Damage] = []
        for message in self._connection.messages():
            if message.tag == SNAPSHOT:
                self._snapshots.take(message.body)
            elif message.tag == VERDICT:
                happened.append(Verdict.decode(Reader(message.body)))
            elif message.tag == DAMAGE:
                happened.append(Damage.decode(Reader(message.body)))
        self._advance()
        self._connection.send(self._inputs())
        return happened

    def _advance(self) -> None:
        clock, own = self._connection.clock, self._snapshots.own
        if own is None or not clock.is_synced():
            return
        if self.scene is None:
            self._tick = max(own.received, own.played)
        shown = self.scene.view.time if self.scene else 0
        view = self._snapshots.view_at(max(clock.heard() - INTERPOLATION_TICKS, shown))
        if self.scene and view.time < shown:
            # Rounding to a 256th of a longer span must not take the view backwards.
            view = self._snapshots.view_at(math.ceil(shown))
        players = range(self._welcome.rules["max_players"])
        picture = self._snapshots.picture(view)
        others = {slot: body for slot, body in picture.items() if slot in players and slot != self._welcome.id}
        x, y, z = own.feet
        self.scene = Scene(view, (x, y + self._settings["movement"]["eye_height"], z), own.health > 0, others)

        due = int(clock.arrival() + LEAD_TICKS)
        while self._tick < due:
            # After a hitch, ticks are skipped; but a shot keeps the number that it was given.
            self._tick = self._tick + 1 if self._click else max(self._tick + 1, due - LEAD_TICKS)
            self._unacknowledged.append(Input(self._tick, self.aim, own.life, view, self._click))
            self._click = None
        self._unacknowledged = [sent for sent in self._unacknowledged if sent.tick > own.received][-MAX_INPUTS:]

    def _inputs(self) -> Message:
        first = expected = self._unacknowledged[0].tick if self._unacknowledged else 0
        inputs, count = b"", 0
        for waiting in self._unacknowledged:
            encoded = waiting.encode(expected)
            if len(inputs) + len(encoded) > INPUT_BYTES:
                break
            inputs, count, expected = inputs + encoded, count + 1, waiting.tick + 1
        newest = self._snapshots.newest
        acknowledged = b"\0" if newest is None else b"\1" + varint(newest)
        return Message(INPUTS, acknowledged + varint(first) + bytes([count]) + inputs)
