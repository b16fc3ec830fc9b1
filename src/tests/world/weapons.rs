//! Tests of a weapon's penalties across a switch, and of grenades that rebound from players.

use super::*;

#[test]
fn a_flick_to_another_weapon_takes_away_no_recoil_or_bloom() {
    let room = "spawns = [[0, 0, 0]]
        [[room.arena.weapon]]
        name = 'rifle'
        cooldown_ms = 100
        bloom = { shot_degrees = 0.5, max_degrees = 4 }
        recoil = { pattern = [[0, 1], [0, 1], [0, 1], [0, 1], [0, 1], [0, 1], [0, 1], [0, 1]] }
        [[room.arena.weapon]]
        name = 'pistol'";
    let directions = |other_weapon: &str| {
        let moves = String::from_iter((0..12).map(|shot| {
            let time_s = 1.0 + 0.1 * f64::from(shot);
            format!(
                "time_s = {time_s}, weapon = 'rifle', fire = true\ntime_s = {}, weapon = '{other_weapon}'\n",
                time_s + 0.04
            )
        }));
        let played = play(&[floor()], room, 3.0, &[manual("shooter", &moves)]);
        Vec::from_iter(played.events("verdict").map(|(_, verdict)| verdict.direction))
    };
    let held = directions("rifle");
    // The last shot has 8 degrees of recoil, give or take 4 of bloom.
    assert!(held.len() == 12 && (4.0..12.0).contains(&held[11].y.asin().to_degrees()), "{held:?}");
    assert_eq!(directions("pistol"), held);
}

#[test]
fn a_grenade_can_bounce_off_a_player_and_go_off_by_its_fuse() {
    let throw = |key: &str| {
        let room = format!(
            "spawns = [[0, 0, 0], [0, 0, -4]]
            weapon = [{{ projectile = {{ speed = 12, bounce = 0.5, fuse_ms = 800{key} }}, splash = {{ radius = 0.5 }} }}]"
        );
        let bots = [manual("thrower", "time_s = 1, look_at = [0, 1.1, -4], fire = true"), manual("target", "")];
        let played = play(&[floor()], &room, 3.0, &bots);
        let (_, blast) = played.events("blast").next().unwrap();
        (blast.position.z, played.ticks.iter().flat_map(|tick| tick.hits()).filter(|hit| hit.victim == Some(1)).count())
    };
    let (z, hits) = throw("");
    assert!(z < -3.5 && hits == 1, "{z} {hits}");
    // It reaches the player after 0.3 s, and comes back at 6 m/s for the other 0.5 s.
    let (z, hits) = throw(", bounce_off_players = true");
    assert!((-1.2..-0.4).contains(&z) && hits == 0, "{z} {hits}");
}

#[test]
fn a_projectile_that_does_not_bounce_cannot_bounce_off_players() {
    let config = "[room.arena]\nweapon = [{ projectile = { speed = 30, bounce_off_players = true } }]";
    let error = crate::config::Config::parse(config, &crate::cli::built_in()).err().unwrap().to_string();
    assert!(error.ends_with("projectile.bounce_off_players: has no effect without a `bounce`"), "{error}");
}
