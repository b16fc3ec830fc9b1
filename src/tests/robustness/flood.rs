//! Tests in which fifty hostile clients share a room with honest bots, who must not be disturbed.

use std::rc::Rc;

use quinn::Connection;
use tokio::task::LocalSet;
use tokio::time::timeout;

use super::browser::{Browser, OPEN_TO_PAGE, STREAM_HEADER};
use super::limits::padding;
use super::*;
use crate::Rng;
use crate::net::Dialect;
use crate::protocol::{Goodbye, Hello, Ping, put_message, put_message_with, tag};

const STRETCH_S: u32 = 6;
const STRETCHES: u32 = 3;
const MOST_BYTES: i64 = 32 << 20;

/// One way in which a hostile client misbehaves.
#[derive(Clone, Copy, PartialEq)]
enum Abuse {
    Noise,
    /// Datagrams that are well framed and have the arena's own tag, but hold noise.
    BadInputs,
    Oversized,
    /// Valid pings, over the rate limit.
    Pings,
    Events,
    OversizedEvent,
    Streams,
    Silence,
    NoiseForHello,
    /// No hello, and datagrams of no bytes or one.
    Crumbs,
}

const ABUSES: [Abuse; 10] = {
    use Abuse::*;
    [Noise, BadInputs, Oversized, Pings, Events, OversizedEvent, Streams, Silence, NoiseForHello, Crumbs]
};

fn noise(rng: &mut Rng, most: u32) -> Vec<u8> {
    (0..rng.below(most)).map(|_| rng.next_u64() as u8).collect()
}

impl Abuse {
    /// Connects and misbehaves until the server closes the connection.
    async fn commit(
        self,
        sim_server: &SimServer,
        door: Dialect,
        room: &str,
        ip: &str,
        rng: &mut Rng,
    ) -> Result<(), Goodbye> {
        let mut browser = match (door, self) {
            (Dialect::Native, _) => None,
            (_, Abuse::NoiseForHello) if rng.below(2) == 0 => {
                Some(Browser::ask(sim_server, ip, &noise(rng, 2000)).await?)
            }
            _ => Some(Browser::open(sim_server, ip).await?),
        };
        let (connection, header) = match &browser {
            Some(browser) => (browser.connection.clone(), &STREAM_HEADER[..]),
            None => (dial(sim_server, ip).await?, &[][..]),
        };
        let mut raw = match self {
            Abuse::Silence | Abuse::Crumbs => None,
            Abuse::NoiseForHello => Some(Raw::open(connection.clone(), &[header, &noise(rng, 2000)].concat()).await?),
            _ => {
                let mut hello = header.to_vec();
                Hello { room: room.into(), ..Hello::default() }.put(&mut hello);
                Some(Raw::greet(connection.clone(), &hello).await?)
            }
        };
        tokio::select! {
            biased;
            _ = connection.closed() => {}
            () = self.send_datagrams(&connection, door, rng) => {}
            () = self.stuff_http(browser.as_mut()) => {}
            () = self.use_streams(door, raw.as_mut()) => {}
        }
        Ok(())
    }

    /// Sends this abuse's datagrams at 1,000 a second, which is twice the limit.
    async fn send_datagrams(self, connection: &Connection, door: Dialect, rng: &mut Rng) {
        loop {
            for sequence in 0..10 {
                let mut datagram = Vec::new();
                match self {
                    Abuse::Noise => datagram = noise(rng, 1100),
                    Abuse::BadInputs => put_message_with(&mut datagram, 16, |body| body.extend(noise(rng, 100))),
                    Abuse::Oversized => datagram = padding(1300),
                    Abuse::Pings => put_message(
                        &mut datagram,
                        tag::PING,
                        &Ping { sequence, sent: rng.next_u64(), ..Ping::default() },
                    ),
                    Abuse::Crumbs => datagram = noise(rng, 2),
                    _ => return std::future::pending().await,
                }
                let _ = connection.send_datagram([door.prefix(), &datagram].concat().into());
            }
            pass_ms(10).await;
        }
    }

    /// Fills the streams that HTTP/3 needs, which the server has no use for.
    async fn stuff_http(self, browser: Option<&mut Browser>) {
        if let (Abuse::Streams, Some(browser)) = (self, browser) {
            let mut streams = Vec::new();
            while let Ok(Ok(stream)) = timeout(Duration::from_millis(100), browser.connection.open_uni()).await {
                streams.push(stream);
            }
            assert!(streams.len() <= 3, "{} one-way streams were allowed", streams.len());
            for stream in streams.iter_mut().chain([&mut browser.asking]) {
                // Frames of a kind that is to be skipped, each with no body.
                let _ = timeout(Duration::from_millis(500), stream.write_all(&[0x21, 0].repeat(100_000))).await;
            }
            std::future::pending::<()>().await;
        }
        std::future::pending().await
    }

