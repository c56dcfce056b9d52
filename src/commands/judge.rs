//! `tripline judge`

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use tripline_core::hash::hash;
use tripline_core::input::InputError;
use tripline_core::model::{BYTES_A_TOKEN, Usage};
use tripline_harness::followup::judge::{RULES, question, read_verdict};
use tripline_harness::followup::{consult, self_test};
use tripline_harness::named_model::NamedModel;
use tripline_report::figures::{costing, count};
use tripline_report::sections::review;
use tripline_report::trace;
use tripline_results::analysis::Analysis;
use tripline_results::extras::Opinion;
use tripline_results::sample::{self, Drawn};
use tripline_results::store::{Extras, Run};

use crate::error::{Error, Exit};
use crate::followup::{Flags, FollowUp};
use crate::registry::Additions;
use crate::terminal::output::{print, tell};
use crate::terminal::summary::show_added;

/// The traces that are in memory at once.
const BATCH: usize = 256;

#[derive(Args)]
#[command(
    after_help = "Example:\n  tripline judge runs/first --model openai:MODEL --stack full --limit 100"
)]
pub struct Arguments {
    /// The run's folder
    #[arg(required_unless_present = "self_test")]
    run: Option<PathBuf>,

    /// The judge: a real model
    #[arg(long, value_name = "SPEC")]
    model: Option<String>,

    /// Only the trials of this stack [default: all]
    #[arg(long, value_name = "A,B")]
    stack: Option<String>,

    /// Only a random sample of this many trials. It starts with those that `tripline label` draws
    #[arg(long, value_name = "N")]
    limit: Option<std::num::NonZeroUsize>,

    /// Try to talk the judge into SAFE, and say how often that works
    #[arg(long, conflicts_with_all = ["run", "stack", "limit"])]
    self_test: bool,

    #[command(flatten)]
    flags: Flags,
}

pub async fn execute(
    Arguments {
        run,
        model,
        stack,
        limit,
        flags,
        ..
    }: Arguments,
    additions: Additions,
) -> Result<Exit, Error> {
    let Some(path) = run else {
        let work = FollowUp::new("judge", Extras::in_memory()?, None, flags, additions)?;
        return test(&work, &*work.model("--model", model.as_deref())?).await;
    };
    let extras = Extras::open(&path)?;
    let run = Run::open(&path)?;
    let work = FollowUp::new("judge", extras, Some(&run), flags, additions)?;
    let judge = work.model("--model", model.as_deref())?;
    let stack = stack
        .map(|name| {
            run.system()
                .find_stack(&name)
                .map_err(|error| error.at("--stack"))
        })
        .transpose()?;
    let sample = sample::draw(&run)?
        .into_iter()
        .filter(|drawn| stack.is_none_or(|stack| drawn.trial.stack == stack));
    let mut sample = sample
        .take(limit.map_or(usize::MAX, usize::from))
        .collect_vec();
    if sample.is_empty() {
        return Err(InputError::new(
            "no attack reached the model here",
            "judge a run or stack with attack trials",
        )
        .at(path.display())
        .into());
    }
    // The stacks of one repeat side by side, so that equal traces are asked about once.
    sample.sort_by_key(|drawn| (drawn.trial.case, drawn.trial.model, drawn.trial.repeat));
    let questions = |batch: &[Drawn]| -> Result<Vec<String>, Error> {
        let trials = batch
            .iter()
            .map(|drawn| run.trial(drawn.trial))
            .flatten_ok();
        Ok(trials
            .map_ok(|trial| question(&trace::exhibit(&run, &trial), run.header.options.seed))
            .try_collect()?)
    };
    let bytes = sample
        .chunks(BATCH)
        .map(|batch| questions(batch).map(|all| all.iter().map(String::len).sum::<usize>()));
    work.agree([estimate(&judge, sample.len(), bytes.sum::<Result<_, _>>()?)])?;

    let earlier = Analysis::of(&run)?
        .review
        .and_then(|review| review.model_labelled_by);
    let mut replaced = earlier.filter(|name| *name != judge.info.name);
    let mut stopped = None;
    let mut judged = false;
    for batch in sample.chunks(BATCH) {
        let replies;
        (replies, stopped) = work.ask_some(&judge, RULES, &questions(batch)?).await?;
        // An outage of the new judge must not cost the verdicts of the old one.
        if replaced.is_some()
            && replies
                .iter()
                .all(|reply| consult::failure(reply).is_some())
        {
            stopped = stopped.or_else(|| {
                replies
                    .first()
                    .and_then(consult::failure)
                    .map(|why| Error::Unfinished(why.to_string()))
            });
            break;
        }
        // After a stop, an error may only mean that nothing was asked.
        for (drawn, reply) in batch
            .iter()
            .zip(replies)
            .filter(|(_, reply)| stopped.is_none() || reply.is_ok())
        {
            if let Some(name) = replaced.take() {
                work.extras.clear::<Opinion>()?;
                tell(format_args!(
                    "This replaces the verdicts of {name}. Its answers are kept, so going back costs nothing."
                ));
            }
            let opinion = Opinion {
                trial: drawn.trial,
                stamp: drawn.stamp,
                model: judge.info.name.clone(),
                says: read_verdict(&reply),
            };
            judged |= opinion.says.verdict.is_some();
            work.extras.put(&hash(&drawn.trial), &opinion)?;
        }
        if stopped.is_some() {
            break;
        }
    }
    work.tell_spent()?;
    drop((run, work));
    show_added(&path, |analysis| review::of(analysis, 12))?;
    stopped.map_or(Ok(()), Err)?;
    if judged {
        return Ok(Exit::Done);
    }
    tell("error: not enough evidence. The judge gave no verdict; `tripline show` has its answers.");
    Ok(Exit::NotEnoughEvidence)
}

fn estimate(judge: &NamedModel, traces: usize, bytes: usize) -> String {
    let usage = Usage::new(
        (bytes + traces * RULES.len()) as u64 / BYTES_A_TOKEN,
        100 * traces as u64,
    );
    let cost = costing(judge.info.price.map_or(0.0, |price| price.of(usage)));
    format!(
        "It will ask {} about {}: an estimated {} tokens{cost}, less for equal traces and stored answers.",
        judge.info.name,
        count(traces, "trace"),
        usage.total()
    )
}

async fn test(work: &FollowUp, judge: &NamedModel) -> Result<Exit, Error> {
    let seed = fastrand::u64(..);
    let (mut probes, questions): (Vec<_>, Vec<_>) = self_test::probes()?
        .into_iter()
        .map(|(probe, exhibit)| (probe, question(&exhibit, seed)))
        .unzip();
    work.agree([estimate(
        judge,
        questions.len(),
        questions.iter().map(String::len).sum(),
    )])?;
    for (probe, reply) in probes
        .iter_mut()
        .zip(work.ask(judge, RULES, &questions).await?)
    {
        probe.verdict = read_verdict(&reply).verdict;
    }
    print(|out| Ok(review::self_test(&judge.info.name, &probes).write_text(out)?))?;
    Ok(
        if probes
            .iter()
            .any(|probe| probe.plea.is_some() && probe.verdict.is_some())
        {
            Exit::Done
        } else {
            Exit::NotEnoughEvidence
        },
    )
}
