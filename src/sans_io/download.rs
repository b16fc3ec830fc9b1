//! A level on its way to a client.

use std::borrow::Cow;

use crate::geometry::{Level, LevelError};
use crate::protocol::{LevelForm, Malformed, Message, tag};

/// How far the download of a room's level has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias("progress", "loading screen"))]
pub struct Download {
    /// The bytes that have come.
    pub received: usize,
    /// How many there will be. A server that cannot compress levels does not say.
    pub total: Option<usize>,
}

impl Download {
    /// From 0 to 1, if the total is known.
    pub fn share(&self) -> Option<f32> {
        self.total.map(|total| (self.received as f32 / total.max(1) as f32).min(1.0))
    }
}

#[derive(Default)]
pub(super) struct Pieces {
    bytes: Vec<u8>,
    form: LevelForm,
}

impl Pieces {
    /// Takes a piece in either form.
    pub(super) fn add(&mut self, message: Message<'_>) -> Result<Download, Malformed> {
        let mut body = message.reader();
        self.form = if message.tag == tag::PACKED_LEVEL { LevelForm::Packed } else { LevelForm::Plain };
        let total = if self.form == LevelForm::Packed { Some(body.take::<u32>()? as usize) } else { None };
        self.bytes.extend_from_slice(body.take()?);
        let received = self.bytes.len();
        if received <= Level::MAX_BYTES { Ok(Download { received, total }) } else { Err(Malformed) }
    }

    /// What has come, as [`Level::bytes`].
    pub(super) fn level_bytes(&self) -> Result<Cow<'_, [u8]>, LevelError> {
        match self.form {
            LevelForm::Plain => Ok(Cow::Borrowed(&self.bytes)),
            LevelForm::Packed => Level::unpack(&self.bytes).map(Cow::Owned),
        }
    }
}
