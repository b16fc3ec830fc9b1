//! Splits a glTF file into its JSON and its binary data, as the first step of loading a map.
//!
//! A `.glb` is a header followed by a JSON chunk and an optional binary chunk. A `.gltf` is only JSON. The file's
//! content decides which form it has, and its extension does not matter.

use super::error::{Cause, Result};

/// The size of a `.glb` header, which holds the magic `glTF`, the version and the file's length.
const HEADER_BYTES: usize = 12;
/// The size of a chunk's header, which holds the chunk's length and type.
const CHUNK_HEADER_BYTES: usize = 8;

/// Returns the JSON of `file`, and its binary chunk if it has one.
pub(super) fn split(file: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    if file.starts_with(b"glTF") { split_glb(file) } else { Ok((file, None)) }
}

/// Checks the header of a `.glb` file, and returns its JSON chunk and its binary chunk, if any.
fn split_glb(file: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let truncated = |expected| Cause::Truncated { found: file.len(), expected };
    let (version, length) = read_u32(file, 4).zip(read_u32(file, 8)).ok_or(truncated(HEADER_BYTES))?;
    if version != 2 {
        return Err(Cause::Version(version.to_string()));
    }
    if file.len() != length {
        return Err(if file.len() < length { truncated(length) } else { Cause::Overlong });
    }
    let (json, rest) = take_chunk(&file[HEADER_BYTES..], b"JSON")?;
    let json = json.ok_or_else(|| Cause::Damaged("its first chunk is not JSON".into()))?;
    Ok((json, if rest.is_empty() { None } else { take_chunk(rest, b"BIN\0")?.0 }))
}

/// Splits the first chunk off `bytes`. Returns the chunk's content if its type is `kind`, and the bytes after the
/// chunk.
fn take_chunk<'a>(bytes: &'a [u8], kind: &[u8; 4]) -> Result<(Option<&'a [u8]>, &'a [u8])> {
    let parts = read_u32(bytes, 0).and_then(|length| bytes.get(CHUNK_HEADER_BYTES..)?.split_at_checked(length));
    let (content, rest) = parts.ok_or_else(|| Cause::Damaged("a chunk runs past the end of the file".into()))?;
    Ok((bytes[4..].starts_with(kind).then_some(content), rest))
}

/// Reads a little-endian `u32` at `offset`. Returns `None` if `bytes` is too short.
fn read_u32(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?) as usize)
}
