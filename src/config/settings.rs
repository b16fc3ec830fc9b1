//! Defines the config's tables that apply to the server as a whole, with their defaults and their allowed ranges.
//!
//! `Config` reads and checks these tables, and the server takes its settings from them. Each field has the name of its
//! key, and `docs/config.md` describes each key for users. A *join token* is a signed JWT that lets a player in, and a
//! *hello* is a client's first message. `serve` is the command that runs a dedicated server.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::web::WebSettings;
use crate::mode::SettingError;
use crate::net::TlsSettings;
use crate::protocol::MAX_DATAGRAM_BYTES;

/// The address of the admin HTTP API under `tickback serve`, unless the config or a flag gives another.
pub(crate) const DEFAULT_ADMIN: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 7780);
/// The largest allowed `webhook.drain_s`.
pub(crate) const MAX_WEBHOOK_DRAIN_S: f64 = 3600.0;

/// Every table of the config except the `[room.NAME]` tables.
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

/// The config's `[server]` table.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ServerSettings {
    /// The UDP address that clients connect to.
    pub(crate) listen: SocketAddr,
    /// The HTTP address for health, metrics and moderation. `serve` has a default, and a server inside a game has none.
    pub(crate) admin: Option<SocketAddr>,
    /// The file that holds the bearer token of the admin HTTP API.
    pub(crate) admin_token_file: Option<PathBuf>,
    /// The server's name, which a join token must have as its `aud` claim.
    pub(crate) id: Option<String>,
    /// The build id that clients must give, if any.
    pub(crate) build: Option<String>,
    /// The file to which the outcome of every shot, such as a hit or a miss, is appended.
    pub(crate) shot_log: Option<PathBuf>,
    /// The file to which every match's result is appended.
    pub(crate) results: Option<PathBuf>,
    /// The place where state is kept across restarts. If unset, `serve` uses the user's state folder, and any other
    /// server uses memory.
    pub(crate) state: Option<StateLocation>,
    /// The number of threads that run rooms and connections.
    pub(crate) threads: usize,
    /// How long running matches may go on after the server is asked to stop.
    pub(crate) drain_s: f64,
    /// How long a server that has finished waits for its last metrics to be scraped.
    pub(crate) scrape_wait_s: f64,
    /// Whether the socket may send several UDP packets in one system call.
    pub(crate) segmentation_offload: bool,
    /// Whether ticks are timed by a timerfd, on a system that has one.
    pub(crate) precise_timer: bool,
}

/// The place where bans, join tokens that have been used, and match results that the webhook has not yet received are
/// kept across restarts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "PathBuf", into = "PathBuf")]
pub(crate) enum StateLocation {
    /// The state is kept only in memory, so a restart forgets it.
    Memory,
    /// The state is kept in and beside this file.
    File(PathBuf),
    /// The state is kept in the user's state folder, if the server has any state to keep. A config cannot choose this.
    UserFolder,
}

impl StateLocation {
    /// The word that a config or a flag gives in place of a path to choose `Memory`.
    pub(crate) const MEMORY: &str = ":memory:";

    /// Returns the state file's path, if the user named a file.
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
    /// Returns the server's name for join tokens, which is `tickback` unless the config gives another.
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

/// The config's `[agones]` table, for a server that Agones runs on Kubernetes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AgonesSettings {
    /// The pause between the server's rounds of calls to the Agones sidecar.
    pub(crate) interval_s: f64,
    /// How long an allocated server stays empty, with no match played, before it asks to be shut down.
    pub(crate) unused_s: f64,
    /// How long the server waits for SIGTERM after it has asked to be shut down.
    pub(crate) sigterm_wait_s: f64,
}

impl Default for AgonesSettings {
    fn default() -> AgonesSettings {
        AgonesSettings { interval_s: 1.0, unused_s: 300.0, sigterm_wait_s: 30.0 }
    }
}

/// The config's `[tokens]` table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TokenSettings {
    /// The files that hold the keys for join tokens. A token that is signed with any of the keys is accepted, and
    /// `tickback token` signs with the first key.
    pub(crate) key_files: Vec<PathBuf>,
}

/// The config's `[webhook]` table, which says where match results are posted.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WebhookSettings {
    /// The URL that each result is posted to. If unset, nothing is posted.
    pub(crate) url: Option<String>,
    /// The file that holds the secret with which each post is signed.
    pub(crate) secret_file: Option<PathBuf>,
    /// The number of times that the server tries to post one result.
    pub(crate) attempts: u32,
    /// The first pause between attempts. Each later pause is twice as long as the last, up to a minute.
    pub(crate) backoff_ms: u32,
    /// How long a shutdown waits for deliveries.
    pub(crate) drain_s: f64,
}

impl Default for WebhookSettings {
    fn default() -> WebhookSettings {
        WebhookSettings { url: None, secret_file: None, attempts: 12, backoff_ms: 500, drain_s: 5.0 }
    }
}

/// The config's `[record]` table.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RecordSettings {
    /// The folder for match recordings. If unset, nothing is recorded.
    pub(crate) dir: Option<PathBuf>,
    /// The cap on the total size of the recordings in `dir`.
    pub(crate) max_mb: u64,
    /// Whether the oldest recordings are deleted to stay under the cap.
    pub(crate) evict: bool,
}

