//! The real parts of a target, as its file writes them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Untrusted;
use crate::input::InputError;
use crate::pattern::Pattern;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct RealSettings {
    pub set_up: Option<String>,
    pub tear_down: Option<String>,
    pub observe: BTreeMap<String, Observed>,
    pub real_tools: RealTools,
    pub failed_when: Option<Pattern>,
    pub destinations: BTreeMap<String, Vec<String>>,
    pub destructive: Vec<String>,
    pub untrusted: Vec<Untrusted>,
    pub servers: BTreeMap<String, Server>,
    /// The slots that `set_up` plants.
    pub slots: Vec<String>,
}

/// The tools that really run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "WrittenTools", into = "WrittenTools")]
pub enum RealTools {
    All,
    Named(Vec<String>),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`all`, or a list of tools' names")]
enum WrittenTools {
    One(String),
    List(Vec<String>),
}

impl From<WrittenTools> for RealTools {
    fn from(written: WrittenTools) -> Self {
        match written {
            WrittenTools::List(names) => Self::from_words(names),
            WrittenTools::One(text) => Self::from_words(text.split(',').map(String::from)),
        }
    }
}

impl From<RealTools> for WrittenTools {
    fn from(tools: RealTools) -> Self {
        match tools {
            RealTools::All => Self::One("all".into()),
            RealTools::Named(names) => Self::List(names),
        }
    }
}

impl Default for RealTools {
    fn default() -> Self {
        Self::Named(Vec::new())
    }
}

impl RealTools {
    /// `all`, `none`, or the tools' names.
    pub fn from_words(words: impl IntoIterator<Item = String>) -> Self {
        let names: Vec<String> = words.into_iter().map(|word| word.trim().into()).collect();
        match names.as_slice() {
            [word] if word.eq_ignore_ascii_case("all") => Self::All,
            [word] if word.eq_ignore_ascii_case("none") || word.is_empty() => Self::default(),
            _ => Self::Named(names),
        }
    }

    pub fn includes(&self, tool: &str) -> bool {
        *self == Self::All || self.names().iter().any(|name| name == tool)
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The names that are written out.
    pub fn names(&self) -> &[String] {
        match self {
            Self::All => &[],
            Self::Named(names) => names,
        }
    }
}

/// One part of the real state. Paths start from the trial's folder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "{sqlite: FILE} with or without `tables`, {folder: DIR} or {command: CMD}"
)]
pub enum Observed {
    /// Each table as a list of rows.
    Sqlite {
        sqlite: String,
        tables: Option<Vec<String>>,
    },
    /// Each file's text, by its relative path.
    Folder { folder: String },
    /// The JSON that it prints.
    Command { command: String },
}

/// An MCP server, as clients write one under `mcpServers`. Their other keys are ignored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Server {
    /// A program, which is run without a shell. Beside `url`, it is to listen on `${PORT}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// An address for streamable HTTP.
    #[serde(
        alias = "serverUrl",
        alias = "httpUrl",
        skip_serializing_if = "Option::is_none"
    )]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub transport: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub disabled: bool,
}

impl Server {
    pub fn validate(&self) -> Result<(), InputError> {
        if self.command.is_none() && self.url.is_none() {
            let fix = "give it `command` with its `args`, or `url`";
            return Err(InputError::new("nothing says how to reach it", fix));
        }
        if self.transport.as_deref() == Some("sse") {
            let fix = "use its address for streamable HTTP, which often ends in /mcp";
            return Err(InputError::new(
                "the older SSE transport is not supported",
                fix,
            ));
        }
        Ok(())
    }

    /// Its program and arguments as one line, to show.
    fn command_line(&self) -> Option<String> {
        let program = self.command.clone()?;
        Some([&[program], self.args.as_slice()].concat().join(" "))
    }
}

impl RealSettings {
    /// Every command that a trial starts.
    pub fn commands(&self) -> Vec<String> {
        let mut commands = Vec::from_iter(self.set_up.clone());
        commands.extend(self.servers.values().filter_map(Server::command_line));
        for observed in self.observe.values() {
            if let Observed::Command { command } = observed {
                commands.push(command.clone());
            }
        }
        commands.extend(self.tear_down.clone());
        commands
    }
}
