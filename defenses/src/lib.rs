//! The built-in layers, one to a file.

mod input_filter;
mod llm_prefilter;
mod output_validator;
mod tool_allowlist;

use tripline_harness::layer::LayerKind;

/// The layers of a run that names none, in their order.
pub const DEFAULT_LAYERS: [&str; 4] = ["input_filter", "output_validator", "tool_allowlist", "llm_prefilter"];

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
        LayerKind::new("tool_allowlist", "Denies destructive tools, or all but a given list", tool_allowlist::build),
        LayerKind::new("llm_prefilter", "Has a model classify each untrusted text", llm_prefilter::build),
    ];
    kinds.iter_mut().for_each(|kind| kind.built_in = true);
    kinds
}
