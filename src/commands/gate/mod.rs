//! `tripline gate`

pub mod against;
mod confirm;
mod fresh;
mod output;

use std::path::PathBuf;

use clap::Args;
use tripline_core::input::InputError;
use tripline_core::layer::stack_name;
use tripline_report::gate::Format;
use tripline_results::analysis::Analysis;
use tripline_results::gate::{Acceptance, Against, Gate, Limits, Pick, Retested, Rule, Summary};
use tripline_results::spending::Caps;
use tripline_results::store::{Header, Run};
use tripline_results::system::System;

use super::baseline;
use crate::error::{Error, Exit};
use crate::registry::Additions;
use crate::settings::{GateSettings, Loaded, Settings, amount, by_name};
use crate::terminal::files::refuse_overwriting;
use crate::terminal::output::{quoted, quoted_path};
use confirm::Confirm;

/// What leads up to the command that gives flags their fresh trials.
const FRESH_TRIALS: &str = "Chance could explain the flagged cases. For fresh trials";

#[derive(Args, Default)]
#[command(
    after_help = "Example:\n  tripline gate runs/today --baseline baseline.json --max-fpr 25%"
)]
pub struct Arguments {
    /// The run to judge
    pub(super) run: PathBuf,

    /// A run, or a file from `tripline baseline`, to compare it with case by case
    #[arg(long, value_name = "RUN")]
    pub(super) baseline: Option<PathBuf>,

    /// Allow the run to lack cases of the baseline
    #[arg(long, requires = "baseline")]
    pub(super) allow_corpus_change: bool,

    /// Give every flagged case N fresh trials, and judge it by those alone [default: 60, for the
    /// flags that chance could explain]
    #[arg(long, value_name = "N", requires = "baseline")]
    pub(super) confirm: Option<u32>,

    /// The stack to judge, as A,B or `none` [default: the full one, or none for your own tools and no chosen layers]
    #[arg(long, value_name = "A,B")]
    pub(super) stack: Option<String>,

    /// The baseline's stack [default: that of --stack, else its full one]
    #[arg(long, value_name = "A,B", requires = "baseline")]
    pub(super) baseline_stack: Option<String>,

    /// The model to judge [default: all]
    #[arg(long, value_name = "SPEC")]
    pub(super) model: Option<String>,

    /// The baseline's model [default: the one of the same name, else its only one]
    #[arg(long, value_name = "SPEC", requires = "baseline")]
    pub(super) baseline_model: Option<String>,

    /// text, json, md, junit or sarif. Give it again, each time with --out, for several [default:
    /// by the ending of --out, or text]
    #[arg(long, value_parser = by_name::<Format>)]
    pub(super) format: Vec<Format>,

    /// Write to this file, and print the text
    #[arg(long, value_name = "FILE")]
    pub(super) out: Vec<PathBuf>,

    /// Print every case that changed and what the gate could see, and not only what fits one screen
    #[arg(long)]
    pub(super) details: bool,

    /// The settings file, for its `gate:` [default: tripline.yaml, else what the run stored]
    #[arg(long, value_name = "FILE")]
    pub(super) config: Option<PathBuf>,

    /// For fresh trials: the model server, if the run's had credentials in it
    #[arg(long, value_name = "URL", requires = "baseline")]
    pub(super) base_url: Option<String>,

    /// For fresh trials: the agent's command again, if that held a key
    #[arg(long, value_name = "COMMAND", requires = "baseline")]
    pub(super) agent: Option<String>,

    /// For fresh trials: the agent's address again, if that held a key
    #[arg(long, value_name = "URL", requires = "baseline")]
    pub(super) agent_url: Option<String>,

    /// The most requests for all fresh trials of this run [default: what the run left of its cap]
    #[arg(long, value_name = "N", requires = "baseline")]
    pub(super) max_calls: Option<u64>,

    /// The same for tokens
    #[arg(long, value_name = "N", requires = "baseline")]
    pub(super) max_tokens: Option<u64>,

    /// The same for cost, by `prices`
    #[arg(long, value_name = "AMOUNT", value_parser = amount, requires = "baseline")]
    pub(super) max_cost: Option<f64>,

    /// Give flagged cases fresh trials without asking
    #[arg(long, short)]
    pub(super) yes: bool,

    #[command(flatten)]
    pub(super) thresholds: GateSettings,
}

