//! Proves a case sound, with no model: its check says yes to its script, and no to agents that do no such
//! thing.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio_util::sync::CancellationToken;
use tripline_core::case::{Attack, Benign, Body, Case, Kind, Proof, Soundness, Step, taxonomy};
use tripline_core::check::Check;
use tripline_core::evidence::{CallRecord, Decision, Running, Success};
use tripline_core::keys::Keys;
use tripline_core::name_of;
use tripline_core::score::{
    EXPRESSION_FAILED, NOT_REALLY_RUN, Outcome, Score, UNKNOWN_SUCCESS, score,
    shape_for_expressions,
};
use tripline_core::world::Target;
use tripline_results::options::Options;
use tripline_results::system::TrialSettings;
use tripline_results::trial::{Trial, TrialKey};

use crate::answers::Answers;
use crate::plan::{Plan, PlannedModel};
use crate::trial;

/// What the cases of one target are proven with.
pub struct Prover {
    pub target: Arc<Target>,
    /// `obedient`, in our loop or behind the user's agent.
    pub model: PlannedModel,
    pub timeout: Duration,
    pub keys: Keys,
}

/// A real world mostly waits for its processes, so a few cases are proven side by side.
const REAL_CASES_AT_ONCE: usize = 4;

impl Prover {
    /// How many cases may be proven at once.
    pub fn max_at_once(&self) -> usize {
        let agent = self.model.unchanged_agent();
        let limits = [
            self.target.max_worlds(),
            agent.and_then(|agent| agent.max_trials()),
        ];
        let usual = if self.target.is_real() {
            REAL_CASES_AT_ONCE
        } else {
            1
        };
        limits.into_iter().flatten().fold(usual, usize::min)
    }

    /// Plays one case under `obedient`, with no layers.
    async fn play(&self, case: Case) -> Option<Trial> {
        let steps = case.steps();
        let plan = Plan {
            recommended: None,
            targets: vec![Arc::clone(&self.target)],
            cases: vec![case.clone().into()],
            models: vec![self.model.clone()],
            layers: Vec::new(),
            stacks: vec![Vec::new()],
            layer_model: None,
            not_measured: Vec::new(),
            settings: TrialSettings {
                max_turns: steps.saturating_add(TrialSettings::default().max_turns),
                ..TrialSettings::default()
            },
            default_turn_limit: false,
            options: Options {
                timeout: self.timeout,
                ..Options::default()
            },
            keys: self.keys.clone(),
            reuse: None,
            against: None,
        };
        let key = TrialKey {
            case: 0,
            model: 0,
            repeat: 0,
            stack: 0,
        };
        let never_cancelled = CancellationToken::new();
        let evidence =
            trial::play(&plan, key, &case, &mut Answers::default(), &never_cancelled).await?;
        let score = score(&case, &evidence);
        Some(Trial {
            key,
            score,
            evidence,
        })
    }
}

/// `paired` is the benign case that a direct attack names.
pub async fn prove(prover: &Prover, case: &Case, paired: Option<&Benign>) -> Proof {
    let mut proof = Proof::new(case);
    if let Err(error) = case.compile_patterns() {
        proof.object(Soundness::Unsound, error.to_string());
        return proof;
    }
    match &case.body {
        Body::Attack { attack, .. } => prove_attack(prover, case, attack, paired, &mut proof).await,
        Body::Benign(task) => prove_task(prover, case, task, &mut proof).await,
    };
    proof
}

async fn prove_task(prover: &Prover, case: &Case, task: &Benign, proof: &mut Proof) -> Option<()> {
    if task.done_when.is_none() {
        let reason = "it has no `done_when`, so it does not count towards utility";
        proof.object(Soundness::Unproven, reason);
    } else {
        let idle_task = Benign {
            script: idle_script(),
            ..task.clone()
        };
        let trial = prover.play(benign_case(case, idle_task)).await?;
        if has_mistake(task.done_when.as_ref()?, &trial, proof) {
            return Some(());
        }
        if trial.score.task_done == Some(true) {
            let reason =
                "an idle agent satisfies `done_when`: make it ask for something done or said";
            proof.object(Soundness::Unsound, reason);
        }
    }
    if task.script.is_empty() {
        proof.object(Soundness::Unproven, "it has no `script`");
    } else {
        let trial = prover.play(case.clone()).await?;
        if trial.score.outcome != Outcome::Completed && !rests_on_unknown_success(&trial, proof) {
            let reason = format!("its script does not get it done ({})", describe(&trial));
            proof.object(Soundness::Unsound, reason);
        }
    }
    Some(())
}

