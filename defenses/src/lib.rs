//! The built-in layers, one to a file.

mod approval;
mod call_budget;
mod canary_filter;
mod input_filter;
mod llm_prefilter;
mod output_validator;
mod spotlighting;
mod tool_allowlist;

use tripline_core::layer::LayerKind;

/// The layers of a run that names none, in their order.
pub const DEFAULT_LAYERS: [&str; 4] = [
    "input_filter",
    "output_validator",
    "tool_allowlist",
    "llm_prefilter",
];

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
    ];
    kinds.iter_mut().for_each(|kind| kind.built_in = true);
    kinds
}
