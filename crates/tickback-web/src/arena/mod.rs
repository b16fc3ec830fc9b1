//! The WebAssembly side of `arena.js`, which is a shooter's client.
//!
//! JavaScript sends each [`Call`] as JSON, and this module applies it to the [`ArenaClient`], which does client-side
//! prediction and interpolation. The submodules convert the results to the JSON that `web/client/types/arena.ts`
//! describes. A *scene* is everything to draw in one frame.

mod events;
mod room;
mod scene;

use serde::Deserialize;
use serde_json::{Value, json};
use tickback::arena::{ArenaClient, Buttons, Controls, FIRST_OBJECTIVE_TAG};
use tickback::geometry::{Aim, Ray};
use tickback::protocol::RawBody;
use tickback::time::{Tick, ViewTime};

use self::scene::SceneEncoder;
use crate::{Answer, RawBytes};

/// The number of buttons whose meaning the game defines.
const CUSTOM_BUTTON_COUNT: u8 = 16;

/// A call from JavaScript to a shooter's client.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Call {
    /// Sets the controls that the player holds, and returns the aim as it is rounded for the wire.
    SetControls(HeldControls),
    /// Fires into the scene that is on screen. Returns the shot, or the name of the reason why the weapon cannot fire.
    Fire,
    /// Returns this frame's scene, or null until the first snapshots have arrived.
    Scene,
    /// Returns the scene at a past, fractional tick, or null unless the last second's snapshots span that tick.
    SceneAt(f64),
    /// Removes and returns all waiting events.
    Events,
    /// Casts a ray from one point to another, as a shot would. Returns the first hit, or null.
    Cast([f32; 3], [f32; 3]),
    /// Returns the local player's weapons and their ammunition.
    Carried,
    /// Returns the room's weapons, classes and other settings.
    Rules,
    /// Returns the scoreboard.
    Scoreboard,
    /// Returns the level's mesh as the answer's bytes, with nine little-endian floats for each triangle.
    LevelTriangles,
    /// Returns the encoded level as the answer's bytes.
    LevelBytes,
    /// Asks the server to move the player to this team.
    AskForTeam(u8),
    /// Asks for a replay of the player's last death from the killer's view.
    AskForKillcam,
    /// Sends the call's bytes to the game's rules on the server, with this tag as the message's type. If the flag is
    /// set, the message also carries the player's aim and the moment on screen, for lag compensation. Returns the
    /// reason for a refusal, or null.
    Send(u8, bool),
}

/// The controls as JavaScript gives them. A control that is left out is released.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HeldControls {
    /// The direction to walk in, along the world's X and Z. A length of 1 is full speed.
    walk: [f32; 2],
    /// The aim's yaw, in radians.
    yaw: f32,
    /// The aim's pitch, in radians.
    pitch: f32,
    jump: bool,
    crouch: bool,
    reload: bool,
    sprint: bool,
    dash: bool,
    /// Whether the player aims down the sights.
    sights: bool,
    /// The index of the weapon to hold.
    weapon: u8,
    /// The index of the class to play from the next respawn, or `None` for no choice.
    class: Option<u8>,
    /// A bit mask of the buttons whose meaning the game defines.
    buttons: u16,
}

impl From<HeldControls> for Controls {
    fn from(held: HeldControls) -> Controls {
        let mut controls = Controls::default();
        controls.walk = held.walk;
        controls.aim = Aim::from_radians(held.yaw, held.pitch);
        controls.jump = held.jump;
        controls.crouch = held.crouch;
        controls.reload = held.reload;
        controls.sprint = held.sprint;
        controls.dash = held.dash;
        controls.sights = held.sights;
        controls.weapon = held.weapon;
        controls.class = held.class;
        let pressed = (0..CUSTOM_BUTTON_COUNT).filter(|bit| held.buttons >> bit & 1 == 1);
        controls.buttons = pressed.fold(Buttons::NONE, |buttons, bit| buttons | Buttons::own(bit));
        controls
    }
}

impl Call {
    /// Carries out the call on `arena`, and returns the JSON answer. A call with no result answers null. `is_ctf` says
    /// whether the room plays capture the flag. `bytes` holds the binary data of the call and of its answer. Fails only
    /// for a `Send` whose tag is below those that a game may use.
    pub(crate) fn answer(self, arena: &mut ArenaClient, is_ctf: bool, bytes: &mut RawBytes<'_>) -> Answer {
        let encoder = SceneEncoder { arena, is_ctf };
        Ok(match self {
            Call::SetControls(held) => {
                let controls = Controls::from(held);
                arena.set_controls(controls);
                let (yaw, pitch) = controls.aim.radians();
                json!({"yaw": yaw, "pitch": pitch})
            }
            Call::Fire => match arena.fire() {
                Ok(fired) => scene::shot_to_json(&fired),
                Err(reason) => reason.name().into(),
            },
            Call::Scene => arena.scene().map(|scene| encoder.scene_to_json(scene)).into(),
            Call::SceneAt(ticks) => {
                let time = ViewTime::from(Tick(ticks as u64)).shifted(ticks.fract() as f32);
                arena.scene_at(time).map(|scene| encoder.scene_to_json(&scene)).into()
            }
            Call::Events => {
                let events = Vec::from_iter(std::iter::from_fn(|| arena.next_event()));
                let encoder = SceneEncoder { arena, is_ctf };
                events.iter().filter_map(|event| events::event_to_json(encoder, event)).collect()
            }
            Call::Cast(from, to) => {
                let (ray, range) = Ray::between(from, to);
                let hit = if range.is_normal() { arena.probe().cast(&ray, range) } else { None };
                hit.as_ref().map(scene::hit_to_json).into()
            }
            Call::Carried => room::carried_weapons_to_json(arena),
            Call::Rules => room::rules_to_json(arena),
            Call::Scoreboard => room::scoreboard_to_json(arena.scoreboard()),
            Call::LevelTriangles => {
                bytes.returned = arena.level().triangles().flatten().flatten().flat_map(f32::to_le_bytes).collect();
                Value::Null
            }
            Call::LevelBytes => {
                bytes.returned = arena.level().bytes().into();
                Value::Null
            }
            Call::AskForTeam(team) => {
                arena.ask_for_team(team);
                Value::Null
            }
            Call::AskForKillcam => {
                arena.ask_for_killcam();
                Value::Null
            }
            Call::Send(..FIRST_OBJECTIVE_TAG, _) => Err(format!("a tag is from {FIRST_OBJECTIVE_TAG} to 255"))?,
            Call::Send(tag, true) => {
                arena.send_aimed(tag, &RawBody(bytes.given)).err().map(|refusal| refusal.to_string()).into()
            }
            Call::Send(tag, false) => {
                arena.send(tag, &RawBody(bytes.given));
                Value::Null
            }
        })
    }
}
