//! Serves the web pages that are built into the binary: the play page, which is a game in the browser, and the
//! inspector, which plays a recording back.
//!
//! Every response has a content security policy that stops the page from loading anything from another server.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

/// A file's URL path and its content.
pub(crate) type File = (&'static str, &'static [u8]);

/// Embeds the named files of one folder of `web/`, as a slice of [`File`]. Each file is served at `/FOLDER/NAME`.
macro_rules! files {
    ($folder:literal: $($name:literal),* $(,)?) => {
        &[$((
            concat!("/", $folder, "/", $name),
            include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/web/", $folder, "/", $name)),
        ),)*]
    };
}
pub(crate) use files;

/// The files that every page shares.
const COMMON: &[File] = files!("common":
    "camera.js", "dom.js", "fighter.js", "figures.js", "icon.svg", "meshes.js", "renderer.js", "shaders.js",
    "solids.js", "teams.js", "theme.css", "vector.js", "world-objects.js",
);

/// The rules for who may open a page, and for what the page may connect to.
pub(crate) struct Policy {
    /// Whether to refuse a request whose `Host` header is not a loopback name. This stops DNS rebinding, in which
    /// another site's name resolves to loopback so that the site can read the page.
    pub(crate) is_loopback_only: bool,
    /// The addresses that the page may connect to besides this server, as `connect-src` sources of a content security
    /// policy.
    pub(crate) connects_to: String,
}

/// Adds routes to `api` for the files in `folders` and for the common files, and applies `policy` to every route. An
/// `index.html` is served at `/`.
pub(crate) fn router(api: Router, folders: &[&[File]], policy: Policy) -> Router {
    let add_file = |router: Router, &(path, content): &File| {
        let content_type = match path.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            Some("wasm") => "application/wasm",
            _ => "text/javascript; charset=utf-8",
        };
        let path = if path.ends_with("/index.html") { "/" } else { path };
        router.route(path, get(async move || ([(header::CONTENT_TYPE, content_type)], content)))
    };
    let router = folders.iter().copied().flatten().chain(COMMON).fold(api, add_file);
    router.layer(middleware::from_fn_with_state(Arc::new(policy), apply_policy))
}

/// Refuses a request that `policy` forbids, and adds the security headers to every response.
async fn apply_policy(State(policy): State<Arc<Policy>>, request: Request, next: Next) -> Response {
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok());
    let mut response = match !policy.is_loopback_only || host.is_some_and(is_loopback) {
        true => next.run(request).await,
        false => (StatusCode::FORBIDDEN, "open this page as 127.0.0.1 or localhost\n").into_response(),
    };
    let content_policy = format!(
        "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self'; \
         connect-src 'self' {}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'",
        policy.connects_to
    );
    let headers = [
        (header::CONTENT_SECURITY_POLICY, content_policy.trim()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
        // The same port may serve something else tomorrow.
        (header::CACHE_CONTROL, "no-store"),
    ];
    for (name, value) in headers {
        response.headers_mut().extend(HeaderValue::from_str(value).map(|value| (name, value)));
    }
    response
}

/// Returns whether a `Host` header names this machine's loopback. Any port is accepted, since a tunnel may have changed
/// the port.
fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    let address = name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name);
    name.eq_ignore_ascii_case("localhost") || address.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::is_loopback;

    #[test]
    fn only_loopback_names_are_served() {
        assert!(["127.0.0.1:7790", "LOCALHOST", "[::1]:1", "[::1]"].into_iter().all(is_loopback));
        assert!(
            !["", "localhost.example:7790", "127.0.0.1.example", "localhost:1@example"].into_iter().any(is_loopback)
        );
    }
}
