//! The rollback benchmark's contender for tickback: two sessions, joined by an in-memory link.
//!
//! The messages match those of ggrs, so that the comparison is fair. Each message has an acknowledgement and every input
//! that the other player has not acknowledged, and is written into a new buffer.

use std::rc::Rc;

use anyhow::{Context, Result, bail};
use tickback::protocol::{FIRST_MODE_TAG, Messages, PlayerId, put_message};
use tickback::rollback::{Frame, Game, Session, Timing};

use super::Contender;
use super::game::{Input, State};
use super::link::Link;
use super::script::{SPARE_FRAMES, Script};

impl Game for State {
    type Input = Input;
    type Settings = ();

    fn new((): &(), _players: usize, _seed: u64) -> State {
        State::default()
    }

    fn step(&mut self, inputs: &[Option<Input>]) {
        State::step(self, [0, 1].map(|player| inputs[player].unwrap_or_default()));
    }
}

/// One player's session, and the state of its exchange of inputs.
struct Peer {
    player: usize,
    session: Session<State>,
    /// This player's inputs, from frame 1.
    sent: Vec<Input>,
    /// How many inputs of `sent` the other player has acknowledged.
    acknowledged: usize,
    /// How many of the other player's inputs have arrived.
    received: usize,
    /// The state after the script's timed frames, once those frames are confirmed.
    final_state: Option<State>,
    resimulated_frames: u64,
}

impl Peer {
    fn new(player: usize, input_delay: usize) -> Peer {
        let timing = Timing::default().with_input_delay(input_delay as u32);
        let session = Session::new(State::default(), 2, Some(PlayerId(player as u16)), timing);
        Peer {
            player,
            session,
            sent: Vec::new(),
            acknowledged: 0,
            received: 0,
            final_state: None,
            resimulated_frames: 0,
        }
    }

    /// Takes in the other player's inputs, plays one frame, and sends this player's unacknowledged inputs.
    fn advance(&mut self, script: &Script, input_delay: usize, link: &Link) -> Result<()> {
        let me = PlayerId(self.player as u16);
        let other = PlayerId(1 - self.player as u16);
        while let Some(packet) = link.receive(self.player) {
            let message = Messages::new(&packet).next().context("an empty packet")??;
            let (acknowledged, first, inputs): (usize, usize, &[Input]) = message.decode()?;
            self.acknowledged = self.acknowledged.max(acknowledged);
            for &input in inputs.iter().skip(self.received - first) {
                self.received += 1;
                self.session.confirm(other, Frame(self.received as u32), Some(input))?;
            }
        }
        let input = script.inputs[self.session.frame().0 as usize + input_delay][self.player];
        let advance = self.session.advance(input, |confirmed| {
            if confirmed.frame.0 as usize == script.frames {
                self.final_state = Some(confirmed.game.clone());
            }
        });
        self.resimulated_frames += advance.rollback.map_or(0, |rollback| u64::from(rollback.depth));
        while let Some((frame, input)) = { self.session.local_inputs().next() } {
            self.session.confirm(me, frame, Some(input))?;
            self.sent.push(input);
        }
        let mut packet = Vec::with_capacity(32);
        put_message(&mut packet, FIRST_MODE_TAG, &(self.received, self.acknowledged, &self.sent[self.acknowledged..]));
        link.send(other.slot(), packet);
        Ok(())
    }
}

/// Both players' sessions, and the link between them.
pub struct Tickback {
    link: Rc<Link>,
    peers: [Peer; 2],
    input_delay: usize,
}

impl Contender for Tickback {
    const NAME: &str = "tickback";

    fn connect(depth: usize) -> Result<Self> {
        // An input arrives on the next frame at the earliest, so depth 0 needs a frame of input delay.
        let input_delay = usize::from(depth == 0);
        Ok(Self {
            link: Link::new(depth + input_delay),
            peers: [0, 1].map(|player| Peer::new(player, input_delay)),
            input_delay,
        })
    }

    fn advance(&mut self, script: &Script) -> Result<()> {
        for peer in &mut self.peers {
            peer.advance(script, self.input_delay, &self.link)?;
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
            if let [Some(a), Some(b)] = self.peers.each_ref().map(|peer| peer.final_state.clone()) {
                return Ok([a, b]);
            }
        }
        bail!("tickback did not confirm frame {}", script.frames)
    }
}
