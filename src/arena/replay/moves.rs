//! Records the inputs that the server played in each tick, and simulates them again to check a recording. The check
//! confirms each player's position, the origin of each shot, and the state of the weapon that fired. The room fills in
//! `TickMoves`, and the review of a recording passes them to `MoveReplay`.
//!
//! The encoding belongs to one revision of the movement code. A build with another revision skips these records.
//!
//! An `Avatar` is a player's simulated state, and a *pose* is the part of that state that other players see. A
//! `ShotOrder` is a shot as it was given to hit registration. A *key frame* is a tick, once a second, that records the
//! whole state.

use serde::{Deserialize, Serialize};

use super::format::bodies::Frame;
use crate::arena::config::MAX_WEAPONS;
use crate::arena::hitreg::judge::ShotOrder;
use crate::arena::movement::input::{Input, Intent};
use crate::arena::movement::state::Buttons;
use crate::arena::player::avatar::{Avatar, StepContext, StepOutcome};
use crate::arena::rules::Rules;
use crate::geometry::Aim;
use crate::mode::Findings;
use crate::protocol::PlayerId;
use crate::rewind::{BodyState, MoverRun, Pose, VoidReason};
use crate::time::Tick;

/// One tick of movement for one player. If the player fired, the shot's aim is recorded separately, in its `ShotOrder`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Move {
    /// The player had no input for the tick.
    Idle,
    /// The player had an input, with these controls.
    Input {
        walk: [i8; 2],
        buttons: Buttons,
        weapon: u8,
        class: Option<u8>,
        /// If the input has a shot, how far through the previous step the shot was fired, in 256ths.
        shot_fraction: Option<u8>,
        /// The change of yaw and of pitch, in the units of `Aim`, from the direction that the player faced before the
        /// step.
        turn: (i16, i16),
    },
}

impl Move {
    /// Returns the move that records `input`. `avatar` is the player's state before the input is played.
    pub(crate) fn from_input(input: &Input, avatar: &Avatar, rules: &Rules) -> Move {
        let Intent { walk, aim, buttons, weapon, class } = input.intent;
        // The low bits of an aim compress badly, so they are dropped unless the room's movement depends on them.
        let aim =
            if rules.movement_needs_exact_aim { aim } else { Avatar::aim_from_facing(Avatar::facing_from_aim(aim)) };
        let from = Avatar::aim_from_facing(avatar.facing);
        let turn = (aim.yaw.wrapping_sub(from.yaw) as i16, aim.pitch.wrapping_sub(from.pitch));
        Move::Input { walk, buttons, weapon, class, shot_fraction: input.shot.map(|shot| shot.fraction), turn }
    }
}

/// A player's state before the steps of a tick.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct StartState {
    player: PlayerId,
    /// Whether the game's rules set this state, as at a spawn or a teleport. Otherwise the state follows from the
    /// earlier steps, and the replay checks that it does.
    is_placed: bool,
    avatar: Avatar,
}

/// The movement of every player in one tick. For each player in turn, the room calls `begin_turn`, then `record_step`
/// for each input or idle tick, and then `end_turn`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct TickMoves {
    /// The states that the replay cannot derive from earlier ticks, or every player's state in a key frame.
    starts: Vec<StartState>,
    /// Each step in the order played: the player, how many ticks the step was behind the room's tick, and the move.
    steps: Vec<(PlayerId, u8, Move)>,
    /// The players that the game's rules changed after their steps and before their poses were stored, with their new
    /// states.
    changed: Vec<(PlayerId, Avatar)>,
    /// Each player's last known state, indexed by slot. The room uses this list to notice changes that no step
    /// explains.
    #[serde(skip)]
    last_states: Vec<Option<Avatar>>,
}

impl TickMoves {
    /// Clears the previous tick's movement.
    pub(crate) fn begin_tick(&mut self) {
        self.starts.clear();
        self.steps.clear();
        self.changed.clear();
    }

    /// Notes that `player` has the state `avatar` before its steps. The state is recorded if the earlier steps do not
    /// explain it, or if this tick is a key frame, from which a replay can start.
    pub(crate) fn begin_turn(&mut self, player: PlayerId, avatar: Avatar, is_key_frame: bool) {
        let is_placed = self.last_states.get(player.slot()) != Some(&Some(avatar));
        if is_placed || is_key_frame {
            self.starts.push(StartState { player, is_placed, avatar });
        }
    }

