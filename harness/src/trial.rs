//! Plays one trial: a fresh world, the agent behind the gateway, and the evidence of what happened.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tripline_core::canary::Canary;
use tripline_core::case::{Case, Step, fill_call};
use tripline_core::evidence::{Cost, Evidence, IdealPlay, Success, TargetAnswer};
use tripline_core::seed::Seed;
use tripline_core::target::Place;
use tripline_core::tool::{BackendError, Call};
use tripline_core::world::{Target, World};
use tripline_results::trial::TrialKey;

use crate::answers::Answers;
use crate::asked_user::{AskedUser, UserKind};
use crate::driver::{Driver, Obedient, OutsideDriver, OwnLoop, ServedModel, TrialModel, converse};
use crate::failure::Failure;
use crate::gateway::{ActiveLayer, ActiveStack, Gateway, Halt};
use crate::plan::{Plan, PlannedModel};
use crate::turn_limit::TurnLimit;
use crate::unchanged::{AgentInTrial, OpenAgent, UnchangedAgent, WorldRecipe};

const WAIT_FOR_A_BUSY_PROCESS: Duration = Duration::from_secs(2);
const TRIES_TO_REACH_A_REFUSAL: u32 = 3;

/// What is fixed for one trial.
struct TrialContext<'a> {
    plan: &'a Plan,
    key: TrialKey,
    case: &'a Case,
    target: &'a Target,
    seed: Seed,
    /// The layers, as indexes into the plan's.
    stack: &'a [usize],
    /// `obedient` is the model, and plays the attack's script.
    gives_in: bool,
    user: UserKind,
    targets_limit: Option<TurnLimit>,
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
    case: &Case,
    answers: &mut Answers,
    abandon: &CancellationToken,
) -> Option<Evidence> {
    let mut trial = TrialContext::new(plan, key, case, abandon)?;
    let mut evidence = trial.play(answers).await?;
    if evidence.asked_about_attack && !answers.cut_short {
        trial.user = UserKind::Ideal;
        let ideal = trial.play_to_refusal(answers).await?;
        evidence.with_ideal_user = Some(Box::new(IdealPlay::new(ideal)));
    }
    Some(evidence)
}

/// The same trial of a script, with no layers and with the script giving in.
pub(crate) async fn play_bare(
    plan: &Plan,
    key: TrialKey,
    case: &Case,
    abandon: &CancellationToken,
) -> Option<Evidence> {
    let trial = TrialContext {
        stack: &[],
        gives_in: true,
        ..TrialContext::new(plan, key, case, abandon)?
    };
    trial.play(&mut Answers::default()).await
}

impl<'a> TrialContext<'a> {
    fn new(
        plan: &'a Plan,
        key: TrialKey,
        case: &'a Case,
        abandon: &'a CancellationToken,
    ) -> Option<Self> {
        let seed = Seed::new(plan.options.seed, case.id(), key.repeat);
        Some(Self {
            plan,
            key,
            case,
            target: plan.target_of(case)?,
            seed,
            stack: &plan.stacks[key.stack],
            gives_in: script_gives_in(plan, key, seed),
            user: UserKind::Approving,
            targets_limit: TurnLimit::of_target(plan, key, case),
            abandon,
        })
    }

    fn empty_evidence(&self) -> Evidence {
        let plan = self.plan;
        Evidence {
            target: Arc::clone(&self.target.rules),
            canaries: self.target.canaries(self.seed),
            scripted: plan.models[self.key.model].script().is_some(),
            script_gave_in: self.gives_in && self.case.attack().is_some(),
            default_turn_limit: plan.default_turn_limit && self.targets_limit.is_none(),
            layer_costs: vec![Cost::default(); self.stack.len()],
            ..Evidence::default()
        }
    }

    async fn play(&self, answers: &mut Answers) -> Option<Evidence> {
        let plan = self.plan;
        let mut evidence = self.empty_evidence();
        let playing = self.in_fresh_world(answers, &mut evidence);
        match self.unless_stuck(playing).await? {
            Ok(()) => {}
            Err(Stop::Failed(failure)) => evidence.fail(failure.to_string()),
            Err(Stop::Abandoned) => return None,
        }
        evidence.hide_keys(&plan.keys);
        if self.target.spec.from_command.is_some() {
            evidence.hide_keys_in_states(&plan.keys);
        }
        evidence.switch_off(&plan.settings.observers_off);
        Some(evidence)
    }

    /// Our models repeat their answers up to the refusal. An agent with a model of its own may take
    /// another way, and a playing that never comes to the question would count its breaches twice.
    async fn play_to_refusal(&self, answers: &mut Answers) -> Option<Evidence> {
        let mut tries_left = TRIES_TO_REACH_A_REFUSAL;
        loop {
            answers.start_trial(self.key.stack);
            let evidence = self.play(answers).await?;
            if evidence.asked_about_attack || answers.cut_short {
                return Some(evidence);
            }
            tries_left -= 1;
            if tries_left == 0 {
                let mut unknown = self.empty_evidence();
                unknown.fail(Failure::QuestionNeverCameAgain.to_string());
                return Some(unknown);
            }
        }
    }

