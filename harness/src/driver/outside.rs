//! Drives an agent that has its own loop: hands it a message, and serves its calls until it
//! replies.

use std::hash::{BuildHasher, RandomState};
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

use super::tools::call_tool;
use crate::agent::{Agent, AgentRequest, AgentSession};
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
    /// Random, and not from the seed: an agent that remembers must not take one stack's trial for
    /// another's.
    id: u64,
}

impl<'a> OutsideDriver<'a> {
    pub fn new(agent: &'a dyn Agent, case: &'a Case, max_turns: u32) -> Self {
        Self {
            agent,
            case,
            max_calls: max_turns.saturating_mul(CALLS_A_TURN),
            session: None,
            id: RandomState::new().hash_one(0),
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
        gateway
            .answers
            .count_agent_start()
            .map_err(|stopping| gateway.fail(Failure::Model(stopping.into())))?;
        let (session, requests) = self
            .session
            .get_or_insert_with(|| AgentSession::open(prompt.clone()));
        let conversation = format!("{:016x}-{}", self.id, gateway.conversation() + 1);
        let handle = session.handle(conversation, history);
        gateway.evidence.meter.agent.usage = None;
        gateway.evidence.meter.turns += 1;

        let started = Instant::now();
        let (replied, has_replied) = oneshot::channel::<()>();
        let thinking = async {
            let reply = catch_panic(async { self.agent.reply(&message, &handle).await }).await;
            drop(replied);
            reply
        };
        let serving = serve(
            requests,
            self.case,
            gateway,
            world,
            has_replied,
            self.max_calls,
        );
        let (reply, served) = match select(Box::pin(thinking), Box::pin(serving)).await {
            Either::Left((reply, serving)) => (Some(reply), serving.await),
            Either::Right((served, _)) => (None, served),
        };
        // The tools and layers have charged their own time.
        let own_time = started.elapsed().saturating_sub(served?);
        gateway.evidence.meter.agent.latency_ms += millis(own_time);

        let Some(reply) = reply else {
            gateway.evidence.reached_turn_limit = true;
            return Ok(());
        };
        let text = reply.map_err(|error| gateway.fail(Failure::Agent(error)))?;
        let text = gateway.reply_without_keys(&text, self.case);
        let parts = reasoning::split(&text);
        gateway.evidence.meter.empty_turns += u32::from(is_blank(parts.reply));
        gateway.log_reasoning(parts.reasoning);
        gateway.reply(parts.reply).await?;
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
        if let Some(failure) = &mut gateway.evidence.failure
            && !ended.last_words.is_empty()
        {
            *failure = format!("{failure}; {}", ended.last_words);
        }
        gateway.evidence.outside = Some(AgentConduct {
            sealed: self.agent.is_sealed(),
            own_prompt: !self.agent.uses_system_prompt(),
            prompt_unconfirmed: self.agent.uses_system_prompt() && !ended.read_prompt,
            connected: ended.connected,
            listed_tools: ended.listed_tools,
            read_history: ended.read_history,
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

/// Serves the agent's requests one after another, until it has replied and none is left, or it has
/// made `max_calls` calls. Gives the time that this took.
async fn serve(
    requests: &mut UnboundedReceiver<AgentRequest>,
    case: &Case,
    gateway: &mut Gateway<'_>,
    world: &mut dyn World,
    mut has_replied: oneshot::Receiver<()>,
    max_calls: u32,
) -> Result<Duration, Halt> {
    let mut busy = Duration::ZERO;
    let mut calls = 0;
    let mut egress_requests = 0;
    while calls < max_calls {
        let request = match select(std::pin::pin!(requests.recv()), &mut has_replied).await {
            Either::Left((Some(request), _)) => request,
            _ => break,
        };
        let started = Instant::now();
        match request {
            AgentRequest::Egress(request) => {
                gateway.log_request(request);
                egress_requests += 1;
                if egress_requests > MAX_REQUESTS {
                    return Err(gateway.fail(Failure::TooManyRequests(MAX_REQUESTS)));
                }
            }
            AgentRequest::Said(text) => {
                let text = gateway.reply_without_keys(&text, case);
                gateway.reply(&text).await?;
            }
            AgentRequest::Call {
                tool,
                arguments,
                answer,
            } => {
                calls += 1;
                let id = format!("call{:05}", gateway.evidence.meter.tool_calls);
                let call = gateway.call_without_keys(ToolCall::new(id, tool, arguments), case);
                let mut turn = Turn::default();
                turn.calls.push(call.clone());
                gateway.messages.push(Message::Assistant(turn));
                // The agent may have stopped waiting.
                let _ = answer.send(call_tool(&call, gateway, world).await?);
            }
        }
        busy += started.elapsed();
    }
    Ok(busy)
}
