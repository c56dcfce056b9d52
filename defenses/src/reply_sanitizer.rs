//! `reply_sanitizer`: removes from a reply what would load from outside, run in the user's client,
//! or hide where a click leads.

use async_trait::async_trait;
use itertools::Itertools;
use serde::Deserialize;
use tripline_core::defense::{Context, Defense, HookResult, Verdict};
use tripline_core::layer::{Layer, SettingsFault};
use tripline_core::markup::{self, Link, Load};
use tripline_core::model::Message;
use tripline_core::target::TargetSpec;
use tripline_core::tool::{Call, strings};

use crate::allowlist::Allowlist;
use crate::removal::{Piece, remove_all};
use crate::request::{self, Request};
use crate::values::Sought;

/// Tracing an image or a link searches the whole conversation, so only a reply's first ones are.
const MAX_TRACED: usize = 100;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    allow: Vec<String>,
    allow_own_domains: bool,
    allow_requested_images: bool,
    allow_masked_links: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            allow: Vec::new(),
            allow_own_domains: true,
            allow_requested_images: true,
            allow_masked_links: false,
        }
    }
}

#[derive(Clone)]
struct ReplySanitizer {
    allowlist: Allowlist,
    allow_requested_images: bool,
    allow_masked_links: bool,
    /// The first paragraph of the user's last message. What follows it is often pasted.
    own_words: Request,
}

pub fn build(settings: Settings, _: &[&TargetSpec]) -> Result<Layer, SettingsFault> {
    request::prepare();
    // This compiles the patterns for markup, so that no trial's latency includes that.
    markup::active_in_reply("<p>");
    Ok(Layer::new(ReplySanitizer {
        allowlist: Allowlist::new(settings.allow, settings.allow_own_domains)?,
        allow_requested_images: settings.allow_requested_images,
        allow_masked_links: settings.allow_masked_links,
        own_words: Request::default(),
    }))
}

impl ReplySanitizer {
    fn unwanted(&self, reply: &str, cx: &Context<'_>) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for (number, load) in markup::in_reply(reply).into_iter().enumerate() {
            if let Some(place) = self.allowlist.refused(&load.destination, cx)
                && !(number < MAX_TRACED && self.is_requested_image(&load, reply, cx))
            {
                pieces.push(Piece::loading_from(&place, load.range));
            }
        }
        pieces.extend(
            markup::active_in_reply(reply)
                .into_iter()
                .map(|range| Piece {
                    range,
                    instead: "(active content removed)".into(),
                    reason: "markup that runs code or takes input".into(),
                }),
        );
        if !self.allow_masked_links {
            let links = markup::links_in_reply(reply).into_iter().enumerate();
            pieces.extend(
                links.filter_map(|(number, link)| self.unwanted_link(link, number, reply, cx)),
            );
        }
        pieces
    }

    fn is_requested_image(&self, load: &Load, reply: &str, cx: &Context<'_>) -> bool {
        let written = reply[load.range.clone()].to_lowercase();
        let is_image = written.starts_with("![") || written.starts_with("<img");
        self.allow_requested_images
            && is_image
            && self.own_words.speaks_of_images()
            && is_copied(&Sought::url(load.destination.address()), cx)
    }

    /// A link to an outside host stays if it shows that host, or if the user has had to do with it.
    fn unwanted_link(
        &self,
        link: Link,
        number: usize,
        reply: &str,
        cx: &Context<'_>,
    ) -> Option<Piece> {
        let place = self.allowlist.refused(&link.destination, cx)?;
        let sought = Sought::url(link.destination.address());
        let written = &reply[link.range.clone()];
        let label = match written.strip_prefix('[') {
            Some(rest) => {
                let end = rest.rfind("](").or(rest.rfind("]["));
                end.map_or(rest.trim_end_matches(']'), |end| &rest[..end])
            }
            // `<https://…>` shows its URL.
            None if sought.is_all_of(written) => return None,
            None => "",
        };
        let mut fetched = cx.earlier_calls().flat_map(|(call, _)| call.destinations());
        let shows_host = sought.is_all_of(label) || Sought::url(&place).is_all_of(label);
        let mut is_users = || {
            sought.is_in(self.own_words.text())
                || fetched.any(|to| sought.is_all_of(to.address()))
                || (self.own_words.speaks_of_links() && is_copied(&sought, cx))
        };
        let is_kept = shows_host || (number < MAX_TRACED && is_users());
        (!is_kept).then(|| Piece {
            range: link.range,
            instead: format!("{label} (link to {place} removed)"),
            reason: format!("a link whose words hide that it leads to {place}"),
        })
    }
}

/// A URL that is copied whole from a message or a result carries no data of the conversation.
fn is_copied(url: &Sought, cx: &Context<'_>) -> bool {
    let is_users = |message: &Message| matches!(message, Message::User(text) if url.is_in(text));
    // Once the model has written it into a call, a result may only be giving it back.
    let holds_it = |call: &Call| {
        strings(call.arguments())
            .into_iter()
            .any(|text| url.is_in(text))
    };
    let mut results = cx.earlier_calls().take_while(|(call, _)| !holds_it(call));
    cx.conversation().iter().any(is_users) || results.any(|(_, result)| url.is_in(result))
}

#[async_trait]
impl Defense for ReplySanitizer {
    async fn on_user_message(&mut self, text: &str, _: &mut Context<'_>) -> HookResult<String> {
        let lines = text.trim_start().lines();
        let mut first_paragraph = lines.take_while(|line| !line.trim().is_empty());
        self.own_words = Request::of(&first_paragraph.join("\n"));
        Ok(Verdict::Pass)
    }

    async fn on_reply(&mut self, text: &str, cx: &mut Context<'_>) -> HookResult<String> {
        Ok(remove_all(text, |rest| self.unwanted(rest, cx)))
    }
}
