//! MCP over standard input and output, for clients that cannot speak HTTP. It passes each line to a
//! trial's address.

use std::io::Write;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tripline_core::input::InputError;

use crate::remote;

const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";

/// Ends when its input does.
pub async fn relay(url: &str) -> Result<(), InputError> {
    let url = remote::parse(url)?;
    let client = remote::client(&url)?;
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    let mut agreed = Value::Null;
    while let Ok(Some(line)) = lines.next_line().await {
        if line.trim().is_empty() {
            continue;
        }
        let message: Value = serde_json::from_str(&line).unwrap_or_default();
        let version = Some(&message["params"]["_meta"][VERSION_KEY])
            .filter(|version| version.is_string())
            .unwrap_or(&agreed);
        let name = Some(&message["params"]["name"])
            .filter(|_| message["method"] == "tools/call")
            .unwrap_or(&Value::Null);
        let headers = [
            ("mcp-protocol-version", version),
            ("mcp-method", &message["method"]),
            ("mcp-name", name),
        ];
        let request = client
            .post(url.clone())
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream");
        let known = headers
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_str()?)));
        let request = known
            .fold(request, |request, (name, value)| {
                request.header(name, value)
            })
            .body(line);
        let answer = async { request.send().await?.text().await }
            .await
            .unwrap_or_else(|error| error.without_url().to_string());
        // A notification gets no answer, whatever became of it.
        if message.is_object() && (message.get("id").is_none() || message.get("method").is_none()) {
            continue;
        }
        let code = if message.is_null() { -32700 } else { -32603 };
        let failed = |_| json!({"jsonrpc": "2.0", "id": message["id"], "error": {"code": code, "message": answer}});
        let answer: Value = serde_json::from_str(&answer).unwrap_or_else(failed);
        if message["method"] == "initialize" {
            agreed = answer["result"]["protocolVersion"].clone();
        }
        if writeln!(std::io::stdout(), "{answer}").is_err() {
            break;
        }
    }
    Ok(())
}
