//! Fuzzes a client with the datagrams and events that a server could send. `write_corpus` writes the seed inputs to the
//! corpus before the run starts. The target's logic is in `tickback::fuzzing`.

#![no_main]

use tickback::fuzzing::{client, client_seeds, write_corpus};

libfuzzer_sys::fuzz_target!(
    init: write_corpus(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/client"), client_seeds()),
    |input: &[u8]| {
        client(input);
    }
);
