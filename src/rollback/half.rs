//! The client of a rollback room: it keeps a [`Session`] just far enough ahead for its inputs to meet their deadlines.

use super::fight::Fight;
use super::rules::{self, Rules};
use super::wire::{Begin, Down};
use super::{Confirmed, Frame, Game, Session, Stats};
use crate::mode::{ClientHalf, Incompatible, Uplink};
use crate::protocol::{Malformed, Message, PlayerId, Welcome};
use crate::time::{Clock, Pace, Tick};

/// The accepted chance that every copy of an input is lost before its deadline.
const RISK: f32 = 0.001;

type OnConfirmed<G> = Box<dyn FnMut(Confirmed<'_, G>) + Send>;

/// Plays or watches `G` in a [`Refereed`](super::Refereed) or a [`Relay`](super::Relay) room.
pub struct RollbackHalf<G: Game> {
    rules: Rules<G::Settings>,
    fight: Option<Fight<G>>,
    /// False from a rejoin until the next `Begin`.
    current: bool,
    input: G::Input,
    pace: Pace,
    /// The paced tick of the last update that ran.
    tick: Option<Tick>,
    /// Its `replaced_inputs` and `hits_landed` leave out the current match, whose totals a `Begin` can set.
    stats: Stats,
    on_confirmed: OnConfirmed<G>,
    scratch: Vec<u8>,
}

impl<G: Game> RollbackHalf<G> {
    /// A client for the room that sent `welcome`. It is refused if the referee runs another revision of `G`.
    pub fn new(welcome: &Welcome) -> Result<Self, Incompatible> {
        // Before the game's own settings are read, since another revision may have other settings.
        let relay = welcome.rules::<Rules<serde::de::IgnoredAny>>()?.relay;
        if !relay && welcome.revision != G::REVISION {
            return Err(Incompatible::new(format!(
                "the server runs revision {} of \"{}\" and this client revision {}; update the older one",
                welcome.revision,
                welcome.mode,
                G::REVISION
            )));
        }
        let rules = welcome.rules()?;
        rules::check::<G>(&rules)
            .map_err(|error| Incompatible::new(format!("this game cannot be played by the room's rules: {error}")))?;
        Ok(RollbackHalf {
            rules,
            fight: None,
            current: false,
            input: G::Input::default(),
            pace: Pace::default(),
            tick: None,
            stats: Stats::default(),
            on_confirmed: Box::new(|_| {}),
            scratch: Vec::new(),
        })
    }

    /// Sets what the player is holding. It is read once a tick, so hold a press until the session's frame has changed.
    pub fn set_input(&mut self, input: G::Input) {
        self.input = input;
    }

    /// Has `hook` called once for each frame of a match, in order, when it becomes final. Frames that a fresh state
    /// passes over are left out.
    pub fn on_confirmed(&mut self, hook: impl FnMut(Confirmed<'_, G>) + Send + 'static) {
        self.on_confirmed = Box::new(hook);
    }

    /// The state to draw: predicted during a match, and confirmed after it. `None` before the first match.
    pub fn game(&self) -> Option<&G> {
        let Fight { session, last, .. } = self.fight.as_ref()?;
        Some(if last.is_some() { session.confirmed_game() } else { session.game() })
    }

    /// The session of this match or the last.
    pub fn session(&self) -> Option<&Session<G>> {
        Some(&self.fight.as_ref()?.session)
    }

    /// The player that this client controls. `None` for a spectator, and for one who came after the match began
    /// and cannot drop in.
    pub fn seat(&self) -> Option<PlayerId> {
        self.fight.as_ref()?.seat
    }

    /// What it has counted so far.
    pub fn stats(&self) -> Stats {
        let mut stats = self.stats;
        if let Some(fight) = &self.fight {
            stats.replaced_inputs += u64::from(fight.replaced);
            stats.hits_landed += u64::from(fight.hits_landed());
        }
        stats
    }

    /// Puts this client out of step, by a frame that nobody else simulates.
    pub(super) fn sneak_in_a_frame(&mut self, input: G::Input) {
        if let Some(fight) = &mut self.fight {
            fight.session.tamper(|game| game.step(&vec![Some(input); self.rules.players]));
        }
    }

    fn begin(&mut self, begin: &Begin<'_>, seated_from: Frame) -> Result<(), Malformed> {
        let mut next = Fight::new(begin, seated_from, &self.rules)?;
        if let Some(fight) = &mut self.fight {
            // Frames that came in the same update as this message would otherwise never be announced.
            fight.advance_to(fight.session.known_frame(), self.input, &mut self.stats, &mut self.on_confirmed);
            if (fight.origin, fight.seed) == (next.origin, next.seed) {
                next.announced = next.announced.max(fight.announced);
            } else {
                self.stats = self.stats();
            }
        }
        (self.fight, self.current, self.tick) = (Some(next), true, None);
        Ok(())
    }
}

impl<G: Game> ClientHalf for RollbackHalf<G> {
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        match (Down::decode(message)?, self.fight.as_mut().filter(|_| self.current)) {
            (Some(Down::Begin(begin, seated_from)), _) => self.begin(&begin, seated_from)?,
            (Some(Down::Frames(frames)), Some(fight)) => fight.take_frames(&frames)?,
            (Some(Down::End(last)), Some(fight)) => fight.last = Some(last),
            (Some(Down::Desync(desync)), _) => {
                self.stats.desyncs += 1;
                tracing::debug!(player = desync.player.0, frame = desync.frame.0, "desync");
            }
            _ => {}
        }
        Ok(())
    }

    fn update(&mut self, clock: &Clock, uplink: &mut Uplink) {
        let Some(fight) = self.fight.as_mut().filter(|_| self.current) else { return };
        // A player aims at the deadline, with a tick in hand for each repeat. A spectator trails what it has heard.
        let (time, delay) = if fight.seat.is_some() {
            let margin = clock.uplink_resends(RISK).max(1);
            (clock.arrival_time().map(|time| time.shifted(margin as f32)), self.rules.timing.input_delay())
        } else {
            let margin = clock.downlink_resends(RISK).max(1);
            (clock.heard_time().map(|time| time.shifted(-(margin as f32))), 0)
        };
        let Some(time) = time else { return };
        let tick = self.pace.follow(clock, time).tick();
        let before = self.tick.replace(tick);
        if before == Some(tick) {
            return;
        }
        let frame_at = |tick: Tick| Frame::at(tick, fight.origin) - delay;
        let (target, due) = (frame_at(tick), before.map_or(0, |before| frame_at(tick).since(frame_at(before))));
        let advance =
            fight.advance_to(fight.last.unwrap_or(target), self.input, &mut self.stats, &mut self.on_confirmed);
        if fight.last.is_none() && fight.session.frame() < target && !fight.session.confirmed_game().is_over() {
            self.stats.stalls += u64::from(due.saturating_sub(advance.frames));
        }
        fight.send(&mut self.scratch, uplink);
    }

    fn rejoined(&mut self) {
        self.current = false;
    }

    fn change_map(&mut self, welcome: &Welcome) -> Result<(), Incompatible> {
        let next = RollbackHalf { input: self.input, stats: self.stats(), ..RollbackHalf::new(welcome)? };
        self.on_confirmed = std::mem::replace(self, next).on_confirmed;
        Ok(())
    }
}
