//! Loads the server's secrets from files or environment variables: the keys that sign join tokens, the admin token, and
//! the secret that signs webhook posts.
//!
//! The server loads them as it starts, and so do the commands that make tokens. A join token is a signed JWT that lets
//! a player in. A secret is never printed or logged.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;

use super::{ConfigError, Settings, read_text};

/// The length of the shortest signing key. HS256 is only as strong as its key, and anyone who holds a token can try to
/// guess the key offline.
const MIN_KEY_BYTES: usize = 32;
const MIN_PASSWORD_BYTES: usize = 16;

/// A function that returns the value of the environment variable with the given name.
pub(crate) type Environment = fn(&str) -> Option<OsString>;

/// A key or a password. White space around the text is removed, since editors and `echo` differ in what they add.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Secret(String);

impl Secret {
    /// Makes a key that signs join tokens from `text`, which must be long enough. An error names `source`, which is the
    /// file or the variable that held the text.
    pub(crate) fn key(text: &str, source: &str) -> Result<Secret, ConfigError> {
        Secret::new(text, source, MIN_KEY_BYTES)
    }

    /// Reads a key that signs join tokens from the file at `path`.
    pub(crate) fn key_from_file(path: &Path) -> Result<Secret, ConfigError> {
        Secret::key(&read_secret_file(path)?, &path.display().to_string())
    }

    /// Makes an admin token or a webhook secret from `text`, which may be shorter than a key. An error names `source`.
    pub(crate) fn password(text: &str, source: &str) -> Result<Secret, ConfigError> {
        Secret::new(text, source, MIN_PASSWORD_BYTES)
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    /// Trims `text`, and returns an error that names `source` if fewer than `min_bytes` remain.
    fn new(text: &str, source: &str, min_bytes: usize) -> Result<Secret, ConfigError> {
        if text.trim().len() < min_bytes {
            let problem =
                format!("{source}: a secret needs {min_bytes} characters or more; `openssl rand -hex 32` makes one");
            return Err(ConfigError::new(problem));
        }
        Ok(Secret(text.trim().into()))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// All the secrets of one server.
#[derive(Clone, Debug, Default)]
pub(crate) struct Secrets {
    /// The keys that a join token may be signed with. If there are none, clients need no token.
    pub(crate) token_keys: Vec<Secret>,
    /// The bearer token of the admin HTTP API.
    pub(crate) admin_token: Option<Secret>,
    /// The secret that signs the match results that are posted to the webhook.
    pub(crate) webhook: Option<Secret>,
}

impl Secrets {
    /// Reads each secret from its variable in `env` if that variable is set, and otherwise from the file that
    /// `settings` names. Fails if a secret is unreadable or too short, or if the webhook has a URL and no secret.
    pub(crate) fn load(settings: &Settings, env: Environment) -> Result<Secrets, ConfigError> {
        let password = |name: &str, file: Option<&Path>| match (read_variable(env, name)?, file) {
            (Some(text), _) => Secret::password(&text, name).map(Some),
            (None, Some(path)) => Secret::password(&read_secret_file(path)?, &path.display().to_string()).map(Some),
            (None, None) => Ok(None),
        };
        let webhook = password("TICKBACK_WEBHOOK_SECRET", settings.webhook.secret_file.as_deref())?;
        if settings.webhook.url.is_some() && webhook.is_none() {
            return Err(ConfigError::new(
                "webhook.url needs a secret to sign with: set webhook.secret_file or TICKBACK_WEBHOOK_SECRET",
            ));
        }
        let admin_token = password("TICKBACK_ADMIN_TOKEN", settings.server.admin_token_file.as_deref())?;
        Ok(Secrets { token_keys: Secrets::token_keys(settings, env)?, admin_token, webhook })
    }

    /// Reads the keys for join tokens from the comma-separated `TICKBACK_TOKEN_KEYS`, or else from `tokens.key_files`.
    pub(crate) fn token_keys(settings: &Settings, env: Environment) -> Result<Vec<Secret>, ConfigError> {
        match read_variable(env, "TICKBACK_TOKEN_KEYS")? {
            Some(keys) => keys.split(',').map(|key| Secret::key(key, "TICKBACK_TOKEN_KEYS")).collect(),
            None => settings.tokens.key_files.iter().map(|path| Secret::key_from_file(path)).collect(),
        }
    }
}

/// Returns the text of the secret's file at `path`. A file that was converted twice has a second byte-order mark, which
/// is invisible and must not become part of the secret.
fn read_secret_file(path: &Path) -> Result<String, ConfigError> {
    Ok(read_text(path)?.trim_start_matches('\u{feff}').into())
}

/// Returns the value of the variable `name`, or `None` if it is unset. An empty or non-UTF-8 value is an error and does
/// not count as unset, since whoever set the variable meant the server to have a secret.
fn read_variable(env: Environment, name: &str) -> Result<Option<String>, ConfigError> {
    let problem = match env(name).map(OsString::into_string).transpose() {
        Ok(Some(text)) if text.trim().is_empty() => "empty",
        Ok(text) => return Ok(text),
        Err(_) => "not UTF-8 text",
    };
    Err(ConfigError::new(format!("{name} is set but {problem}; unset it, or make one with `openssl rand -hex 32`")))
}
