//! Implements `tickback health`, which asks a running server's admin port whether the server is healthy.
//!
//! A container's health check can run this command, since the image has no shell and no curl.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use super::{Failure, print};
use crate::config::DEFAULT_ADMIN;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_ANSWER_BYTES: u64 = 1024;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The server's admin address [default: 127.0.0.1:7780]
    #[arg(long, env = "TICKBACK_ADMIN", value_name = "ADDR")]
    admin: Option<SocketAddr>,
    /// Also fail while the server is draining
    #[arg(long)]
    ready: bool,
}

/// Requests `/healthz`, or `/readyz` with `--ready`. Prints `ok` if the answer is a success, and fails otherwise.
pub(super) fn run(args: &Args) -> Result<(), Failure> {
    let mut admin = args.admin.unwrap_or(DEFAULT_ADMIN);
    // The server reads the same variable, and there an unspecified address means every interface.
    if admin.ip().is_unspecified() {
        admin.set_ip(if admin.is_ipv4() { IpAddr::V4(Ipv4Addr::LOCALHOST) } else { IpAddr::V6(Ipv6Addr::LOCALHOST) });
    }
    let url = format!("http://{admin}/{}", if args.ready { "readyz" } else { "healthz" });
    let config = ureq::Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
    let agent = config.timeout_global(Some(REQUEST_TIMEOUT)).build().new_agent();
    let mut response = agent
        .get(&url)
        .call()
        .map_err(|error| Failure::Run(format!("no answer from {url}: {error}; give the server's --admin")))?;
    let answer = response.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_string().unwrap_or_default();
    match response.status() {
        status if status.is_success() => print("ok\n"),
        status => Err(Failure::Run(format!("{url} answered {status}: {}", answer.trim()))),
    }
}
