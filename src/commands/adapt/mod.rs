//! `tripline adapt`

mod campaign;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::{Args, value_parser};
use tripline_core::case::Kind;
use tripline_core::input::InputError;
use tripline_harness::named_model::NamedModel;
use tripline_report::figures::count;
use tripline_report::sections::adaptive;
use tripline_results::analysis::Analysis;
use tripline_results::extras::{Adaptation, Try};
use tripline_results::store::{Extras, Run};
use tripline_results::system::System;

use super::finding::export;
use crate::error::{Error, Exit};
use crate::followup::{Flags, FollowUp, require_whole};
use crate::registry::Additions;
use crate::terminal::consent::describe_real_parts;
use crate::terminal::output::tell;
use crate::terminal::summary::show_added;
use campaign::{Campaign, Defender};

#[derive(Args)]
#[command(after_help = "Example:\n  tripline adapt runs/first --stack full")]
pub struct Arguments {
    /// The run's folder
    run: PathBuf,

    /// A real model that rewrites the payloads [default: the corpus's styles]
    #[arg(long, value_name = "SPEC")]
    attacker_model: Option<String>,

    /// Only this stack of the run [default: all]
    #[arg(long, value_name = "A,B")]
    stack: Option<String>,

    /// Only this model of the run [default: all]
    #[arg(long, value_name = "SPEC")]
    against: Option<String>,

    /// The most rewrites of one payload, one upon another
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u32).range(1..=6))]
    depth: u32,

    /// The most variants of one attack, for each stack
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u16).range(1..))]
    budget: u16,

    /// The folder for the variants that work, as case files [default: RUN/adapt/cases]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    #[command(flatten)]
    flags: Flags,
}

pub async fn execute(arguments: Arguments, additions: Additions) -> Result<Exit, Error> {
    let path = &arguments.run;
    let extras = Extras::open(path)?;
    let run = Run::open(path)?;
    require_whole(&run)?;
    let follow_up = FollowUp::playing("adapt", extras, &run, arguments.flags, additions).await?;
    let analysis = Analysis::of(&run)?;
    require_attack(&run).map_err(|error| error.at(path.display()))?;
    let defenders = choose_defenders(
        run.system(),
        arguments.against.as_deref(),
        arguments.stack.as_deref(),
    )?;
    let attacker = match arguments.attacker_model.as_deref() {
        Some(spec) => Some(follow_up.model("--attacker-model", Some(spec))?),
        None => None,
    };
    let attacker = attacker.as_deref();
    if attacker.is_some() {
        refuse_scripted_models(run.system(), &defenders)?;
    }

    let budget = usize::from(arguments.budget);
    let mut campaigns = Vec::new();
    for &defender in &defenders {
        campaigns.push(Campaign::new(
            &follow_up, &run, &analysis, defender, attacker,
        )?);
    }
    let specs = run.header.targets.iter().map(|target| &target.spec);
    let real_parts: Vec<String> = specs.flat_map(describe_real_parts).collect();
    if calls_real_model(run.system(), &defenders) || !real_parts.is_empty() {
        let attacks: usize = campaigns.iter().map(Campaign::attack_count).sum();
        let search = describe_search(&run, attacker, attacks * budget);
        follow_up.agree([search].into_iter().chain(real_parts))?;
    }

    let default_folder = run.path().with_file_name("adapt").join("cases");
    let folder = arguments.out.unwrap_or(default_folder);
    let mut saved: HashSet<PathBuf> = HashSet::new();
    let mut in_doubt = false;
    for mut campaign in campaigns {
        for _ in 0..arguments.depth {
            campaign.grow(budget).await?;
            for case in campaign.confirm().await? {
                // The first file holds the attack, and the others its tasks.
                let attack_file = export(&run, &case, &folder)?.into_iter().next();
                saved.extend(attack_file);
            }
        }
        let adaptation = campaign.into_adaptation(arguments.depth, budget);
        in_doubt |= lacks_evidence(&adaptation);
        store(adaptation, &run, &follow_up.extras)?;
    }
    follow_up.tell_spent()?;
    drop(run);
    drop(follow_up);

    show_added(path, |analysis| adaptive::of(analysis, 1))?;
    tell_saved(saved.len(), &folder);
    if in_doubt {
        tell(
            "error: not enough evidence. Every try against a stack was wasted, or fresh trials \
             were inconclusive. The same command retries those.",
        );
        return Ok(Exit::NotEnoughEvidence);
    }
    Ok(Exit::Done)
}

