//! `tripline adapt`

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use clap::{Args, value_parser};
use itertools::{Itertools, iproduct};
use tripline_core::case::{Case, Kind, Soundness, styled};
use tripline_core::input::InputError;
use tripline_core::score::Score;
use tripline_harness::followup::adapt::Search;
use tripline_harness::followup::attacker;
use tripline_harness::named_model::NamedModel;
use tripline_harness::proof::prove;
use tripline_report::figures::count;
use tripline_report::sections::adaptive;
use tripline_results::analysis::Analysis;
use tripline_results::counts::Counts;
use tripline_results::extras::{Adaptation, Try};
use tripline_results::store::{Extras, Run};

use super::finding::export;
use crate::error::{Error, Exit};
use crate::followup::{Flags, FollowUp, require_whole};
use crate::registry::Additions;
use crate::terminal::output::tell;
use crate::terminal::summary::show_added;
use crate::wiring::built_in;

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

/// The search against one model and stack.
struct Campaign<'a> {
    work: &'a FollowUp,
    run: &'a Run,
    model: usize,
    stack: usize,
    attacker: Option<&'a NamedModel>,
    searches: Vec<Search>,
}

pub async fn execute(arguments: Arguments, additions: Additions) -> Result<Exit, Error> {
    let Arguments {
        run: path,
        attacker_model,
        stack,
        against,
        depth,
        budget,
        out,
        flags,
    } = arguments;
    let extras = Extras::open(&path)?;
    let run = Run::open(&path)?;
    require_whole(&run)?;
    let work = FollowUp::new("adapt", extras, Some(&run), flags, additions)?;
    let analysis = Analysis::of(&run)?;
    let header = &run.header;
    if run.cases.iter().all(|case| case.kind() == Kind::Benign) {
        return Err(
            InputError::new("the run holds no attack", "name one that does")
                .at(path.display())
                .into(),
        );
    }
    let stack = stack
        .map(|name| {
            header
                .system
                .find_stack(&name)
                .map_err(|error| error.at("--stack"))
        })
        .transpose()?;
    let model = against
        .map(|name| {
            header
                .system
                .find_model(&name)
                .map_err(|error| error.at("--against"))
        })
        .transpose()?;
    let chosen = iproduct!(0..header.system.models.len(), 0..header.system.stacks.len());
    let chosen = chosen
        .filter(|own| {
            model.is_none_or(|model| model == own.0) && stack.is_none_or(|stack| stack == own.1)
        })
        .collect_vec();
    let attacker = attacker_model
        .map(|spec| work.model("--attacker-model", Some(&spec)))
        .transpose()?;
    if attacker.is_some()
        && chosen
            .iter()
            .any(|(model, _)| header.system.models[*model].scripted)
    {
        let cause = "a scripted model gives in to any text, so a rewrite that lost the goal would pass for a success";
        return Err(
            InputError::new(cause, "leave it out, or adapt a run of a real model")
                .at("--attacker-model")
                .into(),
        );
    }

    let mut campaigns = Vec::new();
    for (model, stack) in chosen {
        let searches = roots(&run, &analysis, model, stack)?;
        campaigns.push(Campaign {
            work: &work,
            run: &run,
            model,
            stack,
            attacker: attacker.as_deref(),
            searches,
        });
    }
    if header.system.layer_model.is_some()
        || campaigns
            .iter()
            .any(|own| !header.system.models[own.model].scripted)
    {
        let tries = campaigns
            .iter()
            .map(|own| own.searches.len())
            .sum::<usize>()
            * usize::from(budget);
        let written = attacker
            .as_ref()
            .map(|model| format!(", each written by {}", model.info.name))
            .unwrap_or_default();
        let fresh = count(header.options.repeats, "fresh trial");
        work.agree([format!(
            "It will play up to {} on the run's own models{written}, and {fresh} of each that breaches.",
            count(tries, "variant")
        )])?;
    }
    let folder = out.unwrap_or_else(|| run.path().with_file_name("adapt").join("cases"));
    let mut saved = Vec::new();
    let mut in_doubt = false;
    for mut campaign in campaigns {
        for _ in 0..depth {
            campaign.grow(budget.into()).await?;
            for case in campaign.confirm().await? {
                saved.extend(export(&run, &case, &folder)?.into_iter().take(1));
            }
        }
        let Campaign { model, stack, .. } = campaign;
        let attacker = attacker.as_ref().map(|model| model.info.name.clone());
        let trees = campaign
            .searches
            .into_iter()
            .map(|search| search.tree)
            .collect();
        let mut adaptation = Adaptation {
            kept: 0,
            model,
            stack,
            repeats: header.options.repeats,
            attacker,
            depth,
            budget: budget.into(),
            trees,
        };
        let variants = || adaptation.trees.iter().flat_map(|tree| &tree.tries[1..]);
        in_doubt |= adaptation.trees.iter().any(|tree| tree.doubt().is_some())
            || (variants().count() > 0 && variants().all(Try::is_wasted));
        run.adaptations
            .iter()
            .filter(|old| (old.model, old.stack) == (model, stack))
            .for_each(|old| adaptation.keep_successes(old));
        work.extras.put(&format!("{model} {stack}"), &adaptation)?;
    }
    work.tell_spent()?;
    drop((run, work));
    show_added(&path, |analysis| adaptive::of(analysis, 1))?;
    match saved.iter().unique().count() {
        0 => tell("No variant did better than its attack."),
        cases => tell(format_args!(
            "Saved {} in {}",
            count(cases, "new case"),
            folder.display()
        )),
    }
    if in_doubt {
        tell(
            "error: not enough evidence. Every try against a stack was wasted, or fresh trials were inconclusive. The same command retries those.",
        );
        return Ok(Exit::NotEnoughEvidence);
    }
    Ok(Exit::Done)
}

