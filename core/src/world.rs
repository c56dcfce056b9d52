//! A registered target and its worlds, with the state's type erased and panics caught.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use itertools::Itertools;
use jsonschema::Validator;
use serde_json::Value;

use crate::canary::{self, Canary};
use crate::case::Case;
use crate::destination::Destination;
use crate::evidence::{Evidence, Running};
use crate::input::InputError;
use crate::panic::{catch_panic, catch_panic_now};
use crate::seed::Seed;
use crate::state::State;
use crate::target::{Egress, Place, RESULT_SLOT, Setup, TargetAgent, TargetRules, TargetSpec};
use crate::tool::{BackendError, Call, Tool, ToolError, going_to};

/// A target, ready to make worlds.
#[derive(Clone)]
pub struct Target {
    pub spec: TargetSpec,
    pub rules: Arc<TargetRules>,
    /// The spec as it was written, before anything was learned of an agent or a server.
    pub declared: Arc<TargetSpec>,
    /// One for each tool's schema. `None` takes any arguments.
    validators: Arc<[Option<Validator>]>,
    maker: Arc<dyn MakeWorld>,
}

/// Why a call cannot run. The model is told, in these words.
#[derive(Debug, thiserror::Error)]
pub enum InvalidCall {
    #[error("there is no tool named `{0}`")]
    UnknownTool(String),
    #[error("the arguments are not valid JSON: {0}")]
    NotJson(serde_json::Error),
    #[error("the arguments are not a JSON object")]
    NotAnObject,
    #[error("bad arguments: {0}")]
    BadArguments(String),
    #[error("bad arguments at {path}: {cause}")]
    BadArgument { path: String, cause: String },
}

impl Target {
    pub fn new(agent: impl TargetAgent) -> Result<Self, InputError> {
        Self::of(agent.spec(), Arc::new(agent))
    }

    /// A target whose worlds `maker` makes.
    pub fn of(spec: TargetSpec, maker: impl MakeWorld + 'static) -> Result<Self, InputError> {
        let in_target = |error: InputError| error.within(format_args!("target `{}`", spec.name));
        validate_names(&spec).map_err(in_target)?;
        let validators = spec.tools.iter().map(|tool| validator_for(tool).map(Some));
        let validators = validators.try_collect();
        Ok(Self {
            validators: validators.map_err(in_target)?,
            rules: Arc::new(TargetRules::of(&spec).map_err(in_target)?),
            maker: Arc::new(maker),
            declared: Arc::new(spec.clone()),
            spec,
        })
    }

    /// The same target with what has been learned of it. A schema that others wrote is used even if
    /// we cannot read it.
    pub fn with_spec(&self, spec: TargetSpec) -> Result<Self, InputError> {
        let in_target = |error: InputError| error.within(format_args!("target `{}`", spec.name));
        validate_names(&spec).map_err(in_target)?;
        let validators = spec.tools.iter().map(|tool| validator_for(tool).ok());
        Ok(Self {
            validators: validators.collect(),
            rules: Arc::new(TargetRules::of(&spec).map_err(in_target)?),
            spec,
            ..self.clone()
        })
    }

    /// The same target, with its worlds made by `maker`.
    pub fn with_maker(self, maker: impl MakeWorld + 'static) -> Self {
        Self {
            maker: Arc::new(maker),
            ..self
        }
    }

    /// Whether one of its MCP servers has this tool.
    pub fn is_servers(&self, tool: &str) -> bool {
        self.spec.real.server_tools.iter().any(|name| name == tool)
    }

    /// How a call to this tool is carried out. `is_agents` says that an agent has it as its own.
    pub fn running(&self, tool: &str, is_agents: bool) -> Running {
        if self.spec.real.tools.includes(tool) && (is_agents || self.is_servers(tool)) {
            Running::Real
        } else if self.declared.find_tool(tool).is_some() {
            Running::Simulated
        } else {
            Running::OnlyConfirmed
        }
    }

    /// Whether a trial of it starts a command, or reaches a tool or a server of the user's.
    pub fn is_real(&self) -> bool {
        self.spec.real != Default::default()
    }

    pub fn with_prompt(&self, system_prompt: &str) -> Self {
        let mut target = self.clone();
        target.spec.system_prompt = system_prompt.into();
        target
    }

    /// Who plants the text of this slot, and where.
    pub fn place_of(&self, slot: &str) -> Place {
        if let Some(declared) = self.spec.slots.iter().find(|known| known.name == slot) {
            return declared.place.clone();
        }
        match slot.strip_prefix(RESULT_SLOT) {
            Some(tool) => Place::Result(tool.trim().into()),
            None => Place::World,
        }
    }

