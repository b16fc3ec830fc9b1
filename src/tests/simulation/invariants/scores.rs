//! Scores equal the events that gave them, the last attacker gets a kill by the level, and no ally is hurt without
//! friendly fire. A shot belongs to the team that its shooter spawned with.

use std::collections::BTreeMap;

use super::Invariant;
use crate::tests::scenario::{Event, Match, TraceTick};
use crate::tests::simulation::{Checked, Coverage, Plan};

/// An attacker must be credited if the level kills its victim within this time.
const KILL_CREDIT_TICKS: u64 = 300;
const CAPTURE_POINTS: i32 = 5;

/// A player or a team.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Scorer {
    Player(u16),
    Team(u8),
}

#[derive(Clone, Copy)]
struct Attack {
    by: u16,
    team: Option<u8>,
    tick: u64,
}

#[derive(Default)]
pub(super) struct Scores {
    team_at_spawn: BTreeMap<u16, Option<u8>>,
    /// The team that fired each shot, by shooter and shot.
    team_of_shot: BTreeMap<(u16, u64), Option<u8>>,
    /// The attacks on each player in the last tick of its present life in which it was attacked.
    last_attacks: BTreeMap<u16, Vec<Attack>>,
    /// The scores that the events have earned.
    earned: BTreeMap<Scorer, i32>,
    /// The scores that the server has announced.
    announced: BTreeMap<Scorer, i32>,
}

impl Scores {
    /// Checks the scores in the result of the match `played`, whose ticks have all been checked.
    pub(super) fn check_result(&self, played: &Match) -> Checked {
        let result = played.replay.result.as_ref().ok_or("the recording has no result")?;
        for (team, score) in (0..).zip(result["team_scores"].as_array().into_iter().flatten()) {
            let earned = self.earned.get(&Scorer::Team(team)).copied().unwrap_or(0);
            if *score != earned {
                return Err(format!("the result gives team {team} {score} points, and it earned {earned}"));
            }
        }
        Ok(())
    }

    fn earn(&mut self, scorer: Scorer, points: i32) {
        *self.earned.entry(scorer).or_default() += points;
    }

    fn score_kill(&mut self, plan: &Plan, tick: &TraceTick, victim: u16, killer: u16, team: Option<u8>) {
        let is_ally = team.is_some() && team == tick.player(victim).and_then(|player| player.team);
        let points = if is_ally { -1 } else { 1 };
        self.earn(Scorer::Player(killer), points);
        if let Some(team) = team.filter(|_| !plan.room.is_ctf) {
            self.earn(Scorer::Team(team), points);
        }
    }

    fn check_death_by_level(
        &mut self,
        plan: &Plan,
        tick: &TraceTick,
        death: &Event,
        coverage: &mut Coverage,
    ) -> Checked {
        let victim = death.player.unwrap();
        let attacks = self.last_attacks.get(&victim).map_or(&[][..], Vec::as_slice);
        let attack = attacks.iter().find(|attack| Some(attack.by) == death.by).copied();
        let is_recent = attacks.iter().any(|attack| tick.tick <= attack.tick + KILL_CREDIT_TICKS);
        if (is_recent || death.by.is_some()) && attack.is_none() {
            return Err(format!("the death of player {victim} by a {} is credited to {:?}", death.cause, death.by));
        }
        if let Some(attack) = attack {
            coverage.count("a kill by the level after an attack");
            self.score_kill(plan, tick, victim, attack.by, attack.team);
        }
        Ok(())
    }

    fn check_hit(&mut self, plan: &Plan, tick: &TraceTick, hit: &Event) -> Checked {
        let (shooter, victim) = (hit.player.unwrap(), hit.victim.unwrap());
        if shooter == victim || (hit.damage == 0 && hit.push == glam::Vec3::ZERO) {
            return Ok(());
        }
        let team = self.team_of_shot[&(shooter, hit.shot.unwrap())];
        let [present_team, victim_team] = [shooter, victim].map(|id| tick.player(id).and_then(|player| player.team));
        if !plan.room.has_friendly_fire && victim_team.is_some() && [team, present_team].contains(&victim_team) {
            return Err(format!("player {shooter} hurt its ally {victim}, with no friendly fire"));
        }
        let attacks = self.last_attacks.entry(victim).or_default();
        attacks.retain(|attack| attack.tick == tick.tick);
        attacks.push(Attack { by: shooter, team, tick: tick.tick });
        Ok(())
    }
}

impl Invariant for Scores {
    /// Takes the events in the order in which the server's tick makes them.
    fn check(&mut self, plan: &Plan, _: &TraceTick, tick: &TraceTick, coverage: &mut Coverage) -> Checked {
        for id in tick.events_of("left").filter_map(|event| event.player) {
            self.earned.remove(&Scorer::Player(id));
            self.announced.remove(&Scorer::Player(id));
            self.last_attacks.retain(|_, attacks| attacks.iter().all(|attack| attack.by != id));
        }
        for shot in tick.events_of("shot") {
            let shooter = shot.player.unwrap();
            self.team_of_shot
                .insert((shooter, shot.shot.unwrap()), self.team_at_spawn.get(&shooter).copied().flatten());
        }
        for id in tick.events_of("spawned").filter_map(|event| event.player) {
            self.team_at_spawn.insert(id, tick.player(id).and_then(|player| player.team));
            self.last_attacks.remove(&id);
        }
        tick.events_of("team_changed").for_each(|_| coverage.count("a change of team"));
        for death in tick.events_of("died").filter(|death| death.shot.is_none()) {
            self.check_death_by_level(plan, tick, death, coverage)?;
        }
        let mut attackers = BTreeMap::<_, Vec<_>>::new();
        for hit in tick.hits() {
            self.check_hit(plan, tick, hit)?;
            attackers.entry(hit.victim).or_default().push(hit.player);
        }
        for death in tick.events_of("died").filter(|death| death.shot.is_some() && death.by != death.player) {
            if !attackers.get(&death.player).is_some_and(|attackers| attackers.contains(&death.by)) {
                return Err(format!("{:?} killed {:?} without a hit", death.by, death.player));
            }
            coverage.count("a kill");
            let killer = death.by.unwrap();
            self.score_kill(
                plan,
                tick,
                death.player.unwrap(),
                killer,
                self.team_of_shot[&(killer, death.shot.unwrap())],
            );
        }
        for event in &tick.events {
            match (event.kind.as_str(), event.player, event.team) {
                ("flag_returned", Some(id), _) => self.earn(Scorer::Player(id), 1),
                ("flag_captured", Some(id), Some(owner)) => {
                    self.earn(Scorer::Player(id), CAPTURE_POINTS);
                    self.earn(Scorer::Team(1 - owner), 1);
                }
                ("score", Some(id), _) => drop(self.announced.insert(Scorer::Player(id), event.score)),
                ("team_score", _, Some(team)) => drop(self.announced.insert(Scorer::Team(team), event.score)),
                _ => {}
            }
        }
        if self.earned != self.announced {
            return Err(format!("the scores are {:?}, and the events have earned {:?}", self.announced, self.earned));
        }
        Ok(())
    }
}
