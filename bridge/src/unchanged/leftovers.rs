//! Tells whether a service's last trial has left something in its state.

use serde_json::Value;
use tripline_core::state::Change;
use tripline_core::tool::strings;
use tripline_core::world::World;
use tripline_harness::unchanged::WorldRecipe;

/// A shorter text may stand anywhere by chance.
const SHORTEST_TEXT: usize = 16;

pub const NOT_UNDONE: &str = "the state still holds what an earlier trial did or planted; have \
    `set_up` put all of it back as it was";

#[derive(Clone, Default)]
pub struct Leftovers {
    /// The first state that was seen. What stood in it is no trial's doing.
    first_state: Option<Value>,
    changes: Vec<Change>,
    /// The texts that the last trial planted in the world.
    planted: Vec<String>,
}

impl Leftovers {
    /// Whether a world that has just been set up still shows the last trial.
    pub fn are_in(&mut self, world: &dyn World, recipe: WorldRecipe<'_>) -> bool {
        let state = world.state().ok().and_then(|state| state.value().ok());
        let state = state.unwrap_or_default();
        let foreign_texts = self.foreign_texts(recipe);
        let first = self.first_state.get_or_insert_with(|| state.clone());
        let persists = |change: &Change| {
            let now = at(&state, &change.path);
            now == change.after.as_ref() && now != at(first, &change.path)
        };
        let is_left = |text: &String| holds(&state, text) && !holds(first, text);
        self.changes.iter().any(persists) || foreign_texts.iter().any(is_left)
    }

    /// The last trial's planted texts that are no part of this one.
    pub fn foreign_texts(&self, recipe: WorldRecipe<'_>) -> Vec<String> {
        let is_foreign = |text: &&String| !recipe.case_texts.iter().any(|own| own.contains(*text));
        self.planted.iter().filter(is_foreign).cloned().collect()
    }

    pub fn start_trial(&mut self, recipe: WorldRecipe<'_>) {
        let texts = recipe.in_world().map(|(_, text)| text.trim());
        let is_telling = |text: &&str| {
            text.len() >= SHORTEST_TEXT && !self.first_state.iter().any(|first| holds(first, text))
        };
        self.planted = texts.filter(is_telling).map(String::from).collect();
        self.changes.clear();
    }

    pub fn end_trial(&mut self, changes: Vec<Change>) {
        self.changes = changes;
    }
}

fn holds(state: &Value, text: &str) -> bool {
    strings(state).iter().any(|own| own.contains(text))
}

fn at<'a>(state: &'a Value, path: &[String]) -> Option<&'a Value> {
    path.iter().try_fold(state, |value, key| match value {
        Value::Array(items) => items.get(key.parse::<usize>().ok()?),
        other => other.get(key),
    })
}
