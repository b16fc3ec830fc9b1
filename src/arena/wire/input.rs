//! The inputs message, which a client sends in each datagram.
//!
//! It repeats every input that the server has not acknowledged, so a lost datagram loses nothing. Each input is written
//! as its changes from the one before. The message also says which snapshots the client has. A *view* is the past
//! moment at which the client drew the other players: the ticks of two snapshots, and a fraction between them. The
//! server needs the view for lag compensation. Each `take` function reads what the matching `put` function wrote.

use bitflags::bitflags;

use super::FIRST_OBJECTIVE_TAG;
use crate::arena::movement::input::{Input, Shot};
use crate::arena::movement::state::Buttons;
use crate::geometry::Aim;
use crate::protocol::{MODE_DATAGRAM_BYTES, Malformed, Reader, put};
use crate::time::{Tick, View};

/// The most inputs in one message, and the most that a client keeps.
pub(crate) const MAX_INPUTS: usize = 128;
/// No input's encoding is longer than this, with the message's own framing.
const MAX_INPUT_BYTES: usize = 56;

bitflags! {
    /// The parts of an input that are written, in the order that they follow this byte.
    #[derive(Clone, Copy)]
    struct Changed: u8 {
        /// The input is not for the tick after the previous input's.
        const GAP = 1;
        const WALK = 1 << 1;
        const AIM = 1 << 2;
        const BUTTONS = 1 << 3;
        /// The weapon, the class or the spawn counter (`life`).
        const LOADOUT = 1 << 4;
        const VIEW = 1 << 5;
        const SHOT = 1 << 6;
    }
}

impl Input {
    /// Returns the three fields that share the `LOADOUT` flag: the weapon, the class asked for, and the spawn counter.
    fn loadout(&self) -> (u8, Option<u8>, u8) {
        (self.intent.weapon, self.intent.class, self.life)
    }

    /// Returns the input that follows this one if the player changes nothing. Its tick and its view are one tick later,
    /// and it has no shot.
    fn repeated(&self) -> Input {
        Input { tick: self.tick + 1, view: self.view.later(1), shot: None, ..*self }
    }

    /// Returns the input that a message's first input is written against.
    fn blank(tick: Tick) -> Input {
        Input { tick, view: View::at(tick), ..Input::default() }
    }

    /// Writes the parts in which this input differs from `expected`.
    fn put(&self, expected: &Input, buffer: &mut Vec<u8>) {
        let mut changed = Changed::empty();
        changed.set(Changed::GAP, self.tick != expected.tick);
        changed.set(Changed::WALK, self.intent.walk != expected.intent.walk);
        changed.set(Changed::AIM, self.intent.aim != expected.intent.aim);
        changed.set(Changed::BUTTONS, self.intent.buttons != expected.intent.buttons);
        changed.set(Changed::LOADOUT, self.loadout() != expected.loadout());
        changed.set(Changed::VIEW, self.view != expected.view);
        changed.set(Changed::SHOT, self.shot.is_some());
        buffer.push(changed.bits());
        if changed.contains(Changed::GAP) {
            put(buffer, &(self.tick.0 - expected.tick.0));
        }
        if changed.contains(Changed::WALK) {
            put(buffer, &self.intent.walk);
        }
        if changed.contains(Changed::AIM) {
            put_aim(buffer, self.intent.aim);
        }
        if changed.contains(Changed::BUTTONS) {
            put(buffer, &self.intent.buttons);
        }
        if changed.contains(Changed::LOADOUT) {
            put(buffer, &self.loadout());
        }
        if changed.contains(Changed::VIEW) {
            put_view(buffer, self.view, self.tick);
        }
        if let Some(shot) = self.shot {
            put_shot(buffer, shot, self.tick);
        }
    }

    /// Reads one input. Each part that was not written keeps its value from `expected`.
    fn take(expected: Input, body: &mut Reader<'_>) -> Result<Input, Malformed> {
        let changed = Changed::from_bits(body.take()?).ok_or(Malformed)?;
        let mut input = expected;
        if changed.contains(Changed::GAP) {
            input.tick = input.tick.offset(body.take::<u32>()?.into()).ok_or(Malformed)?;
        }
        if changed.contains(Changed::WALK) {
            input.intent.walk = body.take()?;
        }
        if changed.contains(Changed::AIM) {
            input.intent.aim = take_aim(body)?;
        }
        if changed.contains(Changed::BUTTONS) {
            input.intent.buttons = Buttons::from_bits(body.take()?).ok_or(Malformed)?;
        }
        if changed.contains(Changed::LOADOUT) {
            (input.intent.weapon, input.intent.class, input.life) = body.take()?;
        }
        if changed.contains(Changed::VIEW) {
            input.view = take_view(body, input.tick)?;
        }
        if changed.contains(Changed::SHOT) {
            input.shot = Some(take_shot(body, input.tick)?);
        }
        Ok(input)
    }
}

/// Says which snapshots a client has, so that the server can choose baselines and repeat what was lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SnapshotReceipt {
    /// The newest snapshot that the client has, or `None` before the first.
    pub(crate) newest: Option<Tick>,
    /// Bit n is set if the client lacks the snapshot n + 1 ticks before `newest`, or got it only after a later one.
    pub(crate) missed: u16,
    /// In how many snapshots in a row the client wants each tick's cues (effects such as tracers), which are repeated
    /// to survive packet loss. With 0, it wants no cues.
    pub(crate) cue_copies: u8,
}

impl SnapshotReceipt {
    /// Returns a word whose bit n is set if the client has the snapshot n ticks before `newest`.
    pub(crate) fn received_bits(self) -> u64 {
        u64::from(!self.missed) << 1 | 1
    }
}

