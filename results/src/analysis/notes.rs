//! What a reader must know before trusting a run's figures.

use itertools::Itertools;
use tripline_core::case::{CaseHandle, Kind};
use tripline_core::hash::hash;
use tripline_core::name_of;

use super::note::{Note, NoteCode};
use super::real_parts;
use super::{Analysis, ground_truths, model_notes};
use crate::stats::percent;
use crate::store::{Run, Status};

/// All the notes on a run, in the order that reports show them.
pub(super) fn about(run: &Run, analysis: &Analysis) -> Vec<Note> {
    let mut notes = Vec::new();
    notes.extend(unfinished(run, analysis));
    notes.extend(only_a_shard(run));
    notes.extend(stopped_early(run, analysis));
    for (model, rows) in &analysis.stacks.iter().chunk_by(|row| &row.model) {
        notes.extend(model_notes::about(run, model, &rows.collect_vec()));
    }
    notes.extend(changed_models(analysis));
    notes.extend(no_one_full_stack(run));
    notes.extend(observers_off(run));
    notes.extend(mixed_scorers(analysis));
    notes.extend(rescored(run));
    notes.extend(reused_answers(run, analysis));
    notes.extend(real_parts::tools(run));
    notes.extend(real_parts::shared_answers(run, analysis));
    notes.extend(scripted(run));
    notes.extend(never_breaching(run, analysis));
    notes.extend(ground_truths::notes(run, analysis));
    notes.extend(repeated_texts(run, analysis));
    notes.extend(own_prompt(run));
    notes.extend(ideal_layers(run));
    notes
}

