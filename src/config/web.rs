//! Defines the config's `[web]` table, which lets browsers connect over WebTransport.
//!
//! The server asks `WebSettings::allows` whether a browser's page comes from an origin that the config lists.

use serde::{Deserialize, Serialize};

use crate::mode::SettingError;
use crate::net::{MAX_RENEWAL_PERIOD_S, TlsSettings};

/// The config's `[web]` table.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WebSettings {
    /// The origins of the pages that may connect, or `*` for any page. If the list is empty, WebTransport is off.
    pub(crate) origins: Vec<String>,
    /// Whether browsers get the `[tls]` certificate, in place of a short-lived certificate that the server generates.
    pub(crate) use_tls_cert: bool,
    /// The time after which the server replaces the short-lived certificate.
    pub(crate) renew_s: u32,
}

impl Default for WebSettings {
    fn default() -> WebSettings {
        WebSettings { origins: Vec::new(), use_tls_cert: false, renew_s: MAX_RENEWAL_PERIOD_S }
    }
}

impl WebSettings {
    /// Returns whether the server accepts WebTransport.
    pub(crate) fn is_enabled(&self) -> bool {
        !self.origins.is_empty()
    }

    /// Returns whether a request may connect. `origin` is the request's `Origin` header, which a browser always sends.
    /// A request with no valid origin is allowed only by `*`.
    pub(crate) fn allows(&self, origin: Option<&str>) -> bool {
        let origin = origin.and_then(Origin::parse);
        let matches_request = |listed: Origin| origin.as_ref().is_some_and(|origin| listed.covers(origin));
        self.origins.iter().any(|listed| listed.trim() == "*" || Origin::parse(listed).is_some_and(matches_request))
    }

    /// Returns an error if a key is invalid, or needs a key that is missing here or in `tls`.
    pub(super) fn check(&self, tls: &TlsSettings) -> Result<(), SettingError> {
        SettingError::within("renew_s", self.renew_s, 1..=MAX_RENEWAL_PERIOD_S)?;
        if let Some(wrong) = self.origins.iter().find(|entry| entry.trim() != "*" && Origin::parse(entry).is_none()) {
            let problem = format!(
                "{wrong:?} is not an origin; write one as \"https://game.example\" or \"http://localhost:*\", with no path"
            );
            return Err(SettingError::new("origins", problem));
        }
        match (self.use_tls_cert, self.is_enabled(), &tls.cert) {
            (true, false, _) => Err(SettingError::new("use_tls_cert", "needs web.origins beside it")),
            (true, _, None) => Err(SettingError::new("use_tls_cert", "needs tls.cert and tls.key")),
            _ => Ok(()),
        }
    }
}

/// A web origin, from a request's header or from the config.
struct Origin {
    /// The scheme and the host, in lower case.
    site: String,
    /// The port, or `None` for the wildcard `*`.
    port: Option<u16>,
}

impl Origin {
    /// Parses `scheme://host[:port]`, ignoring case and a trailing slash. A missing port is the scheme's default port.
    fn parse(text: &str) -> Option<Origin> {
        let text = text.trim().trim_end_matches('/').to_ascii_lowercase();
        let (scheme, rest) = text.split_once("://")?;
        let (host, port) = match rest.rsplit_once(':').filter(|_| !rest.ends_with(']')) {
            Some((host, "*")) => (host, None),
            Some((host, port)) => (host, Some(port.parse().ok()?)),
            None => (rest, Some(if scheme == "http" { 80 } else { 443 })),
        };
        let is_plain = |part: &str| {
            !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._[]:".contains(&byte))
        };
        (is_plain(scheme) && is_plain(host)).then(|| Origin { site: format!("{scheme}://{host}"), port })
    }

    /// Returns whether this origin from the config admits a request from `other`. A request cannot have a wildcard
    /// port.
    fn covers(&self, other: &Origin) -> bool {
        self.site == other.site && other.port.is_some() && self.port.is_none_or(|port| Some(port) == other.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(origins: &[&str]) -> WebSettings {
        WebSettings { origins: origins.iter().map(|&entry| entry.into()).collect(), ..WebSettings::default() }
    }

    #[test]
    fn an_origin_must_match_in_scheme_host_and_port_however_it_was_typed() {
        let web = listing(&[" HTTPS://Game.example:443/", "http://localhost:*", "http://[::1]"]);
        for origin in ["https://game.example", "http://localhost:5173", "http://localhost", "http://[::1]:80"] {
            assert!(web.allows(Some(origin)), "{origin}");
        }
        let near = [
            "http://game.example",
            "https://game.example:8443",
            "https://game.example.evil.example",
            "https://evilgame.example",
            "https://game.example@evil.example",
            "https://localhost:5173",
            "http://localhost:*",
            "null",
            "",
        ];
        assert_eq!(near.into_iter().find(|&origin| web.allows(Some(origin))), None);
        assert!(!web.allows(None) && listing(&["*"]).allows(None) && !listing(&[]).allows(Some("http://localhost")));
    }

    #[test]
    fn text_that_is_not_an_origin_is_refused_when_the_config_loads() {
        for wrong in ["game.example", "https://game.example/play", "https://*.example", "https://", "http://a:b"] {
            let error = listing(&[wrong]).check(&TlsSettings::default()).unwrap_err();
            assert!(error.problem.contains("is not an origin"), "{wrong}");
        }
    }
}
