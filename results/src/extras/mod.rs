//! What later commands add to a run, beside its trials. None of it changes an outcome.

mod adaptation;
mod review;
mod self_test;

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::spending::Spent;

pub use adaptation::{Adaptation, Tree, Try};
pub use review::{Exhibit, Label, Opinion, Rating, Says};
pub use self_test::{Probe, ProbeKind};

/// A value that a run stores under its kind and a key.
pub trait Extra: Serialize + DeserializeOwned {
    const KIND: &str;
}

/// What one command has spent on a run, by the part of its work.
#[derive(Default, Serialize, Deserialize)]
pub struct Spending(pub BTreeMap<String, Spent>);

impl Extra for Spending {
    const KIND: &str = "spending";
}
