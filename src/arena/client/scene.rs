//! Fills a scene from the history and the prediction.

use std::f32::consts::TAU;

use glam::Vec3;

use super::api::{Details, Me, Scene};
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::level::entity::{Entity, id_of};
use crate::arena::player::avatar::Avatar;
use crate::arena::rules::Rules;
use crate::arena::wire::OwnState;
use crate::geometry::{Aim, from_mm};
use crate::protocol::PlayerId;
use crate::rewind::{Body, History};
use crate::time::{TICK_RATE, Tick, View};

impl Scene {
    /// Takes all that `sight` shows but the player `me`.
    pub(crate) fn fill(&mut self, rules: &Rules, history: &History, sight: &RewoundWorld<'_>, me: PlayerId) {
        self.players.clear();
        self.props.clear();
        // A spectator's id is no slot, though it may have the number of a prop's.
        for body in sight.picture().bodies() {
            match body.id.slot().checked_sub(rules.data.max_players) {
                Some(prop) => self.props.push((prop, body)),
                None if body.id == me => {}
                None => self.players.push(body),
            }
        }
        self.details.clear();
        self.details
            .extend(self.players.iter().map(|body| details(rules, history, self.view, body).unwrap_or_default()));
        self.entities.clear();
        if let Some(picture) = sight.entities {
            self.entities.extend(picture.bodies().filter_map(|body| {
                let (kind, pose) = (rules.kind_of_stance(body.stance)?, picture.pose(body.id)?);
                Some((id_of(body.id.0, pose), Entity::drawn(kind, &body, pose)))
            }));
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

/// A velocity is not sent. It is that of the line on which the body is drawn.
fn details(rules: &Rules, history: &History, view: View, body: &Body) -> Option<Details> {
    let at = |tick: Tick| Some((tick, (*history.poses(tick)?.get(body.id.slot())?)?));
    let ((_, pose), (end, last)) = (at(view.from())?, at(view.to())?);
    let start = (1..=View::MAX_SPAN).find_map(|ticks| at(end - ticks.into()).filter(|&(start, _)| start < end));
    let velocity =
        start.filter(|(_, first)| first.continuity() == last.continuity()).map_or(Vec3::ZERO, |(start, first)| {
            let mover = |tick: Tick| rules.solids(history.runs(end), tick).offset(last.ride.mover);
            let carried = if last.grounded && last.ride.weight > 0 && last.ride.weight >= first.ride.weight {
                mover(end) - mover(start)
            } else {
                Vec3::ZERO
            };
            (from_mm(last.position_mm) - from_mm(first.position_mm) - carried) * TICK_RATE as f32
                / end.since(start) as f32
        });
    let (class, crouched) = rules.bearer(body.stance);
    Some(Details {
        velocity: velocity.into(),
        grounded: pose.grounded,
        crouched,
        class,
        weapon: pose.weapon,
        shown: pose.shown,
    })
}
