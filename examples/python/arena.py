"""One member's state in an arena: the frames, the picture on screen, the effects and the inputs.

An `Arena` does no I/O, and lasts for one map. `play.py` gives the arena each datagram, calls `advance` once in each
frame, and sends the result of `inputs_message`.
"""

import math
from dataclasses import dataclass

from clock import Clock, SmoothedTime
from cues import Effect, EffectQueue, decode_cues
from geometry import Aim, Vector, add, scale, subtract
from inputs import MAX_INPUTS, Input, Shot, encode_inputs
from level import Level
from messages import Welcome
from picture import Picture, PlayerHit, View
from rules import Rules, Weapon
from snapshots import FrameHistory, MissingBaselineError, OwnState
from wire import MalformedError, Message

SNAPSHOT_TAG = 32
CUES_TAG = 33

# These fixed margins ride out two lost snapshots, and one lost datagram of inputs. A game would adapt them to the loss.
INTERPOLATION_DELAY_TICKS = 3.5
INPUT_LEAD_TICKS = 2
CUE_COPIES = 2


@dataclass
class SnapshotCounts:
    """What became of the snapshots that arrived."""

    kept: int = 0
    # How many of the kept snapshots deferred a player.
    with_deferred_players: int = 0
    out_of_order: int = 0
    missing_baseline: int = 0
    malformed: int = 0


