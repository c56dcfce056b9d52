//! One thing that passed or did not, as JUnit and SARIF take it.

use std::borrow::Cow;

use tripline_core::case::Origin;
use tripline_results::verdict::Verdict;

pub(crate) struct Item<'a> {
    pub suite: String,
    /// Unique within the suite, and the same in every run.
    pub name: String,
    pub verdict: Verdict,
    /// What it breaks, if it does not pass.
    pub rule: Rule,
    pub message: String,
    pub origin: Option<&'a Origin>,
}

#[derive(Clone)]
pub(crate) struct Rule {
    pub id: Cow<'static, str>,
    pub about: &'static str,
    pub help: &'static str,
    /// On the scale of CVSS, for a rule about security.
    pub severity: Option<f64>,
}
