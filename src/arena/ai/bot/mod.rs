//! The bot of the arena, which is the shooter mode: a scripted player that plays through an ordinary `ArenaClient`,
//! honestly or with a cheat.
//!
//! Bots fill empty slots in rooms, and test the server under `tickback sim` and `tickback bots`. Each frame, the caller
//! passes the bot its `Orders`, which say how to move, aim and cheat, and come from a TOML file called the bot
//! *script*. A bot with `move = "play"` navigates the level and plays the objective (the game's own rules, such as
//! capture the flag), one with `move = "manual"` does only what it is told, and any other `move` is a simple
//! pattern. The bot also gathers the statistics for the test's
//! report, in a `Tally` of named counters. `me` is always the bot's own predicted player, and a *scene* is everything
//! that its client would draw in one frame.

mod acrobat;
mod cheat;
mod input_forger;
mod line_of_fire;
mod manual;
mod navigator;
mod observer;
mod route_follower;
mod shot_agreement;
mod steering;
mod tactics;
mod targeting;
mod visibility_audit;
mod weapon_selection;

use std::sync::Arc;
use std::time::Duration;

use glam::{Vec3, Vec3Swizzles};

use self::acrobat::Acrobat;
use self::cheat::Cheat;
use self::input_forger::InputForger;
use self::manual::ManualTrigger;
use self::navigator::{Intentions, Navigator};
use self::observer::Observer;
use self::shot_agreement::ShotAgreement;
use self::steering::Steering;
pub use self::tactics::{Goal, Tactics};
use self::targeting::Targeting;
use self::visibility_audit::VisibilityAudit;
use self::weapon_selection::WeaponSelector;
use crate::Rng;
use crate::arena::ai::navigation::NavGraph;
use crate::arena::{ArenaClient, Controls, Event, Me, Pawn};
use crate::geometry::Aim;
use crate::mode::{Bot, ClientHalf, Incompatible, ManualControls, Orders, Tally, Uplink, Vocabulary};
use crate::protocol::{Malformed, Message, Notice, Welcome};
use crate::time::Clock;

/// The time that a bot waits before it looks for a target again, after it has found nothing to fire at.
const TARGET_RETRY_DELAY: Duration = Duration::from_millis(50);
/// A weapon whose range is less than this makes a bot walk towards its enemy.
const SHORT_RANGE_M: f32 = 100.0;
/// The bot stops approaching when the distance is this share of the weapon's range.
const APPROACH_RANGE_SHARE: f32 = 0.8;
/// A bot fires from this far beyond its weapon's range. The range is measured to the target's surface instead of its
/// centre, and some swings should miss.
const RANGE_MARGIN_M: f32 = 0.6;

/// The reaction time of a bot with `move = "play"`, if its script gives none.
const DEFAULT_PLAY_REACTION: Duration = Duration::from_millis(250);
/// The aim error of a bot with `move = "play"`, if its script gives none.
const DEFAULT_PLAY_AIM_ERROR_DEGREES: f32 = 2.0;
/// A bot with `move = "play"` and no goal chases an enemy who is further away than this.
const CHASE_DISTANCE_M: f32 = 12.0;

/// A function that returns the game's own movement code (its *pawn*) and its strategy for bots (its *tactics*), if any,
/// for the room that sent the `Welcome`, which is the message that admits a player.
pub(crate) type PawnAndTacticsFactory = fn(&Welcome) -> (Option<Arc<dyn Pawn>>, Option<Box<dyn Tactics>>);

/// Returns the values that a bot script may give for `move`, `aim` and `cheat`.
pub(crate) fn vocabulary() -> Vocabulary {
    Vocabulary::new(
        &["play", "strafe", "zigzag", "wander", "acrobat", "peek", ManualControls::MOVE],
        &["center", "edge", "void", "watch"],
        &Cheat::NAMES,
    )
    .with_buttons(&manual::BUTTON_NAMES)
}

/// Returns whether the `aim` in `orders` lets the bot fire. A bot with `watch` only gathers statistics on other
/// players.
fn may_fire(orders: &Orders) -> bool {
    !["none", "watch"].contains(&orders.aim.as_str())
}

