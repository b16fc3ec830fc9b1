//! Each tick's inputs as they were played, and their replay, which checks where each shot began and what its weapon
//! did.
//!
//! These bytes belong to one revision of movement. A build of another revision skips them.

use serde::{Deserialize, Serialize};

use super::format::bodies::Frame;
use crate::arena::config::MAX_WEAPONS;
use crate::arena::hitreg::judge::ShotOrder;
use crate::arena::movement::input::{Input, Intent};
use crate::arena::movement::state::Buttons;
use crate::arena::player::avatar::{Avatar, Played, Surroundings};
use crate::arena::rules::Rules;
use crate::geometry::Aim;
use crate::mode::Findings;
use crate::protocol::PlayerId;
use crate::rewind::{BodyState, MoverRun, Pose, VoidReason};
use crate::time::Tick;

/// One step of one player. Its shot's aim is in the order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Move {
    Idle,
    Input {
        walk: [i8; 2],
        buttons: Buttons,
        weapon: u8,
        class: Option<u8>,
        shot_fraction: Option<u8>,
        turn: (i16, i16),
    },
}

impl Move {
    /// `avatar` is from before the step.
    pub(crate) fn of(input: &Input, avatar: &Avatar, rules: &Rules) -> Move {
        let Intent { walk, aim, buttons, weapon, class } = input.intent;
        // An aim's low bits do not compress, and most rooms use only those that a pose has.
        let aim = if rules.moves_by_aim { aim } else { Avatar::aim_of(Avatar::facing_of(aim)) };
        let from = Avatar::aim_of(avatar.facing);
        let turn = (aim.yaw.wrapping_sub(from.yaw) as i16, aim.pitch.wrapping_sub(from.pitch));
        Move::Input { walk, buttons, weapon, class, shot_fraction: input.shot.map(|shot| shot.fraction), turn }
    }
}

/// A player's state before a tick's steps.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Start {
    player: PlayerId,
    /// Whether the rules put it so, as at a spawn or a teleport. Otherwise it follows from the steps before.
    is_placed: bool,
    avatar: Avatar,
}

/// One tick's movement.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Moves {
    starts: Vec<Start>,
    /// Each with how many ticks before the room's its own was.
    steps: Vec<(PlayerId, u8, Move)>,
    /// The players whom the rules changed between their steps and their poses.
    changed: Vec<(PlayerId, Avatar)>,
    /// By slot, each player's state after its last turn.
    #[serde(skip)]
    ends: Vec<Option<Avatar>>,
}

impl Moves {
    pub(crate) fn begin_tick(&mut self) {
        self.starts.clear();
        self.steps.clear();
        self.changed.clear();
    }

    /// A key frame holds every player's state; any other tick, only those that the steps do not explain.
    pub(crate) fn begin_turn(&mut self, player: PlayerId, avatar: Avatar, is_key_frame: bool) {
        let is_placed = self.ends.get(player.slot()) != Some(&Some(avatar));
        if is_placed || is_key_frame {
            self.starts.push(Start { player, is_placed, avatar });
        }
    }

    pub(crate) fn step(&mut self, player: PlayerId, now: Tick, tick: Tick, step: Move) {
        self.steps.push((player, now.since(tick) as u8, step));
    }

    pub(crate) fn end_turn(&mut self, player: PlayerId, avatar: Avatar) {
        self.ends.resize(self.ends.len().max(player.slot() + 1), None);
        self.ends[player.slot()] = Some(avatar);
    }

    pub(crate) fn end_tick(&mut self, player: PlayerId, avatar: Avatar) {
        if self.ends.get(player.slot()) != Some(&Some(avatar)) {
            self.changed.push((player, avatar));
            self.end_turn(player, avatar);
        }
    }

    pub(crate) fn is_sound(&self) -> bool {
        let mut avatars = self.starts.iter().map(|start| &start.avatar).chain(self.changed.iter().map(|(_, it)| it));
        avatars.all(|avatar| usize::from(avatar.arms.weapon) < MAX_WEAPONS)
    }
}

/// Plays recorded moves again.
#[derive(Debug)]
pub(crate) struct MoveReplay {
    /// By slot. After a difference a player has none until the next key frame, so that it is reported once.
    avatars: Vec<Option<Avatar>>,
    /// As the tick before left them. After a gap they are not known, and if any mover is running, nobody is
    /// replayed until the next key frame.
    runs: Option<Vec<MoverRun>>,
}

/// What one tick recorded.
pub(crate) struct RecordedMoves<'a> {
    pub(crate) now: Tick,
    pub(crate) moves: &'a Moves,
    pub(crate) orders: &'a [ShotOrder],
    pub(crate) frame: &'a Frame,
}

impl MoveReplay {
    pub(crate) fn new(rules: &Rules, before: Option<&Frame>) -> MoveReplay {
        MoveReplay { avatars: vec![None; rules.data.max_players], runs: before.map(|frame| frame.runs.clone()) }
    }

