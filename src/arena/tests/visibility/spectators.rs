//! Tests that a spectator cannot be used to scout. With visibility on, a spectator is either limited to one team's
//! sight, or shown the match after a delay.

use super::*;
use crate::protocol::{Audience, Notice};

/// Joins a spectator, runs half a second, and returns the spectator's id.
fn join_spectator(yard: &mut Yard) -> PlayerId {
    let id = yard.0.join(Role::Spectator, None, ArenaClient::new).unwrap();
    yard.0.run(30);
    id
}

#[test]
fn a_spectator_who_is_held_to_a_team_is_sent_whatever_any_member_is_sent() {
    let mut yard = walled_match(json!({"teams": 2, "visibility": {"spectator_team": 0}}), &[SOUTH, NORTH, SOUTH]);
    [(A, SOUTH), (B, NORTH), (C, [-30.0, 0.0, 6.0])]
        .into_iter()
        .for_each(|(id, feet)| yard.teleport_and_wait(id, feet));
    let spectator = join_spectator(&mut yard);
    for (place, drawn, effect_count) in [([-30.0, 0.0, 6.0], vec![A, C], 0), ([-30.0, 0.0, -6.0], vec![A, B, C], 3)] {
        yard.teleport_and_wait(C, place);
        yard.fire(B, 0, [-20.0, 0.0, -9.0]);
        assert_eq!((effects(&yard.scenes(spectator, 30)).len(), yard.drawn_players(spectator)), (effect_count, drawn));
    }
}

/// Plays a match with the settings `visibility`, in which A walks, fires, opens a door, kills B and chats. Returns a
/// spectator's scene and events for each tick.
fn spectate_match(visibility: Value) -> Vec<(Scene, Vec<Event>)> {
    let nodes = json!({
        "lift": {"kind": "lift", "min": [-22, 0, -8], "max": [-18, 0.2, -4], "travel": [0, 3, 0], "speed": 2, "wait_ms": 170},
        "door": {"kind": "door", "min": [-15, 0, 8], "max": [-13, 3, 8.2], "travel": [0, 3, 0], "trigger": "player"},
        "health": {"kind": "pickup", "at": [-16, 0.5, 6], "health": 5, "up_to": 999, "respawn_ms": 700},
    });
    let weapons = json!([{"range": 50, "projectile": {"speed": 10, "gravity": 5}, "splash": {"radius": 1}}]);
    let mut yard =
        walled_match(json!({"node": nodes, "weapon": weapons, "visibility": visibility}), &[SOUTH, [-20.0, 4.0, -6.0]]);
    let spectator = join_spectator(&mut yard);
    yard.0.run(600);
    yard.events(spectator);
    let frame = |tick| {
        match tick {
            10 => yard.0.half(A).set_controls(east()),
            80 => _ = yard.fire(A, 0, [0.0, 2.0, 20.0]),
            90 => PENDING_ACTIONS.with_borrow_mut(|actions| {
                actions.push(Box::new(|world, out| _ = world.harm(&Harm::new(B, 999).by(A), out)))
            }),
            100 => yard.0.say(A, Audience::Everyone, "now").unwrap(),
            _ => {}
        }
        (yard.scenes(spectator, 1).remove(0), yard.events(spectator))
    };
    (0..400).map(frame).collect()
}

#[test]
fn a_delayed_spectator_is_shown_the_same_match_that_much_later_and_chat_at_once() {
    let (live, late) =
        (spectate_match(json!({"spectator_delay_ms": 0})), spectate_match(json!({"spectator_delay_ms": 2000})));
    let is_chat = |event: &Event| matches!(event, Event::Notice(Notice::Chat(_)));
    let describe = |(scene, events): &(Scene, Vec<Event>)| {
        let (projectiles, events): (Vec<_>, Vec<_>) = (
            scene.projectiles.iter().map(|it| it.position).collect(),
            events.iter().filter(|it| !is_chat(it)).collect(),
        );
        format!("{:?}", (&scene.players, &scene.movers, &scene.entities, &scene.effects, projectiles, events))
    };
    for (tick, (live, late)) in live.iter().zip(&late[120..]).enumerate() {
        assert_eq!(describe(live), describe(late), "{tick}");
    }
    let chat = |frames: &[(Scene, Vec<Event>)]| frames.iter().position(|(_, events)| events.iter().any(is_chat));
    assert!(chat(&live).is_some() && chat(&live) == chat(&late));
    let all: String = live[..280].iter().map(describe).collect();
    assert!(["Death", "Blast", "3.0, 0.0]]"].iter().all(|it| all.contains(it)));
}

#[test]
fn a_delayed_spectator_draws_a_player_in_the_right_place_after_the_server_has_stalled() {
    let mut yard = walled_match(json!({"visibility": {"spectator_delay_ms": 1000}}), &[SOUTH]);
    let spectator = join_spectator(&mut yard);
    yard.0.half(A).set_controls(east());
    yard.0.run(60);
    yard.0.room.begin_tick(crate::room::TickTime::simulated(yard.0.now() + 10));
    yard.0.run(60);
    yard.0.half(A).set_controls(Controls::default());
    yard.0.run(240);
    let error = distance(yard.scene(spectator).player(A).unwrap().position, yard.me(A).position);
    assert!(error < 0.01, "the player is drawn {error} m from where it stopped");
}

#[test]
fn spectators_are_ten_seconds_behind_unless_the_config_says_otherwise() {
    let mut yard = walled_match(json!({}), &[SOUTH, NORTH]);
    let spectator = join_spectator(&mut yard);
    yard.0.run(480);
    assert_eq!(yard.drawn_players(spectator), []);
    yard.0.run(60);
    assert_eq!(yard.drawn_players(spectator), [A, B]);
}

#[test]
fn a_datagram_of_the_rules_reaches_a_delayed_spectator_as_late_as_the_picture() {
    let mut yard = walled_match(json!({"visibility": {"spectator_delay_ms": 1000}}), &[SOUTH]);
    let spectator = join_spectator(&mut yard);
    assert!(yard.with_world(move |_, out| out.datagram(spectator, crate::arena::FIRST_OBJECTIVE_TAG, &SOUTH)));
    let mut customs_in = |ticks| {
        yard.0.run(ticks);
        yard.events(spectator).iter().filter(|event| matches!(event, Event::Custom { .. })).count()
    };
    assert_eq!([customs_in(55), customs_in(10)], [0, 1]);
}

#[test]
fn a_spectator_who_is_held_to_a_team_has_each_pickup_as_any_of_that_team_last_saw_it() {
    let node = json!({"kind": "pickup", "at": [-6, 0.5, -12], "health": 5, "up_to": 105, "respawn_ms": 4000});
    let settings = json!({"teams": 2, "node": {"health": node}, "visibility": {"spectator_team": 0}});
    let mut yard = walled_match(settings, &[SOUTH, SOUTH, SOUTH]);
    let spectator = join_spectator(&mut yard);
    // A takes the pickup and leaves. The pickup comes back unseen. Then A's ally, who never knew that it had gone, sees
    // it.
    [[-6.0, 0.0, -12.0], SOUTH].into_iter().for_each(|feet| yard.teleport_and_wait(A, feet));
    yard.0.run(240);
    assert_eq!(yard.scene(spectator).entities.len(), 0);
    yard.teleport_and_wait(C, NORTH);
    assert_eq!([spectator, A].map(|id| yard.scene(id).entities.len()), [1, 0]);
}