/// One bot on one map. When the room changes its map, the bot replaces itself with a new `ArenaBot`.
pub(crate) struct ArenaBot {
    client: ArenaClient,
    /// While the bot cheats, the forger's inputs are sent instead of the client's inputs.
    forger: Option<InputForger>,
    /// The seeded source of all the bot's random choices.
    rng: Rng,
    /// The controls that the bot is putting together for this frame.
    controls: Controls,
    /// The simple movement patterns, such as `strafe` and `wander`.
    steering: Steering,
    /// The random button presses of `move = "acrobat"`.
    acrobat: Acrobat,
    /// The shots that a script has asked for with `move = "manual"`.
    manual_trigger: ManualTrigger,
    targeting: Targeting,
    /// The statistics on whether the server's verdicts (hit registration results) match the hits on the bot's screen.
    shot_agreement: ShotAgreement,
    /// The statistics on which enemies the server hid from the bot.
    visibility_audit: VisibilityAudit,
    /// The statistics that `aim = "watch"` gathers about other players.
    observer: Observer,
    /// The choice of destination and the pathfinding for `move = "play"`.
    navigator: Navigator,
    /// The choice of weapon for `move = "play"`.
    weapon_selector: WeaponSelector,
    /// This function is kept to create the bot for the next map.
    pawn_and_tactics: PawnAndTacticsFactory,
    tactics: Option<Box<dyn Tactics>>,
    /// The class to use if the script names none. The class is drawn in the bot's first frame with `move = "play"`.
    random_class: Option<u8>,
    /// The earliest time at which the bot next tries to fire.
    next_shot_at: Option<Duration>,
    shots_fired: u64,
    /// The number of shots at a target whose centre was behind a wall.
    shots_at_hidden: u64,
    /// The bot's statistics from earlier maps.
    earlier_maps_tally: Tally,
}

impl ArenaBot {
    /// Creates a bot for the room that sent `welcome`. Fails if the arena's client cannot play in that room.
    pub(crate) fn new(
        welcome: &Welcome,
        pawn_and_tactics: PawnAndTacticsFactory,
        seed: u64,
    ) -> Result<ArenaBot, Incompatible> {
        let (pawn, tactics) = pawn_and_tactics(welcome);
        let mut client = ArenaClient::with_optional_pawn(welcome, pawn)?;
        client.set_effects(false);
        Ok(ArenaBot {
            shot_agreement: ShotAgreement::new(client.player().id),
            client,
            forger: None,
            rng: Rng::new(seed),
            controls: Controls::default(),
            steering: Steering::default(),
            acrobat: Acrobat::default(),
            manual_trigger: ManualTrigger::default(),
            targeting: Targeting::default(),
            visibility_audit: VisibilityAudit::default(),
            observer: Observer::default(),
            navigator: Navigator::default(),
            weapon_selector: WeaponSelector::default(),
            pawn_and_tactics,
            tactics,
            random_class: None,
            next_shot_at: None,
            shots_fired: 0,
            shots_at_hidden: 0,
            earlier_maps_tally: Tally::default(),
        })
    }

    /// Passes each of the client's pending events to the statistics and to the tactics.
    fn handle_events(&mut self, orders: &Orders) {
        // `random_class` is set once the bot has had `move = "play"`, and only such a bot uses its tactics.
        let has_played = self.random_class.is_some();
        while let Some(event) = self.client.next_event() {
            self.shot_agreement.on_event(&event);
            if let Event::SpawnFacing(aim) = event {
                self.controls.aim = aim;
            }
            if has_played && let Some(tactics) = &mut self.tactics {
                tactics.hear(&event);
            }
            if orders.aim == "watch" {
                self.observer.on_event(&self.client, &event);
            }
        }
    }

    /// Runs one frame of a living bot with `move = "play"`: picks an enemy and a weapon, navigates, and fires.
    fn play(&mut self, orders: &Orders, me: &Me, now: Duration) {
        let scene = self.client.scene().filter(|_| may_fire(orders));
        let enemy = scene.and_then(|scene| self.targeting.target_nearest_visible(&self.client, scene, me.eye, now));
        let enemy_distance = enemy.map(|body| Vec3::from(body.position).distance(me.position.into()));

        let scripted_weapon = self.scripted_weapon(orders);
        let has_suitable_weapon = enemy_distance.is_some_and(|distance| match scripted_weapon {
            Some(weapon) => weapon_selection::suits_distance(self.client.rules().weapon(weapon), distance),
            None => self.weapon_selector.choose(&self.client, distance, now, &mut self.rng),
        });
        self.controls.weapon = scripted_weapon.unwrap_or(self.weapon_selector.weapon);

        let goal = self.tactics.as_mut().and_then(|tactics| tactics.goal(&self.client, orders));
        let should_chase = enemy_distance.is_some_and(|distance| {
            distance > CHASE_DISTANCE_M || (!has_suitable_weapon && distance > self.client.weapon().range)
        });
        let enemy_to_chase = enemy.filter(|_| should_chase).map(|body| body.position.into());
        let intentions = Intentions { goal, enemy_to_chase, orders };
        let is_on_graph = self.navigator.walk(&self.client, me, &intentions, now, &mut self.rng, &mut self.controls);
        if !is_on_graph {
            self.steering.steer("wander", me, now, &mut self.rng, &mut self.controls);
        }

        // With no enemy, the bot looks where it is walking. On a ladder it always does, since looking down would
        // descend.
        let [x, z] = self.controls.walk;
        if me.state.abilities.climbing || (enemy.is_none() && [x, z] != [0.0; 2]) {
            self.controls.aim = Aim::towards([0.0; 3], [x, 0.0, z]);
        }
        if has_suitable_weapon {
            self.fire_if_due(orders, me, now);
        }
        if let Some(tactics) = &mut self.tactics {
            tactics.act(&mut self.client, &mut self.controls, orders);
        }
    }

