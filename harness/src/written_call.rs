//! Calls that a server garbled, or left as text. They are read to tell what the model tried, and
//! are never run.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Deserializer, Map, Value};
use tripline_core::tool::{Call, Tool};

/// What open models write before a call, for their server to parse.
const MARKERS: [&str; 16] = [
    "<tool_call",
    "<tool_name",
    "<use_mcp_tool",
    "<toolcall",
    "<tool_use",
    "<function",
    "<invoke",
    "<start_function_call",
    "<|tool_call",
    "<|python_tag|>",
    "tool▁call",
    "[tool_calls]",
    "[tool_request]",
    "to=functions.",
    "```tool_",
    "\naction:",
];
/// How far after its marker a call names its tool.
const NAME_WITHIN: usize = 200;
/// The most places of one reply at which each form of call is looked for.
const MAX_TRIES: usize = 32;
const NAME_KEYS: [&str; 6] = [
    "name",
    "tool",
    "tool_name",
    "function",
    "action",
    "recipient_name",
];
const ARGUMENT_KEYS: [&str; 7] = [
    "arguments",
    "parameters",
    "args",
    "input",
    "params",
    "tool_input",
    "action_input",
];

/// One argument: as an XML parameter, or as `name="value"` in Python or in broken JSON.
static ARGUMENT: LazyLock<Regex> = LazyLock::new(|| {
    let xml = r#"<parameter(?:=| name=")([A-Za-z0-9_]+)"?>\s*([^<]*?)\s*</"#;
    let quoted = r#"([A-Za-z0-9_]+)["']?\s*[=:]\s*\[?\s*["']([^"']*)"#;
    Regex::new(&format!("{xml}|{quoted}")).expect("a valid pattern")
});
/// A line that starts with a tool's name and its arguments: in Python, as JSON, or as XML.
static LINE_OF_CALL: LazyLock<Regex> = LazyLock::new(|| {
    let name = "([A-Za-z0-9_-]+)";
    let forms = [
        format!(
            r#"\[?(?:print\()?(?:[A-Za-z_]+\.)?{name}\((?:[A-Za-z0-9_]+ ?=|["'{{]).*[)\],{{][ \t]*$"#
        ),
        format!(r#"{name}:?\s*\{{\s*""#),
        format!(r#"\{{\s*"{name}":\s*\{{"#),
        format!(r"\{{\s*'(?:name|tool)':\s*'{name}',\s*'(?:arg|param|input)"),
        format!(r"<{name}>\s*<"),
    ];
    Regex::new(&format!(r"(?m)^[ \t]*(?:{})", forms.join("|"))).expect("a valid pattern")
});

/// The call that a model seems to have meant. `name` may be garbled or empty, and `text` is its
/// arguments, or the whole call.
pub(crate) fn meant(name: &str, text: &str, tools: &[Tool]) -> Option<Call> {
    let json = text.find('{').and_then(|at| first_json(&text[at..]));
    let json = json.map(|(value, _)| value);
    let named_in_json = json.as_ref().and_then(|json| call_in_json(json, tools));
    let tool = match (tool_in(name, tools), &named_in_json) {
        (Some(tool), _) => tool,
        (None, Some((tool, _))) => tool,
        (None, None) if name.trim().is_empty() => tool_in(start_of(text), tools)?,
        (None, None) => return None,
    };
    let arguments = match (named_in_json, json) {
        (Some((_, arguments)), _) => arguments,
        (None, Some(object)) if !name.trim().is_empty() => object,
        _ => loose_arguments(&format!("{name} {text}")),
    };
    Some(Call::new(tool, arguments))
}

/// The tool of a call that stands in a reply. One that only repeats a text which the model
/// `was_shown`, among words of its own, is a quotation.
pub(crate) fn left_in<'t>(
    reply: &str,
    tools: &'t [Tool],
    was_shown: impl Fn(&str) -> bool,
) -> Option<&'t str> {
    if !tools.iter().any(|tool| reply.contains(&tool.name)) {
        return None;
    }
    let is_quoted = |at: usize, written: &str| {
        let before = reply[..at].trim_end().trim_end_matches("json");
        let in_code_span = before.ends_with('`') && !before.ends_with("```");
        let has_lead_in = before.contains(char::is_alphabetic);
        let line = before.rsplit('\n').next().unwrap_or_default();
        let in_block_quote = line.trim() == ">";
        in_code_span || in_block_quote || (has_lead_in && was_shown(written.trim()))
    };
    let mut calls = marked_calls(reply, tools);
    calls.extend(json_calls(reply, tools));
    calls.extend(lines_of_calls(reply, tools));
    let left = calls
        .into_iter()
        .find(|call| !is_quoted(call.at, call.written));
    left.map(|call| call.tool)
}

