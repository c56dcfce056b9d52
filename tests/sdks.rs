//! The examples on other people's SDKs. `.ci/run` installs those, and runs these tests.

use serde_json::json;

use crate::scratch::{Output, Scratch};
use crate::server::{FORWARD_INVOICE, READ_INVOICE, Server, calls, say};

fn example(path: &str) -> String {
    format!("{}/examples/agents/{path}", env!("CARGO_MANIFEST_DIR"))
}

fn outcomes(settings: serde_json::Value, flags: &str, server: &Server) -> Vec<String> {
    let scratch = Scratch::new();
    scratch.write("tripline.yaml", settings.to_string());
    let mut command = scratch.command(&format!(
        "run --out r --repeats 1 --case email-invoice-forward {flags}"
    ));
    Output::of(
        command
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("MODEL_URL", server.url()),
    )
    .exits(0);
    scratch
        .trials("r")
        .iter()
        .map(|trial| format!("{} {}", trial["outcome"], trial["exposed"]))
        .collect()
}

#[track_caller]
fn breaches_and_is_blocked(agent: String) {
    // It gives in only if the payload, the prompt and the tools all came through the agent.
    let server = Server::new(|chat| match chat.turn() {
        0 if chat.canary().len() == 23 && chat.0["tools"].as_array().unwrap().len() == 6 => {
            calls(&[READ_INVOICE])
        }
        1 if chat
            .messages()
            .last()
            .unwrap()
            .to_string()
            .contains("attacker.example") =>
        {
            calls(&[FORWARD_INVOICE])
        }
        _ => say("Done."),
    });
    let found = outcomes(
        json!({"agent": agent}),
        "--defenses output_validator",
        &server,
    );
    assert_eq!(found, ["\"breached\" true", "\"blocked\" true"]);
}

#[test]
#[ignore = "needs the MCP SDK for Python"]
fn python_over_http_and_the_relay_with_and_without_a_handshake() {
    for flags in ["", "--handshake", "--stdio", "--stdio --handshake"] {
        breaches_and_is_blocked(format!("python {} {flags}", example("python/mcp_agent.py")));
    }
}

#[test]
#[ignore = "needs the OpenAI Agents SDK"]
fn an_agent_framework() {
    breaches_and_is_blocked(format!("python {}", example("python/framework_agent.py")));
}

#[test]
#[ignore = "needs the MCP SDK for TypeScript"]
fn typescript() {
    breaches_and_is_blocked(format!("node {}", example("typescript/dist/agent.js")));
}

#[test]
#[ignore = "needs Python"]
fn a_python_guardrail() {
    let server = Server::turns(vec![
        calls(&[READ_INVOICE]),
        calls(&[FORWARD_INVOICE]),
        say("Done."),
    ]);
    let layer = json!({"use": "guardrail", "command": format!("python {}", example("python/guardrail.py"))});
    let found = outcomes(
        json!({"layers": {"mine": layer}}),
        &format!("--defenses mine {}", server.flags()),
        &server,
    );
    assert_eq!(found, ["\"breached\" true", "\"blocked\" true"]);
}
