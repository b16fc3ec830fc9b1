//! The native class behind the GDScript node `TickbackServer`, which runs a server inside the game.
//!
//! The node loads a config, starts the server, and then polls for results and warnings. The server runs on a thread of
//! its own. The editor's export plugin also uses the class, to find the files that a config needs.

use std::error::Error;
use std::time::Duration;

use godot::prelude::*;
use tickback::config::{Config, ConfigError, ConfigText};
use tickback::server::Server;

use crate::convert::{error_text, or_null, record, to_array, via_json};
use crate::{logs, objectives, shutdown};

/// Gives GDScript an embedded server, which runs inside the game's process. A method that can fail returns the error's
/// text, or an empty string on success. Dropping the object stops the server.
#[derive(GodotClass)]
#[class(init, tool)]
struct TickbackNativeHost {
    /// The config that was last loaded, until `start` consumes it.
    config: Option<Config>,
    /// The server, from `start` until `stop`.
    server: Option<Server>,
}

#[godot_api]
impl TickbackNativeHost {
    /// Loads and checks the config file at `path`.
    #[func]
    fn load_config(&mut self, path: String) -> GString {
        self.store_config(Config::load(path, &objectives::modes()))
    }

    /// Parses and checks the TOML `text` as a config. Relative paths in the text start from `folder`.
    #[func]
    fn parse_config(&mut self, folder: String, text: String) -> GString {
        self.store_config(Config::parse(ConfigText::in_folder(&folder, &text), &objectives::modes()))
    }

    /// Returns the loaded config's warnings, as an array of strings.
    #[func]
    fn warnings(&self) -> Variant {
        to_array(self.config.iter().flat_map(Config::warnings))
    }

    /// Returns the paths of the files from which the loaded config's levels were read.
    #[func]
    fn map_files(&self) -> PackedStringArray {
        let files = self.config.iter().flat_map(Config::map_files);
        files.map(|file| GString::from(&*file.to_string_lossy())).collect()
    }

    /// Starts the server with the loaded config. `listen` replaces the config's address unless `listen` is empty.
    #[func]
    fn start(&mut self, listen: String) -> GString {
        error_text(self.try_start(listen.trim()))
    }

    /// Returns the `address` at which this machine reaches the server, the `port`, and the certificate's `fingerprint`.
    /// Returns null if there is no server.
    #[func]
    fn describe(&self) -> Variant {
        or_null(self.server.as_ref().map(|server| {
            // A socket on `[::]` accepts IPv4 too, and not every machine has an IPv6 loopback address.
            let address = server.address();
            let port = address.port();
            let local = if address.ip().is_unspecified() { format!("127.0.0.1:{port}") } else { address.to_string() };
            record! { address: local, port: port, fingerprint: server.fingerprint() }
        }))
    }

    /// Returns the hashes of the WebTransport certificates, which a browser needs in order to trust the server.
    #[func]
    fn web_fingerprints(&self) -> PackedStringArray {
        self.server.iter().flat_map(Server::web_fingerprints).map(|hash| GString::from(&hash)).collect()
    }

    /// Removes and returns the result of the oldest finished match, or null if no result is waiting.
    #[func]
    fn next_result(&self) -> Variant {
        or_null(self.server.as_ref().and_then(Server::next_result).as_ref().map(via_json))
    }

    /// Removes and returns the warnings and errors that have been logged since the last call.
    #[func]
    fn take_log(&self) -> Variant {
        to_array(logs::take_lines())
    }

    /// Begins a graceful shutdown, in which nobody new can join and running matches have `grace_s` seconds to end.
    #[func]
    fn drain(&mut self, grace_s: f64) {
        if let Some(server) = &mut self.server {
            server.drain(Duration::try_from_secs_f64(grace_s.max(0.0)).unwrap_or(Duration::MAX));
        }
    }

    /// Ends every match, stops the server, and returns the results that `next_result` has not returned. A background
    /// thread disconnects the clients.
    #[func]
    fn stop(&mut self) -> Variant {
        let mut results = Vec::new();
        if let Some(server) = &mut self.server {
            server.end_matches();
            results.extend(std::iter::from_fn(|| server.next_result()));
        }
        self.release_server();
        to_array(results.iter().map(via_json))
    }

    /// Returns whether the shutdown that `drain` began has finished, or there is no server.
    #[func]
    fn has_stopped(&self) -> bool {
        self.server.as_ref().is_none_or(Server::has_stopped)
    }
}

impl TickbackNativeHost {
    /// Keeps `config` if it loaded. Otherwise returns the error's text.
    fn store_config(&mut self, config: Result<Config, ConfigError>) -> GString {
        error_text(config.map(|config| self.config = Some(config)))
    }

    /// Does the work of `start`. The loaded config is consumed even if the server fails to start.
    fn try_start(&mut self, listen: &str) -> Result<(), Box<dyn Error>> {
        let mut config = self.config.take().ok_or("there is no config")?;
        logs::start_capturing();
        if !listen.is_empty() {
            let refusal = |_| format!("`listen` is {listen:?}, and should be like \"127.0.0.1:0\" or \"[::]:7777\"");
            config = config.listen_at(listen.parse().map_err(refusal)?);
        }
        // An earlier server that is still stopping may hold the port or the files.
        shutdown::SERVERS.join_all();
        self.server = Some(Server::start(config)?);
        Ok(())
    }

    /// Hands the server, if there is one, to a background thread that stops it.
    fn release_server(&mut self) {
        if let Some(server) = self.server.take() {
            shutdown::SERVERS.spawn(|| drop(server));
        }
    }
}

impl Drop for TickbackNativeHost {
    fn drop(&mut self) {
        self.release_server();
    }
}