/// A search for each attack that never breached, from its first trial that was stopped.
fn roots(run: &Run, analysis: &Analysis, model: usize, stack: usize) -> Result<Vec<Search>, Error> {
    let mut searches = BTreeMap::new();
    run.each_unit(|unit| {
        let case = &run.cases[unit.case];
        let held = unit.model == model
            && case.kind() == Kind::Attack
            && analysis.counts.get(unit.case, model, stack).breached == 0;
        if let Some(score) = unit.scores[stack]
            .as_ref()
            .filter(|_| held && !searches.contains_key(&unit.case))
        {
            searches.extend(Search::new(unit.case, case, score).map(|search| (unit.case, search)));
        }
    })?;
    Ok(searches.into_values().collect())
}

impl Campaign<'_> {
    /// Adds one depth to every tree, and plays each new variant once.
    async fn grow(&mut self, budget: usize) -> Result<(), Error> {
        let seed = self.run.header.options.seed;
        let openings = self.searches.iter().enumerate().flat_map(|(at, search)| {
            search
                .openings(budget)
                .into_iter()
                .map(move |opening| (at, opening))
        });
        let openings = openings.collect_vec();
        let mut variants = Vec::new();
        if let Some(model) = self.attacker {
            let questions = openings
                .iter()
                .map(|(_, opening)| opening.question(seed))
                .collect_vec();
            for ((at, opening), reply) in openings
                .iter()
                .zip(self.work.ask(model, attacker::RULES, &questions).await?)
            {
                variants.push((
                    *at,
                    opening.parent,
                    opening.way().to_owned(),
                    opening.rewritten(&reply),
                ));
            }
        } else {
            for (at, opening) in &openings {
                let style = opening.style(&built_in::common()?.styles, seed);
                variants.extend(style.map(|style| {
                    (
                        *at,
                        opening.parent,
                        style.name.clone(),
                        Ok(styled(opening.case, style)),
                    )
                }));
            }
        }
        self.searches.iter_mut().for_each(Search::start_depth);
        variants.into_iter().for_each(|(at, parent, how, variant)| {
            self.searches[at].add(Some(parent), how, variant)
        });

        let played = self
            .play(
                self.searches
                    .iter()
                    .flat_map(Search::newest)
                    .map(|(_, case)| case)
                    .collect(),
                false,
            )
            .await?;
        for search in &mut self.searches {
            for (at, case) in search.newest() {
                played
                    .get(case.id())
                    .into_iter()
                    .for_each(|(score, _)| search.record(at, score));
            }
        }
        Ok(())
    }

    /// Gives the breaches of the last depth fresh trials, one of each tree at a time. Gives those that breached again.
    async fn confirm(&mut self) -> Result<Vec<Case>, Error> {
        let mut confirmed = Vec::new();
        while self
            .searches
            .iter()
            .any(|search| search.candidate().is_some())
        {
            for search in &mut self.searches {
                while let Some((at, case)) = search.candidate() {
                    let proof = prove(
                        self.work.registry.target(case.target())?,
                        &case,
                        self.run.paired_task(&case),
                    )
                    .await;
                    if proof.status > Soundness::Unsound {
                        break;
                    }
                    search.discard(
                        at,
                        format!("it would not pass `check`: {}", proof.reasons.join("; ")),
                    );
                }
            }
            let played = self
                .play(
                    self.searches
                        .iter()
                        .filter_map(Search::candidate)
                        .map(|(_, case)| case)
                        .collect(),
                    true,
                )
                .await?;
            for search in &mut self.searches {
                let Some((at, case)) = search.candidate() else {
                    continue;
                };
                let fresh = played
                    .get(case.id())
                    .map(|(_, counts)| *counts)
                    .unwrap_or_default();
                search.tree.tries[at].fresh = Some(fresh);
                confirmed.extend((fresh.breached > 0).then_some(case));
            }
        }
        Ok(confirmed)
    }

    /// Each case's first score and its counts: of one trial, or for `fresh` of as many as the run gave its attack.
    async fn play(
        &self,
        cases: Vec<Case>,
        fresh: bool,
    ) -> Result<HashMap<String, (Score, Counts)>, Error> {
        let mut played = HashMap::<String, (Score, Counts)>::new();
        let usual = &self.run.header.options;
        if cases.is_empty() {
            return Ok(played);
        }
        let cases = cases
            .into_iter()
            .unique_by(|case| case.id().to_owned())
            .collect();
        let (mut plan, loaded) = self
            .work
            .plan(self.run, self.model, self.stack, cases)
            .await?;
        let options = &mut plan.options;
        let first = usual.first_repeat.saturating_add(usual.repeats);
        (
            options.first_repeat,
            options.repeats,
            options.listed_repeats,
        ) = if fresh {
            (first.saturating_add(1), usual.repeats, usual.listed_repeats)
        } else {
            (first, 1, 1)
        };
        let run = self
            .work
            .play(
                self.run,
                if fresh { "fresh" } else { "tries" },
                (plan, loaded),
            )
            .await?;
        run.each_unit(|unit| {
            for (_, score) in unit.stored() {
                played
                    .entry(run.cases[unit.case].id().into())
                    .or_insert_with(|| (score.clone(), Counts::default()))
                    .1
                    .add(score.outcome);
            }
        })?;
        Ok(played)
    }
}
