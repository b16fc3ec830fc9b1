//! The arena's scripted player, honest or cheating.

mod acrobat;
mod agreement;
mod cheat;
mod forger;
mod steering;
mod targeting;
mod watching;

use std::time::Duration;

use glam::Vec3Swizzles;

use self::acrobat::Acrobat;
use self::agreement::Agreement;
use self::cheat::Cheat;
use self::forger::Forger;
use self::steering::Steering;
use self::targeting::Targeting;
use self::watching::Watching;
use super::{ArenaClient, Controls, Me};
use crate::Rng;
use crate::geometry::Aim;
use crate::mode::{Bot, ClientHalf, Incompatible, Orders, Tally, Uplink, Vocabulary};
use crate::protocol::{Malformed, Message, Notice};
use crate::time::Clock;

const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(50);
/// A bot closes in with a weapon whose range is under this, until it is within this share of that.
const SHORT_RANGE_M: f32 = 100.0;
const CLOSE_ENOUGH: f32 = 0.8;
/// It fires from this much further than its range, since that is to a target's skin, and some swings should miss.
const SWING_EARLY_M: f32 = 0.6;

pub(super) fn vocabulary() -> Vocabulary {
    Vocabulary::new(
        &["strafe", "zigzag", "wander", "acrobat", "peek"],
        &["center", "edge", "void", "watch"],
        &Cheat::NAMES,
    )
}

pub(super) struct ArenaBot {
    client: ArenaClient,
    /// It speaks in the client's place while the bot cheats.
    forger: Option<Forger>,
    rng: Rng,
    controls: Controls,
    steering: Steering,
    acrobat: Acrobat,
    targeting: Targeting,
    agreement: Agreement,
    watching: Watching,
    fire_at: Option<Duration>,
    shots: u64,
}

impl ArenaBot {
    pub(super) fn new(mut client: ArenaClient, seed: u64) -> ArenaBot {
        client.set_effects(false);
        ArenaBot {
            agreement: Agreement::new(client.player().id),
            client,
            forger: None,
            rng: Rng::new(seed),
            controls: Controls::default(),
            steering: Steering::default(),
            acrobat: Acrobat::default(),
            targeting: Targeting::default(),
            watching: Watching::default(),
            fire_at: None,
            shots: 0,
        }
    }

    fn shoot(&mut self, orders: &Orders, me: &Me, now: Duration) {
        let every = if orders.cheat == "rapid_fire" { Duration::ZERO } else { orders.fire_every };
        // A random first shot keeps a group from firing in one tick.
        let due = *self.fire_at.get_or_insert_with(|| now + every.mul_f32(self.rng.unit()));
        if now < due {
            return;
        }
        let Some(aim) = self.line_up(orders, me) else {
            self.fire_at = Some(now + LOOK_AGAIN_AFTER);
            return;
        };
        let fired = match &mut self.forger {
            Some(forger) => forger.fire(&self.client, &Controls { aim, ..self.controls }),
            None => {
                self.client.set_controls(Controls { aim, ..self.controls });
                self.client.fire().ok()
            }
        };
        if let Some(fired) = fired {
            self.agreement.fired(&fired, self.client.rules().weapon(fired.weapon));
            self.shots += 1;
            self.fire_at = Some((due + every).max(now + every / 2));
        }
    }

    fn class(&self, orders: &Orders) -> Option<u8> {
        let number = self.client.classes().iter().position(|class| Some(&class.name) == orders.class.as_ref());
        number.map(|number| number as u8)
    }

    fn weapon(&self, orders: &Orders) -> Option<u8> {
        self.client.rules().settings().weapon_named("weapon", orders.weapon.as_ref()?).ok()
    }

    /// The aim to take, if a target is in sight.
    fn line_up(&mut self, orders: &Orders, me: &Me) -> Option<Aim> {
        let scene = self.client.scene()?;
        let (eye, view) = self.forger.as_ref().map_or(Some((me.eye, scene.view)), |it| it.vantage(&self.client))?;
        let target = self.targeting.look(&self.client, scene, eye, &mut self.rng)?;
        let body = match self.client.weapon().projectile {
            Some(flight) => targeting::led(&self.client, view, target, eye, flight)?,
            None => targeting::body_in(&self.client, view, target)?,
        };
        let aim = targeting::aim(&orders.aim, &self.client, eye, &body, self.shots)?;
        let against_recoil = Aim::from_radians(-me.recoil[0], -me.recoil[1]);
        Some(Aim {
            yaw: aim.yaw.wrapping_add(against_recoil.yaw),
            pitch: aim.pitch.saturating_add(against_recoil.pitch),
        })
    }

