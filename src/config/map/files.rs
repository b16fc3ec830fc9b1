//! Reads a map file and the buffer files that it refers to, for the map loader.
//!
//! A map is not trusted. Its buffers must be regular files inside the map's own folder, and all the files together must
//! fit in one budget of bytes.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::percent_decode_str;

use super::MAX_BYTES;
use super::document::Buffer;
use super::error::{Cause, Result, quote};

/// The folder that holds the map, from which the map's buffer files are read.
pub(super) struct MapFolder {
    /// The folder's real path, after following symbolic links.
    path: PathBuf,
    /// The number of bytes that this load may still read.
    bytes_left: u64,
    /// The buffer files that have been read, relative to `path`.
    buffer_files: Vec<PathBuf>,
}

/// The place that a map is read from: a file on disk, or bytes that are built into the program.
#[derive(Clone)]
pub(super) enum MapSource {
    File(PathBuf),
    BuiltIn(&'static [u8]),
}

impl MapSource {
    /// Returns the map's bytes, and the folder for its buffers. A built-in map has a budget of 0 bytes for buffer
    /// files.
    pub(super) fn open(&self) -> Result<(Vec<u8>, MapFolder)> {
        let file = match self {
            MapSource::File(path) => path.canonicalize()?,
            MapSource::BuiltIn(bytes) => return Ok((bytes.to_vec(), MapFolder::new(Path::new(""), 0))),
        };
        let mut folder = MapFolder::new(file.parent().ok_or(Cause::NotAFile)?, MAX_BYTES);
        Ok((folder.read(&file)?, folder))
    }

    /// Returns the map's own path, and the path of each buffer file that `folder` has read. A built-in map has no
    /// paths.
    pub(super) fn paths(&self, folder: &MapFolder) -> Vec<PathBuf> {
        let MapSource::File(map) = self else { return Vec::new() };
        let buffers = folder.buffer_files.iter().map(|buffer| map.with_file_name(buffer));
        std::iter::once(map.clone()).chain(buffers).collect()
    }
}

impl MapFolder {
    fn new(path: &Path, bytes_left: u64) -> MapFolder {
        MapFolder { path: path.to_owned(), bytes_left, buffer_files: Vec::new() }
    }

    /// Returns the bytes of each of `buffers`, or the reason that the buffer cannot be read. `binary` is the binary
    /// chunk of a `.glb`, which only the first buffer can use.
    pub(super) fn load_buffers<'a>(
        &mut self,
        buffers: &[Buffer],
        binary: Option<&'a [u8]>,
    ) -> Vec<Result<Cow<'a, [u8]>>> {
        let load = |(index, buffer): (usize, &Buffer)| {
            self.load_buffer(buffer, binary.filter(|_| index == 0)).map_err(|cause| {
                let file = buffer.uri.as_deref().filter(|uri| !uri.starts_with("data:"));
                Cause::Buffer { name: file.map_or_else(|| index.to_string(), quote), cause: Box::new(cause) }
            })
        };
        buffers.iter().enumerate().map(load).collect()
    }

    /// Returns the bytes of one `buffer`, from the `binary` chunk, from a `data:` URI or from a file.
    fn load_buffer<'a>(&mut self, buffer: &Buffer, binary: Option<&'a [u8]>) -> Result<Cow<'a, [u8]>> {
        let bytes: Cow<[u8]> = match &buffer.uri {
            None => binary.ok_or_else(|| Cause::Damaged("it has neither a uri nor a binary chunk".into()))?.into(),
            Some(uri) if uri.starts_with("data:") => decode_data_uri(uri)?.into(),
            Some(uri) => {
                let file = self.resolve_uri(uri)?;
                let bytes = self.read(&file)?;
                self.buffer_files.extend(file.strip_prefix(&self.path).map(Path::to_owned));
                bytes.into()
            }
        };
        if bytes.len() < buffer.byte_length.0 {
            return Err(Cause::Truncated { found: bytes.len(), expected: buffer.byte_length.0 });
        }
        Ok(bytes)
    }

    /// Returns the real path of the file that a buffer's `uri` names. Some exporters do not percent-encode names, so if
    /// the decoded name is not found, the name is tried as it is written.
    fn resolve_uri(&self, uri: &str) -> Result<PathBuf> {
        match self.resolve_inside(&percent_decode_str(uri).decode_utf8_lossy()) {
            Err(Cause::Missing) => self.resolve_inside(uri),
            found => found,
        }
    }

    /// Returns the real path of the file with the relative path `name`. Refuses a path or a link that leaves the
    /// folder.
    fn resolve_inside(&self, name: &str) -> Result<PathBuf> {
        // Exporters on Windows may write backslashes. A colon marks a URL or a drive.
        let relative = PathBuf::from(name.replace('\\', "/"));
        let only_descends = relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        if name.contains(':') || !only_descends {
            return Err(Cause::Outside);
        }
        match self.path.join(relative).canonicalize() {
            Ok(real) if real.starts_with(&self.path) => Ok(real),
            Ok(_) => Err(Cause::Outside),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(Cause::Missing),
            Err(error) => Err(error.into()),
        }
    }

    /// Reads the regular file at `path`, and takes its size from the budget.
    fn read(&mut self, path: &Path) -> Result<Vec<u8>> {
        // The file's type is checked before it is opened, because opening a FIFO waits for a writer.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(Cause::NotAFile);
        }
        self.bytes_left = self.bytes_left.checked_sub(metadata.len()).ok_or(Cause::TooManyBytes)?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        File::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
        if bytes.starts_with(b"version https://git-lfs") {
            return Err(Cause::LfsPointer);
        }
        Ok(bytes)
    }
}

/// Returns the bytes of a base64 `data:` URI.
fn decode_data_uri(uri: &str) -> Result<Vec<u8>> {
    let damaged = || Cause::Damaged("its data: URI is not base64".into());
    let (_, encoded) = uri.split_once(";base64,").ok_or_else(damaged)?;
    STANDARD_NO_PAD.decode(encoded.trim_end_matches('=')).map_err(|_| damaged())
}
