//! Makes one attempt to deliver a match result to the webhook, as an HTTP POST signed with HMAC-SHA256.
//!
//! The webhook's scheduler calls this code, and decides when to retry.

use std::time::Duration;

use jiff::fmt::rfc2822::DateTimeParser;
use ring::hmac;

use crate::config::Secret;
use crate::net::{self, WallClock};
use crate::protocol::text;

/// The longest `Retry-After` that is honoured. A backend that asks for longer is tried again after this time.
const MAX_RETRY_AFTER_S: u64 = 3600;

/// The reason why an attempt failed.
pub(super) struct PostError {
    /// A description of the failure, for the log.
    pub(super) problem: String,
    /// How long the backend asked the server to wait before the next attempt.
    pub(super) retry_after: Option<Duration>,
}

/// An HTTP client for the studio's webhook URL, with the key that signs each request.
pub(super) struct Backend {
    agent: ureq::Agent,
    url: String,
    key: hmac::Key,
}

impl Backend {
    /// Creates a client that posts to `url`, and signs each request with `secret`.
    pub(super) fn new(url: String, secret: &Secret) -> Backend {
        let tls =
            ureq::tls::TlsConfig::builder().unversioned_rustls_crypto_provider(net::crypto_provider().into()).build();
        // A redirect or a proxy would send a signed result somewhere that the config does not name.
        let config =
            ureq::Agent::config_builder().tls_config(tls).max_redirects(0).proxy(None).http_status_as_error(false);
        Backend { agent: config.build().new_agent(), url, key: hmac::Key::new(hmac::HMAC_SHA256, secret.bytes()) }
    }

    /// Posts the JSON `body`, and blocks for up to `timeout`. Only a 2xx status is a success. `match_id` is sent as the
    /// idempotency key, so that the backend can ignore a repeat.
    pub(super) fn post(&self, match_id: &str, body: &str, timeout: Duration) -> Result<(), PostError> {
        let timestamp = WallClock::Real.now_s();
        let signature = hmac::sign(&self.key, format!("{timestamp}.{body}").as_bytes());
        let response = (self.agent.post(&self.url).config().timeout_global(Some(timeout)).build())
            .header("Content-Type", "application/json")
            .header("Idempotency-Key", match_id)
            .header("Tickback-Timestamp", timestamp)
            .header("Tickback-Signature", format!("sha256={}", text::hex(signature.as_ref())))
            .send(body)
            .map_err(|error| PostError { problem: text::reason(&error.to_string()), retry_after: None })?;
        if response.status().is_success() {
            return Ok(());
        }
        let asked = response.headers().get("Retry-After").and_then(|value| value.to_str().ok());
        let retry_after = asked.and_then(|asked| parse_retry_after(asked, WallClock::Real.now_s()));
        Err(PostError { problem: format!("it answered {}", response.status()), retry_after })
    }
}

/// Parses a `Retry-After` header, which is a number of seconds or a date, into a delay of at most `MAX_RETRY_AFTER_S`.
/// `now_s` is the present time in seconds since 1970. Returns `None` if the header is malformed or its date has passed.
fn parse_retry_after(header: &str, now_s: i64) -> Option<Duration> {
    let until_date = || Some(DateTimeParser::new().parse_timestamp(header).ok()?.as_second().saturating_sub(now_s));
    let seconds = header.trim().parse().ok().or_else(|| until_date()?.try_into().ok())?;
    Some(Duration::from_secs(u64::min(seconds, MAX_RETRY_AFTER_S)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_as_seconds_or_as_a_date_and_is_bounded() {
        let headers =
            ["7", "Thu, 01 Jan 1970 00:02:00 GMT", "Thu, 01 Jan 1970 00:00:01 GMT", "99999999999", "-1", "soon"];
        let seconds = headers.map(|header| parse_retry_after(header, 100).map(|pause| pause.as_secs()));
        assert_eq!(seconds, [Some(7), Some(20), None, Some(3600), None, None]);
    }
}
