//! A game's frame loop around the public client, for tests that control a player directly rather than through a bot
//! script. The file also tests the client's `SimulatedLink`.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use crate::arena::{ArenaClient, Controls, Event, Me, Reply};
use crate::bots::SimServer;
use crate::client::{Client, Join, Status};
use crate::geometry::{Aim, Level};
use crate::mode::Incompatible;
use crate::net::{ImpairedSocket, Impairment};
use crate::protocol::Welcome;
use crate::rewind::Outcome;
use crate::time::Tick;

/// The round trip of the link that `join` and `join_as` use.
const RTT_MS: f64 = 150.0;

/// A game that calls its client in the documented order, and plays in the room "arena" of a simulated server.
pub(super) struct Game {
    pub(super) client: Client<ArenaClient>,
    /// The controls that the player holds in each frame.
    pub(super) controls: Controls,
}

impl Game {
    /// Joins from the local `port`, offering `level` as a cached level if there is one. Returns in the frame that
    /// brings the welcome.
    pub(super) async fn join(sim_server: &SimServer, port: u16, level: Option<Arc<Level>>) -> Game {
        Game::join_as(sim_server, port, |join| level.into_iter().fold(join, Join::level)).await
    }

    /// Joins as `join` does, after `change` has adjusted the request.
    pub(super) async fn join_as(sim_server: &SimServer, port: u16, change: impl FnOnce(Join) -> Join) -> Game {
        let path = Impairment { rtt_ms: RTT_MS, ..Impairment::default() };
        Game::join_over(sim_server, (port, path), change, ArenaClient::new).await
    }

    /// Joins from the local `port` over a link that is impaired as `path` says. `change` adjusts the request, and
    /// `make_half` builds the arena's client from the welcome. Panics if the client has not joined within 300 frames.
    pub(super) async fn join_over(
        sim_server: &SimServer,
        (port, path): (u16, Impairment),
        change: impl FnOnce(Join) -> Join,
        make_half: impl FnOnce(&Welcome) -> Result<ArenaClient, Incompatible> + Clone + Send + 'static,
    ) -> Game {
        let join = Join::new(SimServer::ADDRESS.to_string(), sim_server.trust.clone(), "arena");
        let (client, link) = Client::without_thread(change(join), make_half);
        let socket = ImpairedSocket::new(sim_server.net.bind((Ipv4Addr::LOCALHOST, port).into()), path, port.into());
        tokio::spawn(link.run(socket, SimServer::ADDRESS, Some(port.into())));
        let mut game = Game { client, controls: Controls::default() };
        for _ in 0..300 {
            if matches!(game.client.status(), Status::Connecting | Status::Loading) {
                game.run(1).await;
            }
        }
        assert_eq!(*game.client.status(), Status::Joined);
        game
    }

    /// Runs one frame: applies the controls, updates the client, and sleeps for `length`.
    pub(super) async fn frame(&mut self, length: Duration) {
        self.client.half().into_iter().for_each(|arena| arena.set_controls(self.controls));
        self.client.update();
        tokio::time::sleep(length).await;
    }

    /// Runs `frames` frames of one tick each.
    pub(super) async fn run(&mut self, frames: u32) {
        for _ in 0..frames {
            self.frame(Tick(1).elapsed()).await;
        }
    }

    pub(super) fn arena(&mut self) -> &mut ArenaClient {
        self.client.half().unwrap()
    }

    /// Returns the local player as the client draws it.
    pub(super) fn me(&mut self) -> Me {
        self.arena().scene().unwrap().me.unwrap()
    }

    /// Fires a shot that passes `metres` beside the axis of the other player on screen, at chest height.
    pub(super) fn fire_beside(&mut self, metres: f32) {
        let (eye, [x, y, z]) = (self.me().eye, self.arena().scene().unwrap().players[0].position);
        let (yaw, pitch) = Aim::towards(eye, [x, y + 0.75, z]).radians();
        let aim = Aim::from_radians(yaw + (metres / (x - eye[0]).hypot(z - eye[2])).asin(), pitch);
        let controls = Controls { aim, ..self.controls };
        self.arena().set_controls(controls);
        self.arena().fire().unwrap();
    }

    /// Takes all the client's events, and returns the server's replies to its shots.
    pub(super) fn replies(&mut self) -> Vec<Reply> {
        let events = std::iter::from_fn(|| self.arena().next_event());
        events.filter_map(|event| if let Event::Verdict(reply) = event { Some(reply) } else { None }).collect()
    }

    /// Takes all the client's events, and returns the outcome of each shot that the server has answered.
    pub(super) fn outcomes(&mut self) -> Vec<Outcome> {
        self.replies().iter().map(|reply| reply.outcome).collect()
    }
}

#[tokio::test(start_paused = true)]
async fn a_simulated_link_adds_its_delay_and_loss_and_can_be_changed_in_play() {
    let sim_server = super::sim("").start(false).unwrap();
    let link = crate::client::SimulatedLink::default();
    let mut game = Game::join_as(&sim_server, 1, |join| join.simulate(&link)).await;
    for (added_ms, loss) in [(0, 0.0), (150, 0.1), (40, 0.0)] {
        link.set(Duration::from_millis(added_ms), Duration::ZERO, loss);
        game.run(120).await;
        let before = game.client.link_stats().unwrap();
        game.run(1200).await;
        let after = game.client.link_stats().unwrap();
        let lost =
            (after.lost_packets - before.lost_packets) as f32 / (after.sent_packets - before.sent_packets) as f32;
        let added = after.round_trip.as_secs_f64() * 1000.0 - RTT_MS;
        assert!((added - added_ms as f64).abs() < 15.0 && (lost - loss).abs() < 0.03, "{added} ms, {lost}");
    }
}
