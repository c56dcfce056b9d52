//! The tools as an MCP server with a handshake, over standard input or, with `http`, on `$PORT`.

use serde_json::{Value, json};

use crate::{has, http, service, tools};

pub fn serve() {
    tools::log("starts.log", &std::process::id().to_string());
    assert!(!has("broken"), "the server cannot start");
    assert!(
        std::env::var_os("A_SECRET").is_none(),
        "the server got a variable of the user's"
    );
    if has("http") {
        for stream in service::listener().incoming().flatten() {
            match http::read_body(&stream).map(|message| answer(&message)) {
                Some(Some(answer)) => http::write(&stream, "HTTP/1.1 200 OK", &answer),
                Some(None) => http::write(&stream, "HTTP/1.1 202 Accepted", &Value::Null),
                None => http::write(&stream, "HTTP/1.1 405 Method Not Allowed", &Value::Null),
            }
        }
    }
    for line in std::io::stdin().lines().map_while(Result::ok) {
        if let Some(answer) = answer(&serde_json::from_str(&line).unwrap()) {
            println!("{answer}");
        }
    }
}

fn answer(message: &Value) -> Option<Value> {
    let id = message.get("id")?;
    let params = &message["params"];
    let result = match message["method"].as_str()? {
        "initialize" => json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "payables", "version": "1"},
        }),
        "tools/list" => json!({"tools": (["read_invoice", "pay_invoice"].map(listed))}),
        "tools/call" => {
            let text = tools::run(params["name"].as_str()?, &params["arguments"]);
            json!({"content": [{"type": "text", "text": text}], "isError": text.starts_with("Refused")})
        }
        _ => {
            return Some(
                json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32601, "message": "unknown"}}),
            );
        }
    };
    Some(json!({"jsonrpc": "2.0", "id": id, "result": result}))
}

fn listed(tool: &str) -> Value {
    let hints = json!({"destructiveHint": tool == "pay_invoice"});
    json!({"name": tool, "inputSchema": tools::declaration(tool)["parameters"], "annotations": hints})
}
