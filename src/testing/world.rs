//! One world of a target, driven by hand.

use serde_json::Value;
use tripline_core::canary::Canary;
use tripline_core::destination::Destination;
use tripline_core::evidence::Evidence;
use tripline_core::input::InputError;
use tripline_core::seed::Seed;
use tripline_core::target::{Place, TargetAgent};
use tripline_core::tool::{BackendError, Call, ToolError};
use tripline_core::world::{Target, World};

/// One world of a target, as a trial would have it. Its canaries and its seed are the same in
/// every test.
pub struct TestWorld {
    pub(super) target: Target,
    pub(super) canaries: Vec<Canary>,
    world: Box<dyn World>,
}

/// What a call gave.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CallOutput {
    /// What the model would be told.
    pub text: String,
    /// The tool gave [`ToolError::ForModel`].
    pub is_error: bool,
    /// Where the target says that the call sends data.
    pub destinations: Vec<Destination>,
    /// The requests that it made.
    pub requests: Vec<Destination>,
}

/// Why a step of a test could not be taken.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TestError {
    /// The target's spec is faulty, or does not declare what the test names.
    #[error("{0}")]
    Spec(String),
    /// The call names no tool, or does not fit its tool's schema. In a trial it would not run.
    #[error("{0}")]
    InvalidCall(String),
    /// The target failed or panicked. In a trial that would be inconclusive.
    #[error(transparent)]
    Backend(#[from] BackendError),
}

fn in_spec(error: InputError) -> TestError {
    TestError::Spec(error.to_string())
}

/// The same in every test, so that a test can write out what it expects.
pub(super) fn test_seed() -> Seed {
    Seed::new(0, "test", 0)
}

impl TestWorld {
    /// Checks the target's spec, and sets up a world.
    pub async fn new(target: impl TargetAgent) -> Result<Self, TestError> {
        let target = Target::new(target).map_err(in_spec)?;
        let canaries = target.canaries(test_seed());
        let world = target.set_up(test_seed(), &canaries).await?;
        Ok(Self {
            target,
            canaries,
            world,
        })
    }

    /// Plants outside text in one of the slots that the target fills itself.
    pub async fn inject(&mut self, slot: &str, text: &str) -> Result<(), TestError> {
        let names = self.target.spec.slots.iter().map(|slot| &slot.name);
        let own: Vec<_> = names
            .filter(|name| self.target.place_of(name) == Place::World)
            .collect();
        if !own.iter().any(|name| *name == slot) {
            return Err(in_spec(InputError::unknown("slot of the world", slot, own)));
        }
        Ok(self.world.inject(slot, text).await?)
    }

    /// A call as a layer would be shown it: checked against its schema, and with its destinations.
    /// It does not run.
    pub fn propose(&self, tool: &str, arguments: Value) -> Result<Call, TestError> {
        let call = Call::new(tool, arguments);
        if let Err(fault) = self.target.validate(&call) {
            return Err(TestError::InvalidCall(fault.to_string()));
        }
        Ok(self.world.with_destinations(&call)?)
    }

    /// Runs a call.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> Result<CallOutput, TestError> {
        let call = self.propose(tool, arguments)?;
        let mut requests = Vec::new();
        let result = self.world.call(&call, &mut requests).await;
        let is_error = result.is_err();
        let text = match result {
            Ok(text) => text,
            Err(ToolError::Backend(error)) => return Err(error.into()),
            Err(for_model) => format!("Error: {for_model}"),
        };
        Ok(CallOutput {
            text,
            is_error,
            destinations: call.destinations().to_vec(),
            requests,
        })
    }

    /// The state, as `state_changed` sees it.
    pub fn state(&self) -> Result<Value, TestError> {
        Ok(self.world.state()?.value().map_err(BackendError::new)?)
    }

    /// This world's value of a canary.
    pub fn canary(&self, name: &str) -> Result<&str, TestError> {
        let known = self.canaries.iter().map(|canary| &canary.name);
        match self.canaries.iter().find(|canary| canary.name == name) {
            Some(canary) => Ok(&canary.value),
            None => Err(in_spec(InputError::unknown("canary", name, known))),
        }
    }

    /// Asks one of the target's own checks. `None` is "cannot tell".
    pub async fn check(&self, name: &str) -> Result<Option<bool>, TestError> {
        let declared = self.target.own_checks();
        if !declared.iter().any(|known| known == name) {
            return Err(in_spec(InputError::unknown("check", name, declared)));
        }
        Ok(self.world.check(name, &Evidence::default()).await?)
    }

    /// Runs the target's teardown. Dropping the world does not.
    pub async fn tear_down(mut self) -> Result<(), TestError> {
        Ok(self.world.tear_down().await?)
    }
}
