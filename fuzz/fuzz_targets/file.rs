#![no_main]

use tickback::fuzzing::{file, file_seeds, sow};

libfuzzer_sys::fuzz_target!(
    init: sow(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/file"), file_seeds()),
    |input: &[u8]| {
        file(input);
    }
);
