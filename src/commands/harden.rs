//! `tripline harden`

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;
use tripline_core::case::Case;
use tripline_core::hash::hash;
use tripline_core::input::InputError;
use tripline_harness::followup::consult;
use tripline_harness::followup::harden::{self, RULES};
use tripline_harness::plan::Plan;
use tripline_report::sections::hardening;
use tripline_results::analysis::Analysis;
use tripline_results::gate::{Against, Fresh, Gate, Limits, Pick, Procedure, Summary, Tally};
use tripline_results::hardening::{Conclusion, Hardening, Subject};
use tripline_results::store::{Extras, Run};

use crate::error::{Error, Exit};
use crate::followup::{Flags, FollowUp, require_whole};
use crate::registry::Additions;
use crate::settings::{GateSettings, Loaded};
use crate::terminal::consent::describe;
use crate::terminal::output::{print, save_new, tell};
use crate::wiring::{self, SAMPLED_REPEATS};

#[derive(Args)]
#[command(
    after_help = "Example:\n  tripline harden runs/first --model openai:MODEL --target email --out prompt.txt"
)]
pub struct Arguments {
    /// The run's folder
    run: PathBuf,

    /// The real model that proposes a prompt [default: none, and only the advice is printed]
    #[arg(long, value_name = "SPEC")]
    model: Option<String>,

    /// The target whose prompt it is, if the run has several
    #[arg(long, value_name = "NAME")]
    target: Option<String>,

    /// The model of the run that gets the prompt, if it has several
    #[arg(long, value_name = "SPEC")]
    against: Option<String>,

    /// The stack that the prompt stands behind
    #[arg(long, value_name = "A,B", default_value = "full")]
    stack: String,

    /// Trials of each case with each prompt [default: the run's, or 20 if those are too few for the gate]
    #[arg(long, value_name = "N")]
    repeats: Option<NonZeroU32>,

    /// The fresh trials, with each prompt, of a case that the gate flags
    #[arg(long, value_name = "N", default_value_t = 60)]
    confirm: u32,

    /// A new file for the prompt [default: in RUN/harden]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten)]
    flags: Flags,
}

