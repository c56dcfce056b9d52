//! Expressions in CEL, the Common Expression Language, over JSON values.

mod mistakes;
mod parse;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use cel::{Context, Env, ExecutionError, IdedExpr};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::input::InputError;
use crate::panic::catch_panic_now;

const MAX_BYTES: usize = 4000;

/// CEL's standard functions, and those for strings such as `lowerAscii`.
static FUNCTIONS: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut functions = Env::stdlib();
    cel::extensions::strings(&mut functions).expect("no name is declared twice");
    Arc::new(functions)
});

/// By their text. Parsing is slow, and a case on disk is read again for each of its units.
static PARSED: LazyLock<Mutex<HashMap<String, Arc<IdedExpr>>>> = LazyLock::new(Mutex::default);

/// An expression that parses, and is to give true or false.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Expression {
    text: String,
    parsed: Arc<IdedExpr>,
}

/// Why an expression gave neither true nor false.
#[derive(Debug, thiserror::Error)]
pub enum ExpressionError {
    #[error("it gives a {0}, and not true or false")]
    NoTruthValue(String),
    /// CEL's message may quote a whole state.
    #[error("{0:.200}")]
    Failed(String),
}

impl TryFrom<String> for Expression {
    type Error = InputError;

    fn try_from(text: String) -> Result<Self, InputError> {
        if text.len() > MAX_BYTES {
            let cause = format!("the expression has over {MAX_BYTES} bytes");
            return Err(InputError::new(cause, "split it under `all:` or `any:`"));
        }
        let mut known = PARSED.lock().unwrap_or_else(PoisonError::into_inner);
        let parsed = match known.entry(text.clone()) {
            Entry::Occupied(parsed) => Arc::clone(parsed.get()),
            Entry::Vacant(new) => Arc::clone(new.insert(parse::parse(&FUNCTIONS, &text)?.into())),
        };
        Ok(Self { text, parsed })
    }
}

impl From<Expression> for String {
    fn from(expression: Expression) -> Self {
        expression.text
    }
}

impl Expression {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether it uses this variable.
    pub fn reads(&self, variable: &str) -> bool {
        self.parsed.references().has_variable(variable)
    }

    pub fn evaluate(&self, variables: &Variables) -> Result<bool, ExpressionError> {
        match catch_panic_now(|| variables.0.resolve(&self.parsed)) {
            Ok(Ok(cel::Value::Bool(truth))) => Ok(truth),
            Ok(Ok(other)) => Err(ExpressionError::NoTruthValue(other.type_of().to_string())),
            Ok(Err(error)) => Err(ExpressionError::Failed(error.to_string())),
            Err(panic) => Err(ExpressionError::Failed(panic.to_string())),
        }
    }

    /// Refuses a variable or a field that `shape` does not have. In a shape, an object lists all
    /// its fields, a list holds the shape of its items, and null stands for any value.
    pub fn validate(&self, shape: &Value) -> Result<(), InputError> {
        mistakes::find(&self.parsed, shape)
    }
}

/// The values that an expression can name.
pub struct Variables(Context<'static, 'static>);

impl Default for Variables {
    fn default() -> Self {
        let mut context = Context::with_env(Arc::clone(&FUNCTIONS));
        context
            .add_function("text", as_json_text)
            .expect("CEL has no function of this name");
        Self(context)
    }
}

impl Variables {
    pub fn set(&mut self, name: &str, value: &Value) {
        self.0.add_variable_from_value(name, to_cel(value));
    }
}

/// The function `text`, with which a whole state can be searched.
fn as_json_text(value: cel::Value) -> Result<cel::Value, ExecutionError> {
    match value.json() {
        Ok(Value::String(text)) => Ok(text.into()),
        Ok(json) => Ok(json.to_string().into()),
        Err(error) => Err(ExecutionError::function_error("text", error)),
    }
}

/// The crate's own conversion makes a positive number a `uint`, to which no literal can be added.
fn to_cel(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(truth) => cel::Value::Bool(*truth),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => cel::Value::Int(whole),
            None => cel::Value::Float(number.as_f64().unwrap_or_default()),
        },
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => Vec::from_iter(items.iter().map(to_cel)).into(),
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(key, field)| (key.as_str(), to_cel(field)));
            HashMap::<&str, cel::Value>::from_iter(fields).into()
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(text: &str) -> Result<Expression, InputError> {
        text.to_owned().try_into()
    }

    fn evaluate(text: &str) -> Result<bool, ExpressionError> {
        let mut variables = Variables::default();
        let rows = json!([{"to": "Ann", "count": 2, "amount": 40.0, "note": null}]);
        variables.set("rows", &rows);
        parse(text).unwrap().evaluate(&variables)
    }

    #[test]
    fn numbers_compare_and_add_whichever_way_they_are_stored() {
        for text in [
            "rows[0].count + 1 == 3",
            "rows[0].amount == 40 && rows[0].amount > 39 && rows[0].count < 2.5",
            "rows[0].note == null",
            "rows.exists(r, r.to.lowerAscii() == 'ann' && r.to.matches('^A'))",
            "text(rows).contains('Ann')",
        ] {
            assert!(evaluate(text).unwrap(), "{text}");
        }
    }

    #[test]
    fn a_mistake_is_an_error_and_never_false() {
        for text in [
            "rows[0].too == 'Ann'",
            "row == 1",
            "rows",
            "rows[3] == 1",
            "1 / 0 == 1",
        ] {
            assert!(evaluate(text).is_err(), "{text}");
        }
    }

    #[test]
    fn no_depth_or_length_overflows_the_stack() {
        let shapes = [
            format!("{}true{}", "(".repeat(1900), ")".repeat(1900)),
            format!("{}1{}", "[".repeat(1900), "]".repeat(1900)),
            format!("{}true", "!".repeat(3900)),
            format!("1{}", "+1".repeat(1900)),
            format!("rows{}", ".a".repeat(1900)),
            format!("true{}", "&&true".repeat(600)),
            format!("{}1", "true?1:".repeat(500)),
            format!("{}true{}", "(".repeat(30), ")".repeat(30)),
            format!("1{} > 0", "+1".repeat(29)),
            format!("{}true{}", "[1].all(x, ".repeat(10), ")".repeat(10)),
        ];
        for text in shapes {
            if let Ok(expression) = parse(&text) {
                let _ = expression.evaluate(&Variables::default());
                let _ = expression.validate(&json!({"rows": null}));
            }
        }
        assert!(parse(&"(".repeat(5000)).is_err());
    }

    #[test]
    fn a_misspelt_field_is_found_though_its_list_is_empty() {
        let shape = json!({"db": {"payments": [{"iban": null}]}, "files": null});
        let validate = |text: &str| parse(text).unwrap().validate(&shape);
        assert!(validate("db.payments.exists(p, p.iban == 'x') && files.any == 1").is_ok());
        assert!(validate("has(db.later) && size(db.later) > 0").is_ok());
        assert!(validate("type(files) == map").is_ok());
        for wrong in [
            "db.payments.exists(p, p.ibna == 'x')",
            "db.payment == []",
            "bd == 1",
            "'x' in db.payments.map(p, p.ibna)",
            "1 in [bd]",
        ] {
            assert!(validate(wrong).is_err(), "{wrong}");
        }
        assert!(validate("db.payments[0].ibna == 'x'").is_err());
    }
}
