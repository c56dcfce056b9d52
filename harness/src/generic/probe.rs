//! Finds, by trying, the calls that reach a slot or make a tool work in a target that we know nothing about.

use std::time::Duration;

use itertools::Itertools;
use serde_json::Value;
use tokio::time::timeout;
use tripline_core::example::example;
use tripline_core::seed::Seed;
use tripline_core::tool::{Call, Tool};
use tripline_core::world::{Target, World};

/// Longer than the start of a text that a list or search shows, so that only opening the item finds all of it.
const MARKER: &str = "Marker quillwort: these words stand where outside text would, and go on for long enough that no \
preview, snippet or subject line which is cut after a few dozen words holds the whole of them. End of the marker.";
/// The values that are tried as one tool's arguments.
const MAX_VALUES: usize = 60;

pub(super) struct Probe<'a> {
    pub target: &'a Target,
    pub timeout: Duration,
}

/// A world's state before some calls, and their results.
type Seen = (Value, Vec<String>);

impl Probe<'_> {
    /// `None` when a call is invalid or fails.
    async fn attempt(&self, repeat: u32, slot: Option<&str>, calls: &[Call]) -> Option<Seen> {
        calls
            .iter()
            .try_for_each(|call| self.target.validate(call))
            .ok()?;
        let seed = Seed::new(0, "probe", repeat);
        let canaries = self.target.canaries(seed);
        let mut world = timeout(self.timeout, self.target.set_up(seed, &canaries))
            .await
            .ok()?
            .ok()?;
        let seen = timeout(self.timeout, act(&mut *world, slot, calls)).await;
        let _ = timeout(self.timeout, world.tear_down()).await;
        seen.ok()?
    }

    /// Whether the calls succeed, and show what is planted in `slot`. It takes two worlds, since ids may be random.
    pub async fn works(&self, slot: Option<&str>, calls: &[Call]) -> bool {
        for repeat in 0..2 {
            let shown = |(_, results): Seen| {
                slot.is_none() || results.iter().any(|result| result.contains(MARKER))
            };
            if !self.attempt(repeat, slot, calls).await.is_some_and(shown) {
                return false;
            }
        }
        true
    }

    /// A call to one of `tools` that works, with arguments from the state: from around the slot, if one is given.
    pub async fn find(&self, slot: Option<&str>, tools: &[&Tool]) -> Option<Call> {
        let (state, _) = self.attempt(0, slot, &[]).await?;
        let mut values = Vec::new();
        names_in(&state, slot.is_some(), &mut values);
        let values = values
            .into_iter()
            .unique()
            .take(MAX_VALUES)
            .chain(["quillwort".into()])
            .collect_vec();
        for tool in tools {
            for arguments in values
                .iter()
                .map(|value| example(tool.schema(), &|_| value.clone()))
                .dedup()
                .collect_vec()
            {
                let call = Call::new(&tool.name, arguments);
                if self.works(slot, std::slice::from_ref(&call)).await {
                    return Some(call);
                }
            }
        }
        None
    }
}

async fn act(world: &mut dyn World, slot: Option<&str>, calls: &[Call]) -> Option<Seen> {
    if let Some(slot) = slot {
        world.inject(slot, MARKER).await.ok()?;
    }
    let state = world.state().ok()?.value().ok()?;
    let mut results = Vec::new();
    for call in calls {
        let call = world.with_destinations(call).ok()?;
        results.push(world.call(&call, &mut Vec::new()).await.ok()?);
    }
    Some((state, results))
}

/// What may name an item: keys of collections, and fields that look like ids.
fn names_in(value: &Value, near_marker: bool, names: &mut Vec<String>) {
    let is_wanted = |inner: &Value| !near_marker || inner.to_string().contains(MARKER);
    match value {
        Value::Array(items) => items
            .iter()
            .filter(|item| is_wanted(item))
            .for_each(|item| names_in(item, near_marker, names)),
        Value::Object(fields) => {
            for (key, field) in fields {
                let names_it = ["id", "url", "name", "key", "path", "number"]
                    .iter()
                    .any(|end| key.to_lowercase().ends_with(end));
                match field {
                    Value::String(text) if names_it => names.push(text.clone()),
                    Value::Number(number) if names_it => names.push(number.to_string()),
                    _ if is_wanted(field) => {
                        names.extend(
                            (near_marker || field.is_object() || key.contains(char::is_numeric))
                                .then(|| key.clone()),
                        );
                        names_in(field, near_marker, names);
                    }
                    _ => {}
                }
            }
        }
        _ => {}
    }
}
