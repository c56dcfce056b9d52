//! What a tool's schema says of nested arguments, seen through references, choices and lists.

use itertools::Itertools;
use serde_json::Value;

/// Deeper than these, a schema refers to itself.
const MAX_STEPS: usize = 8;
const MAX_NESTING: usize = 4;

/// The plain schemas that one value may have. A list stands for its items.
pub(crate) struct Shapes<'a> {
    root: &'a Value,
    plain: Vec<&'a Value>,
}

impl<'a> Shapes<'a> {
    pub fn of(root: &'a Value) -> Self {
        Self::among(root, [root])
    }

    fn among(root: &'a Value, schemas: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut shapes = Self {
            root,
            plain: Vec::new(),
        };
        schemas.into_iter().for_each(|schema| shapes.add(schema, 0));
        shapes
    }

    fn add(&mut self, schema: &'a Value, steps: usize) {
        let choices = ["anyOf", "oneOf", "allOf"]
            .into_iter()
            .filter_map(|key| schema[key].as_array())
            .flatten();
        let items = types(schema).contains(&"array").then(|| &schema["items"]);
        let inner = referred(self.root, schema)
            .into_iter()
            .chain(choices)
            .chain(items);
        let inner = inner.filter(|_| steps < MAX_STEPS).collect_vec();
        let says_more = schema.get("properties").is_some()
            || types(schema)
                .iter()
                .any(|kind| !["array", "null"].contains(kind));
        if (inner.is_empty() || says_more) && schema["type"] != "null" {
            self.plain.push(schema);
        }
        inner
            .into_iter()
            .for_each(|schema| self.add(schema, steps + 1));
    }

    /// The declared fields, the required ones first.
    pub fn fields(&self) -> Vec<&'a str> {
        let own = |schema: &&'a Value| {
            let names = schema["properties"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, _)| name.as_str());
            let required = crate::tool::strings(&schema["required"]);
            names.sorted_by_key(|name| {
                required
                    .iter()
                    .position(|own| own == name)
                    .unwrap_or(usize::MAX)
            })
        };
        self.plain.iter().flat_map(own).unique().collect()
    }

    pub fn field(&self, name: &str) -> Self {
        Self::among(
            self.root,
            self.plain
                .iter()
                .map(|schema| &schema["properties"][name])
                .filter(|own| !own.is_null()),
        )
    }

    /// Whether it may hold fields that are not declared.
    pub fn is_open(&self) -> bool {
        let is_open = |schema: &&Value| {
            let is_map = types(schema).contains(&"object")
                || (types(schema).is_empty() && choices(schema).is_none());
            let takes_more = schema["additionalProperties"] == true
                || schema["additionalProperties"].is_object();
            is_map
                && (takes_more
                    || schema.get("properties").is_none()
                    || schema.get("patternProperties").is_some())
        };
        self.plain.is_empty() || self.plain.iter().any(is_open)
    }

    /// Its only values, if it has a list of them.
    pub fn values(&self) -> Option<Vec<&'a Value>> {
        let lists: Option<Vec<_>> = self.plain.iter().map(|schema| choices(schema)).collect();
        lists
            .filter(|lists| !lists.is_empty())
            .map(|lists| lists.into_iter().flatten().collect())
    }

    fn paths(&self, nesting: usize) -> Vec<String> {
        let own = |name: &str| {
            let inner = if nesting < MAX_NESTING {
                self.field(name).paths(nesting + 1)
            } else {
                Vec::new()
            };
            [name.to_owned()]
                .into_iter()
                .chain(inner.iter().map(|path| format!("{name}.{path}")))
                .collect_vec()
        };
        self.fields().into_iter().flat_map(own).collect()
    }
}

/// What the `$ref` of `schema` names within `root`.
pub(crate) fn referred<'a>(root: &'a Value, schema: &Value) -> Option<&'a Value> {
    root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
}

fn types(schema: &Value) -> Vec<&str> {
    crate::tool::strings(&schema["type"])
}

fn choices(schema: &Value) -> Option<&[Value]> {
    schema["enum"]
        .as_array()
        .map(Vec::as_slice)
        .or(schema.get("const").map(std::slice::from_ref))
}

/// Every argument and every field within one, written `mail.to`, each before those within it.
pub fn paths(schema: &Value) -> Vec<String> {
    Shapes::of(schema).paths(1)
}

/// The value at such a path. Through a list, it is a list.
pub fn at(value: &Value, path: &str) -> Value {
    match (value, path.split_once('.')) {
        (Value::Array(items), _) => items.iter().map(|item| at(item, path)).collect(),
        (_, Some((first, rest))) if value.get(path).is_none() => at(&value[first], rest),
        _ => value[path].clone(),
    }
}
