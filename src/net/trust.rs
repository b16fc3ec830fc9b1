//! Decides whether a client trusts the server's TLS certificate.
//!
//! A game chooses a [`Trust`] when it joins: a pinned fingerprint for a self-signed server, a certificate authority, or
//! no check at all for tests.

use std::sync::Arc;

use quinn::crypto::rustls::QuicClientConfig;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, RootCertStore, SignatureScheme};
use sha2::{Digest, Sha256};

use crate::encoding::decode_pem;
use crate::protocol::{ALPN, text};

/// The rule for which server certificates a client accepts.
#[derive(Clone, Debug)]
pub struct Trust(Arc<rustls::ClientConfig>);

/// The error for a fingerprint or a certificate authority that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TrustError(String);

impl Trust {
    /// Trusts only the certificate with this SHA-256, in hex, as the server prints it. Colons and case do not matter.
    /// Fails unless `hex` has 64 hex digits.
    pub fn fingerprint(hex: &str) -> Result<Trust, TrustError> {
        let digits = hex.trim().replace(':', "").to_ascii_lowercase();
        if digits.len() != 64 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(TrustError("a fingerprint is 64 hex digits, as the server prints at start".into()));
        }
        Trust::with_verifier(Arc::new(FingerprintVerifier { fingerprint: Some(digits), provider: crypto_provider() }))
    }

    /// Trusts any certificate for the server's name that is signed by an authority in this PEM text. Fails if the text
    /// holds no usable certificate.
    pub fn authority(pem: &[u8]) -> Result<Trust, TrustError> {
        let mut roots = RootCertStore::empty();
        // This decodes the bytes as text and removes byte-order marks. The result is still PEM.
        let pem = decode_pem(pem);
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem.as_bytes()).flatten());
        let verifier =
            rustls::client::WebPkiServerVerifier::builder_with_provider(roots.into(), crypto_provider().into());
        Trust::with_verifier(verifier.build().map_err(|_| TrustError("it holds no PEM certificate".into()))?)
    }

    /// Trusts any certificate at all. Anyone on the network path can then read the client's join token, which is its
    /// credential, so use this only in tests.
    pub fn insecure() -> Result<Trust, TrustError> {
        Trust::with_verifier(Arc::new(FingerprintVerifier { fingerprint: None, provider: crypto_provider() }))
    }

    /// Builds a TLS 1.3 client configuration around `verifier`, with session resumption off.
    fn with_verifier(verifier: Arc<dyn ServerCertVerifier>) -> Result<Trust, TrustError> {
        let mut config = rustls::ClientConfig::builder_with_provider(crypto_provider().into())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .map_err(|error| TrustError(error.to_string()))?
            .dangerous()
            .with_custom_certificate_verifier(verifier)
            .with_no_client_auth();
        config.alpn_protocols = vec![ALPN.to_vec()];
        config.resumption = rustls::client::Resumption::disabled();
        Ok(Trust(Arc::new(config)))
    }

    /// Returns a QUIC client configuration that applies this rule.
    pub(crate) fn client_config(&self) -> Result<quinn::ClientConfig, TrustError> {
        let crypto = QuicClientConfig::try_from(Arc::clone(&self.0)).map_err(|error| TrustError(error.to_string()))?;
        Ok(quinn::ClientConfig::new(Arc::new(crypto)))
    }

    /// Returns a copy that offers the application protocol `alpn` in place of the game's protocol.
    #[cfg(test)]
    pub(crate) fn with_alpn(&self, alpn: &[u8]) -> Trust {
        let mut config = (*self.0).clone();
        config.alpn_protocols = vec![alpn.to_vec()];
        Trust(Arc::new(config))
    }
}

/// Returns the cryptography that all of the crate's TLS uses: ring. ring needs only a C compiler to build, and keeps
/// the client's hello to one packet. It has no post-quantum key exchange.
#[allow(deprecated)]
pub(crate) fn crypto_provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Returns the SHA-256 of `certificate`, in lower-case hex.
pub(super) fn fingerprint(certificate: &CertificateDer<'_>) -> String {
    text::hex(&Sha256::digest(certificate))
}

/// Accepts a certificate by its fingerprint. The server must still prove that it holds the certificate's key.
#[derive(Debug)]
struct FingerprintVerifier {
    /// The required fingerprint in lower-case hex, or `None` to accept any certificate.
    fingerprint: Option<String>,
    provider: CryptoProvider,
}

impl ServerCertVerifier for FingerprintVerifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let found = fingerprint(certificate);
        if self.fingerprint.as_ref().is_some_and(|wanted| *wanted != found) {
            return Err(rustls::Error::General(format!("the server's certificate has another fingerprint, {found}")));
        }
        Ok(ServerCertVerified::assertion())
    }

    /// Always fails, because QUIC uses only TLS 1.3.
    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Err(rustls::PeerIncompatible::Tls12NotOffered.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.provider.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
