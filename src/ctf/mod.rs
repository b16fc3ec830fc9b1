//! Capture the flag, for two teams. It is an [`Objective`] like any of yours, and uses only the public API.
//!
//! Take the enemy's flag, and bring it to your own while that is at home. A carrier who dies drops the flag. Its own
//! team then returns it by touching it, or it goes home by itself. `docs/ctf.md` has the keys.

mod flag;
mod tactics;

use serde::{Deserialize, Serialize};

pub use self::flag::{Deed, Flag, FlagEvent, Whereabouts};
use self::tactics::{BotKeys, CtfTactics};
use crate::arena::{Entity, EntityKind, Harm, Objective, Tactics, World};
use crate::geometry::Ray;
use crate::mode::{Map, Outbox, Phase, SettingError, Summary, Vocabulary};
use crate::protocol::PlayerId;
use crate::rewind::EntityId;
use crate::time::{TICK_RATE, Tick, ticks_in_ms};

const NODES: [&str; 2] = ["flag_team0", "flag_team1"];
/// A flag is touched at this height up its pole, by a collider this near.
const GRIP_M: f32 = 0.8;
const REACH_M: f32 = 0.7;
const FALL_M_PER_TICK: f32 = 12.0 / TICK_RATE as f32;
/// The most captures that a result lists.
const MAX_CAPTURES: usize = 200;

/// The mode `ctf`. Register it as `Arena::<Ctf>::default()`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Ctf {
    /// Each team's stand. With none, they are the level's nodes `flag_team0` and `flag_team1`.
    flags: Option<[[f32; 3]; 2]>,
    return_ms: u32,
    capture_points: i32,
    return_points: i32,
    #[serde(skip)]
    running: Option<Running>,
}

/// The match that is being played.
#[derive(Clone, Debug)]
struct Running {
    /// By team.
    entities: [EntityId; 2],
    /// When each goes home, if it is lying about.
    returns: [Tick; 2],
    started: Tick,
    captures: Vec<Capture>,
}

#[derive(Clone, Copy, Debug, Serialize)]
struct Capture {
    team: u8,
    time_s: i64,
}

impl Default for Ctf {
    fn default() -> Ctf {
        Ctf { flags: None, return_ms: 20_000, capture_points: 5, return_points: 1, running: None }
    }
}

impl Ctf {
    /// Where each team's flag stands, from team 0. A client gets this from `ArenaClient::objective`.
    pub fn stands(&self) -> [[f32; 3]; 2] {
        self.flags.unwrap_or_default()
    }

    fn flag(&self, team: u8, world: &World) -> Option<Flag> {
        Flag::of(world.entity(self.running.as_ref()?.entities[usize::from(team)])?)
    }

    /// Moves a team's flag on by a tick, and gives it to whoever has touched it.
    fn tend(&mut self, team: u8, world: &mut World, out: &mut Outbox) -> Option<()> {
        let (flag, running) = (self.flag(team, world)?, self.running.as_ref()?);
        let (id, [x, y, z]) = (running.entities[usize::from(team)], flag.position);
        if let Whereabouts::Carried(carrier) = flag.whereabouts {
            let (_, pose) = world.players().find(|&(id, _)| id == carrier)?;
            world.change_entity(id, |entity| (entity.position, entity.aim.yaw) = (pose.position(), pose.yaw));
            return Some(());
        }
        let (grip, is_home) = ([x, y + GRIP_M, z], flag.whereabouts == Whereabouts::Home);
        let carrier = self.flag(1 - team, world)?.carrier();
        let may = |world: &World, id| world.team(id) != Some(team) || !is_home || Some(id) == carrier;
        match world.toucher(grip, REACH_M, may) {
            Some(player) if world.team(player) != Some(team) => {
                self.settle(team, Deed::Taken, Some(player), world, out)
            }
            Some(player) if is_home => self.settle(1 - team, Deed::Captured, Some(player), world, out),
            Some(player) => self.settle(team, Deed::Returned, Some(player), world, out),
            None if is_home => {}
            // It falls, and rides a lift. One that is over nothing would never be found.
            None => match world.cast(&Ray { origin: grip, direction: [0.0, -1.0, 0.0] }, f32::MAX) {
                Some(ground) if out.now() < running.returns[usize::from(team)] => {
                    world.change_entity(id, |it| it.position[1] = y - (ground.distance - GRIP_M).min(FALL_M_PER_TICK));
                }
                _ => self.settle(team, Deed::Returned, None, world, out),
            },
        }
        Some(())
    }

