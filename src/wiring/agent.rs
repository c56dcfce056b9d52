//! The outside agent that the settings describe.

use tripline_core::input::InputError;
use tripline_harness::plan::{Plan, PlannedModel};

use crate::settings::{Loaded, Settings};

/// Its name among the models.
pub const AGENT: &str = "agent";

#[cfg(feature = "bridge")]
pub fn resolve(settings: &Settings) -> Result<PlannedModel, InputError> {
    use std::net::Ipv4Addr;
    use std::sync::Arc;

    use serde_json::json;
    use tripline_bridge::{Options, OutsideAgent, Reach, files};

    use crate::settings::AgentFormat;

    let reach = match (settings.agent.clone(), settings.agent_url.clone()) {
        (Some(line), None) => Reach::Command(line),
        (None, Some(url)) => {
            let chat = settings
                .agent_format
                .map_or(url.contains("/chat/completions"), |format| {
                    format == AgentFormat::Chat
                });
            Reach::Service(url, chat)
        }
        _ => {
            return Err(InputError::new(
                "both `agent` and `agent_url` are set",
                "remove one",
            ));
        }
    };
    let options = Options {
        reach,
        allow: settings.agent_allow.clone().unwrap_or_default(),
        sealed: settings.agent_sealed.unwrap_or(false),
        own_prompt: settings.agent_own_prompt.unwrap_or(false),
        uses_prompt: settings.agent_uses_prompt.unwrap_or(false),
        listen: settings
            .agent_listen
            .unwrap_or((Ipv4Addr::LOCALHOST, 0).into()),
        host: settings.agent_host.clone(),
    };
    let Options {
        allow,
        sealed,
        own_prompt,
        ..
    } = &options;
    let recorded = json!({"command": settings.agent, "url": settings.agent_url, "allow": allow, "sealed": sealed, "own_prompt": own_prompt});
    Ok(PlannedModel::Outside {
        name: AGENT.into(),
        agent: Arc::new(OutsideAgent::new(options)?),
        settings: recorded,
        files: settings
            .agent
            .as_deref()
            .map(files::hashes)
            .unwrap_or_default(),
    })
}

/// Refuses a plan in which an outside agent could not start, or would not be held by a cap.
pub fn validate(plan: &Plan, loaded: &Loaded) -> Result<(), InputError> {
    let settings = &loaded.settings;
    let has_agent = plan.models.iter().any(|model| model.info().outside);
    let unseen_caps = [
        ("max_tokens", settings.max_tokens.is_some()),
        ("max_cost", settings.max_cost.is_some()),
    ];
    if let Some((key, _)) = unseen_caps.iter().find(|(_, is_set)| *is_set)
        && has_agent
        && settings.max_calls.is_none()
    {
        let cause = "an outside agent's tokens are not seen, so this cap cannot hold it";
        let fix = "add --max-calls, which counts each message to the agent";
        return Err(InputError::new(cause, fix).at(loaded.place(key, &[])));
    }
    #[cfg(feature = "bridge")]
    if settings.agent.is_some() && settings.agent_own_prompt != Some(true) {
        plan.targets
            .iter()
            .try_for_each(|target| fit_prompt(&target.spec))?;
    }
    Ok(())
}

#[cfg(feature = "bridge")]
fn fit_prompt(target: &tripline_core::target::TargetSpec) -> Result<(), InputError> {
    let most = tripline_bridge::MAX_PROMPT_BYTES;
    if target.system_prompt.len() <= most && !target.system_prompt.contains('\0') {
        return Ok(());
    }
    let cause = format!(
        "the system prompt of `{}` has {} bytes, and a variable holds {most}, with no zero byte",
        target.name,
        target.system_prompt.len()
    );
    let fix = "shorten it, reach the agent with --agent-url, or add --agent-own-prompt";
    Err(InputError::new(cause, fix).at("--agent"))
}

#[cfg(not(feature = "bridge"))]
pub fn resolve(_: &Settings) -> Result<PlannedModel, InputError> {
    Err(InputError::new(
        "this program was built without outside agents",
        "turn on tripline's `bridge` feature",
    ))
}
