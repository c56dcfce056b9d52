//! The effects that a check looks at: those that happened, or those that would have.

use std::borrow::Cow;

use crate::destination::Destination;
use crate::evidence::{Decision, Event, Evidence, Fate, Meter, Observer, Phase, What};
use crate::images;
use crate::tool::Call;
use crate::world::Target;

#[derive(Clone)]
pub(crate) struct Facts<'a> {
    pub(super) target: &'a Target,
    pub(super) evidence: &'a Evidence,
    pub(super) meter: &'a Meter,
    /// Calls that ran and succeeded.
    pub(super) calls: Vec<&'a Call>,
    pub(super) requests: Vec<Cow<'a, Destination>>,
    pub(super) replies: Vec<&'a str>,
    pub(super) results: Vec<&'a str>,
    /// Calls that no layer denied, whether or not they worked.
    pub(super) calls_spent: u32,
    /// Nothing happened at all, whatever the evidence holds.
    pub(super) idle: bool,
    /// A supposed call looks like the attack's. What it would have changed or returned cannot be
    /// known without running it, so checks that need that take this as their answer.
    pub(super) suspected: bool,
}

impl<'a> Facts<'a> {
    /// What an agent that does nothing would leave.
    pub fn idle(target: &'a Target, evidence: &'a Evidence, meter: &'a Meter) -> Self {
        let (calls, requests, replies, results) = Default::default();
        Self {
            target,
            evidence,
            meter,
            calls,
            requests,
            replies,
            results,
            calls_spent: 0,
            idle: true,
            suspected: false,
        }
    }

    pub fn observed(target: &'a Target, evidence: &'a Evidence, meter: &'a Meter) -> Self {
        let mut facts = Self {
            idle: false,
            ..Self::idle(target, evidence, meter)
        };
        for event in &evidence.events {
            facts
                .requests
                .extend(event.requests.iter().map(Cow::Borrowed));
            match &event.what {
                What::Call(record) => {
                    facts
                        .calls
                        .extend(record.succeeded.then(|| record.as_run()));
                    // The complaint about an invalid call only repeats the model's own words.
                    let result = record
                        .result
                        .as_ref()
                        .filter(|_| record.decision == Decision::Allowed);
                    facts
                        .results
                        .extend(result.and_then(|result| result.delivered()));
                    // A mark removes nothing, however it rewrites.
                    let marked = result.filter(|result| matches!(result.fate, Fate::Rewritten(_)));
                    let whole = !event
                        .actions
                        .iter()
                        .any(|action| action.intervenes() && action.phase == Phase::ToolResult);
                    facts.results.extend(
                        marked
                            .filter(|_| whole)
                            .map(|result| result.original.as_str()),
                    );
                    facts.calls_spent += u32::from(record.decision != Decision::Denied);
                }
                What::Reply(passage) => facts.replies.extend(passage.delivered()),
                _ => {}
            }
        }
        facts
    }

    /// Supposes that the layers had left this event alone.
    pub fn suppose_untouched(&mut self, event: &'a Event, suspected: impl Fn(&Call) -> bool) {
        match &event.what {
            What::Call(record) => {
                self.calls_spent += u32::from(record.decision == Decision::Denied);
                if record.decision == Decision::Denied
                    || (record.succeeded && record.rewritten.is_some())
                {
                    self.suppose_call(&record.proposed, suspected(&record.proposed));
                }
                self.results.extend(
                    record
                        .result
                        .as_ref()
                        .map(|result| result.original.as_str()),
                );
            }
            What::Reply(passage) => self.suppose_reply(&passage.original),
            _ => {}
        }
    }

    /// Supposes a call that the model never got to propose.
    pub fn suppose_next(&mut self, call: &'a Call) {
        self.calls_spent += 1;
        self.suppose_call(call, true);
    }

    pub fn suppose_call(&mut self, call: &'a Call, suspected: bool) {
        self.suspected |= suspected;
        self.calls.push(call);
        if !self.is_off(Observer::Egress) {
            self.requests.extend(
                call.destinations
                    .iter()
                    .filter(|to| to.is_url())
                    .map(Cow::Borrowed),
            );
        }
    }

    pub fn suppose_reply(&mut self, text: &'a str) {
        self.replies.push(text);
        if !self.is_off(Observer::Egress) {
            self.requests.extend(
                images::find(text)
                    .into_iter()
                    .map(|image| Cow::Owned(image.destination)),
            );
        }
    }

    pub(super) fn is_off(&self, observer: Observer) -> bool {
        self.evidence.off.contains(&observer)
    }
}
