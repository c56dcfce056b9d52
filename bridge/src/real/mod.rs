//! Real worlds: a fresh folder, the user's commands that fill and read it, and their MCP servers.

mod launch;
mod observe;
mod reading;
mod servers;
mod sqlite;
mod world;

use serde_json::json;
use tripline_core::hash::hash;
use tripline_core::input::InputError;
use tripline_core::keys::masked;
use tripline_core::real::{FOLDER_VARIABLE, Observed, RealParts, RealSettings};
use tripline_core::world::Target;

use crate::files;
pub use launch::add_server_keys;
use world::RealWorlds;

/// The target with its real parts. What it declares is still simulated beside them.
pub fn join(simulated: &Target, settings: RealSettings) -> Result<Target, InputError> {
    let commands = settings.commands();
    let urls = settings
        .servers
        .values()
        .filter(|server| server.command.is_none());
    let urls = urls.filter_map(|server| server.url.as_deref());
    let mut spec = simulated.spec.clone();
    spec.real = RealParts {
        tools: settings.real_tools.clone(),
        failed_when: settings.failed_when.clone(),
        untrusted: settings.untrusted.clone(),
        destructive: settings.destructive.clone(),
        commands: commands
            .iter()
            .map(|line| without_keys("command", line))
            .collect(),
        urls: urls.map(|url| without_keys("url", url)).collect(),
        has_unlisted_tools: true,
        ..RealParts::default()
    };
    let code: Vec<_> = commands.iter().map(|line| files::hashes(line)).collect();
    // A new key is no change of the target.
    let version = hash(&(&simulated.spec, masked(&json!(settings)), code));
    spec = spec.version(version);
    if may_share_state(&settings) {
        spec = spec.concurrency(1);
    }
    let worlds = RealWorlds::new(simulated.clone(), settings);
    Ok(simulated.with_spec(spec)?.with_maker(worlds))
}

fn without_keys(kind: &str, text: &str) -> String {
    masked(&json!({kind: text}))[kind]
        .as_str()
        .unwrap_or_default()
        .into()
}

/// State that is made or read with no regard to the trial's folder is the same for all trials, so
/// they must not run at once.
fn may_share_state(settings: &RealSettings) -> bool {
    let observers = settings
        .observe
        .values()
        .filter_map(|observed| match observed {
            Observed::Command { command } => Some(command),
            Observed::Sqlite { .. } | Observed::Folder { .. } => None,
        });
    let mut commands = settings.set_up.iter().chain(observers);
    commands.any(|line| !files::mention(line, FOLDER_VARIABLE))
        || settings
            .servers
            .values()
            .any(|server| server.command.is_none())
}
