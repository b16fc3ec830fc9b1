//! The plain data that passes between a game and its [`ArenaClient`](crate::arena::ArenaClient). In each frame the game
//! supplies [`Controls`], and gets back a [`Scene`] to draw. Firing returns a [`Fired`], which predicts the shot's
//! hits. Positions are in metres in world space, with Y up.
//!
//! A *view* is the past moment, between two snapshots, at which other players are drawn. A *mover* is a lift or a door.
//! The number of a weapon, a class or a mover is its index in the room's list.

use crate::arena::hitreg::cues::ProjectileId;
use crate::arena::hitreg::trace::Struck;
use crate::arena::level::entity::Entity;
use crate::arena::movement::state::{Buttons, PawnState};
use crate::geometry::{Aim, Ray};
use crate::protocol::PlayerId;
use crate::rewind::{Body, EntityId, Target};
use crate::time::View;

/// The state of the player's controls. Start from `Controls::default()` and set the fields that you need.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Controls {
    /// The direction to walk in, along the world's X and Z axes. A length of 1 or more is full speed.
    pub walk: [f32; 2],
    /// The direction in which the player looks.
    pub aim: Aim,
    /// Whether the jump button is held. A press counts even if it is released before the next tick.
    pub jump: bool,
    /// Whether the crouch button is held. After a release, the player stays crouched until there is room to stand.
    pub crouch: bool,
    /// Whether the reload button is held. A press counts even if it is released before the next tick.
    pub reload: bool,
    /// The number of the weapon to hold, from 0.
    pub weapon: u8,
    /// Whether the sprint button is held. The button does nothing in a room that has no `sprint_speed`.
    pub sprint: bool,
    /// Whether the dash button is held. Each dash needs a new press. A press counts even if it is released before the
    /// next tick.
    pub dash: bool,
    /// The game's own buttons, for its own movement code, the [`Pawn`](crate::arena::Pawn). A press counts even if it
    /// is released before the next tick.
    pub buttons: Buttons,
    /// The number of the class for the player's next spawn. A player who has neither acted nor been hurt since spawning
    /// changes class at once. `None` keeps the last choice.
    pub class: Option<u8>,
    /// Whether the player aims down the weapon's sights. This does nothing if the weapon has no sights.
    pub sights: bool,
}

impl Controls {
    /// Returns every button that is held, both the stock buttons and the game's own.
    pub(crate) fn held(&self) -> Buttons {
        let stock = [
            (Buttons::JUMP, self.jump),
            (Buttons::CROUCH, self.crouch),
            (Buttons::RELOAD, self.reload),
            (Buttons::SPRINT, self.sprint),
            (Buttons::DASH, self.dash),
            (Buttons::SIGHTS, self.sights),
        ];
        stock.into_iter().fold(self.buttons, |buttons, (button, held)| buttons | button.when(held))
    }
}

/// Everything to draw in one frame.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Scene {
    /// The two snapshots and the fraction at which the scene is interpolated. `me` and `movers` are not from this view,
    /// because they are predicted.
    pub view: View,
    /// The local player, as predicted. This is `None` for a spectator.
    pub me: Option<Me>,
    /// Every other living player in the view.
    pub players: Vec<Body>,
    /// The offset of each [`Mover`](crate::arena::Mover) from its place in the level, in metres, indexed by number.
    /// Movers are drawn at the local player's predicted time, and the bodies that ride them are shifted to match.
    pub movers: Vec<[f32; 3]>,
    /// The entities in the view, which are pickups and the game's own objects.
    pub entities: Vec<(EntityId, Entity)>,
    /// The projectiles in flight at the time that this scene shows. The local player's own projectiles appear from the
    /// frame in which they are fired.
    pub projectiles: Vec<Projectile>,
    /// The effects that happened between the last frame's view and this frame's view. Each effect appears in only one
    /// scene.
    pub effects: Vec<Effect>,
    /// The animation details of each player, in the same order as `players`.
    pub(crate) details: Vec<Details>,
}

