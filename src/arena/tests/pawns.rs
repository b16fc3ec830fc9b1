//! Tests of a game's own `Pawn`, which replaces the stock movement. A client predicts its movement only if it has the
//! same revision of the pawn as the server.

use super::*;
use crate::arena::{Buttons, Command, Pawn, PawnState, Step, StockPawn};
use crate::geometry::Ray;

/// The game's own button, which makes a `Blinker` teleport.
const BLINK: Buttons = Buttons::own(15);

/// A pawn that teleports to 1 m short of the wall that it looks at. It also tries to change its own class, which the
/// arena must ignore. The field is the pawn's revision.
struct Blinker(u32);

impl Pawn for Blinker {
    fn revision(&self) -> u32 {
        self.0
    }

    fn step(&self, state: &mut PawnState, command: &Command, world: &mut Step<'_>) {
        let ray = Ray { origin: world.eye(state), direction: command.aim.direction() };
        if let Some(wall) = world.cast(&ray, 50.0).filter(|_| command.pressed.has(BLINK)) {
            state.teleport((Vec3::from(ray.at(wall.distance)) + Vec3::from(wall.normal)).with_y(0.0).into());
            (state.own[7], state.shown[3], state.class) = (state.own[7] + 1, command.tick.0 as i32, 1);
        }
        StockPawn.step(state, command, world);
    }
}

/// An objective whose players move as revision 7 of `Blinker`.
#[derive(Clone, Serialize, Deserialize)]
struct Blinking {}

impl Objective for Blinking {
    const NAME: &'static str = "blinking";

    fn pawn(&self) -> Option<Arc<dyn Pawn>> {
        Some(Arc::new(Blinker(7)))
    }
}

/// Returns a match of `Blinking` in which A's client has this `revision` of the pawn, and B's client has no pawn.
fn blinking(revision: u32) -> Yard {
    let settings = json!({"spawns": [[0, 0, -9], [0, 0, 0]], "class": {"one": {}, "two": {}}});
    let mut harness = Harness::new(&Arena::<Blinking>::default(), &settings).unwrap();
    harness
        .join(Role::Player, None, move |welcome| ArenaClient::with_pawn(welcome, Arc::new(Blinker(revision))))
        .unwrap();
    harness.conditions(A).one_way_ticks = ONE_WAY_TICKS;
    Yard::of(harness, 1)
}

#[test]
fn a_games_own_pawn_is_predicted_with_its_own_buttons_and_state() {
    let mut yard = blinking(7);
    // The button is released before the tick runs, and the press must still count.
    yard.0.half(A).set_controls(Controls { buttons: BLINK, ..Controls::default() });
    let me = yard.hold(Controls::default(), 1);
    assert_eq!((me.position, me.state.own[7], me.class), ([0.0, 0.0, -19.0], 1, 0));
    yard.assert_predicted();
    assert_eq!(yard.scene(B).details(A).unwrap().shown, [0, 0, 0, me.state.shown[3]]);
    assert_eq!([A, B].map(|id| yard.0.half(id).predicts_movement()), [true, false]);
}

#[test]
fn a_client_with_another_revision_of_the_pawn_plays_on_a_round_trip_late() {
    let mut yard = blinking(8);
    let trace = yard.trace(Controls { buttons: BLINK, ..Controls::default() }, 20);
    assert_eq!((trace[5].position[2], trace[19].position[2]), (-9.0, -19.0));
}
