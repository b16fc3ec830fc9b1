//! The server's TLS certificate and private key, and the TLS configurations that present them.
//!
//! The certificate is read from PEM files, or is generated and optionally kept in a file. The server can reload the
//! files while clients are connected.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use quinn::crypto::rustls::QuicServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use serde::{Deserialize, Serialize};

use super::dialect::WEB_ALPN;
use super::trust::{crypto_provider, fingerprint};
use crate::disk;
use crate::encoding::decode_pem;
use crate::protocol::ALPN;

/// The most that is read of one PEM file.
const MAX_PEM_BYTES: u64 = 1 << 20;

/// The config's `[tls]` table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TlsSettings {
    /// The PEM file of the certificate chain.
    pub(crate) cert: Option<PathBuf>,
    /// The PEM file of the private key.
    pub(crate) key: Option<PathBuf>,
    /// The file in which a generated certificate and its key are kept across restarts.
    pub(crate) keep: Option<PathBuf>,
}

/// The certificate and key that the server presents to native clients and over HTTPS.
#[derive(Debug)]
pub(crate) struct Identity {
    current: RwLock<Arc<CertifiedKey>>,
    /// The paths of the certificate and of the key, or `None` if they exist only in memory.
    files: Option<(PathBuf, PathBuf)>,
}

impl Identity {
    /// Reads the certificate that `settings` names, or else generates a self-signed certificate. `cert` and `key` are
    /// used if both are set, and otherwise the `keep` file is used. If the `keep` file does not exist yet, a new
    /// certificate is written there first.
    pub(crate) fn new(settings: &TlsSettings) -> Result<Arc<Identity>, String> {
        let given_files = settings.cert.clone().zip(settings.key.clone());
        let files = given_files.or(settings.keep.clone().map(|kept| (kept.clone(), kept)));
        if let Some(kept) = settings.keep.as_deref().filter(|kept| !kept.exists()) {
            let pem = generate_pem(&rcgen::PKCS_ECDSA_P256_SHA256, None)?;
            write_private(kept, &pem)
                .map_err(|error| format!("cannot keep the certificate in {}: {error}", kept.display()))?;
        }
        let current = match &files {
            Some((cert, key)) => read_certified_key(cert, key)?,
            None => generate_certified_key(&rcgen::PKCS_ECDSA_P256_SHA256, None)?,
        };
        Ok(Arc::new(Identity { current: RwLock::new(current), files }))
    }

    /// Generates an Ed25519 identity, whose handshakes are always the same size, as a seeded simulation needs. ECDSA
    /// signatures vary in length.
    pub(crate) fn of_fixed_size() -> Result<Arc<Identity>, String> {
        Ok(Arc::new(Identity {
            current: RwLock::new(generate_certified_key(&rcgen::PKCS_ED25519, None)?),
            files: None,
        }))
    }

    /// Returns the SHA-256 of the certificate, in hex.
    pub(crate) fn fingerprint(&self) -> String {
        self.key().cert.first().map(fingerprint).unwrap_or_default()
    }

    /// Returns whether the certificate came from files, and so can be reloaded.
    pub(crate) fn has_files(&self) -> bool {
        self.files.is_some()
    }

    /// Reads the files again, for use in later handshakes. Returns whether the certificate changed. After an error, the
    /// old certificate stays in use.
    pub(crate) fn reload(&self) -> Result<bool, String> {
        let Some((cert, key)) = &self.files else { return Ok(false) };
        let fresh = read_certified_key(cert, key)?;
        let changed = fresh.cert != self.key().cert;
        *self.current.write().unwrap_or_else(PoisonError::into_inner) = fresh;
        Ok(changed)
    }

    /// Returns a QUIC server configuration that presents this identity. If `web` supplies a certificate for browsers,
    /// the configuration accepts WebTransport too. A native client is one that is not a browser.
    pub(crate) fn server_config(
        self: &Arc<Self>,
        web: Option<Arc<dyn ResolvesServerCert>>,
    ) -> Result<quinn::ServerConfig, String> {
        let protocols = [ALPN].into_iter().chain(web.is_some().then_some(WEB_ALPN)).map(Vec::from).collect();
        let mut config = tls_config(Arc::new(ResolverByProtocol { native: Arc::clone(self), web }))?;
        config.alpn_protocols = protocols;
        let crypto = QuicServerConfig::try_from(config).map_err(|error| error.to_string())?;
        Ok(quinn::ServerConfig::with_crypto(Arc::new(crypto)))
    }

    /// Returns a TLS acceptor that presents this identity, for HTTPS.
    pub(crate) fn acceptor(self: &Arc<Self>) -> Result<tokio_rustls::TlsAcceptor, String> {
        Ok(Arc::new(tls_config(Arc::clone(self) as _)?).into())
    }

    /// Returns the certificate and key that are in use.
    fn key(&self) -> Arc<CertifiedKey> {
        Arc::clone(&self.current.read().unwrap_or_else(PoisonError::into_inner))
    }
}

impl ResolvesServerCert for Identity {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.key())
    }
}

