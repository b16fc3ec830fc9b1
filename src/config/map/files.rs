//! Reads the map file and its buffers: regular files in one folder, within one budget of bytes.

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

/// The folder that really holds the map, after following links.
pub(super) struct Folder {
    path: PathBuf,
    bytes_left: u64,
    /// The buffer files that have been read, relative to `path`.
    buffer_files: Vec<PathBuf>,
}

/// Where a map is read from.
#[derive(Clone)]
pub(super) enum Origin {
    File(PathBuf),
    BuiltIn(&'static [u8]),
}

impl Origin {
    /// The map's bytes, and where its buffers may be.
    pub(super) fn open(&self) -> Result<(Vec<u8>, Folder)> {
        let file = match self {
            Origin::File(path) => path.canonicalize()?,
            Origin::BuiltIn(bytes) => return Ok((bytes.to_vec(), Folder::new(Path::new(""), 0))),
        };
        let mut folder = Folder::new(file.parent().ok_or(Cause::NotAFile)?, MAX_BYTES);
        Ok((folder.read(&file)?, folder))
    }

    /// The map's own path, and the path beside it of each buffer file that `folder` has read.
    pub(super) fn paths(&self, folder: &Folder) -> Vec<PathBuf> {
        let Origin::File(map) = self else { return Vec::new() };
        let buffers = folder.buffer_files.iter().map(|buffer| map.with_file_name(buffer));
        std::iter::once(map.clone()).chain(buffers).collect()
    }
}

impl Folder {
    fn new(path: &Path, bytes_left: u64) -> Folder {
        Folder { path: path.to_owned(), bytes_left, buffer_files: Vec::new() }
    }

    /// The bytes of each buffer, or why not. `binary` is a GLB's own chunk.
    pub(super) fn buffers<'a>(&mut self, buffers: &[Buffer], binary: Option<&'a [u8]>) -> Vec<Result<Cow<'a, [u8]>>> {
        let load = |(index, buffer): (usize, &Buffer)| {
            self.buffer(buffer, binary.filter(|_| index == 0)).map_err(|cause| {
                let file = buffer.uri.as_deref().filter(|uri| !uri.starts_with("data:"));
                Cause::Buffer { name: file.map_or_else(|| index.to_string(), quote), cause: Box::new(cause) }
            })
        };
        buffers.iter().enumerate().map(load).collect()
    }

    fn buffer<'a>(&mut self, buffer: &Buffer, binary: Option<&'a [u8]>) -> Result<Cow<'a, [u8]>> {
        let bytes: Cow<[u8]> = match &buffer.uri {
            None => binary.ok_or_else(|| Cause::Damaged("it has neither a uri nor a binary chunk".into()))?.into(),
            Some(uri) if uri.starts_with("data:") => embedded(uri)?.into(),
            Some(uri) => {
                let file = self.locate(uri)?;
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

    /// Some exporters do not escape names, so one that is not found decoded is tried as written.
    fn locate(&self, uri: &str) -> Result<PathBuf> {
        match self.inside(&percent_decode_str(uri).decode_utf8_lossy()) {
            Err(Cause::Missing) => self.inside(uri),
            found => found,
        }
    }

    fn inside(&self, name: &str) -> Result<PathBuf> {
        // Exporters on Windows may write backslashes. A colon marks a URL or a drive.
        let relative = PathBuf::from(name.replace('\\', "/"));
        let descends = relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        if name.contains(':') || !descends {
            return Err(Cause::Outside);
        }
        match self.path.join(relative).canonicalize() {
            Ok(real) if real.starts_with(&self.path) => Ok(real),
            Ok(_) => Err(Cause::Outside),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(Cause::Missing),
            Err(error) => Err(error.into()),
        }
    }

    fn read(&mut self, path: &Path) -> Result<Vec<u8>> {
        // Asked before opening, because opening a FIFO waits for a writer.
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

fn embedded(uri: &str) -> Result<Vec<u8>> {
    let damaged = || Cause::Damaged("its data: URI is not base64".into());
    let (_, encoded) = uri.split_once(";base64,").ok_or_else(damaged)?;
    STANDARD_NO_PAD.decode(encoded.trim_end_matches('=')).map_err(|_| damaged())
}
