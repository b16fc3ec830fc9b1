//! The client of a rollback room, for a game that implements [`Game`]. The connection calls it through [`ClientHalf`],
//! and the game sets its input and reads the state to draw. The client runs a [`Session`] on the same frame as the
//! other players. The server either simulates the game as its *referee*, or only *relays* inputs. A frame is
//! *confirmed* once its inputs are final, and a `Begin` message starts or restarts the client from such a frame. "Half"
//! means the client's half of a game mode.

use super::client_match::{ClientMatch, DesyncNews, HeldInputs};
use super::frame_pacer::FramePacer;
use super::rules::{self, Rules};
use super::wire::{Begin, Bytes, ServerMessage, decode_exact, decode_input};
use super::{Advance, Confirmed, DesyncReport, EffectEvent, Frame, Game, InputDelay, Session, Stats};
use crate::mode::{ClientHalf, Incompatible, Uplink};
use crate::protocol::{Malformed, Message, PlayerId, Welcome};
use crate::time::Clock;

type OnConfirmed<G> = Box<dyn FnMut(Confirmed<'_, G>) + Send>;

/// A client that plays or watches `G` in a [`Refereed`](super::Refereed) room or a [`Relay`](super::Relay) room.
pub struct RollbackHalf<G: Game> {
    rules: Rules<G::Settings>,
    /// The protocol state and the session of the current or most recent match.
    current: Option<(ClientMatch, Session<G>)>,
    /// Whether a `Begin` has arrived on the present connection. After a rejoin, the client waits for a new `Begin`.
    has_begun: bool,
    held: HeldInputs<G::Input>,
    pub(super) pacer: FramePacer,
    /// The two states of the latest desync in a relay room.
    desync_report: Option<DesyncReport>,
    /// A reused buffer for a serialised state.
    state_bytes: Vec<u8>,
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
        let rules: Rules<G::Settings> = welcome.rules()?;
        rules::check::<G>(&rules)
            .map_err(|error| Incompatible::new(format!("this game cannot be played by the room's rules: {error}")))?;
        Ok(RollbackHalf {
            pacer: FramePacer::new(rules.timing),
            rules,
            current: None,
            has_begun: false,
            held: Default::default(),
            desync_report: None,
            state_bytes: Vec::new(),
            stats: Stats::default(),
            on_confirmed: Box::new(|_| {}),
        })
    }

    /// Sets the input that the player is holding. The input is read once in each tick, so hold a press until the
    /// session's frame has changed.
    pub fn set_input(&mut self, input: G::Input) {
        self.set_local_input(0, input);
    }

    /// Sets the input of one of several local players, as [`set_input`](Self::set_input) does for the first. `index` is
    /// the player's position in [`seats`](Self::seats). An index that has no seat is ignored.
    pub fn set_local_input(&mut self, index: usize, input: G::Input) {
        if let Some(held) = self.held.get_mut(index) {
            *held = input;
        }
    }

    /// Sets this client's own input delay, in place of the room's. It can change during a match, and it affects nobody
    /// else's rollbacks. `None` returns to the room's setting.
    pub fn set_input_delay(&mut self, delay: impl Into<Option<InputDelay>>) {
        self.pacer.delay.chosen = delay.into();
    }

    /// Removes and returns the oldest waiting instruction to play or cancel an
    /// [effect](super::StepContext::emit_effect). Take them all after each update.
    pub fn next_effect(&mut self) -> Option<EffectEvent> {
        self.current.as_mut()?.1.next_effect()
    }

    /// Returns this client's state and another player's, once both are known for a frame that desynced in a relay room.
    pub fn desync_report(&self) -> Option<&DesyncReport> {
        self.desync_report.as_ref()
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
        self.seats().first().copied()
    }

    /// Returns the seat of each local player. The first is [`seat`](Self::seat), and the others are its guests.
    pub fn seats(&self) -> &[PlayerId] {
        self.current.as_ref().map_or(&[], |(client_match, _)| &client_match.seats)
    }

    /// Returns the client's counters so far.
    pub fn stats(&self) -> Stats {
        let mut stats = self.stats;
        stats.input_delay = self.pacer.delay.frames();
        if let Some((client_match, session)) = &self.current {
            stats.replaced_inputs += u64::from(client_match.replaced_inputs);
            for &seat in &client_match.seats {
                stats.hits_landed += u64::from(session.confirmed_game().hits_landed(seat));
            }
        }
        stats
    }

    /// Desyncs this client on purpose, by simulating an extra frame in which every player holds `input`.
    pub(super) fn force_desync(&mut self, input: G::Input) {
        if let Some((_, session)) = &mut self.current {
            session.corrupt_confirmed_state(|game| game.step(&vec![Some(input); self.rules.players]));
        }
    }

    /// Starts a new session from the state in `begin`, or from the seed if the message has no state. A client that has
    /// reconnected to a relay room keeps its session.
    fn begin(&mut self, begin: &Begin<'_>) -> Result<(), Malformed> {
        if self.current.as_mut().is_some_and(|(client_match, _)| client_match.resume(begin)) {
            return Ok(());
        }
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
        let mut session = Session::from_predictor(game, predictor);
        if let Some((_, previous)) = self.current.take() {
            // The new session simulates some of the same frames again, and must not play their effects twice.
            session.effects = previous.effects;
        }
        self.current = Some((next, session));
        Ok(())
    }

    /// Advances the session towards `target`. Stores the checksum of each newly confirmed frame, and tells the game
    /// about that frame. Returns `None` before the first match.
    fn advance_to(&mut self, target: Frame) -> Option<Advance> {
        let (client_match, session) = self.current.as_mut()?;
        let advance = session.simulate_to(target, |confirmed| {
            let Confirmed { frame, game, .. } = confirmed;
            let scores = || (0..self.rules.players as u16).map(|id| game.score(PlayerId(id))).collect();
            if client_match.keeps_states() {
                self.state_bytes.clear();
                self.state_bytes = postcard::to_extend(game, std::mem::take(&mut self.state_bytes)).unwrap_or_default();
            }
            client_match
                .note_confirmed_frame(frame, game.state_hash(), &self.state_bytes, || game.is_over().then(scores));
            if client_match.mark_announced(frame) {
                self.stats.frames += 1;
                (self.on_confirmed)(confirmed);
            }
        });
        if client_match.final_frame.is_some() {
            // The frames that were predicted after the match's end never happened.
            session.effects.settle(session.confirmed_frame(), session.confirmed_frame());
        }
        self.stats.count_rollback(advance);
        Some(advance)
    }
}

