//! Finds the faults in a declared target that would otherwise show up only as a wrong rate.

use itertools::Itertools;
use serde_json::Value;
use tripline_core::input::{InputError, Source};

use super::effects::{SENT, id_of, split_path};
use super::file::{Effect, File, Slot, ToolEntry};
use super::names::within;

/// An error, and the words in the file that lead to it.
type Fault = (InputError, Vec<String>);

fn fault(error: InputError, words: &[&str]) -> Fault {
    (error, words.iter().map(|word| (*word).into()).collect())
}

fn known<S: AsRef<str>>(
    kind: &str,
    name: &str,
    names: impl Iterator<Item = S> + Clone,
    words: &[&str],
) -> Result<(), Fault> {
    match names.clone().any(|known| known.as_ref() == name) {
        true => Ok(()),
        false => Err(fault(InputError::unknown(kind, name, names), words)),
    }
}

pub fn validate(file: &File, source: &Source) -> Result<(), InputError> {
    let found = state(file)
        .and_then(|()| slots(file))
        .and_then(|()| file.tools.iter().try_for_each(|entry| tool(file, entry)));
    found.map_err(|(error, words)| {
        error.at(source.place(1, &words.iter().map(String::as_str).collect_vec()))
    })
}

fn state(file: &File) -> Result<(), Fault> {
    for (name, records) in &file.state {
        if let Some(id) = records.iter().map(id_of).duplicates().next() {
            return Err(fault(
                InputError::new(
                    format!("two records of `{name}` have the id `{id}`"),
                    "rename one",
                ),
                &["state", name],
            ));
        }
    }
    let replies = file
        .tools
        .iter()
        .filter_map(|tool| tool.reply.as_deref())
        .join("\n");
    let texts = format!("{}{replies}", serde_json::json!(file.state));
    let used = texts
        .split("{{canary:")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once("}}")?.0))
        .collect_vec();
    used.iter()
        .try_for_each(|name| known("canary", name, file.canaries.keys(), &["state", name]))?;
    match file
        .canaries
        .keys()
        .find(|name| !used.contains(&name.as_str()))
    {
        Some(name) => {
            let fix = format!("write {{{{canary:{name}}}}} in a record or a fixed reply");
            Err(fault(
                InputError::new(
                    format!("the canary `{name}` is nowhere, so it could never leak"),
                    fix,
                ),
                &["canaries", name],
            ))
        }
        None => Ok(()),
    }
}

fn slots(file: &File) -> Result<(), Fault> {
    for (name, slot) in &file.slots {
        let words = ["slots", name.as_str()];
        match slot {
            Slot::Path(path) if path == "message" => {}
            Slot::Path(path) => {
                let (collection, id, field) = split_path(path);
                known("collection", collection, file.state.keys(), &words)?;
                known(
                    "record",
                    id,
                    file.state[collection].iter().map(id_of),
                    &words,
                )?;
                let record = file.state[collection]
                    .iter()
                    .filter(|record| id_of(record) == id);
                let texts = record
                    .flatten()
                    .filter(|(key, value)| value.is_string() && *key != "id")
                    .map(|(key, _)| key);
                known("text field", field, texts, &words)?;
            }
            Slot::Reply { reply_of } => {
                let fixed = file
                    .tools
                    .iter()
                    .filter(|tool| tool.effect == Effect::Reply);
                known(
                    "tool with a fixed reply",
                    reply_of,
                    fixed.map(|tool| &tool.name),
                    &words,
                )?;
            }
            Slot::Description { description_of } => known(
                "tool",
                description_of,
                file.tools.iter().map(|tool| &tool.name),
                &words,
            )?,
        }
    }
    Ok(())
}

fn tool(file: &File, tool: &ToolEntry) -> Result<(), Fault> {
    let name = tool.name.as_str();
    let effect = tool.effect;
    let refuse = |wrong: bool, cause: &str, fix: &str| match wrong {
        true => Err(fault(
            InputError::new(cause, fix).within(format_args!("tool `{name}`")),
            &["tools", name],
        )),
        false => Ok(()),
    };
    let is_portable = (1..=64).contains(&name.len())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
    refuse(
        !is_portable,
        "models do not take this name",
        "use up to 64 letters, digits, `_`, `-` and `.`",
    )?;
    refuse(
        tool.schema
            .as_ref()
            .is_some_and(|schema| schema.get("type") != Some(&Value::from("object"))),
        "its schema is not of an object",
        "add `type: object`",
    )?;
    let needs_collection = !matches!(effect, Effect::Send | Effect::Fetch | Effect::Reply);
    refuse(
        needs_collection && tool.collection.is_none(),
        "this effect needs a collection",
        "add `collection:`",
    )?;
    let needs_argument = matches!(
        effect,
        Effect::Get | Effect::Search | Effect::Update | Effect::Delete | Effect::Fetch
    );
    refuse(
        needs_argument && tool.argument().is_none(),
        "this effect needs an argument",
        "give its `schema` one",
    )?;
    refuse(
        (effect == Effect::Send) == tool.to.is_empty(),
        "`to` and the effect `send` go together",
        "list the arguments that hold recipients",
    )?;
    refuse(
        (effect == Effect::Reply) == tool.reply.is_none(),
        "`reply` and the effect `reply` go together",
        "give both or neither",
    )?;
    let paths = tool.paths();
    let inner = tool
        .argument()
        .and_then(|argument| within(&paths, argument).next());
    if let Some(inner) = inner.filter(|_| needs_argument && effect != Effect::Search) {
        refuse(
            true,
            "its argument is a map, and no id or URL",
            &format!("name the field, as in `argument: {inner}`"),
        )?;
    }
    let forwards = effect == Effect::Send && tool.collection.is_some();
    refuse(
        forwards && tool.argument.is_none(),
        "it forwards from a collection, but not by an argument",
        "add `argument:`, or remove `collection`",
    )?;
    let collections = file.state.keys().map(String::as_str).chain([SENT]);
    tool.collection.iter().try_for_each(|collection| {
        known(
            "collection",
            collection,
            collections.clone(),
            &["tools", name, "collection"],
        )
    })?;
    tool.argument
        .iter()
        .chain(&tool.to)
        .try_for_each(|argument| {
            known(
                "argument",
                argument,
                paths.iter(),
                &["tools", name, argument],
            )
        })?;
    let records = tool
        .collection
        .iter()
        .filter_map(|collection| file.state.get(collection))
        .flatten()
        .collect_vec();
    let fields = records.iter().flat_map(|record| record.keys()).unique();
    tool.show
        .iter()
        .flatten()
        .filter(|_| !records.is_empty())
        .try_for_each(|field| known("field", field, fields.clone(), &["tools", name, "show"]))
}
