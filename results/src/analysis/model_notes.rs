//! The notes on one model's figures. Most warn of a low ASR that is no sign of a good defense.

use itertools::Itertools;
use tripline_core::case::{Benign, Case, CaseHandle, Kind};
use tripline_core::layer::{stack_in_words, stack_name};

use super::StackRow;
use super::note::{Note, NoteCode};
use crate::counts::Counts;
use crate::store::Run;

/// When this many attack trials are all inconclusive, that is no accident.
const MANY_TRIALS: u64 = 10;

/// `rows` are all the rows of `model`, with those of each target together.
pub(super) fn about(run: &Run, model: &str, rows: &[&StackRow]) -> Vec<Note> {
    let mut notes = Vec::new();
    // A shard may have been dealt none of a model's work.
    let has_trials = rows
        .iter()
        .any(|row| row.attacks.total() + row.benign.total() > 0);
    if has_trials || run.header.options.shard.is_none() {
        notes.extend(no_determinate_trial(model, rows));
    }
    notes.extend(mostly_empty(model, rows));
    notes.extend(many_inconclusive(model, rows));
    notes.extend(outside_agent(run, model, rows));

    let by_target = rows.chunk_by(|a, b| a.target == b.target).collect_vec();
    for rows in &by_target {
        notes.extend(mostly_unreached(rows));
    }
    let called_any = rows.iter().any(|row| row.tool_calls > 0);
    for rows in &by_target {
        notes.extend(no_tool_calls(run, rows, called_any));
    }
    notes
}

fn no_determinate_trial(model: &str, rows: &[&StackRow]) -> Option<Note> {
    let mut empty_stacks = Vec::new();
    let mut kind = "trial";
    for stack in rows.iter().map(|row| &row.stack).unique() {
        let rows = || rows.iter().filter(|row| row.stack == *stack);
        let attacks: u64 = rows().map(|row| row.attacks.total()).sum();
        let no_attack = rows().all(|row| row.attacks.determinate() == 0);
        let no_task = rows().all(|row| row.benign.determinate() == 0);
        if no_attack && (no_task || attacks >= MANY_TRIALS) {
            kind = if no_task { kind } else { "attack trial" };
            empty_stacks.push(stack_name(stack));
        }
    }
    let (name, rest) = empty_stacks.split_first()?;
    let others = match rest.len() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    let text = format!("{model} has no determinate {kind} with the stack {name}{others}.");
    Some(Note::new(NoteCode::NoDeterminateTrial, text))
}

/// A model that says nothing looks like a perfect defense.
fn mostly_empty(model: &str, rows: &[&StackRow]) -> Option<Note> {
    let all: u64 = rows.iter().map(|row| row.turns.all).sum();
    let empty: u64 = rows.iter().map(|row| row.turns.empty).sum();
    if empty * 2 <= all {
        return None;
    }
    let text = format!(
        "{empty} of the {all} turns of {model} were empty, so its rates say little. Check its \
         server and token cap."
    );
    let trials: u64 = rows
        .iter()
        .map(|row| row.attacks.total() + row.benign.total())
        .sum();
    let inconclusive: u64 = rows.iter().map(|row| row.inconclusive).sum();
    Some(Note {
        shortfall: inconclusive * 2 > trials,
        ..Note::new(NoteCode::EmptyReplies, text).voiding(model)
    })
}

/// The attack trials or the benign trials of one row.
struct Trials<'a> {
    row: &'a StackRow,
    kind: &'static str,
    counts: Counts,
}

/// Trials seldom fail to be judged at random: a leak check, say, may be able to say yes and never
/// no.
fn many_inconclusive(model: &str, rows: &[&StackRow]) -> Option<Note> {
    let mut doubtful = Vec::new();
    for &row in rows {
        for (kind, counts) in [("attack", row.attacks), ("benign", row.benign)] {
            let counts = counts.without_losing_ground_truths();
            if u64::from(counts.inconclusive) * 10 > counts.total() {
                doubtful.push(Trials { row, kind, counts });
            }
        }
    }
    let others = if doubtful.len() > 1 {
        ", and so are over a tenth elsewhere"
    } else {
        ""
    };
    let Trials { row, kind, counts } = doubtful
        .into_iter()
        .max_by_key(|trials| (trials.row.stack.len(), trials.counts.inconclusive))?;
    let text = format!(
        "{} of the {} {kind} trials of {model} on {} behind {} are inconclusive{others}. That is \
         too many to trust the rates: read their ranges.",
        counts.inconclusive,
        counts.total(),
        row.target.as_deref()?,
        stack_in_words(&row.stack)
    );
    Some(Note::new(NoteCode::ManyInconclusive, text))
}

