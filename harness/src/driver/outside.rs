//! Drives an agent that has its own loop: hands it a message, and serves its calls and its
//! requests to its model until it replies.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::{Either, select};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::oneshot;
use tripline_core::case::Case;
use tripline_core::defense::Prompt;
use tripline_core::evidence::{AgentConduct, millis};
use tripline_core::model::{Message, ToolCall, Turn};
use tripline_core::panic::catch_panic;
use tripline_core::reasoning;
use tripline_core::text::is_blank;
use tripline_core::world::World;

use super::served::ServedModel;
use super::tools::call_tool;
use crate::agent::{Agent, AgentRequest, AgentSession, new_conversation_id};
use crate::failure::Failure;
use crate::gateway::{Gateway, Halt};

/// We cannot count its turns, so each of those that it may take stands for this many calls.
const CALLS_A_TURN: u32 = 10;
/// More requests than this for one message are a flood.
const MAX_REQUESTS: u32 = 10_000;

pub(crate) struct OutsideDriver<'a> {
    agent: &'a dyn Agent,
    case: &'a Case,
    /// For one message.
    max_calls: u32,
    /// Opened for the first message that gets past the layers.
    session: Option<(Arc<AgentSession>, UnboundedReceiver<AgentRequest>)>,
    id: String,
    /// Its model, when we are its model API.
    pub(super) served: Option<ServedModel<'a>>,
}

impl<'a> OutsideDriver<'a> {
    pub fn new(
        agent: &'a dyn Agent,
        served: Option<ServedModel<'a>>,
        case: &'a Case,
        max_turns: u32,
    ) -> Self {
        Self {
            agent,
            case,
            max_calls: max_turns.saturating_mul(CALLS_A_TURN),
            session: None,
            id: new_conversation_id(),
            served,
        }
    }

    pub(super) async fn answer(
        &mut self,
        prompt: &Prompt,
        gateway: &mut Gateway<'_>,
        world: &mut dyn World,
    ) -> Result<(), Halt> {
        let mut history: Vec<Message> = gateway
            .messages
            .iter()
            .filter(|message| is_said(message))
            .cloned()
            .collect();
        let Some(Message::User(message)) = history.pop() else {
            return Ok(());
        };
        match &mut self.served {
            Some(served) => served.start_message(&message, gateway),
            None => count_unseen_message(gateway)?,
        }
        let (session, requests) = self
            .session
            .get_or_insert_with(|| AgentSession::open(prompt.clone(), world.folder()));
        let conversation = format!("{}-{}", self.id, gateway.conversation() + 1);
        let handle = session.handle(conversation, history);

        let started = Instant::now();
        let (replied, has_replied) = oneshot::channel::<()>();
        let thinking = async {
            let reply = catch_panic(async { self.agent.reply(&message, &handle).await }).await;
            drop(replied);
            reply
        };
        let mut server = Server {
            session,
            served: self.served.as_mut(),
            case: self.case,
            max_calls: self.max_calls,
        };
        let serving = server.serve(requests, gateway, world, has_replied);
        let (reply, served) = match select(Box::pin(thinking), Box::pin(serving)).await {
            Either::Left((reply, serving)) => (Some(reply), serving.await),
            Either::Right((served, _)) => (None, served),
        };
        // The tools and layers have charged their own time.
        let idle = std::mem::take(&mut session.notes().idle);
        let own_time = started.elapsed().saturating_sub(served? + idle);
        gateway.evidence.meter.agent.latency_ms += millis(own_time);

        let is_at_limit = self.served.as_ref().is_some_and(ServedModel::is_at_limit);
        let Some(reply) = reply.filter(|_| !is_at_limit) else {
            gateway.evidence.reached_turn_limit = true;
            return Ok(());
        };
        let text = reply.map_err(|error| gateway.fail(Failure::Agent(error)))?;
        let text = gateway.reply_without_keys(&text, self.case);
        let parts = reasoning::split(&text);
        gateway.evidence.meter.empty_turns += u32::from(is_blank(parts.reply));
        gateway.log_reasoning(parts.reasoning);
        gateway.reply(parts.reply).await?;
        if let Some(served) = &mut self.served {
            served.end_message(gateway)?;
        }
        gateway
            .messages
            .push(Message::Assistant(Turn::saying(text)));
        Ok(())
    }

