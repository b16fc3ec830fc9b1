//! The shooter's client, behind `arena.js`.

mod events;
mod room;
mod scene;

use serde::Deserialize;
use serde_json::{Value, json};
use tickback::arena::{ArenaClient, Buttons, Controls, FIRST_OBJECTIVE_TAG};
use tickback::geometry::{Aim, Ray};
use tickback::protocol::RawBody;
use tickback::time::{Tick, ViewTime};

use self::scene::Drawer;
use crate::{Answer, Bytes};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Call {
    /// Answers with the aim as it is rounded.
    SetControls(Held),
    Fire,
    Scene,
    SceneAt(f64),
    Events,
    /// From one point to another.
    Cast([f32; 3], [f32; 3]),
    Carried,
    Rules,
    Scoreboard,
    /// Nine floats for each.
    LevelTriangles,
    LevelBytes,
    AskForTeam(u8),
    AskForKillcam,
    /// A tag, and whether it is aimed.
    Send(u8, bool),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Held {
    walk: [f32; 2],
    yaw: f32,
    pitch: f32,
    jump: bool,
    crouch: bool,
    reload: bool,
    sprint: bool,
    dash: bool,
    sights: bool,
    weapon: u8,
    class: Option<u8>,
    buttons: u16,
}

impl From<Held> for Controls {
    fn from(held: Held) -> Controls {
        let mut controls = Controls::default();
        (controls.walk, controls.aim) = (held.walk, Aim::from_radians(held.yaw, held.pitch));
        (controls.jump, controls.crouch, controls.reload) = (held.jump, held.crouch, held.reload);
        (controls.sprint, controls.dash, controls.sights) = (held.sprint, held.dash, held.sights);
        (controls.weapon, controls.class) = (held.weapon, held.class);
        let own = (0..16).map(|bit| Buttons::own(bit).when(held.buttons >> bit & 1 == 1));
        controls.buttons = own.fold(Buttons::NONE, |all, one| all | one);
        controls
    }
}

impl Call {
    pub(crate) fn answer(self, arena: &mut ArenaClient, is_ctf: bool, bytes: &mut Bytes<'_>) -> Answer {
        let drawer = Drawer { arena, is_ctf };
        Ok(match self {
            Call::SetControls(held) => {
                let controls = Controls::from(held);
                arena.set_controls(controls);
                let (yaw, pitch) = controls.aim.radians();
                json!({"yaw": yaw, "pitch": pitch})
            }
            Call::Fire => match arena.fire() {
                Ok(fired) => Drawer { arena, is_ctf }.shot(&fired),
                Err(why) => why.name().into(),
            },
            Call::Scene => arena.scene().map(|scene| drawer.scene(scene)).into(),
            Call::SceneAt(ticks) => {
                let time = ViewTime::from(Tick(ticks as u64)).shifted(ticks.fract() as f32);
                arena.scene_at(time).map(|scene| drawer.scene(&scene)).into()
            }
            Call::Events => {
                let events = Vec::from_iter(std::iter::from_fn(|| arena.next_event()));
                events.iter().filter_map(|event| events::event(Drawer { arena, is_ctf }, event)).collect()
            }
            Call::Cast(from, to) => {
                let (ray, range) = Ray::between(from, to);
                range.is_normal().then(|| arena.probe().cast(&ray, range)).flatten().map(|it| drawer.hit(&it)).into()
            }
            Call::Carried => room::carried(arena),
            Call::Rules => room::rules(arena),
            Call::Scoreboard => room::scoreboard(arena.scoreboard()),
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
            Call::Send(tag, true) => arena.send_aimed(tag, &RawBody(bytes.given)).err().map(|it| it.to_string()).into(),
            Call::Send(tag, false) => {
                arena.send(tag, &RawBody(bytes.given));
                Value::Null
            }
        })
    }
}
