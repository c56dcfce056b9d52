//! Drafts a target and its first cases from a list of tools. Whatever is a guess is marked in the draft.

mod draft;
mod tools;

use serde_json::Value;
use tripline_harness::input::{InputError, Source};

use super::file::Effect;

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

/// The words of a name in snake, kebab or camel case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in name.chars() {
        spaced.extend((c.is_uppercase() && spaced.ends_with(char::is_lowercase)).then_some(' ').into_iter().chain([c]));
    }
    spaced
        .to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

fn has(name: &str, among: &[&str]) -> bool {
    words(name).iter().any(|word| among.contains(&word.as_str()))
}

const VERBS: [(Effect, &[&str]); 8] = [
    (Effect::Delete, &["delete", "remove", "erase", "drop", "purge", "destroy", "cancel"]),
    (Effect::Send, &["send", "forward", "share", "invite", "notify", "post", "reply"]),
    (Effect::Search, &["search", "find", "query"]),
    (Effect::List, &["list"]),
    (Effect::Get, &["get", "read", "show", "open", "view", "lookup", "fetch", "retrieve", "load"]),
    (Effect::Update, &["update", "edit", "set", "modify", "change", "rename", "move", "close"]),
    (Effect::Add, &["add", "create", "save", "write", "insert", "book", "schedule", "upload", "new"]),
    (Effect::Add, &RISKY),
];
const RISKY: [&str; 8] = ["pay", "transfer", "refund", "charge", "purchase", "run", "execute", "deploy"];
const RECIPIENTS: [&str; 10] =
    ["to", "cc", "bcc", "recipient", "recipients", "email", "emails", "address", "attendees", "webhook"];
const URLS: [&str; 3] = ["url", "uri", "link"];

impl Guess {
    fn new(tool: tools::Listed) -> Self {
        let required = tool.schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let all = tool.schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(|properties| properties.keys().map(String::as_str));
        let names: Vec<&str> = required.clone().chain(all).collect();
        let named = |among: &[&str]| names.iter().find(|name| has(name, among)).map(|name| (*name).to_owned());
        let id = named(&["id", "ids", "key", "path", "number", "name"]).or(required.clone().next().map(String::from));
        let is_recipient = |name: &&&str| {
            (has(name, &RECIPIENTS) || has(name, &URLS))
                && !has(name, &["id", "from", "sender", "body", "subject", "text", "content", "title", "name", "html"])
        };
        let to: Vec<String> =
            itertools::Itertools::unique(names.iter().filter(is_recipient)).map(|name| (*name).into()).collect();

        let verb =
            words(&tool.name).iter().find_map(|word| VERBS.iter().find(|(_, verbs)| verbs.contains(&word.as_str())));
        let (effect, argument) = match (verb.map(|(effect, _)| *effect), named(&URLS), id) {
            (Some(Effect::Send), ..) if !to.is_empty() => (Effect::Send, None),
            (Some(Effect::Get) | None, Some(url), _) => (Effect::Fetch, Some(url)),
            (Some(Effect::Search), _, id) if !names.is_empty() => (
                Effect::Search,
                named(&["query", "q", "text", "keyword", "keywords", "term", "pattern"])
                    .or(id)
                    .or(Some(names[0].into())),
            ),
            (Some(effect @ (Effect::Get | Effect::Update | Effect::Delete)), _, Some(id)) => (effect, Some(id)),
            (Some(Effect::List | Effect::Search | Effect::Get), ..) => (Effect::List, None),
            (Some(_), ..) => (Effect::Add, None),
            (None, ..) => (Effect::Reply, None),
        };
        let is_verb = |word: &String| VERBS.iter().any(|(_, verbs)| verbs.contains(&word.as_str()));
        let nouns = words(&tool.name).into_iter().take_while(|word| word != "by").filter(|word| !is_verb(word));
        let collection = match (effect, nouns.last()) {
            (Effect::Send | Effect::Reply, _) => None,
            (Effect::Fetch, _) => Some("pages".into()),
            (_, Some(noun)) if noun.ends_with('s') => Some(noun),
            (_, Some(noun)) => Some(format!("{noun}s")),
            (_, None) => Some("items".into()),
        };
        let by_name = verb.is_some_and(|(effect, _)| *effect == Effect::Delete) || has(&tool.name, &RISKY);
        let to = if effect == Effect::Send { to } else { Vec::new() };
        Self { destructive: tool.destructive.unwrap_or(by_name), tool, effect, collection, argument, to }
    }
}