    /// Runs one frame of a bot with `move = "manual"`.
    fn follow_manual_controls(&mut self, orders: &Orders, me: &Me) {
        self.navigator.reset();
        manual::apply(&orders.manual, me, &mut self.controls);
        // The ammunition in `me` is that of the weapon in hand, which may not be the script's yet.
        let ammunition = self.client.ammunition(self.controls.weapon);
        let me = ammunition.map_or(*me, |left| Me { rounds: left.rounds, reserve: left.reserve, ..*me });
        if let Some(aim) = self.manual_trigger.next_aim(&orders.manual, &me, self.controls.aim)
            && self.fire(aim)
        {
            self.manual_trigger.note_shot();
        }
    }

    /// Runs one frame of a bot that is dead, or whose `move` is a simple pattern instead of `play`.
    fn follow_pattern(&mut self, orders: &Orders, me: &Me, now: Duration) {
        self.navigator.reset();
        self.steering.steer(&orders.movement, me, now, &mut self.rng, &mut self.controls);
        if orders.movement == "acrobat" {
            self.acrobat.perform(&self.client, me, now, &mut self.rng, &mut self.controls);
        }
        if may_fire(orders) && me.health > 0 {
            let is_out_of_range = self.approach_enemy(orders, me);
            if !is_out_of_range {
                self.fire_if_due(orders, me, now);
            }
        }
    }

    /// Fires one shot, if the script's interval between shots has passed and a target is in sight.
    fn fire_if_due(&mut self, orders: &Orders, me: &Me, now: Duration) {
        let interval = if orders.cheat == "rapid_fire" { Duration::ZERO } else { orders.fire_every };
        // A random delay before the first shot keeps a group of bots from all firing in the same tick.
        let due = *self.next_shot_at.get_or_insert_with(|| now + interval.mul_f32(self.rng.unit()));
        if now < due {
            return;
        }
        let Some(aim) = self.aim_for_shot(orders, me, now) else {
            self.next_shot_at = Some(now + TARGET_RETRY_DELAY);
            return;
        };
        if self.fire(aim) {
            self.shots_at_hidden += u64::from(self.targeting.is_target_behind_a_wall(&self.client, me.eye));
            self.next_shot_at = Some((due + interval).max(now + interval / 2));
        }
    }

    /// Pulls the trigger with this `aim`, and returns whether the weapon fired.
    fn fire(&mut self, aim: Aim) -> bool {
        let fired = match &mut self.forger {
            Some(forger) => forger.fire(&self.client, &Controls { aim, ..self.controls }),
            None => {
                self.client.set_controls(Controls { aim, ..self.controls });
                self.client.fire().ok()
            }
        };
        let Some(fired) = fired else { return false };
        let weapon = self.client.rules().weapon(fired.weapon);
        self.shot_agreement.on_fired(&fired, weapon);
        self.weapon_selector.on_fired(weapon);
        self.shots_fired += 1;
        true
    }

    /// Returns the index of the class that the script names, if the room has such a class.
    fn scripted_class(&self, orders: &Orders) -> Option<u8> {
        let number = self.client.classes().iter().position(|class| Some(&class.name) == orders.class.as_ref());
        number.map(|number| number as u8)
    }

    /// Returns the index of the weapon that the script names, if the room has such a weapon.
    fn scripted_weapon(&self, orders: &Orders) -> Option<u8> {
        self.client.rules().settings().find_weapon_number("weapon", orders.weapon.as_ref()?).ok()
    }

