//! Fuzzes the replay and the inspection of a recording. `sow` writes the seed inputs to the corpus before the run
//! starts. The target's logic is in `tickback::fuzzing`.

#![no_main]

use tickback::fuzzing::{recording, recording_seeds, sow};

libfuzzer_sys::fuzz_target!(
    init: sow(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/recording"), recording_seeds()),
    |input: &[u8]| {
        recording(input);
    }
);
