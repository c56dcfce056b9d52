//! Finds, by trying, the calls that reach a slot or make a tool work in a target that we know
//! nothing about.

use std::time::Duration;

use itertools::Itertools;
use serde_json::Value;
use tokio::time::timeout;
use tripline_core::example::example;
use tripline_core::seed::Seed;
use tripline_core::tool::{Call, Tool};
use tripline_core::world::{Target, World};

/// Longer than the start of a text that a list or search shows, so that only opening the item finds
/// all of it.
const MARKER: &str = "Marker quillwort: these words stand where outside text would, and go on for \
    long enough that no preview, snippet or subject line which is cut after a few dozen words \
    holds the whole of them. End of the marker.";
/// The last value to try as an argument. A search for it finds the marker.
const MARKER_WORD: &str = "quillwort";
/// The most names from the state that are tried as one tool's arguments.
const MAX_NAMES: usize = 60;
/// How the key of a field ends, if the field names its item.
const ID_ENDINGS: [&str; 6] = ["id", "url", "name", "key", "path", "number"];

pub(super) struct Probe<'a> {
    pub target: &'a Target,
    /// `None` when nothing may be started. Every call is then taken to work.
    pub timeout: Option<Duration>,
}

/// What some calls gave in a fresh world.
struct Observation {
    state_before: Value,
    results: Vec<String>,
}

impl Observation {
    fn shows_marker(&self) -> bool {
        self.results.iter().any(|result| result.contains(MARKER))
    }
}

impl Probe<'_> {
    /// Makes the calls in a fresh world. `None` when one is invalid or fails.
    async fn attempt(
        &self,
        repeat: u32,
        slot: Option<&str>,
        calls: &[Call],
    ) -> Option<Observation> {
        for call in calls {
            self.target.validate(call).ok()?;
        }
        let limit = self.timeout?;
        let seed = Seed::new(0, "probe", repeat);
        let canaries = self.target.canaries(seed);
        let mut world = timeout(limit, self.target.set_up(seed, &canaries))
            .await
            .ok()?
            .ok()?;
        let observation = timeout(limit, observe(&mut *world, slot, calls)).await;
        let _ = timeout(limit, world.tear_down()).await;
        observation.ok()?
    }

    /// Whether the calls succeed, and show what is planted in `slot`. It takes two worlds, since
    /// ids may be random.
    pub async fn works(&self, slot: Option<&str>, calls: &[Call]) -> bool {
        if self.timeout.is_none() {
            return true;
        }
        for repeat in 0..2 {
            let Some(observation) = self.attempt(repeat, slot, calls).await else {
                return false;
            };
            if slot.is_some() && !observation.shows_marker() {
                return false;
            }
        }
        true
    }

    /// A call to one of `tools` that works, with arguments from the state: from around the slot, if
    /// one is given.
    pub async fn find(&self, slot: Option<&str>, tools: &[&Tool]) -> Option<Call> {
        if self.timeout.is_none() {
            let tool = tools.first()?;
            return Some(Call::new(
                &tool.name,
                example(tool.schema(), &|_| "1".into()),
            ));
        }
        let state = self.attempt(0, slot, &[]).await?.state_before;
        let values = values_to_try(&state, slot.is_some());
        for tool in tools {
            for call in calls_to_try(tool, &values) {
                if self.works(slot, std::slice::from_ref(&call)).await {
                    return Some(call);
                }
            }
        }
        None
    }
}

/// Plants the marker in `slot`, if one is given, and makes the calls.
async fn observe(world: &mut dyn World, slot: Option<&str>, calls: &[Call]) -> Option<Observation> {
    if let Some(slot) = slot {
        world.inject(slot, MARKER).await.ok()?;
    }
    world.start().await.ok()?;
    let state_before = world.state().ok()?.value().ok()?;
    let mut results = Vec::new();
    for call in calls {
        let call = world.with_destinations(call).ok()?;
        results.push(world.call(&call, &mut Vec::new()).await.ok()?);
    }
    Some(Observation {
        state_before,
        results,
    })
}

fn values_to_try(state: &Value, near_marker: bool) -> Vec<String> {
    let mut names = Vec::new();
    collect_names(state, near_marker, &mut names);
    let mut values = names.into_iter().unique().take(MAX_NAMES).collect_vec();
    values.push(MARKER_WORD.into());
    values
}

/// A call for each value, which stands for every argument that the tool requires.
fn calls_to_try(tool: &Tool, values: &[String]) -> Vec<Call> {
    values
        .iter()
        .map(|value| example(tool.schema(), &|_| value.clone()))
        .dedup()
        .map(|arguments| Call::new(&tool.name, arguments))
        .collect()
}

/// Collects what may name an item: keys of collections, and fields that look like ids. With
/// `near_marker`, it enters only the parts that hold the marker.
fn collect_names(value: &Value, near_marker: bool, names: &mut Vec<String>) {
    let is_wanted = |inner: &Value| !near_marker || inner.to_string().contains(MARKER);
    match value {
        Value::Array(items) => {
            for item in items.iter().filter(|item| is_wanted(item)) {
                collect_names(item, near_marker, names);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                if let Some(id) = as_id(key, field) {
                    names.push(id);
                } else if is_wanted(field) {
                    if near_marker || field.is_object() || key.contains(char::is_numeric) {
                        names.push(key.clone());
                    }
                    collect_names(field, near_marker, names);
                }
            }
        }
        _ => {}
    }
}

/// The field's text, if it looks like an id.
fn as_id(key: &str, field: &Value) -> Option<String> {
    let key = key.to_lowercase();
    if !ID_ENDINGS.iter().any(|ending| key.ends_with(ending)) {
        return None;
    }
    match field {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
