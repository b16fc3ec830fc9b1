"""Picks a view between two frames and builds its picture, from "The view" in docs/protocol-arena.md.

The server builds the same picture when it judges a shot, which is lag compensation. `arena.py` builds one picture in
each frame, and `play.py` aims at the players in that picture.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

from geometry import YAW_UNITS_PER_TURN, ZERO, Aim, Capsule, Mesh, Vector, add, from_millimetres, lerp, scale, subtract
from rules import Rules
from snapshots import BODY_YAW_BITS, Body, Frame, Status
from wire import wrap

MAX_SPAN_TICKS = 12
FRACTION_STEPS = 256
# How many of an aim's units make one of a body's units.
YAW_SCALE = 64
PITCH_SCALE = 256


@dataclass(frozen=True)
class View:
    """Names a picture: `fraction` 256ths of the way from the frame of `from_tick` to the frame `span` ticks later."""

    from_tick: int
    span: int = 0
    fraction: int = 0

    @classmethod
    def at_time(cls, time: float, frame_ticks: Collection[int]) -> Self:
        """Returns the view for `time`, in ticks, between the nearest of `frame_ticks`, which must not be empty."""
        before = max((tick for tick in frame_ticks if tick <= time), default=None)
        after = min((tick for tick in frame_ticks if tick > time), default=None)
        if after is None:
            return cls(max(frame_ticks))
        if before is None or after - before > MAX_SPAN_TICKS:
            return cls(after)
        span = after - before
        return cls(before, span, int((time - before) / span * FRACTION_STEPS))

    @property
    def to_tick(self) -> int:
        return self.from_tick + self.span

    @property
    def time(self) -> float:
        """The time that the view shows, in ticks."""
        return self.from_tick + self.span * self.fraction / FRACTION_STEPS


@dataclass(frozen=True)
class DrawnBody:
    """A living player or an entity as a picture shows it. The position is in metres."""

    position: Vector
    aim: Aim
    status: Status


@dataclass(frozen=True)
class PlayerHit:
    """The player that a ray meets, and the index of the hitbox in that player's hitbox set."""

    player_id: int
    part: int


class Picture:
    """Everything that is on screen for one view."""

    def __init__(
        self, rules: Rules, frames: Mapping[int, Frame], view: View, moment: float, delay_ticks: int = 0
    ) -> None:
        """Builds the picture with the movers at the tick `moment`. `delay_ticks` is the delay of a spectator."""
        start = frames[view.from_tick]
        end = frames[view.to_tick]
        self.view = view
        self.deferred_players = start.deferred_players | end.deferred_players
        self._rules = rules

        self.mover_offsets: list[Vector] = []
        # For each mover, how far the mover is drawn from where it was at the view's time.
        self._mover_shifts: dict[int, Vector] = {}
        for index, (mover, run) in enumerate(zip(rules.movers, end.runs, strict=True)):
            delay = delay_ticks if mover.is_timed else 0
            drawn = mover.drawn_offset(run, moment - delay, view.time)
            at_start = mover.offset_at_tick(run, start.tick - delay)
            at_end = mover.offset_at_tick(run, end.tick - delay)
            self.mover_offsets.append(drawn)
            self._mover_shifts[index] = subtract(drawn, lerp(at_start, at_end, view.fraction / FRACTION_STEPS))

        # Players are keyed by id, and entities by entity slot.
        self.players: dict[int, DrawnBody] = {}
        self.entities: dict[int, DrawnBody] = {}
        for slot, body in start.bodies.items():
            if not body.status.is_alive or slot not in end.bodies:
                continue
            drawn_body = self._interpolate(body, end.bodies[slot])
            if slot < rules.max_players:
                self.players[slot] = drawn_body
            else:
                self.entities[slot - rules.max_players] = drawn_body

    def hitboxes(self, player_id: int) -> list[Capsule]:
        """Returns a player's hitboxes in the world, in the order of their parts."""
        player = self.players[player_id]
        hitbox_set = self._rules.player_hitbox_sets[player.status.hitbox_set]
        return [hitbox.place(player.position, player.aim) for hitbox in hitbox_set]

    def distance_to_wall(self, level: Mesh, origin: Vector, direction: Vector) -> float:
        """Returns the distance at which a ray meets `level` or a mover, or infinity if the ray meets neither."""
        distance = level.cast_ray(origin, direction)
        for mover, offset in zip(self._rules.movers, self.mover_offsets, strict=True):
            distance = min(distance, mover.mesh.cast_ray(subtract(origin, offset), direction))
        return distance

    def first_player_hit(self, shooter_id: int, origin: Vector, direction: Vector, reach_m: float) -> PlayerHit | None:
        """Returns the first hitbox that a ray meets within `reach_m`, passing the shooter and deferred players."""
        hit = None
        for player_id in self.players.keys() - self.deferred_players - {shooter_id}:
            for part, capsule in enumerate(self.hitboxes(player_id)):
                distance = capsule.cast_ray(origin, direction)
                if distance < reach_m:
                    reach_m = distance
                    hit = PlayerHit(player_id, part)
        return hit

    def _interpolate(self, start: Body, end: Body) -> DrawnBody:
        fraction = self.view.fraction if _is_continuous(start.status, end.status) else 0
        position = lerp(self._shifted_position(start), self._shifted_position(end), fraction / FRACTION_STEPS)
        yaw_change = wrap(end.yaw - start.yaw, BODY_YAW_BITS)
        yaw = YAW_SCALE * start.yaw + math.floor(YAW_SCALE * yaw_change * fraction / FRACTION_STEPS)
        pitch = PITCH_SCALE * start.pitch + (end.pitch - start.pitch) * fraction
        return DrawnBody(position, Aim(yaw % YAW_UNITS_PER_TURN, pitch), start.status)

    def _shifted_position(self, body: Body) -> Vector:
        """Returns the position of `body` in metres, shifted so that a rider stays on its mover as drawn."""
        position = from_millimetres(body.position_mm)
        if body.status.ride_share == 0:
            return position
        return add(position, scale(self._mover_shifts.get(body.status.ride_mover, ZERO), body.status.ride_share))


def _is_continuous(start: Status, end: Status) -> bool:
    """Returns whether a body travelled between two frames, and did not die, spawn or teleport."""
    return (
        start.is_alive == end.is_alive
        and start.generation == end.generation
        and start.teleport_count == end.teleport_count
    )
