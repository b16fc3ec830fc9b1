//! The arena's scripted player, honest or cheating.

mod acrobat;
mod agreement;
mod arming;
mod audit;
mod cheat;
mod forger;
mod playing;
mod steering;
mod tactics;
mod targeting;
mod walker;
mod watching;

use std::sync::Arc;
use std::time::Duration;

use glam::{Vec3, Vec3Swizzles};

use self::acrobat::Acrobat;
use self::agreement::Agreement;
use self::arming::Arming;
use self::audit::Audit;
use self::cheat::Cheat;
use self::forger::Forger;
use self::playing::{Playing, Wants};
use self::steering::Steering;
pub use self::tactics::{Goal, Tactics};
use self::targeting::Targeting;
use self::watching::Watching;
use crate::Rng;
use crate::arena::ai::navigation::Graph;
use crate::arena::{ArenaClient, Controls, Me, Pawn};
use crate::geometry::Aim;
use crate::mode::{Bot, ClientHalf, Incompatible, Orders, Tally, Uplink, Vocabulary};
use crate::protocol::{Malformed, Message, Notice, Welcome};
use crate::time::Clock;

const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(50);
/// A bot closes in with a weapon whose range is under this, until it is within this share of that.
const SHORT_RANGE_M: f32 = 100.0;
const CLOSE_ENOUGH: f32 = 0.8;
/// It fires from this much further than its range, since that is to a target's skin, and some swings should miss.
const SWING_EARLY_M: f32 = 0.6;

/// Those of a playing bot whose script gives none.
const USUAL_REACTION: Duration = Duration::from_millis(250);
const USUAL_AIM_ERROR_DEGREES: f32 = 2.0;
/// With no goal, a playing bot closes in on an enemy that is further than this.
const HUNTING_M: f32 = 12.0;

/// The pawn and the tactics that a room's objective has.
pub(crate) type Outfit = fn(&Welcome) -> (Option<Arc<dyn Pawn>>, Option<Box<dyn Tactics>>);

pub(crate) fn vocabulary() -> Vocabulary {
    Vocabulary::new(
        &["play", "strafe", "zigzag", "wander", "acrobat", "peek"],
        &["center", "edge", "void", "watch"],
        &Cheat::NAMES,
    )
}

fn is_armed(orders: &Orders) -> bool {
    !["none", "watch"].contains(&orders.aim.as_str())
}

pub(crate) struct ArenaBot {
    client: ArenaClient,
    /// It speaks in the client's place while the bot cheats.
    forger: Option<Forger>,
    rng: Rng,
    controls: Controls,
    steering: Steering,
    acrobat: Acrobat,
    targeting: Targeting,
    agreement: Agreement,
    audit: Audit,
    watching: Watching,
    playing: Playing,
    arming: Arming,
    outfit: Outfit,
    tactics: Option<Box<dyn Tactics>>,
    /// What it plays as if its script does not say.
    own_class: Option<u8>,
    fire_at: Option<Duration>,
    shots: u64,
    /// Those of them whose targets' middles the level hid.
    shots_at_hidden: u64,
    /// What it counted on earlier maps.
    earlier: Tally,
}

impl ArenaBot {
    pub(crate) fn new(welcome: &Welcome, outfit: Outfit, seed: u64) -> Result<ArenaBot, Incompatible> {
        let (pawn, tactics) = outfit(welcome);
        let mut client = ArenaClient::with_any_pawn(welcome, pawn)?;
        client.set_effects(false);
        Ok(ArenaBot {
            agreement: Agreement::new(client.player().id),
            client,
            forger: None,
            rng: Rng::new(seed),
            controls: Controls::default(),
            steering: Steering::default(),
            acrobat: Acrobat::default(),
            targeting: Targeting::default(),
            audit: Audit::default(),
            watching: Watching::default(),
            playing: Playing::default(),
            arming: Arming::default(),
            outfit,
            tactics,
            own_class: None,
            fire_at: None,
            shots: 0,
            shots_at_hidden: 0,
            earlier: Tally::default(),
        })
    }

    /// One frame of a life with `move = "play"`.
    fn play(&mut self, orders: &Orders, me: &Me, now: Duration) {
        let (scene, named) = (self.client.scene().filter(|_| is_armed(orders)), self.weapon(orders));
        let enemy = scene.and_then(|scene| self.targeting.scan(&self.client, scene, me.eye, now));
        let metres = enemy.map(|body| Vec3::from(body.position).distance(me.position.into()));
        let can_hurt = metres.is_some_and(|metres| match named {
            Some(weapon) => arming::suits(self.client.rules().weapon(weapon), metres),
            None => self.arming.choose(&self.client, metres, now, &mut self.rng),
        });
        self.controls.weapon = named.unwrap_or(self.arming.weapon);
        let goal = self.tactics.as_mut().and_then(|tactics| tactics.goal(&self.client, orders));
        let is_too_far = |metres: f32| metres > HUNTING_M || (!can_hurt && metres > self.client.weapon().range);
        let prey = enemy.filter(|_| metres.is_some_and(is_too_far)).map(|body| body.position.into());
        if !self.playing.walk((&self.client, me), &Wants { goal, prey }, now, &mut self.rng, &mut self.controls) {
            self.steering.steer("wander", me, now, &mut self.rng, &mut self.controls);
        }
        let [x, z] = self.controls.walk;
        if me.state.abilities.climbing || (enemy.is_none() && [x, z] != [0.0; 2]) {
            // Looking down would take it down a ladder.
            self.controls.aim = Aim::towards([0.0; 3], [x, 0.0, z]);
        }
        if can_hurt {
            self.shoot(orders, me, now);
        }
        if let Some(tactics) = &mut self.tactics {
            tactics.act(&mut self.client, &mut self.controls, orders);
        }
    }

