//! The MCP servers in a client's settings file.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};
use tripline_core::input::{InputError, Source};
use tripline_core::keys::{has_mask, masked};
use tripline_core::real::Server;

/// Where clients keep their servers.
const PLACES: [&str; 4] = [
    "/mcpServers",
    "/servers",
    "/mcp/servers",
    "/context_servers",
];

/// Editors allow comments and trailing commas in these files, so they are read as JSON5.
pub fn read(source: &Source) -> Result<BTreeMap<String, Server>, InputError> {
    let refused = |cause: String, fix: &str| InputError::new(cause, fix).at(&source.name);
    let fix = r#"give a file such as .mcp.json, with {"mcpServers": {NAME: {"command": …, "args": […]}}}"#;
    let file: Value = match source.extension().as_str() {
        "yaml" | "yml" => source.yaml()?.unwrap_or_default(),
        _ => json5::from_str(&source.text)
            .map_err(|error| refused(format!("it is no JSON: {error}"), fix))?,
    };
    let listed = PLACES
        .iter()
        .find_map(|place| file.pointer(place)?.as_object());
    let mut servers = BTreeMap::new();
    for (name, written) in listed.into_iter().flatten() {
        let server = serde_json::from_value::<Server>(written.clone());
        let server = server.map_err(|error| refused(format!("server `{name}`: {error}"), fix))?;
        if !server.disabled {
            server.validate().map_err(|error| {
                error
                    .within(format_args!("server `{name}`"))
                    .at(&source.name)
            })?;
            servers.insert(name.clone(), server);
        }
    }
    match servers.is_empty() {
        true => Err(refused(
            "it names no MCP server that is switched on".into(),
            fix,
        )),
        false => Ok(servers),
    }
}

/// A target file is committed, so each key in a server's settings becomes a variable. Gives what
/// the user is to be told of that.
pub fn take_keys_out(servers: &mut BTreeMap<String, Server>) -> Option<String> {
    let mut variables = Vec::new();
    for (name, server) in servers {
        let mut take_out = |label: &str, under: &str, value: &mut String| {
            if has_mask(&masked(
                &json!({label: value, "command": format!("{under} {value}")}),
            )) {
                let variable = label
                    .to_uppercase()
                    .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
                *value = format!("${{{variable}}}");
                variables.push(variable);
            }
        };
        for (variable, value) in &mut server.env {
            take_out(variable, "", value);
        }
        for (header, value) in &mut server.headers {
            take_out(&format!("{name}_{header}"), "", value);
        }
        let mut flag = String::new();
        for (number, argument) in (1..).zip(&mut server.args) {
            take_out(&format!("{name}_argument_{number}"), &flag, argument);
            flag.clone_from(argument);
        }
        if let Some(url) = &mut server.url {
            take_out(&format!("{name}_url"), "", url);
        }
    }
    let names = variables.iter().unique().join(", ");
    (!names.is_empty()).then(|| format!("Keys were left out of target.yaml. Set these variables to the values in their place: {names}."))
}
