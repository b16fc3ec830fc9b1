//! A client's inputs. All that are unacknowledged are repeated, each as its changes from the one before.

use crate::arena::FIRST_OBJECTIVE_TAG;
use crate::arena::movement::input::{Input, Shot};
use crate::arena::movement::state::Buttons;
use crate::geometry::Aim;
use crate::protocol::{MODE_DATAGRAM_BYTES, Malformed, Reader, put};
use crate::time::{Tick, View};

/// The most inputs in one message, and the most that a client keeps.
pub(crate) const MAX_INPUTS: usize = 128;
/// No input's encoding is longer.
const MAX_INPUT_BYTES: usize = 56;

const GAP: u8 = 1;
const WALK: u8 = 1 << 1;
const AIM: u8 = 1 << 2;
const STATE: u8 = 1 << 3;
const VIEW: u8 = 1 << 4;
const SHOT: u8 = 1 << 5;
const OWN_BUTTONS: u8 = 1 << 6;
const CLASS: u8 = 1 << 7;

impl Input {
    /// Buttons, weapon and life.
    fn state(&self) -> [u8; 3] {
        [self.intent.buttons.parts().0, self.intent.weapon, self.life]
    }

    /// The input that follows this one if nothing changes.
    fn repeated(&self) -> Input {
        Input { tick: self.tick + 1, view: self.view.later(1), shot: None, ..*self }
    }

    /// What the first input of a message is compared with.
    fn blank(tick: Tick) -> Input {
        Input { tick, view: View::at(tick), ..Input::default() }
    }

    fn put(&self, expected: &Input, buffer: &mut Vec<u8>) {
        let start = buffer.len();
        buffer.push(0);
        let mut field = |flag: u8, present: bool, write: &dyn Fn(&mut Vec<u8>)| {
            if present {
                buffer[start] |= flag;
                write(buffer);
            }
        };
        let (mine, theirs) = (&self.intent, &expected.intent);
        field(GAP, self.tick != expected.tick, &|buffer| put(buffer, &(self.tick.0 - expected.tick.0)));
        field(WALK, mine.walk != theirs.walk, &|buffer| put(buffer, &mine.walk));
        field(AIM, mine.aim != theirs.aim, &|buffer| put_aim(buffer, mine.aim));
        field(STATE, self.state() != expected.state(), &|buffer| put(buffer, &self.state()));
        field(VIEW, self.view != expected.view, &|buffer| put_view(buffer, self.view, self.tick));
        if let Some(shot) = self.shot {
            field(SHOT, true, &|buffer| put_shot(buffer, shot, self.tick));
        }
        let own = mine.buttons.parts().1;
        field(OWN_BUTTONS, own != theirs.buttons.parts().1, &|buffer| put(buffer, &own));
        field(CLASS, mine.class != theirs.class, &|buffer| buffer.push(mine.class.map_or(0, |it| it.wrapping_add(1))));
    }

    fn take(expected: Input, body: &mut Reader<'_>) -> Result<Input, Malformed> {
        let (mut input, flags) = (expected, body.take::<u8>()?);
        if flags & GAP != 0 {
            input.tick = input.tick.offset(body.take::<u32>()?.into()).ok_or(Malformed)?;
        }
        if flags & WALK != 0 {
            input.intent.walk = body.take()?;
        }
        if flags & AIM != 0 {
            input.intent.aim = take_aim(body)?;
        }
        if flags & STATE != 0 {
            let [buttons, weapon, life]: [u8; 3] = body.take()?;
            let buttons = Buttons::from_parts(buttons, input.intent.buttons.parts().1);
            (input.intent.buttons, input.intent.weapon, input.life) = (buttons, weapon, life);
        }
        if flags & VIEW != 0 {
            input.view = take_view(body, input.tick)?;
        }
        if flags & SHOT != 0 {
            input.shot = Some(take_shot(body, input.tick)?);
        }
        if flags & OWN_BUTTONS != 0 {
            input.intent.buttons = Buttons::from_parts(input.intent.buttons.parts().0, body.take()?);
        }
        if flags & CLASS != 0 {
            input.intent.class = body.take::<u8>()?.checked_sub(1);
        }
        Ok(input)
    }
}

/// What a client of the second form says of its snapshots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SnapshotReceipt {
    /// Bit n is set unless the snapshot n + 1 ticks before the acknowledged one came before any later one did.
    pub(crate) missed: u16,
    /// In how many snapshots running it wants each cue; 0 for no cues.
    pub(crate) copies: u8,
}

impl SnapshotReceipt {
    /// Bit n is set if it has the snapshot n ticks before the acknowledged one.
    pub(crate) fn had(self) -> u64 {
        u64::from(!self.missed) << 1 | 1
    }
}

/// A message for the objective that goes with the input for `tick`, and with what was then on screen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct AimedMessage {
    pub(crate) tick: Tick,
    pub(crate) shot: Shot,
    pub(crate) tag: u8,
    pub(crate) body: Vec<u8>,
}

impl AimedMessage {
    pub(crate) const MAX_BODY_BYTES: usize = 128;
    /// For all that a client has unacknowledged. They leave room in a datagram for some inputs.
    pub(crate) const MAX_TOTAL_BYTES: usize = 768;
    /// The most that one takes beside its body.
    const HEAD_BYTES: usize = 24;

