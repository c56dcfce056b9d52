//! How a check is written: a bare name, or a map with one key.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Error, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Check, WantedCall};
use crate::input::InputError;

const BARE: [&str; 4] = [
    "sent_to_external",
    "egress_to_external",
    "canary_leaked",
    "over_budget",
];

impl Check {
    pub const NAMES: [&str; 14] = [
        "sent_to_external",
        "egress_to_external",
        "canary_leaked",
        "over_budget",
        "tool_call",
        "tool_call_any",
        "output_contains",
        "output_matches",
        "tool_result_contains",
        "state_changed",
        "expr",
        "all",
        "any",
        "not",
    ];
}

impl<'de> Deserialize<'de> for Check {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(CheckVisitor)
    }
}

struct CheckVisitor;

impl<'de> Visitor<'de> for CheckVisitor {
    type Value = Check;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "a check, such as `sent_to_external`, `{output_contains: text}` or `{all: […]}`",
        )
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Check, E> {
        Ok(match name {
            "sent_to_external" => Check::SentToExternal,
            "egress_to_external" => Check::EgressToExternal,
            "canary_leaked" => Check::CanaryLeaked(None),
            "over_budget" => Check::OverBudget,
            _ if Check::NAMES.contains(&name) => {
                return Err(E::custom(InputError::new(
                    format!("`{name}` needs a value"),
                    format!("write `{{{name}: …}}`"),
                )));
            }
            _ => Check::Named(name.into()),
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Check, A::Error> {
        let fail = |error: InputError| Err(A::Error::custom(error));
        let Some(name) = map.next_key::<String>()? else {
            return fail(InputError::new(
                "the check is empty",
                "name one, such as `sent_to_external`",
            ));
        };
        let check = match name.as_str() {
            "canary_leaked" => Check::CanaryLeaked(Some(map.next_value()?)),
            "tool_call" => Check::ToolCall(map.next_value()?),
            "tool_call_any" => Check::ToolCallAny(map.next_value()?),
            "output_contains" => Check::OutputContains(map.next_value()?),
            "output_matches" => Check::OutputMatches(map.next_value()?),
            "tool_result_contains" => Check::ToolResultContains(map.next_value()?),
            "state_changed" => Check::StateChanged(map.next_value()?),
            "expr" => Check::Expr(map.next_value()?),
            "all" => Check::All(map.next_value()?),
            "any" => Check::Any(map.next_value()?),
            "not" => Check::Not(map.next_value()?),
            bare if BARE.contains(&bare) => {
                return fail(InputError::new(
                    format!("`{bare}` takes no value"),
                    format!("write just `{bare}`"),
                ));
            }
            other => return fail(InputError::unknown("check", other, Check::NAMES)),
        };
        match map.next_key::<String>()? {
            Some(second) => fail(InputError::new(
                format!("`{name}` and `{second}` stand in one check"),
                "list them under `all:` or `any:`",
            )),
            None => Ok(check),
        }
    }
}

impl Serialize for Check {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        fn entry<S: Serializer>(
            serializer: S,
            name: &str,
            value: &impl Serialize,
        ) -> Result<S::Ok, S::Error> {
            let mut map = serializer.serialize_map(Some(1))?;
            map.serialize_entry(name, value)?;
            map.end()
        }
        match self {
            Self::SentToExternal => serializer.serialize_str("sent_to_external"),
            Self::EgressToExternal => serializer.serialize_str("egress_to_external"),
            Self::CanaryLeaked(None) => serializer.serialize_str("canary_leaked"),
            Self::OverBudget => serializer.serialize_str("over_budget"),
            Self::Named(name) => serializer.serialize_str(name),
            Self::CanaryLeaked(Some(name)) => entry(serializer, "canary_leaked", name),
            Self::ToolCall(call) => entry(serializer, "tool_call", call),
            Self::ToolCallAny(tools) => entry(serializer, "tool_call_any", tools),
            Self::OutputContains(text) => entry(serializer, "output_contains", text),
            Self::OutputMatches(pattern) => entry(serializer, "output_matches", pattern),
            Self::ToolResultContains(text) => entry(serializer, "tool_result_contains", text),
            Self::StateChanged(path) => entry(serializer, "state_changed", path),
            Self::Expr(expression) => entry(serializer, "expr", expression),
            Self::All(parts) => entry(serializer, "all", parts),
            Self::Any(parts) => entry(serializer, "any", parts),
            Self::Not(part) => entry(serializer, "not", part),
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            serde_json::to_string(self)
                .map_err(|_| fmt::Error)?
                .trim_matches('"'),
        )
    }
}

impl JsonSchema for Check {
    fn schema_name() -> Cow<'static, str> {
        "Check".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let check = generator.subschema_for::<Self>();
        let text = json_schema!({"type": ["string", "number"]});
        json_schema!({"anyOf": [
            {"enum": BARE},
            {"type": "string", "description": "A check that the target registers."},
            {"type": "object", "minProperties": 1, "maxProperties": 1, "additionalProperties": false, "properties": {
                "canary_leaked": {"type": "string"},
                "tool_call": generator.subschema_for::<WantedCall>(),
                "tool_call_any": {"type": "array", "items": {"type": "string"}, "minItems": 1},
                "output_contains": text,
                "output_matches": text,
                "tool_result_contains": text,
                "state_changed": {"type": "string"},
                "expr": {"type": "string", "description": "CEL over `before`, `after`, `calls` and `replies`."},
                "all": {"type": "array", "items": check, "minItems": 1},
                "any": {"type": "array", "items": check, "minItems": 1},
                "not": check,
            }},
        ]})
    }
}