impl<G: Game> ClientHalf for RollbackHalf<G> {
    /// Handles one message from the room. Every message is ignored until a `Begin` has arrived on the present
    /// connection. Fails if the message is malformed.
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        match (ServerMessage::decode(message)?, self.current.as_mut().filter(|_| self.has_begun)) {
            (ServerMessage::Begin(begin), _) => {
                self.begin(&begin)?;
                self.has_begun = true;
            }
            (message, Some((client_match, session))) => {
                match client_match.receive(message, &mut session.predictor, decode_input, &mut self.stats)? {
                    Some(DesyncNews::Found(desync)) => {
                        tracing::debug!(player = desync.player.0, frame = desync.frame.0, "desync");
                    }
                    Some(DesyncNews::States(report)) => self.desync_report = Some(report),
                    None => {}
                }
            }
            (_, None) => {}
        }
        Ok(())
    }

    /// Simulates up to the frame that is due by `clock`, and queues the client's inputs and checksums in `uplink`. Does
    /// nothing before a `Begin`, or if no new tick has begun.
    fn update(&mut self, clock: &Clock, uplink: &mut Uplink) {
        let Some((client_match, session)) = self.current.as_mut().filter(|_| self.has_begun) else { return };
        let plan = client_match.begin_tick(clock, &mut self.pacer, &mut session.predictor, &self.held, &mut self.stats);
        let Some(plan) = plan else { return };
        let Some((advance, (client_match, session))) = self.advance_to(plan.target).zip(self.current.as_mut()) else {
            return;
        };
        if !session.confirmed_game().is_over() {
            self.stats.stalls += plan.stalled_ticks(advance, session.frame());
        }
        client_match.send(&session.predictor, &self.pacer, uplink);
    }

    /// Makes the client wait for a new `Begin` message, after the client has reconnected.
    fn rejoined(&mut self) {
        self.has_begun = false;
    }

    /// Takes the room's new rules from `welcome` and drops the current match, but keeps the statistics.
    fn change_map(&mut self, welcome: &Welcome) -> Result<(), Incompatible> {
        self.rules = RollbackHalf::<G>::new(welcome)?.rules;
        self.stats = self.stats();
        self.current = None;
        self.pacer.reset(self.rules.timing);
        Ok(())
    }
}
