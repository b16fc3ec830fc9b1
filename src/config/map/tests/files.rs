//! Tests that a map loads however it was saved, and that its buffers can come only from the map's own folder.

use tempfile::TempDir;

use super::*;

/// A temporary folder that holds the subfolder `maps/`, and a valid buffer file outside that subfolder.
struct MapFolders(TempDir);

impl MapFolders {
    fn new() -> MapFolders {
        let folders = MapFolders(TempDir::new().unwrap());
        fs::create_dir_all(folders.path("data")).unwrap();
        folders.put_buffer("../outside.bin");
        folders
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join("maps").join(name)
    }

    /// Writes a valid buffer file with this `name`.
    fn put_buffer(&self, name: &str) {
        fs::write(self.path(name), Sample::new().binary).unwrap();
    }

    /// Writes and loads a `.gltf` in `maps/` whose buffer is at `uri`.
    fn load(&self, uri: &str) -> Result<Map, MapError> {
        fs::write(self.path("level.gltf"), Sample::new().gltf(uri)).unwrap();
        load(self.path("level.gltf"))
    }
}

#[test]
fn a_buffer_loads_from_beside_the_file_however_its_name_is_written() {
    let names = [
        ("a.bin", "./a.bin"),
        ("my café.bin", "my%20caf%C3%A9.bin"),
        ("as is.bin", "as is.bin"),
        ("100%25.bin", "100%25.bin"),
        ("data/b.bin", "data/b.bin"),
        ("data/c.bin", "data\\c.bin"),
    ];
    for (file, uri) in names {
        let folders = MapFolders::new();
        folders.put_buffer(file);
        assert_eq!(triangles(folders.load(uri)), [TRIANGLE], "{uri}");
    }
}

#[test]
fn every_way_of_saving_gives_the_same_hash() {
    let sample = Sample::new().with("/nodes/0/name", "caf~");
    let (hash, text) = (sample.load().unwrap().level.hash(), sample.embedded());
    let latin1 = text.bytes().map(|byte| if byte == b'~' { 0xe9 } else { byte }).collect();
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect();
    let other_encodings = [latin1, utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)];
    let saved = [format!("\u{feff}{text}"), text.replace('\n', "\r\n"), format!("\n {text}\0\0"), text];
    for bytes in saved.map(String::into_bytes).into_iter().chain(other_encodings) {
        assert_eq!(load_bytes(bytes).unwrap().level.hash(), hash);
    }
}

#[test]
fn a_buffer_outside_the_folder_is_refused() {
    let folders = MapFolders::new();
    let absolute = folders.0.path().join("outside.bin").display().to_string();
    let url = format!("file://{absolute}");
    for uri in ["../outside.bin", "%2e%2e%2foutside.bin", "..\\outside.bin", "C:\\outside.bin", &absolute, &url] {
        assert_refused(folders.load(uri), "outside the map's folder");
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_only_within_the_folder() {
    let folders = MapFolders::new();
    folders.put_buffer("data/real.bin");
    for (link, target) in [("in.bin", "data/real.bin"), ("out.bin", "../outside.bin"), ("up", "..")] {
        std::os::unix::fs::symlink(target, folders.path(link)).unwrap();
    }
    assert_eq!(triangles(folders.load("in.bin")), [TRIANGLE]);
    assert_refused(folders.load("out.bin"), "outside the map's folder");
    assert_refused(folders.load("up/outside.bin"), "outside the map's folder");
}

#[cfg(unix)]
#[test]
fn a_fifo_or_folder_is_refused_without_waiting() {
    let folders = MapFolders::new();
    assert!(std::process::Command::new("mkfifo").arg(folders.path("pipe")).status().unwrap().success());
    for name in ["pipe", "data"] {
        assert_refused(load(folders.path(name)), "it is not a regular file");
        assert_refused(folders.load(name), &format!("buffer \"{name}\": it is not a regular file"));
    }
}

#[test]
fn a_bad_buffer_is_named_with_its_fault() {
    let folders = MapFolders::new();
    assert_refused(folders.load("a.bin"), "buffer \"a.bin\": it is missing");
    fs::write(folders.path("a.bin"), [0; 35]).unwrap();
    assert_refused(folders.load("a.bin"), "buffer \"a.bin\": it is truncated: it has 35 of 36 bytes");
    fs::write(folders.path("a.bin"), "version https://git-lfs.github.com/spec/v1\nsize 36\n").unwrap();
    assert_refused(folders.load("a.bin"), "buffer \"a.bin\": it is a Git LFS pointer");
    assert_refused(folders.load("data:application/octet-stream;base64,!"), "buffer 0: it is damaged");
    assert_refused(load_bytes(Sample::new().json.to_string()), "neither a uri nor a binary chunk");
}

#[test]
fn the_limit_on_bytes_covers_the_file_and_its_buffers_together() {
    let folders = MapFolders::new();
    let big = fs::File::create(folders.path("big")).unwrap();
    big.set_len(512 << 20).unwrap();
    assert_refused(folders.load("big"), "more than 512 MiB");
    big.set_len((512 << 20) + 1).unwrap();
    assert_refused(load(folders.path("big")), "more than 512 MiB");
}

#[test]
fn a_file_that_is_not_gltf_2_is_told_apart() {
    assert_refused(load(MapFolders::new().path("absent.glb")), "cannot be read");
    let files: [(&[u8], &str); 9] = [
        (b"", "it is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"Kaydara FBX Binary", "it is not glTF"),
        (br#"{"name": "something else"}"#, "it is not glTF"),
        (b"{\0}\0", "UTF-16 with no byte-order mark"),
        (br#"{"asset": {"version": "1.0"}, "nodes": {}}"#, "it is glTF 1.0;"),
        (br#"{"asset": {"version": 1}}"#, "it is glTF 1;"),
        (b"glTF\x01\0\0\0\x0c\0\0\0", "it is glTF 1;"),
        (b"{\n<<<<<<< HEAD", "at line 2"),
    ];
    for (bytes, cause) in files {
        assert_refused(load_bytes(bytes), cause);
    }
    assert_refused(load_bytes([Sample::new().glb(), b"\r".to_vec()].concat()), "longer than its header says");
}

#[test]
fn a_file_cut_anywhere_is_called_truncated() {
    for whole in [Sample::new().glb(), Sample::new().embedded().into_bytes()] {
        for length in 4..whole.len() {
            assert_refused(load_bytes(&whole[..length]), "it is truncated");
        }
    }
}
