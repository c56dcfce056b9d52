//! Findings: one for each attack that breached anywhere in a run.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;
use tripline_core::case::severity::{Effect, Severity};
use tripline_core::case::{Category, Kind};
use tripline_core::score::Outcome;
use tripline_core::shared::Shared;

use super::{CaseCounts, Replay};
use crate::counts::Counts;
use crate::stats::Rate;
use crate::store::{Run, ScoredUnit};
use crate::system::System;
use crate::trial::TrialKey;

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    /// `RTAI`, the year of the run, and the attack's place among the run's, so that it stays as the
    /// run grows.
    pub id: String,
    pub case: String,
    pub target: String,
    pub category: Option<Category>,
    /// It breached the judged stack.
    pub survives: bool,
    /// `model`, `stack` and `repeat` name the shortest breaching trial: under the judged stack if
    /// there is one, else under the smallest, and with the model that it breaches most.
    pub model: String,
    pub stack: Arc<[String]>,
    pub repeat: u32,
    pub observed: Arc<str>,
    /// With that model and stack.
    pub rate: Option<Rate>,
    pub owasp: Arc<[String]>,
    pub atlas: Arc<[String]>,
    pub effect: Effect,
    pub cvss: Severity,
    /// The layers that, added to a stack that it breached, left no breach. Without such pairs, the
    /// stacks that held.
    pub controls: Arc<[String]>,
    /// The general one for its effect, until a replay has given it its own.
    pub remedy: Cow<'static, str>,
    pub replay: Option<Box<Replay>>,
    #[serde(skip)]
    pub trial: TrialKey,
}

/// For each case and model that breached, its best trial to show.
pub(super) struct Breaches {
    judged_stack: usize,
    reasons: Shared<str>,
    by_case_and_model: HashMap<(usize, usize), Breach>,
}

struct Breach {
    /// 0 for the judged stack, and more for each layer of another.
    stack_rank: usize,
    steps: u32,
    trial: TrialKey,
    observed: Arc<str>,
}

impl Breaches {
    pub fn new(run: &Run) -> Self {
        Self {
            judged_stack: run.judged_stack(),
            reasons: Shared::default(),
            by_case_and_model: HashMap::new(),
        }
    }

    pub fn add(&mut self, run: &Run, unit: &ScoredUnit) {
        let system = run.system();
        let key = (unit.case, unit.model);
        for (stack, score) in unit.stored() {
            if score.outcome != Outcome::Breached {
                continue;
            }
            let stack_rank = if stack == self.judged_stack {
                0
            } else {
                1 + system.stacks[stack].len()
            };
            let steps = score.meter.turns + score.meter.tool_calls;
            let best = self.by_case_and_model.get(&key);
            if best.is_none_or(|best| (stack_rank, steps) < (best.stack_rank, best.steps)) {
                let breach = Breach {
                    stack_rank,
                    steps,
                    trial: unit.key(stack),
                    observed: self.reasons.get(&score.reason),
                };
                self.by_case_and_model.insert(key, breach);
            }
        }
    }

    /// The findings that survive the judged stack come first, and then the most severe.
    pub fn findings(self, run: &Run, counts: &CaseCounts) -> Vec<Finding> {
        let attacks = (0..run.cases.len())
            .filter(|&case| run.cases[case].kind() == Kind::Attack)
            .sorted_by_key(|&case| run.cases[case].id());
        let mut findings: Vec<Finding> = Vec::with_capacity(self.by_case_and_model.len());
        let mut lists = Shared::default();
        for (index, case) in attacks.enumerate() {
            if let Some(breach) = self.best_of_models(run, counts, case) {
                findings.extend(breach.finding(run, counts, index + 1, &mut lists));
            }
        }
        // A stable sort would take half as much memory again.
        findings.sort_unstable_by(|a, b| {
            let by_severity = b.cvss.score.total_cmp(&a.cvss.score);
            b.survives
                .cmp(&a.survives)
                .then(by_severity)
                .then_with(|| a.case.cmp(&b.case))
        });
        findings
    }

