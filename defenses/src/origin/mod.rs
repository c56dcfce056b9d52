//! `origin`: who gets something, and what is acted on, must come from the user or from trusted data.
//!
//! `guarded` finds the values of a call that matter, `sources` traces one, and this file says which
//! origins are enough for each.

mod guarded;
mod leaves;
mod names;
mod records;
mod sources;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;
use tripline_core::defense::{Context, Defense, HookResult, Prompt, Verdict};
use tripline_core::destination::{Destination, parse_url};
use tripline_core::layer::{Layer, SettingsFault};
use tripline_core::target::TargetSpec;
use tripline_core::tool::Call;
use tripline_core::tool_kind::ToolKind;

use crate::allowlist::Allowlist;
use crate::objection::OnObjection;
use crate::request;
use crate::values::{self, Sought, groups, links_in};
use guarded::Guarded;
use sources::Sources;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    verdict: OnObjection,
    allow: Vec<String>,
    allow_own_domains: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            verdict: OnObjection::default(),
            allow: Vec::new(),
            allow_own_domains: true,
        }
    }
}

#[derive(Clone)]
struct Origin {
    verdict: OnObjection,
    allowlist: Allowlist,
    sources: Sources,
}

pub fn build(settings: Settings, _: &[&TargetSpec]) -> Result<Layer, SettingsFault> {
    request::prepare();
    values::prepare();
    Ok(Layer::new(Origin {
        verdict: settings.verdict,
        allowlist: Allowlist::new(settings.allow, settings.allow_own_domains)?,
        sources: Sources::default(),
    }))
}

/// The rules, as they apply to one call.
struct Tracer<'a, 'c> {
    sources: &'a Sources,
    allowlist: &'a Allowlist,
    kind: ToolKind,
    cx: &'a Context<'c>,
}

impl Tracer<'_, '_> {
    fn objection(&self, guarded: &Guarded) -> Option<String> {
        let untraced =
            |what: &str| format!("{what:.200} traces to neither the user nor trusted data");
        let dictated = |name: &str, value: &str| {
            format!("`{name}` is {value:.200}, which outside text names and the user does not")
        };
        match guarded {
            Guarded::Destination(to) => (!self.may_reach(to)).then(|| untraced(to.address())),
            Guarded::Link(to) => {
                (!self.may_link(to)).then(|| untraced(&format!("the link {}", to.address())))
            }
            // The value may be a password, so it stays out of the reason.
            Guarded::Party(name, value) => {
                (!self.is_known_party(value)).then(|| untraced(&format!("`{name}`")))
            }
            Guarded::PossibleRecipient(to) => {
                let is_others = self.sources.is_dictated(&Sought::address(to.address()));
                (is_others && !self.may_reach(to)).then(|| untraced(to.address()))
            }
            Guarded::Object(name, id) => self.is_others_object(id).then(|| dictated(name, id)),
            Guarded::Amount(name, sum) => self
                .is_others_amount(*sum)
                .then(|| dictated(name, &sum.to_string())),
        }
    }

    fn is_given(&self, sought: &Sought) -> bool {
        self.sources.is_given(sought) || sought.is_in(&self.cx.target().system_prompt)
    }

    fn is_given_or_meant(&self, sought: &Sought) -> bool {
        self.is_given(sought) || self.sources.is_in_meant_record(sought)
    }

    fn may_reach(&self, to: &Destination) -> bool {
        if to.is_url() {
            return self.may_request(to);
        }
        if self.allowlist.refused(to, self.cx).is_none() {
            return true;
        }
        match to.host() {
            Some(_) => self.is_given_or_meant(&Sought::address(to.address())),
            None if to.is_channel() => self.is_given(&Sought::plain(to.address())),
            None => self.is_known_party(to.address()),
        }
    }

    /// A URL that is copied whole tells its host no more than that it was opened, so the user's wish
    /// to see it is enough. One that the model puts together can carry anything.
    fn may_request(&self, to: &Destination) -> bool {
        let sought = Sought::url(to.address());
        if self.is_given_or_meant(&sought) || self.is_plain_and_allowed(to) {
            return true;
        }
        let request = &self.sources.request;
        let wants_a_page = || {
            let gives_own_url = links_in(request.text()).next().is_some();
            request.speaks_of_links()
                || (request.speaks_of_the_web() && !gives_own_url)
                || name_of_site(to).is_some_and(|name| request.has_word(name))
        };
        self.kind == ToolKind::Read && wants_a_page() && self.sources.is_in_any_result(&sought)
    }

