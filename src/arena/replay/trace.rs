//! Describes each tick of a recorded arena match for `tickback replay --trace`: where every player, entity and mover
//! (lift or door) was, and what happened. `docs/recordings.md` lists the keys. The review of a recording calls this
//! module after it has judged a tick again, so the trace also has the path of each projectile.
//!
//! A *frame* is the state of every body at one tick, before that tick's shots do their damage. A *verdict* is the
//! result of hit registration for one pellet, and a *trail* is the judge's record of where the pellets went.

use serde_json::{Value, json};

use super::format::DeathRecord;
use super::moves::MoveReplay;
use super::reader::RecordedTick;
use crate::arena::hitreg::cues::ProjectileId;
use crate::arena::hitreg::judge::{ShotOrder, Trail};
use crate::arena::rules::Rules;
use crate::geometry::Aim;
use crate::protocol::PlayerId;
use crate::rewind::{BodyRole, BodyState, Cause, Verdict, VoidReason};

/// The players of the previous tick, from which the trace tells who has joined, spawned or left.
#[derive(Debug, Default)]
pub(crate) struct Tracer {
    previous_players: Vec<Option<BodyState>>,
}

impl Tracer {
    /// Returns the trace's object for `tick`, and takes the tick's verdicts. `moves` holds the players' simulated
    /// states, `trail` the paths of the tick's shots, and `deaths` the players who died.
    pub(crate) fn describe(
        &mut self,
        rules: &Rules,
        tick: &mut RecordedTick,
        moves: &MoveReplay,
        trail: &Trail,
        deaths: &[DeathRecord],
    ) -> Value {
        let verdicts = Vec::from_iter(tick.take_amended_verdicts());
        let (players, entities) = tick.frame.bodies.split_at(rules.data.max_players);
        let movers = Vec::from_iter(rules.solids(&tick.frame.runs, tick.now).mover_offsets());
        let movers_seen_by = |pellet: ProjectileId| {
            let last_segment = trail.segments.iter().rfind(|segment| segment.pellet == pellet);
            last_segment.map_or(&movers, |segment| &segment.movers)
        };

        let mut events = self.changes_to_players(players, &tick.batch.departed);
        events.extend(tick.batch.orders.iter().map(|order| describe_shot(rules, order)));
        events.extend(trail.blasts.iter().map(|blast| {
            let ProjectileId { shooter, shot, pellet } = blast.pellet;
            let movers = all_in_metres(movers_seen_by(blast.pellet));
            json!({
                "type": "blast", "player": shooter, "shot": shot, "pellet": pellet,
                "position": metres(blast.centre), "movers": movers,
            })
        }));
        events.extend(verdicts.iter().map(|verdict| {
            // A blast reaches its own shooter at a tick of its own, and everyone else in the shooter's view.
            let is_on_shooter = verdict.player_hit().is_some_and(|hit| hit.body.id == verdict.shooter);
            let pellet = ProjectileId { shooter: verdict.shooter, shot: verdict.shot, pellet: verdict.pellet };
            let at_own_tick = || Vec::from_iter(rules.solids(&tick.frame.runs, verdict.view.time()).mover_offsets());
            describe_verdict(verdict, &if is_on_shooter { at_own_tick() } else { movers_seen_by(pellet).clone() })
        }));
        events.extend(deaths.iter().map(|&DeathRecord { victim, killer, cause, shot }| {
            json!({"type": "died", "player": victim, "by": killer, "cause": Cause::from_code(cause).name(), "shot": shot})
        }));
        events
            .extend(tick.events.iter().filter_map(|bytes| serde_json::from_slice(bytes).ok()).filter(Value::is_object));

        let flights = trail.segments.iter().filter(|segment| segment.is_flight).map(|segment| {
            let ProjectileId { shooter, shot, pellet } = segment.pellet;
            json!({
                "player": shooter, "shot": shot, "pellet": pellet,
                "from": metres(segment.start), "to": metres(segment.end), "movers": all_in_metres(&segment.movers),
            })
        });
        json!({
            "players": Value::from_iter(occupied(players).map(|(id, state)| describe_player(rules, id, state, moves))),
            "entities": Value::from_iter(occupied(entities).map(|(id, state)| describe_entity(rules, id, state))),
            "events": events,
            "movers": all_in_metres(&movers),
            "projectiles": Value::from_iter(flights),
        })
    }