    fn shoot(&mut self, orders: &Orders, me: &Me, now: Duration) {
        let every = if orders.cheat == "rapid_fire" { Duration::ZERO } else { orders.fire_every };
        // A random first shot keeps a group from firing in one tick.
        let due = *self.fire_at.get_or_insert_with(|| now + every.mul_f32(self.rng.unit()));
        if now < due {
            return;
        }
        let Some(aim) = self.line_up(orders, me, now) else {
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
            self.arming.has_fired(self.client.rules().weapon(fired.weapon));
            self.shots += 1;
            self.shots_at_hidden += u64::from(self.targeting.sees_through_a_wall(&self.client, me.eye));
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
    fn line_up(&mut self, orders: &Orders, me: &Me, now: Duration) -> Option<Aim> {
        let scene = self.client.scene()?;
        let (eye, view) = self.forger.as_ref().map_or(Some((me.eye, scene.view)), |it| it.vantage(&self.client))?;
        let (target, plays) = (self.targeting.look(&self.client, scene, eye, &mut self.rng), orders.movement == "play");
        let reaction = orders.reaction.or(plays.then_some(USUAL_REACTION)).unwrap_or_default();
        let has_reacted = self.targeting.has_reacted(reaction, now);
        let target = target.filter(|_| has_reacted)?;
        let body = match self.client.weapon().projectile {
            Some(flight) => targeting::led(&self.client, view, target, eye, flight)?,
            None => targeting::body_in(&self.client, view, target)?,
        };
        let aim = targeting::aim(&orders.aim, &self.client, eye, &body, self.shots)?;
        let error = orders.aim_error_degrees.or(plays.then_some(USUAL_AIM_ERROR_DEGREES)).unwrap_or_default();
        let aim = targeting::shaken(aim, error, &mut self.rng);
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

    fn change_map(&mut self, welcome: &Welcome) -> Result<(), Incompatible> {
        let (mut next, mut earlier) = (ArenaBot::new(welcome, self.outfit, self.rng.next_u64())?, Tally::default());
        while let Some(event) = self.client.next_event() {
            self.agreement.hear(&event);
        }
        self.agreement.leave_the_map();
        self.report(&mut earlier);
        next.earlier = earlier;
        *self = next;
        Ok(())
    }
}

impl Bot for ArenaBot {
    fn half(&mut self) -> &mut dyn ClientHalf {
        self
    }

    fn check(&self, orders: &Orders) -> Result<(), Incompatible> {
        if orders.movement == "play" {
            // Now, so that no frame has to wait for it.
            let wanted = |&class: &u8| self.class(orders).is_none_or(|only| only == class);
            (0..self.client.classes().len() as u8)
                .filter(wanted)
                .for_each(|class| drop(Graph::of(self.client.rules(), class)));
        }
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
        let (plays, classes) = (orders.movement == "play", self.client.classes().len() as u32);
        self.own_class = self.own_class.or_else(|| plays.then(|| self.rng.below(classes) as u8));
        (self.controls.class, self.controls.weapon) =
            (self.class(orders).or(self.own_class), self.weapon(orders).unwrap_or(0));
        self.client.set_effects(orders.effects);
        let me = self.client.scene().and_then(|scene| scene.me);
        if let Some(me) = me.filter(|_| orders.aim == "watch") {
            self.watching.watch(&self.client, me.eye);
        }
        while let Some(event) = self.client.next_event() {
            self.agreement.hear(&event);
            if let Some(tactics) = self.tactics.as_mut().filter(|_| self.own_class.is_some()) {
                tactics.hear(&event);
            }
            if orders.aim == "watch" {
                self.watching.hear(&self.client, &event);
            }
        }
        let Some((scene, me)) = self.client.scene().zip(me) else { return };
        if let Some(truth) = orders.ground_truth().filter(|_| me.health > 0) {
            self.audit.check(&self.client, scene, me.eye, truth);
        }
        self.targeting.ignores_walls = orders.cheat == Cheat::WALLHACK;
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
        if plays && me.health > 0 {
            self.play(orders, &me, now);
            return self.client.set_controls(self.controls);
        }
        self.playing.rest();
        self.steering.steer(&orders.movement, &me, now, &mut self.rng, &mut self.controls);
        if orders.movement == "acrobat" {
            self.acrobat.perform(&self.client, &me, now, &mut self.rng, &mut self.controls);
        }
        if is_armed(orders) && me.health > 0 && !self.close_in(orders, &me) {
            self.shoot(orders, &me, now);
        }
        self.client.set_controls(self.controls);
    }

    fn is_settled(&self) -> bool {
        self.agreement.is_settled()
    }

    fn report(&self, tally: &mut Tally) {
        self.agreement.report(tally);
        self.audit.report(tally);
        self.watching.report(tally);
        if self.targeting.ignores_walls || self.shots_at_hidden > 0 {
            tally.add("fired_at_hidden", self.shots_at_hidden);
        }
        tally.add("corrections", self.client.corrections());
        if let Some(stay) = self.playing.longest_stay {
            tally.max("longest_stuck_s", (stay.as_secs_f64() * 10.0).round() / 10.0);
            self.tactics.iter().for_each(|tactics| tactics.report(tally));
        }
        tally.include(&self.earlier);
    }
}