/// A game's own message that is lag compensated. It goes with the input for `tick`. `shot` holds the player's view and
/// aim at that moment, and fires no weapon.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct AimedMessage {
    pub(crate) tick: Tick,
    pub(crate) shot: Shot,
    /// The message's type number, which is at least `FIRST_OBJECTIVE_TAG`.
    pub(crate) tag: u8,
    pub(crate) body: Vec<u8>,
}

impl AimedMessage {
    pub(crate) const MAX_BODY_BYTES: usize = 128;
    /// The limit on all of a client's unacknowledged aimed messages together. It leaves room in a datagram for inputs.
    pub(crate) const MAX_TOTAL_BYTES: usize = 768;
    /// The most that a message takes beside its body.
    const MAX_HEAD_BYTES: usize = 24;

    /// Returns the most bytes that this message's encoding can have.
    pub(crate) fn max_bytes(&self) -> usize {
        AimedMessage::MAX_HEAD_BYTES + self.body.len()
    }

    fn put(&self, buffer: &mut Vec<u8>) {
        put(buffer, &self.tick);
        put_shot(buffer, self.shot, self.tick);
        put(buffer, &(self.tag, &self.body));
    }

    /// Reads one message. Fails if its tag is not a game's own, or if its body is too long.
    fn take(body: &mut Reader<'_>) -> Result<AimedMessage, Malformed> {
        let tick = body.take()?;
        let shot = take_shot(body, tick)?;
        let (tag, bytes): (u8, &[u8]) = body.take()?;
        if tag < FIRST_OBJECTIVE_TAG || bytes.len() > AimedMessage::MAX_BODY_BYTES {
            return Err(Malformed);
        }
        Ok(AimedMessage { tick, shot, tag, body: bytes.to_vec() })
    }
}

/// The body of one inputs message.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Inputs {
    pub(crate) receipt: SnapshotReceipt,
    pub(crate) aimed: Vec<AimedMessage>,
    /// The inputs, in order of tick.
    pub(crate) inputs: Vec<Input>,
}

impl Inputs {
    /// Fills `buffer` with a message's body, which has all of `aimed` and as many of the oldest `inputs` as then fit in
    /// a datagram.
    pub(crate) fn encode<'a>(
        receipt: SnapshotReceipt,
        aimed: &[AimedMessage],
        inputs: impl Iterator<Item = &'a Input>,
        buffer: &mut Vec<u8>,
    ) {
        buffer.clear();
        put(buffer, &(receipt.newest, receipt.missed, receipt.cue_copies, aimed.len() as u8));
        aimed.iter().for_each(|message| message.put(buffer));

        let mut inputs = inputs.take(MAX_INPUTS).peekable();
        let mut expected = Input::blank(inputs.peek().map_or(Tick(0), |first| first.tick));
        put(buffer, &expected.tick);
        let count_index = buffer.len();
        buffer.push(0);
        while let Some(input) = inputs.next_if(|_| buffer.len() + MAX_INPUT_BYTES < MODE_DATAGRAM_BYTES) {
            input.put(&expected, buffer);
            buffer[count_index] += 1;
            expected = input.repeated();
        }
    }

    /// Replaces this message with the one in `body`, and keeps its allocations.
    pub(crate) fn decode(&mut self, mut body: Reader<'_>) -> Result<(), Malformed> {
        let (newest, missed, cue_copies, aimed_count): (_, _, _, u8) = body.take()?;
        self.receipt = SnapshotReceipt { newest, missed, cue_copies };
        self.aimed.clear();
        for _ in 0..aimed_count {
            self.aimed.push(AimedMessage::take(&mut body)?);
        }

        let (first_tick, input_count): (Tick, u8) = body.take()?;
        if usize::from(input_count) > MAX_INPUTS {
            return Err(Malformed);
        }
        self.inputs.clear();
        for _ in 0..input_count {
            let expected = self.inputs.last().map_or(Input::blank(first_tick), Input::repeated);
            self.inputs.push(Input::take(expected, &mut body)?);
        }
        body.finish()
    }
}

/// Writes a shot's view, its aim, and how far through the previous input's move the shooter was, in 256ths.
fn put_shot(buffer: &mut Vec<u8>, shot: Shot, input_tick: Tick) {
    put_view(buffer, shot.view, input_tick);
    put_aim(buffer, shot.aim);
    buffer.push(shot.fraction);
}

fn take_shot(body: &mut Reader<'_>, input_tick: Tick) -> Result<Shot, Malformed> {
    Ok(Shot { view: take_view(body, input_tick)?, aim: take_aim(body)?, fraction: body.take()? })
}

/// Writes the yaw and the pitch as two bytes each, and not as `put`'s usual variable-length integers.
fn put_aim(buffer: &mut Vec<u8>, aim: Aim) {
    put(buffer, &(aim.yaw.to_le_bytes(), aim.pitch.to_le_bytes()));
}

fn take_aim(body: &mut Reader<'_>) -> Result<Aim, Malformed> {
    Ok(Aim { yaw: u16::from_le_bytes(body.take()?), pitch: i16::from_le_bytes(body.take()?) })
}

/// Writes how many ticks before `input_tick` the view's earlier snapshot is, the ticks from there to its later
/// snapshot, and the fraction between the two in 256ths.
fn put_view(buffer: &mut Vec<u8>, view: View, input_tick: Tick) {
    put(buffer, &(input_tick.since(view.from()), view.span(), view.fraction()));
}

fn take_view(body: &mut Reader<'_>, input_tick: Tick) -> Result<View, Malformed> {
    let (ticks_behind, span, fraction): (i64, u8, u8) = body.take()?;
    let from = ticks_behind.checked_neg().and_then(|offset| input_tick.offset(offset)).ok_or(Malformed)?;
    View::new(from, from + span.into(), fraction).ok_or(Malformed)
}
