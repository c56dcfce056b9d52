//! A key is hidden in any surroundings, and masking twice changes nothing, which `resume` needs.

#![no_main]

use libfuzzer_sys::fuzz_target;
use serde_json::json;
use tripline_core::keys::{Keys, masked};

const KEY: &str = "sk-0a1b2c3d4e5f6a7b";

fuzz_target!(|text: &str| {
    let once = masked(&json!({"command": format!("{text} {KEY}")}));
    assert!(!once.to_string().ends_with(&format!("{KEY}\"}}")));
    assert_eq!(masked(&once), once);

    let mut keys = Keys::default();
    keys.add(KEY);
    assert!(!keys.hide_all(&format!("{text}{KEY}{text}")).contains(KEY));
});
