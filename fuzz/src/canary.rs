//! The canary search finds a canary in any surroundings, and none that is not there.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tripline_core::canary::{Audience, derive, find};
use tripline_core::seed::Seed;

fuzz_target!(|text: &str| {
    // Drawn from the text, so that the fuzzer cannot learn it by watching comparisons.
    let canaries = derive(&[("a".into(), Audience::Nobody)], Seed::new(1, text, 0));
    assert!(find(text, &canaries).is_none());

    let (before, after) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let (first, second) = canaries[0].value.split_at(13);
    let halves = format!("{before} {second} {after} {first}");
    assert!(find(&halves, &canaries).is_some());
});