impl Scene {
    /// Returns the body of another player, if that player is alive and in this scene.
    pub fn player(&self, id: PlayerId) -> Option<&Body> {
        self.players.iter().find(|body| body.id == id)
    }

    /// Returns an entity, if it is in this scene.
    pub fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.entities.iter().find(|(other, _)| *other == id).map(|(_, entity)| entity)
    }

    /// Returns the values for animating another player, if that player is in [`players`](Self::players).
    pub fn details(&self, id: PlayerId) -> Option<&Details> {
        self.details.get(self.players.iter().position(|body| body.id == id)?)
    }
}

/// A projectile in flight.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Projectile {
    /// The projectile's id, which is the same in every frame and on every client.
    pub id: ProjectileId,
    /// The number of the weapon that fired the projectile.
    pub weapon: u8,
    /// The position, in metres.
    pub position: [f32; 3],
    /// The velocity, in metres a second.
    pub velocity: [f32; 3],
    /// The time in seconds since the projectile left the muzzle. Another player's projectile first appears with an age
    /// equal to that player's lag.
    pub age: f32,
}

/// A visual or a sound to play once. Effects are cosmetic, and never affect hit registration. The effects of the local
/// player's own shots are predicted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Effect {
    /// A player has fired, thrown or swung a weapon.
    #[non_exhaustive]
    Shot {
        /// The player who attacked.
        shooter: PlayerId,
        /// The number of the weapon.
        weapon: u8,
    },
    /// The path of a hitscan pellet. Another player's shot gives at most eight tracers, and none if that player is not
    /// in the scene.
    #[non_exhaustive]
    Tracer {
        /// The player who fired, or `None` if the game's rules made the shot.
        shooter: Option<PlayerId>,
        /// The number of the weapon.
        weapon: u8,
        /// The start of the line. For a player's shot, this is the shooter's eye as this scene shows it.
        from: [f32; 3],
        /// The end of the line.
        to: [f32; 3],
    },
    /// A hitscan pellet, a projectile or a melee swing has hit something.
    #[non_exhaustive]
    Impact {
        /// The player who fired, or `None` if the game's rules made the shot.
        shooter: Option<PlayerId>,
        /// The number of the weapon.
        weapon: u8,
        /// The thing that was hit.
        target: Target,
        /// The position of the impact.
        point: [f32; 3],
        /// The unit normal of the surface at `point`.
        normal: [f32; 3],
    },
    /// A projectile has bounced hard enough to be heard.
    #[non_exhaustive]
    Bounce {
        /// The number of the weapon that fired the projectile.
        weapon: u8,
        /// The position of the bounce.
        point: [f32; 3],
    },
    /// A shot with splash damage has exploded.
    #[non_exhaustive]
    Blast {
        /// The player who fired, or `None` if the game's rules made the shot.
        shooter: Option<PlayerId>,
        /// The number of the weapon, whose settings give the blast's radius.
        weapon: u8,
        /// The centre of the blast.
        centre: [f32; 3],
    },
}

/// The values that a game needs to animate another player. They never affect hit registration.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Details {
    /// The velocity at which the player is drawn moving, in metres a second. On a mover, the velocity is relative to
    /// the mover.
    pub velocity: [f32; 3],
    /// Whether the player is standing on something.
    pub grounded: bool,
    /// Whether the player is crouching.
    pub crouched: bool,
    /// The number of the player's class.
    pub class: u8,
    /// The number of the weapon in the player's hand.
    pub weapon: u8,
    /// The values that the game's own movement code publishes for animation, from the player's [`PawnState::shown`].
    pub shown: [i32; 4],
    /// Whether the player is drawn at an extrapolated position, because a full snapshot had no room for the player. No
    /// shot can hit such a player in this scene. The nearest players and the players near the crosshair are sent first,
    /// so this is true only for distant players.
    pub is_extrapolated: bool,
}

