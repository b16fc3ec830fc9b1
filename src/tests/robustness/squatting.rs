//! Tests of one client that tries to hold every room of a server.

use super::raw::dial_on;
use super::*;

const ROOMS: u64 = 32;

/// Opens a room and leaves it held: by a close that keeps its slot, or by vanishing.
async fn squat(sim_server: &SimServer, ip: &str, room: &str, vanishes: bool) -> Result<(), CloseCode> {
    let link = ImpairedSocket::new(socket(sim_server, ip), Impairment::default(), 1);
    let connection = dial_on(Arc::clone(&link) as _, sim_server.trust.clone()).await.unwrap();
    let raw = Raw::greet(connection, &hello(room)).await.map_err(|goodbye| goodbye.code)?;
    link.set(Impairment { loss: if vanishes { 1.0 } else { 0.0 }, ..Impairment::default() });
    raw.connection.close(CloseCode::DROPPED.0.into(), &[]);
    pass_ms(10).await;
    Ok(())
}

fn is_open(sim_server: &SimServer, name: &str) -> bool {
    sim_server.service.shared.lobby.rooms().iter().any(|room| *room.name == *name && room.is_open())
}

#[tokio::test(start_paused = true)]
async fn a_newcomer_gets_a_room_from_a_squatter_and_nobody_else_loses_one() {
    for (ip, vanishes) in [("127.0.0.2", false), ("127.0.0.2", true), ("192.0.2.1", false), ("192.0.2.1", true)] {
        let sim_server = sim_server(&format!("limits.rooms = {ROOMS}"));
        let mut playing = vec![Raw::join(&sim_server, "toy/busy").await.unwrap()];
        squat(&sim_server, "192.0.2.2", "toy/dropped", false).await.unwrap();
        for number in 0..4 * ROOMS {
            let _ = squat(&sim_server, ip, &format!("toy/{number}"), vanishes).await;
            if number >= ROOMS && number % 16 == 0 {
                playing.push(Raw::join(&sim_server, &format!("toy/new-{number}")).await.unwrap());
            }
        }
        pass_ms(50).await;
        assert_eq!(metric(&sim_server, "rooms"), ROOMS);
        assert!(playing.iter().all(Raw::is_open) && is_open(&sim_server, "toy/dropped"), "{ip}, {vanishes}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_full_server_keeps_a_room_through_its_only_players_outage() {
    let sim_server = sim_server("limits.rooms = 1");
    squat(&sim_server, "192.0.2.1", "toy/a", true).await.unwrap();
    pass_ms(5000).await;
    assert_eq!(Raw::join(&sim_server, "toy/b").await.unwrap_err().code, CloseCode::SERVER_FULL);
}