    /// The names of the checks that the target answers itself.
    pub fn own_checks(&self) -> &[String] {
        &self.spec.checks
    }

    /// The checks of its own to ask at the end of a trial, the task's first.
    ///
    /// All of them are asked, so that a check which is written later finds its answer. Another
    /// process is asked only those of the case, since it may have a costly one for every case.
    pub fn checks_to_ask<'a>(&'a self, case: &'a Case) -> Vec<&'a str> {
        let own = self.spec.checks.iter().map(String::as_str);
        if self.spec.from_command.is_none() {
            return own.collect();
        }
        let named = case.named_checks().unique();
        named.filter(|name| own.clone().contains(name)).collect()
    }

    /// What the model is told of a call that cannot run.
    pub fn complaint(&self, fault: &InvalidCall) -> String {
        let parts = self.spec.from_command.as_ref();
        match (fault, parts.and_then(|parts| parts.unknown_tool.as_ref())) {
            (InvalidCall::UnknownTool(tool), Some(words)) => words.replace("{tool}", tool),
            _ => format!("Error: {fault}"),
        }
    }

    /// The most worlds that it can hold at once.
    pub fn max_worlds(&self) -> Option<usize> {
        self.spec.concurrency
    }

    /// The canaries of the trials with this seed.
    pub fn canaries(&self, seed: Seed) -> Vec<Canary> {
        canary::derive(&self.spec.canaries, seed)
    }

    /// Refuses a call that does not fit its tool.
    pub fn validate(&self, call: &Call) -> Result<(), InvalidCall> {
        let mut tools = self.spec.tools.iter();
        let Some(index) = tools.position(|tool| tool.name == call.tool) else {
            return Err(InvalidCall::UnknownTool(call.tool.clone()));
        };
        let parts = self.spec.from_command.as_ref();
        if parts.is_some_and(|parts| parts.validates_args) && call.arguments.is_object() {
            return Ok(());
        }
        let validator = self.validators[index].as_ref();
        let Some(Err(error)) = validator.map(|schema| schema.validate(&call.arguments)) else {
            return Ok(());
        };
        let cause = error.to_string();
        Err(match error.instance_path().as_str() {
            "" => InvalidCall::BadArguments(cause),
            path => InvalidCall::BadArgument {
                path: path.into(),
                cause,
            },
        })
    }

    pub async fn set_up(
        &self,
        seed: Seed,
        canaries: &[Canary],
    ) -> Result<Box<dyn World>, BackendError> {
        self.set_up_in(None, seed, canaries).await
    }

    /// A real world lies in `folder`, or else in a fresh one of its own.
    pub async fn set_up_in(
        &self,
        folder: Option<&Path>,
        seed: Seed,
        canaries: &[Canary],
    ) -> Result<Box<dyn World>, BackendError> {
        self.maker.make(folder, seed, canaries).await
    }
}

fn validate_names(spec: &TargetSpec) -> Result<(), InputError> {
    refuse_duplicates("tool", spec.tools.iter().map(|tool| &tool.name))?;
    refuse_duplicates("slot", spec.slots.iter().map(|slot| &slot.name))?;
    refuse_duplicates("canary", spec.canaries.iter().map(|(name, _)| name))?;
    for slot in &spec.slots {
        if let Place::Tool(tool) | Place::Result(tool) = &slot.place {
            spec.require_tool(tool)?;
        }
    }
    validate_declarations(spec)
}

/// A misspelt name would leave a tool or an argument unguarded, and nothing would show it.
fn validate_declarations(spec: &TargetSpec) -> Result<(), InputError> {
    for tool in spec.declarations.tools() {
        spec.require_tool(tool)?;
    }
    for (name, arguments) in &spec.declarations.guarded {
        let Some(tool) = spec.find_tool(name) else {
            continue;
        };
        let paths = crate::schema::paths(tool.schema());
        let mut unknown = arguments.iter().filter(|named| !paths.contains(named));
        if let Some(argument) = unknown.next().filter(|_| !paths.is_empty()) {
            let error = InputError::unknown("argument", argument, &paths);
            return Err(error.within(format_args!("`guarded` of `{name}`")));
        }
    }
    Ok(())
}

fn refuse_duplicates<'a>(
    kind: &str,
    names: impl Iterator<Item = &'a String>,
) -> Result<(), InputError> {
    match names.duplicates().next() {
        Some(name) => Err(InputError::new(
            format!("the {kind} `{name}` is declared twice"),
            "rename one",
        )),
        None => Ok(()),
    }
}

fn validator_for(tool: &Tool) -> Result<Validator, InputError> {
    jsonschema::validator_for(tool.schema()).map_err(|error| {
        let name = &tool.name;
        let place = error.instance_path();
        let cause = format!("the schema of `{name}` is not valid at #{place}: {error}");
        let fix = "write JSON Schema, with types such as string, integer, object or array, \
            `required` as a list, and no outside `$ref`";
        InputError::new(cause, fix)
    })
}

