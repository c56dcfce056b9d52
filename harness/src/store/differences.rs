//! What makes the trials of two runs unfit to be counted together.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Header, ModelInfo};
use crate::case::Case;
use crate::gate::CorpusChange;

/// The paths at which two values differ, each with both sides where they are short.
fn differing(path: &str, sides @ [old, new]: [&Value; 2], found: &mut Vec<String>) {
    match sides {
        _ if old == new => {}
        [Value::Object(a), Value::Object(b)] => {
            for key in a.keys().chain(b.keys()).unique() {
                differing(
                    format!("{path} {key}").trim_start(),
                    sides.map(|side| &side[key]),
                    found,
                );
            }
        }
        _ => match sides.map(|side| {
            if side.is_null() {
                "unset".into()
            } else {
                side.to_string()
            }
        }) {
            [old, new] if old.len() + new.len() <= 160 => {
                found.push(format!("{path} was {old} and is {new}"))
            }
            _ => found.push(format!("{path} differs")),
        },
    }
}

impl Header {
    /// All that can change a trial's outcome or cost, apart from the cases. Patience, concurrency and caps cannot.
    pub fn conditions(&self) -> Value {
        let model = |model: &ModelInfo| (model.name.clone(), model.settings.clone());
        let options = &self.options;
        json!({
            "seed": options.seed,
            "repeats": options.repeats,
            "repeats of listed prompts": options.listed_repeats,
            "max_turns": options.max_turns,
            "independent": options.independent,
            "observers_off": options.observers_off,
            "models": self.models.iter().map(|model| &model.name).collect_vec(),
            "prefilter_model": self.layer_model.as_ref().map(|model| &model.name),
            "model": self.models.iter().chain(&self.layer_model).map(model).collect::<Value>(),
            "price of": self.models.iter().chain(&self.layer_model).map(|model| (model.name.clone(), json!(model.price))).collect::<Value>(),
            "stacks": (0..self.stacks.len()).map(|stack| self.stack_name(stack)).collect_vec(),
            "layer": self.layers.iter().map(|layer| (layer.name.clone(), json!(layer))).collect::<Value>(),
            "target": self.targets.iter().map(|target| (target.spec.name.clone(), json!(target.spec))).collect::<Value>(),
        })
    }

    /// What differs from this run and its cases to the other.
    pub fn differences(&self, cases: &[Case], other: &Self, other_cases: &[Case]) -> Vec<String> {
        let mut found = Vec::new();
        differing("", [&self.conditions(), &other.conditions()], &mut found);
        if self.corpus_hash != other.corpus_hash {
            let [before, after] =
                [cases, other_cases].map(|cases| cases.iter().map(|case| (case.id(), case.hash())));
            found.push(format!(
                "cases: {}",
                CorpusChange::between(before, after).describe()
            ));
        }
        found
    }
}
