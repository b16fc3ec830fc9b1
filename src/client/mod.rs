//! A connection for a game's frame loop. It drives a mode's [`ClientHalf`], and no call on it blocks.
//!
//! ```no_run
//! use tickback::arena::{ArenaClient, Controls};
//! use tickback::client::{Client, Join, Status, Trust};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let (fingerprint, clicked) = ("", false);
//! let join = Join::new("127.0.0.1:7777", Trust::fingerprint(fingerprint)?, "arena").name("ada");
//! let mut client = Client::connect(join, ArenaClient::new)?;
//! loop {
//!     if let Some(arena) = client.half() {
//!         arena.set_controls(Controls::default());
//!         if clicked {
//!             // Judged against the scene that is still on screen.
//!             let _ = arena.fire();
//!         }
//!     }
//!     if let Status::Closed(goodbye) = client.update() {
//!         break println!("{goodbye}");
//!     }
//!     if let Some(arena) = client.half() {
//!         while let Some(event) = arena.next_event() { /* play a sound */ }
//!         if let Some(scene) = arena.scene() { /* draw it */ }
//!     }
//! }
//! # Ok(())
//! # }
//! ```

mod join;
mod link;
mod network;
mod routes;

use std::io;
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::Instant;

pub use self::join::Join;
pub use self::link::{LinkStats, SimulatedLink};
pub(crate) use self::network::NetworkTask;
use self::network::{Control, FAREWELL, FromNetwork};
pub(crate) use self::routes::reach;
use crate::mode::{ClientHalf, Incompatible};
use crate::net::Outlet;
pub use crate::net::{Trust, TrustError};
use crate::protocol::{Audience, ChatRefusal, Player, Welcome};
use crate::sans_io::{Delivery, Driver, Received};
pub use crate::sans_io::{Download, Status};

/// One player's or spectator's connection. Dropping it leaves the room.
pub struct Client<H> {
    pub(crate) driver: Driver<H>,
    inbound: mpsc::Receiver<FromNetwork>,
    control: mpsc::Sender<Control>,
    thread: Option<JoinHandle<()>>,
    outlet: Option<Outlet>,
    /// Whether the network task knows that this outlet has been written to.
    has_written: bool,
    started: Instant,
    /// How fast a bot's clock runs.
    pub(crate) clock_rate: f64,
    /// Each datagram and when it came. Kept only for a bot, which empties it each frame.
    pub(crate) received: Option<Vec<(Received, Instant)>>,
}

impl<H: ClientHalf> Client<H> {
    /// Starts to connect, on a thread of its own, and returns at once. `make_half` is called when the room welcomes it,
    /// and an arena calls it again for each later map.
    pub fn connect(
        join: Join,
        make_half: impl FnOnce(&Welcome) -> Result<H, Incompatible> + Clone + Send + 'static,
    ) -> io::Result<Client<H>> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (mut client, network) = Client::unstarted(join, make_half);
        let thread = std::thread::Builder::new().name("tickback-client".into());
        client.thread = Some(thread.spawn(move || runtime.block_on(network.run_on_udp()))?);
        Ok(client)
    }

    /// Takes in what has arrived, advances the half to this moment, and sends what it has to say. Call it once a frame.
    pub fn update(&mut self) -> &Status {
        let (now, was_closed) = (self.local(Instant::now()), matches!(self.status(), Status::Closed(_)));
        for _ in 0..self.inbound.max_capacity() {
            let Ok(inbound) = self.inbound.try_recv() else { break };
            self.take(inbound);
        }
        if matches!(self.driver.update(now), Status::Closed(_)) && !was_closed {
            let _ = self.control.try_send(Control::Leave);
        }
        self.outlet.take_if(|_| matches!(self.driver.status(), Status::Closed(_)));
        if let Some(outlet) = &mut self.outlet {
            if let Some(datagram) = self.driver.poll_datagram() {
                let _ = outlet.connection.send_datagram(datagram.into());
            }
            self.driver.poll_stream(|bytes| {
                self.has_written = self.has_written || self.control.try_send(Control::Wrote).is_ok();
                outlet.write(bytes)
            });
        }
        self.driver.status()
    }

    /// Says a line. It comes back to the half as [`Notice::Chat`](crate::protocol::Notice::Chat), or as a refusal.
    pub fn say(&mut self, audience: Audience, text: &str) -> Result<(), ChatRefusal> {
        self.driver.say(audience, text)
    }

    /// Where it stood at the last update.
    pub fn status(&self) -> &Status {
        self.driver.status()
    }

    /// How much of the room's level had come at the last update, for a loading screen. It is `None` before the first
    /// piece, once the client is in, and for a level that it already has.
    pub fn download(&self) -> Option<Download> {
        self.driver.download()
    }

    /// The mode's half, from the welcome on. It stays after the connection has closed, with any events not yet taken.
    pub fn half(&mut self) -> Option<&mut H> {
        self.driver.half()
    }

    /// What the room said when it last let this client in.
    pub fn welcome(&self) -> Option<&Welcome> {
        self.driver.welcome()
    }

    /// The room's players, in order of id.
    pub fn players(&self) -> impl Iterator<Item = &Player> {
        self.driver.players()
    }

    /// The link's figures, while it is connected.
    pub fn link_stats(&self) -> Option<LinkStats> {
        self.outlet.as_ref().map(|outlet| LinkStats::of(&outlet.connection))
    }

    /// Leaves, and waits up to half a second for the server to be told. Use it in place of a drop when the process is
    /// about to exit. It is the one call that blocks.
    pub fn leave(mut self) {
        let thread = self.thread.take();
        drop(self);
        // Not a join, since the thread may be inside a name lookup, which nothing can interrupt.
        let deadline = std::time::Instant::now() + FAREWELL;
        while thread.as_ref().is_some_and(|thread| !thread.is_finished()) && std::time::Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// A client, and the task that its owner must run.
    pub(crate) fn unstarted(
        join: Join,
        make_half: impl FnOnce(&Welcome) -> Result<H, Incompatible> + Clone + Send + 'static,
    ) -> (Client<H>, NetworkTask) {
        let (network, inbound, control) = NetworkTask::new(join);
        let (driver, started) = (Driver::new(make_half), Instant::now());
        let client = Client {
            driver,
            inbound,
            control,
            thread: None,
            outlet: None,
            has_written: false,
            started,
            clock_rate: 1.0,
            received: None,
        };
        (client, network)
    }

    /// Drops the connection with no goodbye, and stays away for `pause`.
    pub(crate) fn sever(&mut self, pause: Duration) {
        let _ = self.control.try_send(Control::Sever(pause));
    }

    /// All that its socket has received on this connection.
    #[cfg(test)]
    pub(crate) fn received_bytes(&self) -> u64 {
        self.link_stats().map_or(0, |link| link.received_bytes)
    }

    /// This client's own clock at `instant`.
    pub(crate) fn local(&self, instant: Instant) -> Duration {
        instant.duration_since(self.started).mul_f64(self.clock_rate)
    }

    fn take(&mut self, inbound: FromNetwork) {
        match inbound {
            FromNetwork::Outlet(outlet) => (self.outlet, self.has_written) = (Some(*outlet), false),
            FromNetwork::Delivery(delivery) => {
                self.outlet.take_if(|_| matches!(delivery, Delivery::Dropped));
                self.driver.handle_delivery(delivery);
            }
            FromNetwork::Datagram(datagram, at) => {
                let received = self.driver.take_datagram(&datagram, self.local(at));
                if let Some((all, received)) = self.received.as_mut().zip(received) {
                    all.push((received, at));
                }
            }
        }
    }
}
