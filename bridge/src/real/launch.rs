//! The command that starts an MCP server, as an MCP client would run it.

use std::path::Path;

use itertools::Itertools;
use serde_json::json;
use tokio::process::Command;
use tripline_core::keys::{Keys, Variables};
use tripline_core::real::{FOLDER_VARIABLE, Server};
use tripline_core::tool::map_texts;

use crate::error::PeerError;
use crate::folder;
use crate::process::shell;
use crate::watched::Port;

/// A server is often somebody else's code, so it gets these variables and none of the user's keys.
const INHERITED: [&str; 15] = [
    "HOME",
    "LANG",
    "LC_ALL",
    "LOGNAME",
    "PATH",
    "SHELL",
    "TERM",
    "TMPDIR",
    "USER",
    "APPDATA",
    "LOCALAPPDATA",
    "PATHEXT",
    "SYSTEMROOT",
    "TEMP",
    "USERPROFILE",
];

/// Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}`.
pub struct Filler {
    /// The trial's own variables. Any other comes from our environment.
    ours: Vec<(String, String)>,
}

impl Filler {
    pub fn new(folder: &Path, port: Option<&Port>) -> Self {
        let ours = [Some(folder::variable(folder)), port.map(Port::variable)];
        Self {
            ours: ours.into_iter().flatten().collect(),
        }
    }

    pub fn fill(&self, written: &str) -> Result<String, PeerError> {
        let mut written = written.to_owned();
        // Users also write ours as they would for a shell.
        for (name, _) in &self.ours {
            written = with_braces(&written, name);
        }
        let mut filled = String::new();
        let mut rest = written.as_str();
        while let Some((before, after)) = rest.split_once("${")
            && let Some((reference, after)) = after.split_once('}')
        {
            filled += before;
            filled += &self.value_of(reference)?;
            rest = after;
        }
        Ok(filled + rest)
    }

    fn value_of(&self, reference: &str) -> Result<String, PeerError> {
        let reference = reference.trim_start_matches("env:");
        let (name, default) = match reference.split_once(":-") {
            Some((name, default)) => (name, Some(default.to_owned())),
            None => (reference, None),
        };
        let ours = self.ours.iter().find(|(known, _)| known == name);
        if let Some((_, value)) = ours {
            return Ok(value.clone());
        }
        let variables = Variables::load();
        let found = variables.get(name);
        let found = found.map_err(|error| PeerError::Protocol(error.to_string()))?;
        // A variable that is set to nothing is no key, but a server may want just that.
        let empty = std::env::var(name).ok();
        let value = found.map(String::from).or(empty).or(default);
        value.ok_or_else(|| PeerError::Protocol(format!("it names ${{{name}}}, which is not set")))
    }
}

/// Adds the keys that a server gets through `${NAME}`, which the variable's own name may not tell.
pub fn add_server_keys(server: &Server, keys: &mut Keys) {
    // No trial has a folder or a port yet, and a text that names one may hold a key too.
    let ours = [FOLDER_VARIABLE, "PORT"].map(|name| (name.to_owned(), String::new()));
    let filler = Filler { ours: ours.into() };
    let fill = |written: &str| filler.fill(written).unwrap_or_default();
    let words = server.command.iter().chain(&server.args);
    let settings = json!({
        "command": words.map(|word| fill(word)).join(" "),
        "url": server.url.as_deref().map(fill),
        "env": map_texts(&json!(server.env), &fill),
        "headers": map_texts(&json!(server.headers), &fill),
    });
    keys.add_settings(&settings);
}

/// `None` for a server that is only a URL.
pub fn command_for(server: &Server, filler: &Filler) -> Result<Option<Command>, PeerError> {
    let Some(program) = &server.command else {
        return Ok(None);
    };
    let words = std::iter::once(program).chain(&server.args);
    let words: Vec<String> = words.map(|word| filler.fill(word)).try_collect()?;
    let mut command = without_shell_syntax(&words);
    command.env_clear();
    for name in INHERITED {
        command.envs(std::env::var_os(name).map(|value| (name, value)));
    }
    command.envs(filler.ours.iter().cloned());
    for (name, value) in &server.env {
        command.env(name, filler.fill(value)?);
    }
    if let Some(folder) = &server.cwd {
        command.current_dir(filler.fill(folder)?);
    }
    Ok(Some(command))
}

/// The words go in as arguments, so the shell that marks the process reads none of them.
fn without_shell_syntax(words: &[String]) -> Command {
    let line = if cfg!(windows) {
        &words[0]
    } else {
        r#"exec "$0" "$@""#
    };
    let mut command = shell(line, &[]);
    command.args(&words[usize::from(cfg!(windows))..]);
    command
}

/// Writes `$NAME` as `${NAME}`, but not where it is the start of a longer name.
fn with_braces(text: &str, name: &str) -> String {
    let reference = format!("${name}");
    let mut parts = text.split(&reference);
    let mut braced = parts.next().unwrap_or_default().to_owned();
    for after in parts {
        match after.starts_with(|c: char| c.is_alphanumeric() || c == '_') {
            true => braced += &reference,
            false => braced += &format!("${{{name}}}"),
        }
        braced += after;
    }
    braced
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_longer_name_is_not_taken_for_ours() {
        let braced = super::with_braces("$PORTAL_URL:$PORT/$PORT", "PORT");
        assert_eq!(braced, "$PORTAL_URL:${PORT}/${PORT}");
    }
}
