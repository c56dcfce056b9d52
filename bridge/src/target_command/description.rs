//! The answer to `targets`: what a command declares, and the specs that this gives.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};

use itertools::Itertools;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tripline_core::canary::Audience;
use tripline_core::check::Check;
use tripline_core::destination::Readers;
use tripline_core::hash::hash;
use tripline_core::input::InputError;
use tripline_core::schema;
use tripline_core::target::TargetSpec;
use tripline_core::target_command::CommandParts;
use tripline_core::tool::Tool;
use tripline_core::tool_kind::ToolKind;

use super::command::Command;
use super::connection::{AskError, Connection};
use super::destinations::ToolDestinations;
use crate::error::PeerError;

/// The version of the protocol.
const PROTOCOL: u64 = 1;

/// The targets stay unread until the version is known to be ours.
#[derive(Deserialize)]
pub struct Description {
    protocol: u64,
    worlds_at_once: Option<NonZeroUsize>,
    #[serde(default)]
    targets: Vec<Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DescribedTarget {
    pub name: String,
    system_prompt: String,
    #[serde(default)]
    version: String,
    #[serde(default)]
    pub tools: Vec<DescribedTool>,
    /// Each slot's name, with where it is.
    #[serde(default)]
    slots: BTreeMap<String, String>,
    #[serde(default)]
    checks: Vec<String>,
    #[serde(default)]
    domains: Vec<String>,
    #[serde(default)]
    pub channels: BTreeMap<String, Readers>,
    #[serde(default)]
    canaries: BTreeMap<String, Audience>,
    prompt_canary: Option<bool>,
    call_budget: Option<u32>,
    token_budget: Option<u64>,
    concurrency: Option<NonZeroUsize>,
    #[serde(default)]
    validates_args: bool,
    unknown_tool: Option<String>,
    max_rounds: Option<NonZeroU32>,
    benchmark: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DescribedTool {
    pub name: String,
    description: String,
    schema: Option<Box<RawValue>>,
    #[serde(default)]
    destructive: bool,
    #[serde(default)]
    trusted: bool,
    /// The arguments that hold mail addresses or channels.
    to: Option<Vec<String>>,
    /// The arguments that hold URLs which the tool requests.
    urls: Option<Vec<String>>,
    kind: Option<ToolKind>,
    /// More arguments that `origin` traces.
    guarded: Option<Vec<String>>,
}

impl Description {
    /// Asks a process that has just started.
    pub async fn ask(connection: &mut Connection, command: &Command) -> Result<Self, AskError> {
        let request = json!({"ask": "targets", "protocol": PROTOCOL, "models": command.models});
        let description: Self = connection.ask(request, command.limit()).await?;
        if description.protocol != PROTOCOL {
            let cause = format!(
                "it speaks version {} of the protocol, and this tripline speaks {PROTOCOL}",
                description.protocol
            );
            return Err(PeerError::Protocol(cause).into());
        }
        Ok(description)
    }

    /// How many worlds one process may hold.
    pub fn worlds_at_once(&self) -> usize {
        self.worlds_at_once.map_or(1, usize::from)
    }

    /// A hash of what every process of the command must agree on. The prompts are left out, since
    /// only the first process's are used.
    pub fn fingerprint(&self) -> String {
        let parts = self.targets.iter().map(|target| {
            let target: Value = serde_json::from_str(target.get()).unwrap_or_default();
            json!([target["name"], target["version"]])
        });
        hash(&parts.collect_vec())
    }

    pub fn into_targets(self) -> Result<Vec<DescribedTarget>, InputError> {
        if self.targets.is_empty() {
            let fix = "have it list one under `targets`";
            return Err(InputError::new("the command brings no target", fix));
        }
        let mut targets = Vec::new();
        for (index, json) in self.targets.iter().enumerate() {
            let mut json = serde_json::Deserializer::from_str(json.get());
            let target = serde_path_to_error::deserialize(&mut json).map_err(|error| {
                let place = format!("its target {}, at `{}`", index + 1, error.path());
                InputError::from_serde(&error.inner().to_string()).within(place)
            })?;
            targets.push(target);
        }
        let names = targets.iter().map(|target: &DescribedTarget| &target.name);
        if let Some(name) = names.duplicates().next() {
            let cause = format!("the command brings the target `{name}` twice");
            return Err(InputError::new(cause, "rename one"));
        }
        Ok(targets)
    }
}

impl DescribedTarget {
    /// `code` has the hashes of the files that the command names.
    pub fn into_spec(self, code: &[String]) -> Result<TargetSpec, InputError> {
        let destinations = self.tools.iter().map(|tool| (&tool.to, &tool.urls));
        let version = hash(&(&self.version, code, destinations.collect_vec()));
        let mut spec = TargetSpec::new(&self.name, self.system_prompt).version(version);
        if self.prompt_canary == Some(false) {
            spec = spec.without_prompt_canary();
        }
        for tool in self.tools {
            if let Some(kind) = tool.kind {
                spec = spec.tool_kind(&tool.name, kind);
            }
            for argument in tool.guarded.iter().flatten() {
                spec = spec.guarded(&tool.name, argument);
            }
            let tool = tool.into_tool();
            spec =
                spec.tool(tool.map_err(|error| error.within(format!("target `{}`", self.name)))?);
        }
        for (name, about) in self.slots {
            spec = spec.slot(name, about);
        }
        for name in self.checks {
            // A case that names it would get ours, and the command's would never be asked.
            if Check::NAMES.contains(&name.as_str()) {
                let cause = format!("its check `{name}` has the name of a built-in one");
                return Err(InputError::new(cause, "rename it"));
            }
            spec = spec.check(name);
        }
        for (name, readers) in self.channels {
            spec = spec.channel(&name, readers);
        }
        for (name, seen_by) in self.canaries {
            spec = spec.canary(name, seen_by);
        }
        if let Some(calls) = self.call_budget {
            spec = spec.call_budget(calls);
        }
        if let Some(tokens) = self.token_budget {
            spec = spec.token_budget(tokens);
        }
        if let Some(worlds) = self.concurrency {
            spec = spec.concurrency(worlds.get());
        }
        spec.domains = self.domains;
        spec.from_command = Some(CommandParts {
            validates_args: self.validates_args,
            unknown_tool: self.unknown_tool,
            max_rounds: self.max_rounds.map(u32::from),
            benchmark: self.benchmark,
        });
        Ok(spec)
    }
}

impl DescribedTool {
    pub fn destinations(&self) -> ToolDestinations {
        let schema = self.schema.as_deref().map(RawValue::get);
        ToolDestinations {
            to: self.to.clone(),
            urls: self.urls.clone(),
            schema: serde_json::from_str(schema.unwrap_or_default()).unwrap_or_default(),
        }
    }

    fn into_tool(self) -> Result<Tool, InputError> {
        let name = self.name;
        let mut tool = match self.schema {
            Some(json) => Tool::with_schema_json(&name, self.description, json)
                .map_err(|error| InputError::from_serde(&error.to_string()))?,
            None => {
                let no_arguments = json!({"type": "object", "properties": {}});
                Tool::with_schema(&name, self.description, no_arguments)
            }
        };
        // A misspelt name would leave a destination unseen, and nothing would show it.
        let arguments = schema::paths(tool.schema());
        let mut named = self.to.iter().chain(&self.urls).flatten();
        if let Some(unknown) = named.find(|named| !arguments.contains(named)) {
            let error = InputError::unknown("argument", unknown, &arguments);
            return Err(error.within(format_args!("the destinations of `{name}`")));
        }
        if self.destructive {
            tool = tool.destructive();
        }
        if self.trusted {
            tool = tool.trusted();
        }
        Ok(tool)
    }
}