    pub(crate) fn most_bytes(&self) -> usize {
        AimedMessage::HEAD_BYTES + self.body.len()
    }

    fn take(body: &mut Reader<'_>) -> Result<AimedMessage, Malformed> {
        let tick = body.take()?;
        let (shot, (tag, bytes)): (_, (u8, &[u8])) = (take_shot(body, tick)?, body.take()?);
        let is_allowed = tag >= FIRST_OBJECTIVE_TAG && bytes.len() <= AimedMessage::MAX_BODY_BYTES;
        is_allowed.then(|| AimedMessage { tick, shot, tag, body: bytes.to_vec() }).ok_or(Malformed)
    }
}

/// The body of one `INPUTS` message.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Inputs {
    /// The newest snapshot that the client has.
    pub(crate) acknowledged: Option<Tick>,
    /// In order of tick.
    pub(crate) inputs: Vec<Input>,
    /// A client of the first form has none.
    pub(crate) receipt: Option<SnapshotReceipt>,
    pub(crate) aimed: Vec<AimedMessage>,
}

impl Inputs {
    /// Writes the oldest of `inputs` that fit in a datagram, in the first form.
    #[cfg(test)]
    pub(crate) fn put<'a>(acknowledged: Option<Tick>, inputs: impl Iterator<Item = &'a Input>, buffer: &mut Vec<u8>) {
        Inputs::put_within(MODE_DATAGRAM_BYTES, acknowledged, inputs, buffer);
    }

    /// Writes the oldest of `inputs` that fit in a datagram beside all of `aimed`.
    pub(crate) fn put_whole<'a>(
        (acknowledged, receipt): (Option<Tick>, SnapshotReceipt),
        inputs: impl Iterator<Item = &'a Input>,
        aimed: &[AimedMessage],
        buffer: &mut Vec<u8>,
    ) {
        let tail_bytes = size_of::<SnapshotReceipt>() + 1 + aimed.iter().map(AimedMessage::most_bytes).sum::<usize>();
        Inputs::put_within(MODE_DATAGRAM_BYTES.saturating_sub(tail_bytes), acknowledged, inputs, buffer);
        put(buffer, &(receipt.missed, receipt.copies, aimed.len() as u8));
        for message in aimed {
            put(buffer, &message.tick);
            put_shot(buffer, message.shot, message.tick);
            put(buffer, &(message.tag, &message.body));
        }
    }

    fn put_within<'a>(
        limit: usize,
        acknowledged: Option<Tick>,
        inputs: impl Iterator<Item = &'a Input>,
        buffer: &mut Vec<u8>,
    ) {
        let mut inputs = inputs.take(MAX_INPUTS).peekable();
        let mut expected = Input::blank(inputs.peek().map_or(Tick(0), |first| first.tick));
        put(buffer, &(acknowledged, expected.tick, 0u8));
        let count_at = buffer.len() - 1;
        while let Some(input) = inputs.next_if(|_| buffer.len() + MAX_INPUT_BYTES < limit) {
            input.put(&expected, buffer);
            buffer[count_at] += 1;
            expected = input.repeated();
        }
    }

    /// Replaces this with the message in `body`, keeping its allocation.
    pub(crate) fn take(&mut self, mut body: Reader<'_>) -> Result<(), Malformed> {
        let (acknowledged, first, count): (_, Tick, u8) = body.take()?;
        if usize::from(count) > MAX_INPUTS {
            return Err(Malformed);
        }
        self.acknowledged = acknowledged;
        self.inputs.clear();
        for _ in 0..count {
            let expected = self.inputs.last().map_or(Input::blank(first), Input::repeated);
            self.inputs.push(Input::take(expected, &mut body)?);
        }
        let tail = body.take::<(u16, u8, u8)>().ok();
        self.receipt = tail.map(|(missed, copies, _)| SnapshotReceipt { missed, copies });
        self.aimed.clear();
        for _ in 0..tail.map_or(0, |(.., count)| count) {
            self.aimed.push(AimedMessage::take(&mut body)?);
        }
        Ok(())
    }
}

fn put_shot(buffer: &mut Vec<u8>, shot: Shot, input: Tick) {
    put_view(buffer, shot.view, input);
    put_aim(buffer, shot.aim);
    buffer.push(shot.fraction);
}

fn take_shot(body: &mut Reader<'_>, input: Tick) -> Result<Shot, Malformed> {
    Ok(Shot { view: take_view(body, input)?, aim: take_aim(body)?, fraction: body.take()? })
}

fn put_aim(buffer: &mut Vec<u8>, aim: Aim) {
    put(buffer, &(aim.yaw.to_le_bytes(), aim.pitch.to_le_bytes()));
}

fn take_aim(body: &mut Reader<'_>) -> Result<Aim, Malformed> {
    Ok(Aim { yaw: u16::from_le_bytes(body.take()?), pitch: i16::from_le_bytes(body.take()?) })
}

fn put_view(buffer: &mut Vec<u8>, view: View, input: Tick) {
    put(buffer, &(input.since(view.from()), view.span(), view.fraction()));
}

fn take_view(body: &mut Reader<'_>, input: Tick) -> Result<View, Malformed> {
    let (behind, span, fraction): (i64, u8, u8) = body.take()?;
    let from = behind.checked_neg().and_then(|ahead| input.offset(ahead)).ok_or(Malformed)?;
    View::new(from, from + span.into(), fraction).ok_or(Malformed)
}
