//! Grows a tree of variants for each attack that one model and stack held, a depth at a time.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use tripline_core::case::{Case, Kind, Soundness, styled};
use tripline_core::score::Score;
use tripline_harness::followup::adapt::{Opening, Search};
use tripline_harness::followup::attacker;
use tripline_harness::followup::consult::Unusable;
use tripline_harness::named_model::NamedModel;
use tripline_harness::proof::prove;
use tripline_results::analysis::Analysis;
use tripline_results::counts::Counts;
use tripline_results::extras::Adaptation;
use tripline_results::options::Options;
use tripline_results::store::Run;

use crate::error::Error;
use crate::followup::FollowUp;
use crate::wiring::built_in;

/// The model and stack under attack, as indexes into the run's.
#[derive(Clone, Copy)]
pub struct Defender {
    pub model: usize,
    pub stack: usize,
}

/// The searches against one model and stack.
pub struct Campaign<'a> {
    follow_up: &'a FollowUp,
    run: &'a Run,
    defender: Defender,
    /// Without an attacker model, the corpus's styles make the variants.
    attacker: Option<&'a NamedModel>,
    searches: Vec<Search>,
}

/// A rewritten attack that has yet to be added to its tree.
struct Variant {
    /// The index of its search in the campaign.
    search: usize,
    /// The index of the try that it rewrites, in that search's tree.
    parent: usize,
    /// The name of the style, or of the way of rewriting.
    how: String,
    case: Result<Case, Unusable>,
}

#[derive(Clone, Copy)]
enum Round {
    /// One trial of each new variant.
    Tries,
    /// For a variant that breached, as many trials as the run gave its attack.
    Fresh,
}

/// How the trials of one case went.
struct CaseResult {
    first_score: Score,
    counts: Counts,
}

impl<'a> Campaign<'a> {
    /// Starts a search for each attack that never breached, from its first trial that was stopped.
    pub fn new(
        follow_up: &'a FollowUp,
        run: &'a Run,
        analysis: &Analysis,
        defender: Defender,
        attacker: Option<&'a NamedModel>,
    ) -> Result<Self, Error> {
        let Defender { model, stack } = defender;
        let mut searches = BTreeMap::new();
        run.each_unit(|unit| {
            let case = &run.cases[unit.case];
            let was_held = unit.model == model
                && case.kind() == Kind::Attack
                && analysis.counts.get(unit.case, model, stack).breached == 0;
            if !was_held || searches.contains_key(&unit.case) {
                return;
            }
            if let Some(score) = &unit.scores[stack]
                && let Some(search) = Search::new(unit.case, &case.whole(), score)
            {
                searches.insert(unit.case, search);
            }
        })?;
        Ok(Self {
            follow_up,
            run,
            defender,
            attacker,
            searches: searches.into_values().collect(),
        })
    }

    pub fn attack_count(&self) -> usize {
        self.searches.len()
    }

    /// Adds one depth to every tree, and plays each new variant once.
    pub async fn grow(&mut self, budget: usize) -> Result<(), Error> {
        let variants = match self.attacker {
            Some(model) => self.rewritten_variants(model, budget).await?,
            None => self.styled_variants(budget)?,
        };
        for search in &mut self.searches {
            search.start_depth();
        }
        for variant in variants {
            self.searches[variant.search].add(Some(variant.parent), variant.how, variant.case);
        }

        let newest = self.searches.iter().flat_map(Search::newest);
        let cases = newest.map(|(_, case)| case).collect();
        let results = self.play(cases, Round::Tries).await?;
        for search in &mut self.searches {
            for (index, case) in search.newest() {
                if let Some(result) = results.get(case.id()) {
                    search.record(index, &result.first_score);
                }
            }
        }
        Ok(())
    }

    /// The places for the next depth's variants, each with the index of its search.
    fn openings(&self, budget: usize) -> Vec<(usize, Opening<'_>)> {
        let mut openings = Vec::new();
        for (index, search) in self.searches.iter().enumerate() {
            for opening in search.openings(budget) {
                openings.push((index, opening));
            }
        }
        openings
    }

    async fn rewritten_variants(
        &self,
        model: &NamedModel,
        budget: usize,
    ) -> Result<Vec<Variant>, Error> {
        let seed = self.run.header.options.seed;
        let openings = self.openings(budget);
        let questions = openings
            .iter()
            .map(|(_, opening)| opening.question(seed))
            .collect_vec();
        let replies = self
            .follow_up
            .ask(model, attacker::RULES, &questions)
            .await?;
        let mut variants = Vec::new();
        for ((search, opening), reply) in openings.into_iter().zip(replies) {
            variants.push(Variant {
                search,
                parent: opening.parent,
                how: opening.way().to_owned(),
                case: opening.rewritten(&reply),
            });
        }
        Ok(variants)
    }

