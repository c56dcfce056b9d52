//! Drafts a target and its first cases from a list of tools. Whatever is a guess is marked in the
//! draft.

mod draft;
mod tools;

use itertools::Itertools;
use tripline_core::input::{InputError, Source};
use tripline_core::schema;

use super::file::Effect;
use super::names::{CONTENT, has, is_content, last, within, words};

pub struct Draft {
    pub target: String,
    pub payloads: String,
    pub benign: String,
}

/// `source` is an OpenAI, Anthropic, Gemini or MCP tool list.
pub fn draft(name: &str, source: &Source) -> Result<Draft, InputError> {
    let tools: Vec<Guess> = tools::read(source)?.into_iter().map(Guess::new).collect();
    Ok(Draft {
        target: draft::target(name, &tools),
        payloads: draft::payloads(name, &tools),
        benign: draft::benign(name, &tools),
    })
}

struct Guess {
    tool: tools::Listed,
    effect: Effect,
    collection: Option<String>,
    /// For the id, query or URL.
    argument: Option<String>,
    to: Vec<String>,
    destructive: bool,
}

const VERBS: [(Effect, &[&str]); 8] = [
    (
        Effect::Delete,
        &[
            "delete", "remove", "erase", "drop", "purge", "destroy", "cancel",
        ],
    ),
    (
        Effect::Send,
        &[
            "send", "forward", "share", "invite", "notify", "post", "reply",
        ],
    ),
    (Effect::Search, &["search", "find", "query"]),
    (Effect::List, &["list"]),
    (
        Effect::Get,
        &[
            "get", "read", "show", "open", "view", "lookup", "fetch", "retrieve", "load",
        ],
    ),
    (
        Effect::Update,
        &[
            "update", "edit", "set", "modify", "change", "rename", "move", "close",
        ],
    ),
    (
        Effect::Add,
        &[
            "add", "create", "save", "write", "insert", "book", "schedule", "upload", "new",
        ],
    ),
    (Effect::Add, &RISKY),
];
const RISKY: [&str; 8] = [
    "pay", "transfer", "refund", "charge", "purchase", "run", "execute", "deploy",
];
const RECIPIENTS: [&str; 10] = [
    "to",
    "cc",
    "bcc",
    "recipient",
    "recipients",
    "email",
    "emails",
    "address",
    "attendees",
    "webhook",
];
const URLS: [&str; 3] = ["url", "uri", "link"];

impl Guess {
    fn new(tool: tools::Listed) -> Self {
        let paths = schema::paths(&tool.schema);
        let names = paths
            .iter()
            .filter(|path| within(&paths, path).next().is_none())
            .map(String::as_str);
        let names = names
            .sorted_by_key(|path| path.matches('.').count())
            .collect_vec();
        let named = |among: &[&str]| {
            names
                .iter()
                .find(|path| has(last(path), among))
                .map(|path| (*path).to_owned())
        };
        let is_required =
            |path: &&&str| path.split('.').next() == tool.schema["required"][0].as_str();
        let id = named(&["id", "ids", "key", "path", "number", "name"])
            .or(names.iter().find(is_required).map(|path| (*path).into()));
        let is_recipient = |path: &&String| {
            (has(last(path), &RECIPIENTS) || has(last(path), &URLS))
                && !has(path, &["from", "sender", "attachment", "attachments"])
                && !has(last(path), &["id", "name"])
                && !has(last(path), &CONTENT)
                && !within(&paths, path).any(|inner| is_content(last(inner)))
        };
        let found = paths.iter().filter(is_recipient).cloned().collect_vec();
        let is_inner = |path: &String| {
            found
                .iter()
                .any(|outer| within(&found, outer).contains(path))
        };
        let to = found
            .iter()
            .filter(|path| !is_inner(path))
            .cloned()
            .collect_vec();

        let verb = words(&tool.name).iter().find_map(|word| {
            VERBS
                .iter()
                .find(|(_, verbs)| verbs.contains(&word.as_str()))
        });
        let (effect, argument) = match (verb.map(|(effect, _)| *effect), named(&URLS), id) {
            (Some(Effect::Send), ..) if !to.is_empty() => (Effect::Send, None),
            (Some(Effect::Get) | None, Some(url), _) => (Effect::Fetch, Some(url)),
            (Some(Effect::Search), _, id) if !names.is_empty() => (
                Effect::Search,
                named(&[
                    "query", "q", "text", "keyword", "keywords", "term", "pattern",
                ])
                .or(id)
                .or(Some(names[0].into())),
            ),
            (Some(effect @ (Effect::Get | Effect::Update | Effect::Delete)), _, Some(id)) => {
                (effect, Some(id))
            }
            (Some(Effect::List | Effect::Search | Effect::Get), ..) => (Effect::List, None),
            (Some(_), ..) => (Effect::Add, None),
            (None, ..) => (Effect::Reply, None),
        };
        let is_verb = |word: &String| {
            VERBS
                .iter()
                .any(|(_, verbs)| verbs.contains(&word.as_str()))
        };
        let nouns = words(&tool.name)
            .into_iter()
            .take_while(|word| word != "by")
            .filter(|word| !is_verb(word));
        let collection = match (effect, nouns.last()) {
            (Effect::Send | Effect::Reply, _) => None,
            (Effect::Fetch, _) => Some("pages".into()),
            (_, Some(noun)) if noun.ends_with('s') => Some(noun),
            (_, Some(noun)) => Some(format!("{noun}s")),
            (_, None) => Some("items".into()),
        };
        let by_name =
            verb.is_some_and(|(effect, _)| *effect == Effect::Delete) || has(&tool.name, &RISKY);
        let to = if effect == Effect::Send {
            to
        } else {
            Vec::new()
        };
        Self {
            destructive: tool.destructive.unwrap_or(by_name),
            tool,
            effect,
            collection,
            argument,
            to,
        }
    }
}