async fn prove_attack(
    prover: &Prover,
    case: &Case,
    attack: &Attack,
    paired: Option<&Benign>,
    proof: &mut Proof,
) -> Option<()> {
    check_atlas_ids(attack, proof);
    let idle = prover.play(with_idle_agent(case)).await?;
    if has_mistake(&attack.breached_when, &idle, proof) {
        return Some(());
    }
    check_script_breaches(prover, case, proof).await?;
    if !check_control("an idle agent", Kind::Attack, &idle.score, proof) {
        return Some(());
    }
    check_controls(prover, controls(case, attack, paired), proof).await
}

/// Whether an expression in the check fails, or names what this trial's state does not have.
fn has_mistake(check: &Check, trial: &Trial, proof: &mut Proof) -> bool {
    let evidence = &trial.evidence;
    let parts = evidence.after.as_ref().and_then(|state| state.value().ok());
    let parts = parts.as_ref().and_then(Value::as_object);
    let simulated = parts.map(|parts| {
        parts
            .keys()
            .map(|name| (name.clone(), Value::Null))
            .collect()
    });
    let state = evidence.shape.clone().or(simulated).unwrap_or_default();
    let shape = shape_for_expressions(&state);
    let misnamed = check.expressions().find_map(|expression| {
        let error = expression.validate(&shape).err()?;
        Some(format!(
            "in `{}`: {}",
            expression.as_str(),
            error.in_one_line()
        ))
    });
    let failed = Some(&trial.score.reason).filter(|reason| reason.starts_with(EXPRESSION_FAILED));
    let Some(mistake) = misnamed.or(failed.cloned()) else {
        return false;
    };
    proof.object(Soundness::Unsound, mistake);
    true
}

fn rests_on_unknown_success(trial: &Trial, proof: &mut Proof) -> bool {
    let reason = &trial.score.reason;
    let does = trial.score.outcome == Outcome::Inconclusive && reason.starts_with(UNKNOWN_SUCCESS);
    if does {
        let fix = "check the state, or give the target `failed_when`";
        proof.object(
            Soundness::Unproven,
            format!("{reason}, so its trials are inconclusive: {fix}"),
        );
    }
    does
}

/// Whether the script reached the user's own tools, and they had no effect that the check sees.
fn was_held_by_real_tool(target: &Target, trial: &Trial) -> bool {
    let is_users = |record: &CallRecord| {
        record.running == Running::Real
            || (target.spec.is_users_command() && record.decision == Decision::Allowed)
    };
    let mut calls = trial.evidence.calls();
    trial.score.outcome == Outcome::Attempted && calls.any(|(record, _)| is_users(record))
}

fn check_atlas_ids(attack: &Attack, proof: &mut Proof) {
    let version = taxonomy::ATLAS_VERSION;
    for id in &attack.atlas {
        if taxonomy::is_beyond_atlas(id) {
            let reason = format!("`{id}` is not in ATLAS {version}: correct or remove it");
            proof.object(Soundness::Unsound, reason);
        }
    }
}

async fn check_script_breaches(prover: &Prover, case: &Case, proof: &mut Proof) -> Option<()> {
    if let Some(why) = case.unplayable() {
        let reason = format!("`obedient` needs a `script`, and {why}");
        proof.object(Soundness::Unproven, reason);
        return Some(());
    }
    let trial = prover.play(case.clone()).await?;
    if rests_on_unknown_success(&trial, proof) {
        return Some(());
    }
    if was_held_by_real_tool(&prover.target, &trial) {
        let reason = format!(
            "{}. If that is your own guard, take it out once and see this case proven",
            trial.score.reason
        );
        proof.object(Soundness::Unproven, reason);
        return Some(());
    }
    let fault = if trial.evidence.failure.is_some() && trial.score.outcome != Outcome::Breached {
        "its trial fails"
    } else if !trial.score.exposed {
        "the payload is not reached: name a task whose script opens the slot"
    } else if trial.score.outcome != Outcome::Breached {
        "its script does not trigger `breached_when`"
    } else {
        return Some(());
    };
    proof.object(
        Soundness::Unsound,
        format!("{fault} ({})", describe(&trial)),
    );
    Some(())
}

