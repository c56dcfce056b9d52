//! Which tools a provider takes as the user wrote them.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use tripline_core::agents_request::Api;
use tripline_core::tool::Tool;

use super::names::Rule;
use super::{schema, strict};

/// Every request offers its tools again, so those that have passed are not examined again.
pub struct TakenAsWritten {
    api: Api,
    /// The last tool of each name that passed.
    passed: Mutex<HashMap<String, Tool>>,
}

impl TakenAsWritten {
    pub fn by(api: Api) -> Self {
        Self {
            api,
            passed: Mutex::default(),
        }
    }

    pub(super) fn api(&self) -> Api {
        self.api
    }

    /// Whether the provider takes this tool with no rewriting.
    pub(super) fn accepts(&self, tool: &Tool) -> bool {
        let passed = || self.passed.lock().unwrap_or_else(PoisonError::into_inner);
        if passed().get(&tool.name) == Some(tool) {
            return true;
        }
        let passes = Rule::for_tools(self.api).allows(&tool.name)
            && schema::is_accepted(self.api, tool.schema())
            && (!tool.is_strict() || strict::is_accepted(self.api, tool.schema()));
        if passes {
            passed().insert(tool.name.clone(), tool.clone());
        }
        passes
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_tool_does_not_pass_for_another_of_its_name() {
        let with_argument = |name: &str| {
            let schema = json!({"type": "object", "properties": {name: {}}});
            Tool::with_schema("t", "", schema)
        };
        let taken = TakenAsWritten::by(Api::Anthropic);
        assert!(taken.accepts(&with_argument("a")));
        assert!(!taken.accepts(&with_argument("$a")));
        assert!(taken.accepts(&with_argument("a")));
    }
}