    async fn use_streams(self, door: Dialect, raw: Option<&mut Raw>) {
        match (self, raw) {
            (Abuse::Events, Some(raw)) => while raw.stream.write_all(&padding(1000)).await.is_ok() {},
            (Abuse::OversizedEvent, Some(raw)) => _ = raw.stream.write_all(&padding(100_000)).await,
            (Abuse::Streams, Some(raw)) => {
                let opened = tokio::select! {
                    opened = raw.connection.open_bi() => opened.is_ok(),
                    opened = raw.connection.open_uni(), if door == Dialect::Native => opened.is_ok(),
                };
                assert!(!opened, "a second stream was allowed");
            }
            _ => {}
        }
        std::future::pending().await
    }
}

/// Runs hostile client `number`, which reconnects for ever.
async fn flood(sim_server: Rc<SimServer>, door: Dialect, room: &str, number: usize) {
    let (abuse, ip, mut rng) = (ABUSES[number % ABUSES.len()], format!("192.0.2.{number}"), Rng::new(number as u64));
    loop {
        pass_ms(rng.below(500).into()).await;
        let _ = abuse.commit(&sim_server, door, room, &ip, &mut rng).await;
    }
}

#[test]
fn fifty_hostile_clients_neither_disturb_their_room_nor_grow_the_heap() {
    withstand(Dialect::Native, "arena", "");
}

#[test]
fn fifty_hostile_browsers_do_neither() {
    withstand(Dialect::Web, "arena", OPEN_TO_PAGE);
}

#[test]
fn fifty_hostile_clients_do_neither_in_capture_the_flag() {
    let spawns = "team_spawns = [[[0, 0, -9], [3, 0, -9], [6, 0, -9]], [[0, 0, -15], [3, 0, -15], [6, 0, -15]]]";
    let room = "mode = 'ctf'\nhealth = 1000000\nmax_players = 128\nvisibility.enabled = true\nchat = true";
    withstand(Dialect::Native, "ctf", &format!("[room.ctf]\n{room}\n{spawns}"));
}

/// Floods `room` through the transport `door`, and checks the heap and the honest bots. `config` is added to the
/// config.
fn withstand(door: Dialect, room: &'static str, config: &str) {
    let (runtime, flooders, mut heap) = (paused_runtime(), LocalSet::new(), Heap::default());
    let _in_runtime = runtime.enter();
    let sim_server = Rc::new(sim_server(config));
    let bots = start_bots(
        &sim_server,
        STRETCHES * STRETCH_S,
        &HONEST.replace("count = 2", "count = 6").replace("arena", room),
    );
    let flooding: Vec<_> =
        (0..50).map(|number| flooders.spawn_local(flood(Rc::clone(&sim_server), door, room, number))).collect();
    let stretch = |_| heap.peak_during(|| flooders.block_on(&runtime, pass_ms(u64::from(STRETCH_S) * 1000)));
    let peaks: Vec<_> = (0..STRETCHES).map(stretch).collect();
    let report = flooders.block_on(&runtime, bots).unwrap();

    let dropped = ["oversized", "rate", "malformed"].map(|reason| drops(&sim_server, reason));
    let closes = [CloseCode::FLOOD, CloseCode::PROTOCOL, CloseCode::TIMEOUT].map(|code| closes(&sim_server, code));
    println!("peak heap {peaks:?} bytes; dropped {dropped:?}; closed {closes:?}\n{report}");
    assert!(dropped.iter().all(|&count| count > 10_000) && closes.iter().all(|&count| count >= 20));
    assert!(flooding.iter().all(|flooder| !flooder.is_finished()) && metric(&sim_server, "rooms") == 1);
    assert!(peaks[2] < MOST_BYTES && peaks[2] < peaks[1] + peaks[1] / 10);

    // A target that the server has just closed voids a shot that was on its way.
    let get = |field| report.get("honest", field).unwrap();
    assert!(report.failures().is_empty() && get("agreed") > 300.0 && get("agreed") + get("voided") == get("fired"));
    assert_eq!(get("disagreed") + get("clamped") + get("corrections") + get("rejoined"), 0.0);
}

#[test]
fn datagrams_sent_before_a_hello_are_not_kept() {
    let (runtime, mut heap) = (paused_runtime(), Heap::default());
    let _in_runtime = runtime.enter();
    let sim_server = sim_server("");
    let connection = runtime.block_on(dial(&sim_server, "192.0.2.1")).unwrap();
    let (_stream, _) = runtime.block_on(connection.open_bi()).unwrap();
    // QUIC's own buffer counts a datagram's bytes, and not those of the packet that it keeps alive.
    let send = async {
        for _ in 0..2000 {
            connection.send_datagram(vec![0].into()).unwrap();
            pass_ms(1).await;
        }
    };
    heap.peak_during(|| runtime.block_on(send));
    assert!(connection.close_reason().is_none() && heap.live_bytes < 32 << 10, "{}", heap.live_bytes);
}
