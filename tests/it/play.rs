//! Tests that the real `tickback play` cleans up when its terminal closes.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::process::{signal, tickback};

#[test]
fn a_hangup_removes_the_temporary_recordings_even_if_a_second_signal_follows() {
    for signals in [&["HUP"][..], &["HUP", "TERM"]] {
        let (folder, temporary) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        std::fs::write(folder.path().join("game.toml"), "[room.arena]").unwrap();
        let mut command = tickback(folder.path(), "play --config game.toml --listen 127.0.0.1:0");
        let mut play = command.env("TMPDIR", temporary.path()).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(play.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        let folders = || temporary.path().read_dir().unwrap().count();
        let while_running = folders();
        signals.iter().for_each(|name| signal(&play, name));
        play.wait().unwrap();
        assert_eq!([while_running, folders()], [1, 0], "{signals:?}");
    }
}
