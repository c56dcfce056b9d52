//! The outside agent that the settings describe.

use std::sync::Arc;

#[cfg(feature = "bridge")]
use serde_json::json;
#[cfg(feature = "bridge")]
use tripline_bridge::{Options, OutsideAgent, Reach, ServiceForm, files};
use tripline_core::input::InputError;
use tripline_core::world::Target;
use tripline_harness::plan::{Plan, PlannedModel};
use tripline_harness::proof::Prover;
use tripline_harness::unchanged::UnchangedAgent;

use crate::registry::Registry;
use crate::settings::{Loaded, Settings};

/// Its name among the models.
pub const AGENT: &str = "agent";

/// The agent, behind `served` if we are its model API.
#[cfg(feature = "bridge")]
pub fn resolve(
    registry: &Registry,
    settings: &Settings,
    served: Option<PlannedModel>,
) -> Result<PlannedModel, InputError> {
    let options = options(settings)?;
    let command = settings.agent.as_ref().or(settings.agent_start.as_ref());
    let files = command.map(|line| files::hashes(line)).unwrap_or_default();
    let mut recorded = json!({
        "command": command,
        "url": settings.agent_url,
        "allow": options.allow,
        "sealed": options.sealed,
        "own_prompt": options.own_prompt,
    });
    if settings.agent_body.is_some() || settings.agent_reply.is_some() {
        recorded["body"] = json!(settings.agent_body);
        recorded["reply"] = json!(settings.agent_reply);
    }
    if options.stateless {
        recorded["stateless"] = json!(true);
    }
    if settings.agent_uses_prompt == Some(true) {
        recorded["uses_prompt"] = json!(true);
    }
    if settings.agent_format.is_some() {
        recorded["format"] = json!(settings.agent_format);
    }
    let name = AGENT.into();
    Ok(match served {
        None => PlannedModel::Outside {
            name,
            agent: Arc::new(OutsideAgent::new(options)?),
            settings: recorded,
            files,
        },
        Some(model) => PlannedModel::Unchanged {
            name,
            agent: unchanged(registry, settings)?,
            model: Box::new(model),
            settings: recorded,
            files,
        },
    })
}

/// A command has one such agent, since all its plans share the port that the agent is pointed at.
#[cfg(feature = "bridge")]
pub fn unchanged(
    registry: &Registry,
    settings: &Settings,
) -> Result<Arc<dyn UnchangedAgent>, InputError> {
    if let Some(agent) = registry.unchanged_agent.get() {
        return Ok(Arc::clone(agent));
    }
    let aliases = settings.aliases.iter().flat_map(|aliases| aliases.values());
    let key_variables = aliases.flat_map(|alias| alias.key_variables()).collect();
    let agent = tripline_bridge::unchanged::agent(options(settings)?, key_variables)?;
    Ok(Arc::clone(registry.unchanged_agent.get_or_init(|| agent)))
}

#[cfg(feature = "bridge")]
fn options(settings: &Settings) -> Result<Options, InputError> {
    Ok(Options {
        reach: reach(settings)?,
        allow: settings.agent_allow.clone().unwrap_or_default(),
        sealed: settings.agent_sealed.unwrap_or(false),
        stateless: settings.agent_stateless.unwrap_or(false),
        own_prompt: settings.agent_own_prompt.unwrap_or(false),
        uses_prompt: settings.agent_uses_prompt.unwrap_or(false),
        listen: settings
            .agent_listen
            .unwrap_or((std::net::Ipv4Addr::LOCALHOST, 0).into()),
        host: settings.agent_host.clone(),
    })
}

#[cfg(feature = "bridge")]
fn reach(settings: &Settings) -> Result<Reach, InputError> {
    let form = |url: &str| ServiceForm {
        chat: match settings.agent_format {
            Some(format) => format == crate::settings::AgentFormat::Chat,
            None => url.contains("/chat/completions"),
        },
        body: settings.agent_body.clone(),
        reply: settings.agent_reply.clone(),
    };
    let refuse = |cause: &str, fix: &str| Err(InputError::new(cause, fix));
    match (&settings.agent, &settings.agent_start, &settings.agent_url) {
        (Some(line), None, None) => Ok(Reach::Command(line.clone())),
        (None, None, Some(path)) if path.starts_with('/') => refuse(
            "`agent_url` is only a path, and nothing starts the service",
            "add `agent_start`, or write the whole URL",
        ),
        (None, None, Some(url)) => Ok(Reach::Service(url.clone(), form(url))),
        (None, Some(line), Some(path)) => Ok(Reach::Started {
            line: line.clone(),
            path: path.clone(),
            form: form(path),
        }),
        (None, Some(_), None) => refuse(
            "nothing says where the service takes messages",
            "add `agent_url` with the path, such as /chat",
        ),
        (None, None, None) => refuse(
            "there is no agent to serve a model to",
            "add --agent, or --agent-start with --agent-url",
        ),
        (Some(_), Some(_), _) => refuse("both `agent` and `agent_start` are set", "remove one"),
        (Some(_), None, Some(_)) => refuse("both `agent` and `agent_url` are set", "remove one"),
    }
}

/// Refuses a plan in which an outside agent could not start, or would not be held by a cap.
pub fn validate(plan: &Plan, loaded: &Loaded) -> Result<(), InputError> {
    let settings = &loaded.settings;
    let has_agent = plan.models.iter().any(|model| model.info().is_unseen());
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
            .try_for_each(|target| match settings.agent_model {
                Some(_) => fit_prompt(&target.declared),
                None => fit_prompt(&target.spec),
            })?;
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
pub fn resolve(
    _: &Registry,
    _: &Settings,
    _: Option<PlannedModel>,
) -> Result<PlannedModel, InputError> {
    Err(crate::registry::without_bridge())
}

#[cfg(not(feature = "bridge"))]
pub fn unchanged(_: &Registry, _: &Settings) -> Result<Arc<dyn UnchangedAgent>, InputError> {
    Err(crate::registry::without_bridge())
}

/// Whether a command, or a file that it names, holds this text.
pub fn mentions(command: &str, text: &str) -> bool {
    #[cfg(feature = "bridge")]
    return files::mention(command, text);
    #[cfg(not(feature = "bridge"))]
    command.contains(text)
}

/// What a target's cases are proven with: `obedient`, behind the agent if we serve it a model.
pub fn prover(
    registry: &Registry,
    loaded: &Loaded,
    target: &Arc<Target>,
) -> Result<Prover, InputError> {
    let settings = &loaded.settings;
    let mut model = PlannedModel::obedient();
    if settings.agent_model.is_some() {
        model = resolve(registry, settings, Some(model))?;
    }
    Ok(Prover {
        target: Arc::clone(target),
        model,
        timeout: super::learn::timeout(settings),
        keys: super::models::keys(registry, settings, &[]),
    })
}
