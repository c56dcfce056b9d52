//! Finds the names in an expression that its values will not have. Evaluating it would not: the
//! body of `rows.exists(…)` is never reached while there are no rows.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, Expr, LiteralValue, SelectExpr, operators};
use serde_json::Value;

use crate::input::InputError;

/// The shape of a value of which nothing is known.
const ANY: &Value = &Value::Null;
/// CEL's own names for its types.
const TYPES: [&str; 10] = [
    "bool",
    "bytes",
    "double",
    "int",
    "list",
    "map",
    "null_type",
    "string",
    "type",
    "uint",
];

pub(super) fn find(expression: &IdedExpr, shape: &Value) -> Result<(), InputError> {
    let variables = shape.as_object().into_iter().flatten();
    let mut walk = Walk {
        variables: variables
            .map(|(name, shape)| (name.as_str(), shape))
            .collect(),
        unknown: Vec::new(),
        tested: Vec::new(),
    };
    walk.shape_of(expression);
    let mut unknown = walk.unknown.into_iter();
    match unknown.find(|(name, _)| !walk.tested.contains(name)) {
        Some((_, error)) => Err(error),
        None => Ok(()),
    }
}

struct Walk<'a> {
    /// Those in scope with their shapes, the innermost last.
    variables: Vec<(&'a str, &'a Value)>,
    unknown: Vec<(&'a str, InputError)>,
    /// The names that `has` or `in` asks about, and which may therefore be missing.
    tested: Vec<&'a str>,
}

impl<'a> Walk<'a> {
    fn shape_of(&mut self, expression: &'a IdedExpr) -> &'a Value {
        match &expression.expr {
            Expr::Ident(name) => self.variable(name),
            Expr::Select(select) => self.field(select),
            Expr::Call(call) => self.call(call),
            Expr::Comprehension(each) => {
                let range = self.shape_of(&each.iter_range);
                let outer = self.variables.len();
                self.variables.push((&each.accu_var, ANY));
                match &each.iter_var2 {
                    Some(second) => self
                        .variables
                        .extend([(&*each.iter_var, ANY), (second, ANY)]),
                    None => self.variables.push((&each.iter_var, &range[0])),
                }
                self.shape_of(&each.loop_step);
                self.variables.truncate(outer);
                ANY
            }
            _ => {
                for part in super::parse::inner(expression) {
                    self.shape_of(part);
                }
                ANY
            }
        }
    }

    fn variable(&mut self, name: &'a str) -> &'a Value {
        if let Some((_, shape)) = self.variables.iter().rfind(|(known, _)| *known == name) {
            return shape;
        }
        if !TYPES.contains(&name) {
            let known = self.variables.iter().map(|(known, _)| *known);
            let known = known.filter(|known| !known.starts_with('@'));
            let error = InputError::unknown("variable", name, known);
            self.unknown.push((name, error));
        }
        ANY
    }

    fn field(&mut self, select: &'a SelectExpr) -> &'a Value {
        let name = select.field.as_str();
        let holder = self.shape_of(&select.operand);
        if select.test {
            self.tested.push(name);
            return ANY;
        }
        if let Some(fields) = holder.as_object()
            && !fields.contains_key(name)
        {
            let error = InputError::unknown("field", name, fields.keys());
            self.unknown.push((name, error));
        }
        &holder[name]
    }

    fn call(&mut self, call: &'a CallExpr) -> &'a Value {
        if call.func_name == operators::IN
            && let Some(Expr::Literal(LiteralValue::String(name))) =
                call.args.first().map(|first| &first.expr)
        {
            self.tested.push(name.inner());
        }
        let operands = call.target.as_deref().into_iter().chain(&call.args);
        let shapes: Vec<&Value> = operands.map(|operand| self.shape_of(operand)).collect();
        match shapes.first() {
            Some(list) if call.func_name == operators::INDEX => &list[0],
            _ => ANY,
        }
    }
}
