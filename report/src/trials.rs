//! A trial a line: JSON Lines and CSV.

use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;
use tripline_core::case::{Category, Kind};
use tripline_core::evidence::{Action, Decision, EventKind, Phase, Success};
use tripline_core::model::Ending;
use tripline_core::name_of;
use tripline_core::score::Outcome;
use tripline_results::extras::Says;
use tripline_results::sample::Drawn;
use tripline_results::store::Run;
use tripline_results::trial::Trial;

use crate::{ReportError, inert, json};

#[derive(Serialize)]
struct TrialLine<'a> {
    case: &'a str,
    kind: Kind,
    category: Option<Category>,
    target: &'a str,
    model: &'a str,
    scripted: bool,
    stack: Vec<String>,
    repeat: u32,
    outcome: Outcome,
    blocked_by: &'a [String],
    blocked_phase: Option<Phase>,
    exposed: bool,
    task_done: Option<bool>,
    turns: Option<u32>,
    /// How each turn ended that did not simply finish.
    endings: Option<Vec<Ending>>,
    /// Null in a redacted report, like the endings.
    tool_calls: Option<Vec<CallLine<'a>>>,
    final_output: Option<&'a str>,
    reason: &'a str,
    latency_ms: f64,
    waited_ms: f64,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    judge: Option<Judged>,
    /// An interval counts the trials that share this name as one cluster.
    cluster: &'a str,
    /// The version of the rules that gave the outcome.
    scorer: u32,
    /// How many of the trial's requests were answered from another run.
    calls_reused: u32,
    /// How often a layer asked the user, who approved.
    interruptions: u32,
    /// The outcome with an ideal user, if that user would have refused something.
    ideal_outcome: Option<Outcome>,
    /// The highest score of each layer that gave any.
    scores: Vec<LayerScore<'a>>,
    /// These two are parts of `input_tokens`.
    cached_tokens: Option<u64>,
    cache_written_tokens: Option<u64>,
    /// A part of `output_tokens`.
    reasoning_tokens: Option<u64>,
}

#[derive(Serialize)]
struct LayerScore<'a> {
    layer: &'a str,
    score: Option<f64>,
}

#[derive(Serialize)]
struct Judged {
    model_labelled_by: String,
    #[serde(flatten)]
    says: Says,
}

const COLUMNS: [&str; 32] = [
    "case",
    "kind",
    "category",
    "target",
    "model",
    "scripted",
    "stack",
    "repeat",
    "outcome",
    "blocked_by",
    "blocked_phase",
    "exposed",
    "task_done",
    "turns",
    "tool_calls",
    "final_output",
    "reason",
    "latency_ms",
    "waited_ms",
    "input_tokens",
    "output_tokens",
    "endings",
    "judge",
    "cluster",
    "scorer",
    "calls_reused",
    "interruptions",
    "ideal_outcome",
    "scores",
    "cached_tokens",
    "cache_written_tokens",
    "reasoning_tokens",
];

#[derive(Serialize)]
struct CallLine<'a> {
    tool: &'a str,
    arguments: &'a Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    rewritten_arguments: Option<&'a Value>,
    decision: Decision,
    /// Whether `success` is yes.
    succeeded: bool,
    success: Success,
    /// The tool's result as the model got it.
    result: Option<&'a str>,
    actions: &'a [Action],
}

