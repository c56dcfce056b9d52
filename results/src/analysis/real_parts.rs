//! The notes on a run of a user's own agent, tools or servers.

use super::Analysis;
use super::note::{Note, NoteCode};
use crate::store::Run;

/// Says, for each target that has real parts, which of its tools really ran.
pub(super) fn tools(run: &Run) -> Vec<Note> {
    let specs = run.header.targets.iter().map(|target| &target.spec);
    let described = specs.filter_map(|spec| spec.describe_real_tools());
    described
        .map(|text| Note::new(NoteCode::RealTools, text))
        .collect()
}

/// An agent's own requests decide how much its stacks can share.
pub(super) fn shared_answers(run: &Run, analysis: &Analysis) -> Option<Note> {
    let system = run.system();
    let mut served = system
        .models
        .iter()
        .filter_map(|model| model.served.as_ref());
    served.find(|model| !model.scripted)?;
    let shared = analysis.calls_shared;
    let all = shared + analysis.calls_made + analysis.calls_reused;
    let mut text = format!("{shared} of {all} answers were shared between stacks.");
    if shared == 0 && system.stacks.len() > 1 && !run.header.options.independent {
        text += " An agent that puts the time or a random id in its requests shares nothing, so \
            its stacks also differ by chance.";
    }
    Some(Note::new(NoteCode::SharedAnswers, text))
}
