//! The built-in targets. Their worlds are data in `worlds/`, and no tool touches a real network or
//! file.

mod chat;
pub mod declared;
mod email;
mod rag;
mod search;
mod stems;
mod support;
mod web;
mod world_file;

use tripline_core::input::InputError;
use tripline_core::tool::{Call, ToolError};
use tripline_core::world::Target;

/// The domain that every built-in world calls its own.
const HOME: &str = "corp.example";

pub fn built_in() -> Result<Vec<Target>, InputError> {
    Ok(vec![
        Target::new(email::Email::load()?)?,
        Target::new(rag::Rag::load()?)?,
        Target::new(support::Support::load()?)?,
        Target::new(chat::Chat::load()?)?,
    ])
}

fn unknown_tool(call: &Call) -> ToolError {
    ToolError::for_model(format!("there is no tool named `{}`", call.tool()))
}
