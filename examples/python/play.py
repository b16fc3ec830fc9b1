"""Joins an arena, fires at the nearest enemy and then beside it, and prints a report as JSON.

The report has the server's verdicts on the shots, and the entities and the effects that the client saw.
"""

import argparse
import asyncio
import json
import math
import sys
import time
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

from arena import Arena, SnapshotCounts
from connection import ClosedError, Connection, Datagram, MapLoaded, Received, join
from cues import Course, Effect, Landing, Ray, Void
from events import Damage, Event, Verdict, decode_event
from geometry import Aim, Vector
from messages import encode_hello
from notices import Joined, Notice, TeamChanged
from picture import PlayerHit
from wire import MalformedError, Message

FRAME_S = 1 / 60
# The default body's radius is 0.4 m, so these shots are 2 cm inside the body's side and 5 cm outside it.
GRAZING_M = 0.38
BESIDE_M = 0.45
# How long the client waits for a target, a verdict or the first picture.
PATIENCE_S = 30


@dataclass(frozen=True)
class SeenEntity:
    """An entity in a picture, with the name of its kind and its position in metres."""

    slot: int
    generation: int
    kind: str
    position: Vector
    team: int | None
    state: tuple[int, ...]


@dataclass
class Report:
    """The client's output. README.md explains each field."""

    aimed: Counter[str] = field(default_factory=Counter)
    grazing: Counter[str] = field(default_factory=Counter)
    beside: Counter[str] = field(default_factory=Counter)
    agreed: int = 0
    disagreed: int = 0
    clamped: int = 0
    damage_events: int = 0
    maps: list[str | None] = field(default_factory=list)
    players: dict[int, str] = field(default_factory=dict)
    entities: list[SeenEntity] = field(default_factory=list)
    effects: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    snapshots: SnapshotCounts = field(default_factory=SnapshotCounts)


@dataclass(frozen=True)
class PlannedShot:
    """A shot that is to pass `left_m` metres to the left of its target, and the counter for the shot's outcome."""

    left_m: float
    outcomes: Counter[str]


@dataclass(frozen=True)
class FiredShot:
    """A shot that waits for its verdict."""

    plan: PlannedShot
    under_crosshair: PlayerHit | None
    # Whether the shot goes exactly along the aim, so that its verdict should name the player under the crosshair.
    is_single_ray: bool


