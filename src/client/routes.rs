//! Connects to a server whose name may have several addresses, by racing them as Happy Eyeballs (RFC 8305) does.
//!
//! The client's network task looks the name up once, and then uses the same [`Routes`] for every attempt to connect.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use quinn::{Connection, Endpoint};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::net::{self, Socket, Trust, goodbye_of};
use crate::protocol::{CloseCode, Goodbye};

/// The most IPv4 addresses that are tried, and the most IPv6 addresses.
const MAX_PER_FAMILY: usize = 2;
/// How long each address is tried alone before the next joins in, as RFC 8305 advises.
const HEAD_START: Duration = Duration::from_millis(250);
/// Once one address has refused, how long the others still have.
const WAIT_AFTER_REFUSAL: Duration = Duration::from_millis(1500);
/// How long [`find_reachable_address`] waits for any address to answer.
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);
/// The client's QUIC idle timeout. The shorter of this timeout and the server's applies.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);

/// One of the server's addresses, and a socket from which it can be reached.
pub(crate) type Route = (Socket, SocketAddr);

/// A QUIC endpoint for each of a server's addresses.
#[derive(Clone)]
pub(super) struct Routes {
    endpoints: Vec<(Endpoint, SocketAddr)>,
    /// The server's host name, which its certificate may be checked against.
    host: Arc<str>,
}

/// Returns a route to each address of `host:port` that this machine has a socket for. Fails, with a message for the
/// user, if there is none.
pub(super) async fn look_up(server: &str) -> Result<Vec<Route>, String> {
    let problem =
        |why: &dyn std::fmt::Display| format!("cannot find the server {server:?}, which should be HOST:PORT: {why}");
    let addresses = in_order(tokio::net::lookup_host(server).await.map_err(|error| problem(&error))?);
    let (mut routes, mut why_none) = (Vec::new(), problem(&"it has no address"));
    for address in addresses {
        match net::bind_towards(address) {
            Ok(socket) => routes.push((socket, address)),
            Err(error) => why_none = format!("cannot open a UDP socket: {error}"),
        }
    }
    if routes.is_empty() { Err(why_none) } else { Ok(routes) }
}

/// Returns the addresses in the order to try them: IPv4 first, since every server has it, and then each family in turn.
fn in_order(found: impl Iterator<Item = SocketAddr>) -> Vec<SocketAddr> {
    let (v4, v6): (Vec<_>, Vec<_>) = found.partition(SocketAddr::is_ipv4);
    (0..MAX_PER_FAMILY).flat_map(|turn| [v4.get(turn), v6.get(turn)]).flatten().copied().collect()
}

/// Returns the address of `host:port` that answers, for many bots to share. If none answers, returns the first address.
/// Fails if the name cannot be looked up, or no endpoint can be opened.
pub(crate) async fn find_reachable_address(server: &str, trust: &Trust) -> Result<SocketAddr, String> {
    let routes = Routes::new(look_up(server).await?, server, trust, None)?;
    if routes.endpoints.len() > 1
        && let Ok(Ok(connection)) = timeout(PROBE_TIMEOUT, routes.clone().connect()).await
    {
        net::close(&connection, CloseCode::LEFT, "");
        return Ok(connection.remote_address());
    }
    Ok(routes.endpoints[0].1)
}

impl Routes {
    /// Opens an endpoint for each of `routes`, which must not be empty. `server` is the `host:port` that they lead to.
    /// `trust` says which certificates to accept, and a `seed` makes QUIC's random choices repeat.
    pub(super) fn new(routes: Vec<Route>, server: &str, trust: &Trust, seed: Option<u64>) -> Result<Routes, String> {
        let mut transport = net::transport_config(IDLE_TIMEOUT);
        transport.keep_alive_interval(Some(Duration::from_secs(1)));
        let mut config = trust.client_config().map_err(|error| error.to_string())?;
        config.transport_config(Arc::new(transport));
        let open = |(socket, address): Route| {
            let mut endpoint = net::endpoint(socket, seed).map_err(|error| error.to_string())?;
            endpoint.set_default_client_config(config.clone());
            Ok((endpoint, address))
        };
        let host = server.rsplit_once(':').map_or("", |(host, _)| host).trim_matches(['[', ']']).into();
        Ok(Routes { endpoints: routes.into_iter().map(open).collect::<Result<_, String>>()?, host })
    }

    /// Returns the addresses as text, for an error message.
    pub(super) fn describe(&self) -> String {
        self.endpoints.iter().map(|(_, address)| address.to_string()).collect::<Vec<_>>().join(" or ")
    }

    /// Tries each address after its head start. Returns the first connection that succeeds, or else the first refusal.
    pub(super) async fn connect(self) -> Result<Connection, Goodbye> {
        let mut attempts = JoinSet::new();
        for (turn, (endpoint, address)) in (0..).zip(self.endpoints) {
            let host = Arc::clone(&self.host);
            attempts.spawn(async move {
                if turn > 0 {
                    sleep(HEAD_START * turn).await;
                }
                let connecting = endpoint.connect(address, &host);
                let connecting = connecting.map_err(|error| Goodbye::new(CloseCode::DROPPED, error.to_string()))?;
                connecting.await.map_err(|error| goodbye_of(&error))
            });
        }
        let refusal = match attempts.join_next().await.and_then(Result::ok) {
            Some(Ok(connection)) => return Ok(connection),
            Some(Err(refusal)) => refusal,
            None => Goodbye::new(CloseCode::DROPPED, "the handshake failed"),
        };
        let any_other = async {
            loop {
                if let Ok(Ok(connection)) = attempts.join_next().await? {
                    return Some(connection);
                }
            }
        };
        timeout(WAIT_AFTER_REFUSAL, any_other).await.ok().flatten().ok_or(refusal)
    }

    /// Waits until every connection has been closed cleanly.
    pub(super) async fn wait_idle(&self) {
        for (endpoint, _) in &self.endpoints {
            endpoint.wait_idle().await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_families_are_tried_however_many_addresses_one_has() {
        let found = ["[2001:db8::1]:7", "192.0.2.1:7", "192.0.2.2:7", "192.0.2.3:7", "192.0.2.4:7"];
        let order: Vec<_> = in_order(found.iter().map(|address| address.parse().unwrap()))
            .iter()
            .map(|address| address.to_string())
            .collect();
        assert_eq!(order, [found[1], found[0], found[2]]);
    }
}
