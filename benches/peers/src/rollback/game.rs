//! A small deterministic fighting game for two players, in integers, which every rollback contender plays.
//! The game is cheap to step, so that the benchmark shows the cost of the session itself.

use serde::{Deserialize, Serialize};

/// One player's input for one frame, with one bit for each button.
pub type Input = u8;

const LEFT: Input = 1;
const RIGHT: Input = 2;
const JUMP: Input = 4;
const STRIKE: Input = 8;
/// The distance from the centre of the stage to either wall.
const HALF_STAGE: i32 = 2000;
/// A strike lands if the opponent is nearer than this along both axes.
const REACH: i32 = 600;
const FULL_HEALTH: i32 = 100;

/// The whole game, which a session saves and loads to roll back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    frame: u64,
    fighters: [Fighter; 2],
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Fighter {
    position: [i32; 2],
    velocity: [i32; 2],
    damage: i32,
    /// The frames until the fighter can strike again.
    cooldown: u32,
    strikes: u32,
    knockouts: u32,
    /// The last eight inputs, with the newest in the lowest byte.
    recent_inputs: u64,
    /// A hash of every input so far, so that one wrong frame shows in the final state.
    input_digest: u64,
}

impl State {
    /// Plays one frame, with each player's input.
    pub fn step(&mut self, inputs: [Input; 2]) {
        self.frame += 1;
        let [a, b] = &mut self.fighters;
        a.steer(inputs[0]);
        b.steer(inputs[1]);
        a.strike(inputs[0], b);
        b.strike(inputs[1], a);
    }

    /// Returns the FNV-1a hash of the serialised state.
    pub fn hash(&self) -> u64 {
        bincode::serialize(self).expect("integers serialise").into_iter().fold(0xcbf2_9ce4_8422_2325, fnv1a_step)
    }
}

impl Fighter {
    /// Records `input`, and moves the fighter by one frame.
    fn steer(&mut self, input: Input) {
        self.recent_inputs = self.recent_inputs << 8 | u64::from(input);
        self.input_digest = fnv1a_step(self.input_digest, input);
        let push = i32::from(input & RIGHT != 0) - i32::from(input & LEFT != 0);
        let rise = match self.position[1] {
            0 if input & JUMP != 0 => 120,
            0 => 0,
            _ => self.velocity[1] - 8,
        };
        self.velocity = [self.velocity[0] * 7 / 8 + push * 20, rise];
        self.position[0] = (self.position[0] + self.velocity[0]).clamp(-HALF_STAGE, HALF_STAGE);
        self.position[1] = (self.position[1] + rise).max(0);
    }

    /// Strikes at `other`, if `input` has the button down and the cooldown is over.
    fn strike(&mut self, input: Input, other: &mut Self) {
        self.cooldown = self.cooldown.saturating_sub(1);
        if input & STRIKE == 0 || self.cooldown > 0 {
            return;
        }
        self.cooldown = 12;
        self.strikes += 1;
        let [x, y] = [0, 1].map(|axis| other.position[axis] - self.position[axis]);
        if x.abs() < REACH && y.abs() < REACH {
            other.velocity[0] += x.signum() * 60;
            other.damage += 7;
            if other.damage >= FULL_HEALTH {
                other.damage = 0;
                self.knockouts += 1;
            }
        }
    }
}

/// Adds `byte` to an FNV-1a `hash`.
fn fnv1a_step(hash: u64, byte: u8) -> u64 {
    (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
}