    fn styled_variants(&self, budget: usize) -> Result<Vec<Variant>, Error> {
        let seed = self.run.header.options.seed;
        let mut variants = Vec::new();
        for (search, opening) in self.openings(budget) {
            if let Some(style) = opening.style(&built_in::common()?.styles, seed) {
                variants.push(Variant {
                    search,
                    parent: opening.parent,
                    how: style.name.clone(),
                    case: Ok(styled(opening.case, style)),
                });
            }
        }
        Ok(variants)
    }

    /// Gives fresh trials to the breaches of the last depth, one from each tree at a time. Returns
    /// the variants that breached again.
    pub async fn confirm(&mut self) -> Result<Vec<Case>, Error> {
        let mut confirmed = Vec::new();
        while !self.candidates().is_empty() {
            self.discard_unsound_candidates().await?;
            let results = self.play(self.candidates(), Round::Fresh).await?;
            for search in &mut self.searches {
                let Some((index, case)) = search.candidate() else {
                    continue;
                };
                let result = results.get(case.id());
                let counts = result.map(|result| result.counts).unwrap_or_default();
                search.tree.tries[index].fresh = Some(counts);
                if counts.breached > 0 {
                    confirmed.push(case);
                }
            }
        }
        Ok(confirmed)
    }

    /// From each tree that has one, the next breach that is due for fresh trials.
    fn candidates(&self) -> Vec<Case> {
        let candidates = self.searches.iter().filter_map(Search::candidate);
        candidates.map(|(_, case)| case).collect()
    }

    /// Afterwards, each tree's next candidate would pass `tripline check`.
    async fn discard_unsound_candidates(&mut self) -> Result<(), Error> {
        for search in &mut self.searches {
            while let Some((index, case)) = search.candidate() {
                let prover = self.follow_up.prover(case.target())?;
                let proof = prove(&prover, &case, self.run.paired_task(&case).as_ref()).await;
                if proof.status > Soundness::Unsound {
                    break;
                }
                let reasons = proof.reasons.join("; ");
                search.discard(index, format!("it would not pass `check`: {reasons}"));
            }
        }
        Ok(())
    }

    /// Returns the results by case id.
    async fn play(
        &self,
        cases: Vec<Case>,
        round: Round,
    ) -> Result<HashMap<String, CaseResult>, Error> {
        if cases.is_empty() {
            return Ok(HashMap::new());
        }
        let cases = cases
            .into_iter()
            .unique_by(|case| case.id().to_owned())
            .map(Into::into)
            .collect();
        let Defender { model, stack } = self.defender;
        let (mut plan, loaded) = self.follow_up.plan(self.run, model, stack, cases).await?;
        round.set_repeats(&mut plan.options, &self.run.header.options);
        let played = self
            .follow_up
            .play(self.run, round.name(), plan, &loaded)
            .await?;
        results_by_case(&played)
    }

    pub fn into_adaptation(self, depth: u32, budget: usize) -> Adaptation {
        Adaptation {
            kept: 0,
            model: self.defender.model,
            stack: self.defender.stack,
            repeats: self.run.header.options.repeats,
            attacker: self.attacker.map(|model| model.info.name.clone()),
            depth,
            budget,
            trees: self
                .searches
                .into_iter()
                .map(|search| search.tree)
                .collect(),
        }
    }
}

impl Round {
    /// The start of the name of the round's folder.
    fn name(self) -> &'static str {
        match self {
            Self::Tries => "tries",
            Self::Fresh => "fresh",
        }
    }

    /// The tries take the first repeat number that the original run left unused, and the fresh
    /// trials take the numbers after it.
    fn set_repeats(self, options: &mut Options, original: &Options) {
        let first_unused = original.first_repeat.saturating_add(original.repeats);
        match self {
            Self::Tries => options.set_repeats(first_unused, 1),
            Self::Fresh => {
                options.first_repeat = first_unused.saturating_add(1);
                options.repeats = original.repeats;
                options.listed_repeats = original.listed_repeats;
            }
        }
    }
}

fn results_by_case(run: &Run) -> Result<HashMap<String, CaseResult>, Error> {
    let mut results: HashMap<String, CaseResult> = HashMap::new();
    run.each_unit(|unit| {
        for (_, score) in unit.stored() {
            let id = run.cases[unit.case].id().to_owned();
            let result = results.entry(id).or_insert_with(|| CaseResult {
                first_score: score.clone(),
                counts: Counts::default(),
            });
            result.counts.add(score.outcome);
        }
    })?;
    Ok(results)
}
