//! The TLS certificate of the benchmarks' QUIC servers. Servers and clients each derive the same certificate from a
//! fixed key that is no secret, so they need not share a file.

use anyhow::Result;
use quinn::rustls::RootCertStore;
use quinn::rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use rcgen::{Certificate, CertificateParams, KeyPair};

pub const SERVER_NAME: &str = "localhost";

/// Returns the self-signed certificate and its key.
fn derive() -> Result<(Certificate, KeyPair)> {
    const ED25519_PKCS8_HEADER: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
    let key = KeyPair::try_from(&PrivatePkcs8KeyDer::from([ED25519_PKCS8_HEADER, &[1; 32]].concat()))?;
    Ok((CertificateParams::new([SERVER_NAME.to_owned()])?.self_signed(&key)?, key))
}

/// Returns the certificate and its key in the DER form that quinn takes.
pub fn der() -> Result<(CertificateDer<'static>, PrivatePkcs8KeyDer<'static>)> {
    derive().map(|(certificate, key)| (certificate.into(), key.serialize_der().into()))
}

/// Returns the certificate and its key as the PEM text that a tickback server reads.
pub fn pem() -> Result<(String, String)> {
    derive().map(|(certificate, key)| (certificate.pem(), key.serialize_pem()))
}

/// Returns a store with which a client trusts only this certificate.
pub fn roots() -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    roots.add(der()?.0)?;
    Ok(roots)
}
