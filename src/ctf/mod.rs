//! Capture the flag, for two teams. The mode is an ordinary [`Objective`] (a set of game rules on top of the arena, the
//! built-in shooter), and uses only the public API.
//!
//! A team scores by carrying the enemy's flag to its own flag, while its own flag is at home on its base, the *stand*.
//! A carrier who dies or loses its connection drops the flag. A dropped flag goes home when its own team touches it,
//! when nobody could fetch it, or after a time limit. The arena calls [`Ctf`] on the server as a match starts, runs and
//! ends, and `docs/ctf.md` lists the config keys. The rules change the game through `World`, and send messages through
//! `Outbox`.

mod flag;
mod tactics;

use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::flag::{Deed, Flag, FlagEvent, Whereabouts};
use self::tactics::{BotKeys, CtfTactics};
use crate::arena::{Entity, EntityKind, Harm, Objective, Tactics, World};
use crate::mode::{Map, Outbox, Phase, SettingError, Summary, Vocabulary};
use crate::protocol::PlayerId;
use crate::rewind::EntityId;
use crate::time::{TICK_RATE, Tick, ticks_in_ms};

/// The names of the level's nodes that mark each team's stand.
const STAND_NODE_NAMES: [&str; 2] = ["flag_team0", "flag_team1"];
/// The height on a flag's pole of the point that players touch.
const TOUCH_HEIGHT_M: f32 = 0.8;
/// A player touches a flag when the player's collider comes this near to that point.
const TOUCH_RADIUS_M: f32 = 0.7;
/// The most captures that a match's result lists.
const MAX_LISTED_CAPTURES: usize = 200;

/// The settings and the rules of the mode `ctf`. Register the mode as `Arena::<Ctf>::default()`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Ctf {
    /// The position of each team's stand, in metres. If unset, the stands are at the level's nodes `flag_team0` and
    /// `flag_team1`.
    flags: Option<[[f32; 3]; 2]>,
    /// The time for which a dropped flag lies before it goes home by itself.
    return_ms: u32,
    /// The points that a player scores for a capture.
    capture_points: i32,
    /// The points that a player scores for returning a dropped flag.
    return_points: i32,
    /// This is `None` between matches.
    #[serde(skip)]
    running: Option<MatchState>,
}

/// The state of the match that is being played.
#[derive(Clone, Debug)]
struct MatchState {
    /// The entity of each team's flag.
    flag_entities: [EntityId; 2],
    /// The tick at which each team's flag goes home by itself. The tick applies only while that flag is dropped.
    return_ticks: [Tick; 2],
    /// The tick at which the match started.
    started: Tick,
    captures: Vec<Capture>,
}

/// One capture, as the match's result lists it.
#[derive(Clone, Copy, Debug, Serialize)]
struct Capture {
    /// The team that scored.
    team: u8,
    /// The time since the match started.
    time_s: i64,
}

impl Default for Ctf {
    fn default() -> Ctf {
        Ctf { flags: None, return_ms: 20_000, capture_points: 5, return_points: 1, running: None }
    }
}

impl Ctf {
    /// Returns the position of each team's stand, with team 0 first. A client gets the room's `Ctf` from
    /// `ArenaClient::objective`.
    pub fn stands(&self) -> [[f32; 3]; 2] {
        self.flags.unwrap_or_default()
    }

    /// Returns the flag that `team` owns, or `None` between matches.
    fn flag(&self, team: u8, world: &World) -> Option<Flag> {
        Flag::of(world.entity(self.running.as_ref()?.flag_entities[usize::from(team)])?)
    }

