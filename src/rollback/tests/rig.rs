//! Stands in for the server and the connections. Time moves a tick at a time.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::Rng;
use crate::mode::{Blueprint, Bot, Link, Mode, Orders, Outbox, Phase, Room, SettingError, Setup, Table, Uplink};
use crate::protocol::{EndReason, MODE_DATAGRAM_BYTES, Messages, Player, PlayerId, Welcome};
use crate::rollback::bot::RollbackBot;
use crate::rollback::{Frame, Game, Stats};
use crate::time::{Clock, Tick};

/// One direction of a link. The stream is delayed and never lost; a datagram is `(sent, bytes)`.
#[derive(Default)]
struct Way {
    datagrams: VecDeque<(Tick, Vec<u8>)>,
    stream: VecDeque<(Tick, Vec<u8>)>,
}

type Seen<G> = BTreeMap<Frame, (Vec<Option<<G as Game>::Input>>, u64)>;

pub(super) struct Client<G: Game> {
    pub(super) bot: RollbackBot<G>,
    pub(super) orders: Orders,
    pub(super) one_way: u64,
    pub(super) loss: f32,
    pub(super) datagram_bytes: usize,
    /// While frozen it neither reads nor sends.
    pub(super) frozen: bool,
    pub(super) stream_bytes: usize,
    seen: Arc<Mutex<Seen<G>>>,
    clock: Clock,
    up: Way,
    down: Way,
    echo: Option<(Tick, Tick)>,
}

impl<G: Game> Client<G> {
    pub(super) fn stats(&self) -> Stats {
        self.bot.half.stats()
    }

    /// The inputs and hash of each frame that the game was told of.
    pub(super) fn seen(&self) -> Seen<G> {
        self.seen.lock().unwrap().clone()
    }

    fn frame(&mut self, now: Tick, rng: &mut Rng) {
        self.clock.begin_frame(now.elapsed());
        let due = |&mut (sent, _): &mut (Tick, _)| sent + self.one_way <= now;
        let mut bytes = Vec::new();
        while let Some((_, piece)) = self.down.stream.pop_front_if(due) {
            bytes.extend(piece);
        }
        while let Some((sent, datagram)) = self.down.datagrams.pop_front_if(due) {
            self.clock.heard(sent.0 as u8, sent, (sent + self.one_way).elapsed());
            bytes.extend(datagram);
        }
        if let Some((sent, arrived)) = self.echo.take() {
            self.clock.echoed(sent.0 as i64 * 256, arrived.into(), self.loss);
        }
        Messages::new(&bytes).for_each(|message| self.bot.half().receive(message.unwrap()).unwrap());
        self.bot.act(&self.orders, now.elapsed());
        let mut uplink = Uplink::default();
        self.bot.half().update(&self.clock, &mut uplink);
        self.up.stream.push_back((now, uplink.stream));
        if rng.unit() >= self.loss {
            self.up.datagrams.push_back((now, uplink.datagram));
        }
    }
}

pub(super) struct Rig<G: Game> {
    pub(super) room: Box<dyn Room>,
    pub(super) out: Outbox,
    pub(super) welcome: Welcome,
    pub(super) clients: BTreeMap<u16, Client<G>>,
    /// Why the match ended, and the first two scores.
    pub(super) ended: Option<(EndReason, [i32; 2])>,
    rng: Rng,
}

pub(super) fn configure(mode: &impl Mode, table: Value) -> Result<Blueprint, SettingError> {
    mode.configure(&mut Setup { table: Table::new(table), map: None })
}

impl<G: Game> Rig<G> {
    /// A match that has been started, between players on links of these one-way ticks and losses.
    pub(super) fn new(mode: &impl Mode, mut table: Value, links: &[(u64, f32)]) -> Self {
        table["max_players"] = links.len().into();
        let Blueprint { open, rules_json, .. } = configure(mode, table).unwrap();
        let welcome = Welcome { revision: mode.revision(), rules_json, ..Welcome::default() };
        let (room, out, rng) = (open(7), Outbox::default(), Rng::new(1));
        let mut rig = Rig { room, out, welcome, clients: BTreeMap::new(), ended: None, rng };
        (0..).zip(links).for_each(|(id, &link)| rig.join(id, link));
        rig.room.start(&mut rig.out);
        rig
    }

