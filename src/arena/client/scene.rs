//! Fills in a [`Scene`], which is everything that a game draws in one frame. The other players, the entities and the
//! movers (lifts and doors) come from the interpolated snapshots. The local player comes from the prediction. The live
//! client and killcams both build their scenes with this code.
//!
//! A *view* is the two snapshots that a frame is drawn between, and a fraction. A *body* is a player or an entity. Its
//! `stance` is the number of its set of hitboxes, which also identifies a player's class and crouch, or an entity's
//! kind.

use std::f32::consts::TAU;

use glam::Vec3;

use super::api::{Details, Me, Scene};
use super::snapshots::ReceivedSnapshots;
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::level::entity::Entity;
use crate::arena::player::avatar::Avatar;
use crate::arena::rules::Rules;
use crate::arena::wire::OwnState;
use crate::geometry::{Aim, from_mm};
use crate::protocol::PlayerId;
use crate::rewind::{Body, BodyFilter, BodyId, BodyRole, History};
use crate::time::{TICK_RATE, Tick, View};

impl Scene {
    /// Replaces the scene's players, entities and movers with those in `world`, leaving out the local player `me`. The
    /// scene's `view` must already be set to the view of `world`.
    pub(crate) fn fill(
        &mut self,
        rules: &Rules,
        snapshots: &ReceivedSnapshots,
        world: &RewoundWorld<'_>,
        me: PlayerId,
    ) {
        let picture = world.picture();
        // A player outside this set is extrapolated, because a snapshot had no room for that player.
        let exact_players = snapshots.exact_players(self.view);
        self.players.clear();
        self.details.clear();
        self.entities.clear();
        for body in picture.bodies_among(BodyFilter::All) {
            match body.id {
                BodyId::Player(id) if id == me => {}
                BodyId::Player(id) => {
                    let body = body.with_id(id);
                    let details = animation_details(rules, &snapshots.history, self.view, &body).unwrap_or_default();
                    self.players.push(body);
                    self.details.push(Details { is_extrapolated: !exact_players.contains(id.slot()), ..details });
                }
                BodyId::Entity(id) => {
                    if let Some((kind, state)) = rules.kind_of_hitbox_set(body.stance).zip(picture.state_of(body.id)) {
                        self.entities.push((id, Entity::from_interpolated(kind, &body, state)));
                    }
                }
            }
        }
        self.movers.clear();
        self.movers.extend(world.solids.mover_offsets());
    }
}

impl Me {
    /// Returns the local player as it is drawn `fraction`/256 of the way through the last step of `avatar`, which is
    /// the player's movement and weapon state. The health and the armour are not predicted, and come from the server's
    /// state `own`.
    pub(crate) fn new(rules: &Rules, own: &OwnState, avatar: &Avatar, fraction: u8) -> Me {
        let Avatar { state, weapons: weapon_state, .. } = *avatar;
        let seconds = |ticks: u16| f32::from(ticks) / TICK_RATE as f32;
        let ammunition = weapon_state.ammunition_in_hand(rules);
        let scatter = weapon_state.scatter(rules, weapon_state.weapon, &state);
        let recoil = scatter.apply_recoil(Aim::default());
        Me {
            position: avatar.feet(fraction).into(),
            eye: avatar.eye(rules, fraction),
            health: own.health,
            grounded: state.grounded,
            crouched: state.crouched,
            weapon: weapon_state.weapon,
            rounds: ammunition.rounds,
            reloading: weapon_state.reload_ticks > 0,
            armour: own.armour,
            class: state.class,
            velocity: state.total_velocity(),
            weapon_cooldown: seconds(weapon_state.active_cooldown_ticks(rules).max(weapon_state.switch_ticks)),
            dash_cooldown: seconds(state.abilities.dash_cooldown),
            offset: [0.0; 3],
            state,
            reserve: ammunition.reserve,
            sights: weapon_state.sights_fraction(rules),
            spread_degrees: scatter.spread_degrees(rules.weapon(weapon_state.weapon)),
            // Both angles are in radians. A yaw counts 65,536ths of a turn, and is read as signed to centre it on 0.
            recoil: [f32::from(recoil.yaw as i16) * TAU / 65_536.0, recoil.radians().1],
        }
    }
}

/// Returns the values that a game needs to animate the player `body`, or `None` if either snapshot of `view` lacks it.
fn animation_details(rules: &Rules, history: &History, view: View, body: &Body) -> Option<Details> {
    let slot = body.id.slot();
    let state = history.body(view.from(), slot)?;
    let velocity = drawn_velocity(rules, history, slot, view.to())?.into();
    let (class, crouched) = rules.class_and_crouch(body.stance);
    let BodyRole::Player { grounded, weapon } = state.role else { return None };
    Some(Details { velocity, grounded, crouched, class, weapon, shown: state.shown, is_extrapolated: false })
}

/// Returns the velocity, in metres a second, at which the player in `slot` is drawn moving into the snapshot of `end`.
/// The velocity is relative to any mover that carries the player, and is zero across a spawn or a teleport. Returns
/// `None` if that snapshot lacks the player.
fn drawn_velocity(rules: &Rules, history: &History, slot: usize, end: Tick) -> Option<Vec3> {
    let last = history.body(end, slot)?;
    let mut earlier_ticks = (1..=View::MAX_SPAN).map(|ticks| end - ticks.into()).filter(|&tick| tick < end);
    let previous = earlier_ticks.find_map(|tick| Some((tick, history.body(tick, slot)?)));
    let Some((start, first)) = previous.filter(|(_, first)| first.continuity_key() == last.continuity_key()) else {
        return Some(Vec3::ZERO);
    };
    let is_grounded = matches!(last.role, BodyRole::Player { grounded: true, .. });
    // `ride.weight` grows while a mover carries the player, and fades after the player steps off.
    let is_riding = is_grounded && last.ride.weight > 0 && last.ride.weight >= first.ride.weight;
    let mover_offset = |tick: Tick| rules.solids(history.runs(end), tick).mover_offset(last.ride.mover);
    let carried = if is_riding { mover_offset(end) - mover_offset(start) } else { Vec3::ZERO };
    let moved = from_mm(last.position_mm) - from_mm(first.position_mm) - carried;
    Some(moved * TICK_RATE as f32 / end.since(start) as f32)
}
