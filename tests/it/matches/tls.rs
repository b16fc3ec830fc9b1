//! Tests how the server reloads a renewed TLS certificate, and how it keeps a certificate that it generated.

use sha2::{Digest, Sha256};

use super::*;

/// Generates a self-signed certificate. Returns the certificate's PEM, the private key's PEM and the fingerprint.
fn certificate() -> [String; 3] {
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    [made.cert.pem(), made.signing_key.serialize_pem(), webhook::hex(&Sha256::digest(made.cert.der()))]
}

#[test]
fn a_renewed_certificate_is_taken_up_without_dropping_anyone() {
    let folder = TempDir::new().unwrap();
    let [cert, key, old] = certificate();
    let [new_cert, new_key, new] = certificate();
    std::fs::write(folder.path().join("cert.pem"), cert).unwrap();
    std::fs::write(folder.path().join("key.pem"), key).unwrap();
    // `silence_s` is long because Ada's client runs no frames while the test waits.
    let mut studio = Studio::start_in(folder, "[tls]\ncert = 'cert.pem'\nkey = 'key.pem'\n[limits]\nsilence_s = 600");
    let served = |studio: &Studio| studio.admin("GET /certificate", json!({})).1["sha256"].take();
    let mut ada = studio.enter("ada").unwrap();

    // Half-way through a renewal, the certificate does not match the key.
    studio.write("cert.pem", &format!("\u{feff}{}", new_cert.replace('\n', "\r\n")));
    eventually(|| studio.read("serve.log").contains("does not go with").then_some(()));
    assert_eq!((served(&studio), &studio.serve.fingerprint), (json!(old), &old));

    studio.write("key.pem", &new_key);
    eventually(|| (served(&studio) == new).then_some(()));
    assert!(studio.enter("bob").is_err());
    studio.serve.fingerprint = new;
    let _bob = studio.enter("bob").unwrap();
    // Ada trusts only the old certificate, so she can see Bob only if her first connection has survived.
    eventually(|| {
        assert_eq!(*ada.update(), Status::Joined);
        (ada.players().count() == 2).then_some(())
    });
}

#[test]
fn a_generated_certificate_outlives_a_restart_only_if_it_is_kept() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("keep.toml"), "[tls]\nkeep = 'server.pem'").unwrap();
    let twice = |args| [(); 2].map(|()| Serve::start(folder.path(), args).fingerprint.clone());
    let (kept, fresh) = (twice("--config keep.toml"), twice(""));
    assert!(kept[0] == kept[1] && fresh[0] != fresh[1]);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&folder.path().join("server.pem").metadata().unwrap()) & 0o77, 0);
}
