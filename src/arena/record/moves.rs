//! Each tick's inputs as they were played, and their replay, which checks where each shot began and what its weapon
//! did.
//!
//! These bytes belong to one revision of movement. A build of another revision skips them.

use serde::{Deserialize, Serialize};

use crate::arena::avatar::Avatar;
use crate::arena::judge::ShotOrder;
use crate::arena::movement::Wish;
use crate::arena::rules::Rules;
use crate::arena::settings::MAX_WEAPONS;
use crate::arena::wire::{Input, Intent};
use crate::mode::Findings;
use crate::protocol::PlayerId;
use crate::rewind::{Pose, VoidReason};
use crate::time::Tick;

/// One step of one player. Its aim is in the pose, and its shot's in the order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Move {
    Idle,
    Input { wish: Wish, reload: bool, weapon: u8, shot_fraction: Option<u8> },
}

impl Move {
    pub(crate) fn of(input: &Input) -> Move {
        let Intent { wish, reload, weapon, .. } = input.intent;
        Move::Input { wish, reload, weapon, shot_fraction: input.shot.map(|shot| shot.fraction) }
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
    steps: Vec<(PlayerId, Move)>,
    /// By slot, each player's state after its last turn.
    #[serde(skip)]
    ends: Vec<Option<Avatar>>,
}

impl Moves {
    pub(crate) fn begin_tick(&mut self) {
        self.starts.clear();
        self.steps.clear();
    }

    /// A key frame holds every player's state; any other tick, only those that the steps do not explain.
    pub(crate) fn begin_turn(&mut self, player: PlayerId, avatar: Avatar, is_key_frame: bool) {
        let is_placed = self.ends.get(player.slot()) != Some(&Some(avatar));
        if is_placed || is_key_frame {
            self.starts.push(Start { player, is_placed, avatar });
        }
    }

    pub(crate) fn step(&mut self, player: PlayerId, step: Move) {
        self.steps.push((player, step));
    }

    pub(crate) fn end_turn(&mut self, player: PlayerId, avatar: Avatar) {
        self.ends.resize(self.ends.len().max(player.slot() + 1), None);
        self.ends[player.slot()] = Some(avatar);
    }

    pub(super) fn is_sound(&self) -> bool {
        self.starts.iter().all(|start| usize::from(start.avatar.arms.weapon) < MAX_WEAPONS)
    }
}

/// Plays recorded moves again.
#[derive(Debug)]
pub(super) struct MoveReplay {
    /// By slot. After a difference a player has none until the next key frame, so that it is reported once.
    avatars: Vec<Option<Avatar>>,
    poses: Vec<Option<Pose>>,
}

/// What one tick recorded.
pub(super) struct RecordedMoves<'a> {
    pub(super) now: Tick,
    pub(super) moves: &'a Moves,
    pub(super) orders: &'a [ShotOrder],
    pub(super) poses: &'a [Option<Pose>],
}

impl MoveReplay {
    pub(super) fn new(rules: &Rules) -> MoveReplay {
        MoveReplay { avatars: vec![None; rules.terms.max_players], poses: Vec::new() }
    }

    pub(super) fn check(&mut self, rules: &Rules, tick: &RecordedMoves<'_>, findings: &mut Findings) {
        for &Start { player, is_placed, avatar } in &tick.moves.starts {
            let Some(slot) = self.avatars.get_mut(player.slot()) else { continue };
            if slot.replace(avatar).is_some_and(|replayed| !is_placed && replayed != avatar) {
                findings.differs(tick.now, Some(player), "its state is not what its inputs lead to");
            }
        }
        let mut orders = tick.orders.iter().filter(|order| order.refused != Some(VoidReason::Expired));
        for &(player, step) in &tick.moves.steps {
            let fires = matches!(step, Move::Input { shot_fraction: Some(_), .. });
            let order = if fires { orders.next().filter(|order| order.shooter == player) } else { None };
            let Some(slot) = self.avatars.get_mut(player.slot()) else { continue };
            if let Some(Err(how)) = slot.as_mut().map(|avatar| play(rules, avatar, step, order)) {
                findings.differs(tick.now, Some(player), how);
                *slot = None;
            }
        }
        for order in orders {
            findings.differs(tick.now, Some(order.shooter), format_args!("shot {} is in no input", order.shot));
        }
        self.check_poses(tick, findings);
    }

    fn check_poses(&mut self, tick: &RecordedMoves<'_>, findings: &mut Findings) {
        for ((id, slot), (pose, before)) in (0..).zip(&mut self.avatars).zip(tick.poses.iter().zip(&self.poses)) {
            slot.take_if(|_| pose.is_none());
            let (Some(Avatar { motion, .. }), Some(pose), Some(before)) = (*slot, pose, before) else { continue };
            let was_placed = (pose.life, pose.mark) != (before.life, before.mark);
            let (recorded, replayed) = ((pose.position_mm, pose.stance), (motion.position_mm, motion.crouched.into()));
            if !was_placed && recorded != replayed {
                let how = format_args!("its place and stance were recorded as {recorded:?}, and are now {replayed:?}");
                findings.differs(tick.now, Some(PlayerId(id)), how);
                *slot = None;
            }
        }
        tick.poses.clone_into(&mut self.poses);
    }
}

/// Takes one step. An error says how the order of its shot differs from what the step gives.
fn play(rules: &Rules, avatar: &mut Avatar, step: Move, order: Option<&ShotOrder>) -> Result<(), String> {
    let Move::Input { wish, reload, weapon, shot_fraction } = step else {
        avatar.idle(rules);
        return Ok(());
    };
    let origin = shot_fraction.map(|fraction| avatar.eye(rules, fraction));
    let fired = avatar.step(rules, &Intent { wish, reload, weapon, ..Intent::default() }, origin.is_some());
    let Some(origin) = origin else { return Ok(()) };
    let order = order.ok_or("an input has a shot, and no order was recorded")?;
    if order.origin != origin {
        return Err(format!(
            "shot {}: the origin was recorded as {:?}, and is now {origin:?}",
            order.shot, order.origin
        ));
    }
    // Death comes before the weapon's own reasons.
    let refused = order.refused.filter(|&reason| reason == VoidReason::DeadShooter).or(fired.err());
    let (recorded, replayed) = ((order.weapon, order.refused), (avatar.arms.weapon, refused));
    if recorded != replayed {
        let shot = order.shot;
        return Err(format!(
            "shot {shot}: the weapon and its refusal were recorded as {recorded:?}, and are now {replayed:?}"
        ));
    }
    Ok(())
}
