//! What a game gives to an [`ArenaClient`](crate::arena::ArenaClient), and what it gets back to draw.

use crate::arena::hitreg::cues::ProjectileId;
use crate::arena::hitreg::trace::Struck;
use crate::arena::level::entity::Entity;
use crate::arena::movement::state::{Buttons, PawnState};
use crate::geometry::{Aim, Ray};
use crate::protocol::PlayerId;
use crate::rewind::Target;
use crate::rewind::{Body, EntityId};
use crate::time::View;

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
    /// Aims down the weapon's sights, if it has any.
    pub sights: bool,
}

impl Controls {
    pub(crate) fn held(&self) -> Buttons {
        let stock = [
            (Buttons::JUMP, self.jump),
            (Buttons::CROUCH, self.crouch),
            (Buttons::RELOAD, self.reload),
            (Buttons::SPRINT, self.sprint),
            (Buttons::DASH, self.dash),
            (Buttons::SIGHTS, self.sights),
        ];
        stock.into_iter().fold(self.buttons, |all, (button, held)| all | button.when(held))
    }
}

/// What to draw in one frame.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Scene {
    /// The picture that all but `me` and `movers` are from.
    pub view: View,
    /// The local player, as predicted. A spectator has none.
    pub me: Option<Me>,
    /// Every other living player in the view.
    pub players: Vec<Body>,

    /// By number, how far each [`Mover`](crate::arena::Mover) is from its place in the level. They are at the local
    /// player's moment, and those who ride them are moved to match.
    pub movers: Vec<[f32; 3]>,
    /// The entities in the view, pickups included.
    pub entities: Vec<(EntityId, Entity)>,
    /// Those in the air in the view. The local player's own are here from the frame of the click.
    pub projectiles: Vec<Projectile>,
    /// What has happened between the last frame's view and this one. Each is in one scene only.
    pub effects: Vec<Effect>,
    /// In the order of `players`.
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

    /// What more there is to draw of one of the `players`.
    pub fn details(&self, id: PlayerId) -> Option<&Details> {
        self.details.get(self.players.iter().position(|body| body.id == id)?)
    }
}

/// A projectile in the air.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Projectile {
    /// The same in every frame, and on every client.
    pub id: ProjectileId,
    /// The number of its weapon.
    pub weapon: u8,
    /// In metres.
    pub position: [f32; 3],
    /// In metres a second.
    pub velocity: [f32; 3],
    /// Seconds since it left the muzzle. Another player's is first seen as old as that player's lag.
    pub age: f32,
}

/// Something to show or to sound once. No shot depends on it. The local player's own come from its prediction.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Effect {
    /// A player has fired, thrown or swung.
    #[non_exhaustive]
    Shot {
        /// Who.
        shooter: PlayerId,
        /// The number of the weapon.
        weapon: u8,
    },
    /// The line of a ray. Another player's shot gives eight at most, and none if that player is not in the scene.
    #[non_exhaustive]
    Tracer {
        /// Who fired; nobody, for the rules.
        shooter: Option<PlayerId>,
        /// The number of the weapon.
        weapon: u8,
        /// The shooter's eye, as this scene has it.
        from: [f32; 3],
        /// Where it ends.
        to: [f32; 3],
    },
    /// A ray, a projectile or a swing has met something.
    #[non_exhaustive]
    Impact {
        /// Who fired; nobody, for the rules.
        shooter: Option<PlayerId>,
        /// The number of the weapon.
        weapon: u8,
        /// What it met.
        target: Target,
        /// Where.
        point: [f32; 3],
        /// The unit normal of the surface there.
        normal: [f32; 3],
    },
    /// A projectile has bounced hard enough to be heard.
    #[non_exhaustive]
    Bounce {
        /// The number of its weapon.
        weapon: u8,
        /// Where.
        point: [f32; 3],
    },
    /// A weapon's splash.
    #[non_exhaustive]
    Blast {
        /// Who fired; nobody, for the rules.
        shooter: Option<PlayerId>,
        /// The number of the weapon, which has its radius.
        weapon: u8,
        /// Where.
        centre: [f32; 3],
    },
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
    /// Whether the player is drawn at an extrapolated position, because a full snapshot had no room for it. No shot can hit
    /// it in this scene. The nearest players and those near the crosshair are sent first, so this is true only for far ones.
    pub is_extrapolated: bool,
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
    /// Seconds until the weapon has cooled down, and has been drawn.
    pub weapon_cooldown: f32,
    /// Seconds until it can dash.
    pub dash_cooldown: f32,
    /// Add it to `position` and `eye` when you draw them, to hide a correction. It fades in about a tenth of a second,
    /// and is zero while the prediction holds.
    pub offset: [f32; 3],
    /// All of its movement after the newest step, the game's own values included.
    pub state: PawnState,
    /// The rounds beside its magazine, if there is a limit.
    pub reserve: Option<u16>,
    /// How far the sights are raised, from 0 to 1.
    pub sights: f32,
    /// Half the angle of the cone that a shot would now have.
    pub spread_degrees: f32,
    /// The yaw and pitch, in radians, that recoil would now add to a shot's aim. Add as much of it to the camera as you
    /// like, and none to [`Controls::aim`].
    pub recoil: [f32; 2],
}

/// A shot that is on its way to the server.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fired {
    /// Its number, which each [`Reply`](crate::arena::Reply) repeats.
    pub shot: u64,
    /// The number of the weapon.
    pub weapon: u8,
    /// The shot's pellets, in the order of their numbers. Most weapons have one.
    pub pellets: Vec<Pellet>,
}

/// One pellet of a shot, as the shooter's own client predicts it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pellet {
    /// The line that the pellet leaves along.
    pub ray: Ray,
    /// What the pellet meets in the scene. A ray meets one thing at most, and a swing all of its victims, nearest first. For
    /// a projectile this is empty, since only its flight will tell.
    pub hits: Vec<Struck>,
}

impl Pellet {
    /// Returns the first player that the pellet meets, for a hit marker.
    pub fn player(&self) -> Option<PlayerId> {
        self.hits.iter().find_map(|hit| if let Target::Player(id) = hit.target { Some(id) } else { None })
    }
}

/// Why [`send_aimed`](crate::arena::ArenaClient::send_aimed) has not taken a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NotSent {
    /// This client is a spectator, or has no scene yet.
    #[error("there is no player on screen to aim from")]
    NoPlayer,
    /// The tag is below [`FIRST_OBJECTIVE_TAG`](crate::arena::FIRST_OBJECTIVE_TAG).
    #[error("an aimed message's tag must be 64 or more")]
    Tag,
    /// The body is over 128 bytes.
    #[error("an aimed message can hold 128 bytes")]
    TooLarge,
    /// Too many are still on their way.
    #[error("too many aimed messages are still on their way")]
    TooMany,
}
