//! Tests of who is hurt and who scores when something changes between a shot and its effect.

use super::*;

/// Plays a thrower on team 0 who joins team 1 while its grenade lies beside its enemy and its ally.
fn throw_and_change_team(friendly_fire: bool) -> Match {
    let room = format!(
        "teams = 2\nchange_teams = true\nrespawn_ms = 5000\nfriendly_fire = {friendly_fire}
        team_spawns = [[[0, 0, 0], [-20, 0, 20]], [[0, 0, -4]]]
        [[room.arena.weapon]]
        projectile = {{ speed = 5, gravity = 14, bounce = 0.2, fuse_ms = 2000 }}
        splash = {{ radius = 8, damage = 500, self_share = 0 }}"
    );
    let thrower = manual("thrower", "time_s = 1, look_at = [0, 0, -2], fire = true\ntime_s = 1.7, ask_for_team = 1");
    let played = play(&[floor()], &room, 4.0, &[thrower, manual("enemy", ""), manual("ally", "")]);
    assert_eq!((played.at(2.5).named("thrower").team, played.events("blast").count()), (Some(1), 1));
    played
}

#[test]
fn a_grenade_spares_the_team_that_its_thrower_has_joined() {
    let played = throw_and_change_team(false);
    assert_eq!(played.ticks.iter().flat_map(|tick| tick.hits()).count(), 0);
    assert_eq!(played.events("score").count(), 0);
}

#[test]
fn with_friendly_fire_that_grenade_is_a_fair_kill_for_the_team_that_threw_it() {
    let played = throw_and_change_team(true);
    assert_eq!(Vec::from_iter(played.events("team_score").map(|(_, event)| (event.team, event.score))), [(Some(0), 1)]);
    assert_eq!(Vec::from_iter(played.events("score").map(|(_, event)| (event.player, event.score))), [(Some(0), 1)]);
}

/// Returns the killer and the cause of the first death, after a rocket at the feet of a victim who stands 1 m from the
/// edge of a platform. The rocket has this `knockback`, and the victim makes these `moves`.
fn first_death(knockback: u32, hazard: &str, moves: &str) -> (Option<u16>, String, usize) {
    let room = format!(
        "spawns = [[-8, 0, 0], [-1, 0, 0]]\n{hazard}
        weapon = [{{ projectile = {{ speed = 25 }}, splash = {{ radius = 3, damage = 40, knockback = {knockback} }} }}]"
    );
    let bots = [manual("shooter", "time_s = 1, look_at = [-1.8, 0, 0], fire = true"), manual("victim", moves)];
    let played = play(&[Solid::cuboid([-12.0, -1.0, -5.0], [0.0, 0.0, 5.0])], &room, 9.0, &bots);
    let (_, death) = played.events("died").next().unwrap();
    (death.by, death.cause.clone(), played.events("score").count())
}

#[test]
fn the_last_attacker_gets_the_kill_when_the_level_finishes_its_victim() {
    let lava = "node.lava = { kind = 'hurt', min = [-9, -5, -9], max = [60, -4, 9], damage = 1000 }";
    assert_eq!(first_death(14, "", ""), (Some(0), "fall".into(), 1));
    assert_eq!(first_death(14, lava, ""), (Some(0), "volume".into(), 1));
    assert_eq!(first_death(0, "", "time_s = 2, walk = [1, 0]"), (Some(0), "fall".into(), 1));
}

#[test]
fn a_victim_who_has_stood_safely_for_five_seconds_is_nobodys_kill() {
    assert_eq!(first_death(0, "", "time_s = 6.8, walk = [1, 0]"), (None, "fall".into(), 0));
}

#[test]
fn a_mild_hazard_gives_no_shelter_from_lava() {
    let room = "spawns = [[0, 0, 0]]
        node.gas = { kind = 'hurt', min = [1, 0, -2], max = [2, 2, 2], damage = 1, interval_ms = 10000 }
        node.lava = { kind = 'hurt', min = [5, 0, -2], max = [6, 2, 2], damage = 1000 }";
    let played = play(&[floor()], room, 2.0, &[manual("runner", "time_s = 0.5, walk = [1, 0]")]);
    assert_eq!(Vec::from_iter(played.events("damage").map(|(_, event)| event.damage)), [1, 1000]);
}
