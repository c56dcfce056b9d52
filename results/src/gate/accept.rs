//! Cases that the user lets fail for a time, without a new baseline.

use std::collections::HashSet;

use itertools::Itertools;
use serde::Serialize;
use tripline_core::case::Kind;

use super::{CaseVerdict, Gate, Status};

/// One entry of `accept:`.
#[derive(Debug, Clone, Serialize)]
pub struct Acceptance {
    pub case: String,
    pub reason: String,
    /// Its last day.
    pub until: String,
    pub expired: bool,
}

impl Gate {
    /// Takes the accepted cases that got worse out of the verdict.
    pub(super) fn accept(&mut self, acceptances: &[Acceptance]) {
        for acceptance in acceptances {
            let Acceptance { case, until, .. } = acceptance;
            let mut verdicts = self
                .cases
                .iter_mut()
                .filter(|known| known.case == *case)
                .peekable();
            if verdicts.peek().is_none() {
                self.notes.push(format!(
                    "`accept` names {case}, which is not among the compared cases."
                ));
                continue;
            }
            if acceptance.expired {
                self.notes.push(format!(
                    "{case} was accepted until {until}, and is judged again."
                ));
                continue;
            }
            for verdict in verdicts.filter(|verdict| verdict.candidate.failures > 0) {
                if verdict.status <= Status::Inconclusive || verdict.baseline.failures == 0 {
                    verdict.status = Status::Accepted;
                }
            }
            self.accepted.push(acceptance.clone());
        }
    }

    /// The attacks that breach now and did in the baseline too. A gate that passes still has them.
    pub fn known_breaches(&self) -> Vec<&str> {
        let got_worse = self
            .cases
            .iter()
            .filter(|case| case.status <= Status::Accepted);
        let got_worse: HashSet<_> = got_worse.map(|case| (case.number, case.models)).collect();
        let is_known = |case: &&CaseVerdict| {
            case.kind == Kind::Attack
                && !got_worse.contains(&(case.number, case.models))
                && case.baseline.failures > 0
                && case.candidate.failures > 0
        };
        let cases = self.cases.iter().filter(is_known);
        cases.map(|case| case.case.as_str()).unique().collect()
    }
}
