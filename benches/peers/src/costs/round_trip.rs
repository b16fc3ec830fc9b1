//! Checks the server's estimate of a round trip against a link whose delay is known. The link is a UDP relay on
//! loopback. A bot's own simulated link would not do, since its timer rounds each delay up to a millisecond.

use std::net::{SocketAddr, UdpSocket};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::measure::PinnedProcess;
use crate::server::{Load, Programs, RunSetup, Scrape};

/// The round trip that the relay adds.
pub(super) const LINK_MS: u32 = 50;
const START_UP: Duration = Duration::from_millis(500);
const WARM_UP: Duration = Duration::from_secs(2);
const WINDOW: Duration = Duration::from_secs(6);
/// A direction of the relay ends after this long without a packet.
const SILENCE: Duration = Duration::from_secs(1);

/// Returns the mean of the server's estimates for one bot behind the relay, in milliseconds.
pub(super) fn estimate_ms(programs: &Programs) -> Result<f64> {
    let mut setup = RunSetup::new(programs)?;
    let load = Load::new("round trip", 1, 1);
    let _server = PinnedProcess::spawn(&load.server_command(&setup)?, "0")?;
    thread::sleep(START_UP);
    let server = setup.listen;
    let (near_bot, near_server) = (UdpSocket::bind("127.0.0.1:0")?, UdpSocket::bind("127.0.0.1:0")?);
    setup.listen = near_bot.local_addr()?;
    let bot_address = OnceLock::new();
    thread::scope(|scope| {
        let _bot = PinnedProcess::spawn(&load.clients_command(&setup, 60)?, "1")?;
        scope.spawn(|| {
            relay(&near_bot, &near_server, |from| Some(server).filter(|_| *bot_address.get_or_init(|| from) == from))
        });
        scope.spawn(|| relay(&near_server, &near_bot, |_| bot_address.get().copied()));
        thread::sleep(WARM_UP);
        let before = Scrape::fetch(setup.admin)?;
        thread::sleep(WINDOW);
        let metrics = Scrape::fetch(setup.admin)?.since(&before);
        // The relay ends once both sides are silent.
        drop((_bot, _server));
        Ok(metrics.get("tickback_rtt_seconds_sum") * 1000.0 / metrics.get("tickback_rtt_seconds_count"))
    })
}

/// Sends each packet of `input` on through `output`, half of the link's round trip later. `destination` is given the
/// packet's sender, and says where the packet goes.
fn relay(input: &UdpSocket, output: &UdpSocket, destination: impl Fn(SocketAddr) -> Option<SocketAddr>) -> Result<()> {
    let one_way = Duration::from_millis(LINK_MS.into()) / 2;
    let (delay_line, delayed) = mpsc::sync_channel::<(Instant, SocketAddr, Vec<u8>)>(1024);
    input.set_read_timeout(Some(SILENCE))?;
    thread::scope(|scope| {
        scope.spawn(move || {
            for (due, to, packet) in delayed {
                thread::sleep(due.saturating_duration_since(Instant::now()));
                let _ = output.send_to(&packet, to);
            }
        });
        let mut buffer = [0; 2048];
        while let Ok((length, from)) = input.recv_from(&mut buffer) {
            if let Some(to) = destination(from) {
                delay_line.send((Instant::now() + one_way, to, buffer[..length].to_vec()))?;
            }
        }
        drop(delay_line);
        Ok(())
    })
}
