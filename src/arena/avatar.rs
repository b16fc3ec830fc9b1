//! The part of a player that its own client predicts: movement and weapons, one input at a time.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::movement::{Motion, Wish};
use super::rules::Rules;
use super::weapon::WeaponState;
use super::wire::{Input, Intent};
use crate::geometry::from_mm;
use crate::rewind::VoidReason;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Avatar {
    pub(super) motion: Motion,
    /// Where the last step began.
    pub(super) previous_mm: [i32; 3],
    pub(super) arms: WeaponState,
}

impl Avatar {
    pub(super) fn at(position_mm: [i32; 3]) -> Avatar {
        Avatar {
            motion: Motion { position_mm, ..Motion::default() },
            previous_mm: position_mm,
            arms: WeaponState::default(),
        }
    }

    /// Plays one input. An error says why its shot was not fired.
    pub(super) fn play(&mut self, rules: &Rules, input: &Input) -> Result<(), VoidReason> {
        self.step(rules, &input.intent, input.shot.is_some())
    }

    /// Plays a tick for which there is no input.
    pub(super) fn idle(&mut self, rules: &Rules) {
        let wish = Wish { crouch: self.motion.crouched, ..Wish::default() };
        let _ = self.step(rules, &Intent { wish, weapon: self.arms.weapon, ..Intent::default() }, false);
    }

    pub(super) fn step(&mut self, rules: &Rules, intent: &Intent, fires: bool) -> Result<(), VoidReason> {
        self.arms.advance(rules, intent.weapon);
        let fired = if fires { self.arms.fire(rules) } else { Ok(()) };
        if intent.reload || self.arms.rounds(rules) == Some(0) {
            self.arms.start_reload(rules);
        }
        self.previous_mm = self.motion.position_mm;
        self.motion = rules.walker.step(self.motion, intent.wish);
        fired
    }

    /// The feet, `fraction`/256 of the way through the last step.
    pub(super) fn feet(&self, fraction: u8) -> Vec3 {
        let from = from_mm(self.previous_mm);
        from + (from_mm(self.motion.position_mm) - from) * (f32::from(fraction) / 256.0)
    }

    /// Where a shot starts, at the same moment.
    pub(super) fn eye(&self, rules: &Rules, fraction: u8) -> [f32; 3] {
        let movement = &rules.settings().movement;
        let height = if self.motion.crouched { movement.crouch_eye_height } else { movement.eye_height };
        (self.feet(fraction) + Vec3::Y * height).into()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use sha2::{Digest, Sha256};

    use super::*;
    use crate::Rng;
    use crate::arena::REVISION;
    use crate::arena::weapon::pellets;
    use crate::arena::wire::Shot;
    use crate::geometry::Aim;
    use crate::protocol::text::hex;
    use crate::protocol::{PlayerId, put};

    /// If this changes, so have the rules that clients predict: raise `REVISION`.
    #[test]
    fn a_fixed_walk_gives_the_pinned_hash() {
        let weapons = json!([{"magazine": 5, "reload_ms": 400}, {"cooldown_ms": 250, "spread_degrees": 4}]);
        let (rules, mut rng, mut trail) = (Rules::for_test(json!({"weapon": weapons})), Rng::new(2026), Vec::new());
        let (mut highest_floor_mm, mut shots) = (0, 0);
        // In the open, beside a pillar and a low wall, and at the feet of the ramp and of the stairs.
        for start in [[0, 0, 0], [3500, 0, 5000], [5000, 0, -4000], [11_500, 0, 18_500], [18_500, 0, 12_500]] {
            let (mut avatar, mut input) = (Avatar::at(start), Input::default());
            for tick in 0..4000 {
                if rng.below(12) == 0 {
                    let walk = [0; 2].map(|_| rng.next_u64() as i8);
                    let wish = Wish { walk, jump: rng.below(6) == 0, crouch: rng.below(5) == 0 };
                    let aim = Aim { yaw: rng.next_u64() as u16, pitch: rng.next_u64() as i16 };
                    input.intent = Intent { wish, aim, reload: rng.below(9) == 0, weapon: rng.below(3) as u8 };
                }
                let shot = Shot { view: input.view, aim: input.intent.aim, fraction: rng.next_u64() as u8 };
                input.shot = (rng.below(4) == 0).then_some(shot);
                let eye = avatar.eye(&rules, shot.fraction);
                if rng.below(50) == 0 {
                    avatar.idle(&rules);
                } else if avatar.play(&rules, &input).is_ok() && input.shot.is_some() {
                    let rays: Vec<_> = pellets(rules.weapon(avatar.arms.weapon), shot.aim, PlayerId(1), tick).collect();
                    put(&mut trail, &(eye, rays));
                    shots += 1;
                }
                let (motion, arms) = (avatar.motion, avatar.arms);
                put(&mut trail, &(motion, arms.weapon, arms.cooldown, arms.reload, arms.spent));
                highest_floor_mm = highest_floor_mm.max(if motion.grounded { motion.position_mm[1] } else { 0 });
            }
        }
        assert!(highest_floor_mm == 1500 && shots > 500, "{highest_floor_mm} {shots}");
        let hash = hex(&Sha256::digest(&trail)[..8]);
        assert_eq!((REVISION, hash.as_str()), (1, "063d539dc14bba3b"));
    }
}
