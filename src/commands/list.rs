//! `tripline list`

use clap::{Args, ValueEnum};
use tripline_core::layer::RECOMMENDED;
use tripline_defenses::RECOMMENDED_LAYERS;
use tripline_report::list;

use crate::error::{Error, Exit};
use crate::registry::{Additions, Registry};
use crate::settings::CaseChoice;
use crate::terminal::output::print;
use crate::wiring::{built_in, cases, layers, target_command};

#[derive(Args)]
#[command(after_help = "Example:\n  tripline list cases --target email")]
pub struct Arguments {
    /// What to list [default: everything]
    what: Option<Listing>,

    #[command(flatten)]
    choice: CaseChoice,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Listing {
    Targets,
    Layers,
    Styles,
    Cases,
}

pub async fn execute(
    Arguments { what, choice }: Arguments,
    additions: Additions,
) -> Result<Exit, Error> {
    let wants = |part| what.is_none_or(|what| what == part);
    let mut loaded = choice.load(Default::default())?;
    loaded.starts_nothing = true;
    let additions = target_command::add(additions, &loaded).await?;
    let registry = &Registry::new(additions, &loaded)?;
    let targets = match &loaded.settings.targets {
        Some(names) => names
            .iter()
            .map(|name| registry.target(name).map(|found| &found.spec))
            .collect::<Result<_, _>>()?,
        None => registry.specs(),
    };
    let mut named: Vec<_> = registry
        .layers
        .iter()
        .map(|kind| (kind.name.clone(), kind.about.clone()))
        .collect();
    let recommended = format!(
        "The stack that we would ship: {}",
        RECOMMENDED_LAYERS.join(", ")
    );
    named.push((RECOMMENDED.into(), recommended));
    for name in loaded
        .settings
        .layers
        .iter()
        .flat_map(|layers| layers.keys())
    {
        let kind = layers::build(registry, &loaded, name, "layers")?.info.kind;
        if kind != *name {
            named.push((name.clone(), format!("{kind}, with its own settings")));
        }
    }
    let cases = if wants(Listing::Cases) {
        cases::select(registry, &loaded).await?
    } else {
        Vec::new()
    };

    print(|out| {
        if wants(Listing::Targets) {
            list::targets(&targets, out)?;
        }
        if wants(Listing::Layers) {
            list::named("layer", named.into_iter(), out)?;
        }
        if wants(Listing::Styles) {
            let styles = built_in::common()?.styles.iter();
            list::named(
                "style",
                styles.map(|style| (style.name.clone(), style.about.clone())),
                out,
            )?;
        }
        if wants(Listing::Cases) {
            list::cases(&cases, out)?;
        }
        Ok(())
    })?;
    Ok(Exit::Done)
}
