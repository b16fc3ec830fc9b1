//! What a tick takes in from its connections, and what it gives out to them, the shot log and the metrics.

use std::sync::Arc;

use tokio::time::Instant;

use super::peer::Inbound;
use super::{Peer, Runner};
use crate::mode::{Outbox, Room};
use crate::protocol::{CloseCode, FIRST_MODE_TAG, Goodbye, Malformed, Messages, PlayerId, tag};
use crate::record::ShotLine;
use crate::time::TICK_RATE;

/// So that no client's burst can make a tick late.
const MAX_INBOUND_PER_TICK: usize = 32;

impl Runner {
    pub(super) fn measure_links(&mut self) {
        let tick = self.out.now;
        for (&id, member) in &mut self.members {
            let Some((peer, mailbox)) = member.peer.as_mut().zip(self.out.mailbox(id)) else { continue };
            mailbox.link = peer.link(tick, mailbox.events.len());
            if tick.0.is_multiple_of(TICK_RATE.into()) {
                self.shared.metrics.rtt.observe(mailbox.link.rtt.as_secs_f64());
                self.shared.metrics.loss.observe(peer.uplink_loss.share().into());
                member.rewinds.deviation_ms().inspect(|ms| self.shared.metrics.rewind_spread.observe(ms / 1000.0));
            }
        }
    }

    /// Gives the room its clients' messages, and deals with those who have gone.
    pub(super) fn receive(&mut self, now: Instant) {
        let (mut gone, mut bytes) = (Vec::new(), 0);
        for (&id, member) in &mut self.members {
            let Some(peer) = &mut member.peer else {
                gone.extend((now >= member.dropped_at + self.handle.kind.grace).then_some((id, None)));
                continue;
            };
            for _ in 0..MAX_INBOUND_PER_TICK {
                let goodbye = match peer.inbound.try_recv() {
                    Err(_) => break,
                    Ok(Inbound::Closed(goodbye)) => goodbye,
                    Ok(Inbound::Messages(messages, at)) => {
                        bytes += messages.len();
                        if deliver(&messages, (id, at), peer, self.room.as_mut(), &mut self.out).is_ok() {
                            continue;
                        }
                        self.shared.metrics.dropped("malformed");
                        if peer.faults.take(now) {
                            continue;
                        }
                        Goodbye::new(CloseCode::FLOOD, "too many messages did not decode")
                    }
                };
                gone.push((id, Some(goodbye)));
                break;
            }
        }
        self.shared.metrics.received_bytes.inc_by(bytes as u64);
        for (id, goodbye) in gone {
            match goodbye {
                Some(goodbye) if goodbye.code == CloseCode::DROPPED => self.disconnect(id, goodbye),
                goodbye => self.remove(id, goodbye.unwrap_or_else(|| Goodbye::new(CloseCode::DROPPED, ""))),
            }
        }
    }

    pub(super) fn send(&mut self, due: Instant) {
        let (tick, limits) = (self.out.now, &self.shared.config.settings.limits);
        let (mut slow, mut bytes, mut clients) = (Vec::new(), 0, 0);
        self.post.begin_tick(due);
        for (&id, member) in &mut self.members {
            let Some((peer, mailbox)) = member.peer.as_mut().zip(self.out.mailbox(id)) else { continue };
            bytes += peer.send(mailbox, (tick, due), &mut self.post);
            clients += 1;
            slow.extend(peer.sloth(mailbox.events.len(), due, limits).map(|goodbye| (id, goodbye)));
        }
        self.shared.metrics.sent_bytes.inc_by(bytes as u64);
        self.shared.metrics.client_ticks.inc_by(clients);
        slow.into_iter().for_each(|(id, goodbye)| self.remove(id, goodbye));
    }

    /// Passes the tick's verdicts and counts to the shot log, the metrics and `/rooms`.
    pub(super) fn report(&mut self, due: Instant) {
        let (shared, match_id) = (&self.shared, self.match_id().cloned());
        for (verdict, _) in &self.out.verdicts {
            self.members.entry(verdict.shooter).and_modify(|member| member.rewinds.add(verdict));
        }
        for (&id, member) in &mut self.members {
            let Some(mailbox) = self.out.mailbox(id) else { continue };
            mailbox.counts.0.drain(..).for_each(|(name, amount)| member.counts.add(name, amount));
        }
        let account = |id: PlayerId| self.members.get(&id).map(|member| Arc::clone(&member.account));
        for (verdict, hitboxes) in self.out.verdicts.drain(..) {
            shared.metrics.judged(&verdict);
            let Some(shots) = &shared.shots else { continue };
            shots.write(ShotLine {
                time_us: shared.wall.at_us(due),
                room: Arc::clone(&self.handle.name),
                match_id: match_id.clone(),
                account: account(verdict.shooter),
                subject_account: verdict.subject().and_then(|(body, _)| account(body.id)),
                verdict,
                hitboxes,
            });
        }
        for (name, amount) in self.out.counters.0.iter_mut().filter(|(_, amount)| *amount > 0) {
            shared.metrics.mode_event(name, std::mem::take(amount));
        }
    }
}

fn deliver(
    messages: &[u8],
    (from, at): (PlayerId, Instant),
    peer: &mut Peer,
    room: &mut dyn Room,
    out: &mut Outbox,
) -> Result<(), Malformed> {
    peer.heard_at = at;
    Messages::new(messages).try_for_each(|message| match message? {
        message if message.tag == tag::PING => message.decode().map(|ping| peer.pinged(ping, at)),
        message if message.tag >= FIRST_MODE_TAG => room.receive(from, message, out),
        _ => Ok(()),
    })
}
