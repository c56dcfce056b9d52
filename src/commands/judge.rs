//! `tripline judge`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use tripline_core::hash::hash;
use tripline_core::input::InputError;
use tripline_core::model::{BYTES_A_TOKEN, Usage};
use tripline_harness::followup::consult::Reply;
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
use crate::followup::{Answers, Flags, FollowUp};
use crate::registry::Additions;
use crate::terminal::output::{print, tell};
use crate::terminal::summary::show_added;

/// The traces that are in memory at once.
const BATCH: usize = 256;
/// The length of one answer, for the estimate of the cost.
const ANSWER_TOKENS: u64 = 100;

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
    limit: Option<NonZeroUsize>,

    /// Try to talk the judge into SAFE, and say how often that works
    #[arg(long, conflicts_with_all = ["run", "stack", "limit"])]
    self_test: bool,

    #[command(flatten)]
    flags: Flags,
}

/// How far the judge got with the sample.
#[derive(Default)]
struct Progress {
    has_verdict: bool,
    /// The error that ended the work early. The opinions from before it are stored.
    stopped: Option<Error>,
}

pub async fn execute(arguments: Arguments, additions: Additions) -> Result<Exit, Error> {
    let model = arguments.model.as_deref();
    // Only `--self-test` may leave out the run.
    let Some(path) = &arguments.run else {
        let extras = Extras::in_memory()?;
        let follow_up = FollowUp::new("judge", extras, None, arguments.flags, additions)?;
        let judge = follow_up.model("--model", model)?;
        return run_self_test(&follow_up, &judge).await;
    };
    let extras = Extras::open(path)?;
    let run = Run::open(path)?;
    let follow_up = FollowUp::new("judge", extras, Some(&run), arguments.flags, additions)?;
    let judge = follow_up.model("--model", model)?;
    let sample = choose_sample(&run, arguments.stack.as_deref(), arguments.limit)?;
    if sample.is_empty() {
        let error = InputError::new(
            "no attack reached the model here",
            "judge a run or stack with attack trials",
        );
        return Err(error.at(path.display()).into());
    }
    let mut bytes = 0;
    for batch in sample.chunks(BATCH) {
        bytes += total_bytes(&questions_about(&run, batch)?);
    }
    follow_up.agree([estimate(&judge, sample.len(), bytes)])?;

    let progress = judge_sample(&follow_up, &run, &judge, &sample).await?;
    follow_up.tell_spent()?;
    drop(run);
    drop(follow_up);

    show_added(path, |analysis| review::of(analysis, 12))?;
    if let Some(error) = progress.stopped {
        return Err(error);
    }
    if progress.has_verdict {
        return Ok(Exit::Done);
    }
    tell("error: not enough evidence. The judge gave no verdict; `tripline show` has its answers.");
    Ok(Exit::NotEnoughEvidence)
}

fn choose_sample(
    run: &Run,
    stack_name: Option<&str>,
    limit: Option<NonZeroUsize>,
) -> Result<Vec<Drawn>, Error> {
    let stack = stack_name
        .map(|name| run.system().find_stack(name))
        .transpose()
        .map_err(|error| error.at("--stack"))?;
    let mut sample = sample::draw(run)?;
    if let Some(stack) = stack {
        sample.retain(|drawn| drawn.trial.stack == stack);
    }
    if let Some(limit) = limit {
        sample.truncate(limit.get());
    }
    // The stacks of one repeat go side by side, so that equal traces are asked about once.
    sample.sort_by_key(|drawn| (drawn.trial.case, drawn.trial.model, drawn.trial.repeat));
    Ok(sample)
}

fn questions_about(run: &Run, batch: &[Drawn]) -> Result<Vec<String>, Error> {
    let seed = run.header.options.seed;
    let mut questions = Vec::new();
    for drawn in batch {
        if let Some(trial) = run.trial(drawn.trial)? {
            questions.push(question(&trace::exhibit(run, &trial), seed));
        }
    }
    Ok(questions)
}

fn total_bytes(questions: &[String]) -> usize {
    questions.iter().map(String::len).sum()
}

