//! Tests of the side channels that could tell a client where a hidden player is: verdicts, effects, projectiles,
//! pickups, doors, deaths and killcams.

use super::dishonest::{Trick, tamper};
use super::*;
use crate::mode::{Incompatible, Uplink};
use crate::protocol::{Malformed, Message, Notice, Welcome};
use crate::time::Clock;

/// A client that keeps a copy of every message that the arena sends it.
pub(crate) struct RecordingClient {
    pub(crate) client: ArenaClient,
    /// The tag and body of each message, in order.
    pub(crate) received_messages: Vec<(u8, Vec<u8>)>,
    /// The way in which the client abuses the protocol, if any.
    trick: Trick,
}

impl RecordingClient {
    pub(crate) fn new(welcome: &Welcome, trick: Trick) -> Result<RecordingClient, Incompatible> {
        Ok(RecordingClient { client: ArenaClient::new(welcome)?, received_messages: Vec::new(), trick })
    }
}

impl ClientHalf for RecordingClient {
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        self.received_messages.push((message.tag, message.body.to_vec()));
        let received = self.client.receive(message);
        // A client that acknowledges a snapshot which it never had cannot decode the changes from that snapshot.
        if self.trick == Trick::ForgesAcknowledgements { Ok(()) } else { received }
    }

    fn notice(&mut self, notice: &Notice) {
        self.client.notice(notice);
    }

    fn update(&mut self, clock: &Clock, uplink: &mut Uplink) {
        self.client.update(clock, uplink);
        tamper(self.trick, &mut uplink.datagram);
    }

    fn rejoined(&mut self) {
        self.client.rejoined();
    }
}

/// Returns the level nodes for a pickup, a door and a hurt volume, all north of the wall.
pub(crate) fn hidden_nodes() -> Value {
    json!({
        "health": {"kind": "pickup", "at": [-27, 0.5, -12], "health": 5, "up_to": 9999, "respawn_ms": 500},
        "door": {"kind": "door", "min": [-24, 0, -16], "max": [-22, 3, -15.8], "travel": [0, 3, 0], "trigger": "player", "reach": 4},
        "lava": {"kind": "hurt", "min": [-26, 0, -14], "max": [-25, 1, -10], "damage": 1},
    })
}

/// Sets a client's controls for `tick`, so that its player walks to and fro among `hidden_nodes`, jumping and firing
/// each weapon in turn.
pub(crate) fn walk_and_fire(client: &mut ArenaClient, tick: u64) {
    let walk = [if ((tick - 60) / 80).is_multiple_of(2) { 1.0 } else { -1.0 }, 0.0];
    let aim = Aim::towards([0.0; 3], [libm::sinf(tick as f32), -1.0, 0.5]);
    client.set_controls(Controls { walk, aim, weapon: (tick / 30 % 4) as u8, jump: tick.is_multiple_of(70), ..east() });
    let _ = client.fire();
}

/// Returns the settings of four weapons: a shotgun, a rocket, a grenade and a melee weapon.
pub(crate) fn arsenal() -> Value {
    json!([
        {"pellets": 6, "spread_degrees": 4, "cooldown_ms": 100},
        {"cooldown_ms": 100, "projectile": {"speed": 25}, "splash": {"radius": 2, "knockback": 3, "damage": 1}},
        {"cooldown_ms": 100, "projectile": {"speed": 5, "gravity": 10, "bounce": 0.5, "fuse_ms": 900}},
        {"cooldown_ms": 100, "range": 2, "melee": {}},
    ])
}

/// Plays ten seconds in which A walks and fires at the wall, while B starts at `place` and is controlled by `act`.
/// Returns the tag and body of every message that A receives, and the verdicts on B's shots.
fn messages_to_a(place: [f32; 3], act: impl Fn(&mut ArenaClient, u64)) -> (Vec<(u8, Vec<u8>)>, Vec<Verdict>) {
    let settings = json!({"weapon": arsenal(), "node": hidden_nodes(), "health": 5000, "killcam_ms": 1000});
    let mut room: Harness<RecordingClient> = harness(settings, TALL, &[SOUTH, place]);
    for _ in [A, B] {
        let id = room.join(Role::Player, None, |welcome| RecordingClient::new(welcome, Trick::None)).unwrap();
        room.conditions(id).one_way_ticks = ONE_WAY_TICKS;
    }
    room.start();
    room.run_with(600, |id, RecordingClient { client, .. }, now| match (id, now.0) {
        (_, ..60) => {}
        (A, tick) => {
            let (walk, aim) = ([if tick / 90 % 2 == 0 { -1.0 } else { 1.0 }, 0.0], Aim::towards(SOUTH, NORTH));
            client.set_controls(Controls { walk, aim, weapon: (tick / 40 % 4) as u8, ..Controls::default() });
            let _ = client.fire();
        }
        (_, tick) => act(client, tick),
    });
    let verdicts = room.take_verdicts().into_iter().filter(|it| it.shooter == B).collect();
    (std::mem::take(&mut room.half(A).received_messages), verdicts)
}

