//! Rollback modes that log every frame that the referee and each client confirm, so that a test can compare the
//! machines. The logs are thread-local, which works because a simulation runs on its caller's thread.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tickback::Rng;
use tickback::duel::{Duel, Input, Settings};
use tickback::mode::{
    Blueprint, Bot, ClientHalf, Incompatible, Mode, Modes, Orders, SettingError, Setup, Tally, Vocabulary,
};
use tickback::protocol::{Role, Welcome};
use tickback::rollback::{Frame, Game, Refereed, Relay, RollbackHalf};

/// The inputs and the state hash of one confirmed frame.
#[derive(Debug, PartialEq)]
pub(super) struct ConfirmedFrame {
    pub(super) inputs: Vec<Option<Input>>,
    pub(super) hash: u64,
}

/// The frames that one machine confirmed.
#[derive(Default)]
pub(super) struct Log {
    /// False for a spectator. The referee's log counts as a player's log, because it starts at frame 1.
    pub(super) is_player: bool,
    /// The state of frame 0, if this machine had it.
    pub(super) start: Option<Duel>,
    pub(super) frames: BTreeMap<u32, ConfirmedFrame>,
}

#[derive(Default)]
pub(super) struct Logs {
    /// The referee's log, or `None` in a relay room.
    pub(super) referee: Option<Log>,
    /// Each client's log. `take_logs` sorts the players before the spectators.
    pub(super) clients: Vec<Log>,
}

thread_local!(static LOGS: RefCell<Logs> = RefCell::default());

/// Removes and returns this thread's logs.
pub(super) fn take_logs() -> Logs {
    let mut logs = LOGS.take();
    logs.clients.sort_by_key(|log| !log.is_player);
    logs
}

/// Returns the modes `duel` and `relay`, with logging.
pub(super) fn modes() -> Modes {
    Modes::default().with(WithSpyBot(Refereed::<LoggedDuel>::new("duel"))).with(WithSpyBot(Relay::with_bots::<Duel>()))
}

/// A duel that logs its frames, which only the server runs. It serialises to the same bytes as a `Duel`, so it has the
/// same hashes.
#[derive(Clone, Serialize, Deserialize)]
struct LoggedDuel(Duel);

impl Game for LoggedDuel {
    type Input = Input;
    type Settings = Settings;

    const REVISION: u32 = Duel::REVISION;
    const PLAYERS: std::ops::RangeInclusive<usize> = Duel::PLAYERS;

    fn new(settings: &Settings, players: usize, seed: u64) -> Self {
        let duel = Duel::new(settings, players, seed);
        LOGS.with_borrow_mut(|logs| {
            logs.referee = Some(Log { is_player: true, start: Some(duel.clone()), ..Log::default() })
        });
        LoggedDuel(duel)
    }

    fn step(&mut self, inputs: &[Option<Input>]) {
        self.0.step(inputs);
        LOGS.with_borrow_mut(|logs| {
            let frames = &mut logs.referee.as_mut().unwrap().frames;
            frames.insert(frames.len() as u32 + 1, ConfirmedFrame { inputs: inputs.to_vec(), hash: self.state_hash() });
        });
    }
}

/// Wraps a mode, and replaces the mode's bot with a [`Spy`].
struct WithSpyBot<M>(M);

impl<M: Mode> Mode for WithSpyBot<M> {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn revision(&self) -> u32 {
        self.0.revision()
    }

    fn configure(&self, setup: &mut Setup) -> Result<Blueprint, SettingError> {
        self.0.configure(setup)
    }

    fn vocabulary(&self) -> Vocabulary {
        self.0.vocabulary()
    }

    fn bot(&self, welcome: &Welcome, seed: u64) -> Result<Box<dyn Bot>, Incompatible> {
        let index = LOGS.with_borrow_mut(|logs| {
            logs.clients.push(Log { is_player: welcome.player.role == Role::Player, ..Log::default() });
            logs.clients.len() - 1
        });
        let mut half = RollbackHalf::<Duel>::new(welcome)?;
        half.on_confirmed(move |confirmed| {
            let frame = ConfirmedFrame { inputs: confirmed.inputs.to_vec(), hash: confirmed.game.state_hash() };
            let previous = LOGS.with_borrow_mut(|logs| logs.clients[index].frames.insert(confirmed.frame.0, frame));
            assert_eq!(previous, None, "frame {} was confirmed twice", confirmed.frame);
        });
        Ok(Box::new(Spy { half, index, rng: Rng::new(seed), held: Input::default() }))
    }
}

/// A fighting bot that logs its confirmed frames. It uses only the public client, as a real game would.
struct Spy {
    half: RollbackHalf<Duel>,
    /// The index of this bot's log in `Logs::clients`.
    index: usize,
    rng: Rng,
    held: Input,
}

impl Bot for Spy {
    fn half(&mut self) -> &mut dyn ClientHalf {
        &mut self.half
    }

    fn act(&mut self, _: &Orders, _: Duration) {
        if let Some(session) = self.half.session().filter(|session| session.confirmed_frame() == Frame(0)) {
            LOGS.with_borrow_mut(|logs| logs.clients[self.index].start = Some(session.confirmed_game().clone()));
        }
        if let (Some(duel), Some(seat)) = (self.half.game(), self.half.seat()) {
            self.held = duel.bot_input(seat, self.held, &mut self.rng);
            self.half.set_input(self.held);
        }
    }

    fn report(&self, tally: &mut Tally) {
        self.half.stats().report(tally);
    }
}

/// A game with the most common determinism bug: it reads an unseeded random generator.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Unseeded(u64);

impl Game for Unseeded {
    type Input = u8;
    type Settings = ();

    fn new(_: &(), _: usize, _: u64) -> Unseeded {
        Unseeded(0)
    }

    fn step(&mut self, _: &[Option<u8>]) {
        self.0 = RandomState::new().hash_one(0);
    }
}
