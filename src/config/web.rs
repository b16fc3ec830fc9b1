//! The config's `[web]` table, which lets browsers in.

use serde::{Deserialize, Serialize};

use crate::mode::SettingError;
use crate::net::{LONGEST_RENEWAL_S, TlsSettings};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WebSettings {
    /// The pages that may connect. With none, there is no WebTransport.
    pub(crate) origins: Vec<String>,
    /// Whether browsers get the `[tls]` certificate, in place of a short-lived one of their own.
    pub(crate) use_tls_cert: bool,
    pub(crate) renew_s: u32,
}

impl Default for WebSettings {
    fn default() -> WebSettings {
        WebSettings { origins: Vec::new(), use_tls_cert: false, renew_s: LONGEST_RENEWAL_S }
    }
}

impl WebSettings {
    pub(crate) fn is_on(&self) -> bool {
        !self.origins.is_empty()
    }

    /// `origin` is the request's header of that name, which a browser always sends.
    pub(crate) fn allows(&self, origin: Option<&str>) -> bool {
        let origin = origin.and_then(Origin::parse);
        let is_it = |listed: Origin| origin.as_ref().is_some_and(|origin| listed.covers(origin));
        self.origins.iter().any(|listed| listed.trim() == "*" || Origin::parse(listed).is_some_and(is_it))
    }

    pub(super) fn check(&self, tls: &TlsSettings) -> Result<(), SettingError> {
        SettingError::within("renew_s", self.renew_s, 1..=LONGEST_RENEWAL_S)?;
        if let Some(wrong) = self.origins.iter().find(|it| it.trim() != "*" && Origin::parse(it).is_none()) {
            let problem = format!(
                "{wrong:?} is not an origin; write one as \"https://game.example\" or \"http://localhost:*\", with no path"
            );
            return Err(SettingError::new("origins", problem));
        }
        match (self.use_tls_cert, self.is_on(), &tls.cert) {
            (true, false, _) => Err(SettingError::new("use_tls_cert", "needs web.origins beside it")),
            (true, _, None) => Err(SettingError::new("use_tls_cert", "needs tls.cert and tls.key")),
            _ => Ok(()),
        }
    }
}

struct Origin {
    /// The scheme and the host, in lower case.
    site: String,
    /// `None` for any.
    port: Option<u16>,
}

impl Origin {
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

    fn covers(&self, other: &Origin) -> bool {
        self.site == other.site && other.port.is_some() && self.port.is_none_or(|port| Some(port) == other.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(origins: &[&str]) -> WebSettings {
        WebSettings { origins: origins.iter().map(|&it| it.into()).collect(), ..WebSettings::default() }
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
    fn what_is_not_an_origin_is_refused_at_the_start() {
        for wrong in ["game.example", "https://game.example/play", "https://*.example", "https://", "http://a:b"] {
            let error = listing(&[wrong]).check(&TlsSettings::default()).unwrap_err();
            assert!(error.problem.contains("is not an origin"), "{wrong}");
        }
    }
}