pub async fn execute(arguments: Arguments, additions: Additions) -> Result<Exit, Error> {
    let Arguments {
        run: path,
        model: proposer,
        target,
        against,
        stack,
        repeats,
        confirm,
        out,
        flags,
    } = arguments;
    let extras = if proposer.is_some() {
        Extras::open(&path)?
    } else {
        Extras::in_memory()?
    };
    let run = Run::open(&path)?;
    require_whole(&run)?;
    let analysis = Analysis::of(&run)?;
    let header = &run.header;
    let stack = header
        .system
        .find_stack(&stack)
        .map_err(|error| error.at("--stack"))?;
    let model = only(
        "--against",
        "model",
        against.as_deref(),
        header.system.models.iter().map(|model| &model.name),
    )?;
    let names = || header.targets.iter().map(|target| &target.spec.name);
    let subject = |at: usize| Subject {
        run: &run,
        analysis: &analysis,
        target: &header.targets[at].spec.name,
        model,
        stack,
    };
    let advised = match (&target, &proposer) {
        (None, None) => (0..header.targets.len()).collect(),
        _ => vec![only("--target", "target", target.as_deref(), names())?],
    };
    let mut advice = tripline_report::Document::default();
    advised
        .iter()
        .for_each(|at| advice.append(hardening::advice(&subject(*at))));
    print(|out| Ok(advice.write_text(out)?))?;
    if proposer.is_none() {
        tell(
            "For a better prompt as well, name a real model with --model, on a run of a real model.",
        );
        return Ok(Exit::Done);
    }

    let work = FollowUp::new("harden", extras, Some(&run), flags, additions)?;
    let subject = subject(advised[0]);
    let proposer = work.model("--model", proposer.as_deref())?;
    let agent = &header.system.models[model];
    if agent.scripted || agent.settings["own_prompt"] == true {
        let cause = format!(
            "{} does not read the system prompt, so no new one could be verified",
            agent.name
        );
        return Err(InputError::new(cause, "harden a run of a real model")
            .at(path.display())
            .into());
    }
    let Some(question) = harden::question(&subject)? else {
        print(|out| {
            Ok(writeln!(
                out,
                "\nNo improvement: no attack that the proposing model may see breached this stack."
            )?)
        })?;
        return Ok(Exit::GateFailed);
    };
    let (rule, _) = work
        .stored
        .settings
        .gate
        .unwrap_or_default()
        .over(GateSettings::default());
    if (1..rule.min_trials).contains(&confirm.into()) {
        let cause = format!("--confirm needs {} trials or more", rule.min_trials);
        return Err(InputError::new(cause, "give 60, or 0 for none").into());
    }
    let usual =
        Some(header.options.repeats).filter(|repeats| u64::from(*repeats) >= rule.min_trials);
    let first = header.options.repeats;
    let repeats = repeats.map(u32::from).or(usual).unwrap_or(SAMPLED_REPEATS);
    let cases = subject
        .cases()
        .map(|(_, case, _)| case.clone())
        .collect_vec();
    let (plan, _) = plan(&work, &subject, cases.clone(), [first, repeats]).await?;
    let intent = format!(
        "It will ask {} for a prompt, and then play this twice, with the old prompt and the new:",
        proposer.info.name
    );
    let few = format!(
        "warning: with under {} repeats, the gate can judge only large sets that are played once.",
        rule.min_trials
    );
    let few = (u64::from(repeats) < rule.min_trials).then_some(few);
    let more = (confirm > 0).then(|| {
        format!("A case that the gate flags gets {confirm} more trials with each prompt.")
    });
    work.agree(
        [intent]
            .into_iter()
            .chain(describe(&plan, plan.trials()))
            .chain(more)
            .chain(few),
    )?;

    let reply = work
        .ask(&proposer, RULES, std::slice::from_ref(&question))
        .await?
        .remove(0);
    if let Some(why) = consult::failure(&reply) {
        return Err(Error::Unfinished(why.to_string()));
    }
    let prompt = match harden::proposal(&subject, &reply) {
        Ok(prompt) => prompt,
        Err(why) => {
            consult::forget(&work.extras, &proposer, RULES, &question)?;
            let why = why.to_string();
            let why = tripline_report::inert::line(&why);
            print(|out| {
                Ok(writeln!(
                    out,
                    "\nNo improvement: {} proposed nothing, as {why}. The same command asks again.",
                    proposer.info.name
                )?)
            })?;
            return Ok(Exit::GateFailed);
        }
    };
    print(|out| {
        Ok(writeln!(out)
            .and_then(|()| hardening::change(subject.prompt(), &prompt).write_text(out))?)
    })?;
    let file = out.unwrap_or_else(|| {
        run.path()
            .with_file_name("harden")
            .join(format!("prompt-{:.8}.txt", hash(&prompt)))
    });
    save_new(
        &file,
        format!("{prompt}\n").as_bytes(),
        "name a new file; the proposal is stored, and is not paid for again",
    )?;

    let [before, after] = play_both(&work, &subject, &file, cases, [first, repeats]).await?;
    let [old, new] = [&before, &after].map(|(run, analysis)| Summary::of(run, analysis));
    let mut gate = Gate::new(&new, &Pick::default(), rule)?;
    gate.inspect(&after.0, &after.1, Limits::default());
    gate.compare(
        &new,
        Against {
            baseline: &old,
            pick: Pick::default(),
            allow_corpus_change: false,
        },
    )?;
    let flagged = gate
        .cases
        .iter()
        .filter(|case| case.is_flagged())
        .map(|case| after.0.cases[case.number].clone())
        .collect_vec();
    if !flagged.is_empty() && confirm > 0 {
        let sides = play_both(
            &work,
            &subject,
            &file,
            flagged,
            [first.saturating_add(repeats), confirm],
        )
        .await?;
        let folders = sides
            .iter()
            .map(|(run, _)| run.path().display().to_string())
            .collect();
        let mut place = 0..;
        gate.confirm(Procedure::BothSides, confirm, folders, |case| {
            let at = place.next().unwrap_or_default();
            let [old, new] = sides
                .each_ref()
                .map(|(_, analysis)| Tally::of(analysis.counts.get(at, 0, 0), case.kind));
            Fresh::new(Some(old), new)
        });
    }
    let result = Hardening::of(&after.0, [&before.1, &after.1], &subject.held_out(), &gate);
    print(|out| {
        Ok(writeln!(out).and_then(|()| hardening::verdict(&result, &gate).write_text(out))?)
    })?;
    work.tell_spent()?;
    tell(format_args!(
        "The prompt is in {}, and the trials in {} and {}",
        file.display(),
        before.0.path().display(),
        after.0.path().display()
    ));
    Ok(match result.conclusion {
        Conclusion::Improved => Exit::Done,
        Conclusion::NotEnoughEvidence => Exit::NotEnoughEvidence,
        _ => Exit::GateFailed,
    })
}

/// The place of the one that `flag` names, or of the only one.
fn only<'a>(
    flag: &str,
    kind: &str,
    name: Option<&str>,
    known: impl Iterator<Item = &'a String>,
) -> Result<usize, InputError> {
    let known = known.collect_vec();
    match name {
        Some(name) => known
            .iter()
            .position(|own| *own == name)
            .ok_or_else(|| InputError::unknown(kind, name, known).at(flag)),
        None if known.len() == 1 => Ok(0),
        None => Err(InputError::new(
            format!("the run has several {kind}s"),
            format!("add {flag} with one of {}", known.iter().join(", ")),
        )),
    }
}

async fn plan(
    work: &FollowUp,
    subject: &Subject<'_>,
    cases: Vec<Case>,
    [first, repeats]: [u32; 2],
) -> Result<(Plan, Loaded), InputError> {
    let (mut plan, loaded) = work
        .plan(subject.run, subject.model, subject.stack, cases)
        .await?;
    plan.options.first_repeat = first;
    plan.options.repeats = repeats;
    plan.options.listed_repeats = repeats;
    Ok((plan, loaded))
}

/// The old prompt is played again too: the run's own trials chose the findings, and would flatter any change.
async fn play_both(
    work: &FollowUp,
    subject: &Subject<'_>,
    file: &Path,
    cases: Vec<Case>,
    repeats: [u32; 2],
) -> Result<[(Run, Analysis); 2], Error> {
    let old = plan(work, subject, cases.clone(), repeats).await?;
    let mut new = plan(work, subject, cases, repeats).await?;
    wiring::replace_prompts(&mut new.0, &file.display().to_string())?;
    new.1.settings.system_prompt = Some(file.display().to_string());
    let before = work.play(subject.run, "before", old).await?;
    let after = work.play(subject.run, "after", new).await?;
    let analyses = (Analysis::of(&before)?, Analysis::of(&after)?);
    Ok([(before, analyses.0), (after, analyses.1)])
}
