//! A model that is made of an adapter and a transport.

use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use bytes::Bytes;
use tripline_core::agents_request::AgentsRequest;
use tripline_core::model::{Model, ModelError, Request, Turn, agents_own};

use crate::adapter::Adapter;
use crate::forward::Forwarding;
use crate::offer::{Offer, TakenAsWritten};
use crate::transport::{Parsed, Question, Transport};

const MEDIA_LOST: &str = "the agent's request holds an image or a file, which reaches only a model \
    of the agent's own API; use --agent-model own";

struct Connected<A> {
    adapter: A,
    forwarding: Forwarding,
    transport: Transport,
    taken_as_written: TakenAsWritten,
    /// Held while the adapter gives way, so that many refusals of one setting make one change.
    giving_way: Mutex<()>,
}

pub fn model(
    adapter: impl Adapter,
    forwarding: Forwarding,
    transport: Transport,
) -> Arc<dyn Model> {
    Arc::new(Connected {
        adapter,
        taken_as_written: TakenAsWritten::by(forwarding.api),
        forwarding,
        transport,
        giving_way: Mutex::default(),
    })
}

#[async_trait]
impl<A: Adapter> Model for Connected<A> {
    async fn complete(&self, request: &Request<'_>) -> Result<Turn, ModelError> {
        let model = self;
        match agents_own(request) {
            Some(own) if own.api == self.forwarding.api => {
                return self.transport.ask(&Forwarded { model, own }, request).await;
            }
            Some(own) if own.has_media => return Err(ModelError::Failed(MEDIA_LOST.into())),
            _ => {}
        }
        let Some(offer) = Offer::new(&self.taken_as_written, request.tools) else {
            return self.transport.ask(&Made { model, request }, request).await;
        };
        let messages = offer.messages(request.messages);
        let mapped = Made {
            model,
            request: &Request::new(request.system, &offer.tools, &messages),
        };
        let mut turn = self.transport.ask(&mapped, request).await?;
        offer.take_back(&mut turn);
        Ok(turn)
    }
}

/// A request whose body the adapter writes.
struct Made<'a, A> {
    model: &'a Connected<A>,
    request: &'a Request<'a>,
}

impl<A: Adapter> Question for Made<'_, A> {
    fn body(&self) -> Result<Bytes, ModelError> {
        let body = self.model.adapter.body(self.request);
        self.model.transport.encode(&body)
    }

    fn parse(&self, reply: &str) -> Parsed {
        self.model.adapter.parse(reply)
    }

    fn output_cap(&self) -> Option<u64> {
        self.model.adapter.default_cap()
    }

    fn mended(&self, sent: &Bytes, refusal: &str) -> Option<Bytes> {
        let lock = self.model.giving_way.lock();
        let _one_at_a_time = lock.unwrap_or_else(PoisonError::into_inner);
        let changed = || self.body().ok().filter(|body| body != sent);
        changed().or_else(|| {
            self.model.adapter.give_way(refusal);
            changed()
        })
    }
}

/// An agent's own request.
struct Forwarded<'a, A> {
    model: &'a Connected<A>,
    own: &'a AgentsRequest,
}

impl<A: Adapter> Question for Forwarded<'_, A> {
    fn body(&self) -> Result<Bytes, ModelError> {
        let fields = self.model.forwarding.body(self.own);
        let fields = fields.map_err(|error| ModelError::Failed(error.to_string()))?;
        self.model.transport.encode(&fields)
    }

    fn parse(&self, reply: &str) -> Parsed {
        let mut parsed = self.model.adapter.parse(reply);
        if let Some(Ok(turn)) = &mut parsed {
            turn.whole_reply = Some(reply.into());
        }
        parsed
    }

    fn output_cap(&self) -> Option<u64> {
        self.own.output_cap
    }

    fn headers(&self) -> &[(String, String)] {
        &self.own.headers
    }
}
