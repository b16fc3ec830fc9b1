//! What a game gives to an [`ArenaClient`](super::ArenaClient), and what it gets back.

use crate::arena::FIRST_OBJECTIVE_TAG;
use crate::arena::state::{Buttons, PawnState};
use crate::arena::wire::{Damage, Death, Score, VerdictMessage, tag};
use crate::geometry::{Aim, Ray};
use crate::protocol::{Malformed, Message, Notice, PlayerId};
use crate::rewind::{Body, Clamp, Impact, Outcome};
use crate::time::{SUBTICKS, View};

/// What the player is holding down. Start from `Controls::default()` and set what you need.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Controls {
    /// Along the world's X and Z. A length of 1 or more is full speed.
    pub walk: [f32; 2],
    /// Where the player looks.
    pub aim: Aim,
    /// A press counts even if it is released before the next tick.
    pub jump: bool,
    /// The player stays down while there is no room to stand.
    pub crouch: bool,
    /// A press counts even if it is released before the next tick.
    pub reload: bool,
    /// The weapon in hand, from 0.
    pub weapon: u8,
    /// It does nothing in a room with no `sprint_speed`.
    pub sprint: bool,
    /// A dash needs a new press. That counts even if it is released before the next tick.
    pub dash: bool,
    /// The game's own buttons, for its [`Pawn`](crate::arena::Pawn). A press counts even if it is released before the
    /// next tick.
    pub buttons: Buttons,
    /// The number of the class for the next life. A player who has done nothing yet in this one, and is unhurt, changes
    /// at once. `None` keeps the last choice.
    pub class: Option<u8>,
}

impl Controls {
    pub(super) fn held(&self) -> Buttons {
        let stock = [
            (Buttons::JUMP, self.jump),
            (Buttons::CROUCH, self.crouch),
            (Buttons::RELOAD, self.reload),
            (Buttons::SPRINT, self.sprint),
            (Buttons::DASH, self.dash),
        ];
        stock.into_iter().fold(self.buttons, |all, (button, held)| all | button.when(held))
    }
}

/// What to draw in one frame.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Scene {
    /// The picture that `players` and `props` are from.
    pub view: View,
    /// The local player, as predicted. A spectator has none.
    pub me: Option<Me>,
    /// Every other living player in the view.
    pub players: Vec<Body>,
    /// The objective's props in the view, each with its number.
    pub props: Vec<(usize, Body)>,
    /// By number, how far each [`Mover`](crate::arena::Mover) is from its place in the level. They are at the local
    /// player's moment, and those who ride them are moved to match.
    pub movers: Vec<[f32; 3]>,
    /// In the order of `players`.
    pub(super) details: Vec<Details>,
}

impl Scene {
    /// What more there is to draw of one of the `players`.
    pub fn details(&self, id: PlayerId) -> Option<&Details> {
        self.details.get(self.players.iter().position(|body| body.id == id)?)
    }
}

/// What a game needs to animate another player. No shot depends on it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Details {
    /// In metres a second, as it is drawn. On a mover, it is relative to that.
    pub velocity: [f32; 3],
    /// Whether it is standing on something.
    pub grounded: bool,
    /// Whether it is crouching.
    pub crouched: bool,
    /// The number of its class.
    pub class: u8,
    /// The weapon in its hand.
    pub weapon: u8,
    /// Its [`PawnState::shown`].
    pub shown: [i32; 4],
}

/// The local player.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Me {
    /// The feet.
    pub position: [f32; 3],
    /// Where to put the camera. A shot starts here.
    pub eye: [f32; 3],
    /// 0 while dead.
    pub health: u32,
    /// Whether it is standing on something.
    pub grounded: bool,
    /// Whether it is crouching.
    pub crouched: bool,
    /// The weapon in hand.
    pub weapon: u8,
    /// What is left in its magazine, if it has one.
    pub rounds: Option<u16>,
    /// Whether it is being reloaded.
    pub reloading: bool,
    /// What is left of its armour.
    pub armour: u32,
    /// The number of its class.
    pub class: u8,
    /// In metres a second. On a mover, it is relative to that.
    pub velocity: [f32; 3],
    /// Seconds until the weapon has cooled down.
    pub weapon_cooldown: f32,
    /// Seconds until it can dash.
    pub dash_cooldown: f32,
    /// Add it to `position` and `eye` when you draw them, to hide a correction. It fades in about a tenth of a second,
    /// and is zero while the prediction holds.
    pub offset: [f32; 3],
    /// All of its movement after the newest step, the game's own values included.
    pub state: PawnState,
}

/// A shot that is on its way to the server.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fired {
    /// Its number, which each [`Reply`] repeats.
    pub shot: u64,
    /// Each pellet's ray, and the player that it meets in the scene.
    pub pellets: Vec<(Ray, Option<Impact>)>,
}

/// The server's verdict on one pellet of one of this client's shots.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// As [`Fired::shot`].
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
}

/// Something that happened. Every client gets the room's events once and in the same order.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A join, a leave, or the start or end of a match.
    Notice(Notice),
    /// For this client alone.
    Verdict(Reply),
    /// A player was hurt.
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
    },
    /// A player died.
    #[non_exhaustive]
    Death {
        /// Who died.
        victim: PlayerId,
        /// Who killed it; nobody, for the level.
        killer: Option<PlayerId>,
    },
    /// A player's score is now this.
    Score(PlayerId, i32),
    /// A message of the objective's own: its tag and its body.
    Custom(u8, Vec<u8>),
}

impl Event {
    /// `None` if the message is not an event.
    pub(super) fn decode(message: Message<'_>) -> Result<Option<Event>, Malformed> {
        Ok(Some(match message.tag {
            tag::VERDICT => {
                let VerdictMessage { shot, pellet, outcome, target, damage, clamp, rewind_subticks } =
                    message.decode()?;
                let (outcome, clamp) = (Outcome::from_code(outcome), Clamp::from_code(clamp));
                let rewind_ticks = f64::from(rewind_subticks) / SUBTICKS as f64;
                Event::Verdict(Reply { shot, pellet, outcome, target, damage, clamp, rewind_ticks })
            }
            tag::DAMAGE => {
                let Damage { victim, shooter, amount, health } = message.decode()?;
                Event::Damage { victim, shooter, amount, health }
            }
            tag::DEATH => message.decode().map(|Death { victim, killer }| Event::Death { victim, killer })?,
            tag::SCORE => message.decode().map(|Score { player, score }| Event::Score(player, score))?,
            FIRST_OBJECTIVE_TAG.. => Event::Custom(message.tag, message.body.to_vec()),
            _ => return Ok(None),
        }))
    }
}