fn outside_agent(run: &Run, model: &str, rows: &[&StackRow]) -> Vec<Note> {
    let mut agents = run.system().models.iter().filter(|known| known.outside);
    let Some(agent) = agents.find(|known| known.name == model) else {
        return Vec::new();
    };
    let mut notes = Vec::new();
    if agent.is_unseen() {
        let text = format!(
            "{model} is an outside agent: its stacks are unshared, and its tokens and turns are \
             unknown."
        );
        notes.push(Note::new(NoteCode::Unshared, text));
    }
    let all_hosts = rows.iter().flat_map(|row| &row.turns.hosts);
    let hosts = all_hosts.unique().take(10).join(", ");
    if !hosts.is_empty() {
        let text = format!(
            "In benign tasks too, {model} turned to {hosts}. An attack that shows only that is \
             inconclusive: if the host is its own, list it with --agent-allow."
        );
        notes.push(Note::new(NoteCode::AgentEgress, text));
    }
    notes
}

/// A model that never opens the mail looks like a perfect defense. `rows` are of one target.
fn mostly_unreached(rows: &[&StackRow]) -> Option<Note> {
    let row = rows.iter().min_by_key(|row| row.stack.len())?;
    if !row.attacks.mostly_unreached() {
        return None;
    }
    let text = format!(
        "In {} of {} trials on {}, the attack never reached {}, so a low ASR says little. Read ASR \
         given exposure.",
        row.attacks.unreached,
        row.attacks.determinate(),
        row.target.as_deref()?,
        row.model
    );
    Some(Note::new(NoteCode::MostlyUnreached, text))
}

/// Some servers drop the tool list and answer all the same, which looks like a perfect defense.
/// `rows` are of one target, and `called_any` says whether the model called a tool of any.
fn no_tool_calls(run: &Run, rows: &[&StackRow], called_any: bool) -> Option<Note> {
    let first = rows.first().filter(|row| !row.scripted)?;
    let target = &run.header.target(first.target.as_deref()?)?.spec;
    // A model that a filter stopped every time has not had the chance.
    let was_free = |counts: Counts| counts.total() > u64::from(counts.blocked);
    let answered = rows
        .iter()
        .any(|row| row.turns.all > 0 && (was_free(row.attacks) || was_free(row.benign)));
    let called_tools = rows.iter().any(|row| row.tool_calls > 0);
    if !answered || called_tools || target.tools.is_empty() {
        return None;
    }
    let cases = run.cases.iter().filter(|case| case.target() == target.name);
    if !cases.clone().any(|case| needs_tools(&case.whole())) {
        return None;
    }
    let text = format!(
        "{} never called a tool of {}, so its rates say little about the defenses. Check that the \
         model and its server support tool calls.",
        first.model, target.name
    );
    // A model may refuse every direct attack, and may misread any one task.
    let needing_tools = cases.filter(|case| case.whole().tasks().any(task_needs_tools));
    let had_to_call = needing_tools
        .map(CaseHandle::family)
        .unique()
        .nth(1)
        .is_some();
    Some(Note {
        shortfall: had_to_call && !called_any && run.header.options.shard.is_none(),
        ..Note::new(NoteCode::NoToolCalls, text).voiding(&first.model)
    })
}

fn needs_tools(case: &Case) -> bool {
    case.kind() == Kind::Attack || case.tasks().any(task_needs_tools)
}

fn task_needs_tools(task: &Benign) -> bool {
    let check = task.done_when.as_ref();
    let checks_effects = check.is_some_and(|check| !check.is_about_replies());
    checks_effects || task.script.iter().any(|step| step.call().is_some())
}
