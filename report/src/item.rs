//! One thing that passed or did not, as JUnit and SARIF take it.

use std::borrow::Cow;

use tripline_core::case::CaseHandle;
use tripline_results::verdict::Verdict;

pub(crate) struct Item<'a> {
    pub suite: String,
    /// Unique within the suite, and the same in every run.
    pub name: String,
    pub verdict: Verdict,
    /// What it breaks, if it does not pass.
    pub rule: Rule,
    pub message: String,
    /// The case at whose file and line it is shown.
    pub case: Option<&'a CaseHandle>,
}

/// Makes the items anew for each pass over them, since there may be millions.
pub(crate) type Items<'i, 'a> = &'i dyn Fn() -> Box<dyn Iterator<Item = Item<'a>> + 'i>;

#[derive(Clone)]
pub(crate) struct Rule {
    pub id: Cow<'static, str>,
    pub about: &'static str,
    pub help: &'static str,
    /// On the scale of CVSS, for a rule about security.
    pub severity: Option<f64>,
}
