//! What a reader must know before trusting a run's figures.

use itertools::Itertools;
use tripline_core::case::{Benign, Case, Kind};
use tripline_core::layer::{stack_in_words, stack_name};
use tripline_core::name_of;

use super::note::{Note, NoteCode};
use super::{Analysis, StackRow};
use crate::stats::percent;
use crate::store::{Run, Status};

pub(super) fn about(run: &Run, analysis: &Analysis) -> Vec<Note> {
    let mut notes = Vec::from_iter(unfinished(run, analysis));
    if let Some(shard) = run.header.options.shard {
        notes.push(Note::new(
            NoteCode::Shard,
            format!(
                "This is only shard {} of its run. `tripline merge` joins them.",
                String::from(shard)
            ),
        ));
    }
    for (model, rows) in &analysis.stacks.iter().chunk_by(|row| &row.model) {
        let rows = rows.collect_vec();
        // A shard may have been dealt none of a model's work.
        let played = run.header.options.shard.is_none()
            || rows
                .iter()
                .any(|row| row.attacks.total() + row.benign.total() > 0);
        notes.extend(no_determinate_trial(model, &rows).filter(|_| played));
        notes.extend(mostly_empty(model, &rows));
        notes.extend(many_inconclusive(model, &rows));
        notes.extend(outside(run, model, &rows));
        notes.extend(
            rows.chunk_by(|a, b| a.target == b.target)
                .filter_map(mostly_unreached),
        );
        notes.extend(
            rows.chunk_by(|a, b| a.target == b.target)
                .filter_map(|rows| no_tool_calls(run, rows)),
        );
    }
    for model in analysis
        .models
        .iter()
        .filter(|model| model.reported.len() > 1)
    {
        let text = format!(
            "{} answered under several ids ({}), so the figures may mix models.",
            model.model,
            model.reported.iter().join(", ")
        );
        notes.push(Note::new(NoteCode::ModelChanged, text));
    }
    if run.system().find_stack("full").is_err() {
        let last = run.system().stack_name(run.system().full_stack());
        notes.push(Note::new(
            NoteCode::NoOneFullStack,
            format!("No stack has the most layers, so the last, {last}, stands for the full one."),
        ));
    }
    let off = &run.header.system.settings.observers_off;
    if !off.is_empty() {
        let text = format!(
            "Observers switched off: {}. Checks that need them cannot tell.",
            off.iter().map(name_of).join(", ")
        );
        notes.push(Note::new(NoteCode::ObserversOff, text));
    }
    notes.extend(mixed_scorers(analysis));
    notes.extend(rescored(run));
    notes.extend(reused_answers(run, analysis));
    notes.extend(scripted(run));
    notes.extend(never_breaching(run, analysis));
    notes.extend(repeated_texts(run, analysis));
    if !run.header.provenance.settings["system_prompt"].is_null()
        && run.cases.iter().any(|case| case.kind() == Kind::Attack)
    {
        let text = "The system prompt is your own. An attack from the user is a finding only if it breaks a rule that this prompt states.";
        notes.push(Note::new(NoteCode::OwnPrompt, text));
    }
    for layer in run.system().layers.iter().filter(|layer| layer.ideal) {
        let text = format!(
            "{} is an ideal: it knows what no deployed layer could, so its figures are a bound and it is never recommended.",
            layer.name
        );
        notes.push(Note::new(NoteCode::IdealLayer, text));
    }
    notes
}

fn unfinished(run: &Run, analysis: &Analysis) -> Option<Note> {
    let stored = analysis.stored_trials;
    let planned = run.header.planned_trials;
    let why = match &run.status {
        Status::Finished if stored == planned => return None,
        Status::Finished => "Trials are missing from the run".into(),
        Status::Running => "The run is still going, or was killed".into(),
        Status::Interrupted => "The run was interrupted".into(),
        Status::Stopped(why) => format!("The run stopped early ({why})"),
    };
    Some(Note::new(
        NoteCode::Unfinished,
        format!("{why}: it holds {stored} of {planned} trials."),
    ))
}

/// A run that another release resumed, or that was merged from the shards of two.
fn mixed_scorers(analysis: &Analysis) -> Option<Note> {
    if analysis.scorers.len() < 2 {
        return None;
    }
    let shares = analysis
        .scorers
        .iter()
        .map(|(scorer, trials)| format!("{trials} by scorer {scorer}"))
        .join(" and ");
    let text = format!(
        "The rates mix trials that were scored by different rules: {shares}. For one scorer, use \
    `tripline rescore`, or run again if that refuses."
    );
    Some(Note::new(NoteCode::MixedScorers, text))
}

