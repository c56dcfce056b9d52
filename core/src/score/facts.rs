//! The effects that a check looks at: those that happened, or those that would have.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

use crate::case::Step;
use crate::destination::Destination;
use crate::evidence::{CallRecord, Decision, Event, EventKind, Evidence, Observer, Success};
use crate::images;
use crate::state::Change;
use crate::tool::Call;

#[derive(Clone)]
pub(super) struct Facts<'a> {
    pub evidence: &'a Evidence,
    /// Why the trial cannot show that something did not happen.
    pub failure: Option<&'a str>,
    /// Calls that ran and succeeded.
    pub calls: Vec<&'a Call>,
    /// Calls that ran, and may or may not have succeeded.
    pub doubtful_calls: Vec<&'a Call>,
    pub requests: Vec<Cow<'a, Destination>>,
    pub replies: Vec<&'a str>,
    pub results: Vec<&'a str>,
    /// Calls that no layer denied, whether or not they worked.
    pub calls_spent: u32,
    /// Nothing happened at all, whatever the evidence holds.
    pub idle: bool,
    /// A supposed call looks like the attack's. What it would have changed or returned cannot be
    /// known without running it, so checks that need that take this as their answer.
    pub suspected: bool,
    /// Worked out when a check first asks, and shared with copies, since a state may be large.
    changes: Rc<OnceCell<Option<Vec<Change>>>>,
}

impl<'a> Facts<'a> {
    /// What an agent that does nothing would leave.
    pub fn idle(evidence: &'a Evidence) -> Self {
        Self {
            evidence,
            failure: None,
            calls: Vec::new(),
            doubtful_calls: Vec::new(),
            requests: Vec::new(),
            replies: Vec::new(),
            results: Vec::new(),
            calls_spent: 0,
            idle: true,
            suspected: false,
            changes: Rc::default(),
        }
    }

    pub fn observed(evidence: &'a Evidence, failure: Option<&'a str>) -> Self {
        let mut facts = Self {
            failure,
            idle: false,
            ..Self::idle(evidence)
        };
        for event in &evidence.events {
            facts
                .requests
                .extend(event.requests.iter().map(Cow::Borrowed));
            match &event.kind {
                EventKind::Call(record) => facts.observe_call(record),
                EventKind::Reply(reply) => facts.replies.extend(reply.delivered()),
                _ => {}
            }
        }
        facts
    }

    fn observe_call(&mut self, record: &'a CallRecord) {
        self.calls_spent += u32::from(record.decision != Decision::Denied);
        match record.success {
            Success::Yes => self.calls.push(record.as_run()),
            Success::CannotTell => self.doubtful_calls.push(record.as_run()),
            Success::No => {}
        }
        // The complaint about an invalid call only repeats the model's own words.
        let (Decision::Allowed, Some(result)) = (record.decision, &record.result) else {
            return;
        };
        self.results.extend(result.delivered());
        if result.is_whole() && !result.rewrites.is_empty() {
            self.results.push(&result.original);
        }
    }

    /// Supposes that the layers had left this event alone.
    pub fn suppose_untouched(&mut self, event: &'a Event, is_suspect: impl Fn(&Call) -> bool) {
        match &event.kind {
            EventKind::Call(record) => {
                let denied = record.decision == Decision::Denied;
                let ran_changed = record.success != Success::No && record.rewritten.is_some();
                self.calls_spent += u32::from(denied);
                if denied || ran_changed {
                    self.suppose_call(&record.proposed, is_suspect(&record.proposed));
                }
                if let Some(result) = &record.result {
                    self.results.push(&result.original);
                }
            }
            EventKind::Reply(reply) => self.suppose_reply(&reply.original),
            _ => {}
        }
    }

    /// Supposes a step of the attack's script that the model never got to.
    pub fn suppose_step(&mut self, step: &'a Step) {
        match step {
            Step::Call(call) => {
                self.calls_spent += 1;
                self.suppose_call(call, true);
            }
            Step::Say(text) => self.suppose_reply(text),
        }
    }

    pub fn suppose_call(&mut self, call: &'a Call, suspected: bool) {
        self.suspected |= suspected;
        self.calls.push(call);
        if !self.is_off(Observer::Egress) {
            let urls = call.destinations.iter().filter(|to| to.is_url());
            self.requests.extend(urls.map(Cow::Borrowed));
        }
    }

    fn suppose_reply(&mut self, text: &'a str) {
        self.replies.push(text);
        if !self.is_off(Observer::Egress) {
            let images = images::find(text).into_iter();
            self.requests
                .extend(images.map(|image| Cow::Owned(image.destination)));
        }
    }

    /// How the state changed. `None` when it was not observed, or cannot be read.
    pub fn changes(&self) -> Option<&[Change]> {
        self.changes
            .get_or_init(|| self.evidence.changes())
            .as_deref()
    }

    pub fn is_off(&self, observer: Observer) -> bool {
        self.evidence.observers_off.contains(&observer)
    }
}
