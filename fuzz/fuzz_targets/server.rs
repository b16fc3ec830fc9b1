//! Fuzzes a room with the messages that clients could send. `sow` writes the seed inputs to the corpus before the run
//! starts. The target's logic is in `tickback::fuzzing`.

#![no_main]

use tickback::fuzzing::{server, server_seeds, sow};

libfuzzer_sys::fuzz_target!(
    init: sow(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/server"), server_seeds()),
    |input: &[u8]| {
        server(input);
    }
);
