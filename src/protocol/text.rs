//! Makes text from clients, files and other programs safe to log and show.
//!
//! Text is cleaned once, where it enters the program. Cleaning replaces control characters and limits the length.

use std::fmt::Write;

use serde::{Deserialize, Deserializer};

pub(crate) const MAX_NAME_BYTES: usize = 64;
pub(crate) const MAX_REASON_BYTES: usize = 256;

/// Returns whether a character could move a cursor, break a line or reorder the text around it. Besides the control
/// characters, those are Unicode's line and paragraph separators and its marks of text direction.
fn is_unsafe_to_show(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Returns `text` with every unsafe character replaced by U+FFFD, and cut to at most `max_bytes`.
pub(crate) fn clean(text: &str, max_bytes: usize) -> String {
    let mut cleaned = String::new();
    for c in text.chars().map(|c| if is_unsafe_to_show(c) { char::REPLACEMENT_CHARACTER } else { c }) {
        if cleaned.len() + c.len_utf8() > max_bytes {
            break;
        }
        cleaned.push(c);
    }
    cleaned
}

/// Cleans a name, such as that of a player, a mode or a map.
pub(crate) fn name(text: &str) -> String {
    clean(text, MAX_NAME_BYTES)
}

/// Returns `name` with `number` after it, as in "ada (2)". A long name is cut, so that the number always fits.
pub(crate) fn numbered_name(name: &str, number: u8) -> String {
    let suffix = format!(" ({number})");
    clean(name, MAX_NAME_BYTES - suffix.len()) + &suffix
}

/// Cleans a sentence, such as the reason for a close or an error.
pub(crate) fn reason(text: &str) -> String {
    clean(text, MAX_REASON_BYTES)
}

/// Decodes a string and cleans it as a [`name`], for serde's `deserialize_with`.
pub(super) fn deserialize_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(name(&String::deserialize(deserializer)?))
}

/// Decodes a string and cleans it as a [`reason`], for serde's `deserialize_with`.
pub(super) fn deserialize_reason<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(reason(&String::deserialize(deserializer)?))
}

/// Returns whether `part` is allowed on either side of the slash in a room's name, `KIND/NAME`. `KIND` names a room
/// table of the server's config, and `NAME` one room of that kind. The rules keep a part from being read as a path.
pub(crate) fn is_room_part(part: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    (1..=MAX_NAME_BYTES).contains(&part.len()) && part.bytes().all(allowed) && !part.starts_with('.')
}

/// Returns `bytes` in lower-case hexadecimal.
pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_loses_its_escapes_and_is_cut_between_characters() {
        assert_eq!(name("a\x1b[2J\n\u{202e}b"), "a\u{fffd}[2J\u{fffd}\u{fffd}b");
        assert_eq!(name(&"€".repeat(100)), "€".repeat(21));
    }

    #[test]
    fn a_room_name_cannot_be_a_path() {
        assert!(is_room_part("match-7_a.b"));
        assert!(["", "..", "a/b", "a\\b", "a\n", &"x".repeat(65)].iter().all(|part| !is_room_part(part)));
    }
}
