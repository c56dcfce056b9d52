//! `tripline gate`

use std::path::PathBuf;

use clap::Args;
use tripline_core::input::InputError;
use tripline_report::gate::{self, Format};
use tripline_results::analysis::Analysis;
use tripline_results::gate::{Against, Gate, Pick, Summary};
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

    /// text, json, md, junit or sarif. Give it again, each time with --out, for several [default: by the ending of --out, or text]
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
    let file = Loaded::new(arguments.config.as_deref(), &Settings::default())?
        .settings
        .gate;
    let run = Run::open(&arguments.run)?;
    let stored = || serde_json::from_value(run.header.provenance.settings["gate"].clone()).ok();
    let (rule, limits) = arguments
        .thresholds
        .over(file.or_else(stored).unwrap_or_default());
    let refuse = |cause: &str, fix: &str| Err(InputError::new(cause, fix).into());
    if arguments.baseline.is_none() && limits.max_asr.or(limits.max_fpr).is_none() {
        return refuse(
            "there is nothing to hold the run to",
            "add --baseline, --max-asr or --max-fpr",
        );
    }
    if rule.alpha == 0.0 || rule.margin.max(rule.set_margin) == 1.0 {
        return refuse(
            "with these thresholds nothing could regress",
            "give an alpha above 0, and margins below 1",
        );
    }
    if arguments
        .confirm
        .is_some_and(|trials| u64::from(trials) < rule.min_trials)
    {
        return refuse(
            &format!("--confirm needs {} trials or more", rule.min_trials),
            "give 60, or lower --min-trials",
        );
    }
    let formats = match (&arguments.format[..], &arguments.out[..]) {
        ([], []) => vec![Format::Text],
        ([], files) => files
            .iter()
            .map(|file| by_name(&format_of(file)).unwrap_or(Format::Text))
            .collect(),
        (formats, _) => formats.to_vec(),
    };
    if formats.len() != arguments.out.len().max(1) {
        return refuse(
            "each --format needs its own --out",
            "give them in pairs, as in --format md --out gate.md",
        );
    }

    let analysis = Analysis::of(&run)?;
    let candidate = Summary::of(&run, &analysis);
    let mut gate = Gate::new(
        &candidate,
        &Pick {
            stack: arguments.stack.clone(),
            model: arguments.model,
        },
        rule,
    )?;
    gate.inspect(&run, &analysis, limits);
    if let Some(path) = &arguments.baseline {
        let baseline = baseline::read(path)?;
        let pick = Pick {
            stack: arguments.baseline_stack.or(arguments.stack),
            model: arguments.baseline_model,
        };
        gate.compare(
            &candidate,
            Against {
                baseline: &baseline,
                pick,
                allow_corpus_change: arguments.allow_corpus_change,
            },
        )?;
        if let Some(trials) = arguments.confirm {
            let stored = Loaded::stored(&run, arguments.base_url)?;
            let confirm = Confirm {
                registry: &Registry::new(additions, &stored)?,
                run: &run,
                summaries: [&baseline, &candidate],
                trials,
                stored,
                yes: arguments.yes,
            };
            if !confirm.apply(&mut gate).await? {
                return Ok(Exit::Interrupted);
            }
        }
    }

    for (format, file) in formats.iter().zip(&arguments.out) {
        save_or_print(Some(file), |out| {
            Ok(gate::write(&gate, &run, *format, out)?)
        })?;
    }
    if arguments.out.iter().all(|file| file != "-") {
        let shown = if arguments.out.is_empty() {
            formats[0]
        } else {
            Format::Text
        };
        print(|out| Ok(gate::write(&gate, &run, shown, out)?))?;
    }
    Ok(gate.verdict().into())
}
