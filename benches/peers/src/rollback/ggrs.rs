//! The rollback benchmark's contender for ggrs: two peer-to-peer sessions with default settings, joined by an
//! in-memory link.

use std::rc::Rc;

use anyhow::{Result, bail};
use ggrs::{
    Config, GgrsRequest, Message, NonBlockingSocket, P2PSession, PlayerType, PredictRepeatLast, SessionBuilder,
    SessionState,
};

use super::Contender;
use super::game::{Input, State};
use super::link::Link;
use super::script::{SPARE_FRAMES, Script};

const MAX_HANDSHAKE_FRAMES: usize = 1000;

/// Tells ggrs the types of the game. A player's address is the player's index.
struct Types;

impl Config for Types {
    type Input = Input;
    type InputPredictor = PredictRepeatLast;
    type State = State;
    type Address = usize;
}

/// One player's end of the link. It encodes as ggrs's UDP socket does: with bincode, into a new buffer each time.
struct Socket {
    link: Rc<Link>,
    player: usize,
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, to: &usize) {
        self.link.send(*to, bincode::serialize(message).expect("messages serialise"));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        std::iter::from_fn(|| self.link.receive(self.player))
            .map(|bytes| (1 - self.player, bincode::deserialize(&bytes).expect("the link damages nothing")))
            .collect()
    }
}

/// One player's session and game.
struct Peer {
    player: usize,
    session: P2PSession<Types>,
    state: State,
    /// The state after the script's timed frames, as last simulated.
    final_state: Option<State>,
    resimulated_frames: u64,
}

impl Peer {
    fn new(player: usize, input_delay: usize, link: &Rc<Link>) -> Result<Self> {
        let session = SessionBuilder::new()
            .with_input_delay(input_delay)
            .add_player(PlayerType::Local, player)?
            .add_player(PlayerType::Remote(1 - player), 1 - player)?
            .start_p2p_session(Socket { link: link.clone(), player })?;
        Ok(Self { player, session, state: State::default(), final_state: None, resimulated_frames: 0 })
    }

    /// Gives the session this player's next input, and carries out the saves, loads and steps that it requests.
    fn advance(&mut self, script: &Script, input_delay: usize) -> Result<()> {
        let present = self.session.current_frame();
        self.session.add_local_input(self.player, script.inputs[present as usize + input_delay][self.player])?;
        for request in self.session.advance_frame()? {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    if frame as usize == script.frames {
                        self.final_state = Some(self.state.clone());
                    }
                    cell.save(frame, Some(self.state.clone()), None);
                }
                GgrsRequest::LoadGameState { cell, frame } => {
                    self.state = cell.load().expect("ggrs loads only what was saved");
                    self.resimulated_frames += (present - frame) as u64;
                }
                GgrsRequest::AdvanceFrame { inputs } => self.state.step([inputs[0].0, inputs[1].0]),
            }
        }
        self.session.events().for_each(drop);
        // A stalled frame does less work, and would flatter the timing.
        anyhow::ensure!(self.session.current_frame() == present + 1, "ggrs stalled at frame {present}");
        Ok(())
    }
}

/// Both players' sessions, and the link between them.
pub struct Ggrs {
    link: Rc<Link>,
    peers: [Peer; 2],
    input_delay: usize,
}

impl Contender for Ggrs {
    const NAME: &str = "ggrs";

    fn connect(depth: usize) -> Result<Self> {
        // An input arrives on the next frame at the earliest, so depth 0 needs a frame of input delay.
        let input_delay = usize::from(depth == 0);
        let link = Link::new(depth + input_delay);
        let mut peers = [Peer::new(0, input_delay, &link)?, Peer::new(1, input_delay, &link)?];
        for _ in 0..MAX_HANDSHAKE_FRAMES {
            if peers.iter().all(|peer| peer.session.current_state() == SessionState::Running) {
                return Ok(Self { link, peers, input_delay });
            }
            peers.iter_mut().for_each(|peer| peer.session.poll_remote_clients());
            link.advance();
        }
        bail!("the ggrs sessions did not synchronise")
    }

    fn advance(&mut self, script: &Script) -> Result<()> {
        for peer in &mut self.peers {
            peer.advance(script, self.input_delay)?;
        }
        self.link.advance();
        Ok(())
    }

    fn resimulated_frames(&self) -> u64 {
        self.peers.iter().map(|peer| peer.resimulated_frames).sum()
    }

    fn confirm(&mut self, script: &Script) -> Result<[State; 2]> {
        for _ in self.input_delay..SPARE_FRAMES {
            self.advance(script)?;
            let confirmed = self.peers.iter().all(|peer| peer.session.confirmed_frame() >= script.frames as i32);
            if confirmed && let [Some(a), Some(b)] = self.peers.each_ref().map(|peer| peer.final_state.clone()) {
                return Ok([a, b]);
            }
        }
        bail!("ggrs did not confirm frame {}", script.frames)
    }
}
