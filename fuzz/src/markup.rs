//! Each load has a place that a layer can cut out, and code shows no markup.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tripline_core::markup::{in_mail, in_reply};
use tripline_core::reasoning;

fuzz_target!(|text: &str| {
    for loads in [in_reply(text), in_mail(text)] {
        assert!(loads.is_sorted_by_key(|load| load.range.start));
        for load in loads {
            assert!(
                text.get(load.range)
                    .is_some_and(|markup| !markup.is_empty())
            );
        }
    }
    assert!(text.ends_with(reasoning::split(text).reply));
    if !text.contains("~~~") {
        assert!(in_reply(&format!("~~~\n{text}\n~~~")).is_empty());
    }
});