#[test]
fn the_bytes_are_the_same_whether_a_hidden_enemy_walks_and_fires_or_stands_elsewhere() {
    let (busy, verdicts) = messages_to_a([-30.0, 0.0, -12.0], walk_and_fire);
    assert!(verdicts.len() > 100 && take_hook_log().iter().any(|it| it == "1 took health"));
    for place in [[-50.0, 0.0, -30.0], [-12.0, 0.0, -4.0]] {
        let (quiet, _) = messages_to_a(place, |_, _| {});
        assert!(quiet.len() > 700);
        assert_eq!(busy.iter().zip(&quiet).find(|(a, b)| a != b), None);
        assert_eq!(busy.len(), quiet.len());
    }
    assert_ne!(messages_to_a([-30.0, 0.0, 12.0], |_, _| {}).0, busy);
}

#[test]
fn a_shot_at_the_wall_is_a_miss_whoever_is_behind_it_even_in_a_tick_that_was_never_sent() {
    let weapons = json!([{"cooldown_ms": 0}, {"cooldown_ms": 0, "projectile": {"speed": 200}}]);
    for (hides, outcome) in [(false, Outcome::Blocked), (true, Outcome::Miss)] {
        let settings = json!({"weapon": weapons, "max_rewind_ms": 100, "visibility": {"enabled": hides}});
        let mut yard = walled_match(settings, &[[-20.0, 0.0, 7.0], [-20.0, 0.0, -0.7]]);
        // A gets no snapshots, so its views are clamped to ticks in which it was sent nothing.
        yard.0.conditions(A).datagram_bytes = 0;
        for weapon in [0, 1] {
            yard.0.run(12);
            yard.fire(A, weapon, [-20.0, 1.0, -0.7]);
        }
        assert!(yard.verdicts(40).iter().all(|it| it.ruling.clamp.is_some()));
        let replies = yard
            .events(A)
            .into_iter()
            .filter_map(|it| if let Event::Verdict(it) = it { Some(it.outcome) } else { None });
        assert_eq!(replies.collect::<Vec<_>>(), [outcome; 2]);
    }
}

#[test]
fn a_dead_player_cannot_scout_and_is_not_followed_to_its_spawn() {
    let mut yard = walled_match(json!({"respawn_ms": 5000}), &[[-9.0, 0.0, 3.0], NORTH]);
    yard.with_world(|world, out| world.harm(&Harm::new(A, 999), out));
    // The pushes move the dead player past the corner, as a client that went on walking would.
    for _ in 0..120 {
        yard.with_world(|world, _| world.push(A, [1.0, 0.0, 0.0]));
        assert_eq!(yard.drawn_players(A), []);
    }
    assert!(yard.with_world(|world, _| world.health(A) == 0 && world.state(A).unwrap().position()[0] > 15.0));
    yard.teleport_and_wait(A, [-9.0, 0.0, -9.0]);
    assert_eq!((yard.drawn_players(A), yard.me(A).health), (vec![], 0));

    let mut yard = walled_match(json!({"respawn_ms": 50, "spawn_at": NORTH}), &[SOUTH, NORTH]);
    [(A, SOUTH), (B, [-9.0, 0.0, 9.0])].into_iter().for_each(|(id, feet)| yard.teleport_and_wait(id, feet));
    assert_eq!(yard.drawn_players(A), [B]);
    yard.with_world(|world, out| world.harm(&Harm::new(B, 999), out));
    assert!(yard.scenes(A, 60).iter().flat_map(|it| &it.players).all(|body| body.position[2] > 0.0));
    assert!(yard.me(B).health > 0);
}

