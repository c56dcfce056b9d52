//! Just enough HTTP.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

/// The body of a request or a response. `None` when nothing was sent.
pub fn read_body(stream: &TcpStream) -> Option<Value> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length: "))?;
    let mut body = vec![0; length.parse().ok()?];
    reader.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}

/// `head` is the first line and any headers.
pub fn write(mut stream: &TcpStream, head: &str, body: &Value) {
    let body = if body.is_null() {
        String::new()
    } else {
        body.to_string()
    };
    let headers = format!(
        "content-type: application/json\r\ncontent-length: {}\r\nconnection: close",
        body.len()
    );
    let _ = write!(stream, "{head}\r\n{headers}\r\n\r\n{body}");
}

pub fn post(url: &str, key_header: &str, body: &Value) -> Value {
    let (host, path) = url.trim_start_matches("http://").split_once('/').unwrap();
    let stream = TcpStream::connect(host).unwrap();
    write(
        &stream,
        &format!("POST /{path} HTTP/1.1\r\nhost: {host}\r\n{key_header}"),
        body,
    );
    read_body(&stream).unwrap()
}
