//! The calls of Agones' REST API that the server makes, to the sidecar in its own pod.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};
use ureq::http::{Method, Request};

use crate::protocol::text;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);
/// Kubernetes stores no object larger than this.
const MAX_ANSWER_BYTES: u64 = 2 << 20;

/// A value for each key.
pub(super) type Annotations = Vec<(&'static str, String)>;

/// What the cluster holds of this server.
pub(super) struct GameServer {
    pub(super) is_allocated: bool,
    annotations: Value,
}

impl GameServer {
    pub(super) fn has(&self, wanted: &Annotations) -> bool {
        wanted.iter().all(|(key, value)| self.annotations[format!("agones.dev/sdk-{key}")] == **value)
    }
}

/// Each call returns whether it worked, and logs the first failure of a run of them.
pub(super) struct Sdk {
    agent: ureq::Agent,
    port: u16,
    failing: BTreeSet<&'static str>,
}

impl Sdk {
    pub(super) fn new(port: u16) -> Sdk {
        // A cluster's HTTP_PROXY must not take a call that is meant for this pod.
        let config = ureq::Agent::config_builder().proxy(None).max_redirects(0).timeout_global(Some(REQUEST_TIMEOUT));
        Sdk { agent: config.build().new_agent(), port, failing: BTreeSet::new() }
    }

    pub(super) fn ready(&mut self) -> bool {
        self.send(Method::POST, "/ready", &json!({}))
    }

    pub(super) fn health(&mut self) -> bool {
        self.send(Method::POST, "/health", &json!({}))
    }

    pub(super) fn shutdown(&mut self) -> bool {
        self.send(Method::POST, "/shutdown", &json!({}))
    }

    /// Success means only that the sidecar has queued them.
    pub(super) fn annotate(&mut self, annotations: &Annotations) -> bool {
        let mut bodies = annotations.iter().map(|(key, value)| json!({"key": key, "value": value}));
        bodies.all(|body| self.send(Method::PUT, "/metadata/annotation", &body))
    }

    pub(super) fn count_players(&mut self, count: u64) -> bool {
        // Protobuf's JSON gives a 64-bit number as a string.
        self.send(Method::PATCH, "/v1beta1/counters/players", &json!({"count": count.to_string()}))
    }

    pub(super) fn game_server(&mut self) -> Option<GameServer> {
        let path = "/gameserver";
        let parse = |answer: String| {
            let server: Value = serde_json::from_str(&answer).map_err(|error| error.to_string())?;
            let state = server["status"]["state"].as_str().ok_or("the answer has no status.state")?;
            // Protobuf's JSON has either spelling.
            let annotations = server.get("object_meta").unwrap_or(&server["objectMeta"])["annotations"].clone();
            Ok(GameServer { is_allocated: state == "Allocated", annotations })
        };
        let answer = self.agent.get(self.url(path)).call().and_then(read).map_err(|error| error.to_string());
        self.note(path, answer.and_then(parse))
    }

    fn send(&mut self, method: Method, path: &'static str, body: &Value) -> bool {
        let request = Request::builder().method(method).uri(self.url(path)).header("Content-Type", "application/json");
        let answer = request.body(body.to_string()).map_err(Into::into).and_then(|request| self.agent.run(request));
        self.note(path, answer.and_then(read).map_err(|error| error.to_string())).is_some()
    }

    fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    fn note<T>(&mut self, path: &'static str, outcome: Result<T, String>) -> Option<T> {
        match &outcome {
            Err(problem) if self.failing.insert(path) => {
                tracing::warn!(port = self.port, path, problem = text::reason(problem), "a call to Agones failed");
            }
            Ok(_) if self.failing.remove(path) => tracing::info!(path, "a call to Agones that had failed now works"),
            _ => {}
        }
        outcome.ok()
    }
}

fn read(mut response: ureq::http::Response<ureq::Body>) -> Result<String, ureq::Error> {
    response.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_string()
}
