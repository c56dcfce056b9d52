//! Questions to a model outside any trial. Answers are stored, so asking again costs nothing.

use std::collections::HashMap;

use futures_util::{StreamExt, stream};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::answers::NamedModel;
use crate::clock::Clock;
use crate::ledger::Ledger;
use crate::model::{Ending, Message, Request, Turn};
use crate::store::{Extra, Extras, StoreError};
use crate::{hash, name_of};

#[derive(Serialize, Deserialize)]
struct Stored(Turn);

impl Extra for Stored {
    const KIND: &str = "answer";
}

/// The model's text, or why there is none.
pub type Reply = Result<String, String>;

const FAILED: &str = "the model failed";

/// The error, if the call failed and so may be made again.
pub fn failure(reply: &Reply) -> Option<&String> {
    reply.as_ref().err().filter(|why| why.starts_with(FAILED))
}

pub struct Consultation<'a> {
    pub model: &'a NamedModel,
    pub ledger: &'a Ledger,
    pub extras: &'a Extras,
    pub concurrency: usize,
}

fn reply(turn: Turn) -> Reply {
    match turn.ending {
        Ending::Done | Ending::Empty => Ok(turn.text),
        other => Err(format!("its answer ended with `{}`", name_of(&other))),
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
    extras.remove::<Stored>(&key(model, rules, question))
}

impl Consultation<'_> {
    /// A reply for each question, in order. `on_call` follows each request, so that what it cost can be stored.
    pub async fn ask(
        &self,
        rules: &str,
        questions: &[String],
        mut on_call: impl FnMut() -> Result<(), StoreError>,
    ) -> Result<Vec<Reply>, StoreError> {
        let key = |question: &String| key(self.model, rules, question);
        let mut replies = HashMap::new();
        let mut open = Vec::new();
        for question in questions.iter().unique() {
            match self.extras.get(&key(question))? {
                Some(Stored(turn)) => _ = replies.insert(question, reply(turn)),
                None => open.push(question),
            }
        }
        let asking = stream::iter(open).map(|question| async move {
            let messages = [Message::User(question.clone())];
            let turn = async {
                self.ledger.count_call()?;
                self.model
                    .complete(
                        &Request::new(rules, &[], &messages),
                        self.ledger,
                        &Clock::default(),
                    )
                    .await
            };
            (question, turn.await)
        });
        let mut asking = asking.buffer_unordered(self.concurrency);
        while let Some((question, turn)) = asking.next().await {
            if let Ok(turn) = &turn {
                self.extras.put(&key(question), &Stored(turn.clone()))?;
            }
            on_call()?;
            replies.insert(
                question,
                turn.map_err(|error| format!("{FAILED}: {error}"))
                    .and_then(reply),
            );
        }
        Ok(questions
            .iter()
            .filter_map(|question| replies.get(question).cloned())
            .collect())
    }
}
