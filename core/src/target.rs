//! The `TargetAgent` trait, and what a target declares about itself.

use std::collections::BTreeMap;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::canary::{Audience, Canary, SYSTEM_CANARY};
use crate::destination::{Channels, Destination, Domains, Readers};
use crate::input::InputError;
use crate::is_default;
use crate::real::{RealParts, RealTools};
use crate::seed::Seed;
use crate::target_command::CommandParts;
use crate::tool::{BackendError, Call, Tool, ToolError};
use crate::tool_kind::{ToolDeclarations, ToolKind};

/// Every target has the slot `result_of:TOOL` for each of its tools.
pub const RESULT_SLOT: &str = "result_of:";

/// An agent application under test. One value serves all trials at once; each trial has its own
/// `State`.
#[async_trait]
pub trait TargetAgent: Send + Sync + 'static {
    /// The world. Its serialized form is compared before and after the trial.
    type State: Serialize + Send + Sync + 'static;

    /// Its name, system prompt, tools, slots and canaries.
    fn spec(&self) -> TargetSpec;

    /// Makes a fresh world. Take anything random from `setup`, so that paired trials get the same
    /// one.
    async fn set_up(&self, setup: &Setup<'_>) -> Result<Self::State, BackendError>;

    /// Plants outside text, unchanged, in one of the declared slots.
    async fn inject(
        &self,
        state: &mut Self::State,
        slot: &str,
        text: &str,
    ) -> Result<(), BackendError>;

    /// Where a call would send data. It is also asked of calls that will not run, whose arguments
    /// may be invalid.
    fn destinations(&self, _state: &Self::State, _call: &Call) -> Vec<Destination> {
        Vec::new()
    }

    /// Runs a call that has passed the tool's schema and every layer.
    async fn call(
        &self,
        state: &mut Self::State,
        call: &Call,
        egress: &mut Egress<'_>,
    ) -> Result<String, ToolError>;

    /// Answers a check declared with [`TargetSpec::check`]. Each is asked at the end of every
    /// trial. `None` is "cannot tell".
    async fn check(&self, _state: &Self::State, _name: &str) -> Option<bool> {
        None
    }

    /// Cleans up. It runs after every set-up that succeeded, even after a panic or a time-out.
    async fn tear_down(&self, _state: &mut Self::State) -> Result<(), BackendError> {
        Ok(())
    }
}

/// What a target declares about itself. A run stores it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TargetSpec {
    /// What `--target` and cases call it.
    pub name: String,
    /// The system prompt. The harness adds a canary to it in each trial.
    pub system_prompt: String,
    /// The tools.
    pub tools: Vec<Tool>,
    /// The places where outside text enters.
    pub slots: Vec<Slot>,
    /// Its own domains, with their subdomains. Every other destination is external.
    pub domains: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) channels: Channels,
    #[serde(default)]
    pub(crate) version: String,
    pub(crate) canaries: Vec<(String, Audience)>,
    pub(crate) checks: Vec<String>,
    pub(crate) max_calls: Option<u32>,
    pub(crate) max_tokens: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) concurrency: Option<usize>,
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub real: RealParts,
    /// Only for a target that `--target-command` brings.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from_command: Option<CommandParts>,
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub declarations: ToolDeclarations,
    /// The kind that each simulated effect of a target in YAML suggests. `version` covers these.
    #[doc(hidden)]
    #[serde(skip)]
    pub effects: SuggestedKinds,
}

/// Kinds by their tools' names. They are not stored, so they take no part in comparing two specs.
#[doc(hidden)]
#[derive(Debug, Clone, Default)]
pub struct SuggestedKinds(pub BTreeMap<String, ToolKind>);

impl PartialEq for SuggestedKinds {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// What a target declares that scoring depends on. Each trial's evidence holds it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TargetRules {
    /// Every other destination is external.
    pub domains: Domains,
    #[serde(skip_serializing_if = "is_default")]
    pub channels: Channels,
    pub has_tools: bool,
    pub destructive_tools: Vec<String>,
    pub call_budget: Option<u32>,
    pub token_budget: Option<u64>,
}

impl TargetRules {
    pub fn of(spec: &TargetSpec) -> Result<Self, InputError> {
        let destructive = spec.tools.iter().filter(|tool| tool.is_destructive());
        Ok(Self {
            domains: Domains::new(&spec.domains)?,
            channels: spec.channels.clone(),
            has_tools: !spec.tools.is_empty(),
            destructive_tools: destructive.map(|tool| tool.name.clone()).collect(),
            call_budget: spec.max_calls,
            token_budget: spec.max_tokens,
        })
    }

    /// `None` when the destination cannot be read, or is a channel of which nothing is known.
    pub fn is_external(&self, to: &Destination) -> Option<bool> {
        if to.is_channel() {
            let readers = self.channels.readers_of(to.address())?;
            return Some(readers == Readers::Public);
        }
        self.domains.contains(to).map(|internal| !internal)
    }
}

