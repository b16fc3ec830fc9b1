//! Plays ggrs's side of the benchmark of rollback depth. Every match runs at once on one thread, in real time, over
//! links in memory. A peer keeps time as ggrs's own examples do: it draws 10% more slowly while ggrs says that it is
//! ahead.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use ggrs::{
    Config, GgrsRequest, Message, NonBlockingSocket, P2PSession, PlayerType, PredictRepeatLast, SessionBuilder,
    SessionState,
};

use super::{Args, INPUT_DELAY, Path, Totals};

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// The time for the handshakes, and for the peers' clocks to settle. Nothing is counted during it.
const WARM_UP: Duration = Duration::from_secs(8);
/// A player changes its input once in this many frames, on average, as the duel's bots do.
const FRAMES_PER_CHANGE: u32 = 9;

/// Tells ggrs the types of a game that has inputs and no state. A player's address is the player's index.
struct Types;

impl Config for Types {
    type Input = u8;
    type InputPredictor = PredictRepeatLast;
    type State = ();
    type Address = usize;
}

/// The packets on their way to each player, with the times at which they arrive.
type Inboxes = Rc<RefCell<[Vec<(Instant, Message)>; 2]>>;

/// One player's end of the two-hop path.
struct Socket {
    player: usize,
    path: Path,
    inboxes: Inboxes,
    random: fastrand::Rng,
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, to: &usize) {
        let mut delay_ms = 0.0;
        for rtt_ms in self.path.rtt_ms {
            if self.random.f64() < self.path.loss {
                return;
            }
            delay_ms += rtt_ms / 2.0 + (self.random.f64() - 0.5) * self.path.jitter_ms;
        }
        let arrives = Instant::now() + Duration::from_secs_f64(delay_ms / 1000.0);
        self.inboxes.borrow_mut()[*to].push((arrives, message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let now = Instant::now();
        let inbox = &mut self.inboxes.borrow_mut()[self.player];
        inbox.sort_by_key(|&(arrives, _)| arrives);
        inbox.extract_if(.., |(arrives, _)| *arrives <= now).map(|(_, message)| (1 - self.player, message)).collect()
    }
}

/// One player of one match.
struct Peer {
    path_index: usize,
    player: usize,
    session: P2PSession<Types>,
    input: u8,
    next_frame_at: Instant,
}

impl Peer {
    /// Draws one frame, and returns that frame's counts.
    fn draw(&mut self, random: &mut fastrand::Rng) -> Result<Totals> {
        self.session.poll_remote_clients();
        self.session.events().for_each(drop);
        self.next_frame_at += if self.session.frames_ahead() > 0 { FRAME.mul_f64(1.1) } else { FRAME };
        let mut counts = Totals::default();
        if self.session.current_state() != SessionState::Running {
            return Ok(counts);
        }
        if random.u32(..FRAMES_PER_CHANGE) == 0 {
            self.input ^= random.u8(1..);
        }
        let present = self.session.current_frame();
        self.session.add_local_input(self.player, self.input)?;
        for request in self.session.advance_frame()? {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => cell.save(frame, Some(()), None),
                GgrsRequest::LoadGameState { frame, .. } => {
                    let depth = f64::from(present - frame);
                    counts.add(Totals {
                        rollbacks: 1.0,
                        resimulated_frames: depth,
                        deepest: depth,
                        ..Totals::default()
                    });
                }
                GgrsRequest::AdvanceFrame { .. } => {}
            }
        }
        counts.frames = 1.0;
        counts.stalls = f64::from(self.session.current_frame() == present);
        Ok(counts)
    }
}

/// Plays every match on each of `paths`, and returns the sum of both players' counts for each path.
pub(super) fn play(paths: &[Path], args: &Args) -> Result<Vec<Totals>> {
    let mut random = fastrand::Rng::with_seed(1);
    let started = Instant::now();
    let mut peers = Vec::new();
    for (path_index, &path) in paths.iter().enumerate() {
        for _ in 0..args.matches {
            let inboxes = Inboxes::default();
            for player in 0..2 {
                let session = SessionBuilder::new()
                    .with_input_delay(INPUT_DELAY)
                    .with_max_prediction_window(path.window)
                    .add_player(PlayerType::Local, player)?
                    .add_player(PlayerType::Remote(1 - player), 1 - player)?
                    .start_p2p_session(Socket { player, path, inboxes: inboxes.clone(), random: random.fork() })?;
                let next_frame_at = started + FRAME.mul_f64(random.f64());
                peers.push(Peer { path_index, player, session, input: 0, next_frame_at });
            }
        }
    }

    let mut totals = vec![Totals::default(); paths.len()];
    let end = started + WARM_UP + Duration::from_secs(args.seconds.into());
    while let Some(peer) =
        peers.iter_mut().min_by_key(|peer| peer.next_frame_at).filter(|peer| peer.next_frame_at < end)
    {
        std::thread::sleep(peer.next_frame_at.saturating_duration_since(Instant::now()));
        let counts = peer.draw(&mut random)?;
        if started.elapsed() > WARM_UP {
            ensure!(counts.frames > 0.0, "a ggrs session did not synchronise during the warm-up");
            totals[peer.path_index].add(counts);
        }
    }
    Ok(totals)
}