    /// Does what a deed means for the flag of `team`, and tells everyone.
    fn settle(&mut self, team: u8, deed: Deed, player: Option<PlayerId>, world: &mut World, out: &mut Outbox) {
        let (stand, now) = (self.stands()[usize::from(team)], out.now());
        let Some(running) = &mut self.running else { return };
        let whereabouts = match (deed, player) {
            (Deed::Taken, Some(player)) => Whereabouts::Carried(player),
            (Deed::Dropped, _) => Whereabouts::Dropped,
            _ => Whereabouts::Home,
        };
        let id = running.entities[usize::from(team)];
        world.change_entity(id, |entity| entity.state = whereabouts.state());
        if whereabouts == Whereabouts::Home {
            world.teleport_entity(id, stand);
        }
        running.returns[usize::from(team)] = now + ticks_in_ms(self.return_ms);
        out.broadcast(FlagEvent::TAG, &FlagEvent { deed, team, player });
        let (Some(player), Deed::Captured | Deed::Returned) = (player, deed) else { return };
        let (stat, points) =
            if deed == Deed::Captured { ("captures", self.capture_points) } else { ("returns", self.return_points) };
        world.add_stat(player, stat, 1, out);
        world.add_score(player, points, out);
        if deed == Deed::Captured {
            world.add_team_score(1 - team, 1, out);
            let capture = Capture { team: 1 - team, time_s: now.since(running.started) / i64::from(TICK_RATE) };
            running.captures.extend((running.captures.len() < MAX_CAPTURES).then_some(capture));
        }
    }

    fn drop_flag_of(&mut self, player: PlayerId, world: &mut World, out: &mut Outbox) {
        for team in 0..2 {
            if self.flag(team, world).is_some_and(|flag| flag.carrier() == Some(player)) {
                self.settle(team, Deed::Dropped, Some(player), world, out);
            }
        }
    }
}

impl Objective for Ctf {
    const NAME: &'static str = "ctf";

    fn check(&self) -> Result<(), SettingError> {
        self.stands().as_flattened().iter().try_for_each(|&it| SettingError::within("flags", it, -4000.0..=4000.0))?;
        SettingError::within("return_ms", self.return_ms, 0..=3_600_000)
    }

    fn markers(&self) -> Vec<String> {
        NODES.map(String::from).into()
    }

    fn prepare(&mut self, map: &Map) -> Result<(), SettingError> {
        let stand = |name: &str| {
            let problem = || format!("has no node \"{name}\"; add one, or set flags = [[x, y, z], [x, y, z]]");
            let node = map.nodes.iter().find(|node| node.name == name);
            node.map(|node| node.position()).ok_or_else(|| SettingError::new("map", problem()))
        };
        if self.flags.is_none() {
            self.flags = Some([stand(NODES[0])?, stand(NODES[1])?]);
        }
        self.check()
    }

    fn teams(&self) -> Option<u8> {
        Some(2)
    }

    fn points_count_for_teams(&self) -> bool {
        false
    }

    fn landmarks(&self) -> Vec<(String, [f32; 3])> {
        (0..).zip(self.stands()).map(|(team, stand): (u8, _)| (format!("the flag of team {team}"), stand)).collect()
    }

    fn tactics(&self) -> Option<Box<dyn Tactics>> {
        Some(Box::new(CtfTactics::new(self.stands())))
    }

    fn vocabulary(stock: Vocabulary) -> Vocabulary {
        stock.with_keys::<BotKeys>()
    }

    fn entity_kinds(&self) -> Vec<EntityKind> {
        vec![EntityKind::new(Flag::KIND, [])]
    }

    fn max_entities(&self) -> Option<u16> {
        Some(2)
    }

    fn start(&mut self, world: &mut World, out: &mut Outbox) {
        let flags = [0, 1].map(|team| {
            let mut flag = Entity::new(0, self.stands()[usize::from(team)]);
            flag.team = Some(team);
            world.spawn_entity(flag)
        });
        let [Some(first), Some(second)] = flags else { return };
        let (started, captures) = (out.now(), Vec::new());
        self.running = Some(Running { entities: [first, second], returns: [started; 2], started, captures });
    }

    fn tick(&mut self, world: &mut World, out: &mut Outbox) -> Phase {
        // Neither team's flag always comes first, since a capture and a theft in one tick rule each other out.
        let first = world.rng().below(2) as u8;
        for team in [first, 1 - first] {
            self.tend(team, world, out);
            if let Some(carrier) = self.flag(team, world).and_then(|flag| flag.carrier()) {
                world.reveal(carrier);
            }
        }
        Phase::Playing
    }

    fn died(&mut self, harm: &Harm, world: &mut World, out: &mut Outbox) {
        self.drop_flag_of(harm.victim, world, out);
    }

    fn left(&mut self, player: PlayerId, world: &mut World, out: &mut Outbox) {
        self.drop_flag_of(player, world, out);
    }

    fn summarize(&self, summary: &mut Summary, _: &World) {
        summary.set_field("captures", self.running.as_ref().map_or(&[][..], |running| &running.captures));
    }

    fn ended(&mut self, world: &mut World, _: &mut Outbox) {
        for id in self.running.take().into_iter().flat_map(|running| running.entities) {
            world.remove_entity(id);
        }
    }
}
