//! Draws a level: a small walled yard of 16 cells, so that a few seconds of play bring everything together.
//!
//! Two cells are the teams' bases, which no mover (a lift or a door) enters. Each other cell gets one random feature,
//! and a mover may travel through its neighbours' features. Lengths are in metres.

use glam::Vec3;
use serde_json::{Map, Value, json};

use super::dice::{Dice, vector};
use crate::tests::scenario::Solid;

const CELL_M: f32 = 4.0;
pub(super) const HALF_WIDTH_M: f32 = 2.0 * CELL_M;
/// The fastest that any pad throws a player upwards, in metres a second.
pub(super) const MAX_PAD_RISE: f32 = 14.0;

#[derive(Default)]
pub(super) struct LevelPlan {
    /// The static level.
    pub(super) solids: Vec<Solid>,
    /// The movers, in the order of their numbers.
    pub(super) movers: Vec<MoverPlan>,
    /// Each pad's box, and the greatest horizontal speed at which it throws.
    pub(super) pads: Vec<(Solid, f32)>,
    /// The hurt volumes that kill at a touch.
    pub(super) lava: Vec<Solid>,
    /// The place of each pickup, in the order of their numbers.
    pub(super) pickups: Vec<Place>,
    /// Each team's spawn points.
    pub(super) spawns: [Vec<Place>; 2],
    /// The stand of each team's flag.
    pub(super) stands: [Place; 2],
    /// The config's `node` table.
    pub(super) nodes: Map<String, Value>,
}

#[derive(Clone, Copy)]
pub(super) struct MoverPlan {
    /// The mover's box at its home.
    pub(super) solid: Solid,
    pub(super) travel: Vec3,
    pub(super) speed: f32,
    pub(super) is_timed: bool,
}

/// A point of the level, and the mover that it stands on.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub(super) home: Vec3,
    pub(super) mover: Option<usize>,
}

impl Place {
    fn fixed(home: Vec3) -> Place {
        Place { home, mover: None }
    }

    /// Returns where the point is while the movers are at these `offsets`.
    pub(super) fn among(&self, offsets: &[Vec3]) -> Vec3 {
        self.home + self.mover.map_or(Vec3::ZERO, |mover| offsets[mover])
    }
}

impl MoverPlan {
    /// Returns the box around the mover's whole path.
    pub(super) fn path(&self) -> Solid {
        let far = self.solid.moved(self.travel);
        Solid::cuboid(self.solid.min.min(far.min), self.solid.max.max(far.max))
    }
}

/// Returns a box that is centred on `centre` in X and Z, and reaches from the height `bottom` to `top`.
fn block(centre: Vec3, half_x: f32, half_z: f32, bottom: f32, top: f32) -> Solid {
    Solid::cuboid([centre.x - half_x, bottom, centre.z - half_z], [centre.x + half_x, top, centre.z + half_z])
}

impl LevelPlan {
    pub(super) fn draw(dice: &mut Dice) -> LevelPlan {
        let mut level = LevelPlan::default();
        for side in [-1.0, 1.0] {
            let distance = side * (HALF_WIDTH_M + 0.25);
            level.solids.push(block(Vec3::X * distance, 0.25, HALF_WIDTH_M, -0.5, 7.0));
            level.solids.push(block(Vec3::Z * distance, HALF_WIDTH_M + 0.5, 0.25, -0.5, 7.0));
        }
        let centre = |index: u8| (Vec3::new((index % 4).into(), 1.5, (index / 4).into()) - 1.5) * CELL_M;
        let mut cells = Vec::from_iter((0..16).map(centre));
        let bases = [dice.take(&mut cells), dice.take(&mut cells)];
        for (team, base) in bases.into_iter().enumerate() {
            level.add_floor(base);
            level.spawns[team] = [-1.3, 0.0, 1.3].map(|x| Place::fixed(base + Vec3::X * x)).into();
            // A flag that stands in the enemy's base is taken at once, and so is soon dropped somewhere.
            let stand = if dice.chance(0.7) { bases[1 - team] } else { base };
            level.stands[team] = Place::fixed(stand + Vec3::Z * dice.number(-1.0..1.0));
        }
        for cell in cells {
            level.add_feature(dice, cell, &bases);
        }
        level
    }

    fn add_floor(&mut self, cell: Vec3) {
        self.solids.push(block(cell, CELL_M / 2.0, CELL_M / 2.0, -0.5, 0.0));
    }

    /// Adds a device of this `kind` with the box `solid` and the further `keys`.
    fn add_node(&mut self, kind: &str, solid: Solid, mut keys: Value) {
        keys["kind"] = kind.into();
        keys["min"] = vector(solid.min);
        keys["max"] = vector(solid.max);
        self.nodes.insert(format!("{kind}{}", self.nodes.len()), keys);
    }

