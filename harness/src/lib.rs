//! The inside of tripline. Programs should depend on the `tripline` crate, whose surface is stable.
//!
//! A [`plan::Plan`] joins cases, models and stacks. [`sweep`] plays it as [`trial`]s: in each, an agent
//! works on a fresh [`world`] through the gateway, which leaves [`evidence`] for [`check`]s to judge.
//! Trials go to the [`store`], and [`analysis`] turns a stored run into figures.
//!
//! Nothing here knows a target, layer or provider by name. They come in through [`target::TargetAgent`],
//! [`defense::Defense`] and [`model::Model`].

pub mod analysis;
pub mod answers;
pub mod canary;
pub mod case;
pub mod check;
mod clock;
pub mod defense;
pub mod destination;
pub mod diff;
pub mod estimate;
pub mod evidence;
pub mod example;
pub mod followup;
pub mod gate;
mod guard;
pub mod images;
pub mod input;
pub mod layer;
pub mod ledger;
pub mod model;
pub mod outside;
pub mod plan;
pub mod schema;
mod seed;
mod snapshot;
pub mod stats;
pub mod store;
pub mod sweep;
pub mod target;
pub mod tool;
pub mod trial;
pub mod world;

pub use seed::hash;

/// The name under which a plain enum value is stored, which is also how it is shown.
pub fn name_of(value: &impl serde::Serialize) -> String {
    match serde_json::to_value(value) {
        Ok(serde_json::Value::String(name)) => name,
        _ => String::new(),
    }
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
