//! Fuzzes the replay and the inspection of a recording. `write_corpus` writes the seed inputs to the corpus before the
//! run starts. The target's logic is in `tickback::fuzzing`.

#![no_main]

use tickback::fuzzing::{recording, recording_seeds, write_corpus};

libfuzzer_sys::fuzz_target!(
    init: write_corpus(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/recording"), recording_seeds()),
    |input: &[u8]| {
        recording(input);
    }
);
