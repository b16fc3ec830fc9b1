//! Fuzzes a room with the messages that clients could send. `write_corpus` writes the seed inputs to the corpus before
//! the run starts. The target's logic is in `tickback::fuzzing`.

#![no_main]

use tickback::fuzzing::{server, server_seeds, write_corpus};

libfuzzer_sys::fuzz_target!(
    init: write_corpus(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/server"), server_seeds()),
    |input: &[u8]| {
        server(input);
    }
);
