//! Turns the bytes of a user's file into text. Configs, bot scripts, secrets, certificates, glTF levels and the
//! server's saved state all come through [`decode_text`], so they agree on byte-order marks and encodings.

use std::borrow::Cow;

/// The text of a file, and how well its bytes decoded.
pub(crate) struct DecodedText<'a> {
    /// The text without its byte-order mark. U+FFFD replaces each invalid sequence of bytes.
    pub(crate) text: Cow<'a, str>,
    /// Whether any sequence of bytes was invalid.
    pub(crate) is_malformed: bool,
    /// Whether the bytes were read as UTF-8, and not as UTF-16.
    pub(crate) is_utf8: bool,
}

/// Returns the text of a PEM file, with every byte-order mark removed. A bundle that was joined from several files can
/// have a byte-order mark before each.
pub(crate) fn decode_pem(bytes: &[u8]) -> String {
    decode_text(bytes).text.replace('\u{feff}', "")
}

/// Decodes `bytes` as UTF-8, or as UTF-16 if they start with its byte-order mark, as files from Windows shells do.
pub(crate) fn decode_text(bytes: &[u8]) -> DecodedText<'_> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    DecodedText { text, is_malformed, is_utf8: encoding == encoding_rs::UTF_8 }
}
