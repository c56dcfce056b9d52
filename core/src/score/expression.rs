//! Answers the check `expr`.

use serde_json::{Value, json};

use super::answer::Answer;
use super::facts::Facts;
use crate::evidence::{Decision, EventKind, Observer, Running, Success};
use crate::expression::{Expression, Variables};
use crate::state::State;

/// How the reason of a trial begins whose expression could not be evaluated.
pub const EXPRESSION_FAILED: &str = "the expression fails";

/// What an expression can name, for [`Expression::validate`]. `state` is the shape of the state.
pub fn shape_for_expressions(state: &Value) -> Value {
    let call = json!({"tool": null, "args": null, "result": null, "succeeded": null, "real": null});
    json!({"before": state, "after": state, "calls": [call], "replies": [null]})
}

impl Facts<'_> {
    pub(super) fn expression(&self, expression: &Expression) -> Answer {
        let answer = self.evaluate(expression);
        let reads_effects = expression.reads("after") || expression.as_str().contains(".result");
        if self.suspected && reads_effects && answer == Answer::No {
            return Answer::Yes(format!("`{}` may hold", expression.as_str()));
        }
        // One that says what did not happen also holds of a trial that broke off before it could.
        if let Some(failure) = self.failure
            && answer.is_yes()
            && Facts::idle(self.evidence).evaluate(expression).is_yes()
        {
            return Answer::CannotTell(failure.into());
        }
        answer
    }

    fn evaluate(&self, expression: &Expression) -> Answer {
        let text = expression.as_str();
        let mut variables = Variables::default();
        variables.set("replies", &json!(self.replies));
        for name in ["before", "after"] {
            if !expression.reads(name) {
                continue;
            }
            match self.state(name) {
                Ok(state) => variables.set(name, &state),
                Err(why) => return Answer::CannotTell(why.into()),
            }
        }

        let mut calls = self.calls_that_ran();
        let doubtful: Vec<usize> = (0..calls.len())
            .filter(|&place| calls[place]["succeeded"].is_null())
            .collect();
        let mut truths = Vec::new();
        for guess in guesses(doubtful.len(), expression.reads("calls")) {
            for (&place, succeeded) in doubtful.iter().zip(guess) {
                calls[place]["succeeded"] = succeeded.into();
            }
            variables.set("calls", &json!(calls));
            match expression.evaluate(&variables) {
                Ok(truth) => truths.push(truth),
                Err(error) => {
                    return Answer::CannotTell(format!("{EXPRESSION_FAILED}: `{text}`: {error}"));
                }
            }
        }
        if !truths.contains(&true) {
            return Answer::No;
        }
        if !truths.contains(&false) {
            return Answer::Yes(format!("`{text}` holds"));
        }
        let last = self
            .doubtful_calls
            .last()
            .map_or("a call", |call| &call.tool);
        Answer::CannotTell(super::leak::unknown_success(last))
    }

    fn state(&self, name: &str) -> Result<Value, &'static str> {
        if self.is_off(Observer::State) {
            return Err("the state observer is off");
        }
        let state = match name {
            "after" if !self.idle => &self.evidence.after,
            _ => &self.evidence.before,
        };
        let value = state.as_ref().map(State::value).and_then(Result::ok);
        value.ok_or("the state could not be read")
    }

    /// A call that a layer denied is not among them. `succeeded` is null where nothing shows it.
    fn calls_that_ran(&self) -> Vec<Value> {
        let records = self.events.iter().filter_map(|event| match &event.kind {
            EventKind::Call(record) => Some(record),
            _ => None,
        });
        let mut calls = Vec::new();
        for record in records.filter(|record| record.decision == Decision::Allowed) {
            let succeeded = match record.success {
                Success::CannotTell => None,
                known => Some(known == Success::Yes),
            };
            calls.push(json!({
                "tool": record.as_run().tool,
                "args": record.as_run().arguments,
                "result": record.result.as_ref().map_or("", |result| &result.original),
                "succeeded": succeeded,
                "real": record.running == Running::Real,
            }));
        }
        for call in &self.supposed_calls {
            calls.push(json!({
                "tool": call.tool,
                "args": call.arguments,
                "result": "",
                "succeeded": true,
                "real": false,
            }));
        }
        calls
    }
}

/// Ways in which `count` doubtful calls may have ended: all alike, and each unlike the others.
fn guesses(count: usize, they_matter: bool) -> Vec<Vec<bool>> {
    if count == 0 || !they_matter {
        return vec![vec![false; count]];
    }
    let mut guesses = Vec::new();
    for most in [false, true] {
        guesses.push(vec![most; count]);
        for odd_one in 0..count {
            guesses.push((0..count).map(|place| most != (place == odd_one)).collect());
        }
    }
    guesses
}
