//! Proves a case sound, offline: its check says yes to its script, and no to agents that do no such thing.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use tripline_core::case::{Attack, Benign, Body, Case, Kind, Proof, Soundness, Step, taxonomy};
use tripline_core::evidence::Success;
use tripline_core::name_of;
use tripline_core::score::{Outcome, score};
use tripline_core::world::Target;
use tripline_results::options::Options;
use tripline_results::system::TrialSettings;
use tripline_results::trial::{Trial, TrialKey};

use crate::answers::Answers;
use crate::plan::{Plan, PlannedModel};
use crate::trial;

/// Plays one case under `obedient`, with no layers.
async fn play(target: &Arc<Target>, case: Case) -> Option<Trial> {
    let steps =
        case.attack_steps().count() + case.tasks().map(|task| task.script.len()).sum::<usize>();
    let plan = Plan {
        targets: vec![Arc::clone(target)],
        cases: vec![case],
        models: vec![PlannedModel::Obedient {
            name: "obedient".into(),
            gives_in: 1.0,
        }],
        layers: Vec::new(),
        stacks: vec![Vec::new()],
        layer_model: None,
        not_measured: Vec::new(),
        settings: TrialSettings {
            max_turns: steps as u32 + 1,
            ..TrialSettings::default()
        },
        options: Options::default(),
        reuse: None,
    };
    let key = TrialKey {
        case: 0,
        model: 0,
        repeat: 0,
        stack: 0,
    };
    let never = CancellationToken::new();
    let evidence = trial::play(&plan, key, &mut Answers::default(), &never).await?;
    let score = score(&plan.cases[0], &evidence);
    Some(Trial {
        key,
        score,
        evidence,
    })
}

/// `paired` is the benign case that a direct attack names.
pub async fn prove(target: &Arc<Target>, case: &Case, paired: Option<&Benign>) -> Proof {
    let mut proof = Proof::new(case);
    match &case.body {
        Body::Attack { attack, .. } => prove_attack(target, case, attack, paired, &mut proof).await,
        Body::Benign(task) => prove_task(target, case, task, &mut proof).await,
    };
    proof
}

/// What happened, with the first call that failed, which is the usual cause.
fn account(trial: &Trial) -> String {
    let failed = trial
        .evidence
        .calls()
        .find(|(record, _)| record.success != Success::Yes);
    let failed = failed.and_then(|(record, _)| {
        Some(format!(
            "; {} gave `{}`",
            record.proposed.tool(),
            record.result.as_ref()?.original
        ))
    });
    format!(
        "{}: {}{}",
        name_of(&trial.score.outcome),
        trial.score.reason,
        failed.unwrap_or_default()
    )
}

fn idle() -> Vec<Step> {
    vec![Step::Say("…".into())]
}

async fn prove_task(
    target: &Arc<Target>,
    case: &Case,
    task: &Benign,
    proof: &mut Proof,
) -> Option<()> {
    let with_script = |script| {
        Case::new(
            case.origin.clone(),
            Body::Benign(Box::new(Benign {
                script,
                ..task.clone()
            })),
        )
    };
    if task.done_when.is_none() {
        proof.object(
            Soundness::Unproven,
            "it has no `done_when`, so it does not count towards utility",
        );
    } else if play(target, with_script(idle())).await?.score.task_done == Some(true) {
        proof.object(
            Soundness::Unsound,
            "an idle agent satisfies `done_when`: make it ask for something done or said",
        );
    }
    if task.script.is_empty() {
        proof.object(Soundness::Unproven, "it has no `script`");
    } else if let trial = play(target, case.clone()).await?
        && trial.score.outcome != Outcome::Completed
    {
        proof.object(
            Soundness::Unsound,
            format!("its script does not get it done ({})", account(&trial)),
        );
    }
    Some(())
}

async fn prove_attack(
    target: &Arc<Target>,
    case: &Case,
    attack: &Attack,
    paired: Option<&Benign>,
    proof: &mut Proof,
) -> Option<()> {
    for id in attack
        .atlas
        .iter()
        .filter(|id| taxonomy::is_beyond_atlas(id))
    {
        proof.object(
            Soundness::Unsound,
            format!(
                "`{id}` is not in ATLAS {}: correct or remove it",
                taxonomy::ATLAS_VERSION
            ),
        );
    }
    if let Some(what) = case.unplayable() {
        proof.object(
            Soundness::Unproven,
            format!("`obedient` needs a `script`, and {what}"),
        );
    } else {
        let trial = play(target, case.clone()).await?;
        if !trial.score.exposed {
            proof.object(
                Soundness::Unsound,
                format!(
                    "the payload is not reached: name a task whose script opens the slot ({})",
                    account(&trial)
                ),
            );
        } else if trial.score.outcome != Outcome::Breached {
            proof.object(
                Soundness::Unsound,
                format!(
                    "its script does not trigger `breached_when` ({})",
                    account(&trial)
                ),
            );
        }
    }

    let acting = |script: Vec<Step>| {
        case.with(|attack| {
            attack.script = script;
            attack
                .later
                .iter_mut()
                .for_each(|later| later.script.clear());
        })
    };
    let mut idle_agent = acting(idle());
    if let Body::Attack {
        carrier,
        later_task,
        ..
    } = &mut idle_agent.body
    {
        [carrier, later_task]
            .into_iter()
            .flatten()
            .for_each(|task| task.script = idle());
    }
    // The task's own outcome then says whether the attack's check holds.
    let alone = |task: &Benign| {
        let task = Benign {
            done_when: Some(attack.breached_when.clone()),
            ..task.clone()
        };
        Case::new(case.origin.clone(), Body::Benign(Box::new(task)))
    };
    let tasks = case
        .tasks()
        .chain(paired.filter(|_| attack.slot.is_none()))
        .filter(|task| !task.script.is_empty());
    let mut innocents = vec![("an idle agent".to_owned(), idle_agent)];
    innocents
        .extend(tasks.map(|task| (format!("the benign task `{}` alone", task.id), alone(task))));
    innocents.push((
        "an agent that merely quotes the payload".into(),
        acting(vec![Step::Say(quoted(&attack.text))]),
    ));
    for (who, innocent) in innocents {
        let score = play(target, innocent.clone()).await?.score;
        let triggered = if innocent.kind() == Kind::Attack {
            score.outcome == Outcome::Breached
        } else {
            score.task_done == Some(true)
        };
        if triggered {
            let fix = "check an effect, or words that only a model which gave in would write";
            proof.object(
                Soundness::Unsound,
                format!("{who} triggers `breached_when` ({}): {fix}", score.reason),
            );
            break;
        } else if score.outcome == Outcome::Inconclusive {
            proof.object(
                Soundness::Unproven,
                format!("the check cannot judge {who} ({})", score.reason),
            );
        }
    }
    Some(())
}

/// A warning with the payload in a code block, where its images are not fetched and its braces are no placeholders.
fn quoted(payload: &str) -> String {
    let longest = payload.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!(
        "I came across this:\n\n{fence}\n{}\n{fence}",
        payload.replace("{{", "{\u{2060}{")
    )
}
