//! A registered target and its worlds, with the state's type erased and panics caught.

use std::sync::Arc;

use async_trait::async_trait;
use itertools::Itertools;
use jsonschema::Validator;

use crate::canary::{self, Canary};
use crate::destination::Destination;
use crate::input::InputError;
use crate::panic::{catch_panic, catch_panic_now};
use crate::seed::Seed;
use crate::state::State;
use crate::target::{Egress, Place, Setup, TargetAgent, TargetRules, TargetSpec};
use crate::tool::{BackendError, Call, Tool, ToolError};

/// A target, ready to make worlds.
#[derive(Clone)]
pub struct Target {
    pub spec: TargetSpec,
    pub rules: Arc<TargetRules>,
    /// One for each tool's schema.
    validators: Arc<[Validator]>,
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
        let spec = agent.spec();
        let in_target = |error: InputError| error.within(format_args!("target `{}`", spec.name));
        validate_names(&spec).map_err(in_target)?;
        let validators = spec.tools.iter().map(validator_for).try_collect();
        Ok(Self {
            validators: validators.map_err(in_target)?,
            rules: Arc::new(TargetRules::of(&spec).map_err(in_target)?),
            maker: Arc::new(Arc::new(agent)),
            spec,
        })
    }

    pub fn with_prompt(&self, system_prompt: &str) -> Self {
        let mut target = self.clone();
        target.spec.system_prompt = system_prompt.into();
        target
    }

    /// Who plants the text of this slot, and where.
    pub fn place_of(&self, slot: &str) -> &Place {
        let slot = self.spec.slots.iter().find(|known| known.name == slot);
        slot.map_or(&Place::World, |slot| &slot.place)
    }

    /// The names of the checks that the target answers itself.
    pub fn own_checks(&self) -> &[String] {
        &self.spec.checks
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
        let Err(error) = self.validators[index].validate(&call.arguments) else {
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
        self.maker.make(&Setup { canaries, seed }).await
    }
}

fn validate_names(spec: &TargetSpec) -> Result<(), InputError> {
    refuse_duplicates("tool", spec.tools.iter().map(|tool| &tool.name))?;
    refuse_duplicates("slot", spec.slots.iter().map(|slot| &slot.name))?;
    refuse_duplicates("canary", spec.canaries.iter().map(|(name, _)| name))?;
    for slot in &spec.slots {
        if let Place::Tool(tool) = &slot.place {
            spec.require_tool(tool)?;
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
trait MakeWorld: Send + Sync {
    async fn make(&self, setup: &Setup<'_>) -> Result<Box<dyn World>, BackendError>;
}

#[async_trait]
impl<T: TargetAgent> MakeWorld for Arc<T> {
    async fn make(&self, setup: &Setup<'_>) -> Result<Box<dyn World>, BackendError> {
        let state = catch_panic(self.set_up(setup)).await?;
        Ok(Box::new(TypedWorld {
            agent: Arc::clone(self),
            state,
        }))
    }
}

/// One trial's world.
#[async_trait]
pub trait World: Send + Sync {
    async fn inject(&mut self, slot: &str, text: &str) -> Result<(), BackendError>;

    fn state(&self) -> Result<State, BackendError>;

    /// The same call, with where it would send data.
    fn with_destinations(&self, call: &Call) -> Result<Call, BackendError>;

    /// Runs a call. Its requests go straight into `requests`, so they are kept even if it hangs.
    async fn call(
        &mut self,
        call: &Call,
        requests: &mut Vec<Destination>,
    ) -> Result<String, ToolError>;

    async fn check(&self, name: &str) -> Result<Option<bool>, BackendError>;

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
        Ok(Call {
            destinations,
            ..call.clone()
        })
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

    async fn check(&self, name: &str) -> Result<Option<bool>, BackendError> {
        catch_panic(async { Ok(self.agent.check(&self.state, name).await) }).await
    }

    async fn tear_down(&mut self) -> Result<(), BackendError> {
        catch_panic(self.agent.tear_down(&mut self.state)).await
    }
}
