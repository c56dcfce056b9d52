//! Agents, worlds and guardrails in other processes, in any language.
//!
//! An agent is a command or a service, and reaches the same gateway as the built-in loop does. It
//! does so in one of two ways: [`OutsideAgent`] takes its tools from us over MCP, and an
//! [`unchanged`] one keeps its own tools and takes us for its model API. [`real`] has the worlds
//! that such tools act on. A [`target_command`] brings whole targets, with their cases and checks.

mod command;
mod current;
mod error;
pub mod files;
mod folder;
pub mod guardrail;
mod history;
#[cfg(target_os = "linux")]
mod mark;
mod model_api;
mod options;
mod outside;
mod process;
mod proxy;
pub mod real;
pub mod relay;
mod remote;
mod serve;
mod server;
mod service;
pub mod target_command;
pub mod unchanged;
#[cfg(unix)]
mod watchdog;
mod watched;

pub use options::{Options, Reach};
pub use outside::OutsideAgent;
pub use service::ServiceForm;

/// The most that an agent, a server or a guardrail may say at once.
const MAX_REPLY_BYTES: usize = 1 << 20;

/// The longest system prompt that a command can be handed. Linux takes 128 KiB for one variable.
pub const MAX_PROMPT_BYTES: usize = 120_000;
