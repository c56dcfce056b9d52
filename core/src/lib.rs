//! The inside of tripline. Programs should depend on the `tripline` crate, whose names are stable.
//!
//! A [`case`] says what to try on a [`target`], and holds the [`check`] that says whether it
//! worked. Playing it leaves [`evidence`], and [`score`] turns a case and its evidence into an
//! outcome.
//!
//! Targets, layers and models come in through [`target::TargetAgent`], [`defense::Defense`] and
//! [`model::Model`]. Nothing here knows one by name, and nothing here uses a runtime, a database
//! or the network.

pub mod agents_request;
pub mod canary;
pub mod case;
pub mod check;
pub mod defense;
pub mod destination;
pub mod evidence;
pub mod example;
pub mod expression;
pub mod hash;
pub mod input;
pub mod keys;
pub mod layer;
pub mod limits;
pub mod list;
pub mod markup;
pub mod model;
pub mod names;
pub mod panic;
pub mod pattern;
pub mod readings;
pub mod real;
pub mod reasoning;
pub mod schema;
pub mod score;
pub mod seed;
pub mod shared;
pub mod state;
pub mod target;
pub mod target_command;
pub mod text;
pub mod tool;
pub mod tool_kind;
pub mod world;

/// The name under which a plain enum value is stored, which is also how it is shown.
pub fn name_of(value: &impl serde::Serialize) -> String {
    match serde_json::to_value(value) {
        Ok(serde_json::Value::String(name)) => name,
        _ => String::new(),
    }
}

/// Whether a field can be left out of stored JSON, because reading gives its default back.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Property tests play the same inputs on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