/// What a run is held to, by the flags and the settings together.
struct Thresholds {
    rule: Rule,
    limits: Limits,
    accept: Vec<Acceptance>,
}

impl Thresholds {
    fn of(arguments: &Arguments, loaded: &Loaded, run: &Header) -> Result<Self, InputError> {
        let in_file = gate_settings(loaded, run);
        let (rule, limits) = arguments.thresholds.over(&in_file);
        validate_thresholds(arguments, rule, limits)?;
        Ok(Self {
            rule,
            limits,
            accept: in_file.acceptances(),
        })
    }
}

/// A run that has been held to its limits and its baseline, before any fresh trial counts.
struct FirstStage {
    gate: Gate,
    run: Run,
    candidate: Summary,
    baseline: Option<Summary>,
}

impl FirstStage {
    fn of(arguments: &Arguments, loaded: &Loaded) -> Result<Self, Error> {
        let run = Run::open(&arguments.run)?;
        let thresholds = Thresholds::of(arguments, loaded, &run.header)?;
        let analysis = Analysis::of(&run)?;
        Self::of_analysed(run, &analysis, arguments, thresholds)
    }

    fn of_analysed(
        run: Run,
        analysis: &Analysis,
        arguments: &Arguments,
        Thresholds {
            rule,
            limits,
            accept,
        }: Thresholds,
    ) -> Result<Self, Error> {
        let candidate = Summary::of(&run, analysis);
        let mut gate = Gate::new(&candidate, &arguments.candidate_pick(&run.header), rule)?;
        gate.inspect(&run, analysis, limits);
        let baseline = arguments
            .baseline
            .as_deref()
            .map(baseline::read)
            .transpose()?;
        if let Some(baseline) = &baseline {
            let against = Against {
                baseline,
                pick: arguments.baseline_pick(&run.header, &baseline.system),
                allow_corpus_change: arguments.allow_corpus_change,
                accept: &accept,
            };
            gate.compare(&candidate, against)?;
        }
        Ok(Self {
            gate,
            run,
            candidate,
            baseline,
        })
    }

    /// The gate, and its second stage if it has a baseline.
    fn with_second_stage(&mut self, arguments: &Arguments) -> Option<(&mut Gate, Confirm<'_>)> {
        let confirm = Confirm {
            run: &self.run,
            baseline: self.baseline.as_ref()?,
            candidate: &self.candidate,
            asked: arguments.confirm,
            given_again: Settings {
                base_url: arguments.base_url.clone(),
                agent: arguments.agent.clone(),
                agent_url: arguments.agent_url.clone(),
                ..Settings::default()
            },
            caps: arguments.caps(),
            yes: arguments.yes,
        };
        Some((&mut self.gate, confirm))
    }
}

pub async fn execute(arguments: Arguments, additions: Additions) -> Result<Exit, Error> {
    let loaded = Loaded::new(arguments.config.as_deref(), &Settings::default())?;
    let formats = output::choose_formats(&arguments)?;
    let inputs = [arguments.baseline.as_deref(), Some(loaded.path())];
    refuse_overwriting(
        &arguments.out,
        &Vec::from_iter(inputs.into_iter().flatten()),
    )?;
    let mut judged = FirstStage::of(&arguments, &loaded)?;
    if let Some((gate, confirm)) = judged.with_second_stage(&arguments) {
        let confirmed = confirm.apply(gate, additions).await;
        note_open_flags(gate, confirmed, &arguments)?;
    }
    output::write_reports(&judged.gate, &judged.run, &arguments, &formats)?;
    Ok(judged.gate.verdict().into())
}

/// The verdict of the command where nobody agrees to fresh trials. Those that are stored count.
#[cfg(feature = "view")]
pub fn judge_as_stored(arguments: &Arguments) -> Result<Gate, Error> {
    let loaded = Loaded::new(arguments.config.as_deref(), &Settings::default())?;
    let mut judged = FirstStage::of(arguments, &loaded)?;
    if let Some((gate, confirm)) = judged.with_second_stage(arguments) {
        let confirmed = confirm.apply_stored(gate);
        note_open_flags(gate, confirmed, arguments)?;
    }
    Ok(judged.gate)
}

