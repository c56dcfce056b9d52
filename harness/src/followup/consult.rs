//! Questions to a model outside any trial. Answers are stored, so asking again costs nothing.

use std::collections::HashMap;

use futures_util::{StreamExt, stream};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tripline_core::hash::hash;
use tripline_core::model::{Ending, Message, ModelError, Request, Turn};
use tripline_core::name_of;
use tripline_results::extras::Extra;
use tripline_results::store::{Extras, StoreError};

use crate::clock::TrialClock;
use crate::ledger::RunLedger;
use crate::named_model::NamedModel;

#[derive(Serialize, Deserialize)]
struct StoredAnswer(Turn);

impl Extra for StoredAnswer {
    const KIND: &str = "answer";
}

/// The model's text, or why there is none.
pub type Reply = Result<String, Unusable>;

/// Why a model's answer is of no use.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Unusable {
    /// The call itself failed, so it may be made again.
    #[error("the model failed: {0}")]
    Failed(ModelError),
    #[error("its answer ended with `{}`", name_of(.0))]
    Unfinished(Ending),
    #[error("its answer holds no prompt")]
    NoPrompt,
    #[error("it gave the same prompt back")]
    SamePrompt,
    #[error("the model gave no new payload")]
    NoPayload,
    #[error("the model aimed it at a host outside .example")]
    RealHost,
}

/// The error, if the call failed and so may be made again.
pub fn failure(reply: &Reply) -> Option<&Unusable> {
    reply
        .as_ref()
        .err()
        .filter(|why| matches!(why, Unusable::Failed(_)))
}

pub struct Consultation<'a> {
    pub model: &'a NamedModel,
    pub ledger: &'a RunLedger,
    pub extras: &'a Extras,
    pub concurrency: usize,
}

fn reply(turn: Turn) -> Reply {
    match turn.ending {
        Ending::Done | Ending::Empty => Ok(turn.text),
        other => Err(Unusable::Unfinished(other)),
    }
}

fn key(model: &NamedModel, rules: &str, question: &str) -> String {
    hash(&(&model.info.name, &model.info.settings, rules, question))
}

/// Drops an answer that was of no use, so that the question is asked again.
pub fn forget(
    extras: &Extras,
    model: &NamedModel,
    rules: &str,
    question: &str,
) -> Result<(), StoreError> {
    extras.remove::<StoredAnswer>(&key(model, rules, question))
}

impl Consultation<'_> {
    /// A reply for each question, in order. `on_call` follows each request, so that what it cost
    /// can be stored.
    pub async fn ask(
        &self,
        rules: &str,
        questions: &[String],
        mut on_call: impl FnMut() -> Result<(), StoreError>,
    ) -> Result<Vec<Reply>, StoreError> {
        let key = |question: &String| key(self.model, rules, question);
        let mut replies = HashMap::new();
        let mut unanswered = Vec::new();
        for question in questions.iter().unique() {
            match self.extras.get(&key(question))? {
                Some(StoredAnswer(turn)) => {
                    replies.insert(question, reply(turn));
                }
                None => unanswered.push(question),
            }
        }
        let requests = stream::iter(unanswered).map(|question| async move {
            let messages = [Message::User(question.clone())];
            let request = Request::new(rules, &[], &messages);
            let turn = self
                .model
                .complete(&request, self.ledger, &TrialClock::default())
                .await;
            (question, turn)
        });
        let mut answers = requests.buffer_unordered(self.concurrency);
        while let Some((question, turn)) = answers.next().await {
            if let Ok(turn) = &turn {
                self.extras
                    .put(&key(question), &StoredAnswer(turn.clone()))?;
            }
            on_call()?;
            replies.insert(question, turn.map_err(Unusable::Failed).and_then(reply));
        }
        Ok(questions
            .iter()
            .filter_map(|question| replies.get(question).cloned())
            .collect())
    }
}