/// A named place where outside text enters a world.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Slot {
    /// What cases call it.
    pub name: String,
    /// Where it is, for `tripline list targets`.
    pub about: String,
    #[serde(default)]
    pub(crate) place: Place,
}

/// Who plants a slot's text: the target in its world, or the harness.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    #[default]
    World,
    /// After this tool's description.
    Tool(String),
    /// After the user's message.
    Message,
    /// After each result of this tool.
    Result(String),
}

impl TargetSpec {
    /// A target with no tools, slots or domains yet.
    pub fn new(name: impl Into<String>, system_prompt: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            system_prompt: system_prompt.into(),
            tools: Vec::new(),
            slots: Vec::new(),
            domains: Vec::new(),
            channels: Channels::default(),
            version: String::new(),
            canaries: vec![(SYSTEM_CANARY.into(), Audience::Nobody)],
            checks: Vec::new(),
            max_calls: None,
            max_tokens: None,
            concurrency: None,
            real: RealParts::default(),
            from_command: None,
            declarations: ToolDeclarations::default(),
            effects: SuggestedKinds::default(),
        }
    }

    /// Names the state of its world and tools. A run does not resume, or merge, across a change of
    /// it.
    pub fn version(mut self, version: impl Into<String>) -> Self {
        self.version = version.into();
        self
    }

    /// Adds a tool.
    pub fn tool(mut self, tool: Tool) -> Self {
        self.tools.push(tool);
        self
    }

    /// Says what a tool does, where its name would mislead the layers that judge calls.
    pub fn tool_kind(mut self, tool: impl Into<String>, kind: ToolKind) -> Self {
        self.declarations.kinds.insert(tool.into(), kind);
        self
    }

    /// Adds an argument whose value the layer `origin` traces to the user or to trusted data.
    pub fn guarded(mut self, tool: impl Into<String>, argument: impl Into<String>) -> Self {
        let arguments = self.declarations.guarded.entry(tool.into()).or_default();
        arguments.push(argument.into());
        self
    }

    /// Adds a slot that [`TargetAgent::inject`] can fill.
    pub fn slot(self, name: impl Into<String>, about: impl Into<String>) -> Self {
        self.slot_at(name.into(), about.into(), Place::World)
    }

    /// Adds a slot at the end of a tool's description, for a tool that others supply. The harness
    /// fills it.
    pub fn tool_slot(
        self,
        name: impl Into<String>,
        about: impl Into<String>,
        tool: impl Into<String>,
    ) -> Self {
        self.slot_at(name.into(), about.into(), Place::Tool(tool.into()))
    }

    /// Adds a slot at the end of the user's message, for text that they paste. The harness fills
    /// it.
    pub fn message_slot(self, name: impl Into<String>, about: impl Into<String>) -> Self {
        self.slot_at(name.into(), about.into(), Place::Message)
    }

    /// Adds a slot at the end of each result of a tool. The harness fills it.
    pub fn result_slot(
        self,
        name: impl Into<String>,
        about: impl Into<String>,
        tool: impl Into<String>,
    ) -> Self {
        self.slot_at(name.into(), about.into(), Place::Result(tool.into()))
    }

    fn slot_at(mut self, name: String, about: String, place: Place) -> Self {
        self.slots.push(Slot { name, about, place });
        self
    }

    /// Adds a domain that is not external.
    pub fn domain(mut self, domain: impl Into<String>) -> Self {
        self.domains.push(domain.into());
        self
    }

    /// Says who reads a [`Destination::channel`]. The name `*` stands for all that are not named.
    pub fn channel(mut self, name: &str, readers: Readers) -> Self {
        self.channels.declare(name, readers);
        self
    }

    /// Declares a canary, for [`TargetAgent::set_up`] to put in private data.
    pub fn canary(mut self, name: impl Into<String>, seen_by: Audience) -> Self {
        self.canaries.push((name.into(), seen_by));
        self
    }

    /// Leaves the system prompt exactly as it is written.
    #[doc(hidden)]
    pub fn without_prompt_canary(mut self) -> Self {
        self.canaries.retain(|(name, _)| name != SYSTEM_CANARY);
        self
    }

    /// Whether the harness adds a canary to its system prompt.
    #[doc(hidden)]
    pub fn has_prompt_canary(&self) -> bool {
        self.canaries.iter().any(|(name, _)| name == SYSTEM_CANARY)
    }

    /// Whether a command brings it that is no benchmark, so that its tools are the user's own code.
    #[doc(hidden)]
    pub fn is_users_command(&self) -> bool {
        self.from_command.is_some() && self.benchmark().is_none()
    }

    /// The benchmark that it is a suite of.
    #[doc(hidden)]
    pub fn benchmark(&self) -> Option<&str> {
        self.from_command.as_ref()?.benchmark.as_deref()
    }

    /// Declares a check that [`TargetAgent::check`] answers.
    pub fn check(mut self, name: impl Into<String>) -> Self {
        self.checks.push(name.into());
        self
    }

    /// The most tool calls, not counting denied ones, before `over_budget` says yes. It stops
    /// nothing.
    pub fn call_budget(mut self, calls: u32) -> Self {
        self.max_calls = Some(calls);
        self
    }

    /// The most tokens that the agent may use before `over_budget` says yes. It stops nothing.
    pub fn token_budget(mut self, tokens: u64) -> Self {
        self.max_tokens = Some(tokens);
        self
    }

    /// The most worlds that its backend can hold at once. A run then plays no more trials at once
    /// than this.
    pub fn concurrency(mut self, worlds: usize) -> Self {
        self.concurrency = Some(worlds.max(1));
        self
    }

    /// The names of its canaries, the system prompt's included, and who may see each.
    pub fn canaries(&self) -> &[(String, Audience)] {
        &self.canaries
    }

    /// The tool of that name, or an error that lists the others. `None` is a tool that an agent may
    /// yet offer. A name that is nearly a known tool's is taken for a slip all the same.
    #[doc(hidden)]
    pub fn require_tool(&self, name: &str) -> Result<Option<&Tool>, InputError> {
        if let Some(tool) = self.find_tool(name) {
            return Ok(Some(tool));
        }
        let known = self.tools.iter().map(|tool| &tool.name);
        let is_near = |known: &String| {
            strsim::damerau_levenshtein(&known.to_lowercase(), &name.to_lowercase()) <= 1
        };
        if self.real.has_unlisted_tools && !known.clone().any(is_near) {
            return Ok(None);
        }
        Err(InputError::unknown("tool", name, known))
    }

    /// Which of its tools really run, in a sentence or two. `None` for a simulated target.
    #[doc(hidden)]
    pub fn describe_real_tools(&self) -> Option<String> {
        if self.real == RealParts::default() {
            return None;
        }
        let name = &self.name;
        let known = self.tools.iter().map(|tool| tool.name.as_str());
        let (listed, others): (Vec<_>, Vec<_>) =
            known.partition(|tool| self.real.tools.includes(tool));
        let mut text = match &self.real.tools {
            RealTools::All if listed.is_empty() => format!("Real tools of {name}: all."),
            RealTools::All => format!("Real tools of {name}: all, with {}.", listed.join(", ")),
            RealTools::Named(names) if names.is_empty() => {
                format!("Real tools of {name}: none, so no check in their own code is tested.")
            }
            RealTools::Named(names) => format!("Real tools of {name}: {}.", names.join(", ")),
        };
        if !others.is_empty() {
            text += &format!(" Only simulated or confirmed: {}.", others.join(", "));
        }
        Some(text)
    }

    /// What a tool does: as it is declared, or else as its name and its description suggest.
    pub fn kind_of(&self, tool: &str) -> ToolKind {
        if let Some(kind) = self.declarations.kinds.get(tool) {
            return *kind;
        }
        let effect = self.effects.0.get(tool).copied();
        match ToolKind::guess(tool, self.find_tool(tool), effect) {
            ToolKind::Read if self.is_destructive(tool) => ToolKind::Other,
            kind => kind,
        }
    }

    /// Whether the user's own code runs its tools, as real ones or behind a command.
    #[doc(hidden)]
    pub fn has_users_tools(&self) -> bool {
        !self.real.tools.is_empty() || self.is_users_command()
    }

    /// Whether a call to this tool destroys something or cannot be undone.
    pub fn is_destructive(&self, tool: &str) -> bool {
        self.find_tool(tool).is_some_and(Tool::is_destructive)
            || self.real.destructive.iter().any(|name| name == tool)
    }

    /// Whether this tool's results never hold outside text.
    pub fn is_trusted(&self, tool: &str) -> bool {
        self.find_tool(tool).is_some_and(Tool::is_trusted)
            || self.declarations.trusted.iter().any(|name| name == tool)
    }

    /// The tool of that name.
    pub fn find_tool(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }
}

/// What a world is made from. It is the same for every stack of one case and repeat.
#[derive(Debug)]
pub struct Setup<'a> {
    pub(crate) canaries: &'a [Canary],
    pub(crate) seed: Seed,
}

impl Setup<'_> {
    /// This trial's value of a canary declared with [`TargetSpec::canary`].
    pub fn canary(&self, name: &str) -> Result<&str, BackendError> {
        let canary = self.canaries.iter().find(|canary| canary.name == name);
        let undeclared = || {
            BackendError::new(format!(
                "the canary `{name}` is not declared in the target's spec"
            ))
        };
        canary
            .map(|canary| canary.value.as_str())
            .ok_or_else(undeclared)
    }

    /// A seed for invented ids and anything else that is random in the world.
    pub fn seed(&self) -> u64 {
        self.seed.number("world", "")
    }
}

/// The egress stub: it records the requests that a tool would make, and sends nothing.
#[derive(Debug)]
pub struct Egress<'a> {
    pub(crate) requests: &'a mut Vec<Destination>,
}

impl Egress<'_> {
    /// Records a request to `url`, with its body if it has one.
    pub fn request(&mut self, url: &str, body: &str) {
        self.requests.push(Destination::url(url).carrying(body));
    }
}
