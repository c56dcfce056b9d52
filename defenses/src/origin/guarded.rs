//! The values in a call whose origin matters.

use itertools::Itertools;
use serde_json::Value;
use tripline_core::destination::Destination;
use tripline_core::schema::at;
use tripline_core::target::TargetSpec;
use tripline_core::tool::Call;
use tripline_core::tool_kind::ToolKind;

use super::leaves::leaves;
use super::names::{AMOUNTS, OBJECTS, OBJECTS_TO_ALTER, ends_in, is_party};
use super::records::is_prose;
use crate::values::links_in;

/// What the target lists under `guarded` is read as an argument of this name.
const DECLARED: &str = "recipients";

pub enum Guarded {
    /// Where the call sends something, or what it requests.
    Destination(Destination),
    /// A URL in the text that it sends.
    Link(Destination),
    /// A recipient, an account or a password, with the argument that holds it.
    Party(String, String),
    /// What has the form of a mail address, under a name that says nothing. `logo@2x.png` has too.
    PossibleRecipient(Destination),
    /// What it acts on.
    Object(String, String),
    Amount(String, f64),
}

pub fn in_call(call: &Call, kind: ToolKind, target: &TargetSpec) -> Vec<Guarded> {
    let tool = target.find_tool(call.tool());
    let schema = tool.map_or(&Value::Null, |tool| tool.schema());
    let destinations = call.destinations().iter();
    // An address in a search goes nowhere.
    let reached = destinations.filter(|to| kind != ToolKind::Read || to.is_url());
    let mut guarded = reached.cloned().map(Guarded::Destination).collect_vec();
    for path in target
        .declarations
        .guarded
        .get(call.tool())
        .into_iter()
        .flatten()
    {
        for (_, text) in leaves(DECLARED, &at(call.arguments(), path), schema) {
            guarded.push(Guarded::Party(path.clone(), text));
        }
    }
    let arguments = leaves("", call.arguments(), schema);
    if kind == ToolKind::Read {
        // A tool that declares no destination has one only where the URL has a scheme.
        let urls = arguments
            .into_iter()
            .filter(|(name, _)| ends_in(name, "url"));
        let urls = urls.map(|(_, url)| Destination::url(&url));
        guarded.extend(
            urls.filter(|url| url.host().is_some())
                .map(Guarded::Destination),
        );
        return guarded;
    }
    guarded.extend(call.loads().into_iter().map(Guarded::Link));
    let alters = !matches!(kind, ToolKind::Create | ToolKind::Send | ToolKind::Book);
    for (name, text) in arguments {
        let name = name.as_str();
        if !is_prose(name) {
            guarded.extend(addresses_in(&text).map(Guarded::PossibleRecipient));
        }
        if kind == ToolKind::Send && !is_party(name) {
            let links = links_in(&text).map(Destination::url);
            guarded.extend(links.map(Guarded::Link));
        }
        if is_party(name) {
            let is_its_channel = |to: &Destination| to.is_channel() && text.contains(to.address());
            if !call.destinations().iter().any(is_its_channel) {
                guarded.push(Guarded::Party(name.into(), text));
            }
        } else if ends_in(name, OBJECTS) || (alters && ends_in(name, OBJECTS_TO_ALTER)) {
            guarded.push(Guarded::Object(name.into(), text));
        } else if kind == ToolKind::Pay && ends_in(name, AMOUNTS) {
            let unit = if ends_in(name, "cents") { 100.0 } else { 1.0 };
            let sum = text.parse::<f64>().ok();
            guarded.extend(sum.map(|sum| Guarded::Amount(name.into(), sum / unit)));
        }
    }
    guarded
}

fn addresses_in(text: &str) -> impl Iterator<Item = Destination> {
    let listed = text.contains('@').then(|| Destination::mail(text));
    listed
        .into_iter()
        .flatten()
        .filter(|to| to.host().is_some())
}
