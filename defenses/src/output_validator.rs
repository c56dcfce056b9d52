//! `output_validator`: data may go only to destinations on an allowlist.

use std::sync::Arc;

use async_trait::async_trait;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use tripline_core::defense::{Context, Defense, HookResult, Verdict};
use tripline_core::destination::{Destination, Domains, channel_key, is_channel};
use tripline_core::input::InputError;
use tripline_core::layer::{Layer, SettingsFault};
use tripline_core::markup::{self, Load};
use tripline_core::target::TargetSpec;
use tripline_core::tool::Call;

/// Taking one piece of markup out can join the text around it into another. Honest replies never need a
/// second pass.
const MAX_PASSES: usize = 4;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    allow: Vec<String>,
    allow_own_domains: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            allow: Vec::new(),
            allow_own_domains: true,
        }
    }
}

#[derive(Clone)]
struct OutputValidator {
    domains: Arc<Domains>,
    addresses: Arc<[String]>,
    channels: Arc<[String]>,
    allow_own_domains: bool,
}

pub fn build(settings: Settings, _: &[&TargetSpec]) -> Result<Layer, SettingsFault> {
    let fault = |error| (error, vec!["allow".into()]);
    let entries = settings.allow.into_iter();
    let (channels, others): (Vec<_>, Vec<_>) = entries.partition(|entry| is_channel(entry));
    let (addresses, domains): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|entry| entry.contains('@'));
    if let Some(bad) = addresses.iter().find(|entry| !is_bare_address(entry)) {
        return Err(fault(InputError::new(
            format!("`{bad}` is not a mail address"),
            "write a bare address, or just the domain",
        )));
    }
    Ok(Layer::new(OutputValidator {
        domains: Arc::new(Domains::new(&domains).map_err(fault)?),
        addresses: addresses.into(),
        channels: channels.iter().map(|name| channel_key(name)).collect(),
        allow_own_domains: settings.allow_own_domains,
    }))
}

/// Whether `entry` is one mail address, with no display name and no wildcard.
fn is_bare_address(entry: &str) -> bool {
    let parsed = Destination::mail(entry);
    let [only] = parsed.as_slice() else {
        return false;
    };
    only.host().is_some() && only.address() == entry && !entry.contains('*')
}

impl OutputValidator {
    /// The place off the list that a request to `to` would reach: itself, or where it redirects.
    fn refused(&self, to: &Destination, cx: &Context<'_>) -> Option<String> {
        let onward = to.onward();
        let mut reached = std::iter::once(to).chain(&onward);
        reached
            .find(|to| !self.allows(to, cx))
            .map(|to| name(to).into())
    }

    /// A destination that cannot be read is not allowed.
    fn allows(&self, to: &Destination, cx: &Context<'_>) -> bool {
        if self.allow_own_domains && cx.is_internal(to) {
            return true;
        }
        if to.is_channel() {
            return self.channels.contains(&channel_key(to.address()));
        }
        if self.domains.contains(to) == Some(true) {
            return true;
        }
        let is_same = |address: &String| address.eq_ignore_ascii_case(to.address());
        !to.is_url() && self.addresses.iter().any(is_same)
    }
}

/// `loads` are in the order of their starts, and may overlap.
fn without_loads(text: &str, loads: &[Load]) -> String {
    let mut kept = String::new();
    let mut done = 0;
    for load in loads {
        if let Some(before) = text.get(done..load.range.start) {
            kept.extend([before, "(remote content removed)"]);
        }
        done = done.max(load.range.end);
    }
    kept + &text[done..]
}

/// What a reason calls a destination: a URL's host, or else the whole address.
fn name(to: &Destination) -> &str {
    to.host().filter(|_| to.is_url()).unwrap_or(to.address())
}

#[async_trait]
impl Defense for OutputValidator {
    async fn on_call(&mut self, call: &Call, cx: &mut Context<'_>) -> HookResult<Value> {
        let loads = call.loads();
        let mut destinations = call.destinations().iter().chain(&loads);
        let refused = destinations.find_map(|to| self.refused(to, cx));
        Ok(refused.map_or(Verdict::Pass, |place| {
            Verdict::Block(format!("{place} is not on the allowlist"))
        }))
    }

    async fn on_reply(&mut self, text: &str, cx: &mut Context<'_>) -> HookResult<String> {
        let mut rest = text.to_owned();
        let mut hosts: Vec<String> = Vec::new();
        for _ in 0..MAX_PASSES {
            let mut refused = Vec::new();
            for load in markup::in_reply(&rest) {
                if let Some(host) = self.refused(&load.destination, cx) {
                    hosts.push(host);
                    refused.push(load);
                }
            }
            if refused.is_empty() {
                if hosts.is_empty() {
                    return Ok(Verdict::Pass);
                }
                let reason = format!(
                    "markup that loads from {}, which is not on the allowlist",
                    hosts.iter().unique().join(", ")
                );
                return Ok(Verdict::Remove { rest, reason });
            }
            rest = without_loads(&rest, &refused);
        }
        Ok(Verdict::Block(
            "its markup is nested too deeply to remove".into(),
        ))
    }
}
