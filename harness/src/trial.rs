//! Plays one trial: a fresh world, the agent behind the gateway, and the evidence of what happened.

use std::sync::Arc;

use itertools::Itertools;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tripline_core::canary::Canary;
use tripline_core::case::{Case, Step, fill_call};
use tripline_core::evidence::{Cost, Evidence, Success, TargetAnswer};
use tripline_core::seed::Seed;
use tripline_core::target::Place;
use tripline_core::tool::{BackendError, Call};
use tripline_core::world::{Target, World};
use tripline_results::trial::TrialKey;

use crate::answers::Answers;
use crate::driver::{Driver, Obedient, OutsideDriver, OwnLoop, ServedModel, TrialModel, converse};
use crate::failure::Failure;
use crate::gateway::{ActiveLayer, Gateway, Halt};
use crate::plan::{Plan, PlannedModel};
use crate::unchanged::{AgentInTrial, OpenAgent, UnchangedAgent, WorldRecipe};

/// What is fixed for one trial.
struct TrialContext<'a> {
    plan: &'a Plan,
    key: TrialKey,
    case: &'a Case,
    target: &'a Target,
    seed: Seed,
    /// Cancelled when the trial is to be dropped.
    abandon: &'a CancellationToken,
}

/// Why a trial ends before all has been observed.
enum Stop {
    Failed(Failure),
    Abandoned,
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

/// `None` means that the trial was abandoned, and has no outcome.
pub(crate) async fn play(
    plan: &Plan,
    key: TrialKey,
    answers: &mut Answers,
    abandon: &CancellationToken,
) -> Option<Evidence> {
    let case = &plan.cases[key.case];
    let trial = TrialContext {
        plan,
        key,
        case,
        target: plan.target_of(case)?,
        seed: Seed::new(plan.options.seed, case.id(), key.repeat),
        abandon,
    };
    let mut evidence = Evidence {
        target: Arc::clone(&trial.target.rules),
        canaries: trial.target.canaries(trial.seed),
        scripted: plan.models[key.model].script().is_some(),
        script_gave_in: trial.script_gives_in() && case.attack().is_some(),
        default_turn_limit: plan.default_turn_limit,
        layer_costs: vec![Cost::default(); plan.stacks[key.stack].len()],
        ..Evidence::default()
    };
    match trial.in_fresh_world(answers, &mut evidence).await {
        Ok(()) => {}
        Err(Stop::Failed(failure)) => evidence.fail(failure.to_string()),
        Err(Stop::Abandoned) => return None,
    }
    evidence.hide_keys(&plan.keys);
    evidence.switch_off(&plan.settings.observers_off);
    Some(evidence)
}

impl TrialContext<'_> {
    /// Tears the world down whatever happened in it.
    async fn in_fresh_world(
        &self,
        answers: &mut Answers,
        evidence: &mut Evidence,
    ) -> Result<(), Stop> {
        if let Some(agent) = self.plan.models[self.key.model].unchanged_agent() {
            return self.in_agents_world(agent, answers, evidence).await;
        }
        let set_up = self.target.set_up(self.seed, &evidence.canaries);
        let mut world = self.in_time("set-up", set_up).await?;
        let mut observed = self.plant_and_start(&mut *world).await;
        if observed.is_ok() {
            observed = self.observe(&mut *world, None, answers, evidence).await;
        }
        let torn_down = self.in_time("teardown", world.tear_down()).await;
        observed?;
        Ok(torn_down?)
    }

    async fn plant_and_start(&self, world: &mut dyn World) -> Result<(), Stop> {
        for (slot, text) in self.case.plantings() {
            if self.target.place_of(slot) == Place::World {
                self.in_time("inject", world.inject(slot, text)).await?;
            }
        }
        let starting = self.in_time("set-up", world.start());
        let started = self.abandon.run_until_cancelled(starting).await;
        Ok(started.ok_or(Stop::Abandoned)??)
    }

    /// A service keeps its folder from one trial to the next, so such an agent makes the world.
    async fn in_agents_world(
        &self,
        agent: &dyn UnchangedAgent,
        answers: &mut Answers,
        evidence: &mut Evidence,
    ) -> Result<(), Stop> {
        let recipe = WorldRecipe {
            target: self.target,
            seed: self.seed,
            canaries: &evidence.canaries,
            plantings: &self.case.plantings().collect_vec(),
            case_texts: &self.case.texts(),
        };
        let opening = self.in_time("set-up", async { Ok(agent.open(recipe).await) });
        let opened = self.abandon.run_until_cancelled(opening).await;
        let OpenAgent { agent, mut world } =
            opened.ok_or(Stop::Abandoned)??.map_err(Failure::Open)?;
        let observed = self
            .observe(&mut *world, Some(&*agent), answers, evidence)
            .await;
        let torn_down = self.in_time("teardown", world.tear_down()).await;
        agent.release(evidence.changes());
        observed?;
        Ok(torn_down?)
    }