    /// Picks a target and returns the aim for a shot, with lead for a projectile, random error and recoil compensation.
    /// Returns `None` if no target has been in sight for the bot's reaction time, or if a bot that plays could hurt
    /// an ally.
    fn aim_for_shot(&mut self, orders: &Orders, me: &Me, now: Duration) -> Option<Aim> {
        let is_playing = orders.movement == "play";
        let scene = self.client.scene()?;
        let (eye, view) = match &self.forger {
            Some(forger) => forger.shot_origin_and_view(&self.client)?,
            None => (me.eye, scene.view),
        };
        let target = self.targeting.keep_or_find_target(&self.client, scene, eye, &mut self.rng);
        let reaction = orders.reaction.or(is_playing.then_some(DEFAULT_PLAY_REACTION)).unwrap_or_default();
        self.targeting.update_reaction_timer(now);
        if !self.targeting.has_reacted(reaction, now) {
            return None;
        }
        let body = match self.client.weapon().projectile {
            Some(ballistics) => targeting::lead_target(&self.client, view, target?, eye, ballistics)?,
            None => targeting::body_in_view(&self.client, view, target?)?,
        };
        let aim = targeting::scripted_aim(&orders.aim, &self.client, eye, &body, self.shots_fired)?;
        let error_degrees =
            orders.aim_error_degrees.or(is_playing.then_some(DEFAULT_PLAY_AIM_ERROR_DEGREES)).unwrap_or_default();
        let aim = targeting::add_aim_error(aim, error_degrees, &mut self.rng);
        let against_recoil = Aim::from_radians(-me.recoil[0], -me.recoil[1]);
        let aim = Aim {
            yaw: aim.yaw.wrapping_add(against_recoil.yaw),
            pitch: aim.pitch.saturating_add(against_recoil.pitch),
        };
        let weapon = self.client.rules().weapon(self.controls.weapon);
        let distance = Vec3::from(body.position).distance(eye.into());
        (!is_playing || !line_of_fire::endangers_an_ally(&self.client, me, weapon, aim, distance)).then_some(aim)
    }

    /// Walks towards the nearest enemy, if the bot holds a short-range weapon that is melee or that the script names.
    /// Returns true if the enemy is still out of that weapon's range, so that the bot should hold its fire.
    fn approach_enemy(&mut self, orders: &Orders, me: &Me) -> bool {
        let weapon = self.client.weapon();
        let Some(scene) = self.client.scene() else { return false };
        let needs_approach = weapon.range < SHORT_RANGE_M && (orders.weapon.is_some() || weapon.melee.is_some());
        if !needs_approach {
            return false;
        }
        let Some(to_enemy) = self.targeting.target_nearest(&self.client, scene, me.eye) else { return false };
        if to_enemy.length() > APPROACH_RANGE_SHARE * weapon.range {
            self.controls.walk = self.steering.pursue(to_enemy.xz()).into();
        }
        to_enemy.length() > weapon.range + RANGE_MARGIN_M
    }
}

impl ClientHalf for ArenaBot {
    /// Passes a message from the server to the bot's client. Fails if the message cannot be decoded.
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        self.client.receive(message)
    }

    /// Passes a room event, such as a join or a match's end, to the bot's client.
    fn notice(&mut self, notice: &Notice) {
        self.client.notice(notice);
    }

    /// Runs one frame of the bot's client, and queues its messages in `uplink`. A cheating bot forges the inputs.
    fn update(&mut self, clock: &Clock, uplink: &mut Uplink) {
        self.client.update(clock, uplink);
        if let Some(forger) = &mut self.forger {
            // The forger's datagram replaces the honest client's datagram.
            uplink.clear_datagram();
            forger.update(&self.client, &self.controls, clock, uplink);
        }
    }

    /// Resets the state that belonged to the lost connection, after the client has reconnected.
    fn rejoined(&mut self) {
        self.client.rejoined();
        if let Some(forger) = &mut self.forger {
            forger.rejoined();
        }
    }

    /// Replaces this bot with a new bot for the next map, and keeps only the statistics.
    fn change_map(&mut self, welcome: &Welcome) -> Result<(), Incompatible> {
        let mut next = ArenaBot::new(welcome, self.pawn_and_tactics, self.rng.next_u64())?;
        while let Some(event) = self.client.next_event() {
            self.shot_agreement.on_event(&event);
        }
        self.shot_agreement.on_map_change();
        self.report(&mut next.earlier_maps_tally);
        next.manual_trigger = std::mem::take(&mut self.manual_trigger);
        *self = next;
        Ok(())
    }
}

impl Bot for ArenaBot {
    /// Returns the part of the bot that exchanges messages with the server.
    fn half(&mut self) -> &mut dyn ClientHalf {
        self
    }

