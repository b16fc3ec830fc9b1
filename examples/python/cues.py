"""Decodes cues, which tell a client what to draw of shots, from "Cues" in docs/protocol-arena.md.

Cues travel in datagrams, so a tick's cues can arrive more than once. `arena.py` puts them in an `EffectQueue`, which
releases each cue once, with the picture that the cue belongs to. Points are in metres, and times are in subticks.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from geometry import Vector, from_millimetres, to_vector
from snapshots import HISTORY_TICKS
from wire import SUBTICKS_PER_TICK, MalformedError, Reader

MAX_COURSE_FLOAT = 1_000_000


@dataclass(frozen=True)
class Target:
    """Something that a shot has met."""

    # "level", "mover", "player" or "entity".
    kind: str
    # The mover's number, the player's id, or the entity's slot.
    number: int | None = None
    # The generation of an entity.
    generation: int | None = None

    @classmethod
    def read(cls, reader: Reader) -> Self:
        match kind := reader.variant(("level", "mover", "player", "entity")):
            case "mover":
                return cls(kind, reader.u8())
            case "player":
                return cls(kind, reader.member_id())
            case "entity":
                return cls(kind, reader.varint(16), reader.varint(16))
        return cls(kind)


@dataclass(frozen=True)
class End:
    """Where a shot ends. A shot that ends in the air has no target and no surface normal."""

    point: Vector
    target: Target | None = None
    normal: Vector | None = None

    @classmethod
    def read(cls, reader: Reader) -> Self:
        point = _read_point(reader)
        has_target = reader.boolean()
        if not has_target:
            return cls(point)
        return cls(point, Target.read(reader), to_vector([reader.i8() / 127 for _ in "xyz"]))


@dataclass(frozen=True)
class ProjectileId:
    shooter_id: int
    shot: int
    pellet: int

    @classmethod
    def read(cls, reader: Reader) -> Self:
        return cls(shooter_id=reader.member_id(), shot=reader.varint(64), pellet=reader.u8())


@dataclass(frozen=True)
class Ray:
    """One pellet of another player's hitscan shot, or a swing at one victim."""

    shooter_id: int
    weapon: int
    is_first_ray: bool
    end: End


@dataclass(frozen=True)
class Course:
    """A projectile's state after `steps` ticks of a flight that began at `launch_subticks`."""

    projectile: ProjectileId
    weapon: int
    launch_subticks: int
    position: Vector
    velocity_m_per_s: Vector
    steps: int
    flown_m: float

    @classmethod
    def read(cls, reader: Reader) -> Self:
        def read_float() -> float:
            value = reader.f32()
            if not abs(value) < MAX_COURSE_FLOAT:
                raise MalformedError(f"a projectile's course has the number {value}")
            return value

        return cls(
            projectile=ProjectileId.read(reader),
            weapon=reader.u8(),
            launch_subticks=reader.zigzag(64),
            position=(read_float(), read_float(), read_float()),
            velocity_m_per_s=(read_float(), read_float(), read_float()),
            steps=reader.varint(16),
            flown_m=read_float(),
        )


@dataclass(frozen=True)
class Landing:
    """A projectile has ended its flight."""

    projectile: ProjectileId
    weapon: int
    time_subticks: int
    end: End


@dataclass(frozen=True)
class Void:
    """A projectile has gone, with no landing."""

    projectile: ProjectileId


@dataclass(frozen=True)
class Tracer:
    """A ray that the game's rules have fired."""

    weapon: int
    start: Vector
    end: End


@dataclass(frozen=True)
class Blast:
    """A blast that the game's rules have set off."""

    weapon: int
    centre: Vector


Cue = Ray | Course | Landing | Void | Tracer | Blast


@dataclass(frozen=True)
class Effect:
    """A cue, and the tick in which the server made the cue."""

    tick: int
    cue: Cue

    def due_subticks(self) -> int:
        """Returns the time that a view must reach before the effect is shown."""
        earliest = SUBTICKS_PER_TICK * (self.tick - 1) + 1
        latest = SUBTICKS_PER_TICK * (self.tick + 2)
        match self.cue:
            case Landing():
                due = self.cue.time_subticks
            case Course():
                due = self.cue.launch_subticks + SUBTICKS_PER_TICK * (self.cue.steps - 1)
            case _:
                due = earliest
        return min(max(due, earliest), latest)


def decode_cues(body: bytes, snapshot_tick: int) -> dict[int, list[Cue]]:
    """Returns the cues in the body of a Cues message, by the tick of their batch."""
    reader = Reader(body)
    batches: dict[int, list[Cue]] = {}
    while not reader.is_at_end():
        tick = snapshot_tick - reader.u8()
        batch = Reader(reader.blob())
        batches[tick] = []
        while not batch.is_at_end():
            batches[tick].append(_read_cue(batch))
    return batches


class EffectQueue:
    """Drops repeated batches of cues, and holds each cue until the view reaches the cue's time."""

    def __init__(self) -> None:
        self._received_ticks: set[int] = set()
        self._waiting: list[Effect] = []

    def add(self, batches: dict[int, list[Cue]], snapshot_tick: int) -> None:
        for tick in sorted(batches.keys() - self._received_ticks):
            self._waiting += [Effect(tick, cue) for cue in batches[tick]]
            self._received_ticks.add(tick)
        self._received_ticks = {tick for tick in self._received_ticks if tick > snapshot_tick - HISTORY_TICKS}

    def take_due(self, view_time: float) -> list[Effect]:
        """Removes and returns the effects that are due at `view_time`, which is in ticks."""
        view_subticks = view_time * SUBTICKS_PER_TICK
        due = [effect for effect in self._waiting if effect.due_subticks() <= view_subticks]
        self._waiting = [effect for effect in self._waiting if effect.due_subticks() > view_subticks]
        return due


def _read_cue(reader: Reader) -> Cue:
    variants: list[Callable[[], Cue]] = [
        lambda: Ray(reader.member_id(), reader.u8(), reader.boolean(), End.read(reader)),
        lambda: Course.read(reader),
        lambda: Landing(ProjectileId.read(reader), reader.u8(), reader.zigzag(64), End.read(reader)),
        lambda: Void(ProjectileId.read(reader)),
        lambda: Tracer(reader.u8(), _read_point(reader), End.read(reader)),
        lambda: Blast(reader.u8(), _read_point(reader)),
    ]
    read_variant = reader.variant(variants)
    return read_variant()


def _read_point(reader: Reader) -> Vector:
    return from_millimetres([reader.zigzag(32) for _ in "xyz"])