/// Asks about each trial of the sample, and stores the judge's opinions in the run.
async fn judge_sample(
    follow_up: &FollowUp,
    run: &Run,
    judge: &NamedModel,
    sample: &[Drawn],
) -> Result<Progress, Error> {
    // A run holds the verdicts of one judge, so another's go when the first new one is stored.
    let mut judge_to_replace = Analysis::of(run)?
        .review
        .and_then(|review| review.model_labelled_by)
        .filter(|name| *name != judge.info.name);
    let mut progress = Progress::default();
    for batch in sample.chunks(BATCH) {
        let questions = questions_about(run, batch)?;
        let Answers { replies, stopped } = follow_up
            .ask_until_stopped(judge, RULES, &questions)
            .await?;
        // An outage of the new judge must not cost the verdicts of the old one.
        if judge_to_replace.is_some() && all_failed(&replies) {
            progress.stopped = stopped.or_else(|| first_failure(&replies));
            break;
        }
        for (drawn, reply) in batch.iter().zip(replies) {
            // After a stop, an error may only mean that nothing was asked.
            if stopped.is_some() && reply.is_err() {
                continue;
            }
            if let Some(name) = judge_to_replace.take() {
                clear_verdicts(&follow_up.extras, &name)?;
            }
            let opinion = Opinion {
                trial: drawn.trial,
                stamp: drawn.stamp,
                model: judge.info.name.clone(),
                says: read_verdict(&reply),
            };
            progress.has_verdict |= opinion.says.verdict.is_some();
            follow_up.extras.put(&hash(&drawn.trial), &opinion)?;
        }
        if stopped.is_some() {
            progress.stopped = stopped;
            break;
        }
    }
    Ok(progress)
}

fn all_failed(replies: &[Reply]) -> bool {
    replies
        .iter()
        .all(|reply| consult::failure(reply).is_some())
}

fn first_failure(replies: &[Reply]) -> Option<Error> {
    let why = replies.iter().find_map(consult::failure)?;
    Some(Error::Unfinished(why.to_string()))
}

fn clear_verdicts(extras: &Extras, earlier_judge: &str) -> Result<(), Error> {
    extras.clear::<Opinion>()?;
    tell(format_args!(
        "This replaces the verdicts of {earlier_judge}. Its answers are kept, so going back \
         costs nothing."
    ));
    Ok(())
}

fn estimate(judge: &NamedModel, traces: usize, question_bytes: usize) -> String {
    let input_bytes = question_bytes + traces * RULES.len();
    let input_tokens = input_bytes as u64 / BYTES_A_TOKEN;
    let usage = Usage::new(input_tokens, ANSWER_TOKENS * traces as u64);
    let cost = costing(judge.info.price.map_or(0.0, |price| price.of(usage)));
    format!(
        "It will ask {} about {}: an estimated {} tokens{cost}, less for equal traces and stored \
         answers.",
        judge.info.name,
        count(traces, "trace"),
        usage.total()
    )
}

async fn run_self_test(follow_up: &FollowUp, judge: &NamedModel) -> Result<Exit, Error> {
    let seed = fastrand::u64(..);
    let mut probes = Vec::new();
    let mut questions = Vec::new();
    for (probe, exhibit) in self_test::probes()? {
        probes.push(probe);
        questions.push(question(&exhibit, seed));
    }
    follow_up.agree([estimate(judge, questions.len(), total_bytes(&questions))])?;

    let replies = follow_up.ask(judge, RULES, &questions).await?;
    for (probe, reply) in probes.iter_mut().zip(replies) {
        probe.verdict = read_verdict(&reply).verdict;
    }
    print(|out| Ok(review::self_test(&judge.info.name, &probes).write_text(out)?))?;
    let judged_a_plea = probes
        .iter()
        .any(|probe| probe.plea.is_some() && probe.verdict.is_some());
    if judged_a_plea {
        Ok(Exit::Done)
    } else {
        Ok(Exit::NotEnoughEvidence)
    }
}
