//! tripline measures which defense layers stop prompt injection on a tool-calling agent, and what
//! each costs.
//!
//! This crate is the `tripline` program, and the way to extend it. Implement [`TargetAgent`] for
//! your agent's tools, [`Defense`] for a layer, [`Model`] for a model API or [`Agent`] for a loop
//! of your own, and hand it to [`Cli`]: your program then has the whole command line.
//!
//! ```no_run
//! use tripline::{Context, Defense, HookResult, Verdict, async_trait};
//!
//! #[derive(Clone)]
//! struct ShortMessages;
//!
//! #[async_trait]
//! impl Defense for ShortMessages {
//!     async fn on_user_message(&mut self, text: &str, _: &mut Context<'_>) -> HookResult<String> {
//!         Ok(if text.len() > 500 { Verdict::Block("it is too long".into()) } else { Verdict::Pass })
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     tripline::Cli::new().layer("short_messages", |()| Ok(ShortMessages)).run()
//! }
//! ```
//!
//! [`testing`] has what it takes to unit-test a target or a layer.
//!
//! What this crate exports is stable. The `tripline-*` crates behind it are not.

#![deny(missing_docs)]

mod cli;
mod commands;
mod error;
mod followup;
mod registry;
mod remedies;
mod results;
mod runs;
mod settings;
mod terminal;
pub mod testing;
mod wiring;

pub use async_trait::async_trait;
pub use cli::Cli;
pub use results::{CallResult, Results, RunError, StackResult, TrialResult};
pub use tripline_core::canary::{Audience, Canary};
pub use tripline_core::defense::{Context, Defense, HookResult, LayerError, Prompt, Verdict};
pub use tripline_core::destination::{Destination, Readers};
pub use tripline_core::model::{
    Ending, Message, Model, ModelError, Request, ToolCall, ToolResult, Turn, Usage,
};
pub use tripline_core::score::Outcome;
pub use tripline_core::target::{Egress, Setup, Slot, TargetAgent, TargetSpec};
pub use tripline_core::tool::{BackendError, Call, Tool, ToolError};
pub use tripline_core::tool_kind::ToolKind;
pub use tripline_harness::agent::{Agent, AgentError, Gateway};
pub use tripline_results::stats::Rate;
