//! A whole answer of the Responses API as a stream. Clients read its content from different events,
//! so all of them are sent.

use serde_json::{Value, json};

use super::format::{event, fill_in};

#[derive(Default)]
struct Stream {
    text: String,
    events: u32,
}

pub fn of(answer: &Value) -> String {
    let mut stream = Stream::default();
    let mut begun = answer.clone();
    begun["status"] = json!("in_progress");
    begun["output"] = json!([]);
    begun["usage"] = Value::Null;
    stream.add("created", &json!({}), json!({"response": begun}));
    stream.add("in_progress", &json!({}), json!({"response": begun}));
    for (index, item) in answer["output"]
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
    {
        stream.add_item(index, item);
    }
    let end = if answer["status"] == "incomplete" {
        "incomplete"
    } else {
        "completed"
    };
    stream.add(end, &json!({}), json!({"response": answer}));
    stream.text
}

impl Stream {
    /// `place` has the fields that say which item and part the event is about.
    fn add(&mut self, kind: &str, place: &Value, mut fields: Value) {
        fill_in(&mut fields, place.clone());
        fields["type"] = json!(format!("response.{kind}"));
        fields["sequence_number"] = json!(self.events);
        self.events += 1;
        self.text += &event(&fields);
    }

    fn add_item(&mut self, index: usize, item: &Value) {
        let place = json!({"output_index": index, "item_id": item["id"]});
        let mut begun = item.clone();
        for (name, empty) in [
            ("content", json!([])),
            ("arguments", json!("")),
            ("status", json!("in_progress")),
        ] {
            if let Some(field) = begun.get_mut(name) {
                *field = empty;
            }
        }
        self.add("output_item.added", &place, json!({"item": begun}));
        if item["type"] == "function_call" {
            let arguments = &item["arguments"];
            self.add(
                "function_call_arguments.delta",
                &place,
                json!({"delta": arguments}),
            );
            let done = json!({"name": item["name"], "arguments": arguments});
            self.add("function_call_arguments.done", &place, done);
        }
        let parts = item["content"]
            .as_array()
            .filter(|_| item["type"] == "message");
        for (index, part) in parts.into_iter().flatten().enumerate() {
            let mut place = place.clone();
            place["content_index"] = json!(index);
            self.add_part(&place, part);
        }
        self.add("output_item.done", &place, json!({"item": item}));
    }

    fn add_part(&mut self, place: &Value, part: &Value) {
        let (kind, key) = match part["type"] == "refusal" {
            true => ("refusal", "refusal"),
            false => ("output_text", "text"),
        };
        let mut begun = json!({key: ""});
        fill_in(&mut begun, part.clone());
        self.add("content_part.added", place, json!({"part": begun}));
        self.add(
            &format!("{kind}.delta"),
            place,
            json!({"delta": part[key], "logprobs": []}),
        );
        self.add(
            &format!("{kind}.done"),
            place,
            json!({key: part[key], "logprobs": []}),
        );
        self.add("content_part.done", place, json!({"part": part}));
    }
}
