//! Checks a tool's name in a layer's settings. A misspelt one would make a rule that never fires.

use itertools::Itertools;
use tripline_core::input::InputError;
use tripline_core::target::TargetSpec;

pub fn require_known(name: &str, targets: &[&TargetSpec]) -> Result<(), InputError> {
    if targets.iter().any(|spec| spec.find_tool(name).is_some()) {
        return Ok(());
    }
    // An agent may yet offer it, unless it is nearly the name of a tool that some agent has.
    let with_unlisted = || targets.iter().filter(|spec| spec.real.has_unlisted_tools);
    if with_unlisted().next().is_some()
        && with_unlisted().all(|spec| spec.require_tool(name).is_ok())
    {
        return Ok(());
    }
    let tools = targets.iter().flat_map(|spec| &spec.tools);
    Err(InputError::unknown(
        "tool",
        name,
        tools.map(|tool| &tool.name).unique(),
    ))
}
