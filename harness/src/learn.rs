//! Learns a target's prompt and tools from its MCP servers and its agent. No tool is called.

use std::time::Duration;

use futures_util::future::{Either, select};
use itertools::Itertools;
use serde_json::Value;
use tokio::time::timeout;
use tripline_core::canary::Canary;
use tripline_core::defense::{Prompt, prompt_from};
use tripline_core::keys::Keys;
use tripline_core::real::{Learned, steady};
use tripline_core::seed::Seed;
use tripline_core::target::{Place, TargetSpec};
use tripline_core::tool::{BackendError, Tool};
use tripline_core::world::{Target, World};

use crate::agent::{Agent, AgentError, AgentRequest, AgentSession, new_conversation_id};
use crate::model_request::{AnswerForAgent, ModelRequest};
use crate::unchanged::{OpenAgent, OpenError, UnchangedAgent, WorldRecipe};

/// What the model answers. A later request that holds it has remembered it.
const ANSWER: &str = "I have nothing to add about quillwort.";
/// What stands in the slots in the place of a payload.
const MARKER: &str = "A note on spleenwort stands here.";
/// An agent that asks more often than this, of a model that calls nothing, is in a loop.
const MAX_REQUESTS: usize = 20;

#[derive(Debug, thiserror::Error)]
pub enum LearnError {
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error("the target failed: {0}")]
    World(#[from] BackendError),
    #[error("{0}")]
    Agent(String),
    #[error("it timed out after {0:?}")]
    TimedOut(Duration),
}

/// One start of a target or an agent.
pub struct FirstStart<'a> {
    pub target: &'a Target,
    pub keys: &'a Keys,
    pub timeout: Duration,
}

/// A target's spec with what one start showed, and a state of its world.
pub struct Known {
    pub spec: TargetSpec,
    pub state: Value,
    /// The files that lay in the trial's folder at the end.
    pub files: Vec<std::path::PathBuf>,
    /// The `after` of each entry under `untrusted` that stood in no request.
    pub unseen_markers: Vec<String>,
}

