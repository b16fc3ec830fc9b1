//! The test rig for a rollback room. It wraps the in-memory harness, and its clients are bots that log every frame that
//! they confirm, so that a test can compare the clients with each other.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::harness::Harness;
use crate::mode::{Bot, ClientHalf, Incompatible, Mode, Orders, Uplink};
use crate::protocol::{EndReason, MAX_PLAYERS, Malformed, Message, PlayerId, Role, Welcome};
use crate::rollback::bot::RollbackBot;
use crate::rollback::{Frame, Game, Stats};
use crate::time::Clock;

/// The inputs and the state hash of each frame that a client has confirmed.
type ConfirmedFrames<G> = BTreeMap<Frame, (Vec<Option<<G as Game>::Input>>, u64)>;

/// A bot, with a log of its confirmed frames.
pub(super) struct Client<G: Game> {
    pub(super) bot: RollbackBot<G>,
    pub(super) orders: Orders,
    pub(super) welcome: Welcome,
    confirmed: Arc<Mutex<ConfirmedFrames<G>>>,
}

impl<G: Game> Client<G> {
    fn new(welcome: &Welcome) -> Result<Client<G>, Incompatible> {
        let mut bot = RollbackBot::<G>::new(welcome, welcome.player.id.0.into())?;
        let confirmed = Arc::<Mutex<ConfirmedFrames<G>>>::default();
        let log = Arc::clone(&confirmed);
        bot.half.on_confirmed(move |frame| {
            log.lock().unwrap().insert(frame.frame, (frame.inputs.to_vec(), frame.game.state_hash()));
        });
        let orders = Orders { movement: "fight".into(), ..Orders::default() };
        Ok(Client { bot, orders, welcome: welcome.clone(), confirmed })
    }

    pub(super) fn stats(&self) -> Stats {
        self.bot.half.stats()
    }

    /// Returns the inputs and the hash of each confirmed frame that the game was told about.
    pub(super) fn confirmed_frames(&self) -> ConfirmedFrames<G> {
        self.confirmed.lock().unwrap().clone()
    }
}

impl<G: Game> ClientHalf for Client<G> {
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        self.bot.half.receive(message)
    }

    fn update(&mut self, clock: &Clock, uplink: &mut Uplink) {
        self.bot.half.update(clock, uplink);
    }

    /// Replaces the client with a new client that remembers nothing, as if its process had restarted.
    fn rejoined(&mut self) {
        *self = Client::new(&self.welcome).unwrap();
    }
}

/// A room of the game `G`, with its clients.
pub(super) struct Rig<G: Game> {
    harness: Harness<Client<G>>,
    /// The clients that `assert_in_step` checks.
    pub(super) ids: BTreeSet<u16>,
}

impl<G: Game> Deref for Rig<G> {
    type Target = Harness<Client<G>>;

    fn deref(&self) -> &Self::Target {
        &self.harness
    }
}

impl<G: Game> DerefMut for Rig<G> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.harness
    }
}

impl<G: Game> Rig<G> {
    /// Starts a match of `mode` with the config `table`. Each entry of `links` adds a player, and gives that player's
    /// one-way latency in ticks and packet loss.
    pub(super) fn new(mode: &impl Mode, mut table: Value, links: &[(u64, f32)]) -> Self {
        table["max_players"] = links.len().into();
        let mut rig = Rig { harness: Harness::new(mode, &table).unwrap(), ids: BTreeSet::new() };
        (0..).zip(links).for_each(|(id, &link)| rig.join(id, link));
        rig.start();
        rig
    }

    /// Adds a client, which must be given `id`. An id of `MAX_PLAYERS` or more joins as a spectator.
    pub(super) fn join(&mut self, id: u16, (one_way_ticks, loss): (u64, f32)) {
        let role = if usize::from(id) < MAX_PLAYERS { Role::Player } else { Role::Spectator };
        assert_eq!(self.harness.join(role, None, Client::new), Ok(PlayerId(id)));
        let link = self.link(id);
        (link.one_way_ticks, link.loss) = (one_way_ticks, loss);
        self.ids.insert(id);
    }

    pub(super) fn leave(&mut self, id: u16) {
        self.ids.remove(&id);
        self.harness.leave(PlayerId(id));
    }

    pub(super) fn client(&mut self, id: u16) -> &mut Client<G> {
        self.half(PlayerId(id))
    }

    pub(super) fn link(&mut self, id: u16) -> &mut crate::harness::Conditions {
        self.conditions(PlayerId(id))
    }

    /// Returns how many bytes the room has sent to client `id` on the reliable stream.
    pub(super) fn stream_bytes(&mut self, id: u16) -> usize {
        self.event_bytes(PlayerId(id))
    }

    /// Returns the value of the room's counter `name`.
    pub(super) fn counted(&self, name: &str) -> u64 {
        let known = ["desyncs", "late_inputs", "replaced_inputs", "refused_inputs", "oversized_events"];
        assert!(known.contains(&name), "a room does not count {name}");
        self.harness.counted(name).unwrap_or(0)
    }

    /// Returns the match's end reason and its first two scores, or `None` if the match has not ended.
    pub(super) fn ended(&self) -> Option<(EndReason, [i32; 2])> {
        self.ending()
            .map(|ending| (ending.reason, [0, 1].map(|id| ending.scores.get(id).map_or(0, |&(_, score)| score))))
    }

    /// Runs the room and its clients for `ticks` ticks, with each bot following its orders.
    pub(super) fn run(&mut self, ticks: u64) {
        self.run_with(ticks, |_, client, now| client.bot.act(&client.orders, now.elapsed()));
    }

    /// Asserts that every client has nearly caught up, and agrees with the first client about each frame that both
    /// confirmed.
    pub(super) fn assert_in_step(&mut self) {
        let logs: Vec<_> = self.ids.clone().into_iter().map(|id| self.client(id).confirmed_frames()).collect();
        let newest = |log: &ConfirmedFrames<G>| log.keys().last().unwrap().0;
        for log in &logs {
            assert!(newest(log).abs_diff(newest(&logs[0])) < 30, "{} and {}", newest(log), newest(&logs[0]));
            assert!(log.iter().all(|(frame, confirmed)| logs[0].get(frame).is_none_or(|first| first == confirmed)));
        }
    }
}