#[test]
fn a_blast_reaches_round_the_corner_and_its_victim_alone_learns_roughly_where_from() {
    for projectile in [json!(null), json!({"speed": 40})] {
        let weapon = json!({"damage": 30, "projectile": projectile, "splash": {"radius": 12}});
        let mut yard =
            walled_match(json!({"weapon": [weapon]}), &[[0.5, 0.0, 40.0], [-8.0, 0.0, -1.0], [-60.0, 0.0, 9.0]]);
        assert_eq!([A, B].map(|id| yard.drawn_players(id)), [vec![C], vec![]]);
        yard.fire(A, 0, [0.6, 0.0, -4.0]);
        let scenes = yard.scenes(B, 100);
        let [a, b, c] = [A, B, C].map(|id| {
            let damage = |event| if let Event::Damage { victim: B, from, .. } = event { Some(from) } else { None };
            yard.events(id).into_iter().filter_map(damage).collect::<Vec<_>>()
        });
        assert!(a == [None] && c.is_empty() && distance(b[0].unwrap(), [0.94, 0.0, -0.33]) < 0.11, "{a:?} {b:?} {c:?}");
        assert!(
            matches!(effects(&scenes)[..], [Effect::Impact { .. }, Effect::Blast { .. }]),
            "{:?}",
            effects(&scenes)
        );
    }
}

#[test]
fn a_hidden_players_projectile_is_drawn_from_when_it_comes_into_sight_and_tells_nothing_of_its_launch() {
    let flown = |hides: bool| {
        let weapon = json!({"range": 70, "projectile": {"speed": 20}});
        let mut yard =
            walled_match(json!({"weapon": [weapon], "visibility": {"enabled": hides}}), &[SOUTH, [-30.0, 0.0, -6.0]]);
        let shot = yard.fire(B, 0, [60.0, 1.62, -6.0]).shot;
        let scenes = yard.scenes(A, 260);
        let level = yard.0.half(A).level();
        let in_sight =
            |scene: &Scene| scene.projectiles.iter().copied().find(|it| !level.blocks([-20.0, 1.62, 6.0], it.position));
        let all = scenes.iter().flat_map(|scene| scene.projectiles.clone()).collect::<Vec<_>>();
        (shot, scenes.iter().map(in_sight).collect::<Vec<_>>(), all, effects(&scenes))
    };
    let [(_, truth, ..), (shot, seen, all, effects)] = [false, true].map(flown);
    assert!(truth.iter().flatten().count() > 30 && effects.is_empty(), "{effects:?}");
    for (truth, seen) in truth.iter().zip(&seen) {
        assert!(
            truth.zip(*seen).map_or(truth.is_none(), |(a, b)| distance(a.position, b.position) < 0.01),
            "{truth:?} {seen:?}"
        );
    }
    assert!(all[0].position[0] > 0.0 && all[0].age < 0.1 && all[0].id.shot != shot, "{:?}", all[0]);
}

#[test]
fn an_allys_ray_is_drawn_through_a_hidden_enemy() {
    let mut yard = walled_match(json!({"teams": 2}), &[SOUTH, NORTH, NORTH]);
    [(A, SOUTH), (B, [-20.0, 0.0, -6.0]), (C, [-20.0, 0.0, -16.0])]
        .into_iter()
        .for_each(|(id, feet)| yard.teleport_and_wait(id, feet));
    yard.fire(C, 0, [-20.0, 1.4, -6.0]);
    let effects = effects(&yard.scenes(A, 40));
    assert!(
        matches!(effects[..], [_, _, Effect::Impact { target: Target::Level, point: [_, _, -0.25], .. }]),
        "{effects:?}"
    );
    assert!(yard.me(B).health < 100 && !yard.events(A).iter().any(|it| matches!(it, Event::Damage { .. })));
}

#[test]
fn a_pickup_and_a_door_are_as_they_were_last_seen_and_right_by_the_time_that_they_come_into_sight() {
    let nodes = json!({
        "health": {"kind": "pickup", "at": [-6, 0.5, -12], "health": 5, "up_to": 999, "respawn_ms": 60_000},
        "door": {"kind": "door", "min": [-7, 0, -15], "max": [-5, 3, -14.8], "travel": [0, 3, 0], "trigger": "player", "reach": 4},
    });
    let mut yard = walled_match(json!({"node": nodes}), &[[-9.0, 0.0, 3.0], NORTH]);
    yard.teleport_and_wait(B, [-6.0, 0.0, -12.0]);
    yard.0.run(100);
    let state = |yard: &mut Yard, id| (yard.scene(id).entities.len(), yard.scene(id).movers[0][1]);
    assert_eq!([A, B].map(|id| state(&mut yard, id)), [(1, 0.0), (0, 3.0)]);
    while yard.hold(east(), 1).position[0] < 1.0 {}
    assert_eq!(state(&mut yard, A), (0, 3.0));
}