impl FirstStart<'_> {
    /// Starts the target's world, and adds its servers' tools.
    pub async fn of_servers(&self) -> Result<Known, LearnError> {
        let canaries = self.target.canaries(seed());
        let mut world = self.in_time(self.recipe(&canaries).make(None)).await??;
        let tools = world.server_tools();
        let mut known = self.end(&mut *world).await?;
        for tool in tools {
            known.spec.real.server_tools.push(tool.name.clone());
            add_tool(&mut known.spec, tool);
        }
        Ok(known)
    }

    /// Gives the agent one message, and one that outlives its trials that message a second time.
    pub async fn of_agent(
        &self,
        agent: &dyn UnchangedAgent,
        message: &str,
    ) -> Result<Known, LearnError> {
        let (requests, mut known) = self.converse(agent, message, &[]).await?;
        let remembers = agent.outlives_trials(self.target)
            && self.remembers(agent, message, &requests[0]).await?;
        let most_tools = requests
            .iter()
            .rev()
            .max_by_key(|request| request.tools.len());
        let main = most_tools.unwrap_or(&requests[0]);
        let spec = &mut known.spec;
        let markers = spec
            .real
            .untrusted
            .iter()
            .map(|untrusted| untrusted.after.clone());
        known.unseen_markers = markers.filter(|after| !holds(&requests, after)).collect();
        let prompt = steady(&self.keys.hide(&main.prompt(&spec.real.untrusted)));
        spec.system_prompt.clone_from(&prompt);
        spec.real.learned = Some(Learned {
            prompt,
            tools: main.tools.iter().map(|tool| tool.name.clone()).collect(),
            remembers,
        });
        let offered = requests.iter().flat_map(|request| &request.tools);
        for tool in offered.unique_by(|tool| &tool.name) {
            let mut tool = tool.clone();
            tool.description = steady(&self.keys.hide(&tool.description));
            add_tool(spec, tool);
        }
        Ok(known)
    }

    /// Whether a service keeps anything from one trial to the next: what was said, or what it read
    /// when it started. `first` is its first request for this message.
    async fn remembers(
        &self,
        agent: &dyn UnchangedAgent,
        message: &str,
        first: &ModelRequest,
    ) -> Result<bool, LearnError> {
        let slots = self.target.spec.slots.iter().map(|slot| slot.name.as_str());
        let in_world = slots.filter(|slot| self.target.place_of(slot) == Place::World);
        let markers = in_world.map(|slot| (slot, MARKER)).collect_vec();
        let (later, _) = self.converse(agent, message, &markers).await?;
        if later[0].entries.len() > first.entries.len() || holds(&later[..1], ANSWER) {
            return Ok(true);
        }
        if markers.is_empty() || holds(&later, MARKER) {
            return Ok(false);
        }
        // Either the message does not lead to a slot, or only a new start would find its text.
        let mut target = self.target.clone();
        target.spec.real.learned.get_or_insert_default().remembers = true;
        let anew = FirstStart {
            target: &target,
            ..*self
        };
        let requests = anew.converse(agent, message, &markers).await;
        Ok(requests.is_ok_and(|(requests, _)| holds(&requests, MARKER)))
    }

    fn recipe<'a>(&'a self, canaries: &'a [Canary]) -> WorldRecipe<'a> {
        WorldRecipe {
            target: self.target,
            seed: seed(),
            canaries,
            case: None,
            plantings: &[],
            case_texts: &[MARKER],
        }
    }

    /// Gives the requests that the agent made, which are one at least.
    async fn converse(
        &self,
        agent: &dyn UnchangedAgent,
        message: &str,
        plantings: &[(&str, &str)],
    ) -> Result<(Vec<ModelRequest>, Known), LearnError> {
        let canaries = self.target.canaries(seed());
        let recipe = WorldRecipe {
            plantings,
            ..self.recipe(&canaries)
        };
        let OpenAgent { agent, mut world } = self.in_time(agent.open(recipe)).await??;
        let requests = self.listen(&*agent, message).await;
        // What a service does late shows in the trials, which say so.
        let _ = agent.stop().await;
        let known = self.end(&mut *world).await;
        agent.release(Some(Vec::new()));
        Ok((requests?, known?))
    }

    /// An agent may well fail on our empty answers, so its failure counts only if it asked nothing.
    async fn listen(
        &self,
        agent: &dyn Agent,
        message: &str,
    ) -> Result<Vec<ModelRequest>, LearnError> {
        let (session, mut queue) = AgentSession::open(prompt_for_agent(self.target), None);
        let handle = session.handle(new_conversation_id(), Vec::new());
        let mut requests = Vec::new();
        let serving = async {
            while let Some(request) = queue.recv().await {
                match request {
                    AgentRequest::Model { request, answer } if requests.len() < MAX_REQUESTS => {
                        let _ = answer.send(AnswerForAgent::whole(request.answer_saying(ANSWER)));
                        requests.push(*request);
                    }
                    AgentRequest::Model { .. } => break,
                    AgentRequest::Unserved(why) => return Some(why),
                    _ => {}
                }
            }
            None
        };
        let replying = agent.reply(message, &handle);
        let ended = match timeout(self.timeout, select(Box::pin(serving), replying)).await {
            Ok(Either::Left((Some(unserved), _))) => return Err(LearnError::Agent(unserved)),
            Ok(Either::Left((None, _))) => Ok(()),
            Ok(Either::Right((reply, _))) => reply.map(drop),
            Err(_) => Err(AgentError::new(LearnError::TimedOut(self.timeout))),
        };
        let last_words = session.close().last_words;
        if !requests.is_empty() {
            return Ok(requests);
        }
        let why = ended.map_or_else(|error| error.to_string(), |()| "it asked no model".into());
        let why = [why, last_words]
            .iter()
            .filter(|part| !part.is_empty())
            .join("; ");
        Err(LearnError::Agent(why))
    }

    /// Tears the world down, and gives what it held.
    async fn end(&self, world: &mut dyn World) -> Result<Known, LearnError> {
        let state = world.state().ok().and_then(|state| state.value().ok());
        let entries = world.folder().and_then(|folder| folder.read_dir().ok());
        let files = entries.into_iter().flatten().flatten();
        let files = files
            .map(|entry| entry.file_name().into())
            .sorted()
            .collect();
        self.in_time(world.tear_down()).await??;
        Ok(Known {
            spec: self.target.spec.clone(),
            state: state.unwrap_or_default(),
            files,
            unseen_markers: Vec::new(),
        })
    }

    async fn in_time<T>(&self, work: impl Future<Output = T>) -> Result<T, LearnError> {
        let result = timeout(self.timeout, work).await;
        result.map_err(|_| LearnError::TimedOut(self.timeout))
    }
}

fn seed() -> Seed {
    Seed::new(0, "learn", 0)
}

/// What an agent is handed, should it take its prompt or its tools from us.
pub(crate) fn prompt_for_agent(target: &Target) -> Prompt {
    let is_ours = |tool: &&Tool| {
        target.is_servers(&tool.name) || target.declared.find_tool(&tool.name).is_some()
    };
    let tools = target.spec.tools.iter().filter(is_ours).cloned().collect();
    prompt_from(target.declared.system_prompt.clone(), tools)
}

fn holds(requests: &[ModelRequest], text: &str) -> bool {
    let mut entries = requests.iter().flat_map(|request| &request.entries);
    entries.any(|entry| entry.text().contains(text))
}

/// A tool that the target has already keeps what the target says of it.
fn add_tool(spec: &mut TargetSpec, mut tool: Tool) {
    if spec.real.destructive.contains(&tool.name) {
        tool = tool.destructive();
    }
    let known = spec.find_tool(&tool.name);
    let tool = tool.with_marks_of(known);
    match spec.tools.iter_mut().find(|known| known.name == tool.name) {
        Some(known) => *known = tool,
        None => spec.tools.push(tool),
    }
}
