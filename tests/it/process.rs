//! Runs the real `tickback` program on loopback, in a folder of its own.

#![allow(dead_code)]

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// `tickback` with `args`, split at spaces, and none of the caller's settings or state.
pub(crate) fn tickback(folder: &Path, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tickback"));
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("TICKBACK_") || name == "RUST_LOG") {
        command.env_remove(name);
    }
    command.env("XDG_STATE_HOME", folder.join("user-state"));
    command.env_remove("AGONES_SDK_HTTP_PORT").current_dir(folder).args(args.split_whitespace());
    command
}

/// Runs a command to its end: its exit code, standard output and standard error.
pub(crate) fn finish(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

/// A running `tickback serve`, which is killed when this is dropped. It logs to `serve.log` in its folder.
pub(crate) struct Serve {
    pub(crate) child: Child,
    pub(crate) listen: String,
    pub(crate) admin: String,
    pub(crate) fingerprint: String,
}

impl Serve {
    pub(crate) fn start(folder: &Path, args: &str) -> Serve {
        Serve::spawn(folder, &mut tickback(folder, &format!("serve --listen 127.0.0.1:0 --admin 127.0.0.1:0 {args}")))
    }

    pub(crate) fn spawn(folder: &Path, command: &mut Command) -> Serve {
        let log = std::fs::File::create(folder.join("serve.log")).unwrap();
        Serve::spawn_logging_to(log, folder, command)
    }

    pub(crate) fn spawn_logging_to(log: impl Into<Stdio>, folder: &Path, command: &mut Command) -> Serve {
        let mut child = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut next = || match lines.next() {
            Some(line) => line.unwrap().split_once(' ').unwrap().1.to_owned(),
            None => panic!("serve exited: {}", std::fs::read_to_string(folder.join("serve.log")).unwrap()),
        };
        Serve { listen: next(), admin: next(), fingerprint: next(), child }
    }

    /// The arguments with which `bots` reaches it.
    pub(crate) fn target(&self) -> String {
        format!("--server {} --cert-sha256 {}", self.listen, self.fingerprint)
    }

    /// Sends it a signal, such as `TERM`.
    #[cfg(unix)]
    pub(crate) fn signal(&self, name: &str) {
        signal(&self.child, name);
    }
}

#[cfg(unix)]
pub(crate) fn signal(child: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success());
}

impl Drop for Serve {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