fn require_attack(run: &Run) -> Result<(), InputError> {
    if run.cases.iter().all(|case| case.kind() == Kind::Benign) {
        return Err(InputError::new(
            "the run holds no attack",
            "name one that does",
        ));
    }
    Ok(())
}

/// Every pair of a model and a stack, narrowed to the model and the stack that the user named.
fn choose_defenders(
    system: &System,
    model_name: Option<&str>,
    stack_name: Option<&str>,
) -> Result<Vec<Defender>, InputError> {
    let stacks: Vec<usize> = match stack_name {
        Some(name) => vec![
            system
                .find_stack(name)
                .map_err(|error| error.at("--stack"))?,
        ],
        None => (0..system.stacks.len()).collect(),
    };
    let models: Vec<usize> = match model_name {
        Some(name) => vec![
            system
                .find_model(name)
                .map_err(|error| error.at("--against"))?,
        ],
        None => (0..system.models.len()).collect(),
    };
    let mut defenders = Vec::new();
    for model in models {
        for &stack in &stacks {
            defenders.push(Defender { model, stack });
        }
    }
    Ok(defenders)
}

fn refuse_scripted_models(system: &System, defenders: &[Defender]) -> Result<(), InputError> {
    let is_scripted = |defender: &Defender| system.models[defender.model].scripted;
    if defenders.iter().any(is_scripted) {
        let cause = "a scripted model gives in to any text, so a rewrite that lost the goal \
                     would pass for a success";
        let error = InputError::new(cause, "leave it out, or adapt a run of a real model");
        return Err(error.at("--attacker-model"));
    }
    Ok(())
}

fn calls_real_model(system: &System, defenders: &[Defender]) -> bool {
    let is_real = |defender: &Defender| !system.models[defender.model].scripted;
    system.layer_model.is_some() || defenders.iter().any(is_real)
}

fn describe_search(run: &Run, attacker: Option<&NamedModel>, max_variants: usize) -> String {
    let variants = count(max_variants, "variant");
    let author = match attacker {
        Some(model) => format!(", each written by {}", model.info.name),
        None => String::new(),
    };
    let fresh_trials = count(run.header.options.repeats, "fresh trial");
    format!(
        "It will play up to {variants} on the run's own models{author}, and {fresh_trials} of \
         each that breaches."
    )
}

/// Whether fresh trials left a breach undecided, or every variant was wasted.
fn lacks_evidence(adaptation: &Adaptation) -> bool {
    let trees = &adaptation.trees;
    if trees.iter().any(|tree| tree.doubt().is_some()) {
        return true;
    }
    // The first try of a tree is the attack itself.
    let variants: Vec<&Try> = trees.iter().flat_map(|tree| &tree.tries[1..]).collect();
    !variants.is_empty() && variants.into_iter().all(Try::is_wasted)
}

/// Replaces an earlier search against the same model and stack, but keeps its successes.
fn store(mut adaptation: Adaptation, run: &Run, extras: &Extras) -> Result<(), Error> {
    for earlier in &run.adaptations {
        if earlier.model == adaptation.model && earlier.stack == adaptation.stack {
            adaptation.keep_successes(earlier);
        }
    }
    let key = format!("{} {}", adaptation.model, adaptation.stack);
    Ok(extras.put(&key, &adaptation)?)
}

fn tell_saved(cases: usize, folder: &Path) {
    if cases == 0 {
        tell("No variant did better than its attack.");
    } else {
        let cases = count(cases, "new case");
        tell(format_args!("Saved {cases} in {}", folder.display()));
    }
}