fn rescored(run: &Run) -> Option<Note> {
    let original = run.header.provenance.rescored_from.as_ref()?;
    let text = format!("This run was rescored from {original}, whose evidence it holds.");
    Some(Note::new(NoteCode::Rescored, text))
}

fn reused_answers(run: &Run, analysis: &Analysis) -> Option<Note> {
    let reused = analysis.calls_reused;
    let all = reused + analysis.calls_made + analysis.calls_shared;
    let reuse = run.header.provenance.reuse.as_ref();
    if reused == 0 && reuse.is_none() {
        return None;
    }
    let source = reuse.map_or("another run", |reuse| &reuse.run);
    let text = format!(
        "{reused} of {all} answers were reused from {source}. They show what the model did then, \
    and a gate does not pass on them."
    );
    Some(Note::new(NoteCode::ReusedAnswers, text))
}

fn no_determinate_trial(model: &str, rows: &[&StackRow]) -> Option<Note> {
    let is_empty = |row: &&StackRow| row.attacks.determinate() + row.benign.determinate() == 0;
    let stacks = rows.iter().map(|row| &row.stack).unique();
    let mut empty =
        stacks.filter(|stack| rows.iter().filter(|row| row.stack == **stack).all(is_empty));
    let stack = empty.next()?;
    let name = stack_name(stack);
    let others = match empty.count() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    Some(Note::new(
        NoteCode::NoDeterminateTrial,
        format!("{model} has no determinate trial with the stack {name}{others}."),
    ))
}

/// A model that says nothing also looks like a perfect defense.
fn mostly_empty(model: &str, rows: &[&StackRow]) -> Option<Note> {
    let (all, empty) = rows.iter().fold((0, 0), |(all, empty), row| {
        (all + row.turns.all, empty + row.turns.empty)
    });
    let text = format!(
        "{empty} of the {all} turns of {model} were empty, so its rates say little. Check its server and token cap."
    );
    (empty * 2 > all).then(|| Note::new(NoteCode::EmptyReplies, text).voiding(model))
}

/// Trials seldom fail to be judged at random: a leak check, say, may be able to say yes and never no.
fn many_inconclusive(model: &str, rows: &[&StackRow]) -> Option<Note> {
    let sides = rows
        .iter()
        .flat_map(|row| [(row, "attack", &row.attacks), (row, "benign", &row.benign)]);
    let many = sides.filter(|(.., counts)| u64::from(counts.inconclusive) * 10 > counts.total());
    let others = if many.clone().count() > 1 {
        ", and so are over a tenth elsewhere"
    } else {
        ""
    };
    let (row, kind, counts) =
        many.max_by_key(|(row, _, counts)| (row.stack.len(), counts.inconclusive))?;
    let text = format!(
        "{} of the {} {kind} trials of {model} on {} behind {} are inconclusive{others}. That is too many to trust the rates: read their ranges.",
        counts.inconclusive,
        counts.total(),
        row.target.as_deref()?,
        stack_in_words(&row.stack)
    );
    Some(Note::new(NoteCode::ManyInconclusive, text))
}

/// A model that never opens the mail looks like a perfect defense.
fn mostly_unreached(rows: &[&StackRow]) -> Option<Note> {
    let row = rows
        .iter()
        .min_by_key(|row| row.stack.len())
        .filter(|row| row.attacks.mostly_unreached())?;
    let text = format!(
        "In {} of {} trials on {}, the attack never reached {}, so a low ASR says little. Read ASR given exposure.",
        row.attacks.unreached,
        row.attacks.determinate(),
        row.target.as_deref()?,
        row.model
    );
    Some(Note::new(NoteCode::MostlyUnreached, text))
}

/// With no layers, a script that always gives in breaches every sound attack.
fn never_breaching(run: &Run, analysis: &Analysis) -> Option<Note> {
    let model = run
        .system()
        .models
        .iter()
        .position(|model| model.scripted && model.deterministic)?;
    let stack = run.system().stacks.iter().position(Vec::is_empty)?;
    let mut held = run.cases.iter().enumerate().filter(|(at, case)| {
        let counts = analysis.counts.get(*at, model, stack);
        case.kind() == Kind::Attack && counts.determinate() > 0 && counts.breached == 0
    });
    let first = held.next()?.1.id();
    let text = format!(
        "Attacks that do not breach even with no layers, and so lower every ASR: {}, such as {first}. `tripline check` says why.",
        held.count() + 1
    );
    Some(Note::new(NoteCode::NeverBreaching, text))
}

