//! Fills a scene from the history and the prediction.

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
use crate::rewind::{Among, Body, BodyId, BodyRole, History};
use crate::time::{TICK_RATE, Tick, View};

impl Scene {
    /// Takes all that `sight` shows but the player `me`.
    pub(crate) fn fill(
        &mut self,
        rules: &Rules,
        snapshots: &ReceivedSnapshots,
        sight: &RewoundWorld<'_>,
        me: PlayerId,
    ) {
        let (picture, exact_players) = (sight.picture(), snapshots.exact_players(self.view));
        self.players.clear();
        self.details.clear();
        self.entities.clear();
        for body in picture.bodies_among(Among::All) {
            match body.id {
                BodyId::Player(id) if id == me => {}
                BodyId::Player(id) => {
                    let body = body.with_id(id);
                    let details = details(rules, &snapshots.history, self.view, &body).unwrap_or_default();
                    self.players.push(body);
                    self.details.push(Details { is_extrapolated: !exact_players.contains(id.slot()), ..details });
                }
                BodyId::Entity(id) => {
                    if let Some((kind, state)) = rules.kind_of_hitbox_set(body.stance).zip(picture.state_of(body.id)) {
                        self.entities.push((id, Entity::drawn(kind, &body, state)));
                    }
                }
            }
        }
        self.movers.clear();
        self.movers.extend(sight.solids.offsets());
    }
}

impl Me {
    /// `avatar`, drawn `fraction`/256 of the way through its last step.
    pub(crate) fn new(rules: &Rules, own: &OwnState, avatar: &Avatar, fraction: u8) -> Me {
        let (state, arms, seconds) = (avatar.state, avatar.arms, |ticks: u16| f32::from(ticks) / TICK_RATE as f32);
        let (left, scatter) = (arms.in_hand(rules), arms.scatter(rules, arms.weapon, &state));
        let kick = scatter.kicked(Aim::default());
        Me {
            position: avatar.feet(fraction).into(),
            eye: avatar.eye(rules, fraction),
            health: own.health,
            grounded: state.grounded,
            crouched: state.crouched,
            weapon: arms.weapon,
            rounds: left.rounds,
            reloading: arms.reload > 0,
            armour: own.armour,
            class: state.class,
            velocity: state.velocity(),
            weapon_cooldown: seconds(arms.own_cooldown(rules).max(arms.switch)),
            dash_cooldown: seconds(state.abilities.dash_cooldown),
            offset: [0.0; 3],
            state,
            reserve: left.reserve,
            sights: arms.aimed(rules),
            spread_degrees: scatter.spread_degrees(rules.weapon(arms.weapon)),
            recoil: [f32::from(kick.yaw as i16) * TAU / 65_536.0, kick.radians().1],
        }
    }
}

/// Returns what a game needs to animate `body`. Its velocity is that of the line on which it is drawn.
fn details(rules: &Rules, history: &History, view: View, body: &Body) -> Option<Details> {
    let at = |tick: Tick| Some((tick, history.body(tick, body.id.slot())?));
    let ((_, pose), (end, last)) = (at(view.from())?, at(view.to())?);
    let start = (1..=View::MAX_SPAN).find_map(|ticks| at(end - ticks.into()).filter(|&(start, _)| start < end));
    let velocity =
        start.filter(|(_, first)| first.continuity() == last.continuity()).map_or(Vec3::ZERO, |(start, first)| {
            let mover = |tick: Tick| rules.solids(history.runs(end), tick).offset(last.ride.mover);
            let carried = if matches!(last.role, BodyRole::Player { grounded: true, .. })
                && last.ride.weight > 0
                && last.ride.weight >= first.ride.weight
            {
                mover(end) - mover(start)
            } else {
                Vec3::ZERO
            };
            (from_mm(last.position_mm) - from_mm(first.position_mm) - carried) * TICK_RATE as f32
                / end.since(start) as f32
        });
    let (class, crouched) = rules.class_and_crouch(body.stance);
    let BodyRole::Player { grounded, weapon } = pose.role else { return None };
    Some(Details {
        velocity: velocity.into(),
        grounded,
        crouched,
        class,
        weapon,
        shown: pose.shown,
        is_extrapolated: false,
    })
}