class Arena:
    """A spectator, or a player who stands still and so needs no client-side prediction to know where shots start."""

    def __init__(self, welcome: Welcome, level: Level | None, counts: SnapshotCounts) -> None:
        """Starts a map with no frames. The arena adds to `counts` as snapshots arrive."""
        if level is None:
            raise MalformedError(f"the mode {welcome.mode!r} is not an arena")
        self.member = welcome.member
        self.rules = Rules(welcome.rules_json)
        self.picture: Picture | None = None
        self.aim = Aim()
        self._level = level.to_mesh()
        self._counts = counts
        self._history = FrameHistory(self.rules)
        self._effects = EffectQueue()
        self._view_time = SmoothedTime()
        self._input_time = SmoothedTime()
        # The own state that goes with the picture on screen. A spectator has none.
        self._own_state: OwnState | None = None
        self._unacknowledged: list[Input] = []
        self._last_input_tick: int | None = None
        self._next_shot_tick = 0
        # A shot that waits for the next input, and the life that was on screen at the click.
        self._pending_shot: Shot | None = None
        self._pending_shot_life = 0

    def handle_datagram(self, messages: list[Message]) -> None:
        """Takes the Snapshot and any Cues from one datagram. Cues are dropped with their snapshot."""
        frame = None
        try:
            for message in messages:
                if message.tag == SNAPSHOT_TAG:
                    frame = self._history.add_snapshot(message.body)
                    if frame is None:
                        self._counts.out_of_order += 1
                        return
                    self._counts.kept += 1
                    self._counts.with_deferred_players += bool(frame.deferred_players)
                elif message.tag == CUES_TAG and frame:
                    self._effects.add(decode_cues(message.body, frame.tick), frame.tick)
        except MissingBaselineError:
            self._counts.missing_baseline += 1
        except MalformedError:
            self._counts.malformed += 1

    def advance(self, clock: Clock) -> list[Effect]:
        """Makes the inputs that are due and the next picture, and returns the effects that appear in that picture."""
        if self._history.newest is None or not clock.is_synced():
            return []
        view = self._pick_view(self._view_time.follow(clock.heard_tick() - INTERPOLATION_DELAY_TICKS))
        self._own_state = self._history.newest.own_state
        if self._own_state is None:
            self.picture = Picture(self.rules, self._history.frames, view, view.time, self.rules.spectator_delay_ticks)
        else:
            due_tick = int(self._input_time.follow(clock.arrival_tick() + INPUT_LEAD_TICKS))
            shot_tick = self._make_inputs(self._own_state, view, due_tick) + 1
            # A click in this picture becomes the shot of `shot_tick`, with an origin fraction of 0.
            self.picture = Picture(self.rules, self._history.frames, view, moment=max(shot_tick - 2, view.time))
        return self._effects.take_due(view.time)

    def inputs_message(self) -> Message:
        """Returns the receipt, and every input that the server has not acknowledged."""
        return encode_inputs(self._history.receipt, CUE_COPIES, self._unacknowledged)

    def weapon(self) -> Weapon:
        return self.rules.weapons[self._own_state.weapon if self._own_state else 0]

    def can_fire(self) -> bool:
        """Returns whether the player is alive, and its weapon is ready for a shot in the next input."""
        if self._own_state is None or self._last_input_tick is None or self._pending_shot:
            return False
        has_cooled_down = self._last_input_tick + 1 >= self._next_shot_tick
        return has_cooled_down and self._own_state.health > 0 and self._own_state.reload_ticks == 0

    def fire(self) -> int:
        """Fires along `aim` into the picture on screen, and returns the shot's number. `can_fire` must be true."""
        assert self.picture and self._own_state and self._last_input_tick is not None
        shot_tick = self._last_input_tick + 1
        self._pending_shot = Shot(self.picture.view, self.aim)
        self._pending_shot_life = self._own_state.life
        self._next_shot_tick = shot_tick + self.weapon().cooldown_ticks
        return shot_tick

    def eye(self) -> Vector:
        """Returns the point at which the player's shots start. `can_fire` must be true."""
        assert self._own_state
        hitbox_set = 2 * self._own_state.player_class + self._own_state.is_crouched
        return add(self._own_state.position, (0, self.rules.eye_height_m(hitbox_set), 0))

    def can_see(self, point: Vector) -> bool:
        """Returns whether the level and the movers leave the line from the eye to `point` clear."""
        assert self.picture
        eye = self.eye()
        distance = math.dist(eye, point)
        if distance == 0:
            return True
        direction = scale(subtract(point, eye), 1 / distance)
        return self.picture.distance_to_wall(self._level, eye, direction) > distance

    def player_under_crosshair(self) -> PlayerHit | None:
        """Returns the player and the hitbox that a ray along `aim` meets in the picture on screen."""
        assert self.picture
        eye = self.eye()
        direction = self.aim.forward()
        reach_m = min(self.weapon().range_m, self.picture.distance_to_wall(self._level, eye, direction))
        return self.picture.first_player_hit(self.member.id, eye, direction, reach_m)

    def _pick_view(self, time: float) -> View:
        """Returns the view for `time`, or a later view if the view for `time` would go backwards."""
        shown_time = self.picture.view.time if self.picture else 0
        view = View.at_time(max(time, shown_time), self._history.frames)
        if view.time < shown_time:
            # Rounding down to a 256th of a longer span has gone past the view on screen.
            view = View.at_time(math.ceil(shown_time), self._history.frames)
        return view

    def _make_inputs(self, own_state: OwnState, view: View, due_tick: int) -> int:
        """Makes the inputs up to `due_tick`, forgets acknowledged inputs, and returns the tick of the last input."""
        tick = self._last_input_tick
        if tick is None:
            tick = max(due_tick - 1, own_state.received_tick, own_state.played_tick)
        while tick < due_tick:
            shot = self._pending_shot
            self._pending_shot = None
            # After a hitch, ticks are skipped. A shot keeps the number that `fire` gave it.
            tick = tick + 1 if shot else max(tick + 1, due_tick - INPUT_LEAD_TICKS)
            life = self._pending_shot_life if shot else own_state.life
            self._unacknowledged.append(Input(tick, view, aim=self.aim, life=life, shot=shot))
        self._last_input_tick = tick
        unacknowledged = [sent for sent in self._unacknowledged if sent.tick > own_state.received_tick]
        self._unacknowledged = unacknowledged[-MAX_INPUTS:]
        return tick