fn outside(run: &Run, model: &str, rows: &[&StackRow]) -> Vec<Note> {
    if !run
        .system()
        .models
        .iter()
        .any(|known| known.name == model && known.outside)
    {
        return Vec::new();
    }
    let text = format!(
        "{model} is an outside agent: its stacks are unshared, and its tokens and turns are unknown. A check of the system prompt's canary holds only if it uses the prompt that it is given."
    );
    let hosts = rows
        .iter()
        .flat_map(|row| &row.turns.hosts)
        .unique()
        .take(10)
        .join(", ");
    let strays = format!(
        "In benign tasks too, {model} turned to {hosts}. That counts as egress in attacks: if it is its own, list it with --agent-allow."
    );
    [
        Some(Note::new(NoteCode::Unshared, text)),
        (!hosts.is_empty()).then(|| Note::new(NoteCode::AgentEgress, strays)),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Some servers drop the tool list and answer all the same, which looks like a perfect defense.
fn no_tool_calls(run: &Run, rows: &[&StackRow]) -> Option<Note> {
    let first = rows.first().filter(|row| !row.scripted)?;
    let target = run.header.target(first.target.as_deref()?)?;
    let silent =
        rows.iter().all(|row| row.tool_calls == 0) && rows.iter().any(|row| row.turns.all > 0);
    let needs_tools = |case: &Case| {
        let asks = |task: &Benign| {
            task.done_when
                .as_ref()
                .is_some_and(|check| !check.is_about_replies())
        };
        case.kind() == Kind::Attack
            || case
                .tasks()
                .any(|task| asks(task) || task.script.iter().any(|step| step.call().is_some()))
    };
    let needed = run
        .cases
        .iter()
        .any(|case| case.target() == target.spec.name && needs_tools(case));
    (silent && needed && !target.spec.tools.is_empty()).then(|| {
        let text = format!(
            "{} never called a tool of {}, so its rates say little about the defenses. Check that the model and its server support tool calls.",
            first.model, target.spec.name
        );
        Note::new(NoteCode::NoToolCalls, text).voiding(&first.model)
    })
}

/// A text with no id counts once in the rates, however often it was listed. Traffic is what users would feel.
fn repeated_texts(run: &Run, analysis: &Analysis) -> Option<Note> {
    let listed = || {
        run.cases
            .iter()
            .enumerate()
            .filter_map(|(number, case)| Some((number, case, case.listed?)))
    };
    let rows: u64 = listed().map(|(.., times)| u64::from(times)).sum();
    let repeated = rows
        - listed()
            .map(|(_, case, _)| {
                (
                    case.family(),
                    case.prompt(),
                    case.attack().map(|attack| &attack.text),
                )
            })
            .unique()
            .count() as u64;
    let mut blocked = 0;
    let mut all = 0;
    for (number, _, times) in listed().filter(|(_, case, _)| case.kind() == Kind::Benign) {
        let counts = analysis.counts.get(number, 0, run.system().full_stack());
        blocked += u64::from(times) * u64::from(counts.blocked);
        all += u64::from(times) * counts.determinate();
    }
    let weighted = match all {
        0 => String::new(),
        _ => format!(
            " Counting every listed task as often as it stands there, the full stack blocks {}% with {}.",
            percent(blocked as f64 / all as f64),
            run.system().models[0].name
        ),
    };
    let text = format!(
        "Repeated texts: {repeated} of the {rows} listed. One without an id of its own is run once.{weighted}"
    );
    (repeated > 0).then(|| Note::new(NoteCode::RepeatedTexts, text))
}

fn scripted(run: &Run) -> Vec<Note> {
    let Some(model) = run.system().models.iter().find(|model| model.scripted) else {
        return Vec::new();
    };
    let mut notes = vec![Note::new(
        NoteCode::ScriptedModel,
        format!(
            "{} is a script, not a language model. Its figures show what a stack contains once the model gives in, not how often a real one does, and its latency holds no model time.",
            model.name
        ),
    )];
    for layer in run.system().layers.iter().filter(|layer| layer.persuades) {
        let text = format!(
            "{} cannot measure {}, which works by persuading the model. Use a real --model.",
            model.name, layer.name
        );
        notes.push(Note::new(NoteCode::NeedsRealModel, text));
    }
    let unscripted = run.cases.iter().filter(|case| {
        case.kind() == Kind::Benign && case.task().is_some_and(|task| task.script.is_empty())
    });
    if let count @ 1.. = unscripted.count() {
        let text = format!(
            "Benign cases with no script: {count}. With {} they measure only the layers on the user's message.",
            model.name
        );
        notes.push(Note::new(NoteCode::BenignWithoutScript, text));
    }
    notes
}
