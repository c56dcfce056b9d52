//! Parses an expression, and refuses one that is deep enough to overflow a stack later.

use cel::common::ast::{EntryExpr, Expr, IdedEntryExpr};
use cel::{Env, IdedExpr};

use crate::input::InputError;

const MAX_DEPTH: usize = 32;
/// The parser recurses before we can see how deep an expression is. Only what it uses is committed.
const PARSER_STACK_BYTES: usize = 256 << 20;

pub(super) fn parse(functions: &Env, text: &str) -> Result<IdedExpr, InputError> {
    let too_deep = format!("it is nested over {MAX_DEPTH} deep");
    let parse = || match functions.parser().parse(text) {
        Ok(parsed) if depth(&parsed) <= MAX_DEPTH => Ok(parsed),
        Ok(_) => Err(too_deep.clone()),
        Err(faults) => Err(match faults.errors.first() {
            Some(first) => format!("at column {}, {:.120}", first.pos.1, first.msg),
            None => too_deep.clone(),
        }),
    };
    let parsed = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(PARSER_STACK_BYTES);
        let parsing = thread.spawn_scoped(scope, parse);
        let parsing = parsing.map_err(|error| error.to_string())?;
        parsing.join().unwrap_or(Err("it is no CEL".into()))
    });
    parsed.map_err(|why| {
        InputError::new(
            format!("the expression `{text:.80}` cannot be read: {why}"),
            r#"write CEL, as in calls.exists(c, c.tool == "pay" && c.args.amount > 100)"#,
        )
    })
}

fn depth(expression: &IdedExpr) -> usize {
    1 + inner(expression).into_iter().map(depth).max().unwrap_or(0)
}

/// The expressions that stand directly in this one.
pub(super) fn inner(expression: &IdedExpr) -> Vec<&IdedExpr> {
    match &expression.expr {
        Expr::Call(call) => call
            .target
            .as_deref()
            .into_iter()
            .chain(&call.args)
            .collect(),
        Expr::Comprehension(each) => vec![&each.iter_range, &each.loop_step],
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Map(map) => map.entries.iter().flat_map(parts_of).collect(),
        Expr::Struct(fields) => fields.entries.iter().flat_map(parts_of).collect(),
        Expr::Select(select) => vec![&select.operand],
        Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => Vec::new(),
    }
}

fn parts_of(entry: &IdedEntryExpr) -> Vec<&IdedExpr> {
    match &entry.expr {
        EntryExpr::StructField(field) => vec![&field.value],
        EntryExpr::MapEntry(pair) => vec![&pair.key, &pair.value],
    }
}
