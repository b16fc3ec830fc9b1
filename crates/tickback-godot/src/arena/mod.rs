//! The shooter's client, behind `TickbackClient`.

mod events;
mod room;
mod scene;

use godot::prelude::*;
use tickback::arena::{ArenaClient, Buttons, Controls, FIRST_OBJECTIVE_TAG, Objective};
use tickback::ctf::{Ctf, FlagEvent};
use tickback::geometry::{Aim, Ray};
use tickback::protocol::RawBody;

use crate::connection::TickbackNativeConnection;
use crate::plain::{Plain, list, or_null, problem, record};

const NOT_JOINED: &str = "the client is not in a room";

#[derive(GodotClass)]
#[class(init)]
struct TickbackNativeArena {
    #[var]
    connection: Option<Gd<TickbackNativeConnection>>,
}

#[godot_api]
impl TickbackNativeArena {
    /// `held` is a `TickbackControls`.
    #[func]
    fn set_controls(&mut self, held: Gd<RefCounted>) {
        fn read<T: FromGodot + Default>(held: &RefCounted, key: &str) -> T {
            held.get(key).try_to().unwrap_or_default()
        }
        let (mut controls, walk, own) =
            (Controls::default(), read::<Vector3>(&held, "walk"), read::<i64>(&held, "buttons"));
        controls.walk = if walk.is_finite() { [walk.x, walk.z] } else { [0.0; 2] };
        controls.aim = Aim::from_radians(read(&held, "yaw"), read(&held, "pitch"));
        [controls.jump, controls.crouch, controls.reload, controls.sprint, controls.dash, controls.sights] =
            ["jump", "crouch", "reload", "sprint", "dash", "sights"].map(|key| read(&held, key));
        controls.buttons = (0..16).fold(Buttons::NONE, |all, bit| all | Buttons::own(bit).when(own >> bit & 1 == 1));
        controls.weapon = read(&held, "weapon");
        controls.class = read::<i64>(&held, "next_class").try_into().ok();
        self.with(|arena| arena.set_controls(controls));
    }

    /// The shot, or why there is none.
    #[func]
    fn fire(&mut self) -> Variant {
        let fire =
            |arena: &mut ArenaClient| arena.fire().map_or_else(|why| why.name().plain(), |it| scene::shot(arena, &it));
        self.with(fire).unwrap_or_else(|| "not_joined".plain())
    }

    #[func]
    fn set_effects(&mut self, wanted: bool) {
        self.with(|arena| arena.set_effects(wanted));
    }

    #[func]
    fn scene(&mut self) -> Variant {
        or_null(self.with(|arena| arena.scene().map(Plain::plain)).flatten())
    }

    #[func]
    fn hitboxes(&mut self) -> Variant {
        list(self.with(|arena| scene::hitboxes(arena)).unwrap_or_default())
    }

    #[func]
    fn cast(&mut self, from: Vector3, to: Vector3) -> Variant {
        if !(to - from).length().is_normal() {
            return Variant::nil();
        }
        let (ray, range) = Ray::between(from.to_array(), to.to_array());
        or_null(self.with(|arena| Some(scene::hit(arena, &arena.probe().cast(&ray, range)?))).flatten())
    }

    #[func]
    fn overlap(&mut self, centre: Vector3, radius: f32) -> Variant {
        let hits = |arena: &mut ArenaClient| {
            Vec::from_iter(arena.probe().overlap(centre.to_array(), radius).iter().map(|it| scene::hit(arena, it)))
        };
        list(self.with(hits).unwrap_or_default())
    }

    #[func]
    fn under_crosshair(&mut self, yaw: f32, pitch: f32) -> Variant {
        let impact = self.with(|arena| arena.under_crosshair(Aim::from_radians(yaw, pitch))).flatten();
        impact.map(|impact| impact.body.id).plain()
    }

    #[func]
    fn ammunition(&mut self, weapon: i64) -> Variant {
        let left = self.with(|arena| arena.ammunition(weapon.try_into().ok()?)).flatten();
        or_null(left.map(|left| record! { rounds: left.rounds, reserve: left.reserve }))
    }

    #[func]
    fn next_event(&mut self) -> Variant {
        let is_ctf = self.connection.as_ref().is_some_and(|connection| connection.bind().is_of_mode(Ctf::NAME));
        let next = |arena: &mut ArenaClient| {
            let event = arena.next_event()?;
            Some(FlagEvent::of(&event).filter(|_| is_ctf).map_or_else(|| events::event(&event), |it| it.plain()))
        };
        or_null(self.with(next).flatten())
    }

    #[func]
    fn room(&mut self) -> Variant {
        or_null(self.with(|arena| room::room(arena)))
    }

    #[func]
    fn scoreboard(&mut self) -> Variant {
        or_null(self.with(|arena| arena.scoreboard().plain()))
    }

    #[func]
    fn level_faces(&mut self) -> Variant {
        self.with(|arena| arena.level().plain()).unwrap_or_else(|| PackedVector3Array::new().to_variant())
    }

    #[func]
    fn level_bytes(&mut self) -> PackedByteArray {
        self.with(|arena| arena.level().bytes().into()).unwrap_or_default()
    }

    #[func]
    fn corrections(&mut self) -> i64 {
        self.with(|arena| arena.corrections() as i64).unwrap_or(0)
    }

    #[func]
    fn ask_for_team(&mut self, team: i64) {
        // The room refuses a team that it lacks, and none has this many.
        self.with(|arena| arena.ask_for_team(team.try_into().unwrap_or(u8::MAX)));
    }

    #[func]
    fn ask_for_killcam(&mut self) {
        self.with(ArenaClient::ask_for_killcam);
    }

    #[func]
    fn send(&mut self, tag: i64, body: PackedByteArray, is_aimed: bool) -> GString {
        let Some(tag) = u8::try_from(tag).ok().filter(|&tag| tag >= FIRST_OBJECTIVE_TAG) else {
            return problem(Err(format!("a message's tag must be from {FIRST_OBJECTIVE_TAG} to 255, and not {tag}")));
        };
        let body = RawBody(body.as_slice());
        let send = |arena: &mut ArenaClient| {
            if is_aimed {
                return arena.send_aimed(tag, &body).map_err(|refusal| refusal.to_string());
            }
            arena.send(tag, &body);
            Ok(())
        };
        problem(self.with(send).unwrap_or_else(|| Err(NOT_JOINED.into())))
    }
}

impl TickbackNativeArena {
    fn with<T>(&mut self, then: impl FnOnce(&mut ArenaClient) -> T) -> Option<T> {
        self.connection.as_mut()?.bind_mut().arena().map(then)
    }
}
