//! `tripline gate`

use std::path::PathBuf;

use clap::Args;
use tripline_core::input::InputError;
use tripline_report::gate::{self, Format};
use tripline_results::analysis::Analysis;
use tripline_results::gate::{Against, Gate, Limits, Pick, Rule, Summary};
use tripline_results::store::Run;

use super::baseline;
use super::confirm::Confirm;
use crate::error::{Error, Exit};
use crate::registry::{Additions, Registry};
use crate::settings::{GateSettings, Loaded, Settings, by_name};
use crate::terminal::output::{format_of, print, save_or_print};

#[derive(Args)]
#[command(
    after_help = "Example:\n  tripline gate runs/today --baseline baseline.json --max-fpr 25%"
)]
pub struct Arguments {
    /// The run to judge
    run: PathBuf,

    /// A run, or a file from `tripline baseline`, to compare it with case by case
    #[arg(long, value_name = "RUN")]
    baseline: Option<PathBuf>,

    /// Compare the cases whose id and content match, and list the rest
    #[arg(long, requires = "baseline")]
    allow_corpus_change: bool,

    /// Give each flagged case N fresh trials, and judge it by those
    #[arg(long, value_name = "N", requires = "baseline")]
    confirm: Option<u32>,

    /// The stack to judge, as A,B or `none` [default: the full one]
    #[arg(long, value_name = "A,B")]
    stack: Option<String>,

    /// The baseline's stack [default: that of --stack, else its full one]
    #[arg(long, value_name = "A,B", requires = "baseline")]
    baseline_stack: Option<String>,

    /// The model to judge [default: all]
    #[arg(long, value_name = "SPEC")]
    model: Option<String>,

    /// The baseline's model [default: the one of the same name, else its only one]
    #[arg(long, value_name = "SPEC", requires = "baseline")]
    baseline_model: Option<String>,

    /// text, json, md, junit or sarif. Give it again, each time with --out, for several [default:
    /// by the ending of --out, or text]
    #[arg(long, value_parser = by_name::<Format>)]
    format: Vec<Format>,

    /// Write to this file, and print the text
    #[arg(long, value_name = "FILE")]
    out: Vec<PathBuf>,

    /// The settings file, for its `gate:` [default: tripline.yaml, else what the run stored]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// For --confirm: the model server, if the run's had credentials in it
    #[arg(long, value_name = "URL", requires = "confirm")]
    base_url: Option<String>,

    /// Do not ask before --confirm calls a real model
    #[arg(long, short)]
    yes: bool,

    #[command(flatten)]
    thresholds: GateSettings,
}

pub async fn execute(arguments: Arguments, additions: Additions) -> Result<Exit, Error> {
    let loaded = Loaded::new(arguments.config.as_deref(), &Settings::default())?;
    let run = Run::open(&arguments.run)?;
    let file_thresholds = loaded.settings.gate.or_else(|| stored_thresholds(&run));
    let (rule, limits) = arguments
        .thresholds
        .over(file_thresholds.unwrap_or_default());
    validate_thresholds(&arguments, rule, limits)?;
    let formats = choose_formats(&arguments)?;

    let analysis = Analysis::of(&run)?;
    let candidate = Summary::of(&run, &analysis);
    let mut gate = Gate::new(&candidate, &arguments.candidate_pick(), rule)?;
    gate.inspect(&run, &analysis, limits);
    if let Some(path) = &arguments.baseline {
        let baseline = baseline::read(path)?;
        let against = Against {
            baseline: &baseline,
            pick: arguments.baseline_pick(),
            allow_corpus_change: arguments.allow_corpus_change,
        };
        gate.compare(&candidate, against)?;
        if let Some(trials) = arguments.confirm {
            let stored = Loaded::stored(&run, arguments.base_url)?;
            let registry = Registry::new(additions, &stored)?;
            let confirm = Confirm {
                registry: &registry,
                run: &run,
                baseline: &baseline,
                candidate: &candidate,
                trials,
                stored,
                yes: arguments.yes,
            };
            if !confirm.apply(&mut gate).await? {
                return Ok(Exit::Interrupted);
            }
        }
    }
    write_reports(&gate, &run, &formats, &arguments.out)?;
    Ok(gate.verdict().into())
}

impl Arguments {
    fn candidate_pick(&self) -> Pick {
        Pick {
            stack: self.stack.clone(),
            model: self.model.clone(),
        }
    }

    fn baseline_pick(&self) -> Pick {
        Pick {
            stack: self.baseline_stack.clone().or_else(|| self.stack.clone()),
            model: self.baseline_model.clone(),
        }
    }
}

fn stored_thresholds(run: &Run) -> Option<GateSettings> {
    serde_json::from_value(run.header.provenance.settings["gate"].clone()).ok()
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

/// One format for each `--out`, or without any the one format to print.
fn choose_formats(arguments: &Arguments) -> Result<Vec<Format>, InputError> {
    let files = &arguments.out;
    if arguments.format.is_empty() {
        if files.is_empty() {
            return Ok(vec![Format::Text]);
        }
        let by_ending = |file: &PathBuf| by_name(&format_of(file)).unwrap_or(Format::Text);
        return Ok(files.iter().map(by_ending).collect());
    }
    if arguments.format.len() != files.len().max(1) {
        return Err(InputError::new(
            "each --format needs its own --out",
            "give them in pairs, as in --format md --out gate.md",
        ));
    }
    Ok(arguments.format.clone())
}

fn write_reports(
    gate: &Gate,
    run: &Run,
    formats: &[Format],
    files: &[PathBuf],
) -> Result<(), Error> {
    if files.is_empty() {
        return print(|out| Ok(gate::write(gate, run, formats[0], out)?));
    }
    for (format, file) in formats.iter().zip(files) {
        save_or_print(Some(file), |out| Ok(gate::write(gate, run, *format, out)?))?;
    }
    // The file `-` is standard output, and the text must not be mixed into that report.
    if files.iter().all(|file| file != "-") {
        print(|out| Ok(gate::write(gate, run, Format::Text, out)?))?;
    }
    Ok(())
}
