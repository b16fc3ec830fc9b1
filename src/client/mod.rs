//! The [`Client`] with which a game connects to a server over QUIC. The game calls it once a frame, and it drives the
//! mode's [`ClientHalf`]. That *half* is the client side of a game mode, which predicts, interpolates and makes inputs.
//! The network runs on a thread of its own, so no call but [`Client::leave`] blocks.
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
use self::network::{Control, FromNetwork, LEAVE_TIMEOUT};
pub(crate) use self::routes::find_reachable_address;
use crate::mode::{ClientHalf, Incompatible};
use crate::net::ConnectionSender;
pub use crate::net::{Trust, TrustError};
use crate::protocol::{Audience, ChatRefusal, Player, Welcome};
use crate::sans_io::{DatagramStats, Delivery, Driver};
pub use crate::sans_io::{Download, Status};

/// One player's or spectator's connection. Dropping the client leaves the room.
pub struct Client<H> {
    /// The part of the client that does no I/O: it decodes messages, tracks the room and runs the half.
    pub(crate) driver: Driver<H>,
    /// The channel from the network task.
    inbound: mpsc::Receiver<FromNetwork>,
    /// The channel to the network task.
    control: mpsc::Sender<Control>,
    /// The thread of the network task, unless the client's owner runs that task itself.
    thread: Option<JoinHandle<()>>,
    /// The sending side of the connection, while the client is in its room.
    connection_sender: Option<ConnectionSender>,
    /// Whether the network task knows that `connection_sender` has been written to. If so, the task waits for the last
    /// events to arrive before it closes the connection.
    has_written: bool,
    /// The start of this client's own clock.
    started: Instant,
    /// The speed of this client's clock, which is 1 except for a bot that tests clock drift.
    pub(crate) clock_rate: f64,
    /// The measurements and arrival time of each datagram. Only a bot keeps this list, and empties it in each frame.
    pub(crate) received: Option<Vec<(DatagramStats, Instant)>>,
}

impl<H: ClientHalf> Client<H> {
    /// Starts to connect, on a thread of its own, and returns at once. `make_half` makes the mode's half when the room
    /// welcomes the client, and is called again for each later map of a shooter. Fails only if the thread or its
    /// runtime cannot start. A failure to connect shows in the status.
    pub fn connect(
        join: Join,
        make_half: impl FnOnce(&Welcome) -> Result<H, Incompatible> + Clone + Send + 'static,
    ) -> io::Result<Client<H>> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (mut client, network) = Client::without_thread(join, make_half);
        let thread = std::thread::Builder::new().name("tickback-client".into());
        client.thread = Some(thread.spawn(move || runtime.block_on(network.run_on_udp()))?);
        Ok(client)
    }

    /// Takes the messages that have arrived, advances the half to this moment, and sends the half's messages. Returns
    /// the state of the connection. Call this method once a frame.
    pub fn update(&mut self) -> &Status {
        let now = self.local_time(Instant::now());
        let was_closed = matches!(self.status(), Status::Closed(_));
        for _ in 0..self.inbound.max_capacity() {
            let Ok(inbound) = self.inbound.try_recv() else { break };
            self.handle_inbound(inbound);
        }
        if matches!(self.driver.update(now), Status::Closed(_)) && !was_closed {
            let _ = self.control.try_send(Control::Leave);
        }
        self.connection_sender.take_if(|_| matches!(self.driver.status(), Status::Closed(_)));
        if let Some(connection_sender) = &mut self.connection_sender {
            if let Some(datagram) = self.driver.poll_datagram() {
                let _ = connection_sender.connection.send_datagram(datagram.into());
            }
            self.driver.poll_stream(|bytes| {
                self.has_written = self.has_written || self.control.try_send(Control::WroteEvent).is_ok();
                connection_sender.write(bytes)
            });
        }
        self.driver.status()
    }

    /// Says a line of chat. The line comes back to the half as [`Notice::Chat`](crate::protocol::Notice::Chat), or as a
    /// refusal. Fails at once if the client is not in its room, or if the line is too long.
    pub fn say(&mut self, audience: Audience, text: &str) -> Result<(), ChatRefusal> {
        self.driver.say(audience, text)
    }

    /// Returns the state of the connection at the last update.
    pub fn status(&self) -> &Status {
        self.driver.status()
    }

    /// Returns the progress of the level's download at the last update, for a loading screen. It is `None` before the
    /// first piece, once the client is in, and for a level that the client already has.
    pub fn download(&self) -> Option<Download> {
        self.driver.download()
    }

    /// Returns the mode's half, which exists from the first welcome on. The half stays after the connection has closed,
    /// with any events that the game has not taken.
    pub fn half(&mut self) -> Option<&mut H> {
        self.driver.half()
    }

    /// Returns the room's latest welcome, which is the message that admits the client and describes the room.
    pub fn welcome(&self) -> Option<&Welcome> {
        self.driver.welcome()
    }

    /// Returns the room's players, in order of id.
    pub fn players(&self) -> impl Iterator<Item = &Player> {
        self.driver.players()
    }

    /// Returns the round trip and the other measurements of the link, while the client is connected.
    pub fn link_stats(&self) -> Option<LinkStats> {
        self.connection_sender.as_ref().map(|connection_sender| LinkStats::of(&connection_sender.connection))
    }

    /// Leaves, and waits up to a second for the server to be told. Call this method instead of dropping the client when
    /// the process is about to exit. It is the only call that blocks.
    pub fn leave(mut self) {
        let thread = self.thread.take();
        drop(self);
        let Some(thread) = thread else { return };
        // The thread is polled first, since it may be inside a name lookup, which nothing can interrupt. In any other
        // case it must end before this call returns, because an engine may then unload the library that the thread is
        // running.
        let deadline = std::time::Instant::now() + LEAVE_TIMEOUT;
        while !thread.is_finished() && std::time::Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
        if thread.is_finished() {
            let _ = thread.join();
        }
    }

    /// Returns a client with no thread, and the network task that the caller must run for it.
    pub(crate) fn without_thread(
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
            connection_sender: None,
            has_written: false,
            started,
            clock_rate: 1.0,
            received: None,
        };
        (client, network)
    }

    /// Drops the connection without giving up the player's slot, and reconnects after `pause`. Bots use this to test
    /// rejoining.
    pub(crate) fn sever(&mut self, pause: Duration) {
        let _ = self.control.try_send(Control::Sever(pause));
    }

    /// Returns how many bytes the client's socket has received on this connection.
    #[cfg(test)]
    pub(crate) fn received_bytes(&self) -> u64 {
        self.link_stats().map_or(0, |link| link.received_bytes)
    }

    /// Returns the time on this client's own clock at `instant`.
    pub(crate) fn local_time(&self, instant: Instant) -> Duration {
        instant.duration_since(self.started).mul_f64(self.clock_rate)
    }

    /// Acts on one message from the network task.
    fn handle_inbound(&mut self, inbound: FromNetwork) {
        match inbound {
            FromNetwork::ConnectionSender(connection_sender) => {
                self.connection_sender = Some(*connection_sender);
                self.has_written = false;
            }
            FromNetwork::Delivery(delivery) => {
                self.connection_sender.take_if(|_| matches!(delivery, Delivery::Dropped));
                self.driver.handle_delivery(delivery);
            }
            FromNetwork::Datagram(datagram, at) => {
                let received = self.driver.take_datagram(&datagram, self.local_time(at));
                if let Some((all, received)) = self.received.as_mut().zip(received) {
                    all.push((received, at));
                }
            }
        }
    }
}
