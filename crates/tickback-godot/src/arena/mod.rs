//! The native class behind the GDScript node `TickbackClient`, which is a shooter's client.
//!
//! The class wraps the [`ArenaClient`] of a connection, which does client-side prediction and interpolation. Its
//! methods return *records*, which are dictionaries that the add-on copies into its data classes. The submodules build
//! the records. A *scene* is everything to draw in one frame, and *cover* is an entity that stops shots and takes no
//! damage.

mod events;
mod hitboxes;
mod room;
mod scene;

use godot::prelude::*;
use tickback::arena::{ArenaClient, Buttons, Controls, FIRST_OBJECTIVE_TAG, Objective};
use tickback::ctf::{Ctf, FlagEvent};
use tickback::geometry::{Aim, Ray};
use tickback::protocol::RawBody;

use crate::connection::TickbackNativeConnection;
use crate::convert::{ToScript, error_text, or_null, record, to_array};

const NOT_JOINED: &str = "the client is not in a room";
/// The number of buttons whose meaning the game defines.
const CUSTOM_BUTTON_COUNT: u8 = 16;

/// Gives GDScript the shooter's client of a connection. Until the connection has such a client, each method does
/// nothing, and returns an empty value or an error.
#[derive(GodotClass)]
#[class(init)]
struct TickbackNativeArena {
    /// The connection that owns the client.
    #[var]
    connection: Option<Gd<TickbackNativeConnection>>,
}

#[godot_api]
impl TickbackNativeArena {
    /// Sets the controls that the player holds until the next call. `held` is a `TickbackControls`.
    #[func]
    fn set_controls(&mut self, held: Gd<RefCounted>) {
        let controls = read_controls(&held);
        self.with_arena(|arena| arena.set_controls(controls));
    }

    /// Fires into the scene that is on screen. Returns the record of a `TickbackShot`, or else a string that names the
    /// reason why the weapon cannot fire.
    #[func]
    fn fire(&mut self) -> Variant {
        let outcome = self.with_arena(|arena| match arena.fire() {
            Ok(fired) => scene::shot_record(arena, &fired),
            Err(reason) => reason.name().to_script(),
        });
        outcome.unwrap_or_else(|| "not_joined".to_script())
    }

    /// Sets whether scenes include effects and projectiles. A client that draws nothing saves bandwidth without them.
    #[func]
    fn set_effects(&mut self, wanted: bool) {
        self.with_arena(|arena| arena.set_effects(wanted));
    }

    /// Returns the record of this frame's `TickbackScene`, or null until the first snapshots have arrived.
    #[func]
    fn scene(&mut self) -> Variant {
        or_null(self.with_arena(|arena| arena.scene().map(ToScript::to_script)).flatten())
    }

    /// Returns the record of a `TickbackHitbox` for each hitbox that a shot can meet in the scene.
    #[func]
    fn hitboxes(&mut self) -> Variant {
        to_array(self.with_arena(|arena| hitboxes::scene_hitbox_records(arena)).unwrap_or_default())
    }

    /// Casts a ray between two points of the scene, as a shot would. Returns the record of the first `TickbackHit`, or
    /// null if the line is clear or has no usable length.
    #[func]
    fn cast(&mut self, from: Vector3, to: Vector3) -> Variant {
        if !(to - from).length().is_normal() {
            return Variant::nil();
        }
        let (ray, range) = Ray::between(from.to_array(), to.to_array());
        let hit = self.with_arena(|arena| arena.probe().cast(&ray, range).map(|hit| scene::hit_record(arena, &hit)));
        or_null(hit.flatten())
    }

    /// Returns the record of a `TickbackHit` for each player or entity, apart from cover, that is within `radius`
    /// metres of `centre`. The nearest is first.
    #[func]
    fn overlap(&mut self, centre: Vector3, radius: f32) -> Variant {
        let records = self.with_arena(|arena| {
            let hits = arena.probe().overlap(centre.to_array(), radius);
            Vec::from_iter(hits.iter().map(|hit| scene::hit_record(arena, hit)))
        });
        to_array(records.unwrap_or_default())
    }

    /// Returns the id of the player at whom the local player would aim with `yaw` and `pitch`, in radians, or -1.
    #[func]
    fn under_crosshair(&mut self, yaw: f32, pitch: f32) -> Variant {
        let impact = self.with_arena(|arena| arena.under_crosshair(Aim::from_radians(yaw, pitch))).flatten();
        impact.map(|impact| impact.body.id).to_script()
    }

    /// Returns the predicted `rounds` (in the magazine) and `reserve` (spare) of the weapon with this index, or null if
    /// the player lacks it.
    #[func]
    fn ammunition(&mut self, weapon: i64) -> Variant {
        let ammunition = self.with_arena(|arena| arena.ammunition(weapon.try_into().ok()?)).flatten();
        or_null(ammunition.map(|ammunition| record! { rounds: ammunition.rounds, reserve: ammunition.reserve }))
    }

