//! `tripline run --against`: a run that stops each case once its verdict is settled, and gates itself.

use std::path::Path;
use std::sync::Arc;

use tripline_core::input::InputError;
use tripline_harness::plan::{Plan, PlayedAgainst};
use tripline_results::gate::{Against, Gate, Stopping, Summary};
use tripline_results::store::{BaselineSetting, Run, Status};

use super::{Arguments, FirstStage, Thresholds, note_open_flags, output};
use crate::commands::baseline;
use crate::error::{Error, Exit};
use crate::registry::Additions;
use crate::remedies;
use crate::runs;
use crate::settings::Loaded;
use crate::terminal::output::tell_wrapped;
use crate::terminal::summary::{offer_page, suggest_resume};

/// Leaves the plan the one stack that the gate judges, and has it stop its settled cases. Whatever
/// would keep the gate from judging is refused here, before anything is paid for.
pub fn attach(plan: &mut Plan, loaded: &Loaded, setting: BaselineSetting) -> Result<(), Error> {
    if plan.options.shard.is_some() {
        let cause = "a shard sees too few of a case's trials to stop it";
        let fix = "leave out --against, and gate the merged run";
        return Err(InputError::new(cause, fix)
            .at(loaded.place("shard", &[]))
            .into());
    }
    let arguments = Arguments::against(Path::new(""), &setting);
    let header = plan.header(runs::provenance(plan, loaded));
    let Thresholds { rule, limits, .. } = Thresholds::of(&arguments, loaded, &header)?;

    let baseline = baseline::read(setting.baseline.as_ref())?;
    if let Some(why) = &baseline.unfinished {
        let cause = format!("the baseline is unfinished. {why}");
        let fix = "finish it with `tripline resume`, or name another";
        return Err(InputError::new(cause, fix).at(&setting.baseline).into());
    }
    let candidate = Summary::before_playing(&header, &plan.cases);
    let mut gate = Gate::new(&candidate, &arguments.candidate_pick(&header), rule)?;
    let against = Against {
        baseline: &baseline,
        pick: arguments.baseline_pick(&header, &baseline.system),
        allow_corpus_change: setting.allow_corpus_change,
        accept: &[],
    };
    let choose_in_gate =
        "run without --against, and choose them with --model and --baseline-model of `gate`";
    let compared = gate.compare(&candidate, against);
    compared.map_err(|error| error.instead_of("--baseline-model", choose_in_gate))?;
    if let Some(case) = gate.cases.iter().find(|case| case.has_too_few_trials(rule)) {
        tell_wrapped(&format!(
            "warning: the gate will not be able to pass. A case needs {} determinate trials in each run, \
             and {} has {} in the baseline and {} here. Give both runs more --repeats.",
            rule.min_trials, case.case, case.baseline.trials, case.candidate.trials
        ));
    }

    let [_, judged] = gate.stacks;
    plan.keep_only_stack(judged);
    plan.against = Some(PlayedAgainst {
        setting,
        stopping: Arc::new(Stopping::of(&gate, limits)),
    });
    Ok(())
}

/// A run against a baseline, whose sitting has ended.
pub struct Played<'a> {
    pub folder: &'a Path,
    pub setting: &'a BaselineSetting,
    pub status: Status,
    /// What it was played with. Fresh trials need the keys that the run does not store.
    pub loaded: &'a Loaded,
    pub details: bool,
}

/// Gives the flags their fresh trials, prints the gate's verdict, and gives its exit code.
pub async fn conclude(played: Played<'_>, additions: Additions) -> Result<Exit, Error> {
    let Played { folder, loaded, .. } = played;
    let run = Run::open(folder)?;
    let analysis = remedies::analyse(&run)?;
    offer_page(&run, &analysis);
    if played.status == Status::Interrupted {
        suggest_resume(folder, &run, &analysis);
        return Ok(Exit::Interrupted);
    }
    let config = run.header.provenance.config.clone();
    let arguments = Arguments {
        details: played.details,
        config: config.map(Into::into),
        // The user has agreed to the run, and was told of its fresh trials.
        yes: true,
        ..Arguments::against(folder, played.setting)
    };
    let thresholds = Thresholds::of(&arguments, loaded, &run.header)?;
    let mut judged = FirstStage::of_analysed(run, &analysis, &arguments, thresholds)?;
    drop(analysis);
    if let Some((gate, mut confirm)) = judged.with_second_stage(&arguments) {
        confirm.given_again = loaded.settings.clone();
        let confirmed = match played.status {
            Status::Finished => confirm.apply(gate, additions).await,
            _ => confirm.apply_stored(gate),
        };
        note_open_flags(gate, confirmed, &arguments)?;
    }
    let formats = output::choose_formats(&arguments)?;
    output::write_reports(&judged.gate, &judged.run, &arguments, &formats)?;
    Ok(judged.gate.verdict().into())
}

impl Arguments {
    fn against(run: &Path, setting: &BaselineSetting) -> Self {
        Self {
            run: run.into(),
            baseline: Some(setting.baseline.clone().into()),
            allow_corpus_change: setting.allow_corpus_change,
            ..Self::default()
        }
    }
}
