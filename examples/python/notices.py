"""The notices of docs/protocol.md, which report changes in a room's players or its match, and lines of chat.

`connection.py` decodes each Notice message with `read_notice`. Each class is one variant of that message.
"""

from collections.abc import Callable
from dataclasses import dataclass

from messages import AUDIENCES, Member
from wire import Reader

CHAT_REFUSALS = ("no_chat", "too_fast", "too_long", "rules")


@dataclass(frozen=True)
class Joined:
    player: Member


@dataclass(frozen=True)
class Left:
    player_id: int
    close_code: int


@dataclass(frozen=True)
class Dropped:
    """A player has lost its connection, and keeps its slot for the grace period."""

    player_id: int


@dataclass(frozen=True)
class Returned:
    player_id: int


@dataclass(frozen=True)
class MatchStarted:
    match_id: str


@dataclass(frozen=True)
class MatchEnded:
    reason_code: int
    # The final score of each player, by id.
    scores: dict[int, int]


@dataclass(frozen=True)
class Won:
    """Names the winner of a match, which is either a team or a player."""

    team: int | None = None
    player_id: int | None = None


@dataclass(frozen=True)
class TeamChanged:
    player: Member


@dataclass(frozen=True)
class Chat:
    speaker_id: int
    speaker_name: str
    audience: str
    line: str


@dataclass(frozen=True)
class ChatRefused:
    reason: str


Notice = Joined | Left | Dropped | Returned | MatchStarted | MatchEnded | Won | TeamChanged | Chat | ChatRefused


def read_notice(reader: Reader) -> Notice:
    def read_score() -> tuple[int, int]:
        return reader.member_id(), reader.zigzag(32)

    def read_won() -> Won:
        is_team = reader.variant((True, False))
        return Won(team=reader.u8()) if is_team else Won(player_id=reader.member_id())

    variants: list[Callable[[], Notice]] = [
        lambda: Joined(Member.read(reader)),
        lambda: Left(reader.member_id(), reader.varint(32)),
        lambda: Dropped(reader.member_id()),
        lambda: Returned(reader.member_id()),
        lambda: MatchStarted(reader.string()),
        lambda: MatchEnded(reader.u8(), dict(reader.list_of(read_score))),
        read_won,
        lambda: TeamChanged(Member.read(reader)),
        lambda: Chat(reader.member_id(), reader.string(), reader.variant(AUDIENCES), reader.string()),
        lambda: ChatRefused(reader.variant(CHAT_REFUSALS)),
    ]
    read_variant = reader.variant(variants)
    return read_variant()
