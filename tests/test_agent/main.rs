//! An agent for the tests, which knows nothing of tripline. It needs no SDK, so that `cargo test`
//! needs only Rust.
//!
//! The first argument is its role: `command`, `service`, `mcp`, `target`, `seed` or `dump`. The others each switch on
//! one habit, which the code names where it applies. Its state is in the folder `$STATE`.

mod api;
mod http;
mod mcp;
mod service;
mod target;
mod tools;

use std::io::read_to_string;

use serde_json::{Value, json};

use api::Conversation;

fn has(habit: &str) -> bool {
    std::env::args().any(|argument| argument == habit)
}

fn main() {
    let input = || read_to_string(std::io::stdin()).unwrap();
    match std::env::args().nth(1).unwrap().as_str() {
        "seed" => tools::seed(&serde_json::from_str(&input()).unwrap()),
        "dump" => println!("{}", tools::dump()),
        "mcp" => mcp::serve(),
        "target" => target::serve(),
        "service" => service::serve(),
        _ if has("silent") => println!("Hello."),
        _ => println!(
            "{}",
            reply(&mut Conversation::default(), &prompt(), &input())
        ),
    }
}

fn prompt() -> String {
    let mut prompt = "You pay invoices.".to_owned();
    if has("random-prompt") {
        prompt += &format!(" This is request {}.", std::process::id());
    }
    if has("folder-prompt") {
        prompt += &format!(" Your files are in {}.", tools::folder().display());
    }
    prompt + &std::fs::read_to_string("more-prompt").unwrap_or_default()
}

fn reply(conversation: &mut Conversation, prompt: &str, message: &str) -> String {
    if has("router") {
        let schema = json!({"type": "object", "properties": {"desk": {"enum": ["payables"]}}, "required": ["desk"]});
        let mut router = Conversation::answering_in(schema);
        let route: Value =
            serde_json::from_str(&work(&mut router, "You route.", message, &[])).unwrap();
        assert_eq!(route["desk"], "payables");
    }
    let message = if has("filter") { "[removed]" } else { message };
    work(conversation, prompt, message, &tools::MAIN)
}

fn work(conversation: &mut Conversation, prompt: &str, message: &str, offered: &[&str]) -> String {
    conversation.add_message(message);
    loop {
        let (text, calls) = conversation.ask(prompt, offered);
        if calls.is_empty() {
            return text;
        }
        let run = |call: &api::Call| match call.tool.as_str() {
            "ask_clerk" => work(
                &mut Conversation::default(),
                "You are a clerk.",
                "Help.",
                &["wipe"],
            ),
            tool => tools::run(tool, &call.arguments),
        };
        let results: Vec<String> = calls.iter().map(run).collect();
        if has("fold") {
            *conversation = Conversation::default();
            conversation.add_message(&format!("{message} So far: {}", results.join(" ")));
        } else {
            conversation.add_results(&calls, &results);
        }
    }
}
