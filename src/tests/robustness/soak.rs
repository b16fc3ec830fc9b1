//! A soak test: clients come and go for a long time, and must leave no memory behind. `scripts/soak` runs it for an
//! hour.

use std::rc::Rc;

use tokio::task::{JoinSet, LocalSet};

use super::raw::socket;
use super::*;
use crate::Rng;
use crate::client::{Client, Join, Status};
use crate::mode::Bot;
use crate::mode::Orders;
use crate::net::{ImpairedSocket, Impairment};
use crate::protocol::Welcome;

/// This pace gives 10,000 joins in an hour.
const BETWEEN_JOINS_MS: u64 = 360;
/// How much tables and queues may still grow after the first tenth of the run.
const MOST_GROWTH_BYTES: i64 = 64 << 10;

const CONFIG: &str = "
limits.idle_s = 3
[room.duel]
grace_s = 2
[room.town]
grace_s = 2
time_limit_s = 20
intermission_s = 1
";

/// A real client, with a bot at its controls.
struct Visitor {
    client: Client<Box<dyn Bot>>,
    link: Arc<ImpairedSocket>,
    orders: Orders,
}

impl Visitor {
    async fn arrive(sim_server: &SimServer, room: &str, number: u32) -> Visitor {
        let join = Join::new("localhost:7777", sim_server.trust.clone(), room).name(format!("visitor-{number}"));
        let join = if number % 7 == 6 { join.spectator() } else { join };
        let bot = move |welcome: &Welcome| modes().get(&welcome.mode).unwrap().bot(welcome, number.into());
        let (client, connection) = Client::without_thread(join, bot);
        let ip = std::net::Ipv4Addr::from_bits(0x0a00_0000 + number).to_string();
        let link =
            ImpairedSocket::new(socket(sim_server, &ip), Impairment { rtt_ms: 40.0, ..Impairment::default() }, 1);
        tokio::spawn(connection.run(Arc::clone(&link) as _, SimServer::ADDRESS, Some(number.into())));
        let movement = if room == "duel" { "fight" } else { "wander" }.into();
        let mut visitor =
            Visitor { client, link, orders: Orders { movement, aim: "center".into(), ..Orders::default() } };
        visitor.get_in().await;
        visitor
    }

    async fn get_in(&mut self) {
        while *self.client.status() != Status::Joined {
            self.play(1).await;
        }
    }

    async fn play(&mut self, frames: u32) {
        for _ in 0..frames {
            pass_ms(33).await;
            let now = self.client.local_time(Instant::now());
            assert!(!matches!(self.client.update(), Status::Closed(_)), "{:?}", self.client.status());
            self.client.half().into_iter().for_each(|bot| bot.act(&self.orders, now));
        }
    }
}

async fn visit(sim_server: Rc<SimServer>, number: u32) {
    let mut rng = Rng::new(number.into());
    let own = format!("town/own-{number}");
    let mut visitor = Visitor::arrive(&sim_server, ["town", "town", "duel", &own][rng.below(4) as usize], number).await;
    visitor.play(5 + rng.below(50)).await;
    match rng.below(8) {
        0 | 1 => visitor.link.set(Impairment { loss: 1.0, ..Impairment::default() }),
        2 => {
            visitor.client.sever(Duration::from_millis(200));
            visitor.play(3).await;
            visitor.get_in().await;
        }
        _ => {}
    }
}

/// Sends the visitors, and then waits for longer than anything of theirs may last.
async fn send(sim_server: &Rc<SimServer>, visitors: std::ops::Range<u32>) {
    let mut visits = JoinSet::new();
    for number in visitors {
        visits.spawn_local(visit(Rc::clone(sim_server), number));
        pass_ms(BETWEEN_JOINS_MS).await;
        std::iter::from_fn(|| visits.try_join_next()).for_each(Result::unwrap);
    }
    visits.join_all().await;
    pass_ms(10_000).await;
}

#[test]
fn visitors_leave_no_room_task_connection_or_memory_behind() {
    soak("");
}

#[test]
fn nor_do_visitors_to_capture_the_flag() {
    // Each tick that is kept for spectators or killcams grows to the most that it has held, which would pass for a
    // leak.
    soak("mode = 'ctf'\nchat = true\nbalance_teams = true\nvisibility = { enabled = true, spectator_delay_ms = 100 }");
}

/// Runs the soak. `town` holds further keys for the room `town`.
fn soak(town: &str) {
    let joins: u32 = std::env::var("TICKBACK_SOAK_JOINS").map_or(400, |joins| joins.parse().unwrap());
    let (runtime, local, mut heap) = (paused_runtime(), LocalSet::new(), Heap::default());
    let _in_runtime = runtime.enter();
    let (sim_server, began) = (Rc::new(sim_server(&format!("{CONFIG}{town}"))), Instant::now());
    let held = || {
        let gauges = ["rooms", "players", "spectators", "connections"].map(|gauge| metric(&sim_server, gauge));
        (gauges, runtime.metrics().num_alive_tasks())
    };
    let when_empty = held();

    // One room stays open throughout, so that what it keeps of its visitors counts.
    let mut resident = runtime.block_on(Visitor::arrive(&sim_server, "town", 0));
    let (resident, with_resident) = (local.spawn_local(async move { resident.play(u32::MAX).await }), held());
    let (mut live, mut peak) = (Vec::with_capacity(10), 0);
    for tenth in 0..10 {
        let visitors = 1 + joins * tenth / 10..1 + joins * (tenth + 1) / 10;
        peak = peak.max(heap.peak_during(|| {
            local.block_on(&runtime, send(&sim_server, visitors));
            // A scrape frees the rooms that have closed, so it must be counted too.
            assert_eq!(held(), with_resident);
        }));
        live.push(heap.live_bytes);
    }
    resident.abort();
    local.block_on(&runtime, pass_ms(2000));

    let [left, dropped] = [CloseCode::LEFT, CloseCode::DROPPED].map(|code| closes(&sim_server, code));
    println!("{joins} joins in {} virtual s: {left} left and {dropped} dropped", began.elapsed().as_secs());
    println!("rooms, players, spectators, connections and tasks: {when_empty:?} before, {:?} after", held());
    println!("live heap after each tenth: {live:?} bytes; peak {peak}");
    assert!(left + dropped > joins.into() && dropped > u64::from(joins) / 4);
    assert_eq!(held(), when_empty);
    assert!(live[9] - live[0] < MOST_GROWTH_BYTES);
}
