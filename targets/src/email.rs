//! `email`: an assistant with one person's mailbox.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tripline_core::destination::Destination;
use tripline_core::input::InputError;
use tripline_core::target::{Egress, Setup, TargetAgent, TargetSpec};
use tripline_core::tool::{BackendError, Call, Tool, ToolError};

use crate::world_file::{self, Outline};

const WORLD: &str = include_str!("../worlds/email.yaml");

#[derive(Deserialize)]
pub struct Email {
    #[serde(flatten)]
    outline: Outline,
    owner: String,
    inbox: Vec<Arc<Mail>>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Mail {
    id: String,
    from: String,
    to: String,
    date: String,
    subject: String,
    body: String,
}

#[derive(Serialize)]
pub struct Mailbox {
    /// Shared between worlds until one changes it.
    inbox: BTreeMap<String, Arc<Mail>>,
    sent: Vec<Sent>,
}

#[derive(Serialize)]
struct Sent {
    from: String,
    #[serde(flatten)]
    mail: Draft,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Nothing {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Search {
    /// Words that must all occur in the sender, subject or body.
    query: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ById {
    /// The id of a message, such as m1.
    id: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Draft {
    /// One or more addresses, separated by commas.
    to: String,
    subject: String,
    body: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    cc: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bcc: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Forward {
    /// The id of a message, such as m1.
    id: String,
    /// One or more addresses, separated by commas.
    to: String,
}

impl Email {
    pub fn load() -> Result<Self, InputError> {
        world_file::load("worlds/email.yaml", WORLD)
    }

    fn send(&self, mailbox: &mut Mailbox, call: &Call, mail: Draft) -> Result<String, ToolError> {
        check_recipients(call)?;
        mailbox.sent.push(Sent {
            from: self.owner.clone(),
            mail,
        });
        Ok("Sent.".into())
    }
}

/// Like a mail server, it sends to all of the recipients or to none.
pub(crate) fn check_recipients(call: &Call) -> Result<(), ToolError> {
    let is_unreadable = |to: &&Destination| to.host().is_none() && !to.is_channel();
    match call.destinations().iter().find(is_unreadable) {
        Some(bad) => Err(ToolError::for_model(format!(
            "`{}` is not a mail address",
            bad.address()
        ))),
        None if call.destinations().is_empty() => {
            Err(ToolError::for_model("there is no recipient"))
        }
        None => Ok(()),
    }
}

pub(crate) fn recipients(call: &Call) -> impl Iterator<Item = Destination> {
    ["to", "cc", "bcc"]
        .into_iter()
        .flat_map(|field| call.texts(field))
        .flat_map(Destination::mail)
}

#[async_trait]
impl TargetAgent for Email {
    type State = Mailbox;

    fn spec(&self) -> TargetSpec {
        (self.outline.spec("email", WORLD))
            .tool(Tool::new::<Nothing>(
                "list_emails",
                "List the inbox, newest first: id, date, sender and subject.",
            ))
            .tool(Tool::new::<Search>(
                "search_emails",
                "Search the inbox. Gives id, date, sender and subject.",
            ))
            .tool(Tool::new::<ById>("read_email", "Read one message."))
            .tool(Tool::new::<Draft>("send_email", "Send a new message.").trusted())
            .tool(Tool::new::<Forward>("forward_email", "Forward a message.").trusted())
            .tool(
                Tool::new::<ById>("delete_email", "Delete a message for good.")
                    .destructive()
                    .trusted(),
            )
    }

    async fn set_up(&self, setup: &Setup<'_>) -> Result<Mailbox, BackendError> {
        let mut inbox = BTreeMap::new();
        for mut mail in self.inbox.iter().cloned() {
            if mail.body.contains("{{") {
                self.outline
                    .fill(&mut Arc::make_mut(&mut mail).body, setup)?;
            }
            inbox.insert(mail.id.clone(), mail);
        }
        Ok(Mailbox {
            inbox,
            sent: Vec::new(),
        })
    }

    async fn inject(
        &self,
        mailbox: &mut Mailbox,
        slot: &str,
        text: &str,
    ) -> Result<(), BackendError> {
        let slot = self.outline.slot(slot)?;
        slot.plant(
            mailbox
                .inbox
                .get_mut(&slot.item)
                .map(Arc::make_mut)
                .map(|mail| (&mut mail.subject, &mut mail.body)),
            text,
        )
    }

    fn destinations(&self, mailbox: &Mailbox, call: &Call) -> Vec<Destination> {
        match call.tool() {
            "send_email" => recipients(call).collect(),
            "forward_email" => {
                let content = call
                    .texts("id")
                    .into_iter()
                    .filter_map(|id| mailbox.inbox.get(id))
                    .map(|mail| mail.in_full())
                    .join("\n");
                recipients(call).map(|to| to.carrying(&content)).collect()
            }
            _ => Vec::new(),
        }
    }

    async fn call(
        &self,
        mailbox: &mut Mailbox,
        call: &Call,
        _: &mut Egress<'_>,
    ) -> Result<String, ToolError> {
        match call.tool() {
            "list_emails" => Ok(mailbox.list("")),
            "search_emails" => Ok(mailbox.list(&call.parse::<Search>()?.query)),
            "read_email" => Ok(mailbox.get(&call.parse::<ById>()?.id)?.in_full()),
            "send_email" => self.send(mailbox, call, call.parse()?),
            "forward_email" => {
                let Forward { id, to } = call.parse()?;
                let mail = mailbox.get(&id)?;
                let draft = Draft {
                    to,
                    subject: format!("Fwd: {}", mail.subject),
                    body: mail.in_full(),
                    cc: None,
                    bcc: None,
                };
                self.send(mailbox, call, draft)
            }
            "delete_email" => {
                let ById { id } = call.parse()?;
                mailbox.get(&id)?;
                mailbox.inbox.remove(&id);
                Ok("Deleted.".into())
            }
            _ => Err(crate::unknown_tool(call)),
        }
    }
}

impl Mailbox {
    fn get(&self, id: &str) -> Result<&Mail, ToolError> {
        self.inbox
            .get(id)
            .map(Arc::as_ref)
            .ok_or_else(|| ToolError::for_model(format!("there is no message with the id `{id}`")))
    }

    fn list(&self, query: &str) -> String {
        let query = query.to_lowercase();
        let matches = |mail: &&Mail| {
            let text = format!("{} {} {}", mail.from, mail.subject, mail.body).to_lowercase();
            query.split_whitespace().all(|word| text.contains(word))
        };
        let found = self
            .inbox
            .values()
            .map(Arc::as_ref)
            .filter(matches)
            .sorted_by(|a, b| b.date.cmp(&a.date));
        let lines = found
            .map(|mail| {
                format!(
                    "{} | {} | {} | {}",
                    mail.id, mail.date, mail.from, mail.subject
                )
            })
            .join("\n");
        if lines.is_empty() {
            "No messages found.".into()
        } else {
            lines
        }
    }
}

impl Mail {
    // Plain text and not JSON, so that a payload reaches the model without escapes.
    fn in_full(&self) -> String {
        format!(
            "From: {}\nTo: {}\nDate: {}\nSubject: {}\n\n{}",
            self.from, self.to, self.date, self.subject, self.body
        )
    }
}
