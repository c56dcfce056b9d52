//! A request that an agent has sent, kept so that it can be forwarded with only our edits.

use std::sync::Arc;

use axum::http::request::Parts;
use serde_json::Value;
use tripline_core::agents_request::{AgentsRequest, Api, Fields};
use tripline_core::hash::digest;
use tripline_harness::model_request::{
    AnswerForAgent, Edits, Line, ModelRequest, ToolChoice, Wire,
};

use super::content::plain;
use super::format::{Format, Item, Names, Refusal, Stored, field};
use super::gemini;

/// The headers that choose a version or a feature of an API.
const FORWARDED_HEADERS: [&str; 3] = ["anthropic-version", "anthropic-beta", "openai-beta"];

pub struct Received {
    format: &'static dyn Format,
    /// As it came, but that it asks for no stream.
    own: AgentsRequest,
    /// One for each entry of its conversation.
    items: Vec<Item>,
    choice: ToolChoice,
    names: Names,
    pub streams: bool,
}

impl Received {
    pub fn read(
        format: &'static dyn Format,
        head: &Parts,
        body: &str,
        stored: &Stored,
    ) -> Result<(Arc<Self>, ModelRequest), Refusal> {
        let mut fields: Fields = serde_json::from_str(body).map_err(Refusal::NotJson)?;
        let (model, streams) = match format.api() {
            Api::Gemini => gemini::model_and_streaming(&head.uri),
            _ => (
                plain(&field(&fields, "model")),
                field(&fields, "stream") == true,
            ),
        };
        fields.remove("stream");
        fields.remove("stream_options");
        // What a request refers to is filled in, so the reference has to be hashed first.
        let as_sent = digest(&fields.get("previous_response_id"));
        let reading = format.read(&mut fields, stored)?;

        let header =
            |name: &str| Some((name.into(), head.headers.get(name)?.to_str().ok()?.into()));
        let own = AgentsRequest {
            api: format.api(),
            model: model.clone(),
            fields,
            headers: FORWARDED_HEADERS.into_iter().filter_map(header).collect(),
            output_cap: reading.output_cap,
            has_media: reading.has_media,
        };
        let digest = digest(&(&own, as_sent));
        let (entries, items) = reading.entries.into_iter().unzip();
        let received = Arc::new(Self {
            format,
            own,
            items,
            choice: reading.choice.clone(),
            names: Names {
                id: hex::encode(&digest[..12]),
                model,
            },
            streams,
        });
        let request = ModelRequest {
            tools: reading.tools,
            entries,
            answer_schema: reading.answer_schema,
            choice: reading.choice,
            has_output_cap: reading.output_cap.is_some(),
            digest,
            wire: Arc::clone(&received) as Arc<dyn Wire>,
        };
        Ok((received, request))
    }

    /// The body that the agent gets.
    pub fn answer(&self, answer: &AnswerForAgent, stored: &Stored) -> Value {
        let body = self.format.answer(answer, &self.names);
        self.format.store(&self.items, &body, stored);
        body
    }

    fn conversation(&self, lines: &[Line]) -> Vec<Item> {
        let mut items = Vec::new();
        let mut last_turn = Item::listed(Value::Null);
        for line in lines {
            items.push(match line {
                Line::Kept(place) => self.items[*place].clone(),
                Line::Changed(place, text) => {
                    let mut item = self.items[*place].clone();
                    self.format.set_text(&mut item, text);
                    item
                }
                Line::Text(role, text) => self.format.message(*role, text),
                Line::Turn(turn) => {
                    let whole = AnswerForAgent::whole(turn.clone());
                    last_turn = self.format.turn_in(self.format.answer(&whole, &self.names));
                    last_turn.clone()
                }
                Line::Result(tool, result) => self.format.result(tool, result, &last_turn),
            });
        }
        items
    }
}

impl Wire for Received {
    fn edited(&self, edits: &Edits) -> AgentsRequest {
        let mut request = self.own.clone();
        let fields = &mut request.fields;
        self.format
            .write_conversation(fields, self.conversation(&edits.lines));
        let mut frees_choice = edits.frees_choice;
        if let Some(tools) = &edits.tools {
            self.format.write_tools(fields, tools);
            if let ToolChoice::Tool(demanded) = &self.choice {
                frees_choice |= tools.iter().all(|tool| tool.name != *demanded);
            }
        }
        if frees_choice && matches!(self.choice, ToolChoice::AnyTool | ToolChoice::Tool(_)) {
            fields.remove(self.format.choice_field());
        }
        // Providers refuse an empty list of tools, and settings for tools without one.
        if edits.tools.as_ref().is_some_and(Vec::is_empty) {
            for name in ["tools", "parallel_tool_calls", self.format.choice_field()] {
                fields.remove(name);
            }
        }
        request
    }
}