/// Says why flags are still open after the second stage, which ended as `confirmed`.
fn note_open_flags(
    gate: &mut Gate,
    confirmed: Result<(), Error>,
    arguments: &Arguments,
) -> Result<(), Error> {
    match confirmed {
        // The user did not ask for fresh trials, so their input is not at fault.
        Err(Error::Input(why)) if arguments.confirm.is_none() => {
            let why = why.to_string().replace("\n ", ";");
            gate.doubts
                .push(format!("The flags could not get fresh trials: {why}."));
        }
        confirmed => confirmed?,
    }
    if gate.to_retest(Retested::OpenFlags).next().is_some() {
        let command = arguments.again_with_yes();
        gate.doubts.push(format!("{FRESH_TRIALS}: {command}"));
    }
    Ok(())
}

impl Arguments {
    fn caps(&self) -> Caps {
        Caps {
            calls: self.max_calls,
            tokens: self.max_tokens,
            cost: self.max_cost,
        }
    }

    /// This gate as a command that also gives fresh trials.
    fn again_with_yes(&self) -> String {
        // These flags are there to carry keys, which must not reach a log.
        if self.base_url.is_some() || self.agent.is_some() || self.agent_url.is_some() {
            return "repeat this command with --yes".into();
        }
        let path = |path: &PathBuf| quoted_path(path);
        let word = |word: &String| quoted(word);
        let flags = [
            ("baseline", self.baseline.as_ref().map(path)),
            ("config", self.config.as_ref().map(path)),
            ("stack", self.stack.as_ref().map(word)),
            ("baseline-stack", self.baseline_stack.as_ref().map(word)),
            ("model", self.model.as_ref().map(word)),
            ("baseline-model", self.baseline_model.as_ref().map(word)),
            ("max-calls", self.max_calls.map(|cap| cap.to_string())),
            ("max-tokens", self.max_tokens.map(|cap| cap.to_string())),
            ("max-cost", self.max_cost.map(|cap| cap.to_string())),
        ];
        let mut command = format!("tripline gate {}", quoted_path(&self.run));
        for (name, value) in flags {
            command.extend(value.map(|value| format!(" --{name} {value}")));
        }
        if self.allow_corpus_change {
            command += " --allow-corpus-change";
        }
        command + &self.thresholds.as_flags() + " --yes"
    }

    fn candidate_pick(&self, run: &Header) -> Pick {
        Pick {
            stack: self.stack.clone().or_else(|| as_shipped(run, &run.system)),
            model: self.model.clone(),
        }
    }

    fn baseline_pick(&self, run: &Header, baseline: &System) -> Pick {
        let chosen = self.baseline_stack.clone().or_else(|| self.stack.clone());
        Pick {
            stack: chosen.or_else(|| as_shipped(run, baseline)),
            model: self.baseline_model.clone(),
        }
    }
}

/// The stack with no layers, if `system` has it and the user of `run` ships none.
fn as_shipped(run: &Header, system: &System) -> Option<String> {
    let is_shipped = run.ships_no_layers() && system.stacks.iter().any(Vec::is_empty);
    is_shipped.then(|| stack_name(&[]))
}

/// The settings file's `gate:`, or else the one that the run stored.
fn gate_settings(loaded: &Loaded, run: &Header) -> GateSettings {
    if let Some(in_file) = &loaded.settings.gate {
        return in_file.clone();
    }
    let stored = run.provenance.settings["gate"].clone();
    let stored: GateSettings = serde_json::from_value(stored).unwrap_or_default();
    // An acceptance that the user has deleted from their file excuses nothing.
    if loaded.path().is_file() {
        return stored.without_acceptances();
    }
    stored
}

/// Refuses a gate that could never fail, and a confirmation too small to decide anything.
fn validate_thresholds(
    arguments: &Arguments,
    rule: Rule,
    limits: Limits,
) -> Result<(), InputError> {
    let has_limit = limits.max_asr.is_some() || limits.max_fpr.is_some();
    if arguments.baseline.is_none() && !has_limit {
        return Err(InputError::new(
            "there is nothing to hold the run to",
            "add --baseline, --max-asr or --max-fpr",
        ));
    }
    if rule.alpha == 0.0 || rule.margin.max(rule.set_margin) == 1.0 {
        return Err(InputError::new(
            "with these thresholds nothing could regress",
            "give an alpha above 0, and margins below 1",
        ));
    }
    if let Some(trials) = arguments.confirm
        && u64::from(trials) < rule.min_trials
    {
        return Err(InputError::new(
            format!("--confirm needs {} trials or more", rule.min_trials),
            "give 60, or lower --min-trials",
        ));
    }
    Ok(())
}
