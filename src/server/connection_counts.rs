//! Counts the server's connections: in total, those still in their handshake, and those from each address.
//!
//! The accept loop checks these counts against the configured limits. Each connection's task holds a
//! [`ConnectionPermit`], which keeps the connection counted.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::{Arc, Mutex};

use super::Shared;
use crate::lock;

/// The server's connection counts.
#[derive(Debug, Default)]
pub(crate) struct ConnectionCounts(Mutex<Totals>);

#[derive(Debug, Default)]
struct Totals {
    connections: usize,
    /// The number of connections that have not yet sent a valid hello message.
    handshakes: usize,
    /// The number of connections from each address, as grouped by [`address_group`]. Loopback is not counted.
    by_address: BTreeMap<IpAddr, usize>,
}

impl ConnectionCounts {
    /// Returns the number of connections, including handshakes.
    pub(crate) fn connections(&self) -> usize {
        self.totals().0
    }

    /// Returns the number of connections, and how many of them are still in their handshake.
    pub(crate) fn totals(&self) -> (usize, usize) {
        let counts = lock(&self.0);
        (counts.connections, counts.handshakes)
    }
}

/// Returns one address that stands for all addresses of the same machine or household. An IPv6 address gives its /64
/// prefix, every loopback address gives 127.0.0.1, and any other IPv4 address gives itself.
pub(super) fn address_group(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        address if address.is_loopback() => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(v6) => Ipv6Addr::from_bits(v6.to_bits() >> 64 << 64).into(),
        v4 => v4,
    }
}

/// A guard that counts one connection until the guard is dropped.
pub(super) struct ConnectionPermit {
    pub(super) shared: Arc<Shared>,
    is_handshaking: bool,
    /// The address group that the connection is counted against, once [`claim_address`](Self::claim_address) has
    /// succeeded.
    address: Option<IpAddr>,
}

impl ConnectionPermit {
    /// Counts a new connection, which starts in its handshake. The caller checks the limits.
    pub(super) fn new(shared: &Arc<Shared>) -> ConnectionPermit {
        let mut counts = lock(&shared.connection_counts.0);
        counts.connections += 1;
        counts.handshakes += 1;
        ConnectionPermit { shared: Arc::clone(shared), is_handshaking: true, address: None }
    }

    /// Counts the connection against `address`. Returns false if that address already has its limit of connections. A
    /// second call, or a loopback address, counts nothing and returns true.
    ///
    /// QUIC must have validated the address, or someone who forges addresses could use up another player's share.
    pub(super) fn claim_address(&mut self, address: IpAddr) -> bool {
        let group = address_group(address);
        if group.is_loopback() || self.address.is_some() {
            return true;
        }
        let mut counts = lock(&self.shared.connection_counts.0);
        let count = counts.by_address.entry(group).or_default();
        if *count < self.shared.config.settings.limits.connections_per_address {
            *count += 1;
            self.address = Some(group);
        }
        self.address.is_some()
    }

    /// Stops counting the connection as a handshake. A second call does nothing.
    pub(super) fn end_handshake(&mut self) {
        lock(&self.shared.connection_counts.0).handshakes -= usize::from(std::mem::take(&mut self.is_handshaking));
    }
}

impl Drop for ConnectionPermit {
    fn drop(&mut self) {
        self.end_handshake();
        let mut counts = lock(&self.shared.connection_counts.0);
        counts.connections -= 1;
        if let Some(group) = self.address
            && let Some(count @ 2..) = counts.by_address.remove(&group)
        {
            counts.by_address.insert(group, count - 1);
        }
    }
}