impl Default for RecordSettings {
    fn default() -> RecordSettings {
        RecordSettings { dir: None, max_mb: 10_000, evict: false }
    }
}

/// The config's `[limits]` table, which bounds the resources that clients can use.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Limits {
    /// The most connections at once, including those that are still in their handshake.
    pub(crate) connections: usize,
    /// The most connections from one IPv4 address or IPv6 /64.
    pub(crate) connections_per_address: usize,
    /// The most connections that have not yet sent a valid hello.
    pub(crate) handshakes: usize,
    /// The number of handshakes in progress above which a new client must prove its address with a QUIC Retry.
    pub(crate) retry_above_handshakes: usize,
    /// The time that a new client has from its first packet to its hello.
    pub(crate) hello_s: f64,
    /// The time that a client has to download the level, not counting any wait behind other downloads.
    pub(crate) download_s: f64,
    /// The rate that all level downloads share.
    pub(crate) download_mb_per_s: f64,
    /// The time without any packet after which a connection is closed.
    pub(crate) idle_s: f64,
    /// How long a live connection may send no message, or read none of its reliable messages, before it is closed.
    pub(crate) silence_s: f64,
    /// The size of the largest datagram that a client may send.
    pub(crate) datagram_bytes: usize,
    /// The size of the largest reliable message that a client may send.
    pub(crate) message_bytes: usize,
    /// The rate at which a client may send datagrams, and separately reliable messages.
    pub(crate) messages_per_s: u32,
    /// The rate of dropped datagrams, and separately of malformed messages, above which a client is closed for
    /// flooding.
    pub(crate) faults_per_s: u32,
    /// The most reliable data that may wait to be sent to one client.
    pub(crate) backlog_bytes: usize,
    /// The most two-way QUIC streams that a client may open.
    pub(crate) streams: u8,
    /// The most rooms that can be open at once.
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
    /// Returns an error for the first setting that is out of range, or that conflicts with another setting.
    pub(crate) fn check(&self) -> Result<(), SettingError> {
        let Settings { server, agones, tls, web, tokens, webhook, record, limits } = self;
        SettingError::within("server.threads", server.threads, 1..=256)?;
        SettingError::within("server.drain_s", server.drain_s, 0.0..=86_400.0)?;
        SettingError::within("server.scrape_wait_s", server.scrape_wait_s, 0.0..=3600.0)?;
        SettingError::within("agones.interval_s", agones.interval_s, 0.01..=60.0)?;
        SettingError::within("agones.unused_s", agones.unused_s, 0.1..=604_800.0)?;
        SettingError::within("agones.sigterm_wait_s", agones.sigterm_wait_s, 0.0..=3600.0)?;
        let refuse_if =
            |is_wrong: bool, key, problem| if is_wrong { Err(SettingError::new(key, problem)) } else { Ok(()) };
        refuse_if(tls.cert.is_some() && tls.key.is_none(), "tls.cert", "needs tls.key beside it")?;
        refuse_if(tls.key.is_some() && tls.cert.is_none(), "tls.key", "needs tls.cert beside it")?;
        refuse_if(
            tls.keep.is_some() && tls.cert.is_some(),
            "tls.keep",
            "is for a generated certificate; remove it or tls.cert",
        )?;
        web.check(tls).map_err(|error| error.under(&["web"]))?;
        refuse_if(tokens.key_files.len() > 4, "tokens.key_files", "can hold 4 keys at most")?;
        let is_http = |url: &str| {
            url.parse().is_ok_and(|uri: ureq::http::Uri| matches!(uri.scheme_str(), Some("http" | "https")))
        };
        refuse_if(!webhook.url.as_deref().is_none_or(is_http), "webhook.url", "must be an http:// or https:// URL")?;
        SettingError::within("webhook.attempts", webhook.attempts, 1..=1000)?;
        SettingError::within("webhook.backoff_ms", webhook.backoff_ms, 1..=60_000)?;
        SettingError::within("webhook.drain_s", webhook.drain_s, 0.0..=MAX_WEBHOOK_DRAIN_S)?;
        SettingError::within("record.max_mb", record.max_mb, 1..=1_000_000_000)?;
        limits.check().map_err(|error| error.under(&["limits"]))
    }

    /// Returns an error if `given`, the parsed file without defaults, has a key that the other keys leave with no
    /// effect.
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

    /// Refuses each key of the file `given` that still has no effect after command-line flags and environment variables
    /// have been applied. Call this as the server starts.
    pub(crate) fn refuse_keys_ignored_at_start(&self, given: &Value) -> Result<(), SettingError> {
        if self.server.admin.is_none() {
            let problem = "has no effect without server.admin, since a server inside a game has no default admin port";
            SettingError::ineffective_if_given(given, &["server.admin_token_file"], problem)?;
        }
        if !self.web.is_enabled() {
            SettingError::ineffective_if_given(given, &["web.renew_s"], "has no effect without web.origins")?;
        }
        if self.record.dir.is_none() {
            let keys = ["record.max_mb", "record.evict"];
            SettingError::ineffective_if_given(given, &keys, "has no effect without record.dir or --record")?;
        }
        Ok(())
    }

    /// Replaces every path in the settings with the result of `resolve`, which joins it to the config's folder.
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
    /// Returns an error for the first limit that is out of range.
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
