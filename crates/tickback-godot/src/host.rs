//! The embedded server, behind `TickbackServer`.

use std::error::Error;
use std::time::Duration;

use godot::prelude::*;
use tickback::config::{Config, ConfigError, ConfigText};
use tickback::server::Server;

use crate::plain::{json, list, or_null, problem, record};
use crate::{endings, logs, objectives};

#[derive(GodotClass)]
#[class(init, tool)]
struct TickbackNativeHost {
    config: Option<Config>,
    server: Option<Server>,
}

#[godot_api]
impl TickbackNativeHost {
    #[func]
    fn load_config(&mut self, path: String) -> GString {
        self.keep(Config::load(path, &objectives::modes()))
    }

    #[func]
    fn parse_config(&mut self, folder: String, text: String) -> GString {
        self.keep(Config::parse(ConfigText::in_folder(&folder, &text), &objectives::modes()))
    }

    #[func]
    fn warnings(&self) -> Variant {
        list(self.config.iter().flat_map(Config::warnings))
    }

    /// The files that the config's levels were read from.
    #[func]
    fn map_files(&self) -> PackedStringArray {
        let files = self.config.iter().flat_map(Config::map_files);
        files.map(|file| GString::from(&*file.to_string_lossy())).collect()
    }

    /// An empty `listen` keeps the config's.
    #[func]
    fn start(&mut self, listen: String) -> GString {
        problem(self.try_start(listen.trim()))
    }

    #[func]
    fn describe(&self) -> Variant {
        or_null(self.server.as_ref().map(|server| {
            // A socket on `[::]` takes IPv4 too, and not every machine has IPv6's loopback.
            let (address, port) = (server.address(), server.address().port());
            let local = if address.ip().is_unspecified() { format!("127.0.0.1:{port}") } else { address.to_string() };
            record! { address: local, port: port, fingerprint: server.fingerprint() }
        }))
    }

    #[func]
    fn web_fingerprints(&self) -> PackedStringArray {
        self.server.iter().flat_map(Server::web_fingerprints).map(|hash| GString::from(&hash)).collect()
    }

    #[func]
    fn next_result(&self) -> Variant {
        or_null(self.server.as_ref().and_then(Server::next_result).as_ref().map(json))
    }

    #[func]
    fn take_log(&self) -> Variant {
        list(logs::take())
    }

    #[func]
    fn drain(&mut self, grace_s: f64) {
        if let Some(server) = &mut self.server {
            server.drain(Duration::try_from_secs_f64(grace_s.max(0.0)).unwrap_or(Duration::MAX));
        }
    }

    /// Ends every match, and returns the results that `next_result` has not given. The clients are told on another
    /// thread.
    #[func]
    fn stop(&mut self) -> Variant {
        let mut results = Vec::new();
        if let Some(server) = &mut self.server {
            server.end_matches();
            results.extend(std::iter::from_fn(|| server.next_result()));
        }
        self.release_server();
        list(results.iter().map(json))
    }

    #[func]
    fn has_stopped(&self) -> bool {
        self.server.as_ref().is_none_or(Server::has_stopped)
    }
}

impl TickbackNativeHost {
    fn keep(&mut self, config: Result<Config, ConfigError>) -> GString {
        problem(config.map(|config| self.config = Some(config)))
    }

    fn try_start(&mut self, listen: &str) -> Result<(), Box<dyn Error>> {
        let mut config = self.config.take().ok_or("there is no config")?;
        logs::begin();
        if !listen.is_empty() {
            let refusal = |_| format!("`listen` is {listen:?}, and should be like \"127.0.0.1:0\" or \"[::]:7777\"");
            config = config.listen_at(listen.parse().map_err(refusal)?);
        }
        // One that is still ending may hold the port, or the files.
        endings::SERVERS.wait();
        self.server = Some(Server::start(config)?);
        Ok(())
    }

    fn release_server(&mut self) {
        if let Some(server) = self.server.take() {
            endings::SERVERS.begin(|| drop(server));
        }
    }
}

impl Drop for TickbackNativeHost {
    fn drop(&mut self) {
        self.release_server();
    }
}