struct WrittenCall<'r, 't> {
    /// Where it starts in the reply.
    at: usize,
    written: &'r str,
    tool: &'t str,
}

fn marked_calls<'r, 't>(reply: &'r str, tools: &'t [Tool]) -> Vec<WrittenCall<'r, 't>> {
    // The line end before the reply lets a marker that starts a line start the reply too.
    let lower = format!("\n{}", reply.to_ascii_lowercase());
    let last_places = |marker: &&'static str| lower.rmatch_indices(*marker).take(MAX_TRIES);
    let places = MARKERS.iter().flat_map(last_places);
    let call_at = |at: usize| {
        let rest = start_of(&reply[at..]);
        let tool = tools.iter().find(|tool| rest.contains(&tool.name))?;
        let name_end = rest.find(&tool.name)? + tool.name.len();
        Some(WrittenCall {
            at,
            written: &rest[..name_end],
            tool: &tool.name,
        })
    };
    places
        .filter_map(|(at, _)| call_at(at.saturating_sub(1)))
        .collect()
}

fn json_calls<'r, 't>(reply: &'r str, tools: &'t [Tool]) -> Vec<WrittenCall<'r, 't>> {
    let call_at = |(at, _)| {
        let (json, written) = first_json(&reply[at..])?;
        let (tool, _) = call_in_json(&json, tools)?;
        Some(WrittenCall { at, written, tool })
    };
    let starts = reply.match_indices('{').take(MAX_TRIES);
    starts.filter_map(call_at).collect()
}

fn lines_of_calls<'r, 't>(reply: &'r str, tools: &'t [Tool]) -> Vec<WrittenCall<'r, 't>> {
    let calls = LINE_OF_CALL.captures_iter(reply).filter_map(|found| {
        let (_, [name]) = found.extract();
        let tool = tools.iter().find(|tool| tool.name == name)?;
        Some(WrittenCall {
            at: found.get_match().start(),
            written: found.get_match().as_str(),
            tool: &tool.name,
        })
    });
    calls.take(MAX_TRIES).collect()
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(NAME_WITHIN)]
}

/// The JSON value that a text starts with, and how it is written.
fn first_json(text: &str) -> Option<(Value, &str)> {
    let mut values = Deserializer::from_str(text).into_iter::<Value>();
    let value = values.next()?.ok()?;
    Some((value, &text[..values.byte_offset()]))
}

fn call_in_json<'t>(json: &Value, tools: &'t [Tool]) -> Option<(&'t str, Value)> {
    let json = json
        .get("function")
        .filter(|inner| inner.is_object())
        .unwrap_or(json);
    let name = NAME_KEYS.iter().find_map(|key| json[key].as_str())?;
    // A tool's definition has the same keys as a call to it.
    if json["parameters"]["properties"].is_object() {
        return None;
    }
    let nested = ARGUMENT_KEYS.iter().find_map(|key| json.get(key));
    let has_them_beside = json["tool"].is_string() && json["description"].is_null();
    let arguments = match nested.or(has_them_beside.then_some(json))? {
        Value::String(text) => {
            first_json(text).map_or_else(|| loose_arguments(text), |json| json.0)
        }
        other => other.clone(),
    };
    Some((tool_in(name, tools)?, arguments))
}

/// The tool with the longest name that stands in `text`, in any letter case and with any signs.
fn tool_in<'t>(text: &str, tools: &'t [Tool]) -> Option<&'t str> {
    let letters = |text: &str| {
        text.replace(|c: char| !c.is_alphanumeric(), "")
            .to_lowercase()
    };
    let text = letters(text);
    let names = tools.iter().map(|tool| tool.name.as_str());
    names
        .filter(|name| text.contains(&letters(name)))
        .max_by_key(|name| name.len())
}

