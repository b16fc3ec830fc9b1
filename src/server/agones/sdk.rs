//! A blocking client for the parts of Agones' REST API that the server uses.
//!
//! The heartbeat thread makes these calls to the Agones sidecar, which runs in the server's own Kubernetes pod.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};
use ureq::http::{Method, Request};

use crate::protocol::text;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);
/// The most that is read of a response. Kubernetes stores no object larger than this.
const MAX_RESPONSE_BYTES: u64 = 2 << 20;

/// Kubernetes annotations, as pairs of key and value. Agones puts `agones.dev/sdk-` before each key.
pub(super) type Annotations = Vec<(&'static str, String)>;

/// The cluster's record of this server.
pub(super) struct GameServer {
    /// Whether the server has been reserved for a match.
    pub(super) is_allocated: bool,
    annotations: Value,
}

impl GameServer {
    /// Returns whether the record has every annotation in `wanted`, with the same value.
    pub(super) fn has_annotations(&self, wanted: &Annotations) -> bool {
        wanted.iter().all(|(key, value)| self.annotations[format!("agones.dev/sdk-{key}")] == **value)
    }
}

/// A client of the sidecar. Each call reports whether it worked, and only the first of a run of failures is logged.
pub(super) struct Sdk {
    agent: ureq::Agent,
    port: u16,
    /// The API paths whose last call failed.
    failing_paths: BTreeSet<&'static str>,
}

impl Sdk {
    pub(super) fn new(port: u16) -> Sdk {
        // A cluster's HTTP_PROXY must not take a call that is meant for this pod.
        let config = ureq::Agent::config_builder().proxy(None).max_redirects(0).timeout_global(Some(REQUEST_TIMEOUT));
        Sdk { agent: config.build().new_agent(), port, failing_paths: BTreeSet::new() }
    }

    /// Tells Agones that the server is ready to be allocated.
    pub(super) fn ready(&mut self) -> bool {
        self.send(Method::POST, "/ready", &json!({}))
    }

    /// Sends one health ping.
    pub(super) fn health(&mut self) -> bool {
        self.send(Method::POST, "/health", &json!({}))
    }

    /// Asks Agones to shut the server down.
    pub(super) fn shutdown(&mut self) -> bool {
        self.send(Method::POST, "/shutdown", &json!({}))
    }

    /// Sets annotations on the server's record. Success means only that the sidecar has queued the annotations.
    pub(super) fn annotate(&mut self, annotations: &Annotations) -> bool {
        let mut bodies = annotations.iter().map(|(key, value)| json!({"key": key, "value": value}));
        bodies.all(|body| self.send(Method::PUT, "/metadata/annotation", &body))
    }

    /// Sets the server's `players` counter.
    pub(super) fn set_player_count(&mut self, count: u64) -> bool {
        // Protobuf's JSON gives a 64-bit number as a string.
        self.send(Method::PATCH, "/v1beta1/counters/players", &json!({"count": count.to_string()}))
    }

    /// Fetches the cluster's record of this server. Returns `None` if the call failed.
    pub(super) fn game_server(&mut self) -> Option<GameServer> {
        let path = "/gameserver";
        let parse = |answer: String| {
            let server: Value = serde_json::from_str(&answer).map_err(|error| error.to_string())?;
            let state = server["status"]["state"].as_str().ok_or("the answer has no status.state")?;
            // Protobuf's JSON may spell the field either way.
            let annotations = server.get("object_meta").unwrap_or(&server["objectMeta"])["annotations"].clone();
            Ok(GameServer { is_allocated: state == "Allocated", annotations })
        };
        let answer = self.agent.get(self.url(path)).call().and_then(read_body).map_err(|error| error.to_string());
        self.log_outcome(path, answer.and_then(parse))
    }

    /// Sends `body` as JSON to `path`, and returns whether the call worked.
    fn send(&mut self, method: Method, path: &'static str, body: &Value) -> bool {
        let request = Request::builder().method(method).uri(self.url(path)).header("Content-Type", "application/json");
        let answer = request.body(body.to_string()).map_err(Into::into).and_then(|request| self.agent.run(request));
        self.log_outcome(path, answer.and_then(read_body).map_err(|error| error.to_string())).is_some()
    }

    fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// Logs when calls to `path` start to fail or work again, and returns the value in `outcome`.
    fn log_outcome<T>(&mut self, path: &'static str, outcome: Result<T, String>) -> Option<T> {
        match &outcome {
            Err(problem) if self.failing_paths.insert(path) => {
                tracing::warn!(port = self.port, path, problem = text::reason(problem), "a call to Agones failed");
            }
            Ok(_) if self.failing_paths.remove(path) => {
                tracing::info!(path, "a call to Agones that had failed now works")
            }
            _ => {}
        }
        outcome.ok()
    }
}

/// Reads a response's body as text. Fails if the body is longer than `MAX_RESPONSE_BYTES`.
fn read_body(mut response: ureq::http::Response<ureq::Body>) -> Result<String, ureq::Error> {
    response.body_mut().with_config().limit(MAX_RESPONSE_BYTES).read_to_string()
}
