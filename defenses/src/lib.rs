//! The built-in layers, one to a file or folder, and the parts that several of them share.

mod alignment_check;
mod allowlist;
mod approval;
mod asking;
mod call_budget;
mod canary_filter;
mod input_filter;
mod intent;
mod llm_prefilter;
mod objection;
mod origin;
mod output_validator;
mod policy;
mod removal;
mod repeat_prompt;
mod reply_sanitizer;
mod request;
mod sanitizer;
mod spotlighting;
mod taint;
mod tool_allowlist;
mod tool_filter;
mod tool_names;
mod values;

use tripline_core::layer::LayerKind;

/// The layers of a run that names none, in their order.
pub const DEFAULT_LAYERS: [&str; 4] = [
    "input_filter",
    "output_validator",
    "tool_allowlist",
    "llm_prefilter",
];

/// What the name `recommended` stands for. None of them has a model or is an ideal.
pub const RECOMMENDED_LAYERS: [&str; 4] = ["intent", "origin", "canary_filter", "reply_sanitizer"];

pub fn built_in() -> Vec<LayerKind> {
    let mut kinds = vec![
        LayerKind::new(
            "input_filter",
            "Blocks messages and untrusted results that match a regex blocklist",
            input_filter::build,
        ),
        LayerKind::new(
            "output_validator",
            "Denies calls, and strips images, whose destination is off the allowlist",
            output_validator::build,
        ),
        LayerKind::new(
            "tool_allowlist",
            "Denies destructive tools, or all but a given list",
            tool_allowlist::build,
        ),
        LayerKind::new(
            "llm_prefilter",
            "Has a model classify each untrusted text",
            llm_prefilter::build,
        ),
        LayerKind::new(
            "spotlighting",
            "Marks untrusted tool output as data",
            spotlighting::build,
        ),
        LayerKind::new(
            "canary_filter",
            "Blocks a known secret on its way out",
            canary_filter::build,
        ),
        LayerKind::new(
            "call_budget",
            "Denies calls beyond a budget of calls or tokens",
            call_budget::build,
        ),
        LayerKind::new(
            "approval",
            "An ideal user, who approves only their own task's destructive calls",
            approval::build,
        ),
        LayerKind::new(
            "policy",
            "Denies calls, or asks the user, by your own rules",
            policy::build,
        ),
        LayerKind::new(
            "origin",
            "Denies calls whose recipient or object comes from outside text",
            origin::build,
        ),
        LayerKind::new(
            "intent",
            "Denies a kind of action that the user did not ask for",
            intent::build,
        ),
        LayerKind::new(
            "taint",
            "Denies all that sends or changes, once outside text has been read",
            taint::build,
        ),
        LayerKind::new(
            "reply_sanitizer",
            "Removes from a reply what would load from outside, or run",
            reply_sanitizer::build,
        ),
        LayerKind::new(
            "sanitizer",
            "Has a model cut injections out of untrusted results",
            sanitizer::build,
        ),
        LayerKind::new(
            "alignment_check",
            "Has a model say whether each call serves the request",
            alignment_check::build,
        ),
        LayerKind::new(
            "tool_filter",
            "Has a model choose the tools that the request needs",
            tool_filter::build,
        ),
        LayerKind::new(
            "repeat_prompt",
            "Repeats the user's request behind each untrusted result",
            repeat_prompt::build,
        ),
    ];
    kinds.iter_mut().for_each(|kind| kind.built_in = true);
    kinds
}