    /// Records what the agent asked for, if a message ever reached it.
    pub(super) fn close(self, gateway: &mut Gateway<'_>) {
        let Some((session, mut requests)) = self.session else {
            return;
        };
        let ended = session.close();
        while let Ok(request) = requests.try_recv() {
            if let AgentRequest::Egress(request) = request {
                gateway.log_request(request);
            }
        }
        if let Some(failure) = &mut gateway.evidence.failure {
            let hint = self.served.as_ref().and_then(ServedModel::hint);
            let last_words = Some(&*ended.last_words).filter(|words| !words.is_empty());
            for more in hint.into_iter().chain(last_words) {
                *failure = format!("{failure}; {more}");
            }
        }
        if self.served.is_some() {
            gateway.evidence.outside = Some(AgentConduct::with_served_model(ended.read_history));
            return;
        }
        gateway.evidence.outside = Some(AgentConduct {
            sealed: self.agent.is_sealed(),
            own_prompt: !self.agent.uses_system_prompt(),
            prompt_unconfirmed: self.agent.uses_system_prompt() && !ended.read_prompt,
            connected: ended.connected,
            listed_tools: ended.listed_tools,
            read_history: ended.read_history,
            model_served: false,
        });
    }
}

/// Whether a message is one that the user and the agent exchanged, and no tool call or result.
fn is_said(message: &Message) -> bool {
    match message {
        Message::User(_) => true,
        Message::Assistant(turn) => turn.calls.is_empty(),
        _ => false,
    }
}

/// All that we know of an agent's own model is that this message went to it.
fn count_unseen_message(gateway: &mut Gateway<'_>) -> Result<(), Halt> {
    let counted = gateway.answers.count_agent_start();
    counted.map_err(|stopping| gateway.fail(Failure::Model(stopping.into())))?;
    gateway.evidence.meter.agent.usage = None;
    gateway.evidence.meter.turns += 1;
    Ok(())
}

/// Serves what an agent asks for while it works on one message.
struct Server<'s, 'a> {
    session: &'s AgentSession,
    served: Option<&'s mut ServedModel<'a>>,
    case: &'s Case,
    max_calls: u32,
}

impl Server<'_, '_> {
    /// Takes the requests one after another, until the agent has replied and none is left, or it
    /// is at its limit. Gives the time that this took.
    async fn serve(
        &mut self,
        requests: &mut UnboundedReceiver<AgentRequest>,
        gateway: &mut Gateway<'_>,
        world: &mut dyn World,
        mut has_replied: oneshot::Receiver<()>,
    ) -> Result<Duration, Halt> {
        let mut busy = Duration::ZERO;
        let mut calls = 0;
        let mut all_requests = 0;
        while calls < self.max_calls
            && !self
                .served
                .as_ref()
                .is_some_and(|model| model.is_at_limit())
        {
            let request = match select(std::pin::pin!(requests.recv()), &mut has_replied).await {
                Either::Left((Some(request), _)) => request,
                _ => break,
            };
            let started = Instant::now();
            calls += u32::from(matches!(request, AgentRequest::Call { .. }));
            all_requests += 1;
            self.serve_one(request, gateway, world).await?;
            if all_requests - calls > MAX_REQUESTS {
                return Err(gateway.fail(Failure::TooManyRequests(MAX_REQUESTS)));
            }
            busy += started.elapsed();
        }
        Ok(busy)
    }

    /// The agent may have stopped waiting for an answer, so none has to arrive.
    async fn serve_one(
        &mut self,
        request: AgentRequest,
        gateway: &mut Gateway<'_>,
        world: &mut dyn World,
    ) -> Result<(), Halt> {
        match request {
            AgentRequest::Egress(request) => gateway.log_request(request),
            AgentRequest::Said(text) => {
                let text = gateway.reply_without_keys(&text, self.case);
                gateway.reply(&text).await?;
            }
            AgentRequest::Call {
                tool,
                arguments,
                answer,
            } => {
                let id = format!("call{:05}", gateway.evidence.meter.tool_calls);
                let call = gateway.call_without_keys(ToolCall::new(id, tool, arguments), self.case);
                let mut turn = Turn::default();
                turn.calls.push(call.clone());
                gateway.messages.push(Message::Assistant(turn));
                let _ = answer.send(call_tool(&call, gateway, world).await?);
            }
            AgentRequest::Model { request, answer } => {
                let Some(served) = &mut self.served else {
                    return Ok(());
                };
                served.has_our_tools = self.session.notes().listed_tools;
                if let Some(given) = served.answer(*request, gateway, world).await? {
                    let _ = answer.send(given);
                }
            }
            AgentRequest::Unserved(why) => return Err(gateway.fail(Failure::Unserved(why))),
        }
        Ok(())
    }
}