    /// Walks at the nearest enemy, if that is too far for a weapon that the script has named or a melee one. Returns
    /// whether it is beyond the weapon's range altogether.
    fn close_in(&mut self, orders: &Orders, me: &Me) -> bool {
        let (weapon, Some(scene)) = (self.client.weapon(), self.client.scene()) else { return false };
        let is_short = weapon.range < SHORT_RANGE_M && (orders.weapon.is_some() || weapon.melee.is_some());
        let Some(way) = is_short.then(|| self.targeting.nearest(&self.client, scene, me.eye)).flatten() else {
            return false;
        };
        if way.length() > CLOSE_ENOUGH * weapon.range {
            self.controls.walk = self.steering.pursue(way.xz()).into();
        }
        way.length() > weapon.range + SWING_EARLY_M
    }
}

impl ClientHalf for ArenaBot {
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        self.client.receive(message)
    }

    fn notice(&mut self, notice: &Notice) {
        self.client.notice(notice);
    }

    fn update(&mut self, clock: &Clock, uplink: &mut Uplink) {
        self.client.update(clock, uplink);
        if let Some(forger) = &mut self.forger {
            uplink.datagram.clear();
            forger.update(&self.client, &self.controls, clock, uplink);
        }
    }

    fn rejoined(&mut self) {
        self.client.rejoined();
        if let Some(forger) = &mut self.forger {
            forger.rejoined();
        }
    }
}

impl Bot for ArenaBot {
    fn half(&mut self) -> &mut dyn ClientHalf {
        self
    }

    fn check(&self, orders: &Orders) -> Result<(), Incompatible> {
        if let Some(name) = &orders.weapon {
            self.client
                .rules()
                .settings()
                .weapon_named("weapon", name)
                .map_err(|error| Incompatible::new(error.problem))?;
        }
        let Some(name) = orders.class.as_ref().filter(|_| self.class(orders).is_none()) else { return Ok(()) };
        let names: Vec<&str> = self.client.classes().iter().map(|class| class.name.as_str()).collect();
        Err(Incompatible::new(format!("the room has no class {name:?}; it has {}", names.join(", "))))
    }

    fn act(&mut self, orders: &Orders, now: Duration) {
        (self.controls.class, self.controls.weapon) = (self.class(orders), self.weapon(orders).unwrap_or(0));
        self.client.set_effects(orders.effects);
        let me = self.client.scene().and_then(|scene| scene.me);
        if let Some(me) = me.filter(|_| orders.aim == "watch") {
            self.watching.watch(&self.client, me.eye);
        }
        while let Some(event) = self.client.next_event() {
            self.agreement.hear(&event);
            if orders.aim == "watch" {
                self.watching.hear(&self.client, &event);
            }
        }
        let Some((scene, me)) = self.client.scene().zip(me) else { return };
        if let Some(body) = self.targeting.body(&self.client, scene) {
            self.controls.aim = targeting::centre(&self.client, me.eye, &body);
        }
        if let Some(own) = self.client.own() {
            self.agreement.stood_at(own.avatar.state.position_mm, (own.life, own.avatar.state.teleports));
        }
        let cheat = Cheat::named(&orders.cheat);
        if cheat != self.forger.as_ref().map(|forger| forger.cheat) {
            self.forger = cheat.map(Forger::new);
        }
        let Controls { aim, class, weapon, .. } = self.controls;
        self.controls = Controls { aim, class, weapon, ..Controls::default() };
        self.steering.steer(&orders.movement, &me, now, &mut self.rng, &mut self.controls);
        if orders.movement == "acrobat" {
            self.acrobat.perform(&self.client, &me, now, &mut self.rng, &mut self.controls);
        }
        if !["none", "watch"].contains(&orders.aim.as_str()) && me.health > 0 && !self.close_in(orders, &me) {
            self.shoot(orders, &me, now);
        }
        self.client.set_controls(self.controls);
    }

    fn is_settled(&self) -> bool {
        self.agreement.is_settled()
    }

    fn report(&self, tally: &mut Tally) {
        self.agreement.report(tally);
        self.watching.report(tally);
        tally.add("corrections", self.client.corrections());
    }
}
