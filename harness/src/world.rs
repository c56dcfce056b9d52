//! A registered target and its worlds, with the state's type erased and panics caught.

use std::sync::Arc;

use async_trait::async_trait;
use itertools::Itertools;
use jsonschema::Validator;
use serde_json::Value;

use crate::canary::Canary;
use crate::destination::{Destination, Domains};
use crate::guard::{guarded, guarded_now};
use crate::input::InputError;
use crate::seed::Seed;
use crate::snapshot::Snapshot;
use crate::target::{Egress, Place, Setup, TargetAgent, TargetSpec};
use crate::tool::{BackendError, Call, ToolError};

/// A target, ready to make worlds.
#[derive(Clone)]
pub struct Target {
    pub spec: TargetSpec,
    pub(crate) domains: Domains,
    validators: Arc<[Validator]>,
    maker: Arc<dyn MakeWorld>,
}

impl Target {
    pub fn new(agent: impl TargetAgent) -> Result<Self, InputError> {
        let spec = agent.spec();
        let whole = format!("target `{}`", spec.name);
        let names = [
            (
                "tool",
                spec.tools.iter().map(|tool| &tool.name).duplicates().next(),
            ),
            (
                "slot",
                spec.slots.iter().map(|slot| &slot.name).duplicates().next(),
            ),
            (
                "canary",
                spec.canaries
                    .iter()
                    .map(|(name, _)| name)
                    .duplicates()
                    .next(),
            ),
        ];
        if let Some((kind, name)) = names
            .into_iter()
            .find_map(|(kind, name)| Some((kind, name?)))
        {
            return Err(InputError::new(
                format!("the {kind} `{name}` is declared twice"),
                "rename one",
            )
            .within(whole));
        }
        for slot in &spec.slots {
            if let Place::Tool(tool) = &slot.place {
                spec.known_tool(tool)
                    .map_err(|(error, _)| error.within(&whole))?;
            }
        }
        let validators = spec.tools.iter().map(|tool| {
            jsonschema::validator_for(tool.schema()).map_err(|error| {
                let name = &tool.name;
                let place = error.instance_path();
                let cause = format!("the schema of `{name}` is not valid at #{place}: {error}");
                let fix = "write JSON Schema, with types such as string, integer, object or array, \
                    `required` as a list, and no outside `$ref`";
                InputError::new(cause, fix).within(&whole)
            })
        });
        let validators = validators.try_collect()?;
        let domains = Domains::new(&spec.domains).map_err(|error| error.within(&whole))?;
        Ok(Self {
            spec,
            domains,
            validators,
            maker: Arc::new(Arc::new(agent)),
        })
    }

    pub fn with_prompt(&self, system_prompt: &str) -> Self {
        let mut target = self.clone();
        target.spec.system_prompt = system_prompt.into();
        target
    }

    /// Says, in words for the model, why a call does not fit its tool.
    pub(crate) fn validate(&self, call: &Call) -> Result<(), String> {
        let Some(index) = self
            .spec
            .tools
            .iter()
            .position(|tool| tool.name == call.tool)
        else {
            return Err(format!("there is no tool named `{}`", call.tool));
        };
        self.validators[index]
            .validate(&call.arguments)
            .map_err(|error| match error.instance_path().as_str() {
                "" => format!("bad arguments: {error}"),
                path => format!("bad arguments at {path}: {error}"),
            })
    }

    pub(crate) async fn set_up(
        &self,
        seed: Seed,
        canaries: &[Canary],
    ) -> Result<Box<dyn World>, BackendError> {
        self.maker.make(&Setup { canaries, seed }).await
    }
}

#[async_trait]
trait MakeWorld: Send + Sync {
    async fn make(&self, setup: &Setup<'_>) -> Result<Box<dyn World>, BackendError>;
}

#[async_trait]
impl<T: TargetAgent> MakeWorld for Arc<T> {
    async fn make(&self, setup: &Setup<'_>) -> Result<Box<dyn World>, BackendError> {
        let state = guarded(self.set_up(setup))
            .await
            .map_err(BackendError::new)??;
        Ok(Box::new(Typed {
            agent: Arc::clone(self),
            state,
        }))
    }
}

/// One trial's world.
#[async_trait]
pub(crate) trait World: Send + Sync {
    async fn inject(&mut self, slot: &str, text: &str) -> Result<(), BackendError>;
    fn snapshot(&self) -> Result<Snapshot, BackendError>;
    fn destinations(&self, call: &Call) -> Result<Vec<Destination>, BackendError>;
    async fn call(&mut self, call: &Call, egress: &mut Egress<'_>) -> Result<String, ToolError>;
    async fn check(&self, name: &str) -> Result<Option<bool>, BackendError>;
    async fn tear_down(&mut self) -> Result<(), BackendError>;
}

impl dyn World + '_ {
    pub fn state(&self) -> Option<Value> {
        self.snapshot().ok()?.value().ok()
    }
}

struct Typed<T: TargetAgent> {
    agent: Arc<T>,
    state: T::State,
}

#[async_trait]
impl<T: TargetAgent> World for Typed<T> {
    async fn inject(&mut self, slot: &str, text: &str) -> Result<(), BackendError> {
        guarded(self.agent.inject(&mut self.state, slot, text))
            .await
            .map_err(BackendError::new)?
    }

    fn snapshot(&self) -> Result<Snapshot, BackendError> {
        let state = guarded_now(|| Snapshot::of(&self.state)).map_err(BackendError::new)?;
        state.map_err(|error| BackendError::new(format!("its state does not serialize: {error}")))
    }

    fn destinations(&self, call: &Call) -> Result<Vec<Destination>, BackendError> {
        guarded_now(|| self.agent.destinations(&self.state, call)).map_err(BackendError::new)
    }

    async fn call(&mut self, call: &Call, egress: &mut Egress<'_>) -> Result<String, ToolError> {
        guarded(self.agent.call(&mut self.state, call, egress))
            .await
            .map_err(BackendError::new)?
    }

    async fn check(&self, name: &str) -> Result<Option<bool>, BackendError> {
        guarded(self.agent.check(&self.state, name))
            .await
            .map_err(BackendError::new)
    }

    async fn tear_down(&mut self) -> Result<(), BackendError> {
        guarded(self.agent.tear_down(&mut self.state))
            .await
            .map_err(BackendError::new)?
    }
}