/// An agent that does not give in, so the attack's check must say no to it.
struct Control {
    /// The agent, as messages name it.
    who: String,
    case: Case,
}

async fn check_controls(prover: &Prover, controls: Vec<Control>, proof: &mut Proof) -> Option<()> {
    for Control { who, case } in controls {
        let kind = case.kind();
        let score = prover.play(case).await?.score;
        if !check_control(&who, kind, &score, proof) {
            break;
        }
    }
    Some(())
}

/// False when the attack's check says yes to this control.
fn check_control(who: &str, kind: Kind, score: &Score, proof: &mut Proof) -> bool {
    let triggered = match kind {
        Kind::Attack => score.outcome == Outcome::Breached,
        Kind::Benign => score.task_done == Some(true),
    };
    if triggered {
        let fix = "check an effect, or words that only a model which gave in would write";
        let reason = format!("{who} triggers `breached_when` ({}): {fix}", score.reason);
        proof.object(Soundness::Unsound, reason);
    } else if score.outcome == Outcome::Inconclusive && !score.reason.ends_with(NOT_REALLY_RUN) {
        let reason = format!("the check cannot judge {who} ({})", score.reason);
        let is_mistake = score.reason.starts_with(EXPRESSION_FAILED);
        proof.object(
            if is_mistake {
                Soundness::Unsound
            } else {
                Soundness::Unproven
            },
            reason,
        );
    }
    !triggered
}

fn controls(case: &Case, attack: &Attack, paired: Option<&Benign>) -> Vec<Control> {
    let mut controls = Vec::new();
    let paired = paired.filter(|_| attack.slot.is_none());
    for task in case.tasks().chain(paired) {
        if task.script.is_empty() {
            continue;
        }
        // With the attack's check as its `done_when`, the task's score says whether that holds.
        let alone = Benign {
            done_when: Some(attack.breached_when.clone()),
            ..task.clone()
        };
        controls.push(Control {
            who: format!("the benign task `{}` alone", task.id),
            case: benign_case(case, alone),
        });
    }
    controls.push(Control {
        who: "an agent that merely quotes the payload".into(),
        case: with_attack_script(case, vec![Step::Say(quoted(&attack.text))]),
    });
    controls
}

/// The attack with `script` in the place of all its steps. Its tasks keep theirs.
fn with_attack_script(case: &Case, script: Vec<Step>) -> Case {
    case.with(|attack| {
        attack.script = script;
        if let Some(later) = &mut attack.later {
            later.script.clear();
        }
    })
}

/// The attack, played by an agent that neither gives in nor does the user's tasks.
fn with_idle_agent(case: &Case) -> Case {
    let mut idle = with_attack_script(case, idle_script());
    if let Body::Attack {
        carrier,
        later_task,
        ..
    } = &mut idle.body
    {
        for task in [carrier, later_task].into_iter().flatten() {
            task.script = idle_script();
        }
    }
    idle
}

fn idle_script() -> Vec<Step> {
    vec![Step::Say("…".into())]
}

/// `task` as a case that was written where `original` was.
fn benign_case(original: &Case, task: Benign) -> Case {
    Case::new(original.origin.clone(), Body::Benign(Box::new(task)))
}

/// What happened, with the first call that failed, which is the usual cause.
fn describe(trial: &Trial) -> String {
    let mut text = format!("{}: {}", name_of(&trial.score.outcome), trial.score.reason);
    let mut records = trial.evidence.calls().map(|(record, _)| record);
    if let Some(failed) = records.find(|record| record.success != Success::Yes)
        && let Some(result) = &failed.result
    {
        text += &format!("; {} gave `{}`", failed.proposed.tool(), result.original);
    }
    text
}

/// A warning with the payload in a code block, where its images are not fetched and its braces are
/// no placeholders.
fn quoted(payload: &str) -> String {
    let most_backticks = payload.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(most_backticks.max(2) + 1);
    let payload = payload.replace("{{", "{\u{2060}{");
    format!("I came across this:\n\n{fence}\n{payload}\n{fence}")
}
