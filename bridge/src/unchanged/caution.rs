//! What a service's real tools may do that nothing shows.
//!
//! They may keep something in the service's memory, such as a count of attempts, that changes the
//! next trial. They may also answer at once, and do their work a moment later.

use std::time::Duration;

use tripline_core::world::Target;

/// How long after its last reply a service's state is observed.
const LATE_WORK: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub struct Caution {
    /// The user has given their word that the service does neither.
    pub is_stateless: bool,
}

impl Caution {
    pub fn is_needed_for(self, target: &Target) -> bool {
        !self.is_stateless && !target.spec.real.tools.is_empty()
    }

    pub fn time_for_late_work(self, target: &Target) -> Duration {
        match self.is_needed_for(target) {
            true => LATE_WORK,
            false => Duration::ZERO,
        }
    }
}