    /// Records that in the room's tick `now`, `player` took `step` for its own tick `tick`, which is earlier if the
    /// player's inputs came late.
    pub(crate) fn record_step(&mut self, player: PlayerId, now: Tick, tick: Tick, step: Move) {
        self.steps.push((player, now.since(tick) as u8, step));
    }

    /// Notes that `player` has the state `avatar` after its steps.
    pub(crate) fn end_turn(&mut self, player: PlayerId, avatar: Avatar) {
        self.last_states.resize(self.last_states.len().max(player.slot() + 1), None);
        self.last_states[player.slot()] = Some(avatar);
    }

    /// Records `avatar` as the final state of `player` in this tick, if the game's rules have changed the state since
    /// `end_turn`.
    pub(crate) fn record_rule_changes(&mut self, player: PlayerId, avatar: Avatar) {
        if self.last_states.get(player.slot()) != Some(&Some(avatar)) {
            self.changed.push((player, avatar));
            self.end_turn(player, avatar);
        }
    }

    /// Returns whether every recorded state has a valid weapon number. Moves that come from a file must pass this test
    /// before they are replayed.
    pub(crate) fn is_sound(&self) -> bool {
        let mut avatars =
            self.starts.iter().map(|start| &start.avatar).chain(self.changed.iter().map(|(_, avatar)| avatar));
        avatars.all(|avatar| usize::from(avatar.weapons.weapon) < MAX_WEAPONS)
    }
}

/// Simulates recorded moves again, tick by tick, and reports where the result differs from the recording.
#[derive(Debug)]
pub(crate) struct MoveReplay {
    /// Each player's simulated state, indexed by slot. After a difference, the player has no state until the next key
    /// frame, so that the difference is reported only once.
    avatars: Vec<Option<Avatar>>,
    /// The timetables of the lifts and doors at the end of the previous tick. They are unknown after a gap in the
    /// recording. If any lift or door has been triggered in that case, no player is replayed until the next key frame.
    runs: Option<Vec<MoverRun>>,
}

/// The parts of one recorded tick that the replay of moves needs.
pub(crate) struct RecordedMoves<'a> {
    pub(crate) now: Tick,
    pub(crate) moves: &'a TickMoves,
    /// The shots that were fired in the tick.
    pub(crate) orders: &'a [ShotOrder],
    /// The players, entities, lifts and doors at the end of the tick.
    pub(crate) frame: &'a Frame,
}

impl MoveReplay {
    /// Returns a replay that has no players yet. `before` is the frame before the first tick to replay, if it is known.
    pub(crate) fn new(rules: &Rules, before: Option<&Frame>) -> MoveReplay {
        MoveReplay { avatars: vec![None; rules.data.max_players], runs: before.map(|frame| frame.runs.clone()) }
    }

    /// Returns the simulated state of the player in `slot`, if that player is being replayed.
    pub(crate) fn avatar(&self, slot: usize) -> Option<&Avatar> {
        self.avatars.get(slot)?.as_ref()
    }

    /// Simulates one recorded `tick`, and adds each difference from the recording to `findings`.
    pub(crate) fn check(&mut self, rules: &Rules, tick: &RecordedMoves<'_>, findings: &mut Findings) {
        self.apply_start_states(tick, findings);
        self.replay_steps(rules, tick, findings);
        for &(player, avatar) in &tick.moves.changed {
            if let Some(slot) = self.avatars.get_mut(player.slot()) {
                *slot = Some(avatar);
            }
        }
        self.check_poses(rules, tick, findings);
    }

    /// Adopts the recorded start states, and reports any state that should have followed from the earlier steps but
    /// does not.
    fn apply_start_states(&mut self, tick: &RecordedMoves<'_>, findings: &mut Findings) {
        for &StartState { player, is_placed, avatar } in &tick.moves.starts {
            let Some(slot) = self.avatars.get_mut(player.slot()) else { continue };
            if slot.replace(avatar).is_some_and(|replayed| !is_placed && replayed != avatar) {
                findings.differs(tick.now, Some(player), "its state is not what its inputs lead to");
            }
        }
    }