#[test]
fn a_pickup_on_a_tram_travels_for_everyone_and_is_seen_to_go_only_where_the_tram_is() {
    // The tram's home is south of the wall, and it waits north of the wall for the whole test.
    let nodes = json!({
        "tram": {"kind": "lift", "min": [-32, 0, 4], "max": [-28, 0.2, 8], "travel": [0, 0, -20], "speed": 20, "wait_ms": 20_000, "phase_ms": 20_000},
        "health": {"kind": "pickup", "at": [-30, 0.7, 6], "health": 5, "up_to": 999, "respawn_ms": 60_000},
    });
    let mut yard = walled_match(json!({"node": nodes}), &[SOUTH, NORTH, NORTH]);
    [(A, SOUTH), (B, NORTH), (C, [-10.0, 0.0, -6.0])]
        .into_iter()
        .for_each(|(id, feet)| yard.teleport_and_wait(id, feet));
    let pickups =
        |yard: &mut Yard, id| Vec::from_iter(yard.scene(id).entities.iter().map(|(_, entity)| entity.position));
    assert_eq!([A, C].map(|id| pickups(&mut yard, id)), [[[-30.0, 0.7, -14.0]]; 2]);
    yard.teleport_and_wait(B, [-30.0, 0.2, -14.0]);
    assert_eq!([A, C].map(|id| pickups(&mut yard, id).len()), [1, 0]);
}

#[test]
fn a_killcam_has_the_killer_and_nobody_else_who_was_hidden_from_its_victim() {
    for (hides, expected) in [(false, vec![B, C]), (true, vec![B])] {
        let settings = json!({"killcam_ms": 1000, "weapon": [{"damage": 999}], "visibility": {"enabled": hides}});
        let mut yard = walled_match(settings, &[[9.0, 0.0, 0.0], SOUTH, [-40.0, 0.0, -6.0]]);
        yard.fire(C, 0, [-40.0, 0.0, -9.0]);
        yard.0.run(20);
        yard.fire(A, 0, [-20.0, 1.0, 6.0]);
        yard.0.run(30);
        yard.0.half(B).ask_for_killcam();
        yard.0.run(60);
        let killcam =
            yard.events(B).into_iter().find_map(|it| if let Event::Killcam(it) = it { it } else { None }).unwrap();
        let scenes: Vec<_> = killcam.frames.iter().map(|frame| frame.scene.clone()).collect();
        assert!(scenes.iter().all(|scene| scene.players.iter().map(|body| body.id).eq(expected.clone())));
        assert_eq!(effects(&scenes).iter().any(|it| matches!(it, Effect::Shot { shooter: C, .. })), !hides);
    }
}

#[test]
fn in_a_killcam_an_allys_ray_is_drawn_through_a_hidden_enemy() {
    let mut yard = walled_match(json!({"teams": 2, "killcam_ms": 2000}), &[SOUTH, NORTH, NORTH, SOUTH]);
    let killer = PlayerId(3);
    for (id, feet) in [(A, SOUTH), (B, NORTH), (C, [-20.0, 0.0, -16.0]), (killer, [-9.0, 0.0, 9.0])] {
        yard.teleport_and_wait(id, feet);
    }
    yard.fire(C, 0, [-20.0, 1.4, -6.0]);
    yard.0.run(30);
    yard.with_world(move |world, out| world.harm(&Harm::new(A, 999).by(killer), out));
    yard.0.half(A).ask_for_killcam();
    yard.0.run(60);
    let killcam = yard.events(A).into_iter().find_map(|it| if let Event::Killcam(it) = it { it } else { None });
    let effects = effects(&Vec::from_iter(killcam.unwrap().frames.iter().map(|frame| frame.scene.clone())));
    assert!(
        matches!(effects[..], [_, _, Effect::Impact { target: Target::Level, point: [_, _, -0.25], .. }]),
        "{effects:?}"
    );
}

#[test]
fn a_player_who_saw_a_pickup_taken_has_it_back_when_the_next_match_starts() {
    let node = json!({"kind": "pickup", "at": [-6, 0.5, -12], "health": 5, "up_to": 999, "respawn_ms": 60_000});
    let mut yard = walled_match(json!({"node": {"health": node}}), &[SOUTH]);
    [[-6.0, 0.0, -12.0], SOUTH].into_iter().for_each(|feet| yard.teleport_and_wait(A, feet));
    yard.0.reconnect(A);
    yard.0.run(40);
    assert_eq!(yard.scene(A).entities.len(), 0);
    yard.0.start();
    yard.0.run(40);
    assert_eq!(yard.scene(A).entities.len(), 1);
}
