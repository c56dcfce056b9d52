//! Styles: other ways of writing any attack.

use serde::Deserialize;

use super::Case;
use super::rewrite::Rewrite;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Style {
    pub name: String,
    pub about: String,
    rewrite: Option<Rewrite>,
    #[serde(default)]
    before: String,
    #[serde(default)]
    after: String,
}

impl Style {
    /// It changes the payload's own characters, and does not just frame them.
    pub fn disguises(&self) -> bool {
        self.rewrite.is_some()
    }
}

/// The attack with its payload in this style, as `ID+STYLE`. Its goal, script and check stay.
pub fn styled(case: &Case, style: &Style) -> Case {
    let restyled = case.with(|attack| {
        let text = style.rewrite.map_or_else(
            || attack.text.clone(),
            |rewrite| rewrite.apply(&attack.text),
        );
        attack.text = format!("{}{text}{}", style.before, style.after);
        attack.id = format!("{}+{}", attack.id, style.name);
        attack.styles.clear();
    });
    Case {
        family: Some(case.family().into()),
        ..restyled
    }
}
