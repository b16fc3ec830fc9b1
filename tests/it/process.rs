//! Helpers that run the real `tickback` program on loopback, in a folder that belongs to one test.

#![allow(dead_code)]

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// Returns a command that runs `tickback` in `folder` with `args`, which are split at spaces. The command inherits none
/// of the caller's tickback settings or saved state.
pub(crate) fn tickback(folder: &Path, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tickback"));
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("TICKBACK_") || name == "RUST_LOG") {
        command.env_remove(name);
    }
    command.env("XDG_STATE_HOME", folder.join("user-state"));
    command.env_remove("AGONES_SDK_HTTP_PORT").current_dir(folder).args(args.split_whitespace());
    command
}

/// Runs `command` until it exits, and returns its exit code, standard output and standard error.
pub(crate) fn finish(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

/// A running `tickback serve`, which is killed when this value is dropped. The server logs to `serve.log` in its
/// folder.
pub(crate) struct Serve {
    pub(crate) child: Child,
    /// The address at which the server accepts players.
    pub(crate) listen: String,
    /// The address of the server's admin HTTP port.
    pub(crate) admin: String,
    /// The SHA-256 of the server's certificate, in hex.
    pub(crate) fingerprint: String,
}

impl Serve {
    /// Starts `tickback serve` in `folder` on free loopback ports, with the further arguments `args`.
    pub(crate) fn start(folder: &Path, args: &str) -> Serve {
        Serve::spawn(folder, &mut tickback(folder, &format!("serve --listen 127.0.0.1:0 --admin 127.0.0.1:0 {args}")))
    }

    /// Starts a server with `command`, and waits until the server has printed its addresses and fingerprint.
    pub(crate) fn spawn(folder: &Path, command: &mut Command) -> Serve {
        let log = std::fs::File::create(folder.join("serve.log")).unwrap();
        Serve::spawn_logging_to(log, folder, command)
    }

    /// Does the same as `spawn`, but sends the server's standard error to `log`.
    pub(crate) fn spawn_logging_to(log: impl Into<Stdio>, folder: &Path, command: &mut Command) -> Serve {
        let mut child = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut next_value = || match lines.next() {
            Some(line) => line.unwrap().split_once(' ').unwrap().1.to_owned(),
            None => panic!("serve exited: {}", std::fs::read_to_string(folder.join("serve.log")).unwrap()),
        };
        Serve { listen: next_value(), admin: next_value(), fingerprint: next_value(), child }
    }

    /// Returns the arguments with which `tickback bots` reaches this server.
    pub(crate) fn target(&self) -> String {
        format!("--server {} --cert-sha256 {}", self.listen, self.fingerprint)
    }

    /// Sends the server the signal called `name`, such as `TERM`.
    #[cfg(unix)]
    pub(crate) fn signal(&self, name: &str) {
        signal(&self.child, name);
    }
}

/// Sends `child` the signal called `name`, such as `TERM`.
#[cfg(unix)]
pub(crate) fn signal(child: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success());
}

impl Drop for Serve {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
