//! Counts the server's connections: in total, those still in their handshake, and those from each address.
//!
//! The accept loop checks these counts against the configured limits. Each connection's task holds a [`Permit`], which
//! keeps the connection counted.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::{Arc, Mutex};

use super::Shared;
use crate::lock;

/// The server's connection counts.
#[derive(Debug, Default)]
pub(crate) struct Census(Mutex<Totals>);

#[derive(Debug, Default)]
struct Totals {
    connections: usize,
    /// The number of connections that have not yet sent a valid hello message.
    handshakes: usize,
    /// The number of connections from each address, as grouped by [`subscriber`]. Loopback is not counted.
    by_address: BTreeMap<IpAddr, usize>,
}

impl Census {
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
pub(super) fn subscriber(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        address if address.is_loopback() => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(v6) => Ipv6Addr::from_bits(v6.to_bits() >> 64 << 64).into(),
        v4 => v4,
    }
}

/// A guard that counts one connection until the guard is dropped.
pub(super) struct Permit {
    pub(super) shared: Arc<Shared>,
    is_handshaking: bool,
    /// The address group that the connection is counted against, once [`claim`](Self::claim) has succeeded.
    address: Option<IpAddr>,
}

impl Permit {
    /// Counts a new connection, which starts in its handshake. The caller checks the limits.
    pub(super) fn new(shared: &Arc<Shared>) -> Permit {
        let mut counts = lock(&shared.census.0);
        counts.connections += 1;
        counts.handshakes += 1;
        Permit { shared: Arc::clone(shared), is_handshaking: true, address: None }
    }

    /// Counts the connection against `address`. Returns false if that address already has its limit of connections. A
    /// second call, or a loopback address, counts nothing and returns true.
    ///
    /// QUIC must have validated the address, or someone who forges addresses could use up another player's share.
    pub(super) fn claim(&mut self, address: IpAddr) -> bool {
        let group = subscriber(address);
        if group.is_loopback() || self.address.is_some() {
            return true;
        }
        let mut counts = lock(&self.shared.census.0);
        let count = counts.by_address.entry(group).or_default();
        if *count < self.shared.config.settings.limits.connections_per_address {
            *count += 1;
            self.address = Some(group);
        }
        self.address.is_some()
    }

    /// Stops counting the connection as a handshake. A second call does nothing.
    pub(super) fn end_handshake(&mut self) {
        lock(&self.shared.census.0).handshakes -= usize::from(std::mem::take(&mut self.is_handshaking));
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.end_handshake();
        let mut counts = lock(&self.shared.census.0);
        counts.connections -= 1;
        if let Some(group) = self.address
            && let Some(count @ 2..) = counts.by_address.remove(&group)
        {
            counts.by_address.insert(group, count - 1);
        }
    }
}