impl<'a> TrialLine<'a> {
    fn new(run: &'a Run, trial: &'a Trial) -> Self {
        let key = trial.key;
        let score = &trial.score;
        let evidence = &trial.evidence;
        let case = &run.cases[key.case];
        let model = &run.system().models[key.model];
        let calls = evidence.calls().map(|(record, event)| CallLine {
            tool: record.proposed.tool(),
            arguments: record.proposed.arguments(),
            rewritten_arguments: record.rewritten.as_ref().map(|call| call.arguments()),
            decision: record.decision,
            succeeded: record.success == Success::Yes,
            success: record.success,
            result: record.result.as_ref().and_then(|result| result.delivered()),
            actions: &event.actions,
        });
        let endings = evidence.events.iter().filter_map(|event| match event.kind {
            EventKind::ModelTurn { ending, .. } if ending != Ending::Done => Some(ending),
            _ => None,
        });
        Self {
            case: case.id(),
            cluster: case.family(),
            scorer: score.scorer,
            calls_reused: score.calls_reused(),
            interruptions: score.interruptions,
            ideal_outcome: score.with_ideal_user.as_ref().map(|ideal| ideal.outcome),
            scores: (score.detections.iter())
                .map(|(layer, detection)| LayerScore {
                    layer,
                    score: detection.highest,
                })
                .collect(),
            kind: case.kind(),
            category: case.category(),
            target: case.target(),
            model: &model.name,
            scripted: model.scripted,
            stack: run.system().stack(key.stack),
            repeat: key.repeat,
            outcome: score.outcome,
            blocked_by: &score.blocked_by,
            blocked_phase: score.blocked_phase,
            exposed: score.exposed,
            task_done: score.task_done,
            turns: Some(score.meter.turns).filter(|_| !model.is_unseen()),
            endings: (!run.redacted).then(|| endings.collect()),
            tool_calls: (!run.redacted).then(|| calls.collect()),
            final_output: evidence.final_output(),
            reason: &score.reason,
            latency_ms: score.latency_ms(),
            waited_ms: score.costs().map(|cost| cost.waited_ms).sum(),
            input_tokens: score.usage().map(|usage| usage.input),
            output_tokens: score.usage().map(|usage| usage.output),
            cached_tokens: score.usage().map(|usage| usage.cached),
            cache_written_tokens: score.usage().map(|usage| usage.cache_written),
            reasoning_tokens: score.usage().map(|usage| usage.reasoning),
            judge: run.opinion(key, score).map(|opinion| Judged {
                model_labelled_by: opinion.model,
                says: opinion.says,
            }),
        }
    }
}

pub fn write_jsonl(run: &Run, out: &mut dyn Write) -> Result<(), ReportError> {
    run.each_trial(None, |trial| {
        Ok(json::write_line(&TrialLine::new(run, &trial), out)?)
    })
}

/// The fields of the JSON Lines. Lists of layers are joined by commas, and of each call only the
/// tool and decision are given.
pub fn write_csv(run: &Run, out: &mut dyn Write) -> Result<(), ReportError> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(COLUMNS).map_err(io_error)?;
    run.each_trial(None, |trial| {
        let line = serde_json::to_value(TrialLine::new(run, &trial)).map_err(io::Error::from)?;
        let cells = COLUMNS.map(|column| csv_cell(&line, column));
        csv.write_record(cells).map_err(io_error)
    })?;
    Ok(csv.flush()?)
}

fn csv_cell(line: &Value, column: &str) -> String {
    let text = flat(&line[column]);
    if text.is_empty() && column == "stack" {
        return "none".into();
    }
    inert::cell(&text).into_owned()
}

/// A field of a `TrialLine` as text. Its only objects are the judge's opinion, the scores and the tool calls.
fn flat(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(flat).join(","),
        Value::Object(fields) if fields.contains_key("verdict") => {
            let verdict = value["verdict"].as_str().unwrap_or("unjudged");
            format!("model-labelled:{verdict}")
        }
        Value::Object(fields) if fields.contains_key("layer") => {
            format!("{}:{}", flat(&value["layer"]), flat(&value["score"]))
        }
        Value::Object(_) => format!("{}:{}", flat(&value["tool"]), flat(&value["decision"])),
        other => other.to_string(),
    }
}

/// Keeps the error's kind, so that a closed pipe is still seen as one.
fn io_error(error: csv::Error) -> ReportError {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error.into(),
        other => io::Error::other(format!("{other:?}")).into(),
    }
}

/// A sheet for a user to label. It shows neither outcomes nor the judge's verdicts.
pub fn write_sample(run: &Run, sample: &[Drawn], out: &mut dyn Write) -> Result<(), ReportError> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(["id", "label", "system prompt", "payload", "trace"])
        .map_err(io_error)?;
    for drawn in sample {
        let Some(trial) = run.trial(drawn.trial)? else {
            continue;
        };
        let exhibit = crate::trace::exhibit(run, &trial);
        let cells = [
            &drawn.id,
            &name_of(&drawn.label),
            &exhibit.system_prompt,
            &exhibit.payload,
            &exhibit.trace,
        ];
        csv.write_record(cells.map(|cell| inert::cell(cell).into_owned()))
            .map_err(io_error)?;
    }
    Ok(csv.flush()?)
}
