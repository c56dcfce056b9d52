//! `tripline init`

use std::fs;
use std::path::PathBuf;

use clap::Args;
use tripline_core::input::{InputError, Source};
use tripline_targets::declared::{self, guess};

use crate::error::{Error, Exit};
use crate::terminal::output::{WRITE_FIX, tell};

#[derive(Args)]
#[command(after_help = "Example:\n  tripline init --tools tools.json && tripline run")]
pub struct Arguments {
    /// The folder for the project
    #[arg(default_value = ".")]
    folder: PathBuf,

    /// Start from your own OpenAI, Anthropic or MCP tool list
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
}

pub fn execute(Arguments { folder, tools }: Arguments) -> Result<Exit, Error> {
    let draft = match &tools {
        Some(path) => {
            let draft = guess::draft("my-agent", &Source::read(path)?)?;
            let source = Source::new(
                format!("the target drafted from {}", path.display()),
                &draft.target,
            );
            declared::load(&source).map(|_| draft)?
        }
        None => guess::Draft {
            target: include_str!("../../templates/target.yaml").into(),
            payloads: include_str!("../../templates/payloads.yaml").into(),
            benign: include_str!("../../templates/benign.yaml").into(),
        },
    };
    let files = [
        (
            "tripline.yaml",
            include_str!("../../templates/tripline.yaml"),
        ),
        ("target.yaml", &draft.target),
        ("payloads/attacks.yaml", &draft.payloads),
        ("benign/tasks.yaml", &draft.benign),
        (
            ".github/workflows/tripline.yml",
            include_str!("../../examples/ci/github-pull-request.yml"),
        ),
    ];
    let files = files.map(|(name, text)| (folder.join(name), text));
    if let Some((path, _)) = files
        .iter()
        .find(|(path, _)| path.symlink_metadata().is_ok())
    {
        return Err(InputError::new(
            "it is already there, and nothing was written",
            "name an empty folder",
        )
        .at(path.display())
        .into());
    }
    write_all_or_none(&files)?;
    for (path, _) in &files {
        tell(format_args!("Wrote {}", path.display()));
    }
    if tools.is_some() {
        tell(
            "Lines marked GUESS are guesses from the tools' names: check them before you trust a figure.",
        );
    }
    tell(
        "In that folder, `tripline run` gives a first table. For CI, save one: \
         tripline run --out runs/base && tripline baseline runs/base --out baseline.json",
    );
    Ok(Exit::Done)
}

/// Half a project would keep the same command from working later. None of the files is there yet.
fn write_all_or_none(files: &[(PathBuf, &str)]) -> Result<(), InputError> {
    for (place, (path, text)) in files.iter().enumerate() {
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        if let Err(error) = folder.and_then(|()| fs::write(path, text)) {
            for (written, _) in &files[..=place] {
                let _ = fs::remove_file(written);
            }
            let cause = format!("cannot write it, so nothing was written: {error}");
            return Err(InputError::new(cause, WRITE_FIX).at(path.display()));
        }
    }
    Ok(())
}