    pub(crate) fn avatar(&self, slot: usize) -> Option<&Avatar> {
        self.avatars.get(slot)?.as_ref()
    }

    pub(crate) fn check(&mut self, rules: &Rules, tick: &RecordedMoves<'_>, findings: &mut Findings) {
        for &Start { player, is_placed, avatar } in &tick.moves.starts {
            let Some(slot) = self.avatars.get_mut(player.slot()) else { continue };
            if slot.replace(avatar).is_some_and(|replayed| !is_placed && replayed != avatar) {
                findings.differs(tick.now, Some(player), "its state is not what its inputs lead to");
            }
        }
        let mut orders = tick.orders.iter().filter(|order| order.refused != Some(VoidReason::Expired));
        let runs = self.runs.replace(tick.frame.runs.clone());
        if runs.is_none() && tick.frame.runs.iter().any(|&run| run != MoverRun::default()) {
            self.avatars.fill(None);
        }
        let around = Surroundings { rules, runs: runs.as_deref().unwrap_or_default() };
        for &(player, behind, step) in &tick.moves.steps {
            let fires = matches!(step, Move::Input { shot_fraction: Some(_), .. });
            let order = if fires { orders.next().filter(|order| order.shooter == player) } else { None };
            let Some(slot) = self.avatars.get_mut(player.slot()) else { continue };
            if let Some(Err(how)) =
                slot.as_mut().map(|avatar| play(around, avatar, (tick.now - behind.into(), step), order))
            {
                findings.differs(tick.now, Some(player), how);
                *slot = None;
            }
        }
        for order in orders {
            findings.differs(tick.now, Some(order.shooter), format_args!("shot {} is in no input", order.shot));
        }
        for &(player, avatar) in &tick.moves.changed {
            if let Some(slot) = self.avatars.get_mut(player.slot()) {
                *slot = Some(avatar);
            }
        }
        self.check_poses(rules, tick, findings);
    }

    fn check_poses(&mut self, rules: &Rules, tick: &RecordedMoves<'_>, findings: &mut Findings) {
        for ((id, slot), pose) in (0..).zip(&mut self.avatars).zip(&tick.frame.bodies) {
            slot.take_if(|_| pose.is_none());
            let (Some(avatar), Some(recorded)) = (&*slot, pose) else { continue };
            let replayed = avatar.pose(Surroundings { rules, runs: &tick.frame.runs }, tick.now);
            let replayed =
                Pose { life: recorded.generation as u8, team: recorded.team, alive: recorded.alive, ..replayed };
            let replayed = BodyState { velocity_mm_per_tick: recorded.velocity_mm_per_tick, ..replayed.into() };
            let [was, is] = [recorded, &replayed].map(|state| (state.position_mm, state.hitbox_set));
            let how = match () {
                () if was != is => format!("its place and stance were recorded as {was:?}, and are now {is:?}"),
                () if *recorded != replayed => {
                    format!("its pose was recorded as {recorded:?}, and is now {replayed:?}")
                }
                () => continue,
            };
            findings.differs(tick.now, Some(PlayerId(id)), how);
            *slot = None;
        }
    }
}

/// Takes one step. An error says how the order of its shot differs from what the step gives.
fn play(
    around: Surroundings<'_>,
    avatar: &mut Avatar,
    (tick, step): (Tick, Move),
    order: Option<&ShotOrder>,
) -> Result<(), String> {
    let Move::Input { walk, buttons, weapon, class, shot_fraction, turn } = step else {
        avatar.idle(around, tick);
        return Ok(());
    };
    let origin = shot_fraction.map(|fraction| avatar.eye(around.rules, fraction));
    let from = Avatar::aim_of(avatar.facing);
    let aim = Aim { yaw: from.yaw.wrapping_add_signed(turn.0), pitch: from.pitch.wrapping_add(turn.1) };
    let intent = Intent { walk, aim, buttons, weapon, class };
    let missing = "an input has a shot, and no order was recorded";
    let shot = shot_fraction.map(|fraction| Ok::<_, &str>((order.ok_or(missing)?.aim, fraction))).transpose()?;
    let Played { fired, launch, .. } = avatar.step(around, tick, &intent, shot);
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
    // Death comes before the weapon's own reasons, and the objective's after them.
    let given = |wanted: VoidReason| order.refused.filter(|&reason| reason == wanted);
    let refused = given(VoidReason::DeadShooter).or(fired.err()).or(given(VoidReason::Refused));
    let (recorded, replayed) = ((order.weapon, order.refused), (avatar.arms.weapon, refused));
    if recorded != replayed {
        let shot = order.shot;
        return Err(format!(
            "shot {shot}: the weapon and its refusal were recorded as {recorded:?}, and are now {replayed:?}"
        ));
    }
    Ok(())
}
