//! The WebAssembly half of the npm package. It turns tickback's types into JSON, and holds no game logic.
//!
//! It imports nothing, so the same calls always give the same answers. Each client has an instance of its own.
//! `web/client/core.js` is the other side of its two exports.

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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Call {
    Open(connection::Opening),
    Connection(connection::Call),
    Arena(arena::Call),
    Relay(relay::Call),
    Duel(duel::Call),
    SyncTest(relay::TestCall),
    Hashes,
}

/// A value, or what was wrong with the call.
type Answer = Result<Value, String>;

/// The bytes that come with a call, and those that go with its answer.
struct Bytes<'a> {
    given: &'a [u8],
    returned: Vec<u8>,
}

#[derive(Default)]
struct Instance {
    connection: Option<Connection>,
    test: Option<RelayTest>,
}

impl Instance {
    fn answer(&mut self, call: Call, bytes: &mut Bytes<'_>) -> Answer {
        let connection = self.connection.as_mut().ok_or("the client has not been opened");
        match call {
            Call::Open(opening) => {
                self.connection = Some(Connection::open(opening, bytes.given)?);
                Ok(Value::Null)
            }
            Call::Connection(call) => Ok(connection?.answer(call, bytes)),
            Call::Arena(call) => connection?.half()?.arena().and_then(|(it, is_ctf)| call.answer(it, is_ctf, bytes)),
            Call::Relay(call) => Ok(call.answer(connection?.half()?.relay()?, bytes)),
            Call::Duel(call) => Ok(call.answer(connection?.half()?.duel()?)),
            Call::SyncTest(call) => Ok(call.answer(&mut self.test, bytes)),
            Call::Hashes => Ok(json!(tickback::determinism_hashes())),
        }
    }
}

thread_local! {
    static INSTANCE: RefCell<Instance> = RefCell::default();
    static BUFFER: RefCell<Vec<u8>> = RefCell::default();
}

/// Gives the place for the next call: its JSON, and then its bytes.
#[expect(unsafe_code, reason = "an export, whose name nothing else has")]
#[unsafe(no_mangle)]
pub extern "C" fn reserve(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

/// Carries out that call. The answer is at the place returned: two lengths of 32 bits, `{ok}` or `{error}` as JSON, and
/// bytes.
#[expect(unsafe_code, reason = "an export, whose name nothing else has")]
#[unsafe(no_mangle)]
pub extern "C" fn call(json_length: usize) -> *const u8 {
    BUFFER.with_borrow_mut(|buffer| {
        let (text, given) = buffer.split_at(json_length.min(buffer.len()));
        let mut bytes = Bytes { given, returned: Vec::new() };
        // As a string, since the library has that reader already and a second would be as large again.
        let call = serde_json::from_str(&String::from_utf8_lossy(text)).map_err(|error| error.to_string());
        let text = match call.and_then(|call| INSTANCE.with_borrow_mut(|it| it.answer(call, &mut bytes))) {
            Ok(value) => format!(r#"{{"ok":{value}}}"#),
            Err(error) => json!({"error": error}).to_string(),
        };
        let lengths = [text.len(), bytes.returned.len()].map(|length| (length as u32).to_le_bytes());
        *buffer = [lengths.as_flattened(), text.as_bytes(), &bytes.returned].concat();
        buffer.as_ptr()
    })
}