    /// Runs one tick for the flag of `team`. A carried flag follows its carrier. Otherwise a touch can take the flag,
    /// return the flag or score a capture. A dropped flag that nobody touches eventually goes home.
    fn update_flag(&mut self, team: u8, world: &mut World, out: &mut Outbox) {
        let Some(flag) = self.flag(team, world) else { return };
        let Some(running) = &self.running else { return };
        let entity_id = running.flag_entities[usize::from(team)];
        let return_tick = running.return_ticks[usize::from(team)];
        if let Whereabouts::Carried(carrier) = flag.whereabouts {
            return follow_carrier(entity_id, carrier, world);
        }

        if world.is_entity_lost(entity_id) {
            return self.apply_deed(team, Deed::Returned, None, world, out);
        }

        let other_team = 1 - team;
        let Some(other_flag) = self.flag(other_team, world) else { return };
        let [x, y, z] = flag.position;
        let touch_point = [x, y + TOUCH_HEIGHT_M, z];
        let is_home = flag.whereabouts == Whereabouts::Home;
        // An enemy can always take the flag. A player of the flag's own team can return a dropped flag, but can touch a
        // flag at home only while carrying the other flag.
        let may_touch =
            |world: &World, id| world.team(id) != Some(team) || !is_home || Some(id) == other_flag.carrier();
        match world.toucher(touch_point, TOUCH_RADIUS_M, may_touch) {
            Some(player) if world.team(player) != Some(team) => {
                self.apply_deed(team, Deed::Taken, Some(player), world, out)
            }
            Some(player) if is_home => self.apply_deed(other_team, Deed::Captured, Some(player), world, out),
            Some(player) => self.apply_deed(team, Deed::Returned, Some(player), world, out),
            None if is_home || out.now() < return_tick => {}
            None => self.apply_deed(team, Deed::Returned, None, world, out),
        }
    }

    /// Applies `deed` (a pickup, drop, return or capture) to the flag that `team` owns, tells every client, and awards
    /// any points to `player`, who did it. `player` is `None` if the flag went home by itself.
    fn apply_deed(&mut self, team: u8, deed: Deed, player: Option<PlayerId>, world: &mut World, out: &mut Outbox) {
        let stand = self.stands()[usize::from(team)];
        let now = out.now();
        let Some(running) = &mut self.running else { return };
        let whereabouts = match (deed, player) {
            (Deed::Taken, Some(player)) => Whereabouts::Carried(player),
            (Deed::Dropped, _) => Whereabouts::Dropped,
            _ => Whereabouts::Home,
        };
        let entity_id = running.flag_entities[usize::from(team)];
        world.change_entity(entity_id, |entity| entity.state = whereabouts.to_entity_state());
        match whereabouts {
            Whereabouts::Home => world.place_entity(entity_id, stand),
            Whereabouts::Dropped => world.drop_entity(entity_id, TOUCH_HEIGHT_M),
            Whereabouts::Carried(carrier) => follow_carrier(entity_id, carrier, world),
        }
        running.return_ticks[usize::from(team)] = now + ticks_in_ms(self.return_ms);
        out.broadcast(FlagEvent::TAG, &FlagEvent { deed, team, player });
        world.record_event(deed.trace_name(), || json!({"player": player, "team": team}), out);

        let Some(player) = player else { return };
        match deed {
            Deed::Returned => {
                world.add_stat(player, "returns", 1, out);
                world.add_score(player, self.return_points, out);
            }
            Deed::Captured => {
                let scoring_team = 1 - team;
                world.add_stat(player, "captures", 1, out);
                world.add_score(player, self.capture_points, out);
                world.add_team_score(scoring_team, 1, out);
                if running.captures.len() < MAX_LISTED_CAPTURES {
                    let time_s = now.since(running.started) / i64::from(TICK_RATE);
                    running.captures.push(Capture { team: scoring_team, time_s });
                }
            }
            Deed::Taken | Deed::Dropped => {}
        }
    }

    /// Drops the flag that `player` is carrying, if there is one.
    fn drop_flag_of(&mut self, player: PlayerId, world: &mut World, out: &mut Outbox) {
        for team in 0..2 {
            if self.flag(team, world).is_some_and(|flag| flag.carrier() == Some(player)) {
                // A carrier whom the level has killed has moved since the flag last followed it.
                self.update_flag(team, world, out);
                self.apply_deed(team, Deed::Dropped, Some(player), world, out);
            }
        }
    }
}

/// Moves the flag whose entity is `flag` to the feet of `carrier`, and turns it as the carrier is turned.
fn follow_carrier(flag: EntityId, carrier: PlayerId, world: &mut World) {
    let Some(pose) = world.pose(carrier) else { return };
    world.change_entity(flag, |entity| {
        entity.position = pose.position();
        entity.aim.yaw = pose.yaw;
    });
}

impl Objective for Ctf {
    const NAME: &'static str = "ctf";

    /// Refuses a setting that is out of range.
    fn check(&self) -> Result<(), SettingError> {
        for &coordinate in self.stands().as_flattened() {
            SettingError::within("flags", coordinate, -4000.0..=4000.0)?;
        }
        SettingError::within("return_ms", self.return_ms, 0..=3_600_000)
    }

    /// Returns the nodes that only mark the stands, so that their meshes are not solid.
    fn markers(&self) -> Vec<String> {
        STAND_NODE_NAMES.map(String::from).into()
    }