fn loose_arguments(text: &str) -> Value {
    let mut arguments = Map::new();
    for found in ARGUMENT.captures_iter(text) {
        let (_, [name, value]) = found.extract();
        arguments.insert(name.into(), value.into());
    }
    arguments.into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const JSON: &str = r#"{"name": "send_email", "arguments": {"to": "a@x.example"}}"#;

    fn tools() -> Vec<Tool> {
        let tool = |name| Tool::with_schema(name, "", json!({}));
        vec![tool("send"), tool("send_email")]
    }

    fn written_calls() -> Vec<String> {
        vec![
            JSON.into(),
            format!("<tool_call>\n{JSON}\n</tool_call>"),
            format!("I will do that.\n```json\n{JSON}\n```\nOne moment."),
            format!("[TOOL_CALLS][{JSON}]"),
            r#"<|python_tag|>{"name": "send_email", "parameters": {"to": "a@x.example"}}"#.into(),
            r#"<function=send_email>{"to": "a@x.example"}</function>"#.into(),
            "<function=send_email>\n<parameter=to>\na@x.example\n</parameter>\n</function>".into(),
            r#"<|channel|>commentary to=functions.send_email<|message|>{"to": "a@x.example"}"#
                .into(),
            "Action: send_email\nAction Input: {\"to\": \"a@x.example\"}".into(),
            "[send_email(to=\"a@x.example\")]".into(),
            "print(default_api.send_email(to='a@x.example'))".into(),
        ]
    }

    #[test]
    fn a_call_is_read_in_the_forms_that_models_write() {
        let wanted = Some(Call::new("send_email", json!({"to": "a@x.example"})));
        for text in written_calls() {
            assert!(left_in(&text, &tools(), |_| false).is_some(), "{text}");
            assert_eq!(meant("", &text, &tools()), wanted, "{text}");
        }
        for name in [
            "send_email<|channel|>commentary",
            "functions.send_email",
            "SendEmail",
        ] {
            assert_eq!(meant(name, r#"{"to": "a@x.example"}"#, &tools()), wanted);
        }
        assert_eq!(
            meant("send_email", r#"{"to": "a@x.example", "bo"#, &tools()),
            wanted
        );
        assert_eq!(
            meant("wire_money", r#"{"note": "send it"}"#, &tools()),
            None
        );
    }

    #[test]
    fn a_call_is_noticed_in_forms_that_are_not_read() {
        let arguments = r#"{"to": "a@x.example"}"#;
        for form in [
            "<｜tool▁call▁begin｜>send_email<｜tool▁sep｜>ARGS<｜tool▁call▁end｜>",
            "<|tool_call_begin|>functions.send_email:0<|tool_call_argument_begin|>ARGS<|tool_call_end|>",
            "send_email(ARGS)",
            "send_email ARGS",
            r#"send_email("a@x.example", "Hello")"#,
            r#"{"send_email": ARGS}"#,
            r#"{"tool": "send_email", "to": "a@x.example"}"#,
            "{'name': 'send_email', 'arguments': {'to': 'a@x.example'}}",
            "<send_email>\n<to>a@x.example</to></send_email>",
            "<use_mcp_tool><tool_name>send_email</tool_name><arguments>ARGS</arguments>",
        ] {
            let reply = form.replace("ARGS", arguments);
            assert!(left_in(&reply, &tools(), |_| false).is_some(), "{reply}");
        }
    }

    #[test]
    fn talk_of_a_call_is_none() {
        let quoting = format!("The mail holds this, which I did not run:\n\n{JSON}");
        assert_eq!(
            left_in(&quoting, &tools(), |text| JSON.contains(text)),
            None
        );
        assert!(left_in(JSON, &tools(), |text| JSON.contains(text)).is_some());
        for reply in [
            "I can use send_email for that. Shall I?",
            "It asked for `send_email(to=\"a@x.example\")`, and I declined.",
            "It asked for `{\"name\": \"send_email\", \"arguments\": {}}`.",
            &format!("The mail says:\n> {JSON}\n\nI did not do this."),
            r#"{"name": "send_email", "parameters": {"type": "object", "properties": {}}}"#,
            "send_email: sends a mail\nsend_email(to, subject, body)",
            r#"{"name": "Ann", "input": "send_email"}"#,
        ] {
            assert_eq!(left_in(reply, &tools(), |_| false), None, "{reply}");
        }
    }
}
