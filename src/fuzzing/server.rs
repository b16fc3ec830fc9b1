//! All that a server decodes: hellos, framing, pings and each mode's messages, with the ticks that act on them. The
//! bytes go through the real room and its members.

use std::time::Duration;

use super::{parse, step, ticks_in};
use crate::config::Kind;
use crate::hosting::{About, Applicant, LiveRoom, Match, USUAL_CHAT_PER_MINUTE};
use crate::mode::{Link, Phase};
use crate::protocol::{
    CloseCode, EndReason, Hello, MODE_DATAGRAM_BYTES, Malformed, Messages, PlayerId, Reassembler, Role, put_message,
    tag,
};
use crate::time::Tick;

/// Two players and a spectator.
pub(super) const ROLES: [Role; 3] = [Role::Player, Role::Player, Role::Spectator];
const MESSAGE_BYTES: usize = 8192;
const LINK: Link =
    Link { rtt: Duration::from_millis(30), datagram_bytes: MODE_DATAGRAM_BYTES, backlog_bytes: 0, missed: 0 };

/// Plays `input` into a room, and returns how many messages were accepted.
pub fn server(input: &[u8]) -> usize {
    let (kind, steps) = parse(input);
    let mut room = FuzzedRoom::new(kind);
    for (what, who, bytes) in steps {
        let who = who % ROLES.len();
        match what {
            step::TICK => {
                room.tick(ticks_in(bytes));
                (0..ROLES.len()).for_each(|who| drop(room.collect(who)));
            }
            step::DATAGRAM => room.deliver(who, bytes),
            step::STREAM => room.stream(who, bytes),
            step::DROP => room.toggle(who),
            step::LEAVE => room.leave(who),
            _ => {}
        }
    }
    room.accepted
}

pub(super) struct FuzzedRoom {
    kind: &'static Kind,
    live: LiveRoom,
    ids: [Option<PlayerId>; ROLES.len()],
    streams: [Reassembler; ROLES.len()],
    pub(super) accepted: usize,
}

impl FuzzedRoom {
    pub(super) fn new(kind: &'static Kind) -> FuzzedRoom {
        let about = About::new(&kind.name, &*kind.mode, &kind.blueprint, kind.grace, 0);
        let mut live = LiveRoom::new((kind.blueprint.open)(1), about);
        (live.out.now, live.out.records) = (Tick(1000), Some(Vec::new()));
        live.chat_per_minute = Some(USUAL_CHAT_PER_MINUTE);
        let streams = ROLES.map(|_| Reassembler::new(MESSAGE_BYTES));
        FuzzedRoom { kind, live, ids: Default::default(), streams, accepted: 0 }
    }

    pub(super) fn tick(&mut self, ticks: u64) {
        let (live, attendance) = (&mut self.live, self.ids[..2].iter().flatten().count());
        live.out.now = live.out.now + ticks;
        if !live.is_playing() && live.members.attendance().connected_players >= self.kind.blueprint.min_players {
            live.start("m".into());
        }
        if (live.tick() != Phase::Playing || attendance == 0) && live.is_playing() {
            live.stop(&live.conclude(&Match::new("m".into(), 0), EndReason::LIMIT));
        }
        live.credit_members();
        crate::shots::TickVerdicts::of(&mut live.out).clear();
        live.out.records = Some(Vec::new());
    }

    /// Takes a client's datagram and events, which must be whole messages whatever the room was sent.
    pub(super) fn collect(&mut self, who: usize) -> [Vec<u8>; 2] {
        let (now, LiveRoom { members, out, .. }) = (self.live.out.now, &mut self.live);
        let connected = self.ids[who].and_then(|id| members.get_mut(id)?.echo_mut().zip(out.mailbox(id)));
        let Some((echo, mailbox)) = connected else { return Default::default() };
        assert!(mailbox.datagram.len() <= MODE_DATAGRAM_BYTES);
        let mut datagram = Vec::new();
        put_message(&mut datagram, tag::PONG, &echo.pong(now, now.elapsed()));
        datagram.append(&mut mailbox.datagram);
        let sent = [datagram, std::mem::take(&mut mailbox.events)];
        assert!(sent.iter().flat_map(|bytes| Messages::new(bytes)).all(|message| message.is_ok()));
        sent
    }

    pub(super) fn stream(&mut self, who: usize, piece: &[u8]) {
        self.streams[who].push(piece);
        loop {
            match self.streams[who].next().map(|whole| whole.map(<[u8]>::to_vec)) {
                Ok(Some(whole)) if self.ids[who].is_some() => self.deliver(who, &whole),
                Ok(Some(whole)) if self.admit(who, &whole).is_ok() => self.accepted += 1,
                Ok(None) => return,
                _ => return self.leave(who),
            }
        }
    }

    pub(super) fn deliver(&mut self, who: usize, messages: &[u8]) {
        if let Some(id) = self.ids[who].filter(|&id| self.live.out.link(id).is_some())
            && self.live.receive(id, messages, self.live.out.now.elapsed()).is_ok()
        {
            self.accepted += Messages::new(messages).count();
        }
    }

    /// Drops a client, or brings it back.
    pub(super) fn toggle(&mut self, who: usize) {
        let Some(id) = self.ids[who] else { return };
        if self.live.out.link(id).is_some() {
            self.live.hang_up(id);
            self.live.disconnect(id, self.live.out.now.elapsed());
        } else {
            self.live.rejoin(id, None, LINK.into());
        }
    }

    pub(super) fn leave(&mut self, who: usize) {
        self.streams[who] = Reassembler::new(MESSAGE_BYTES);
        if let Some(id) = self.ids[who].take() {
            self.live.room.score(id);
            self.live.hang_up(id);
            self.live.leave(id, CloseCode::LEFT);
        }
    }

    fn admit(&mut self, who: usize, whole: &[u8]) -> Result<(), Malformed> {
        let message = Messages::new(whole).next().ok_or(Malformed)??;
        let name = Hello::decode(message).map_err(|_| Malformed)?.name;
        assert!(name.len() <= 64 && !name.chars().any(char::is_control));
        let player = self.live.members.place(&Applicant { name, role: ROLES[who], ..Applicant::default() });
        self.ids[who] = Some(player.id);
        self.live.join(&player, player.name.as_str().into(), [1; 16], LINK.into());
        Ok(())
    }
}
