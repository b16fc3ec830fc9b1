//! Runs a child process on chosen cores, and reads its CPU time and memory from `/proc`.
//! The benchmarks start every server and every set of clients in this way.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};

/// The resources that a process has used so far, summed over its live threads.
#[derive(Default)]
pub struct Usage {
    /// The CPU time of each thread, by the thread's id.
    pub threads: BTreeMap<OsString, Duration>,
    /// The time spent running on a core.
    pub running: Duration,
    /// The time spent ready to run, but waiting for a core.
    pub waiting: Duration,
    pub resident_kb: u64,
}

/// A child process that is pinned to its cores. Dropping this value kills the process.
pub struct PinnedProcess {
    child: Child,
    /// The thread that collects the child's standard output.
    stdout: Option<JoinHandle<io::Result<String>>>,
}

impl PinnedProcess {
    /// Starts `command`, with its arguments, directory and environment, on `cores` as `taskset` lists them.
    pub fn spawn(command: &Command, cores: &str) -> Result<Self> {
        // taskset replaces itself with the program, so the child's id is the program's.
        let mut pinned = Command::new("taskset");
        pinned.arg("--cpu-list").arg(cores).arg(command.get_program()).args(command.get_args());
        if let Some(directory) = command.get_current_dir() {
            pinned.current_dir(directory);
        }
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => pinned.env(name, value),
                None => pinned.env_remove(name),
            };
        }
        let mut child = pinned.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().context("cannot run taskset")?;
        // A thread reads the output as it comes, since a full pipe would stall the child.
        let stdout = child.stdout.take().map(|pipe| thread::spawn(|| io::read_to_string(pipe)));
        Ok(Self { child, stdout })
    }

    fn ensure_running(&mut self) -> Result<()> {
        match self.child.try_wait()? {
            Some(status) => bail!("the process has ended ({status})"),
            None => Ok(()),
        }
    }

    /// Returns the process's usage so far, or an error if the process has ended.
    pub fn usage(&mut self) -> Result<Usage> {
        self.ensure_running()?;
        let id = self.child.id();
        let status = fs::read_to_string(format!("/proc/{id}/status"))?;
        let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
        let mut usage = Usage { resident_kb: resident.context("no VmRSS")?.trim().parse()?, ..Usage::default() };
        for thread in fs::read_dir(format!("/proc/{id}/task"))? {
            let thread = thread?;
            let schedstat = fs::read_to_string(thread.path().join("schedstat"))?;
            let mut times = schedstat.split_whitespace().map(|field| field.parse().map(Duration::from_nanos));
            let running = times.next().context("no running time in schedstat")??;
            usage.running += running;
            usage.waiting += times.next().context("no waiting time in schedstat")??;
            usage.threads.insert(thread.file_name(), running);
        }
        Ok(usage)
    }

    /// Waits up to `limit` for a successful exit, and returns the process's standard output.
    pub fn finish(mut self, limit: Duration) -> Result<String> {
        let deadline = Instant::now() + limit;
        while self.child.try_wait()?.is_none() {
            ensure!(Instant::now() < deadline, "the process was still running after {limit:?}");
            thread::sleep(Duration::from_millis(20));
        }
        let status = self.child.wait()?;
        ensure!(status.success(), "the process ended with {status}");
        Ok(self.stdout.take().and_then(|reader| reader.join().ok()).context("its output was lost")??)
    }
}

impl Drop for PinnedProcess {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
