//! Counts connections: all of them, the handshakes among them, and those from each address.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::{Arc, Mutex};

use super::Shared;
use crate::lock;

/// How many connections there are.
#[derive(Debug, Default)]
pub(crate) struct Census(Mutex<Totals>);

#[derive(Debug, Default)]
struct Totals {
    connections: usize,
    /// Those that have not yet said a good hello.
    handshakes: usize,
    by_address: BTreeMap<IpAddr, usize>,
}

impl Census {
    pub(crate) fn connections(&self) -> usize {
        self.totals().0
    }

    /// Connections, and the handshakes among them.
    pub(crate) fn totals(&self) -> (usize, usize) {
        let counts = lock(&self.0);
        (counts.connections, counts.handshakes)
    }
}

/// The one address that stands for all those of the same machine or household.
pub(super) fn subscriber(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        address if address.is_loopback() => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(v6) => Ipv6Addr::from_bits(v6.to_bits() >> 64 << 64).into(),
        v4 => v4,
    }
}

/// One connection's place in the census, until it is dropped.
pub(super) struct Permit {
    pub(super) shared: Arc<Shared>,
    handshaking: bool,
    address: Option<IpAddr>,
}

impl Permit {
    pub(super) fn new(shared: &Arc<Shared>) -> Permit {
        let mut counts = lock(&shared.census.0);
        counts.connections += 1;
        counts.handshakes += 1;
        Permit { shared: Arc::clone(shared), handshaking: true, address: None }
    }

    /// Counts it against its address, and returns false if that is full. The address must be proven, or a forger could
    /// use up someone else's share.
    pub(super) fn claim(&mut self, address: IpAddr) -> bool {
        let owner = subscriber(address);
        if owner.is_loopback() || self.address.is_some() {
            return true;
        }
        let mut counts = lock(&self.shared.census.0);
        let count = counts.by_address.entry(owner).or_default();
        if *count < self.shared.config.settings.limits.connections_per_address {
            *count += 1;
            self.address = Some(owner);
        }
        self.address.is_some()
    }

    pub(super) fn end_handshake(&mut self) {
        lock(&self.shared.census.0).handshakes -= usize::from(std::mem::take(&mut self.handshaking));
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.end_handshake();
        let mut counts = lock(&self.shared.census.0);
        counts.connections -= 1;
        if let Some(owner) = self.address
            && let Some(count @ 2..) = counts.by_address.remove(&owner)
        {
            counts.by_address.insert(owner, count - 1);
        }
    }
}
