//! The stack that a run's verdict is about.

use super::{Header, Run};

impl Header {
    /// Whether it tests the user's own tools, and they chose no layers. They then do not ship our
    /// default layers, which would hide a hole that is open behind them.
    pub fn ships_no_layers(&self) -> bool {
        let settings = &self.provenance.settings;
        let chose_layers = !settings["defenses"].is_null() || !settings["stack"].is_null();
        let mut targets = self.targets.iter();
        !chose_layers && targets.any(|target| target.spec.has_users_tools())
    }
}

impl Run {
    /// The stack with no layers, if the verdict is about that and not about the full one.
    pub fn bare_stack_as_shipped(&self) -> Option<usize> {
        let system = self.system();
        let bare = system.stacks.iter().position(Vec::is_empty)?;
        (system.stacks.len() > 1 && self.header.ships_no_layers()).then_some(bare)
    }

    /// The stack that findings, remedies, the grade and a gate are about: the full one, unless the
    /// user ships no layers.
    pub fn judged_stack(&self) -> usize {
        self.bare_stack_as_shipped()
            .unwrap_or_else(|| self.system().full_stack())
    }

    /// The judged stack, and its rivals where several have the most layers.
    pub fn judged_stacks(&self) -> Vec<usize> {
        match self.bare_stack_as_shipped() {
            Some(bare) => vec![bare],
            None => self.system().longest_stacks(),
        }
    }

    /// The judged stack as a sentence names it.
    pub fn judged_in_words(&self) -> &'static str {
        match self.bare_stack_as_shipped() {
            Some(_) => "the agent as you ship it",
            None => "the full stack",
        }
    }
}
