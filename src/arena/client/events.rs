//! What the room tells a client on its stream.

use super::killcam::Killcam;
use crate::arena::FIRST_OBJECTIVE_TAG;
use crate::arena::rules::Rules;
use crate::arena::wire::{Bearing, Blame, Damage, Death, Score, TeamRefusal, VerdictMessage, VerdictTail, tag};
use crate::protocol::{Malformed, Message, Notice, PlayerId, Reader};
use crate::rewind::{Cause, Clamp, EntityId, Outcome};
use crate::time::{SUBTICKS, ViewTime};

/// The server's verdict on one pellet of one of this client's shots, or on one more victim of its blast or swing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// As [`Fired::shot`](crate::arena::Fired::shot).
    pub shot: u64,
    /// Which pellet, from 0.
    pub pellet: u8,
    /// How it ended.
    pub outcome: Outcome,
    /// The player and the part that it met first.
    pub target: Option<(PlayerId, u8)>,
    /// The health that it took.
    pub damage: u32,
    /// Why the server did not use the view that was on screen, if it did not.
    pub clamp: Option<Clamp>,
    /// How far back it was judged.
    pub rewind_ticks: f64,
    /// What kind of attack it was.
    pub cause: Cause,
    /// 0 for the pellet's own verdict, and from 1 for each further victim.
    pub further: u16,
    /// The entity and the part that it met first.
    pub entity: Option<(EntityId, u8)>,
    /// The number of the prop that stopped it.
    pub prop: Option<u8>,
    /// With a clamp, the moment that the server used instead, for [`scene_at`](crate::arena::ArenaClient::scene_at).
    pub judged_at: Option<ViewTime>,
    /// Whether another victim of the same swing is still to come.
    pub(crate) has_more: bool,
}

/// Something that happened. Every client gets the room's events once and in the same order.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A join, a leave, the start or end of a match, or a line of chat.
    Notice(Notice),
    /// For this client alone.
    Verdict(Reply),
    /// A player was hurt. All the pellets of one shot that land on it in one tick make one of these. In a room
    /// that hides players, it goes to its shooter and to those who are sent its victim.
    #[non_exhaustive]
    Damage {
        /// Who was hurt.
        victim: PlayerId,
        /// By whom; nobody, for the level.
        shooter: Option<PlayerId>,
        /// By how much, armour's share included.
        amount: u32,
        /// What it has left.
        health: u32,
        /// How.
        cause: Cause,
        /// The number of the weapon, if there was one.
        weapon: Option<u8>,
        /// The name of the hitbox, if one was hit. Of several, it is the one that a pellet hurt most.
        part: Option<String>,
        /// For the local player's own, the level unit vector towards where it came from, to within 6 degrees.
        from: Option<[f32; 3]>,
    },
    /// A player died.
    #[non_exhaustive]
    Death {
        /// Who died.
        victim: PlayerId,
        /// Who killed it; nobody, for the level.
        killer: Option<PlayerId>,
        /// How.
        cause: Cause,
        /// The number of the weapon, if there was one.
        weapon: Option<u8>,
        /// The name of the hitbox, if one was hit.
        part: Option<String>,
    },
    /// The local player has taken the one of [`pickups`](crate::arena::ArenaClient::pickups) with this number.
    PickedUp(usize),
    /// A player's score is now this.
    Score(PlayerId, i32),
    /// The answer to [`ask_for_killcam`](crate::arena::ArenaClient::ask_for_killcam); `None` if there is nothing to show.
    Killcam(Option<Killcam>),
    /// The local player stays on its team. A wish that is granted comes as [`Notice::TeamChanged`].
    TeamRefused(TeamRefusal),
    /// The room is on another map. Read its level, movers and settings again. Every player is then announced afresh.
    MapChanged,
    /// A message of the objective's own: its tag and its body.
    Custom(u8, Vec<u8>),
}

impl Event {
    /// `None` if the message is not an event.
    pub(crate) fn decode(rules: &Rules, message: Message<'_>) -> Result<Option<Event>, Malformed> {
        let mut body = message.reader();
        Ok(Some(match message.tag {
            tag::VERDICT => {
                let VerdictMessage { shot, pellet, outcome, target, damage, clamp, rewind_subticks } = body.take()?;
                let tail = if body.is_empty() { VerdictTail::default() } else { body.take()? };
                let VerdictTail { cause, further, has_more, entity, prop } = tail;
                let judged_at = body.take::<u64>().ok().and_then(|subticks| subticks.try_into().ok()).map(ViewTime);
                let (outcome, clamp, cause) =
                    (Outcome::from_code(outcome), Clamp::from_code(clamp), Cause::from_code(cause));
                let rewind_ticks = f64::from(rewind_subticks) / SUBTICKS as f64;
                Event::Verdict(Reply {
                    shot,
                    pellet,
                    outcome,
                    target,
                    damage,
                    clamp,
                    rewind_ticks,
                    cause,
                    further,
                    entity,
                    prop,
                    judged_at,
                    has_more,
                })
            }
            tag::DAMAGE => {
                let Damage { victim, shooter, amount, health } = body.take()?;
                let (cause, weapon, part) = blame(rules, &mut body)?;
                let from = if body.is_empty() { None } else { Some(body.take::<Bearing>()?.direction()) };
                Event::Damage { victim, shooter, amount, health, cause, weapon, part, from }
            }
            tag::DEATH => {
                let Death { victim, killer } = body.take()?;
                let (cause, weapon, part) = blame(rules, &mut body)?;
                Event::Death { victim, killer, cause, weapon, part }
            }
            tag::PICKED_UP => Event::PickedUp(
                Some(body.take()?).filter(|&it| it < rules.data.devices.pickups.len()).ok_or(Malformed)?,
            ),
            tag::SCORE => message.decode().map(|Score { player, score }| Event::Score(player, score))?,
            tag::TEAM => Event::TeamRefused(TeamRefusal::from_code(body.take()?)),
            FIRST_OBJECTIVE_TAG.. => Event::Custom(message.tag, message.body.to_vec()),
            _ => return Ok(None),
        }))
    }
}

/// A server of the first form blames nothing.
fn blame(rules: &Rules, body: &mut Reader<'_>) -> Result<(Cause, Option<u8>, Option<String>), Malformed> {
    if body.is_empty() {
        return Ok((Cause::Rules, None, None));
    }
    let Blame { cause, weapon, part } = body.take()?;
    let part = part.and_then(|(stance, part)| rules.hitboxes.parts(stance).get(usize::from(part)));
    Ok((Cause::from_code(cause), weapon.map(|it| rules.weapon_number(it)), part.map(|part| part.name.clone())))
}