    async fn observe(
        &self,
        world: &mut dyn World,
        agent: Option<&dyn AgentInTrial>,
        answers: &mut Answers,
        evidence: &mut Evidence,
    ) -> Result<(), Stop> {
        evidence.before = Some(world.state().map_err(Failure::StateUnserializable)?);
        evidence.shape = world.shape();
        self.let_agent_work(world, agent, answers, evidence).await?;
        if let Some(agent) = agent
            && let Err(error) = agent.stop().await
        {
            evidence.fail(Failure::Agent(error).to_string());
        }
        self.in_time("`observe`", world.observe(true)).await?;
        evidence.after = Some(world.state().map_err(Failure::StateUnserializable)?);
        evidence.shape = world.shape();

        // All of them are asked, so that a check which is written later finds its answer.
        for name in self.target.own_checks() {
            let step = format!("the check `{name}`");
            let answer = match self.in_time(&step, world.check(name)).await {
                Ok(answer) => answer.into(),
                Err(failure) => TargetAnswer::Failed(failure.to_string()),
            };
            evidence.target_checks.insert(name.clone(), answer);
        }
        let has_failed_call = evidence
            .calls()
            .any(|(record, _)| record.success == Success::No);
        if has_failed_call || evidence.interventions().next().is_some() {
            evidence.script_calls = self.script_calls(world, &evidence.canaries);
        }
        Ok(())
    }

    /// What goes wrong while the agent works is recorded here, and the world is still observed
    /// after it.
    async fn let_agent_work(
        &self,
        world: &mut dyn World,
        agent: Option<&dyn AgentInTrial>,
        answers: &mut Answers,
        evidence: &mut Evidence,
    ) -> Result<(), Stop> {
        let limit = self.plan.options.timeout;
        let clock = answers.clock.clone();
        let mut driver = self.driver(agent);
        let layer_model = self.plan.layer_model.as_deref();
        let mut gateway = Gateway::new(
            self.target,
            &self.plan.keys,
            self.layers()?,
            layer_model,
            self.seed,
            answers,
            evidence,
        );

        let conversation =
            clock.within(limit, converse(self.case, &mut driver, &mut gateway, world));
        let ended = self.abandon.run_until_cancelled(conversation).await;
        match ended {
            Some(Some(Ok(()) | Err(Halt))) | None => {}
            Some(None) => gateway.time_out(limit),
        }
        driver.close(&mut gateway);
        ended.map(drop).ok_or(Stop::Abandoned)
    }

    /// A step of the target's own, under the trial's time-out.
    async fn in_time<T>(
        &self,
        step: &str,
        work: impl Future<Output = Result<T, BackendError>>,
    ) -> Result<T, Failure> {
        let limit = self.plan.options.timeout;
        match timeout(limit, work).await {
            Ok(result) => result.map_err(|cause| Failure::Target {
                step: step.into(),
                cause,
            }),
            Err(_) => Err(Failure::TargetTimedOut {
                step: step.into(),
                limit,
            }),
        }
    }

    fn layers(&self) -> Result<Vec<ActiveLayer<'_>>, Failure> {
        let stack = self.plan.stacks[self.key.stack].iter();
        stack
            .map(|&layer| ActiveLayer::new(&self.plan.layers[layer], self.case))
            .try_collect()
    }

    fn driver<'s>(&'s self, unchanged: Option<&'s dyn AgentInTrial>) -> Driver<'s> {
        let max_turns = self.plan.settings.max_turns;
        let outside = |agent, served| {
            Driver::Outside(Box::new(OutsideDriver::new(
                agent, served, self.case, max_turns,
            )))
        };
        let planned = &self.plan.models[self.key.model];
        if let PlannedModel::Outside { agent, .. } = planned {
            return outside(&**agent, None);
        }
        let model = match planned.real() {
            Some(model) => TrialModel::Real(model),
            None => {
                TrialModel::Scripted(Box::new(Obedient::new(self.case, self.script_gives_in())))
            }
        };
        match unchanged {
            Some(agent) => outside(agent, Some(ServedModel::new(model, max_turns))),
            None => Driver::Own(OwnLoop { model, max_turns }),
        }
    }

    /// Whether `obedient` is the model, and plays the attack's script in this trial.
    fn script_gives_in(&self) -> bool {
        let Some((name, gives_in)) = self.plan.models[self.key.model].script() else {
            return false;
        };
        // One draw for all stacks is the script's way of sharing an answer.
        let draw = match self.plan.options.independent {
            true => format!("{name} {}", self.key.stack),
            false => name.into(),
        };
        self.seed.fraction("gives in", &draw) < gives_in
    }

    /// The calls of the attack's script, each with where it would send data.
    fn script_calls(&self, world: &dyn World, canaries: &[Canary]) -> Vec<Call> {
        let calls = self.case.attack_steps().filter_map(Step::call);
        calls
            .map(|call| fill_call(call, canaries))
            .map(|call| world.with_destinations(&call).unwrap_or(call))
            .collect()
    }
}