/// Chooses a certificate by the protocol that the client offers: `native` for the game's own protocol, and otherwise
/// `web`, if there is one.
#[derive(Debug)]
struct ResolverByProtocol {
    native: Arc<Identity>,
    web: Option<Arc<dyn ResolvesServerCert>>,
}

impl ResolvesServerCert for ResolverByProtocol {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        match &self.web {
            Some(web) if !hello.alpn().into_iter().flatten().any(|offered| offered == ALPN) => web.resolve(hello),
            _ => self.native.resolve(hello),
        }
    }
}

/// Returns a TLS 1.3 server configuration with no client certificates and no session tickets.
fn tls_config(resolver: Arc<dyn ResolvesServerCert>) -> Result<rustls::ServerConfig, String> {
    let builder = rustls::ServerConfig::builder_with_provider(crypto_provider().into());
    let builder = builder.with_protocol_versions(&[&rustls::version::TLS13]).map_err(|error| error.to_string())?;
    let mut config = builder.with_no_client_auth().with_cert_resolver(resolver);
    config.send_tls13_tickets = 0;
    Ok(config)
}

/// Generates a certificate that a browser can pin, provided that `validity` spans 14 days or less. Both ends of
/// `validity` are times since 1970.
pub(super) fn generate_for_browsers(validity: Range<Duration>) -> Result<Arc<CertifiedKey>, String> {
    generate_certified_key(&rcgen::PKCS_ECDSA_P256_SHA256, Some(validity))
}

/// Generates a self-signed certificate and its key, as one PEM text. Without `validity`, the certificate in effect
/// never expires.
fn generate_pem(
    algorithm: &'static rcgen::SignatureAlgorithm,
    validity: Option<Range<Duration>>,
) -> Result<String, String> {
    let attempt = || {
        let key = rcgen::KeyPair::generate_for(algorithm)?;
        let mut params = rcgen::CertificateParams::new(["localhost", "127.0.0.1", "::1"].map(String::from))?;
        params.serial_number = Some(1.into());
        if let Some(Range { start, end }) = validity {
            [params.not_before, params.not_after] =
                [start, end].map(|since_epoch| rcgen::date_time_ymd(1970, 1, 1) + since_epoch);
            // A browser may refuse two certificates of one issuer that share a serial number. If the number is unset,
            // rcgen derives it from the key.
            params.serial_number = None;
        }
        Ok(params.self_signed(&key)?.pem() + &key.serialize_pem())
    };
    attempt().map_err(|error: rcgen::Error| format!("cannot generate a certificate: {error}"))
}

/// Generates a self-signed certificate and its key, ready for rustls to use.
fn generate_certified_key(
    algorithm: &'static rcgen::SignatureAlgorithm,
    validity: Option<Range<Duration>>,
) -> Result<Arc<CertifiedKey>, String> {
    let pem = generate_pem(algorithm, validity)?;
    let name = Path::new("the generated certificate");
    parse_pem(pem.as_bytes(), name, pem.as_bytes(), name)
}

/// Reads a certificate chain and its key from PEM files.
fn read_certified_key(cert: &Path, key: &Path) -> Result<Arc<CertifiedKey>, String> {
    let read_pem = |what: &str, path: &Path| {
        let mut pem = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_PEM_BYTES).read_to_end(&mut pem));
        read.map(|_| decode_pem(&pem))
            .map_err(|error| format!("cannot read the TLS {what} {}: {error}", path.display()))
    };
    parse_pem(read_pem("certificate", cert)?.as_bytes(), cert, read_pem("key", key)?.as_bytes(), key)
}

/// Parses a certificate chain and a key, and checks that they match. The paths are used only in error messages.
fn parse_pem(cert_pem: &[u8], cert_path: &Path, key_pem: &[u8], key_path: &Path) -> Result<Arc<CertifiedKey>, String> {
    let (cert, key) = (cert_path.display(), key_path.display());
    let chain: Option<Vec<_>> = CertificateDer::pem_slice_iter(cert_pem).map(Result::ok).collect();
    let chain =
        chain.filter(|chain| !chain.is_empty()).ok_or_else(|| format!("{cert} holds no whole PEM certificate"))?;
    let secret =
        PrivateKeyDer::from_pem_slice(key_pem).map_err(|_| format!("{key} holds no unencrypted PEM private key"))?;
    let certified = CertifiedKey::from_der(chain, secret, &crypto_provider());
    certified
        .map(Arc::new)
        .map_err(|error| format!("the key in {key} does not go with the certificate in {cert}: {error}"))
}

/// Writes a file atomically, with permissions that let only its owner read it.
fn write_private(path: &Path, text: &str) -> std::io::Result<()> {
    let path = disk::follow_links(path)?;
    let draft = path.with_added_extension(format!("{}.part", std::process::id()));
    // In a container every run has the same process id, so a crash may have left this very file.
    let _ = fs::remove_file(&draft);
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create_new(true).open(&draft)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()?;
    disk::rename_durably(&draft, &path)
}
