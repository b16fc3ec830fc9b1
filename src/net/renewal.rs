//! Rotates the short-lived, self-signed certificates that the server presents to browsers. A browser pins a
//! WebTransport certificate by its hash only if the certificate is ECDSA and lasts 14 days or less.
//!
//! There are always two certificates: the current and the next. A client that is given both hashes can therefore
//! connect for at least one whole period. A renewal does not affect open connections.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use super::identity::generate_for_browsers;
use super::trust::fingerprint;
use super::wall_clock::WallClock;
use crate::lock;

const DAY_S: u32 = 86_400;
/// The longest renewal period. A certificate's hash is given to clients for one period, and the certificate is in use
/// for the next. With a day to spare at each end for a player's wrong clock, a certificate is valid for 12 days.
pub(crate) const MAX_RENEWAL_PERIOD_S: u32 = 5 * DAY_S;

/// The browsers' certificates, which rotate once each period.
#[derive(Debug)]
pub(crate) struct BrowserCertificates {
    wall: WallClock,
    /// The number of seconds for which each certificate is in use.
    period_s: i64,
    pair: Mutex<CertificatePair>,
}

/// The current certificate and the next, each with its key.
#[derive(Debug)]
struct CertificatePair {
    /// The current certificate at index 0, and the next at index 1.
    keys: [Arc<CertifiedKey>; 2],
    /// The time at which the current certificate came into use, in seconds since 1970.
    since_s: i64,
}

impl BrowserCertificates {
    /// Issues the first two certificates. `period_s` must be at most `MAX_RENEWAL_PERIOD_S`.
    pub(crate) fn new(period_s: u32, wall: WallClock) -> Result<Arc<BrowserCertificates>, String> {
        Ok(Arc::new(BrowserCertificates {
            wall,
            period_s: period_s.into(),
            pair: Mutex::new(CertificatePair::new(wall.now_s())?),
        }))
    }

    /// Returns the SHA-256 fingerprints, in hex, of the current certificate and of the next.
    pub(crate) fn fingerprints(&self) -> Vec<String> {
        self.current().fingerprints()
    }

    /// Returns the certificates, after renewing them if the wall clock says that they are due. Renewing on demand means
    /// that a machine that has slept needs no timer to catch up. If a renewal fails, the error is logged and the old
    /// certificates are returned.
    fn current(&self) -> MutexGuard<'_, CertificatePair> {
        let mut pair = lock(&self.pair);
        let now_s = self.wall.now_s();
        let renewed = match now_s - pair.since_s {
            // The current certificate still serves, even if the clock has been set back by up to half a day.
            age_s if (-i64::from(DAY_S / 2)..self.period_s).contains(&age_s) => return pair,
            age_s if (self.period_s..2 * self.period_s).contains(&age_s) => {
                let since_s = pair.since_s + self.period_s;
                issue(since_s).map(|next| CertificatePair { keys: [Arc::clone(&pair.keys[1]), next], since_s })
            }
            // Both certificates are out of date, or the clock has been set back.
            _ => CertificatePair::new(now_s),
        };
        match renewed {
            Ok(renewed) => {
                tracing::info!(web_cert_sha256 = renewed.fingerprints().join(","), "renewed the browsers' certificate");
                *pair = renewed;
            }
            Err(problem) => tracing::error!(problem, "cannot renew the browsers' certificate"),
        }
        pair
    }
}

impl CertificatePair {
    /// Issues two new certificates, of which the first is in use from `since_s`.
    fn new(since_s: i64) -> Result<CertificatePair, String> {
        Ok(CertificatePair { keys: [issue(since_s)?, issue(since_s)?], since_s })
    }

    fn fingerprints(&self) -> Vec<String> {
        self.keys.iter().filter_map(|key| key.cert.first()).map(fingerprint).collect()
    }
}

impl ResolvesServerCert for BrowserCertificates {
    /// Returns the current certificate for a TLS handshake.
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(Arc::clone(&self.current().keys[0]))
    }
}

/// Generates a certificate that is valid for two of the longest periods from `at_s`, and for a day more at each end.
fn issue(at_s: i64) -> Result<Arc<CertifiedKey>, String> {
    let (at, day) = (Duration::from_secs(at_s.max(0) as u64), Duration::from_secs(DAY_S.into()));
    generate_for_browsers(at.saturating_sub(day)..at + Duration::from_secs((2 * MAX_RENEWAL_PERIOD_S).into()) + day)
}

#[cfg(test)]
mod tests {
    use rustls::RootCertStore;
    use rustls::client::WebPkiServerVerifier;
    use rustls::client::danger::ServerCertVerifier;
    use rustls::pki_types::UnixTime;
    use tokio::time::{Instant, advance};

    use super::*;
    use crate::net::crypto_provider;

    fn is_valid_at(key: &CertifiedKey, at_s: i64) -> bool {
        let (mut roots, time) = (RootCertStore::empty(), UnixTime::since_unix_epoch(Duration::from_secs(at_s as u64)));
        roots.add(key.cert[0].clone()).unwrap();
        let verifier =
            WebPkiServerVerifier::builder_with_provider(roots.into(), crypto_provider().into()).build().unwrap();
        verifier.verify_server_cert(&key.cert[0], &[], &"localhost".try_into().unwrap(), &[], time).is_ok()
    }

    #[tokio::test(start_paused = true)]
    async fn the_certificate_in_use_is_always_valid_and_short_lived_and_was_announced_a_period_before() {
        let (wall, day_s) = (WallClock::Virtual(Instant::now()), i64::from(DAY_S));
        let (certificates, mut served) = (BrowserCertificates::new(MAX_RENEWAL_PERIOD_S, wall).unwrap(), Vec::new());
        for hours in [1, 118, 2, 119, 120, 7, 239, 2000, 60, 120] {
            let announced = certificates.fingerprints();
            advance(Duration::from_secs(hours * 3600)).await;
            let (key, now_s) = (Arc::clone(&certificates.current().keys[0]), wall.now_s());
            let valid_days = (-20..20).filter(|days| is_valid_at(&key, now_s + days * day_s)).count();
            assert!([now_s - day_s, now_s + day_s].iter().all(|&at_s| is_valid_at(&key, at_s)) && valid_days < 14);
            served.push(fingerprint(&key.cert[0]));
            assert!(hours > 120 || announced.contains(served.last().unwrap()), "after {hours} hours");
        }
        served.dedup();
        assert_eq!(served.len(), 7);
    }
}
