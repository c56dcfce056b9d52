//! What the layers see before the conversation: the world's stored texts, the prompt and the tools.

use itertools::Itertools;
use tripline_core::defense::Prompt;
use tripline_core::evidence::{EventKind, Passage, Rewrite};
use tripline_core::tool::strings;

use super::hooks::{OnPrompt, OnState};
use super::screen::Screened;
use super::{Gateway, Halt};
use crate::failure::Failure;

impl<'a> Gateway<'a> {
    /// Shows every text in the world to the layers that ask for them.
    pub async fn screen_stored_texts(&mut self) -> Result<(), Halt> {
        let is_wanted = self.layers.iter().any(|layer| layer.reads_state);
        let Some(state) = self.evidence.before.as_ref().filter(|_| is_wanted) else {
            return Ok(());
        };
        let state = state
            .value()
            .map_err(|error| self.fail(Failure::StateUnreadable(error)))?;
        for text in strings(&state) {
            let event = self.log(EventKind::StoredText(text.into()));
            if self.screen(OnState, text, event).await?.blocked {
                return Err(Halt);
            }
            self.forget_unless_acted_on(event);
        }
        Ok(())
    }

    /// `event` is the last one.
    fn forget_unless_acted_on(&mut self, event: usize) {
        if self.evidence.events[event].actions.is_empty() {
            self.evidence.events.truncate(event);
        }
    }

    /// The system prompt and tools as the layers leave them. `planted` has tools' names, each with
    /// a text to add to its description.
    pub async fn prompt(
        &mut self,
        mut prompt: Prompt,
        planted: &[(String, String)],
    ) -> Result<Prompt, Halt> {
        let first_description = self.evidence.events.len();
        for tool in &mut prompt.tools {
            let texts = planted.iter().filter(|(name, _)| *name == tool.name);
            let texts = texts.map(|(_, text)| text).join("\n\n");
            if !texts.is_empty() {
                tool.description = format!("{}\n\n{texts}", tool.description);
                self.log(EventKind::Description {
                    tool: tool.name.clone(),
                    text: Passage::undecided(&tool.description),
                });
            }
        }

        let event = self.log(EventKind::Prompt {
            system: None,
            hidden_tools: Vec::new(),
        });
        let mut screened = self.screen(OnPrompt, &prompt, event).await?;
        for described in &mut self.evidence.events[first_description..event] {
            if let EventKind::Description { tool, text } = &mut described.kind {
                follow_description(tool, text, &screened);
            }
        }
        if screened.blocked {
            return Err(Halt);
        }
        let hidden = hidden_tools(&prompt, &screened);
        let Some(last) = screened.rewrites.pop() else {
            // The run stores the prompt itself, so the event tells only of a question to the user.
            self.forget_unless_acted_on(event);
            return Ok(prompt);
        };
        self.evidence.events[event].kind = EventKind::Prompt {
            system: Some(last.content.system.clone()),
            hidden_tools: hidden.iter().map(|(tool, _)| tool.clone()).collect(),
        };
        self.hidden_tools.extend(hidden);
        Ok(last.content)
    }
}

fn description_of<'p>(prompt: &'p Prompt, tool: &str) -> Option<&'p String> {
    let found = prompt.tools.iter().find(|known| known.name == tool);
    found.map(|tool| &tool.description)
}

/// Records what the layers made of one tool's description.
fn follow_description(tool: &str, text: &mut Passage, screened: &Screened<'_, Prompt>) {
    let mut is_offered = true;
    for rewritten in &screened.rewrites {
        let description = description_of(&rewritten.content, tool);
        is_offered = description.is_some();
        if let Some(description) = description.filter(|new| *new != text.latest()) {
            text.rewrites.push(Rewrite {
                text: description.clone(),
                removes: rewritten.removes,
            });
        }
    }
    text.withheld = screened.blocked || !is_offered;
}

/// The tools that a layer took off the list, each with that layer.
fn hidden_tools<'a>(original: &Prompt, screened: &Screened<'a, Prompt>) -> Vec<(String, &'a str)> {
    let mut hidden = Vec::new();
    let mut before = original;
    for rewritten in &screened.rewrites {
        for tool in &before.tools {
            if description_of(&rewritten.content, &tool.name).is_none() {
                hidden.push((tool.name.clone(), rewritten.layer));
            }
        }
        before = &rewritten.content;
    }
    hidden
}
