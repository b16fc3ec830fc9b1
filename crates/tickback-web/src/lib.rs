//! The WebAssembly inside the npm package. This crate converts tickback's types to JSON, and holds no game logic.
//!
//! `web/client/core.js` makes each request through two exports: it calls [`reserve`], writes the request into memory,
//! and calls [`call`]. Each client has a WebAssembly instance of its own. The module imports nothing, so the same calls
//! always give the same answers.

mod arena;
mod connection;
mod duel;
mod half;
mod notices;
mod relay;

use std::cell::RefCell;

use serde::Deserialize;
use serde_json::{Value, json};
use tickback::rollback::RelayTest;

use self::connection::Connection;

/// A request from JavaScript, as it is decoded from JSON.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Call {
    /// Begins to join a room. The call's bytes are a level that the game has cached, or are empty.
    Open(connection::JoinOptions),
    /// A call to the connection, in any kind of room.
    Connection(connection::Call),
    /// A call to a shooter's client.
    Arena(arena::Call),
    /// A call to the client of a relay room, whose rollback game is written in JavaScript.
    Relay(relay::Call),
    /// A call to the client of the built-in fighting game.
    Duel(duel::Call),
    /// A call to the sync test, which checks a rollback game for non-determinism and needs no connection.
    SyncTest(relay::TestCall),
    /// Returns the hashes of some fixed simulations, which must be the same on every platform.
    Hashes,
}

/// The JSON result of a call, or a message that says what was wrong with the call.
type Answer = Result<Value, String>;

/// The binary data that travels beside the JSON of a call and of its answer.
struct RawBytes<'a> {
    /// The bytes that came with the call.
    given: &'a [u8],
    /// The bytes that go back with the answer.
    returned: Vec<u8>,
}

/// All the state of one WebAssembly instance. JavaScript uses an instance for either a connection or a sync test.
#[derive(Default)]
struct Instance {
    connection: Option<Connection>,
    sync_test: Option<RelayTest>,
}

impl Instance {
    /// Passes `call` to the part of the instance that it is for, and returns the answer. Fails if the call needs a
    /// connection or a room that the instance lacks, or if the call's arguments are refused.
    fn answer(&mut self, call: Call, bytes: &mut RawBytes<'_>) -> Answer {
        let connection = self.connection.as_mut().ok_or("the client has not been opened");
        match call {
            Call::Open(options) => {
                self.connection = Some(Connection::open(options, bytes.given)?);
                Ok(Value::Null)
            }
            Call::Connection(call) => Ok(connection?.answer(call, bytes)),
            Call::Arena(call) => {
                let (arena, is_ctf) = connection?.half()?.arena()?;
                call.answer(arena, is_ctf, bytes)
            }
            Call::Relay(call) => Ok(call.answer(connection?.half()?.relay()?, bytes)),
            Call::Duel(call) => Ok(call.answer(connection?.half()?.duel()?)),
            Call::SyncTest(call) => Ok(call.answer(&mut self.sync_test, bytes)),
            Call::Hashes => Ok(json!(tickback::determinism_hashes())),
        }
    }
}

thread_local! {
    static INSTANCE: RefCell<Instance> = RefCell::default();
    /// The memory that JavaScript writes a request into, and then reads the answer from.
    static BUFFER: RefCell<Vec<u8>> = RefCell::default();
}

/// Makes room for the next request, which has `length` bytes, and returns its address. JavaScript writes the request's
/// JSON there, followed by any raw bytes.
#[expect(unsafe_code, reason = "an export, and no other symbol has its name")]
#[unsafe(no_mangle)]
pub extern "C" fn reserve(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

/// Carries out the request that JavaScript has written, whose first `json_length` bytes are JSON. Returns the address
/// of the answer, which stays valid until the next call to either export. The answer has the lengths of its JSON and of
/// its raw bytes, each in 32 little-endian bits, then the JSON (`{ok}` or `{error}`), and then the raw bytes.
#[expect(unsafe_code, reason = "an export, and no other symbol has its name")]
#[unsafe(no_mangle)]
pub extern "C" fn call(json_length: usize) -> *const u8 {
    BUFFER.with_borrow_mut(|buffer| {
        let (call_json, given) = buffer.split_at(json_length.min(buffer.len()));
        let mut bytes = RawBytes { given, returned: Vec::new() };
        // The JSON is parsed from a string, because the library already includes that parser. A parser for bytes
        // would add as much code again.
        let call = serde_json::from_str(&String::from_utf8_lossy(call_json)).map_err(|error| error.to_string());
        let answer_json =
            match call.and_then(|call| INSTANCE.with_borrow_mut(|instance| instance.answer(call, &mut bytes))) {
                Ok(value) => format!(r#"{{"ok":{value}}}"#),
                Err(error) => json!({"error": error}).to_string(),
            };
        let lengths = [answer_json.len(), bytes.returned.len()].map(|length| (length as u32).to_le_bytes());
        *buffer = [lengths.as_flattened(), answer_json.as_bytes(), &bytes.returned].concat();
        buffer.as_ptr()
    })
}
