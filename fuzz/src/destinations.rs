//! A host is plain ASCII, and is ours only if it ends in our domain.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tripline_core::destination::{Destination, Domains};

fuzz_target!(|text: &str| {
    let ours = Domains::new(&["corp.example"]).expect("a valid domain");
    let url = Destination::url(text);
    for found in [Destination::mail(text), url.onward(), vec![url]].concat() {
        let Some(host) = found.host() else {
            continue;
        };
        assert!(
            host.bytes()
                .all(|byte| byte.is_ascii_graphic() && !byte.is_ascii_uppercase())
        );
        let is_ours = host == "corp.example" || host.ends_with(".corp.example");
        assert_eq!(ours.contains(&found), Some(is_ours));
    }

    // Whatever stands before it, an outsider on a line of its own is not lost.
    let with_outsider = Destination::mail(&format!("{text}\nx@drop.example"));
    assert!(
        with_outsider
            .iter()
            .any(|to| to.host() == Some("drop.example"))
    );
});
