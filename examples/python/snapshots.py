"""Decodes snapshots and turns them into frames, from "Snapshot" in docs/protocol-arena.md.

A snapshot lists only the bodies that have changed, each as a difference from a baseline. A frame has every body at one
tick. `arena.py` gives each snapshot to a `FrameHistory`, and `picture.py` interpolates between two of the frames.
"""

from dataclasses import dataclass, replace
from typing import Self

from bits import BitReader
from geometry import Vector, from_millimetres
from movers import Run
from rules import Rules
from wire import MalformedError, check_tick, wrap

HISTORY_TICKS = 64
MAX_BASELINE_AGE = 56
EMPTY_SLOT_AGE = 63
MAX_EXTRAPOLATION_TICKS = 30
BODY_YAW_BITS = 10
ALL_MISSED = 0xFFFF

# The values that each type of field may take. A `u32` travels as an `i32`.
BOOL = range(2)
U8 = range(2**8)
OPTION_U8 = range(2**8 + 1)
U16 = range(2**16)
OPTION_U16 = range(2**16 + 1)
I16 = range(-(2**15), 2**15)
I32 = range(-(2**31), 2**31)
WEAPON = range(8)

SHARED_STATUS_FIELDS = [BOOL, U16, U8, OPTION_U8, U8, U8, U8, *[I32] * 4]
PLAYER_STATUS_FIELDS = [*SHARED_STATUS_FIELDS, BOOL, U8]
ENTITY_STATUS_FIELDS = [*SHARED_STATUS_FIELDS, U8]
OWN_STATE_FIELDS = [
    *[U8, I32, BOOL, *[I32] * 6],  # Fields 0 to 8, from the life to the velocity.
    *[U16, WEAPON, U16, I32, I32, BOOL, U8, BOOL],  # Fields 9 to 16, from the cooldown to `may choose`.
    *[U8, OPTION_U8, BOOL, U16, U16, U8, U16, U16, BOOL, U8],  # Fields 17 to 26, for movement.
    *[U16, U16, U8, U8],  # Fields 27 to 30, for the weapon in hand.
    *[U16] * 8 + [I16] * 8 + [U16] * 24,  # Fields 31 to 70, for each weapon.
    *[I32] * 12,  # Fields 71 to 82, which are the game's own.
    *[U8, U8, U8, I32, I32, I32] * 4,  # Fields 83 to 106, for the player's own blasts.
    *[U8, I32, I32, I32] * 2,  # Fields 107 to 114, for knockbacks.
    *[I32] * 5,  # Fields 115 to 119, for the inherited velocity and a dash's.
    OPTION_U16,  # Field 120, the spawn yaw.
]


class MissingBaselineError(Exception):
    """A snapshot is written against a frame or a body that the client lacks."""


@dataclass(frozen=True)
class Status:
    """A body's row of status fields, with a name for each field that this client uses."""

    fields: tuple[int, ...]

    @property
    def is_alive(self) -> bool:
        return self.fields[0] == 1

    @property
    def generation(self) -> int:
        """A counter that changes when the slot gets a new occupant, and when a player spawns."""
        return self.fields[1]

    @property
    def hitbox_set(self) -> int:
        return self.fields[2]

    @property
    def team(self) -> int | None:
        return self.fields[3] - 1 if self.fields[3] else None

    @property
    def teleport_count(self) -> int:
        return self.fields[4]

    @property
    def ride_mover(self) -> int:
        return self.fields[5]

    @property
    def ride_share(self) -> float:
        """How fully the body rides its mover, from 0 to 1."""
        return self.fields[6] / 16

    @property
    def shown(self) -> tuple[int, ...]:
        """The game's own four values, which are an entity's state."""
        return self.fields[7:11]

    @property
    def entity_kind(self) -> int:
        return self.fields[11]


@dataclass(frozen=True)
class Body:
    """A player or an entity at one tick."""

    status: Status
    position_mm: tuple[int, ...] = (0, 0, 0)
    velocity_mm_per_tick: tuple[int, ...] = (0, 0, 0)
    # The yaw is in 1,024ths of a turn, and the pitch is in 256ths of a half turn.
    yaw: int = 0
    pitch: int = 0

    def extrapolate(self, ticks: int) -> Self:
        """Returns the body after `ticks` more at its present velocity."""
        if ticks == 0 or not any(self.velocity_mm_per_tick):
            return self
        position = [wrap(self.position_mm[axis] + self.velocity_mm_per_tick[axis] * ticks, 32) for axis in range(3)]
        return replace(self, position_mm=tuple(position))