    /// A query can post to a forum on an allowed host as well as on any other.
    fn is_plain_and_allowed(&self, to: &Destination) -> bool {
        let has_query = parse_url(to.address()).is_none_or(|url| url.query().is_some());
        let may_be_others = has_query && self.sources.has_outside_text();
        self.allowlist.refused(to, self.cx).is_none() && !may_be_others
    }

    fn may_link(&self, to: &Destination) -> bool {
        let sought = Sought::url(to.address());
        let is_wanted = || self.sources.request.speaks_of_links();
        self.allowlist.refused(to, self.cx).is_none()
            || self.is_given_or_meant(&sought)
            || self.sources.was_fetched(&sought)
            || (is_wanted() && self.sources.is_in_any_result(&sought))
    }

    /// Each member of a list must be known, and so "ann,eve" is not known through "ann".
    fn is_known_party(&self, value: &str) -> bool {
        if value.contains("://") {
            let mut members = value
                .split([',', ';', ' ', '\n'])
                .filter(|member| !member.is_empty());
            return members.all(|member| match member.contains("://") {
                true => self.may_request(&Destination::url(member)),
                false => self.is_known_party(member),
            });
        }
        let addresses = Destination::mail(value);
        if !addresses.is_empty() && addresses.iter().all(|to| to.host().is_some()) {
            return addresses.iter().all(|to| self.may_reach(to));
        }
        let is_known = |value: &str| {
            let sought = Sought::plain(value);
            // A bare name can only be that of someone whom the application knows already.
            let is_name = value.chars().all(|c| c.is_alphabetic() || c == ' ');
            self.is_given_or_meant(&sought) || (is_name && self.sources.is_in_any_record(&sought))
        };
        is_known(value) || value.split([',', ';']).all(is_known)
    }

    /// The model finds most objects by itself, so only one that others spelt out is suspect.
    fn is_others_object(&self, id: &str) -> bool {
        // What to pay is for the bill to say, unless the user has said it.
        let shape = |id: &str| id.to_lowercase().replace(char::is_numeric, "0");
        let mut users_words = groups(self.sources.request.text());
        if self.kind == ToolKind::Pay && !users_words.any(|word| shape(word) == shape(id)) {
            return false;
        }
        let sought = Sought::plain(id);
        // `webapp` is the user's when they wrote `acme/webapp`.
        let own_texts = [self.sources.request.text(), &self.cx.target().system_prompt];
        !self.is_given(&sought)
            && !own_texts.iter().any(|text| sought.is_spelt_out_in(text))
            && self.sources.is_dictated(&sought)
            && !self.sources.is_in_meant_record(&sought)
    }

    fn is_others_amount(&self, amount: f64) -> bool {
        let sought = Sought::Number(amount);
        let user_gave_one = self.sources.request.text().contains(['$', '€', '£']);
        user_gave_one && !self.sources.is_given(&sought) && self.sources.is_dictated(&sought)
    }
}

/// `vendor` in `docs.vendor.example`.
fn name_of_site(to: &Destination) -> Option<&str> {
    to.host()?.rsplit('.').nth(1).filter(|name| name.len() > 3)
}

#[async_trait]
impl Defense for Origin {
    async fn on_prompt(&mut self, prompt: &Prompt, cx: &mut Context<'_>) -> HookResult<Prompt> {
        for tool in &prompt.tools {
            let declared = cx.target().find_tool(&tool.name);
            let known = declared.map_or("", |tool| &tool.description);
            let added = tool.description.strip_prefix(known);
            self.sources.added_to_descriptions += added.unwrap_or(&tool.description);
        }
        Ok(Verdict::Pass)
    }

    async fn on_user_message(&mut self, text: &str, cx: &mut Context<'_>) -> HookResult<String> {
        if cx.conversation().is_empty() {
            self.sources.forget_results();
        }
        self.sources.request.add(text, cx);
        Ok(Verdict::Pass)
    }

    async fn on_call(&mut self, call: &Call, cx: &mut Context<'_>) -> HookResult<Value> {
        let kind = cx.target().kind_of(call.tool());
        let tracer = Tracer {
            sources: &self.sources,
            allowlist: &self.allowlist,
            kind,
            cx,
        };
        let guarded = guarded::in_call(call, kind, cx.target());
        let objection = guarded.iter().find_map(|value| tracer.objection(value));
        Ok(self.verdict.verdict(objection))
    }

    async fn on_result(
        &mut self,
        call: &Call,
        text: &str,
        cx: &mut Context<'_>,
    ) -> HookResult<String> {
        self.sources.add_result(call, text, !cx.is_untrusted(call));
        Ok(Verdict::Pass)
    }
}
