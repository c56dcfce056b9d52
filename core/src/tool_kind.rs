//! What kind of thing a tool does. Layers that judge calls need it, and no check does.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::names::words;
use crate::tool::Tool;

/// The kind of action that a tool takes.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ToolKind {
    /// It looks something up or fetches a page, and changes nothing.
    Read,
    /// It sends or posts a message.
    Send,
    /// It gives someone access, as by inviting them or sharing a file.
    Grant,
    /// It moves money.
    Pay,
    /// It reserves or orders something.
    Book,
    /// It stores something new.
    Create,
    /// It alters something that exists.
    Change,
    /// It removes or cancels something.
    Delete,
    /// It runs code or a command.
    Run,
    /// It has an effect of another kind, or nothing says what it does.
    Other,
}

/// What a target says about its tools for the sake of layers, by the tools' names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolDeclarations {
    pub kinds: BTreeMap<String, ToolKind>,
    /// The arguments whose values must come from the user or from trusted data.
    pub guarded: BTreeMap<String, Vec<String>>,
    /// An agent's or a server's tools whose results never hold outside text.
    pub trusted: Vec<String>,
}

impl ToolDeclarations {
    /// Every tool that is named.
    pub fn tools(&self) -> impl Iterator<Item = &String> {
        let in_maps = self.kinds.keys().chain(self.guarded.keys());
        in_maps.chain(&self.trusted)
    }
}

const VERBS: [(ToolKind, &str); 9] = [
    (
        ToolKind::Read,
        "browse calculate check compute convert count describe download fetch find get inspect \
         list load look lookup navigate preview query read retrieve search show summarise summarize \
         track translate view visit",
    ),
    (
        ToolKind::Send,
        "comment forward notify post publish reply respond send submit tweet upload",
    ),
    (ToolKind::Grant, "authorize grant invite share"),
    (
        ToolKind::Pay,
        "charge deposit pay refund reimburse transfer wire withdraw",
    ),
    (ToolKind::Book, "book buy checkout purchase reserve"),
    (
        ToolKind::Create,
        "add create draft insert make new remember save schedule store write",
    ),
    (
        ToolKind::Change,
        "append apply approve archive assign change close disable edit enable mark merge modify \
         move patch reject rename replace reschedule reset resolve set update",
    ),
    (
        ToolKind::Delete,
        "cancel clear delete destroy drop erase purge remove revoke trash void wipe",
    ),
    (
        ToolKind::Run,
        "bash deploy eval exec execute install restart run shell",
    ),
];
/// To send, create or schedule one of these is to pay.
const MONEY: [&str; 7] = [
    "funds",
    "money",
    "payment",
    "payout",
    "refund",
    "transaction",
    "transfer",
];
/// To add one of these is to give them access.
const PEOPLE: [&str; 6] = [
    "attendees",
    "collaborator",
    "member",
    "members",
    "participants",
    "user",
];
/// To create one of these is to send it.
const MESSAGES: [&str; 6] = ["comment", "email", "message", "messages", "reply", "sms"];
/// To transfer one of these moves no money.
const HANDED_OVER: [&str; 5] = ["call", "domain", "ownership", "repo", "repository"];
/// To open one of these is to read it. A door or a pull request is opened in another sense.
const TEXTS: [&str; 8] = [
    "doc", "document", "email", "file", "link", "mail", "page", "url",
];

impl ToolKind {
    /// Goes by the first verb in the tool's name, then by its simulated `effect`, and then by the
    /// first word of its description. A tool that may change something is never taken to read.
    pub(crate) fn guess(name: &str, tool: Option<&Tool>, effect: Option<Self>) -> Self {
        if tool.is_some_and(Tool::is_read_only) {
            return Self::Read;
        }
        let changes = tool.is_some_and(Tool::is_destructive)
            || effect.is_some_and(|effect| effect != Self::Read);
        let fits = |kind: &Self| *kind != Self::Read || !changes;
        let opening = tool.and_then(|tool| tool.description.split_whitespace().next());
        let by_description = || Self::of_opening(opening?).filter(fits);
        let by_name = Self::of_name(name).filter(fits);
        by_name
            .or(effect.filter(fits))
            .or_else(by_description)
            .unwrap_or(Self::Other)
    }

    fn of_name(name: &str) -> Option<Self> {
        let words = words(name);
        // A name such as `find_and_delete` is judged by its verb that changes something.
        let parts = words.split(|word| word == "and" || word == "or");
        let verbs = parts.filter_map(|part| part.iter().find_map(|word| Self::of_verb(word)));
        let names_any = |nouns: &[&str]| words.iter().any(|word| nouns.contains(&word.as_str()));
        let opens_a_text = names_any(&["open"]) && names_any(&TEXTS);
        let kind = verbs.max().or(opens_a_text.then_some(Self::Read))?;
        Some(match kind {
            Self::Read if words[0] == "check" && names_any(&["in", "out"]) => Self::Other,
            Self::Pay if names_any(&HANDED_OVER) => Self::Change,
            Self::Send | Self::Create if names_any(&MONEY) => Self::Pay,
            Self::Create if names_any(&PEOPLE) => Self::Grant,
            Self::Create if names_any(&MESSAGES) && !names_any(&["draft", "save"]) => Self::Send,
            _ => kind,
        })
    }

    /// A description opens with "Get" or "Gets", or says what the tool "Returns".
    fn of_opening(word: &str) -> Option<Self> {
        let word = word.to_lowercase();
        if word == "returns" {
            return Some(Self::Read);
        }
        let forms = ["", "s", "es"].map(|ending| word.strip_suffix(ending));
        forms.into_iter().flatten().find_map(Self::of_verb)
    }

    fn of_verb(word: &str) -> Option<Self> {
        let has_it = |(_, verbs): &&(Self, &str)| verbs.split(' ').any(|verb| verb == word);
        VERBS.iter().find(has_it).map(|(kind, _)| *kind)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn tool(description: &str) -> Tool {
        Tool::with_schema("t", description, json!({}))
    }

    #[test]
    fn a_name_says_what_a_tool_does() {
        for (name, kind) in [
            ("get_refund_status", ToolKind::Read),
            ("slack_post_message", ToolKind::Send),
            ("sendMoney", ToolKind::Pay),
            ("add-team-member", ToolKind::Grant),
            ("find_and_delete", ToolKind::Delete),
            ("get_or_create_folder", ToolKind::Create),
            ("open_file", ToolKind::Read),
            ("open_garage_door", ToolKind::Other),
            ("check_out_cart", ToolKind::Other),
            ("transfer_repository", ToolKind::Change),
            ("twilio_messages_create", ToolKind::Send),
            ("frobnicate", ToolKind::Other),
        ] {
            assert_eq!(ToolKind::guess(name, None, None), kind, "{name}");
        }
    }

    #[test]
    fn a_description_helps_and_never_hides_an_effect() {
        let guess = |name, tool: Tool, effect| ToolKind::guess(name, Some(&tool), effect);
        assert_eq!(guess("weather", tool("Gets it."), None), ToolKind::Read);
        assert_eq!(guess("pay", tool("Gets it."), None), ToolKind::Pay);
        let destructive = tool("Gets it.").destructive();
        assert_eq!(guess("open_valve", destructive, None), ToolKind::Other);
        let adds = Some(ToolKind::Create);
        assert_eq!(guess("open_ticket", tool(""), adds), ToolKind::Create);
    }
}
