//! Effects, such as sounds and sparks, that play on a predicted frame and only once.
//!
//! A frame can be simulated many times, so a game must not play a sound from its step. Waiting for the frame to be
//! confirmed makes every sound late. Instead the step emits an effect through its [`StepContext`]. The
//! [`EffectTracker`] tells the game to play each effect the first time that it is emitted, and to cancel it if a
//! rollback takes it away.

use std::collections::VecDeque;

use super::Frame;

/// An effect is not played if its frame is this far behind the frame that the client is heading for, as when the client
/// is catching up.
const MAX_EFFECT_AGE_FRAMES: u32 = 30;
/// The most effects that may belong to unconfirmed frames. Further effects are not played.
const MAX_UNCONFIRMED_EFFECTS: usize = 1024;
/// The most events that wait for the game. When another event comes, the oldest is dropped.
const MAX_WAITING_EVENTS: usize = 2 * MAX_UNCONFIRMED_EFFECTS;

/// Something for the game to show or to sound, which is not part of its state.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effect {
    /// A number that no other recent effect has. Use it to find the sound or the particles again, to cancel them.
    pub id: u32,
    /// The frame that emitted the effect.
    pub frame: Frame,
    /// The game's name for the kind of effect, such as `hit`.
    pub name: String,
    /// A number of the game's own, such as the seat that was hit.
    pub value: i32,
}

/// An instruction for the game about one effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EffectEvent {
    /// Start the effect.
    Play(Effect),
    /// Stop the effect if it is still playing. A rollback has shown that it did not happen.
    Cancel(Effect),
}

/// What a game's step knows besides its inputs. The default is frame 0, and discards effects.
#[derive(Debug, Default)]
pub struct StepContext<'a> {
    frame: Frame,
    is_resimulation: bool,
    effects: Option<&'a mut EffectTracker>,
}

impl<'a> StepContext<'a> {
    /// Returns the context for the first simulation of `frame`, which discards effects. Use it to step a game yourself.
    pub fn at(frame: Frame) -> StepContext<'a> {
        StepContext::new(frame, false, None)
    }

    pub(super) fn new(frame: Frame, is_resimulation: bool, effects: Option<&'a mut EffectTracker>) -> StepContext<'a> {
        StepContext { frame, is_resimulation, effects }
    }

    /// Returns the frame that this step produces. A match's first step produces frame 1.
    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// Returns whether a rollback is simulating this frame again. The game's state must never depend on the answer.
    pub fn is_resimulation(&self) -> bool {
        self.is_resimulation
    }

    /// Emits an effect. Emit it in every simulation of the frame, resimulations included, or it is cancelled. If a
    /// rollback only moves an effect with the same `name` and `value` to another frame, the effect is not played again.
    pub fn emit_effect(&mut self, name: &str, value: i32) {
        if let Some(effects) = &mut self.effects {
            effects.emit(name, value);
        }
    }
}

/// Compares the effects of each simulation with those that have been played, and queues the differences for the game.
#[derive(Debug, Default)]
pub(super) struct EffectTracker {
    /// The frame that is being simulated.
    frame: Frame,
    /// Whether that frame is recent enough for its new effects to be played.
    is_recent: bool,
    /// The played effects that a rollback could still take away, in frame order.
    played: VecDeque<Effect>,
    /// The played effects of frames that have been rolled back, which no resimulation has emitted again yet.
    undone: VecDeque<Effect>,
    events: VecDeque<EffectEvent>,
    last_id: u32,
}

impl EffectTracker {
    /// Prepares for a simulation of `frame`, on the way to the frame `target`.
    pub(super) fn begin_frame(&mut self, frame: Frame, target: Frame) {
        self.undo_after(frame - 1);
        self.frame = frame;
        self.is_recent = target.since(frame) < MAX_EFFECT_AGE_FRAMES;
    }

    /// Takes an effect from the frame that is being simulated.
    pub(super) fn emit(&mut self, name: &str, value: i32) {
        let index = self.undone.iter().position(|effect| effect.name == name && effect.value == value);
        if let Some(effect) = index.and_then(|index| self.undone.remove(index)) {
            self.played.push_back(Effect { frame: self.frame, ..effect });
        } else if self.is_recent && self.played.len() + self.undone.len() < MAX_UNCONFIRMED_EFFECTS {
            self.last_id = self.last_id.wrapping_add(1);
            let effect = Effect { id: self.last_id, frame: self.frame, name: name.into(), value };
            self.played.push_back(effect.clone());
            self.push_event(EffectEvent::Play(effect));
        }
    }

    /// Ends a run of simulations whose last frame was `newest`. Cancels each effect that the run has taken away, and
    /// forgets the effects up to the frame `confirmed`, which nothing can cancel.
    pub(super) fn settle(&mut self, confirmed: Frame, newest: Frame) {
        self.undo_after(newest);
        while let Some(effect) = self.undone.pop_front() {
            self.push_event(EffectEvent::Cancel(effect));
        }
        while self.played.pop_front_if(|effect| effect.frame <= confirmed).is_some() {}
    }

    /// Removes and returns the oldest waiting event.
    pub(super) fn next_event(&mut self) -> Option<EffectEvent> {
        self.events.pop_front()
    }

    fn undo_after(&mut self, frame: Frame) {
        while let Some(effect) = self.played.pop_back_if(|effect| effect.frame > frame) {
            self.undone.push_front(effect);
        }
    }

    fn push_event(&mut self, event: EffectEvent) {
        if self.events.len() == MAX_WAITING_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }
}
