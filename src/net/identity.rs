//! The server's certificate: generated, kept or read from PEM files, and replaceable while clients are connected.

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
use super::trust::{fingerprint, provider};
use crate::disk;
use crate::encoding::decode_text;
use crate::protocol::ALPN;

const MAX_PEM_BYTES: u64 = 1 << 20;

/// The config's `[tls]` table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TlsSettings {
    pub(crate) cert: Option<PathBuf>,
    pub(crate) key: Option<PathBuf>,
    /// Where a generated certificate and its key are kept across restarts.
    pub(crate) keep: Option<PathBuf>,
}

#[derive(Debug)]
pub(crate) struct Identity {
    current: RwLock<Arc<CertifiedKey>>,
    /// The certificate's file and the key's.
    files: Option<(PathBuf, PathBuf)>,
}

impl Identity {
    pub(crate) fn new(settings: &TlsSettings) -> Result<Arc<Identity>, String> {
        let files =
            settings.cert.clone().zip(settings.key.clone()).or(settings.keep.clone().map(|kept| (kept.clone(), kept)));
        if let Some(kept) = settings.keep.as_deref().filter(|kept| !kept.exists()) {
            let pem = generate(&rcgen::PKCS_ECDSA_P256_SHA256, None)?;
            write_private(kept, &pem)
                .map_err(|error| format!("cannot keep the certificate in {}: {error}", kept.display()))?;
        }
        let current = match &files {
            Some((cert, key)) => read(cert, key)?,
            None => generated(&rcgen::PKCS_ECDSA_P256_SHA256, None)?,
        };
        Ok(Arc::new(Identity { current: RwLock::new(current), files }))
    }

    /// One whose handshakes are always the same size, as a seeded run needs. ECDSA's signatures are not.
    pub(crate) fn of_fixed_size() -> Result<Arc<Identity>, String> {
        Ok(Arc::new(Identity { current: RwLock::new(generated(&rcgen::PKCS_ED25519, None)?), files: None }))
    }

    pub(crate) fn fingerprint(&self) -> String {
        self.key().cert.first().map(fingerprint).unwrap_or_default()
    }

    pub(crate) fn has_files(&self) -> bool {
        self.files.is_some()
    }

    /// Reads the files again, for handshakes from now on. Returns whether the certificate changed. After an error the
    /// old one stays in use.
    pub(crate) fn reload(&self) -> Result<bool, String> {
        let Some((cert, key)) = &self.files else { return Ok(false) };
        let fresh = read(cert, key)?;
        let changed = fresh.cert != self.key().cert;
        *self.current.write().unwrap_or_else(PoisonError::into_inner) = fresh;
        Ok(changed)
    }

    /// With a certificate for `web`, it takes WebTransport too.
    pub(crate) fn server_config(
        self: &Arc<Self>,
        web: Option<Arc<dyn ResolvesServerCert>>,
    ) -> Result<quinn::ServerConfig, String> {
        let protocols = [ALPN].into_iter().chain(web.is_some().then_some(WEB_ALPN)).map(Vec::from).collect();
        let mut config = tls_config(Arc::new(ByProtocol { native: Arc::clone(self), web }))?;
        config.alpn_protocols = protocols;
        let crypto = QuicServerConfig::try_from(config).map_err(|error| error.to_string())?;
        Ok(quinn::ServerConfig::with_crypto(Arc::new(crypto)))
    }

    /// For HTTPS.
    pub(crate) fn acceptor(self: &Arc<Self>) -> Result<tokio_rustls::TlsAcceptor, String> {
        Ok(Arc::new(tls_config(Arc::clone(self) as _)?).into())
    }

    fn key(&self) -> Arc<CertifiedKey> {
        Arc::clone(&self.current.read().unwrap_or_else(PoisonError::into_inner))
    }
}

impl ResolvesServerCert for Identity {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.key())
    }
}

