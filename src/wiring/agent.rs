//! The outside agent that the settings describe.

use tripline_core::input::InputError;
use tripline_harness::plan::PlannedModel;

use crate::settings::Settings;

/// Its name among the models.
pub const AGENT: &str = "agent";

#[cfg(feature = "bridge")]
pub fn resolve(settings: &Settings) -> Result<PlannedModel, InputError> {
    use std::net::Ipv4Addr;
    use std::sync::Arc;

    use serde_json::json;
    use tripline_bridge::{Options, OutsideAgent, Reach};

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
    })
}

#[cfg(not(feature = "bridge"))]
pub fn resolve(_: &Settings) -> Result<PlannedModel, InputError> {
    Err(InputError::new(
        "this program was built without outside agents",
        "turn on tripline's `bridge` feature",
    ))
}
