//! Defines the events that the server sends to a client on its reliable stream, such as damage, deaths and the verdicts
//! on the client's shots. The `ArenaClient` decodes each message into an [`Event`] here, and a game reads the events
//! with `next_event`. The number of a weapon is its index in the room's list.
//!
//! A weapon's *number* is its index in the room's list of weapons.

use super::killcam::Killcam;
use crate::arena::rules::Rules;
use crate::arena::wire::{Bearing, Blame, Damage, Death, FIRST_OBJECTIVE_TAG, Score, TeamRefusal, VerdictMessage, tag};
use crate::geometry::Aim;
use crate::protocol::{Malformed, Message, Notice, PlayerId};
use crate::rewind::{Cause, Clamp, Outcome, Target};
use crate::time::{SUBTICKS, ViewTime};

/// The server's verdict on one pellet of one of this client's shots. A blast or a melee swing adds one more reply for
/// each further victim.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// The shot's number, which matches [`Fired::shot`](crate::arena::Fired::shot).
    pub shot: u64,
    /// The pellet's index within the shot, from 0.
    pub pellet: u8,
    /// How the shot ended.
    pub outcome: Outcome,
    /// The first thing that the shot met, if it met anything.
    pub hit: Option<Target>,
    /// The index of the hitbox that was hit on a player or an entity. The index is 0 for the level, a lift, a door, or
    /// an entity that only blocks shots.
    pub part: u8,
    /// The amount of health that the hit took from its victim.
    pub damage: u32,
    /// The reason why the server did not rewind to the moment that was on screen, or `None` if the server did.
    pub clamp: Option<Clamp>,
    /// How many ticks the server rewound the world to judge the shot.
    pub rewind_ticks: f64,
    /// The kind of attack.
    pub cause: Cause,
    /// The index of this reply among those of its pellet. It is 0 for the pellet's own verdict, and counts from 1 for
    /// the further victims.
    pub further: u16,
    /// If `clamp` is set, the time that the server used instead. Pass the time to
    /// [`scene_at`](crate::arena::ArenaClient::scene_at) to see the world that the shot was judged against.
    pub judged_at: Option<ViewTime>,
    /// Whether a reply for another victim of the same swing is still to come.
    pub(crate) has_more: bool,
}

/// Something that has happened in the room. Every client receives the room's events once and in the same order.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A player joined, left or chatted, or a match started or ended.
    Notice(Notice),
    /// The server has judged one of this client's shots. No other client receives this event.
    Verdict(Reply),
    /// A player was hurt. All the pellets of one shot that hit the player in one tick make a single event. In a room
    /// that hides players from each other, the event goes only to the shooter and to the clients that are sent the
    /// victim.
    #[non_exhaustive]
    Damage {
        /// The player who was hurt.
        victim: PlayerId,
        /// The attacker, or `None` if the level did the damage.
        shooter: Option<PlayerId>,
        /// The amount of damage, including the part that armour absorbed.
        amount: u32,
        /// The victim's remaining health.
        health: u32,
        /// How the damage was dealt.
        cause: Cause,
        /// The number of the weapon, if a weapon dealt the damage.
        weapon: Option<u8>,
        /// The name of the hitbox, if a hitbox was hit. If pellets hit several, this is the hitbox of the pellet that
        /// did the most damage.
        part: Option<String>,
        /// If the victim is the local player, the horizontal unit vector towards the source of the damage. It is
        /// accurate to 6 degrees.
        from: Option<[f32; 3]>,
    },
    /// A player died.
    #[non_exhaustive]
    Death {
        /// The player who died.
        victim: PlayerId,
        /// The killer, or `None` if the level caused the death.
        killer: Option<PlayerId>,
        /// How the fatal damage was dealt.
        cause: Cause,
        /// The number of the weapon, if a weapon caused the death.
        weapon: Option<u8>,
        /// The name of the hitbox, if a hitbox was hit.
        part: Option<String>,
    },
    /// The local player has collected a pickup. The value is an index into
    /// [`pickups`](crate::arena::ArenaClient::pickups).
    PickedUp(usize),
    /// The local player has spawned at a point that faces this way. The client has turned its controls to match. A game
    /// that keeps its own aim must turn that too.
    SpawnFacing(Aim),
    /// A player's score has changed to this total.
    Score(PlayerId, i32),
    /// The answer to [`ask_for_killcam`](crate::arena::ArenaClient::ask_for_killcam). It holds `None` if there is
    /// nothing to show.
    Killcam(Option<Killcam>),
    /// The server has refused the local player's request to change team. A granted request arrives as
    /// [`Notice::TeamChanged`].
    TeamRefused(TeamRefusal),
    /// The room has changed to another map. Read the level, the movers and the settings again. The server then
    /// announces every player again.
    MapChanged,
    /// A message from the room's objective, which is the game's own rules on the server. The values are the message's
    /// type number (its tag) and its body.
    Custom(u8, Vec<u8>),
}

impl Event {
    /// Decodes one of the room's events. Returns `None` for a message that only changes the scoreboard. Fails if the
    /// tag is unknown or the body is invalid.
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

    /// Converts a verdict from its form on the wire.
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

/// Returns the cause, the weapon's number and the hitbox's name that `blame` stands for. A `Blame` is the wire's record
/// of how damage was dealt.
fn cause_weapon_and_part(rules: &Rules, blame: Blame) -> (Cause, Option<u8>, Option<String>) {
    let hitbox = blame.part.and_then(|(set, index)| rules.hitboxes.parts(set).get(usize::from(index)));
    let weapon = blame.weapon.map(|number| rules.clamp_weapon_number(number));
    (Cause::from_code(blame.cause), weapon, hitbox.map(|hitbox| hitbox.name.clone()))
}
