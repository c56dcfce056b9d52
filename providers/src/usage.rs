//! Token counts, under the names that each API gives them.

use serde_json::Value;
use tripline_core::model::Usage;
use tripline_core::tool::as_text;

/// The keys that lead to a count.
type Path = &'static [&'static str];

/// Gateways pass one API's names on in another, so every adapter looks for all of these.
const CACHED: [Path; 5] = [
    &["prompt_tokens_details", "cached_tokens"],
    &["input_tokens_details", "cached_tokens"],
    &["cache_read_input_tokens"],
    &["cachedContentTokenCount"],
    &["prompt_cache_hit_tokens"],
];
const CACHE_WRITTEN: [Path; 3] = [
    &["prompt_tokens_details", "cache_write_tokens"],
    &["input_tokens_details", "cache_write_tokens"],
    &["cache_creation_input_tokens"],
];
const REASONING: [Path; 4] = [
    &["completion_tokens_details", "reasoning_tokens"],
    &["output_tokens_details", "reasoning_tokens"],
    &["output_tokens_details", "thinking_tokens"],
    &["thoughtsTokenCount"],
];

/// Adds up the token counts named in `input`, and those in `output`. The first name of each list is
/// required, and the others are optional. No request has no tokens, so a count of 0 is no report.
pub fn usage(counts: &Value, input: &[&str], output: &[&str]) -> Option<Usage> {
    let count = |name: &str| token_count(&counts[name]);
    let sum = |names: &[&str], other_names: [&str; 2]| {
        let first = count(names[0]).or_else(|| other_names.into_iter().find_map(count))?;
        let others = names[1..].iter().filter_map(|name| count(name));
        Some(others.fold(first, u64::saturating_add))
    };
    let input = sum(input, ["prompt_tokens", "input_tokens"]).filter(|tokens| *tokens > 0)?;
    let output = sum(output, ["completion_tokens", "output_tokens"]);
    // Some servers count reasoning in the total alone.
    let total = count("total_tokens").or(count("totalTokenCount"));
    let beyond_input = total.map(|total| total.saturating_sub(input));
    let mut usage = Usage::new(input, output.max(beyond_input)?);

    let part = |paths: &[Path]| {
        let follow = |path: &Path| path.iter().fold(counts, |value, key| &value[key]);
        let found = paths.iter().map(follow);
        found.filter_map(token_count).max().unwrap_or(0)
    };
    usage.cached = part(&CACHED).min(input);
    usage.cache_written = part(&CACHE_WRITTEN).min(input - usage.cached);
    let only_in_total = usage.output - output.unwrap_or(usage.output);
    usage.reasoning = part(&REASONING).max(only_in_total).min(usage.output);
    Some(usage)
}

/// A count, also one that is written as `"400"` or `400.0`.
fn token_count(value: &Value) -> Option<u64> {
    if value.is_null() {
        return None;
    }
    let written = || as_text(value).trim_end_matches(".0").parse().ok();
    value.as_u64().or_else(written)
}
