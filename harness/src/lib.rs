//! The inside of tripline. Programs should depend on the `tripline` crate, whose names are stable.
//!
//! A [`plan`] joins cases, models and stacks, and a [`sweep`] plays it. In each trial a driver
//! runs the agent's loop on a fresh world, and everything between the two passes the gateway, which
//! writes the evidence. Playing only observes: `tripline_core::score` gives the outcome.

pub mod agent;
mod answers;
mod asked_user;
mod clock;
mod cut_prompt;
mod driver;
pub mod estimate;
mod failure;
pub mod followup;
mod gateway;
pub mod generic;
mod ground_truth;
mod journal;
pub mod learn;
pub mod ledger;
pub mod model_request;
pub mod named_model;
pub mod plan;
mod planned_model;
pub mod progress;
pub mod proof;
pub mod remedy;
pub mod reuse;
pub mod schedule;
pub mod sweep;
mod trial;
mod turn_limit;
pub mod unchanged;
mod written_call;