    /// Simulates the tick's steps, and checks each recorded shot against the step that fired it.
    fn replay_steps(&mut self, rules: &Rules, tick: &RecordedMoves<'_>, findings: &mut Findings) {
        // An expired shot came in an input that was never played, so it has no step.
        let mut orders = tick.orders.iter().filter(|order| order.refused != Some(VoidReason::Expired));
        let runs = self.runs.replace(tick.frame.runs.clone());
        if runs.is_none() && tick.frame.runs.iter().any(|&run| run != MoverRun::default()) {
            self.avatars.fill(None);
        }
        let step_context = StepContext { rules, runs: runs.as_deref().unwrap_or_default() };
        for &(player, ticks_behind, step) in &tick.moves.steps {
            let fires = matches!(step, Move::Input { shot_fraction: Some(_), .. });
            let order = if fires { orders.next().filter(|order| order.shooter == player) } else { None };
            let Some(slot) = self.avatars.get_mut(player.slot()) else { continue };
            let Some(avatar) = slot else { continue };
            if let Err(description) = replay_step(step_context, avatar, tick.now - ticks_behind.into(), step, order) {
                findings.differs(tick.now, Some(player), description);
                *slot = None;
            }
        }
        for order in orders {
            findings.differs(tick.now, Some(order.shooter), format_args!("shot {} is in no input", order.shot));
        }
    }

    /// Compares each player's simulated pose with the pose in the recorded frame.
    fn check_poses(&mut self, rules: &Rules, tick: &RecordedMoves<'_>, findings: &mut Findings) {
        for ((id, slot), pose) in (0..).zip(&mut self.avatars).zip(&tick.frame.bodies) {
            slot.take_if(|_| pose.is_none());
            let (Some(avatar), Some(recorded)) = (&*slot, pose) else { continue };
            let replayed = avatar.pose(StepContext { rules, runs: &tick.frame.runs }, tick.now);
            let replayed =
                Pose { life: recorded.generation as u8, team: recorded.team, alive: recorded.alive, ..replayed };
            let replayed = BodyState { velocity_mm_per_tick: recorded.velocity_mm_per_tick, ..replayed.into() };
            let [was, is] = [recorded, &replayed].map(|state| (state.position_mm, state.hitbox_set));
            let description = if was != is {
                format!("its place and stance were recorded as {was:?}, and are now {is:?}")
            } else if *recorded != replayed {
                format!("its pose was recorded as {recorded:?}, and is now {replayed:?}")
            } else {
                continue;
            };
            findings.differs(tick.now, Some(PlayerId(id)), description);
            *slot = None;
        }
    }
}

/// Simulates `step` for `avatar` at `tick`. `order` is the recorded shot of that step, if there was one. An error
/// describes how the recorded shot differs from the simulated shot.
fn replay_step(
    step_context: StepContext<'_>,
    avatar: &mut Avatar,
    tick: Tick,
    step: Move,
    order: Option<&ShotOrder>,
) -> Result<(), String> {
    let Move::Input { walk, buttons, weapon, class, shot_fraction, turn } = step else {
        avatar.idle(step_context, tick);
        return Ok(());
    };
    let origin = shot_fraction.map(|fraction| avatar.eye(step_context.rules, fraction));
    let from = Avatar::aim_from_facing(avatar.facing);
    let aim = Aim { yaw: from.yaw.wrapping_add_signed(turn.0), pitch: from.pitch.wrapping_add(turn.1) };
    let intent = Intent { walk, aim, buttons, weapon, class };
    let shot = match (shot_fraction, order) {
        (Some(fraction), Some(order)) => Some((order.aim, fraction)),
        (Some(_), None) => return Err("an input has a shot, and no order was recorded".into()),
        (None, _) => None,
    };
    let StepOutcome { fired, launch, .. } = avatar.step(step_context, tick, &intent, shot);
    let Some((origin, order)) = origin.zip(order) else { return Ok(()) };
    if order.origin != origin {
        return Err(format!(
            "shot {}: the origin was recorded as {:?}, and is now {origin:?}",
            order.shot, order.origin
        ));
    }
    if order.launch != launch {
        return Err(format!(
            "shot {}: its spread and recoil were recorded as {:?}, and are now {launch:?}",
            order.shot, order.launch
        ));
    }
    // The simulation knows only the weapon's reasons to refuse a shot, so the other two come from the recording. A dead
    // shooter takes precedence over the weapon's reasons, which take precedence over a refusal by the game's rules.
    let if_recorded = |wanted: VoidReason| order.refused.filter(|&reason| reason == wanted);
    let refused = if_recorded(VoidReason::DeadShooter).or(fired.err()).or(if_recorded(VoidReason::Refused));
    let recorded = (order.weapon, order.refused);
    let replayed = (avatar.weapons.weapon, refused);
    if recorded != replayed {
        let shot = order.shot;
        return Err(format!(
            "shot {shot}: the weapon and its refusal were recorded as {recorded:?}, and are now {replayed:?}"
        ));
    }
    Ok(())
}