    /// Removes and returns the record of the oldest waiting event, or null if there is none. In capture the flag, the
    /// game mode's own messages are decoded into flag events.
    #[func]
    fn next_event(&mut self) -> Variant {
        let is_ctf = self.connection.as_ref().is_some_and(|connection| connection.bind().is_of_mode(Ctf::NAME));
        let Some(event) = self.with_arena(ArenaClient::next_event).flatten() else { return Variant::nil() };
        match FlagEvent::of(&event) {
            Some(flag_event) if is_ctf => flag_event.to_script(),
            _ => event.to_script(),
        }
    }

    /// Returns the record of the room's `TickbackRules`, which lists its weapons, classes and other settings.
    #[func]
    fn room(&mut self) -> Variant {
        or_null(self.with_arena(|arena| room::rules_record(arena)))
    }

    /// Returns the record of the `TickbackScoreboard`.
    #[func]
    fn scoreboard(&mut self) -> Variant {
        or_null(self.with_arena(|arena| arena.scoreboard().to_script()))
    }

    /// Returns the level's collision mesh, as three corners for each triangle.
    #[func]
    fn level_faces(&mut self) -> Variant {
        self.with_arena(|arena| arena.level().to_script()).unwrap_or_else(|| PackedVector3Array::new().to_variant())
    }

    /// Returns the encoded level, which a later join can offer in order to skip the download.
    #[func]
    fn level_bytes(&mut self) -> PackedByteArray {
        self.with_arena(|arena| arena.level().bytes().into()).unwrap_or_default()
    }

    /// Returns how many times reconciliation has corrected the local player's prediction on this connection.
    #[func]
    fn corrections(&mut self) -> i64 {
        self.with_arena(|arena| arena.corrections() as i64).unwrap_or(0)
    }

    /// Asks the server to move the player to `team`. The answer is an event.
    #[func]
    fn ask_for_team(&mut self, team: i64) {
        // No room has a team 255, so the server refuses a number that is out of range as it does any unknown team.
        self.with_arena(|arena| arena.ask_for_team(team.try_into().unwrap_or(u8::MAX)));
    }

    /// Asks for a replay of the player's last death from the killer's view. The answer is an event.
    #[func]
    fn ask_for_killcam(&mut self) {
        self.with_arena(ArenaClient::ask_for_killcam);
    }

    /// Sends a message to the room's objective, which is the game's rules on the server. `tag` is the message's type.
    /// An aimed message also carries the player's aim and the moment on screen, for lag compensation. Returns an
    /// error's text, or an empty string on success.
    #[func]
    fn send(&mut self, tag: i64, body: PackedByteArray, is_aimed: bool) -> GString {
        let Some(tag) = u8::try_from(tag).ok().filter(|&tag| tag >= FIRST_OBJECTIVE_TAG) else {
            return error_text(Err(format!(
                "a message's tag must be from {FIRST_OBJECTIVE_TAG} to 255, and not {tag}"
            )));
        };
        let body = RawBody(body.as_slice());
        let result = self.with_arena(|arena| {
            if is_aimed {
                return arena.send_aimed(tag, &body).map_err(|refusal| refusal.to_string());
            }
            arena.send(tag, &body);
            Ok(())
        });
        error_text(result.unwrap_or_else(|| Err(NOT_JOINED.into())))
    }
}

impl TickbackNativeArena {
    /// Calls `action` with the connection's client. Returns `None` if the connection has no shooter's client.
    fn with_arena<T>(&mut self, action: impl FnOnce(&mut ArenaClient) -> T) -> Option<T> {
        self.connection.as_mut()?.bind_mut().arena().map(action)
    }
}

/// Copies the properties of `held`, a GDScript `TickbackControls`. A direction that is not finite counts as standing
/// still, and a negative `next_class` asks for no change of class.
fn read_controls(held: &RefCounted) -> Controls {
    let mut controls = Controls::default();
    let walk: Vector3 = read_property(held, "walk");
    controls.walk = if walk.is_finite() { [walk.x, walk.z] } else { [0.0; 2] };
    controls.aim = Aim::from_radians(read_property(held, "yaw"), read_property(held, "pitch"));
    controls.jump = read_property(held, "jump");
    controls.crouch = read_property(held, "crouch");
    controls.reload = read_property(held, "reload");
    controls.sprint = read_property(held, "sprint");
    controls.dash = read_property(held, "dash");
    controls.sights = read_property(held, "sights");
    controls.weapon = read_property(held, "weapon");
    controls.class = read_property::<i64>(held, "next_class").try_into().ok();
    let button_mask: i64 = read_property(held, "buttons");
    let pressed = (0..CUSTOM_BUTTON_COUNT).filter(|bit| button_mask >> bit & 1 == 1);
    controls.buttons = pressed.fold(Buttons::NONE, |buttons, bit| buttons | Buttons::own(bit));
    controls
}

/// Returns the property `name` of `object`, or the default value if the property is missing or does not fit `T`.
fn read_property<T: FromGodot + Default>(object: &RefCounted, name: &str) -> T {
    object.get(name).try_to().unwrap_or_default()
}
