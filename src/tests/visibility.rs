//! End-to-end tests of visibility, which withholds hidden enemies from a client. They cover a bot with a wallhack, the
//! figures that a simulation reports, and the flag carrier in capture the flag.

use std::sync::Arc;

use serde_json::json;

use super::*;
use crate::arena::{Arena, ArenaClient, Controls};
use crate::ctf::Ctf;
use crate::geometry::Level;
use crate::harness::Harness;
use crate::mode::Map;
use crate::protocol::Role;

#[test]
fn a_simulation_shows_that_visibility_leaves_a_wallhack_far_less_to_aim_at() {
    let [off, on] = [false, true].map(|hides| {
        let map = concat!(env!("CARGO_MANIFEST_DIR"), "/config/foundry.gltf");
        let config = include_str!("../../config/ctf.toml").replace("\"foundry.gltf\"", &format!("'{map}'"));
        let config = config.replace("enabled = true", &format!("enabled = {hides}"));
        let bots =
            "count = 4\nmove = 'wander'\naim = 'center'\ncheat = 'wallhack'\nlink = { rtt_ms = 100, loss = 0.02 }";
        let (report, _) = play(sim(&config), &format!("room = 'ctf'\nduration_s = 20\n[[bot]]\n{bots}"));
        ["fired_at_hidden", "withheld_share", "missing_share", "disagreed"].map(|it| report.get("bot", it).unwrap())
    });
    assert!(off[0] > 300.0 && off[1..] == [0.0; 3], "{off:?}");
    assert!(on[0] < 0.65 * off[0] && on[1] > 0.6 && on[2] < 0.001 && on[3] == 0.0, "{on:?}");
}

#[test]
fn sim_counts_an_enemy_in_sight_that_a_snapshot_had_no_room_for_as_missing() {
    let bots = "[[bot]]\nname = 'crowd'\ncount = 60\nmove = 'zigzag'\n[[bot]]\nlink = { rtt_ms = 50, kbit_per_s = 40 }";
    let (report, _) = play(sim(RANGE), &format!("room = 'crowd'\nduration_s = 6\n{bots}"));
    assert!(
        report.get("bot", "missing_share") > Some(0.02) && report.get("crowd", "missing_share") == Some(0.0),
        "{report}"
    );
}

#[test]
fn a_flags_carrier_is_sent_through_a_wall() {
    let floor = [[-99.0, 0.0, -99.0], [0.0, 0.0, 99.0], [99.0, 0.0, -99.0]];
    let wall = [[-99.0, -9.0, 0.0], [0.0, 99.0, 0.0], [99.0, -9.0, 0.0]];
    let map = Map::new(Arc::new(Level::new(&[floor, wall]).unwrap()));
    let (flags, spawns) = (json!([[9, 0, -20], [3, 0, 8]]), json!([[[0, 0, 8]], [[0, 0, -8]]]));
    let settings = json!({"flags": flags, "team_spawns": spawns, "visibility": {"enabled": true}});
    let mut room = Harness::on_map(&Arena::<Ctf>::default(), &settings, map).unwrap();
    let [red, blue] = [0, 1].map(|team| room.join(Role::Player, Some(team), ArenaClient::new).unwrap());
    room.start();
    for (walk, drawn) in [(0.0, [0, 0]), (1.0, [0, 1])] {
        room.half(red).set_controls(Controls { walk: [walk, 0.0], ..Controls::default() });
        room.run(60);
        assert_eq!([red, blue].map(|id| room.half(id).scene().unwrap().players.len()), drawn);
    }
}
