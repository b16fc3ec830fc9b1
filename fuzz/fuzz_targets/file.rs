//! Fuzzes the readers of state files, tickets and maps. `write_corpus` writes the seed inputs to the corpus before the
//! run starts. The target's logic is in `tickback::fuzzing`.

#![no_main]

use tickback::fuzzing::{file, file_seeds, write_corpus};

libfuzzer_sys::fuzz_target!(
    init: write_corpus(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/file"), file_seeds()),
    |input: &[u8]| {
        file(input);
    }
);