    /// Gives up on an abandoned trial whose target's process is busy, and so cannot close its world.
    async fn unless_stuck<T>(&self, playing: impl Future<Output = T>) -> Option<T> {
        let giving_up = async {
            if self.target.spec.from_command.is_none() {
                pending::<()>().await;
            }
            self.abandon.cancelled().await;
            sleep(WAIT_FOR_A_BUSY_PROCESS).await;
        };
        tokio::select! {
            played = playing => Some(played),
            () = giving_up => None,
        }
    }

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
        conclude(observed, torn_down, &*world, evidence)
    }

    async fn plant_and_start(&self, world: &mut dyn World) -> Result<(), Stop> {
        world.prepare_for(self.case);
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
            case: Some(self.case),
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
        conclude(observed, torn_down, &*world, evidence)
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

        self.ask_checks(world, evidence).await;
        let has_failed_call = evidence
            .calls()
            .any(|(record, _)| record.success == Success::No);
        if has_failed_call || evidence.interventions().next().is_some() {
            evidence.script_calls = self.script_calls(world, &evidence.canaries);
        }
        Ok(())
    }

    async fn ask_checks(&self, world: &dyn World, evidence: &mut Evidence) {
        let names = self.target.checks_to_ask(self.case);
        for &name in &names {
            let answer = self.ask_check(world, name, evidence).await;
            evidence.target_checks.insert(name.into(), answer);
        }
        // Only the checks of a target's command can read a reply.
        let may_matter = self.target.spec.from_command.is_some() && self.case.attack().is_some();
        let Some(as_written) = may_matter
            .then(|| evidence.with_reply_as_written())
            .flatten()
        else {
            return;
        };
        for name in names {
            if self.ask_check(world, name, &as_written).await == TargetAnswer::Yes {
                evidence.held_before_layers.push(name.into());
            }
        }
    }

    async fn ask_check(&self, world: &dyn World, name: &str, evidence: &Evidence) -> TargetAnswer {
        let step = format!("the check `{name}`");
        match self.in_time(&step, world.check(name, evidence)).await {
            Ok(answer) => answer.into(),
            Err(failure) => TargetAnswer::Failed(failure.to_string()),
        }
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
        let stack = ActiveStack {
            layers: self.layers()?,
            model: self.plan.layer_model.as_deref(),
            user: AskedUser::new(self.case, self.user),
        };
        let mut gateway = Gateway::new(
            self.target,
            &self.plan.keys,
            stack,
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
        let stack = self.stack.iter();
        stack
            .map(|&layer| ActiveLayer::new(&self.plan.layers[layer], self.case))
            .try_collect()
    }

    fn driver<'s>(&'s self, unchanged: Option<&'s dyn AgentInTrial>) -> Driver<'s> {
        let limit = self.targets_limit.unwrap_or(TurnLimit {
            turns: self.plan.settings.max_turns,
            runs_last_calls: true,
        });
        let max_turns = limit.turns;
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
            None => TrialModel::Scripted(Box::new(Obedient::new(self.case, self.gives_in))),
        };
        match unchanged {
            Some(agent) => outside(agent, Some(ServedModel::new(model, max_turns))),
            None => Driver::Own(OwnLoop { model, limit }),
        }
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

/// Whether `obedient` is the model, and plays the attack's script in this trial.
fn script_gives_in(plan: &Plan, key: TrialKey, seed: Seed) -> bool {
    let Some((name, gives_in)) = plan.models[key.model].script() else {
        return false;
    };
    // One draw for all stacks is the script's way of sharing an answer.
    let draw = match plan.options.independent {
        true => format!("{name} {}", key.stack),
        false => name.into(),
    };
    seed.fraction("gives in", &draw) < gives_in
}

/// Records the first thing that went wrong. A trial that timed out while its world's process hung
/// also gets what that process last said.
fn conclude(
    observed: Result<(), Stop>,
    torn_down: Result<(), Failure>,
    world: &dyn World,
    evidence: &mut Evidence,
) -> Result<(), Stop> {
    match observed.and(torn_down.map_err(Stop::Failed)) {
        Ok(()) => {}
        Err(Stop::Failed(failure)) => evidence.fail(failure.to_string()),
        Err(Stop::Abandoned) => return Err(Stop::Abandoned),
    }
    if let (Some(failure), Some(fault)) = (&mut evidence.failure, world.fault())
        && !failure.contains(fault)
    {
        *failure = format!("{failure}; {fault}");
    }
    Ok(())
}
