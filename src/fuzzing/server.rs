//! All that a server decodes: hellos, framing, pings and each mode's messages, with the ticks that act on them.

use std::time::Duration;

use super::{parse, step, ticks_in};
use crate::config::Kind;
use crate::mode::{Link, Outbox, Phase, Room};
use crate::protocol::{
    FIRST_MODE_TAG, Hello, MAX_PLAYERS, MODE_DATAGRAM_BYTES, Malformed, Message, Messages, Ping, Player, PlayerId,
    Reassembler, Role, tag,
};
use crate::time::{LossMeter, Tick};

/// Two players and a spectator.
pub(super) const IDS: [PlayerId; 3] = [PlayerId(0), PlayerId(1), PlayerId(MAX_PLAYERS as u16)];
const MESSAGE_BYTES: usize = 8192;

/// Plays `input` into a room, and returns how many messages were accepted.
pub fn server(input: &[u8]) -> usize {
    let (kind, steps) = parse(input);
    let mut host = Host::new(kind);
    for (what, who, bytes) in steps {
        let who = who % IDS.len();
        match what {
            step::TICK => {
                host.tick(ticks_in(bytes));
                IDS.into_iter().for_each(|id| drop(host.collect(id)));
            }
            step::DATAGRAM => host.deliver(who, bytes),
            step::STREAM => host.stream(who, bytes),
            step::DROP => host.toggle(who),
            step::LEAVE => host.leave(who),
            _ => {}
        }
    }
    host.accepted
}

/// A room, called in the order that a server calls it.
pub(super) struct Host {
    kind: &'static Kind,
    room: Box<dyn Room>,
    pub(super) out: Outbox,
    pub(super) players: [Option<Player>; IDS.len()],
    streams: [Reassembler; IDS.len()],
    loss: LossMeter,
    playing: bool,
    pub(super) accepted: usize,
}

impl Host {
    pub(super) fn new(kind: &'static Kind) -> Host {
        let (room, mut out) = ((kind.blueprint.open)(1), Outbox::default());
        (out.now, out.records) = (Tick(1000), Some(Vec::new()));
        let streams = IDS.map(|_| Reassembler::new(MESSAGE_BYTES));
        Host {
            kind,
            room,
            out,
            players: Default::default(),
            streams,
            loss: LossMeter::default(),
            playing: false,
            accepted: 0,
        }
    }

    pub(super) fn tick(&mut self, ticks: u64) {
        let present = IDS[..2].iter().filter(|&&id| self.out.link(id).is_some()).count();
        if !self.playing && present >= self.kind.blueprint.min_players {
            self.playing = true;
            self.room.start(&mut self.out);
        }
        let is_over = self.room.tick(&mut self.out) != Phase::Playing;
        if self.playing && (is_over || self.players[..2].iter().all(Option::is_none)) {
            self.playing = false;
            self.room.stop(&mut self.out);
        }
        self.out.verdicts.clear();
        self.out.records.iter_mut().for_each(Vec::clear);
        self.out.now = self.out.now + ticks;
    }

    /// Takes a client's datagram and events, which must be whole messages whatever the room was sent.
    pub(super) fn collect(&mut self, id: PlayerId) -> [Vec<u8>; 2] {
        let Some(mailbox) = self.out.mailbox(id) else { return Default::default() };
        let sent = [&mut mailbox.datagram, &mut mailbox.events].map(std::mem::take);
        assert!(sent[0].len() <= MODE_DATAGRAM_BYTES);
        assert!(sent.iter().flat_map(|bytes| Messages::new(bytes)).all(|message| message.is_ok()));
        sent
    }

    pub(super) fn stream(&mut self, who: usize, piece: &[u8]) {
        self.streams[who].push(piece);
        loop {
            match self.streams[who].next().map(|whole| whole.map(<[u8]>::to_vec)) {
                Ok(Some(whole)) if self.players[who].is_some() => self.deliver(who, &whole),
                Ok(Some(whole)) if self.admit(who, &whole).is_ok() => self.accepted += 1,
                Ok(None) => return,
                _ => return self.leave(who),
            }
        }
    }

    pub(super) fn deliver(&mut self, who: usize, messages: &[u8]) {
        if self.out.link(IDS[who]).is_some() {
            let _ = Messages::new(messages).try_for_each(|message| self.take(who, message?));
        }
    }

    fn take(&mut self, who: usize, message: Message<'_>) -> Result<(), Malformed> {
        match message.tag {
            tag::PING => self.loss.observe(message.decode::<Ping>()?.sequence),
            FIRST_MODE_TAG.. => self.room.receive(IDS[who], message, &mut self.out)?,
            _ => return Ok(()),
        }
        self.accepted += 1;
        Ok(())
    }

    fn admit(&mut self, who: usize, whole: &[u8]) -> Result<(), Malformed> {
        let message = Messages::new(whole).next().ok_or(Malformed)??;
        Hello::versions(message)?;
        let name = Hello::decode(message)?.name;
        assert!(name.len() <= 64 && !name.chars().any(char::is_control));
        let role = if who < 2 { Role::Player } else { Role::Spectator };
        let team = Some(who as u8).filter(|&team| team < self.kind.blueprint.teams);
        self.connect(who);
        self.room.join(self.players[who].insert(Player { id: IDS[who], name, team, role }), &mut self.out);
        Ok(())
    }

    fn connect(&mut self, who: usize) {
        let link = Link { rtt: Duration::from_millis(30), datagram_bytes: MODE_DATAGRAM_BYTES, ..Link::default() };
        self.out.connect(IDS[who]).link = link;
    }

    fn toggle(&mut self, who: usize) {
        if self.out.disconnect(IDS[who]).is_some() {
            self.room.disconnect(IDS[who], &mut self.out);
        } else if self.players[who].is_some() {
            self.connect(who);
            self.room.reconnect(IDS[who], &mut self.out);
        }
    }

    fn leave(&mut self, who: usize) {
        self.streams[who] = Reassembler::new(MESSAGE_BYTES);
        self.out.disconnect(IDS[who]);
        if self.players[who].take().is_some() {
            self.room.score(IDS[who]);
            self.room.leave(IDS[who], &mut self.out);
        }
    }
}
