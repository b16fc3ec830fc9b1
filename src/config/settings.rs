//! The config's tables for the server as a whole. `docs/config.md` describes each key.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::web::WebSettings;
use crate::mode::SettingError;
use crate::net::TlsSettings;
use crate::protocol::MAX_DATAGRAM_BYTES;

pub(crate) const DEFAULT_ADMIN: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 7780);
pub(crate) const MAX_WEBHOOK_DRAIN_S: f64 = 3600.0;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    pub(crate) server: ServerSettings,
    pub(crate) agones: AgonesSettings,
    pub(crate) tls: TlsSettings,
    pub(crate) web: WebSettings,
    pub(crate) tokens: TokenSettings,
    pub(crate) webhook: WebhookSettings,
    pub(crate) record: RecordSettings,
    pub(crate) limits: Limits,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ServerSettings {
    pub(crate) listen: SocketAddr,
    /// `serve` has a default, and a server inside a game has none.
    pub(crate) admin: Option<SocketAddr>,
    pub(crate) admin_token_file: Option<PathBuf>,
    /// What a join token's `aud` must be.
    pub(crate) id: Option<String>,
    pub(crate) build: Option<String>,
    pub(crate) shot_log: Option<PathBuf>,
    pub(crate) results: Option<PathBuf>,
    /// If unset, `serve` uses the user's state folder, and any other server uses memory.
    pub(crate) state: Option<StateLocation>,
    pub(crate) threads: usize,
    pub(crate) drain_s: f64,
    /// How long a server that has finished waits for its last metrics to be scraped.
    pub(crate) scrape_wait_s: f64,
    pub(crate) segmentation_offload: bool,
    pub(crate) precise_timer: bool,
}

/// Where bans, spent tokens and undelivered results are kept across restarts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "PathBuf", into = "PathBuf")]
pub(crate) enum StateLocation {
    /// Nowhere, so a restart forgets them.
    Memory,
    File(PathBuf),
    /// In the user's state folder, if the server has any such thing to keep. No config can name this.
    UserFolder,
}

impl StateLocation {
    /// What a config or a flag gives in place of a path, to choose memory alone.
    pub(crate) const MEMORY: &str = ":memory:";

    pub(crate) fn file(&self) -> Option<&Path> {
        if let StateLocation::File(path) = self { Some(path) } else { None }
    }
}

impl From<PathBuf> for StateLocation {
    fn from(path: PathBuf) -> StateLocation {
        if path == Path::new(StateLocation::MEMORY) { StateLocation::Memory } else { StateLocation::File(path) }
    }
}

impl From<StateLocation> for PathBuf {
    fn from(location: StateLocation) -> PathBuf {
        location.file().unwrap_or(Path::new(StateLocation::MEMORY)).to_owned()
    }
}

impl ServerSettings {
    pub(crate) fn id(&self) -> &str {
        self.id.as_deref().unwrap_or("tickback")
    }
}

