//! Plays a duel between two `ggrs` peers. `ggrs` is an independent implementation of rollback, so the tests use its
//! hashes as an oracle for tickback's hashes.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use ggrs::{GgrsRequest, Message, NonBlockingSocket, P2PSession, PlayerType, SessionBuilder, SessionState};
use tickback::duel::{Duel, Input};
use tickback::rollback::Game;

/// The one-way latency. It is long enough that the peers must predict and roll back, and short enough for their
/// prediction window.
const DELAY_TICKS: usize = 4;

struct DuelConfig;

impl ggrs::Config for DuelConfig {
    type Input = Option<Input>;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Duel;
    type Address = usize;
}

/// An in-memory network between the two peers, with a fixed latency and no loss.
#[derive(Default)]
struct Network {
    tick: usize,
    /// The messages on their way to each peer, with the ticks at which they arrive.
    queues: [VecDeque<(usize, Message)>; 2],
}

/// One peer's end of the network.
struct Socket {
    peer: usize,
    network: Rc<RefCell<Network>>,
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, to: &usize) {
        let Network { tick, queues } = &mut *self.network.borrow_mut();
        queues[*to].push_back((*tick + DELAY_TICKS, message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let Network { tick, queues } = &mut *self.network.borrow_mut();
        let due = std::iter::from_fn(|| queues[self.peer].pop_front_if(|(due, _)| due <= tick));
        due.map(|(_, message)| (1 - self.peer, message)).collect()
    }
}

struct Peer {
    session: P2PSession<DuelConfig>,
    game: Duel,
    /// The state hash of each simulated frame, from frame 1.
    hashes: Vec<u64>,
    rollbacks: usize,
}

impl Peer {
    /// Gives ggrs this peer's inputs for the next frame, and carries out the requests that ggrs makes. `inputs` has a
    /// row for each frame, and the last row repeats.
    fn tick(&mut self, inputs: &[Vec<Option<Input>>]) {
        let row = &inputs[self.hashes.len().min(inputs.len() - 1)];
        for player in self.session.local_player_handles() {
            self.session.add_local_input(player, row[player]).unwrap();
        }
        for request in self.session.advance_frame().unwrap() {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => cell.save(frame, Some(self.game.clone()), None),
                GgrsRequest::LoadGameState { cell, frame } => {
                    self.game = cell.load().unwrap();
                    self.rollbacks += 1;
                    self.hashes.truncate(frame as usize);
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    self.game.step(&inputs.iter().map(|&(input, _)| input).collect::<Vec<_>>());
                    self.hashes.push(self.game.state_hash());
                }
            }
        }
    }
}

/// Returns two synchronised peers that start from the state `start`. Peer 0 controls the even players, and peer 1
/// controls the odd players.
fn connect(start: &Duel) -> ([Peer; 2], Rc<RefCell<Network>>) {
    let players = start.fighters().count();
    let network = Rc::new(RefCell::new(Network::default()));
    let mut peers = [0, 1].map(|me| {
        // ggrs reads the wall clock, and a busy machine must not look like a lost peer.
        let builder = SessionBuilder::<DuelConfig>::new().with_disconnect_timeout(Duration::from_secs(3600));
        let builder = (0..players).fold(builder.with_num_players(players).unwrap(), |builder, player| {
            let kind = if player % 2 == me { PlayerType::Local } else { PlayerType::Remote(1 - me) };
            builder.add_player(kind, player).unwrap()
        });
        let session = builder.start_p2p_session(Socket { peer: me, network: Rc::clone(&network) }).unwrap();
        Peer { session, game: start.clone(), hashes: Vec::new(), rollbacks: 0 }
    });
    for _ in 0..200 {
        network.borrow_mut().tick += 1;
        peers.iter_mut().for_each(|peer| peer.session.poll_remote_clients());
    }
    assert!(peers.iter().all(|peer| peer.session.current_state() == SessionState::Running));
    (peers, network)
}

/// Plays `inputs` from the state `start`, and returns each peer's confirmed hash for every frame.
pub(super) fn hashes(start: &Duel, inputs: &[Vec<Option<Input>>]) -> [Vec<u64>; 2] {
    let (mut peers, network) = connect(start);
    for _ in 0..inputs.len() + 50 {
        network.borrow_mut().tick += 1;
        peers.iter_mut().for_each(|peer| peer.tick(inputs));
    }
    peers.map(|peer| {
        assert!(peer.rollbacks > 100 && peer.session.confirmed_frame() as usize > inputs.len());
        peer.hashes[..inputs.len()].to_vec()
    })
}

/// Returns how many frames one peer simulates in `ticks` ticks while the other peer is frozen.
pub(super) fn frames_without_the_other_peer(start: &Duel, ticks: usize) -> usize {
    let ([mut peer, _frozen], _) = connect(start);
    (0..ticks).for_each(|_| peer.tick(&[vec![Some(Input::default()); 2]]));
    peer.hashes.len()
}