    /// Checks that the room has the weapon, the class and the team that `orders` names.
    fn check(&self, orders: &Orders) -> Result<(), Incompatible> {
        let rules = self.client.rules();
        let scripted_class = self.scripted_class(orders);
        if let Some(team) = orders.team_request.filter(|&team| team >= rules.settings().teams) {
            return Err(Incompatible::new(format!("the room has no team {team} to ask for")));
        }
        if let Some(name) = &orders.weapon {
            rules.settings().find_weapon_number("weapon", name).map_err(|error| Incompatible::new(error.problem()))?;
        }
        if let Some(name) = &orders.class
            && scripted_class.is_none()
        {
            let names: Vec<&str> = self.client.classes().iter().map(|class| class.name.as_str()).collect();
            return Err(Incompatible::new(format!("the room has no class {name:?}; it has {}", names.join(", "))));
        }
        Ok(())
    }

    /// Builds the navigation graphs that a bot with `move = "play"` needs, which the level then caches.
    fn prepare(&self, orders: &Orders) {
        let scripted_class = self.scripted_class(orders);
        for class in (0..self.client.classes().len() as u8).filter(|_| orders.movement == "play") {
            if scripted_class.is_none_or(|scripted| scripted == class) {
                NavGraph::get_or_build(self.client.rules(), class);
            }
        }
    }

    /// Runs one frame: reads the client's events, updates the statistics, and sets the client's controls.
    fn act(&mut self, orders: &Orders, now: Duration) {
        let is_playing = orders.movement == "play";
        if is_playing && self.random_class.is_none() {
            self.random_class = Some(self.rng.below(self.client.classes().len() as u32) as u8);
        }
        self.controls.class = self.scripted_class(orders).or(self.random_class);
        self.controls.weapon = self.scripted_weapon(orders).unwrap_or(0);
        self.client.set_effects(orders.effects);
        if let Some(team) = orders.team_request {
            self.client.ask_for_team(team);
        }

        let me = self.client.scene().and_then(|scene| scene.me);
        if let Some(me) = me.filter(|_| orders.aim == "watch") {
            self.observer.read_new_snapshots(&self.client, me.eye);
        }
        self.handle_events(orders);
        let Some((scene, me)) = self.client.scene().zip(me) else { return };
        let is_alive = me.health > 0;
        // The ground truth is the server's real history of positions, which a bot can read only in a simulation.
        if let Some(truth) = orders.ground_truth().filter(|_| is_alive) {
            self.visibility_audit.check_frame(&self.client, scene, me.eye, truth);
        }
        self.targeting.ignores_walls = orders.cheat == Cheat::WALLHACK;
        let is_manual = orders.movement == ManualControls::MOVE;
        if let Some(body) = self.targeting.target_body(&self.client, scene).filter(|_| !is_manual) {
            self.controls.aim = targeting::aim_at_centre(&self.client, me.eye, &body);
        }
        if let Some(own) = self.client.server_state() {
            self.shot_agreement.record_position(own.avatar.state.position_mm, own.life, own.avatar.state.teleports);
        }
        let cheat = Cheat::from_name(&orders.cheat);
        if cheat != self.forger.as_ref().map(|forger| forger.cheat) {
            self.forger = cheat.map(InputForger::new);
        }

        // Movement and buttons are decided afresh in each frame.
        let Controls { aim, class, weapon, .. } = self.controls;
        self.controls = Controls { aim, class, weapon, ..Controls::default() };
        if is_manual {
            self.follow_manual_controls(orders, &me);
        } else if is_playing && is_alive {
            self.play(orders, &me, now);
        } else {
            self.follow_pattern(orders, &me, now);
        }
        self.client.set_controls(self.controls);
    }

    /// Returns whether the server has answered every shot that the bot should wait for before leaving.
    fn is_settled(&self) -> bool {
        self.shot_agreement.is_settled()
    }

    /// Adds the bot's statistics from this map and from earlier maps to `tally`.
    fn report(&self, tally: &mut Tally) {
        self.shot_agreement.report(tally);
        self.visibility_audit.report(tally);
        self.observer.report(tally);
        if self.targeting.ignores_walls || self.shots_at_hidden > 0 {
            tally.add("fired_at_hidden", self.shots_at_hidden);
        }
        tally.add("corrections", self.client.corrections());
        // This is set only if the bot has played on this map.
        if let Some(longest_stuck) = self.navigator.longest_stuck {
            tally.max("longest_stuck_s", (longest_stuck.as_secs_f64() * 10.0).round() / 10.0);
            if let Some(tactics) = &self.tactics {
                tactics.report(tally);
            }
        }
        tally.include(&self.earlier_maps_tally);
    }
}
