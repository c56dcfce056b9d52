//! `tripline list`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tripline_report::list;

use super::output::print;
use crate::error::{Error, Exit};
use crate::registry::Registry;
use crate::settings::{Loaded, Settings};
use crate::wiring::{cases, layers};

#[derive(Args)]
#[command(after_help = "Example:\n  tripline list cases --target email")]
pub struct Arguments {
    /// What to list [default: everything]
    what: Option<What>,

    /// The settings file [default: tripline.yaml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Only this target and its cases
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    target: Option<Vec<String>>,

    /// A file or folder of attacks to list instead of the built-in ones, or `none`
    #[arg(long, value_name = "PATH")]
    payloads: Option<Vec<String>>,

    /// A file or folder of benign tasks to list instead of the built-in ones, or `none`
    #[arg(long, value_name = "PATH")]
    benign: Option<Vec<String>>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum What {
    Targets,
    Layers,
    Cases,
}

pub fn execute(
    Arguments { what, config, target, payloads, benign }: Arguments,
    registry: &Registry,
) -> Result<Exit, Error> {
    let wants = |part| what.is_none_or(|what| what == part);
    let targets = match &target {
        Some(names) => {
            names.iter().map(|name| registry.target(name).map(|found| &found.spec)).collect::<Result<_, _>>()?
        }
        None => registry.specs(),
    };
    let loaded =
        Loaded::new(config.as_deref(), &Settings { targets: target, payloads, benign, ..Settings::default() })?;
    let mut named: Vec<_> = registry.layers.iter().map(|kind| (kind.name.clone(), kind.about.clone())).collect();
    for name in loaded.settings.layers.iter().flat_map(|layers| layers.keys()) {
        let kind = layers::build(registry, &loaded, name, "layers")?.info.kind;
        if kind != *name {
            named.push((name.clone(), format!("{kind}, with its own settings")));
        }
    }
    let cases = if wants(What::Cases) { cases::select(registry, &loaded)? } else { Vec::new() };

    print(|out| {
        if wants(What::Targets) {
            list::targets(&targets, out)?;
        }
        if wants(What::Layers) {
            list::layers(named.into_iter(), out)?;
        }
        if wants(What::Cases) {
            list::cases(&cases, out)?;
        }
        Ok(())
    })?;
    Ok(Exit::Done)
}
