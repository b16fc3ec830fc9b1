//! The client of a rollback room: it keeps a [`Session`] just far enough ahead for its inputs to meet their deadlines.

use super::fight::Fight;
use super::rules::{self, Rules};
use super::wire::{Begin, Bytes, Down, decode_exact, decode_input};
use super::{Advance, Confirmed, Frame, Game, Session, Stats};
use crate::mode::{ClientHalf, Incompatible, Uplink};
use crate::protocol::{Malformed, Message, PlayerId, Welcome};
use crate::time::{Clock, Pace};

type OnConfirmed<G> = Box<dyn FnMut(Confirmed<'_, G>) + Send>;

/// Plays or watches `G` in a [`Refereed`](super::Refereed) or a [`Relay`](super::Relay) room.
pub struct RollbackHalf<G: Game> {
    rules: Rules<G::Settings>,
    fight: Option<(Fight, Session<G>)>,
    /// False from a rejoin until the next `Begin`.
    current: bool,
    input: G::Input,
    pace: Pace,
    /// Its `replaced_inputs` and `hits_landed` leave out the current match, whose totals a `Begin` can set.
    stats: Stats,
    on_confirmed: OnConfirmed<G>,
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
            stats: Stats::default(),
            on_confirmed: Box::new(|_| {}),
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
        let (Fight { last, .. }, session) = self.fight.as_ref()?;
        Some(if last.is_some() { session.confirmed_game() } else { session.game() })
    }

    /// The session of this match or the last.
    pub fn session(&self) -> Option<&Session<G>> {
        Some(&self.fight.as_ref()?.1)
    }

    /// The player that this client controls. `None` for a spectator, and for one who came after the match began
    /// and cannot drop in.
    pub fn seat(&self) -> Option<PlayerId> {
        self.fight.as_ref()?.0.seat
    }

    /// What it has counted so far.
    pub fn stats(&self) -> Stats {
        let mut stats = self.stats;
        if let Some((fight, session)) = &self.fight {
            stats.replaced_inputs += u64::from(fight.replaced);
            stats.hits_landed += fight.seat.map_or(0, |seat| session.confirmed_game().hits_landed(seat).into());
        }
        stats
    }

    /// Puts this client out of step, by a frame that nobody else simulates.
    pub(super) fn sneak_in_a_frame(&mut self, input: G::Input) {
        if let Some((_, session)) = &mut self.fight {
            session.tamper(|game| game.step(&vec![Some(input); self.rules.players]));
        }
    }

    fn begin(&mut self, begin: &Begin<'_>) -> Result<(), Malformed> {
        let (mut next, predictor) = Fight::new(begin, &self.rules)?;
        let game = match begin.state {
            Some(Bytes(state)) => decode_exact(state)?,
            None => G::new(&self.rules.game, self.rules.players, begin.seed),
        };
        if let Some(known) = self.session().map(|session| session.predictor.known_frame()) {
            // Frames that came in the same update as this message would otherwise never be announced.
            self.advance_to(known);
        }
        if self.fight.as_ref().is_some_and(|(fight, _)| !next.follow(fight)) {
            self.stats = self.stats();
        }
        (self.fight, self.current) = (Some((next, Session::of(game, predictor))), true);
        Ok(())
    }

    fn advance_to(&mut self, target: Frame) -> Option<Advance> {
        let (fight, session) = self.fight.as_mut()?;
        let advance = session.advance_to(target, self.input, |confirmed| {
            let Confirmed { frame, game, .. } = confirmed;
            let scores = || (0..self.rules.players as u16).map(|id| game.score(PlayerId(id))).collect();
            fight.report(frame, game.state_hash(), || game.is_over().then(scores));
            if fight.announce(frame) {
                self.stats.frames += 1;
                (self.on_confirmed)(confirmed);
            }
        });
        self.stats.count(advance);
        Some(advance)
    }
}

impl<G: Game> ClientHalf for RollbackHalf<G> {
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        match (Down::decode(message)?, self.fight.as_mut().filter(|_| self.current)) {
            (Down::Begin(begin), _) => self.begin(&begin)?,
            (Down::Frames(frames), Some((fight, session))) => {
                fight.take_frames(&frames, &mut session.predictor, decode_input)?
            }
            (Down::End(last), Some((fight, _))) => fight.last = Some(last),
            (Down::Desync(desync), _) => {
                self.stats.desyncs += 1;
                tracing::debug!(player = desync.player.0, frame = desync.frame.0, "desync");
            }
            _ => {}
        }
        Ok(())
    }

    fn update(&mut self, clock: &Clock, uplink: &mut Uplink) {
        let Some((fight, _)) = self.fight.as_mut().filter(|_| self.current) else { return };
        let Some(turn) = fight.turn(clock, &mut self.pace) else { return };
        let Some((advance, (fight, session))) = self.advance_to(turn.target).zip(self.fight.as_mut()) else { return };
        if !session.confirmed_game().is_over() {
            self.stats.stalls += turn.stalls(advance, session.frame());
        }
        fight.send(&session.predictor, uplink);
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