    pub(super) fn join(&mut self, id: u16, link: (u64, f32)) {
        self.connect(id, link);
        self.room.join(&Player { id: PlayerId(id), ..Player::default() }, &mut self.out);
    }

    /// Gives `id` a new client that remembers nothing.
    pub(super) fn connect(&mut self, id: u16, (one_way, loss): (u64, f32)) {
        let mut bot = RollbackBot::<G>::new(&self.welcome, id.into()).unwrap();
        let seen = Arc::new(Mutex::new(BTreeMap::new()));
        let log = Arc::clone(&seen);
        bot.half.on_confirmed(move |confirmed| {
            log.lock().unwrap().insert(confirmed.frame, (confirmed.inputs.to_vec(), confirmed.game.state_hash()));
        });
        let orders = Orders { movement: "fight".into(), ..Orders::default() };
        let (clock, up, down) = Default::default();
        let (datagram_bytes, frozen, stream_bytes, echo) = (MODE_DATAGRAM_BYTES, false, 0, None);
        let client =
            Client { bot, orders, one_way, loss, datagram_bytes, frozen, stream_bytes, seen, clock, up, down, echo };
        self.clients.insert(id, client);
        self.out.connect(PlayerId(id));
    }

    pub(super) fn leave(&mut self, id: u16) {
        self.clients.remove(&id);
        self.out.disconnect(PlayerId(id));
        self.room.leave(PlayerId(id), &mut self.out);
    }

    pub(super) fn client(&mut self, id: u16) -> &mut Client<G> {
        self.clients.get_mut(&id).unwrap()
    }

    pub(super) fn counted(&self, name: &str) -> u64 {
        self.out.counters.0.iter().find(|(other, _)| *other == name).map_or(0, |&(_, count)| count)
    }

    pub(super) fn run(&mut self, ticks: u64) {
        for _ in 0..ticks {
            self.out.now = self.out.now + 1;
            self.serve();
            for client in self.clients.values_mut().filter(|client| !client.frozen) {
                client.frame(self.out.now, &mut self.rng);
            }
        }
    }

    fn serve(&mut self) {
        let now = self.out.now;
        for (&id, client) in &mut self.clients {
            let (id, due) = (PlayerId(id), |&mut (sent, _): &mut (Tick, _)| sent + client.one_way <= now);
            let link = Link { datagram_bytes: client.datagram_bytes, ..Link::default() };
            self.out.mailbox(id).unwrap().link = link;
            while let Some((sent, bytes)) =
                client.up.datagrams.pop_front_if(due).or_else(|| client.up.stream.pop_front_if(due))
            {
                client.echo = Some((sent, sent + client.one_way));
                Messages::new(&bytes)
                    .for_each(|message| self.room.receive(id, message.unwrap(), &mut self.out).unwrap());
            }
        }
        if let Phase::Over(reason) = self.room.tick(&mut self.out) {
            self.ended = Some((reason, [0, 1].map(|id| self.room.score(PlayerId(id)))));
            self.room.stop(&mut self.out);
        }
        for (&id, client) in &mut self.clients {
            let mailbox = self.out.mailbox(PlayerId(id)).unwrap();
            let (datagram, events) = (std::mem::take(&mut mailbox.datagram), std::mem::take(&mut mailbox.events));
            client.stream_bytes += events.len();
            client.down.stream.push_back((now, events));
            if self.rng.unit() >= client.loss && !client.frozen {
                client.down.datagrams.push_back((now, datagram));
            }
        }
    }

    /// Asserts that every client has nearly caught up, and agrees with the first on each frame that both confirmed.
    pub(super) fn assert_in_step(&self) {
        let logs: Vec<_> = self.clients.values().map(Client::seen).collect();
        let newest = |log: &Seen<G>| log.keys().last().unwrap().0;
        for log in &logs {
            assert!(newest(log).abs_diff(newest(&logs[0])) < 30, "{} and {}", newest(log), newest(&logs[0]));
            assert!(log.iter().all(|(frame, seen)| logs[0].get(frame).is_none_or(|first| first == seen)));
        }
    }
}
