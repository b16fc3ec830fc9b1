//! Tests of bots that play the game, around lifts and beside their allies.

use super::*;

/// Plays six bots that never fire for 150 s, in a closed room whose two floors are joined by a lift with this
/// `trigger`. Returns the bots' figure `field` for each of three seeds.
fn roam_around_a_lift(trigger: &str, field: &str) -> [f64; 3] {
    let walls = [-10.5, 10.0].into_iter().flat_map(|side| {
        [
            Solid::cuboid([side, 0.0, -10.0], [side + 0.5, 12.0, 10.0]),
            Solid::cuboid([-10.0, 0.0, side], [10.0, 12.0, side + 0.5]),
        ]
    });
    let upper_floor = Solid::cuboid([2.0, 4.7, -10.0], [10.0, 5.0, 10.0]);
    let level = Vec::from_iter(walls.chain([Solid::cuboid([-10.0, -1.0, -10.0], [10.0, 0.0, 10.0]), upper_floor]));
    let room = format!(
        "spawns = [[-6, 0, -6], [6, 0, 6], [-6, 0, 6], [6, 5, 0]]
        node.lift = {{ kind = 'lift', min = [-2, 0, -2], max = [2, 0.2, 2], travel = [0, 4.8, 0], trigger = '{trigger}' }}"
    );
    let script =
        "duration_s = 150\n[[bot]]\ncount = 6\nmove = 'play'\naim = 'none'\nlink = { rtt_ms = 80, loss = 0.01 }";
    let folder = tempfile::tempdir().unwrap();
    [1, 2, 3].map(|seed| {
        let config = Scenario::new(&level, &room, script).load_config(folder.path());
        crate::bots::Sim::new(config).seed(seed).run(&crate::tests::script(script)).unwrap().get("bot", field).unwrap()
    })
}

#[test]
fn bots_do_not_hold_each_other_up_on_a_lift_that_starts_when_it_is_stood_on() {
    let longest_stuck_s = roam_around_a_lift("player", "longest_stuck_s");
    assert!(longest_stuck_s.iter().all(|&seconds| seconds < 20.0), "{longest_stuck_s:?}");
}

#[test]
fn bots_keep_clear_of_a_lift_that_comes_down() {
    assert_eq!(roam_around_a_lift("timer", "deaths"), [0.0; 3]);
}

#[test]
fn bots_hold_their_fire_while_an_ally_is_in_the_way() {
    let weapons = ["{}", "{ pellets = 6, spread_degrees = 5, damage = 8, cooldown_ms = 500 }"];
    for weapon in weapons {
        let room = format!(
            "teams = 2\nfriendly_fire = true\nspawns = [[-9, 0, 0], [9, 0, 0], [0, 0, 9], [0, 0, -9]]\nweapon = [{weapon}]"
        );
        let level = [Solid::cuboid([-12.0, -1.0, -12.0], [12.0, 0.0, 12.0])];
        let played = play(&level, &room, 30.0, &["[[bot]]\ncount = 8\nmove = 'play'\nlink = { rtt_ms = 60 }".into()]);
        let hits = played.ticks.iter().flat_map(|tick| tick.hits().map(move |hit| (tick, hit)));
        let is_on_ally = Vec::from_iter(hits.map(|(tick, hit)| {
            let [shooter, victim] = [hit.player, hit.victim].map(|id| tick.player(id.unwrap()).unwrap().team);
            shooter == victim
        }));
        assert!(is_on_ally.len() > 150, "{}", is_on_ally.len());
        assert_eq!(is_on_ally.iter().filter(|&&is_on_ally| is_on_ally).count(), 0, "{weapon}");
    }
}

#[test]
fn classes_that_move_alike_and_a_map_that_is_listed_often_share_one_survey() {
    let surveys = |keys: &str| {
        let room = format!("fill_with_bots = 2\nspawns = [[0, 0, 0], [3, 0, 0]]\nscore_limit = 5\n{keys}");
        let folder = tempfile::tempdir().unwrap();
        let level = [Solid::cuboid([-5.0, -1.0, -5.0], [5.0, 0.0, 5.0])];
        let config = scenario(&level, &room, 1.0, &[]).load_config(folder.path());
        config.kinds[0].prepare_bots();
        let mut levels = Vec::from_iter(config.kinds[0].blueprints().flat_map(|blueprint| &blueprint.level));
        levels.dedup_by(|a, b| std::sync::Arc::ptr_eq(a, b));
        levels.iter().map(|level| level.derived_count()).sum::<usize>()
    };
    let classes = |key: &str, values: [u32; 4]| {
        let tables = values.map(|value| format!("class.class{value}.{key} = {value}"));
        tables.join("\n")
    };
    let pool = "node.pool = { kind = 'hurt', min = [-5, 0, -5], max = [-3, 1, -3], damage = 60 }";
    assert_eq!(surveys(&format!("{}\n{pool}", classes("health", [50, 100, 150, 200]))), 1);
    assert_eq!(surveys("rotation = [{}, 'level.gltf', 'level.gltf', 'level.gltf']"), 1);
    assert_eq!(surveys(&classes("movement.speed", [3, 4, 5, 6])), 4);
}