    /// Returns an event for each player who has left, joined, changed team, spawned or teleported since the last tick.
    fn changes_to_players(&mut self, players: &[Option<BodyState>], departed: &[PlayerId]) -> Vec<Value> {
        self.previous_players.resize(players.len(), None);
        let mut events = Vec::new();
        for (id, (previous, &current)) in (0..).map(PlayerId).zip(self.previous_players.iter_mut().zip(players)) {
            let mut before = std::mem::replace(previous, current);
            if before.take_if(|_| current.is_none() || departed.contains(&id)).is_some() {
                events.push(json!({"type": "left", "player": id}));
            }
            let Some(now) = current else { continue };
            match before {
                None => events.push(json!({"type": "joined", "player": id, "team": now.team})),
                Some(before) if before.team != now.team => {
                    events.push(json!({"type": "team_changed", "player": id, "team": now.team}));
                }
                Some(_) => {}
            }
            if before.is_none_or(|before| before.generation != now.generation) {
                events.push(json!({"type": "spawned", "player": id}));
            } else if before.is_some_and(|before| before.teleports != now.teleports) {
                events.push(json!({"type": "teleported", "player": id}));
            }
        }
        events
    }
}

/// Returns the index and the state of each slot that holds a body.
fn occupied(slots: &[Option<BodyState>]) -> impl Iterator<Item = (usize, &BodyState)> {
    slots.iter().enumerate().filter_map(|(slot, state)| Some((slot, state.as_ref()?)))
}

/// Describes the player in the slot `id`. The input's tick is null if this program cannot simulate the match's moves.
fn describe_player(rules: &Rules, id: usize, state: &BodyState, moves: &MoveReplay) -> Value {
    let (class, crouched) = rules.class_and_crouch(state.hitbox_set);
    let (grounded, weapon) = match state.role {
        BodyRole::Player { grounded, weapon } => (grounded, weapon),
        BodyRole::Entity { .. } => (false, 0),
    };
    json!({
        "id": id,
        "name": null,
        "team": state.team,
        "alive": state.alive,
        "position": metres(state.position()),
        "facing": metres(Aim { yaw: state.yaw, pitch: i16::from(state.pitch) << 8 }.direction()),
        "grounded": grounded,
        "crouched": crouched,
        "class": rules.class(class).name,
        "weapon": rules.weapon(weapon).name,
        "input_tick": moves.avatar(id).map(|avatar| avatar.tick),
    })
}

fn describe_entity(rules: &Rules, id: usize, state: &BodyState) -> Value {
    let kind = rules.kind_of_hitbox_set(state.hitbox_set).map(|kind| &rules.data.entity_kinds[usize::from(kind)].name);
    json!({"id": id, "kind": kind, "position": metres(state.position()), "team": state.team, "state": state.shown})
}

fn describe_shot(rules: &Rules, order: &ShotOrder) -> Value {
    json!({
        "type": "shot",
        "player": order.shooter,
        "shot": order.shot,
        "weapon": rules.weapon(order.weapon).name,
        "team": order.team,
        "from": metres(order.origin),
        "aim": metres(order.aim.direction()),
        "refused": order.refused.map(VoidReason::name),
    })
}

/// Describes a `verdict`, which was reached with the movers at the offsets `movers`.
fn describe_verdict(verdict: &Verdict, movers: &[[f32; 3]]) -> Value {
    json!({
        "type": "verdict",
        "player": verdict.shooter,
        "shot": verdict.shot,
        "pellet": verdict.pellet,
        "further": verdict.further,
        "cause": verdict.cause.name(),
        "outcome": verdict.outcome.name(),
        "victim": verdict.player_hit().map(|hit| hit.body.id),
        "damage": verdict.damage,
        "push": metres(verdict.push),
        "from": metres(verdict.ray.origin),
        "direction": metres(verdict.ray.direction),
        "to": verdict.hit.map(|hit| metres(verdict.ray.at(hit.distance()))),
        "movers": all_in_metres(movers),
    })
}

/// Rounds a vector to three decimal places, so that it prints briefly. Adding 0 turns -0 into 0.
fn metres(vector: [f32; 3]) -> [f64; 3] {
    vector.map(|component| (f64::from(component) * 1000.0).round() / 1000.0 + 0.0)
}

fn all_in_metres(vectors: &[[f32; 3]]) -> Vec<[f64; 3]> {
    vectors.iter().copied().map(metres).collect()
}
