//! The messages that carry a level.

use super::{put_message, tag};
use crate::geometry::Level;

const PIECE_BYTES: usize = 32 * 1024;

/// How a client takes a level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum LevelForm {
    #[default]
    Plain,
    Packed,
}

impl LevelForm {
    pub(crate) fn of(self, level: &Level) -> &[u8] {
        match self {
            LevelForm::Plain => level.bytes(),
            LevelForm::Packed => level.packed(),
        }
    }

    /// The messages for a level's `bytes` in this form, one at a time, each with how many of the bytes it holds.
    pub(crate) fn pieces(self, bytes: &[u8]) -> impl Iterator<Item = (Vec<u8>, usize)> {
        bytes.chunks(PIECE_BYTES).map(move |piece| {
            let mut message = Vec::new();
            match self {
                LevelForm::Plain => put_message(&mut message, tag::LEVEL, piece),
                LevelForm::Packed => put_message(&mut message, tag::PACKED_LEVEL, &(bytes.len(), piece)),
            }
            (message, piece.len())
        })
    }
}
