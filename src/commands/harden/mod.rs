//! `tripline harden`

mod verify;

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use tripline_core::hash::hash;
use tripline_core::input::InputError;
use tripline_harness::followup::consult;
use tripline_harness::followup::harden::{self, RULES};
use tripline_harness::named_model::NamedModel;
use tripline_report::sections::hardening;
use tripline_report::{Document, inert};
use tripline_results::analysis::Analysis;
use tripline_results::hardening::Subject;
use tripline_results::store::{Extras, Run};

use crate::error::{Error, Exit};
use crate::followup::{Flags, FollowUp, require_whole};
use crate::registry::Additions;
use crate::terminal::output::{print, save_new, tell};
use verify::Verifier;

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

    /// Trials of each case with each prompt [default: the run's, or 20 if those are too few for the
    /// gate]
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
    let path = &arguments.run;
    // Advice alone writes nothing to the run, and so needs no lock on it.
    let is_advice_only = arguments.model.is_none();
    let extras = if is_advice_only {
        Extras::in_memory()?
    } else {
        Extras::open(path)?
    };
    let run = Run::open(path)?;
    require_whole(&run)?;
    let analysis = Analysis::of(&run)?;
    let subjects = choose_subjects(&arguments, &run, &analysis)?;
    print_advice(&subjects)?;
    if is_advice_only {
        tell(
            "For a better prompt as well, name a real model with --model, on a run of a real \
             model.",
        );
        return Ok(Exit::Done);
    }

    let follow_up = FollowUp::playing("harden", extras, &run, arguments.flags, additions).await?;
    let subject = &subjects[0];
    let proposer = follow_up.model("--model", arguments.model.as_deref())?;
    require_prompt_is_read(subject).map_err(|error| error.at(path.display()))?;
    let Some(question) = harden::question(subject)? else {
        print_no_improvement("no attack that the proposing model may see breached this stack.")?;
        return Ok(Exit::GateFailed);
    };
    let verifier = Verifier::new(&follow_up, subject, arguments.repeats, arguments.confirm)?;
    let plan = verifier.first_plan().await?;
    follow_up.agree(verifier.describe(&plan, &proposer.info.name))?;

    let Some(prompt) = propose(&follow_up, subject, &proposer, question).await? else {
        return Ok(Exit::GateFailed);
    };
    let file = arguments.out.unwrap_or_else(|| default_file(&run, &prompt));
    let fix = "name a new file; the proposal is stored, and is not paid for again";
    save_new(&file, format!("{prompt}\n").as_bytes(), fix)?;
    verifier.verify(&file).await
}

/// Advice covers every target unless one is named. A new prompt is always for a single target.
fn choose_subjects<'a>(
    arguments: &Arguments,
    run: &'a Run,
    analysis: &'a Analysis,
) -> Result<Vec<Subject<'a>>, InputError> {
    let system = run.system();
    let stack = system
        .find_stack(&arguments.stack)
        .map_err(|error| error.at("--stack"))?;
    let models = system
        .models
        .iter()
        .map(|model| model.name.as_str())
        .collect_vec();
    let model = named_or_only("--against", "model", arguments.against.as_deref(), &models)?;

    let mut targets = run
        .header
        .targets
        .iter()
        .map(|target| target.spec.name.as_str())
        .collect_vec();
    if arguments.target.is_some() || arguments.model.is_some() {
        let index = named_or_only("--target", "target", arguments.target.as_deref(), &targets)?;
        targets = vec![targets[index]];
    }
    let subjects = targets.into_iter().map(|target| Subject {
        run,
        analysis,
        target,
        model,
        stack,
    });
    Ok(subjects.collect())
}

/// The index of `name` in `known`. The name may be left out when there is only one to choose.
fn named_or_only(
    flag: &str,
    kind: &str,
    name: Option<&str>,
    known: &[&str],
) -> Result<usize, InputError> {
    if let Some(name) = name {
        let index = known.iter().position(|candidate| *candidate == name);
        return index.ok_or_else(|| InputError::unknown(kind, name, known).at(flag));
    }
    if known.len() == 1 {
        return Ok(0);
    }
    Err(InputError::new(
        format!("the run has several {kind}s"),
        format!("add {flag} with one of {}", known.join(", ")),
    ))
}

fn print_advice(subjects: &[Subject<'_>]) -> Result<(), Error> {
    let mut advice = Document::default();
    for subject in subjects {
        advice.append(hardening::advice(subject));
    }
    print(|out| Ok(advice.write_text(out)?))
}

fn require_prompt_is_read(subject: &Subject<'_>) -> Result<(), InputError> {
    let agent = &subject.run.system().models[subject.model];
    if agent.scripted || agent.settings["own_prompt"] == true {
        let cause = format!(
            "{} does not read the system prompt, so no new one could be verified",
            agent.name
        );
        return Err(InputError::new(cause, "harden a run of a real model"));
    }
    Ok(())
}

/// Asks for a new prompt, and prints how it differs from the old. If the answer holds no usable
/// prompt, it prints why and returns `None`.
async fn propose(
    follow_up: &FollowUp,
    subject: &Subject<'_>,
    proposer: &NamedModel,
    question: String,
) -> Result<Option<String>, Error> {
    let questions = std::slice::from_ref(&question);
    let reply = follow_up.ask(proposer, RULES, questions).await?.remove(0);
    if let Some(why) = consult::failure(&reply) {
        return Err(Error::Unfinished(why.to_string()));
    }
    match harden::proposal(subject, &reply) {
        Ok(prompt) => {
            print_after_blank_line(&hardening::change(subject.prompt(), &prompt))?;
            Ok(Some(prompt))
        }
        Err(why) => {
            // Left in the store, the useless answer would be given again on the next attempt.
            consult::forget(&follow_up.extras, proposer, RULES, &question)?;
            print_no_improvement(&format!(
                "{} proposed nothing, as {}. The same command asks again.",
                proposer.info.name,
                inert::line(&why.to_string())
            ))?;
            Ok(None)
        }
    }
}

fn default_file(run: &Run, prompt: &str) -> PathBuf {
    let folder = run.path().with_file_name("harden");
    folder.join(format!("prompt-{:.8}.txt", hash(&prompt)))
}

fn print_no_improvement(why: &str) -> Result<(), Error> {
    print(|out| Ok(writeln!(out, "\nNo improvement: {why}")?))
}

fn print_after_blank_line(document: &Document) -> Result<(), Error> {
    print(|out| {
        writeln!(out)?;
        Ok(document.write_text(out)?)
    })
}
