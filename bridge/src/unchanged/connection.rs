//! What joins one process of an agent to us: its token, its addresses and its egress stub.

use std::path::Path;
use std::sync::Arc;

use tripline_core::real::FolderAlias;
use tripline_harness::agent::{AgentError, Bridge, Gateway};

use super::environment;
use crate::error::PeerError;
use crate::folder;
use crate::model_api::{Caller, ModelApi};
use crate::server::{ToolServer, TrialAddresses};

const NO_REQUEST: &str = "it sent no request to tripline's model API";
const WRONG_KEY: &str = "a request came with a key that is not the trial's, so its key is likely \
    set in its code, or by a .env that overrules the environment";
const NOT_REDIRECTED: &str = "its base URL is likely set in its code, or by a .env that overrules \
    the environment: let its SDK read OPENAI_BASE_URL, ANTHROPIC_BASE_URL or GOOGLE_GEMINI_BASE_URL";

pub struct Connector {
    pub server: ToolServer,
    pub api: Arc<ModelApi>,
    /// The variables in which the user's settings have a model's key.
    pub key_variables: Vec<String>,
}

impl Connector {
    pub async fn connect(&self) -> Result<Connection, AgentError> {
        let addresses = self.server.open().await;
        let addresses = addresses
            .map_err(|error| AgentError::new(format!("cannot serve its model: {error}")))?;
        // Some agents refuse a key that does not look like one.
        let token = format!("sk-{}", addresses.token);
        let caller = Arc::new(Caller::new(token, addresses.trial.clone()));
        self.api.admit(&caller);
        Ok(Connection {
            model_variables: environment::variables(
                &addresses.origin,
                &caller.token,
                &self.key_variables,
            ),
            addresses,
            caller,
            api: Arc::clone(&self.api),
        })
    }
}

pub struct Connection {
    pub addresses: TrialAddresses,
    pub caller: Arc<Caller>,
    model_variables: Vec<(String, String)>,
    api: Arc<ModelApi>,
}

impl Connection {
    /// The environment of a process whose trials are in `folder`.
    pub fn variables(&self, folder: &Path) -> Vec<(String, String)> {
        let mut variables = self.addresses.variables();
        variables.extend_from_slice(&self.model_variables);
        variables.push(folder::variable(folder));
        variables
    }

    /// Leads the process's requests to this trial while `replying` hands it a message.
    pub async fn reply(
        &self,
        gateway: &Gateway,
        folder: &Path,
        replying: impl Future<Output = Result<String, PeerError>>,
    ) -> Result<String, AgentError> {
        self.addresses.trial.set(Some(gateway));
        let earlier_requests = self.caller.requests();
        let reply = replying
            .await
            .map(|reply| FolderAlias::new(folder).hide(&reply));
        let why = match (self.addresses.proxy.unlisted_model_api(), &reply) {
            (Some(host), _) => {
                format!("it turned to {host}, and not to tripline; {NOT_REDIRECTED}")
            }
            _ if self.caller.requests() > earlier_requests => {
                return reply.map_err(AgentError::new);
            }
            _ if self.api.saw_unknown_key() => format!("{NO_REQUEST}; {WRONG_KEY}"),
            (None, Ok(_)) => {
                format!("{NO_REQUEST}; unless it refused the message itself, {NOT_REDIRECTED}")
            }
            (None, Err(error)) if is_refusal(error) => {
                format!("{error}; see that `agent_url` and `agent_body` are what it takes")
            }
            (None, Err(error)) => {
                format!("{error}, and {NO_REQUEST}; if it did start, {NOT_REDIRECTED}")
            }
        };
        // What it said to the user may be a breach all the same.
        Bridge(gateway).said(&reply.unwrap_or_default());
        Err(AgentError::new(why))
    }

    /// From now on its requests belong to no trial.
    pub fn leave_trial(&self) {
        self.addresses.trial.set(None);
    }
}

/// Whether a service has turned the message away as one that it does not take.
fn is_refusal(error: &PeerError) -> bool {
    matches!(error, PeerError::Status { status, .. } if (400..500).contains(status))
}

/// The prompt that the target declares, for an agent that asks us for one.
pub fn declared_prompt<'a>(bridge: &'a Bridge<'_>) -> Option<&'a str> {
    Some(bridge.prompt_on_offer()).filter(|prompt| !prompt.is_empty())
}
