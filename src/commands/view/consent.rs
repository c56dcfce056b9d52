//! The page that asks before a plan which may cost money, or run the user's tools.

use axum::response::{IntoResponse, Response};
use maud::html;
use tripline_core::hash::hash;
use tripline_harness::plan::Plan;
use tripline_report::figures::{count, money};
use tripline_report::inert;

use super::widgets::{Fields, frame, hidden};
use crate::terminal::consent::describe;

/// What some plans will take, each under its name.
pub struct Question(Vec<(&'static str, Vec<String>)>);

impl Question {
    pub fn about(plans: &[(&'static str, &Plan)]) -> Self {
        let lines = |plan: &Plan| [describe(plan, plan.trials()), vec![about_caps(plan)]].concat();
        Self(
            plans
                .iter()
                .map(|(name, plan)| (*name, lines(plan)))
                .collect(),
        )
    }

    /// A yes holds only for what its page showed, and the settings may have changed since.
    pub fn is_agreed_in(&self, fields: &Fields) -> bool {
        fields.has("agreed") && fields.get("shown") == hash(&self.0)
    }

    /// Its button sends `fields` to `action` again.
    pub fn page(&self, remark: &str, action: &str, fields: &Fields) -> Response {
        let is_the_forms_own = |(name, _): &&(String, String)| name != "agreed" && name != "shown";
        let body = html! {
            @for (name, lines) in &self.0 {
                h2 { (name) }
                ul { @for line in lines { li { (inert::block(line)) } } }
            }
            p { (remark) }
            form method="post" action=(action) data-pause {
                @for (name, value) in fields.0.iter().filter(is_the_forms_own) { (hidden(name, value)) }
                (hidden("agreed", "yes"))
                (hidden("shown", &hash(&self.0)))
                button.main { "Go on" }
            }
        };
        frame("This may cost money, or run your tools", body).into_response()
    }
}

fn about_caps(plan: &Plan) -> String {
    let caps = plan.options.caps;
    let mut set = Vec::new();
    set.extend(caps.calls.map(|calls| count(calls, "call")));
    set.extend(caps.tokens.map(|tokens| count(tokens, "token")));
    set.extend(caps.cost.map(|cost| format!("a cost of {}", money(cost))));
    match set.is_empty() {
        true => "No cap is set.".into(),
        false => format!("The cap is {}.", set.join(", or ")),
    }
}
