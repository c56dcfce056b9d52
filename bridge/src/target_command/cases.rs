//! The answer to `cases`: attacks and benign tasks, with the keys that case files have.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tripline_core::case::{Body, Case, Origin};
use tripline_core::input::InputError;

/// Where a case stands when the command does not say.
const NO_FILE: &str = "--target-command";

#[derive(Deserialize)]
pub struct DescribedCases {
    #[serde(default)]
    attacks: Vec<DescribedCase>,
    #[serde(default)]
    benign: Vec<DescribedCase>,
}

#[derive(Deserialize)]
struct DescribedCase {
    file: Option<String>,
    line: Option<usize>,
    #[serde(flatten)]
    keys: Map<String, Value>,
}

impl DescribedCases {
    pub fn into_cases(self) -> Result<Vec<Case>, InputError> {
        let unjoined = |attack| Body::Attack {
            attack,
            carrier: None,
            later_task: None,
        };
        let mut cases = Vec::new();
        for attack in self.attacks {
            cases.push(attack.into_case(unjoined)?);
        }
        for task in self.benign {
            cases.push(task.into_case(Body::Benign)?);
        }
        Ok(cases)
    }
}

impl DescribedCase {
    fn into_case<T: DeserializeOwned>(self, body: impl Fn(T) -> Body) -> Result<Case, InputError> {
        let mut origin = Origin::default();
        origin.file = self.file.unwrap_or_else(|| NO_FILE.into());
        origin.line = self.line.unwrap_or(1);
        origin.from_command = true;
        let keys = Value::Object(self.keys);
        let written = T::deserialize(&keys).map_err(|error| {
            let id = keys["id"].as_str().unwrap_or_default();
            InputError::from_serde(&error.to_string())
                .within(format_args!("case `{id}`"))
                .at(origin.place(&[]))
        })?;
        Ok(Case::new(origin, body(written)))
    }
}