/// Gives a browser its own certificate.
#[derive(Debug)]
struct ByProtocol {
    native: Arc<Identity>,
    web: Option<Arc<dyn ResolvesServerCert>>,
}

impl ResolvesServerCert for ByProtocol {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        match &self.web {
            Some(web) if !hello.alpn().into_iter().flatten().any(|offered| offered == ALPN) => web.resolve(hello),
            _ => self.native.resolve(hello),
        }
    }
}

fn tls_config(resolver: Arc<dyn ResolvesServerCert>) -> Result<rustls::ServerConfig, String> {
    let builder = rustls::ServerConfig::builder_with_provider(provider().into());
    let builder = builder.with_protocol_versions(&[&rustls::version::TLS13]).map_err(|error| error.to_string())?;
    let mut config = builder.with_no_client_auth().with_cert_resolver(resolver);
    config.send_tls13_tickets = 0;
    Ok(config)
}

/// One that a browser can pin, if `validity`, which counts from 1970, is short enough.
pub(super) fn generated_for(validity: Range<Duration>) -> Result<Arc<CertifiedKey>, String> {
    generated(&rcgen::PKCS_ECDSA_P256_SHA256, Some(validity))
}

/// A self-signed certificate and its key, in one PEM text.
fn generate(
    algorithm: &'static rcgen::SignatureAlgorithm,
    validity: Option<Range<Duration>>,
) -> Result<String, String> {
    let attempt = || {
        let key = rcgen::KeyPair::generate_for(algorithm)?;
        let mut params = rcgen::CertificateParams::new(["localhost", "127.0.0.1", "::1"].map(String::from))?;
        params.serial_number = Some(1.into());
        if let Some(Range { start, end }) = validity {
            [params.not_before, params.not_after] = [start, end].map(|it| rcgen::date_time_ymd(1970, 1, 1) + it);
            // A browser may refuse two certificates of one issuer that share a number. Without one, it comes from the key.
            params.serial_number = None;
        }
        Ok(params.self_signed(&key)?.pem() + &key.serialize_pem())
    };
    attempt().map_err(|error: rcgen::Error| format!("cannot generate a certificate: {error}"))
}

fn generated(
    algorithm: &'static rcgen::SignatureAlgorithm,
    validity: Option<Range<Duration>>,
) -> Result<Arc<CertifiedKey>, String> {
    let (pem, name) = (generate(algorithm, validity)?, Path::new("the generated certificate"));
    parse((pem.as_bytes(), name), (pem.as_bytes(), name))
}

fn read(cert: &Path, key: &Path) -> Result<Arc<CertifiedKey>, String> {
    let slurp = |what: &str, path: &Path| {
        let mut pem = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_PEM_BYTES).read_to_end(&mut pem));
        // A chain that was joined from several files may have a byte-order mark before each certificate.
        read.map(|_| decode_text(&pem).text.replace('\u{feff}', ""))
            .map_err(|error| format!("cannot read the TLS {what} {}: {error}", path.display()))
    };
    parse((slurp("certificate", cert)?.as_bytes(), cert), (slurp("key", key)?.as_bytes(), key))
}

fn parse((cert_pem, cert): (&[u8], &Path), (key_pem, key): (&[u8], &Path)) -> Result<Arc<CertifiedKey>, String> {
    let (cert, key) = (cert.display(), key.display());
    let chain: Option<Vec<_>> = CertificateDer::pem_slice_iter(cert_pem).map(Result::ok).collect();
    let chain =
        chain.filter(|chain| !chain.is_empty()).ok_or_else(|| format!("{cert} holds no whole PEM certificate"))?;
    let secret =
        PrivateKeyDer::from_pem_slice(key_pem).map_err(|_| format!("{key} holds no unencrypted PEM private key"))?;
    let certified = CertifiedKey::from_der(chain, secret, &provider());
    certified
        .map(Arc::new)
        .map_err(|error| format!("the key in {key} does not go with the certificate in {cert}: {error}"))
}

/// Writes a file that only its owner can read, whole or not at all.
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
