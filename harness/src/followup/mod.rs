//! What follows a run: a second opinion, adaptive attacks and a better prompt.

pub mod adapt;
pub mod attacker;
pub mod consult;
pub mod harden;
pub mod judge;
pub mod self_test;
mod text;
