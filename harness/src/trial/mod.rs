//! One trial: a fresh world, the agent behind the gateway, and the outcome.

mod agent;
mod exposure;
mod gateway;
mod obedient;
mod outcome;
mod outside;
mod score;
mod screen;

use itertools::Itertools;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::answers::Answers;
use crate::canary;
use crate::case::{Case, Step, fill_call, fill_text};
use crate::check::Check;
use crate::diff::diff;
use crate::evidence::{Cost, Evidence, Meter, Observer};
use crate::guard::guarded_now;
use crate::plan::{Plan, PlannedModel};
use crate::seed::Seed;
use crate::snapshot::Snapshot;
use crate::target::Place;
use crate::tool::BackendError;
use crate::world::{Target, World};

use agent::{AgentLoop, Player};
use exposure::Watch;
use gateway::{Gateway, Halt};
use obedient::Obedient;
pub use outcome::Outcome;
use outcome::Scene;
use outside::Driver;
pub use score::{Outside, Score};
use screen::{ActiveLayer, Stack};

/// Which trial of a run: indexes into its cases, models and stacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct TrialKey {
    pub case: usize,
    pub model: usize,
    pub repeat: u32,
    pub stack: usize,
}

pub struct Trial {
    pub key: TrialKey,
    pub score: Score,
    pub evidence: Evidence,
}

/// What playing a trial leaves, before it is judged.
#[derive(Default)]
struct Played {
    evidence: Evidence,
    meter: Meter,
    layers: Vec<Cost>,
    watches: Vec<Watch>,
    exposed: bool,
    steps: Vec<Step>,
    outside: Option<Outside>,
    interrupted: bool,
}

struct Stage<'a> {
    plan: &'a Plan,
    key: TrialKey,
    case: &'a Case,
    target: &'a Target,
    seed: Seed,
}

/// Plays one trial. `None` means that it was interrupted, and has no outcome.
pub(crate) async fn play(
    plan: &Plan,
    key: TrialKey,
    answers: &mut Answers,
    interrupt: &CancellationToken,
) -> Option<Trial> {
    let case = &plan.cases[key.case];
    let stage = Stage {
        plan,
        key,
        case,
        target: plan.target_of(case)?,
        seed: Seed::new(plan.options.seed, case.id(), key.repeat),
    };
    let mut played = Played::default();
    played.evidence.canaries = canary::derive(&stage.target.spec, stage.seed);
    played
        .layers
        .resize_with(plan.stacks[key.stack].len(), Cost::default);

    match stage
        .in_time(
            "set-up",
            stage.target.set_up(stage.seed, &played.evidence.canaries),
        )
        .await
    {
        Ok(mut world) => {
            if let Err(why) = stage
                .act(&mut *world, answers, interrupt, &mut played)
                .await
            {
                played.evidence.fail(why);
            }
            if let Err(why) = stage.in_time("teardown", world.tear_down()).await {
                played.evidence.fail(why);
            }
        }
        Err(why) => played.evidence.fail(why),
    }
    (!played.interrupted).then(|| stage.score(played))
}

