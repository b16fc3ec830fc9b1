//! `tickback health`: a health check for an image that has no shell and no curl.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use super::{Failure, print};
use crate::config::DEFAULT_ADMIN;

const PATIENCE: Duration = Duration::from_secs(2);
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

pub(super) fn run(args: &Args) -> Result<(), Failure> {
    let mut admin = args.admin.unwrap_or(DEFAULT_ADMIN);
    // The server reads the same variable, where this means every address.
    if admin.ip().is_unspecified() {
        admin.set_ip(if admin.is_ipv4() { IpAddr::V4(Ipv4Addr::LOCALHOST) } else { IpAddr::V6(Ipv6Addr::LOCALHOST) });
    }
    let url = format!("http://{admin}/{}", if args.ready { "readyz" } else { "healthz" });
    let config = ureq::Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
    let mut response = (config.timeout_global(Some(PATIENCE)).build().new_agent().get(&url).call())
        .map_err(|error| Failure::Run(format!("no answer from {url}: {error}; give the server's --admin")))?;
    let answer = response.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_string().unwrap_or_default();
    match response.status() {
        status if status.is_success() => print("ok\n"),
        status => Err(Failure::Run(format!("{url} answered {status}: {}", answer.trim()))),
    }
}