/// The local player, as predicted for this frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Me {
    /// The position of the feet, in metres.
    pub position: [f32; 3],
    /// The position of the camera, in metres. Shots start here.
    pub eye: [f32; 3],
    /// The player's health, which is 0 while the player is dead.
    pub health: u32,
    /// Whether the player is standing on something.
    pub grounded: bool,
    /// Whether the player is crouching.
    pub crouched: bool,
    /// The number of the weapon in the player's hand.
    pub weapon: u8,
    /// The rounds left in the weapon's magazine, or `None` if the weapon has no magazine.
    pub rounds: Option<u16>,
    /// Whether the weapon is being reloaded.
    pub reloading: bool,
    /// The player's remaining armour.
    pub armour: u32,
    /// The number of the player's class.
    pub class: u8,
    /// The velocity, in metres a second. On a mover, the velocity is relative to the mover.
    pub velocity: [f32; 3],
    /// The seconds left until the weapon has cooled down and any switch of weapon has finished.
    pub weapon_cooldown: f32,
    /// The seconds left until the player can dash.
    pub dash_cooldown: f32,
    /// An offset in metres that smooths over a correction from the server. Add the offset to `position` and `eye` when
    /// you draw. The offset fades in about a tenth of a second, and is zero while the prediction is right.
    pub offset: [f32; 3],
    /// The player's whole movement state after the newest predicted step, including the game's own values.
    pub state: PawnState,
    /// The spare rounds outside the weapon's magazine, or `None` if they are unlimited.
    pub reserve: Option<u16>,
    /// How far the sights are raised, from 0 to 1.
    pub sights: f32,
    /// The half-angle of the cone of spread that a shot fired now would have.
    pub spread_degrees: f32,
    /// The yaw and pitch, in radians, that recoil would add to the aim of a shot fired now. Add as much of the recoil
    /// to the camera as you like, but add none to [`Controls::aim`].
    pub recoil: [f32; 2],
}

/// A shot that is on its way to the server, with the client's prediction of its hits.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fired {
    /// The shot's number, which each [`Reply`](crate::arena::Reply) about the shot repeats.
    pub shot: u64,
    /// The number of the weapon.
    pub weapon: u8,
    /// The shot's pellets, in the order of their numbers. Most weapons fire one pellet.
    pub pellets: Vec<Pellet>,
}

/// One pellet of a shot, as the shooter's own client predicts it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pellet {
    /// The ray along which the pellet leaves the weapon.
    pub ray: Ray,
    /// The things that the pellet hits in the scene. A hitscan pellet hits one thing at most. A melee swing lists all
    /// of its victims, nearest first. For a projectile the list is empty, because its hits depend on its flight.
    pub hits: Vec<Struck>,
}

impl Pellet {
    /// Returns the first player that the pellet meets, for a hit marker, or `None` if the pellet meets no player.
    pub fn player(&self) -> Option<PlayerId> {
        self.hits.iter().find_map(|hit| if let Target::Player(id) = hit.target { Some(id) } else { None })
    }
}

/// The reason why [`send_aimed`](crate::arena::ArenaClient::send_aimed) refused a message. An aimed message is a
/// message of the game's own that is lag-compensated as a shot is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NotSent {
    /// This client is a spectator, or has no scene yet.
    #[error("there is no player on screen to aim from")]
    NoPlayer,
    /// The tag, which is the message's type number, is below [`FIRST_OBJECTIVE_TAG`](crate::arena::FIRST_OBJECTIVE_TAG)
    /// and so is reserved.
    #[error("an aimed message's tag must be 64 or more")]
    Tag,
    /// The body is over 128 bytes.
    #[error("an aimed message can hold 128 bytes")]
    TooLarge,
    /// Too many earlier messages are still waiting for the server's acknowledgement.
    #[error("too many aimed messages are still on their way")]
    TooMany,
}
