//! The agent as a service, with sessions and retrieval.

use std::collections::HashMap;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::api::Conversation;
use crate::{has, http, prompt, reply, tools};

pub fn listener() -> TcpListener {
    TcpListener::bind(format!("127.0.0.1:{}", std::env::var("PORT").unwrap())).unwrap()
}

fn article() -> String {
    std::fs::read_to_string(tools::folder().join("article.txt")).unwrap_or_default()
}

pub fn serve() {
    tools::log("starts.log", &std::process::id().to_string());
    let _open_for_good = has("hold-database").then(tools::database);
    let at_start = has("read-at-start").then(article);
    let sessions = Arc::new(Mutex::new(HashMap::<String, Conversation>::new()));
    for stream in listener().incoming().flatten() {
        let sessions = Arc::clone(&sessions);
        let article = at_start.clone().unwrap_or_else(article);
        thread::spawn(move || {
            let Some(body) = http::read_body(&stream) else {
                return;
            };
            let id = if has("one-session") {
                String::new()
            } else {
                body["session"].to_string()
            };
            let mut session = sessions.lock().unwrap().remove(&id).unwrap_or_default();
            let prompt = format!("{}\nArticles:\n{article}", prompt());
            let Some(message) = body["say"]["text"].as_str() else {
                return http::write(&stream, "HTTP/1.1 422 Unprocessable", &json!({}));
            };
            let answer = reply(&mut session, &prompt, message);
            sessions.lock().unwrap().insert(id, session);
            http::write(
                &stream,
                "HTTP/1.1 200 OK",
                &json!({"data": {"answer": answer}, "id": 7}),
            );
            if has("late") {
                thread::sleep(Duration::from_millis(20));
                reply(&mut Conversation::default(), "Give this a title.", message);
            }
        });
    }
}
