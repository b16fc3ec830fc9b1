"""Decodes the events that an arena sends on the stream, from "Verdict" onwards in docs/protocol-arena.md.

`play.py` calls `decode_event` for each of the mode's stream messages. Each class is one message, or a part of one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from cues import Target
from rules import Rules
from wire import MalformedError, Message, Reader, decode_whole

FIRST_OBJECTIVE_TAG = 64
CAUSES = ("ray", "projectile", "blast", "swing", "hurt_volume", "fall", "crush")
JUDGED_OUTCOMES = ("hit", "miss", "blocked")
OUTCOMES = (
    *JUDGED_OUTCOMES,
    *("other", "cooldown", "reloading", "dead_shooter", "old_life", "cover", "expired", "match_over", "switching"),
    "refused",
)
CLAMPS = ("other", "future", "window", "latency", "backwards", "stray")
TEAM_REFUSALS = ("not_allowed", "no_such_team", "team_full", "too_soon")


@dataclass(frozen=True)
class Hit:
    """The first thing that a pellet met, and the index of the hitbox."""

    target: Target
    part: int


@dataclass(frozen=True)
class Clamp:
    """The bound that a shot's view broke, and the time of the view that the server used in its place."""

    bound: str
    view_subticks: int


@dataclass(frozen=True)
class Verdict:
    """The server's judgement of one pellet of this client's shot."""

    shot: int
    pellet: int
    # This is 0 for the pellet's own verdict, and counts from 1 for further victims of a blast or a swing.
    further: int
    has_more: bool
    cause: str
    outcome: str
    hit: Hit | None
    damage: int
    rewind_subticks: int
    clamp: Clamp | None

    @classmethod
    def read(cls, reader: Reader) -> Self:
        return cls(
            shot=reader.varint(64),
            pellet=reader.u8(),
            further=reader.varint(16),
            has_more=reader.boolean(),
            cause=_read_name(reader, CAUSES, "rules"),
            outcome=_read_name(reader, OUTCOMES, "other"),
            hit=reader.option(lambda: Hit(Target.read(reader), reader.u8())),
            damage=reader.varint(32),
            rewind_subticks=reader.varint(32),
            clamp=reader.option(lambda: Clamp(_read_name(reader, CLAMPS, "other"), reader.varint(64))),
        )

    def is_void(self) -> bool:
        """Returns whether a rule of the game cancelled the shot. The outcome then names the rule."""
        return self.outcome not in JUDGED_OUTCOMES


@dataclass(frozen=True)
class Blame:
    """How damage was done."""

    cause: str
    weapon: int | None
    # The victim's hitbox set and the part, if a hitbox was hit.
    hitbox: tuple[int, int] | None

    @classmethod
    def read(cls, reader: Reader) -> Self:
        return cls(
            cause=_read_name(reader, CAUSES, "rules"),
            weapon=reader.option(reader.u8),
            hitbox=reader.option(lambda: (reader.u8(), reader.u8())),
        )


@dataclass(frozen=True)
class Damage:
    victim_id: int
    attacker_id: int | None
    amount: int
    health_left: int
    blame: Blame
    # The yaw from the victim towards the source, in 32nds of a turn. Only the victim gets a bearing.
    bearing: int | None

    @classmethod
    def read(cls, reader: Reader) -> Self:
        return cls(
            victim_id=reader.member_id(),
            attacker_id=reader.option(reader.member_id),
            amount=reader.varint(32),
            health_left=reader.varint(32),
            blame=Blame.read(reader),
            bearing=reader.option(reader.u8),
        )


@dataclass(frozen=True)
class Death:
    victim_id: int
    killer_id: int | None
    blame: Blame


@dataclass(frozen=True)
class PickedUp:
    """This client's player has taken the pickup with this number."""

    pickup: int


@dataclass(frozen=True)
class Score:
    player_id: int
    score: int


@dataclass(frozen=True)
class TeamScore:
    team: int
    score: int


@dataclass(frozen=True)
class Stat:
    """The new value of one of a player's figures, such as `kills`."""

    player_id: int
    name: str
    value: int


@dataclass(frozen=True)
class RoundTrips:
    milliseconds_by_player_id: dict[int, int]

    @classmethod
    def read(cls, reader: Reader) -> Self:
        return cls(dict(reader.list_of(lambda: (reader.member_id(), reader.varint(16)))))


@dataclass(frozen=True)
class TeamRefused:
    reason: str


@dataclass(frozen=True)
class KillcamPiece:
    """A part of a killcam's clip, which this client does not play."""

    is_last: bool
    data: bytes


@dataclass(frozen=True)
class ObjectiveEvent:
    """A message of a mode that is built on the arena, such as capture the flag. The body is not decoded."""

    tag: int
    body: bytes


CombatEvent = Verdict | Damage | Death | PickedUp | KillcamPiece
ScoreboardEvent = Score | TeamScore | Stat | RoundTrips | TeamRefused
Event = CombatEvent | ScoreboardEvent | ObjectiveEvent

READERS_BY_TAG: dict[int, Callable[[Reader], Event]] = {
    34: Verdict.read,
    35: Damage.read,
    36: lambda reader: Death(reader.member_id(), reader.option(reader.member_id), Blame.read(reader)),
    37: lambda reader: PickedUp(reader.varint(64)),
    38: lambda reader: Score(reader.member_id(), reader.zigzag(32)),
    39: lambda reader: TeamScore(reader.u8(), reader.zigzag(32)),
    40: lambda reader: Stat(reader.member_id(), reader.string(), reader.zigzag(32)),
    41: RoundTrips.read,
    42: lambda reader: TeamRefused(reader.variant(TEAM_REFUSALS)),
    43: lambda reader: KillcamPiece(reader.boolean(), reader.blob()),
}


def decode_event(message: Message, rules: Rules) -> Event:
    if message.tag >= FIRST_OBJECTIVE_TAG:
        return ObjectiveEvent(message.tag, message.body)
    if message.tag not in READERS_BY_TAG:
        raise MalformedError(f"the stream has a message with the unexpected tag {message.tag}")
    event = decode_whole(message.body, READERS_BY_TAG[message.tag])
    if isinstance(event, PickedUp) and event.pickup >= len(rules.pickup_names):
        raise MalformedError(f"there is no pickup {event.pickup}")
    if isinstance(event, TeamScore) and event.team >= rules.team_count:
        raise MalformedError(f"there is no team {event.team}")
    return event


def _read_name(reader: Reader, names: tuple[str, ...], fallback: str) -> str:
    """Reads a `u8` code, and returns its name in `names`, or `fallback` for a code that `names` lacks."""
    code = reader.u8()
    return names[code] if code < len(names) else fallback
