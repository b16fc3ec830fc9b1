//! What the room tells a client on its stream.

use super::killcam::Killcam;
use crate::arena::rules::Rules;
use crate::arena::wire::FIRST_OBJECTIVE_TAG;
use crate::arena::wire::{Bearing, Blame, Damage, Death, Score, TeamRefusal, VerdictMessage, tag};
use crate::protocol::{Malformed, Message, Notice, PlayerId};
use crate::rewind::{Cause, Clamp, Outcome, Target};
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
    /// The first thing that the shot met, if it met anything.
    pub hit: Option<Target>,
    /// The hitbox of the player or the entity that it met, as an index. It is 0 for the level, a mover and cover.
    pub part: u8,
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
    /// Decodes one of the room's events. Returns `None` for a message that only changes the scoreboard.
    pub(crate) fn decode(rules: &Rules, message: Message<'_>) -> Result<Option<Event>, Malformed> {
        Ok(Some(match message.tag {
            tag::VERDICT => Event::Verdict(Reply::from_message(message.decode_whole()?)),
            tag::DAMAGE => {
                let Damage { victim, shooter, amount, health, blame, bearing } = message.decode_whole()?;
                let (cause, weapon, part) = cause_weapon_and_part(rules, blame);
                Event::Damage {
                    victim,
                    shooter,
                    amount,
                    health,
                    cause,
                    weapon,
                    part,
                    from: bearing.map(Bearing::direction),
                }
            }
            tag::DEATH => {
                let Death { victim, killer, blame } = message.decode_whole()?;
                let (cause, weapon, part) = cause_weapon_and_part(rules, blame);
                Event::Death { victim, killer, cause, weapon, part }
            }
            tag::PICKED_UP => match message.decode_whole()? {
                pickup if pickup < rules.data.devices.pickups.len() => Event::PickedUp(pickup),
                _ => return Err(Malformed),
            },
            tag::SCORE => message.decode_whole().map(|Score { player, score }| Event::Score(player, score))?,
            tag::TEAM_REFUSED => Event::TeamRefused(message.decode_whole()?),
            tag::TEAM_SCORE | tag::STAT | tag::ROUND_TRIPS => return Ok(None),
            FIRST_OBJECTIVE_TAG.. => Event::Custom(message.tag, message.body.to_vec()),
            _ => return Err(Malformed),
        }))
    }
}

impl Reply {
    /// Returns the player that the shot met, if it met one. Check the `outcome` too, since an ally takes no damage.
    pub fn player(&self) -> Option<PlayerId> {
        if let Some(Target::Player(id)) = self.hit { Some(id) } else { None }
    }

    fn from_message(message: VerdictMessage) -> Reply {
        let (hit, part) = message.hit.unzip();
        Reply {
            shot: message.shot,
            pellet: message.pellet,
            outcome: Outcome::from_code(message.outcome),
            hit,
            part: part.unwrap_or(0),
            damage: message.damage,
            clamp: message.clamp.and_then(|(code, _)| Clamp::from_code(code)),
            rewind_ticks: f64::from(message.rewind_subticks) / SUBTICKS as f64,
            cause: Cause::from_code(message.cause),
            further: message.further,
            judged_at: message.clamp.and_then(|(_, subticks)| subticks.try_into().ok()).map(ViewTime),
            has_more: message.has_more,
        }
    }
}

/// Returns the cause, the weapon's number and the hitbox's name that `blame` stands for.
fn cause_weapon_and_part(rules: &Rules, blame: Blame) -> (Cause, Option<u8>, Option<String>) {
    let hitbox = blame.part.and_then(|(set, index)| rules.hitboxes.parts(set).get(usize::from(index)));
    let weapon = blame.weapon.map(|number| rules.weapon_number(number));
    (Cause::from_code(blame.cause), weapon, hitbox.map(|hitbox| hitbox.name.clone()))
}