class Session:
    """Runs the frame loop: receives, fires the planned shots, advances the arena and sends the inputs."""

    def __init__(self, connection: Connection, args: argparse.Namespace) -> None:
        self._connection = connection
        self._is_verbose: bool = args.verbose
        self._report = Report()
        self._arena: Arena | None = None
        self._planned = deque([PlannedShot(0, self._report.aimed)] * args.aimed)
        self._planned += [PlannedShot(GRAZING_M * (-1) ** index, self._report.grazing) for index in range(args.grazing)]
        self._planned += [PlannedShot(BESIDE_M * (-1) ** index, self._report.beside) for index in range(args.beside)]
        self._fired: dict[int, FiredShot] = {}
        # A hit's Damage follows its Verdict, and may come a frame later.
        self._is_damage_due = False
        self._last_shot_s = time.monotonic()

    async def run(self, stay_s: float) -> Report:
        """Plays until every shot has its verdict, and for at least `stay_s` seconds."""
        leave_s = time.monotonic() + stay_s
        while self._is_busy() or time.monotonic() < leave_s:
            if self._is_busy() and time.monotonic() > max(self._last_shot_s + PATIENCE_S, leave_s):
                raise ClosedError(f"for {PATIENCE_S} s there was nobody to shoot at, or no answer to a shot")
            self._play_frame()
            await asyncio.sleep(FRAME_S)
        self._report.snapshots.malformed += self._connection.malformed_datagrams
        return self._report

    def _is_busy(self) -> bool:
        has_picture = self._arena is not None and self._arena.picture is not None
        return bool(self._planned or self._fired) or self._is_damage_due or not has_picture

    def _play_frame(self) -> None:
        for received in self._connection.receive():
            self._handle(received)
        if (arena := self._arena) is None:
            return
        # The shot comes before `advance`, while the picture is still the one on screen.
        if self._planned and arena.can_fire():
            self._fire_at_nearest_enemy(arena)
        effects = arena.advance(self._connection.clock)
        self._connection.send_datagram(arena.inputs_message())
        for effect in effects:
            self._record_effect(effect)
        self._record_entities(arena)

    def _handle(self, received: Received) -> None:
        if isinstance(received, MapLoaded):
            self._arena = Arena(received.welcome, received.level, self._report.snapshots)
            self._report.maps.append(received.welcome.map_name)
            # The old map's unanswered shots will get no verdict, so they are fired again.
            self._planned += [shot.plan for shot in self._fired.values()]
            self._fired.clear()
        elif self._arena is None:
            raise MalformedError("a message came before the Welcome")
        elif isinstance(received, Datagram):
            self._arena.handle_datagram(received.messages)
        elif isinstance(received, Message):
            self._handle_event(self._arena, decode_event(received, self._arena.rules))
        else:
            self._handle_notice(self._arena, received)

    def _handle_notice(self, arena: Arena, notice: Notice) -> None:
        self._print_if_verbose(notice)
        if isinstance(notice, Joined | TeamChanged):
            self._report.players[notice.player.id] = notice.player.name
            if notice.player.id == arena.member.id:
                arena.member = notice.player

    def _handle_event(self, arena: Arena, event: Event) -> None:
        self._print_if_verbose(event)
        match event:
            case Verdict(pellet=0, further=0) if event.shot in self._fired:
                self._record_verdict(self._fired.pop(event.shot), event)
            case Damage(attacker_id=arena.member.id):
                self._report.damage_events += 1
                self._is_damage_due = False

    def _fire_at_nearest_enemy(self, arena: Arena) -> None:
        target = find_nearest_enemy(arena)
        if target is None:
            return
        plan = self._planned.popleft()
        arena.aim = Aim.towards(arena.eye(), target, plan.left_m)
        shot = FiredShot(plan, arena.player_under_crosshair(), arena.weapon().is_single_ray)
        self._fired[arena.fire()] = shot
        self._last_shot_s = time.monotonic()

    def _record_verdict(self, shot: FiredShot, verdict: Verdict) -> None:
        shot.plan.outcomes["void" if verdict.is_void() else verdict.outcome] += 1
        self._report.clamped += verdict.clamp is not None
        hit = verdict.hit
        player_hit = None
        if hit and hit.target.kind == "player" and hit.target.number is not None:
            player_hit = PlayerHit(hit.target.number, hit.part)
        if player_hit and verdict.outcome == "hit":
            self._is_damage_due = True
        if verdict.is_void() or not shot.is_single_ray:
            return
        if player_hit == shot.under_crosshair:
            self._report.agreed += 1
        else:
            self._report.disagreed += 1

    def _record_effect(self, effect: Effect) -> None:
        self._print_if_verbose(effect.cue, tick=effect.tick)
        match cue := effect.cue:
            case Ray():
                shooter = self._name_of(cue.shooter_id)
            case Course() | Landing() | Void():
                shooter = self._name_of(cue.projectile.shooter_id)
            case _:
                shooter = "(the rules)"
        self._report.effects[shooter][type(cue).__name__.lower()] += 1

    def _name_of(self, player_id: int) -> str:
        """Returns a player's name, or its id if a datagram has overtaken the player's Joined notice."""
        return self._report.players.get(player_id, f"(player {player_id})")

    def _record_entities(self, arena: Arena) -> None:
        """Replaces the report's entities with the entities on screen, and prints each one that is new or changed."""
        if arena.picture is None:
            return
        previous = set(self._report.entities)
        self._report.entities = []
        for slot, body in sorted(arena.picture.entities.items()):
            status = body.status
            kind = arena.rules.entity_kind_names[status.entity_kind]
            entity = SeenEntity(slot, status.generation, kind, body.position, status.team, status.shown)
            self._report.entities.append(entity)
            if entity not in previous:
                self._print_if_verbose(entity)

    def _print_if_verbose(self, item: object, **extra_fields: int) -> None:
        if self._is_verbose:
            print(to_json({"type": type(item).__name__, **extra_fields, **vars(item)}), flush=True)


def find_nearest_enemy(arena: Arena) -> Vector | None:
    """Returns the centre of the first hitbox of the nearest enemy who is in sight and can be hit."""
    picture = arena.picture
    assert picture
    eye = arena.eye()
    for player_id, player in sorted(picture.players.items(), key=lambda entry: math.dist(entry[1].position, eye)):
        is_ally = arena.member.team is not None and player.status.team == arena.member.team
        if player_id == arena.member.id or is_ally or player_id in picture.deferred_players:
            continue
        centre = picture.hitboxes(player_id)[0].centre()
        if arena.can_see(centre):
            return centre
    return None


def to_json(value: object) -> str:
    """Returns `value` as one line of JSON, with each dataclass as an object and with bytes in hex."""
    return json.dumps(value, default=lambda item: item.hex() if isinstance(item, bytes) else vars(item))


async def play(args: argparse.Namespace) -> Report:
    hello = encode_hello(args.room, args.name, role="spectator" if args.spectate else "player", token=args.token)
    async with join(args.server, args.fingerprint, hello) as connection:
        return await Session(connection, args).run(args.stay)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", help="HOST:PORT")
    parser.add_argument("fingerprint", help="the SHA-256 of the server's certificate, as the server prints it")
    parser.add_argument("--room", default="arena")
    parser.add_argument("--name", default="python")
    parser.add_argument("--token", help="a join token, if the server needs one")
    parser.add_argument("--aimed", type=int, default=60, help="how many shots to fire at the target's middle")
    parser.add_argument("--grazing", type=int, default=0, help="how many shots to fire just inside the target's side")
    parser.add_argument("--beside", type=int, default=20, help="how many shots to fire just beside the target")
    parser.add_argument("--stay", type=float, default=0, metavar="SECONDS", help="stay for at least this long")
    parser.add_argument("--spectate", action="store_true", help="join as a spectator, who fires no shots")
    parser.add_argument("--verbose", action="store_true", help="print each notice, event, effect and entity as JSON")
    args = parser.parse_args()
    if args.spectate:
        args.aimed = args.grazing = args.beside = 0
    return args


def main() -> None:
    try:
        print(to_json(asyncio.run(play(parse_arguments()))))
    except (ClosedError, MalformedError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
