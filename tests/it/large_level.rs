//! Tests that the program shows signs of life while it surveys a level that takes seconds to survey.

use std::net::TcpListener;
use std::path::Path;
use std::process::Stdio;

use serde_json::json;

use crate::operations::wait_until;
use crate::process::{Serve, finish, tickback};

/// Writes `server.toml`, for a room with bots of its own on a floor that is 160 m square. One spawn is on an island, so
/// that `check` has to survey the whole floor before it knows that the spawn is cut off.
fn write_large_room(folder: &Path) {
    let square = |x: f32, half: f32| {
        [[-1, -1], [-1, 1], [1, 1], [-1, -1], [1, 1], [1, -1]].map(|[u, v]| [x + half * u as f32, 0.0, half * v as f32])
    };
    let corners = [square(0.0, 80.0), square(120.0, 2.0)].concat();
    let bytes = Vec::from_iter(corners.as_flattened().iter().flat_map(|number| number.to_le_bytes()));
    let level = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": corners.len(), "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [{"byteLength": bytes.len(), "uri": "floor.bin"}],
    });
    let config = "[room.arena]\nmap = 'floor.gltf'\nfill_with_bots = 2\nspawns = [[0, 0, 0], [9, 0, 0], [120, 0, 0]]";
    std::fs::write(folder.join("floor.bin"), bytes).unwrap();
    std::fs::write(folder.join("floor.gltf"), level.to_string()).unwrap();
    std::fs::write(folder.join("server.toml"), config).unwrap();
}

#[test]
fn a_server_that_is_still_surveying_its_level_is_healthy_and_not_ready() {
    let folder = tempfile::tempdir().unwrap();
    write_large_room(folder.path());
    // The server prints its addresses only once it has started, so the test chooses the admin port.
    let admin = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let mut command =
        tickback(folder.path(), &format!("serve --config server.toml --listen 127.0.0.1:0 --admin {admin}"));
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let server = Serve { child, admin, listen: String::new(), fingerprint: String::new() };
    let health =
        |flags: &str| finish(tickback(folder.path(), &format!("health {flags}")).env("TICKBACK_ADMIN", &server.admin));

    wait_until("the first healthy answer", || health("").0 == 0);
    let (code, _, error) = health("--ready");
    assert!(code == 1 && error.contains("starting"), "{error}");
    wait_until("the server to be ready", || health("--ready").0 == 0);
}

#[test]
fn check_shows_the_progress_of_a_long_survey() {
    let folder = tempfile::tempdir().unwrap();
    write_large_room(folder.path());
    let (_, _, log) = finish(&mut tickback(folder.path(), "check server.toml"));
    assert!(log.contains("surveying a large level: ") && log.contains("% done"), "{log}");
}
