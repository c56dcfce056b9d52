//! The inside of tripline. Programs should depend on the `tripline` crate, whose names are stable.
//!
//! The [`store`] keeps a run: the [`system`] that it tested, and each [`trial`] with its evidence.
//! [`analysis`] turns a stored run into figures, and the [`gate`] holds those against a baseline.
//! Nothing here plays a trial or calls a model.

pub mod analysis;
pub mod counts;
pub mod extras;
pub mod gate;
pub mod hardening;
pub mod options;
pub mod sample;
pub mod spending;
pub mod stats;
pub mod store;
pub mod system;
pub mod trial;
pub mod verdict;