@dataclass(frozen=True)
class OwnState:
    """The server's state of this client's player, without the fields that only client-side prediction needs."""

    # The tick of the newest input that the server has, and of the last input that this state results from.
    received_tick: int
    played_tick: int
    # A counter that changes at each spawn.
    life: int
    health: int
    position: Vector
    cooldown_ticks: int
    weapon: int
    reload_ticks: int
    is_crouched: bool
    player_class: int
    # The rounds fired from each weapon's magazine.
    rounds_spent: tuple[int, ...]

    @classmethod
    def read(cls, bits: BitReader, snapshot_tick: int) -> Self:
        received_tick = snapshot_tick + bits.signed(2)
        played_tick = snapshot_tick + bits.signed(2)
        fields = bits.changes([0] * len(OWN_STATE_FIELDS), OWN_STATE_FIELDS)
        return cls(
            received_tick,
            played_tick,
            life=fields[0],
            health=fields[1] % 2**32,
            position=from_millimetres(fields[3:6]),
            cooldown_ticks=fields[9],
            weapon=fields[10],
            reload_ticks=fields[11],
            is_crouched=fields[14] == 1,
            player_class=fields[15],
            rounds_spent=fields[31:39],
        )


@dataclass(frozen=True)
class Frame:
    """The world as one tick left it."""

    tick: int
    # The body in each slot that is not empty.
    bodies: dict[int, Body]
    # The run of each mover.
    runs: list[Run]
    # The players who did not fit in the snapshot. Their bodies are only extrapolated, and shots pass through them.
    deferred_players: frozenset[int]
    own_state: OwnState | None


@dataclass(frozen=True)
class Receipt:
    """Tells the server which snapshots the client has kept, and so which snapshots can be baselines."""

    newest_tick: int | None = None
    # Bit n is set if the client lacks the snapshot of tick `newest_tick - 1 - n`.
    missed: int = ALL_MISSED

    def with_snapshot(self, tick: int) -> "Receipt":
        """Returns the receipt after keeping the snapshot of `tick`, which is later than `newest_tick`."""
        if self.newest_tick is None:
            return Receipt(tick)
        gap = min(tick - self.newest_tick, HISTORY_TICKS)
        kept = (~self.missed << 1 | 1) << (gap - 1)
        return Receipt(tick, ~kept & ALL_MISSED)


