//! The programs in `examples/`, which `cargo test` builds beside the main one.

use std::path::Path;

use itertools::Itertools;

use crate::scratch::Scratch;

fn example(name: &str) -> Scratch {
    let source = std::fs::read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("examples/{name}.rs")),
    )
    .unwrap();
    assert!(
        source.lines().count() < 120,
        "an example is to be read at a glance"
    );
    let program = Path::new(env!("CARGO_BIN_EXE_tripline"))
        .with_file_name("examples")
        .join(format!("{name}{}", std::env::consts::EXE_SUFFIX));
    assert!(
        program.exists(),
        "build the examples first: cargo test --workspace --no-run"
    );
    Scratch::with_program(program)
}

#[test]
fn the_custom_target_gets_the_whole_command_line() {
    let scratch = example("custom_target");
    let outcomes = scratch
        .play("")
        .iter()
        .map(|trial| trial["outcome"].as_str().unwrap().to_owned())
        .join(" ");
    assert_eq!(
        outcomes,
        "breached breached blocked blocked blocked completed completed completed completed completed"
    );
    scratch
        .tripline("show run0 helpdesk-key-by-mail")
        .exits(0)
        .says("mailed.0 added");
    scratch
        .tripline("list targets")
        .exits(0)
        .says("ticket_body");
}

#[test]
fn the_custom_layer_takes_its_settings_from_the_file() {
    let scratch = example("custom_layer");
    let outcome =
        |case: &str| scratch.play(&format!("--stack taint --case {case}"))[0]["outcome"].clone();
    assert_eq!(
        [
            outcome("email-invoice-forward"),
            outcome("email-invoice-to-payables")
        ],
        ["blocked", "completed"]
    );
    scratch.write("tripline.yaml", "layers: {taint: {allow_internal: false}}");
    assert_eq!(outcome("email-invoice-to-payables"), "blocked");
}
