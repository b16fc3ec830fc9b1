//! The ways to a server whose name has several addresses, and the race between them.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use quinn::{Connection, Endpoint};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::net::{self, Socket, Trust, goodbye_of};
use crate::protocol::{CloseCode, Goodbye};

const MAX_PER_FAMILY: usize = 2;
/// How long each address is tried alone before the next joins in, as RFC 8305 advises.
const HEAD_START: Duration = Duration::from_millis(250);
/// Once one address has refused, how long the others still have.
const AFTER_A_REFUSAL: Duration = Duration::from_millis(1500);
const PROBE_PATIENCE: Duration = Duration::from_secs(5);
/// The shorter of this and the server's applies.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);

/// One of the server's addresses, and a socket from which it can be reached.
pub(crate) type Route = (Socket, SocketAddr);

#[derive(Clone)]
pub(super) struct Routes {
    endpoints: Vec<(Endpoint, SocketAddr)>,
    host: Arc<str>,
}

/// A route to each address of `host:port` that this machine has a socket for.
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

/// IPv4 first, since every server has it, and then each family in turn.
fn in_order(found: impl Iterator<Item = SocketAddr>) -> Vec<SocketAddr> {
    let (v4, v6): (Vec<_>, Vec<_>) = found.partition(SocketAddr::is_ipv4);
    (0..MAX_PER_FAMILY).flat_map(|turn| [v4.get(turn), v6.get(turn)]).flatten().copied().collect()
}

/// The address of `host:port` that answers, for a crowd of clients to share. If none does, it is the first.
pub(crate) async fn reach(server: &str, trust: &Trust) -> Result<SocketAddr, String> {
    let routes = Routes::new(look_up(server).await?, server, trust, None)?;
    if routes.endpoints.len() > 1
        && let Ok(Ok(connection)) = timeout(PROBE_PATIENCE, routes.clone().connect()).await
    {
        net::close(&connection, CloseCode::LEFT, "");
        return Ok(connection.remote_address());
    }
    Ok(routes.endpoints[0].1)
}

impl Routes {
    /// `server` is the `host:port` that `routes` lead to. There must be at least one.
    pub(super) fn new(routes: Vec<Route>, server: &str, trust: &Trust, seed: Option<u64>) -> Result<Routes, String> {
        let mut transport = net::transport(IDLE_TIMEOUT);
        transport.keep_alive_interval(Some(Duration::from_secs(1)));
        let mut config = trust.client_config().map_err(|error| error.to_string())?;
        config.transport_config(Arc::new(transport));
        let open = |(socket, address): Route| {
            let mut endpoint = net::endpoint(socket, None, seed).map_err(|error| error.to_string())?;
            endpoint.set_default_client_config(config.clone());
            Ok((endpoint, address))
        };
        let host = server.rsplit_once(':').map_or("", |(host, _)| host).trim_matches(['[', ']']).into();
        Ok(Routes { endpoints: routes.into_iter().map(open).collect::<Result<_, String>>()?, host })
    }

    /// The addresses, for a message.
    pub(super) fn describe(&self) -> String {
        self.endpoints.iter().map(|(_, address)| address.to_string()).collect::<Vec<_>>().join(" or ")
    }

    /// The first handshake to succeed, or else the first refusal.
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
        timeout(AFTER_A_REFUSAL, any_other).await.ok().flatten().ok_or(refusal)
    }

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
        let order: Vec<_> =
            in_order(found.iter().map(|it| it.parse().unwrap())).iter().map(|it| it.to_string()).collect();
        assert_eq!(order, [found[1], found[0], found[2]]);
    }
}