impl Default for ServerSettings {
    fn default() -> ServerSettings {
        ServerSettings {
            listen: (Ipv6Addr::UNSPECIFIED, 7777).into(),
            admin: None,
            admin_token_file: None,
            id: None,
            build: None,
            shot_log: None,
            results: None,
            state: None,
            threads: 1,
            drain_s: 3.0,
            scrape_wait_s: 0.0,
            segmentation_offload: true,
            precise_timer: true,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AgonesSettings {
    pub(crate) interval_s: f64,
    /// How long an allocated server stays empty, with no match played, before it gives up.
    pub(crate) unused_s: f64,
    /// How long it waits for SIGTERM once it has asked to be shut down.
    pub(crate) sigterm_wait_s: f64,
}

impl Default for AgonesSettings {
    fn default() -> AgonesSettings {
        AgonesSettings { interval_s: 1.0, unused_s: 300.0, sigterm_wait_s: 30.0 }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TokenSettings {
    /// Tokens signed by any are accepted, and `tickback token` signs with the first.
    pub(crate) key_files: Vec<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WebhookSettings {
    pub(crate) url: Option<String>,
    pub(crate) secret_file: Option<PathBuf>,
    pub(crate) attempts: u32,
    /// The first pause between attempts. Each later one is twice the last, up to a minute.
    pub(crate) backoff_ms: u32,
    /// How long a shutdown waits for deliveries.
    pub(crate) drain_s: f64,
}

impl Default for WebhookSettings {
    fn default() -> WebhookSettings {
        WebhookSettings { url: None, secret_file: None, attempts: 12, backoff_ms: 500, drain_s: 5.0 }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RecordSettings {
    pub(crate) dir: Option<PathBuf>,
    /// The cap on all recordings in `dir`.
    pub(crate) max_mb: u64,
    /// Whether the oldest make way at the cap.
    pub(crate) evict: bool,
}

impl Default for RecordSettings {
    fn default() -> RecordSettings {
        RecordSettings { dir: None, max_mb: 10_000, evict: false }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Limits {
    pub(crate) connections: usize,
    pub(crate) connections_per_address: usize,
    pub(crate) handshakes: usize,
    pub(crate) retry_above_handshakes: usize,
    pub(crate) hello_s: f64,
    pub(crate) download_s: f64,
    pub(crate) download_mb_per_s: f64,
    pub(crate) idle_s: f64,
    pub(crate) silence_s: f64,
    pub(crate) datagram_bytes: usize,
    pub(crate) message_bytes: usize,
    pub(crate) messages_per_s: u32,
    pub(crate) faults_per_s: u32,
    pub(crate) backlog_bytes: usize,
    pub(crate) streams: u8,
    pub(crate) rooms: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            connections: 4096,
            connections_per_address: 256,
            handshakes: 1024,
            retry_above_handshakes: 128,
            hello_s: 5.0,
            download_s: 120.0,
            download_mb_per_s: 64.0,
            idle_s: 10.0,
            silence_s: 30.0,
            datagram_bytes: MAX_DATAGRAM_BYTES,
            message_bytes: 8192,
            messages_per_s: 500,
            faults_per_s: 100,
            backlog_bytes: 1 << 20,
            streams: 1,
            rooms: 512,
        }
    }
}

impl Settings {
    pub(crate) fn check(&self) -> Result<(), SettingError> {
        let Settings { server, agones, tls, web, tokens, webhook, record, limits } = self;
        SettingError::within("server.threads", server.threads, 1..=256)?;
        SettingError::within("server.drain_s", server.drain_s, 0.0..=86_400.0)?;
        SettingError::within("server.scrape_wait_s", server.scrape_wait_s, 0.0..=3600.0)?;
        SettingError::within("agones.interval_s", agones.interval_s, 0.01..=60.0)?;
        SettingError::within("agones.unused_s", agones.unused_s, 0.1..=604_800.0)?;
        SettingError::within("agones.sigterm_wait_s", agones.sigterm_wait_s, 0.0..=3600.0)?;
        let refuse = |wrong: bool, key, problem| if wrong { Err(SettingError::new(key, problem)) } else { Ok(()) };
        refuse(tls.cert.is_some() && tls.key.is_none(), "tls.cert", "needs tls.key beside it")?;
        refuse(tls.key.is_some() && tls.cert.is_none(), "tls.key", "needs tls.cert beside it")?;
        refuse(
            tls.keep.is_some() && tls.cert.is_some(),
            "tls.keep",
            "is for a generated certificate; remove it or tls.cert",
        )?;
        web.check(tls).map_err(|error| error.under(&["web"]))?;
        refuse(tokens.key_files.len() > 4, "tokens.key_files", "can hold 4 keys at most")?;
        let is_http = |url: &str| {
            url.parse().is_ok_and(|uri: ureq::http::Uri| matches!(uri.scheme_str(), Some("http" | "https")))
        };
        refuse(!webhook.url.as_deref().is_none_or(is_http), "webhook.url", "must be an http:// or https:// URL")?;
        SettingError::within("webhook.attempts", webhook.attempts, 1..=1000)?;
        SettingError::within("webhook.backoff_ms", webhook.backoff_ms, 1..=60_000)?;
        SettingError::within("webhook.drain_s", webhook.drain_s, 0.0..=MAX_WEBHOOK_DRAIN_S)?;
        SettingError::within("record.max_mb", record.max_mb, 1..=1_000_000_000)?;
        limits.check().map_err(|error| error.under(&["limits"]))
    }

    /// Refuses each key of the file `given` that the other keys leave with no effect.
    pub(super) fn refuse_ignored_keys(&self, given: &Value) -> Result<(), SettingError> {
        if self.webhook.url.is_none() {
            let keys = ["webhook.secret_file", "webhook.attempts", "webhook.backoff_ms", "webhook.drain_s"];
            SettingError::ineffective_if_given(given, &keys, "has no effect without webhook.url")?;
        }
        if self.web.use_tls_cert {
            let problem = "has no effect with web.use_tls_cert, since browsers then get tls.cert; remove one";
            SettingError::ineffective_if_given(given, &["web.renew_s"], problem)?;
        }
        Ok(())
    }

    /// Refuses the keys that have no effect once flags and variables have been applied. Call it as the server starts.
    pub(crate) fn refuse_keys_ignored_at_start(&self, given: &Value) -> Result<(), SettingError> {
        if self.server.admin.is_none() {
            let problem = "has no effect without server.admin, since a server inside a game has no default admin port";
            SettingError::ineffective_if_given(given, &["server.admin_token_file"], problem)?;
        }
        if !self.web.is_on() {
            SettingError::ineffective_if_given(given, &["web.renew_s"], "has no effect without web.origins")?;
        }
        if self.record.dir.is_none() {
            let keys = ["record.max_mb", "record.evict"];
            SettingError::ineffective_if_given(given, &keys, "has no effect without record.dir or --record")?;
        }
        Ok(())
    }

    pub(super) fn resolve_paths(&mut self, resolve: impl Fn(&Path) -> PathBuf) {
        let Settings { server, tls, tokens, webhook, record, .. } = self;
        if let Some(StateLocation::File(path)) = &mut server.state {
            *path = resolve(path);
        }
        let paths = [
            &mut server.admin_token_file,
            &mut server.shot_log,
            &mut server.results,
            &mut tls.cert,
            &mut tls.key,
            &mut tls.keep,
            &mut webhook.secret_file,
            &mut record.dir,
        ];
        paths.into_iter().flatten().chain(&mut tokens.key_files).for_each(|path| *path = resolve(path));
    }
}

impl Limits {
    fn check(&self) -> Result<(), SettingError> {
        let counts = [
            ("connections", self.connections),
            ("connections_per_address", self.connections_per_address),
            ("handshakes", self.handshakes),
            ("messages_per_s", self.messages_per_s as usize),
            ("faults_per_s", self.faults_per_s as usize),
            ("streams", self.streams.into()),
            ("rooms", self.rooms),
        ];
        counts.into_iter().try_for_each(|(key, count)| SettingError::within(key, count, 1..=1_000_000))?;
        let times = [
            ("hello_s", self.hello_s),
            ("download_s", self.download_s),
            ("idle_s", self.idle_s),
            ("silence_s", self.silence_s),
        ];
        times.into_iter().try_for_each(|(key, seconds)| SettingError::within(key, seconds, 0.1..=3600.0))?;
        SettingError::within("download_mb_per_s", self.download_mb_per_s, 0.01..=10_000.0)?;
        SettingError::within("datagram_bytes", self.datagram_bytes, MAX_DATAGRAM_BYTES..=1452)?;
        SettingError::within("message_bytes", self.message_bytes, 2048..=256 * 1024)?;
        SettingError::within("backlog_bytes", self.backlog_bytes, 1024..=1 << 30)
    }
}
