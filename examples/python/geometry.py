"""Vectors, aims, and the intersection of a ray with triangles and capsules.

The world is right-handed with Y up, and every length here is in metres. `picture.py` uses this module to find the
thing that is under the crosshair.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

Vector = tuple[float, float, float]

ZERO: Vector = (0.0, 0.0, 0.0)
MM_PER_M = 1000
YAW_UNITS_PER_TURN = 65536
PITCH_UNITS_PER_HALF_TURN = 65536
MAX_PITCH = 32767
# A ray that starts inside a player's hitbox hits only if the ray comes this much nearer to the hitbox's axis.
POINT_BLANK_APPROACH_M = 0.005


def to_vector(values: Iterable[float]) -> Vector:
    x, y, z = values
    return x, y, z


def from_millimetres(millimetres: Iterable[float]) -> Vector:
    return to_vector(value / MM_PER_M for value in millimetres)


def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


def subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def scale(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def lerp(a: Vector, b: Vector, share: float) -> Vector:
    """Returns the point that is `share` of the way from `a` to `b`."""
    return add(a, scale(subtract(b, a), share))


@dataclass(frozen=True)
class Aim:
    """A direction in the protocol's units. An aim of 0 looks along -Z, and positive angles turn left and up."""

    yaw: int = 0
    pitch: int = 0

    @classmethod
    def towards(cls, eye: Vector, point: Vector, left_m: float = 0) -> Self:
        """Returns the aim from `eye` that passes `left_m` metres to the left of `point`."""
        x, y, z = subtract(point, eye)
        ground_distance = math.hypot(x, z)
        yaw = math.atan2(-x, -z) + math.asin(left_m / max(ground_distance, abs(left_m), 1e-9))
        pitch = math.atan2(y, ground_distance)
        return cls(
            yaw=round(yaw / math.tau * YAW_UNITS_PER_TURN) % YAW_UNITS_PER_TURN,
            pitch=min(round(pitch / math.pi * PITCH_UNITS_PER_HALF_TURN), MAX_PITCH),
        )

    def forward(self) -> Vector:
        """Returns the unit vector along the aim."""
        return self.turn(self.tilt((0, 0, -1)))

    def tilt(self, point: Vector) -> Vector:
        """Rotates `point` about the X axis by the pitch."""
        angle = self.pitch / PITCH_UNITS_PER_HALF_TURN * math.pi
        x, y, z = point
        return x, y * math.cos(angle) - z * math.sin(angle), z * math.cos(angle) + y * math.sin(angle)

    def turn(self, point: Vector) -> Vector:
        """Rotates `point` about the Y axis by the yaw."""
        angle = self.yaw / YAW_UNITS_PER_TURN * math.tau
        x, y, z = point
        return x * math.cos(angle) + z * math.sin(angle), y, z * math.cos(angle) - x * math.sin(angle)


class Mesh:
    """Triangles that are solid from both sides."""

    def __init__(self, vertices: Sequence[Vector], triangles: Iterable[Sequence[int]]) -> None:
        # Each triangle is kept as one corner and the two edges that leave that corner.
        self._triangles = [
            (vertices[a], subtract(vertices[b], vertices[a]), subtract(vertices[c], vertices[a]))
            for a, b, c in triangles
        ]

    def cast_ray(self, origin: Vector, direction: Vector) -> float:
        """Returns the distance to the nearest triangle along a unit `direction`, or infinity if the ray meets none.

        This is the Moller-Trumbore test of every triangle. A large level would need a BVH.
        """
        nearest = math.inf
        for corner, first_edge, second_edge in self._triangles:
            direction_cross_edge = cross(direction, second_edge)
            determinant = dot(first_edge, direction_cross_edge)
            if determinant == 0:
                continue
            offset = subtract(origin, corner)
            u = dot(offset, direction_cross_edge) / determinant
            if not 0 <= u <= 1:
                continue
            offset_cross_edge = cross(offset, first_edge)
            v = dot(direction, offset_cross_edge) / determinant
            distance = dot(second_edge, offset_cross_edge) / determinant
            if v >= 0 and u + v <= 1 and 0 < distance < nearest:
                nearest = distance
        return nearest


@dataclass(frozen=True)
class Capsule:
    """The points within `radius` of the line from `a` to `b`. A capsule whose ends are equal is a sphere."""

    a: Vector
    b: Vector
    radius: float

    def centre(self) -> Vector:
        return lerp(self.a, self.b, 0.5)

    def cast_ray(self, origin: Vector, direction: Vector) -> float:
        """Returns the distance at which a ray meets the capsule, or infinity if the ray misses."""
        start_distance = math.dist(origin, lerp(self.a, self.b, _nearest_share(origin, self.a, self.b)))
        if start_distance <= self.radius:
            return 0 if self._is_point_blank_hit(origin, direction, start_distance) else math.inf
        distances = [self._reach_radius(subtract(origin, end), direction) for end in (self.a, self.b)]
        length = math.dist(self.a, self.b)
        if length > 0:
            # Seen along its axis, the cylinder between the two ends is a circle.
            axis = scale(subtract(self.b, self.a), 1 / length)
            offset = subtract(origin, self.a)
            distance = self._reach_radius(cross(offset, axis), cross(direction, axis))
            if distance < math.inf and 0 <= dot(offset, axis) + distance * dot(direction, axis) <= length:
                distances.append(distance)
        return min(distances)

    def _is_point_blank_hit(self, origin: Vector, direction: Vector, start_distance: float) -> bool:
        """Returns whether a ray that starts inside, `start_distance` from the axis, heads towards the axis."""
        # Seen along the ray, the ray is a point at zero and the axis is the line between these two ends.
        seen_a, seen_b = (cross(subtract(end, origin), direction) for end in (self.a, self.b))
        share = _nearest_share(ZERO, seen_a, seen_b)
        is_ahead = dot(subtract(lerp(self.a, self.b, share), origin), direction) > 0
        return is_ahead and math.hypot(*lerp(seen_a, seen_b, share)) <= start_distance - POINT_BLANK_APPROACH_M

    def _reach_radius(self, start: Vector, step: Vector) -> float:
        """Returns the `t` at which the length of `start + t * step` falls to the radius, or else infinity."""
        approach = -dot(start, step)
        discriminant = approach**2 - dot(step, step) * (dot(start, start) - self.radius**2)
        if approach <= 0 or discriminant < 0:
            return math.inf
        distance = (approach - math.sqrt(discriminant)) / dot(step, step)
        return distance if distance >= 0 else math.inf


def _nearest_share(point: Vector, a: Vector, b: Vector) -> float:
    """Returns how far along the line from `a` to `b` the nearest point to `point` is, from 0 to 1."""
    line = subtract(b, a)
    if line == ZERO:
        return 0
    return min(max(dot(subtract(point, a), line) / dot(line, line), 0), 1)
