//! Keys and passwords, from files or the environment. They are never printed.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;

use super::{ConfigError, Settings, read_text};

/// HS256 is only as strong as its key, and anyone with a token can guess at it offline.
const MIN_KEY_BYTES: usize = 32;
const MIN_PASSWORD_BYTES: usize = 16;

/// Looks a variable up.
pub(crate) type Environment = fn(&str) -> Option<OsString>;

/// Text without the white space around it, which is how editors and `echo` differ.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Secret(String);

impl Secret {
    pub(crate) fn key(text: &str, source: &str) -> Result<Secret, ConfigError> {
        Secret::new(text, source, MIN_KEY_BYTES)
    }

    pub(crate) fn key_in(path: &Path) -> Result<Secret, ConfigError> {
        Secret::key(&read_text(path)?, &path.display().to_string())
    }

    pub(crate) fn password(text: &str, source: &str) -> Result<Secret, ConfigError> {
        Secret::new(text, source, MIN_PASSWORD_BYTES)
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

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

#[derive(Clone, Debug, Default)]
pub(crate) struct Secrets {
    pub(crate) token_keys: Vec<Secret>,
    pub(crate) admin_token: Option<Secret>,
    pub(crate) webhook: Option<Secret>,
}

impl Secrets {
    /// Reads each from its variable in `env` if that is set, and otherwise from the file that `settings` names.
    pub(crate) fn load(settings: &Settings, env: Environment) -> Result<Secrets, ConfigError> {
        let password = |name: &str, file: Option<&Path>| match (variable(env, name)?, file) {
            (Some(text), _) => Secret::password(&text, name).map(Some),
            (None, Some(path)) => Secret::password(&read_text(path)?, &path.display().to_string()).map(Some),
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

    pub(crate) fn token_keys(settings: &Settings, env: Environment) -> Result<Vec<Secret>, ConfigError> {
        match variable(env, "TICKBACK_TOKEN_KEYS")? {
            Some(keys) => keys.split(',').map(|key| Secret::key(key, "TICKBACK_TOKEN_KEYS")).collect(),
            None => settings.tokens.key_files.iter().map(|path| Secret::key_in(path)).collect(),
        }
    }
}

/// Whoever set a secret's variable meant to have a secret, so one that is unusable never counts as unset.
fn variable(env: Environment, name: &str) -> Result<Option<String>, ConfigError> {
    let problem = match env(name).map(OsString::into_string).transpose() {
        Ok(Some(text)) if text.trim().is_empty() => "empty",
        Ok(text) => return Ok(text),
        Err(_) => "not UTF-8 text",
    };
    Err(ConfigError::new(format!("{name} is set but {problem}; unset it, or make one with `openssl rand -hex 32`")))
}
