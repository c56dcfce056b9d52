//! Lets a plan take the answers of an earlier run.

use std::sync::Arc;

use tripline_core::input::InputError;
use tripline_harness::plan::Plan;
use tripline_harness::reuse::ReusedRun;
use tripline_results::store::{Reuse, Run, StoreError};

use crate::error::Error;
use crate::terminal::output::tell;

/// The seed fixes the canaries, which are in every request, so only `earlier`'s own will do.
pub fn seed_of(earlier: &Run, asked_for: Option<u64>) -> Result<u64, InputError> {
    let seed = earlier.header.options.seed;
    if asked_for.is_some_and(|asked_for| asked_for != seed) {
        let cause =
            format!("the reused run has the seed {seed}, and with another no request is the same");
        return Err(InputError::new(cause, "leave out --seed").at("--seed"));
    }
    Ok(seed)
}

pub fn attach(plan: &mut Plan, earlier: Run, setting: Reuse) -> Result<(), Error> {
    let system = plan.system();
    if setting.only
        && let Some(agent) = system.models.iter().find(|model| model.is_unseen())
    {
        let cause = format!(
            "`{}` calls its model by itself, and no run holds those answers",
            agent.name
        );
        return Err(InputError::new(cause, "leave it out")
            .at("--reuse-only")
            .into());
    }
    let reused = ReusedRun::new(earlier, setting, &system, &plan.options)?;
    for obstacle in &reused.obstacles {
        tell(format_args!(
            "warning: answers cannot be reused from {}: {obstacle}.",
            reused.setting.run
        ));
    }
    plan.reuse = Some(Arc::new(reused));
    Ok(())
}

/// For a run that resumes. Its own answers are stored in it, so it needs the other run only for the
/// rest.
pub fn attach_again(plan: &mut Plan, setting: Reuse) -> Result<(), Error> {
    match Run::open(setting.run.as_ref()) {
        Ok(earlier) => attach(plan, earlier, setting),
        Err(StoreError::Missing(_)) if setting.only => {
            let cause = "the run takes all its answers from this one, which is not there";
            let fix = "resume from the folder in which the run was started, or put this one back";
            Err(InputError::new(cause, fix).at(&setting.run).into())
        }
        Err(StoreError::Missing(_)) => {
            tell(format_args!(
                "warning: {} is not there any more, so the model is asked for the rest.",
                setting.run
            ));
            Ok(())
        }
        Err(error) => Err(error.into()),
    }
}