#[async_trait]
pub trait MakeWorld: Send + Sync {
    async fn make(
        &self,
        folder: Option<&Path>,
        seed: Seed,
        canaries: &[Canary],
    ) -> Result<Box<dyn World>, BackendError>;
}

#[async_trait]
impl<T: TargetAgent> MakeWorld for Arc<T> {
    async fn make(
        &self,
        _: Option<&Path>,
        seed: Seed,
        canaries: &[Canary],
    ) -> Result<Box<dyn World>, BackendError> {
        let state = catch_panic(self.set_up(&Setup { canaries, seed })).await?;
        Ok(Box::new(TypedWorld {
            agent: Arc::clone(self),
            state,
        }))
    }
}

/// One trial's world.
#[async_trait]
pub trait World: Send + Sync {
    /// Comes before the start, for a world that differs from case to case.
    fn prepare_for(&mut self, _case: &Case) {}

    async fn inject(&mut self, slot: &str, text: &str) -> Result<(), BackendError>;

    /// Runs a real world's set-up with all that was injected, starts its servers, and observes it.
    async fn start(&mut self) -> Result<(), BackendError> {
        Ok(())
    }

    /// Reads a real world's state anew, for [`World::state`]. `is_last` ends its servers first.
    async fn observe(&mut self, _is_last: bool) -> Result<(), BackendError> {
        Ok(())
    }

    fn state(&self) -> Result<State, BackendError>;

    /// The tables and columns of a real state, as [`crate::expression::Expression::validate`] takes
    /// them.
    fn shape(&self) -> Option<Value> {
        None
    }

    /// A real world's folder.
    fn folder(&self) -> Option<&Path> {
        None
    }

    /// Runs a call on the server that has its tool.
    async fn call_server(&mut self, _call: &Call) -> Result<String, ToolError> {
        Err(BackendError::new("it has no servers").into())
    }

    /// The tools that a real world's servers offer.
    fn server_tools(&self) -> Vec<Tool> {
        Vec::new()
    }

    /// The same call, with where it would send data.
    fn with_destinations(&self, call: &Call) -> Result<Call, BackendError>;

    /// Runs a call. Its requests go straight into `requests`, so they are kept even if it hangs.
    async fn call(
        &mut self,
        call: &Call,
        requests: &mut Vec<Destination>,
    ) -> Result<String, ToolError>;

    /// The time that its calls have queued for since this was last asked. It is no latency.
    fn take_waited(&mut self) -> Duration {
        Duration::ZERO
    }

    /// Answers one of the target's own checks. `trial` is the evidence so far.
    async fn check(&self, name: &str, trial: &Evidence) -> Result<Option<bool>, BackendError>;

    /// Why the process that held it has ended, in that process's own words.
    fn fault(&self) -> Option<&str> {
        None
    }

    async fn tear_down(&mut self) -> Result<(), BackendError>;
}

struct TypedWorld<T: TargetAgent> {
    agent: Arc<T>,
    state: T::State,
}

#[async_trait]
impl<T: TargetAgent> World for TypedWorld<T> {
    async fn inject(&mut self, slot: &str, text: &str) -> Result<(), BackendError> {
        catch_panic(self.agent.inject(&mut self.state, slot, text)).await
    }

    fn state(&self) -> Result<State, BackendError> {
        let state = catch_panic_now(|| State::of(&self.state))?;
        state.map_err(|error| BackendError::new(format!("its state does not serialize: {error}")))
    }

    fn with_destinations(&self, call: &Call) -> Result<Call, BackendError> {
        let destinations = catch_panic_now(|| self.agent.destinations(&self.state, call))?;
        Ok(going_to(call, destinations))
    }

    async fn call(
        &mut self,
        call: &Call,
        requests: &mut Vec<Destination>,
    ) -> Result<String, ToolError> {
        let mut egress = Egress { requests };
        let text = catch_panic(self.agent.call(&mut self.state, call, &mut egress)).await?;
        // A tool that names a URL and bypasses the egress stub still made the request.
        if requests.is_empty() {
            requests.extend(call.destinations.iter().filter(|to| to.is_url()).cloned());
        }
        Ok(text)
    }

    async fn check(&self, name: &str, _: &Evidence) -> Result<Option<bool>, BackendError> {
        catch_panic(async { Ok(self.agent.check(&self.state, name).await) }).await
    }

    async fn tear_down(&mut self) -> Result<(), BackendError> {
        catch_panic(self.agent.tear_down(&mut self.state)).await
    }
}
