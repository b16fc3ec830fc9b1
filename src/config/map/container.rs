//! Tells a `.glb` from a `.gltf` by its content, and finds the JSON and the binary chunk.

use super::error::{Cause, Result};

const HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

/// A file's JSON, and its binary chunk if it has one.
pub(super) fn split(file: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    if file.starts_with(b"glTF") { chunks(file) } else { Ok((file, None)) }
}

fn chunks(file: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let truncated = |expected| Cause::Truncated { found: file.len(), expected };
    let (version, length) = word(file, 4).zip(word(file, 8)).ok_or(truncated(HEADER_BYTES))?;
    if version != 2 {
        return Err(Cause::Version(version.to_string()));
    }
    if file.len() != length {
        return Err(if file.len() < length { truncated(length) } else { Cause::Overlong });
    }
    let (json, rest) = chunk(&file[HEADER_BYTES..], b"JSON")?;
    let json = json.ok_or_else(|| Cause::Damaged("its first chunk is not JSON".into()))?;
    Ok((json, if rest.is_empty() { None } else { chunk(rest, b"BIN\0")?.0 }))
}

/// The first chunk's content if it is of this `kind`, and the bytes after it.
fn chunk<'a>(bytes: &'a [u8], kind: &[u8; 4]) -> Result<(Option<&'a [u8]>, &'a [u8])> {
    let parts = word(bytes, 0).and_then(|length| bytes.get(CHUNK_HEADER_BYTES..)?.split_at_checked(length));
    let (content, rest) = parts.ok_or_else(|| Cause::Damaged("a chunk runs past the end of the file".into()))?;
    Ok((bytes[4..].starts_with(kind).then_some(content), rest))
}

fn word(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}
