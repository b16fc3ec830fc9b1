"""The parts of an arena's rules that this client needs, from "The rules" in docs/protocol-arena.md.

The rules are the JSON in the Welcome. They give the room's slots, hitboxes, weapons and movers, without which a client
can neither decode a snapshot nor draw a picture.
"""

import json
import math
from dataclasses import dataclass
from typing import Any, Self

from geometry import Aim, Capsule, Vector, add, subtract, to_vector
from movers import Mover
from wire import TICKS_PER_SECOND, MalformedError

JsonObject = dict[str, Any]

DEFAULT_SPECTATOR_DELAY_MS = 10_000


@dataclass(frozen=True)
class Hitbox:
    """One of a player's hitboxes, for a body at the origin with a yaw and a pitch of 0."""

    capsule: Capsule
    # The point about which the hitbox tilts with the player's pitch, if the hitbox tilts.
    pivot: Vector | None

    @classmethod
    def from_json(cls, hitbox: JsonObject) -> Self:
        capsule = Capsule(to_vector(hitbox["a"]), to_vector(hitbox["b"] or hitbox["a"]), hitbox["radius"])
        return cls(capsule, to_vector(hitbox["pivot"]) if hitbox["pivot"] else None)

    def place(self, position: Vector, aim: Aim) -> Capsule:
        """Returns the hitbox in the world, for a player who stands at `position` and looks along `aim`."""

        def place_point(point: Vector) -> Vector:
            if self.pivot is not None:
                point = add(self.pivot, aim.tilt(subtract(point, self.pivot)))
            return add(position, aim.turn(point))

        return Capsule(place_point(self.capsule.a), place_point(self.capsule.b), self.capsule.radius)


@dataclass(frozen=True)
class Weapon:
    name: str
    range_m: float
    # The time between shots, rounded up so that no shot is early.
    cooldown_ticks: int
    # Whether a shot is one ray that goes exactly along the aim.
    is_single_ray: bool

    @classmethod
    def from_json(cls, weapon: JsonObject) -> Self:
        if rate := weapon.get("shots_per_minute"):
            cooldown_ticks = math.ceil(60 * TICKS_PER_SECOND / rate)
        else:
            cooldown_ticks = math.ceil((weapon["cooldown_ms"] or 0) * TICKS_PER_SECOND / 1000)
        modifiers = ("spread_degrees", "bloom", "recoil", "projectile", "splash", "melee")
        is_single_ray = not any(weapon.get(key) for key in modifiers) and weapon["pellets"] == 1
        return cls(weapon["name"], weapon["range"], cooldown_ticks, is_single_ray)


class Rules:
    """The rules of one map. Weapons, classes, movers, pickups and kinds of entity are each numbered from 0."""

    def __init__(self, rules_json: str) -> None:
        try:
            self._read(json.loads(rules_json))
        except (ValueError, LookupError, TypeError) as error:
            raise MalformedError(f"the room's rules are not those of an arena: {error!r}") from error

    def _read(self, rules: JsonObject) -> None:
        settings = rules["settings"]
        self.max_players: int = rules["max_players"]
        self.slot_count: int = self.max_players + rules["entity_slots"]
        self.team_count: int = settings["teams"]
        self.weapons = [Weapon.from_json(weapon) for weapon in settings["weapon"]]
        self.movers = [Mover(mover) for mover in rules["devices"]["movers"]]
        self.pickup_names: list[str] = [pickup["name"] for pickup in rules["devices"]["pickups"]]
        self.entity_kind_names: list[str] = [kind["name"] for kind in rules["entity_kinds"]]
        self.spectator_delay_ticks = _spectator_delay_ticks(settings["visibility"])

        # Each class has two hitbox sets and two eye heights: one for standing, and then one for crouching.
        self.player_hitbox_sets: list[list[Hitbox]] = []
        self._eye_heights_m: list[tuple[float, float]] = []
        for player_class in settings["class"].values() or [settings]:
            hitboxes = player_class["hitbox"] or settings["hitbox"]
            for stance in (hitboxes["standing"], hitboxes["crouching"] or hitboxes["standing"]):
                self.player_hitbox_sets.append([Hitbox.from_json(hitbox) for hitbox in stance])
            movement = player_class["movement"] or settings["movement"]
            self._eye_heights_m.append((movement["eye_height"], movement["crouch_eye_height"]))

    def eye_height_m(self, hitbox_set: int) -> float:
        """Returns the height of the eye above the feet, for the class and the stance that `hitbox_set` stands for."""
        player_class, stance = divmod(hitbox_set, 2)
        return self._eye_heights_m[player_class][stance]


def _spectator_delay_ticks(visibility: JsonObject) -> int:
    if not visibility["enabled"]:
        return 0
    delay_ms: int | None = visibility["spectator_delay_ms"]
    if delay_ms is None:
        delay_ms = DEFAULT_SPECTATOR_DELAY_MS if visibility["spectator_team"] is None else 0
    return (delay_ms * TICKS_PER_SECOND + 500) // 1000
