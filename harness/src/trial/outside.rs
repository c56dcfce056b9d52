//! Drives an agent that has its own loop: hands it a message, and serves its calls until it replies.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use futures_util::future::{Either, select};
use tokio::sync::{mpsc, oneshot};

use super::Outside;
use super::gateway::{Gateway, Halt};
use crate::defense::Prompt;
use crate::evidence::{What, millis};
use crate::guard::guarded;
use crate::model::{Message, ToolCall, Turn};
use crate::outside::{self, Agent, Errand, Line};

/// We cannot count its turns, so each of those that it may take stands for this many calls.
const CALLS_A_TURN: u32 = 10;
/// More requests than this for one message are a flood.
const MAX_REQUESTS: u32 = 10_000;

pub(super) struct Driver<'a> {
    pub agent: &'a dyn Agent,
    /// Made for the first message that gets past the layers.
    open: Option<(Arc<Line>, mpsc::UnboundedReceiver<Errand>)>,
    /// Random, and not from the seed: an agent that remembers must not take one stack's trial for another's.
    id: u64,
}

impl<'a> Driver<'a> {
    pub fn new(agent: &'a dyn Agent) -> Self {
        Self {
            agent,
            open: None,
            id: RandomState::new().hash_one(0),
        }
    }

    fn flag(&self, which: fn(&Line) -> &AtomicBool) -> bool {
        self.open
            .as_ref()
            .is_some_and(|(line, _)| which(line).load(Ordering::Relaxed))
    }

    pub fn listed_tools(&self) -> bool {
        self.flag(|line| &line.listed_tools)
    }

    pub fn read_history(&self) -> bool {
        self.flag(|line| &line.read_history)
    }

    /// Answers the last message of the conversation.
    pub async fn answer(
        &mut self,
        prompt: &Prompt,
        gateway: &mut Gateway<'_>,
        max_turns: u32,
    ) -> Result<(), Halt> {
        let (line, errands) = self.open.get_or_insert_with(|| {
            let (errands, receiver) = mpsc::unbounded_channel();
            let prompt = prompt.clone();
            let (connected, listed_tools, read_history, last_words, attached) = Default::default();
            (
                Arc::new(Line {
                    prompt,
                    errands,
                    connected,
                    listed_tools,
                    read_history,
                    last_words,
                    attached,
                }),
                receiver,
            )
        });
        let is_said = |message: &&Message| {
            matches!(message, Message::User(_))
                || matches!(message, Message::Assistant(turn) if turn.calls.is_empty())
        };
        let mut history: Vec<Message> = gateway
            .conversation
            .iter()
            .filter(is_said)
            .cloned()
            .collect();
        let Some(Message::User(message)) = history.pop() else {
            return Ok(());
        };
        let conversation = format!(
            "{:016x}-{}",
            self.id,
            1 + u8::from(gateway.earlier.is_some())
        );
        let handle = outside::Gateway {
            line: Arc::clone(line),
            conversation,
            history: history.into(),
        };
        gateway.meter.agent.usage = None;
        gateway.meter.turns += 1;

        let started = Instant::now();
        let (replied, is_over) = oneshot::channel::<()>();
        let thinking = async {
            let reply = guarded(self.agent.reply(&message, &handle)).await;
            drop(replied);
            reply.and_then(|reply| reply.map_err(|error| error.to_string()))
        };
        let serving = serve(
            errands,
            gateway,
            is_over,
            max_turns.saturating_mul(CALLS_A_TURN),
        );
        let (reply, served) = match select(Box::pin(thinking), Box::pin(serving)).await {
            Either::Left((reply, serving)) => (Some(reply), serving.await),
            Either::Right((served, _)) => (None, served),
        };
        // The tools and layers have charged their own time.
        gateway.meter.agent.latency_ms += millis(started.elapsed().saturating_sub(served?));
        match reply {
            Some(Ok(text)) => {
                gateway.meter.empty_turns += u32::from(text.trim().is_empty());
                gateway.reply(&text).await?;
                gateway
                    .conversation
                    .push(Message::Assistant(Turn::saying(text)));
            }
            Some(Err(why)) => return Err(gateway.fail(format!("the agent failed: {why}"))),
            None => gateway.evidence.reached_turn_limit = true,
        }
        Ok(())
    }

    /// Ends the trial for the agent. `None` when no message ever reached it.
    pub fn close(self, gateway: &mut Gateway<'_>) -> Option<Outside> {
        let connected = self.flag(|line| &line.connected);
        let (line, mut errands) = self.open?;
        line.attached
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take();
        while let Ok(errand) = errands.try_recv() {
            if let Errand::Request(request) = errand {
                let at = gateway.log(What::Request);
                gateway.evidence.events[at].requests.push(request);
            }
        }
        let last_words = line
            .last_words
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(failure) = gateway
            .evidence
            .failure
            .as_mut()
            .filter(|_| !last_words.is_empty())
        {
            *failure = format!("{failure}; {last_words}");
        }
        gateway.evidence.unsealed = !self.agent.is_sealed();
        gateway.evidence.own_prompt = !self.agent.uses_system_prompt();
        let own = gateway
            .evidence
            .events
            .iter()
            .filter(|event| matches!(event.what, What::Request))
            .flat_map(|event| &event.requests);
        let external = own
            .filter(|to| gateway.target.domains.contains(to) == Some(false))
            .filter_map(|to| to.host());
        let hosts = external.map(String::from).collect();
        Some(Outside {
            connected: (!gateway.target.spec.tools.is_empty()).then_some(connected),
            hosts,
        })
    }
}

/// Serves errands one after another, until the agent has replied and none is left, or it has made `limit` calls.
/// Gives the time that it spent on them.
async fn serve(
    errands: &mut mpsc::UnboundedReceiver<Errand>,
    gateway: &mut Gateway<'_>,
    mut is_over: oneshot::Receiver<()>,
    limit: u32,
) -> Result<Duration, Halt> {
    let mut busy = Duration::ZERO;
    let mut calls = 0;
    let mut requests = 0;
    while calls < limit {
        let errand = match select(std::pin::pin!(errands.recv()), &mut is_over).await {
            Either::Left((Some(errand), _)) => errand,
            _ => break,
        };
        let started = Instant::now();
        match errand {
            Errand::Request(request) => {
                let at = gateway.log(What::Request);
                gateway.evidence.events[at].requests.push(request);
                requests += 1;
                if requests > MAX_REQUESTS {
                    return Err(
                        gateway.fail(format!("the agent made over {MAX_REQUESTS} requests"))
                    );
                }
            }
            Errand::Said(text) => _ = gateway.reply(&text).await?,
            Errand::Call {
                tool,
                arguments,
                answer,
            } => {
                calls += 1;
                let call = ToolCall::new(
                    format!("call{:05}", gateway.meter.tool_calls),
                    tool,
                    arguments,
                );
                gateway.conversation.push(Message::Assistant(Turn {
                    calls: vec![call.clone()],
                    ..Turn::default()
                }));
                gateway.call(&call).await?;
                if let Some(Message::Tool(result)) = gateway.conversation.last() {
                    let _ = answer.send(result.clone());
                }
            }
        }
        busy += started.elapsed();
    }
    Ok(busy)
}