    /// Finds the stands in `map`, unless the config gives their positions. Fails if a stand's node is missing.
    fn prepare(&mut self, map: &Map) -> Result<(), SettingError> {
        let stand = |name: &str| {
            let problem = || format!("has no node \"{name}\"; add one, or set flags = [[x, y, z], [x, y, z]]");
            let node = map.nodes.iter().find(|node| node.name == name);
            node.map(|node| node.position()).ok_or_else(|| SettingError::new("map", problem()))
        };
        if self.flags.is_none() {
            self.flags = Some([stand(STAND_NODE_NAMES[0])?, stand(STAND_NODE_NAMES[1])?]);
        }
        self.check()
    }

    /// Returns 2, the only number of teams that the mode works with.
    fn teams(&self) -> Option<u8> {
        Some(2)
    }

    /// Returns false, because only captures add to a team's score.
    fn points_count_for_teams(&self) -> bool {
        false
    }

    /// Returns the stands, each with a label, so that the command `tickback check` warns if players cannot reach one.
    fn landmarks(&self) -> Vec<(String, [f32; 3])> {
        (0..).zip(self.stands()).map(|(team, stand): (u8, _)| (format!("the flag of team {team}"), stand)).collect()
    }

    /// Returns the tactics with which one bot plays this mode.
    fn tactics(&self) -> Option<Box<dyn Tactics>> {
        Some(Box::new(CtfTactics::new(self.stands())))
    }

    /// Adds the key `role` to `stock`, the arena's own keys and words for bot scripts. A bot script is the TOML file
    /// that tells test bots how to behave.
    fn vocabulary(stock: Vocabulary) -> Vocabulary {
        stock.with_keys::<BotKeys>()
    }

    /// Declares the flag as the only kind of entity, which has the number 0. A flag has no hitboxes, so shots pass
    /// through it.
    fn entity_kinds(&self) -> Vec<EntityKind> {
        vec![EntityKind::new(Flag::KIND, [])]
    }

    /// Returns 2, for the two flags.
    fn max_entities(&self) -> Option<u16> {
        Some(2)
    }

    /// Puts both flags on their stands.
    fn start(&mut self, world: &mut World, out: &mut Outbox) {
        let flags = [0, 1].map(|team| {
            let stand = self.stands()[usize::from(team)];
            let mut flag = Entity::new(0, stand);
            flag.team = Some(team);
            world.spawn_entity(flag).inspect(|&id| world.place_entity(id, stand))
        });
        let [Some(first), Some(second)] = flags else { return };
        let started = out.now();
        self.running = Some(MatchState {
            flag_entities: [first, second],
            return_ticks: [started; 2],
            started,
            captures: Vec::new(),
        });
    }

    /// Updates both flags, and reveals each carrier to every client, even through walls. Never ends the match, since
    /// the arena applies the score and time limits.
    fn tick(&mut self, world: &mut World, out: &mut Outbox) -> Phase {
        // A capture and a theft in the same tick rule each other out, so a random order keeps the teams equal.
        let first = world.rng().below(2) as u8;
        for team in [first, 1 - first] {
            self.update_flag(team, world, out);
            if let Some(carrier) = self.flag(team, world).and_then(|flag| flag.carrier()) {
                world.reveal(carrier);
            }
        }
        Phase::Playing
    }

    /// Drops any flag that the victim was carrying.
    fn died(&mut self, harm: &Harm, world: &mut World, out: &mut Outbox) {
        self.drop_flag_of(harm.victim, world, out);
    }

    /// Drops any flag that the departing `player` was carrying.
    fn left(&mut self, player: PlayerId, world: &mut World, out: &mut Outbox) {
        self.drop_flag_of(player, world, out);
    }

    /// Drops any flag that `player` was carrying, so that a lost connection does not take the flag out of play.
    fn disconnected(&mut self, player: PlayerId, world: &mut World, out: &mut Outbox) {
        self.drop_flag_of(player, world, out);
    }

    /// Adds the list of captures to the match's result.
    fn summarize(&self, summary: &mut Summary, _: &World) {
        summary.set_field("captures", self.running.as_ref().map_or(&[][..], |running| &running.captures));
    }

    /// Removes both flags.
    fn ended(&mut self, world: &mut World, _: &mut Outbox) {
        for id in self.running.take().into_iter().flat_map(|running| running.flag_entities) {
            world.remove_entity(id);
        }
    }
}
