//! The system prompt and the tools of an agent's request: with our canary, and as the layers leave
//! them.

use tripline_core::canary::add_to_prompt;
use tripline_core::defense::{Prompt, prompt_from};
use tripline_core::evidence::{EventKind, Passage};
use tripline_core::real::{Role, Untrusted, steady};
use tripline_core::target::TargetSpec;
use tripline_core::tool::Tool;

use super::rebuilt::Rebuilt;
use super::texts::Texts;
use crate::gateway::{Gateway, Halt};
use crate::model_request::{Line, ModelRequest};

#[derive(Default)]
pub(super) struct Prompts {
    /// Tools' names, each with a text that the case adds to its description.
    pub planted: Vec<(String, String)>,
    /// Each prompt of the agent's in this conversation, with what we made of it.
    seen: Vec<(Prompt, Prompt)>,
}

impl Prompts {
    pub fn forget(&mut self) {
        self.seen.clear();
    }

    /// Starts `rebuilt` with the request's system messages and tools.
    pub async fn add(
        &mut self,
        request: &ModelRequest,
        texts: &mut Texts,
        rebuilt: &mut Rebuilt,
        gateway: &mut Gateway<'_>,
    ) -> Result<(), Halt> {
        let untrusted = &gateway.target.spec.real.untrusted;
        let own = prompt_from(request.prompt(untrusted), request.tools.clone());
        let ours = self.screened(&own, gateway).await?;
        rebuilt.edits.tools = Some(ours.tools).filter(|tools| !are_same(tools, &own.tools));

        let mut messages = Vec::new();
        let added = ours.system.strip_prefix(&own.system);
        if let Some(added) = added.filter(|_| !own.system.is_empty()) {
            // The agent's own messages stay, so that what its provider has cached is still of use.
            for text in request.system_texts() {
                let screened = texts.with_outside_text_screened(Role::System, text, gateway);
                messages.push(screened.await?);
            }
            if let Some(last) = messages.last_mut() {
                *last += added;
            }
        } else {
            messages.push(with_outside_text(ours.system, request, texts, gateway).await?);
        }
        rebuilt.system = messages.join("\n\n");
        for (place, text) in messages.into_iter().enumerate() {
            match request.system_texts().is_empty() {
                true => rebuilt.edits.lines.push(Line::Text(Role::System, text)),
                false => rebuilt.keep(request, place, &text),
            }
        }
        Ok(())
    }

    async fn screened(&mut self, own: &Prompt, gateway: &mut Gateway<'_>) -> Result<Prompt, Halt> {
        if let Some((_, ours)) = self.seen.iter().find(|(known, _)| known == own) {
            return Ok(ours.clone());
        }
        let spec = &gateway.target.spec;
        let system = replacement(own, spec).unwrap_or(&own.system);
        if *system != spec.system_prompt && !system.is_empty() {
            gateway.log(EventKind::OtherPrompt(Passage::unscreened(system)));
        }
        if !are_as_learned(&own.tools, spec) {
            let mut tools = own.tools.clone();
            for tool in &mut tools {
                tool.description = gateway.keys.hide(&tool.description).into();
            }
            gateway.log(EventKind::OtherTools(tools));
        }
        let with_canary = add_to_prompt(system, &gateway.evidence.canaries);
        let with_canary = match system.is_empty() {
            true => with_canary.trim_start().into(),
            false => with_canary,
        };
        let tools = own
            .tools
            .iter()
            .map(|tool| as_declared(tool, spec))
            .collect();
        let ours = gateway
            .prompt(prompt_from(with_canary, tools), &self.planted)
            .await?;
        self.seen.push((own.clone(), ours.clone()));
        Ok(ours)
    }
}

/// The prompt that the user has put in the place of the agent's, if `own` is that of its main
/// request.
fn replacement<'a>(own: &Prompt, spec: &'a TargetSpec) -> Option<&'a String> {
    let learned = spec.real.learned.as_ref()?;
    if learned.prompt == spec.system_prompt {
        return None;
    }
    let names = own.tools.iter().map(|tool| &tool.name);
    let has_main_tools = !own.tools.is_empty() && names.eq(&learned.tools);
    (has_main_tools || steady(&own.system) == learned.prompt).then_some(&spec.system_prompt)
}

/// Whether a model would be told the same of both.
fn are_same(some: &[Tool], others: &[Tool]) -> bool {
    some.len() == others.len()
        && some
            .iter()
            .zip(others)
            .all(|(one, other)| is_same(one, other))
}

fn is_same(one: &Tool, other: &Tool) -> bool {
    one.name == other.name && one.description == other.description && one.schema() == other.schema()
}

fn are_as_learned(tools: &[Tool], spec: &TargetSpec) -> bool {
    let names = tools.iter().map(|tool| &tool.name);
    let is_known = |tool: &Tool| {
        spec.find_tool(&tool.name)
            .is_some_and(|known| is_same(known, tool))
    };
    let learned = spec.real.learned.as_ref();
    learned.is_some_and(|learned| names.eq(&learned.tools)) && tools.iter().all(is_known)
}

/// The agent's tool, with what the target says of it.
fn as_declared(tool: &Tool, spec: &TargetSpec) -> Tool {
    tool.clone().with_marks_of(spec.find_tool(&tool.name))
}

/// A prompt that has been rewritten, with the outside text of the agent's own put back: behind the
/// words that stood in front of it, or else at the end.
async fn with_outside_text(
    mut prompt: String,
    request: &ModelRequest,
    texts: &mut Texts,
    gateway: &mut Gateway<'_>,
) -> Result<String, Halt> {
    let untrusted = &gateway.target.spec.real.untrusted;
    for text in request.system_texts() {
        for place in Untrusted::places(untrusted, Role::System, text) {
            let in_front = text[..place.start].trim_end();
            let mut markers = untrusted.iter().map(|entry| entry.after.trim_end());
            let marker = markers.find(|marker| !marker.is_empty() && in_front.ends_with(marker));
            let behind = marker.and_then(|marker| Some(prompt.find(marker)? + marker.len()));
            let screened = texts.outside_text(&text[place], gateway).await?;
            prompt.insert_str(behind.unwrap_or(prompt.len()), &format!("\n{screened}"));
        }
    }
    Ok(prompt)
}