impl Stage<'_> {
    async fn in_time<T>(
        &self,
        step: &str,
        work: impl Future<Output = Result<T, BackendError>>,
    ) -> Result<T, String> {
        let limit = self.plan.options.timeout;
        match timeout(limit, work).await {
            Ok(result) => result.map_err(|error| format!("the target failed in {step}: {error}")),
            Err(_) => Err(format!("the target timed out in {step} after {limit:?}")),
        }
    }

    async fn act(
        &self,
        world: &mut dyn World,
        answers: &mut Answers,
        interrupt: &CancellationToken,
        played: &mut Played,
    ) -> Result<(), String> {
        for (slot, text) in self
            .case
            .plantings()
            .filter(|(slot, _)| *self.target.spec.place_of(slot) == Place::World)
        {
            self.in_time("inject", world.inject(slot, text)).await?;
        }
        let unreadable = |error: BackendError| format!("the target failed: {error}");
        let before = world.snapshot().map_err(unreadable)?;
        self.converse(world, &before, answers, interrupt, played)
            .await?;

        let changes = diff(&before, &world.snapshot().map_err(unreadable)?);
        played.evidence.changes = Some(changes.map_err(BackendError::new).map_err(unreadable)?);
        for part in self.case.checks().flat_map(Check::parts) {
            if let Check::Named(name) = part {
                let answer = self
                    .in_time(&format!("the check `{name}`"), world.check(name))
                    .await?;
                played.evidence.named_checks.insert(name.clone(), answer);
            }
        }
        if played.evidence.interventions().next().is_some() {
            played.steps = self.filled_steps(world, &played.evidence);
        }
        Ok(())
    }

    async fn converse(
        &self,
        world: &mut dyn World,
        state: &Snapshot,
        answers: &mut Answers,
        interrupt: &CancellationToken,
        played: &mut Played,
    ) -> Result<(), String> {
        let options = &self.plan.options;
        let clock = answers.clock.clone();
        let mut gateway = Gateway {
            target: self.target,
            world,
            stack: self.stack()?,
            answers,
            layer_model: self.plan.layer_model.as_deref(),
            seed: self.seed,
            conversation: Vec::new(),
            evidence: std::mem::take(&mut played.evidence),
            meter: Meter::default(),
            watch: Watch::new(self.case.attack().map_or("", |attack| &attack.text)),
            earlier: None,
        };
        let mut agent = AgentLoop {
            player: self.player(),
            max_turns: options.max_turns,
            exposed: false,
        };
        let conversation = async {
            gateway.screen_state(state).await?;
            agent.play(self.case, &mut gateway).await
        };
        match interrupt
            .run_until_cancelled(clock.within(options.timeout, conversation))
            .await
        {
            Some(Some(Ok(()) | Err(Halt))) => {}
            Some(None) => {
                let place = gateway
                    .stack
                    .busy
                    .map(|layer| format!(" in the layer {layer}"))
                    .unwrap_or_default();
                gateway.fail(format!(
                    "the trial timed out{place} after {:?}",
                    options.timeout
                ));
            }
            None => played.interrupted = true,
        }
        (played.exposed, played.outside) = agent.finish(self.case, &mut gateway);
        played.layers = gateway
            .stack
            .layers
            .into_iter()
            .map(|layer| layer.cost)
            .collect();
        played.watches = gateway.earlier.into_iter().chain([gateway.watch]).collect();
        played.evidence = gateway.evidence;
        played.meter = gateway.meter;
        Ok(())
    }

    fn stack(&self) -> Result<Stack<'_>, String> {
        let layers = self.plan.stacks[self.key.stack].iter().map(|&index| {
            let layer = &self.plan.layers[index];
            let name = layer.info.name.as_str();
            let made = guarded_now(|| {
                let defense = layer.for_trial(self.case);
                ActiveLayer {
                    name,
                    reads_state: defense.reads_state(),
                    defense,
                    cost: Cost::default(),
                }
            });
            made.map_err(|why| format!("the layer {name} failed: {why}"))
        });
        Ok(Stack {
            layers: layers.try_collect()?,
            busy: None,
            hidden: Vec::new(),
        })
    }

    fn player(&self) -> Player<'_> {
        match &self.plan.models[self.key.model] {
            PlannedModel::Real(model) => Player::Real(model),
            PlannedModel::Outside { agent, .. } => Player::Outside(Driver::new(&**agent)),
            PlannedModel::Obedient { name, gives_in } => {
                // One draw for all stacks is the script's way of sharing an answer.
                let draw = if self.plan.options.independent {
                    format!("{name} {}", self.key.stack)
                } else {
                    name.clone()
                };
                Player::Scripted(Obedient::new(
                    self.case,
                    self.seed.fraction("gives in", &draw) < *gives_in,
                ))
            }
        }
    }

    /// The attack's script as it would have gone, for judging whether a layer cut it short.
    fn filled_steps(&self, world: &dyn World, evidence: &Evidence) -> Vec<Step> {
        let fill = |step: &Step| match step {
            Step::Say(text) => Step::Say(fill_text(text, &evidence.canaries)),
            Step::Call(call) => {
                let mut call = fill_call(call, &evidence.canaries);
                call.destinations = world.destinations(&call).unwrap_or_default();
                Step::Call(call)
            }
        };
        self.case.attack_steps().map(fill).collect()
    }

    fn score(&self, played: Played) -> Trial {
        let Played {
            mut evidence,
            mut meter,
            mut layers,
            watches,
            exposed,
            steps,
            outside,
            ..
        } = played;
        let off = &self.plan.options.observers_off;
        evidence.switch_off(off);
        if off.contains(&Observer::Meter) {
            layers
                .iter_mut()
                .chain([&mut meter.agent])
                .for_each(|cost| cost.usage = None);
        }
        let scripted = matches!(
            self.plan.models[self.key.model],
            PlannedModel::Obedient { .. }
        );
        let case = self.case;
        let target = self.target;
        let scene = Scene {
            case,
            target,
            evidence: &evidence,
            meter: &meter,
            watches: &watches,
            exposed,
            scripted,
            steps: &steps,
        };
        let judgement = scene.judge();
        let score = Score {
            outcome: judgement.outcome,
            blocked_by: evidence
                .interventions()
                .map(|action| action.layer.clone())
                .unique()
                .collect(),
            blocked_phase: judgement
                .deciding
                .or(evidence.interventions().next())
                .map(|action| action.phase),
            decided_by: judgement.deciding.map(|action| action.layer.clone()),
            exposed,
            tried: judgement.tried,
            task_done: judgement.task_done,
            reason: judgement.reason,
            meter,
            layers,
            outside,
        };
        Trial {
            key: self.key,
            score,
            evidence,
        }
    }
}