    fn add_feature(&mut self, dice: &mut Dice, cell: Vec3, bases: &[Vec3; 2]) {
        let features = [
            "open",
            "open",
            "open",
            "block",
            "wall",
            "roof",
            "ramp",
            "ladder",
            "lift",
            "lift",
            "tram",
            "tram",
            "door",
            "pad",
            "pad",
            "teleporter",
            "gas",
            "pickup",
            "pit",
            "lava",
        ];
        let feature = dice.pick(&features);
        if !["pit", "lava"].contains(&feature) {
            self.add_floor(cell);
        }
        let spot = cell + dice.offset(0.5);
        match feature {
            "block" => {
                self.solids.push(block(spot, dice.number(0.3..1.4), dice.number(0.3..1.4), 0.0, dice.number(0.2..2.5)))
            }
            "wall" => self.solids.push(block(spot, dice.number(0.05..0.2), 1.5, 0.0, 3.0)),
            "roof" => self.solids.push(block(cell, 2.0, 2.0, dice.number(1.4..3.0), 3.2)),
            "ramp" => self.solids.push(Solid { is_ramp: true, ..block(spot, 1.5, 1.2, 0.0, dice.number(0.5..2.5)) }),
            "ladder" => {
                self.solids.push(block(cell, 0.8, 1.0, 0.0, 3.0));
                self.add_node("ladder", block(cell + Vec3::X * 0.9, 0.1, 0.5, 0.0, 3.2), json!({}));
            }
            "lift" | "tram" | "door" => self.add_mover(dice, feature, cell, bases),
            "pad" => self.add_pad(dice, spot),
            "teleporter" => {
                let exit = dice.pick(bases) + dice.offset(1.2);
                self.add_node("teleporter", block(spot, 0.4, 0.4, 0.0, 2.0), json!({"to": vector(exit)}));
            }
            "gas" => {
                let keys = json!({"damage": dice.whole(1..5), "interval_ms": dice.whole(400..3000)});
                self.add_node("hurt", block(cell, 2.0, 2.0, 0.0, 2.0), keys);
            }
            "pickup" => self.add_pickup(dice, Place::fixed(spot + Vec3::Y * 0.5)),
            "lava" => {
                self.solids.push(block(cell, 2.0, 2.0, -3.5, -3.0));
                let lava = block(cell, 2.0, 2.0, -3.0, -1.0);
                self.add_node("hurt", lava, json!({"damage": 1000}));
                self.lava.push(lava);
            }
            _ => {}
        }
    }

    fn add_pad(&mut self, dice: &mut Dice, spot: Vec3) {
        let pad = block(spot, 1.0, 1.0, 0.0, 0.2);
        let sideways = dice.maybe(0.4, |dice| dice.offset(8.0)).unwrap_or_default();
        let (keys, speed) = if dice.chance(0.2) {
            // A throw that rises 3 m takes at least 0.4 s, and the player may start 2 m to the side of the pad's
            // centre.
            (json!({"to": vector(spot + sideways + Vec3::Y * 3.0)}), (sideways.length() + 2.0) / 0.4)
        } else {
            (json!({"velocity": vector(sideways.with_y(dice.number(5.0..MAX_PAD_RISE)))}), sideways.length())
        };
        self.add_node("pad", pad, keys);
        self.pads.push((pad, speed));
    }

    fn add_pickup(&mut self, dice: &mut Dice, place: Place) {
        let gift = dice.pick(&["health", "armour"]);
        let keys = json!({"kind": "pickup", "at": vector(place.home), gift: 25, "respawn_ms": dice.whole(500..4000)});
        self.nodes.insert(format!("pickup{}", self.nodes.len()), keys);
        self.pickups.push(place);
    }

    /// Adds a mover of this `style` in `cell`, unless it would enter a base. Its deck may get a pickup, a spawn or a
    /// flag.
    fn add_mover(&mut self, dice: &mut Dice, style: &str, cell: Vec3, bases: &[Vec3; 2]) {
        let deck = block(cell, 1.8, 1.8, 0.0, dice.number(0.1..0.45));
        let door = block(cell, dice.number(0.1..0.4), 1.9, 0.0, 3.0);
        let (solid, travel) = match style {
            "lift" => (deck, Vec3::Y * dice.number(2.0..6.0)),
            "tram" => (deck, dice.offset(7.0).with_y(dice.pick(&[0.0, 0.0, 2.0]))),
            _ => (door, dice.pick(&[Vec3::Y * 3.0, Vec3::NEG_Y * 3.0, Vec3::Z * 3.0, Vec3::X * 2.0])),
        };
        let trigger = dice.pick(&["timer", "timer", "player"]);
        let mover = MoverPlan { solid, travel, speed: dice.number(1.0..10.0), is_timed: trigger == "timer" };
        let path = mover.path();
        let enters = |base: &Vec3| (path.min - *base).max(*base - path.max).with_y(0.0).max_element() < CELL_M / 2.0;
        if bases.iter().any(enters) || travel.length() < 0.5 {
            return;
        }
        let keys =
            json!({"travel": vector(travel), "speed": mover.speed, "trigger": trigger, "wait_ms": dice.whole(0..1200)});
        self.add_node(if style == "door" { "door" } else { "lift" }, solid, keys);
        let on_deck = Place { home: (cell + dice.offset(1.0)).with_y(deck.max.y), mover: Some(self.movers.len()) };
        self.movers.push(mover);
        match dice.whole(0..6).min(if style == "door" { 0 } else { 5 }) {
            1 => self.add_pickup(dice, Place { home: on_deck.home + Vec3::Y * 0.4, ..on_deck }),
            2 | 3 => self.spawns[dice.whole(0..2) as usize].insert(0, on_deck),
            4 => self.stands[dice.whole(0..2) as usize] = on_deck,
            _ => {}
        }
    }
}
