//! The client of a rollback room, for a game that implements [`Game`]. The connection calls it through [`ClientHalf`],
//! and the game sets its input and reads the state to draw. The client runs a [`Session`] just far enough ahead of the
//! server for each input to arrive before its deadline. The server either simulates the game as its *referee*, or only
//! *relays* inputs. A frame is *confirmed* once its inputs are final, and a `Begin` message starts or restarts the
//! client from such a frame. "Half" means the client's half of a game mode.

use super::client_match::ClientMatch;
use super::rules::{self, Rules};
use super::wire::{Begin, Bytes, ServerMessage, decode_exact, decode_input};
use super::{Advance, Confirmed, Frame, Game, Session, Stats};
use crate::mode::{ClientHalf, Incompatible, Uplink};
use crate::protocol::{Malformed, Message, PlayerId, Welcome};
use crate::time::{Clock, Pace};

type OnConfirmed<G> = Box<dyn FnMut(Confirmed<'_, G>) + Send>;

/// A client that plays or watches `G` in a [`Refereed`](super::Refereed) room or a [`Relay`](super::Relay) room.
pub struct RollbackHalf<G: Game> {
    rules: Rules<G::Settings>,
    /// The protocol state and the session of the current or most recent match.
    current: Option<(ClientMatch, Session<G>)>,
    /// Whether a `Begin` has arrived on the present connection. After a rejoin, the client waits for a new `Begin`.
    has_begun: bool,
    /// The input that the player is holding.
    input: G::Input,
    /// The client's smoothed estimate of the room's time.
    pace: Pace,
    /// The counters. `replaced_inputs` and `hits_landed` leave out the current match, because a `Begin` can reset that
    /// match's totals.
    stats: Stats,
    on_confirmed: OnConfirmed<G>,
}

impl<G: Game> RollbackHalf<G> {
    /// Creates a client for the room that sent `welcome`, the message that admits a client. Fails if the referee runs
    /// another revision of `G`, or if `G` cannot be played by the room's rules.
    pub fn new(welcome: &Welcome) -> Result<Self, Incompatible> {
        // Check the revision before reading the game's own settings, because another revision may have other settings.
        let is_relay = welcome.rules::<Rules<serde::de::IgnoredAny>>()?.relay;
        if !is_relay && welcome.revision != G::REVISION {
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
            current: None,
            has_begun: false,
            input: G::Input::default(),
            pace: Pace::default(),
            stats: Stats::default(),
            on_confirmed: Box::new(|_| {}),
        })
    }

    /// Sets the input that the player is holding. The input is read once in each tick, so hold a press until the
    /// session's frame has changed.
    pub fn set_input(&mut self, input: G::Input) {
        self.input = input;
    }

    /// Sets the `hook` that is called once for each frame of a match, in order, when that frame becomes confirmed. If
    /// the server sends a fresh state, the hook is not called for the frames that the state skips.
    pub fn on_confirmed(&mut self, hook: impl FnMut(Confirmed<'_, G>) + Send + 'static) {
        self.on_confirmed = Box::new(hook);
    }

    /// Returns the state to draw, which is predicted during a match and confirmed after the match. Returns `None`
    /// before the first match.
    pub fn game(&self) -> Option<&G> {
        let (ClientMatch { final_frame, .. }, session) = self.current.as_ref()?;
        Some(if final_frame.is_some() { session.confirmed_game() } else { session.game() })
    }

    /// Returns the session, which holds the predicted and confirmed states of the current or most recent match. Returns
    /// `None` before the first match.
    pub fn session(&self) -> Option<&Session<G>> {
        Some(&self.current.as_ref()?.1)
    }

    /// Returns the player that this client controls. Returns `None` before the first match, for a spectator, and for a
    /// player who joined after the match began and cannot drop in.
    pub fn seat(&self) -> Option<PlayerId> {
        self.current.as_ref()?.0.seat
    }

    /// Returns the client's counters so far.
    pub fn stats(&self) -> Stats {
        let mut stats = self.stats;
        if let Some((client_match, session)) = &self.current {
            stats.replaced_inputs += u64::from(client_match.replaced_inputs);
            stats.hits_landed += client_match.seat.map_or(0, |seat| session.confirmed_game().hits_landed(seat).into());
        }
        stats
    }

    /// Desyncs this client on purpose, by simulating an extra frame in which every player holds `input`.
    pub(super) fn force_desync(&mut self, input: G::Input) {
        if let Some((_, session)) = &mut self.current {
            session.corrupt_confirmed_state(|game| game.step(&vec![Some(input); self.rules.players]));
        }
    }

    /// Starts a new session from the state in `begin`, or from the seed if the message has no state.
    fn begin(&mut self, begin: &Begin<'_>) -> Result<(), Malformed> {
        let (mut next, predictor) = ClientMatch::new(begin, &self.rules)?;
        let game = match begin.state {
            Some(Bytes(state)) => decode_exact(state)?,
            None => G::new(&self.rules.game, self.rules.players, begin.seed),
        };
        if let Some(confirmed_input_frame) = self.session().map(|session| session.predictor.confirmed_input_frame()) {
            // Simulate the frames that arrived in the same update as this `Begin`. Otherwise the game would never be
            // told about those frames.
            self.advance_to(confirmed_input_frame);
        }
        if self.current.as_ref().is_some_and(|(previous, _)| !next.continue_from(previous)) {
            // A new match is starting, so add the previous match's counts to the totals.
            self.stats = self.stats();
        }
        self.current = Some((next, Session::from_predictor(game, predictor)));
        self.has_begun = true;
        Ok(())
    }

    /// Advances the session towards `target`. Stores the checksum of each newly confirmed frame, and tells the game
    /// about that frame. Returns `None` before the first match.
    fn advance_to(&mut self, target: Frame) -> Option<Advance> {
        let (client_match, session) = self.current.as_mut()?;
        let advance = session.advance_to(target, self.input, |confirmed| {
            let Confirmed { frame, game, .. } = confirmed;
            let scores = || (0..self.rules.players as u16).map(|id| game.score(PlayerId(id))).collect();
            client_match.note_confirmed_frame(frame, game.state_hash(), || game.is_over().then(scores));
            if client_match.mark_announced(frame) {
                self.stats.frames += 1;
                (self.on_confirmed)(confirmed);
            }
        });
        self.stats.count_rollback(advance);
        Some(advance)
    }
}

impl<G: Game> ClientHalf for RollbackHalf<G> {
    /// Handles one message from the room. Confirmed inputs and the match's end are ignored until a `Begin` has arrived
    /// on the present connection. Fails if the message is malformed.
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        match (ServerMessage::decode(message)?, self.current.as_mut().filter(|_| self.has_begun)) {
            (ServerMessage::Begin(begin), _) => self.begin(&begin)?,
            (ServerMessage::Frames(frames), Some((client_match, session))) => {
                client_match.receive_frames(&frames, &mut session.predictor, decode_input)?
            }
            (ServerMessage::End(final_frame), Some((client_match, _))) => client_match.final_frame = Some(final_frame),
            (ServerMessage::Desync(desync), _) => {
                self.stats.desyncs += 1;
                tracing::debug!(player = desync.player.0, frame = desync.frame.0, "desync");
            }
            _ => {}
        }
        Ok(())
    }

    /// Simulates up to the frame that is due by `clock`, and queues the client's inputs and checksums in `uplink`. Does
    /// nothing before a `Begin`, or if no new tick has begun.
    fn update(&mut self, clock: &Clock, uplink: &mut Uplink) {
        let Some((client_match, _)) = self.current.as_mut().filter(|_| self.has_begun) else { return };
        let Some(plan) = client_match.plan_tick(clock, &mut self.pace) else { return };
        let Some((advance, (client_match, session))) = self.advance_to(plan.target).zip(self.current.as_mut()) else {
            return;
        };
        if !session.confirmed_game().is_over() {
            self.stats.stalls += plan.stalled_ticks(advance, session.frame());
        }
        client_match.send(&session.predictor, uplink);
    }

    /// Makes the client wait for a new `Begin` message, after the client has reconnected.
    fn rejoined(&mut self) {
        self.has_begun = false;
    }

    /// Takes the room's new rules from `welcome` and drops the current match, but keeps the statistics.
    fn change_map(&mut self, welcome: &Welcome) -> Result<(), Incompatible> {
        let next = RollbackHalf { input: self.input, stats: self.stats(), ..RollbackHalf::new(welcome)? };
        self.on_confirmed = std::mem::replace(self, next).on_confirmed;
        Ok(())
    }
}
