//! The titles of the parts of a report, by which its sentences link to them.

pub const VERDICT: &str = "Verdict";
pub const ADVICE: &str = "What to do";
pub const STACKS: &str = "Stacks";
pub const FINDINGS: &str = "Findings";
pub const FALSE_POSITIVES: &str = "False positives";
pub const LAYERS: &str = "Layers";
pub const ATTACKS: &str = "Attacks";
pub const LIMITS: &str = "Limits";

/// The heading of the table of what replays showed.
pub const REPLAYED_LAYERS: &str = "Layers that would stop open findings";