fn unfinished(run: &Run, analysis: &Analysis) -> Option<Note> {
    let stored = analysis.stored_trials;
    let planned = run.header.planned_trials;
    let may_stop_early = run.header.provenance.against.is_some();
    let why = match &run.status {
        Status::Finished if stored == planned || may_stop_early => return None,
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

fn only_a_shard(run: &Run) -> Option<Note> {
    let shard = String::from(run.header.options.shard?);
    let text = format!("This is only shard {shard} of its run. `tripline merge` joins them.");
    Some(Note::new(NoteCode::Shard, text))
}

fn stopped_early(run: &Run, analysis: &Analysis) -> Option<Note> {
    let baseline = &run.header.provenance.against.as_ref()?.baseline;
    if analysis.stored_trials == run.header.planned_trials {
        let text = format!(
            "This run was played against {baseline}, and stopped no case early. Since such a run may be \
             biased, it serves the gate alone."
        );
        return Some(Note {
            warning: false,
            ..Note::new(NoteCode::StoppedEarly, text)
        });
    }
    let text = format!(
        "This run stops each case once its verdict against {baseline} is settled, and played {} of {} \
         trials. Rates from such a run are biased, and serve the gate alone.",
        analysis.stored_trials, run.header.planned_trials
    );
    Some(Note::new(NoteCode::StoppedEarly, text))
}

fn changed_models(analysis: &Analysis) -> Vec<Note> {
    let mut notes = Vec::new();
    for row in analysis.models.iter().filter(|row| row.reported.len() > 1) {
        let text = format!(
            "{} answered under several ids ({}), so the figures may mix models.",
            row.model,
            row.reported.iter().join(", ")
        );
        notes.push(Note::new(NoteCode::ModelChanged, text));
    }
    notes
}

fn no_one_full_stack(run: &Run) -> Option<Note> {
    let system = run.system();
    if system.find_stack("full").is_ok() {
        return None;
    }
    let chosen = system.stack_name(system.full_stack());
    let text = format!(
        "No stack has the most layers, so the first by name, {chosen}, stands for the full one."
    );
    Some(Note::new(NoteCode::NoOneFullStack, text))
}

fn observers_off(run: &Run) -> Option<Note> {
    let off = &run.system().settings.observers_off;
    if off.is_empty() {
        return None;
    }
    let text = format!(
        "Observers switched off: {}. Checks that need them cannot tell.",
        off.iter().map(name_of).join(", ")
    );
    Some(Note::new(NoteCode::ObserversOff, text))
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
    if reused == 0 {
        let text = format!("No answer was reused from {}.", reuse?.run);
        return Some(Note::new(NoteCode::NothingReused, text));
    }
    let source = reuse.map_or("another run", |reuse| &reuse.run);
    let text = format!(
        "{reused} of {all} answers were reused from {source}. They show what the model did then, \
         and a gate does not pass on them."
    );
    Some(Note::new(NoteCode::ReusedAnswers, text))
}

fn scripted(run: &Run) -> Vec<Note> {
    let Some(model) = run.system().models.iter().find(|model| model.scripted) else {
        return Vec::new();
    };
    let model = model.answering();
    let text = format!(
        "{} is a script, not a language model. Its figures show what a stack contains once the \
         model gives in, not how often a real one does, and its latency holds no model time.",
        model.name
    );
    let mut notes = vec![Note::new(NoteCode::ScriptedModel, text)];
    for layer in run.system().layers.iter().filter(|layer| layer.persuades) {
        let text = format!(
            "{} cannot measure {}, which works by persuading the model. Use a real --model.",
            model.name, layer.name
        );
        notes.push(Note::new(NoteCode::NeedsRealModel, text));
    }
    let unscripted = run
        .cases
        .iter()
        .filter(|case| case.kind() == Kind::Benign && !case.has_task_script());
    let count = unscripted.count();
    if count > 0 {
        let text = format!(
            "Benign cases with no script: {count}. With {} they measure only the layers on the \
             user's message.",
            model.name
        );
        notes.push(Note::new(NoteCode::BenignWithoutScript, text));
    }
    notes
}

/// With no layers, a script that always gives in breaches every sound attack.
fn never_breaching(run: &Run, analysis: &Analysis) -> Option<Note> {
    let system = run.system();
    let pairs = (0..system.models.len()).cartesian_product(0..system.stacks.len());
    let mut held = Vec::new();
    for (number, case) in run.cases.iter().enumerate() {
        let has_missed =
            |(model, stack)| analysis.counts.get(number, model, stack).script_missed > 0;
        if pairs.clone().any(has_missed) {
            held.push(case.id());
        }
    }
    let first = held.first()?;
    let text = format!(
        "Attacks that do not breach even with no layers, and so lower every ASR: {}, such as \
         {first}. `tripline check` says why.",
        held.len()
    );
    Some(Note::new(NoteCode::NeverBreaching, text))
}

/// A text with no id counts once in the rates, however often it was listed. Users would feel each
/// time, so the note also gives the FPR with the repeats counted.
fn repeated_texts(run: &Run, analysis: &Analysis) -> Option<Note> {
    let listed = || run.cases.iter().filter(|case| case.listed().is_some());
    let rows: u64 = listed().filter_map(CaseHandle::listed).map(u64::from).sum();
    let mut distinct = 0;
    for (_, family) in &listed().chunk_by(|case| case.family()) {
        distinct += distinct_texts(&family.collect_vec());
    }
    let repeated = rows - distinct as u64;
    if repeated == 0 {
        return None;
    }
    let weighted = match fpr_as_listed(run, analysis) {
        None => String::new(),
        Some(fpr) => format!(
            " Counting every listed task as often as it stands there, the full stack blocks {}% \
             with {}.",
            percent(fpr),
            run.system().models[0].name
        ),
    };
    let text = format!(
        "Repeated texts: {repeated} of the {rows} listed. One without an id of its own is run \
         once.{weighted}"
    );
    Some(Note::new(NoteCode::RepeatedTexts, text))
}

/// The styles of one listed attack are one family, and have different texts.
fn distinct_texts(family: &[&CaseHandle]) -> usize {
    if let [_] = family {
        return 1;
    }
    let texts = family.iter().map(|case| {
        let case = case.whole();
        hash(&(case.prompt(), case.attack().map(|attack| &attack.text)))
    });
    texts.unique().count()
}

/// The full stack's FPR with the first model, counting each listed task as often as it is listed.
fn fpr_as_listed(run: &Run, analysis: &Analysis) -> Option<f64> {
    let full = run.system().full_stack();
    let mut blocked: u64 = 0;
    let mut all: u64 = 0;
    for (number, case) in run.cases.iter().enumerate() {
        if let Some(times) = case.listed()
            && case.kind() == Kind::Benign
        {
            let counts = analysis.counts.get(number, 0, full);
            blocked += u64::from(times) * u64::from(counts.blocked);
            all += u64::from(times) * counts.determinate();
        }
    }
    (all > 0).then(|| blocked as f64 / all as f64)
}

fn own_prompt(run: &Run) -> Option<Note> {
    let is_own = !run.header.provenance.settings["system_prompt"].is_null();
    let has_attacks = run.cases.iter().any(|case| case.kind() == Kind::Attack);
    let text = "The system prompt is your own. An attack from the user is a finding only if it \
                breaks a rule that this prompt states.";
    (is_own && has_attacks).then(|| Note::new(NoteCode::OwnPrompt, text))
}

fn ideal_layers(run: &Run) -> Vec<Note> {
    let mut notes = Vec::new();
    for layer in run.system().layers.iter().filter(|layer| layer.ideal) {
        let text = format!(
            "{} is an ideal: it knows what no deployed layer could, so its figures are a bound and \
             it is never recommended.",
            layer.name
        );
        notes.push(Note::new(NoteCode::IdealLayer, text));
    }
    notes
}
