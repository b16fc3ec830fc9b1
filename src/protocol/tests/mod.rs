//! Tests that tie the protocol's bytes to the examples in its specification, and helpers that each mode's tests share.

mod golden;

use super::{Message, text};

/// Returns the bytes of `hex`, in which `aa*16` is sixteen of `aa`. Panics unless `page` has `hex` as a whole example.
pub(crate) fn shown_in(page: &str, hex: &str) -> Vec<u8> {
    let words: Vec<&str> = hex.split_whitespace().collect();
    assert!(examples(page).any(|example| example == words), "no example in the page is {hex}");
    let run = |word: &str| {
        let (byte, count) = word.split_once('*').unwrap_or((word, "1"));
        vec![u8::from_str_radix(byte, 16).unwrap(); count.parse().unwrap()]
    };
    words.into_iter().flat_map(run).collect()
}

/// Returns the words of each example on `page`. An example is a span of code, a line of a plain block, or a whole
/// `text` block without its remarks. A remark follows two spaces.
fn examples(page: &str) -> impl Iterator<Item = Vec<&str>> {
    let (prose, blocks) = (page.split("```").step_by(2), page.split("```").skip(1).step_by(2));
    let spans = prose.flat_map(|text| text.split('`').skip(1).step_by(2));
    let lines = blocks.clone().filter_map(|block| block.strip_prefix('\n')).flat_map(str::lines);
    let annotated = blocks.filter_map(|block| block.strip_prefix("text")).map(|block| {
        block.lines().filter_map(|line| line.split("  ").next()).flat_map(str::split_whitespace).collect()
    });
    spans.chain(lines).map(|example| example.split_whitespace().collect()).chain(annotated)
}

/// Asserts that `put` writes `bytes`, and gives `check` that message to decode. Its body must be under 128 bytes.
pub(crate) fn pin_bytes(bytes: &[u8], put: impl FnOnce(&mut Vec<u8>), check: impl Fn(Message<'_>)) {
    let mut written = Vec::new();
    put(&mut written);
    assert_eq!(text::hex(&written), text::hex(bytes));
    check(Message { tag: bytes[0], body: &bytes[2..] });
}

#[test]
fn only_a_whole_example_counts_as_shown() {
    let page = "`01 02` and `00`\n```text\n03 04   a remark\n          more of it\n00\n```";
    let is_shown = |hex| std::panic::catch_unwind(|| shown_in(page, hex)).is_ok();
    assert_eq!(["01 02", "03 04\n 00"].map(is_shown), [true; 2]);
    assert_eq!(["01", "01 02\n00", "03 04", "00\n03 04"].map(is_shown), [false; 4]);
}