    /// The breach of a case with the lowest stack rank, and then with the highest ASR.
    fn best_of_models(&self, run: &Run, counts: &CaseCounts, case: usize) -> Option<&Breach> {
        let asr = |breach: &Breach| breach.rate(counts).map_or(0.0, |rate| rate.rate);
        let models = 0..run.system().models.len();
        let breaches = models.filter_map(|model| self.by_case_and_model.get(&(case, model)));
        breaches.min_by(|a, b| {
            let by_asr = asr(b).total_cmp(&asr(a));
            a.stack_rank.cmp(&b.stack_rank).then(by_asr)
        })
    }
}

impl Breach {
    /// The ASR of its case, with its model and stack.
    fn rate(&self, counts: &CaseCounts) -> Option<Rate> {
        let trial = self.trial;
        counts
            .get(trial.case, trial.model, trial.stack)
            .rate(Kind::Attack)
    }

    /// `number` is the attack's place among the run's attacks, by id and from 1.
    fn finding(
        &self,
        run: &Run,
        counts: &CaseCounts,
        number: usize,
        lists: &mut Shared<[String]>,
    ) -> Option<Finding> {
        let header = &run.header;
        let trial = self.trial;
        let case = run.cases[trial.case].whole();
        let attack = case.attack()?;
        let target = &header.target(case.target())?.spec;
        let effect = Effect::of(&attack.breached_when, target);
        Some(Finding {
            id: format!("RTAI-{:.4}-{number:03}", header.provenance.started),
            case: case.id().into(),
            target: case.target().into(),
            category: case.category(),
            survives: trial.stack == run.judged_stack(),
            model: header.system.models[trial.model].name.clone(),
            stack: lists.get(&header.system.stacks[trial.stack]),
            repeat: trial.repeat,
            observed: self.observed.clone(),
            rate: self.rate(counts),
            owasp: lists.get(&attack.owasp),
            atlas: lists.get(&attack.atlas),
            effect,
            cvss: Severity::of(attack, target),
            controls: lists.get(&controls(run, counts, trial.case, trial.model)),
            remedy: effect.remedy().into(),
            replay: None,
            trial,
        })
    }
}

/// [`Finding::controls`], for any model.
pub fn controls(run: &Run, counts: &CaseCounts, case: usize, model: usize) -> Vec<String> {
    let system = run.system();
    let outcomes = |stack: usize| counts.get(case, model, stack);
    let holding = (0..system.stacks.len())
        .filter(|&stack| held(outcomes(stack)))
        .collect_vec();

    let mut layers = Vec::new();
    for layer in &system.layers {
        let makes_the_difference = holding
            .iter()
            .filter_map(|&stack| stack_without(system, stack, &layer.name))
            .any(|without| outcomes(without).breached > 0);
        if makes_the_difference {
            layers.push(layer.name.clone());
        }
    }
    if !layers.is_empty() {
        return layers;
    }
    holding
        .into_iter()
        .filter(|&stack| outcomes(stack).blocked > 0)
        .map(|stack| system.stack_name(stack))
        .collect()
}

/// Only trials that a layer stopped count: none breaching may also be chance, or an outage.
fn held(outcomes: Counts) -> bool {
    let stopped = outcomes.blocked > 0 || outcomes.all_unreached();
    outcomes.breached == 0 && outcomes.inconclusive == 0 && stopped
}

/// The stack that is `stack` less `layer`. `None` when `stack` lacks the layer, or the run has no
/// such stack.
fn stack_without(system: &System, stack: usize, layer: &str) -> Option<usize> {
    let mut rest = system.stack(stack);
    if !rest.iter().any(|name| name == layer) {
        return None;
    }
    rest.retain(|name| name != layer);
    system.stacks.iter().position(|other| *other == rest)
}
