//! The settings `allow` and `allow_own_domains`: the places that data may go to.

use std::sync::Arc;

use tripline_core::defense::Context;
use tripline_core::destination::{Destination, Domains, channel_key, is_channel};
use tripline_core::input::InputError;
use tripline_core::layer::SettingsFault;

#[derive(Clone)]
pub struct Allowlist {
    domains: Arc<Domains>,
    addresses: Arc<[String]>,
    channels: Arc<[String]>,
    allow_own_domains: bool,
}

impl Allowlist {
    pub fn new(entries: Vec<String>, allow_own_domains: bool) -> Result<Self, SettingsFault> {
        let fault = |error| (error, vec!["allow".into()]);
        let entries = entries.into_iter();
        let (channels, others): (Vec<_>, Vec<_>) = entries.partition(|entry| is_channel(entry));
        let (addresses, domains): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|entry| entry.contains('@'));
        if let Some(bad) = addresses.iter().find(|entry| !is_bare_address(entry)) {
            return Err(fault(InputError::new(
                format!("`{bad}` is not a mail address"),
                "write a bare address, or just the domain",
            )));
        }
        Ok(Self {
            domains: Arc::new(Domains::new(&domains).map_err(fault)?),
            addresses: addresses.into(),
            channels: channels.iter().map(|name| channel_key(name)).collect(),
            allow_own_domains,
        })
    }

    /// The place off the list that a request to `to` would reach: itself, or where it redirects.
    pub fn refused(&self, to: &Destination, cx: &Context<'_>) -> Option<String> {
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

/// Whether `entry` is one mail address, with no display name and no wildcard.
fn is_bare_address(entry: &str) -> bool {
    let parsed = Destination::mail(entry);
    let [only] = parsed.as_slice() else {
        return false;
    };
    only.host().is_some() && only.address() == entry && !entry.contains('*')
}

/// What a reason calls a destination: a URL's host, or else the whole address.
fn name(to: &Destination) -> &str {
    to.host().filter(|_| to.is_url()).unwrap_or(to.address())
}