class FrameHistory:
    """The frames of the last 64 ticks, which are both the baselines of later snapshots and the sources of pictures."""

    def __init__(self, rules: Rules) -> None:
        self.frames: dict[int, Frame] = {}
        self.newest: Frame | None = None
        self.receipt = Receipt()
        self._rules = rules
        # For each slot that is not empty, the tick at which the slot was last listed and the body that was listed.
        self._last_listed: dict[int, tuple[int, Body]] = {}

    def add_snapshot(self, snapshot: bytes) -> Frame | None:
        """Decodes the body of a Snapshot message, and returns its frame, or None if a newer frame has already come.

        Raises MalformedError or MissingBaselineError, and then changes nothing.
        """
        bits = BitReader(snapshot)
        tick = check_tick(bits.unsigned(14))
        if self.newest and tick <= self.newest.tick:
            return None
        baseline_age = bits.bits(6)
        baseline = self._find_baseline(tick, baseline_age)
        own_state = self._read_own_state(bits, tick) if bits.flag() else None
        runs = self._read_runs(bits, tick, baseline)
        listed = self._read_slots(bits, tick, baseline_age)
        deferred = [slot for slot in range(self._rules.max_players) if bits.flag()] if bits.flag() else []
        bits.finish()

        frame = Frame(tick, self._update_bodies(tick, listed), runs, frozenset(deferred), own_state)
        self.frames = {kept.tick: kept for kept in self.frames.values() if kept.tick > tick - HISTORY_TICKS}
        self.frames[tick] = frame
        self.newest = frame
        self.receipt = self.receipt.with_snapshot(tick)
        return frame

    def _update_bodies(self, tick: int, listed: dict[int, Body | None]) -> dict[int, Body]:
        """Remembers the `listed` slots, and returns every body at `tick`. An unlisted body is extrapolated."""
        for slot, body in listed.items():
            if body is None:
                self._last_listed.pop(slot, None)
            else:
                self._last_listed[slot] = (tick, body)
        return {
            slot: body.extrapolate(min(tick - listed_tick, MAX_EXTRAPOLATION_TICKS))
            for slot, (listed_tick, body) in self._last_listed.items()
        }

    def _find_baseline(self, tick: int, age: int) -> Frame | None:
        """Returns the frame that is `age` ticks before `tick`, or None for an age of 0."""
        if age == 0:
            return None
        if age > min(MAX_BASELINE_AGE, tick):
            raise MalformedError(f"a baseline has the age {age}")
        if tick - age not in self.frames:
            raise MissingBaselineError(f"there is no frame for tick {tick - age}")
        return self.frames[tick - age]

    def _read_own_state(self, bits: BitReader, tick: int) -> OwnState:
        state = OwnState.read(bits, tick)
        if state.weapon >= len(self._rules.weapons) or 2 * state.player_class >= len(self._rules.player_hitbox_sets):
            raise MalformedError("the own state has a weapon or a class that the rules lack")
        return state

    def _read_runs(self, bits: BitReader, tick: int, baseline: Frame | None) -> list[Run]:
        def read_tick() -> int:
            return tick + bits.signed(6) if bits.flag() else 0

        runs = list(baseline.runs) if baseline else [Run()] * len(self._rules.movers)
        while bits.flag():
            mover = bits.bits(6)
            if mover >= len(runs):
                raise MalformedError(f"there is no mover {mover}")
            runs[mover] = Run(closed=read_tick(), opens=read_tick(), closes=read_tick())
        return runs

    def _read_slots(self, bits: BitReader, tick: int, default_age: int) -> dict[int, Body | None]:
        """Reads the list of slots, and returns the body in each listed slot, or None for a slot that is empty."""
        slot_count = self._rules.slot_count
        listed: dict[int, Body | None] = {}
        next_slot = 0
        while True:
            slot = next_slot if bits.flag() else bits.bits(slot_count.bit_length())
            if slot == slot_count:
                return listed
            if slot > slot_count:
                raise MalformedError(f"there is no slot {slot}")
            age = default_age if bits.flag() else bits.bits(6)
            listed[slot] = None if age == EMPTY_SLOT_AGE else self._read_slot(bits, tick, slot, age)
            next_slot = slot + 1

    def _read_slot(self, bits: BitReader, tick: int, slot: int, age: int) -> Body:
        is_player = slot < self._rules.max_players
        status_ranges = PLAYER_STATUS_FIELDS if is_player else ENTITY_STATUS_FIELDS
        baseline = self._find_baseline(tick, age)
        if baseline is None:
            predicted = Body(Status((0,) * len(status_ranges)))
        elif slot in baseline.bodies:
            predicted = baseline.bodies[slot].extrapolate(age)
        else:
            raise MissingBaselineError(f"slot {slot} is empty at tick {baseline.tick}")
        body = _read_body(bits, predicted, status_ranges)

        if is_player and body.status.hitbox_set >= len(self._rules.player_hitbox_sets):
            raise MalformedError("a player has a hitbox set that the rules lack")
        if not is_player and body.status.entity_kind >= len(self._rules.entity_kind_names):
            raise MalformedError("an entity has a kind that the rules lack")
        return body


def _read_body(bits: BitReader, predicted: Body, status_ranges: list[range]) -> Body:
    """Reads a body as its differences from `predicted`, which is its baseline extrapolated to the snapshot's tick."""
    position = list(predicted.position_mm)
    velocity = list(predicted.velocity_mm_per_tick)
    # X and Z share one flag, and Y has another.
    for axes in ((0, 2), (1,)):
        if not bits.flag():
            continue
        ticks_at_new_velocity = bits.unsigned(2)
        for axis in axes:
            velocity_change = bits.signed(5)
            remainder = bits.signed(0)
            velocity[axis] = wrap(velocity[axis] + velocity_change, 32)
            position[axis] = wrap(position[axis] + velocity_change * ticks_at_new_velocity + remainder, 32)
    yaw_change = bits.signed(2) if bits.flag() else 0
    yaw = (predicted.yaw + yaw_change) % 2**BODY_YAW_BITS
    pitch = wrap(predicted.pitch + bits.signed(0), 8)
    status = Status(bits.changes(predicted.status.fields, status_ranges))
    return Body(status, tuple(position), tuple(velocity), yaw, pitch)
